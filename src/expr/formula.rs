use std::ops::Range;
use std::sync::Arc;

use schemars::json_schema;

use super::check::Checker;
use super::parse::{Expr, Form, parse};
use super::{Scope, Type, Typed, Value};
use crate::source::{Data, Error, Node, Place, Problem, Result, Scalar, from_node};

/// A problem in a part of a formula's text.
#[derive(Clone, Debug)]
pub struct Fault(Box<(Problem, Range<usize>)>);

impl Fault {
    pub fn new(problem: Problem, span: &Range<usize>) -> Fault {
        Fault(Box::new((problem, span.clone())))
    }

    pub fn of(span: &Range<usize>, cause: impl Into<String>, hint: impl Into<String>) -> Fault {
        Fault::new(Problem::new(cause, hint), span)
    }

    pub fn is_at(&self, part: &Typed) -> bool {
        self.0.1 == part.span
    }
}

/// A parameter that holds a formula, a number, or true or false.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula(pub(crate) Node);

from_node!(
    Formula,
    |_| json_schema!({ "description": "A formula in quotes, or a plain value.", "type": ["string", "number", "boolean"] }),
    |node| Ok(Formula(node.read::<Scalar>()?.0))
);

impl Formula {
    pub(crate) fn new(text: &str, place: &Place) -> Formula {
        Formula(Node::new_text(text, place))
    }

    pub(crate) fn place(&self) -> &Place {
        &self.0.place
    }

    pub(crate) fn text(&self) -> String {
        Value::of_node(&self.0).to_string()
    }

    pub(crate) fn parse(&self) -> Result<Expr, Fault> {
        match self.0.text() {
            Some(text) => parse(text),
            None => Ok(Expr::leaf(Form::Literal(Value::of_node(&self.0), Value::type_of_node(&self.0)), 0..0)),
        }
    }

    /// Every name that it reads, or none if it does not parse.
    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        if let Ok(expr) = self.parse() {
            expr.names(&mut names);
        }
        names
    }

    /// Its text, with another in place of each name that `replace` has one for.
    pub(crate) fn with_names_replaced(&self, replace: impl Fn(&str) -> Option<String>) -> String {
        fn find(expr: &Expr, found: &mut Vec<(Range<usize>, String)>) {
            found.extend(if let Form::Name(name) = &expr.form {
                Some((expr.span.clone(), name.clone()))
            } else {
                None
            });
            expr.args.iter().for_each(|arg| find(arg, found));
        }
        let (mut text, mut names) = (self.text(), Vec::new());
        self.parse().iter().for_each(|expr| find(expr, &mut names));
        names.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        names.dedup();
        for (span, new) in names.into_iter().filter_map(|(span, name)| Some((span, replace(&name)?))) {
            text.replace_range(span, &new);
        }
        text
    }

    /// The texts that it compares a name with, as `log.result == 'win'` does with `win`.
    pub(crate) fn words_compared_with(&self, name: &str) -> Vec<String> {
        let mut words = Vec::new();
        if let Ok(expr) = self.parse() {
            expr.words_compared_with(name, &mut words);
        }
        words
    }

    /// The names with `word` in them that any formula under a node reads.
    pub(crate) fn names_under(node: &Node, word: &str) -> Vec<String> {
        match &node.data {
            Data::Text(text) if text.contains(word) => {
                Formula(node.clone()).names().into_iter().filter(|name| name.contains(word)).collect()
            }
            Data::List(items) => items.iter().flat_map(|item| Formula::names_under(item, word)).collect(),
            _ => node.entries().flat_map(|(_, item)| Formula::names_under(item, word)).collect(),
        }
    }

    pub(crate) fn check(&self, scope: &mut dyn Scope) -> Result<Checked> {
        let typed = self.parse().and_then(|expr| Checker::new(scope).check(&expr));
        Ok(Checked { root: Arc::new(typed.map_err(|fault| self.error(fault))?), formula: self.clone() })
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        let (problem, span) = *fault.0;
        problem.at(&self.0.text().map_or_else(|| self.place().clone(), |text| self.place().within(text, span)))
    }
}

/// A formula whose names, types and dimensions are known to be right.
#[derive(Clone, Debug)]
pub struct Checked {
    pub root: Arc<Typed>,
    pub formula: Formula,
}

impl Checked {
    /// The arrays that it names.
    pub fn symbols(&self) -> Vec<usize> {
        let mut symbols = Vec::new();
        self.root
            .walk(&mut |part| symbols.extend(if let super::Op::Name(symbol) = part.op { Some(symbol) } else { None }));
        symbols
    }

    pub fn expect(self, wanted: &str, fits: impl Fn(Type) -> bool, hint: &str) -> Result<Checked> {
        if fits(self.root.ty) {
            return Ok(self);
        }
        Err(Error::at(self.formula.place(), format!("expected {wanted}, but this is {}", self.root.ty), hint))
    }

    pub fn condition(self) -> Result<Checked> {
        self.expect("a condition", |ty| ty == Type::Boolean, "compare it with something, as in `x > 0`")
    }

    pub fn number(self) -> Result<Checked> {
        self.expect("a number", Type::is_number, "`if(condition, 1, 0)` turns a condition into a number")
    }
}
