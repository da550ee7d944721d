//! A roll as people write it, such as `4d6kh3 + bonus`.

use std::ops::Range;

use super::pool::{Faces, Keep, Pool, Test};
use super::{Roll, Term};
use crate::expr::{Binary, Fault};

const MAX_BYTES: usize = 1000;
const MAX_DEPTH: usize = 32;
const COMPARISONS: [(&str, Binary); 7] = [
    (">=", Binary::AtLeast),
    ("<=", Binary::AtMost),
    ("==", Binary::Equal),
    ("!=", Binary::NotEqual),
    (">", Binary::Greater),
    ("<", Binary::Less),
    ("=", Binary::Equal),
];
/// From the loosest.
const LEVELS: [&[(&str, Binary)]; 3] = [
    &COMPARISONS,
    &[("+", Binary::Add), ("-", Binary::Subtract)],
    &[("*", Binary::Multiply), ("//", Binary::FloorDivide)],
];
/// With whether it drops, and whether the highest stay.
const KEEPS: [(&str, bool, bool); 5] =
    [("kh", false, true), ("kl", false, false), ("k", false, true), ("dl", true, true), ("dh", true, false)];

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    formulas: Vec<Range<usize>>,
}

/// The roll, and where in the text each formula is that it reads.
pub fn parse(text: &str) -> Result<(Roll, Vec<Range<usize>>), Fault> {
    if text.len() > MAX_BYTES {
        return Err(Fault::of(&(0..0), format!("this roll is past the limit of {MAX_BYTES} bytes"), "shorten it"));
    }
    let mut parser = Parser { text, at: 0, depth: 0, formulas: Vec::new() };
    let roll = parser.level(0)?;
    if parser.at < text.len() {
        return Err(parser.expected("`+`, `-`, `*`, `//`, a comparison, or the end of the roll"));
    }
    Ok((roll, parser.formulas))
}

