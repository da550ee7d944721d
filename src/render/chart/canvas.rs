use unicode_width::UnicodeWidthChar;

use crate::render::{Format, escape};

pub const INK: &str = "#222222";
pub const GREY: &str = "#666666";
pub const FAINT: &str = "#e2e2e2";
/// How every chart begins, by which one is told from a picture of the user's.
pub const SVG_START: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\"";
const FONT_SIZE: f64 = 13.0;
const MARGIN: f64 = 14.0;
const MAX_LABEL_WIDTH: f64 = 300.0;

/// A generous guess, since the viewer picks the font.
pub fn text_width(text: &str) -> f64 {
    let ems = text.chars().map(|mark| match mark {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ',' | ':' | ';' | '\'' | ' ' | '(' | ')' | '-' => 0.39,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '‰' | '…' => 1.0,
        'A'..='Z' | '+' | '=' | '<' | '>' => 0.78,
        _ => [0.0, 0.64, 1.0][mark.width().unwrap_or(1).min(2)],
    });
    ems.sum::<f64>() * FONT_SIZE
}

/// Shortens a label that would push the chart out of shape.
pub fn clip(text: &str) -> String {
    let mut width = 0.0;
    let kept: String = text
        .chars()
        .take_while(|mark| (width += text_width(mark.encode_utf8(&mut [0; 4])), width <= MAX_LABEL_WIDTH).1)
        .collect();
    if kept.len() < text.len() { kept + "…" } else { kept }
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Rect {
        Rect { left, top, right: left + width, bottom: top + height }
    }

    pub fn around(x: f64, y: f64, radius: f64) -> Rect {
        Rect::new(x - radius, y - radius, 2.0 * radius, 2.0 * radius)
    }

    pub fn of_text(x: f64, y: f64, text: &str, anchor: Anchor) -> Rect {
        let width = text_width(text);
        Rect::new(x - width * f64::from(anchor as u8) / 2.0, y - 7.5, width, 15.0)
    }

    pub fn overlaps(&self, other: &Rect) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// SVG that keeps the bounds of all that is drawn on it, so nothing is ever clipped.
#[derive(Default)]
pub struct Canvas {
    body: String,
    bounds: Option<Rect>,
}

fn tooltip(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("<title>{}</title>", escape(text, Format::Svg)) }
}

impl Canvas {
    pub fn is_empty(&self) -> bool {
        self.bounds.is_none()
    }

    pub fn bounds(&self) -> Rect {
        self.bounds.unwrap_or(Rect::around(0.0, 0.0, 0.0))
    }

    fn add(&mut self, area: Rect, element: String) {
        let all = self.bounds.unwrap_or(area);
        let (left, top) = (all.left.min(area.left), all.top.min(area.top));
        self.bounds = Some(Rect { left, top, right: all.right.max(area.right), bottom: all.bottom.max(area.bottom) });
        self.body.push_str(&element);
        self.body.push('\n');
    }

