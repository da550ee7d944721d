//! Spreadsheets as people save them, read into grids and tables.

mod delimited;
mod grid;
mod heads;
mod log;
mod looks;
mod names;
mod number;
mod records;
mod slips;
mod table;
mod trim;
mod workbook;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use grid::{Grid, GridHints};
pub use log::{Log, LogColumn};
pub use names::{Label, fold};
pub use table::{Column, Table};

use crate::source::{Error, File, Place, Placed, Problem, Result, read_bytes};
use number::{Convention, DecimalMark};

const MAX_CELLS: usize = 2_000_000;

/// Where a sheet is, and how to read it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct SheetSource {
    /// A CSV, TSV, xlsx, ods, JSON or YAML file.
    pub file: Option<Placed<String>>,
    /// The worksheet of a workbook: the first that holds anything, by default. In JSON or YAML, the key that holds the rows.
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
    /// The heads, for a table that has no row of them.
    pub heads: Option<Placed<Vec<String>>>,
    /// By column, what the sheet's own words stand for, as in `target = { AllEnemies = "all" }`.
    #[serde(default)]
    pub words: IndexMap<String, Placed<IndexMap<String, String>>>,
    /// Pairs of columns, of which one names an effect and the other holds its amount. Each name becomes a column.
    #[serde(default)]
    pub effects: Vec<[Placed<String>; 2]>,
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

    pub fn is_number(&self) -> bool {
        number::looks_numeric(self)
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
    separator: Option<u8>,
    pub notes: Vec<String>,
}

fn too_large(place: &Place) -> Error {
    Error::at(place, format!("this sheet is past the limit of {MAX_CELLS} cells"), "delete what is outside the table")
}

/// A file's rows as they were saved.
struct Saved {
    file: Arc<File>,
    rows: Vec<Vec<Cell>>,
    separator: Option<u8>,
    /// Whether things may stand round the table, as they do in what people lay out.
    is_laid_out: bool,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    Delimited,
    Xlsx,
    Ods,
    Json,
    JsonLines,
    Yaml,
}

impl SheetSource {
    /// `place` is the table that holds the source's keys.
    fn named_file(&self, place: &Place) -> Result<(PathBuf, &Place, FileType)> {
        let name = self.file.as_ref();
        let name = name.ok_or_else(|| Error::at(place, "the key `file` is missing", "add `file = \"sheet.csv\"`"))?;
        let path = name.place.resolve(name);
        let file_type = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "xlsx" | "xlsm" => FileType::Xlsx,
            "ods" => FileType::Ods,
            "json" => FileType::Json,
            "jsonl" | "ndjson" => FileType::JsonLines,
            "yaml" | "yml" => FileType::Yaml,
            other @ ("xls" | "xlsb" | "numbers") => {
                let cause = format!("`.{other}` files cannot be read");
                return Err(Error::at(&name.place, cause, "save it as xlsx or CSV"));
            }
            _ => FileType::Delimited,
        };
        Ok((path, &name.place, file_type))
    }

    fn decode(&self, path: &Path, bytes: &[u8], place: &Place) -> Result<Arc<File>> {
        let encoding = self.encoding.as_ref().map_or(Ok(encoding_rs::UTF_8), |name| {
            encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                let hint = "use a name such as `gbk`, `big5`, `shift_jis`, `windows-1252` or `utf-16le`";
                Error::at(&name.place, format!("unknown encoding `{}`", name.value), hint)
            })
        })?;
        let hint = "name the file's encoding, as in `encoding = \"gbk\"` for Chinese Excel or `\"windows-1252\"` for Western; or save it as UTF-8";
        let file = File::decode(path, bytes, encoding, hint)?;
        if file.text.contains('\0') {
            return Err(Error::at(place, format!("`{}` is not {} text", path.display(), encoding.name()), hint));
        }
        Ok(file)
    }
}

impl Sheet {
    /// `place` is the table that holds the source's keys.
    pub fn read(source: &SheetSource, place: &Place) -> Result<Sheet> {
        let (path, place, file_type) = source.named_file(place)?;
        let bytes = read_bytes(&path, Some(place))?;
        let saved = match file_type {
            FileType::Xlsx | FileType::Ods => workbook::read(&path, &bytes, file_type, source, place)?,
            FileType::Delimited => delimited::read(source.decode(&path, &bytes, place)?, source, place)?,
            _ => records::read(&source.decode(&path, &bytes, place)?, file_type, source, place)?,
        };
        Sheet::of(saved, source, place)
    }

    fn of(saved: Saved, source: &SheetSource, place: &Place) -> Result<Sheet> {
        let Saved { file, mut rows, separator, is_laid_out, mut notes } = saved;
        if is_laid_out {
            rows = trim::trim(rows, source.first_row, source.heads.is_some());
        }
        match &source.heads {
            Some(heads) => heads::supply(&mut rows, heads)?,
            None if is_laid_out => notes.extend(heads::drop_annotations(&mut rows)),
            None => {}
        }
        for name in &source.ignore {
            let heads = || rows.iter().take(1).flatten().map(|head| &head.text);
            let found = heads().position(|head| fold(head) == fold(name));
            let column = found.ok_or_else(|| Problem::unknown("column", name, heads()).at(&name.place))?;
            trim::keep_columns(&mut rows, |index| index != column);
        }
        if rows.is_empty() {
            return Err(Error::at(place, format!("`{}` holds no table", file.path.display()), "check the file"));
        }
        let convention = Convention::of(rows.iter().flatten(), source.decimal, separator);
        let mut sheet = Sheet { file, rows, convention, separator, notes };
        if let Some(cell) = sheet.possible_pairs().filter(|_| source.decimal.is_none()) {
            let (text, address) = (&cell.text, cell.address());
            let note =
                format!("Commas in cells such as `{text}` ({address}) were read as decimal marks, not as lists.");
            sheet.notes.push(note);
        }
        Ok(sheet)
    }

    /// The first row, which may or may not be heads.
    pub fn top(&self) -> &[Cell] {
        &self.rows[0]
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
