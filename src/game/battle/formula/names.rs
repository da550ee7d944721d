//! The things that a game can reach, each at its index.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::game::battle::pieces::{BUILT_IN_ZONES, ENERGY, Quantity};
use crate::game::battle::spec::{BattleSpec, Event};
use crate::source::{Data, Node, Problem};

/// The first of the sources.
pub const RULES_SOURCE: &str = "rules";

const DECK: &str = "deck";

pub struct Names {
    pub spec: BattleSpec,
    pub seats: usize,
    pub teams: usize,
    pub cards: IndexMap<Arc<str>, Node>,
    pub statuses: IndexSet<Arc<str>>,
    /// The kinds of card whose passives a unit can have.
    pub texts: IndexSet<usize>,
    pub rolls: IndexSet<String>,
    /// The numbers that modifiers add to.
    pub boosted: IndexSet<String>,
    /// The `card_fields` that modifiers add to.
    pub modified_fields: IndexSet<String>,
    pub counters: IndexSet<String>,
    /// Those of all the spec's cards.
    pub tags: IndexSet<String>,
    /// The enemies and then the heroes, each with its moves.
    pub units: Vec<(Arc<str>, Vec<Arc<str>>)>,
    /// The ids of all that can act. Things of one id count as one.
    pub sources: IndexSet<Arc<str>>,
    /// The branches of every `choose`, and the entries and statuses of pools.
    pub options: IndexSet<String>,
    pub pools: IndexSet<String>,
}

impl Names {
    pub fn outside_fights(spec: BattleSpec) -> Names {
        let mut names = Names {
            tags: spec.cards.iter().flat_map(|(_, card)| tags_of(card)).map(String::from).collect(),
            spec,
            modified_fields: IndexSet::new(),
            seats: 1,
            teams: 2,
            cards: IndexMap::new(),
            statuses: IndexSet::new(),
            texts: IndexSet::new(),
            rolls: IndexSet::new(),
            boosted: IndexSet::new(),
            counters: IndexSet::new(),
            units: Vec::new(),
            sources: IndexSet::from([RULES_SOURCE.into()]),
            options: IndexSet::new(),
            pools: IndexSet::new(),
        };
        names.modified_fields = names.whole_fields().filter(|id| names.is_added_to(id)).map(String::from).collect();
        names
    }

    /// The `card_fields` that hold whole numbers, and that no number of a unit's hides.
    pub fn whole_fields(&self) -> impl Iterator<Item = &str> {
        let whole = self.spec.card_fields.iter().filter(|(_, default)| matches!(default.data, Data::Int(_)));
        whole.map(|(id, _)| id).filter(|id| *id != "max_hp" && !self.spec.numbers.contains_key(*id))
    }

    fn is_added_to(&self, field: &str) -> bool {
        let entries = self.spec.cards.iter().chain(self.spec.statuses.iter());
        self.spec.rules.passives.modify.iter().any(|modify| modify.add.contains_key(field))
            || entries
                .filter_map(|(_, entry)| entry.get("modify"))
                .any(|modify| modify.as_many().iter().any(|it| it.at(["add", field]).is_some()))
    }

    // A unit keeps its energy, the spec's numbers, statuses, texts, whether the rules' passives are its own, rolls and bonuses.
    pub fn first_status(&self) -> usize {
        1 + self.spec.numbers.len()
    }

    pub fn first_text(&self) -> usize {
        self.first_status() + self.statuses.len()
    }

    pub fn rules_text(&self) -> Option<usize> {
        (!self.spec.rules.passives.is_empty()).then(|| self.first_text() + self.texts.len())
    }

    pub fn first_roll(&self) -> usize {
        self.first_text() + self.texts.len() + usize::from(self.rules_text().is_some())
    }

    pub fn first_bonus(&self) -> usize {
        self.first_roll() + self.rolls.len()
    }

