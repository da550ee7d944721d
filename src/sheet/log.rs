//! A long table with repeats and gaps, such as a playtest's. Each column keeps each of its distinct cells once.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::number::Convention;
use super::table::translate;
use super::{Cell, Column, FileType, Saved, Sheet, SheetSource, delimited, fold};
use crate::expr::Value;
use crate::source::{Error, Place, Placed, Problem, Result, read_up_to};

const MAX_BYTES: u64 = 256 << 20;
const MAX_CELLS: usize = 50_000_000;
/// The table is found in the first rows and the last. Those between are only taken in.
const END_ROWS: usize = 200;

pub struct LogColumn {
    /// Its distinct cells, each where it first stands.
    pub distinct: Column,
    /// By row, an index into those.
    pub codes: Vec<u32>,
}

pub struct Log {
    /// Its first and last rows.
    pub sheet: Sheet,
    pub columns: Vec<LogColumn>,
    pub notes: Vec<String>,
}

/// A column as it fills.
#[derive(Default)]
struct Encoder {
    /// The row, the span, and whether it is a stored number.
    firsts: IndexMap<String, ([u32; 3], bool)>,
    codes: Vec<u32>,
}

impl Encoder {
    fn add(&mut self, mut cell: Cell) {
        if cell.is_void() || cell.is_unknown() && !cell.text.eq_ignore_ascii_case("none") {
            cell.text.clear();
        }
        let entry = self.firsts.entry(cell.text);
        self.codes.push(entry.index() as u32);
        entry.or_insert(([cell.row, cell.span.start, cell.span.end].map(|it| it as u32), cell.is_stored_number));
    }

    fn finish(self, column: Column) -> LogColumn {
        let cell = |(text, (at, is_stored_number)): (String, ([u32; 3], bool))| {
            let [row, start, end] = at.map(|it| it as usize);
            Cell { text, is_stored_number, row, column: column.head.column, span: start..end }
        };
        let cells = self.firsts.into_iter().map(cell).collect();
        LogColumn { distinct: Column { cells, ..column }, codes: self.codes }
    }
}

impl Log {
    /// `place` is the table that holds the source's keys.
    pub fn read(source: &SheetSource, place: &Place) -> Result<Log> {
        if let Some([pair, _]) = source.effects.first() {
            return Err(Error::at(&pair.place, "a log has no `effects`", "group by the column of names instead"));
        }
        let (path, named_at, FileType::Delimited) = source.named_file(place)? else {
            return Log::of(Sheet::read(source, place)?, source, 0..0, std::iter::empty());
        };
        let file = source.decode(&path, &read_up_to(&path, Some(named_at), MAX_BYTES)?, named_at)?;
        let (separator, mut all) = delimited::rows(&file, source)?;
        let mut rows =
            all.by_ref().take(END_ROWS + source.first_row.unwrap_or(0).min(END_ROWS)).collect::<Result<Vec<_>>>()?;
        let (first_count, mut last_rows, mut count, mut cells) = (rows.len(), VecDeque::new(), rows.len(), 0);
        for row in all {
            let row = row?;
            (count, cells) = (count + 1, cells + row.len());
            if cells > MAX_CELLS {
                return Err(Error::at(
                    named_at,
                    format!("this log is past the limit of {MAX_CELLS} cells"),
                    "delete some columns",
                ));
            }
            last_rows.push_back(row);
            last_rows.drain(..last_rows.len().saturating_sub(END_ROWS));
        }
        let between = first_count..count - last_rows.len();
        let row_number = |row: Option<&Vec<Cell>>| row.and_then(|row| row.first()).map_or(0, |cell| cell.row);
        let gap = row_number(rows.last()) + 1..row_number(last_rows.front());
        rows.extend(last_rows);
        let saved =
            Saved { file: file.clone(), rows, separator: Some(separator), is_laid_out: true, notes: Vec::new() };
        let middle = delimited::rows(&file, source)?.1.take(between.end).skip(between.start);
        let mut log = Log::of(Sheet::of(saved, source, named_at)?, source, gap, middle)?;
        let cells = log.columns.iter().flat_map(|column| &column.distinct.cells);
        log.sheet.convention = Convention::of(cells, source.decimal, Some(separator));
        Ok(log)
    }

