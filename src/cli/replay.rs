//! `ashlab replay`.

use serde_json::json;

use super::arguments::Replay;
use super::print;
use crate::array::ORIGIN;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::game::battle::Entry;
use crate::render::{Format, escape};
use crate::source::{Error, FORMAT, Place, Problem, Result};

pub fn replay(lab: &Lab, arguments: &Replay) -> Result<()> {
    let experiment = Experiment::load(lab, &arguments.manifest, &Overrides::parse(&arguments.set, &[])?)?;
    let battles = experiment.battles()?;
    let (shape, mut position) = (&battles.shape, ORIGIN);
    for flag in &arguments.at {
        let place = Place::of_text("--at", flag);
        let (name, label) = flag
            .split_once('=')
            .ok_or_else(|| Error::at(&place, "there is no `=` here", "write `--at DIMENSION=LABEL`"))?;
        let axis = shape
            .axes
            .iter()
            .find(|axis| axis.name() == name)
            .ok_or_else(|| Problem::unknown("dimension", name, shape.names()).at(&place))?;
        position[axis.id] = axis.find_written(label).map_err(|problem| problem.at(&place))?;
    }
    let seed = arguments.seed.map_or_else(|| experiment.first_seed(&position), Ok)?;
    let replay = battles.replay(&position, seed)?;
    let (outcome, [turns, played, dealt, hp]) = (replay.outcome.name(), replay.finals);
    if arguments.json {
        let at: serde_json::Value =
            shape.axes.iter().map(|axis| (axis.name(), axis.labels()[position[axis.id]].to_json())).collect();
        print(json!({
            "format": FORMAT, "at": at, "seed": seed, "outcome": outcome,
            "turns": turns, "played": played, "dealt": dealt, "hp": hp, "events": replay.entries,
        }));
    } else {
        print(escape(&format!("{}, seed {seed}", shape.describe(&position)), Format::Text));
        print(tell(&replay.entries));
        print(format!("\n{outcome} after {turns} turns: {played} cards played, {dealt} damage dealt, {hp} HP left"));
    }
    Ok(())
}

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
        let is_act = matches!(entry.event, "appear" | "show" | "turn" | "play" | "move");
        text += &match line
            .split_once(" draws ")
            .filter(|_| entry.event == "draw" && before.is_some_and(|before| before.event == "draw"))
        {
            Some((_, card)) => format!(", {card}"),
            None => format!("\n{}{line}", if is_act { "  " } else { "    " }),
        };
    }
    text
}
