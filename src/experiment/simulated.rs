//! What is read off a finished simulation: its arrays, its telling fights, and its endless ones.

use std::collections::HashMap;
use std::sync::Arc;

use super::Experiment;
use super::plan::Simulated;
use super::threshold::labels_at;
use crate::array::{Array, Dimension, ORIGIN, Position, Shape};
use crate::expr::{Dims, Type, Value};
use crate::game::Outcome;
use crate::game::battle::text::Wording;
use crate::game::battle::{Counted, Entry};
use crate::render::{Finding, Format, Lang, Severity, Suggestion, escape, excerpt, for_shell, outline, steps};
use crate::simulate::{Family, NotableFight, Outcomes, Simulation, Simulator};
use crate::source::{Error, Fraction, Result};

/// A turn that plays one card so often, and brings cards back so often, is taken for a loop.
const LOOP_PLAYS: usize = 12;
const LOOP_RETURNS: usize = 5;

/// Of a thousand cards, a cell plays a few.
fn sparse_counts(counted: fn(Arc<str>) -> Counted, axis: &Dimension, shape: &Shape, outcomes: &Outcomes) -> Array {
    let key = |label: &Value| counted(label.text().unwrap_or_default().into()).key();
    let (places, mut cells) =
        (HashMap::<u64, usize>::from_iter(axis.labels().iter().map(key).zip(0..)), HashMap::new());
    for mut position in shape.without(Dims::one(axis.id)).positions(&ORIGIN) {
        for (thing, count) in outcomes.counts_in(outcomes.shape.index(&position)) {
            if let Some(place) = places.get(&thing) {
                position[axis.id] = *place;
                cells.insert(shape.index(&position), Fraction::ratio(count.into(), 1).into());
            }
        }
    }
    Array::sparse(shape.clone(), Type::Integer, Fraction::ZERO.into(), cells)
}

impl Experiment {
    pub(super) fn simulated_array(
        &self,
        what: Simulated,
        shape: Shape,
        simulation: Option<&Simulation>,
        outcomes: &Outcomes,
    ) -> Result<Array> {
        let items = &shape.axes[shape.axes.len() - what.counted_by().len()..];
        if let (Simulated::Counted(_, counted), [axis]) = (what, items) {
            return Ok(sparse_counts(counted, axis, &shape, outcomes));
        }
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

    /// The cell and the seed of a fight.
    fn notable(&self, outcomes: &Outcomes, notable: Option<NotableFight>) -> Result<Option<(Position, u64)>> {
        let Some(notable) = notable else { return Ok(None) };
        let position = outcomes.shape.position(notable.cell, &ORIGIN);
        Ok(Some((position, self.grid.seeds(&position)?.get(notable.offset).unwrap_or(0))))
    }

    pub fn wording(&self, position: &Position) -> Option<Wording> {
        let (spec, _) = self.grid.spec(self.grid.game_dims(), position, None).ok()?;
        (Family::of(&spec) == Family::Battle).then(|| Wording::of(&spec, self.lang == Lang::Zh).ok())?
    }

    /// What stands under a replay: the rule of each card that is played in it.
    pub fn legend(&self, wording: Option<&Wording>, entries: &[&Entry]) -> String {
        let lines = wording.map(|wording| wording.legend(entries)).unwrap_or_default();
        let head = (!lines.is_empty()).then(|| format!("\n\n{}", self.lang.word("cards_played")));
        let lines =
            lines.iter().flat_map(|line| line.lines()).map(|line| format!("\n  {}", escape(line, Format::Text)));
        head.into_iter().chain(lines).collect()
    }

    /// A fight of each outcome to replay.
    pub(super) fn notable_fights(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Result<Vec<Suggestion>> {
        let mut suggestions = Vec::new();
        for outcome in Outcome::ALL {
            let Some((position, seed)) = self.notable(outcomes, outcomes.notable(outcome))? else { continue };
            let mut words =
                vec!["ashlab".into(), "replay".into(), self.name.clone(), "--seed".into(), seed.to_string()];
            words.extend(self.overrides.sets.iter().flat_map(|flag| ["--set".into(), flag.clone()]));
            let labels =
                outcomes.shape.axes.iter().map(|axis| format!("{}={}", axis.name, axis.labels()[position[axis.id]]));
            words.extend(labels.flat_map(|label| ["--at".into(), label]));
            words.extend((self.grid.family() == Some(Family::External)).then(|| "--allow-exec".into()));
            let replay = simulator.replay(&position, seed)?;
            let why =
                if simulator.card_game().is_some() { outcome.name().into() } else { format!("a_{}", outcome.name()) };
            let wording = self.wording(&position);
            let legend = self.legend(wording.as_ref(), &outline(&replay.entries, None));
            suggestions.push(Suggestion {
                beside: String::new(),
                steps: wording.and_then(|wording| steps(&replay.entries, None, &wording, self.lang)),
                why: self.lang.word(&why).into(),
                at: labels_at(&outcomes.shape, &position),
                command: words.iter().map(|word| for_shell(word)).collect::<Vec<_>>().join(" "),
                log: format!(
                    "{}{legend}\n\n{}",
                    excerpt(&replay.entries, None, self.lang),
                    self.lang.pick(replay.ending)
                )
                .trim_start_matches('\n')
                .into(),
                finding: None,
                seed,
            });
        }
        Ok(suggestions)
    }

    pub(super) fn endless_fights(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Result<Option<Finding>> {
        let Some((position, seed)) = self.notable(outcomes, outcomes.notable(Outcome::Endless))? else {
            return self.winning_loop(simulator, outcomes);
        };
        let count: u64 = outcomes.totals.iter().map(|totals| totals.outcomes[Outcome::Endless as usize]).sum();
        let members = simulator.replay(&position, seed)?.loop_members().join(", ");
        let members = if members.is_empty() { "phases".into() } else { members };
        let message = self.lang.phrase("endless_fights", &[&count, &members, &seed]);
        Ok(Some(Finding::new("ENDLESS", Severity::Soft, labels_at(&outcomes.shape, &position), message)))
    }

    /// A loop that ends its fight shows only as a very busy turn.
    fn winning_loop(&self, simulator: &dyn Simulator, outcomes: &Outcomes) -> Result<Option<Finding>> {
        let busiest = outcomes.busiest().filter(|_| simulator.card_game().is_some());
        let Some((position, seed)) = self.notable(outcomes, busiest)? else { return Ok(None) };
        let entries = simulator.replay(&position, seed)?.entries;
        let turns = entries.chunk_by(|one, next| (one.fight, one.turn) == (next.fight, next.turn));
        let returns = |turn: &[Entry]| turn.iter().filter(|it| matches!(it.event, "reshuffle" | "create")).count();
        let mut plays = std::collections::BTreeMap::<_, usize>::new();
        for entry in turns.filter(|turn| returns(turn) >= LOOP_RETURNS).flatten().filter(|entry| entry.event == "play")
        {
            *plays.entry((entry.fight, entry.turn, entry.id.as_deref().unwrap_or_default())).or_default() += 1;
        }
        let most = plays.into_iter().max_by_key(|(_, count)| *count).filter(|(_, count)| *count >= LOOP_PLAYS);
        Ok(most.map(|((.., card), count)| {
            let message = self.lang.phrase("long_turn", &[&card, &count, &seed]);
            Finding::new("INFINITE", Severity::Soft, labels_at(&outcomes.shape, &position), message)
        }))
    }
}
