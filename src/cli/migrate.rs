//! `ashlab migrate`.

use std::path::PathBuf;

use super::print;
use crate::experiment::disk::replace_files;
use crate::experiment::{FileKind, Lab, discover};
use crate::source::{Errors, Result, TOML_FORMAT};
use crate::workflow::migrate_file;

/// Writes all the files, or none.
pub fn migrate(lab: &Lab, paths: &[PathBuf]) -> Result<()> {
    let mut paths = discover(paths, &FileKind::ALL)?;
    paths.retain(|path| path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("efg")));
    let outcomes = Errors::all(paths.iter().map(|path| migrate_file(lab, path)))?;
    let migrated = Vec::from_iter(paths.iter().zip(&outcomes).filter_map(|(path, new)| Some((path, new.as_ref()?))));
    replace_files(&Vec::from_iter(migrated.iter().map(|(path, new)| (path, &new.bytes[..]))), &[], None)?;
    for (path, new) in &migrated {
        print(format!("wrote {}", path.display()));
        new.remarks.iter().for_each(|remark| print(format!("  {remark}")));
    }
    print(format!("{} migrated, {} already in format {TOML_FORMAT}", migrated.len(), paths.len() - migrated.len()));
    Ok(())
}
