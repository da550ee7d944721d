//! The smallest change to a game that meets a designer's goals.

mod levers;
mod patch;
mod race;
mod search;

use serde_json::{Value as Json, json};

use crate::array::Store;
use crate::experiment::{Experiment, Standing, TuneSpec};
use crate::expr::Value;
use crate::render::{Format, Lang, Tabular, briefly, escape};
use crate::simulate::{Edit, Progress};
use crate::source::{Error, FORMAT, Node, Result};
use levers::Levers;
pub use patch::Patch;
use race::{Effort, Race};

/// Winners that may fail on fresh seeds before the search gives up.
const MAX_CONFIRMATIONS: u64 = 8;
const RUNNERS_UP: usize = 6;
const STAGES: [&str; 3] = ["before", "tuned", "fresh"];

/// The goals, and the least and greatest value of each metric that they read.
struct Figures {
    standings: Vec<Standing>,
    metrics: Vec<(String, [f64; 2])>,
}

pub struct Tuning {
    goals: Vec<String>,
    /// Each with the value that it replaces.
    changes: Vec<(Edit, Value)>,
    pub patch: Result<Patch>,
    /// By `STAGES`.
    figures: [Figures; 3],
    /// On the manifest's seeds, and on fresh ones.
    pub is_met: bool,
    method: &'static str,
    distance: f64,
    points: [usize; 2],
    /// In all, and for one point on all the seeds.
    fights: [u64; 2],
    rejected: u64,
}

impl Figures {
    fn of(experiment: &Experiment, store: &Store, standings: Vec<Standing>) -> Figures {
        let read: Vec<usize> = experiment.goals.iter().flat_map(|goal| goal.reads()).collect();
        let range = |(name, symbol): &(String, usize)| {
            let numbers = || store.arrays[*symbol].values().iter().filter_map(Value::to_f64);
            (name.clone(), [numbers().reduce(f64::min), numbers().reduce(f64::max)].map(|end| end.unwrap_or(f64::NAN)))
        };
        let metrics = experiment
            .names
            .metrics
            .iter()
            .filter(|(_, symbol)| read.contains(symbol) && store.arrays[*symbol].ty.is_number());
        Figures { metrics: metrics.map(range).collect(), standings }
    }

    fn is_met(&self) -> bool {
        self.standings.iter().all(Standing::is_met)
    }
}

impl Tuning {
    pub fn of(experiment: &Experiment, progress: Progress) -> Result<Tuning> {
        let manifest = &experiment.loaded.manifest;
        let spec: TuneSpec = manifest.get("tune").map(Node::read).transpose()?.unwrap_or_default();
        if experiment.goals.is_empty() {
            return Err(Error::at(
                &manifest.place,
                "there is no goal to tune for",
                "add `tune.goals = [\"band < 300\"]`, or a threshold",
            ));
        }
        let levers = Levers::of(experiment, spec.vary.as_ref())?;
        let at_start = experiment.variant(levers.applied(&experiment.loaded, &levers.start())?, Default::default())?;
        let seeds = at_start.trial()?.seed_count(progress)?;
        let mut race =
            Race { experiment, levers: &levers, seeds, progress, fights: 0.into(), ratings: Default::default() };
        let before = race.measure(&levers.start(), 0)?;
        let mut rejected = 0;
        let (point, method, fresh) = loop {
            let method = race.search(spec.max_points.unwrap_or(5000))?;
            if race.best().is_none() {
                race.rate_all(&race.closest(RUNNERS_UP), |_| Effort::Full)?;
            }
            let point = race.best().or_else(|| race.closest_in_full()).unwrap_or_else(|| levers.start());
            // Each winner gets seeds of its own, or the fresh ones would be tuned to in their turn.
            let fresh = race.measure(&point, rejected + 1)?;
            match race.ratings.get_mut(&point) {
                Some(rating) if rating.is_met && !fresh.is_met() && rejected + 1 < MAX_CONFIRMATIONS => {
                    rating.is_met = false
                }
                _ => break (point, method, fresh),
            }
            rejected += 1;
        };
        let tuned = race.measure(&point, 0)?;
        let changed = levers.0.iter().zip(&point).filter(|(lever, index)| lever.start != **index);
        let changes: Vec<_> =
            changed.map(|(lever, &index)| (lever.edit(index), lever.values[lever.start].clone().into())).collect();
        Ok(Tuning {
            goals: experiment.goals.iter().map(|goal| goal.name.clone()).collect(),
            patch: Patch::of(&experiment.loaded, &changes.iter().map(|(edit, _)| edit.clone()).collect::<Vec<_>>()),
            is_met: race.ratings.get(&point).is_some_and(|rating| rating.is_met) && fresh.is_met(),
            figures: [before, tuned, fresh],
            distance: levers.distance(&point),
            points: [race.ratings.len(), levers.count()],
            fights: [race.fights.into_inner(), at_start.size().0 as u64 * seeds],
            changes,
            method,
            rejected,
        })
    }

