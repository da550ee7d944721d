//! Dice in a formula: `d20`, `2d6`, and `4d6kh3` or `2d20kl1`, which keep the highest or the lowest.

use crate::game::{Chance, Source};
use crate::source::Problem;

const MAX_DICE: usize = 100;
const MAX_SIDES: u64 = 1_000_000;
/// A sum with no more results than this is drawn at once, so that a solver has few cases.
const MAX_TABLE: u64 = 200;

#[derive(Clone, Debug)]
pub struct Dice {
    count: usize,
    sides: u64,
    /// Of the dice in rising order.
    kept: std::ops::Range<usize>,
    /// Running totals of the ways to roll each sum, from the least.
    totals: Option<Vec<u64>>,
}

impl Dice {
    /// There are none if the word is not dice at all.
    pub fn parse(word: &str) -> Option<Result<Dice, Problem>> {
        let number = |digits: &str| {
            (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
                .then(|| digits.parse::<u64>().unwrap_or(u64::MAX))
        };
        let (count, rest) = word.split_once(['d', 'D'])?;
        let count = if count.is_empty() { 1 } else { number(count)? };
        let (sides, keep) = match (rest.split_once("kh"), rest.split_once("kl")) {
            (Some((sides, keep)), _) => (number(sides)?, Some((number(keep)?, true))),
            (_, Some((sides, keep))) => (number(sides)?, Some((number(keep)?, false))),
            _ => (number(rest)?, None),
        };
        if !(1..=MAX_DICE as u64).contains(&count) || !(1..=MAX_SIDES).contains(&sides) {
            let hint = format!("the limit is 1 to {MAX_DICE} dice, of 1 to {MAX_SIDES} sides");
            return Some(Err(Problem::new(format!("`{word}` cannot be rolled"), hint)));
        }
        if keep.is_some_and(|(keep, _)| !(1..=count).contains(&keep)) {
            return Some(Err(Problem::new(format!("`{word}` cannot be rolled"), format!("keep 1 to {count} of them"))));
        }
        let kept = match keep {
            Some((keep, true)) => count - keep..count,
            Some((keep, false)) => 0..keep,
            None => 0..count,
        };
        let totals = (keep.is_none() && count > 1).then(|| running_ways(count as u32, sides)).flatten();
        Some(Ok(Dice { count: count as usize, sides, kept: kept.start as usize..kept.end as usize, totals }))
    }

    pub fn roll(&self, chance: &mut dyn Chance, source: Source) -> i64 {
        if let Some(totals) = &self.totals {
            return (self.count + chance.weighted(source, totals)) as i64;
        }
        if self.count == 1 {
            return 1 + chance.below(source, self.sides) as i64;
        }
        let faces = &mut [0; MAX_DICE][..self.count];
        faces.fill_with(|| 1 + chance.below(source, self.sides) as i64);
        faces.sort_unstable();
        faces[self.kept.clone()].iter().sum()
    }
}

fn running_ways(count: u32, sides: u64) -> Option<Vec<u64>> {
    // With more ways than this, a draw from 64 bits would be measurably uneven.
    sides.checked_pow(count).filter(|ways| *ways < 1 << 40 && u64::from(count) * sides <= MAX_TABLE)?;
    let mut ways = vec![1];
    for _ in 0..count {
        let with_one_more =
            |sum: usize| ways[(sum + 1).saturating_sub(sides as usize)..ways.len().min(sum + 1)].iter().sum();
        ways = (0..ways.len() + sides as usize - 1).map(with_one_more).collect();
    }
    let running = ways.iter().scan(0, |total, ways: &u64| {
        *total += ways;
        Some(*total)
    });
    Some(running.collect())
}
