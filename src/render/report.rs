//! A report: a Tera template, and what it sees of the results.

use std::io::Write;
use std::sync::Arc;

use indexmap::IndexMap;
use tera::{Context, Kwargs, State, Tera, TeraResult, Value as Shown};

use super::budget::Budgeted;
use super::escape::{escape, for_spreadsheet};
use super::filters::{by_name, engine, shown, template_error};
use super::results::describe_cell;
use super::{Drawn, Finding, Format, Results};
use crate::array::{Array, MAX_CELLS, ORIGIN, Shape};
use crate::expr::{Type, Value};
use crate::source::{Error, File, Place, Placed, Result, suggest};

const BUILT_IN: [(&str, &str); 6] = [
    ("page.css", concat!(include_str!("../../templates/page.css"), include_str!("../../templates/table/table.css"))),
    (
        "page.js",
        concat!(
            "{% raw %}",
            include_str!("../../templates/table/elements.js"),
            include_str!("../../templates/table/table.js"),
            include_str!("../../templates/page/memory.js"),
            include_str!("../../templates/page/replays.js"),
            include_str!("../../templates/page/tables.js"),
            include_str!("../../templates/page/charts.js"),
            include_str!("../../templates/page/pickers.js"),
            include_str!("../../templates/page/saving.js"),
            include_str!("../../templates/page/start.js"),
            "{% endraw %}",
        ),
    ),
    ("report.md.tera", include_str!("../../templates/report.md.tera")),
    ("report.html.tera", include_str!("../../templates/report.html.tera")),
    ("page.html.tera", include_str!("../../templates/page.html.tera")),
    ("figure.html.tera", include_str!("../../templates/figure.html.tera")),
];
/// What a built-in template is called in `extends` and `include`, and in `reports`.
const BUILT_IN_PREFIX: &str = "ashlab/";
/// A dimension with more labels gets no picker.
const MAX_PICKED: usize = 1000;
const MAX_TEMPLATES: usize = 200;

pub struct Report {
    /// Its path inside the output folder.
    pub file: String,
    /// Its own template first, then those that it extends or includes.
    templates: IndexMap<String, Arc<File>>,
    pub place: Place,
}

fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(own, _)| name.strip_prefix(BUILT_IN_PREFIX) == Some(own)).map(|(_, text)| *text)
}

/// The templates that a template names in `extends` and `include`, and where.
fn references(text: &str) -> impl Iterator<Item = (&str, usize)> {
    text.match_indices("{%").filter_map(|(at, _)| {
        let tag = text[at + 2..].trim_start_matches(['-', ' ', '\n', '\t']);
        let quoted = tag.strip_prefix("extends").or(tag.strip_prefix("include"))?.trim_start();
        let quote = quoted.chars().next().filter(|quote| "\"'`".contains(*quote))?;
        Some((quoted[1..].split_once(quote)?.0, at))
    })
}

impl Report {
    pub fn built_in(file: &str, place: &Place) -> Result<Report> {
        Report::load(file, &Placed::at(format!("{BUILT_IN_PREFIX}{file}.tera"), place))
    }

    /// Reads a template, and checks its syntax.
    pub fn load(file: &str, template: &Placed<String>) -> Result<Report> {
        let mut report = Report { file: file.into(), templates: IndexMap::new(), place: template.key.clone() };
        let mut wanted = vec![template.clone()];
        while let Some(name) = wanted.pop() {
            if report.templates.contains_key(name.as_str()) {
                continue;
            }
            if report.templates.len() == MAX_TEMPLATES {
                return Err(Error::at(
                    &name.place,
                    format!("this report is past the limit of {MAX_TEMPLATES} templates"),
                    "use fewer",
                ));
            }
            let source = match built_in(&name) {
                Some(text) => File::new(name.as_str(), text),
                None => File::read(&name.place.resolve(&name), Some(&name.place))?,
            };
            wanted.extend(
                references(&source.text).map(|(other, at)| Placed::at(other.into(), &Place::new(&source, at..at + 2))),
            );
            report.templates.insert(name.value, source);
        }
        report.engine(None).map(|_| report)
    }

    fn error(&self, error: &tera::Error) -> Error {
        template_error(error, &Place::new(&self.templates[0], 0..0), |name, span| {
            Some(Place::new(self.templates.get(name)?, span))
        })
    }

