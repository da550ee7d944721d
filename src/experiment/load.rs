//! Reading a manifest and the files that it names, each checked against its schema.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileKind, Lab};
use crate::game::battle::spec::order::refuse_misplaced_keys;
use crate::game::battle::spec::words::refuse_strangers;
use crate::game::battle::spec::{is_current, with_parts, with_sheets, with_upgrades};
use crate::game::battle::text::{Unread, with_text};
use crate::game::battle::{position_of, with_defaults};
use crate::policy::is_auto;
use crate::simulate::learning::StartingPoints;
use crate::simulate::{Edit, Family, Operation};
use crate::source::{Error, Errors, File, Node, Origin, Place, Problem, Result, is_same_file, read_document};

const MAX_EXTENDS: usize = 32;
const ONLY_IF_INHERITED: [&str; 3] = ["thresholds", "figures", "reports"];
const MERGED_BY_ENTRY: [&str; 8] =
    ["policies", "encounters", "knobs", "data", "metrics", "thresholds", "figures", "reports"];

/// A manifest with its parents merged and its policies and encounters written in, and its spec.
#[derive(Clone)]
pub struct Loaded {
    pub manifest: Node,
    pub spec: Option<Node>,
    pub starting_points: StartingPoints,
    pub remarks: Remarks,
}

/// What reading a spec has shown.
#[derive(Clone, Default)]
pub struct Remarks {
    /// On how its sheets were read.
    pub notes: Vec<String>,
    pub unread: Unread,
}

impl Loaded {
    pub fn apply(&mut self, edit: &Edit) -> Result<()> {
        let no_spec = || {
            Error::at(
                &edit.place,
                format!("`{}` names no spec", self.manifest.place.file.path.display()),
                "add `spec = ...`",
            )
        };
        let root = if edit.is_in_spec() { self.spec.as_mut().ok_or_else(no_spec)? } else { &mut self.manifest };
        edit.apply(root).map(drop)
    }

    /// Applies the command line's edits, and remembers the spec as it was.
    pub fn override_with(&mut self, edits: &[Edit]) -> Result<()> {
        self.starting_points.as_written = self.spec.clone();
        Errors::all(edits.iter().map(|edit| self.apply(edit))).map(drop)
    }

    /// With a policy of the kind `auto`. There is none if it has one already, or if only its own program can play the game.
    pub fn with_auto(&self) -> Option<Loaded> {
        let place = &self.manifest.get("spec")?.place;
        let mut policies =
            self.manifest.get("policies").cloned().unwrap_or_else(|| Node::new_table(Default::default(), place));
        if policies.entries().any(|(_, policy)| is_auto(policy)) || Family::of(self.spec.as_ref()?) == Family::External
        {
            return None;
        }
        let id = (0..).map(|marks| format!("auto{}", "_".repeat(marks))).find(|id| policies.get(id).is_none())?;
        policies.insert(&id, Node::from_json(&serde_json::json!({ "kind": "auto" }), place));
        let mut loaded = self.clone();
        loaded.manifest.insert("policies", policies);
        Some(loaded)
    }

    /// What a knob's path leads to.
    pub fn at(&self, edit: &Edit) -> Option<&Node> {
        if edit.is_in_spec() { self.spec.as_ref()? } else { &self.manifest }.at(&edit.path)
    }
}

fn read_part(name: &Node) -> Result<Node> {
    let path = name.place.resolve(&name.read::<String>()?);
    if FileKind::of(&path) != FileKind::Part {
        let hint = "name it `*.part.toml`, so that commands do not take it for another kind of file";
        return Err(Error::at(&name.place, "this is no part of a spec, by its name", hint));
    }
    read_document(&path, Some(&name.place))
}

impl Lab {
    pub(crate) fn read(&self, kind: FileKind, path: &Path, named_at: Option<&Place>) -> Result<Node> {
        let root = read_document(path, named_at)?;
        self.check_schema(kind, &root).map(|()| root)
    }

    pub(crate) fn read_spec(&self, path: &Path, named_at: Option<&Place>) -> Result<Node> {
        self.read_spec_and_remarks(path, named_at).map(|(spec, _)| spec)
    }

