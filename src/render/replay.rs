//! A replay in words.

use std::collections::HashMap;

use super::{Format, Lang, escape};
use crate::game::battle::Entry;

/// The events of a fight that a report shows.
const MAX_TOLD: usize = 600;

/// The events that others follow from.
const ACTS: [&str; 9] = ["appear", "show", "turn", "play", "use", "move", "floor", "fight", "take"];

/// Without a gain of nothing, a trigger that nothing came of, and a zone that is as it was last told.
fn worth_telling<'a>(entries: &[&'a Entry]) -> Vec<&'a Entry> {
    let is_idle =
        |entry: &&Entry| entry.amount == Some(0) && ["heal", "block", "status", "number"].contains(&entry.event);
    let entries = Vec::from_iter(entries.iter().copied().filter(|entry| !is_idle(entry)));
    let mut zones = HashMap::new();
    let is_news = |(nth, entry): &(usize, &&'a Entry)| match entry.event {
        "trigger" => entries.get(nth + 1).is_some_and(|next| {
            // An enemy that appears may be the trigger's doing.
            next.event == "appear" || next.turn == entry.turn && !ACTS.contains(&next.event) && next.event != "trigger"
        }),
        "table" => zones.insert(entry.text.split_once(": ").map(|(zone, _)| zone), &entry.text) != Some(&entry.text),
        _ => true,
    };
    entries.iter().enumerate().filter(is_news).map(|(_, entry)| *entry).collect()
}

/// As much of a replay as a report has room for: its start and its end.
pub fn excerpt(entries: &[Entry], fight: Option<usize>, lang: Lang) -> String {
    let shown = outline(entries, fight);
    let told = match shown.len().checked_sub(MAX_TOLD + 1) {
        None => tell(&shown, lang),
        Some(more) => {
            let [start, end] =
                [&shown[..MAX_TOLD / 2], &shown[shown.len() - MAX_TOLD / 2..]].map(|part| tell(part, lang));
            format!("{start}\n\n{}{end}", lang.phrase("left_out", &[&(more + 1)]))
        }
    };
    told.trim_start_matches('\n').into()
}

/// One fight by its number. With none: a run's floors without the turns of its fights, or all of any other game.
pub fn outline(entries: &[Entry], fight: Option<usize>) -> Vec<&Entry> {
    let is_shown = |entry: &&Entry| match fight {
        Some(fight) => entry.fight == fight,
        None => entry.floor.is_none() || entry.fight == 0 || matches!(entry.event, "fight" | "fight_won"),
    };
    entries.iter().filter(is_shown).collect()
}

/// A line for each entry, under a heading for each floor and turn. Cards drawn together share a line.
pub fn tell(entries: &[&Entry], lang: Lang) -> String {
    let entries = &worth_telling(entries);
    let (mut text, several) =
        (String::new(), entries.last().is_some_and(|last| last.fight > 1 && last.floor.is_none()));
    for (index, entry) in entries.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &entries[before]);
        if let Some(floor @ 1..) = entry.floor.filter(|_| before.is_none_or(|before| before.floor != entry.floor)) {
            text += &format!("\n\n{}", lang.phrase("floor_head", &[&floor]));
        }
        let is_in_a_turn = entry.turn > 0 && entry.fight > 0 && entry.event != "fight_won";
        if is_in_a_turn && before.is_none_or(|before| before.turn != entry.turn) {
            let head = if several {
                lang.phrase("fight_head", &[&entry.fight, &entry.turn])
            } else {
                lang.phrase("turn_head", &[&entry.turn])
            };
            text += &format!("\n\n{head}");
        }
        let is_translated = lang == Lang::Zh && !entry.chinese.is_empty();
        let line = escape(
            &if is_translated { entry.chinese.clone() } else { entry.text.clone() + &entry.aside },
            Format::Text,
        );
        let is_act = ACTS.contains(&entry.event);
        text += &match line.split_once(lang.pick([" draws ", " 抽到 "])).filter(|_| {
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