    fn engine(&self, results: Option<&Arc<Results>>) -> Result<Tera> {
        let mut tera = engine(results.map(|results| results.dimensions.clone()).unwrap_or_default());
        let format = Format::of_file(&self.file);
        tera.autoescape_on([""]);
        tera.set_escape_fn(match format {
            Format::Markdown => |text, out: &mut dyn Write| out.write_all(escape(text, Format::Markdown).as_bytes()),
            Format::Html | Format::Svg => {
                |text, out: &mut dyn Write| out.write_all(escape(text, Format::Html).as_bytes())
            }
            Format::Csv => |text, out: &mut dyn Write| match for_spreadsheet(text) {
                cell if cell.contains([',', '"', '\n', '\r']) => write!(out, "\"{}\"", cell.replace('"', "\"\"")),
                cell => out.write_all(cell.as_bytes()),
            },
            _ => |text, out: &mut dyn Write| out.write_all(text.as_bytes()),
        });
        let (for_rows, for_figures, up) =
            (results.cloned(), results.cloned(), "../".repeat(self.file.matches('/').count()));
        tera.register_function("rows", move |arguments: Kwargs, _: &State| {
            for_rows.as_ref().map_or(Ok(Shown::none()), |results| rows(results, &arguments))
        });
        tera.register_function("figure", move |arguments: Kwargs, _: &State| -> TeraResult<Shown> {
            let (id, figures) =
                (arguments.must_get::<&str>("id")?, for_figures.as_ref().map_or(&[][..], |results| &results.figures));
            let figure = figures
                .iter()
                .find(|figure| figure.id == id)
                .ok_or_else(|| unknown("figure", id, figures.iter().map(|figure| &figure.id)))?;
            if arguments.get::<bool>("narrow")? == Some(true) {
                return Ok(Shown::safe_string(&figure.text(Format::NarrowSvg).unwrap_or_default()));
            }
            let advice = if format == Format::Latex { " without `png = true`" } else { "" };
            let text = figure.embedded(format, &up).ok_or_else(|| {
                tera::Error::message(format!("the figure `{id}` cannot be put in this kind of file{advice}"))
            })?;
            Ok(Shown::safe_string(&text))
        });
        tera.add_raw_templates(self.templates.iter().map(|(name, file)| (name, &file.text)))
            .map_err(|error| self.error(&error))?;
        Ok(tera)
    }

