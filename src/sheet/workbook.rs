//! xlsx and ods files. Errors point into a copy of the worksheet as text, with a line for each row.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::Path;

use calamine::{Data, DataRef, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Sheets, Xlsx};

use super::looks::Looks;
use super::{Cell, Contents, FileType, MAX_CELLS, Saved, SheetSource, fold, too_large};
use crate::source::{Error, File, Fraction, Place, Problem, Result};

const MAX_ROWS: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 64 << 20;
/// A worksheet's first cells show whether it holds a table.
const PEEKED_CELLS: usize = 2000;
const MOST_NAMED_ROWS: usize = 10;
/// The ids of the two formats with a per cent sign that every workbook has.
const PERCENT_FORMATS: [u32; 2] = [9, 10];

/// By row and column.
type Filled = BTreeMap<(usize, usize), Cell>;

fn unreadable(error: impl std::fmt::Display, place: &Place) -> Error {
    Error::at(
        place,
        format!("this is not a workbook that can be read: {error}"),
        "save it again as xlsx, with no password",
    )
}

/// As in `2025-03-07`, `2025-03-07 14:30:00` or, for a time or a duration, `14:30:00`.
fn date_text(stored: &ExcelDateTime) -> String {
    let seconds = (stored.as_f64() * 86_400.0).round() as i64;
    if stored.is_duration() || stored.as_f64() < 1.0 {
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = stored.to_ymd_hms_milli();
    format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}").replace(" 00:00:00", "")
}

fn used<T: calamine::CellType>(range: &calamine::Range<T>) -> impl Iterator<Item = ((usize, usize), &T)> {
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().map(move |(row, column, value)| ((row + top as usize, column + left as usize), value))
}

/// How many of a worksheet's first rows hold anything, and how many hold two cells or more.
fn peek(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> [usize; 2] {
    let rows: Vec<usize> = match workbook {
        Sheets::Xlsx(workbook) => workbook.worksheet_cells_reader(name).map_or(Vec::new(), |mut reader| {
            let cells = std::iter::from_fn(|| reader.next_cell().ok()?).filter(|it| *it.get_value() != DataRef::Empty);
            cells.take(PEEKED_CELLS).map(|cell| cell.get_position().0 as usize).collect()
        }),
        other => other.worksheet_range(name).map_or(Vec::new(), |all| used(&all).map(|(at, _)| at.0).collect()),
    };
    [1, 2].map(|least| rows.chunk_by(usize::eq).filter(|row| row.len() >= least).count())
}

/// A worksheet as it is read.
struct Worksheet<'a> {
    name: &'a str,
    place: &'a Place,
    cells: Filled,
    text_bytes: usize,
}

