//! What is read off a finished simulation: its arrays, its telling fights, and its endless ones.

use super::Experiment;
use super::plan::Simulated;
use super::threshold::labels_at;
use crate::array::{Array, ORIGIN, Position, Shape};
use crate::expr::{Type, Value};
use crate::game::battle::Outcome;
use crate::render::{Finding, Severity, Suggestion, for_shell, tell};
use crate::simulate::{Battles, Family, Outcomes, Simulator};
use crate::source::{Error, Fraction, Result};

/// The events of a fight that a report shows.
const MAX_TOLD: usize = 600;

impl Experiment {
    pub(super) fn simulated_array(
        &self,
        what: Simulated,
        shape: Shape,
        battles: Option<&Battles>,
        outcomes: &Outcomes,
    ) -> Result<Array> {
        let item = what.counted_by().and(shape.axes.last());
        let values = shape.positions(&ORIGIN).map(|position| {
            let cell = outcomes.shape.index(&position);
            let (totals, label) =
                (&outcomes.totals[cell], item.map_or(&Value::Missing, |axis| &axis.labels()[position[axis.id]]));
            let count = |thing: usize| {
                i128::from(
                    outcomes.cell_counts.as_ref().and_then(|counts| counts.get(&(cell, thing))).copied().unwrap_or(0),
                )
            };
            let number = match what {
                Simulated::Games => Some(totals.games().into()),
                Simulated::Ended(outcome) => Some(totals.outcomes[outcome as usize].into()),
                Simulated::Total(index) => Some(totals.sums[index]),
                Simulated::Card(played) => {
                    battles.map(|battles| count(battles.card_count(label.text().unwrap_or_default()) + played))
                }
                Simulated::Fired => {
                    let rules = battles.map(|battles| battles.own_rules(&position)).transpose()?;
                    rules.unwrap_or_default().nth(label.to_i64().unwrap_or(0) as usize).map(count)
                }
            };
            if number.is_some_and(|number| i64::try_from(number).is_err()) {
                let error = Error::at(
                    &self.grid.manifest.place,
                    "overflow: a total does not fit a 64-bit integer",
                    "use fewer seeds, or a `mean`",
                );
                return Err(error.context(shape.in_cell(&position)));
            }
            Ok(number.map(|number| Fraction::ratio(number, 1)).into())
        });
        Ok(Array::new(shape.clone(), Type::Integer, values.collect::<Result<_>>()?))
    }

    /// The cell and the seed of the most telling fight with an outcome.
    fn telling(&self, outcomes: &Outcomes, outcome: Outcome) -> Result<Option<(Position, u64)>> {
        let Some(telling) = outcomes.telling(outcome) else { return Ok(None) };
        let position = outcomes.shape.position(telling.cell, &ORIGIN);
        Ok(Some((position, self.grid.seeds(&position)?.get(telling.offset).unwrap_or(0))))
    }

    /// A fight of each outcome to replay.
    pub(super) fn telling_fights(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Result<Vec<Suggestion>> {
        let mut suggestions = Vec::new();
        for outcome in [Outcome::Won, Outcome::Lost, Outcome::Timeout, Outcome::Endless] {
            let Some((position, seed)) = self.telling(outcomes, outcome)? else { continue };
            let mut words =
                vec!["ashlab".into(), "replay".into(), self.name.clone(), "--seed".into(), seed.to_string()];
            words.extend(self.overrides.sets.iter().flat_map(|flag| ["--set".into(), flag.clone()]));
            let labels =
                outcomes.shape.axes.iter().map(|axis| format!("{}={}", axis.name, axis.labels()[position[axis.id]]));
            words.extend(labels.flat_map(|label| ["--at".into(), label]));
            words.extend((self.grid.family() == Some(Family::External)).then(|| "--allow-exec".into()));
            let replay = simulator.replay(&position, seed)?;
            let told = tell(&replay.entries[..replay.entries.len().min(MAX_TOLD)]);
            let gap = if replay.entries.len() > MAX_TOLD { "\n  …" } else { "" };
            let why =
                if simulator.as_battles().is_some() { outcome.name().into() } else { format!("a_{}", outcome.name()) };
            suggestions.push(Suggestion {
                why: self.lang.word(&why).into(),
                at: labels_at(&outcomes.shape, &position),
                command: words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" "),
                log: format!("{told}{gap}\n\n{}", replay.ending).trim_start_matches('\n').into(),
                seed,
            });
        }
        Ok(suggestions)
    }

    pub(super) fn endless_fights(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Result<Option<Finding>> {
        let Some((position, seed)) = self.telling(outcomes, Outcome::Endless)? else { return Ok(None) };
        let count: u64 = outcomes.totals.iter().map(|totals| totals.outcomes[Outcome::Endless as usize]).sum();
        let members = simulator.replay(&position, seed)?.loop_members().join(", ");
        let message = self.lang.phrase("endless_fights", &[&count, &members, &seed]);
        Ok(Some(Finding::new("ENDLESS", Severity::Soft, labels_at(&outcomes.shape, &position), message)))
    }
}
