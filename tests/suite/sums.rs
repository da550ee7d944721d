//! Dice, draw odds, cost curves and ratings. `tests/peers/test_sums.py` holds them against other programs.

use serde_json::{Value as Json, json};

use crate::project::{Project, finding_ids, numbers, values};

fn exact<'a>(results: &'a Json, metric: &str) -> &'a Json {
    &results["metrics"][metric]["exact"]
}

#[test]
fn rolls_have_their_known_means() {
    let rolls = [
        ("4d6kh3", "15869/1296"),
        ("4d6dl1", "15869/1296"),
        ("2d20kl1", "287/40"),
        ("2d6ro<3", "25/3"),
        ("d6r1", "4"),
        ("6d10cs>=8", "9/5"),
        ("d20 > d20", "19/40"),
        ("4dF - 1", "-1"),
        ("max(d4, d4) * 2", "25/4"),
        ("0d6 + 2d[0, 0, 3]", "2"),
    ];
    for (roll, mean) in rolls {
        assert_eq!(
            exact(&Project::empty().results(&format!("metrics.r = {{ kind = 'dice', roll = '{roll}' }}")), "r.mean"),
            mean,
            "{roll}"
        );
    }
}

#[test]
fn knobs_reach_inside_a_roll_and_may_replace_it() {
    let results = Project::empty().results("data.n.values = [1, 2]\nmetrics.r = { kind = 'dice', roll = '{n}d2 + n' }");
    assert_eq!(results["dimensions"]["r_result"], json!([2, 3, 4, 5, 6]));
    assert_eq!(*exact(&results, "r.at_least"), json!([["1", "1/2", "0", "0", "0"], ["1", "1", "1", "3/4", "1/4"]]));
    let results = Project::empty().results(
        "knobs.k = { path = 'metrics.r.roll', set = ['d2', 'd4'] }\nmetrics.r = { kind = 'dice', roll = 'd2' }",
    );
    assert_eq!(numbers(&results, "r.chance"), [0.5, 0.5, 0.0, 0.0, 0.25, 0.25, 0.25, 0.25]);
}

#[test]
fn bad_and_huge_rolls_are_refused() {
    let rolls = [
        ("5d10>=8", "cs>=8"),
        ("2d", "expected"),
        ("d6r<7", "for ever"),
        ("2000d6", "limit"),
        ("900d100kh800", "limit"),
        ("d6 // 0", "above 0"),
        ("d6 + bonsu", "bonsu"),
    ];
    for (roll, cause) in rolls {
        Project::empty()
            .attempt(&format!("metrics.r = {{ kind = 'dice', roll = '{roll}' }}"))
            .refuses(&["m.toml:2", cause]);
    }
}

#[test]
fn draw_odds_equal_the_sums_done_by_hand() {
    let miss = "(choose(9, 3) / choose(12, 3))";
    let cases = [
        ("turns = 2", "1 - choose(9, 2 + turn) / choose(12, 2 + turn)".to_owned()),
        ("keep = 'ace > 0', mulligans = 2", format!("1 - {miss} ^ 3")),
        ("keep = 'ace > 0', mulligan = 'london'", format!("1 - {miss} ** 2")),
        ("keep = 'ace > 0', mulligan = 'smaller'", format!("1 - {miss} * choose(9, 2) / choose(12, 2)")),
        ("mulligan = 'partial', hold = 'ace'", "1 - choose(9, 6) / choose(12, 6)".into()),
    ];
    for (keys, by_hand) in cases {
        let results = Project::empty().results(&format!(
            "metrics.d = {{ kind = 'draw_odds', deck = 12, groups.ace = 3, hand = 3, want = 'ace > 0', {keys} }}\nmetrics.same = 'all(d.chance == {by_hand} over turn)'"
        ));
        assert_eq!(values(&results, "same"), true, "{keys}");
    }
}

#[test]
fn powers_products_and_joins_are_exact() {
    let results = Project::empty().results(
        "data.n.values = [1, 2, 3, 4]\nmetrics = { a = '-2 ^ 2 + 2 ^ 3 ^ 2', b = 'product(n over n) * 2 ^ -3', c = \"join('x', 1.5, choose(5, 2))\", d = '4 ^ 0.5' }",
    );
    assert_eq!(["a", "b", "d"].map(|id| numbers(&results, id)[0]), [508.0, 3.0, 2.0]);
    assert_eq!(values(&results, "c"), "x1.510");
    Project::empty().attempt("metrics.a = '9.0 ^ 999999999'").refuses(&["limit"]);
}

#[test]
fn a_cost_curve_names_the_cheap_card_and_a_stat_with_no_price() {
    let project = Project::from("sums");
    let results = project.ashlab(&["run", "cost-curve.toml", "--json"]).exits(0).json();
    assert_eq!(
        (finding_ids(&results), &results["findings"][0]["at"]["minion"]),
        (vec!["OFF_THE_CURVE"], &json!("drake"))
    );
    assert!(project.read("out/cost-curve/report.md").contains("Drake has stats"));
    project.edit("cost-curve.toml", "\"minion.guard\"", "'minion.attack + minion.health'");
    project.ashlab(&["run", "cost-curve.toml"]).refuses(&["`guard` has no price of its own"]);
}

#[test]
fn two_decks_are_rated_by_their_odds_and_a_sweep_says_so() {
    let project = Project::empty();
    let body = "data.m = { file = 'm.csv', grid = ['a', 'b'], winner = 'winner' }
        metrics.r = { kind = 'ratings', wins = 'm.score', rows = 'a', columns = 'b' }
        metrics.twice = { kind = 'ratings', wins = 'm.score', games = 'm.games', rows = 'a', columns = 'b' }";
    let results = project.write("m.csv", "a,b,winner\nx,y,x\ny,x,x\nx,y,x\nx,y,y").results(body);
    assert!((numbers(&results, "r.value")[0] - 3_f64.ln() / 2.0).abs() < 1e-8);
    assert_eq!(numbers(&results, "r.low"), numbers(&results, "twice.low"));
    project.write("m.csv", "a,b,winner\nx,y,x\ny,x,x").attempt(body).exits(0).says(&["never won or never lost"]);
}

#[test]
fn every_example_runs_and_has_a_chart() {
    let project = Project::from("sums");
    project.ashlab(&["run"]).exits(0);
    for stem in ["dice", "draws", "cost-curve", "ratings"] {
        assert!(project.read(&format!("out/{stem}/report.html")).contains("<svg"), "{stem}");
    }
}
