//! Labelled arrays, and formulas evaluated over them.

mod bounds;
mod compute;
mod dimension;
mod margin;
mod shape;

use std::sync::Arc;

pub use bounds::{Bounds, Range};
pub use compute::Store;
pub use dimension::Dimension;
pub use margin::Margin;
pub use shape::{MAX_CELLS, ORIGIN, Position, Shape};

use crate::expr::{Type, Value};

/// Values over named dimensions.
#[derive(Clone, Debug)]
pub struct Array {
    pub(crate) shape: Shape,
    pub(crate) ty: Type,
    values: Arc<Vec<Value>>,
}

impl Array {
    pub(crate) fn new(shape: Shape, ty: Type, values: Vec<Value>) -> Array {
        debug_assert_eq!(shape.cells(), values.len());
        Array { shape, ty, values: Arc::new(values) }
    }

    pub(crate) fn from_fn(shape: Shape, ty: Type, cell: impl Fn(&Position) -> Value) -> Array {
        let values = shape.positions(&ORIGIN).map(|position| cell(&position)).collect();
        Array::new(shape, ty, values)
    }

    pub fn dimensions(&self) -> &[Arc<Dimension>] {
        &self.shape.axes
    }

    /// Every cell, with the last dimension changing fastest.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    #[inline]
    pub(crate) fn at(&self, position: &Position) -> &Value {
        &self.values[self.shape.index(position)]
    }

    /// The cells over `shape` as nested lists, with the other dimensions fixed at `position`.
    pub(crate) fn nested<T: From<Vec<T>>>(&self, shape: &Shape, position: &Position, cell: impl Fn(&Value) -> T) -> T {
        let mut level: Vec<T> = shape.positions(position).map(|position| cell(self.at(&position))).collect();
        for axis in shape.axes.iter().rev() {
            let (lists, mut items) = (level.len() / axis.len(), level.into_iter());
            level = (0..lists).map(|_| T::from(items.by_ref().take(axis.len()).collect())).collect();
        }
        level.remove(0)
    }
}
