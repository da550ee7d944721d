//! A threshold's message: a Tera string that sees one cell.

use super::budget::Budgeted;
use super::filters::{by_name, engine, shown, template_error};
use crate::array::{Array, Position, Shape};
use crate::expr::Value;
use crate::source::{Error, Fraction, Placed, Problem, Result};

/// A threshold's message.
pub struct Message {
    engine: Budgeted,
    text: Placed<String>,
    /// The names that it reads, without what follows a dot.
    pub variables: Vec<String>,
    /// Those that are not ASCII, which it reads through `metrics`.
    pub foreign_names: Vec<String>,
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

/// Tera's names are ASCII, so any other goes in brackets. Gives the text, and those that are no part of another name.
fn bracketed(text: &str) -> (String, Vec<String>) {
    let (mut out, mut names, mut quote, mut at) = (String::new(), Vec::new(), None, 0);
    while let Some(mark) = text[at..].chars().next() {
        let rest = &text[at..];
        let word = &rest[..rest.find(|mark: char| !mark.is_alphanumeric() && mark != '_').unwrap_or(rest.len())];
        let is_code = is_in_tag(text, at);
        quote = match quote {
            None if is_code && "'\"`".contains(mark) => Some(mark),
            open => open.filter(|open| *open != mark),
        };
        at += word.len().max(mark.len_utf8());
        if !is_code || quote.is_some() || word.is_ascii() {
            out += &rest[..word.len().max(mark.len_utf8())];
        } else if out.ends_with('.') {
            out.pop();
            out += &format!("['{word}']");
        } else {
            out += &format!("metrics['{word}']");
            names.push(word.into());
        }
    }
    (out, names)
}

/// The same message, with each label that it prints as it is replaced by the name that people are shown.
fn with_names(text: &str, labels: &[(&str, &str)]) -> String {
    let mut parts = text.split("{{");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let inside = part
            .split_once("}}")
            .and_then(|(inside, rest)| Some((labels.iter().find(|(name, _)| *name == inside.trim())?, rest)));
        done + "{{"
            + &inside
                .map_or(part.into(), |((name, dimension), rest)| format!(" {name} | name(of={dimension:?}) }}}}{rest}"))
    })
}

impl Message {
    /// One for people, unless that is the same. `labels` are the names whose values are labels, each with its dimension.
    pub fn for_people(
        text: &Placed<String>,
        dimensions: Shape,
        columns: &[&str],
        labels: &[(&str, &str)],
    ) -> Option<Message> {
        let named = Placed { value: with_names(text, labels), ..text.clone() };
        (named.value != text.value).then(|| Message::new(&named, dimensions, columns).ok())?
    }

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
        let foreign_names;
        (text.value, foreign_names) = bracketed(&text);
        let (mut tera, explain) = (engine(dimensions), |error| message_error(&text, &error));
        tera.add_raw_template(MESSAGE, &text).map_err(explain)?;
        let variables = tera.get_template_variables(MESSAGE).map_err(explain)?;
        let mut variables: Vec<String> = variables.into_iter().map(String::from).collect();
        variables.sort();
        let engine = Budgeted::new(tera, [(MESSAGE, text.as_str())], |_, at| text.place.within(&text, at..at + 1));
        Ok(Message { engine: engine.map_err(explain)?, text, variables, foreign_names })
    }

    /// Refuses a name that is not among `known`, since a threshold that seldom fires would hide the slip.
    pub fn check_names(&self, known: &[&str]) -> Result<()> {
        if let Some(name) =
            self.foreign_names.iter().find(|name| !known.iter().any(|known| known.split('.').next() == Some(name)))
        {
            return Err(Problem::unknown("name", name, known).at(&self.text.place));
        }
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

    /// Whether each use of a name is `{{ name }}`, or a list of it that is joined.
    fn only_prints(&self, name: &str) -> bool {
        let mut uses =
            self.text.match_indices(name).map(|(at, _)| at).filter(|at| is_in_tag(&self.text, *at)).peekable();
        uses.peek().is_some()
            && uses.all(|at| {
                let after = self.text[at + name.len()..].trim_start();
                let is_joined = after.strip_prefix('|').is_some_and(|filter| filter.trim_start().starts_with("join"));
                self.text[..at].trim_end().ends_with("{{") && (after.starts_with("}}") || is_joined)
            })
    }

    /// For one cell of `shape`. An array with further dimensions is a list over those.
    /// In a finding that is open, a missing value reads as a question mark, unless the message tests or computes with it.
    pub fn render<'a>(
        &self,
        arrays: impl Iterator<Item = (&'a str, &'a Array, Option<usize>)>,
        shape: &Shape,
        position: &Position,
        is_open: bool,
    ) -> Result<String> {
        let reads_all = self.variables.iter().any(|variable| variable == "metrics");
        let is_read = |name: &str| {
            reads_all && self.text.contains(name.split('.').next().unwrap_or(name))
                || self.variables.iter().any(|variable| name.split('.').next() == Some(variable))
        };
        let values = by_name(arrays.filter(|(name, ..)| is_read(name)).map(|(name, array, digits)| {
            let marks_missing = is_open && self.only_prints(name);
            let rounded = |value: &Value| match (value.to_fraction(), digits) {
                _ if marks_missing && value.is_missing() => "?".into(),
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
