//! The left side of a phrase, such as `(Deal|Deals) {n} damage [to {who}]`.

use std::sync::OnceLock;

use super::tokens::{is_han, words_of};
use crate::source::Problem;

const DEEPEST: usize = 8;

#[derive(Clone, Debug)]
pub enum Part {
    /// As it is written, and its words.
    Text(String, Vec<String>),
    /// A name, and the kind of phrase that fills it.
    Slot(String, String),
    /// The first is the one that is written out.
    Choice(Vec<Vec<Part>>),
    /// The word before may have an `s`.
    Plural,
}

/// A pattern as a program for a backtracking reader.
#[derive(Clone, Debug)]
pub enum Op {
    /// With whether it may be plural.
    Word(String, bool),
    Slot(String, String, bool),
    /// Goes on at each of these in turn.
    Fork(Vec<usize>),
    End,
}

#[derive(Debug)]
pub struct Pattern {
    /// Its forms, which `|` parts.
    pub forms: Vec<Vec<Part>>,
    pub ops: Vec<Op>,
    /// By op, the `initial` of all that may come next.
    initials: Vec<u128>,
    /// In English and in Chinese.
    spoken: [OnceLock<Option<Vec<Part>>>; 2],
}

/// A bit for a word's first letter, or for the end of the words.
fn initial(word: Option<&str>) -> u128 {
    word.and_then(|word| word.chars().next()).map_or(1, |first| 2 << (u32::from(first) % (u128::BITS - 1)))
}

/// The words of one sentence. Most phrases need some other, and are passed over once for all its parts.
pub struct WordSet<'a> {
    words: Vec<&'a str>,
    initials: u128,
}

