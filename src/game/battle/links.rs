//! What a card writes and what it reads, from the compiler's profiles. It only suggests which cards to try together: play decides.

use std::collections::{BTreeMap, BTreeSet};

use crate::game::battle::pieces::DISCARD;
use crate::game::battle::rules::{Op, Role};
use crate::game::battle::{Battle, Profile, Section};

type Set = BTreeSet<String>;

#[derive(Default)]
pub struct Links {
    /// Its effects, and the numbers and statuses that it changes.
    pub does: Set,
    /// Its id, type, tags and other words, and those of the cards that it makes.
    pub is: Set,
    pub reads: Set,
    has_formula: bool,
}

/// A card that costs this much is hungry for energy.
const DEAR: i64 = 3;

/// Two themes that share more of their cards than this are one.
const MOST_OVERLAP: f64 = 0.6;

/// The word for the effect that an event, a zone or a name in a formula is about.
fn effect_of(word: &str) -> &str {
    match word {
        "card_exhausted" => "exhaust",
        "card_drawn" | "shuffled" | "hand" => "draw",
        "card_moved" => "discard",
        "card_created" => "create",
        "hp_lost" => "lose_hp",
        "healed" => "heal",
        "block_gained" | "keep_block" => "block",
        "x" | "cost" => "energy",
        "damage_dealt" | "repeat" => "hits",
        other => other,
    }
}

impl Links {
    /// `whole` has every entry of the spec. What the statuses that a card gives do counts as its own.
    pub fn of(whole: &Battle, id: &str) -> Links {
        let (mut links, mut followed, mut next) = (Links::default(), vec![id], 0);
        while let Some(id) = followed.get(next) {
            next += 1;
            let Some(profile) = whole.profile(id) else { continue };
            links.add(profile);
            let statuses = profile.writes.keys().filter(|word| whole.reaches(Section::Statuses, word));
            followed.extend(Vec::from_iter(statuses.map(String::as_str).filter(|id| !followed.contains(id))));
            let made = profile.makes.iter().filter_map(|id| whole.profile(id));
            links.is.extend(made.flat_map(|made| made.labels.clone()));
        }
        links.is.extend(whole.profile(id).into_iter().flat_map(|own| own.labels.clone()).chain([id.into()]));
        let cost = whole.card_index(id).and_then(|kind| whole.cards[usize::from(kind)].cost.as_ref()?.fixed());
        links.reads.extend((cost >= Some(DEAR)).then(|| "energy".into()));
        links
    }

    fn add(&mut self, profile: &Profile) {
        self.has_formula |= !profile.reads.is_empty() || profile.writes.values().any(Option::is_none);
        let read =
            profile.reads.iter().filter(|word| *word != "cost").chain(&profile.listens_for).chain(&profile.removes);
        self.reads.extend(read.map(|word| effect_of(word).into()));
        for word in profile.writes.keys().chain(&profile.modifies).chain(&profile.emits) {
            // What hits often, or makes more of block, wants what adds to each hit, or gives block.
            if ["hits", "repeat", "block_gained", "keep_block"].contains(&word.as_str()) {
                self.reads.insert(effect_of(word).into());
            }
            if !["hits", "repeat", "block_gained", "damage_taken", "retain"].contains(&word.as_str()) {
                self.does.insert(effect_of(word).into());
            }
        }
    }

    pub fn writes(&self) -> impl Iterator<Item = &String> {
        self.does.union(&self.is)
    }

    pub fn feeds(&self, other: &Links) -> bool {
        self.writes().any(|word| other.reads.contains(word))
    }

    /// Whether all that it does is to add a fixed number to a score.
    pub fn is_plain_points(&self, read_by_score: &Set) -> bool {
        self.writes().any(|word| read_by_score.contains(word))
            && !self.has_formula
            && self.does.is_subset(read_by_score)
    }

