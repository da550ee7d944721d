//! Finished shards on disk. Each run appends checksummed records to a file of its own, so runs can share a folder
//! without locks, and a record that is cut short or damaged is only played again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, Once, OnceLock, PoisonError};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ENGINE;
use crate::source::Result;

/// Past this, a run removes the files that were last used longest ago. Drafts have as much again, since one can take half of it.
pub const MAX_CACHE_BYTES: u64 = 256 << 20;
const FILE_BYTES: u64 = 16 << 20;
pub const FOLDER: &str = ".cache";
const EXTENSION: &str = "shards";
const DRAFT: &str = ".draft.shards";
const CHECKSUM: usize = 16;

/// Results to be written as one record.
#[derive(Default)]
pub struct Batch(Vec<u8>);

/// A key, a range of seeds, and a result.
type Entry<'a> = ([u8; 16], u64, u64, &'a [u8]);

impl Batch {
    pub fn add(&mut self, key: Option<u128>, offsets: &Range<u64>, result: &impl Serialize) {
        let Some((key, result)) = key.and_then(|key| Some((key, postcard::to_stdvec(result).ok()?))) else { return };
        let entry: Entry = (key.to_le_bytes(), offsets.start, offsets.end, &result);
        _ = postcard::to_io(&entry, &mut self.0);
    }

    fn record(&self) -> Vec<u8> {
        let checksum: [u8; CHECKSUM] = blake3::hash(&self.0).as_bytes().first_chunk().copied().unwrap_or_default();
        postcard::to_stdvec(&(checksum, &self.0)).unwrap_or_default()
    }
}

/// What earlier runs left.
#[derive(Default)]
struct Contents {
    results: Vec<u8>,
    /// Sorted by key, and then by the range of seeds.
    index: Vec<([u64; 2], u64, u64, Range<u32>)>,
    /// Where each file's results start, and whether it has been marked as used.
    files: Vec<(u32, PathBuf, Once)>,
}

pub struct Cache {
    folder: PathBuf,
    may_write: bool,
    contents: OnceLock<Contents>,
    /// With the bytes in it so far. An error ends all writing.
    file: Mutex<io::Result<Option<(File, u64)>>>,
    played: AtomicU64,
}

/// A file of the cache.
pub struct Segment {
    pub path: PathBuf,
    pub bytes: u64,
    used: SystemTime,
    is_draft: bool,
    /// Whether this engine wrote it. No other's is read.
    pub is_current: bool,
}

pub fn folder_in(out: &Path) -> PathBuf {
    out.join(FOLDER)
}

/// The one that was last used first. A link may lead anywhere, so it is taken for no part of a cache.
pub fn segments(folder: &Path) -> Vec<Segment> {
    let segment = |entry: fs::DirEntry| {
        let (about, path) = (entry.metadata().ok()?, entry.path());
        let is_current = entry.file_name().to_string_lossy().starts_with(ENGINE);
        (about.is_file() && path.extension()? == EXTENSION).then_some(Segment {
            bytes: about.len(),
            used: about.modified().ok()?,
            is_draft: path.to_string_lossy().ends_with(DRAFT),
            is_current,
            path,
        })
    };
    let entries = fs::read_dir(folder).into_iter().filter(|_| !folder.is_symlink());
    let mut segments: Vec<Segment> = entries.flatten().flatten().filter_map(segment).collect();
    segments.sort_by_key(|segment| std::cmp::Reverse(segment.used));
    segments
}

/// The files to keep, which are those of this engine that were last used, and the rest.
pub fn sort_out(folder: &Path, max_bytes: u64) -> (Vec<Segment>, Vec<Segment>) {
    let mut totals = [0; 2];
    segments(folder).into_iter().partition(|segment| {
        let total = &mut totals[usize::from(segment.is_draft)];
        *total += if segment.is_current { segment.bytes } else { 0 };
        segment.is_current && *total <= max_bytes
    })
}

fn halves(key: u128) -> [u64; 2] {
    [key as u64, (key >> 64) as u64]
}

impl Contents {
    /// It stops at the first record that is not whole.
    fn add(&mut self, path: PathBuf) {
        let bytes = fs::read(&path).unwrap_or_default();
        let mut file = &bytes[..];
        self.files.push((self.results.len() as u32, path, Once::new()));
        while let Ok(((checksum, mut record), rest)) = postcard::take_from_bytes::<([u8; CHECKSUM], &[u8])>(file) {
            if blake3::hash(record).as_bytes()[..CHECKSUM] != checksum {
                return;
            }
            while let Ok(((key, start, end, result), rest)) = postcard::take_from_bytes::<Entry>(record) {
                let at = self.results.len() as u32;
                self.results.extend_from_slice(result);
                self.index.push((halves(u128::from_le_bytes(key)), start, end, at..self.results.len() as u32));
                record = rest;
            }
            file = rest;
        }
    }

    /// Gives the file that a result came from today's date.
    fn mark_as_used(&self, result: &Range<u32>) {
        let (_, path, once) = &self.files[self.files.partition_point(|file| file.0 <= result.start) - 1];
        once.call_once(|| _ = File::options().write(true).open(path).and_then(|it| it.set_modified(SystemTime::now())));
    }
}

