//! Runs `*.test.toml` files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::experiment::{FileKind, Lab, discover};
use crate::game::battle::{Battle, RuleTest, Section, Verdict, with_defaults};
use crate::source::{Errors, Node, Origin, Place, Result};

pub struct TestRun {
    pub verdicts: Vec<(String, Verdict)>,
    pub spec: PathBuf,
    /// Every card, status and enemy of the spec.
    pub subjects: Vec<(Section, String)>,
}

pub fn run_rule_tests(lab: &Lab, path: &Path) -> Result<TestRun> {
    run_file(lab, path, None)
}

fn run_file(lab: &Lab, path: &Path, named_at: Option<&Place>) -> Result<TestRun> {
    let file = lab.read(FileKind::Test, path, named_at)?;
    let spec = lab.read_named(FileKind::Spec, file.get("spec"))?.unwrap_or_else(|| file.clone());
    crate::simulate::Family::Battle.require(&spec, "rule tests")?;
    Battle::compile_whole(&spec)?;
    let verdicts = Errors::all(file.get("tests").into_iter().flat_map(Node::entries).map(|(id, own)| {
        Ok((id.to_owned(), RuleTest::read(&with_defaults(&file, own))?.run(&spec, own.key_place())?))
    }))?;
    let ids = |section: Section| {
        // An enemy that only stands for others has no rule of its own.
        let entries = spec.get(section.key()).into_iter().flat_map(Node::entries);
        entries.filter(|(_, entry)| entry.get("one_of").is_none()).map(move |(id, _)| (section, id.to_owned()))
    };
    Ok(TestRun {
        verdicts,
        spec: spec.place.file.path.clone(),
        subjects: Section::ALL.into_iter().flat_map(ids).collect(),
    })
}

/// The file and the id of each test under these folders that passes. A file that cannot be run has none.
pub fn passing_rule_tests(lab: &Lab, folders: &[PathBuf], origin: Origin) -> BTreeSet<(PathBuf, String)> {
    let named_at = Place::outside(&origin.into());
    let files = folders.iter().filter_map(|folder| discover(std::slice::from_ref(folder), &[FileKind::Test]).ok());
    let (mut passing, mut seen) = (BTreeSet::new(), BTreeSet::new());
    for file in files.flatten().filter(|file| seen.insert(file.canonicalize().ok())) {
        let verdicts = run_file(lab, &file, Some(&named_at)).map(|run| run.verdicts).unwrap_or_default();
        passing.extend(
            verdicts.into_iter().filter(|(_, verdict)| verdict.failure.is_none()).map(|(id, _)| (file.clone(), id)),
        );
    }
    passing
}
