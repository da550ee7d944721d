use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Problem, Result, work};

/// Whether rivals counter each other. With beats(a, b) the number of contests where a is strictly above b, the outputs are
/// `mutual`, the pairs where both directions are above 0; and `cycles`, the sets of three where a beats b more often
/// than the reverse, and likewise b over c and c over a.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Counterplay {
    /// The scores.
    of: Formula,
    /// The dimension of the rivals.
    between: DimensionName,
    /// The dimension of the contests.
    over: DimensionName,
}

const MAX_RIVALS: usize = 5000;

/// Each cycle of three once, from its lowest index, where `beats` never holds both ways. It ends early if the run is cancelled.
pub fn three_cycles(size: usize, beats: impl Fn(usize, usize) -> bool + Copy) -> impl Iterator<Item = [usize; 3]> {
    let firsts = (0..size).take_while(move |&a| work::report("rivals compared", a as u64, size as u64).is_ok());
    let pairs = firsts.flat_map(move |a| (a + 1..size).filter(move |&b| beats(a, b)).map(move |b| (a, b)));
    pairs.flat_map(move |(a, b)| (a + 1..size).filter(move |&c| beats(b, c) && beats(c, a)).map(move |c| [a, b, c]))
}

impl Metric for Counterplay {
    const KIND: &'static str = "counterplay";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.numbers(&self.of, &[&self.between, &self.over])?;
        plan.at_most(&self.between, MAX_RIVALS)?;
        ["mutual", "cycles"].iter().try_for_each(|name| plan.output(name, Type::Integer, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let rows: Vec<&[Value]> = slice.input(0).chunks(slice.labels(&self.over).len()).collect();
        let above = |a: &[Value], b: &[Value]| a.iter().zip(b).filter(|(a, b)| !b.is_missing() && a > b).count() as u32;
        let beats: Vec<Vec<u32>> = rows.iter().map(|a| rows.iter().map(|b| above(a, b)).collect()).collect();
        let mutual =
            (0..rows.len()).map(|a| (0..a).filter(|&b| beats[a][b] > 0 && beats[b][a] > 0).count()).sum::<usize>();
        let cycles = three_cycles(rows.len(), |a, b| beats[a][b] > beats[b][a]).count();
        work::check_wanted()?;
        Ok(vec![vec![mutual.into()], vec![cycles.into()]])
    }
}
