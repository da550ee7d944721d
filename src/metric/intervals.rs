//! What the metrics with intervals share: the level, its correction, and Student's interval.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::{DimensionName, MetricPlan, Slice};
use crate::expr::Value;
use crate::source::{Error, Fraction, Placed, Result};

pub type Level = Option<Placed<Fraction>>;

/// Past this, Student's quantiles are within 0.1% of their limit, and only get harder to compute.
const MAX_DEGREES_OF_FREEDOM: f64 = 10_000.0;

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
}

/// The probability left above an interval.
pub fn tail(level: &Level, comparisons: usize) -> f64 {
    ((1.0 - level.as_ref().map_or(0.95, |level| level.to_f64())) / 2.0 / comparisons as f64).max(1e-12)
}

pub fn normal_quantile(tail: f64) -> f64 {
    -Normal::standard().inverse_cdf(tail)
}

/// The outputs `value`, `low`, `high`, `sd` and `n` of a slice's probe.
pub fn mean_outputs(slice: &Slice, probe: usize, level: &Level) -> Vec<Vec<Value>> {
    let summary = slice.summary(probe);
    let (mean, sd, count) =
        (summary.mean(), summary.variance().map(|variance| variance.to_f64().sqrt()), summary.count as f64);
    let student = StudentsT::new(0.0, 1.0, (count - 1.0).min(MAX_DEGREES_OF_FREEDOM)).ok();
    let margin =
        student.zip(sd).map(|(student, sd)| -student.inverse_cdf(tail(level, slice.comparisons())) * sd / count.sqrt());
    let end =
        |side: f64| Value::from(mean.as_ref().zip(margin).map(|(mean, margin)| tidy(mean.to_f64() + side * margin)));
    [mean.clone().into(), end(-1.0), end(1.0), sd.map(tidy).into(), (summary.count as i64).into()]
        .map(|value| vec![value])
        .into()
}

/// Keeps ten significant digits. Maths libraries differ in the last ones, and results are compared byte for byte.
pub fn tidy(real: f64) -> f64 {
    format!("{real:.9e}").parse().unwrap_or(real)
}

impl MetricPlan<'_> {
    pub(crate) fn student_outputs(&mut self) -> Result<()> {
        self.estimate("value", &[])?;
        self.output("sd", crate::expr::Type::Real, &[])?;
        self.output("n", crate::expr::Type::Integer, &[])
    }
}
