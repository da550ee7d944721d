//! Notes on a comparison that `auto` plays: whether it learnt both sides, and how much chance there is in a learning.

use super::Experiment;
use super::advice::listed;
use crate::array::ORIGIN;
use crate::game::Outcome;
use crate::simulate::Simulation;
use crate::source::Result;

const MAX_SEEDS: u64 = 1000;

impl Experiment {
    pub(super) fn relearning(&self, simulation: &Simulation, seeds: u64) -> Result<Option<String>> {
        let knobs = simulation.shape.only(self.grid.game_dims());
        let knobs = listed(knobs.axes.iter().filter(|axis| axis.len() > 1).map(|axis| axis.name.clone()));
        let (Some(knobs), Some(lineup)) = (knobs, &self.lineup) else { return Ok(None) };
        let set = simulation.base_policies()?;
        for position in lineup.axes().positions(&ORIGIN) {
            let Some(auto) = set.auto(simulation.seating(&position)?.measured().entry) else { continue };
            if simulation.learnings(&position)?.is_empty() {
                continue;
            }
            if !auto.relearns() {
                return Ok(Some(self.lang.phrase("learnt_once", &[&knobs])));
            }
            let (cell, seeds) = (simulation.shape.index(&position), seeds.min(MAX_SEEDS));
            let figures = |simulation: &Simulation| {
                let played = self.blank(simulation.shape.clone()).totals_of(simulation, cell, 0..seeds)?;
                let mean = |sum: f64| sum / played.games().max(1) as f64;
                Result::<_>::Ok([
                    100.0 * mean(played.outcomes[Outcome::Won as usize] as f64),
                    mean(played.sums[3] as f64),
                ])
            };
            let (first, second) = (figures(simulation)?, figures(&simulation.with_another_learning())?);
            let [wins, hp] = [0, 1].map(|figure| format!("{:.1}", (first[figure] - second[figure]).abs()));
            return Ok(Some(
                self.lang.phrase("relearnt", &[&knobs, &simulation.shape.in_words(&position), &seeds, &wins, &hp]),
            ));
        }
        Ok(None)
    }
}