impl Worksheet<'_> {
    fn add(&mut self, (row, column): (usize, usize), data: Data) -> Result<()> {
        let is_stored_number = matches!(data, Data::Float(_) | Data::Int(_));
        let text = super::names::tidy(&match data {
            // A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3 there.
            Data::Float(real) => format!("{real:.14e}").parse().unwrap_or(real).to_string(),
            Data::DateTime(date) => date_text(&date),
            Data::DateTimeIso(date) => date.replace('T', " ").replace(" 00:00:00", ""),
            other => other.to_string(),
        });
        self.text_bytes += text.len();
        if self.cells.len() == MAX_CELLS || row >= MAX_ROWS || self.text_bytes > MAX_TEXT_BYTES {
            return Err(too_large(self.place, MAX_CELLS));
        }
        let cell = Cell { text, is_stored_number, row, column, span: 0..0 };
        self.cells.extend((!cell.is_blank()).then_some(((row, column), cell)));
        Ok(())
    }

    fn uncomputed(&self, (row, column): (usize, usize)) -> Error {
        let address = Cell { row, column, ..Cell::default() }.address();
        let cause = format!("cell {address} of `{}` has a formula that was never computed", self.name);
        Error::at(self.place, cause, "open the workbook in a spreadsheet program, and save it")
    }

    fn read_xlsx(&mut self, workbook: &mut Xlsx<Cursor<&[u8]>>, bytes: &[u8]) -> Result<Looks> {
        let (name, place) = (self.name, self.place);
        let broken = |error| unreadable(error, place);
        // An unusual layout of the archive costs only the looks.
        let mut looks = Looks::of_xlsx(bytes, name).unwrap_or_default();
        let (mut zeroed, mut has_results) = (None, false);
        let mut reader = workbook.worksheet_cells_reader(name).map_err(broken)?;
        while let Some(stored) = reader.next_cell_with_formula().map_err(broken)? {
            let at = (stored.pos.0 as usize, stored.pos.1 as usize);
            match (&stored.formula, &stored.value) {
                (Some(_), DataRef::Empty) => return Err(self.uncomputed(at)),
                (Some(_), DataRef::Float(0.0) | DataRef::Int(0)) => zeroed = zeroed.or(Some(at)),
                (formula, _) => has_results |= formula.is_some(),
            }
            self.add(at, stored.value.into())?;
        }
        drop(reader);
        // Programs that compute nothing store 0 for every formula.
        if let Some(at) = zeroed.filter(|_| looks.awaits_computing && !has_results) {
            return Err(self.uncomputed(at));
        }
        let merged = workbook.merge_cells_by_sheet_name(name).map_err(broken)?.into_iter();
        looks.merged.extend(merged.map(|it| [it.start, it.end].map(|(row, column)| (row as usize, column as usize))));
        let mut reader = workbook.worksheet_cells_reader(name).map_err(broken)?;
        while let Some((row, column, style)) = reader.next_style_id().map_err(broken)? {
            let is_percent = reader.styles()[style].number_format.as_ref().is_some_and(|format| {
                let is_literal = format.format_code.contains("\\%") || format.format_code.contains("%\"");
                format.format_code.contains('%') && !is_literal
                    || format.format_id.is_some_and(|id| PERCENT_FORMATS.contains(&id))
            });
            let at = (row as usize, column as usize);
            looks.percentages.extend((is_percent && self.cells.contains_key(&at)).then_some(at));
        }
        Ok(looks)
    }

    fn read_ods(&mut self, workbook: &mut Ods<Cursor<&[u8]>>, bytes: &[u8]) -> Result<Looks> {
        let (name, place) = (self.name, self.place);
        let values = workbook.worksheet_range(name).map_err(|error| unreadable(error, place))?;
        used(&values).try_for_each(|(at, data)| self.add(at, data.clone()))?;
        let formulas = workbook.worksheet_formula(name).map_err(|error| unreadable(error, place))?;
        // A formula that can give empty text may have done so.
        match used(&formulas).find(|(at, formula)| !self.cells.contains_key(at) && !formula.contains("\"\"")) {
            Some((at, _)) => Err(self.uncomputed(at)),
            None => Looks::of_ods(bytes, name).map_err(|error| unreadable(error, place)),
        }
    }

    /// Puts a merged cell's value in each row and column that it covers, if that has any value of its own.
    fn fill_merged(&mut self, merged: &[[(usize, usize); 2]]) -> Result<()> {
        let (rows, columns): (BTreeSet<usize>, BTreeSet<usize>) = self.cells.keys().copied().unzip();
        // Text that has its row to itself is a title or a footnote, and so is the top row's, which may head several heads.
        let is_caption = |first: &(usize, usize), cell: &Cell| {
            let is_alone = self.cells.range((first.0, 0)..(first.0 + 1, 0)).nth(1).is_none();
            !cell.is_stored_number && (is_alone || rows.first() == Some(&first.0))
        };
        let mut copies = Vec::new();
        let mut size = 0;
        for [first, last] in merged.iter().filter(|[first, last]| first.0 <= last.0 && first.1 <= last.1) {
            let Some(cell) = self.cells.get(first).filter(|cell| !is_caption(first, cell)) else { continue };
            for row in rows.range(first.0..=last.0) {
                for column in columns.range(first.1..=last.1) {
                    size += 1 + cell.text.len() / 32;
                    if size > MAX_CELLS {
                        return Err(too_large(self.place, MAX_CELLS));
                    }
                    copies.push(((*row, *column), cell.clone()));
                }
            }
        }
        self.cells.extend(copies);
        Ok(())
    }

    /// Makes each cell hold what people see in it. Gives a note on any hidden rows.
    fn apply(&mut self, looks: &Looks) -> Result<Option<String>> {
        for at in &looks.percentages {
            let Some(cell) = self.cells.get_mut(at).filter(|cell| cell.is_stored_number) else { continue };
            if let Some(share) = Fraction::from_decimal(&cell.text) {
                cell.text = format!("{}%", (&share * &100.into()).to_plain());
            }
        }
        self.fill_merged(&looks.merged)?;
        let is_filled = |row: &&usize| self.cells.range((**row, 0)..(**row + 1, 0)).next().is_some();
        let hidden = Vec::from_iter(looks.hidden_rows.iter().filter(is_filled).map(|row| (row + 1).to_string()));
        let more = if hidden.len() > MOST_NAMED_ROWS { " and more" } else { "" };
        let named = hidden[..hidden.len().min(MOST_NAMED_ROWS)].join(", ");
        Ok((!hidden.is_empty()).then(|| format!("These rows are hidden, and were read all the same: {named}{more}.")))
    }
}