fn starts_with_dice(text: &str) -> bool {
    let mut marks = text.chars();
    matches!(marks.next(), Some('d' | 'D'))
        && marks.next().is_some_and(|mark| mark.is_ascii_digit() || "({[%F".contains(mark))
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_next = self.rest().get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    fn eat_while(&mut self, test: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(test).len();
        start..self.at
    }

    fn operator(&mut self, among: &[(&str, Binary)]) -> Option<Binary> {
        among.iter().find(|(mark, _)| self.eat(mark)).map(|(_, operator)| *operator)
    }

    fn expected(&self, what: &str) -> Fault {
        let end = self.at + self.rest().chars().next().map_or(0, char::len_utf8);
        Fault::of(
            &(self.at..end),
            format!("expected {what}"),
            "rolls are like `4d6kh3`, `{n}d6! + bonus`, `6d10cs>=8` and `d20 + 2 > d20`",
        )
    }

    fn require(&mut self, mark: &str) -> Result<(), Fault> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn level(&mut self, level: usize) -> Result<Roll, Fault> {
        let Some(operators) = LEVELS.get(level) else {
            self.eat_while(char::is_whitespace);
            self.depth += 1;
            let atom = if self.depth > MAX_DEPTH { Err(self.expected("fewer brackets")) } else { self.atom() }?;
            self.depth -= 1;
            self.eat_while(char::is_whitespace);
            return Ok(atom);
        };
        let mut left = self.level(level + 1)?;
        while let Some(operator) = self.operator(operators) {
            left = Roll::Binary(operator, Box::new([left, self.level(level + 1)?]));
            if level == 0 {
                break;
            }
        }
        Ok(left)
    }

    /// The length of what is in the brackets that come next, with those.
    fn bracketed(&self) -> Option<usize> {
        let mut open = 0;
        let closes = |(_, mark): &(usize, char)| {
            open += i32::from("({".contains(*mark)) - i32::from(")}".contains(*mark));
            open == 0
        };
        self.rest().starts_with(['(', '{']).then(|| self.rest().char_indices().find(closes))?.map(|(at, _)| at + 1)
    }

    fn input(&mut self, formula: Range<usize>) -> Term {
        self.formulas.push(formula);
        Term::Input(self.formulas.len() - 1)
    }

    /// A number, or a formula in brackets.
    fn term(&mut self) -> Option<Term> {
        if let Some(length) = self.bracketed() {
            self.at += length;
            return Some(self.input(self.at - length + 1..self.at - 1));
        }
        let digits = self.eat_while(|mark| mark.is_ascii_digit());
        (!digits.is_empty()).then(|| Term::Fixed(self.text[digits].parse().unwrap_or(i64::MAX)))
    }

    fn atom(&mut self) -> Result<Roll, Fault> {
        if self.eat("-") {
            return Ok(Roll::Binary(
                Binary::Subtract,
                Box::new([Roll::Number(Term::Fixed(0)), self.level(LEVELS.len())?]),
            ));
        }
        if let Some(operator) = self.operator(&[("max(", Binary::Max), ("min(", Binary::Min)]) {
            let mut best = self.level(0)?;
            while self.eat(",") {
                best = Roll::Binary(operator, Box::new([best, self.level(0)?]));
            }
            return self.require(")").map(|()| best);
        }
        let is_count = self.bracketed().is_some_and(|length| starts_with_dice(&self.rest()[length..]));
        if !is_count && self.eat("(") {
            let inner = self.level(0)?;
            return self.require(")").map(|()| inner);
        }
        let start = self.at;
        match self.term() {
            count if starts_with_dice(self.rest()) => self.pool(count.unwrap_or(Term::Fixed(1)), start),
            Some(term) => Ok(Roll::Number(term)),
            None => match self.eat_while(|mark| mark.is_alphanumeric() || "_.".contains(mark)) {
                name if name.is_empty() => Err(self.expected("dice, a number or a name")),
                name => Ok(Roll::Number(self.input(name))),
            },
        }
    }

    fn faces(&mut self) -> Result<Faces, Fault> {
        if self.eat("%") {
            return Ok(Faces::UpTo(Term::Fixed(100)));
        }
        if self.eat("F") {
            return Ok(Faces::Listed([-1, 0, 1].map(Term::Fixed).into()));
        }
        if !self.eat("[") {
            return self.term().map(Faces::UpTo).ok_or_else(|| self.expected("the number of sides"));
        }
        let mut faces = Vec::new();
        while faces.is_empty() || self.eat(",") {
            self.eat_while(char::is_whitespace);
            faces.push(match (self.eat("-"), self.term()) {
                (true, Some(Term::Fixed(face))) => Term::Fixed(-face),
                (false, Some(face)) => face,
                _ => return Err(self.expected("a face")),
            });
            self.eat_while(char::is_whitespace);
        }
        self.require("]").map(|()| Faces::Listed(faces))
    }

    /// A bare number is the face itself.
    fn test(&mut self) -> Result<Option<Test>, Fault> {
        match (self.operator(&COMPARISONS), self.term()) {
            (Some(_), None) => Err(self.expected("a face to compare with")),
            (operator, term) => Ok(term.map(|term| (operator.unwrap_or(Binary::Equal), term))),
        }
    }

    fn pool(&mut self, count: Term, start: usize) -> Result<Roll, Fault> {
        self.require("d")?;
        let mut pool = Pool { count, faces: self.faces()?, reroll: None, explodes: None, keep: None, success: None };
        let needed =
            |parser: &mut Self| parser.test()?.ok_or_else(|| parser.expected("a face, or a test such as `>=5`"));
        loop {
            let before = self.at;
            let was_set = if let Some((_, drops, keeps_highest)) = KEEPS.into_iter().find(|(word, ..)| self.eat(word)) {
                pool.keep.replace(Keep { count: self.term().unwrap_or(Term::Fixed(1)), drops, keeps_highest }).is_some()
            } else if self.eat("r") {
                let is_once = self.eat("o");
                pool.reroll.replace((needed(self)?, is_once)).is_some()
            } else if self.eat("cs") {
                pool.success.replace(needed(self)?).is_some()
            } else if self.eat("!") {
                pool.explodes.replace(self.test()?).is_some()
            } else {
                break;
            };
            if was_set {
                return Err(Fault::of(
                    &(before..self.at),
                    "these dice have such a rule already",
                    "keep one of the two",
                ));
            }
        }
        if self.rest().starts_with(['<', '>', '=']) && !matches!(count, Term::Fixed(1)) && pool.success.is_none() {
            let hint =
                "write `5d10cs>=8` to count the dice that pass, or `5d10 >= 8`, with spaces, to compare their sum";
            return Err(Fault::of(&(start..self.at + 1), "this could count successes, or compare the sum", hint));
        }
        Ok(Roll::Pool(Box::new(pool)))
    }
}
