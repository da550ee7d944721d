//! `ashlab new`: the files of a project that runs as it is.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::from_sheet::{self, Reading, Request};
use super::{audit_path, write_audit};
use crate::experiment::disk::{check_no_link, check_replaceable, replace_files, write_atomically};
use crate::experiment::{Experiment, FileKind, Lab, Overrides};
use crate::game::battle::{Battle, Cast};
use crate::game::{Game, Seeded};
use crate::sheet::{MAX_LOG_BYTES, record_files};
use crate::simulate::SILENT;
use crate::source::{
    Data, Error, Files, Node, Place, ProjectFolder, Result, list_folder, path_between, read_bytes, read_up_to,
    real_path,
};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Genre {
    /// One deck against enemies
    #[default]
    Roguelike,
    /// Decks of creatures and spells against each other
    Duel,
    /// Players who build their decks from a shared market
    Market,
    /// Heroes against monsters, with dice
    Party,
}

impl Genre {
    fn files(self) -> [(&'static str, &'static str); 3] {
        macro_rules! files_in {
            ($folder:literal) => {
                [
                    ("game.spec.toml", include_str!(concat!("../../templates/", $folder, "/game.spec.toml"))),
                    ("game.test.toml", include_str!(concat!("../../templates/", $folder, "/game.test.toml"))),
                    ("balance.toml", include_str!(concat!("../../templates/", $folder, "/balance.toml"))),
                ]
            };
        }
        match self {
            Genre::Roguelike => files_in!("new"),
            Genre::Duel => files_in!("duel"),
            Genre::Market => files_in!("market"),
            Genre::Party => files_in!("party"),
        }
    }
}

/// A template with each `@MARK@` filled in. What is filled in is never searched for marks.
pub fn fill(template: &str, fills: &[(&str, &str)]) -> String {
    let filled = |part| fills.iter().find(|(mark, _)| *mark == part).map_or(part, |(_, text)| *text);
    template.split('@').map(filled).collect()
}

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// How a manifest in `folder` names a file.
pub fn path_from(folder: &Path, file: &Path) -> String {
    quoted(&path_between(folder, file))
}

/// Writes the files, none of which may exist, and gives their paths.
pub fn scaffold(lab: &Lab, folder: &Path, genre: Genre) -> Result<Vec<PathBuf>> {
    write_new(
        lab,
        folder,
        genre.files().map(|(name, text)| (name.into(), text.replace("../../schemas/", "schemas/"))).into(),
    )
}

/// A project reads only inside itself, so a sheet that lies outside is copied in.
/// Gives the path by which the project names the sheet, and each copy with its bytes.
fn bring_in(folder: &Path, sheet: &Path) -> Result<(String, Files)> {
    if ProjectFolder::around(folder).check(sheet).is_ok() {
        let way = path_between(folder, sheet);
        return Ok((if way.is_empty() { ".".into() } else { way }, Files::new()));
    }
    let real = real_path(sheet).unwrap_or_default();
    let name = sheet.file_name().or(real.file_name()).unwrap_or_default();
    let files = match list_folder(sheet, &Place::of_text("--from", &sheet.to_string_lossy()))? {
        Some(files) => record_files(&files).into_iter().cloned().collect(),
        None => vec![sheet.to_owned()],
    };
    let copy = |file: PathBuf| {
        let below = file.strip_prefix(sheet).unwrap_or(&file);
        Ok((PathBuf::from_iter([name].into_iter().chain(below)), read_up_to(&file, None, MAX_LOG_BYTES)?))
    };
    Ok((name.to_string_lossy().into(), files.into_iter().map(copy).collect::<Result<_>>()?))
}

/// Writes the project that suits a sheet. One that would fail, other than for a choice that is left open, is taken back.
pub fn scaffold_from(lab: &Lab, folder: &Path, request: &Request) -> Result<(Reading, Vec<PathBuf>)> {
    let with_flag =
        |error: Error| error.amend_hints(" = ", ". With `new --from`, give a sheet's key as `--with KEY=VALUE`");
    let (name, copies) = bring_in(folder, request.path)?;
    let mut reading = from_sheet::read(request, &name).map_err(with_flag)?;
    let mut undo = Undo::default();
    if !copies.is_empty() {
        refuse_existing(&folder.join(&name))?;
        let copies = Vec::from_iter(copies.iter().map(|(file, bytes)| (folder.join(file), &bytes[..])));
        copies.iter().for_each(|(file, _)| undo.add(file));
        replace_files(&copies, &[], None)?;
        reading.notes.push(format!(
            "A project reads only inside itself, so this one has a copy: `{}`. Edit that one; or point `file` at the original, and run with a `--root` that holds both.",
            folder.join(&name).display()
        ));
    }
    let schemas = FileKind::ALL.map(|kind| format!("schemas/{}", schema_file(lab, kind).0));
    reading.files.iter().map(|(name, _)| name).chain(&schemas).for_each(|name| undo.add(&folder.join(name)));
    let mut paths = write_new(lab, folder, std::mem::take(&mut reading.files))?;
    let mut attempt = || {
        let load = |path: &Path| Experiment::load(lab, path, &Overrides::new(false));
        if FileKind::of(&paths[0]) != FileKind::Spec {
            return paths.iter().try_for_each(|path| load(path)?.run(SILENT).map(drop)).map(|()| Vec::new());
        }
        undo.add(&audit_path(&paths[0]));
        if write_audit(lab, &paths[0], true)? {
            paths.push(audit_path(&paths[0]));
        }
        Ok(load(&audit_path(&paths[0]))?.loaded.remarks.notes)
    };
    let is_playable = reading.unread.cards.len() < reading.unread.with_text.max(1);
    let notes = (reading.choices.is_empty() && is_playable).then(&mut attempt).transpose().map_err(|error| {
        with_flag(error).context(format!("the sheet was read as {}; nothing was written", reading.verdict))
    })?;
    let is_new = |note: &String| !reading.notes.iter().any(|known| note.ends_with(known));
    reading.notes.extend(Vec::from_iter(notes.into_iter().flatten().filter(is_new)));
    undo.0.clear();
    Ok((reading, paths))
}

