//! xlsx and ods files. Errors point into a copy of the worksheet as text, with a line for each row.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::Path;

use calamine::{Data, DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Xlsx};

use super::looks::Looks;
use super::slips::STORED_DATE;
use super::{Cell, FileType, MAX_CELLS, Saved, SheetSource, too_large};
use crate::source::{Error, File, Fraction, Place, Problem, Result};

const MAX_ROWS: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 64 << 20;
const MOST_NAMED_ROWS: usize = 10;
/// The ids of the two formats with a per cent sign that every workbook has.
const PERCENT_FORMATS: [u32; 2] = [9, 10];

/// By row and column.
pub(super) type Filled = BTreeMap<(usize, usize), Cell>;

fn unreadable(error: impl std::fmt::Display, place: &Place) -> Error {
    Error::at(
        place,
        format!("this is not a workbook that can be read: {error}"),
        "save it again as xlsx, with no password",
    )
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
            Data::DateTime(date) => format!("{STORED_DATE} ({})", date.as_f64()),
            other => other.to_string(),
        });
        self.text_bytes += text.len();
        if self.cells.len() == MAX_CELLS || row >= MAX_ROWS || self.text_bytes > MAX_TEXT_BYTES {
            return Err(too_large(self.place));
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
        fn used<T: calamine::CellType>(range: &calamine::Range<T>) -> impl Iterator<Item = ((usize, usize), &T)> {
            let (top, left) = range.start().unwrap_or_default();
            range.used_cells().map(move |(row, column, value)| ((row + top as usize, column + left as usize), value))
        }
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

    /// Makes each cell hold what people see in it. Gives a note on any hidden rows.
    fn apply(&mut self, looks: &Looks) -> Result<Option<String>> {
        for at in &looks.percentages {
            let Some(cell) = self.cells.get_mut(at).filter(|cell| cell.is_stored_number) else { continue };
            if let Some(share) = Fraction::from_decimal(&cell.text) {
                cell.text = format!("{}%", (&share * &100.into()).to_plain());
            }
        }
        let mut copies = 0;
        for [first, last] in &looks.merged {
            let Some(cell) = self.cells.get(first).cloned() else { continue };
            // Text that is merged across is a title, and no value of each column.
            let columns = first.1..=if cell.is_stored_number { last.1 } else { first.1 };
            for at in (first.0..=last.0).flat_map(|row| columns.clone().map(move |column| (row, column))) {
                copies += 1 + cell.text.len() / 32;
                if copies > MAX_CELLS {
                    return Err(too_large(self.place));
                }
                // So is text at the very top, which may be a head that is two rows high.
                let is_top = !cell.is_stored_number && self.cells.keys().next().is_some_and(|top| top.0 == first.0);
                if !is_top && at != *first {
                    self.cells.insert(at, cell.clone());
                }
            }
        }
        let is_filled = |row: &&usize| self.cells.range((**row, 0)..(**row + 1, 0)).next().is_some();
        let hidden = Vec::from_iter(looks.hidden_rows.iter().filter(is_filled).map(|row| (row + 1).to_string()));
        let more = if hidden.len() > MOST_NAMED_ROWS { " and more" } else { "" };
        let named = hidden[..hidden.len().min(MOST_NAMED_ROWS)].join(", ");
        Ok((!hidden.is_empty()).then(|| format!("These rows are hidden, and were read all the same: {named}{more}.")))
    }
}

pub(super) fn read(
    path: &Path,
    bytes: &[u8],
    file_type: FileType,
    source: &SheetSource,
    place: &Place,
) -> Result<Saved> {
    let mut workbook = match file_type {
        FileType::Ods => Sheets::Ods(Ods::new(Cursor::new(bytes)).map_err(|error| unreadable(error, place))?),
        _ => Sheets::Xlsx(Xlsx::new(Cursor::new(bytes)).map_err(|error| unreadable(error, place))?),
    };
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible || source.sheet.is_some());
    let mut names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &source.sheet {
        let found = names.iter().find(|name| super::fold(name) == super::fold(wanted)).cloned();
        names = vec![found.ok_or_else(|| Problem::unknown("worksheet", wanted, &names).at(&wanted.place))?];
    }
    for (index, name) in names.iter().enumerate() {
        let mut sheet = Worksheet { name, place, cells: Filled::new(), text_bytes: 0 };
        let looks = match &mut workbook {
            Sheets::Xlsx(workbook) => sheet.read_xlsx(workbook, bytes)?,
            Sheets::Ods(workbook) => sheet.read_ods(workbook, bytes)?,
            _ => Looks::default(),
        };
        if !sheet.cells.is_empty() {
            let note = format!("The worksheet `{name}` was read; `sheet = \"...\"` picks another.");
            let notes = (index + 1 < names.len()).then_some(note).into_iter().chain(sheet.apply(&looks)?).collect();
            return lay_out(path, sheet.cells, notes, place);
        }
    }
    lay_out(path, Filled::new(), Vec::new(), place)
}

pub(super) fn lay_out(path: &Path, mut cells: Filled, notes: Vec<String>, place: &Place) -> Result<Saved> {
    let (rows, columns): (BTreeSet<usize>, BTreeSet<usize>) = cells.keys().copied().unzip();
    if rows.len() * columns.len() > MAX_CELLS {
        return Err(too_large(place));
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
    Ok(Saved { file: File::new(path, text), rows: table, separator: None, is_laid_out: true, notes })
}
