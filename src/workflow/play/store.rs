//! The file that keeps a game in progress, so that a restart loses nothing.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::game::{Game, Record, Version};
use super::playtests::Finished;
use super::rules::Source;
use crate::audit::Opening;
use crate::experiment::disk::write_atomically;
use crate::source::{Error, Errors, Files, Origin, Result, read_up_to};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 1 << 30;

#[derive(Deserialize, Serialize)]
struct Stored<R, F, U> {
    format: u32,
    record: R,
    /// Whether it is the game of the finding that its command names.
    has_opening: bool,
    /// Of each version of its rules, since they may be edited meanwhile.
    files: Vec<F>,
    unlogged: U,
}

pub fn keep(path: &Path, game: &Game, unlogged: &[Finished]) -> Result<()> {
    let files = game.versions.iter().map(|version| &version.rules.files).collect();
    let stored =
        Stored { format: FORMAT, record: &game.record, has_opening: game.version().opening.is_some(), files, unlogged };
    let bytes = postcard::to_stdvec(&stored).map_err(|_| Error::new("a path is not Unicode", "rename it"))?;
    write_atomically(path, &bytes)
}

pub fn recall(path: &Path, source: &Source, opening: Option<&Arc<Opening>>) -> Result<Option<(Game, Vec<Finished>)>> {
    if !path.exists() {
        return Ok(None);
    }
    let read = || {
        let stored = postcard::from_bytes::<Stored<Record, Files, Vec<Finished>>>(&read_up_to(path, None, MAX_BYTES)?);
        let stored = stored.ok().filter(|stored| stored.format == FORMAT && !stored.files.is_empty());
        let Stored { record, has_opening, files, unlogged, .. } =
            stored.ok_or_else(|| Error::new("it is damaged", "delete it"))?;
        let version = |files| {
            let rules = Rc::new(source.read(Origin::sealed(files)).1?);
            opening
                .filter(|_| has_opening)
                .map_or_else(|| Version::of(&rules, &record.setup), |it| Ok(Version::from(&rules, it)))
        };
        Ok((Game::replay(Errors::all(files.into_iter().map(version))?, &record, &record.steps)?, unlogged))
    };
    let context = format!("in the game that is kept in `{}`; delete that to start afresh", path.display());
    read().map(Some).map_err(|error: Error| error.context(context))
}
