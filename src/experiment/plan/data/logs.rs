//! A log's rows, grouped into arrays.

use indexmap::{IndexMap, IndexSet};

use super::Import;
use crate::array::{Array, MAX_CELLS, Shape};
use crate::expr::{Type, Value};
use crate::metric::GroupedLog;
use crate::sheet::{Label, Log, LogColumn, fold};
use crate::source::{Errors, Placed, Result};

const MOST_NAMED: usize = 10;
/// Each group keeps a summary of its own.
const MAX_GROUPS: usize = MAX_CELLS / 10;

/// By a column's code, which label that is.
type Positions = Vec<Option<usize>>;

/// The distinct labels of some columns, and where each column's are among them.
pub(super) fn labels_of(log: &Log, columns: &[&LogColumn]) -> Result<(Vec<Label>, Vec<Positions>)> {
    let cells = || columns.iter().flat_map(|column| &column.distinct.cells).filter(|cell| !cell.is_blank());
    let mut labels = log.sheet.labels(cells())?;
    let keys = Vec::from_iter(labels.iter().map(|label| fold(&label.value.to_string())));
    let mut distinct = IndexMap::<&String, Label>::new();
    keys.iter().zip(labels.drain(..)).for_each(|(key, label)| _ = distinct.entry(key).or_insert(label));
    if distinct.values().all(|label| label.value.text().is_none()) {
        distinct.sort_by(|_, one, _, other| one.value.cmp(&other.value));
    }
    let mut indices = keys.iter().map(|key| distinct.get_index_of(key));
    let of_column = |column: &&LogColumn| {
        column.distinct.cells.iter().map(|cell| if cell.is_blank() { None } else { indices.next()? }).collect()
    };
    let by_code = columns.iter().map(of_column).collect();
    Ok((distinct.into_values().collect(), by_code))
}

impl Import<'_, '_> {
    pub(super) fn log(&mut self, log: Log, by: &[Placed<String>]) -> Result<()> {
        self.note(log.notes.clone());
        let (mut groups, mut notes) = (Vec::new(), Vec::new());
        for (name, column) in by.iter().zip(Errors::all(by.iter().map(|name| log.column(name)))?) {
            let (labels, by_code) = labels_of(&log, &[column])?;
            let (axis, positions) = self.axis_with_strays(name, &labels, &[])?;
            let strays = labels.iter().zip(&positions).filter(|(_, position)| position.is_err());
            let strays = Vec::from_iter(strays.take(MOST_NAMED).map(|(label, _)| label.value.to_string()));
            notes.extend((!strays.is_empty()).then(|| {
                format!(
                    "Rows were left out whose `{}` is no label of that dimension: {}.",
                    name.value,
                    strays.join(", ")
                )
            }));
            let blanks = column.codes.iter().filter(|code| by_code[0][**code as usize].is_none()).count();
            notes.extend((blanks > 0).then(|| format!("{blanks} rows have no `{}`, and were left out.", name.value)));
            let by_code = Vec::from_iter(by_code[0].iter().map(|label| *positions[(*label)?].as_ref().ok()?));
            groups.push((axis, column, by_code));
        }
        groups.sort_by_key(|(axis, ..)| axis.id);
        groups.dedup_by_key(|(axis, ..)| axis.id);
        let shape = Shape::from_iter(groups.iter().map(|(axis, ..)| axis));
        shape.within(MAX_GROUPS).map_err(|problem| problem.at(self.place))?;
        let cell = |row: usize| {
            groups.iter().try_fold(0, |cell, (axis, column, by_code)| {
                Some(cell * axis.len() as u32 + by_code[column.codes[row] as usize]? as u32)
            })
        };
        let cells = (0..log.rows()).map(cell).collect();
        let grouped = GroupedLog { log, shape, cells };
        self.note(notes);
        self.add_totals(&grouped)?;
        self.planner.logs.insert(self.name.into(), grouped.into());
        Ok(())
    }

    pub(super) fn whole_array(&mut self, part: &str, shape: &Shape, values: Vec<Value>) -> Result<()> {
        let (name, ty) = (format!("{}.{part}", self.name), Type::of_all(&values).unwrap_or(Type::Fraction));
        let symbol = self.planner.names.define(&name, Array::new(shape.clone(), ty, values));
        self.planner.name_array(&name, symbol, self.place)
    }

    /// A column that cannot be read is an error only for a metric that reads it.
    fn add_totals(&mut self, grouped: &GroupedLog) -> Result<()> {
        let (shape, mut rows) = (&grouped.shape, vec![0_usize; grouped.shape.cells()]);
        grouped.cells.iter().flatten().for_each(|cell| rows[*cell as usize] += 1);
        self.whole_array("rows", shape, rows.into_iter().map(Value::from).collect())?;
        for column in &grouped.log.columns {
            let first_cells = column.distinct.cells.iter().take(MOST_NAMED);
            let may_add_up = first_cells.into_iter().any(|cell| cell.is_number() || cell.flag().is_some());
            let values = may_add_up.then(|| grouped.log.values(column).ok()).flatten();
            let Some(values) = values.filter(|values| Type::of_all(values) != Some(Type::Text)) else { continue };
            let totals = grouped.totals(column, &values);
            for name in IndexSet::from([fold(&column.distinct.name), column.distinct.name.clone()]) {
                self.whole_array(
                    &format!("total.{name}"),
                    shape,
                    totals.iter().map(|(sum, _)| sum.clone().into()).collect(),
                )?;
                self.whole_array(
                    &format!("count.{name}"),
                    shape,
                    totals.iter().map(|(_, count)| (*count).into()).collect(),
                )?;
            }
        }
        Ok(())
    }
}
