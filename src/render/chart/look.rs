//! The keys that every chart has, on top of those of its kind.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use resvg::{tiny_skia, usvg};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer};

use crate::expr::{Checked, Dims, Formula};
use crate::render::{FigureData, FigurePlan, Format, Renderer};
use crate::source::{Error, Errors, Fraction, Many, Placed, Problem, Result, deserialize_node};

const PIXELS_PER_POINT: f32 = 3.0;
const MAX_PIXELS: f32 = 1e8;
/// A larger chart has no second form for phones.
const MAX_NARROW_BYTES: usize = 200_000;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Look {
    /// Draws the title in the picture itself.
    #[serde(default)]
    pub show_title: bool,
    /// Words under the picture.
    pub caption: Option<String>,
    /// The width of the area that the marks are in, in pixels. Text keeps its size.
    #[schemars(range(min = 60, max = 5000))]
    pub width: Option<u16>,
    /// The height of that area.
    #[schemars(range(min = 20, max = 5000))]
    pub height: Option<u16>,
    /// Draws it without colour, for print.
    #[serde(default)]
    pub greyscale: bool,
    /// Also writes a PNG file, with this machine's fonts.
    #[serde(default)]
    png: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Axes {
    /// The two ends of the scale along the bottom.
    pub x_range: Option<Placed<[Fraction; 2]>>,
    /// The two ends of the scale up the side.
    pub y_range: Option<Placed<[Fraction; 2]>>,
    /// The words along the bottom.
    pub x_title: Option<String>,
    /// The words up the side.
    pub y_title: Option<String>,
    /// Dashed lines: tables with `x` or `y`, and `name`.
    #[serde(default)]
    pub lines: Many<NamedLine>,
}

/// A dashed line on a chart.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedLine {
    /// Where a vertical line stands.
    pub x: Option<Formula>,
    /// Where a horizontal line lies.
    pub y: Option<Formula>,
    /// The words beside it.
    #[serde(default)]
    pub name: String,
}

pub struct Chart<R, const HAS_AXES: bool> {
    kind: R,
    look: Look,
    axes: Axes,
}

impl<'de, R: Renderer, const HAS_AXES: bool> Deserialize<'de> for Chart<R, HAS_AXES> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |mut node| {
            let ((look, own), (axes, of_axes)) = Errors::both(node.read_part(), node.read_part())?;
            own.iter().chain(of_axes.iter().filter(|_| HAS_AXES)).for_each(|key| _ = node.remove(key));
            Ok(Chart { kind: node.read()?, look, axes })
        })
    }
}

impl<R: Renderer, const HAS_AXES: bool> JsonSchema for Chart<R, HAS_AXES> {
    fn schema_name() -> Cow<'static, str> {
        R::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = R::json_schema(generator);
        let axes = HAS_AXES.then(|| Axes::json_schema(generator));
        for mut more in axes.into_iter().chain([Look::json_schema(generator)]) {
            if let (Some(serde_json::Value::Object(own)), Some(serde_json::Value::Object(more))) =
                (schema.get_mut("properties"), more.remove("properties"))
            {
                own.extend(more);
            }
        }
        schema
    }
}

impl<R: Renderer, const HAS_AXES: bool> Renderer for Chart<R, HAS_AXES> {
    const KIND: &'static str = R::KIND;

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        if let Some(range) =
            [&self.axes.x_range, &self.axes.y_range].into_iter().flatten().find(|range| range[0] >= range[1])
        {
            return Err(Error::at(&range.place, "this range is empty", "write the lower end first"));
        }
        for line in self.axes.lines.iter() {
            plan.require(
                line.x.is_some() != line.y.is_some(),
                "a line needs one of `x` and `y`",
                "write `{ y = 0.5, name = \"even\" }`",
            )?;
            line.x.iter().chain(&line.y).try_for_each(|at| plan.within(at, Checked::number, Dims::NONE))?;
        }
        self.kind.plan(plan)
    }

    fn formats(&self) -> Vec<Format> {
        [Format::Svg, Format::NarrowSvg].into_iter().chain(self.look.png.then_some(Format::Png)).collect()
    }

    fn render(&self, data: &FigureData, format: Format) -> Result<Vec<u8>, Problem> {
        let mut data = *data;
        (data.look, data.axes, data.is_narrow) = (&self.look, &self.axes, format == Format::NarrowSvg);
        let svg = self.kind.render(&data, Format::Svg)?;
        match format {
            Format::Png => rasterise(&svg),
            Format::NarrowSvg if svg.len() > MAX_NARROW_BYTES => Ok(Vec::new()),
            _ => Ok(svg),
        }
    }
}

/// The first text that would be drawn with empty boxes.
fn text_without_glyphs(group: &usvg::Group) -> Option<String> {
    group.children().iter().find_map(|node| match node {
        usvg::Node::Group(group) => text_without_glyphs(group),
        usvg::Node::Text(text) => {
            // Glyph 0 of every font stands for a character that it lacks.
            let lacks_one = text.layouted().iter().flat_map(|span| &span.positioned_glyphs).any(|it| it.id.0 == 0);
            lacks_one.then(|| text.chunks().iter().map(usvg::TextChunk::text).collect())
        }
        _ => None,
    })
}

fn rasterise(svg: &[u8]) -> Result<Vec<u8>, Problem> {
    static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_system_fonts();
        let families = Vec::from_iter(fonts.faces().filter_map(|face| Some(face.families.first()?.0.clone())));
        let usual = ["Arial", "Helvetica", "DejaVu Sans", "Liberation Sans"]
            .into_iter()
            .find(|name| families.iter().any(|known| known == name));
        usual
            .or(families.first().map(String::as_str))
            .into_iter()
            .for_each(|family| fonts.set_sans_serif_family(family));
        fonts.into()
    });
    let failed = |cause: &dyn std::fmt::Display| {
        Problem::new(format!("this chart cannot be made a PNG: {cause}"), "remove `png`, and use the SVG file")
    };
    if FONTS.is_empty() {
        return Err(failed(&"this machine has no fonts"));
    }
    let tree = usvg::Tree::from_data(svg, &usvg::Options { fontdb: FONTS.clone(), ..Default::default() })
        .map_err(|error| failed(&error))?;
    if let Some(text) = text_without_glyphs(tree.root()) {
        let cause = format!("this chart cannot be made a PNG: no font on this machine can draw `{text}`");
        return Err(Problem::new(
            cause,
            "install a font that can, such as Noto; or remove `png`, and use the SVG file",
        ));
    }
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| side * PIXELS_PER_POINT);
    let pixels = (width * height <= MAX_PIXELS).then(|| tiny_skia::Pixmap::new(width as u32, height as u32)).flatten();
    let mut pixels = pixels.ok_or_else(|| failed(&format!("it is past the limit of {MAX_PIXELS} pixels")))?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PIXELS_PER_POINT, PIXELS_PER_POINT), &mut pixels.as_mut());
    pixels.encode_png().map_err(|error| failed(&error))
}

/// Each colour as the grey that is as light. Users' text has no bare quotes, so it is never taken for one.
pub fn in_grey(svg: &str) -> String {
    let mut parts = svg.split("=\"#");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| {
        let channel =
            |nth: usize| part.get(2 * nth..2 * nth + 2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let grey = [0.299, 0.587, 0.114]
            .iter()
            .enumerate()
            .map(|(nth, weight)| Some(weight * f64::from(channel(nth)?)))
            .sum::<Option<f64>>();
        done + "=\"#" + &grey.map_or(part.into(), |grey| format!("{:02x}", grey.round() as u8).repeat(3) + &part[6..])
    })
}
