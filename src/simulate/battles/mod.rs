//! The simulator for battles: which battle, policies and seeds each cell has.

mod block;
mod survey;
mod table;

pub use survey::Reached;

use super::simulator::label;
use super::{Block, Grid, Lineup, Probe, Replay, Seeds, Simulator};
use crate::array::{Position, Shape};
use crate::expr::{Checked, Dims};
use crate::game::battle::{Battle, Cast, Section};
use crate::policy::{Member, PolicySet};
use crate::source::{Error, Node, Placed, Problem, Result};

/// Cells in a block, unless probes link more. They share each seed's shuffle.
const BLOCK_CELLS: usize = 256;

pub struct Battles<'a> {
    grid: &'a Grid,
    lineup: &'a Lineup,
    /// The knobs that matter to it, and the lineup.
    pub shape: Shape,
    /// The dimensions along which the compiled battle differs.
    battle_shape: Shape,
    /// Where the counts of each policy's rules start, after two for each card of the spec.
    rule_starts: Vec<usize>,
}

impl<'a> Battles<'a> {
    pub fn new(grid: &'a Grid, lineup: &'a Lineup, space: &Shape, probes: &[Probe]) -> Result<Battles<'a>> {
        let axes = lineup.axes().dims();
        let shape = lineup.cells(grid, space, probes);
        let casting = if let Lineup::Encounters { policy, .. } = lineup { axes - Dims::one(policy.id) } else { axes };
        let battle_shape = space.only(grid.game_dims() | casting);
        let mut battles = Battles { grid, lineup, shape, battle_shape, rule_starts: Vec::new() };
        let policies = battles.base_policies()?;
        battles.rule_starts.push(2 * battles.spec_cards().map_or(0, |cards| cards.len()));
        for entry in 0..policies.ids().count() {
            battles.rule_starts.push(battles.rule_starts[entry] + policies.rule_count(entry));
        }
        Ok(battles)
    }

    fn spec_cards(&self) -> Option<&crate::source::Table> {
        self.grid.spec.as_ref()?.get("cards")?.table()
    }

    /// The index of the count of a card's draws. That of its plays is the next.
    pub fn card_count(&self, id: &str) -> usize {
        2 * self.spec_cards().and_then(|cards| cards.get_index_of(id)).unwrap_or(0)
    }

    /// The indices of the counts of a policy's rules.
    pub fn rule_counts(&self, entry: usize) -> std::ops::Range<usize> {
        self.rule_starts[entry]..self.rule_starts[entry + 1]
    }

    /// Those of the policy whose results a cell holds.
    pub fn own_rules(&self, position: &Position) -> Result<std::ops::Range<usize>> {
        Ok(self.rule_counts(self.members(position)?[self.seat(position)].entry))
    }

    fn base_policies(&self) -> Result<PolicySet> {
        self.grid.policies(Dims::NONE, &crate::array::ORIGIN)
    }

    /// The seat whose results a cell holds.
    fn seat(&self, position: &Position) -> usize {
        usize::from(matches!(self.lineup, Lineup::Duels { seat, .. } if label(seat, position) == "second"))
    }

    /// A duel's decks, by seat.
    fn decks(&self, position: &Position) -> Option<[String; 2]> {
        let Lineup::Duels { deck, opponent, .. } = self.lineup else { return None };
        let mut decks = [label(deck, position), label(opponent, position)];
        decks.rotate_left(self.seat(position));
        Some(decks)
    }

    fn battle(&self, position: &Position, also: &[(Section, Placed<String>)]) -> Result<Battle> {
        let id = self.lineup.encounter(position);
        let (spec, encounter) = self.grid.spec(self.battle_shape.dims(), position, id.as_deref())?;
        match self.decks(position) {
            Some([first, second]) => Battle::compile(&spec, Cast::Duel([&first, &second]), also),
            None => Battle::compile(&spec, Cast::Encounter(&encounter), also),
        }
    }

    /// Whether a cell's fights can meet an entry of the spec.
    pub fn reaches(&self, position: &Position, section: Section, id: &str) -> Result<bool> {
        Ok(self.battle(position, &[])?.reaches(section, id))
    }

    /// The policy in each seat.
    pub fn members(&self, position: &Position) -> Result<Vec<Member>> {
        if let Lineup::Encounters { policy, members, .. } = self.lineup {
            return Ok(vec![members[position[policy.id]]]);
        }
        let duel =
            self.grid.section("duel", self.shape.dims(), position)?.unwrap_or_else(|| self.grid.manifest.clone());
        let ids = || self.grid.manifest.get("policies").into_iter().flat_map(Node::keys);
        let member = |deck: &String| {
            let named = duel.at(["policies", deck]).or(duel.get("policy"));
            let hint = format!("add `policies.{deck} = \"ID\"`, or `policy = \"ID\"` for all decks");
            let named =
                named.ok_or_else(|| Error::at(duel.key_place(), format!("the deck `{deck}` has no policy"), hint))?;
            let id = named.text().unwrap_or_default();
            let entry = ids()
                .position(|known| known == id)
                .ok_or_else(|| Problem::unknown("policy", id, ids()).at(&named.place))?;
            Ok(PolicySet::first_member(entry))
        };
        self.decks(position).iter().flatten().map(member).collect()
    }
}

impl Simulator for Battles<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn block_cells(&self) -> usize {
        if self.base_policies().is_ok_and(|set| set.searches()) { 1 } else { BLOCK_CELLS }
    }

    fn check(&self, probes: &[Probe], seeds: &[Seeds]) -> Result<Reached> {
        self.compile_every_cell(probes, seeds)
    }

    fn typed(&self, probes: &[Probe]) -> Result<Vec<Checked>> {
        let compiled = block::compile_probes(&self.battle(&crate::array::ORIGIN, &[])?, probes)?;
        Ok(compiled.into_iter().map(|code| code.checked).collect())
    }

    fn replay(&self, position: &Position, seed: u64) -> Result<Replay> {
        self.retell(position, seed)
    }

    fn as_battles(&self) -> Option<&Battles<'_>> {
        Some(self)
    }

    fn order(&self) -> Shape {
        let mut order = self.shape.clone();
        order.axes.sort_by_key(|axis| !self.battle_shape.dims().has(axis.id));
        order
    }

    fn prepare(&self, cells: &[Position], probes: &[Probe]) -> Result<Box<dyn Block + '_>> {
        Ok(Box::new(self.block(cells, probes)?))
    }
}
