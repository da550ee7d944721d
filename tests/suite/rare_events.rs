//! Intervals, gates and goals where an outcome seldom happens.

use serde_json::json;

use crate::project::{Project, numbers, values};

/// It is won, with 10 damage dealt, with the chance `params.p`.
const COIN: &str = "format = 2\nkind = 'battle'\nparams = { p = 0.3, spare = 1 }\nrules.turn_limit = 1\nplayer = { hp = 50, deck.z = 1 }
    cards.z = { cost = 1, chance = 'params.p', damage = 100 }\nenemies.e = { hp = 10, moves.a.damage = 99 }";
const HEAD: &str = "spec = 'g.spec.toml'\npolicies.p.rules = [{}]\n";

fn coin() -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", COIN);
    project
}

#[test]
fn a_rare_difference_is_played_until_it_shows() {
    let project = coin();
    for (of, size) in [("won", 1.0), ("dealt", 10.0)] {
        for from in [1, 10_000_001, 20_000_001] {
            let results = project.attempt(&format!(
                "{HEAD}seeds = {{ from = {from}, precision.g = {}, max = 200000 }}\nknobs.c = {{ path = 'params.p', set = [0.0, 0.004] }}
                metrics.g = {{ kind = 'paired', of = '{of}', along = 'c' }}\nthresholds.T.fail_if = 'g.value > {}'",
                0.001 * size,
                0.002 * size
            ));
            let results = results.exits(1).json();
            let [low, high] = ["g.low", "g.high"].map(|end| numbers(&results, end));
            assert!([low[0], high[0]] == [0.0; 2] && (low[1]..high[1]).contains(&(0.004 * size)), "{results}");
        }
    }
}

#[test]
fn a_number_that_never_varied_has_no_interval_and_settles_no_check() {
    for check in ["m.value > 0.01", "m.high > 0.01"] {
        let body = format!(
            "{HEAD}seeds.count = 50\nknobs.c = {{ path = 'params.p', set = [0.0001] }}\nmetrics.m = {{ kind = 'mean', of = 'dealt' }}\nthresholds.T.fail_if = '{check}'"
        );
        let results =
            coin().attempt(&body).exits(1).says(&["m: the sample cannot support an interval", "More seeds"]).json();
        assert!(results["findings"][0]["inconclusive"] == true && values(&results, "m.low") == &json!([[null]]));
    }
}

#[test]
fn a_check_on_a_formula_of_such_a_number_gives_the_cause_and_marks_what_is_unknown() {
    let body = format!(
        "{HEAD}seeds.count = 50\nknobs.c = {{ path = 'params.p', set = [0.0001] }}
        metrics = {{ m = {{ kind = 'mean', of = 'dealt' }}, top = '2 * m.high', end = 'm.low' }}
        thresholds.T = {{ warn_if = 'top > 1', message = 'up to {{{{ top }}}}{{% if end %}} from {{{{ end }}}}{{% endif %}}.' }}"
    );
    let message = "up to ?. — Inconclusive: the sample cannot support an interval. More seeds may give one.";
    assert_eq!(coin().results(&body)["findings"][0]["message"], message);
}

#[test]
fn a_difference_from_a_baseline_is_the_same_in_a_grid_too_large_to_play_at_once() {
    let (project, hps) = (coin(), Vec::from_iter(1..=700));
    let body = format!(
        "{HEAD}seeds.count = 20\nknobs.hp = {{ path = 'enemies.e.hp', set = {hps:?} }}\nknobs.c = {{ path = 'params.p', set = [0.3, 0.8] }}
        [metrics]\nm = {{ kind = 'mean', of = 'dealt' }}\nwins.kind = 'wilson'
        both = {{ kind = 'paired', of = 'dealt', along = 'hp', baseline = 40, over = 'c' }}
        each = {{ kind = 'paired', of = 'dealt', along = 'hp', baseline = 600 }}
        same = 'all(both.value == mean(m.value - m.value[hp = 40] over c) and each.value == m.value - m.value[hp = 600] and each.n == 20 over hp, c, policy)'"
    );
    // The second run reads the cache.
    for _ in 0..2 {
        let results = project.results(&body);
        assert_eq!([values(&results, "same"), &results["fights"]], [&json!(true), &json!(700 * 2 * 20)]);
    }
}

