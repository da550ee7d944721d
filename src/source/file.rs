use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Error, Origin, Problem, Result, check_inside_root};

pub(super) const MAX_FILE_BYTES: u64 = 16 << 20;

/// A text that errors can point into.
#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    /// What it was saved in.
    pub encoding: &'static encoding_rs::Encoding,
    origin: Option<Arc<Origin>>,
}

impl File {
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<File> {
        Arc::new(File { path: path.into(), text: text.into(), encoding: encoding_rs::UTF_8, origin: None })
    }

    /// Reads a text file. `named_at` is the place that asked for it.
    pub fn read(path: &Path, named_at: Option<&Place>) -> Result<Arc<File>> {
        let bytes = read_bytes(path, named_at)?;
        let mut file = File::decode(path, &bytes, encoding_rs::UTF_8, "save the file as UTF-8")?;
        if let Some(file) = Arc::get_mut(&mut file) {
            file.origin = named_at.and_then(|place| place.file.origin.clone());
        }
        Ok(file)
    }

    pub fn decode(
        path: &Path,
        bytes: &[u8],
        encoding: &'static encoding_rs::Encoding,
        hint: &str,
    ) -> Result<Arc<File>> {
        let (text, used, malformed) = encoding.decode(bytes);
        let file = Arc::new(File { path: path.into(), text: text.replace("\r\n", "\n"), encoding: used, origin: None });
        match file.text.find('\u{fffd}') {
            Some(at) if malformed => {
                Err(Error::at(&Place::new(&file, at..at + 3), format!("these bytes are not {}", used.name()), hint))
            }
            _ => Ok(file),
        }
    }
}

pub fn read_bytes(path: &Path, named_at: Option<&Place>) -> Result<Vec<u8>> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("nfg")) {
        let cause =
            format!("`{}` is a Gambit `.nfg` file, a game in normal form, which ashlab does not read", path.display());
        let hint = "put the payoffs in a sheet, for `ashlab new --from SHEET`, or save the game as an `.efg` tree";
        return Err(Problem::new(cause, hint).maybe_at(named_at));
    }
    read_up_to(path, named_at, MAX_FILE_BYTES)
}

/// For the files that ashlab writes itself, which may be larger than a person's.
pub fn read_up_to(path: &Path, named_at: Option<&Place>, limit: u64) -> Result<Vec<u8>> {
    check_inside_root(path).map_err(|problem| problem.maybe_at(named_at))?;
    let origin = named_at.and_then(|place| place.file.origin.clone()).unwrap_or_default();
    let bytes = origin.read(path, limit + 1).map_err(|error| {
        let cause = format!("cannot read `{}`: {error}", path.display());
        Problem::new(cause, "check the path; one in a file is relative to that file").maybe_at(named_at)
    })?;
    if bytes.len() as u64 > limit {
        let cause = format!("`{}` is larger than the limit of {} MiB", path.display(), limit >> 20);
        return Err(Problem::new(cause, "split the file").maybe_at(named_at));
    }
    Ok(bytes)
}

/// A stretch of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Range<usize>,
}

impl Place {
    pub fn new(file: &Arc<File>, span: Range<usize>) -> Place {
        let inside = |at: usize| file.text.floor_char_boundary(at);
        Place { file: file.clone(), span: inside(span.start)..inside(span.end.max(span.start)) }
    }

    /// The whole of a text that came from no file, such as a flag's value.
    pub fn of_text(origin: &str, text: &str) -> Place {
        Place::new(&File::new(origin, text), 0..text.len())
    }

    /// Asks for a file on behalf of the command line. No error points at it.
    pub fn outside(origin: &Arc<Origin>) -> Place {
        let (path, text, origin) = (PathBuf::new(), String::new(), Some(origin.clone()));
        Place::new(&Arc::new(File { path, text, encoding: encoding_rs::UTF_8, origin }), 0..0)
    }

    pub(super) fn is_outside(&self) -> bool {
        self.file.path.as_os_str().is_empty()
    }

    /// Both count from 1, and a column is a character.
    pub fn line_and_column(&self) -> (usize, usize) {
        let before = &self.file.text[..self.span.start];
        (1 + before.matches('\n').count(), 1 + before.chars().rev().take_while(|mark| *mark != '\n').count())
    }

    /// The file's name and the line, for a warning.
    pub fn in_short(&self) -> String {
        let (line, _) = self.line_and_column();
        format!("{}:{line}", self.file.path.file_name().unwrap_or_default().display())
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.span.clone()]
    }

    /// Narrows the place of a TOML string to a part of its content, unless escapes have moved that part.
    pub fn within(&self, content: &str, part: Range<usize>) -> Place {
        let quotes = self.text().starts_with(['"', '\'']) && self.text().len() > content.len();
        let start = self.span.start + usize::from(quotes);
        match self.file.text[start..self.span.end].find(content) {
            Some(at) => Place::new(&self.file, start + at + part.start..start + at + part.end),
            None => self.clone(),
        }
    }

    /// A path written at this place is relative to its file.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.file.path.parent().unwrap_or(Path::new("")).join(path.replace('\\', "/"))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        self.span == other.span && self.file.path == other.file.path
    }
}