impl<'a> WordSet<'a> {
    pub fn of(words: impl Iterator<Item = &'a str>) -> WordSet<'a> {
        let words = Vec::from_iter(words);
        WordSet { initials: words.iter().fold(0, |bits, word| bits | initial(Some(word))), words }
    }

    /// Whether it has all the words of one of some forms.
    pub fn can_spell(&self, forms: &[Vec<Part>]) -> bool {
        let has = |word: &String| self.initials & initial(Some(word)) != 0 && self.words.contains(&word.as_str());
        let is_there = |part: &Part| match part {
            Part::Text(_, words) => words.iter().all(has),
            Part::Choice(forms) => self.can_spell(forms),
            Part::Slot(..) | Part::Plural => true,
        };
        forms.iter().any(|form| form.iter().all(is_there))
    }
}

fn initials_of(ops: &[Op]) -> Vec<u128> {
    let mut all = vec![0; ops.len()];
    // A fork only ever leads forwards.
    for (at, op) in ops.iter().enumerate().rev() {
        all[at] = match op {
            Op::End => initial(None),
            Op::Word(word, _) => initial(Some(word)),
            Op::Slot(..) => !initial(None),
            Op::Fork(next) => next.iter().fold(0, |bits, next| bits | all[*next]),
        };
    }
    all
}

type Marks<'a> = std::iter::Peekable<std::str::Chars<'a>>;

fn choice(marks: &mut Marks, close: Option<char>, depth: usize) -> Result<Vec<Vec<Part>>, Problem> {
    let unclosed =
        || Problem::new("this phrase's brackets do not match", "write `\\(` for a bracket that is part of the text");
    let (mut forms, mut text) = (vec![Vec::new()], String::new());
    loop {
        let mark = marks.next();
        match mark {
            Some('\\') => text.extend(marks.next()),
            Some(plain) if !"()[]{}|~".contains(plain) => text.push(plain),
            _ => {
                let last = forms.len() - 1;
                let parts = &mut forms[last];
                parts
                    .extend((!text.is_empty()).then(|| Part::Text(text.clone(), words_of(&std::mem::take(&mut text)))));
                match mark {
                    _ if mark == close => return Ok(forms),
                    Some('|') => forms.push(Vec::new()),
                    Some('~') => parts.push(Part::Plural),
                    Some('(') if depth < DEEPEST => parts.push(Part::Choice(choice(marks, Some(')'), depth + 1)?)),
                    Some('[') if depth < DEEPEST => {
                        parts.push(Part::Choice([vec![Vec::new()], choice(marks, Some(']'), depth + 1)?].concat()))
                    }
                    Some('{') => {
                        let slot = String::from_iter(std::iter::from_fn(|| marks.next_if(|mark| *mark != '}')));
                        marks.next().ok_or_else(unclosed)?;
                        let (name, kind) =
                            slot.split_once(':').unwrap_or((&slot, slot.trim_end_matches(char::is_numeric)));
                        parts.push(Part::Slot(name.into(), kind.into()));
                    }
                    _ => return Err(unclosed()),
                }
            }
        }
    }
}

fn compile(forms: &[Vec<Part>], ops: &mut Vec<Op>) {
    let (fork, mut starts, mut exits) = (ops.len(), Vec::new(), Vec::new());
    ops.push(Op::End);
    for parts in forms {
        starts.push(ops.len());
        for part in parts {
            match (part, ops.last_mut()) {
                (Part::Text(_, words), _) => ops.extend(words.iter().map(|word| Op::Word(word.clone(), false))),
                (Part::Slot(name, kind), _) => ops.push(Op::Slot(name.clone(), kind.clone(), false)),
                (Part::Choice(forms), _) => compile(forms, ops),
                (Part::Plural, Some(Op::Word(_, is_plural) | Op::Slot(.., is_plural))) => *is_plural = true,
                (Part::Plural, _) => {}
            }
        }
        exits.push(ops.len());
        ops.push(Op::End);
    }
    let end = ops.len();
    exits.into_iter().for_each(|exit| ops[exit] = Op::Fork(vec![end]));
    ops[fork] = Op::Fork(starts);
}

fn each_part<'a>(parts: &'a [Part], visit: &mut impl FnMut(&'a Part)) {
    for part in parts {
        visit(part);
        if let Part::Choice(forms) = part {
            forms.iter().for_each(|form| each_part(form, visit));
        }
    }
}

/// There is none for a form that has only slots and marks.
fn is_chinese(form: &[Part]) -> Option<bool> {
    let mut found = None;
    each_part(form, &mut |part| match part {
        Part::Text(text, _) if text.contains(|mark| is_han(mark) || mark == '，') => found = Some(true),
        Part::Text(text, _) if text.contains(char::is_alphabetic) && text != "X" => found = found.or(Some(false)),
        _ => {}
    });
    found
}

impl Pattern {
    /// A slot whose kind `is_kind` refuses is a number.
    pub fn parse(written: &str, is_kind: impl Fn(&str) -> bool) -> Result<Pattern, Problem> {
        fn settle(parts: &mut [Part], is_kind: &dyn Fn(&str) -> bool) {
            for part in parts {
                match part {
                    Part::Slot(_, kind) if !is_kind(kind) => *kind = "n".into(),
                    Part::Choice(forms) => forms.iter_mut().for_each(|form| settle(form, is_kind)),
                    _ => {}
                }
            }
        }
        let written = written.trim().trim_end_matches(['.', '。']);
        let (mut forms, mut ops) = (choice(&mut written.chars().peekable(), None, 0)?, Vec::new());
        forms.iter_mut().for_each(|form| settle(form, &is_kind));
        compile(&forms, &mut ops);
        ops.push(Op::End);
        Ok(Pattern { forms, initials: initials_of(&ops), ops, spoken: Default::default() })
    }

    /// Whether it could go on from an op, by the first letter of the next word alone.
    pub fn could_go_on(&self, op: usize, word: Option<&str>) -> bool {
        self.initials[op] & initial(word) != 0
    }

    /// Each with its kind.
    pub fn slots(&self) -> impl Iterator<Item = (&str, &str)> {
        self.ops.iter().filter_map(|op| if let Op::Slot(name, kind, _) = op { Some((&**name, &**kind)) } else { None })
    }

    /// What is written out: the first form that is in a language, or else in none, with the first of each choice.
    pub fn spoken(&self, wants_chinese: bool) -> Option<&[Part]> {
        let first = |language| self.forms.iter().find(|form| is_chinese(form) == language);
        let plain = || first(Some(wants_chinese)).or_else(|| first(None)).map(|form| without_choices(form));
        self.spoken[usize::from(wants_chinese)].get_or_init(plain).as_deref()
    }
}

fn without_choices(parts: &[Part]) -> Vec<Part> {
    let plain =
        |part: &Part| if let Part::Choice(forms) = part { without_choices(&forms[0]) } else { vec![part.clone()] };
    parts.iter().flat_map(plain).collect()
}
