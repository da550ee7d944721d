//! A long table with repeats and gaps, such as a playtest's. Each column keeps each of its distinct cells once.

use std::cmp::Ordering;
use std::collections::VecDeque;
use std::ops::Range;

use indexmap::IndexMap;

use super::delimited::Lines;
use super::table::translate;
use super::totals::Tally;
use super::{Answers, Cell, Column, MAX_LOG_BYTES, MAX_LOG_CELLS, Opened, Sheet, SheetSource, fold, too_large};
use crate::expr::Value;
use crate::source::{Error, Fraction, Place, Placed, Problem, Result};

/// Even among names, these are what a program or a person writes for a gap. `NA` may be North America.
const NO_NAME: [&str; 8] = ["n/a", "N/A", "null", "NULL", "nan", "NaN", "?", "??"];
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
    /// By row, which row of the file it is.
    file_rows: Vec<u32>,
    /// For finding a cell that the sheet lacks.
    lines: Option<Lines>,
}

/// A column as it fills.
#[derive(Default)]
struct Encoder {
    /// The row, the span, and whether it is a stored number.
    firsts: IndexMap<String, ([u32; 3], bool)>,
    codes: Vec<u32>,
}

impl Encoder {
    fn add(&mut self, cell: Cell) {
        let entry = self.firsts.entry(cell.text);
        self.codes.push(entry.index() as u32);
        entry.or_insert(([cell.row, cell.span.start, cell.span.end].map(|it| it as u32), cell.is_stored_number));
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.firsts.iter().map(move |(text, (at, is_stored_number))| {
            let [row, start, end] = at.map(|it| it as usize);
            Cell { text: text.clone(), is_stored_number: *is_stored_number, row, column, span: start..end }
        })
    }

    fn tally(&self, sheet: &Sheet, column: usize) -> Tally {
        let mut counts = vec![0; self.firsts.len()];
        self.codes.iter().for_each(|code| counts[*code as usize] += 1);
        self.cells(column).zip(counts).fold(Tally::default(), |tally, (cell, times)| tally.with(sheet, &cell, times))
    }

    fn finish(self, column: Column) -> LogColumn {
        LogColumn { distinct: Column { cells: self.cells(column.head.column).collect(), ..column }, codes: self.codes }
    }
}

/// Blanks the cells that say that there is no value.
fn clear_gaps(cells: &mut [Cell]) {
    let known = || cells.iter().filter(|cell| !cell.is_void() && !cell.is_unknown());
    let is_names = 2 * known().filter(|cell| cell.is_number() || cell.is_date()).count() < known().count().max(1)
        && !Answers::of(cells).are_results(cells);
    for cell in cells {
        if cell.is_void() || if is_names { NO_NAME.contains(&&*cell.text) } else { cell.is_unknown() } {
            cell.text.clear();
        }
    }
}

impl Log {
    /// `place` is the table that holds the source's keys, and `purpose` its name.
    pub fn read(source: &SheetSource, place: &Place, purpose: &str) -> Result<Log> {
        if let Some([pair, _]) = source.effects.first() {
            return Err(Error::at(&pair.place, "a log has no `effects`", "group by the column of names instead"));
        }
        let name = source.named_file(place)?;
        let lines = match source.open(name, purpose, MAX_LOG_BYTES)? {
            Opened::Text(lines) => lines,
            Opened::Workbook(saved) => {
                return Log::of(Sheet::of(saved, source, &name.place)?, source, 0..0, std::iter::empty());
            }
        };
        let row_number = |row: Option<&Vec<Cell>>| row.and_then(|row| row.first()).map_or(0, |cell| cell.row);
        let is_wanted =
            |row: &Result<Vec<Cell>>| row.as_ref().map_or(true, |row| source.wants_row(row_number(Some(row))));
        let mut all = lines.rows().filter(is_wanted);
        let mut rows = all.by_ref().take(END_ROWS).collect::<Result<Vec<_>>>()?;
        let (mut last_rows, mut count, mut cells) = (VecDeque::new(), rows.len(), 0);
        for row in all {
            let row = row?;
            (count, cells) = (count + 1, cells + row.len());
            if cells > MAX_LOG_CELLS {
                return Err(too_large(&name.place, MAX_LOG_CELLS));
            }
            last_rows.push_back(row);
            last_rows.drain(..last_rows.len().saturating_sub(END_ROWS));
        }
        let middle = lines.rows().filter(is_wanted).take(count - last_rows.len()).skip(rows.len());
        let gap = row_number(rows.last()) + 1..row_number(last_rows.front());
        rows.extend(last_rows);
        let log = Log::of(Sheet::of(lines.saved(rows), source, &name.place)?, source, gap, middle)?;
        Ok(Log { lines: Some(lines), ..log })
    }

