//! Tera has no budget of its own, so a user's template is run with calls written in that count what it loops over, keeps and prints.

use std::ops::Range;

/// The filters that are written in. Each takes `at`, which tells the `Budget` where in the template it stands.
pub const LOOPED: &str = "ashlab_looped";
pub const KEPT: &str = "ashlab_kept";
pub const PRINTED: &str = "ashlab_printed";
/// It is given the length of some plain text.
pub const PASSED: &str = "ashlab_passed";
/// It is given the arguments of the `replace` or `join` that follows it.
pub const GROWN: &str = "ashlab_grown";

/// A word, a string or a mark, with the number of brackets that are open around it.
struct Token<'a> {
    text: &'a str,
    span: Range<usize>,
    depth: usize,
}

/// The tokens of the tag whose inside starts at `from`, and where the tag ends.
fn tokens<'a>(text: &'a str, mut from: usize, close: &str) -> (Vec<Token<'a>>, usize) {
    let (mut tokens, mut depth) = (Vec::new(), 0_usize);
    loop {
        let rest = text[from..].trim_start();
        from = text.len() - rest.len();
        let ending = rest.strip_prefix('-').unwrap_or(rest).strip_prefix(close).filter(|_| depth == 0);
        let Some(first) = rest.chars().next().filter(|_| ending.is_none()) else {
            return (tokens, text.len() - ending.map_or(0, str::len));
        };
        let is_word = |mark: char| mark.is_alphanumeric() || mark == '_';
        let length = match first {
            '"' | '\'' | '`' => {
                let mut is_escaped = false;
                let closes = |mark: char| {
                    !std::mem::replace(&mut is_escaped, false) && {
                        is_escaped = mark == '\\';
                        mark == first
                    }
                };
                rest[1..].find(closes).map_or(rest.len(), |at| at + 2)
            }
            _ if is_word(first) => rest.find(|mark| !is_word(mark)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        depth = depth.saturating_sub(")]}".contains(first).into());
        tokens.push(Token { text: &rest[..length], span: from..from + length, depth });
        depth += usize::from("([{".contains(first));
        from += length;
    }
}

struct Writer<'a> {
    text: &'a str,
    /// Gives the number by which a place in the text goes.
    number: &'a mut dyn FnMut(usize) -> usize,
    insertions: Vec<(usize, String)>,
}

impl Writer<'_> {
    /// Passes an expression through a filter.
    fn wrap(&mut self, expression: &[Token], filter: &str) {
        if let Some((first, last)) = expression.first().zip(expression.last()) {
            let at = (self.number)(first.span.start);
            self.insertions
                .extend([(first.span.start, " (".into()), (last.span.end, format!(") | {filter}(at={at}) "))]);
        }
    }

    /// Inner guards come first, so that where two end together the inner one is closed first.
    fn guard_tag(&mut self, tokens: &[Token], prints: bool) {
        for (index, token) in tokens.iter().enumerate().rev() {
            let after = &tokens[index + 1..];
            match (token.text, after) {
                ("for", _) if index == 0 || tokens[index - 1].text != "." => {
                    let Some(start) = after.iter().position(|next| next.text == "in") else { continue };
                    // In a list comprehension, a condition may follow what is looped over.
                    let ends = |next: &Token| {
                        next.depth < token.depth || index > 0 && next.depth == token.depth && next.text == "if"
                    };
                    let items = &after[start + 1..];
                    self.wrap(&items[..items.iter().position(ends).unwrap_or(items.len())], LOOPED);
                }
                ("|", [name, open, inside @ ..]) if matches!(name.text, "replace" | "join") && open.text == "(" => {
                    let Some(close) = inside.iter().find(|next| next.depth == open.depth) else { continue };
                    let (at, arguments) = ((self.number)(name.span.start), &self.text[open.span.end..close.span.end]);
                    self.insertions.push((token.span.start, format!("| {GROWN}(at={at}, {arguments} ")));
                }
                _ => {}
            }
        }
        match tokens {
            _ if prints => self.wrap(tokens, PRINTED),
            [set, _, equals, value @ ..] if matches!(set.text, "set" | "set_global") && equals.text == "=" => {
                self.wrap(value, KEPT)
            }
            _ => {}
        }
    }
}

/// A sound template with its guards, which renders the same text.
pub fn guarded(text: &str, number: &mut dyn FnMut(usize) -> usize) -> String {
    let mut writer = Writer { text, number, insertions: Vec::new() };
    let (mut plain_from, mut from, mut open_bodies, mut is_raw) = (0, 0, 0_usize, false);
    while let Some(start) = text[from..].find('{').map(|at| from + at) {
        let close = match text.as_bytes().get(start + 1) {
            Some(b'%') if !is_raw || text[start + 2..].trim_start_matches('-').trim_start().starts_with("endraw") => {
                "%}"
            }
            Some(b'{') if !is_raw => "}}",
            Some(b'#') if !is_raw => "#}",
            _ => {
                from = start + 1;
                continue;
            }
        };
        let trim = if text[start + 2..].starts_with('-') { "-" } else { "" };
        let (tokens, end) = match close {
            "#}" => (Vec::new(), text[start + 2..].find(close).map_or(text.len(), |at| start + at + 4)),
            _ => tokens(text, start + 2 + trim.len(), close),
        };
        let (keyword, plain) =
            (tokens.first().filter(|_| close == "%}").map_or("", |first| first.text), &text[plain_from..start]);
        from = end;
        if std::mem::replace(&mut is_raw, keyword == "raw") {
            continue;
        }
        // Nothing may stand between the blocks of a template that extends another, so mere space is counted only where it repeats.
        let is_counted = if open_bodies > 0 { !plain.is_empty() } else { !plain.trim().is_empty() };
        if is_counted || matches!(keyword, "include" | "endcomponent") {
            let at = (writer.number)(start);
            writer.insertions.push((start, format!("{{{{{trim} {} | {PASSED}(at={at}) }}}}", plain.len())));
        }
        open_bodies += usize::from(matches!(keyword, "for" | "component"));
        open_bodies = open_bodies.saturating_sub(matches!(keyword, "endfor" | "endcomponent").into());
        writer.guard_tag(&tokens, close == "}}");
        plain_from = end;
    }
    writer.insertions.sort_by_key(|(at, _)| *at);
    let (mut guarded, mut copied) = (String::new(), 0);
    for (at, insertion) in &writer.insertions {
        guarded.extend([&text[copied..*at], insertion]);
        copied = *at;
    }
    guarded + &text[copied..]
}
