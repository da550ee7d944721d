//! Types and other words that formulas look for on cards.

use std::collections::BTreeSet;

use crate::expr::Formula;
use crate::source::{Errors, Node, Place, Problem, Result};

/// A word that a formula compares a card's field with, and that no card has.
pub struct Stranger {
    pub word: String,
    pub place: Place,
    problem: Problem,
}

fn texts_in<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
    found.extend(node.text().filter(|text| text.contains(['\'', '"'])).map(|_| node));
    let values = node.entries().filter(|(key, _)| !["name", "text", "phrases"].contains(key)).map(|(_, value)| value);
    values.chain(node.list().unwrap_or_default()).for_each(|inner| texts_in(inner, found));
}

pub fn strangers(spec: &Node) -> Vec<Stranger> {
    let own_fields = spec.get("card_fields").into_iter().flat_map(Node::entries);
    let fields = own_fields.filter_map(|(field, default)| Some((field, default.text()?))).chain([("type", "")]);
    let declared = spec.get("words").and_then(Node::list).unwrap_or_default();
    let (mut formulas, mut found) = (Vec::new(), Vec::new());
    texts_in(spec, &mut formulas);
    for (field, default) in fields {
        let printed = spec.get("cards").into_iter().flat_map(Node::entries).filter_map(|(_, card)| card.get(field));
        let known: BTreeSet<_> = printed.chain(declared).filter_map(Node::text).chain([default]).collect();
        for node in formulas.iter().filter(|node| node.text().is_some_and(|text| text.contains(field))) {
            let formula = Formula((*node).clone());
            let is_the_field = |name: &String| name.split_once('.').is_some_and(|it| it.0 != "params" && it.1 == field);
            let names: BTreeSet<_> = formula.names().into_iter().filter(is_the_field).collect();
            let words = names.iter().flat_map(|name| formula.words_compared_with(name));
            found.extend(words.filter(|word| !word.is_empty() && !known.contains(word.as_str())).map(|word| {
                let nearest = crate::source::suggest(&word, known.iter().filter(|word| !word.is_empty()));
                let hint = format!("{nearest} (if a card is yet to have it, add `words = [{word:?}]` at the top)");
                let problem = Problem::new(format!("no card has the {field} `{word}`"), hint);
                Stranger { word, place: node.place.clone(), problem }
            }));
        }
    }
    found
}

pub fn refuse_strangers(spec: &Node) -> Result<()> {
    Errors::all(strangers(spec).into_iter().map(|it| Err::<(), _>(it.problem.at(&it.place)))).map(drop)
}
