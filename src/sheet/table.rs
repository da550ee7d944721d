//! A sheet as a table: a row of heads, and then a row for each thing.

use indexmap::IndexMap;

use super::names::{fold, is_total};
use super::{Cell, Sheet};
use crate::expr::Value;
use crate::source::{Errors, Placed, Problem, Result};

pub struct Column {
    /// The user's name for it, or else its head.
    pub name: String,
    pub is_renamed: bool,
    pub head: Cell,
    pub cells: Vec<Cell>,
}

pub struct Table {
    /// There is at least one, and each has a cell for every row.
    pub columns: Vec<Column>,
    pub notes: Vec<String>,
}

impl Cell {
    /// Blank, or a dash for "none".
    pub fn is_void(&self) -> bool {
        matches!(self.text.as_str(), "" | "-" | "–" | "—" | "−")
    }

    pub fn flag(&self) -> Option<bool> {
        match fold(&self.text).as_str() {
            "true" | "yes" | "是" => Some(true),
            "false" | "no" | "否" => Some(false),
            _ => None,
        }
    }
}

impl Table {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| fold(&column.name) == fold(name))
    }

    /// Takes out a column that the user has named.
    pub fn take(&mut self, name: &Placed<String>) -> Result<Column> {
        let known = self.columns.iter().map(|column| &column.name);
        let index = self.position(name).ok_or_else(|| Problem::unknown("column", name, known).at(&name.place))?;
        Ok(self.columns.remove(index))
    }

    /// Takes out the column that names the rows: `id`, or else the first.
    pub fn take_ids(&mut self) -> Column {
        self.columns.remove(self.position("id").unwrap_or(0))
    }
}

impl Sheet {
    /// `renames` maps the user's names to heads.
    pub fn table(&self, renames: &IndexMap<String, Placed<String>>) -> Result<Table> {
        let (top, mut body, mut notes) = (&self.rows[0], &self.rows[1..], self.notes.clone());
        if let [rest @ .., last] = body
            && last.iter().find(|cell| !cell.is_blank()).is_some_and(|cell| is_total(&cell.text))
        {
            notes.push(format!("Row {} holds totals, and was left out.", last[0].row + 1));
            body = rest;
        }
        if body.is_empty() {
            return Err(self.error(&top[0], "this table has heads and no rows", "add some, or check the separator"));
        }
        // A first column may go without a head, as an index does.
        let width = 1 + top[1..].iter().take_while(|head| !head.is_blank()).count();
        Errors::all(self.rows.iter().map(|row| self.refuse_overhang(row, width)))?;
        self.distinct_labels(top[..width].iter().filter(|head| !head.is_blank()), "rename one")?;
        // Some programs leave out the blanks at the end of every row. In a file that has them, a short row has lost a cell.
        let keeps_blanks = body.iter().any(|row| row.last().is_some_and(Cell::is_blank));
        let ends_blank_nowhere = body.len() > 2 && body.iter().filter(|row| row.len() < width).count() == 1;
        if let Some(row) = body.iter().find(|row| row.len() < width && (keeps_blanks || ends_blank_nowhere)) {
            let cause = format!("the row `{}` is too short: it has {} of {width} cells", row[0].text, row.len());
            return Err(self.error(&row[row.len() - 1], cause, "give it a cell, blank if need be, for each column"));
        }
        let column = |(index, head): (usize, &Cell)| {
            let blank = |row: &[Cell]| Cell { text: String::new(), column: head.column, ..row[row.len() - 1].clone() };
            let cells = body.iter().map(|row| row.get(index).cloned().unwrap_or_else(|| blank(row))).collect();
            Column { name: head.text.clone(), is_renamed: false, head: head.clone(), cells }
        };
        let is_kept = |(index, head): &(usize, &Cell)| *index == 0 || !head.text.starts_with("##");
        let mut table = Table { columns: top[..width].iter().enumerate().filter(is_kept).map(column).collect(), notes };
        let known = || table.columns.iter().map(|column| &column.name);
        let renamed = Errors::all(renames.values().map(|head| {
            table.position(head).ok_or_else(|| Problem::unknown("column", head, known()).at(&head.place))
        }))?;
        for (name, index) in renames.keys().zip(&renamed) {
            (table.columns[*index].name, table.columns[*index].is_renamed) = (name.clone(), true);
        }
        table
            .columns
            .retain(|column| column.is_renamed || !renames.keys().any(|name| fold(name) == fold(&column.name)));
        Ok(table)
    }

    /// A column's cells as numbers, as booleans or as text. Text among numbers is an error.
    pub fn values(&self, column: &Column) -> Result<Vec<Value>> {
        let filled = || column.cells.iter().filter(|cell| !cell.is_void());
        let numbers = filled().filter(|cell| super::number::looks_numeric(cell)).count();
        let is_numeric = 2 * numbers >= filled().count() && fold(&column.name) != "name";
        let is_flags = filled().all(|cell| cell.flag().is_some());
        self.refuse_mixed_scales(filled().filter(|_| is_numeric))?;
        Errors::all(column.cells.iter().map(|cell| match cell.is_void() {
            true => Ok(Value::Missing),
            false if is_flags => Ok(cell.flag().into()),
            false if is_numeric => self.number(cell)?.map(Value::from).ok_or_else(|| {
                let cause = format!("`{}` is not a number, in the column `{}`", cell.text, column.head.text);
                self.error(cell, cause, "write a number, or leave the cell blank")
            }),
            false => Ok(cell.text.as_str().into()),
        }))
    }
}
