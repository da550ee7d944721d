//! A planned figure, and the arrays that it is drawn from.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Axes, Look};
use super::{Format, Lang, Renderer};
use crate::array::{Array, Bounds, Dimension, ORIGIN, Position, Range, Shape, Store};
use crate::expr::{Checked, Dims, Formula, Op, Type, Typed, Value};
use crate::metric::{DimensionName, Namespace, Style};
use crate::source::{Error, Node, Place, Problem, Result, read_kind};

#[derive(Deserialize, JsonSchema)]
pub struct Common {
    /// The heading over it: its id by default.
    title: Option<String>,
}

/// Collects the formulas that a figure draws.
pub struct FigurePlan<'a> {
    namespace: &'a mut dyn Namespace,
    inputs: Vec<(Checked, Style)>,
    place: &'a Place,
}

impl FigurePlan<'_> {
    /// Declares a formula, which `FigureData::array` will then give.
    pub fn input(&mut self, formula: &Formula) -> Result<()> {
        self.checked(formula, Ok).map(drop)
    }

    pub(crate) fn checked(&mut self, formula: &Formula, expect: fn(Checked) -> Result<Checked>) -> Result<Dims> {
        fn subject(expr: &Typed) -> Option<usize> {
            match expr.op {
                Op::Name(symbol) => Some(symbol),
                Op::Pick(_) | Op::Where => subject(&expr.args[0]),
                _ => None,
            }
        }
        let checked = expect(self.namespace.check(formula)?)?;
        let unnamed = || Style { title: formula.text(), ..Style::default() };
        let (style, dims) =
            (subject(&checked.root).map_or_else(unnamed, |symbol| self.namespace.style(symbol)), checked.root.dims);
        let labels = self.namespace.labels_behind(&checked.root);
        self.inputs.push((checked, Style { labels, ..style }));
        Ok(dims)
    }

    pub(crate) fn numbers(&mut self, formula: &Formula) -> Result<Dims> {
        self.checked(formula, Checked::number)
    }

    /// Declares a formula that may vary only along `dims`.
    pub(crate) fn within(
        &mut self,
        formula: &Formula,
        expect: fn(Checked) -> Result<Checked>,
        dims: Dims,
    ) -> Result<()> {
        let extra = self.checked(formula, expect)? - dims;
        self.namespace.shape(extra).axes.first().map_or(Ok(()), |axis| {
            let hint = format!("pick a label with `[{} = ...]`, or reduce over it", axis.name);
            Err(Error::at(formula.place(), format!("this varies along `{}`, which it cannot here", axis.name), hint))
        })
    }

    /// The dimensions that are named, which must differ and be among `dims`.
    pub(crate) fn named(&mut self, names: &[&Option<DimensionName>], dims: Dims) -> Result<Dims> {
        names.iter().copied().flatten().try_fold(Dims::NONE, |seen, name| {
            let axis = self.namespace.axis_of(name, dims)?;
            if seen.has(axis.id) {
                return Err(Error::at(
                    &name.0.place,
                    format!("`{}` is named twice", axis.name),
                    "name two different dimensions",
                ));
            }
            Ok(seen | Dims::one(axis.id))
        })
    }

    pub(crate) fn shape(&self, dims: Dims) -> Shape {
        self.namespace.shape(dims)
    }

    pub(crate) fn require(&self, holds: bool, cause: &str, hint: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::at(self.place, cause, hint)) }
    }
}

/// An array as a figure shows it.
pub struct Series {
    pub array: Array,
    pub style: Style,
    /// What each cell could be, if the array rests on estimates.
    ranges: Option<Vec<Range>>,
}

impl Series {
    pub fn new(array: Array, style: Style) -> Series {
        Series { array, style, ranges: None }
    }

    pub fn number(&self, position: &Position) -> Option<f64> {
        self.array.at(position).to_f64()
    }

    /// A cell, with the name that people are shown if it is a label.
    pub fn named(&self, position: &Position) -> Value {
        let value = self.array.at(position);
        let name = self
            .style
            .labels
            .as_ref()
            .filter(|_| value.text().is_some())
            .and_then(|axis| Some(axis.shown(axis.find(value).ok()??)));
        name.map_or_else(|| value.clone(), |name| name.as_str().into())
    }

    pub fn is_estimate(&self) -> bool {
        self.ranges.is_some() && self.array.ty.is_number()
    }

    pub fn is_unsure(&self, position: &Position) -> bool {
        self.ranges
            .as_ref()
            .is_some_and(|ranges| matches!(ranges[self.array.shape.index(position)], Range::Between(..)))
    }