    /// `middle` is the rows that the sheet lacks, whose numbers lie in `gap`.
    fn of(
        sheet: Sheet,
        source: &SheetSource,
        gap: std::ops::Range<usize>,
        middle: impl Iterator<Item = Result<Vec<Cell>>>,
    ) -> Result<Log> {
        let table = sheet.named_table(&source.columns)?;
        let mut encoders = Vec::from_iter(table.columns.iter().map(|_| Encoder::default()));
        let before = table.columns[0].cells.partition_point(|cell| cell.row < gap.start);
        let add_own = |encoders: &mut [Encoder], rows: std::ops::Range<usize>| {
            for (encoder, column) in encoders.iter_mut().zip(&table.columns) {
                column.cells[rows.clone()].iter().for_each(|cell| encoder.add(cell.clone()));
            }
        };
        add_own(&mut encoders, 0..before);
        let last_head = sheet.rows[0].iter().rfind(|head| !head.is_blank()).map_or(0, |head| head.column);
        let keeps_blanks = sheet.rows.iter().all(|row| row.len() >= sheet.rows[0].len());
        for row in middle {
            let mut row = row?;
            if row.iter().all(Cell::is_blank) || row[0].text.starts_with("##") {
                continue;
            }
            sheet.refuse_overhang(&row, last_head + 1 + source.ignore.len())?;
            let last = Cell { text: String::new(), span: row[row.len() - 1].span.clone(), ..row[row.len() - 1] };
            if row.len() <= last_head && keeps_blanks {
                let cause = format!("this row is too short: it has {} of {} cells", row.len(), last_head + 1);
                return Err(sheet.error(&last, cause, "give it a cell, blank if need be, for each column"));
            }
            for (encoder, column) in encoders.iter_mut().zip(&table.columns) {
                encoder.add(row.get_mut(column.head.column).map_or_else(|| last.clone(), std::mem::take));
            }
        }
        add_own(&mut encoders, before..table.columns[0].cells.len());
        let columns = encoders.into_iter().zip(table.columns).map(|(encoder, column)| encoder.finish(column));
        let mut log = Log { columns: columns.collect(), notes: table.notes, sheet };
        for (name, words) in &source.words {
            let index = log.position(name).map_err(|problem| problem.at(&words.key))?;
            translate(&mut log.columns[index].distinct.cells, words);
        }
        Ok(log)
    }

    pub fn rows(&self) -> usize {
        self.columns[0].codes.len()
    }

    fn position(&self, name: &str) -> Result<usize, Problem> {
        let names = || self.columns.iter().map(|column| &column.distinct.name);
        names().position(|known| fold(known) == fold(name)).ok_or_else(|| Problem::unknown("column", name, names()))
    }

    pub fn named(&self, name: &str) -> Result<&LogColumn, Problem> {
        self.position(name).map(|index| &self.columns[index])
    }

    pub fn column(&self, name: &Placed<String>) -> Result<&LogColumn> {
        self.named(name).map_err(|problem| problem.at(&name.place))
    }

    /// By code.
    pub fn values(&self, column: &LogColumn) -> Result<Vec<Value>> {
        self.sheet.values(&column.distinct)
    }

    /// The error for one row, at the first cell that is like its cell in this column.
    pub fn error(&self, column: &LogColumn, row: usize, cause: &str, hint: &str) -> Error {
        self.sheet.error(column.cell(row), format!("{cause} (record {} of the log)", row + 1), hint)
    }
}

impl LogColumn {
    pub fn cell(&self, row: usize) -> &Cell {
        &self.distinct.cells[self.codes[row] as usize]
    }
}
