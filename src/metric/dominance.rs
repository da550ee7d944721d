use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::source::{Error, Many, Problem, Result, work};

const MAX_ITEMS: usize = 100_000;

/// Items that another beats outright: no worse on every field, and better on one.
/// Outputs: `pairs`, the number of such ordered pairs; `dominated`, which items are beaten.
/// An item with a missing field is left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dominance {
    /// The dimension of the items.
    between: DimensionName,
    /// Fields where less is better.
    #[serde(default)]
    lower: Many<Formula>,
    /// Fields where more is better.
    #[serde(default)]
    higher: Many<Formula>,
}

impl Metric for Dominance {
    const KIND: &'static str = "dominance";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if self.lower.is_empty() && self.higher.is_empty() {
            return Err(Error::at(plan.place(), "there are no fields to compare", "give `lower` or `higher`"));
        }
        self.lower
            .iter()
            .chain(self.higher.iter())
            .try_for_each(|field| plan.numbers(field, &[&self.between]).map(drop))?;
        plan.at_most(&self.between, MAX_ITEMS)?;
        plan.output("pairs", Type::Integer, &[])?;
        plan.output("dominated", Type::Boolean, &[&self.between])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (items, fields) = (0..slice.labels(&self.between).len(), 0..self.lower.len() + self.higher.len());
        let whole = |item: &usize| fields.clone().all(|field| !slice.input(field)[*item].is_missing());
        let beats = |a: usize, b: usize| {
            let orders = fields.clone().map(|field| {
                let order = slice.input(field)[a].cmp(&slice.input(field)[b]);
                if field < self.lower.len() { order.reverse() } else { order }
            });
            orders.clone().all(|order| order.is_ge()) && orders.clone().any(|order| order.is_gt())
        };
        let beaten_by =
            |item: usize| whole(&item).then(|| items.clone().filter(whole).filter(|other| beats(*other, item)).count());
        let counted =
            |item: usize| work::report("items compared", item as u64, items.end as u64).map(|()| beaten_by(item));
        let counts: Vec<Option<usize>> = items.clone().map(counted).collect::<Result<_, _>>()?;
        let dominated = counts.iter().map(|count| count.map(|count| count > 0).into()).collect();
        Ok(vec![vec![counts.iter().flatten().sum::<usize>().into()], dominated])
    }
}