    /// Whether it can bring a card to hand, as some card of every loop has to.
    pub fn brings_cards(&self) -> bool {
        ["draw", "retrieve", "move", "copy", "play", "generate", "create"].iter().any(|word| self.does.contains(*word))
    }
}

impl Battle {
    /// Whether a card leaves something for those that are played after it: a status, a power, or a number that pays for nothing.
    pub fn sets_up(&self, id: &str) -> bool {
        let is_currency = |at: usize| self.abilities.iter().any(|ability| ability.currency == at);
        let stays = |word: &String| self.number_index(word).is_some_and(|at| !is_currency(at));
        let lasts = |it: &Profile| !it.modifies.is_empty() || !it.listens_for.is_empty();
        self.profile(id).is_some_and(|profile| lasts(profile) || profile.writes.keys().any(stays))
    }

    /// There is none for a status.
    pub fn resource_index(&self, id: &str) -> Option<usize> {
        self.number_index(id).filter(|number| self.numbers[*number].role == Role::Resource)
    }

    /// Whether an ability is paid for with a number.
    pub fn is_spent(&self, number: usize) -> bool {
        self.abilities.iter().any(|it| it.currency == number || it.pay.iter().any(|(paid, _)| *paid == number))
    }

    /// Whether a status has no rule, and nothing reads it or is paid with it. So it may be a stub that is yet to be filled in.
    pub fn is_blank_status(&self, id: &str) -> bool {
        const NO_RULE: [&str; 6] = ["name", "debuff", "decay", "ends", "signed", "kept"];
        let Some((entry, number)) = self.names.spec.statuses.raw(id).zip(self.number_index(id)) else { return false };
        let is_paid_with = |op: &Op| matches!(op, Op::Offer(offer) if offer.currency == Some(number));
        entry.keys().all(|key| NO_RULE.contains(&key))
            && !self.profiles().any(|(_, profile)| profile.reads.contains(id))
            && !(self.read_by_score().contains(id) || self.is_spent(number) || self.ops.iter().any(is_paid_with))
    }

    pub fn discards_hands(&self) -> bool {
        !self.settings.keep_hand && self.ops.iter().any(|op| matches!(op, Op::ClearHand))
    }

    /// Whether a kind of card ends a turn among the discards, played or not.
    pub fn comes_round(&self, kind: usize) -> bool {
        let card = &self.cards[kind];
        card.after_play == DISCARD && card.enters.is_none() && !card.retain
    }
}

/// Words that several of some cards do or read, each with the places of those cards.
pub fn themes(cards: &[&Links], most: usize) -> Vec<(String, Vec<usize>)> {
    let words = cards.iter().flat_map(|links| &links.does);
    let mut by_word: BTreeMap<&str, (Vec<usize>, bool)> = words.map(|word| (&**word, Default::default())).collect();
    for (card, links) in cards.iter().enumerate() {
        for word in links.does.union(&links.reads) {
            if let Some((members, is_read)) = by_word.get_mut(word.as_str()) {
                members.push(card);
                *is_read |= links.reads.contains(word);
            }
        }
    }
    let mut candidates =
        Vec::from_iter(by_word.into_iter().filter(|(_, (members, _))| (2..cards.len()).contains(&members.len())));
    // What some card reads makes a plan, and not only a heap of like cards.
    candidates.sort_by_key(|(_, (members, is_read))| std::cmp::Reverse(members.len() * (1 + usize::from(*is_read))));
    let mut themes: Vec<(String, Vec<usize>)> = Vec::new();
    for (word, (members, _)) in candidates {
        let overlaps = |(_, others): &(String, Vec<usize>)| {
            let shared = members.iter().filter(|card| others.binary_search(card).is_ok()).count();
            shared as f64 > MOST_OVERLAP * (members.len() + others.len() - shared) as f64
        };
        if themes.len() < most && !themes.iter().any(overlaps) {
            themes.push((word.into(), members));
        }
    }
    themes
}
