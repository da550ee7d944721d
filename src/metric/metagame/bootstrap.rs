//! How the equilibrium moves when each pair's games are played again.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::Matchups;
use crate::expr::Value;
use crate::game::Stream;
use crate::solve::matrix::approximate_column_mix;
use crate::source::{Fraction, Problem, Result, work};

/// Above this variance, a binomial is drawn as a normal.
const NEARLY_NORMAL: f64 = 100.0;
/// Less than this is the solver's own noise.
const LEAST_SHARE: f64 = 1e-6;

fn binomial(trials: f64, chance: f64, random: &mut Stream) -> f64 {
    let variance = trials * chance * (1.0 - chance);
    if variance > NEARLY_NORMAL {
        return (trials * chance + random.normal() * variance.sqrt()).round().clamp(0.0, trials);
    }
    if chance > 0.5 {
        return trials - binomial(trials, 1.0 - chance, random);
    }
    let (mut count, mut mass, mut left) = (0.0, (1.0 - chance).powf(trials), random.unit());
    while left > mass && count < trials && mass > 0.0 {
        (left, count) = (left - mass, count + 1.0);
        mass *= (trials - count + 1.0) / count * chance / (1.0 - chance);
    }
    count
}

/// Each pair's number of games, and the first deck's chance in one.
fn pair_odds(table: &Matchups) -> Result<Vec<(f64, f64)>, Problem> {
    let odds = |(a, b): (usize, usize)| {
        let refuse = |cause: &str, hint: &str| {
            Problem::new(format!("`{}` against `{}` {cause}", table.name(a), table.name(b)), hint)
        };
        // The two cells of a pair mostly count the same games.
        let games = table.cell(1, a, b).max(table.cell(1, b, a)).unwrap_or_default().to_f64().round();
        let lead = table.even.as_ref().and_then(|even| table.edge(a, b).checked_div(even));
        let lead = lead.map(|lead| lead.to_f64()).filter(|lead| lead.abs() <= 1.0);
        let lead = lead
            .ok_or_else(|| refuse("is not a win rate", "with `games`, `of` is a rate, and `even` is half its scale"))?;
        if games < 0.0 || games == 0.0 && lead != 0.0 {
            return Err(refuse("has a score and no games", "give `games` a count for each pair"));
        }
        // Half a win and half a loss keep a short clean sweep from looking certain.
        Ok((games, (games * (1.0 + lead) / 2.0 + 0.5) / (games + 1.0)))
    };
    table.pairs().map(odds).collect()
}

/// For each deck: the ends of a 95% interval on its share, and how often it has any.
pub fn resample(table: &Matchups, shares: &[Fraction], resamples: u32, seed: u64) -> Result<[Vec<Value>; 3], Problem> {
    let (odds, size) = (pair_odds(table)?, table.len());
    let begun = AtomicU64::new(0);
    let solve = |number: u32| {
        work::report("tables resampled", begun.fetch_add(1, Ordering::Relaxed), resamples.into())?;
        let (mut random, mut cells) = (Stream::new(seed, number.into()), vec![0.5; size * size]);
        for ((a, b), &(games, chance)) in table.pairs().zip(&odds) {
            let rate = if games > 0.0 { binomial(games, chance, &mut random) / games } else { random.unit() };
            (cells[a * size + b], cells[b * size + a]) = (rate, 1.0 - rate);
        }
        Ok(approximate_column_mix(&cells, size))
    };
    let mixes: Vec<Vec<f64>> = (0..resamples).into_par_iter().map(solve).collect::<Result<_, Problem>>()?;
    let mut outputs: [Vec<Value>; 3] = Default::default();
    for (deck, share) in shares.iter().map(Fraction::to_f64).enumerate() {
        let mut seen: Vec<f64> = mixes.iter().map(|mix| (mix[deck] / LEAST_SHARE).round() * LEAST_SHARE).collect();
        seen.sort_by(f64::total_cmp);
        let (tail, played) = (seen.len() / 40, seen.iter().filter(|share| **share > 0.0).count());
        outputs[0].push(super::super::intervals::tidy(seen[tail]).min(share).into());
        outputs[1].push(super::super::intervals::tidy(seen[seen.len() - 1 - tail]).max(share).into());
        outputs[2].push(Fraction::ratio(played as i128, resamples.into()).into());
    }
    Ok(outputs)
}

#[cfg(test)]
mod tests {
    #[test]
    fn binomials_have_the_right_mean_and_variance() {
        let mut random = crate::game::Stream::new(1, 0);
        for (trials, chance) in [(3.0, 0.875), (200.0, 0.3), (4000.0, 0.01), (1e6, 0.6)] {
            let draws: Vec<f64> =
                (0..20_000).map(|_| super::binomial(trials, chance, &mut random) - trials * chance).collect();
            let moment = |power| draws.iter().map(|draw| draw.powi(power)).sum::<f64>() / 20_000.0;
            let variance: f64 = trials * chance * (1.0 - chance);
            assert!(moment(1).abs() < 0.03 * variance.sqrt() && (moment(2) / variance - 1.0).abs() < 0.05, "{trials}");
        }
    }
}
