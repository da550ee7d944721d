//! A formula on one row of named values, with no dimensions.

use super::{Checked, Dims, Env, Formula, Scope, Symbol, Type, Value, evaluate};
use crate::source::{Problem, Result};

struct Names<'a>(&'a [(String, Type)]);

fn no_dimensions() -> Problem {
    Problem::new("this formula is about one row, which has no dimensions", "take out `over`, `size` and `[...]`")
}

impl Scope for Names<'_> {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem> {
        let found = self.0.iter().position(|(known, _)| known == name);
        let id = found.ok_or_else(|| Problem::unknown("name", name, self.0.iter().map(|(known, _)| known)))?;
        Ok(Symbol { id, ty: self.0[id].1, dims: Dims::NONE })
    }

    fn dimension(&mut self, _: &str) -> Result<usize, Problem> {
        Err(no_dimensions())
    }

    fn dimension_name(&self, _: usize) -> &str {
        ""
    }

    fn labels(&mut self, _: usize) -> Result<Symbol, Problem> {
        Err(no_dimensions())
    }

    fn check_label(&self, _: usize, _: &Value) -> Result<(), Problem> {
        Ok(())
    }
}

struct Row<Get> {
    get: Get,
    position: usize,
}

impl<Get: Fn(usize) -> Value> Env for Row<Get> {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        Ok((self.get)(symbol))
    }

    fn len(&self, _: usize) -> usize {
        0
    }

    fn position(&mut self, _: usize) -> &mut usize {
        &mut self.position
    }

    fn label(&self, _: usize, _: usize) -> Value {
        Value::Missing
    }

    fn find(&self, _: usize, _: &Value) -> Result<Option<usize>, Problem> {
        Ok(None)
    }
}

impl Formula {
    pub(crate) fn check_row(&self, names: &[(String, Type)]) -> Result<Checked> {
        self.check(&mut Names(names))
    }
}

impl Checked {
    /// `get` gives the value of each name that it was checked with, by its index.
    pub fn on_row(&self, get: impl Fn(usize) -> Value) -> Result<Value> {
        evaluate(&self.root, &mut Row { get, position: 0 }).map_err(|fault| self.formula.error(fault))
    }
}
