//! The one expression language: its grammar, its type checker, and what its operations mean.

mod check;
mod dims;
mod eval;
mod formula;
mod lex;
mod operators;
mod parse;
mod powers;
mod row;
mod value;

pub use check::{Op, Scope, Symbol, Typed};
pub use dims::Dims;
pub use eval::{Env, evaluate, for_each_cell};
pub use formula::{Checked, Fault, Formula};
pub(crate) use lex::is_word;
pub use operators::{Binary, Reduction, Unary};
pub use powers::ways_to_choose;
pub use value::{Type, Value};