    /// `only` makes it the page of one figure.
    pub fn render(&self, results: &Arc<Results>, only: Option<&Drawn>) -> Result<Vec<u8>> {
        let format = Format::of_file(&self.file);
        let figures = only
            .map_or(&results.figures[..], std::slice::from_ref)
            .iter()
            .filter(|figure| figure.embedded(format, "").is_some());
        let figures: Vec<_> =
            figures.map(|figure| serde_json::json!({ "id": figure.id, "title": figure.title })).collect();
        let mut context = Context::new();
        context.insert("title", &results.title);
        context.insert("figures", &figures);
        context.insert("words", &results.lang.all().collect::<IndexMap<_, _>>());
        let with_place = |mut record: serde_json::Value, at| {
            let named = results.named_cell(at);
            record["place"] =
                Vec::from_iter(named.iter().map(|[title, name]| format!("{title}: {name}"))).join(", ").into();
            (record["cell"], record["picked_by"]) =
                (describe_cell(at).into(), serde_json::json!(named).to_string().into());
            record
        };
        let finding = |finding: &Finding| {
            let mut record = serde_json::json!(finding);
            (record["inconclusive"], record["more"]) = (finding.inconclusive.into(), finding.more.unwrap_or(0).into());
            (record["rank"], record["sentence"]) = (
                finding.rank.unwrap_or(0).into(),
                finding.sentence.as_ref().unwrap_or(&finding.message).as_str().into(),
            );
            record["has_replay"] =
                results.replays.iter().any(|replay| replay.finding.is_some() && replay.finding == finding.rank).into();
            record
        };
        context.insert("findings", &Vec::from_iter(results.findings.iter().map(|it| with_place(finding(it), &it.at))));
        context.insert(
            "ranked_findings",
            &Vec::from_iter(results.ranked_findings().into_iter().map(|it| with_place(finding(it), &it.at))),
        );
        let fixes = results.ranked_findings().into_iter().filter_map(|finding| finding.fix.as_ref());
        context.insert("fixes", &Vec::from_iter(fixes));
        context.insert("notes", &results.shown_notes());
        context.insert("about", &results.about());
        context.insert("key", &results.key());
        context.insert("is_review", &results.is_review);
        context.insert("is_simulated", &(results.fights > 0 || results.is_review));
        let replays = results.replays.iter().map(|replay| {
            let mut record = with_place(serde_json::json!(replay), &replay.at);
            (record["log"], record["finding"]) = (replay.log.lines().collect(), replay.finding.unwrap_or(0).into());
            // It stands in a script element, which only a `<` could end.
            let steps = replay.steps.as_ref().map(|steps| steps.to_string().replace('<', "\\u003c"));
            record["steps"] = steps.unwrap_or_default().into();
            record["beside"] = replay.beside.lines().collect();
            record
        });
        context.insert("replays", &replays.collect::<Vec<_>>());
        let tables = results.stability.iter().flat_map(|stability| stability.tables(format, results.lang));
        let tables = tables.map(|(title, table)| serde_json::json!({ "title": title, "table": table.trim_end() }));
        context.insert("robustness", &tables.collect::<Vec<_>>());
        let pickable = results.dimensions.axes.iter().filter(|axis| (2..=MAX_PICKED).contains(&axis.len()));
        let pickers = pickable.map(|axis| {
            serde_json::json!({ "title": axis.title, "labels": (0..axis.len()).map(|index| axis.shown(index)).collect::<Vec<_>>() })
        });
        context.insert("pickers", &pickers.collect::<Vec<_>>());
        context.insert("seeds", &results.seeds);
        context.insert("fights", &results.fights);
        // These can be large, and most templates never read them.
        let reads = |name: &str| self.templates.values().any(|file| file.text.contains(name));
        let all = |wanted: fn(&Array) -> bool, cell: fn(&Value) -> Shown| {
            let arrays = results.metrics.iter().filter(|(_, (array, _))| wanted(array));
            Shown::from(by_name(
                arrays.map(|(id, (array, _))| (id.as_str(), array.nested(&array.shape, &ORIGIN, cell))),
            ))
        };
        if reads("metrics") {
            context.insert_value("metrics", all(|_| true, shown));
        }
        if reads("exact") {
            context.insert_value(
                "exact",
                all(
                    |array| array.ty <= Type::Fraction,
                    |value| value.to_fraction().map(|exact| exact.to_string()).into(),
                ),
            );
        }
        if reads("dimensions") {
            let labels = results
                .dimensions
                .axes
                .iter()
                .map(|axis| (axis.name.clone(), axis.labels().iter().map(shown).collect::<Vec<_>>()));
            context.insert_value("dimensions", labels.collect::<IndexMap<_, _>>().into());
        }
        let name = self.templates.keys().next().map_or("", String::as_str);
        let own = self.templates.iter().filter(|(name, _)| built_in(name).is_none());
        let own = own.map(|(name, file)| (name.as_str(), file.text.as_str()));
        let engine =
            Budgeted::new(self.engine(Some(results))?, own, |name, at| Place::new(&self.templates[name], at..at + 1));
        let text = engine.map_err(|error| self.error(&error))?.render(name, &context, |error| self.error(error))?;
        Ok(if format == Format::Csv { format!("\u{feff}{text}") } else { text }.into_bytes())
    }
}

fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> tera::Error {
    tera::Error::message(format!("unknown {what} `{name}`; {}", suggest(name, known)))
}

/// A record for each cell, with each dimension's label and each metric.
fn rows(results: &Results, arguments: &Kwargs) -> TeraResult<Shown> {
    let of = arguments.must_get::<&Shown>("of")?;
    let mut arrays = Vec::new();
    for id in of.as_array().unwrap_or(std::slice::from_ref(of)).iter().map(Shown::to_string) {
        let named = results
            .metrics
            .iter()
            .filter(|(name, _)| name.strip_prefix(&id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')));
        let before = arrays.len();
        arrays.extend(named.map(|(name, (array, _))| (name.as_str(), array)));
        if arrays.len() == before {
            return Err(unknown("metric", &id, results.metrics.keys()));
        }
    }
    let shape = Shape::union(arrays.iter().map(|(_, array)| &array.shape));
    shape.within(MAX_CELLS / 10).map_err(|problem| tera::Error::message(problem.cause))?;
    let records = shape.positions(&ORIGIN).map(|position| {
        let labels = shape.axes.iter().map(|axis| (axis.name(), shown(&axis.labels()[position[axis.id]])));
        by_name(labels.chain(arrays.iter().map(|(name, array)| (*name, shown(array.at(&position))))))
    });
    Ok(records.collect::<Vec<_>>().into())
}