    pub fn interval(&self, position: &Position) -> Option<[f64; 2]> {
        match self.ranges.as_ref().filter(|_| self.is_estimate())?[self.array.shape.index(position)] {
            Range::Between(low, high) => (low.is_finite() && high.is_finite()).then_some([low, high]),
            Range::Known(ref value) => value.to_f64().map(|point| [point; 2]),
        }
    }

    /// Every number that a scale has to cover.
    pub fn extent(&self) -> impl Iterator<Item = f64> {
        self.extent_at(self.array.shape.positions(&ORIGIN))
    }

    pub fn extent_at(&self, cells: impl Iterator<Item = Position>) -> impl Iterator<Item = f64> {
        cells.flat_map(|position| {
            self.number(&position).into_iter().chain(self.interval(&position).into_iter().flatten())
        })
    }

    /// Its title, with the unit.
    pub fn heading(&self) -> String {
        if self.style.unit.is_empty() {
            self.style.title.clone()
        } else {
            format!("{} ({})", self.style.title, self.style.unit)
        }
    }

    /// Enough decimals for three or four significant digits in its largest cell, and no more than it has.
    pub fn digits(&self) -> usize {
        self.style.digits.unwrap_or_else(|| {
            let numbers = || self.array.values().iter().filter_map(Value::to_f64).map(f64::abs);
            let largest = numbers().fold(0.0, f64::max);
            // Estimates that are all 0 still have intervals to show.
            let largest = if largest > 0.0 { largest } else { self.extent().map(f64::abs).fold(0.0, f64::max) };
            let most = if largest > 0.0 {
                (2.0 - largest.log10().floor()).clamp(1.0, 12.0).max(if largest < 10.0 { 3.0 } else { 1.0 })
            } else {
                0.0
            };
            let may_be_exact = !self.is_estimate() || self.array.ty == Type::Integer;
            let exact_in = |digits: &usize| {
                numbers()
                    .map(|number| number * 10_f64.powi(*digits as i32))
                    .all(|scaled| (scaled - scaled.round()).abs() < 1e-9)
            };
            (0..most as usize).find(|digits| may_be_exact && exact_in(digits)).unwrap_or(most as usize)
        })
    }
}

/// How values are written for people.
#[derive(Clone, Copy)]
pub struct Notation {
    pub digits: usize,
    pub signed: bool,
    pub is_exact: bool,
    pub lang: Lang,
}

impl Notation {
    pub fn show(self, value: &Value) -> String {
        match (value, value.to_fraction()) {
            (Value::Missing, _) => "–".into(),
            (Value::Boolean(flag), _) => self.lang.word(if *flag { "yes" } else { "no" }).into(),
            (_, Some(number)) => {
                let is_exact = self.is_exact && matches!(value, Value::Exact(_));
                let text = if is_exact { number.to_string() } else { number.to_decimal(self.digits) };
                let is_positive = !text.starts_with('-') && text.contains(|digit| matches!(digit, '1'..='9'));
                if self.signed && is_positive { format!("+{text}") } else { text }
            }
            _ => value.to_string(),
        }
    }

    /// A cell with its interval, and a `?` if it is a verdict that its intervals leave open.
    pub fn show_cell(self, series: &Series, position: &Position) -> String {
        let text = self.show(&series.named(position));
        match series.interval(position) {
            Some([low, high]) if low < high => {
                format!("{text} ({}, {})", self.show(&low.into()), self.show(&high.into()))
            }
            None if series.is_unsure(position) => format!("{text}?"),
            _ => text,
        }
    }
}

/// The arrays that a figure declared.
#[derive(Clone, Copy)]
pub struct FigureData<'a> {
    title: &'a str,
    inputs: &'a [(&'a Formula, Series)],
    pub(super) look: &'a Look,
    pub(super) axes: &'a Axes,
    /// Whether it is drawn for a phone.
    pub(super) is_narrow: bool,
    pub(crate) lang: Lang,
}

impl FigureData<'_> {
    pub fn title(&self) -> &str {
        self.title
    }

    pub fn array(&self, formula: &Formula) -> Result<&Array, Problem> {
        self.series(formula).map(|series| &series.array)
    }

    pub(crate) fn series(&self, formula: &Formula) -> Result<&Series, Problem> {
        let found = self.inputs.iter().find(|(declared, _)| *declared == formula).map(|(_, series)| series);
        found.ok_or_else(|| {
            Problem::new(format!("`{}` was not declared", formula.text()), "pass it to `FigurePlan::input` first")
        })
    }

    pub(crate) fn optional(&self, formula: &Option<Formula>) -> Result<Option<&Series>, Problem> {
        formula.as_ref().map(|formula| self.series(formula)).transpose()
    }

    pub(crate) fn constant(&self, formula: &Option<Formula>) -> Result<Option<f64>, Problem> {
        Ok(self.optional(formula)?.and_then(|series| series.number(&ORIGIN)))
    }

    pub(crate) fn notation(&self, series: &Series, signed: bool) -> Notation {
        Notation { digits: series.digits(), signed, is_exact: false, lang: self.lang }
    }
}

