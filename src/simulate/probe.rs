//! Summaries of a per-fight number. They are exact, so shards merge to the same result in any order.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::array::{Position, Shape};
use crate::expr::{Dims, Formula};
use crate::source::{Error, Fraction, MAX_FRACTION_BITS, Result};

const MAX_DISTINCT_VALUES: usize = 100_000;

/// A number to take from the final state of every fight.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub formula: Formula,
    /// Dimensions averaged within each seed, which keeps the seeds independent of each other.
    pub over: Dims,
    /// Dimensions and a position on each. If there are any, that cell's number on the same seed is subtracted.
    pub baseline: Vec<(usize, usize)>,
    pub counts_values: bool,
}

impl Probe {
    /// The dimensions along which a summary reads more than one cell.
    pub fn links(&self) -> Dims {
        self.over | self.baseline.iter().map(|(dim, _)| *dim).collect()
    }

    /// It is the cell itself where the probe has no baseline.
    pub fn baseline_of(&self, cell: &Position) -> Position {
        let mut position = *cell;
        self.baseline.iter().for_each(|&(dim, index)| position[dim] = index);
        position
    }
}

/// A summary as it goes to disk and to other machines: its counts, its sums, its extremes and its values.
#[derive(Deserialize, Serialize)]
struct Packed([u64; 2], [String; 2], [Option<(String, u64)>; 2], Vec<(String, u64)>);

impl From<Summary> for Packed {
    fn from(summary: Summary) -> Packed {
        Packed(
            [summary.count, summary.zeros],
            [summary.sum, summary.sum_of_squares].map(|sum| sum.to_string()),
            [summary.least, summary.greatest].map(|end| end.map(|end| (end.value.to_string(), end.count))),
            summary.values.iter().map(|(value, count)| (value.to_string(), *count)).collect(),
        )
    }
}

impl From<Packed> for Summary {
    fn from(Packed([count, zeros], sums, extremes, values): Packed) -> Summary {
        let read = |text: String| {
            text.parse::<i64>()
                .map(Fraction::from)
                .or_else(|_| text.parse().map(Fraction::from_big))
                .unwrap_or_default()
        };
        let [sum, sum_of_squares] = sums.map(read);
        let [least, greatest] = extremes.map(|end| end.map(|(value, count)| Extreme { value: read(value), count }));
        let values = values.into_iter().map(|(value, count)| (read(value), count)).collect();
        Summary { count, zeros, sum, sum_of_squares, least, greatest, values }
    }
}

/// The least or the greatest value, and how often it came up.
#[derive(Clone, Debug)]
pub struct Extreme {
    pub value: Fraction,
    pub count: u64,
}

