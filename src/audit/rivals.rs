//! Cards that are the same but for their numbers, of which one is no worse in any.

use std::collections::{BTreeMap, HashMap};

use super::advice::numbers_in;
use super::catalogue::{Catalogue, Item};
use crate::source::Node;

/// More of these does not hurt the player, unless the card says whom they are for. So leaving one out is the same as 0.
const PLAIN_GOODS: [&str; 4] = ["damage", "plain_damage", "block", "heal"];

pub struct Rivalry {
    pub better: usize,
    /// Each number that differs, with the worse card's value and the better one's.
    pub differences: Vec<(Vec<String>, i64, i64)>,
    /// Whether the rules alone show that it is better. Otherwise play has to.
    pub is_plain: bool,
}

type Numbers = BTreeMap<Vec<String>, i64>;

fn without_numbers(node: &Node) -> serde_json::Value {
    match (node.table(), node.list()) {
        (Some(_), _) => {
            let sorted: BTreeMap<_, _> = node.entries().map(|(key, value)| (key, without_numbers(value))).collect();
            sorted.into_iter().collect()
        }
        (_, Some(items)) => items.iter().map(without_numbers).collect(),
        _ if super::catalogue::whole(Some(node)).is_some() => serde_json::Value::Null,
        _ => node.to_json(),
    }
}

impl Catalogue {
    /// All that a card is apart from its numbers, and those.
    fn shape(&self, item: &Item) -> (String, Numbers) {
        let (mut numbers, mut rest) = (Numbers::from_iter(numbers_in(&item.entry)), item.entry.clone());
        for key in PLAIN_GOODS.into_iter().chain([self.cost_key.as_str()]) {
            if rest.get(key).is_none() || numbers.contains_key(&vec![key.to_owned()]) {
                rest.remove(key);
                numbers.entry(vec![key.into()]).or_insert(0);
            }
        }
        ["name", "like", "text"].into_iter().for_each(|key| _ = rest.remove(key));
        (without_numbers(&rest).to_string(), numbers)
    }

    fn rivalry(&self, item: &Item, own: &Numbers, better: usize, theirs: &Numbers) -> Option<Rivalry> {
        let pairs = || own.iter().zip(theirs.values()).filter(|((_, own), theirs)| own != theirs);
        let is_cost = |path: &[String]| path == [self.cost_key.as_str()];
        let is_at_foes = |whom: &Node| matches!(whom.text(), Some("chosen" | "all" | "random"));
        let is_usual = ["target", "recipient"].iter().all(|key| item.entry.get(key).is_none_or(is_at_foes));
        pairs().next()?;
        pairs().all(|((path, own), theirs)| (theirs < own) == is_cost(path)).then(|| Rivalry {
            better,
            differences: pairs().map(|((path, own), theirs)| (path.clone(), *own, *theirs)).collect(),
            is_plain: pairs()
                .all(|((path, _), _)| is_cost(path) || is_usual && path.len() == 1 && PLAIN_GOODS.contains(&&*path[0])),
        })
    }

    /// For each of some cards, the nearest of `others` that beats it outright.
    pub fn rivalries(&self, cards: &[usize], others: &[usize]) -> Vec<Option<Rivalry>> {
        let mut alike: HashMap<String, Vec<(usize, Numbers)>> = HashMap::new();
        for &other in others {
            let (shape, numbers) = self.shape(&self.items[other]);
            alike.entry(shape).or_default().push((other, numbers));
        }
        let nearest = |card: &usize| {
            let (item, (shape, own)) = (&self.items[*card], self.shape(&self.items[*card]));
            // A card that a player starts with is there to be outgrown.
            let is_fair_match =
                |other: usize| self.is_versus || item.starting_copies == 0 || self.items[other].starting_copies > 0;
            let candidates = alike.get(&shape)?.iter().filter(|(other, _)| is_fair_match(*other));
            let rivalries = candidates.filter_map(|(other, theirs)| self.rivalry(item, &own, *other, theirs));
            rivalries.min_by_key(|rivalry| (!rivalry.is_plain, rivalry.differences.len()))
        };
        cards.iter().map(nearest).collect()
    }
}