    /// The ids of a unit's numbers, as far as the rolls.
    pub fn number_ids(&self) -> impl Iterator<Item = &str> {
        let texts = self.texts.iter().filter_map(|kind| self.cards.get_index(*kind)).map(|(id, _)| &**id);
        let named = self.resource_ids().chain(self.statuses.iter().map(|id| &**id));
        named.chain(texts).chain(self.rules_text().map(|_| RULES_SOURCE))
    }

    pub fn resource_ids(&self) -> impl Iterator<Item = &str> {
        ["energy"].into_iter().chain(self.spec.numbers.keys().map(String::as_str))
    }

    pub fn resource(&self, id: &str) -> Option<usize> {
        self.spec.numbers.get_index_of(id).map(|index| 1 + index).or((id == "energy").then_some(ENERGY))
    }

    pub fn status(&self, id: &str) -> Option<usize> {
        self.statuses.get_index_of(id).map(|index| self.first_status() + index)
    }

    /// What a key of `gain`, `apply` or `set` means, unless it is a status or unknown.
    pub fn other_than_status(&self, id: &str) -> Option<Quantity> {
        let built_in = [("block", Quantity::Block), ("hp", Quantity::Hp), ("max_hp", Quantity::MaxHp)];
        let built_in = built_in.into_iter().find(|entry| entry.0 == id).map(|entry| entry.1);
        self.resource(id).map(Quantity::Number).or(built_in).filter(|_| self.spec.statuses.raw(id).is_none())
    }

    pub fn zone_ids(&self) -> impl Iterator<Item = &str> + Clone {
        let own = self.spec.zones.keys().map(String::as_str).filter(|id| !BUILT_IN_ZONES.contains(id));
        let deck = (!self.spec.acts.is_empty() && !self.spec.zones.contains_key(DECK)).then_some(DECK);
        BUILT_IN_ZONES.into_iter().chain(own).chain(deck)
    }

    /// The zone of a run's deck.
    pub fn deck(&self) -> Option<usize> {
        self.zone_ids().position(|id| id == DECK).filter(|_| !self.spec.acts.is_empty())
    }

    pub fn zone(&self, id: &str) -> Result<usize, Problem> {
        let known = || self.zone_ids().filter(|id| *id != "resolving");
        let found = self.zone_ids().position(|known| known == id).filter(|_| id != "resolving");
        found.ok_or_else(|| Problem::unknown("zone", id, known()))
    }

    pub fn ability_ids(&self) -> impl Iterator<Item = &str> {
        ["play"].into_iter().chain(self.spec.abilities.keys().map(String::as_str).filter(|id| *id != "play"))
    }

    pub fn ability(&self, id: &str) -> Result<usize, Problem> {
        let found = self.ability_ids().position(|known| known == id);
        found.ok_or_else(|| Problem::unknown("ability", id, self.ability_ids()))
    }

    pub fn event_ids(&self) -> impl Iterator<Item = &str> {
        Event::NAMES.iter().copied().chain(self.spec.events.iter().map(|id| id.as_str()))
    }

    /// The designer's own wins over a built-in one of the same name.
    pub fn event(&self, id: &str) -> Result<usize, Problem> {
        let found = self.event_ids().enumerate().filter(|(_, known)| *known == id).last();
        found.map(|(index, _)| index).ok_or_else(|| Problem::unknown("event", id, self.event_ids()))
    }

    pub fn tag(&self, id: &str) -> Result<u16, Problem> {
        self.tags.get_index_of(id).map(|tag| tag as u16).ok_or_else(|| Problem::unknown("tag", id, &self.tags))
    }

    /// The indices of a card's tags.
    pub fn tags_on(&self, card: &str) -> Vec<u16> {
        tags_of(&self.cards[card]).filter_map(|tag| self.tag(tag).ok()).collect()
    }

    pub fn source(&self, id: &str) -> u16 {
        self.sources.get_index_of(id).unwrap_or(0) as u16
    }
}

pub fn tags_of(card: &Node) -> impl Iterator<Item = &str> {
    card.get("tags").and_then(Node::list).into_iter().flatten().filter_map(Node::text)
}
