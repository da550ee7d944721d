//! xlsx files. Errors point into a copy of the worksheet as text, with a line for each row.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::{Cell, MAX_CELLS, SheetSource, too_large};
use crate::source::{Error, File, Place, Problem, Result};

const MAX_ROWS: usize = 1 << 20;
const MAX_TEXT_BYTES: usize = 64 << 20;

type Filled = BTreeMap<(usize, usize), Cell>;

fn unreadable(error: impl std::fmt::Display, place: &Place) -> Error {
    Error::at(
        place,
        format!("this is not a workbook that can be read: {error}"),
        "save it again as xlsx, with no password",
    )
}

fn filled_cells(workbook: &mut Xlsx<Cursor<Vec<u8>>>, name: &str, place: &Place) -> Result<Filled> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(|error| unreadable(error, place))?;
    let (mut cells, mut bytes) = (Filled::new(), 0);
    while let Some(stored) = reader.next_cell_with_formula().map_err(|error| unreadable(error, place))? {
        let mut cell = Cell { row: stored.pos.0 as usize, column: stored.pos.1 as usize, ..Cell::default() };
        cell.is_stored_number = matches!(stored.value, DataRef::Float(_) | DataRef::Int(_));
        cell.text = super::names::tidy(&match stored.value {
            DataRef::Empty if stored.formula.is_some() => {
                let cause = format!("cell {} of `{name}` has a formula that was never computed", cell.address());
                return Err(Error::at(place, cause, "open the workbook in a spreadsheet program, and save it"));
            }
            // A spreadsheet shows 15 digits, so 0.1 + 0.2 is 0.3 there.
            DataRef::Float(real) => format!("{real:.14e}").parse().unwrap_or(real).to_string(),
            DataRef::DateTime(date) => format!("a date ({})", date.as_f64()),
            other => calamine::Data::from(other).to_string(),
        });
        bytes += cell.text.len();
        if cells.len() == MAX_CELLS || cell.row >= MAX_ROWS || bytes > MAX_TEXT_BYTES {
            return Err(too_large(place));
        }
        cells.extend((!cell.is_blank()).then_some(((cell.row, cell.column), cell)));
    }
    Ok(cells)
}

pub fn read(
    path: &Path,
    bytes: Vec<u8>,
    source: &SheetSource,
    place: &Place,
    notes: &mut Vec<String>,
) -> Result<(Arc<File>, Vec<Vec<Cell>>)> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| unreadable(error, place))?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible || source.sheet.is_some());
    let mut names: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &source.sheet {
        let found = names.iter().find(|name| super::fold(name) == super::fold(wanted)).cloned();
        names = vec![found.ok_or_else(|| Problem::unknown("worksheet", wanted, &names).at(&wanted.place))?];
    }
    for (index, name) in names.iter().enumerate() {
        let cells = filled_cells(&mut workbook, name, place)?;
        if !cells.is_empty() {
            let note = format!("The worksheet `{name}` was read; `sheet = \"...\"` picks another.");
            notes.extend((index + 1 < names.len()).then_some(note));
            return lay_out(path, cells, place);
        }
    }
    Ok((File::new(path, ""), Vec::new()))
}

fn lay_out(path: &Path, mut cells: Filled, place: &Place) -> Result<(Arc<File>, Vec<Vec<Cell>>)> {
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
    Ok((File::new(path, text), table))
}
