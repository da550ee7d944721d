//! The renderer registry, and reports from Tera templates. A renderer is a file here, and a line in `Renderers::built_in`.

mod bar;
mod budget;
mod chart;
mod escape;
mod figure;
mod filters;
mod guards;
mod heatmap;
mod line;
mod message;
mod replay;
mod report;
mod results;
mod scatter;
mod stability;
mod stored;
mod table;
mod tabletop;
mod tabular;
mod verdicts;
mod words;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use chart::SVG_START;
pub use escape::{escape, for_shell, for_spreadsheet};
pub use figure::{Drawn, Figure, FigureData, FigurePlan, Series};
pub use message::{Message, undotted};
pub use replay::{excerpt, outline, tell};
pub use report::Report;
pub use results::{Change, Finding, Fix, Results, Severity, Size, Suggestion};
pub use stability::{Flip, Limit, Stability, Survival, briefly};
pub use stored::{Stored, lay_out};
pub use tabletop::{glossary, heading, steps};
pub use tabular::Tabular;
pub use words::Lang;

use crate::metric::Namespace;
use crate::source::{Kind, Node, Problem, Result};
use chart::Chart;

/// What a figure can be turned into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text, for the terminal and for reports of no known format. It gets no file of its own.
    Text,
    Markdown,
    /// A fragment. Its own file is wrapped in a page.
    Html,
    Csv,
    Svg,
    Xlsx,
    Png,
    /// These two are for reports and documents, and get no file of their own.
    Latex,
    Typst,
    /// SVG for a phone, which a page swaps in.
    #[doc(hidden)]
    NarrowSvg,
}

impl Format {
    pub(crate) fn extension(self) -> Option<&'static str> {
        [None, Some("md"), Some("html"), Some("csv"), Some("svg"), Some("xlsx"), Some("png"), None, None, None]
            [self as usize]
    }

    pub(crate) fn of_file(name: &str) -> Format {
        match name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "md" | "markdown" => Format::Markdown,
            "html" | "htm" | "xhtml" | "xml" => Format::Html,
            "svg" => Format::Svg,
            "csv" => Format::Csv,
            "tex" | "ltx" => Format::Latex,
            "typ" => Format::Typst,
            _ => Format::Text,
        }
    }
}

/// A kind of figure. The type holds its parameters, and its doc comments become the schema and the reference.
pub trait Renderer: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// What a manifest writes as its `kind`.
    const KIND: &'static str;

    /// Declares the formulas that it draws, before anything runs.
    fn plan(&self, plan: &mut FigurePlan) -> Result<()>;

    /// The formats that `render` is asked for.
    fn formats(&self) -> Vec<Format> {
        vec![Format::Svg]
    }

    fn render(&self, data: &FigureData, format: Format) -> Result<Vec<u8>, Problem>;
}

type Planner = fn(&str, &Node, &mut dyn Namespace) -> Result<Figure>;

pub struct Renderers(Vec<(Kind, Planner)>);

impl Renderers {
    pub fn built_in() -> Renderers {
        let mut renderers = Renderers(Vec::new());
        renderers.add::<table::Table>();
        renderers.add::<Chart<heatmap::Heatmap, false>>();
        renderers.add::<Chart<scatter::Scatter, true>>();
        renderers.add::<Chart<line::Line, true>>();
        renderers.add::<Chart<bar::Bar, true>>();
        renderers.add::<Chart<verdicts::Verdicts, false>>();
        renderers
    }

    /// It replaces one of the same kind, so that a new built-in breaks nobody.
    pub fn add<R: Renderer>(&mut self) {
        self.0.retain(|(kind, _)| kind.name != R::KIND);
        self.0.push((Kind::of::<R>(R::KIND), Figure::plan::<R>));
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.0.iter().map(|(kind, _)| *kind).collect()
    }

    pub fn schema(&self, generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        crate::source::tagged_schema::<figure::Common>(generator, &self.kinds(), None)
    }

    pub fn plan(&self, id: &str, node: &Node, namespace: &mut dyn Namespace) -> Result<Figure> {
        let name = node.get("kind").and_then(Node::text).unwrap_or_default();
        let unknown =
            || Problem::unknown("figure kind", name, self.0.iter().map(|(kind, _)| kind.name)).at(&node.place);
        let (_, plan) = self.0.iter().find(|(kind, _)| kind.name == name).ok_or_else(unknown)?;
        plan(id, node, namespace)
    }
}
