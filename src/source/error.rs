use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value as Json, json};

use super::Place;

pub type Result<T, E = Error> = std::result::Result<T, E>;

const MAX_SHOWN: usize = 20;

/// What went wrong and how to mend it. The caller knows where, and adds that.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) cause: String,
    pub(crate) hint: String,
    /// The error that it stands for, where that has a place of its own already.
    placed: Option<Error>,
}

impl PartialEq for Problem {
    fn eq(&self, other: &Problem) -> bool {
        (&self.cause, &self.hint) == (&other.cause, &other.hint)
    }
}

impl Problem {
    pub fn new(cause: impl Into<String>, hint: impl Into<String>) -> Problem {
        Problem { cause: cause.into(), hint: hint.into(), placed: None }
    }

    /// For passing an error through a function that can only give a problem, as `Metric::compute` is.
    pub(crate) fn standing_for(error: Error) -> Problem {
        let Problem { cause, hint, .. } = error.0.diagnostics[0].problem.clone();
        Problem { cause, hint, placed: Some(error) }
    }

    pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Problem {
        Problem::new(format!("unknown {what} `{name}`"), suggest(name, known))
    }

    pub(crate) fn at(self, place: &Place) -> Error {
        self.maybe_at(Some(place))
    }

    pub(crate) fn maybe_at(self, place: Option<&Place>) -> Error {
        if let Some(error) = self.placed {
            return error;
        }
        let diagnostic = Diagnostic {
            problem: self,
            place: place.filter(|place| !place.is_outside()).cloned(),
            also: None,
            context: Vec::new(),
        };
        Error(Box::new(Inner { diagnostics: vec![diagnostic], bad_input: true }))
    }
}

/// The hint for a name that is not among `known`.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    let name: String = name.to_lowercase().chars().take(100).collect();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    let close =
        |other: &&str| distance(other) <= name.chars().count().div_ceil(3) || other.starts_with(&format!("{name}."));
    if let Some(nearest) = known.iter().map(AsRef::as_ref).filter(close).min_by_key(|other| distance(other)) {
        return format!("did you mean `{nearest}`?");
    }
    let listed: Vec<String> = known.iter().take(MAX_SHOWN).map(|other| format!("`{}`", other.as_ref())).collect();
    match known.len() {
        0 => "there are none to choose from here; define it first".into(),
        1..=MAX_SHOWN => format!("choose from {}", listed.join(", ")),
        all => format!("choose from {} and {} more", listed.join(", "), all - MAX_SHOWN),
    }
}

#[derive(Clone, Debug)]
struct Diagnostic {
    problem: Problem,
    place: Option<Place>,
    also: Option<(Place, String)>,
    context: Vec<String>,
}

#[derive(Clone, Debug)]
struct Inner {
    diagnostics: Vec<Diagnostic>,
    bad_input: bool,
}

/// One or more errors, each with its place, cause and hint. `Display` prints them with the lines at fault.
#[derive(Clone)]
pub struct Error(Box<Inner>);

impl Error {
    pub(crate) fn new(cause: impl Into<String>, hint: impl Into<String>) -> Error {
        Problem::new(cause, hint).maybe_at(None)
    }

    pub(crate) fn at(place: &Place, cause: impl Into<String>, hint: impl Into<String>) -> Error {
        Problem::new(cause, hint).at(place)
    }

    /// Of those that have a place.
    pub(crate) fn causes(&self) -> impl Iterator<Item = (&Place, &str)> {
        self.0.diagnostics.iter().filter_map(|it| Some((it.place.as_ref()?, it.problem.cause.as_str())))
    }

    /// The run itself failed, through no fault of its input.
    pub(crate) fn failure(cause: impl Into<String>, hint: impl Into<String>) -> Error {
        let mut error = Error::new(cause, hint);
        error.0.bad_input = false;
        error
    }

    /// Whether the input was at fault, as opposed to the disk or the machine.
    pub fn is_bad_input(&self) -> bool {
        self.0.bad_input
    }

    pub(crate) fn has_cause(&self, start: &str) -> bool {
        self.0.diagnostics.iter().any(|diagnostic| diagnostic.problem.cause.starts_with(start))
    }

