//! Finding a sheet's rules among its columns of words.

use super::heads::{self, CARD_KEYS, filled, is_among, is_numeric, squeezed, stem_and_number};
use super::mapping::EFFECTS;
use crate::game::battle::text::{CHECKED_NUMBERS, gaps};
use crate::sheet::{Cell, Column, Table, fold};

/// From the likeliest.
const RULES_HEADS: &str = "text rulestext ruletext cardtext effecttext skilltext rules rule description carddescription desc effect cardeffect effects ability info tooltip 描述 卡牌描述 效果 卡牌效果 效果描述 说明";
/// These head no flavour.
const PLAIN_HEADS: &str = "text rulestext ruletext cardtext effecttext skilltext rules ability 效果 卡牌效果 效果描述";
/// Parts of other heads, such as `ability_text`.
const RULES_HINTS: [&str; 4] = ["text", "desc", "描述", "效果"];
const OTHER_PROSE: [&str; 13] =
    ["flavo", "lore", "quote", "note", "comment", "upgrade", "plus", "art", "image", "prompt", "备注", "背景", "升级"];
const RULE_WORDS: [&str; 14] = [
    "deal", "gain", "draw", "damage", "block", "heal", "discard", "exhaust", "{", "伤害", "获得", "抽", "回复", "格挡",
];
const KEYWORD_HEADS: &str = "keywords keyword mechanics 关键词 关键字";
const EFFECT_HEADS: &str = "effects effect actions abilities 效果";

fn is_a_rule(cell: &&Cell) -> bool {
    let text = fold(&cell.text);
    let is_sentence = text.contains(' ') || text.chars().filter(|mark| mark.len_utf8() > 2).count() > 3;
    is_sentence && (text.contains(char::is_numeric) || RULE_WORDS.iter().any(|word| text.contains(word)))
}

/// Of its filled cells, those that read like rules.
fn share(column: &Column) -> f64 {
    filled(column).filter(is_a_rule).count() as f64 / filled(column).count().max(1) as f64
}

/// By its head.
pub fn is_other(column: &Column) -> bool {
    let head = squeezed(&column.name);
    OTHER_PROSE.iter().any(|part| head.contains(part))
        || head.contains("name")
        || is_among(&head, heads::NAMES)
        || heads::meaning(&head, CARD_KEYS).is_some()
}

/// As `Effect 2` does for `Effect 1` or `Effect`.
pub fn continues(column: &Column, text: &Column) -> bool {
    stem_and_number(column).0 == stem_and_number(text).0 && !is_numeric(column)
}

pub fn numbers_in(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|mark: char| !mark.is_numeric()).filter(|digits| !digits.is_empty())
}

fn is_a_copy((own, text): &(&Cell, &Cell)) -> bool {
    match numbers_in(&own.text).next() {
        None => fold(&text.text).contains(&fold(&own.text)),
        Some(_) => numbers_in(&own.text).all(|number| numbers_in(&text.text).any(|known| known == number)),
    }
}

/// Whether most of some cells only say again what their texts do. A translation or a summary has the text's numbers.
fn are_copies(column: &Column, text: &Column, is_wanted: fn(&&Cell) -> bool) -> bool {
    let cells = Vec::from_iter(column.cells.iter().zip(&text.cells).filter(|(own, _)| is_wanted(own)));
    2 * cells.iter().filter(|it| is_a_copy(it)).count() >= cells.len()
}

/// For a column of numbers.
pub fn repeats(column: &Column, text: &Column) -> bool {
    are_copies(column, text, |cell| !cell.is_void() && cell.text != "0")
}

/// Whether it reads like rules that the text does not have.
pub fn may_say_more(column: &Column, text: &Column) -> bool {
    let is_a_caption = squeezed(&column.name).ends_with("label");
    !is_other(column) && !is_a_caption && 3.0 * share(column) >= 1.0 && !are_copies(column, text, is_a_rule)
}

/// A third of its cells have to read like rules: most of them under a head that says nothing, and any under a plain one.
pub fn rules(table: &Table) -> Option<usize> {
    let has_sentences = |column: &Column| filled(column).any(|cell| cell.text.ends_with(['.', '。']));
    let named = table.columns.iter().position(|column| column.is_renamed && column.name == "text");
    let has_some = |column: &Column| 3.0 * share(column) >= 1.0;
    let hinted = || heads::with_any_of(table, &RULES_HINTS, |it| has_some(it) && !is_other(it)).first().copied();
    let by_sight = || table.columns.iter().position(|it| share(it) > 0.5 && has_sentences(it) && !is_other(it));
    // A creature's whole rule may be one word.
    let has_bodies = heads::find(table, heads::HEALTHS, is_numeric).is_some();
    let has_words = |column: &Column| filled(column).any(|cell| cell.text.contains(char::is_alphabetic));
    let by_head = || heads::find(table, PLAIN_HEADS, |it| share(it) > 0.0 || has_bodies && has_words(it));
    named.or_else(|| heads::find(table, RULES_HEADS, has_some)).or_else(hinted).or_else(by_sight).or_else(by_head)
}

/// Beside a text, a list of effects only says the same again.
pub fn is_list_of_rules(column: &Column, has_text: bool) -> bool {
    let first = column.name.split(['.', ' ']).next().unwrap_or_default();
    let is_of_an_effect = column.name.contains(' ') && EFFECTS.contains(&first) && !is_numeric(column);
    let is_effects =
        is_among(first, EFFECT_HEADS) && (!is_numeric(column) || column.name.contains('.')) || is_of_an_effect;
    filled(column).next().is_some() && (is_among(&column.name, KEYWORD_HEADS) || is_effects && !has_text)
}

/// The columns that a text names in its gaps, or is checked against, each with its name under `n`.
pub fn numbers(text: &Column, columns: &[(usize, &Column)]) -> Vec<(usize, String)> {
    let inside = filled(text).flat_map(|cell| gaps(&cell.text));
    let named = std::collections::HashSet::<String>::from_iter(inside.map(squeezed));
    let is_value =
        |column: &Column| is_among(&column.name.replace(char::is_numeric, ""), "value values param amount 数值 参数");
    let (mut values, mut found) = (0.., Vec::<(usize, String)>::new());
    for (index, column) in columns {
        let own = squeezed(&column.name);
        let usual = CARD_KEYS
            .iter()
            .find(|(key, words)| CHECKED_NUMBERS.contains(key) && is_among(&own, &heads::as_amounts(words)));
        let name = match usual {
            _ if (named.contains(&own) || named.contains(&format!("{own}1")))
                && own.starts_with(char::is_alphabetic) =>
            {
                Some(own)
            }
            Some((key, _)) => Some((*key).into()),
            None if is_value(column) && named.contains("0") && filled(column).any(|cell| !cell.is_number()) => {
                Some("v".into())
            }
            None if is_value(column) && named.contains("0") => values.next().map(|nth| format!("v{nth}")),
            None => None,
        };
        found.extend(name.filter(|name| found.iter().all(|(_, known)| known != name)).map(|name| (*index, name)));
    }
    found
}