    pub fn to_json(&self) -> Json {
        let changes = self.changes.iter().map(
            |(edit, old)| json!({ "path": edit.path.join("."), "old": old.to_json(), "new": edit.value.to_json() }),
        );
        let mut json = json!({
            "format": FORMAT, "met": self.is_met, "changes": changes.collect::<Json>(), "distance": self.distance, "method": self.method,
            "points": self.points[0], "fights": self.fights[0], "rejected": self.rejected,
        });
        for (stage, figures) in STAGES.iter().zip(&self.figures) {
            let goals = self.goals.iter().zip(&figures.standings).map(|(goal, standing)| {
                json!({ "goal": goal, "met": standing.is_met(), "value": standing.sides.map(|[value, _]| value), "cell": standing.cell })
            });
            let metrics =
                figures.metrics.iter().map(|(name, [least, most])| (name, json!({ "min": least, "max": most })));
            json[stage] = json!({ "goals": goals.collect::<Json>(), "metrics": metrics.collect::<Json>() });
        }
        json
    }

    pub fn text(&self) -> String {
        let verdict = |standing: &Standing| {
            let word = if standing.is_met() {
                "met"
            } else if standing.is_inconclusive {
                "INCONCLUSIVE"
            } else {
                "FAILS"
            };
            standing.sides.map_or(word.into(), |[value, _]| format!("{word} ({})", briefly(value)))
        };
        let range = |[least, most]: [f64; 2]| {
            if least < most { format!("{} to {}", briefly(least), briefly(most)) } else { briefly(least) }
        };
        let row = |name: &str, cell: &dyn Fn(&Figures) -> String| {
            [name.into()].into_iter().chain(self.figures.iter().map(cell)).collect()
        };
        let goals =
            self.goals.iter().enumerate().map(|(index, goal)| row(goal, &|figures| verdict(&figures.standings[index])));
        let metrics = self.figures[0]
            .metrics
            .iter()
            .enumerate()
            .map(|(index, (name, _))| row(name, &|figures| range(figures.metrics[index].1)));
        let table = Tabular::of_text(&["", "before", "tuned", "on fresh seeds"], 1, goals.chain(metrics).collect())
            .text(Format::Text, Lang::En);

        let failing = self.figures[1..]
            .iter()
            .find(|figures| !figures.is_met())
            .into_iter()
            .flat_map(|figures| self.goals.iter().zip(&figures.standings));
        let failing = failing.filter(|(_, standing)| !standing.is_met()).map(|(goal, standing)| {
            let cell = if standing.cell.is_empty() { String::new() } else { format!(", worst at {}", standing.cell) };
            let doubt =
                if standing.is_inconclusive { "; it holds only within the noise, so try more seeds" } else { "" };
            escape(&format!("not met: {goal}{cell}{doubt}"), Format::Text) + "\n"
        });
        let heading = match (self.is_met, self.changes.is_empty()) {
            (true, true) => "The goals are met as the game stands.",
            (true, false) => "The smallest change found that meets the goals:",
            (false, true) => "No point found meets the goals, and none is closer than the game as it stands.",
            (false, false) => "No point found meets the goals. The closest:",
        };
        let lines = self.changes.iter().map(|(edit, old)| {
            let path = escape(&edit.path.join("."), Format::Text);
            format!("-{path} = {old}\n+{path} = {}\n", Value::of_node(&edit.value))
        });
        let change = self.patch.as_ref().map_or_else(|_| lines.collect(), Patch::diff);
        let ([tried, all], [fights, each]) = (self.points, self.fights);
        let mut effort = format!(
            "{}: {tried} of {all} points tried in {fights} fights, where one point in full takes {each}.",
            self.method
        );
        if self.rejected > 0 {
            effort += &format!(" {} nearer points met the goals, but not on fresh seeds.", self.rejected);
        }
        let parts = [heading.into(), change, table, failing.collect(), effort];
        parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}
