//! What plays the games of a grid, whatever their family.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Grid, Probe, Reached, Seeds, Shard, Simulation};
use crate::array::{Dimension, ORIGIN, Position, Shape};
use crate::expr::Checked;
use crate::game::battle::Entry;
use crate::game::{Finals, Outcome};
use crate::policy::Member;
use crate::source::{Error, Errors, Result};

const MAX_FIGHTS: u128 = 1_000_000_000_000;

/// Something that plays a game in every cell of a grid.
pub trait Simulator: Sync {
    /// The knobs that matter to it, and the lineup.
    fn shape(&self) -> &Shape;

    /// Its dimensions, ordered so that neighbouring cells have most in common.
    fn order(&self) -> Shape {
        self.shape().clone()
    }

    /// How many cells gain from being played together.
    fn block_cells(&self) -> usize {
        1
    }

    /// Checks every cell before any is played, so that bad input is found at once.
    fn check(&self, probes: &[Probe], seeds: &[Seeds]) -> Result<Reached>;

    fn prepare(&self, cells: &[Position], probes: &[Probe]) -> Result<Box<dyn Block + '_>>;

    /// The probes' formulas, with the types that this family gives their names.
    fn typed(&self, probes: &[Probe]) -> Result<Vec<Checked>>;

    /// Plays a few games twice, and gives a seed on which they differed. Only a user's program can have one.
    fn unrepeatable_seed(&self) -> Result<Option<u64>> {
        Ok(None)
    }

    /// Plays one game again, and tells it.
    fn replay(&self, position: &Position, seed: u64) -> Result<Replay>;

    /// Only a card game counts its cards and rules.
    fn card_game(&self) -> Option<&Simulation<'_>> {
        None
    }
}

/// Cells that are ready to play.
pub trait Block: Sync {
    /// What each of a cell's counts is about, as a key of `Counted`.
    fn counted(&self, _cell: usize) -> Vec<u64> {
        Vec::new()
    }

    /// Plays every cell on each seed in turn, and calls `Shard::close_seed` after each.
    fn play(&self, offsets: Range<u64>, shard: &mut Shard) -> Result<()>;
}

pub struct Replay {
    pub outcome: Outcome,
    pub finals: Finals,
    pub entries: Vec<Entry>,
    /// How it ended, in English and in Chinese.
    pub ending: [String; 2],
}

impl Replay {
    /// The cards and statuses that the last round keeps going through.
    pub fn loop_members(&self) -> Vec<&str> {
        let moment = |entry: &Entry| (entry.floor, entry.fight, entry.turn);
        let last = self.entries.last().map(moment);
        let round = self.entries.iter().filter(|entry| Some(moment(entry)) == last);
        let mut counts: HashMap<&str, usize> = HashMap::new();
        let acts = round.filter(|entry| {
            matches!(entry.event, "play" | "free_play" | "use" | "trigger" | "move" | "choose" | "take" | "roll")
        });
        acts.filter_map(|entry| entry.id.as_deref()).for_each(|id| *counts.entry(id).or_default() += 1);
        let most = counts.values().copied().max().unwrap_or(0);
        let mut ids: Vec<&str> = counts.into_iter().filter(|(_, count)| count * 20 > most).map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }
}

/// What is known about a simulation before it runs.
pub struct Survey {
    /// Those of the cell that has most.
    pub seeds: Seeds,
    pub fights: u64,
    pub reached: Reached,
    /// By probe.
    pub formulas: Vec<Checked>,
}

impl Survey {
    pub fn of(simulator: &dyn Simulator, grid: &Grid, probes: &[Probe]) -> Result<Survey> {
        let seed_shape = simulator.shape().only(grid.dims_touching(&["seeds"]));
        let sets = Errors::all(seed_shape.positions(&ORIGIN).map(|position| grid.seeds(&position)))?;
        let seeds = sets.iter().max_by_key(|seeds| seeds.count).unwrap_or(&sets[0]).clone();
        let cells = (simulator.shape().cells() / seed_shape.cells()) as u128;
        let fights = sets.iter().map(|seeds| u128::from(seeds.count)).sum::<u128>() * cells;
        if fights > MAX_FIGHTS {
            let cause = format!("{fights} fights are past the limit of {MAX_FIGHTS}");
            return Err(Error::at(&seeds.place, cause, "use fewer seeds or cells"));
        }
        let reached = simulator.check(probes, &sets)?;
        Ok(Survey { reached, formulas: simulator.typed(probes)?, seeds, fights: fights as u64 })
    }
}

/// The dimensions that a simulation has besides the knobs.
#[derive(Clone)]
pub enum Lineup {
    Encounters {
        policy: Arc<Dimension>,
        members: Vec<Member>,
        encounter: Option<Arc<Dimension>>,
    },
    /// `seat` says whether `deck` goes first or second.
    Duels {
        deck: Arc<Dimension>,
        opponent: Arc<Dimension>,
        seat: Arc<Dimension>,
    },
    /// The sides are `policy`, which has the seat, and `opponent`, which has all the others.
    Matches {
        sides: [(Arc<Dimension>, Vec<Member>); 2],
        encounter: Option<Arc<Dimension>>,
        seat: Arc<Dimension>,
        /// `--only` may have left fewer in `seat`.
        seats: usize,
    },
}

pub fn label(axis: &Dimension, position: &Position) -> String {
    axis.labels()[position[axis.id]].to_string()
}

impl Lineup {
    pub fn axes(&self) -> Shape {
        match self {
            Lineup::Encounters { policy, encounter, .. } => std::iter::once(policy).chain(encounter).collect(),
            Lineup::Duels { deck, opponent, seat } => [deck, opponent, seat].into_iter().collect(),
            Lineup::Matches { sides, encounter, seat, .. } => {
                sides.iter().map(|(axis, _)| axis).chain(encounter).chain([seat]).collect()
            }
        }
    }

    /// The dimensions of its simulation.
    pub fn cells(&self, grid: &Grid, space: &Shape, probes: &[Probe]) -> Shape {
        space.only(
            grid.dims_outside(&["metrics"])
                | grid.dims_of_played_metrics()
                | self.axes().dims()
                | probes.iter().map(Probe::links).collect(),
        )
    }

    /// The id of a cell's encounter.
    pub fn encounter(&self, position: &Position) -> Option<String> {
        match self {
            Lineup::Encounters { encounter, .. } | Lineup::Matches { encounter, .. } => {
                encounter.as_ref().map(|axis| label(axis, position))
            }
            Lineup::Duels { .. } => None,
        }
    }

    /// By the positions of the dimension `policy`.
    pub fn policies(&self) -> &[Member] {
        match self {
            Lineup::Encounters { members, .. } | Lineup::Matches { sides: [(_, members), _], .. } => members,
            Lineup::Duels { .. } => &[],
        }
    }
}
