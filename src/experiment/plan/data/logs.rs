//! A log's rows, grouped into arrays.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Import;
use crate::array::{Array, Dimension, MAX_CELLS, Shape};
use crate::expr::{Type, Value};
use crate::metric::GroupedLog;
use crate::sheet::{Answers, Cell, Label, Log, LogColumn, fold};
use crate::source::{Error, Errors, Fraction, Placed, Result};

const MOST_NAMED: usize = 10;
/// Each group keeps a summary of its own.
const MAX_GROUPS: usize = MAX_CELLS / 10;

/// By a column's code, which label that is.
type Positions = Vec<Option<usize>>;

/// The distinct labels of some columns, and where each column's are among them.
pub(super) fn labels_of(log: &Log, columns: &[&LogColumn]) -> Result<(Vec<Label>, Vec<Positions>)> {
    let cells = || columns.iter().flat_map(|column| &column.distinct.cells).filter(|cell| !cell.is_blank());
    let mut labels = log.sheet.labels(cells())?;
    // In a column of results, `Win` and `W` are one label.
    let answers = match columns {
        [only] => Some(Answers::of(&only.distinct.cells)).filter(|answers| answers.are_results(&only.distinct.cells)),
        _ => None,
    };
    let key = |label: &Label| {
        let text = label.value.to_string();
        answers.and_then(|answers| answers.result(&text)).map_or_else(|| fold(&text), |result| format!("\0{result:?}"))
    };
    let keys = Vec::from_iter(labels.iter().map(key));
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

/// By folded name, each card's label and the columns that count it.
type CardColumns<'a> = IndexMap<String, (Label, Vec<&'a LogColumn>)>;

fn card_columns<'a>(log: &'a Log, prefixes: &[Placed<String>]) -> Result<CardColumns<'a>> {
    let mut cards = CardColumns::new();
    for prefix in prefixes {
        let card = |column: &'a LogColumn| {
            let (start, name) = column.distinct.name.split_at_checked(prefix.len())?;
            (fold(start) == fold(prefix) && !name.is_empty()).then_some((name.trim(), column))
        };
        let found = Vec::from_iter(log.columns.iter().filter_map(card));
        if found.is_empty() {
            return Err(Error::at(
                &prefix.place,
                format!("no column starts with `{}`", prefix.value),
                "check the heads",
            ));
        }
        for (name, column) in found {
            let label = || Label { value: name.into(), place: log.sheet.place(&column.distinct.head) };
            cards.entry(fold(name)).or_insert_with(|| (label(), Vec::new())).1.push(column);
        }
    }
    Ok(cards)
}

/// By code, whether a cell counts any of its card.
fn has_card(log: &Log, column: &LogColumn) -> Result<Vec<bool>> {
    let has = |(value, cell): (Value, &Cell)| match (value.to_fraction(), value) {
        (Some(count), _) => Ok(count > Fraction::ZERO),
        (_, Value::Boolean(flag)) => Ok(flag),
        (_, Value::Missing) => Ok(false),
        _ => Err(log.sheet.error(
            cell,
            format!("`{}` is no count of a card", cell.text),
            "write a number, or `ignore` the column",
        )),
    };
    log.values(column)?.into_iter().zip(&column.distinct.cells).map(has).collect()
}

impl Import<'_, '_> {
    /// The dimension of the cards, and by row the positions on it of those that the row has.
    fn cards(&mut self, log: &Log, cards: &CardColumns) -> Result<(Arc<Dimension>, Vec<Vec<u32>>)> {
        let labels = Vec::from_iter(cards.values().map(|(label, _)| label.clone()));
        let (axis, positions) = self.axis(&Placed::at("card".into(), self.place), &labels, &[])?;
        let mut by_row = vec![Vec::new(); log.rows()];
        for ((_, columns), position) in cards.values().zip(positions) {
            let Some(position) = position.map(|position| position as u32) else { continue };
            for column in columns {
                let has = has_card(log, column)?;
                for (held, _) in by_row.iter_mut().zip(&column.codes).filter(|(_, code)| has[**code as usize]) {
                    held.extend((held.last() != Some(&position)).then_some(position));
                }
            }
        }
        Ok((axis, by_row))
    }

    pub(super) fn log(&mut self, log: Log, by: &[Placed<String>], prefixes: &[Placed<String>]) -> Result<()> {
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
        let columns = card_columns(&log, prefixes)?;
        let cards = (!columns.is_empty()).then(|| self.cards(&log, &columns)).transpose()?;
        let axes = groups.iter().map(|(axis, ..)| axis).chain(cards.iter().map(|(axis, _)| axis));
        let shape = Shape::union([&Shape::from_iter(axes)]);
        shape.within(MAX_GROUPS).map_err(|problem| problem.at(self.place))?;
        let stride = |own: &Dimension| -> u32 {
            shape.axes.iter().filter(|axis| axis.id > own.id).map(|axis| axis.len() as u32).product()
        };
        let mut members = Vec::new();
        for row in 0..log.rows() {
            let offsets = groups
                .iter()
                .map(|(axis, column, by_code)| Some(stride(axis) * by_code[column.codes[row] as usize]? as u32));
            let Some(cell) = offsets.sum::<Option<u32>>() else { continue };
            match &cards {
                Some((axis, by_row)) => {
                    members.extend(by_row[row].iter().map(|card| (row as u32, cell + stride(axis) * card)))
                }
                None => members.push((row as u32, cell)),
            }
        }
        // Each card's columns summed for every other card would be a million arrays that nobody reads.
        let cards = Vec::from_iter(columns.into_keys());
        let grouped = GroupedLog { log, shape, members };
        self.note(notes);
        self.add_totals(&grouped, |head| !cards.iter().any(|card| head.ends_with(card) && head != card))?;
        self.planner.logs.insert(self.name.into(), grouped.into());
        Ok(())
    }

    pub(super) fn whole_array(&mut self, part: &str, shape: &Shape, values: Vec<Value>) -> Result<()> {
        let (name, ty) = (format!("{}.{part}", self.name), Type::of_all(&values).unwrap_or(Type::Fraction));
        let symbol = self.planner.names.define(&name, Array::new(shape.clone(), ty, values));
        self.planner.name_array(&name, symbol, self.place)
    }

    /// A column that cannot be read is an error only for a metric that reads it.
    fn add_totals(&mut self, grouped: &GroupedLog, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let (shape, mut rows) = (&grouped.shape, vec![0_usize; grouped.shape.cells()]);
        grouped.members.iter().for_each(|(_, cell)| rows[*cell as usize] += 1);
        self.whole_array("rows", shape, rows.into_iter().map(Value::from).collect())?;
        for column in grouped.log.columns.iter().filter(|column| is_wanted(&fold(&column.distinct.name))) {
            let first_cells = &column.distinct.cells[..column.distinct.cells.len().min(MOST_NAMED)];
            let may_add_up =
                first_cells.iter().any(Cell::is_number) || Answers::of(first_cells).are_results(first_cells);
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
