use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::intervals::{Level, estimates, tail};
use super::nash::spread;
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::solve::fit::{dot, least_squares};
use crate::source::{Error, Placed, Problem, Result};

const MAX_STATS: usize = 200;
const BASE: &str = "base";
/// Less than this share of a whole is rounding.
const NOTHING: f64 = 1e-12;
/// The score of a card that is off a curve which all the others are exactly on.
const HIGHEST_SCORE: f64 = 1000.0;

/// What each stat adds to a card's cost, by least squares, and which cards are off that curve. It judges the costs by each other, and not by play.
/// Outputs: the estimate `price`, by stat; by card, `fitted`, `residual` (the cost less that), `score` (the studentised residual) and `outlier`,
/// whose false alarms are controlled over the whole table; and `r2` and `sd`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CostCurve {
    /// Each card's cost. A card with none is left out.
    of: Formula,
    /// The dimension of the cards.
    over: DimensionName,
    /// A formula for each stat. A missing value is 0, and a condition is 0 or 1.
    stats: Placed<IndexMap<String, Formula>>,
    /// Whether there is also a price, `base`, for being a card at all: true by default.
    base: Option<bool>,
    /// How often an interval holds the truth: 0.95 by default.
    level: Level,
    /// The name of the stats' dimension: `stat` by default.
    dimension: Option<DimensionName>,
}

fn rounded(number: f64) -> Value {
    ((number * 1e10).round() / 1e10 + 0.0).into()
}

impl CostCurve {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.base.unwrap_or(true).then_some(BASE).into_iter().chain(self.stats.keys().map(String::as_str))
    }
}

impl Metric for CostCurve {
    const KIND: &'static str = "cost_curve";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if !(1..=MAX_STATS).contains(&self.stats.len()) {
            return Err(Error::at(
                &self.stats.place,
                "a cost curve needs stats",
                format!("the limit is 1 to {MAX_STATS}"),
            ));
        }
        let cards = &[&self.over];
        plan.numbers(&self.of, cards)?;
        for stat in self.stats.values() {
            if plan.input(stat, cards)? == Type::Text {
                return Err(Error::at(stat.place(), "text has no price", "compare it, as in `card.type == 'attack'`"));
            }
        }
        plan.confidence(&self.level, &[])?;
        let stat = plan.new_dimension(&self.dimension, "stat", self.names().map(Value::from))?;
        plan.estimate("price", &[&stat])?;
        ["fitted", "residual", "score"].iter().try_for_each(|name| plan.output(name, Type::Real, cards))?;
        plan.output("outlier", Type::Boolean, cards)?;
        ["r2", "sd"].iter().try_for_each(|name| plan.output(name, Type::Real, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (cards, costs): (Vec<usize>, Vec<f64>) =
            slice.input(0).iter().enumerate().filter_map(|(card, cost)| Some((card, cost.to_f64()?))).unzip();
        let (has_base, size) = (self.base.unwrap_or(true), self.names().count());
        if cards.len() < size + 2 {
            return Err(Problem::new(
                format!("{} cards with a cost are too few for {size} prices", cards.len()),
                "name fewer stats",
            ));
        }
        let stat = |card: usize, nth: usize| {
            slice.input(nth)[card].to_f64().unwrap_or(slice.input(nth)[card].is_true().into())
        };
        let row = |card: &usize| {
            Vec::from_iter(
                has_base.then_some(1.0).into_iter().chain((1..=self.stats.len()).map(|nth| stat(*card, nth))),
            )
        };
        let rows = Vec::from_iter(cards.iter().map(row));
        let line = least_squares(&rows, &costs).map_err(|nth| {
            let name = self.names().nth(nth).unwrap_or_default();
            Problem::new(
                format!("`{name}` has no price of its own: it never varies, or it follows from the stats before it"),
                "leave it out",
            )
        })?;
        let fitted = Vec::from_iter(rows.iter().map(|row| dot(row, &line.weights)));
        let residuals = Vec::from_iter(costs.iter().zip(&fitted).map(|(cost, fitted)| cost - fitted));
        let (free, left, noise) =
            ((cards.len() - size) as f64, dot(&residuals, &residuals), NOTHING * dot(&costs, &costs));
        // Each card is held against the spread of the others.
        let score = |(residual, leverage): (&f64, &f64)| {
            let own = residual * residual / (1.0 - leverage);
            let spread = ((left - own).max(0.0) / (free - 1.0)).sqrt();
            (1.0 - leverage > 1e-9)
                .then(|| if own <= noise { 0.0 } else { (own.sqrt() / spread).min(HIGHEST_SCORE).copysign(*residual) })
        };
        let scores = Vec::from_iter(residuals.iter().zip(&line.leverages).map(score));
        let alone = Vec::from_iter(
            cards
                .iter()
                .zip(&scores)
                .filter(|(_, score)| score.is_none())
                .map(|(card, _)| slice.shown(&self.over, *card)),
        );
        if !alone.is_empty() {
            slice.note(format!("these cards alone set a stat's price, and so cannot be judged: {}", alone.join(", ")));
        }
        let reach = |free: f64, tests: usize| {
            StudentsT::new(0.0, 1.0, free.min(1e4)).map_or(0.0, |it| -it.inverse_cdf(tail(&self.level, tests)))
        };
        let (errors, bar, sd) =
            (reach(free, slice.comparisons()), reach(free - 1.0, cards.len()), (left / free).sqrt());
        let prices = line
            .weights
            .iter()
            .zip(&line.variances)
            .map(|(price, variance)| Some((*price, errors * sd * variance.sqrt())));
        let centre = if has_base { costs.iter().sum::<f64>() / costs.len() as f64 } else { 0.0 };
        let whole: f64 = costs.iter().map(|cost| (cost - centre).powi(2)).sum();
        let by_card: [Vec<Value>; 4] = [
            fitted.into_iter().map(rounded).collect(),
            residuals.into_iter().map(rounded).collect(),
            scores.iter().map(|score| score.map(rounded).into()).collect(),
            scores.iter().map(|score| score.map(|score| score.abs() > bar).into()).collect(),
        ];
        let by_card = by_card.map(|values| spread(values, &cards, slice.labels(&self.over).len()));
        Ok([&estimates(prices)[..], &by_card, &[vec![rounded(1.0 - left / whole)], vec![rounded(sd)]]].concat())
    }
}
