//! Some dice of one kind: rerolled, exploded, kept and counted.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use num_bigint::BigInt;

use super::odds::{Odds, afford};
use super::{Setting, Term, within_limit};
use crate::expr::{Binary, ways_to_choose};
use crate::source::Problem;

const MAX_DICE: i64 = 1000;
const MAX_SIDES: i64 = 10_000;

/// What a face is compared with, and how.
pub type Test = (Binary, Term);

#[derive(Debug)]
pub enum Faces {
    UpTo(Term),
    Listed(Vec<Term>),
}

#[derive(Clone, Copy, Debug)]
pub struct Keep {
    pub count: Term,
    /// Whether `count` is of those dropped.
    pub drops: bool,
    pub keeps_highest: bool,
}

#[derive(Debug)]
pub struct Pool {
    pub count: Term,
    pub faces: Faces,
    /// With whether it is rerolled only once.
    pub reroll: Option<(Test, bool)>,
    /// With no test, it explodes on its highest face.
    pub explodes: Option<Option<Test>>,
    pub keep: Option<Keep>,
    /// The pool gives how many dice pass, and not their sum.
    pub success: Option<Test>,
}

fn passes((operator, term): Test, face: i64, setting: Setting) -> bool {
    operator.apply_whole(face, setting.value(term)) == Some(1)
}

fn prime_factors(mut number: u32, primes: &mut BTreeSet<u32>) {
    for factor in 2.. {
        while number.is_multiple_of(factor) {
            number /= factor;
            primes.insert(factor);
        }
        if number == 1 {
            return;
        }
    }
}

impl Pool {
    /// How many dice are rolled, and how many are kept.
    fn counts(&self, setting: Setting) -> Result<[i64; 2], Problem> {
        let (count, named) = (setting.value(self.count), self.keep.map(|keep| setting.value(keep.count)));
        if !(0..=MAX_DICE).contains(&count) || named.is_some_and(|named| named < 0) {
            let hint = format!("the limit is 0 to {MAX_DICE} dice, of which 0 or more are kept or dropped");
            return Err(Problem::new(format!("{count} dice cannot be rolled like this"), hint));
        }
        let named = named.unwrap_or(count).min(count);
        Ok([count, if self.keep.is_some_and(|keep| keep.drops) { count - named } else { named }])
    }

    /// The ways to each face once any rerolls are made, and the primes in their sum.
    fn faces(&self, setting: Setting) -> Result<(BTreeMap<i64, u64>, BTreeSet<u32>), Problem> {
        let all = match &self.faces {
            Faces::UpTo(sides) => Vec::from_iter(1..=setting.value(*sides).min(MAX_SIDES + 1)),
            Faces::Listed(faces) => Vec::from_iter(faces.iter().map(|face| setting.value(*face))),
        };
        if all.is_empty() || all.len() as i64 > MAX_SIDES {
            return Err(Problem::new("there is no such die", format!("the limit is 1 to {MAX_SIDES} sides")));
        }
        let is_rerolled = |face: i64| self.reroll.is_some_and(|(test, _)| passes(test, face, setting));
        let (sides, rerolled) = (all.len() as u64, all.iter().filter(|face| is_rerolled(**face)).count() as u64);
        let (is_once, mut faces, mut primes) =
            (self.reroll.is_some_and(|(_, once)| once), BTreeMap::new(), BTreeSet::new());
        for face in all.into_iter().filter(|face| is_once || !is_rerolled(*face)) {
            *faces.entry(face).or_default() +=
                if is_once { rerolled + sides * u64::from(!is_rerolled(face)) } else { 1 };
        }
        if faces.is_empty() {
            return Err(Problem::new("every face is rerolled, for ever", "reroll fewer faces, or only once with `ro`"));
        }
        prime_factors(if is_once { sides } else { sides - rerolled } as u32, &mut primes);
        Ok((faces, primes))
    }

    fn score(&self, face: i64, setting: Setting) -> i64 {
        self.success.map_or(face, |test| passes(test, face, setting).into())
    }

