use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::source::{Data, Error, Fraction, Node, Place, Placed, either, from_node};

const MAX_SEEDS: u64 = 10_000_000_000;
/// Fewer would make the first look at a precision too rough to trust.
const FIRST_LOOK: u64 = 256;

/// Consecutive seeds: a `count` of them, or as many as a `precision` needs.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SeedRange {
    /// The first seed: 1 by default.
    from: Option<u64>,
    /// How many seeds.
    #[schemars(range(min = 1, max = MAX_SEEDS))]
    count: Option<u64>,
    /// In place of `count`: the largest half-width allowed to the interval of every win rate, such as 0.01.
    /// A table gives it for the named estimates instead.
    precision: Option<Precision>,
    /// With `precision`: the most seeds to spend.
    #[schemars(range(min = 1, max = MAX_SEEDS))]
    max: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Precision {
    WinRate(Placed<Fraction>),
    Named(IndexMap<String, Placed<Fraction>>),
}

from_node!(Precision, either::<Fraction, IndexMap<String, Fraction>>, |node| {
    let widths: Vec<&Node> = node.table().map_or(vec![&node], |table| table.values().collect());
    if widths.is_empty() || widths.iter().any(|width| width.number() <= Some(Fraction::ZERO)) {
        return Err(Error::at(
            &node.place,
            "a precision must be a number above 0",
            "0.01 asks for one point either way",
        ));
    }
    if node.table().is_some() { node.read().map(Precision::Named) } else { node.read().map(Precision::WinRate) }
});

#[derive(Clone, Debug)]
pub struct Seeds {
    from: u64,
    /// Listed seeds, in place of a range.
    list: Option<Arc<[u64]>>,
    /// With a precision, the cap.
    pub count: u64,
    pub precision: Option<Precision>,
    pub place: Place,
}

from_node!(Seeds, either::<SeedRange, Vec<u64>>, |node| {
    let refuse = |cause: &str, hint: &str| Err(Error::at(&node.place, cause, hint));
    let mut seeds = Seeds { from: 0, list: None, count: 0, precision: None, place: node.place.clone() };
    if let Data::List(list) = &node.data {
        (seeds.count, seeds.list) = (list.len() as u64, Some(node.read()?));
    } else {
        let range: SeedRange = node.read()?;
        seeds.count = match (range.count, &range.precision, range.max) {
            (Some(count), None, None) | (None, Some(_), Some(count)) => count,
            _ => {
                return refuse(
                    "seeds need a `count`, or else a `precision` and a `max`",
                    "write `{ from = 1, count = 1000 }`",
                );
            }
        };
        (seeds.from, seeds.precision) = (range.from.unwrap_or(1), range.precision);
    }
    match seeds.count {
        0 => refuse("the list of seeds is empty", "give at least one"),
        1..=MAX_SEEDS => Ok(seeds),
        _ => refuse(&format!("this is past the limit of {MAX_SEEDS} seeds"), "use fewer"),
    }
});

/// Other seeds than those written.
#[derive(Clone, Copy, Debug, Default, Deserialize, serde::Serialize)]
pub struct Reseeding {
    /// Each shift moves them past all of the last lot.
    pub shifts: u64,
    /// A fixed count, if that is fewer.
    pub at_most: Option<u64>,
}

impl Seeds {
    pub fn reseeded(mut self, Reseeding { shifts, at_most }: Reseeding) -> Seeds {
        if shifts > 0 {
            let [least, greatest] = self.extremes();
            let shift = |seed: &u64| seed.wrapping_add((greatest - least + 1).wrapping_mul(shifts)) & u64::MAX >> 1;
            (self.from, self.list) = (shift(&self.from), self.list.map(|list| list.iter().map(shift).collect()));
        }
        match at_most {
            Some(most) => Seeds { count: self.count.min(most.max(1)), precision: None, ..self },
            None => self,
        }
    }

    #[inline]
    pub fn get(&self, offset: u64) -> Option<u64> {
        (offset < self.count).then(|| self.list.as_ref().map_or(self.from + offset, |list| list[offset as usize]))
    }

    pub fn is_listed(&self) -> bool {
        self.list.is_some()
    }

    /// The least and the greatest.
    pub fn extremes(&self) -> [u64; 2] {
        let of = |list: &[u64]| [list.iter().min(), list.iter().max()].map(|seed| seed.copied().unwrap_or(0));
        self.list.as_deref().map_or([self.from, self.from + self.count - 1], of)
    }

    /// The offsets to play before each look at the precision. Each look doubles the total.
    pub fn rounds(&self, most: u64) -> Vec<Range<u64>> {
        let first = if self.precision.is_some() { FIRST_LOOK.min(most) } else { most };
        std::iter::successors(Some(0..first), |last| (last.end < most).then(|| last.end..most.min(2 * last.end)))
            .collect()
    }
}
