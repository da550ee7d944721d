//! What is read off a finished simulation: its arrays, its telling fights, and its endless ones.

use super::Experiment;
use super::plan::Simulated;
use super::threshold::labels_at;
use crate::array::{Array, ORIGIN, Position, Shape};
use crate::expr::Type;
use crate::game::Outcome;
use crate::game::battle::Counted;
use crate::render::{Finding, Severity, Suggestion, for_shell, outline, tell};
use crate::simulate::{Family, Outcomes, Simulation, Simulator};
use crate::source::{Error, Fraction, Result};

/// The events of a fight that a report shows.
const MAX_TOLD: usize = 600;

impl Experiment {
    pub(super) fn simulated_array(
        &self,
        what: Simulated,
        shape: Shape,
        simulation: Option<&Simulation>,
        outcomes: &Outcomes,
    ) -> Result<Array> {
        let items = &shape.axes[shape.axes.len() - what.counted_by().len()..];
        let policies = simulation.map(Simulation::base_policies).transpose()?;
        let values = shape.positions(&ORIGIN).map(|position| {
            let (cell, label) =
                (outcomes.shape.index(&position), |item: usize| &items[item].labels()[position[items[item].id]]);
            let (totals, id) = (&outcomes.totals[cell], |item| label(item).text().unwrap_or_default().into());
            let count = |thing: Counted| Some(i128::from(outcomes.count(cell, &thing)));
            let number = match what {
                Simulated::Games => Some(totals.games().into()),
                Simulated::Ended(outcome) => Some(totals.outcomes[outcome as usize].into()),
                Simulated::Total(index) => Some(totals.sums[index]),
                Simulated::Counted(_, counted) => count(counted(id(0))),
                Simulated::Gained => count(Counted::Gained(id(0), id(1))),
                Simulated::Run(counted) => {
                    let written = |item| if item < items.len() { label(item).to_string().into() } else { "".into() };
                    count(Counted::Run(counted, written(0), written(1)))
                }
                Simulated::Fired => {
                    let entry = simulation
                        .map(|simulation| simulation.seating(&position))
                        .transpose()?
                        .map(|seating| seating.measured().entry);
                    let rule = label(0).to_i64().unwrap_or(0) as usize;
                    let policy = policies.as_ref().zip(entry).filter(|(set, entry)| rule < set.rule_count(*entry));
                    policy.and_then(|(set, entry)| count(Counted::Fired(set.id(entry).into(), rule)))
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
        for outcome in Outcome::ALL {
            let Some((position, seed)) = self.telling(outcomes, outcome)? else { continue };
            let mut words =
                vec!["ashlab".into(), "replay".into(), self.name.clone(), "--seed".into(), seed.to_string()];
            words.extend(self.overrides.sets.iter().flat_map(|flag| ["--set".into(), flag.clone()]));
            let labels =
                outcomes.shape.axes.iter().map(|axis| format!("{}={}", axis.name, axis.labels()[position[axis.id]]));
            words.extend(labels.flat_map(|label| ["--at".into(), label]));
            words.extend((self.grid.family() == Some(Family::External)).then(|| "--allow-exec".into()));
            let replay = simulator.replay(&position, seed)?;
            let shown = outline(&replay.entries, None);
            let told = tell(&shown[..shown.len().min(MAX_TOLD)]);
            let gap = if shown.len() > MAX_TOLD { "\n  …" } else { "" };
            let why =
                if simulator.card_game().is_some() { outcome.name().into() } else { format!("a_{}", outcome.name()) };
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
        let members = if members.is_empty() { "phases".into() } else { members };
        let message = self.lang.phrase("endless_fights", &[&count, &members, &seed]);
        Ok(Some(Finding::new("ENDLESS", Severity::Soft, labels_at(&outcomes.shape, &position), message)))
    }
}
