//! What reports and threshold messages share: Tera with our filters, our values, and errors in their places.

use indexmap::IndexMap;
use tera::{ErrorKind, Kwargs, State, Tera, TeraResult, Value as Shown};

use super::Lang;
use super::budget::Budgeted;
use super::figure::Notation;
use crate::array::{Array, Position, Shape};
use crate::expr::Value;
use crate::source::{Error, Fraction, Place, Placed, Problem, Result};

const HINT: &str = "this is a Tera template; the manual's page on reports lists what it can read";

/// `locate` turns a template's name and a stretch of its text into a place.
pub fn template_error(
    error: &tera::Error,
    whole: &Place,
    locate: impl Fn(&str, std::ops::Range<usize>) -> Option<Place>,
) -> Error {
    match error.kind() {
        ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
            let place = locate(report.filename(), report.span().range.clone());
            Error::at(place.as_ref().unwrap_or(whole), report.message(), HINT)
        }
        _ => Error::at(whole, error.to_string().trim_start_matches("error: "), HINT),
    }
}

pub fn shown(value: &Value) -> Shown {
    Shown::from_serializable(&value.to_json())
}

/// A tree of values by dotted name, so that `pure.gap` reads as it is written in a formula.
pub fn by_name<'a>(entries: impl IntoIterator<Item = (&'a str, Shown)>) -> IndexMap<String, Shown> {
    let (mut tree, mut groups) = (IndexMap::new(), IndexMap::<&str, IndexMap<String, Shown>>::new());
    for (name, value) in entries {
        if let Some((group, member)) = name.split_once('.') {
            groups.entry(group).or_default().insert(member.into(), value.clone());
        }
        tree.insert(name.to_owned(), value);
    }
    groups.into_iter().for_each(|(group, members)| _ = tree.entry(group.into()).or_insert(members.into()));
    tree
}

/// Tera with our filters. `dimensions` gives the names of labels.
pub fn engine(dimensions: Shape) -> Tera {
    let mut tera = Tera::new();
    for (name, scale, signed, suffix) in [
        ("digits", 1, false, ""),
        ("signed", 1, true, ""),
        ("percent", 100, false, "%"),
        ("permille", 1000, false, "‰"),
    ] {
        tera.register_filter(name, move |value: &Shown, arguments: Kwargs, _: &State| -> TeraResult<String> {
            let number =
                value.as_i64().map(Fraction::from).or_else(|| Fraction::from_decimal(&value.as_f64()?.to_string()));
            let Some(number) = number else {
                return if value.is_none() {
                    Ok("–".into())
                } else {
                    Err(tera::Error::message(format!("`{name}` needs a number, not {}", value.name())))
                };
            };
            let usual = if name == "digits" || signed && number != number.floor() { 2 } else { 0 };
            let digits = arguments.get::<usize>("n")?.unwrap_or(usual).min(30);
            Ok(Notation { digits, signed, lang: Lang::En }.show(&(&number * &scale.into()).into()) + suffix)
        });
    }
    tera.register_filter("name", move |label: &Shown, arguments: Kwargs, _: &State| -> TeraResult<String> {
        let wanted = arguments.must_get::<&str>("of")?;
        let axis = dimensions.axes.iter().rev().find(|axis| axis.name() == wanted);
        let axis = axis.ok_or_else(|| tera::Error::message(format!("there is no dimension `{wanted}`")))?;
        let index = label.as_str().and_then(|label| axis.find(&label.into()).ok()?);
        Ok(index.map_or_else(|| label.to_string(), |index| axis.shown(index)))
    });
    tera
}

/// A threshold's message.
pub struct Message {
    engine: Budgeted,
    text: Placed<String>,
    /// The names that it reads, without what follows a dot.
    pub variables: Vec<String>,
}

const MESSAGE: &str = "message";

fn is_in_tag(text: &str, at: usize) -> bool {
    text[..at].rfind("{{").max(text[..at].rfind("{%")) > text[..at].rfind('}')
}

pub fn undotted(name: &str) -> String {
    name.replace('.', "_")
}