impl Cache {
    pub fn new(out: &Path, may_write: bool) -> Cache {
        Cache {
            folder: folder_in(out),
            may_write,
            contents: OnceLock::new(),
            file: Mutex::new(Ok(None)),
            played: 0.into(),
        }
    }

    fn contents(&self) -> &Contents {
        self.contents.get_or_init(|| {
            let (mut contents, (kept, rest)) = (Contents::default(), sort_out(&self.folder, MAX_CACHE_BYTES));
            if self.may_write && kept.iter().chain(&rest).map(|segment| segment.bytes).sum::<u64>() > MAX_CACHE_BYTES {
                rest.iter().for_each(|segment| _ = fs::remove_file(&segment.path));
            }
            kept.into_iter().filter(|segment| !segment.is_draft).for_each(|segment| contents.add(segment.path));
            contents.index.sort_unstable_by_key(|(key, start, end, _)| (*key, *start, std::cmp::Reverse(*end)));
            contents
        })
    }

    /// Goes through a range of seeds, with `found` for each stretch that is cached and `missing` for each that is not.
    pub fn cover<T: DeserializeOwned>(
        &self,
        key: u128,
        offsets: &Range<u64>,
        mut missing: impl FnMut(Range<u64>),
        mut found: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let contents @ Contents { results, index, .. } = self.contents();
        let (key, mut done) = (halves(key), offsets.start);
        for (_, start, end, at) in
            index[index.partition_point(|entry| entry.0 < key)..].iter().take_while(|entry| entry.0 == key)
        {
            let fits = *start >= done && *end <= offsets.end;
            let Some(result) =
                fits.then(|| postcard::from_bytes(&results[at.start as usize..at.end as usize]).ok()).flatten()
            else {
                continue;
            };
            if *start > done {
                missing(done..*start);
            }
            if self.may_write {
                contents.mark_as_used(at);
            }
            found(result)?;
            done = *end;
        }
        if done < offsets.end {
            missing(done..offsets.end);
        }
        Ok(())
    }

    /// What was stored for the range `0..1`.
    pub fn get<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        let mut stored = None;
        let keep = |result| {
            stored = Some(result);
            Ok(())
        };
        self.cover(key, &(0..1), drop, keep).ok().and(stored)
    }

    fn new_file(&self) -> io::Result<tempfile::NamedTempFile> {
        if self.folder.is_symlink() {
            return Err(io::Error::other("it is a link"));
        }
        fs::create_dir_all(&self.folder)?;
        _ = File::create_new(self.folder.join(".gitignore")).and_then(|mut file| file.write_all(b"*\n"));
        let (prefix, suffix) = (format!("{ENGINE}-"), format!(".{EXTENSION}"));
        tempfile::Builder::new().prefix(&prefix).suffix(&suffix).make_in(&self.folder, |path| File::create_new(path))
    }

    fn draft_path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{ENGINE}-{key:032x}{DRAFT}"))
    }

    /// Keeps unfinished work in a file of its own, in place of the last draft.
    pub fn keep_draft(&self, key: u128, draft: &impl Serialize) -> io::Result<()> {
        if !self.may_write {
            return Ok(());
        }
        let (mut batch, mut file) = (Batch::default(), self.new_file()?);
        batch.add(Some(key), &(0..1), draft);
        file.write_all(&batch.record())?;
        Ok(file.persist(self.draft_path(key)).map(drop)?)
    }

    pub fn draft<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        let (mut contents, path) = (Contents::default(), self.draft_path(key));
        segments(&self.folder).into_iter().filter(|it| it.path == path).for_each(|it| contents.add(it.path));
        postcard::from_bytes(&contents.results).ok()
    }

    pub fn drop_draft(&self, key: u128) {
        if self.may_write && !self.folder.is_symlink() {
            _ = fs::remove_file(self.draft_path(key));
        }
    }

    fn append(&self, open: Option<(File, u64)>, record: &[u8]) -> io::Result<Option<(File, u64)>> {
        let (mut file, written) = match open.filter(|(_, written)| *written < FILE_BYTES) {
            Some(open) => open,
            None => (self.new_file()?.keep()?.0, 0),
        };
        file.write_all(record).map(|()| Some((file, written + record.len() as u64)))
    }

    /// `fights` were played to make the batch.
    pub fn store(&self, batch: &Batch, fights: u64) {
        self.played.fetch_add(fights, Ordering::Relaxed);
        if !self.may_write || batch.0.is_empty() {
            return;
        }
        let record = batch.record();
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        *file = std::mem::replace(&mut *file, Ok(None)).and_then(|open| self.append(open, &record));
    }

    /// The fights that were not in the cache, since this was last asked.
    pub fn take_played(&self) -> u64 {
        self.played.swap(0, Ordering::Relaxed)
    }

    /// Why the cache could not be written. The run goes on without it.
    pub fn failure(&self) -> Option<String> {
        self.file
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()
            .err()
            .map(|error| format!("cannot write `{}`: {error}", self.folder.display()))
    }
}
