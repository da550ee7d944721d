//! `ashlab new --from`: what kind of table a sheet is, and the experiment that suits it.

mod costs;
mod creatures;
mod decks;
mod entries;
mod fields;
mod grids;
mod heads;
mod logs;
mod mapping;
mod market;
mod matches;
mod picks;
mod prose;

use std::path::{Path, PathBuf};

use super::scaffold::{fill, quoted};
use crate::game::battle::text::Unread;
use crate::render::for_shell;
use crate::sheet::{Column, Log, Sheet, SheetSource, Table, fold};
use crate::source::{
    Error, File, Node, OPEN_CHOICE, Place, Result, parse_key_path, parse_toml, parse_value, toml_key as key,
};

const UNDECIDED: &str = include_str!("../../../templates/new/undecided.toml.in");

/// Of several worksheets or keys, one of this name is read with no question.
const LIKELIEST_PART: &str = "cards";
/// Other lists inside a record are logs of their own, and their numbered columns say nothing of the record.
const LISTS_OF_SIDES: &str = "players sides teams seats decks opponents participants";
/// Keys that settle a doubt about a sheet, and that only a manifest's `[data]` has.
const DATA_KEYS: [&str; 2] = ["labels", "both_sides"];
/// With more columns, those that are left out are only counted.
const MOST_TOLD: usize = 30;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TableKind {
    /// A row for each card
    Cards,
    /// A row for each card, of which some stay on the table and fight
    Creatures,
    /// A row for each card, which players buy to win by points
    Market,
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
    pub unread: Unread,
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

    fn tell_roles(&mut self, table: &Table, roles: &[(usize, &str)]) {
        for (index, column) in table.columns.iter().enumerate() {
            match roles.iter().find(|(own, _)| *own == index) {
                Some((_, role)) => self.tell(column, *role),
                None if table.columns.len() <= MOST_TOLD => self.tell(column, "left out"),
                None => {}
            }
        }
        if table.columns.len() > MOST_TOLD {
            self.columns.push((format!("{} other columns", table.columns.len() - roles.len()), "left out".into()));
        }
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

/// What it takes to read a sheet, and to name it in a project.
#[derive(Clone)]
struct Address {
    path: PathBuf,
    /// As the project names it, in quotes.
    name: String,
    /// The worksheet or the key.
    part: Option<String>,
    /// The other keys, each on a line of its own.
    lines: String,
}

/// A sheet that is being made sense of.
struct Subject {
    /// For a long log, only its first rows and its last.
    sheet: Sheet,
    source: SheetSource,
    /// The lines of TOML that name it.
    keys: String,
    is_long: bool,
    address: Address,
}

fn listed<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    format!("[{}]", Vec::from_iter(words.into_iter().map(|word| quoted(word.as_ref()))).join(", "))
}

/// A column of some data, as a formula names it.
fn formula_name(data: &str, column: &str) -> String {
    let is_bare = column.starts_with(char::is_alphabetic) && column.chars().all(crate::expr::is_word);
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

impl Address {
    fn of(request: &Request, name: &str) -> Result<Address> {
        let mut address = Address { path: request.path.into(), name: quoted(name), part: None, lines: String::new() };
        for typed in &request.keys {
            let place = Place::of_text("--with", typed);
            let (path, text) = typed
                .split_once('=')
                .ok_or_else(|| Error::at(&place, "this has no `=`", "write it like `first_row=3`"))?;
            let value = parse_value(&Place::new(&place.file, path.len() + 1..typed.len()));
            match &*Vec::from_iter(parse_key_path(path, &place)?.iter().map(|part| key(part))).join(".") {
                "sheet" => address.part = Some(value.text().unwrap_or(text).into()),
                path => address.lines += &format!("\n{path} = {}", inline(&value)),
            }
        }
        Ok(address)
    }

    fn keys(&self, file: &str) -> String {
        let part = self.part.as_ref().map_or(String::new(), |part| format!("\nsheet = {}", quoted(part)));
        format!("file = {file}{part}{}", self.lines)
    }
}

impl Subject {
    fn read(address: Address) -> Result<Subject> {
        let keys = parse_toml(&File::new("--from", address.keys(&quoted(&address.path.to_string_lossy()))))?;
        let (source, known): (SheetSource, _) = keys.read_part()?;
        if let Some((name, value)) = keys.entries().find(|(name, _)| !known.contains(name) && !DATA_KEYS.contains(name))
        {
            return Err(crate::source::Problem::unknown("key", name, known).at(value.key_place()));
        }
        let log = || Log::read(&source, &keys.place, LIKELIEST_PART).map(|log| log.sheet);
        let (sheet, is_long) = match Sheet::read(&source, &keys.place, LIKELIEST_PART) {
            Ok(sheet) => (sheet, false),
            // A log may be far larger than a sheet, and fails like one in every other way.
            Err(_) => (log()?, true),
        };
        match &sheet.contents.parts[..] {
            [first, _, ..] if fold(first) != LIKELIEST_PART => {
                let cause =
                    format!("`{}` holds several tables: {}", address.path.display(), sheet.contents.parts.join(", "));
                let [one, all] = [first, &sheet.contents.parts.join("+")].map(|it| for_shell(&format!("sheet={it}")));
                let joined = sheet.contents.can_join.then(|| format!(", or join them with `--with {all}`"));
                Err(Error::new(cause, format!("name one, as in `--with {one}`{}", joined.unwrap_or_default())))
            }
            [first, ..] if address.part.is_none() => Subject::read(Address { part: Some(first.clone()), ..address }),
            _ => Ok(Subject { sheet, source, keys: address.keys(&address.name), is_long, address }),
        }
    }

    /// The rows of a list that its records hold. The user's keys are about the records, and not about these.
    fn inner(&self, list: &str) -> Result<Subject> {
        let part = self.address.part.as_ref().map_or(list.into(), |part| format!("{part}.{list}"));
        let lines = self.address.lines.split('\n').filter(|line| line.starts_with("encoding "));
        let lines = lines.map(|line| format!("\n{line}")).collect();
        Subject::read(Address { part: Some(part), lines, ..self.address.clone() })
    }

    fn table(&self) -> Result<Table> {
        self.sheet.table(&self.source)
    }

    /// Without the columns that only number the items of a list.
    fn log_table(&self) -> Result<Table> {
        let mut table = self.table()?;
        let lists = self.sheet.contents.lists.iter().filter(|list| !heads::is_among(list, LISTS_OF_SIDES));
        let prefixes = Vec::from_iter(lists.map(|list| format!("{list}.")));
        let is_numbered = |column: &Column| prefixes.iter().any(|prefix| column.name.starts_with(prefix));
        if !table.columns.iter().all(is_numbered) {
            table.columns.retain(|column| !is_numbered(column));
        }
        Ok(table)
    }

    /// The kind of table, and why. There is no kind where that is open.
    fn kind(&self) -> Result<(Option<TableKind>, String)> {
        let by_heads = self.log_table().ok().and_then(|table| {
            logs::recognise_by_card(&table)
                .or_else(|| picks::recognise(&table))
                .or_else(|| matches::recognise(&table))
                .or_else(|| grids::recognise_pairs(&table))
                .or_else(|| logs::recognise(&table, self.is_long))
                .or_else(|| entries::recognise(&table))
        });
        by_heads.map_or_else(|| grids::recognise(self, self.table()), |(kind, why)| Ok((Some(kind), why)))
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

/// `name` is the path by which the project is to name the sheet.
pub fn read(request: &Request, name: &str) -> Result<Reading> {
    let subject = Subject::read(Address::of(request, name)?)?;
    let (kind, why) = request.kind.map_or_else(|| subject.kind(), |kind| Ok((Some(kind), "`--as` says so".into())))?;
    let Some(kind) = kind else { return Ok(subject.undecided(&why)) };
    let mut reading = match kind {
        TableKind::Cards | TableKind::Creatures | TableKind::Market | TableKind::Enemies => {
            entries::spec(&subject, kind)
        }
        TableKind::Costs => costs::curve(&subject),
        TableKind::Matchups => grids::matchups(&subject),
        TableKind::Payoffs => grids::payoffs(&subject),
        TableKind::Matches => matches::manifest(&subject),
        TableKind::Picks => picks::manifest(&subject, None),
        TableKind::Log => logs::manifests(&subject),
        TableKind::Table => grids::plain(&subject),
    }?;
    reading.verdict = format!("{}: {why}", reading.verdict);
    reading.notes.extend(subject.sheet.notes);
    Ok(reading)
}