    pub(crate) fn read_spec_and_remarks(&self, path: &Path, named_at: Option<&Place>) -> Result<(Node, Remarks)> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("efg")) {
            let place = Place::new(&File::read(path, named_at)?, 0..0);
            return Ok((Node::from_json(&serde_json::json!({ "kind": "tree" }), &place), Remarks::default()));
        }
        self.whole_spec(read_document(path, named_at)?)
    }

    /// A spec as it is written, with its parts, sheets, texts and upgrades written in.
    pub(crate) fn whole_spec(&self, written: Node) -> Result<(Node, Remarks)> {
        let is_battle = Family::of(&written) == Family::Battle;
        let written = if is_battle { with_parts(written, read_part)? } else { written };
        self.check_schema(FileKind::Spec, &written)?;
        let is_read_in_order = is_battle && is_current(&written);
        if is_read_in_order {
            refuse_misplaced_keys(&with_upgrades(written.clone())?)?;
        }
        let (mut whole, notes) = with_sheets(written.clone())?;
        let mut unread = Unread::default();
        if is_battle {
            (whole, unread) = with_text(whole)?;
            whole = with_upgrades(whole)?;
        }
        if whole != written {
            self.check_schema(FileKind::Spec, &whole)?;
        }
        if is_read_in_order {
            refuse_strangers(&whole)?;
        }
        Ok((whole, Remarks { notes, unread }))
    }

    /// The file whose path is a node's text, if that node is there and is text.
    pub(crate) fn read_named(&self, kind: FileKind, name: Option<&Node>) -> Result<Option<Node>> {
        let named = name.and_then(|name| Some((name.text()?, &name.place)));
        let read = |(path, place): (&str, &Place)| match kind {
            FileKind::Spec => self.read_spec(&place.resolve(path), Some(place)),
            _ => self.read(kind, &place.resolve(path), Some(place)),
        };
        named.map(read).transpose()
    }

    pub(crate) fn load(&self, path: &Path, origin: &Arc<Origin>) -> Result<Loaded> {
        let mut errors = Errors::default();
        let manifest = self.read_manifest(path, Some(&Place::outside(origin)), &mut Vec::new(), &mut errors)?;
        let named = manifest.get("spec").and_then(|name| Some((name.place.resolve(name.text()?), &name.place)));
        let (spec, remarks) =
            named.and_then(|(path, place)| errors.keep(self.read_spec_and_remarks(&path, Some(place)))).unzip();
        let named = errors.keep(self.read_named(FileKind::Spec, manifest.get("learn_from"))).flatten();
        errors.check()?;
        if let Some(named) = &named {
            Family::Battle.require(named, "`learn_from`")?;
        }
        let starting_points = StartingPoints { named, as_written: None };
        let mut loaded = Loaded { manifest, spec, starting_points, remarks: remarks.unwrap_or_default() };
        self.start_from_tests(&mut loaded)?;
        if let Some(objective) = loaded.manifest.get("objective").cloned() {
            loaded.spec.as_ref().map_or(Ok(()), |spec| Family::Battle.require(spec, "`objective`"))?;
            let edit = Edit::new("rules.objective", objective.key_place(), Operation::Set, &objective)?;
            loaded.apply(&edit)?;
            loaded.starting_points.named.as_mut().map(|named| edit.apply(named)).transpose()?;
        }
        Ok(loaded)
    }

    /// Writes in the position of each encounter that has `from_test`. Its own keys win.
    fn start_from_tests(&self, Loaded { manifest, spec, .. }: &mut Loaded) -> Result<()> {
        let (Some(mut encounters), Some(spec)) = (manifest.get("encounters").cloned(), spec) else { return Ok(()) };
        for (name, own) in encounters.clone().entries() {
            let (Some(file), Some(id)) =
                (self.read_named(FileKind::Test, own.at(["from_test", "file"]))?, own.at(["from_test", "id"]))
            else {
                continue;
            };
            let (text, known) = (id.text().unwrap_or_default(), file.get("tests").into_iter().flat_map(Node::keys));
            let test = file.at(["tests", text]).ok_or_else(|| Problem::unknown("test", text, known).at(&id.place))?;
            let mut encounter = own.clone();
            encounter.overlay(&position_of(&with_defaults(&file, test), spec)?, &[]);
            encounter.overlay(own, &[]);
            encounters.insert(name, encounter);
        }
        manifest.insert("encounters", encounters);
        Ok(())
    }

    /// It goes on after a schema error, so that those of the other files are reported with it.
    fn read_manifest(
        &self,
        path: &Path,
        named_at: Option<&Place>,
        heirs: &mut Vec<PathBuf>,
        errors: &mut Errors,
    ) -> Result<Node> {
        let mut child = read_document(path, named_at)?;
        errors.keep(self.check_schema(FileKind::Manifest, &child));
        let mut whole_sets = Vec::new();
        for kind in [FileKind::Policies, FileKind::Encounters] {
            if let Some(set) = errors
                .keep(self.read_named(kind, child.get(kind.name())))
                .flatten()
                .and_then(|mut file| file.remove(kind.name()))
            {
                child.insert(kind.name(), set);
                whole_sets.push(kind.name());
            }
        }
        let Some((parent, place)) =
            child.get("extends").and_then(|name| Some((name.place.resolve(name.text()?), &name.place)))
        else {
            return Ok(child);
        };
        heirs.push(path.into());
        if heirs.iter().any(|heir| is_same_file(heir, &parent)) || heirs.len() > MAX_EXTENDS {
            let chain: Vec<_> = heirs.iter().chain([&parent]).map(|path| path.display().to_string()).collect();
            let cause =
                format!("`extends` goes round in a cycle, or past the limit of {MAX_EXTENDS}: {}", chain.join(" -> "));
            return Err(Error::at(place, cause, "one of them has to stand alone"));
        }
        let mut merged = self.read_manifest(&parent, Some(place), heirs, errors)?;
        let inherits = |section: &str| {
            child
                .get("inherit")
                .and_then(Node::list)
                .is_some_and(|list| list.iter().any(|item| item.text() == Some(section)))
        };
        for section in ONLY_IF_INHERITED.into_iter().filter(|section| !inherits(section)).chain(whole_sets) {
            merged.remove(section);
        }
        merged.overlay(&child, &MERGED_BY_ENTRY);
        Ok(merged)
    }
}