    fn write(&mut self, area: Rect, [x, y]: [f64; 2], text: &str, anchor: Anchor, extra: &str) {
        let (anchor, text) = (["start", "middle", "end"][anchor as usize], escape(text, Format::Svg));
        self.add(area, format!(r#"<text x="{x:.1}" y="{y:.1}" dy="4.5" text-anchor="{anchor}" {extra}>{text}</text>"#));
    }

    /// `y` is the middle of the line.
    pub fn text(&mut self, x: f64, y: f64, text: &str, anchor: Anchor, colour: &str) {
        self.write(Rect::of_text(x, y, text, anchor), [x, y], text, anchor, &format!(r#"fill="{colour}""#));
    }

    pub fn bold(&mut self, x: f64, y: f64, text: &str, anchor: Anchor, colour: &str) {
        let mut area = Rect::of_text(x, y, text, anchor);
        area.right += 0.12 * (area.right - area.left);
        self.write(area, [x, y], text, anchor, &format!(r#"fill="{colour}" font-weight="bold""#));
    }

    /// Text that rises to the right at 45°, and starts or ends at the point.
    pub fn slanted(&mut self, x: f64, y: f64, text: &str, anchor: Anchor) {
        let reach = text_width(text) * 0.71 + 6.0;
        let area = match anchor {
            Anchor::End => Rect::new(x - reach, y - 6.0, reach + 6.0, reach + 6.0),
            _ => Rect::new(x - 6.0, y - reach, reach + 6.0, reach + 6.0),
        };
        self.write(area, [x, y], text, anchor, &format!(r#"fill="{INK}" transform="rotate(-45 {x:.1} {y:.1})""#));
    }

    pub fn rect(&mut self, area: Rect, fill: &str, hover: &str) {
        let (Rect { left, top, .. }, width, height) = (area, area.right - area.left, area.bottom - area.top);
        let place = format!(r#"x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}""#);
        self.add(area, format!(r#"<rect {place} fill="{fill}">{}</rect>"#, tooltip(hover)));
    }

    fn shape(&mut self, tag: &str, points: &[[f64; 2]], style: &str, hover: &str) {
        let Some(&[x, y]) = points.first() else { return };
        let area = points.iter().fold(Rect::around(x, y, 0.0), |area, &[x, y]| Rect {
            left: area.left.min(x),
            top: area.top.min(y),
            right: area.right.max(x),
            bottom: area.bottom.max(y),
        });
        let points: Vec<String> = points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        self.add(area, format!(r#"<{tag} points="{}" {style}>{}</{tag}>"#, points.join(" "), tooltip(hover)));
    }

    pub fn line(&mut self, points: &[[f64; 2]], colour: &str, width: f64) {
        self.shape("polyline", points, &format!(r#"fill="none" stroke="{colour}" stroke-width="{width}""#), "");
    }

    /// Each series has its own dashes, for a picture with no colour.
    pub fn patterned(&mut self, points: &[[f64; 2]], series: usize) {
        let dashes = ["none", "8 4", "2 3", "10 3 2 3", "5 2", "14 4", "2 7"][series % 7];
        self.shape(
            "polyline",
            points,
            &format!(r#"fill="none" stroke="{INK}" stroke-width="1.5" stroke-dasharray="{dashes}""#),
            "",
        );
    }

    pub fn dashed(&mut self, points: &[[f64; 2]]) {
        self.shape(
            "polyline",
            points,
            r##"fill="none" stroke="#777777" stroke-width="1.2" stroke-dasharray="6 4""##,
            "",
        );
    }

    pub fn band(&mut self, outline: &[[f64; 2]], colour: &str) {
        self.shape("polygon", outline, &format!(r#"fill="{colour}" fill-opacity="0.18""#), "");
    }

    /// An interval, with a cap at each end.
    pub fn whisker(&mut self, from: [f64; 2], to: [f64; 2], colour: &str) {
        let [dx, dy] = if from[1] == to[1] { [0.0, 3.0] } else { [3.0, 0.0] };
        let cap = |[x, y]: [f64; 2]| [[x, y], [x - dx, y - dy], [x + dx, y + dy], [x, y]];
        self.line(&[cap(from), cap(to)].concat(), colour, 1.2);
    }

    /// Each series has its own shape, so that colour is never the only sign.
    pub fn marker(&mut self, x: f64, y: f64, series: usize, colour: &str, hover: &str) {
        let corners: &[[f64; 2]] = match series % 5 {
            0 => {
                let circle =
                    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="{colour}">{}</circle>"#, tooltip(hover));
                return self.add(Rect::around(x, y, 4.0), circle);
            }
            1 => &[[-4.0, -4.0], [4.0, -4.0], [4.0, 4.0], [-4.0, 4.0]],
            2 => &[[0.0, -5.0], [5.0, 4.0], [-5.0, 4.0]],
            3 => &[[0.0, -5.5], [5.5, 0.0], [0.0, 5.5], [-5.5, 0.0]],
            _ => &[[0.0, 5.0], [5.0, -4.0], [-5.0, -4.0]],
        };
        let points: Vec<_> = corners.iter().map(|[dx, dy]| [x + dx, y + dy]).collect();
        self.shape("polygon", &points, &format!(r#"fill="{colour}""#), hover);
    }

    /// Draws things that belong together.
    pub fn group(&mut self, attributes: &str, draw: impl FnOnce(&mut Canvas)) {
        self.body += &format!("<g{attributes}>");
        draw(self);
        self.body += "</g>\n";
    }

    /// A point that shows only when it is pointed at.
    pub fn spot(&mut self, [x, y]: [f64; 2], hover: &str) {
        self.rect(Rect::around(x, y, 1.0), "none", hover);
    }

    /// Puts another canvas on this one with its top at `top`.
    pub fn place(&mut self, panel: Canvas, top: f64, attributes: &str) {
        let area = panel.bounds();
        let shift = top - area.top;
        let group =
            format!("<g class=\"panel\" transform=\"translate(0 {shift:.1})\"{attributes}>\n{}</g>", panel.body);
        self.add(Rect { top, bottom: area.bottom + shift, ..area }, group);
    }

    pub fn finish(self, title: &str) -> String {
        let area = self.bounds();
        let (left, top) = ((area.left - MARGIN).floor(), (area.top - MARGIN).floor());
        let (width, height) = ((area.right + MARGIN - left).ceil(), (area.bottom + MARGIN - top).ceil());
        let font = "system-ui, 'Noto Sans CJK SC', 'PingFang SC', 'Microsoft YaHei', sans-serif";
        format!(
            "{SVG_START} width=\"{width}\" height=\"{height}\" viewBox=\"{left} {top} {width} {height}\" \
             font-family=\"{font}\" font-size=\"{FONT_SIZE}\">\n{}\n\
             <rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}</svg>\n",
            tooltip(title),
            self.body
        )
    }
}
