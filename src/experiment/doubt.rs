//! Intervals for what is simulated and has none of its own, such as `wins` or a `win_rate`, so that a goal is not met by luck.

use std::collections::BTreeSet;

use super::plan::{Job, Simulated};
use super::{Experiment, Trial};
use crate::array::{Array, Bounds, ORIGIN, Store};
use crate::expr::{Type, Value};
use crate::metric::wilson_interval;
use crate::simulate::Outcomes;
use crate::source::Errors;

/// The parts that the seeds are played in.
pub const GROUPS: usize = 8;
/// Student's 97.5% quantile for that many.
const STANDARD_ERRORS: f64 = 2.365;

/// The standard error of a figure, from its values with each group left out in turn.
pub fn jackknife_error(each: &[f64]) -> f64 {
    let count = each.len() as f64;
    let mean = each.iter().sum::<f64>() / count;
    (each.iter().map(|one| (one - mean).powi(2)).sum::<f64>() * (count - 1.0) / count).sqrt()
}

/// The ends of an array's intervals.
struct Ends {
    symbol: usize,
    /// From how the groups of seeds differ.
    seen: [Array; 2],
    /// From Wilson's interval of each count of outcomes, which allows for an outcome too rare to have come up.
    possible: [Array; 2],
}

pub struct Doubt<'a> {
    /// It leaves out events that no seed has shown.
    pub seen: Bounds<'a>,
    pub possible: Bounds<'a>,
}

impl Experiment {
    /// The simulated numbers with no interval that the goals read, directly or through formulas.
    fn bare_counts(&self) -> BTreeSet<usize> {
        let names = &self.names;
        let mut read: BTreeSet<usize> = self.goals.iter().flat_map(|goal| goal.reads()).collect();
        for step in names.steps.iter().rev() {
            if matches!(step.jobs[0], Job::Formula(_)) && read.remove(&step.outputs[0]) {
                let formulas = step
                    .jobs
                    .iter()
                    .filter_map(|job| if let Job::Formula(formula) = job { Some(formula) } else { None });
                read.extend(formulas.flat_map(|formula| formula.symbols()));
            }
        }
        read.retain(|&symbol| {
            let (about, is_fixed) = (
                &names.about[symbol],
                names.simulated.iter().any(|(known, what)| *known == symbol && matches!(what, Simulated::Games)),
            );
            let has_interval = names.estimates.iter().any(|&estimate| (estimate..=estimate + 2).contains(&symbol));
            about.is_sampled && about.symbol.ty.is_number() && !is_fixed && !has_interval
        });
        read
    }
}

impl Trial<'_> {
    /// The metrics with each group of seeds left out in turn.
    pub fn leaving_one_out(&self, groups: &[Outcomes]) -> Vec<Store> {
        let others = |left_out: usize| groups[..left_out].iter().chain(&groups[left_out + 1..]);
        (0..groups.len()).map(|left_out| self.rough(&self.pooled(others(left_out)))).collect()
    }

    /// The metrics with every count of outcomes at one end of its interval.
    fn at_end(&self, outcomes: &Outcomes, side: usize) -> Store {
        let mut store = self.counted(outcomes, &mut Errors::default());
        for &(symbol, what) in &self.experiment.names.simulated {
            let Simulated::Ended(outcome) = what else { continue };
            store.arrays[symbol] = Array::from_fn(store.arrays[symbol].shape.clone(), Type::Integer, |position| {
                let totals = &outcomes.totals[outcomes.shape.index(position)];
                let games = totals.games() as f64;
                let end = games * wilson_interval(totals.outcomes[outcome as usize] as f64, games, 1)[side];
                Value::from([end.floor(), end.ceil()][side] as i64)
            });
        }
        self.add_metrics(&mut store, outcomes, &mut Errors::default());
        store
    }

    /// `store` has the metrics of all the groups together.
    pub(super) fn doubt<'a>(&self, store: &'a Store, groups: &[Outcomes]) -> Doubt<'a> {
        let (symbols, mut all) = (self.experiment.bare_counts(), Vec::new());
        if !symbols.is_empty() {
            let (pooled, parts) = (self.pooled(groups), self.leaving_one_out(groups));
            let extremes = [0, 1].map(|side| self.at_end(&pooled, side));
            all.extend(symbols.into_iter().map(|symbol| Ends::of(symbol, store, &parts, &extremes, &pooled)));
        }
        let bounds = |ends: fn(&Ends) -> &[Array; 2]| {
            let mut bounds = Bounds::new(store);
            all.iter().for_each(|one| bounds.estimate(one.symbol, &ends(one)[0], &ends(one)[1], 1.0));
            self.experiment.names.with_estimates(bounds, store, 1.0)
        };
        Doubt { seen: bounds(|ends| &ends.seen), possible: bounds(|ends| &ends.possible) }
    }
}

impl Ends {
    fn of(symbol: usize, whole: &Store, parts: &[Store], extremes: &[Store; 2], outcomes: &Outcomes) -> Ends {
        let shape = &whole.arrays[symbol].shape;
        // What sums up several cells would hardly move if they all moved together.
        let is_by_cell = (outcomes.shape.dims() - shape.dims()).is_empty();
        let (mut seen, mut possible): ([Vec<Value>; 2], [Vec<Value>; 2]) = Default::default();
        for position in shape.positions(&ORIGIN) {
            let at = |store: &Store| store.arrays[symbol].at(&position).to_f64();
            let margin =
                parts.iter().map(at).collect::<Option<Vec<_>>>().map(|each| STANDARD_ERRORS * jackknife_error(&each));
            let by_groups = at(whole).zip(margin).map(|(value, margin)| [value - margin, value + margin]);
            let by_counts = at(&extremes[0]).zip(at(&extremes[1])).map(|(a, b)| [a.min(b), a.max(b)]);
            let by_counts = by_counts.filter(|[low, high]| is_by_cell && low < high);
            for side in 0..2 {
                seen[side].push(by_groups.map(|ends| ends[side]).into());
                possible[side].push(by_counts.or(by_groups).map(|ends| ends[side]).into());
            }
        }
        let arrays = |ends: [Vec<Value>; 2]| ends.map(|values| Array::new(shape.clone(), Type::Real, values));
        Ends { symbol, seen: arrays(seen), possible: arrays(possible) }
    }
}
