//! The simulator for every game whose rules ashlab has: which game, policies and seeds each cell gets.

mod block;
mod cards;
mod survey;
mod turns;

pub use survey::Reached;

use super::learning::Learning;
use super::seating::Seating;
use super::{AnyGame, Block, Family, Grid, Lineup, Probe, Replay, Seeds, Simulator};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::{Checked, Dims};
use crate::game::battle::{Battle, Cast, Options, Section, Thinkers};
use crate::policy::PolicySet;
use crate::source::{Error, Placed, Result};

/// Cells in a block, unless probes link more. They share each seed's shuffle.
const BLOCK_CELLS: usize = 256;

#[derive(Clone)]
pub struct Simulation<'a> {
    grid: &'a Grid,
    lineup: &'a Lineup,
    /// The knobs that matter to it, and the lineup.
    pub shape: Shape,
    /// The dimensions along which the compiled game differs.
    game_shape: Shape,
    thinkers: Thinkers,
    /// Whether it counts where damage, block and numbers came from, which is slower.
    pub keeps_ledger: bool,
    /// Added to the `seed` of every `auto`.
    other_learning: u64,
}

impl<'a> Simulation<'a> {
    pub fn new(grid: &'a Grid, lineup: &'a Lineup, space: &Shape, probes: &[Probe]) -> Simulation<'a> {
        let casting = match lineup {
            Lineup::Duels { .. } => lineup.axes().dims(),
            Lineup::Encounters { encounter, .. } | Lineup::Matches { encounter, .. } => {
                encounter.iter().map(|axis| axis.id).collect()
            }
        };
        let (shape, game_shape) = (lineup.cells(grid, space, probes), space.only(grid.game_dims() | casting));
        let thinkers = if matches!(lineup, Lineup::Matches { .. }) { grid.thinkers() } else { Thinkers::Scripted };
        Simulation { grid, lineup, shape, game_shape, thinkers, keeps_ledger: false, other_learning: 0 }
    }

    pub fn base_policies(&self) -> Result<PolicySet> {
        self.grid.policies(Dims::NONE, &ORIGIN)
    }

    /// `also` are entries of a card game to compile even if no one can reach them.
    fn game(&self, position: &Position, also: &[(Section, Placed<String>)]) -> Result<AnyGame> {
        let id = self.lineup.encounter(position);
        let (spec, encounter) = self.grid.spec(self.game_shape.dims(), position, id.as_deref())?;
        let options = Options { also, thinkers: self.thinkers, shuns_shortcuts: self.keeps_ledger, foe_hp: None };
        match self.lineup.decks(position) {
            None => AnyGame::compile(&spec, &encounter, options),
            Some([first, second]) if Family::of(&spec) == Family::Battle => {
                Ok(AnyGame::Battle(Battle::compile(&spec, Cast::Duel([&first, &second]), options)?.into()))
            }
            Some(_) => Err(Error::at(
                &spec.place,
                "only a battle has duels",
                "remove `[duel]`; `[match]` picks the policies that play",
            )),
        }
    }

    /// Whether a cell's fights can meet an entry of the spec.
    pub fn reaches(&self, position: &Position, section: Section, id: &str) -> Result<bool> {
        Ok(matches!(self.game(position, &[])?, AnyGame::Battle(battle) if battle.reaches(section, id)))
    }

    pub fn with_another_learning(&self) -> Simulation<'a> {
        Simulation { other_learning: self.other_learning + 1, ..self.clone() }
    }

    /// Has each `auto` at a cell's table learn its game.
    fn teach(&self, set: &mut PolicySet, position: &Position) -> Result<Vec<Learning>> {
        let (encounter, mut learnings) = (self.lineup.encounter(position), Vec::new());
        for member in self.seating(position)?.members {
            let Some(auto) = set.auto(member.entry).map(|auto| auto.reseeded(self.other_learning)) else { continue };
            if let Some((key, learnt)) = self.grid.learning(&auto, position, encounter.as_deref())? {
                set.learnt.insert(member.entry, learnt.clone());
                learnings.push((key, learnt));
            }
        }
        Ok(learnings)
    }

    pub fn learnings(&self, position: &Position) -> Result<Vec<Learning>> {
        let AnyGame::Battle(_) = self.game(position, &[])? else { return Ok(Vec::new()) };
        self.teach(&mut self.grid.policies(self.shape.dims(), position)?, position)
    }

    /// A cell's encounter, and its decks.
    pub fn venue(&self, position: &Position) -> (Option<String>, Option<[String; 2]>) {
        (self.lineup.encounter(position), self.lineup.decks(position))
    }

    pub fn seating(&self, position: &Position) -> Result<Seating> {
        self.lineup.seating(self.grid, position)
    }
}

impl Simulator for Simulation<'_> {
    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn block_cells(&self) -> usize {
        let is_quick = self.card_game().is_some() && self.base_policies().is_ok_and(|set| !set.searches());
        if is_quick { BLOCK_CELLS } else { 1 }
    }

    fn check(&self, probes: &[Probe], seeds: &[Seeds]) -> Result<Reached> {
        self.compile_every_cell(probes, seeds)
    }

    fn typed(&self, probes: &[Probe]) -> Result<Vec<Checked>> {
        Ok(block::arena(self.game(&ORIGIN, &[])?, probes, self.keeps_ledger)?.formulas())
    }

    fn replay(&self, position: &Position, seed: u64) -> Result<Replay> {
        self.block(&[*position], &[])?.replay(seed)
    }

    fn card_game(&self) -> Option<&Simulation<'_>> {
        (self.grid.family() == Some(Family::Battle)).then_some(self)
    }

    fn order(&self) -> Shape {
        let mut order = self.shape.clone();
        order.axes.sort_by_key(|axis| !self.game_shape.dims().has(axis.id));
        order
    }

    fn prepare(&self, cells: &[Position], probes: &[Probe]) -> Result<Box<dyn Block + '_>> {
        Ok(Box::new(self.block(cells, probes)?))
    }
}
