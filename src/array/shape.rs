use std::sync::Arc;

use super::Dimension;
use crate::expr::Dims;
use crate::source::{Error, Place, Problem};

/// The most cells that one array, or the grid of simulations, may have.
pub const MAX_CELLS: usize = 10_000_000;

/// An index on every dimension of an experiment. An array reads those that it has.
pub type Position = [usize; Dims::MAX];
pub const ORIGIN: Position = [0; Dims::MAX];

/// Dimensions in an order, the last changing fastest.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub axes: Vec<Arc<Dimension>>,
}

impl Shape {
    /// The cell that flags such as `--at policy=careful` name. It has the first label of any other dimension.
    pub fn position_of(&self, flags: &[String]) -> crate::source::Result<Position> {
        let mut position = ORIGIN;
        for flag in flags {
            let place = Place::of_text("--at", flag);
            let no_label = || Error::at(&place, "there is no `=` here", "write `--at DIMENSION=LABEL`");
            let (name, label) = flag.split_once('=').ok_or_else(no_label)?;
            let axis = self.axes.iter().find(|axis| axis.name() == name);
            let axis = axis.ok_or_else(|| Problem::unknown("dimension", name, self.names()).at(&place))?;
            position[axis.id] = axis.find_written(label).map_err(|problem| problem.at(&place))?;
        }
        Ok(position)
    }

    pub fn dims(&self) -> Dims {
        self.axes.iter().map(|axis| axis.id).collect()
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().fold(1, |cells, axis| cells.saturating_mul(axis.len()))
    }

    pub fn only(&self, dims: Dims) -> Shape {
        self.axes.iter().filter(|axis| dims.has(axis.id)).collect()
    }

    pub fn without(&self, dims: Dims) -> Shape {
        self.only(self.dims() - dims)
    }

    /// The dimensions of all these shapes, in the fixed order.
    pub fn union<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Shape {
        let mut all: Shape = shapes.into_iter().flat_map(|shape| &shape.axes).collect();
        all.axes.sort_by_key(|axis| axis.id);
        all.axes.dedup_by_key(|axis| axis.id);
        all
    }

    pub fn names(&self) -> Vec<&str> {
        self.axes.iter().map(|axis| axis.name()).collect()
    }

    pub fn within(&self, limit: usize) -> Result<(), Problem> {
        if self.cells() <= limit {
            return Ok(());
        }
        let sizes: Vec<String> = self.axes.iter().map(|axis| format!("{} {}", axis.len(), axis.name)).collect();
        let cause = format!("a grid of {} is past the limit of {limit} cells", sizes.join(" × "));
        Err(Problem::new(cause, "use fewer values, or named `cases` in place of a product of knobs"))
    }

    #[inline]
    pub fn index(&self, position: &Position) -> usize {
        self.axes.iter().fold(0, |index, axis| index * axis.len() + position[axis.id])
    }

    /// Moves `position` to the cell with this index.
    #[inline]
    pub fn seek(&self, mut index: usize, position: &mut Position) {
        for axis in self.axes.iter().rev() {
            position[axis.id] = index % axis.len();
            index /= axis.len();
        }
    }

    pub fn position(&self, index: usize, others: &Position) -> Position {
        let mut position = *others;
        self.seek(index, &mut position);
        position
    }

    /// Every cell in turn, with the dimensions outside this shape as in `others`.
    pub fn positions(&self, others: &Position) -> impl Iterator<Item = Position> + use<'_> {
        let others = *others;
        (0..self.cells()).map(move |index| self.position(index, &others))
    }

    /// Like `policy = tank, encounter = e0`.
    pub fn describe(&self, position: &Position) -> String {
        let parts: Vec<_> =
            self.axes.iter().map(|axis| format!("{} = {}", axis.name, axis.labels()[position[axis.id]])).collect();
        parts.join(", ")
    }

    /// The same for a report, by the names that people are shown.
    pub fn in_words(&self, position: &Position) -> String {
        let parts = self.axes.iter().map(|axis| format!("{} = {}", axis.title, axis.shown(position[axis.id])));
        Vec::from_iter(parts).join(", ")
    }

    /// The line that tells an error's cell, or nothing for a scalar.
    pub fn in_cell(&self, position: &Position) -> String {
        if self.axes.is_empty() { String::new() } else { format!("in the cell {}", self.describe(position)) }
    }

    pub fn captioned(&self, position: &Position) -> Vec<String> {
        self.axes.iter().map(|axis| axis.captioned(position[axis.id])).collect()
    }

    /// The names that people are shown for a cell's labels.
    pub fn shown(&self, position: &Position) -> Vec<String> {
        self.axes.iter().map(|axis| axis.shown(position[axis.id])).collect()
    }
}

impl<'a> FromIterator<&'a Arc<Dimension>> for Shape {
    fn from_iter<I: IntoIterator<Item = &'a Arc<Dimension>>>(axes: I) -> Shape {
        Shape { axes: axes.into_iter().cloned().collect() }
    }
}
