//! Every fight by itself, as a row.

use super::shard::{SHARD_SEEDS, Stage};
use super::{Probe, Simulator};
use crate::array::Position;
use crate::game::{Finals, Outcome};
use crate::source::{Fraction, Result};

pub struct Fight {
    pub offset: u64,
    pub outcome: Outcome,
    pub finals: Finals,
    /// By probe.
    pub values: Vec<Option<Fraction>>,
}

/// Plays the first `seeds` of a cell.
pub fn each_fight(
    simulator: &dyn Simulator,
    position: &Position,
    probes: &[Probe],
    seeds: u64,
    mut visit: impl FnMut(Fight) -> Result<()>,
) -> Result<()> {
    let block = simulator.prepare(&[*position], probes)?;
    let stage = Stage { block, cells: 1, probes, groups: Vec::new(), counts_in_full: false };
    (0..seeds)
        .step_by(SHARD_SEEDS as usize)
        .try_for_each(|first| stage.list(first..seeds.min(first + SHARD_SEEDS))?.into_iter().try_for_each(&mut visit))
}
