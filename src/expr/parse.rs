use std::ops::Range;

use super::lex::{Token, lex};
use super::{Binary, Fault, Type, Unary, Value};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub args: Vec<Expr>,
    pub span: Range<usize>,
    depth: usize,
}

#[derive(Clone, Debug)]
pub enum Form {
    Literal(Value, Type),
    Name(String),
    Unary(Unary),
    Binary(Binary),
    /// Neighbouring arguments are compared in turn, as in `0 < x <= 9`.
    Compare(Vec<Binary>),
    And,
    Or,
    Where,
    /// The first argument is looked for among the rest.
    In,
    /// A function, and the dimensions after its `over`.
    Call(String, Vec<Word>),
    Pick(Word),
}

pub type Word = (String, Range<usize>);

impl Expr {
    pub fn leaf(form: Form, span: Range<usize>) -> Expr {
        Expr { form, args: Vec::new(), span, depth: 0 }
    }

    pub fn names(&self, names: &mut Vec<String>) {
        if let Form::Name(name) = &self.form {
            names.push(name.clone());
        }
        self.args.iter().for_each(|arg| arg.names(names));
    }

    pub fn words_compared_with(&self, name: &str, words: &mut Vec<String>) {
        let has_name = self.args.iter().any(|arg| matches!(&arg.form, Form::Name(own) if own == name));
        for arg in &self.args {
            match (&self.form, &arg.form) {
                (Form::Compare(_) | Form::In, Form::Literal(Value::Text(word), _)) if has_name => {
                    words.push(word.to_string())
                }
                _ => arg.words_compared_with(name, words),
            }
        }
    }
}

pub fn parse(text: &str) -> Result<Expr, Fault> {
    let mut parser = Parser { tokens: lex(text)?, next: 0, depth: 0 };
    let expr = parser.expression(WHERE)?;
    match parser.peek() {
        Token::End => Ok(expr),
        _ => Err(parser.expected("an operator, or the end of the formula")),
    }
}

// How tightly each operator binds.
const WHERE: u8 = 1;
const OR: u8 = 2;
const AND: u8 = 3;
const NOT: u8 = 4;
const COMPARE: u8 = 5;
const SUM: u8 = 6;
const PRODUCT: u8 = 7;
const SIGN: u8 = 8;
const POWER: u8 = 9;

fn infix(token: &Token) -> Option<(u8, Form)> {
    let Token::Mark(mark) = token else { return None };
    let compare = |operator| (COMPARE, Form::Compare(vec![operator]));
    Some(match *mark {
        "where" => (WHERE, Form::Where),
        "or" => (OR, Form::Or),
        "and" => (AND, Form::And),
        "in" | "not" => (COMPARE, Form::In),
        "==" => compare(Binary::Equal),
        "!=" => compare(Binary::NotEqual),
        "<" => compare(Binary::Less),
        "<=" => compare(Binary::AtMost),
        ">" => compare(Binary::Greater),
        ">=" => compare(Binary::AtLeast),
        "+" => (SUM, Form::Binary(Binary::Add)),
        "-" => (SUM, Form::Binary(Binary::Subtract)),
        "*" => (PRODUCT, Form::Binary(Binary::Multiply)),
        "/" => (PRODUCT, Form::Binary(Binary::Divide)),
        "//" => (PRODUCT, Form::Binary(Binary::FloorDivide)),
        "%" => (PRODUCT, Form::Binary(Binary::Modulo)),
        "^" | "**" => (POWER, Form::Binary(Binary::Power)),
        _ => return None,
    })
}

struct Parser {
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
    depth: usize,
}

