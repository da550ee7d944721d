use super::{Anchor, Canvas, FAINT, GREY, INK, clip, text_width};
use crate::render::FigureData;
use crate::source::{Fraction, Placed};

/// Numbers onto pixels, with round ticks.
pub struct Scale {
    low: f64,
    high: f64,
    length: f64,
    ticks: Vec<(f64, String)>,
    /// `low` and `high` are then powers of ten.
    is_logarithmic: bool,
}

impl Scale {
    fn covering(numbers: impl IntoIterator<Item = f64>, length: f64) -> Scale {
        let (low, high) =
            numbers.into_iter().fold((f64::MAX, f64::MIN), |(low, high), number| (low.min(number), high.max(number)));
        let (low, high) = if low > high { (0.0, 1.0) } else { (low.max(-1e300), high.min(1e300)) };
        let pad = if high - low > 1e-9 * high.abs().max(1e-200) { 0.0 } else { (0.1 * high.abs()).max(0.5) };
        let (low, high) = (low - pad, high + pad);
        let rough = (high - low) / (length / 50.0).clamp(2.0, 6.0);
        let power = 10_f64.powi(rough.log10().floor() as i32);
        let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= rough).unwrap_or(10.0) * power;
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let digits = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let label = |at: f64| if step >= 1e9 || digits > 9 { format!("{at:.2e}") } else { format!("{at:.digits$}") };
        let ticks = (0..=(last - first) as i64)
            .map(|index| (first + index as f64) * step + 0.0)
            .map(|at| (at, label(at)))
            .collect();
        Scale { low: first * step, high: last * step, length, ticks, is_logarithmic: false }
    }

    /// From one end of the user's range to the other or, with none, covering some numbers.
    pub fn of(
        range: &Option<Placed<[Fraction; 2]>>,
        numbers: impl IntoIterator<Item = f64>,
        length: f64,
        is_logarithmic: bool,
    ) -> Scale {
        let ends = range
            .as_ref()
            .map(|range| range.each_ref().map(Fraction::to_f64))
            .filter(|ends| !is_logarithmic || ends[0] > 0.0);
        let numbers: Vec<f64> = ends.map_or_else(|| numbers.into_iter().collect(), Vec::from);
        let mut scale =
            if is_logarithmic { Scale::logarithmic(numbers, length) } else { Scale::covering(numbers, length) };
        if let Some(ends) = ends.filter(|ends| ends[0] < ends[1]) {
            [scale.low, scale.high] = ends.map(|end| if is_logarithmic { end.log10() } else { end });
            scale.ticks = Vec::from_iter(scale.ticks.iter().filter(|(at, _)| scale.holds(*at)).cloned());
        }
        scale
    }

    pub fn holds(&self, number: f64) -> bool {
        let (number, slack) = (
            if self.is_logarithmic { number.max(f64::MIN_POSITIVE).log10() } else { number },
            1e-6 * (self.high - self.low),
        );
        (self.low - slack..=self.high + slack).contains(&number)
    }

    /// It leaves out any number that is not above 0.
    fn logarithmic(numbers: impl IntoIterator<Item = f64>, length: f64) -> Scale {
        let powers: Vec<f64> = numbers.into_iter().filter(|number| *number > 0.0).map(f64::log10).collect();
        let low = (powers.iter().copied().reduce(f64::min).unwrap_or(0.0) + 1e-9).floor();
        let high = (powers.iter().copied().fold(low + 1.0, f64::max) - 1e-9).ceil();
        let label = |power: i32| {
            if power.abs() > 5 {
                format!("1e{power}")
            } else {
                format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power))
            }
        };
        let ticks = (low as i32..=high as i32)
            .step_by(((high - low) / 10.0).ceil() as usize)
            .map(|power| (10_f64.powi(power), label(power)));
        Scale { low, high, length, ticks: ticks.collect(), is_logarithmic: true }
    }

    /// Evenly spaced labels, at 0, 1, 2 and so on.
    pub fn of_labels(labels: Vec<String>, length: f64) -> Scale {
        let ticks: Vec<_> = labels.iter().enumerate().map(|(index, label)| (index as f64, clip(label))).collect();
        Scale { low: -0.5, high: ticks.len() as f64 - 0.5, length, ticks, is_logarithmic: false }
    }

    /// Puts the ticks at these numbers instead, if they have room.
    pub fn tick_at(&mut self, mut ticks: Vec<(f64, String)>) {
        ticks.retain(|(at, _)| self.holds(*at));
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let has_room = |pair: &[(f64, String)]| {
            self.at(pair[1].0) - self.at(pair[0].0) > text_width(&pair[0].1).max(text_width(&pair[1].1)) + 6.0
        };
        if ticks.windows(2).all(has_room) {
            self.ticks = ticks;
        }
    }

    pub fn at(&self, number: f64) -> f64 {
        let number = if self.is_logarithmic { number.max(f64::MIN_POSITIVE).log10() } else { number };
        (number.clamp(self.low, self.high) - self.low) / (self.high - self.low) * self.length
    }

    /// Draws it along the bottom of an area of some height.
    pub fn draw_across(&self, canvas: &mut Canvas, height: f64, title: &str) {
        let spacing =
            self.ticks.windows(2).map(|pair| self.at(pair[1].0) - self.at(pair[0].0)).fold(self.length, f64::min);
        let slant = self.ticks.iter().any(|(_, label)| text_width(label) + 6.0 > spacing);
        for (at, label) in self.ticks.iter().step_by(if slant { (20.0 / spacing).ceil().max(1.0) as usize } else { 1 })
        {
            let x = self.at(*at);
            canvas.line(&[[x, 0.0], [x, height]], FAINT, 1.0);
            if slant {
                canvas.slanted(x, height + 12.0, label, Anchor::End);
            } else {
                canvas.text(x, height + 16.0, label, Anchor::Middle, INK);
            }
        }
        canvas.text(self.length / 2.0, canvas.bounds().bottom + 14.0, title, Anchor::Middle, INK);
    }

    /// Draws named lines down an area of some height.
    pub fn draw_lines(&self, canvas: &mut Canvas, height: f64, lines: &[(f64, &str)]) {
        for (x, name) in lines.iter().filter(|(at, _)| self.holds(*at)).map(|(at, name)| (self.at(*at), name)) {
            canvas.dashed(&[[x, 0.0], [x, height]]);
            if !name.is_empty() {
                canvas.text(x, -22.0, name, if x > 0.7 * self.length { Anchor::End } else { Anchor::Middle }, GREY);
            }
        }
    }
}