/// Takes the named dimension out of a shape.
pub fn take_named(shape: &mut Shape, name: &Option<DimensionName>) -> Option<Arc<Dimension>> {
    let index = shape.axes.iter().position(|axis| Some(axis.name()) == name.as_ref().map(DimensionName::as_str))?;
    Some(shape.axes.remove(index))
}

type Render = Box<dyn Fn(&FigureData, Format) -> Result<Vec<u8>, Problem> + Send + Sync>;

pub struct Figure {
    pub id: String,
    title: String,
    pub formats: Vec<Format>,
    inputs: Vec<(Checked, Style)>,
    render: Render,
    pub place: Place,
}

/// A figure in each of its formats.
pub struct Drawn {
    pub id: String,
    pub title: String,
    pub bytes: Vec<(Format, Vec<u8>)>,
}

impl Figure {
    pub fn plan<R: Renderer>(id: &str, node: &Node, namespace: &mut dyn Namespace) -> Result<Figure> {
        let (Common { title }, rest) = read_kind(node)?;
        let renderer: R = rest.read()?;
        let mut plan = FigurePlan { namespace, inputs: Vec::new(), place: node.key_place() };
        renderer.plan(&mut plan)?;
        Ok(Figure {
            id: id.into(),
            title: title.unwrap_or_else(|| id.into()),
            formats: renderer.formats(),
            inputs: plan.inputs,
            render: Box::new(move |data, format| renderer.render(data, format)),
            place: node.key_place().clone(),
        })
    }

    pub fn draw(&self, store: &Store, bounds: &Bounds, lang: Lang) -> Result<Drawn> {
        let inputs = self.inputs.iter().map(|(input, style)| {
            let ranges = bounds.is_unsure(&input.root).then(|| bounds.ranges(&input.root));
            Ok((&input.formula, Series { ranges, ..Series::new(store.compute(input)?, style.clone()) }))
        });
        let (inputs, look, axes) = (&inputs.collect::<Result<Vec<_>>>()?, &Look::default(), &Axes::default());
        let data = FigureData { title: &self.title, inputs, look, axes, is_narrow: false, lang };
        let bytes = self
            .formats
            .iter()
            .map(|&format| Ok((format, (self.render)(&data, format).map_err(|problem| problem.at(&self.place))?)));
        Ok(Drawn { id: self.id.clone(), title: self.title.clone(), bytes: bytes.collect::<Result<_>>()? })
    }
}

impl Drawn {
    pub fn text(&self, format: Format) -> Option<String> {
        let (_, bytes) = self.bytes.iter().find(|(own, _)| *own == format)?;
        Some(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim_end().to_owned())
    }

    /// The extension and the bytes of the picture that such a document refers to, if it does not hold the figure itself.
    pub fn picture_for(&self, document: Format) -> Option<(&'static str, &[u8])> {
        let picture = if document == Format::Latex { Format::Png } else { Format::Svg };
        let (_, bytes) =
            self.bytes.iter().find(|(own, _)| *own == picture).filter(|_| self.text(document).is_none())?;
        Some((picture.extension()?, bytes))
    }

    /// As it stands in a document of some format. `folder` leads from that document to the figure's files.
    pub fn embedded(&self, format: Format, folder: &str) -> Option<String> {
        self.text(format).or_else(|| match (format, self.text(Format::Svg)) {
            (Format::Html, Some(svg)) => Some(svg),
            (Format::Markdown, Some(_)) => {
                let encode = |mark: char| {
                    if mark.is_ascii() && !mark.is_alphanumeric() && !"/._-".contains(mark) {
                        format!("%{:02X}", mark as u8)
                    } else {
                        mark.into()
                    }
                };
                let link: String = format!("{folder}{}.svg", self.id).chars().map(encode).collect();
                Some(format!("![{}]({link})", super::escape(&self.title, format)))
            }
            (Format::Typst, Some(_)) => {
                Some(format!("#image({})", serde_json::json!(format!("{folder}{}.svg", self.id))))
            }
            (Format::Latex, Some(_)) => {
                let file = format!("{folder}{}.png", self.id);
                let is_usable =
                    self.bytes.iter().any(|(own, _)| *own == Format::Png) && !file.contains(['%', '#', '{', '}', '\\']);
                is_usable.then(|| format!("\\includegraphics[width=\\linewidth]{{{file}}}"))
            }
            _ => self.text(Format::Text).map(|text| super::escape(&text, format)),
        })
    }
}
