//! Chance that goes through every way in which a step can fall. The step is played again for each.

use crate::game::{Chance, Source};
use crate::source::Fraction;

#[derive(Default)]
pub struct Branches {
    /// At each random event, the outcome to take, and the next that is possible there.
    path: Vec<(u64, Option<u64>)>,
    depth: usize,
    /// The probability of the path so far is `carried` times this ratio.
    ratio: [u64; 2],
    carried: Option<Fraction>,
    pub cares_for_order: bool,
    /// Whether `rough_probability` is all that is asked for. It then carries `roughly_carried`, which never allocates.
    pub is_rough: bool,
    roughly_carried: Option<f64>,
}

impl Branches {
    /// Makes ready for the first way.
    #[inline]
    pub fn begin(&mut self) {
        self.path.clear();
        (self.depth, self.ratio, self.carried, self.roughly_carried) = (0, [1, 1], None, None);
    }

    /// Makes ready for the next way, if there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        while let Some((_, next)) = self.path.pop() {
            if let Some(next) = next {
                self.path.push((next, None));
                (self.depth, self.ratio, self.carried, self.roughly_carried) = (0, [1, 1], None, None);
                return true;
            }
        }
        false
    }

    pub fn probability(&self) -> Fraction {
        let ratio = Fraction::ratio(self.ratio[0].into(), self.ratio[1].into());
        self.carried.as_ref().map_or(ratio.clone(), |carried| carried * &ratio)
    }

    pub fn rough_probability(&self) -> f64 {
        self.carried.as_ref().map_or(self.roughly_carried.unwrap_or(1.0), Fraction::to_f64) * self.ratio[0] as f64
            / self.ratio[1] as f64
    }

    #[inline]
    fn branch(&mut self, count: u64, total: u64, weight: impl Fn(u64) -> u64) -> u64 {
        let possible_from = |from: u64| (from..count).find(|&outcome| weight(outcome) > 0);
        if self.depth == self.path.len() {
            self.path.push((possible_from(0).unwrap_or(0), None));
        }
        let (outcome, next) = &mut self.path[self.depth];
        *next = possible_from(*outcome + 1);
        let outcome = *outcome;
        self.depth += 1;
        if self.ratio[1].checked_mul(total).is_none() {
            match self.is_rough {
                true => self.roughly_carried = Some(self.rough_probability()),
                false => self.carried = Some(self.probability()),
            }
            self.ratio = [1, 1];
        }
        self.ratio = [self.ratio[0] * weight(outcome), self.ratio[1] * total];
        outcome
    }
}

impl Chance for Branches {
    fn below(&mut self, _: Source, bound: u64) -> u64 {
        self.branch(bound, bound, |_| 1)
    }

    #[inline]
    fn weighted(&mut self, _: Source, totals: &[u64]) -> usize {
        let weight = |outcome: u64| {
            totals[outcome as usize] - (outcome as usize).checked_sub(1).map_or(0, |before| totals[before])
        };
        self.branch(totals.len() as u64, totals.last().copied().unwrap_or(1), weight) as usize
    }

    fn cares_for_order(&self) -> bool {
        self.cares_for_order
    }

    fn seed(&self) -> Option<u64> {
        None
    }
}