    /// `middle` is the rows that the sheet lacks, whose numbers lie in `gap`.
    fn of(
        mut sheet: Sheet,
        source: &SheetSource,
        gap: Range<usize>,
        middle: impl Iterator<Item = Result<Vec<Cell>>>,
    ) -> Result<Log> {
        let mut table = sheet.named_table(source)?;
        let mut encoders = Vec::from_iter(table.columns.iter().map(|_| Encoder::default()));
        let mut file_rows = Vec::new();
        let add_own = |encoders: &mut [Encoder], file_rows: &mut Vec<u32>, columns: &[Column], rows: Range<usize>| {
            file_rows.extend(columns[0].cells[rows.clone()].iter().map(|cell| cell.row as u32));
            for (encoder, column) in encoders.iter_mut().zip(columns) {
                column.cells[rows.clone()].iter().for_each(|cell| encoder.add(cell.clone()));
            }
        };
        let body = table.first_called_total();
        let before = table.columns[0].cells[..body].partition_point(|cell| cell.row < gap.start);
        add_own(&mut encoders, &mut file_rows, &table.columns, 0..before);
        let last_head = sheet.rows[0].iter().rfind(|head| !head.is_blank()).map_or(0, |head| head.column);
        let keeps_blanks = sheet.rows[..=body].iter().all(|row| row.len() >= sheet.rows[0].len());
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
            file_rows.push(last.row as u32);
            for (encoder, column) in encoders.iter_mut().zip(&table.columns) {
                encoder.add(row.get_mut(column.head.column).map_or_else(|| last.clone(), std::mem::take));
            }
        }
        add_own(&mut encoders, &mut file_rows, &table.columns, before..body);
        table.drop_totals(&sheet, |table, index| encoders[index].tally(&sheet, table.columns[index].head.column))?;
        let end = table.columns[0].cells.len();
        add_own(&mut encoders, &mut file_rows, &table.columns, body..end);
        // The sheet alone could not tell totals, since it lacks the middle rows.
        sheet.rows.truncate(end + 1);
        sheet.totals = Some(false);

        let columns = encoders.into_iter().zip(table.columns).map(|(encoder, column)| encoder.finish(column));
        let mut log = Log { columns: columns.collect(), notes: table.notes, sheet, file_rows, lines: None };
        for (name, words) in &source.words {
            let index = log.position(name).map_err(|problem| problem.at(&words.key))?;
            translate(&mut log.columns[index].distinct.cells, words);
        }
        log.columns.iter_mut().for_each(|column| clear_gaps(&mut column.distinct.cells));
        log.sheet.convention = log.sheet.convention.settled_by(log.columns.iter().flat_map(|it| &it.distinct.cells));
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

    /// By code. A result is a score of 1, ½ or 0.
    pub fn values(&self, column: &LogColumn) -> Result<Vec<Value>> {
        let (cells, answers) = (&column.distinct.cells, Answers::of(&column.distinct.cells));
        let all = |test: &dyn Fn(&Cell) -> bool| cells.iter().all(|cell| cell.is_blank() || test(cell));
        let is_plain = all(&Cell::is_number) || all(&|cell| answers.flag(&cell.text).is_some());
        if is_plain || !all(&|cell| answers.result(&cell.text).is_some()) {
            return self.sheet.values(&column.distinct);
        }
        let score = |result: Ordering| Fraction::ratio(result as i128 + 1, 2);
        Ok(cells.iter().map(|cell| answers.result(&cell.text).map(score).into()).collect())
    }

    /// By code, for a formula that compares the column with some words. A cell that means one of them is spelt like it.
    pub fn values_against(&self, column: &LogColumn, words: &[String]) -> Result<Vec<Value>> {
        let (cells, answers) = (&column.distinct.cells, Answers::of(&column.distinct.cells));
        if words.is_empty() || cells.iter().all(|cell| cell.is_blank() || cell.is_number()) {
            return self.values(column);
        }
        let are_results = answers.are_results(cells);
        let spell = |cell: &Cell| {
            let result = answers.result(&cell.text).filter(|_| are_results);
            let is_same =
                |word: &&String| fold(word) == fold(&cell.text) || result.is_some() && answers.result(word) == result;
            let word = words.iter().find(|word| **word == cell.text).or_else(|| words.iter().find(is_same));
            (!cell.is_blank()).then(|| Value::from(word.unwrap_or(&cell.text).as_str())).into()
        };
        Ok(cells.iter().map(spell).collect())
    }

    /// The error at one row's own cell of a column.
    pub fn error(&self, column: &LogColumn, row: usize, cause: &str, hint: &str) -> Error {
        let at = (self.file_rows[row] as usize, column.distinct.head.column);
        let sampled = self.sheet.rows.iter().flatten().cloned();
        let mut cells = sampled.chain(self.lines.iter().flat_map(Lines::rows).flatten().flatten());
        let cell = cells.find(|cell| (cell.row, cell.column) == at);
        self.sheet.error(cell.as_ref().unwrap_or(column.cell(row)), cause, hint)
    }
}

impl LogColumn {
    /// One that is like a row's own.
    pub fn cell(&self, row: usize) -> &Cell {
        &self.distinct.cells[self.codes[row] as usize]
    }
}
