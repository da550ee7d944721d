//! A formula in every cell.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::{Array, ORIGIN, Position, Shape};
use crate::expr::{Checked, Env, Fault, Op, Type, Typed, Value, evaluate};
use crate::source::{Problem, Result, work};

const CELLS_PER_TASK: usize = 256;
const CELLS_PER_REPORT: usize = 16 * CELLS_PER_TASK;

/// An experiment's dimensions, and the arrays that formulas name by their index.
#[derive(Clone, Debug, Default)]
pub struct Store {
    pub space: Shape,
    pub arrays: Vec<Array>,
}

/// A reduction's results, kept where other cells will ask for them again.
struct Memo {
    shape: Shape,
    values: Vec<OnceLock<Value>>,
}

pub(super) struct Cell<'a> {
    store: &'a Store,
    memos: &'a [Option<Memo>],
    pub position: Position,
}

impl Cell<'_> {
    /// The same cell, for another formula.
    pub fn without_memos(&self) -> Self {
        Cell { memos: &[], ..*self }
    }
}

impl Env for Cell<'_> {
    #[inline]
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        Ok(self.store.arrays[symbol].at(&self.position).clone())
    }

    fn len(&self, dim: usize) -> usize {
        self.store.space.axes[dim].len()
    }

    fn position(&mut self, dim: usize) -> &mut usize {
        &mut self.position[dim]
    }

    fn label(&self, dim: usize, index: usize) -> Value {
        self.store.space.axes[dim].labels()[index].clone()
    }

    fn find(&self, dim: usize, label: &Value) -> Result<Option<usize>, Problem> {
        self.store.space.axes[dim].find(label)
    }

    fn recall(&mut self, memo: usize, compute: impl FnOnce(&mut Self) -> Result<Value, Fault>) -> Result<Value, Fault> {
        let Some(Some(memo)) = self.memos.get(memo) else { return compute(self) };
        let slot = &memo.values[memo.shape.index(&self.position)];
        if let Some(value) = slot.get() {
            return Ok(value.clone());
        }
        compute(self).inspect(|value| _ = slot.set(value.clone()))
    }
}

impl Store {
    pub fn compute(&self, formula: &Checked) -> Result<Array> {
        let root = &*formula.root;
        let shape = self.space.only(root.dims);
        if let Op::Name(symbol) = root.op {
            return Ok(self.arrays[symbol].clone());
        }
        let mut values = vec![Value::Missing; shape.cells()];
        self.with_cells(root, |start| {
            let per_task = if matches!(root.op, Op::Reduce { .. }) { 1 } else { CELLS_PER_TASK };
            let failure = values.par_chunks_mut(per_task).enumerate().find_map_first(|(task, values)| {
                let mut cell = start();
                let (done, all) = (task * per_task, shape.cells());
                let is_wanted = match done > 0 && done.is_multiple_of(CELLS_PER_REPORT) {
                    true => work::report("cells of a formula", done as u64, all as u64),
                    false => work::check_wanted(),
                };
                if is_wanted.is_err() {
                    return None;
                }
                values.iter_mut().enumerate().find_map(|(offset, value)| {
                    shape.seek(task * per_task + offset, &mut cell.position);
                    evaluate(root, &mut cell).map(|found| *value = found).err().map(|fault| (fault, cell.position))
                })
            });
            failure.map_or(Ok(()), |(fault, position)| {
                let mut dims = root.dims;
                root.walk(&mut |part| dims = dims | if fault.is_at(part) { part.dims } else { dims });
                Err(formula.formula.error(fault).context(self.space.only(dims).in_cell(&position)))
            })
        })?;
        work::check_wanted()?;
        if root.ty == Type::Real {
            values.iter_mut().for_each(|value| *value = value.to_f64().into());
        }
        Ok(Array::new(shape, root.ty, values))
    }

    /// Lends a maker of cells for `root`, which share its memos.
    pub(super) fn with_cells<T>(
        &self,
        root: &Typed,
        work: impl for<'a> FnOnce(&'a (dyn Fn() -> Cell<'a> + Sync)) -> T,
    ) -> T {
        let mut memos = Vec::new();
        for arg in &root.args {
            arg.walk(&mut |part| {
                if let Op::Reduce { memo, .. } = part.op {
                    let shape = self.space.only(part.dims);
                    memos.resize_with(memos.len().max(memo + 1), || None);
                    memos[memo] = Some(Memo { values: vec![OnceLock::new(); shape.cells()], shape });
                }
            });
        }
        work(&|| Cell { store: self, memos: &memos, position: ORIGIN })
    }
}
