//! The kinds of file.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FileKind {
    Manifest,
    Spec,
    Policies,
    Encounters,
    Test,
    /// A file that a spec includes
    Part,
    /// The lines exchanged with an external game
    Protocol,
    /// The `results.json` of a run
    Results,
}

impl FileKind {
    /// The kinds of TOML file.
    pub const ALL: [FileKind; 6] =
        [FileKind::Manifest, FileKind::Spec, FileKind::Policies, FileKind::Encounters, FileKind::Test, FileKind::Part];

    pub fn name(self) -> &'static str {
        ["manifest", "spec", "policies", "encounters", "test", "part", "protocol", "results"][self as usize]
    }

    pub fn of(path: &Path) -> FileKind {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        FileKind::ALL
            .into_iter()
            .find(|kind| {
                name.ends_with(&format!(".{}.toml", kind.name())) || *kind == FileKind::Spec && name.ends_with(".efg")
            })
            .unwrap_or(FileKind::Manifest)
    }
}