/// `beyond` is how a value compares with the extreme if it is further out.
#[inline]
fn stretch(extreme: &mut Option<Extreme>, value: &Fraction, count: u64, beyond: Ordering) {
    match extreme.as_mut().map(|known| (value.cmp(&known.value), known)) {
        Some((Ordering::Equal, known)) => known.count += count,
        Some((order, _)) if order != beyond => {}
        _ => *extreme = Some(Extreme { value: value.clone(), count }),
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(from = "Packed", into = "Packed")]
pub struct Summary {
    pub count: u64,
    pub zeros: u64,
    pub sum: Fraction,
    pub sum_of_squares: Fraction,
    pub least: Option<Extreme>,
    pub greatest: Option<Extreme>,
    /// How often each value came up, if the probe asks.
    pub values: BTreeMap<Fraction, u64>,
}

impl Summary {
    #[inline]
    pub fn add(&mut self, value: &Fraction) {
        self.count += 1;
        self.zeros += u64::from(value.is_zero());
        self.sum = &self.sum + value;
        self.sum_of_squares = &self.sum_of_squares + &(value * value);
        stretch(&mut self.least, value, 1, Ordering::Less);
        stretch(&mut self.greatest, value, 1, Ordering::Greater);
    }

    pub fn merge(&mut self, other: Summary) {
        self.count += other.count;
        self.zeros += other.zeros;
        self.sum = &self.sum + &other.sum;
        self.sum_of_squares = &self.sum_of_squares + &other.sum_of_squares;
        if let Some((least, greatest)) = other.least.zip(other.greatest) {
            stretch(&mut self.least, &least.value, least.count, Ordering::Less);
            stretch(&mut self.greatest, &greatest.value, greatest.count, Ordering::Greater);
        }
        other.values.into_iter().for_each(|(value, count)| *self.values.entry(value).or_default() += count);
    }

    pub fn mean(&self) -> Option<Fraction> {
        self.sum.checked_div(&(self.count as i64).into())
    }

    /// The sample variance.
    pub fn variance(&self) -> Option<Fraction> {
        (&self.sum_of_squares - &(&self.sum * &self.mean()?)).checked_div(&(self.count as i64 - 1).into())
    }
}

/// Which cells of a block feed each of a probe's summaries.
pub struct Groups {
    /// By the summary's index in the probe's result.
    pub cells: IndexMap<usize, Vec<usize>>,
    /// For each group, the group that is its baseline.
    baselines: Option<Vec<usize>>,
}

impl Groups {
    pub fn new(probe: &Probe, shape: &Shape, cells: &[Position]) -> Groups {
        let shape = shape.without(probe.over);
        let mut groups: IndexMap<usize, Vec<usize>> = IndexMap::new();
        cells
            .iter()
            .enumerate()
            .for_each(|(cell, position)| groups.entry(shape.index(position)).or_default().push(cell));
        let baselines = (!probe.baseline.is_empty()).then(|| {
            let of = |members: &Vec<usize>| {
                groups.get_index_of(&shape.index(&probe.baseline_of(&cells[members[0]]))).unwrap_or(0)
            };
            groups.values().map(of).collect()
        });
        Groups { cells: groups, baselines }
    }

    /// The cells that a group's summary is made from: its own, and then its baseline's.
    pub fn sources(&self, group: usize) -> impl Iterator<Item = usize> {
        let baseline = self.baselines.iter().flat_map(move |baselines| &self.cells[baselines[group]]);
        self.cells[group].iter().chain(baseline).copied()
    }

    /// Adds one seed, given each cell's number on it. `means` is scratch space.
    pub fn add(
        &self,
        probe: &Probe,
        samples: &[Option<Fraction>],
        means: &mut Vec<Option<Fraction>>,
        summaries: &mut [Summary],
    ) -> Result<()> {
        means.clear();
        means.extend(self.cells.values().map(|members| match members[..] {
            [only] => samples[only].clone(),
            _ => {
                let present = || members.iter().filter_map(|&cell| samples[cell].clone());
                present().sum::<Fraction>().checked_div(&(present().count() as i64).into())
            }
        }));
        for (group, summary) in summaries.iter_mut().enumerate() {
            let base =
                self.baselines.as_ref().map_or(Some(&Fraction::ZERO), |baselines| means[baselines[group]].as_ref());
            let (Some(mean), Some(base)) = (&means[group], base) else { continue };
            let value = mean - base;
            summary.add(&value);
            if probe.counts_values {
                *summary.values.entry(value).or_default() += 1;
            }
            probe.check(summary)?;
        }
        Ok(())
    }
}

impl Probe {
    pub fn check(&self, summary: &Summary) -> Result<()> {
        if summary.sum_of_squares.bits() > MAX_FRACTION_BITS {
            let cause = format!("the exact sum of this over the seeds is past the limit of {MAX_FRACTION_BITS} bits");
            return Err(Error::at(self.formula.place(), cause, "round it, as in `round(1e6 * (a / b)) / 1e6`"));
        }
        if summary.values.len() <= MAX_DISTINCT_VALUES {
            return Ok(());
        }
        let cause = format!("this takes more different values than the limit of {MAX_DISTINCT_VALUES}");
        Err(Error::at(self.formula.place(), cause, "coarsen it, as in `x // 10`"))
    }
}
