//! The manifests that review a spec and patch it, for `ashlab audit` and `ashlab tune`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::scaffold::{encounters_for, fill, path_from};
use crate::array::ORIGIN;
use crate::audit::{Catalogue, Subject, Supply};
use crate::experiment::disk::{check_no_link, write_atomically};
use crate::experiment::{FileKind, Lab};
use crate::simulate::{Family, Grid};
use crate::source::{Error, File, Node, Result, is_same_file, parse_toml, read_document};

const TEMPLATE: &str = include_str!("../../templates/new/audit.toml.in");
const TUNE_TEMPLATE: &str = include_str!("../../templates/new/tune.toml.in");
/// The keys of an audit that say which games are played.
const GAME_KEYS: [&str; 11] = [
    "format",
    "extends",
    "title",
    "spec",
    "lang",
    "encounters",
    "duel",
    "policies",
    "seeds",
    "objective",
    "learn_from",
];

/// Where a spec's audit is kept: `game.spec.toml` has `game-audit.toml` beside it.
pub fn audit_path(spec: &Path) -> PathBuf {
    beside(spec, "-audit.toml")
}

pub fn tune_path(spec: &Path) -> PathBuf {
    beside(spec, "-tune.toml")
}

/// `game.spec.toml` has the stem `game`.
pub fn stem_of(spec: &Path) -> String {
    let name = spec.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".toml").trim_end_matches(".spec").into()
}

pub fn beside(spec: &Path, ending: &str) -> PathBuf {
    spec.with_file_name(stem_of(spec) + ending)
}

/// The lines of a manifest that say who plays.
fn lineup(spec: &Node, spec_path: &Path, folder: &Path) -> String {
    let has = |path: &[&str]| spec.at(path).is_some_and(|node| node.keys().next().is_some() || node.table().is_none());
    let has_own_deck = has(&["player", "party"]) || has(&["player", "deck"]) && has(&["enemies"]);
    match () {
        _ if has(&["acts"]) => "# With no encounters, it plays whole runs.".into(),
        _ if has(&["rules", "seats"]) => "# The spec's seats play each other.".into(),
        _ if has(&["decks"]) && !has_own_deck => "duel = {}   # every deck plays every deck".into(),
        _ => encounters_for(spec, spec_path, folder),
    }
}

/// Those lines for a manifest beside the spec, and the same as a table with its encounters written in.
pub(super) fn lineup_of(lab: &Lab, spec: &Node, spec_path: &Path) -> Result<(String, Node)> {
    let lineup = lineup(spec, spec_path, &spec_path.with_file_name("."));
    let mut head = parse_toml(&spec.place.file.with_text(&lineup))?;
    let named = lab.read_named(FileKind::Encounters, head.get("encounters"))?;
    named.and_then(|mut file| file.remove("encounters")).into_iter().for_each(|set| head.insert("encounters", set));
    Ok((lineup, head))
}

fn manifest(lab: &Lab, spec_path: &Path, path: &Path) -> Result<String> {
    let (spec, folder) = (lab.read_spec(spec_path, None)?, path.parent().unwrap_or(Path::new("")).join("."));
    Family::Battle.require(&spec, "an audit")?;
    Family::check(&spec, None)?;
    let (lineup, head) = lineup_of(lab, &spec, spec_path)?;
    let encounters = head.get("encounters").into_iter().flat_map(Node::keys).map(|id| (id.into(), id.into())).collect();
    let title = spec.get("name").and_then(Node::text).map(String::from);
    let title = title.unwrap_or_else(|| spec_path.file_name().unwrap_or_default().to_string_lossy().into());
    let grid = Grid::new(Some(spec), head, Vec::new())?;
    let catalogue = Catalogue::of(&Subject::new(&grid, ORIGIN, encounters)?)?;
    let parts = [
        ("solo", !catalogue.is_versus),
        ("versus", catalogue.is_versus),
        ("market", catalogue.supply == Supply::Market),
        ("relics", catalogue.items.iter().any(|item| item.zone.is_none())),
        ("fights", !catalogue.fights.is_empty()),
    ];
    let absent = HashSet::<&str>::from_iter(parts.into_iter().filter(|(_, has)| !has).map(|(part, _)| part));
    // A line that ends in `#? part` is for a game that has that part.
    let lines = TEMPLATE.lines().filter_map(|line| match line.rsplit_once(" #? ") {
        Some((line, part)) => (!absent.contains(part)).then_some(line),
        None => Some(line),
    });
    let games = match catalogue.supply {
        Supply::Rewards => "2000",
        Supply::Unsaid => "1500",
        Supply::Decks | Supply::Draft | Supply::Market => "1000",
    };
    let (title, spec_path) =
        (super::scaffold::quoted(&format!("{title}: a balance review")), path_from(&folder, spec_path));
    let (digits, unit) = if catalogue.is_versus { ("digits = 3", "in win chance") } else { ("digits = 1", "in HP") };
    let fills = [
        ("TITLE", &*title),
        ("SPEC", &spec_path),
        ("LINEUP", &lineup),
        ("GAMES", games),
        ("UNIT", digits),
        ("IN", unit),
    ];
    Ok(fill(&lines.map(|line| format!("{line}\n")).collect::<String>(), &fills))
}

/// Writes a spec's audit manifest, unless it has one. Says whether it is new.
pub fn write_audit(lab: &Lab, spec: &Path, may_write: bool) -> Result<bool> {
    write_once(spec, &audit_path(spec), may_write, || manifest(lab, spec, &audit_path(spec)))
}

/// The same for the manifest that patches it, which plays the games of its audit as the designer has left that.
pub fn write_tune(lab: &Lab, spec: &Path, may_write: bool) -> Result<bool> {
    write_once(spec, &tune_path(spec), may_write, || {
        let (path, is_new) = (audit_path(spec), write_audit(lab, spec, false)?);
        let audit = if is_new { manifest(lab, spec, &path)? } else { File::read(&path, None)?.text.clone() };
        let unreadable = |_| Error::new(format!("`{}` is not TOML", path.display()), "mend it, or delete it");
        let mut games: toml::Table = audit.parse().map_err(unreadable)?;
        games.retain(|key, _| GAME_KEYS.contains(&key));
        if let Some(toml::Value::String(title)) = games.get_mut("title") {
            *title = title.replace("a balance review", "patch notes");
        }
        Ok(fill(TUNE_TEMPLATE, &[("GAMES", games.to_string().trim())]))
    })
}

fn write_once(spec: &Path, path: &Path, may_write: bool, text: impl FnOnce() -> Result<String>) -> Result<bool> {
    if FileKind::of(spec) != FileKind::Spec {
        return Err(Error::new(
            format!("`{}` is no spec, by its name", spec.display()),
            "give a `*.spec.toml` file; `ashlab run` runs a manifest",
        ));
    }
    if path.symlink_metadata().is_ok() {
        let named = read_document(path, None)?.get("spec").and_then(|name| Some(name.place.resolve(name.text()?)));
        let cause = format!("`{}` exists already, and is not about this spec", path.display());
        return if named.is_some_and(|named| is_same_file(&named, spec)) {
            Ok(false)
        } else {
            Err(Error::new(cause, "move it away"))
        };
    }
    let text = text()?;
    if may_write {
        check_no_link(path.parent().unwrap_or(Path::new("")), Path::new(path.file_name().unwrap_or_default()))?;
        write_atomically(path, text.as_bytes())?;
    }
    Ok(true)
}
