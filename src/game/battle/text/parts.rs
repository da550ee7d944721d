//! The one part that keeps a sentence from being read. A phrase for that part frees every sentence that has it.

use std::ops::Range;

use super::tokens::Token;

/// A kind of phrase, the words after which it may start, and those before which it may end. A blank stands for the sentence's own edge.
const PARTS: [(&str, &[&str], &[&str]); 4] = [
    ("each", &["each", "every", "per"], &["", ","]),
    ("if", &["if", "若", "果"], &["", ",", ":", "则"]),
    ("trigger", &[""], &[",", ":"]),
    ("effect", &["", ",", ":", "and", "then", "may", "并", "则"], &["", ",", "and", "then", "if", "并"]),
];
/// With no colon after it, a trigger starts with one of these.
const TRIGGER_WORDS: [&str; 8] = ["when", "whenever", "at", "after", "before", "每", "当", "在"];
/// Each costs another reading of the sentence.
const MOST_TRIED: usize = 12;

/// The parts that a phrase might stand for, each with its kind, from the shortest.
pub fn parts_of(tokens: &[Token]) -> Vec<(&'static str, Range<usize>)> {
    let word = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", |token| &*token.word);
    let mut parts = Vec::new();
    for (kind, starts, ends) in PARTS {
        for start in (0..tokens.len()).filter(|start| starts.contains(&word(start.checked_sub(1)))) {
            let may_end = |end: &usize| match word(Some(*end)) {
                "," if kind == "trigger" => TRIGGER_WORDS.contains(&word(Some(start))),
                next => ends.contains(&next) && end - start < tokens.len(),
            };
            // Only an effect has clauses of its own.
            let is_a_break = |at: &usize| kind != "effect" && [",", ":"].contains(&word(Some(*at)));
            let last = (start..tokens.len()).find(is_a_break).unwrap_or(tokens.len());
            parts.extend((start + 1..=last).filter(may_end).map(|end| (kind, start..end)));
        }
    }
    parts.sort_by_key(|(_, span)| span.len());
    parts.truncate(MOST_TRIED);
    parts
}
