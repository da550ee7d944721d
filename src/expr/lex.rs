use std::ops::Range;

use super::{Fault, Type, Value};
use crate::source::{Fraction, ascii_twin};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Literal(Value, Type),
    Name(String),
    /// Punctuation or a keyword.
    Mark(&'static str),
    End,
}

const MARKS: [&str; 21] =
    ["//", "**", "^", "==", "!=", "<=", ">=", "+", "-", "*", "/", "%", "<", ">", "=", "(", ")", "[", "]", ",", "."];
const KEYWORDS: [&str; 6] = ["and", "or", "not", "in", "where", "over"];

/// Letters, digits and combining marks of any script, but no punctuation that could be a slip of the keyboard.
pub fn is_word(mark: char) -> bool {
    let punctuation = matches!(mark, '\u{80}'..='\u{bf}' | '\u{2000}'..='\u{2bff}' | '\u{3000}'..='\u{3004}' | '\u{3008}'..='\u{3020}');
    mark == '_' || mark.is_ascii_alphanumeric() || !(mark.is_ascii() || punctuation || ascii_twin(mark).is_some())
}

pub fn lex(text: &str) -> Result<Vec<(Token, Range<usize>)>, Fault> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first.is_whitespace() {
            start += first.len_utf8();
            continue;
        }
        let here = start..start + first.len_utf8();
        let after_dot = matches!(tokens.last(), Some((Token::Mark("."), _)));
        let (token, length) = if let '\'' | '"' | '`' = first {
            let Some((inner, _)) = rest[1..].split_once(first) else {
                return Err(Fault::of(&here, "this quote is never closed", format!("add a closing {first}")));
            };
            let token = if first == '`' { Token::Name(inner.into()) } else { Token::Literal(inner.into(), Type::Text) };
            (token, inner.len() + 2)
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|mark: char| mark.is_ascii_digit()) {
            number(rest, start)?
        } else if is_word(first) {
            let word = &rest[..rest.find(|mark| !is_word(mark)).unwrap_or(rest.len())];
            let token = match (word, KEYWORDS.iter().find(|keyword| **keyword == word)) {
                _ if after_dot => Token::Name(word.into()),
                ("true" | "false", _) => Token::Literal((word == "true").into(), Type::Boolean),
                (_, Some(keyword)) => Token::Mark(keyword),
                _ => Token::Name(word.into()),
            };
            (token, word.len())
        } else if let Some(mark) = MARKS.iter().find(|mark| rest.starts_with(**mark)) {
            (Token::Mark(mark), mark.len())
        } else {
            return Err(Fault::of(&here, format!("`{first}` has no meaning in a formula"), stray_hint(first)));
        };
        tokens.push((token, start..start + length));
        start += length;
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn stray_hint(mark: char) -> String {
    match (mark, ascii_twin(mark)) {
        (_, Some(twin)) => format!("it is full-width or typographic; type `{twin}` instead"),
        ('&' | '|' | '!', _) => "write `and`, `or` and `not`".into(),
        ('≤' | '≥' | '≠', _) => "write `<=`, `>=` and `!=`".into(),
        _ => "put a name with odd characters in backticks, and text in single quotes".into(),
    }
}

fn number(rest: &str, start: usize) -> Result<(Token, usize), Fault> {
    let continues = |(at, mark): &(usize, char)| {
        is_word(*mark) || *mark == '.' || matches!(mark, '+' | '-') && rest[..*at].ends_with(['e', 'E'])
    };
    let length = rest.char_indices().find(|next| !continues(next)).map_or(rest.len(), |(at, _)| at);
    let (text, span) = (&rest[..length], start..start + length);
    // Dice such as `2d6` are a name, which a fight knows.
    if text
        .trim_start_matches(|mark: char| mark.is_ascii_digit())
        .strip_prefix('d')
        .is_some_and(|sides| sides.starts_with(|mark: char| mark.is_ascii_digit()))
    {
        return Ok((Token::Name(text.into()), length));
    }
    let Some(number) = Fraction::from_decimal(&text.replace('_', "")) else {
        return Err(Fault::of(
            &span,
            format!("`{text}` is not a number"),
            "put a name that starts with a digit in backticks",
        ));
    };
    let ty = if text.contains(['.', 'e', 'E']) { Type::Fraction } else { Type::Integer };
    if ty == Type::Integer && number.to_i64().is_none() {
        return Err(Fault::of(
            &span,
            "overflow: this number does not fit 64 bits",
            "add `.0` to make it an unbounded fraction",
        ));
    }
    Ok((Token::Literal(number.into(), ty), length))
}
