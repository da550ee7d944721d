use std::sync::OnceLock;

use num_bigint::BigInt;
use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::tidy;
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::array::{ORIGIN, Shape};
use crate::expr::{Formula, Type, Value};
use crate::solve::dice::{MAX_RESULTS, Roll, Setting, parse};
use crate::source::{Error, Errors, Fraction, Problem, Result};

const MAX_EXPLOSIONS: u32 = 100;
const MAX_SETTINGS: usize = 100_000;

/// The exact odds of a roll. Outputs, by result: `chance`, `at_least` and `at_most`; and `mean` and `sd`.
/// A comparison gives 1 or 0, so its `mean` is the chance that it holds.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dice {
    /// Such as `4d6kh3`, `{n}d6! + bonus`, `6d10cs>=8` or `d20 + 2 > d20`. Names and formulas in braces read knobs and data.
    roll: Formula,
    /// How often one die may explode: 9 by default. The last roll stands as it falls.
    #[schemars(range(max = MAX_EXPLOSIONS))]
    explosions: Option<u32>,
    /// The dimension of the results: `ID_result` by default. One that exists keeps its labels, so that rolls can share a chart.
    dimension: Option<DimensionName>,
    #[serde(skip)]
    planned: OnceLock<(Roll, usize, DimensionName)>,
}

fn whole(value: &Value) -> Result<i64, Problem> {
    let refuse = || {
        Problem::new(format!("this roll reads {value}, which is not a whole number"), "round it, as in `{floor(x)}`")
    };
    value.to_fraction().and_then(|number| number.to_i64()).ok_or_else(refuse)
}

impl Dice {
    fn parse(&self) -> Result<(Roll, Vec<Formula>)> {
        let text = self.roll.text();
        let (roll, spans) = parse(&text).map_err(|fault| self.roll.error(fault))?;
        let formula =
            |span: std::ops::Range<usize>| Formula::new(&text[span.clone()], &self.roll.place().within(&text, span));
        Ok((roll, spans.into_iter().map(formula).collect()))
    }

    fn setting<'a>(&self, inputs: &'a [i64]) -> Setting<'a> {
        Setting { inputs, explosions: self.explosions.unwrap_or(9).min(MAX_EXPLOSIONS) }
    }

    /// Its least result and its greatest, at each point of what it reads.
    fn ends(&self, plan: &mut MetricPlan) -> Result<Vec<i64>> {
        let ((roll, formulas), namespace) = (self.parse()?, plan.namespace());
        let arrays = Errors::all(
            formulas.iter().map(|formula| namespace.check(formula)?.number().and_then(|it| namespace.known(&it))),
        )?;
        let (shape, mut ends) = (Shape::union(arrays.iter().map(|array| &array.shape)), Vec::new());
        shape.within(MAX_SETTINGS).map_err(|problem| problem.at(self.roll.place()))?;
        for position in shape.positions(&ORIGIN).filter(|at| arrays.iter().all(|array| !array.at(at).is_missing())) {
            let inputs = arrays.iter().map(|array| whole(array.at(&position))).collect::<Result<Vec<_>, _>>();
            let range = inputs.and_then(|inputs| roll.range(self.setting(&inputs)));
            let range = range.map_err(|problem| problem.at(self.roll.place()).context(shape.in_cell(&position)))?;
            ends.extend([*range.start(), *range.end()]);
        }
        Ok(ends)
    }

    fn results_dimension(&self, plan: &mut MetricPlan) -> Result<DimensionName> {
        let (id, forms) = plan.namespace().planning().clone();
        let name = self.dimension.clone().unwrap_or_else(|| DimensionName::new(&format!("{id}_result"), plan.place()));
        let mut ends = self.ends(plan)?;
        if plan.namespace().has_array(name.as_str()) {
            return Ok(name);
        }
        for form in
            forms.iter().filter(|form| forms.len() > 1 && form.get("kind").and_then(|it| it.text()) == Some(Self::KIND))
        {
            ends.extend(form.read_part::<Dice>()?.0.ends(plan)?);
        }
        let [least, greatest] = [ends.iter().min(), ends.iter().max()].map(|end| end.copied().unwrap_or(0));
        if greatest.abs_diff(least) >= MAX_RESULTS as u64 {
            return Err(Error::at(
                self.roll.place(),
                format!("these rolls are past the limit of {MAX_RESULTS} results"),
                "use smaller numbers",
            ));
        }
        plan.new_dimension(&Some(name), "", (least..=greatest).map(Value::from))
    }
}

impl Metric for Dice {
    const KIND: &'static str = "dice";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let ((roll, formulas), results) = (self.parse()?, self.results_dimension(plan)?);
        formulas.iter().try_for_each(|formula| plan.numbers(formula, &[]).map(drop))?;
        ["chance", "at_least", "at_most"].iter().try_for_each(|name| plan.output(name, Type::Fraction, &[&results]))?;
        _ = self.planned.set((roll, formulas.len(), results));
        plan.output("mean", Type::Fraction, &[]).and(plan.output("sd", Type::Real, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let has_inputs =
            |(_, count, _): &&(Roll, usize, DimensionName)| (0..*count).all(|nth| !slice.input(nth)[0].is_missing());
        let Some((roll, count, results)) = self.planned.get().filter(has_inputs) else {
            return Ok(slice.missing_outputs());
        };
        let inputs = (0..*count).map(|nth| whole(&slice.input(nth)[0])).collect::<Result<Vec<_>, _>>()?;
        let odds = roll.odds(self.setting(&inputs))?;
        let (total, mut running) = (odds.total(), BigInt::ZERO);
        // By result: the chance of less, and last the chance of any.
        let mut below = vec![Fraction::ZERO];
        for ways in &odds.ways {
            running += ways;
            below.push(odds.chance(&running, &total));
        }
        let mut outputs = vec![Vec::new(); 3];
        for label in slice.labels(results) {
            let nth = whole(label)?.saturating_sub(odds.least);
            let less = |nth: i64| &below[nth.clamp(0, odds.ways.len() as i64) as usize];
            let own = usize::try_from(nth).ok().and_then(|nth| odds.ways.get(nth));
            outputs[0].push(own.map_or(Fraction::ZERO, |ways| odds.chance(ways, &total)).into());
            outputs[1].push(less(nth).complement().into());
            outputs[2].push(less(nth.saturating_add(1)).clone().into());
        }
        let moment = |power: u32| {
            odds.chance(&odds.results().map(|(result, ways)| ways * i128::from(result).pow(power)).sum(), &total)
        };
        let mean = moment(1);
        let sd = tidy((&moment(2) - &(&mean * &mean)).to_f64().sqrt());
        Ok([outputs, vec![vec![mean.into()], vec![sd.into()]]].concat())
    }
}
