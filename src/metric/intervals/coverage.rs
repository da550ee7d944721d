//! How often the intervals miss the truth, over sample sizes and event rates.

use statrs::distribution::{Binomial, Discrete};

use super::of_mean::{Quantity, interval};
use crate::game::Stream;
use crate::simulate::Summary;
use crate::source::Fraction;

const SEEDS: [u64; 9] = [20, 30, 45, 60, 88, 130, 200, 280, 400];
const MOST_MISSED: f64 = 0.08;
const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// From 0.2% to 50%.
fn rates(steps: i32) -> impl Iterator<Item = f64> {
    (0..=steps).map(move |step| 0.002 * 250_f64.powf(f64::from(step) / f64::from(steps)))
}

fn quantity(is_condition: bool, is_paired: bool, possible: [f64; 2]) -> Quantity {
    Quantity { is_condition, is_paired, possible }
}

fn misses(ends: &Result<[f64; 2], String>, truth: f64) -> bool {
    ends.as_ref().is_ok_and(|[low, high]| !(low..=high).contains(&&truth))
}

#[test]
fn one_kind_of_event_is_covered_exactly() {
    let cases = [
        ("a condition", quantity(true, false, [0.0, 1.0]), Fraction::ONE),
        ("a paired condition", quantity(true, true, [0.0, 1.0]), Fraction::ONE),
        ("a pooled condition", quantity(false, false, [0.0, 1.0]), Fraction::ratio(1, 2)),
        ("a number", quantity(false, false, ANY), 10.into()),
        ("a paired number", quantity(false, true, ANY), (-10).into()),
    ];
    for (name, quantity, size) in cases {
        let mut worst = 0.0_f64;
        for seeds in SEEDS {
            let with = |events: u64| {
                let mut summary = Summary::default();
                (0..seeds).for_each(|seed| summary.add(if seed < events { &size } else { &Fraction::ZERO }));
                interval(&summary, quantity, 0.025)
            };
            let intervals: Vec<_> = (0..=seeds).map(with).collect();
            assert!(intervals[5..seeds as usize - 4].iter().all(Result::is_ok), "{name} declines too often");
            for rate in rates(300) {
                let odds = Binomial::new(rate, seeds).unwrap();
                let missed = (0..).zip(&intervals).filter(|(_, ends)| misses(ends, rate * size.to_f64()));
                worst = worst.max(missed.map(|(events, _)| odds.pmf(events)).sum());
            }
        }
        println!("{name}: at least {:.1}%", 100.0 * (1.0 - worst));
        assert!(worst <= MOST_MISSED, "{name}: {worst}");
    }
}

/// The share of runs that miss. With a `precision`, each looks at a quarter and at half of its seeds first.
fn missed(quantity: Quantity, sizes: &[i64], seeds: u64, rate: f64, precision: Option<f64>) -> f64 {
    const RUNS: u64 = 1000;
    let truth = rate * sizes.iter().sum::<i64>() as f64 / sizes.len() as f64;
    let looks = if precision.is_some() { vec![seeds / 4, seeds / 2, seeds] } else { vec![seeds] };
    let run = |number: &u64| {
        let (mut random, mut summary, mut ends) = (Stream::new(*number, seeds), Summary::default(), Err(String::new()));
        for &look in &looks {
            while summary.count < look {
                let size = if random.unit() < rate { sizes[random.below(sizes.len() as u64) as usize] } else { 0 };
                summary.add(&size.into());
            }
            ends = interval(&summary, quantity, 0.025 / looks.len() as f64);
            if ends.as_ref().is_ok_and(|[low, high]| Some((high - low) / 2.0) <= precision) {
                break;
            }
        }
        misses(&ends, truth)
    };
    (0..RUNS).filter(run).count() as f64 / RUNS as f64
}

#[test]
fn events_of_either_sign_and_of_many_sizes_are_covered_wherever_a_run_stops() {
    let cases: [(&str, Quantity, &[i64]); 4] = [
        ("a condition", quantity(true, false, [0.0, 1.0]), &[1]),
        ("a paired condition", quantity(true, true, [0.0, 1.0]), &[1, 1, -1]),
        ("a number", quantity(false, false, ANY), &[1, 1, 2, 2, 3, 4, 5, 7, 10, 15]),
        ("a paired number", quantity(false, true, ANY), &[-6, -2, 1, 2, 3, 5, 8, 12]),
    ];
    for (name, quantity, sizes) in cases {
        for stops in [false, true] {
            let at = |(seeds, rate): (u64, f64)| {
                // About what half the seeds give, so that runs stop at different looks.
                let square = sizes.iter().map(|size| size * size).sum::<i64>() as f64 / sizes.len() as f64;
                missed(quantity, sizes, seeds, rate, stops.then(|| 3.4 * (rate * square / seeds as f64).sqrt()))
            };
            let grid = [20, 60, 150, 400].into_iter().flat_map(|seeds| rates(6).map(move |rate| (seeds, rate)));
            let worst = grid.map(at).fold(0.0, f64::max);
            println!("{name}, stopping {stops}: at least {:.1}%", 100.0 * (1.0 - worst));
            assert!(worst <= MOST_MISSED, "{name}, stopping {stops}: {worst}");
        }
    }
}
