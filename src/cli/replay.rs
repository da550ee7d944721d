//! `ashlab replay`.

use serde_json::json;

use super::arguments::Replay;
use super::print;
use super::progress::Bar;
use crate::array::ORIGIN;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::game::Finals;
use crate::render::{Format, escape, outline, tell};
use crate::simulate::cache::Cache;
use crate::source::{Error, FORMAT, Result};

pub fn replay(lab: &Lab, arguments: &Replay, base: &Overrides) -> Result<()> {
    let mut overrides = base.with_flags(&arguments.set, &arguments.only)?;
    overrides.cache = Some(Cache::new(&arguments.out, false).into());
    let experiment = Experiment::load(lab, &arguments.manifest, &overrides)?;
    if let Some(rank) = arguments.finding {
        return replay_finding(&experiment, rank, arguments);
    }
    let bar = Bar::new(0);
    // A policy may play what a metric has solved.
    if experiment.grid.policies(crate::expr::Dims::NONE, &ORIGIN).is_ok_and(|set| set.metrics().next().is_some()) {
        experiment.trial()?;
    }
    let simulator = experiment.simulator()?;
    let (shape, position) = (simulator.shape(), simulator.shape().position_of(&arguments.at)?);
    let seed = arguments.seed.map_or_else(|| experiment.first_seed(&position), Ok)?;
    let replay = simulator.replay(&position, seed)?;
    drop(bar);
    let (outcome, Finals { turns, played, dealt, hp }) = (replay.outcome.name(), replay.finals);
    let shown = outline(&replay.entries, arguments.fight);
    if let Some(fight) = arguments.fight.filter(|fight| shown.is_empty() || *fight == 0) {
        let last = replay.entries.iter().map(|entry| entry.fight).max().unwrap_or(1);
        return Err(Error::new(format!("this game has no fight {fight}"), format!("`--fight` takes 1 to {last}")));
    }
    if arguments.json {
        let events = if arguments.fight.is_some() { shown } else { replay.entries.iter().collect() };
        let at: serde_json::Value =
            shape.axes.iter().map(|axis| (axis.name(), axis.labels()[position[axis.id]].to_json())).collect();
        print(json!({
            "format": FORMAT, "at": at, "seed": seed, "outcome": outcome,
            "turns": turns, "played": played, "dealt": dealt, "hp": hp, "events": events,
        }));
    } else {
        print(escape(&format!("{}, seed {seed}", shape.describe(&position)), Format::Text));
        print(tell(&shown, experiment.lang) + &experiment.legend(experiment.wording(&position).as_ref(), &shown));
        if arguments.fight.is_none() && shown.len() < replay.entries.len() {
            print("\nAdd `--fight N` to see a fight.");
        }
        print(format!("\n{}", escape(&experiment.lang.pick(replay.ending.clone()), Format::Text)));
    }
    Ok(())
}

fn replay_finding(experiment: &Experiment, rank: usize, arguments: &Replay) -> Result<()> {
    Bar::during(|_| experiment.trial().map(drop))?;
    let (shown, cell) = experiment.shown_finding(rank)?;
    let caption = experiment.lang.say(&shown.caption);
    let events = outline(&shown.entries, arguments.fight.or(shown.fight));
    print(match arguments.json {
        true => json!({ "format": FORMAT, "finding": rank, "about": caption, "seed": shown.seed, "events": events })
            .to_string(),
        false => {
            format!("{}\n{}", escape(&caption, Format::Text), tell(&events, experiment.lang))
                + &experiment.legend(experiment.wording(&cell).as_ref(), &events)
        }
    });
    if !shown.beside.is_empty() && !arguments.json {
        let without = tell(&outline(&shown.beside, arguments.fight.or(shown.fight)), experiment.lang);
        print(format!("\n== {}{without}", experiment.lang.word("without_it")));
    }
    Ok(())
}
