//! A sheet as a table: a row of heads, and then a row for each thing.

use indexmap::IndexMap;

use super::glossary::{CARD_KEYS, HEALTHS, NAMES, POWERS, is_among, meaning};
use super::totals::Tally;
use super::{Answers, Cell, Sheet, SheetSource, Unnamed, fold};
use crate::expr::Value;
use crate::source::{Error, Errors, Placed, Problem, Result};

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
    /// The heads that the user has left out.
    ignored: Vec<Placed<String>>,
}

impl Column {
    fn names_each_row(&self) -> bool {
        let mut seen = std::collections::HashSet::new();
        self.cells.iter().all(|cell| !cell.is_blank() && seen.insert(fold(&cell.text)))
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
        if let Some(head) = self.ignored.iter().find(|head| fold(head) == fold(name) && self.position(name).is_none()) {
            return Err(Error::at(&head.place, "another key needs this column", "take it out of `ignore`"));
        }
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

    /// The column that names the rows: `id`; or else the first, unless that is a stat or has repeats, and another has names.
    pub fn ids(&self) -> usize {
        let first = &self.columns[0];
        let is_stat = meaning(&first.name, CARD_KEYS).is_some_and(|key| key != "name")
            || [HEALTHS, POWERS].iter().any(|words| is_among(&first.name, words));
        let names = || self.columns.iter().position(|column| is_among(&column.name, NAMES));
        self.position("id").or_else(|| names().filter(|_| is_stat || !first.names_each_row())).unwrap_or(0)
    }

    fn settle_unnamed(&mut self, way: Unnamed) {
        let ids = self.ids();
        let unnamed = self.columns[ids].cells.iter_mut().filter(|cell| cell.is_blank());
        match way {
            Unnamed::Number => unnamed.for_each(|cell| cell.text = format!("row {}", cell.row + 1)),
            Unnamed::Skip => {
                let rows = std::collections::HashSet::<usize>::from_iter(unnamed.map(|cell| cell.row));
                self.columns.iter_mut().for_each(|column| column.cells.retain(|cell| !rows.contains(&cell.row)));
            }
        }
    }

    pub fn take_ids(&mut self) -> Column {
        self.columns.remove(self.ids())
    }
}

impl Sheet {
    /// With the user's names for its columns and words.
    pub fn table(&self, source: &SheetSource) -> Result<Table> {
        let mut table = self.named_table(source)?;
        let body = table.first_called_total();
        table.drop_totals(self, |table, column| {
            Tally::default().with_each(self, table.columns[column].cells[..body].iter())
        })?;
        for (name, words) in &source.words {
            let known = table.columns.iter().map(|column| &column.name);
            let index = table.position(name).ok_or_else(|| Problem::unknown("column", name, known).at(&words.key))?;
            translate(&mut table.columns[index].cells, words);
        }
        source.unnamed.into_iter().for_each(|way| table.settle_unnamed(way));
        source.effects.iter().try_for_each(|pair| table.spread(self, pair))?;
        Ok(table)
    }

    /// With the user's names for its columns, and any totals still in it.
    pub(super) fn named_table(&self, source: &SheetSource) -> Result<Table> {
        let (top, body, renames) = (&self.rows[0], &self.rows[1..], &source.columns);
        if body.is_empty() {
            return Err(self.error(&top[0], "this table has heads and no rows", "add some, or check the separator"));
        }
        self.require_heads(source)?;
        // A first column may go without a head, as an index does.
        let width = 1 + top[1..].iter().take_while(|head| !head.is_blank()).count();
        Errors::all(self.rows.iter().map(|row| self.refuse_overhang(row, width)))?;
        self.distinct_labels(top[..width].iter().filter(|head| !head.is_blank()), "rename one")?;
        // Some programs leave out the blanks at the end of every row. In a file that has them, a short row has lost a cell.
        let is_called_total =
            |row: &&Vec<Cell>| super::trim::filled(row).next().is_some_and(super::totals::is_called_total);
        let records = &body[..body.len() - body[1..].iter().rev().take_while(is_called_total).count()];
        let keeps_blanks = records.iter().any(|row| row.last().is_some_and(Cell::is_blank));
        let ends_blank_nowhere = records.len() > 2 && records.iter().filter(|row| row.len() < width).count() == 1;
        if let Some(row) = records.iter().find(|row| row.len() < width && (keeps_blanks || ends_blank_nowhere)) {
            let cause = format!("the row `{}` is too short: it has {} of {width} cells", row[0].text, row.len());
            return Err(self.error(&row[row.len() - 1], cause, "give it a cell, blank if need be, for each column"));
        }
        let is_remarks = |head: &Cell| REMARKS.contains(&&*fold(&head.text));
        let length = body[0].len();
        if length < width
            && records.len() > 1
            && records.iter().all(|row| row.len() == length)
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
        let column = |(index, head): (usize, &Cell)| {
            let blank = |row: &[Cell]| Cell { text: String::new(), column: head.column, ..row[row.len() - 1].clone() };
            let cells = body.iter().map(|row| row.get(index).cloned().unwrap_or_else(|| blank(row))).collect();
            Column { name: head.text.clone(), is_renamed: false, head: head.clone(), cells }
        };
        let is_kept = |(index, head): &(usize, &Cell)| *index == 0 || !head.text.starts_with("##");
        let columns = top[..width].iter().enumerate().filter(is_kept).map(column).collect();
        let mut table = Table { columns, notes: self.notes.clone(), ignored: source.ignore.clone() };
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

    /// Refuses a column of results that spells one in two ways, since a formula on a plain table compares the letters.
    pub fn refuse_mixed_results(&self, column: &Column) -> Result<()> {
        let (answers, mut spellings) = (Answers::of(&column.cells), std::collections::BTreeMap::new());
        for cell in column.cells.iter().filter(|cell| !cell.is_number()) {
            let Some(result) = answers.result(&cell.text) else { continue };
            let first: &String = spellings.entry(result).or_insert(&cell.text);
            if *first != cell.text && result.is_ne() && answers.are_results(&column.cells) {
                let cause = format!("`{}` and `{first}` are one result, spelt in two ways", cell.text);
                return Err(self.error(
                    cell,
                    cause,
                    "add `by = []` to read the sheet as a log, or map one with `words`",
                ));
            }
        }
        Ok(())
    }

    /// A column's cells as numbers, as booleans or as text. Text among numbers is an error.
    pub fn values(&self, column: &Column) -> Result<Vec<Value>> {
        let filled = || column.cells.iter().filter(|cell| !cell.is_void());
        let numbers = filled().filter(|cell| cell.is_number() || cell.is_error()).count();
        let is_numeric = 2 * numbers >= filled().count() && fold(&column.name) != "name";
        let answers = Answers::of(&column.cells);
        let is_flags = filled().all(|cell| answers.flag(&cell.text).is_some());
        self.refuse_mixed_scales(filled().filter(|_| is_numeric))?;
        Errors::all(column.cells.iter().map(|cell| match cell.is_void() {
            true => Ok(Value::Missing),
            false if is_flags => Ok(answers.flag(&cell.text).into()),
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