    pub(crate) fn also(self, place: &Place, label: &str) -> Error {
        self.each(|diagnostic| diagnostic.also = Some((place.clone(), label.into())))
    }

    /// Adds where in the experiment it happened, such as the cell.
    pub(crate) fn context(self, context: String) -> Error {
        self.each(|diagnostic| diagnostic.context.extend((!context.is_empty()).then(|| context.clone())))
    }

    /// For a caller to whose users the usual hint is of no help.
    pub(crate) fn with_hint(self, hint: &str) -> Error {
        self.each(|diagnostic| diagnostic.problem.hint = hint.into())
    }

    /// Adds to each hint that has this in it.
    pub(crate) fn amend_hints(self, with: &str, more: &str) -> Error {
        self.each(|Diagnostic { problem, .. }| problem.hint += if problem.hint.contains(with) { more } else { "" })
    }

    pub(crate) fn or_at(self, place: &Place) -> Error {
        self.each(|diagnostic| _ = diagnostic.place.get_or_insert_with(|| place.clone()))
    }

    /// Its text for people, and the same in parts.
    pub(crate) fn to_json(&self) -> Json {
        let in_parts = |Diagnostic { problem, place, .. }: &Diagnostic| {
            let (line, column) = place.as_ref().map(Place::line_and_column).unzip();
            let file = place.as_ref().map(|place| place.file.path.to_string_lossy());
            json!({ "cause": problem.cause, "hint": problem.hint, "file": file, "line": line, "column": column })
        };
        json!({ "error": self.to_string(), "problems": Json::from_iter(self.0.diagnostics.iter().map(in_parts)) })
    }

    fn each(mut self, change: impl FnMut(&mut Diagnostic)) -> Error {
        self.0.diagnostics.iter_mut().for_each(change);
        self
    }
}

impl Diagnostic {
    fn render(&self) -> String {
        fn snippet<'a>(place: &'a Place, label: Option<&'a str>) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
            let first_line = place.text().lines().next().unwrap_or_default();
            let span = place.span.start..place.span.start + first_line.len();
            Snippet::source(&place.file.text)
                .path(place.file.path.to_string_lossy())
                .annotation(AnnotationKind::Primary.span(span).label(label))
        }
        let group = Group::with_title(Level::ERROR.primary_title(&self.problem.cause))
            .elements(self.place.iter().map(|place| snippet(place, None)))
            .elements(self.also.iter().map(|(place, label)| snippet(place, Some(label))))
            .elements(self.context.iter().map(|context| Level::NOTE.message(context)))
            .element(Level::HELP.with_name("hint").message(&self.problem.hint));
        Renderer::plain().render(&[group])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let all = &self.0.diagnostics;
        let mut parts: Vec<String> = all.iter().take(MAX_SHOWN).map(Diagnostic::render).collect();
        if all.len() > MAX_SHOWN {
            parts.push(format!("and at least {} more", all.len() - MAX_SHOWN));
        }
        out.write_str(&parts.join("\n\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

/// Gathers errors, so that one run reports several.
#[derive(Default)]
pub struct Errors(Option<Error>);

impl Errors {
    pub fn add(&mut self, error: Error) {
        let Some(Error(all)) = &mut self.0 else {
            self.0 = Some(error);
            return;
        };
        all.bad_input &= error.0.bad_input;
        for new in error.0.diagnostics {
            let seen = all.diagnostics.iter().any(|old| old.place == new.place && old.problem == new.problem);
            if !seen && all.diagnostics.len() < 5 * MAX_SHOWN {
                all.diagnostics.push(new);
            }
        }
    }

    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// Stops the caller if there is any error so far.
    pub fn check(&mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), Err)
    }

    pub fn all<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut errors = Errors::default();
        let values = results.into_iter().filter_map(|result| errors.keep(result)).collect();
        errors.check().map(|()| values)
    }

    pub fn both<A, B>(a: Result<A>, b: Result<B>) -> Result<(A, B)> {
        match (a, b) {
            (Ok(a), Ok(b)) => Ok((a, b)),
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => Err(error),
            (Err(first), Err(second)) => {
                let mut errors = Errors(Some(first.clone()));
                errors.add(second);
                Err(errors.0.unwrap_or(first))
            }
        }
    }
}
