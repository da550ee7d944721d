//! Cards that are the same but for their numbers, of which one is no worse in any.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::advice::numbers_in;
use super::catalogue::Catalogue;
use super::mend::{Mend, whole};
use crate::source::Node;

/// More of these does not hurt the player, unless the card says whom they are for. So leaving one out is the same as 0.
pub const PLAIN_GOODS: [&str; 4] = ["damage", "plain_damage", "block", "heal"];

#[derive(Clone, Copy)]
pub struct Rivalry {
    pub worse: usize,
    pub better: usize,
    /// Whether the rules alone show that it is better. Otherwise play has to.
    pub is_plain: bool,
}

impl Rivalry {
    pub fn other_than(self, card: usize) -> usize {
        if card == self.worse { self.better } else { self.worse }
    }
}

/// A card's numbers, by path.
#[derive(Clone)]
struct Shaped {
    card: usize,
    numbers: BTreeMap<Vec<String>, i64>,
}

fn without_numbers(node: &Node) -> serde_json::Value {
    match (node.table(), node.list()) {
        (Some(_), _) => {
            let sorted: BTreeMap<_, _> = node.entries().map(|(key, value)| (key, without_numbers(value))).collect();
            sorted.into_iter().collect()
        }
        (_, Some(items)) => items.iter().map(without_numbers).collect(),
        _ if whole(Some(node)).is_some() => serde_json::Value::Null,
        _ => node.to_json(),
    }
}

impl Catalogue {
    /// All that a card is apart from its numbers, and those.
    fn shape(&self, card: usize) -> (String, Shaped) {
        let item = &self.items[card];
        let (mut numbers, mut rest) = (BTreeMap::from_iter(numbers_in(&item.entry)), item.entry.clone());
        for key in PLAIN_GOODS.into_iter().chain([self.cost_key.as_str()]) {
            if rest.get(key).is_none() || numbers.contains_key(&vec![key.to_owned()]) {
                rest.remove(key);
                numbers.entry(vec![key.into()]).or_insert(0);
            }
        }
        ["name", "like", "text"].into_iter().for_each(|key| _ = rest.remove(key));
        (without_numbers(&rest).to_string(), Shaped { card, numbers })
    }

    /// Whether the second beats the first outright and, if so, whether the rules alone show it.
    fn beats(&self, worse: &Shaped, better: &Shaped) -> Option<bool> {
        let (item, is_cost) = (&self.items[worse.card], |path: &[String]| path == [self.cost_key.as_str()]);
        let pairs = || worse.numbers.iter().zip(better.numbers.values()).filter(|((_, own), theirs)| own != theirs);
        // A card that a player starts with is there to be outgrown.
        let is_fair_match = self.is_versus || item.starting_copies == 0 || self.items[better.card].starting_copies > 0;
        pairs().next().filter(|_| is_fair_match)?;
        pairs().all(|((path, own), theirs)| (theirs < own) == is_cost(path)).then(|| {
            let is_at_foes = |whom: &Node| matches!(whom.text(), Some("chosen" | "all" | "random"));
            let is_usual = ["target", "recipient"].iter().all(|key| item.entry.get(key).is_none_or(is_at_foes));
            pairs()
                .all(|((path, _), _)| is_cost(path) || is_usual && path.len() == 1 && PLAIN_GOODS.contains(&&*path[0]))
        })
    }

    /// Each pair of these cards in which one beats the other outright.
    pub fn rivalries(&self, cards: &[usize]) -> Vec<Rivalry> {
        let mut alike = indexmap::IndexMap::<String, Vec<Shaped>>::new();
        cards.iter().map(|card| self.shape(*card)).for_each(|(shape, it)| alike.entry(shape).or_default().push(it));
        let pairs = alike.values().flat_map(|all| all.iter().flat_map(move |one| all.iter().map(move |it| (one, it))));
        let rivalry = |(worse, better): (&Shaped, &Shaped)| {
            Some(Rivalry { worse: worse.card, better: better.card, is_plain: self.beats(worse, better)? })
        };
        pairs.filter_map(rivalry).collect()
    }

