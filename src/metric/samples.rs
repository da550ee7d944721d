//! Samples that people have gathered: the rows of a log, or the cells of a table.

use std::sync::Arc;

use super::intervals::Quantity;
use super::{DimensionName, MetricPlan};
use crate::array::{ORIGIN, Position, Range, Shape};
use crate::expr::{Checked, Dims, Formula, Type, Value};
use crate::sheet::{Log, LogColumn, fold};
use crate::simulate::Summary;
use crate::source::{Error, Errors, Fraction, Placed, Problem, Result};

pub struct GroupedLog {
    pub log: Log,
    pub shape: Shape,
    /// Each a row, and a cell of the shape that it counts in, in the order of the rows.
    pub members: Vec<(u32, u32)>,
}

pub struct Samples {
    pub shape: Shape,
    summaries: Vec<Summary>,
    pub quantity: Quantity,
}

/// A condition counts as 0 or 1.
fn as_number(value: &Value) -> Option<Fraction> {
    if let Value::Boolean(flag) = value { Some(i64::from(*flag).into()) } else { value.to_fraction() }
}

impl Samples {
    fn new(shape: Shape, formula: &Checked) -> Result<Samples> {
        let root = formula
            .clone()
            .expect("a number or a condition", |ty| ty != Type::Text, "compare it, as in `log.result == 'win'`")?
            .root;
        let quantity =
            Quantity { is_condition: root.ty == Type::Boolean, is_paired: false, possible: Range::possible(&root) };
        Ok(Samples { summaries: vec![Summary::default(); shape.cells()], shape, quantity })
    }

    fn add(&mut self, cell: usize, value: &Value, counts_values: bool) {
        let (summary, Some(number)) = (&mut self.summaries[cell], as_number(value)) else { return };
        summary.add(&number);
        if counts_values {
            *summary.values.entry(number).or_default() += 1;
        }
    }

    /// A column of only 0 and 1 is one of conditions.
    fn settled(mut self) -> Samples {
        self.quantity.is_condition |=
            self.summaries.iter().all(|summary| summary.sum == summary.sum_of_squares && is_within_a_share(summary));
        self
    }

    /// Whether every value is from 0 to 1, as the score of a game is.
    pub fn are_scores(&self) -> bool {
        self.summaries.iter().all(is_within_a_share)
    }

    pub fn at(&self, position: &Position) -> &Summary {
        &self.summaries[self.shape.index(position)]
    }
}

fn is_within_a_share(summary: &Summary) -> bool {
    [&summary.least, &summary.greatest]
        .into_iter()
        .flatten()
        .all(|end| (Fraction::ZERO..=Fraction::ONE).contains(&end.value))
}

impl GroupedLog {
    /// By cell: the sum of a column, and how many rows have a value in it.
    pub fn totals(&self, column: &LogColumn, values: &[Value]) -> Vec<(Fraction, i64)> {
        let (numbers, mut totals) =
            (Vec::from_iter(values.iter().map(as_number)), vec![(Fraction::ZERO, 0); self.shape.cells()]);
        for (row, cell) in &self.members {
            if let Some(number) = &numbers[column.codes[*row as usize] as usize] {
                let (sum, count) = &mut totals[*cell as usize];
                (*sum, *count) = (&*sum + number, *count + 1);
            }
        }
        totals
    }

    /// For a formula that reads `id.part`, which this log has not made.
    pub fn why_no_array(&self, id: &str, part: &str) -> Problem {
        let Some((sum @ ("total" | "count"), head)) = part.split_once('.') else {
            let hint = format!(
                "give it to a metric of the kind `mean`, `wilson` or `quantiles`; `{id}.rows` and `{id}.total.{part}` are arrays"
            );
            return Problem::new(format!("`{id}.{part}` is no array: a log's column has a value for each row"), hint);
        };
        match self.log.named(head).map(|column| self.log.values(column)) {
            Err(problem) => problem,
            Ok(Err(error)) => Problem::standing_for(error),
            Ok(Ok(values)) if Type::of_all(&values).is_none_or(|ty| ty == Type::Text) => {
                let hint = format!("give `{id}.{head} == 'WORD'` to a metric of the kind `wilson`");
                Problem::new(format!("the column `{head}` has no numbers to {sum}"), hint)
            }
            Ok(Ok(_)) => {
                Problem::new(format!("unknown name `{id}.{part}`"), format!("write `{id}.{sum}.{}`", fold(head)))
            }
        }
    }

