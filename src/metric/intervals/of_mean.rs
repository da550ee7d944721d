//! Which interval suits the mean of a sample, if any does.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::score;
use crate::simulate::Summary;

/// Past this, Student's quantiles are within 0.1% of their limit, and only get harder to compute.
const MAX_DEGREES_OF_FREEDOM: f64 = 10_000.0;
/// With fewer seeds that differ from the rest, nothing says how large such a difference can be.
const LEAST_EXCEPTIONS: u64 = 5;
/// Student's interval needs a variance that is worth this many of the most extreme seeds, unless the sample is even.
const LEAST_EXTREMES: f64 = 30.0;
/// With fewer seeds, the values seen say too little about those possible.
const LEAST_FOR_A_RANGE: f64 = 10.0;

/// What the formula behind a sample says of its values.
#[derive(Clone, Copy)]
pub struct Quantity {
    /// Whether each seed gives one condition, and not a number or an average.
    pub is_condition: bool,
    /// Whether a seed's value is the difference of two such.
    pub is_paired: bool,
    /// The least and the greatest that the formula can give. They may be infinite.
    pub possible: [f64; 2],
}

fn student(mean: f64, variance: f64, count: f64, tail: f64) -> [f64; 2] {
    let student = StudentsT::new(0.0, 1.0, (count - 1.0).min(MAX_DEGREES_OF_FREEDOM));
    let margin = student.map_or(0.0, |student| -student.inverse_cdf(tail) * variance.sqrt() / count.sqrt());
    [mean - margin, mean + margin]
}

/// The interval, or why the sample supports none.
pub fn interval(summary: &Summary, quantity: Quantity, tail: f64) -> Result<[f64; 2], String> {
    let (count, sum, squares) = (summary.count as f64, summary.sum.to_f64(), summary.sum_of_squares.to_f64());
    match quantity {
        Quantity { is_condition: false, .. } => of_number(summary, quantity, tail),
        Quantity { is_paired: false, .. } => Ok(score::of_rate(sum, count, tail)),
        _ => Ok(score::of_paired_rates((squares + sum) / 2.0, (squares - sum) / 2.0, count, tail)),
    }
}

fn of_number(summary: &Summary, quantity: Quantity, tail: f64) -> Result<[f64; 2], String> {
    let (Some(least), Some(greatest), Some(mean)) = (&summary.least, &summary.greatest, summary.mean()) else {
        return Err("no seed gave a value".into());
    };
    let (count, mean, variance) =
        (summary.count as f64, mean.to_f64(), summary.variance().unwrap_or_default().to_f64());
    let seen = [least, greatest].map(|end| end.value.to_f64());
    let [floor, ceiling] = quantity.possible;
    let possible = if quantity.is_paired { [floor - ceiling, ceiling - floor] } else { [floor, ceiling] };
    let is_bounded = possible.iter().all(|end| end.is_finite());

    let exceptions = summary.count - least.count.max(greatest.count).max(summary.zeros);
    if !is_bounded && exceptions == 0 {
        return Err(format!("all {count} seeds gave the same value, and a rare fight could give any other"));
    }
    if !is_bounded && exceptions < LEAST_EXCEPTIONS && 4 * exceptions < summary.count {
        return Err(format!("all but {exceptions} of the {count} seeds gave the same value"));
    }

    let [mut low, mut high] = student(mean, variance, count, tail);
    if !is_bounded && count < LEAST_FOR_A_RANGE && (low < seen[0] || high > seen[1]) {
        return Err(format!("{count} seeds are too few"));
    }
    let (near, far) = ((mean - seen[0]).min(seen[1] - mean), (mean - seen[0]).max(seen[1] - mean));
    let is_uneven = far >= 2.0 * near || 2 * exceptions < summary.count;
    if is_uneven && count * variance <= LEAST_EXTREMES * far * far {
        let ends = if is_bounded { possible } else { seen };
        let [score_low, score_high] = score::of_bounded(mean, variance * (count - 1.0) / count, count, ends, tail);
        (low, high) = (low.min(score_low), high.max(score_high));
    }
    // All that was seen is possible. A difference can always change its sign.
    let [floor, ceiling] = if is_bounded || quantity.is_paired { possible } else { seen };
    Ok([low.max(floor), high.min(ceiling)])
}
