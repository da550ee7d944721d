//! Labelled arrays, and formulas evaluated over them.

mod bounds;
mod compute;
mod dimension;
mod margin;
mod shape;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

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
    cells: Arc<Cells>,
}

#[derive(Debug)]
enum Cells {
    Dense(Vec<Value>),
    /// Those that are not `usual`, by index. All are laid out only if someone asks for all.
    Sparse {
        usual: Value,
        others: HashMap<usize, Value>,
        all: OnceLock<Vec<Value>>,
    },
}

impl Array {
    pub(crate) fn new(shape: Shape, ty: Type, values: Vec<Value>) -> Array {
        debug_assert_eq!(shape.cells(), values.len());
        Array { shape, ty, cells: Arc::new(Cells::Dense(values)) }
    }

    pub(crate) fn sparse(shape: Shape, ty: Type, usual: Value, others: HashMap<usize, Value>) -> Array {
        Array { shape, ty, cells: Arc::new(Cells::Sparse { usual, others, all: OnceLock::new() }) }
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
        match &*self.cells {
            Cells::Dense(values) => values,
            Cells::Sparse { all, .. } => {
                all.get_or_init(|| self.shape.positions(&ORIGIN).map(|position| self.at(&position).clone()).collect())
            }
        }
    }

    #[inline]
    pub(crate) fn at(&self, position: &Position) -> &Value {
        match &*self.cells {
            Cells::Dense(values) => &values[self.shape.index(position)],
            Cells::Sparse { usual, others, .. } => others.get(&self.shape.index(position)).unwrap_or(usual),
        }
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
