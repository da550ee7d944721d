//! A replay in words.

use super::{Format, escape};
use crate::game::battle::Entry;

/// A line for each entry, under a heading for each turn. Cards drawn together share a line.
pub fn tell(entries: &[Entry]) -> String {
    let (mut text, several) = (String::new(), entries.last().is_some_and(|last| last.fight > 1));
    for (index, entry) in entries.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &entries[before]);
        if entry.turn > 0 && before.is_none_or(|before| before.turn != entry.turn) {
            text += &if several {
                format!("\n\nFight {}, turn {}", entry.fight, entry.turn)
            } else {
                format!("\n\nTurn {}", entry.turn)
            };
        }
        let line = escape(&entry.text, Format::Text);
        let is_act = matches!(entry.event, "appear" | "show" | "turn" | "play" | "use" | "move");
        text += &match line.split_once(" draws ").filter(|_| {
            entry.event == "draw"
                && before
                    .is_some_and(|before| (before.event, before.unit, before.turn) == ("draw", entry.unit, entry.turn))
        }) {
            Some((_, card)) => format!(", {card}"),
            None => format!("\n{}{line}", if is_act { "  " } else { "    " }),
        };
    }
    text
}
