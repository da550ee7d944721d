use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Error, Origin, Problem, ProjectFolder, Result, check_inside_root};

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A text that errors can point into.
#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub text: String,
    /// What it was saved in.
    pub encoding: &'static encoding_rs::Encoding,
    origin: Option<Arc<Origin>>,
    /// There is none for what the user typed, which may name any file.
    project: Option<ProjectFolder>,
}

impl File {
    fn bare(path: PathBuf, text: String) -> File {
        File { path, text, encoding: encoding_rs::UTF_8, origin: None, project: None }
    }

    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<File> {
        Arc::new(File::bare(path.into(), text.into()))
    }

    /// Reads a text file. `named_at` is the place that asked for it.
    pub fn read(path: &Path, named_at: Option<&Place>) -> Result<Arc<File>> {
        let origin = named_at.and_then(|place| place.file.origin.clone());
        let project = named_at.and_then(|place| place.file.project.clone());
        let project = Some(project.unwrap_or_else(|| ProjectFolder::of_file(path)));
        // A file that the user names may itself be a link out of its project.
        check_reach(path, origin.as_deref(), project.as_ref()).map_err(|problem| problem.maybe_at(named_at))?;
        let mut file = File::decode(path, &read_bytes(path, named_at)?, encoding_rs::UTF_8, "save the file as UTF-8")?;
        if let Some(file) = Arc::get_mut(&mut file) {
            (file.origin, file.project) = (origin, project);
        }
        Ok(file)
    }

    /// Reads a UTF-8 file with its byte order mark and its line endings, for writing it back.
    pub fn read_exactly(path: &Path) -> Result<Arc<File>> {
        let project = ProjectFolder::of_file(path);
        project.check(path).map_err(|problem| problem.maybe_at(None))?;
        let text = String::from_utf8(read_bytes(path, None)?)
            .map_err(|_| Error::new(format!("`{}` is not UTF-8", path.display()), "save it as UTF-8"))?;
        Ok(Arc::new(File { project: Some(project), ..File::bare(path.into(), text) }))
    }

    /// The same file, as it would be with another text.
    pub fn with_text(&self, text: &str) -> Arc<File> {
        let (origin, project) = (self.origin.clone(), self.project.clone());
        Arc::new(File { origin, project, encoding: self.encoding, ..File::bare(self.path.clone(), text.into()) })
    }

    pub fn decode(
        path: &Path,
        bytes: &[u8],
        encoding: &'static encoding_rs::Encoding,
        hint: &str,
    ) -> Result<Arc<File>> {
        let (text, used, malformed) = encoding.decode(bytes);
        let file = Arc::new(File { encoding: used, ..File::bare(path.into(), text.replace("\r\n", "\n")) });
        match file.text.find('\u{fffd}') {
            Some(at) if malformed => {
                Err(Error::at(&Place::new(&file, at..at + 3), format!("these bytes are not {}", used.name()), hint))
            }
            _ => Ok(file),
        }
    }
}

fn check_reach(path: &Path, origin: Option<&Origin>, project: Option<&ProjectFolder>) -> Result<(), Problem> {
    match project {
        _ if origin.is_some_and(Origin::is_sealed) => Ok(()),
        Some(project) => project.check(path),
        None => check_inside_root(path),
    }
}

/// The files under a folder in order of name, but for hidden ones. There is no list if the path is no folder.
pub fn list_folder(path: &Path, named_at: &Place) -> Result<Option<Vec<PathBuf>>> {
    named_at.check_reach(path)?;
    named_at.file.origin.clone().unwrap_or_default().list(path).map_err(|error| {
        Error::at(named_at, format!("cannot list `{}`: {error}", path.display()), "check its permissions")
    })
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
    match named_at {
        Some(place) => place.check_reach(path)?,
        None => check_inside_root(path).map_err(|problem| problem.maybe_at(None))?,
    }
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
        Place::new(&Arc::new(File { origin: Some(origin.clone()), ..File::bare(PathBuf::new(), String::new()) }), 0..0)
    }

    /// Refuses a path that may not be named here.
    pub fn check_reach(&self, path: &Path) -> Result<()> {
        check_reach(path, self.file.origin.as_deref(), self.file.project.as_ref()).map_err(|problem| problem.at(self))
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
