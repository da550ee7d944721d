//! What reports and threshold messages share: Tera with our filters, our values, and errors in their places.

use indexmap::IndexMap;
use tera::{ErrorKind, Kwargs, State, Tera, TeraResult, Value as Shown};

use super::figure::Notation;
use super::{Format, Lang, escape};
use crate::array::Shape;
use crate::expr::Value;
use crate::source::{Error, Fraction, Place};

const NOT_ASCII: &str = "write a name that is not ASCII in brackets, as in `metrics['带宽']`";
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
            let is_foreign = place
                .as_ref()
                .is_some_and(|place| place.file.text[place.span.start..].starts_with(|mark: char| !mark.is_ascii()));
            Error::at(place.as_ref().unwrap_or(whole), report.message(), if is_foreign { NOT_ASCII } else { HINT })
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
            Ok(Notation { digits, signed, is_exact: false, lang: Lang::En }.show(&(&number * &scale.into()).into())
                + suffix)
        });
    }
    for (name, format) in [("latex", Format::Latex), ("typst", Format::Typst)] {
        tera.register_filter(name, move |text: &Shown, _: Kwargs, _: &State| escape(&text.to_string(), format));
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
