use serde_json::json;

use crate::project::{Project, finding_ids, numbers, values};

/// One turn, with five cards drawn from ten, so that the chance of a win is known exactly.
const GAME: &str = "format = 2\nkind = 'battle'\nparams.hp = 2\nrules = { energy = 9, turn_limit = 1 }
    player = { hp = 9, deck = { hit = 3, blank = 7 } }\ncards = { hit.damage = 1, blank = {}, spare = {} }\nenemies.foe.hp = 'params.hp'";
const HEAD: &str = "spec = 'g.spec.toml'\npolicies.all.rules = [{}]\n";
/// The chance of drawing at least 2 of 3 hits, and at least 3 of 4 and 2 of 4.
const TRUTH: [(i64, i64, f64); 3] = [(3, 2, 0.5), (4, 3, 66.0 / 252.0), (4, 2, 186.0 / 252.0)];

fn game() -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", GAME);
    project
}

fn odds(hits: i64, hp: i64) -> String {
    format!(
        "knobs.odds.cases.only.set = {{ 'params.hp' = {hp}, 'player.deck.hit' = {hits}, 'player.deck.blank' = {} }}\n",
        10 - hits
    )
}

#[test]
fn intervals_cover_the_truth_as_often_as_they_claim() {
    for (hits, hp, truth) in TRUTH {
        let results = game().results(&format!(
            "{HEAD}seeds = {{ from = 1, count = 400 }}\n{}knobs.batch = {{ path = 'seeds.from', add = {{ from = 0, to = 799600, step = 400 }} }}
            [metrics]\n_win = {{ kind = 'wilson' }}\n
            _left = {{ kind = 'mean', of = 'count(draw_pile.id == \"hit\" over draw_pile)' }}
            rate = 'count(_win.low <= {truth} <= _win.high over batch) / size(batch)'
            mean = 'count(_left.low <= {hits} / 2 <= _left.high over batch) / size(batch)'",
            odds(hits, hp)
        ));
        assert_eq!(results["fights"], 800_000);
        for covered in [numbers(&results, "rate")[0], numbers(&results, "mean")[0]] {
            println!("win rate {truth:.3}: covered {covered}");
            assert!((0.93..=0.97).contains(&covered), "{covered} at {truth}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn intervals_stay_valid_under_the_stopping_rule() {
    // Each batch is a run of its own, so that it stops on its own data. The precision is one where batches stop at different looks.
    let ((hits, hp, truth), project, lab) = (TRUTH[1], game(), ashlab::Lab::new());
    let (mut covered, mut stops) = (0, std::collections::BTreeSet::new());
    for batch in 0..2000 {
        let seeds = format!("seeds = {{ from = {}, precision = 0.0465, max = 1024 }}\n", 1 + batch * 1024);
        project.write(
            "m.toml",
            format!(
                "format = 2\n{HEAD}{seeds}{}metrics.win.kind = 'wilson'\nfigures.t = {{ kind = 'table', of = '1' }}",
                odds(hits, hp)
            ),
        );
        let results = lab.run(project.path("m.toml"), project.path("out")).unwrap();
        covered += i32::from((numbers(&results, "win.low")[0]..=numbers(&results, "win.high")[0]).contains(&truth));
        stops.insert(results["seeds"].as_u64().unwrap());
    }
    println!("covered {covered} of 2000, stopping at {stops:?}");
    assert!(covered >= 1860 && stops.len() > 1, "{covered}, {stops:?}");
}

#[test]
fn a_precision_is_reached_or_said_to_be_out_of_reach() {
    let run = |seeds: &str| {
        game().results(&format!("{HEAD}seeds = {seeds}\nmetrics.dealt = {{ kind = 'mean', of = 'dealt' }}"))
    };
    let reached = run("{ precision = { dealt = 0.03 }, max = 100000 }");
    assert!(
        numbers(&reached, "dealt.high")[0] - numbers(&reached, "dealt.low")[0] <= 0.06 && reached["seeds"] == 4096,
        "{reached}"
    );
    let capped = run("{ precision = 0.001, max = 1000 }");
    assert!(capped["seeds"] == 1000 && capped["notes"].to_string().contains("not reached"));
}

#[test]
fn known_intervals_come_out_right() {
    let results = Project::empty().results("metrics.w = { kind = 'wilson', of = 81, out_of = 263 }");
    assert!(
        (numbers(&results, "w.low")[0] - 0.2553).abs() < 5e-5 && (numbers(&results, "w.high")[0] - 0.3662).abs() < 5e-5
    );

    // Student's quantile for 9 degrees of freedom is 2.262157.
    let results =
        game().results(&format!("{HEAD}seeds = {{ count = 10 }}\nmetrics.m = {{ kind = 'mean', of = 'dealt' }}"));
    let [value, high, sd] = ["m.value", "m.high", "m.sd"].map(|name| numbers(&results, name)[0]);
    assert!((high - value - 2.262157 * sd / 10_f64.sqrt()).abs() < 1e-5 && sd > 0.0);
}

#[test]
fn quantiles_and_histograms_describe_the_same_fights() {
    let results = game().results(&format!(
        "{HEAD}seeds = {{ count = 1200 }}\n[metrics]\nq = {{ kind = 'quantiles', of = 'dealt', at = [0, 0.05, 0.3, 0.9] }}
        h = {{ kind = 'histogram', of = 'dealt', bins = [0, 1, 2] }}\nsame = 'h[bin = 2] == wins and sum(h over bin) == games'
        only_wins = {{ kind = 'mean', of = 'dealt where won' }}\ncounted = 'only_wins.n == wins'"
    ));
    assert_eq!(
        [values(&results, "q"), values(&results, "same"), values(&results, "counted")],
        [&json!([[0, 0, 1, 2]]), &json!([true]), &json!([true])]
    );
}

#[test]
fn a_change_that_does_nothing_has_a_paired_difference_of_exactly_zero() {
    let results = Project::from("spire").results(
        "spec = 'spire.spec.toml'\nencounters = 'spire.encounters.toml'\nseeds = { count = 200 }\npolicies.random.kind = 'random'
        knobs.k.cases = { base = {}, unused.set = { 'cards.anger.damage' = 99 }, none.set = { 'player.statuses.anchor' = 0 }, real.add = { 'cards.bash.damage' = 1 } }
        metrics.d = { kind = 'paired', of = 'player.hp', along = 'k', baseline = 'base', over = 'encounter' }",
    );
    for output in ["d.value", "d.low", "d.high"] {
        assert!(numbers(&results, output)[..3] == [0.0; 3] && numbers(&results, output)[3] > 0.0, "{output}");
    }
    assert!(results["notes"].to_string().contains("cards.anger.damage (k)"));
}

#[test]
fn a_threshold_on_an_estimate_can_be_inconclusive() {
    let project = game();
    let run = |count: u64, check: &str| {
        project.attempt(&format!("{HEAD}seeds = {{ count = {count} }}\nmetrics = {{ w.kind = 'wilson', pct = '100 * w.value' }}\nthresholds.LOW.{check}"))
    };
    assert!(finding_ids(&run(400, "fail_if = 'pct < 30'").exits(0).json()).is_empty());
    assert_eq!(run(400, "fail_if = 'pct < 70'").exits(1).json()["findings"][0].get("inconclusive"), None);
    run(400, "warn_if = 'pct < 47'").exits(0);
    let open = run(400, "fail_if = 'min(pct over policy) < 47'").exits(1).json();
    let needed = open["findings"][0]["seeds_needed"].as_u64().unwrap();
    assert!(
        open["findings"][0]["inconclusive"] == true
            && open["findings"][0]["message"].as_str().unwrap().contains(&format!("about {needed} seeds"))
    );
    run(needed.max(8000), "fail_if = 'pct < 47'").exits(0);
}

#[test]
fn an_estimate_of_zero_shows_its_interval() {
    let project = Project::empty();
    project.write("m.toml", "format = 2\nmetrics.w = { kind = 'wilson', of = 0, out_of = 20 }");
    assert!(project.ashlab(&["run", "m.toml"]).exits(0).out.contains("0.000 (0.000, 0.161)"));
}
