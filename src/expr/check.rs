//! Names, types and dimensions, all settled before any value is computed.

use std::ops::Range;

use super::parse::{Expr, Form, Word};
use super::{Binary, Dims, Fault, Reduction, Type, Unary, Value};
use crate::source::Problem;

/// What a name stands for. `id` means something only to the scope that gave it.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    pub id: usize,
    pub ty: Type,
    pub dims: Dims,
}

/// The names that a formula may use.
pub trait Scope {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem>;

    fn dimension(&mut self, name: &str) -> Result<usize, Problem>;

    fn dimension_name(&self, dim: usize) -> &str;

    /// The symbol for a dimension's labels, where it has any.
    fn labels(&mut self, dim: usize) -> Result<Symbol, Problem>;

    /// Refuses a value that the symbol can never have, which is how a misspelt label is caught.
    fn check_label(&self, symbol: usize, label: &Value) -> Result<(), Problem>;
}

#[derive(Clone, Debug)]
pub struct Typed {
    pub op: Op,
    pub args: Vec<Typed>,
    pub ty: Type,
    pub dims: Dims,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Op {
    Literal(Value),
    Name(usize),
    Size(usize),
    Unary(Unary),
    Binary(Binary),
    And,
    Or,
    If,
    In,
    Where,
    Missing,
    Default,
    /// `memo` numbers the reductions of one formula.
    Reduce {
        reduction: Reduction,
        over: Dims,
        memo: usize,
    },
    Pick(usize),
}

impl Typed {
    /// Visits this part and every part inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Typed)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    pub fn any(&self, test: &impl Fn(&Typed) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }
}

const REDUCTIONS: [(&str, Reduction); 10] = [
    ("sum", Reduction::Sum),
    ("product", Reduction::Product),
    ("min", Reduction::Min),
    ("max", Reduction::Max),
    ("mean", Reduction::Mean),
    ("count", Reduction::Count),
    ("any", Reduction::Any),
    ("all", Reduction::All),
    ("argmin", Reduction::ArgMin),
    ("argmax", Reduction::ArgMax),
];

const FUNCTIONS: [(&str, Unary); 7] = [
    ("abs", Unary::Abs),
    ("floor", Unary::Floor),
    ("ceil", Unary::Ceil),
    ("round", Unary::Round),
    ("sqrt", Unary::Sqrt),
    ("ln", Unary::Ln),
    ("exp", Unary::Exp),
];

/// Chained comparisons repeat their middle terms, so nested ones could grow without bound.
const MAX_PARTS: usize = 100_000;

fn lookup<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn node(op: Op, args: Vec<Typed>, ty: Type, span: &Range<usize>) -> Typed {
    Typed { op, dims: args.iter().map(|arg| arg.dims).collect(), args, ty, span: span.clone() }
}

fn number(arg: &Typed) -> Result<Type, Fault> {
    let hint = match arg.ty {
        Type::Boolean => "a boolean is never a number; write `if(condition, 1, 0)`, or count with `count(... over d)`",
        Type::Text => "text can be compared, or joined with `join(a, b)`",
        ty => return Ok(ty),
    };
    Err(Fault::of(&arg.span, format!("expected a number, but this is {}", arg.ty), hint))
}

fn boolean(arg: &Typed) -> Result<Type, Fault> {
    if arg.ty == Type::Boolean {
        return Ok(arg.ty);
    }
    Err(Fault::of(
        &arg.span,
        format!("expected a condition, but this is {}", arg.ty),
        "compare it with something, as in `x > 0`",
    ))
}

fn alike(ty: Type, other: &Typed) -> Result<Type, Fault> {
    ty.join(other.ty).ok_or_else(|| {
        let hint = "both sides must be numbers, or both text, or both booleans";
        Fault::of(&other.span, format!("expected {ty}, but this is {}", other.ty), hint)
    })
}

fn unary(operator: Unary, args: Vec<Typed>, span: &Range<usize>) -> Result<Typed, Fault> {
    let ty = match operator {
        Unary::Not => boolean(&args[0])?,
        Unary::Negate | Unary::Plus | Unary::Abs => number(&args[0])?,
        Unary::Floor | Unary::Ceil | Unary::Round => number(&args[0]).map(|_| Type::Integer)?,
        Unary::Sqrt | Unary::Ln | Unary::Exp => number(&args[0]).map(|_| Type::Real)?,
    };
    Ok(node(Op::Unary(operator), args, ty, span))
}

fn arithmetic(operator: Binary, args: Vec<Typed>, span: &Range<usize>) -> Result<Typed, Fault> {
    if operator == Binary::Join {
        return Ok(node(Op::Binary(operator), args, Type::Text, span));
    }
    let is_natural = |arg: &Typed| matches!(arg.op, Op::Literal(_));
    let ty = match (operator, number(&args[0])?.max(number(&args[1])?)) {
        (Binary::Power, _) if args[1].ty != Type::Integer => Type::Real,
        (Binary::Power, Type::Integer) if !is_natural(&args[1]) => Type::Fraction,
        // It soon outgrows 64 bits.
        (Binary::Choose, _) => Type::Fraction,
        (Binary::Divide, Type::Integer) => Type::Fraction,
        (Binary::FloorDivide, Type::Fraction) => Type::Integer,
        (_, ty) => ty,
    };
    Ok(node(Op::Binary(operator), args, ty, span))
}

/// An operator between each two of many arguments, as a shallow tree.
fn between(operator: Binary, mut args: Vec<Typed>, span: &Range<usize>) -> Result<Typed, Fault> {
    if args.len() == 1 {
        return Ok(args.remove(0));
    }
    let second_half = args.split_off(args.len() / 2);
    arithmetic(operator, vec![between(operator, args, span)?, between(operator, second_half, span)?], span)
}

pub struct Checker<'a> {
    scope: &'a mut dyn Scope,
    reductions: usize,
    parts: usize,
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a mut dyn Scope) -> Self {
        Checker { scope, reductions: 0, parts: 0 }
    }

    pub fn check(&mut self, expr: &Expr) -> Result<Typed, Fault> {
        let span = &expr.span;
        self.parts += 1;
        if self.parts > MAX_PARTS {
            return Err(Fault::of(
                span,
                format!("this formula is past the limit of {MAX_PARTS} parts"),
                "split it into several",
            ));
        }
        match &expr.form {
            Form::Literal(value, ty) => Ok(node(Op::Literal(value.clone()), Vec::new(), *ty, span)),
            Form::Name(name) => {
                let Symbol { id, ty, dims } = self.scope.name(name).map_err(|problem| Fault::new(problem, span))?;
                Ok(Typed { dims, ..node(Op::Name(id), Vec::new(), ty, span) })
            }
            Form::Unary(operator) => unary(*operator, self.each(&expr.args)?, span),
            Form::Binary(operator) => arithmetic(*operator, self.each(&expr.args)?, span),
            Form::Compare(operators) => {
                let mut links = Vec::new();
                for (operator, pair) in operators.iter().zip(expr.args.windows(2)) {
                    let args = self.each(pair)?;
                    self.comparable(&args[0], &args[1], matches!(operator, Binary::Equal | Binary::NotEqual))?;
                    links.push(node(Op::Binary(*operator), args, Type::Boolean, span));
                }
                Ok(if links.len() == 1 { links.remove(0) } else { node(Op::And, links, Type::Boolean, span) })
            }
            Form::And | Form::Or => {
                let args = self.each(&expr.args)?;
                let ty = boolean(&args[0]).and(boolean(&args[1]))?;
                Ok(node(if let Form::And = expr.form { Op::And } else { Op::Or }, args, ty, span))
            }
            Form::Where => {
                let args = self.each(&expr.args)?;
                let ty = boolean(&args[1]).map(|_| args[0].ty)?;
                Ok(node(Op::Where, args, ty, span))
            }
            Form::In => {
                let args = self.each(&expr.args)?;
                args[1..].iter().try_for_each(|option| self.comparable(&args[0], option, true))?;
                Ok(node(Op::In, args, Type::Boolean, span))
            }
            Form::Call(name, over) if over.is_empty() => self.call(name, expr),
            Form::Call(name, over) => self.reduce(name, over, expr),
            Form::Pick(dim) => self.pick(dim, expr),
        }
    }

    fn each(&mut self, exprs: &[Expr]) -> Result<Vec<Typed>, Fault> {
        exprs.iter().map(|expr| self.check(expr)).collect()
    }

    fn comparable(&self, a: &Typed, b: &Typed, for_equality: bool) -> Result<(), Fault> {
        alike(a.ty, b)?;
        for (name, literal) in [(a, b), (b, a)] {
            if let (Op::Name(symbol), Op::Literal(label @ Value::Text(_)), true) = (&name.op, &literal.op, for_equality)
            {
                self.scope.check_label(*symbol, label).map_err(|problem| Fault::new(problem, &literal.span))?;
            }
        }
        Ok(())
    }

    fn call(&mut self, name: &str, expr: &Expr) -> Result<Typed, Fault> {
        let span = &expr.span;
        let usage =
            |usage: &str| Err(Fault::of(span, format!("wrong arguments for `{name}`"), format!("write `{usage}`")));
        if name == "size" {
            let [Expr { form: Form::Name(dim), span: at, .. }] = &expr.args[..] else {
                return usage("size(dimension)");
            };
            let dim = self.scope.dimension(dim).map_err(|problem| Fault::new(problem, at))?;
            return Ok(node(Op::Size(dim), Vec::new(), Type::Integer, span));
        }
        let args = self.each(&expr.args)?;
        let (op, ty) = match (name, &args[..]) {
            ("min", [_, _, ..]) => return between(Binary::Min, args, span),
            ("max", [_, _, ..]) => return between(Binary::Max, args, span),
            ("product", [_, _, ..]) => return between(Binary::Multiply, args, span),
            ("join", [_, _, ..]) => return between(Binary::Join, args, span),
            ("choose", [_, _]) => return arithmetic(Binary::Choose, args, span),
            ("pow", [_, _]) => return arithmetic(Binary::Power, args, span),
            ("join", _) => return usage("join(text, more, ...)"),
            ("choose", _) => return usage("choose(n, k)"),
            ("pow", _) => return usage("pow(base, exponent)"),
            ("if", [condition, then, otherwise]) => (Op::If, boolean(condition).and(alike(then.ty, otherwise))?),
            ("missing", [_]) => (Op::Missing, Type::Boolean),
            ("default", [value, fallback]) => (Op::Default, alike(value.ty, fallback)?),
            ("if", _) => return usage("if(condition, then, otherwise)"),
            ("missing", _) => return usage("missing(x)"),
            ("default", _) => return usage("default(x, fallback)"),
            _ => {
                return match (lookup(&FUNCTIONS, name), lookup(&REDUCTIONS, name)) {
                    (Some(function), _) if args.len() == 1 => unary(function, args, span),
                    (Some(_), _) => usage(&format!("{name}(x)")),
                    (_, Some(_)) => usage(&format!("{name}(x over dimension)")),
                    _ => {
                        let listed =
                            FUNCTIONS.iter().map(|entry| entry.0).chain(REDUCTIONS.iter().map(|entry| entry.0));
                        let known = listed.chain(["if", "missing", "default", "size", "choose", "pow", "join"]);
                        Err(Fault::new(Problem::unknown("function", name, known), span))
                    }
                };
            }
        };
        Ok(node(op, args, ty, span))
    }

    fn dimension_of(&mut self, array: &Typed, (name, span): &Word) -> Result<usize, Fault> {
        let dim = self.scope.dimension(name).map_err(|problem| Fault::new(problem, span))?;
        if array.dims.has(dim) {
            return Ok(dim);
        }
        let names: Vec<&str> = array.dims.iter().map(|dim| self.scope.dimension_name(dim)).collect();
        let hint =
            if names.is_empty() { "it is a single value".into() } else { format!("it has {}", names.join(", ")) };
        Err(Fault::of(span, format!("this array has no dimension `{name}`"), hint))
    }

    fn reduce(&mut self, name: &str, over: &[Word], expr: &Expr) -> Result<Typed, Fault> {
        let span = &expr.span;
        let unknown = || Fault::new(Problem::unknown("reduction", name, REDUCTIONS.map(|entry| entry.0)), span);
        let reduction = lookup(&REDUCTIONS, name).ok_or_else(unknown)?;
        let of = self.check(&expr.args[0])?;
        let over: Dims = over.iter().map(|word| self.dimension_of(&of, word)).collect::<Result<_, _>>()?;
        let ty = match (reduction, &over.to_vec()[..]) {
            (Reduction::Sum | Reduction::Product | Reduction::Min | Reduction::Max, _) => number(&of)?,
            (Reduction::Mean, _) => number(&of)?.max(Type::Fraction),
            (Reduction::Count, _) => boolean(&of).map(|_| Type::Integer)?,
            (Reduction::Any | Reduction::All, _) => boolean(&of)?,
            (_, [dim]) => number(&of).and(self.scope.labels(*dim).map_err(|problem| Fault::new(problem, span)))?.ty,
            // Over several dimensions, the labels are joined with commas.
            _ => over.iter().try_fold(number(&of)?, |_, dim| {
                self.scope.labels(dim).map(|_| Type::Text).map_err(|problem| Fault::new(problem, span))
            })?,
        };
        self.reductions += 1;
        let op = Op::Reduce { reduction, over, memo: self.reductions - 1 };
        Ok(Typed { dims: of.dims - over, ..node(op, vec![of], ty, span) })
    }

    fn pick(&mut self, word: &Word, expr: &Expr) -> Result<Typed, Fault> {
        let of = self.check(&expr.args[0])?;
        let dim = self.dimension_of(&of, word)?;
        let labels = self.scope.labels(dim).map_err(|problem| Fault::new(problem, &word.1))?;
        let label = self.check(&expr.args[1])?;
        alike(labels.ty, &label)?;
        if let Op::Literal(value) = &label.op {
            self.scope.check_label(labels.id, value).map_err(|problem| Fault::new(problem, &label.span))?;
        }
        let (ty, dims) = (of.ty, (of.dims - Dims::one(dim)) | label.dims);
        Ok(Typed { dims, ..node(Op::Pick(dim), vec![of, label], ty, &expr.span) })
    }
}