/// The files and folders that are about to be made. Those that it still holds when it is dropped are removed.
#[derive(Default)]
struct Undo(BTreeSet<PathBuf>);

impl Undo {
    fn add(&mut self, file: &Path) {
        self.0.extend(file.ancestors().take_while(|path| path.symlink_metadata().is_err()).map(PathBuf::from));
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|path| _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir(path)));
    }
}

fn refuse_existing(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(_) => {
            Err(Error::new(format!("`{}` exists already", path.display()), "move it away, or give another folder"))
        }
        Err(_) => Ok(()),
    }
}

fn write_new(lab: &Lab, folder: &Path, files: Vec<(String, String)>) -> Result<Vec<PathBuf>> {
    files.iter().try_for_each(|(name, _)| refuse_existing(&folder.join(name)))?;
    let schemas =
        FileKind::ALL.map(|kind| schema_file(lab, kind)).map(|(name, text)| (format!("schemas/{name}"), text));
    let absent: Vec<_> = files.iter().chain(schemas.iter().filter(|(name, _)| !folder.join(name).exists())).collect();
    absent.iter().try_for_each(|(name, _)| check_no_link(folder, Path::new(name)))?;
    for (name, text) in absent {
        write_atomically(&folder.join(name), text.as_bytes())?;
    }
    Ok(files.into_iter().map(|(name, _)| folder.strip_prefix(".").unwrap_or(folder).join(name)).collect())
}

fn schema_file(lab: &Lab, kind: FileKind) -> (String, String) {
    (format!("{}.schema.json", kind.name()), format!("{:#}\n", lab.schema(kind)))
}

/// Writes one schema, or all. It replaces only earlier versions of them.
pub fn write_schemas(lab: &Lab, only: Option<FileKind>, folder: &Path) -> Result<()> {
    let title = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).ok()?.get("title").cloned();
    let kinds = FileKind::ALL
        .into_iter()
        .chain([FileKind::Protocol, FileKind::Results])
        .filter(|kind| only.is_none_or(|only| only == *kind));
    let files: Vec<_> = kinds.map(|kind| schema_file(lab, kind)).collect();
    for (name, text) in &files {
        let path = folder.join(name);
        check_no_link(folder, Path::new(name))?;
        check_replaceable(&path, || read_bytes(&path, None).is_ok_and(|old| title(&old) == title(text.as_bytes())))?;
    }
    files.iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text.as_bytes()))
}

/// One fight for each enemy that no other spawns or stands for.
fn each_enemy_alone(spec: &Node) -> String {
    let (enemies, mut secondary) = (|| spec.get("enemies").into_iter().flat_map(Node::entries), HashSet::new());
    enemies().for_each(|(id, enemy)| named_under(enemy, &["spawn", "one_of"], id, false, &mut secondary));
    // The engine cannot set up an enemy whose HP comes from the unit that spawns it.
    let can_open = |id: &&str| {
        let encounter = Node::from_json(&serde_json::json!({ "enemies": [id] }), &spec.place);
        let battle = encounter.read().and_then(|it| Battle::compile(spec, Cast::Encounter(&it), Default::default()));
        battle.and_then(|battle| battle.start(&mut Seeded::new(1))).is_ok()
    };
    let mut ids = Vec::from_iter(enemies().map(|(id, _)| id).filter(|id| !secondary.contains(id)).filter(can_open));
    if ids.is_empty() {
        ids.extend(enemies().map(|(id, _)| id));
    }
    let lines = ids.into_iter().map(quoted).map(|id| format!("\nencounters.{id}.enemies = [{id}]"));
    format!(
        "# Each enemy fights alone. Name your real fights here, or a `*.encounters.toml` file.{}",
        String::from_iter(lines)
    )
}

/// The lines of a manifest in `folder` that name the spec's own encounters file, or the only one beside it.
pub fn encounters_for(spec: &Node, spec_path: &Path, folder: &Path) -> String {
    let own = PathBuf::from(spec_path.to_string_lossy().replace(".spec.toml", ".encounters.toml"));
    let beside = std::fs::read_dir(spec_path.with_file_name(".")).into_iter().flatten().flatten();
    let mut files =
        Vec::from_iter(beside.map(|entry| entry.path()).filter(|path| FileKind::of(path) == FileKind::Encounters));
    files.sort();
    match &files[..] {
        _ if own != spec_path && own.is_file() => format!("encounters = {}", path_from(folder, &own)),
        [only] => format!("encounters = {}", path_from(folder, only)),
        _ => {
            let unused = files.iter().map(|file| format!("# Not used: encounters = {}\n", path_from(folder, file)));
            String::from_iter(unused) + &each_enemy_alone(spec)
        }
    }
}

/// The ids that stand under some keys anywhere in `node`, but for `owner`.
fn named_under<'a>(node: &'a Node, keys: &[&str], owner: &str, is_under: bool, ids: &mut HashSet<&'a str>) {
    match &node.data {
        Data::Text(id) if is_under && **id != *owner => _ = ids.insert(id),
        Data::List(items) => items.iter().for_each(|item| named_under(item, keys, owner, is_under, ids)),
        _ => {
            for (key, value) in node.entries() {
                ids.extend(Some(key).filter(|key| is_under && value.table().is_none() && *key != owner));
                named_under(value, keys, owner, is_under || keys.contains(&key), ids);
            }
        }
    }
}
