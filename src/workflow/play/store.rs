//! The file that keeps a game in progress, so that a restart loses nothing.

use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::game::{Game, Record, Version};
use super::playtests::Finished;
use super::rules::Source;
use crate::experiment::disk::write_atomically;
use crate::source::{Error, Errors, Files, Origin, Result, read_up_to};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 30;

#[derive(Deserialize, Serialize)]
struct Stored<R, F, U> {
    format: u32,
    record: R,
    /// Of each version of its rules, since they may be edited meanwhile.
    files: Vec<F>,
    unlogged: U,
}

pub fn keep(path: &Path, game: &Game, unlogged: &[Finished]) -> Result<()> {
    let files = game.versions.iter().map(|version| &version.rules.files).collect();
    let stored = Stored { format: FORMAT, record: &game.record, files, unlogged };
    let bytes = postcard::to_stdvec(&stored).map_err(|_| Error::new("a path is not Unicode", "rename it"))?;
    write_atomically(path, &bytes)
}

pub fn recall(path: &Path, source: &Source) -> Result<Option<(Game, Vec<Finished>)>> {
    if !path.exists() {
        return Ok(None);
    }
    let read = || {
        let stored = postcard::from_bytes::<Stored<Record, Files, Vec<Finished>>>(&read_up_to(path, None, MAX_BYTES)?);
        let stored = stored.ok().filter(|stored| stored.format == FORMAT && !stored.files.is_empty());
        let Stored { record, files, unlogged, .. } = stored.ok_or_else(|| Error::new("it is damaged", "delete it"))?;
        let version = |files| Version::of(&Rc::new(source.read(Origin::sealed(files)).1?), &record.setup);
        Ok((Game::replay(Errors::all(files.into_iter().map(version))?, &record, &record.steps)?, unlogged))
    };
    let context = format!("in the game that is kept in `{}`; delete that to start afresh", path.display());
    read().map(Some).map_err(|error: Error| error.context(context))
}
