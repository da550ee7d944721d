//! A spec with its texts read, and without the cards that were not.

use super::entry::Entry;
use super::grammar::Grammar;
use super::heirs::{Heir, is_reworded_by_an_upgrade};
use super::tokens::Sentence;
use super::unpack::{Home, list};
use super::unread::{Gap, Unread};
use crate::game::battle::Battle;
use crate::game::battle::spec::tree::tables_at;
use crate::game::battle::spec::{WORDED, is_current, with_upgrades, with_upgrades_of};
use crate::source::{Data, Error, Errors, Node, Place, Result};

fn read_cards(grammar: &Grammar, written: &Node, unread: &mut Unread) -> Result<Node> {
    let (mut cards, mut errors) =
        (Node { data: Data::Table(Default::default()), ..written.clone() }, Errors::default());
    for (id, own) in written.entries() {
        let heir = if grammar.is_own_field("text") { Heir::plain(own) } else { Heir::of(written, id, own)? };
        let node = &heir.worded;
        let entry = Entry { grammar, id, node, home: grammar.home_of(node) };
        let Some(texts) = errors.keep(entry.texts()).filter(|texts| !texts.is_empty()) else {
            cards.insert(id, heir.with_later_keys(node.clone()));
            continue;
        };
        unread.with_text += 1;
        let name = node.get("name").and_then(Node::text).unwrap_or(id);
        match entry.read(&texts, false) {
            Ok(card) => cards.insert(id, heir.with_later_keys(card)),
            Err(gaps) => unread.add(id, node, gaps),
        }
        let (upgrade_id, has_upgrade) =
            (format!("{id}+"), texts.iter().flat_map(|(_, all)| all).any(Sentence::has_upgrade));
        if (has_upgrade || entry.costs().is_some())
            && written.get(&upgrade_id).is_none()
            && let Ok(mut upgrade) = (Entry { id: &upgrade_id, ..entry }).read(&texts, true)
        {
            upgrade.insert("name", Node::new_text(&format!("{name}+"), &node.place));
            cards.insert(&upgrade_id, heir.with_later_keys(upgrade));
        }
    }
    errors.check().map(|()| cards)
}

/// A card that makes an unread one, or starts from it, has no rule either.
fn drop_dependants(cards: &mut Node, unread: &mut Unread) {
    fn needed<'a>(node: &'a Node, unread: &Unread) -> Option<&'a str> {
        let named = ["like", "into", "upgrades_to"]
            .into_iter()
            .filter_map(|key| node.get(key))
            .flat_map(|it| it.text().or_else(|| it.children().next()?.text()));
        let made = node.get("create").into_iter().flat_map(Node::children).flat_map(Node::keys);
        named.chain(made).find(|id| unread.cards.contains_key(*id))
    }
    loop {
        let Some((id, card, other)) = cards
            .entries()
            .find_map(|(id, card)| Some((id, card, card.with_descendants().find_map(|node| needed(node, unread))?)))
        else {
            return;
        };
        let (id, gaps) = (id.to_owned(), unread.cards[other].2.clone());
        unread.with_text += usize::from(card.get("text").is_none());
        unread.add(&id, card, gaps);
        cards.remove(&id);
    }
}

fn drop_from_decks(spec: &mut Node, unread: &Unread) {
    const DECKS: [&[&str]; 6] = [
        &["player", "deck"],
        &["player", "zones", "*"],
        &["decks", "*", "cards"],
        &["decks", "*", "zones", "*"],
        &["zones", "*", "cards"],
        &["pools", "*"],
    ];
    for path in Vec::from_iter(DECKS.into_iter().flat_map(|pattern| tables_at(spec, pattern))) {
        let deck = spec.at_mut(path).and_then(Node::table_mut);
        deck.into_iter().for_each(|deck| deck.retain(|id, _| !unread.cards.contains_key(&**id)));
    }
}

