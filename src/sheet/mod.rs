//! Spreadsheets as people save them, read into grids and tables.

mod delimited;
mod grid;
mod names;
mod number;
mod table;
mod trim;
mod workbook;

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use grid::GridHints;
pub use names::{Label, fold};
pub use table::{Column, Table};

use crate::source::{Error, File, Place, Placed, Problem, Result, read_bytes};
use number::{Convention, DecimalMark};

const MAX_CELLS: usize = 2_000_000;

/// Where a sheet is, and how to read it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct SheetSource {
    /// A CSV, TSV or xlsx file.
    pub file: Option<Placed<String>>,
    /// The worksheet of an xlsx file: the first that holds anything, by default.
    pub sheet: Option<Placed<String>>,
    /// Such as `gbk`, for a text file that is not UTF-8 and has no byte order mark.
    pub encoding: Option<Placed<String>>,
    /// The character between cells. By default it is whichever of tab, `;`, `|` and `,` fits the rows.
    pub separator: Option<Placed<char>>,
    /// The decimal mark, where the sheet leaves that open, as `1,234` does.
    pub decimal: Option<DecimalMark>,
    /// The row at which the table starts, from 1. By default, titles above it are found and skipped.
    pub first_row: Option<usize>,
    /// For a table: your name for a column, and its head in the sheet, as in `cost = "费用"`.
    #[serde(default)]
    pub columns: IndexMap<String, Placed<String>>,
    /// Heads of columns to skip.
    #[serde(default)]
    pub ignore: Vec<Placed<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Cell {
    /// Without the space round it.
    pub text: String,
    /// Whether a workbook stored it as a number, so that its point is a decimal point.
    is_stored_number: bool,
    /// Both count from 0, in the file as it was saved.
    row: usize,
    column: usize,
    span: Range<usize>,
}

impl Cell {
    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// As a spreadsheet names it, like `C4`.
    pub fn address(&self) -> String {
        let places = std::iter::successors(Some(self.column), |column| (column / 26).checked_sub(1));
        let letters: Vec<char> = places.map(|column| char::from(b'A' + (column % 26) as u8)).collect();
        format!("{}{}", letters.iter().rev().collect::<String>(), self.row + 1)
    }
}

/// The cells of the table itself, without titles, comments, or empty rows and columns.
#[derive(Clone)]
pub struct Sheet {
    file: Arc<File>,
    /// There is at least one. A row that was saved short stays short.
    rows: Vec<Vec<Cell>>,
    convention: Convention,
    pub notes: Vec<String>,
}

fn too_large(place: &Place) -> Error {
    Error::at(place, format!("this sheet is past the limit of {MAX_CELLS} cells"), "delete what is outside the table")
}

impl Sheet {
    /// `place` is the table that holds the source's keys.
    pub fn read(source: &SheetSource, place: &Place) -> Result<Sheet> {
        let name = source.file.as_ref();
        let name = name.ok_or_else(|| Error::at(place, "the key `file` is missing", "add `file = \"sheet.csv\"`"))?;
        let path = name.place.resolve(name);
        let bytes = read_bytes(&path, Some(&name.place))?;
        let (mut notes, mut separator) = (Vec::new(), None);
        let (file, rows) = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "xlsx" | "xlsm" => workbook::read(&path, bytes, source, &name.place, &mut notes)?,
            other @ ("xls" | "xlsb" | "ods" | "numbers") => {
                let cause = format!("`.{other}` files cannot be read");
                return Err(Error::at(&name.place, cause, "save it as xlsx or CSV"));
            }
            _ => delimited::read(&path, &bytes, source, &name.place, &mut separator)?,
        };
        let mut rows = trim::trim(rows, source.first_row);
        for name in &source.ignore {
            let heads = || rows.iter().take(1).flatten().map(|head| &head.text);
            let found = heads().position(|head| fold(head) == fold(name));
            let column = found.ok_or_else(|| Problem::unknown("column", name, heads()).at(&name.place))?;
            trim::keep_columns(&mut rows, |index| index != column);
        }
        if rows.is_empty() {
            return Err(Error::at(&name.place, format!("`{}` holds no table", path.display()), "check the file"));
        }
        let convention = Convention::of(rows.iter().flatten(), source.decimal, separator);
        Ok(Sheet { file, rows, convention, notes })
    }

    pub fn place(&self, cell: &Cell) -> Place {
        Place::new(&self.file, cell.span.clone())
    }

    pub fn error(&self, cell: &Cell, cause: impl std::fmt::Display, hint: impl Into<String>) -> Error {
        Error::at(&self.place(cell), format!("cell {}: {cause}", cell.address()), hint)
    }

    /// Refuses a row with a value to the right of the table.
    fn refuse_overhang(&self, row: &[Cell], width: usize) -> Result<()> {
        row.iter().skip(width).find(|cell| !cell.is_blank()).map_or(Ok(()), |cell| {
            let cause = format!("the row `{}` is too long: `{}` stands under no column", row[0].text, cell.text);
            Err(self.error(
                cell,
                cause,
                "look for a cell too many, or a separator inside one; or give the column a head",
            ))
        })
    }
}
