//! What is wrong with text that is not TOML, in a designer's terms.

use std::sync::Arc;

use toml_parser::lexer::TokenKind;

use super::{Error, File, Fraction, Place};

/// The parser goes on after a mistake, and what it finds then mostly follows from that one.
pub(super) fn first_mistake(file: &Arc<File>, errors: &[toml::de::Error]) -> Option<Error> {
    let first = errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start))?;
    let place = Place::new(file, first.span().unwrap_or(0..0));
    let line_start = file.text[..place.span.start].rfind('\n').map_or(0, |at| at + 1);
    let line = file.text[line_start..].lines().next().unwrap_or_default();
    // A table or a list may span lines, so the parser notices a missing bracket only further on.
    let is_cause =
        |&(at, _): &(usize, char)| at < line_start || at < place.span.end && first.message().contains("unclosed");
    Some(match unclosed(&file.text).filter(is_cause) {
        Some((at, closer)) => {
            let cause = format!("this `{}` is never closed", &file.text[at..=at]);
            Error::at(&Place::new(file, at..at + 1), cause, format!("add the missing `{closer}`"))
        }
        None => Error::at(&place, first.message(), syntax_hint(first.message(), &place, line)),
    })
}

/// Where a bracket opens that nothing closes, and what should. There is none if some other slip may have hidden its closer.
fn unclosed(text: &str) -> Option<(usize, char)> {
    let mut open: Vec<(usize, char)> = Vec::new();
    for token in toml_parser::Source::new(text).lex() {
        let (at, written) = (token.span().start(), &text[token.span().start()..token.span().end()]);
        match token.kind() {
            TokenKind::LeftCurlyBracket => open.push((at, '}')),
            TokenKind::LeftSquareBracket => open.push((at, ']')),
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => match open.pop()? {
                (_, closer) if written.starts_with(closer) => {}
                inner => return open.last().filter(|(_, closer)| written.starts_with(*closer)).map(|_| inner),
            },
            TokenKind::BasicString | TokenKind::LiteralString
                if written.len() < 2 || !written.ends_with(&written[..1]) =>
            {
                return None;
            }
            TokenKind::Atom if written.chars().any(|mark| ascii_twin(mark).is_some()) => return None,
            _ => {}
        }
    }
    open.first().copied()
}

/// How to write a whole number that was typed like `4,000`.
pub(super) fn grouping_hint(typed: &str) -> Option<String> {
    let typed = typed.trim_end_matches(',');
    let is_grouped = typed.contains(',') && typed.split(',').skip(1).all(|group| group.len() == 3);
    let whole = Fraction::from_decimal(&typed.replace(',', ""))?.to_i64()?;
    is_grouped.then(|| format!("write {whole}, without a comma; `_` may group the digits"))
}

/// The ASCII mark that a full-width or typographic one stands for.
pub(crate) fn ascii_twin(mark: char) -> Option<char> {
    match mark {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(mark as u32 - 0xfee0),
        '“' | '”' => Some('"'),
        '‘' | '’' => Some('\''),
        '【' => Some('['),
        '】' => Some(']'),
        '。' => Some('.'),
        '、' => Some(','),
        '−' | '–' | '—' => Some('-'),
        '×' => Some('*'),
        '÷' => Some('/'),
        '\u{3000}' | '\u{a0}' => Some(' '),
        _ => None,
    }
}

fn syntax_hint(message: &str, place: &Place, line: &str) -> String {
    let mut outside_strings = line.split('"').step_by(2).flat_map(str::chars).take_while(|&mark| mark != '#');
    if let Some((mark, twin)) = outside_strings.find_map(|mark| Some((mark, ascii_twin(mark)?))) {
        return format!("`{mark}` is full-width or typographic punctuation; type `{twin}` instead");
    }
    if line.contains("{ ... }") {
        return "write its keys in place of `...`, or `{}` if it has no rule of its own".into();
    }
    if let Some(hint) =
        line.split('"').step_by(2).flat_map(|part| part.split(|mark| " \t={}[]".contains(mark))).find_map(grouping_hint)
    {
        return hint;
    }
    if message.contains("key") && (message.contains("unquoted") || !place.text().is_ascii()) {
        let is_word = |mark: char| !" \t=.[]{},".contains(mark);
        let word = line.split(|mark| !is_word(mark)).find(|word| word.contains(place.text())).unwrap_or("key");
        return format!("a key that is not ASCII letters, digits, `_` and `-` needs quotes: \"{word}\"");
    }
    let hint = if message.contains("duplicate") {
        "each key may be written once; rename or remove one"
    } else if message.contains("escape") {
        "write `/` in paths, or put the text in single quotes"
    } else if message.contains("recurs") {
        "nesting has a limit of 64 levels"
    } else {
        "this is TOML: `key = value`, with text and formulas in quotes"
    };
    hint.into()
}