/// The spec with each text that is a rule written out in keys, and without the cards that were not wholly read.
pub fn with_text(mut spec: Node) -> Result<(Node, Unread)> {
    let (mut unread, moves) = (Unread::default(), tables_at(&spec, &["enemies", "*", "moves", "*"]));
    let is_worded = |entry: &Node| entry.get("text").is_some();
    let keys = WORDED.into_iter().filter(|key| spec.at(["card_fields", key]).is_none());
    let of_cards = keys
        .flat_map(|key| spec.get("cards").into_iter().flat_map(Node::children).filter_map(move |card| card.get(key)));
    let others =
        spec.get("statuses").into_iter().flat_map(Node::children).chain(moves.iter().filter_map(|path| spec.at(path)));
    let first = of_cards.chain(others.filter_map(|entry| entry.get("text"))).chain(spec.get("phrases")).next().cloned();
    match first {
        None => return Ok((spec, unread)),
        Some(first) if !is_current(&spec) => {
            return Err(Error::at(
                first.key_place(),
                "rules in words need format 2",
                "take this out, run `ashlab migrate`, and put it back",
            ));
        }
        Some(_) => {}
    }
    let (mut grammar, mut errors) = (Grammar::of(&spec)?, Errors::default());
    spec = with_upgrades_of(spec, |card| !grammar.is_own_field("text") && is_reworded_by_an_upgrade(card))?;
    if let Some(written) = spec.get("statuses").cloned() {
        for (id, own) in written.entries().filter(|(_, status)| is_worded(status)) {
            let status =
                Entry { grammar: &grammar, id, node: &Heir::of(&written, id, own)?.worded, home: Home::Status }
                    .read_or_refuse();
            errors.keep(status).zip(spec.at_mut(["statuses", id])).into_iter().for_each(|(status, own)| *own = status);
        }
        // What a status does decides how a card may speak of it.
        grammar = Grammar::of(&spec)?;
    }
    for path in &moves {
        let Some(node) = spec.at_mut(path) else { continue };
        if let Some(read) = errors.keep(Entry { grammar: &grammar, id: "", node, home: Home::Move }.read_or_refuse()) {
            *node = read;
        }
    }
    let cards = spec.get("cards").and_then(|cards| errors.keep(read_cards(&grammar, cards, &mut unread)));
    errors.check()?;
    let Some(mut cards) = cards else { return grammar.supply_statuses(&mut spec).map(|()| (spec, unread)) };
    loop {
        drop_dependants(&mut cards, &mut unread);
        let mut whole = spec.clone();
        declare_types(&mut whole, &cards, &unread);
        whole.insert("cards", cards.clone());
        drop_from_decks(&mut whole, &unread);
        grammar.supply_statuses(&mut whole)?;
        if unread.with_text == 0 || !drop_refused(&whole, &mut cards, &mut unread) {
            return Ok((whole, unread));
        }
    }
}

/// Words can say what the engine cannot do. That is a gap in one card, and no fault in the spec. Says whether there was any.
fn drop_refused(whole: &Node, cards: &mut Node, unread: &mut Unread) -> bool {
    let Err(error) = with_upgrades(whole.clone()).and_then(|whole| Battle::compile_whole(&whole)) else { return false };
    let is_inside = |inner: &Place, outer: &Place| {
        std::sync::Arc::ptr_eq(&inner.file, &outer.file)
            && outer.span.start <= inner.span.start
            && inner.span.end <= outer.span.end
    };
    let before = unread.cards.len();
    for (place, cause) in error.causes() {
        let is_at_fault =
            |(_, card): &(&str, &Node)| card.get("text").is_some_and(|text| is_inside(place, &text.place));
        while let Some((id, card)) = cards.clone().entries().find(is_at_fault) {
            unread.add(id, card, vec![Gap::Other(format!("Its rule cannot be played as it is read: {cause}."))]);
            cards.remove(id);
        }
    }
    unread.cards.len() > before
}

/// A rule may look for a type that only unread cards have.
fn declare_types(spec: &mut Node, read: &Node, unread: &Unread) {
    let types = unread.cards.keys().filter_map(|id| spec.at(["cards", id, "type"]));
    let words = Vec::from_iter(spec.get("words").and_then(Node::list).unwrap_or_default().iter().chain(types).cloned());
    if !words.is_empty() {
        spec.insert("words", list(words, &read.place));
    }
}
