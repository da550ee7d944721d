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
    let stood = replayed.view().state.now.living;
    for step in &game.record.steps[first..] {
        plays.extend(step.choice(replayed.view())?.map(|choice| replayed.view().as_play(choice, stood)));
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

fn run(test: &Json, spec: &Node) -> Result<()> {
    let file = parse_toml(&File::new("the test", in_toml("it", test)))?;
    let node = file.at(["tests", "it"]).unwrap_or(&file);
    RuleTest::read(node)?.run(spec, &node.place)?.failure.map_or(Ok(()), Err)
}

/// The counts of steps after which a person was to act in a fight with no pick open, or the game was over.
fn rests(game: &Game) -> Result<Vec<usize>> {
    let (mut replayed, mut rests) = (game.earlier(0)?, vec![0]);
    for (nth, step) in (1..).zip(&game.record.steps) {
        replayed.try_to_take(step.clone())?;
        let view = replayed.view();
        let is_acting = || replayed.person_to_act().is_some() && matches!(view.question(), Question::Act(_));
        rests.extend((!view.state.now.run.is_between_fights && (view.state.is_over() || is_acting())).then_some(nth));
    }
    Ok(rests)
}

/// Where a test cannot follow the other players' turns, it ends with the person's own.
fn latest_test(game: &Game) -> Result<(Json, usize)> {
    let rests = rests(game)?;
    let test = |back: usize| test_of(&game.earlier(rests[rests.len().saturating_sub(back)])?);
    test(1).or_else(|error| test(2).or_else(|_| test(3)).map_err(|_| error))
}

/// A test that holds, and how many of the game's figures it does not give.
fn test_of(game: &Game) -> Result<(Json, usize)> {
    let (view, rules, setup) = (game.view(), &game.version().rules, &game.record.setup);
    let too_soon = || Error::new("there is no play to test yet", "make a move in a fight");
    let first = first_step(game)?.ok_or_else(too_soon)?;
    let start = game.earlier(first)?;
    let mut tests = vec![(start.view().as_position(), first, start.view().tested_seat(), 1..=SEEDS)];
    // A position has no keys for a party's other heroes, but a whole fight needs none.
    if !view.battle.is_versus() && !view.battle.is_run() {
        let whole = json!({ "from_start": true, "enemies": game.earlier(0)?.view().enemy_ids() });
        tests.insert(usize::from(view.battle.seats.len() == 1), (whole, 0, 0, setup.seed..=setup.seed));
    }
    let params = setup.encounter.as_ref().and_then(|id| rules.grid.manifest.at(["encounters", id, "params"]));
    let (mut partly, mut failure) = (None, None);
    for (mut test, first, seat, seeds) in tests {
        params.into_iter().for_each(|params| test["params"] = params.to_json());
        let facts = view.facts(seat);
        test["plays"] = plays_since(game, first)?.into();
        let with = |seed: u64, facts: &[(String, i64)]| {
            let mut test = test.clone();
            (test["seed"], test["expect"]) = (seed.into(), facts.iter().cloned().collect());
            test
        };
        if let Some(test) = seeds.clone().map(|seed| with(seed, &facts)).find(|test| run(test, &rules.spec).is_ok()) {
            return Ok((test, 0));
        }
        let holds = |fact: &&(String, i64)| run(&with(*seeds.start(), std::slice::from_ref(fact)), &rules.spec).is_ok();
        let held = Vec::from_iter(facts.iter().filter(holds).cloned());
        failure = failure.or(run(&with(*seeds.start(), &facts), &rules.spec).err());
        partly = partly.or((!held.is_empty()).then(|| (with(*seeds.start(), &held), facts.len() - held.len())));
    }
    let context = "a rule test has no keys for all of this position, so nothing was saved";
    partly.ok_or_else(|| failure.unwrap_or_else(too_soon).context(context.into()))
}

/// Gives the test's id, and how many of the game's figures it leaves out.
pub fn save(game: &Game, spec: &Path, path: &Path) -> Result<(String, usize)> {
    let ((test, left_out), folder) = (latest_test(game)?, path.parent().unwrap_or(Path::new("")));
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
