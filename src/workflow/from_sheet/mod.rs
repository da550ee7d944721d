//! `ashlab new --from`: what kind of table a sheet is, and the experiment that suits it.

mod costs;
mod entries;
mod grids;
mod heads;
mod logs;

use std::path::Path;

use super::scaffold::{fill, path_from, quoted};
use crate::sheet::{Column, Log, Sheet, SheetSource, Table};
use crate::source::{
    Error, File, Node, OPEN_CHOICE, Place, Result, parse_key_path, parse_toml, parse_value, toml_key as key,
};

const UNDECIDED: &str = include_str!("../../../templates/new/undecided.toml.in");

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TableKind {
    /// A row for each card
    Cards,
    /// A row for each card, of which some stay on the table and fight
    Creatures,
    /// A row for each enemy
    Enemies,
    /// A row for each card, whose stats are to be priced
    Costs,
    /// How each deck does against each other
    Matchups,
    /// The payoffs of a zero-sum game
    Payoffs,
    /// A row for each match
    Matches,
    /// A row for each pick among offers
    Picks,
    /// A row for each game or run
    Log,
    /// Any other table, shown as it is
    Table,
}

pub struct Request<'a> {
    pub path: &'a Path,
    pub kind: Option<TableKind>,
    /// Keys of a sheet, each as `KEY=VALUE`.
    pub keys: Vec<String>,
}

/// What was made of a sheet.
#[derive(Default)]
pub struct Reading {
    /// What kind of table it is, and why.
    pub verdict: String,
    /// Each head, and what became of its column.
    pub columns: Vec<(String, String)>,
    pub notes: Vec<String>,
    /// What the user has yet to choose.
    pub choices: Vec<String>,
    /// Each with its text.
    pub files: Vec<(String, String)>,
}

impl Reading {
    fn new(verdict: impl Into<String>) -> Reading {
        Reading { verdict: verdict.into(), ..Reading::default() }
    }

    fn tell(&mut self, column: &Column, fate: impl Into<String>) {
        self.columns.push((column.head.text.clone(), fate.into()));
    }

    /// The value that stops a run until the user has replaced it.
    fn choose(&mut self, question: String, options: &str) -> String {
        self.choices.push(question);
        quoted(&format!("{OPEN_CHOICE}{options}>"))
    }

    fn with_file(mut self, name: &str, template: &str, fills: &[(&str, &str)]) -> Reading {
        self.files.push((name.into(), fill(template, fills)));
        self
    }
}

/// A sheet that is being made sense of.
struct Subject {
    /// For a long log, only its first rows and its last.
    sheet: Sheet,
    source: SheetSource,
    /// The lines of TOML that name it.
    keys: String,
    is_long: bool,
}

fn listed<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    format!("[{}]", Vec::from_iter(words.into_iter().map(|word| quoted(word.as_ref()))).join(", "))
}

/// A column of some data, as a formula names it.
fn formula_name(data: &str, column: &str) -> String {
    let is_bare =
        column.starts_with(char::is_alphabetic) && column.chars().all(|mark| mark.is_alphanumeric() || mark == '_');
    if is_bare { format!("{data}.{column}") } else { format!("{data}.`{column}`") }
}

fn inline(node: &Node) -> String {
    match (node.table(), node.list()) {
        (Some(_), _) => format!(
            "{{ {} }}",
            Vec::from_iter(node.entries().map(|(name, value)| format!("{} = {}", key(name), inline(value)))).join(", ")
        ),
        (_, Some(items)) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        _ => node.text().map_or_else(|| node.to_json().to_string(), quoted),
    }
}

impl Subject {
    fn read(folder: &Path, request: &Request) -> Result<Subject> {
        let mut lines = String::new();
        for typed in &request.keys {
            let place = Place::of_text("--with", typed);
            let (path, _) = typed
                .split_once('=')
                .ok_or_else(|| Error::at(&place, "this has no `=`", "write it like `first_row=3`"))?;
            let value = parse_value(&Place::new(&place.file, path.len() + 1..typed.len()));
            lines += &format!(
                "\n{} = {}",
                Vec::from_iter(parse_key_path(path, &place)?.iter().map(|part| key(part))).join("."),
                inline(&value)
            );
        }
        let keys =
            parse_toml(&File::new("--from", format!("file = {}{lines}", quoted(&request.path.to_string_lossy()))))?;
        let (source, known): (SheetSource, _) = keys.read_part()?;
        if let Some((name, value)) = keys.entries().find(|(name, _)| !known.contains(name) && *name != "labels") {
            return Err(crate::source::Problem::unknown("key", name, known).at(value.key_place()));
        }
        let (sheet, is_long) = match Sheet::read(&source, &keys.place) {
            Ok(sheet) => (sheet, false),
            Err(error) => (Log::read(&source, &keys.place).map_err(|_| error)?.sheet, true),
        };
        Ok(Subject { sheet, source, keys: format!("file = {}{lines}", path_from(folder, request.path)), is_long })
    }

    fn table(&self) -> Result<Table> {
        self.sheet.table(&self.source)
    }

    /// The kind of table, and why. There is no kind where that is open.
    fn kind(&self) -> Result<(Option<TableKind>, String)> {
        let table = self.table();
        let by_heads = table.as_ref().ok().and_then(|table| {
            logs::recognise_matches(table)
                .or_else(|| grids::recognise_pairs(table))
                .or_else(|| logs::recognise(table, self.is_long))
                .or_else(|| entries::recognise(table))
        });
        by_heads.map_or_else(|| grids::recognise(self, table), |(kind, why)| Ok((Some(kind), why)))
    }

    fn undecided(&self, why: &str) -> Reading {
        let mut reading = Reading::new(format!("a table of no sure kind: {why}"));
        let choice = reading.choose("what kind of table it is; delete the manifest and give `--as KIND`".into(), "a title, once you have written the metrics that you want; or start again with `ashlab new --from SHEET --as KIND`");
        reading.with_file(
            "table.toml",
            UNDECIDED,
            &[("SOURCE", &self.keys), ("TITLE", &choice), ("WHY", &why.replace(['\n', '\r'], " "))],
        )
    }
}

pub fn read(folder: &Path, request: &Request) -> Result<Reading> {
    let subject = Subject::read(folder, request)?;
    let (kind, why) = request.kind.map_or_else(|| subject.kind(), |kind| Ok((Some(kind), "`--as` says so".into())))?;
    let Some(kind) = kind else { return Ok(subject.undecided(&why)) };
    let mut reading = match kind {
        TableKind::Cards | TableKind::Creatures | TableKind::Enemies => entries::spec(&subject, kind),
        TableKind::Costs => costs::curve(&subject),
        TableKind::Matchups => grids::matchups(&subject),
        TableKind::Payoffs => grids::payoffs(&subject),
        TableKind::Matches => logs::matches(&subject),
        TableKind::Picks => logs::picks(&subject),
        TableKind::Log => logs::log(&subject),
        TableKind::Table => grids::plain(&subject),
    }?;
    reading.verdict = format!("{}: {why}", reading.verdict);
    reading.notes.extend(subject.sheet.notes);
    Ok(reading)
}