/// The worksheets that may be meant, from the likeliest.
fn candidates(workbook: &mut Sheets<Cursor<&[u8]>>, source: &SheetSource, purpose: &str) -> Result<Vec<String>> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible || source.sheet.is_some());
    let names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &source.sheet {
        let found = names.iter().find(|name| fold(name) == fold(wanted)).cloned();
        return Ok(vec![found.ok_or_else(|| Problem::unknown("worksheet", wanted, &names).at(&wanted.place))?]);
    }
    let mut peeked = Vec::from_iter(names.into_iter().map(|name| (peek(workbook, &name), name)));
    let has_table = peeked.iter().any(|([_, wide], _)| *wide > 1);
    peeked.retain(|([filled, wide], _)| if has_table { *wide > 1 } else { *filled > 0 });
    peeked.sort_by_key(|(_, name)| fold(name) != fold(purpose));
    Ok(peeked.into_iter().map(|(_, name)| name).collect())
}

pub(super) fn read(path: &Path, bytes: &[u8], source: &SheetSource, place: &Place, purpose: &str) -> Result<Saved> {
    let mut workbook = match FileType::of(path) {
        FileType::Ods => Sheets::Ods(Ods::new(Cursor::new(bytes)).map_err(|error| unreadable(error, place))?),
        _ => Sheets::Xlsx(Xlsx::new(Cursor::new(bytes)).map_err(|error| unreadable(error, place))?),
    };
    let contents = Contents { parts: candidates(&mut workbook, source, purpose)?, ..Contents::default() };
    let Some(name) = contents.parts.first() else { return lay_out(path, Filled::new(), Vec::new(), place) };
    let mut sheet = Worksheet { name, place, cells: Filled::new(), text_bytes: 0 };
    let looks = match &mut workbook {
        Sheets::Xlsx(workbook) => sheet.read_xlsx(workbook, bytes),
        Sheets::Ods(workbook) => sheet.read_ods(workbook, bytes),
        _ => Ok(Looks::default()),
    };
    let notes = sheet.apply(&looks.map_err(|error| error.context(contents.choice().unwrap_or_default()))?)?;
    let saved = lay_out(path, sheet.cells, notes.into_iter().collect(), place)?;
    Ok(Saved { contents, ..saved })
}

fn lay_out(path: &Path, mut cells: Filled, notes: Vec<String>, place: &Place) -> Result<Saved> {
    let (rows, columns): (BTreeSet<usize>, BTreeSet<usize>) = cells.keys().copied().unzip();
    if rows.len() * columns.len() > MAX_CELLS {
        return Err(too_large(place, MAX_CELLS));
    }
    let (mut text, mut table, mut line) = (String::new(), Vec::new(), 0);
    for row in rows {
        text += &"\n".repeat(row - std::mem::replace(&mut line, row));
        let in_line = |&column: &usize| {
            let (cell, start) = (cells.remove(&(row, column)).unwrap_or_default(), text.len());
            text += &cell.text.replace('\n', " ");
            let span = start..text.len();
            text += " | ";
            Cell { row, column, span, ..cell }
        };
        table.push(columns.iter().map(in_line).collect());
    }
    Ok(Saved {
        file: File::new(path, text),
        rows: table,
        separator: None,
        is_laid_out: true,
        contents: Contents::default(),
        notes,
    })
}