fn message_error(text: &Placed<String>, error: &tera::Error) -> Error {
    template_error(error, &text.place, |_, span| Some(text.place.within(text, span)))
}

impl Message {
    /// `columns` are the dotted names whose first part is a value too, as `stance.attack` is.
    pub fn new(text: &Placed<String>, dimensions: Shape, columns: &[&str]) -> Result<Message> {
        // To Tera a name is a value or a table, never both, so these go by another name of the same length.
        let mut text = text.clone();
        for column in columns {
            let starts: Vec<usize> = text.match_indices(column).map(|(at, _)| at).collect();
            for at in starts.into_iter().filter(|at| is_in_tag(&text, *at)).collect::<Vec<_>>() {
                text.value.replace_range(at..at + column.len(), &undotted(column));
            }
        }
        let (mut tera, explain) = (engine(dimensions), |error| message_error(&text, &error));
        tera.add_raw_template(MESSAGE, &text).map_err(explain)?;
        let variables = tera.get_template_variables(MESSAGE).map_err(explain)?;
        let mut variables: Vec<String> = variables.into_iter().map(String::from).collect();
        variables.sort();
        let engine = Budgeted::new(tera, [(MESSAGE, text.as_str())], |_, at| text.place.within(&text, at..at + 1));
        Ok(Message { engine: engine.map_err(explain)?, text, variables })
    }

    /// Refuses a name that is not among `known`, since a threshold that seldom fires would hide the slip.
    pub fn check_names(&self, known: &[&str]) -> Result<()> {
        for variable in &self.variables {
            let (prefix, all) = (format!("{variable}."), variable == "metrics");
            let exists = |name: &str| {
                known
                    .iter()
                    .any(|known| known.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
            };
            let inside_tags = |at: &usize| is_in_tag(&self.text, *at);
            let starts_word =
                |at: &usize| !self.text[..*at].ends_with(|mark: char| mark.is_alphanumeric() || "_.\"'".contains(mark));
            for at in
                self.text.match_indices(variable.as_str()).map(|(at, _)| at).filter(inside_tags).filter(starts_word)
            {
                let rest = &self.text[at..];
                let path = &rest
                    [..rest.find(|mark: char| !mark.is_alphanumeric() && !"_.".contains(mark)).unwrap_or(rest.len())];
                let name = if all {
                    path.strip_prefix(&prefix)
                } else {
                    (path == variable || path.starts_with(&prefix)).then_some(path)
                };
                if let Some(name) = name.filter(|name| !exists(name)) {
                    return Err(Problem::unknown("name", name, known)
                        .at(&self.text.place.within(&self.text, at..at + path.len())));
                }
            }
        }
        Ok(())
    }

    /// For one cell of `shape`. An array with further dimensions is a list over those.
    pub fn render<'a>(
        &self,
        arrays: impl Iterator<Item = (&'a str, &'a Array, Option<usize>)>,
        shape: &Shape,
        position: &Position,
    ) -> Result<String> {
        let reads_all = self.variables.iter().any(|variable| variable == "metrics");
        let is_read = |name: &str| {
            reads_all && self.text.contains(name.split('.').next().unwrap_or(name))
                || self.variables.iter().any(|variable| name.split('.').next() == Some(variable))
        };
        let values = by_name(arrays.filter(|(name, ..)| is_read(name)).map(|(name, array, digits)| {
            let rounded = |value: &Value| match (value.to_fraction(), digits) {
                (Some(number), Some(digits)) => shown(&Fraction::from_decimal(&number.to_decimal(digits)).into()),
                _ => shown(value),
            };
            (name, array.nested(&array.shape.without(shape.dims()), position, rounded))
        }));
        let mut context = tera::Context::new();
        context.insert_value("metrics", values.clone().into());
        values.into_iter().for_each(|(name, value)| context.insert_value(name, value));
        let rendered = self.engine.render(MESSAGE, &context, |error| message_error(&self.text, error));
        rendered.map_err(|error| error.context(shape.in_cell(position)))
    }
}
