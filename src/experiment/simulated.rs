//! What is read off a finished simulation: its arrays, its telling fights, and its endless ones.

use super::Experiment;
use super::plan::Simulated;
use super::threshold::labels_at;
use crate::array::{Array, ORIGIN, Shape};
use crate::expr::{Type, Value};
use crate::game::battle::Outcome;
use crate::render::{Finding, Severity, Suggestion, for_shell};
use crate::simulate::{Battles, Outcomes};
use crate::source::{Error, Fraction, Result};

impl Experiment {
    pub(super) fn simulated_array(
        &self,
        what: Simulated,
        shape: Shape,
        battles: &Battles,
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
                Simulated::Card(played) => Some(count(battles.card_count(label.text().unwrap_or_default()) + played)),
                Simulated::Fired => battles.own_rules(&position)?.nth(label.to_i64().unwrap_or(0) as usize).map(count),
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

    /// A fight of each outcome to replay, and a finding if any was endless.
    pub(super) fn telling_fights(
        &self,
        battles: &Battles,
        outcomes: &Outcomes,
    ) -> Result<(Vec<Suggestion>, Option<Finding>)> {
        let (mut suggestions, mut finding) = (Vec::new(), None);
        for outcome in [Outcome::Won, Outcome::Lost, Outcome::Timeout, Outcome::Endless] {
            let Some(telling) = outcomes.telling(outcome) else { continue };
            let position = outcomes.shape.position(telling.cell, &ORIGIN);
            let (seed, at) =
                (self.grid.seeds(&position)?.get(telling.offset).unwrap_or(0), labels_at(&outcomes.shape, &position));
            let mut words =
                vec!["ashlab".into(), "replay".into(), self.name.clone(), "--seed".into(), seed.to_string()];
            words.extend(self.sets.iter().flat_map(|flag| ["--set".into(), flag.clone()]));
            words.extend(
                outcomes
                    .shape
                    .axes
                    .iter()
                    .flat_map(|axis| ["--at".into(), format!("{}={}", axis.name, axis.labels()[position[axis.id]])]),
            );
            if outcome == Outcome::Endless {
                let count: u64 = outcomes.totals.iter().map(|totals| totals.outcomes[outcome as usize]).sum();
                let members = battles.replay(&position, seed)?.loop_members().join(", ");
                finding = Some(Finding::new(
                    "ENDLESS",
                    Severity::Soft,
                    at.clone(),
                    self.lang.phrase("endless_fights", &[&count, &members, &seed]),
                ));
            }
            let command = words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" ");
            suggestions.push(Suggestion { why: self.lang.word(outcome.name()).into(), at, seed, command });
        }
        Ok((suggestions, finding))
    }
}
