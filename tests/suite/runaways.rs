//! Work that could go on for ever, or fill the memory, is answered or refused. The benchmarks time it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::project::{Dice, Project, finding_ids, numbers, values};

#[test]
fn a_long_exact_sum_is_answered_and_a_vast_one_refused_with_a_hint_that_works() {
    let project = Project::empty();
    let results = project.results("data.k.values = { from = 1, to = 30000 }\nmetrics.h = 'sum(1 / k over k)'");
    assert!((numbers(&results, "h")[0] - 10.886_184_992_119_9).abs() < 1e-9);
    let sum = |term: &str| {
        project.attempt(&format!("data.k.values = {{ from = 1, to = 90000 }}\nmetrics.h = 'sum({term} over k)'"))
    };
    sum("1 / (k + 1e15)").refuses(&["m.toml:3", "limit", "round(1e9 * (a / b)) / 1e9"]);
    sum("round(1e9 * (1 / (k + 1e15))) / 1e9").exits(0);
}

#[test]
fn a_search_in_a_loop_is_endless_like_its_rules() {
    let project = Project::empty();
    project.write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nplayer = { hp = 200, deck.cyc = 3 }\ncards.cyc = { cost = 0, draw = 1 }\nenemies.e = { hp = 50, moves.a.damage = 1 }",
    );
    for policy in ["kind = 'rollout', finish_with = 'p'", "kind = 'mcts', rollouts = 'p', simulations = 50"] {
        let results = project.results(&format!(
            "spec = 'g.spec.toml'\npolicies = {{ p.rules = [{{}}], r = {{ {policy} }} }}\nseeds.count = 2\nmetrics.n = 'endless'"
        ));
        assert!(finding_ids(&results) == ["ENDLESS"] && numbers(&results, "n") == [2.0, 2.0]);
    }
}

#[test]
fn a_game_far_too_large_for_best_play_is_refused_by_a_forecast() {
    let body =
        "spec = 'spire.spec.toml'\nencounters.a.enemies = ['sentry', 'sentry', 'sentry']\nmetrics.b.kind = 'best_play'";
    let project = Project::from("spire");
    project.attempt(body).refuses(&["would take at least", "node_budget", "mcts"]);
    project.attempt(&format!("{body}\nmetrics.b.node_budget = 1000")).refuses(&["`node_budget` of 1000"]);
}

#[test]
fn a_template_stops_at_its_budget() {
    let doubling = |start: &str, next: &str| {
        format!(
            "{{% set_global s = {start} %}}{{% for a in range(end=60) %}}{{% set_global s = {next} %}}{{% endfor %}}"
        )
    };
    let nested = |body: &str| {
        format!(
            "{{% for a in range(end=100000) %}}{{% for b in range(end=100000) %}}{body}{{% endfor %}}{{% endfor %}}"
        )
    };
    let project = Project::empty();
    for (template, limit) in [
        (doubling("'xx'", "s ~ s"), "in one value"),
        (doubling("[1]", "[s, s]"), "in one value"),
        (doubling("'xx'", "s | replace(from='x', to=s)"), "in one value"),
        (nested(&"x".repeat(500)), "MiB of text"),
        (format!("{{% set s %}}{}{{% endset %}}", nested(&"x".repeat(500))), "MiB of text"),
        (nested(""), "steps"),
    ] {
        project
            .write("t.tera", format!("\n{template}"))
            .attempt("reports.'a.md' = 't.tera'")
            .refuses(&["t.tera:2:", limit]);
    }
    let message = doubling("'xx'", "s ~ s");
    project
        .attempt(&format!("thresholds.T = {{ warn_if = true, message = \"{message}\" }}"))
        .refuses(&["m.toml:2:", "in one value"]);
}

/// A few decks meet often, and most have three or four results, nearly all 1-0.
fn sparse_league(decks: usize, seed: u64) -> Vec<Vec<Option<f64>>> {
    let (mut dice, mut table) = (Dice(seed), vec![vec![None; decks]; decks]);
    for deck in (0..decks).flat_map(|deck| std::iter::repeat_n(deck, 3 + 40 / (deck + 2))) {
        let other = (decks as f64 * (dice.roll(0, 9999) as f64 / 1e4).powi(3)) as usize;
        let games = [1, 1, 1, 1, 1, 1, 2, 3][dice.roll(0, 7) as usize];
        let percent = (100.0 * dice.roll(0, games) as f64 / games as f64).round();
        if other != deck {
            (table[deck][other], table[other][deck]) = (Some(percent), Some(100.0 - percent));
        }
    }
    table
}

#[test]
fn a_sparse_league_of_200_decks_is_solved() {
    let table = sparse_league(200, 1);
    let line = |(deck, row): (usize, &Vec<Option<f64>>)| {
        let cells = row.iter().map(|cell| cell.map_or(",".into(), |percent| format!(",{percent}")));
        format!("\nD{deck}{}", cells.collect::<String>())
    };
    let heads: String = (0..200).map(|deck| format!(",D{deck}")).collect();
    let project = Project::empty();
    let results = project.write("m.csv", heads + &table.iter().enumerate().map(line).collect::<String>()).results(
        "data.m = { file = 'm.csv', grid = ['deck', 'opponent'] }
        metrics.meta = { kind = 'metagame', of = 'm', rows = 'deck', columns = 'opponent', fill_gaps = true }",
    );
    let [least, shares, most] = ["meta.share_min", "meta.share", "meta.share_max"].map(|name| numbers(&results, name));
    assert!(values(&results, "meta.unique") == false && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    for (deck, row) in table.iter().enumerate() {
        let edge: f64 = row.iter().zip(&shares).map(|(cell, share)| (cell.unwrap_or(50.0) - 50.0) * share).sum();
        assert!(
            edge < 1e-9
                && least[deck] <= shares[deck]
                && shares[deck] <= most[deck]
                && (shares[deck] > 0.0) == (most[deck] > 0.0)
        );
    }
}

#[test]
fn a_long_solve_shows_its_progress_and_gives_way_to_a_save() {
    let project = Project::from("poker");
    project.write(
        "m.toml",
        "format = 2\nspec = 'leduc.spec.toml'\nmetrics.s = { kind = 'cfr', iterations = 1_000_000_000 }",
    );
    let mut watch = Command::new(env!("CARGO_BIN_EXE_ashlab"));
    let mut watch = watch
        .args(["watch", "m.toml"])
        .current_dir(project.path(""))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map_while(Result::ok).take(12);
    let shows_progress = lines.any(|line| line.contains("iterations, of at most 1,000,000,000"));
    project.edit("m.toml", "1_000_000_000", "1");
    let gives_way = lines.any(|line| line.starts_with("updated"));
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert!(shows_progress && gives_way);
}