    /// What one die gives, with all its explosions.
    fn die(&self, setting: Setting) -> Result<Odds, Problem> {
        let (faces, primes) = self.faces(setting)?;
        let highest = faces.keys().copied().max().unwrap_or(0);
        let explodes = |face: i64| {
            self.explodes.is_some_and(|test| test.map_or(face == highest, |test| passes(test, face, setting)))
        };
        let mut further = Odds::certain(0);
        for _ in 0..=self.explodes.map_or(0, |_| setting.explosions) {
            let (stop, total) = (Odds { ways: vec![further.total()], ..Odds::certain(0) }, further.bits());
            let parts = faces
                .iter()
                .map(|(face, ways)| (self.score(*face, setting), ways, if explodes(*face) { &further } else { &stop }));
            let ends = parts.clone().flat_map(|(score, _, rest)| {
                [*rest.range().start(), *rest.range().end()].map(|end| i128::from(end) + i128::from(score))
            });
            let mut die = Odds::blank(within_limit(ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0))?);
            afford(
                parts.clone().map(|(.., rest)| rest.ways.len() as f64).sum::<f64>() * f64::from(setting.explosions + 1),
                [total, 0.0],
                0.0,
            )?;
            for (score, ways, rest) in parts {
                rest.results().for_each(|(more, more_ways)| die.add(score + more, more_ways * ways));
            }
            further = die;
        }
        Ok(Odds { primes, ..further })
    }

    pub fn range(&self, setting: Setting) -> Result<RangeInclusive<i64>, Problem> {
        let (kept, die) = (i128::from(self.counts(setting)?[1]), self.die(setting)?.range());
        within_limit(kept * i128::from(*die.start()), kept * i128::from(*die.end()))
    }

    pub fn odds(&self, setting: Setting) -> Result<Odds, Problem> {
        let ([count, kept], die) = (self.counts(setting)?, self.die(setting)?);
        let Some(keep) = self.keep.filter(|_| 0 < kept && kept < count) else { return die.times(kept) };
        let mut ranked: Vec<(i64, BigInt)> = match (self.success, self.explodes) {
            (Some(_), Some(_)) => {
                return Err(Problem::new(
                    "a pool cannot explode, keep and count all at once",
                    "leave one of the three out",
                ));
            }
            (Some(_), None) => self
                .faces(setting)?
                .0
                .into_iter()
                .map(|(face, ways)| (self.score(face, setting), ways.into()))
                .collect(),
            _ => die.results().map(|(result, ways)| (result, ways.clone())).collect(),
        };
        if keep.keeps_highest {
            ranked.reverse();
        }
        let (results, bits) = (self.range(setting)?.count() as f64, die.bits() * count as f64);
        let products = ranked.len() as f64 * kept as f64 * (results * ranked.len() as f64 / 6.0 + 3.0 * count as f64);
        afford(products, [bits, die.bits()], results)?;
        let mut sum = Odds { primes: die.primes.clone(), ..Odds::blank(self.range(setting)?) };
        add_best(&mut sum, &ranked, [count, kept].map(|it| it as u32), die.range())?;
        Ok(sum)
    }
}

/// Adds the ways to each sum of the best dice. `ranked` has each face's score and ways, from the best face.
/// It goes by which face the last kept die shows, and by how many dice are better than that.
fn add_best(
    sum: &mut Odds,
    ranked: &[(i64, BigInt)],
    [count, kept]: [u32; 2],
    scores: RangeInclusive<i64>,
) -> Result<(), Problem> {
    let (mut better, mut worse) = (Odds::blank(scores), ranked.iter().map(|(_, ways)| ways).sum::<BigInt>());
    for (score, ways) in ranked {
        worse -= ways;
        let mut above = Odds::certain(0);
        for ahead in 0..kept {
            let (rest, needed) = (count - ahead, kept - ahead);
            let with_too_few =
                |equal: u32| ways_to_choose(rest.into(), equal.into()) * ways.pow(equal) * worse.pow(rest - equal);
            let enough = (ways + &worse).pow(rest) - (0..needed).map(with_too_few).sum::<BigInt>();
            let orders = enough * ways_to_choose(count.into(), ahead.into());
            above.results().for_each(|(result, own)| sum.add(result + score * i64::from(needed), own * &orders));
            if needed > 1 {
                above = above.with(Binary::Add, &better)?;
            }
        }
        better.add(*score, ways.clone());
    }
    Ok(())
}
