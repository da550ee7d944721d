//! Spreadsheets as people save them, read into grids and tables.

mod answers;
mod delimited;
mod documents;
mod flatten;
mod footnotes;
pub mod glossary;
mod godot;
mod grid;
mod heads;
pub mod lists;
mod log;
mod looks;
mod names;
mod number;
mod records;
mod slips;
mod table;
mod totals;
mod trim;
mod workbook;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

pub use answers::Answers;
pub use grid::{Grid, GridHints};
pub use log::{Log, LogColumn};
pub use names::{Label, fold};
pub use records::record_files;
pub use table::{Column, Table};

use crate::source::{Error, File, MAX_FILE_BYTES, Place, Placed, Problem, Result, list_folder, read_bytes, read_up_to};
use delimited::{Dialect, Lines};
use number::{Convention, DecimalMark};

const MAX_CELLS: usize = 2_000_000;
const MAX_LOG_CELLS: usize = 50_000_000;
pub const MAX_LOG_BYTES: u64 = 256 << 20;

/// Where a sheet is, and how to read it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct SheetSource {
    /// A CSV, TSV, xlsx, ods, JSON or YAML file, or a folder with a JSON, YAML or Godot `.tres` file for each row.
    pub file: Option<Placed<String>>,
    /// The worksheet of a workbook. By default it is the one named like this table, or else the first that holds a table.
    /// In JSON or YAML, the key that holds the rows, which may be a list inside each record. `common+rare` joins two.
    pub sheet: Option<Placed<String>>,
    /// Such as `gbk`, for a text file that is not UTF-8 and has no byte order mark.
    pub encoding: Option<Placed<String>>,
    /// The character between cells. By default it is whichever of tab, `;`, `|` and `,` fits the rows.
    pub separator: Option<Placed<char>>,
    /// The decimal mark, where the sheet leaves that open, as `1,234` does.
    pub decimal: Option<DecimalMark>,
    /// A cell such as `12/4` is one number divided by another, where the sheet leaves that open.
    #[serde(default)]
    pub fractions: bool,
    /// The row at which the table starts, from 1. By default, titles above it are found and skipped.
    pub first_row: Option<usize>,
    /// The row at which it ends. By default, a footnote under it is found and skipped.
    pub last_row: Option<usize>,
    /// Whether a last row or column with a name such as `Total` or `Mean` is left out. By default it is if its numbers are the totals.
    pub totals: Option<bool>,
    /// For a table: your name for a column, and its head in the sheet, as in `cost = "费用"`.
    #[serde(default)]
    pub columns: IndexMap<String, Placed<String>>,
    /// Heads of columns to skip, unless `columns` names them.
    #[serde(default)]
    pub ignore: Vec<Placed<String>>,
    /// What becomes of a row with no name: `number` calls it `row 12`, and `skip` leaves it out. By default it is an error.
    pub unnamed: Option<Unnamed>,
    /// The heads, for a table that has no row of them.
    pub heads: Option<Placed<Vec<String>>>,
    /// By column, what the sheet's own words stand for, as in `target = { AllEnemies = "all" }`.
    #[serde(default)]
    pub words: IndexMap<String, Placed<IndexMap<String, String>>>,
    /// Pairs of columns, of which one names an effect and the other holds its amount. Each name becomes a column.
    #[serde(default)]
    pub effects: Vec<[Placed<String>; 2]>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unnamed {
    Number,
    Skip,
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

    /// Blank, or a dash for "none".
    pub fn is_void(&self) -> bool {
        matches!(self.text.as_str(), "" | "-" | "–" | "—" | "−")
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

/// What else a file holds.
#[derive(Clone, Default)]
pub struct Contents {
    /// The worksheets or keys that hold tables, where `sheet` named none. The first is the one that was read.
    pub parts: Vec<String>,
    /// The keys under which its records have lists of records.
    pub lists: Vec<String>,
    /// Whether several parts can be read as one table.
    pub can_join: bool,
    /// Whether a blank stands for a default that is written elsewhere.
    lacks_defaults: bool,
}

impl Contents {
    /// For whoever expected another part.
    fn choice(&self) -> Option<String> {
        let (read, others) = self.parts.split_first().filter(|(_, others)| !others.is_empty())?;
        Some(format!("`{read}` was read; `sheet = \"...\"` picks another of: {}.", others.join(", ")))
    }
}

/// The cells of the table itself, without titles, comments, or empty rows and columns.
#[derive(Clone)]
pub struct Sheet {
    file: Arc<File>,
    /// There is at least one. A row that was saved short stays short.
    rows: Vec<Vec<Cell>>,
    convention: Convention,
    totals: Option<bool>,
    pub contents: Contents,
    pub notes: Vec<String>,
}

fn too_large(place: &Place, limit: usize) -> Error {
    Error::at(place, format!("this sheet is past the limit of {limit} cells"), "delete the columns that are not needed")
}

/// A file's rows as they were saved.
struct Saved {
    file: Arc<File>,
    rows: Vec<Vec<Cell>>,
    separator: Option<u8>,
    /// Whether things may stand round the table, as they do in what people lay out.
    is_laid_out: bool,
    contents: Contents,
    notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum FileType {
    Delimited,
    Tabbed,
    Xlsx,
    Ods,
    OtherWorkbook,
    Json,
    /// JSON in which each document is a record.
    Records,
    Yaml,
    Godot,
}

impl FileType {
    fn of(path: &Path) -> FileType {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "tsv" | "tab" => FileType::Tabbed,
            "xlsx" | "xlsm" => FileType::Xlsx,
            "ods" => FileType::Ods,
            "xls" | "xlsb" | "numbers" => FileType::OtherWorkbook,
            "json" => FileType::Json,
            "jsonl" | "ndjson" | "run" => FileType::Records,
            "yaml" | "yml" => FileType::Yaml,
            "tres" => FileType::Godot,
            _ => FileType::Delimited,
        }
    }
}

/// A table that is text can be read a row at a time.
enum Opened {
    Text(Lines),
    Workbook(Saved),
}

impl SheetSource {
    /// `place` is the table that holds the source's keys.
    fn named_file(&self, place: &Place) -> Result<&Placed<String>> {
        self.file.as_ref().ok_or_else(|| Error::at(place, "the key `file` is missing", "add `file = \"sheet.csv\"`"))
    }

    /// Whether a row, counted from 0, is from `first_row` to `last_row`.
    fn wants_row(&self, row: usize) -> bool {
        (self.first_row.unwrap_or(0)..=self.last_row.unwrap_or(usize::MAX)).contains(&(row + 1))
    }

    fn open(&self, name: &Placed<String>, purpose: &str, most_bytes: u64) -> Result<Opened> {
        let (path, place) = (name.place.resolve(name), &name.place);
        if let Some(files) = list_folder(&path, place)? {
            return records::read_folder(&path, &files, self, place).map(Opened::Text);
        }
        match FileType::of(&path) {
            FileType::OtherWorkbook => {
                let cause = format!("`.{}` files cannot be read", path.extension().unwrap_or_default().display());
                Err(Error::at(place, cause, "save it as xlsx or CSV"))
            }
            FileType::Xlsx | FileType::Ods => {
                workbook::read(&path, &read_bytes(&path, Some(place))?, self, place, purpose).map(Opened::Workbook)
            }
            file_type @ (FileType::Delimited | FileType::Tabbed) => {
                let file = self.decode(&path, &read_up_to(&path, Some(place), most_bytes)?, place)?;
                let dialect = Dialect::of(&file, file_type, self)?;
                Ok(Opened::Text(Lines { file, dialect, contents: Contents::default() }))
            }
            file_type => records::read_file(&path, file_type, self, place, purpose).map(Opened::Text),
        }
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
    /// `place` is the table that holds the source's keys, and `purpose` its name, which a worksheet may have too.
    pub fn read(source: &SheetSource, place: &Place, purpose: &str) -> Result<Sheet> {
        let name = source.named_file(place)?;
        let saved = match source.open(name, purpose, MAX_FILE_BYTES)? {
            Opened::Text(lines) => lines.read(&name.place)?,
            Opened::Workbook(saved) => saved,
        };
        Sheet::of(saved, source, &name.place)
    }

    fn of(saved: Saved, source: &SheetSource, place: &Place) -> Result<Sheet> {
        let Saved { file, mut rows, separator, is_laid_out, contents, mut notes } = saved;
        notes.extend(contents.choice());
        let has_blanks = || rows.iter().flatten().any(Cell::is_blank);
        notes.extend((contents.lacks_defaults && has_blanks()).then(|| {
            "Godot does not save a value that is its script's default. Such a value is blank here, so a blank cost is 0.".into()
        }));
        trim::keep_rows(&mut rows, source);
        if is_laid_out {
            trim::drop_comments_and_titles(&mut rows, source);
        }
        let mut sheet = Sheet { file, rows, convention: Convention::default(), totals: source.totals, contents, notes };
        if is_laid_out && source.last_row.is_none() {
            sheet.drop_footnote()?;
        }
        let rows = &mut sheet.rows;
        trim::drop_empty_columns(rows);
        match &source.heads {
            Some(heads) => heads::supply(rows, heads)?,
            None if is_laid_out => sheet.notes.extend(heads::drop_annotations(rows)),
            None => {}
        }
        let is_mapped = |name: &str| source.columns.values().any(|head| fold(head) == fold(name));
        for name in source.ignore.iter().filter(|name| !is_mapped(name)) {
            let heads = || rows.iter().take(1).flatten().map(|head| &head.text);
            let found = heads().position(|head| fold(head) == fold(name));
            let column = found.ok_or_else(|| Problem::unknown("column", name, heads()).at(&name.place))?;
            trim::keep_columns(rows, |index| index != column);
        }
        if rows.is_empty() {
            return Err(Error::at(place, format!("`{}` holds no table", sheet.file.path.display()), "check the file"));
        }
        sheet.convention = Convention::stated(source, separator).settled_by(rows.iter().flatten());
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
        let error = Error::at(&self.place(cell), format!("cell {}: {cause}", cell.address()), hint);
        error.context(self.contents.choice().unwrap_or_default())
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
