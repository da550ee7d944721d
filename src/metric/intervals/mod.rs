//! What the metrics with intervals share: the level, its correction, and the outputs of a mean.

#[cfg(test)]
mod coverage;
mod of_mean;
mod score;

pub use score::wilson;

use super::{DimensionName, MetricPlan, Slice};
use crate::expr::{Type, Value};
use crate::source::{Error, Fraction, Placed, Result};
pub use of_mean::Quantity;

pub type Level = Option<Placed<Fraction>>;

impl MetricPlan<'_> {
    /// Checks a level, and makes the intervals hold for all labels of some dimensions at once (Bonferroni).
    pub(crate) fn confidence(&mut self, level: &Level, simultaneous: &[DimensionName]) -> Result<()> {
        if let Some(level) = level.as_ref().filter(|level| !(0.5..=0.999_999).contains(&level.to_f64())) {
            return Err(Error::at(&level.place, "this level is out of range", "use 0.5 to 0.999999, such as 0.95"));
        }
        for name in simultaneous {
            self.comparisons = self.comparisons.saturating_mul(self.namespace.axis(name)?.len());
        }
        Ok(())
    }

    /// Declares what `mean_outputs` gives.
    pub(crate) fn mean_outputs(&mut self) -> Result<()> {
        self.estimate("value", &[])?;
        self.output("sd", Type::Real, &[])?;
        self.output("n", Type::Integer, &[])
    }
}

/// The probability left above an interval.
pub fn tail(level: &Level, comparisons: usize) -> f64 {
    ((1.0 - level.as_ref().map_or(0.95, |level| level.to_f64())) / 2.0 / comparisons as f64).max(1e-12)
}

/// The outputs `value`, `low`, `high`, `sd` and `n` of a slice's probe. Where there can be no interval, a note says why, unless the metric is hidden.
pub fn mean_outputs(slice: &Slice, probe: usize, level: &Level) -> Vec<Vec<Value>> {
    let summary = slice.summary(probe);
    let (mean, variance) = (summary.mean(), summary.variance());
    let is_exact = || variance.as_ref().is_none_or(Fraction::is_zero) && slice.is_constant(probe);
    let ends = match mean.as_ref().zip(slice.quantity(probe)) {
        None => None,
        Some((mean, _)) if is_exact() => Some([mean.to_f64(); 2]),
        Some((_, quantity)) => {
            let ends = of_mean::interval(&summary, quantity, tail(level, slice.comparisons()));
            if let (Err(why), false) = (&ends, slice.world.id.starts_with('_')) {
                let why =
                    if slice.is_gathered() { why.replace("seed", "row").replace("fight", "row") } else { why.clone() };
                slice.note(format!("the sample cannot support an interval: {why}"));
            }
            ends.ok()
        }
    };
    let [low, high] = [0, 1].map(|side| Value::from(ends.map(|ends| tidy(ends[side]))));
    let sd = variance.map(|variance| tidy(variance.to_f64().sqrt()));
    [mean.into(), low, high, sd.into(), (summary.count as i64).into()].map(|value| vec![value]).into()
}

/// Keeps ten significant digits. Maths libraries differ in the last ones, and results are compared byte for byte.
pub fn tidy(real: f64) -> f64 {
    format!("{real:.9e}").parse().unwrap_or(real)
}

/// The three outputs of an estimate, from each cell's value and how far its interval reaches.
pub fn estimates(cells: impl Iterator<Item = Option<(f64, f64)>>) -> [Vec<Value>; 3] {
    let cells = Vec::from_iter(cells);
    let column = |part: fn((f64, f64)) -> Value| cells.iter().map(|cell| cell.map(part).into()).collect();
    [
        column(|(value, _)| Fraction::from_decimal(&format!("{value:.10}")).into()),
        column(|(value, reach)| tidy(value - reach).into()),
        column(|(value, reach)| tidy(value + reach).into()),
    ]
}
