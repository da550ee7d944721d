//! A sheet as a table: a row of heads, and then a row for each thing.

use std::cmp::Ordering;

use indexmap::IndexMap;

use super::names::{fold, is_total};
use super::{Cell, Sheet, SheetSource};
use crate::expr::Value;
use crate::source::{Errors, Placed, Problem, Result};

/// A last column that may well be empty in every row.
const REMARKS: [&str; 9] = ["note", "notes", "comment", "comments", "remark", "remarks", "text", "description", "备注"];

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

    pub fn is_tie(&self) -> bool {
        ["tie", "tied", "draw", "drawn", "d", "t", "0.5", "1/2", "½", "1/2-1/2", "平", "平局"]
            .contains(&&*fold(&self.text))
    }

    /// How a game went for the side that the cell is about.
    pub fn as_result(&self) -> Option<Ordering> {
        match &*fold(&self.text) {
            "1" | "1.0" | "w" | "win" | "won" | "victory" | "1-0" | "胜" | "赢" => Some(Ordering::Greater),
            "0" | "0.0" | "l" | "loss" | "lose" | "lost" | "defeat" | "0-1" | "负" | "输" | "败" => {
                Some(Ordering::Less)
            }
            _ if self.is_tie() => Some(Ordering::Equal),
            _ => self.flag().map(|won| if won { Ordering::Greater } else { Ordering::Less }),
        }
    }

    pub fn flag(&self) -> Option<bool> {
        // Folding is slow, and no flag is long.
        match fold(Some(&self.text).filter(|text| text.len() < 16)?).as_str() {
            "true" | "yes" | "是" => Some(true),
            "false" | "no" | "否" => Some(false),
            _ => None,
        }
    }
}

pub(super) fn translate(cells: &mut [Cell], words: &IndexMap<String, String>) {
    let words =
        std::collections::HashMap::<String, &String>::from_iter(words.iter().map(|(own, word)| (fold(own), word)));
    for cell in cells {
        if let Some(word) = words.get(&fold(&cell.text)) {
            (cell.text, cell.is_stored_number) = ((*word).clone(), false);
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

    /// Makes a column of each name in one column, with the amounts in another.
    fn spread(&mut self, sheet: &Sheet, [names, amounts]: &[Placed<String>; 2]) -> Result<()> {
        let (names, amounts) = Errors::both(self.take(names), self.take(amounts))?;
        for (row, (name, amount)) in names.cells.iter().zip(&amounts.cells).enumerate() {
            if name.is_void() {
                continue;
            }
            let index = self.position(&name.text).unwrap_or_else(|| {
                let cells = amounts.cells.iter().map(|cell| Cell { text: String::new(), ..cell.clone() }).collect();
                self.columns.push(Column { name: name.text.clone(), is_renamed: true, head: name.clone(), cells });
                self.columns.len() - 1
            });
            let cell = &mut self.columns[index].cells[row];
            if !cell.is_void() {
                return Err(sheet.error(name, format!("this row has `{}` twice", name.text), "add the two amounts up"));
            }
            *cell = amount.clone();
        }
        Ok(())
    }

    /// Takes out the column that names the rows: `id`, or else the first.
    pub fn take_ids(&mut self) -> Column {
        self.columns.remove(self.position("id").unwrap_or(0))
    }
}

impl Sheet {
    /// With the user's names for its columns and words.
    pub fn table(&self, source: &SheetSource) -> Result<Table> {
        let mut table = self.named_table(&source.columns)?;
        for (name, words) in &source.words {
            let known = table.columns.iter().map(|column| &column.name);
            let index = table.position(name).ok_or_else(|| Problem::unknown("column", name, known).at(&words.key))?;
            translate(&mut table.columns[index].cells, words);
        }
        source.effects.iter().try_for_each(|pair| table.spread(self, pair))?;
        Ok(table)
    }

    /// `renames` maps the user's names to heads.
    pub(super) fn named_table(&self, renames: &IndexMap<String, Placed<String>>) -> Result<Table> {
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
        let is_remarks = |head: &Cell| REMARKS.contains(&&*fold(&head.text));
        let length = body[0].len();
        if length < width
            && body.len() > 1
            && body.iter().all(|row| row.len() == length)
            && !top[length..width].iter().all(is_remarks)
        {
            let cause = format!(
                "there are {width} heads and every row has {length} cells, so some may stand under the wrong head"
            );
            return Err(self.error(
                &top[length],
                cause,
                "delete the head that has no cells, or give every row a blank cell for it",
            ));
        }
        notes.extend(self.number_among_heads().map(|cell| {
            let (address, text) = (cell.address(), &cell.text);
            format!("Cell {address} is the number {text}, and was read as a head. If there are no heads, give `heads = [...]`.")
        }));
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
        let numbers = filled().filter(|cell| cell.is_number() || cell.is_error()).count();
        let is_numeric = 2 * numbers >= filled().count() && fold(&column.name) != "name";
        let is_flags = filled().all(|cell| cell.flag().is_some());
        self.refuse_mixed_scales(filled().filter(|_| is_numeric))?;
        Errors::all(column.cells.iter().map(|cell| match cell.is_void() {
            true => Ok(Value::Missing),
            false if is_flags => Ok(cell.flag().into()),
            false if is_numeric => self.number(cell)?.map(Value::from).ok_or_else(|| {
                let cause = format!("`{}` is not a number, in the column `{}`", cell.text, column.head.text);
                let slip = self.slip(cell).filter(|_| !cell.is_unknown());
                let hint = format!(
                    "write a number, or leave the cell blank; `ignore = {:?}` skips the column",
                    [&column.head.text]
                );
                slip.unwrap_or_else(|| self.error(cell, cause, hint))
            }),
            false => Ok(cell.text.as_str().into()),
        }))
    }
}