    fn samples(&self, id: &str, formula: &Formula, over: Dims, counts_values: bool) -> Result<Samples> {
        let column = |name: &String| {
            let hint = format!("a formula on the rows of `{id}` reads only its columns, as `{id}.COLUMN`");
            let outside = || Error::at(formula.place(), format!("`{name}` is no column of the log"), hint);
            let head = name.strip_prefix(id).and_then(|rest| rest.strip_prefix('.')).ok_or_else(outside)?;
            let column = self.log.column(&Placed::at(head.into(), formula.place()))?;
            Ok((column, self.log.values_against(column, &formula.words_compared_with(name))?))
        };
        let names = Vec::from_iter(indexmap::IndexSet::<String>::from_iter(formula.names()));
        let columns = Errors::all(names.iter().map(column))?;
        let types = columns.iter().map(|(_, values)| Type::of_all(values).unwrap_or(Type::Text));
        let formula = formula.check_row(&Vec::from_iter(names.into_iter().zip(types)))?;
        let mut samples = Samples::new(self.shape.without(over), &formula)?;
        let pooled = Vec::from_iter(self.shape.positions(&ORIGIN).map(|position| samples.shape.index(&position)));
        let mut cells = Vec::new();
        for members in self.members.chunk_by(|one, other| one.0 == other.0) {
            let row = members[0].0 as usize;
            let value = formula.on_row(|nth| columns[nth].1[columns[nth].0.codes[row] as usize].clone());
            let value = value.map_err(|error| error.context(format!("in record {} of the log", row + 1)))?;
            // A game with several cards is still one game when the cards are pooled.
            cells.extend(members.iter().map(|(_, cell)| pooled[*cell as usize]));
            cells.dedup();
            cells.drain(..).for_each(|cell| samples.add(cell, &value, counts_values));
        }
        Ok(samples.settled())
    }
}

impl MetricPlan<'_> {
    /// The log whose columns a formula reads, if it reads any.
    pub(super) fn log_behind(&self, formula: &Formula) -> Option<(String, Arc<GroupedLog>)> {
        formula.names().into_iter().filter(|name| !self.namespace.has_array(name)).find_map(|name| {
            let id = name.split_once('.')?.0;
            Some((id.into(), self.namespace.log(id)?))
        })
    }

    /// Asks for a summary of a formula: on each row of a log, on each cell of some data `over` its rows, or else on each fight.
    /// Says whether people gathered it.
    pub(super) fn sample(&mut self, formula: &Formula, over: &[DimensionName], counts_values: bool) -> Result<bool> {
        let pooled = |plan: &mut Self, dims| {
            over.iter().map(|name| Ok(plan.namespace.axis_of(name, dims)?.id)).collect::<Result<Dims>>()
        };
        if let Some((id, log)) = self.log_behind(formula) {
            self.samples = Some(log.samples(&id, formula, pooled(self, log.shape.dims())?, counts_values)?);
        } else if over.iter().any(|name| self.namespace.is_data(name.as_str())) {
            let formula = self.namespace.check(formula)?;
            let (array, over) = (self.namespace.known(&formula)?, pooled(self, formula.root.dims)?);
            let mut samples = Samples::new(array.shape.without(over), &formula)?;
            for position in array.shape.positions(&ORIGIN) {
                samples.add(samples.shape.index(&position), array.at(&position), counts_values);
            }
            self.samples = Some(samples.settled());
        } else {
            self.per_fight(formula, over, Vec::new(), counts_values)?;
        }
        Ok(self.samples.is_some())
    }
}
