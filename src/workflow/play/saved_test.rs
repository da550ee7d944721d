//! The latest turn of a game as a rule test. It is run before it is saved, so it passes.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::game::{Game, Step};
use crate::experiment::disk::{check_no_link, write_atomically};
use crate::game::battle::{Question, RuleTest};
use crate::source::{Error, File, Node, Result, parse_toml, toml_key};
use crate::workflow::scaffold::path_from;

/// Seeds that are tried for one whose rolls and shuffles come out as the game's did.
const SEEDS: u64 = 200;

/// The plays since a step, each as a test names it.
fn plays_since(game: &Game, first: usize) -> Result<Vec<Json>> {
    let (mut replayed, mut plays) = (game.earlier(first)?, Vec::new());
    for step in &game.record.steps[first..] {
        plays.extend(step.choice(replayed.view())?.map(|choice| replayed.view().as_play(choice)));
        replayed.try_to_take(step.clone())?;
    }
    Ok(plays)
}

/// The step at which a person's latest turn with a move in it began, or after which they last changed the position.
fn first_step(game: &Game) -> Result<Option<usize>> {
    let (mut replayed, mut turn, mut candidate, mut first) = (game.earlier(0)?, None, None, None);
    for (nth, step) in game.record.steps.iter().enumerate() {
        let view = replayed.view();
        let is_acting = replayed.person_to_act().is_some() && matches!(view.question(), Question::Act(_));
        if is_acting && turn.replace(view.turn_id()) != turn {
            candidate = Some(nth);
        }
        (turn, first) = if let Step::Move { .. } = step { (turn, candidate) } else { (None, None) };
        candidate = candidate.filter(|_| turn.is_some());
        replayed.try_to_take(step.clone())?;
    }
    Ok(first)
}

fn in_toml(id: &str, test: &Json) -> String {
    let keys = test.as_object().into_iter().flatten();
    let lines = keys.filter_map(|(key, value)| Some(format!("{key} = {}\n", toml::Value::try_from(value).ok()?)));
    format!("\n[tests.{}]\n{}", toml_key(id), String::from_iter(lines))
}

fn passes(test: &Json, spec: &Node) -> bool {
    let file = parse_toml(&File::new("played.test.toml", in_toml("it", test)));
    let node = file.as_ref().ok().and_then(|file| file.at(["tests", "it"]));
    let verdict = node.and_then(|node| RuleTest::read(node).and_then(|test| test.run(spec, &node.place)).ok());
    verdict.is_some_and(|verdict| verdict.failure.is_none())
}

/// A test that holds, and how many of the game's figures it does not give.
fn test_of(game: &Game) -> Result<(Json, usize)> {
    let refuse = |cause: &str, hint: &str| Err(Error::new(cause, hint));
    let (view, rules, setup) = (game.view(), &game.version().rules, &game.record.setup);
    if view.state.now.run.is_between_fights || !view.state.is_over() && !matches!(view.question(), Question::Act(_)) {
        return refuse("a rule test is of a fight, and has no pick open", "save it in a turn, after your picks");
    }
    let Some(first) = first_step(game)? else { return refuse("there is no play to test yet", "make a move") };
    let start = game.earlier(first)?;
    let mut tests = vec![(start.view().as_position(), first, start.view().tested_seat(), 1..=SEEDS)];
    // A position has no keys for a party's other heroes, but a whole fight needs none.
    if !view.battle.is_versus() && !view.battle.is_run() {
        let whole = json!({ "from_start": true, "enemies": game.earlier(0)?.view().enemy_ids() });
        tests.insert(usize::from(view.battle.seats.len() == 1), (whole, 0, 0, setup.seed..=setup.seed));
    }
    let params = setup.encounter.as_ref().and_then(|id| rules.grid.manifest.at(["encounters", id, "params"]));
    let mut partly = None;
    for (mut test, first, seat, seeds) in tests {
        params.into_iter().for_each(|params| test["params"] = params.to_json());
        let facts = view.facts(seat);
        test["plays"] = plays_since(game, first)?.into();
        let with = |seed: u64, facts: &[(String, i64)]| {
            let mut test = test.clone();
            (test["seed"], test["expect"]) = (seed.into(), facts.iter().cloned().collect());
            test
        };
        if let Some(test) = seeds.clone().map(|seed| with(seed, &facts)).find(|test| passes(test, &rules.spec)) {
            return Ok((test, 0));
        }
        let holds = |fact: &&(String, i64)| passes(&with(*seeds.start(), std::slice::from_ref(fact)), &rules.spec);
        let held = Vec::from_iter(facts.iter().filter(holds).cloned());
        partly = partly.or((!held.is_empty()).then(|| (with(*seeds.start(), &held), facts.len() - held.len())));
    }
    partly.map_or_else(|| refuse("a rule test has no keys for this position", "try again in a simpler one"), Ok)
}

/// Gives the test's id, and how many of the game's figures it leaves out.
pub fn save(game: &Game, spec: &Path, path: &Path) -> Result<(String, usize)> {
    let ((test, left_out), folder) = (test_of(game)?, path.parent().unwrap_or(Path::new("")));
    check_no_link(folder, Path::new(path.file_name().unwrap_or_default()))?;
    let text = match path.exists() {
        true => File::read_exactly(path)?.text.clone(),
        false => format!("# Saved from `ashlab play`.\nformat = 2\nspec = {}\n", path_from(&folder.join("."), spec)),
    };
    let read = |text: &str| parse_toml(&File::new(path, text.trim_start_matches('\u{feff}')));
    let known = read(&text)?;
    let id = (1..).map(|nth| format!("played_{nth}")).find(|id| known.at(["tests", id]).is_none()).unwrap_or_default();
    let text = text + &in_toml(&id, &test);
    read(&text).and_then(|_| write_atomically(path, text.as_bytes())).map(|()| (id, left_out))
}