/// An area with two scales. Its top left corner is the canvas's origin.
pub struct Plot {
    pub x: Scale,
    pub y: Scale,
}

impl Plot {
    /// The lengths of the two scales.
    pub fn size(data: &FigureData) -> [f64; 2] {
        [data.width(540.0), data.look.height.map_or(if data.is_narrow { 240.0 } else { 320.0 }, f64::from)]
    }

    pub fn point(&self, x: f64, y: f64) -> [f64; 2] {
        [self.x.at(x), self.y.length - self.y.at(y)]
    }

    pub fn canvas(&self, data: &FigureData, [x_title, y_title]: [&str; 2], lines: &[Vec<(f64, &str)>; 2]) -> Canvas {
        let (mut canvas, width, height) = (Canvas::default(), self.x.length, self.y.length);
        for (at, label) in &self.y.ticks {
            let y = height - self.y.at(*at);
            canvas.line(&[[0.0, y], [width, y]], FAINT, 1.0);
            canvas.text(-10.0, y, label, Anchor::End, INK);
        }
        let top = if lines[0].iter().all(|(_, name)| name.is_empty()) { -30.0 } else { -42.0 };
        canvas.text(canvas.bounds().left, top, data.axes.y_title.as_deref().unwrap_or(y_title), Anchor::Start, INK);
        self.x.draw_across(&mut canvas, height, data.axes.x_title.as_deref().unwrap_or(x_title));
        self.x.draw_lines(&mut canvas, height, &lines[0]);
        for (y, name) in
            lines[1].iter().filter(|(at, _)| self.y.holds(*at)).map(|(at, name)| (height - self.y.at(*at), name))
        {
            canvas.dashed(&[[0.0, y], [width, y]]);
            if !name.is_empty() {
                canvas.text(4.0, y - 10.0, name, Anchor::Start, GREY);
            }
        }
        canvas
    }

    /// Says how many points the user's ranges leave out.
    pub fn note_outside(data: &FigureData, canvas: &mut Canvas, count: usize) {
        if count > 0 {
            canvas.text(
                0.0,
                canvas.bounds().bottom + 14.0,
                &data.lang.phrase("outside", &[&count]),
                Anchor::Start,
                GREY,
            );
        }
    }
}
