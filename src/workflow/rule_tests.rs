//! Runs `*.test.toml` files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::experiment::{FileKind, Lab, discover};
use crate::game::battle::{Battle, Cast, RuleTest, Section, Verdict};
use crate::source::{Errors, Node, Result, Table};

pub struct TestRun {
    pub verdicts: Vec<(String, Verdict)>,
    pub spec: PathBuf,
    /// Every card and status of the spec.
    pub subjects: Vec<(Section, String)>,
}

pub fn run_rule_tests(lab: &Lab, path: &Path) -> Result<TestRun> {
    let file = lab.read(FileKind::Test, path, None)?;
    let spec = lab.read_named(FileKind::Spec, file.get("spec"))?.unwrap_or_else(|| file.clone());
    crate::simulate::Family::Battle.require(&spec, "rule tests")?;
    Battle::compile_whole(&spec, Cast::Nobody)?;
    let verdicts = Errors::all(file.get("tests").into_iter().flat_map(Node::entries).map(|(id, own)| {
        let mut test = file.get("defaults").cloned().unwrap_or_else(|| Node::new_table(Table::new(), &own.place));
        test.overlay(own, &["player"]);
        Ok((id.to_owned(), test.read::<RuleTest>()?.run(&spec, own.key_place())?))
    }))?;
    let ids = |section: Section| {
        spec.get(section.key()).into_iter().flat_map(Node::keys).map(move |id| (section, id.to_owned()))
    };
    Ok(TestRun {
        verdicts,
        spec: spec.place.file.path.clone(),
        subjects: ids(Section::Cards).chain(ids(Section::Statuses)).collect(),
    })
}

/// The file and the id of each test under these folders that passes. A file that cannot be run has none.
pub fn passing_rule_tests(lab: &Lab, folders: &[PathBuf]) -> BTreeSet<(PathBuf, String)> {
    let files = folders.iter().filter_map(|folder| discover(std::slice::from_ref(folder), &[FileKind::Test]).ok());
    let (mut passing, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for file in files.flatten().filter(|file| seen.insert(file.canonicalize().ok())) {
        let verdicts = run_rule_tests(lab, &file).map(|run| run.verdicts).unwrap_or_default();
        passing.extend(
            verdicts.into_iter().filter(|(_, verdict)| verdict.failure.is_none()).map(|(id, _)| (file.clone(), id)),
        );
    }
    passing
}