    /// Such as "damage = 9", for each number of the better card that differs.
    pub fn differences(&self, Rivalry { worse, better, .. }: Rivalry) -> Vec<String> {
        let [worse, better] = [worse, better].map(|card| self.shape(card).1.numbers);
        let differing = better.iter().zip(worse.values()).filter(|((_, theirs), own)| theirs != own);
        differing.map(|((path, theirs), _)| format!("{} = {theirs}", path.join("."))).collect()
    }

    /// The fewest cards that account for some rivalries, each with its own. Of two that would do, it is the one that is further `off`.
    pub fn culprits(&self, rivalries: &[Rivalry], off: impl Fn(usize) -> f64) -> Vec<(usize, Vec<Rivalry>)> {
        let copies = Vec::from_iter((0..self.items.len()).map(|card| self.twins_of(card).count()));
        let (mut own, mut rivals) = (vec![Vec::new(); self.items.len()], vec![0; self.items.len()]);
        for (rivalry, card) in rivalries.iter().flat_map(|it| [(it, it.worse), (it, it.better)]) {
            own[card].push(*rivalry);
            rivals[card] += copies[rivalry.other_than(card)];
        }
        let mut culprits = Vec::new();
        loop {
            let blame = |card: &usize| (rivals[*card] as f64 / copies[*card] as f64, off(*card));
            let suspects = (0..rivals.len()).filter(|card| rivals[*card] > 0);
            let worst = suspects.max_by(|one, other| blame(one).partial_cmp(&blame(other)).unwrap_or(Ordering::Equal));
            let Some(card) = worst else { return culprits };
            let mut open = std::mem::take(&mut own[card]);
            open.retain(|it| rivals[it.other_than(card)] > 0);
            open.iter().for_each(|it| rivals[it.other_than(card)] -= copies[card]);
            rivals[card] = 0;
            culprits.push((card, open));
        }
    }

    /// For each number, the least change after which a card neither beats any of the others outright, nor is beaten.
    /// The least of all comes first. There are none if it does neither now.
    pub fn untanglings(&self, card: usize, others: &[usize], is_weakened: bool) -> Vec<Mend> {
        let (shape, own) = self.shape(card);
        let others = others.iter().filter(|other| **other != card).map(|other| self.shape(*other));
        let others = Vec::from_iter(others.filter(|other| other.0 == shape).map(|other| other.1));
        let is_tangled =
            |it: &Shaped| others.iter().any(|other| self.beats(it, other).or(self.beats(other, it)).is_some());
        let least_for = |(path, from): (&Vec<String>, &i64)| {
            let is_cost = path == std::slice::from_ref(&self.cost_key);
            // A card keeps its effects, and gets no new one.
            (is_cost || *from != 0).then_some(())?;
            let values = others.iter().flat_map(|other| [0, -1, 1].map(|step| other.numbers[path] + step));
            let is_towards =
                |to: &i64| to != from && (to < from) == (is_weakened != is_cost) && *to >= i64::from(!is_cost);
            let mut values = Vec::from_iter(BTreeSet::from_iter(values.filter(is_towards)));
            values.sort_by_key(|to| to.abs_diff(*from));
            let to = values.into_iter().find(|to| {
                let mut changed = own.clone();
                changed.numbers.insert(path.clone(), *to);
                !is_tangled(&changed)
            })?;
            Some(Mend { path: [&["cards".into(), self.items[card].id.clone()], &path[..]].concat(), from: *from, to })
        };
        let mut mends = Vec::from_iter(own.numbers.iter().filter(|_| is_tangled(&own)).filter_map(least_for));
        mends.sort_by(|one, other| self.size_of(one).total_cmp(&self.size_of(other)));
        mends
    }
}