#[test]
fn only_what_the_rules_fix_is_exact() {
    let results = coin().results(&format!(
        "{HEAD}seeds.count = 50\npolicies.twin = {{ name = 'Twin', rules = [{{}}] }}
        knobs.k.cases = {{ base = {{}}, same.set.params.p = 0.3, unread.set.params.spare = 2, near.set.params.p = 0.300001 }}
        [metrics]\nk_ = {{ kind = 'paired', of = 'won', along = 'k' }}\np = {{ kind = 'paired', of = 'won', along = 'policy' }}
        hp = {{ kind = 'mean', of = 'player.max_hp' }}\nhigh = 'k_.high[policy = \"p\"]'"
    ));
    let high = numbers(&results, "high");
    assert!(high[..3] == [0.0; 3] && (high[3] - 0.07135).abs() < 1e-5, "{high:?}");
    assert!(numbers(&results, "p.high") == [0.0; 8] && numbers(&results, "hp.low") == [50.0; 8]);
}

#[test]
fn intervals_stay_inside_what_is_possible() {
    let project = Project::empty();
    project.write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nplayer = { hp = 50, deck.strike = 5 }\ncards.strike = { cost = 1, damage = 6 }
        enemies.e = { hp = 12, moves.hit.damage = 10 }\nenemies.f = { hp = { from = 8, to = 19 }, moves.hit.damage = 99 }",
    );
    let results = project.results(&format!(
        "{HEAD}seeds.count = 20\nencounters = {{ e.enemies = ['e'], f.enemies = ['f'] }}\n[metrics]
        win = {{ kind = 'mean', of = 'won', over = 'encounter' }}\nturns = {{ kind = 'mean', of = 'turns', over = 'encounter' }}"
    ));
    let [low, value, high] = ["win.low", "win.value", "win.high"].map(|name| numbers(&results, name)[0]);
    assert!(0.0 < low && low < value && value < high && high <= 1.0, "{results}");
    assert_eq!([values(&results, "turns.value"), values(&results, "turns.low")], [&json!([1]), &json!([null])]);
}

#[test]
fn played_games_are_covered_at_any_rate() {
    for seeds in [20, 88, 400] {
        let missed = |name: &str, truth: &str| {
            format!(
                "{name} = 'count(not (_{name}.low <= {truth} <= _{name}.high) where not missing(_{name}.low) over batch) / size(batch)'"
            )
        };
        let results = coin().results(&format!(
            "{HEAD}seeds.count = {seeds}\nknobs.c = {{ path = 'params.p', set = [0.0, 0.002, 0.01, 0.05, 0.5] }}
            knobs.batch = {{ path = 'seeds.from', set = {{ from = 1, to = 200000, step = 400 }} }}\nfigures.t = {{ kind = 'table', of = '1' }}\n[metrics]
            _a = {{ kind = 'mean', of = 'won' }}\n_b = {{ kind = 'mean', of = 'dealt' }}
            _p = {{ kind = 'paired', of = 'won', along = 'c' }}\n_q = {{ kind = 'paired', of = 'dealt', along = 'c' }}\n{}",
            [missed("a", "c"), missed("b", "10 * c"), missed("p", "c"), missed("q", "10 * c")].join("\n")
        ));
        let worst = ["a", "b", "p", "q"].iter().flat_map(|name| numbers(&results, name)).fold(0.0, f64::max);
        assert!(0.0 < worst && worst <= 0.08, "{seeds} seeds: {worst}");
    }
}

#[test]
fn a_goal_on_counts_is_not_met_by_luck() {
    let project = coin();
    let tune = |goal: &str, lot: u64| {
        let body = format!(
            "format = 2\n{HEAD}seeds = {{ from = {}, count = 400 }}\nmetrics.w.kind = 'win_rate'
            tune = {{ goals = '{goal}', vary.params.p = {{ from = 0.3, to = 0.7, step = 0.005 }} }}",
            1 + lot * 10_000_000
        );
        project.write("m.toml", body).ashlab(&["tune", "m.toml", "--json"])
    };
    for (goal, lots) in [("w >= 500", 40), ("wins / games >= 0.5", 10), ("total.dealt / games >= 5", 10)] {
        for lot in 0..lots {
            let rate = tune(goal, lot).exits(0).json()["changes"][0]["new"].as_f64().unwrap();
            assert!((0.5..0.68).contains(&rate), "{goal}, lot {lot}: {rate}");
        }
    }
    // No seed times out, which shows that it is rare, though not how rare.
    tune("timeouts == 0", 0).exits(0);
    tune("timeouts / games < 0.0001", 0).exits(1);
}