impl Parser {
    fn peek(&self) -> &Token {
        &self.tokens[self.next].0
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    fn eat(&mut self, mark: &'static str) -> bool {
        let found = *self.peek() == Token::Mark(mark);
        self.next += usize::from(found);
        found
    }

    fn require(&mut self, mark: &'static str) -> Result<(), Fault> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expected(&self, what: &str) -> Fault {
        let hint = match self.peek() {
            Token::Mark("=") => "compare with `==`",
            Token::Mark("over") => "`over` belongs inside a reduction, as in `sum(x over d)`",
            Token::End => "the formula ends too early; check its brackets and operators",
            _ => "check the operators and brackets here",
        };
        Fault::of(&self.span(), format!("expected {what}"), hint)
    }

    fn too_deep(&self) -> Fault {
        Fault::of(
            &self.span(),
            format!("this formula is nested past the limit of {MAX_DEPTH} levels"),
            "split it into several",
        )
    }

    fn node(&self, form: Form, args: Vec<Expr>, start: usize) -> Result<Expr, Fault> {
        let depth = 1 + args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(Expr { form, args, span: start..self.tokens[self.next - 1].1.end, depth })
    }

    fn expression(&mut self, loosest: u8) -> Result<Expr, Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        let start = self.span().start;
        let mut left = self.prefixed()?;
        while let Some((power, mut form)) = infix(self.peek()).filter(|(power, _)| *power >= loosest) {
            let negated = self.eat("not");
            let mut args = vec![left];
            if let Form::In = form {
                self.require("in")?;
                self.require("[")?;
                args.extend(self.list("]", |parser| parser.expression(WHERE))?);
            } else {
                self.next += 1;
                // `2 ^ 3 ^ 2` is 2 to the 9th.
                args.push(self.expression((power + 1).min(POWER))?);
            }
            while let (Form::Compare(chain), Some((_, Form::Compare(more)))) = (&mut form, infix(self.peek())) {
                chain.extend(more);
                self.next += 1;
                args.push(self.expression(power + 1)?);
            }
            left = self.node(form, args, start)?;
            if negated {
                left = self.node(Form::Unary(Unary::Not), vec![left], start)?;
            }
        }
        self.depth -= 1;
        Ok(left)
    }

    fn prefixed(&mut self) -> Result<Expr, Fault> {
        let start = self.span().start;
        for (mark, operator, power) in [("not", Unary::Not, NOT), ("-", Unary::Negate, SIGN), ("+", Unary::Plus, SIGN)]
        {
            if self.eat(mark) {
                let operand = self.expression(power)?;
                return self.node(Form::Unary(operator), vec![operand], start);
            }
        }
        let mut expr = self.atom()?;
        while self.eat("[") {
            let picks = self.list("]", |parser| {
                let dim = parser.name()?;
                parser.require("=")?;
                Ok((dim, parser.expression(WHERE)?))
            })?;
            for (dim, label) in picks {
                expr = self.node(Form::Pick(dim), vec![expr, label], start)?;
            }
        }
        Ok(expr)
    }

    fn atom(&mut self) -> Result<Expr, Fault> {
        if let (Token::Literal(value, ty), span) = self.tokens[self.next].clone() {
            self.next += 1;
            return Ok(Expr::leaf(Form::Literal(value, ty), span));
        }
        if self.eat("(") {
            let inner = self.expression(WHERE)?;
            return self.require(")").map(|()| inner);
        }
        let (name, span) = self.name().map_err(|_| self.expected("a value or a name"))?;
        if !self.eat("(") {
            return Ok(Expr::leaf(Form::Name(name), span));
        }
        let mut args = vec![self.expression(WHERE)?];
        let mut over = Vec::new();
        if self.eat("over") {
            let bracketed = self.eat("[");
            over = self.list(if bracketed { "]" } else { ")" }, Parser::name)?;
            if bracketed {
                self.require(")")?;
            }
        } else if self.eat(",") {
            args.extend(self.list(")", |parser| parser.expression(WHERE))?);
        } else {
            self.require(")")?;
        }
        self.node(Form::Call(name, over), args, span.start)
    }

    fn name(&mut self) -> Result<Word, Fault> {
        let (mut parts, start) = (Vec::new(), self.span().start);
        loop {
            let (Token::Name(part), span) = self.tokens[self.next].clone() else { return Err(self.expected("a name")) };
            parts.push(part);
            self.next += 1;
            if !self.eat(".") {
                return Ok((parts.join("."), start..span.end));
            }
        }
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &'static str, item: impl Fn(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.require(close)?;
                break;
            }
        }
        Ok(items)
    }
}
