//! Games of hidden information: trees, poker and thinking enemies. The figures are OpenSpiel 2.0.2's.

use serde_json::{Value as Json, json};

use crate::project::{Project, finding_ids, numbers, repository, values};

/// Information sets, terminals, the first player's value, the NashConv of uniform play, and CFR+'s exploitability at 10, 100 and 1,000.
type Known = (u64, u64, Option<f64>, f64, Option<[f64; 3]>);

const KUHN: Known = (12, 30, Some(-1.0 / 18.0), 0.916_666_7, Some([0.03269, 0.001_194, 0.000_087_37]));
const KUHN3: Known = (48, 312, None, 2.0625, Some([0.1493 / 3.0, 0.002_955 / 3.0, 0.000_032_03 / 3.0]));
const LEDUC: Known = (936, 5520, Some(-0.085_606_424_1), 4.747_222_2, Some([0.6104, 0.01342, 0.000_257_2]));

#[track_caller]
fn assert_known(project: &Project, spec: &str, (sets, terminals, value, uniform, curve): Known) {
    let iterations = if curve.is_some() { 1000 } else { 1 };
    let results = project.results(&format!(
        "spec = '{spec}'\nmetrics.plus = {{ kind = 'cfr', algorithm = 'cfr+', iterations = {iterations} }}"
    ));
    assert_eq!(
        [values(&results, "plus.information_sets"), values(&results, "plus.terminals")],
        [&json!(sets), &json!(terminals)],
        "{spec}"
    );
    assert!((numbers(&results, "plus.uniform_nash_conv")[0] - uniform).abs() < 1e-7, "{spec}");
    // Rounding grows from iteration to iteration, so the late figures agree less closely.
    for ((known, index), tolerance) in curve.into_iter().flatten().zip([3, 6, 9]).zip([0.001, 0.001, 0.15]) {
        let ours = numbers(&results, "plus.convergence")[index];
        assert!((ours / known - 1.0).abs() < tolerance, "{spec}: {ours} is not {known}");
    }
    if let Some(value) = value {
        let results = project.results(&format!("spec = '{spec}'\nmetrics.s = {{ kind = 'cfr', target = 0.00002 }}"));
        assert!(
            (numbers(&results, "s.value")[0] - value).abs() < 1e-5
                && numbers(&results, "s.exploitability")[0] <= 0.00002,
            "{spec}"
        );
    }
}

#[test]
fn our_poker_games_are_the_known_ones() {
    let project = Project::from("poker");
    assert_known(&project, "kuhn.spec.toml", KUHN);
    assert_known(&project, "leduc.spec.toml", LEDUC);
    assert_known(&project, "small-no-limit.spec.toml", (1152, 7860, Some(-0.065_826_369_8), 4.008_024_7, None));
    project.edit("small-no-limit.spec.toml", "players = 2", "players = 3");
    assert_known(&project, "small-no-limit.spec.toml", (3312, 57_240, None, 5.862_191_4, None));
    project.edit("kuhn.spec.toml", "players = 2\nranks = 3", "players = 3\nranks = 4");
    assert_known(&project, "kuhn.spec.toml", KUHN3);
    assert!(project.read("out/m/report.md").contains("not promised"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_trees_are_the_known_ones() {
    let dice = (1024, 4080, Some(0.0625), 1.310_119, Some([0.1066, 0.002_295, 0.000_045_33]));
    for (file, known) in
        [("kuhn", KUHN), ("kuhn-decimal", KUHN), ("kuhn3", KUHN3), ("leduc", LEDUC), ("liars-dice4", dice)]
    {
        let tree = std::fs::read(repository(&format!("../shared/solvers/{file}.efg"))).unwrap();
        assert_known(Project::empty().write("game.efg", tree), "game.efg", known);
    }
}

#[test]
fn an_export_is_the_same_game() {
    let project = Project::from("poker");
    project.write("leduc.efg", project.ashlab(&["export", "leduc.spec.toml"]).exits(0).out);
    assert_known(&project, "leduc.efg", LEDUC);
    project.ashlab(&["export", "holdem.spec.toml"]).refuses(&["terminals"]);
}

#[test]
fn sampling_converges_and_repeats_on_any_threads() {
    let project = Project::from("poker");
    project.write(
        "m.toml",
        "format = 2\nspec = 'kuhn.spec.toml'\nmetrics.s = { kind = 'cfr', algorithm = 'mccfr', target = 0.003 }",
    );
    let run = |jobs: &str| project.ashlab(&["run", "m.toml", "--json", "--jobs", jobs, "--out", jobs]).exits(0).json();
    let [one, ..] = ["1", "2", "7"].map(run);
    assert!(project.files("1") == project.files("2") && project.files("1") == project.files("7"));
    assert!((numbers(&one, "s.value")[0] + 1.0 / 18.0).abs() < 0.006);
}

#[test]
fn a_saved_strategy_is_played_and_is_refused_for_another_game() {
    let project = Project::from("poker");
    project
        .write("s.toml", "format = 2\nspec = 'leduc.spec.toml'\nmetrics.s.kind = 'cfr'")
        .ashlab(&["run", "s.toml"])
        .exits(0);
    assert!(project.read("out/s/s-strategy.md").contains("| Qs: raise to 3 | fold "));
    let body =
        "spec = 'leduc.spec.toml'\nseeds.count = 20_000\nmetrics.won = { kind = 'mean', of = 'payoff', level = 0.999 }
        policies.saved = { kind = 'strategy', file = 'out/s/s.strategy.json' }";
    let results = project.results(body);
    assert!((numbers(&results, "won.low")[0]..numbers(&results, "won.high")[0]).contains(&-0.0856));
    project.attempt(&body.replace("leduc", "kuhn")).refuses(&["m.toml:5", "is for poker with 6 cards"]);
    project.write("saved.toml", format!("format = 2\n{body}"));
    for change in [["ranks=2", "suits=3"], ["first_to_act=2", "ante=1"], ["max_raises=3", "ante=1"]] {
        project
            .ashlab(&["run", "saved.toml", "--set", change[0], "--set", change[1]])
            .refuses(&["this strategy is for"]);
    }
    project
        .attempt(&body.replace("file = 'out/s/s.strategy.json'", "metric = 'won'"))
        .refuses(&["unknown `cfr` metric"]);
    project
        .write("out/s/s.strategy.json", &project.read("out/s/s.strategy.json")[..999])
        .attempt(body)
        .refuses(&["not a whole strategy"]);
}

#[test]
fn one_exchange_with_a_thinking_enemy_is_worth_minus_four() {
    let project = Project::from("thinking");
    let results = project.ashlab(&["run", "exchange.toml", "--json"]).exits(0).json();
    assert!((numbers(&results, "solved.value")[0] + 4.0).abs() < 1e-4);
    assert!(project.read("out/exchange/solved-strategy.md").contains("allout 25.0%, counter 75.0%"));

    let policy = "policies.saved = { kind = 'strategy', file = 'out/exchange/solved.strategy.json' }";
    let spec = project.read("exchange.toml").lines().find(|line| line.starts_with("spec")).unwrap().to_owned();
    project.write("saved.toml", format!("format = 2\n{spec}\nseeds.count = 9\nmetrics.won = 'wins'\n{policy}"));
    project.ashlab(&["run", "saved.toml"]).exits(0);
    project.ashlab(&["run", "saved.toml", "--set", "player.hp=77"]).refuses(&["solved for another game", "77 HP"]);
}

#[test]
fn neither_side_of_a_fight_sees_what_the_other_hides() {
    let project = Project::from("thinking");
    let results = project.ashlab(&["run", "fight.toml", "--json", "--only", "counter_block=12"]).exits(0).json();
    let (exact, played) = (numbers(&results, "solved.value")[0], numbers(&results, "played"));
    assert!((played[0] - exact).abs() < 0.6 && played[2] < exact, "{exact}, {played:?}");
    let saved: Json = serde_json::from_str(&project.read("out/fight/solved.strategy.json")).unwrap();
    let firsts = saved["sets"].as_object().unwrap().keys().filter(|name| !name.contains('→'));
    let (player, enemy): (Vec<_>, Vec<_>) = firsts.partition(|name| name.contains("hand:"));
    // Three cards of four kinds, of two of which there are only two.
    assert_eq!((player.len(), enemy.len()), (18, 1));
}

#[test]
fn auto_holds_either_side_of_a_fight_to_its_exact_value() {
    let results = Project::from("thinking").results(
        "spec = 'fight.spec.toml'\nseeds.count = 1000
        policies = { exact = { kind = 'strategy', metric = 'solved' }, auto = { kind = 'auto', effort = 1 } }
        metrics.solved = { kind = 'cfr', target = 0.01 }\nmetrics._gain = { kind = 'mean', of = 'payoff' }
        metrics.gain.formula = \"_gain.value[seat = 'first']\"",
    );
    // Random play loses 1.7 as the player, and 10 as the enemy.
    let gains = numbers(&results, "gain");
    assert!(gains.len() == 4 && gains.iter().all(|gain| (gain - gains[0]).abs() < 0.7), "{gains:?}");
}

const DUELLISTS: &str = "format = 2\nkind = 'battle'\nrules = { energy = 2, draw = 3, turn_limit = 8 }
    player = { hp = 30, deck = { strike = 4, guard = 3 } }
    enemies.fencer = { hp = 24, thinks = true, moves = { lunge.damage = 9, parry = { damage = 4, block = 6 } } }
    enemies.rat = { hp = 20, moves.bite.damage = 6 }
    [cards]\nstrike = { cost = 1, damage = 6 }\nguard = { cost = 1, block = 4 }\njab = { cost = 0, damage = 2 }
    bash = { cost = 2, damage = 11 }\nfeint = { cost = 1, damage = 3, block = 3 }\nwall = { cost = 2, block = 9 }
    doom = { cost = 0, damage = 30 }\n";

#[test]
fn an_audit_finds_the_broken_card_against_an_enemy_that_thinks() {
    let project = Project::empty();
    project.write("game.spec.toml", DUELLISTS);
    let results = project.results(
        "spec = 'game.spec.toml'\nseeds.count = 100\npolicies.auto = { kind = 'auto', effort = 1 }
        encounters = { one.enemies = ['fencer'], other.enemies = ['rat'] }\nmetrics.worth.kind = 'worth'",
    );
    assert_eq!(finding_ids(&results)[0], "TOO_STRONG");
    assert!(results["findings"][0].to_string().contains("doom is too strong"), "{}", results["findings"]);
    assert!(results["notes"].to_string().contains("each enemy that thinks"));
}

#[test]
fn auto_plays_a_run_against_several_enemies_that_think() {
    let floors =
        "[acts.hall]\nfloors = [{ fight = ['rat'], then.offer.from.rewards = 2 }, { fight = ['fencer', 'fencer'] }]";
    let project = Project::empty();
    project.write("game.spec.toml", format!("{DUELLISTS}{floors}\n[pools.rewards]\nany.cards = 'true'"));
    let results = project.edit("game.spec.toml", "hp = 30", "hp = 70").results(
        "spec = 'game.spec.toml'\nseeds.count = 200\npolicies = { auto = { kind = 'auto', effort = 1 }, random.kind = 'random' }
        metrics._won = { kind = 'mean', of = 'won' }\nmetrics.won.formula = \"_won.value[seat = 'first']\"",
    );
    let [both, against_random, by_random, _] = numbers(&results, "won")[..] else { panic!("{results}") };
    assert!(by_random + 0.1 < both && both < against_random, "{by_random}, {both}, {against_random}");
}

fn exploitability(project: &Project, keys: &str) -> f64 {
    numbers(
        &project
            .results(&format!("spec = 'any-size.spec.toml'\nmetrics.s = {{ kind = 'cfr', iterations = 200, {keys} }}")),
        "s.exploitability",
    )[0]
}

#[test]
#[ignore = "slow"]
fn finer_abstraction_and_re_solving_lower_exploitability() {
    let project = Project::from("poker");
    project.edit("any-size.spec.toml", "ranks = 6", "ranks = 4").edit("any-size.spec.toml", "stack = 7", "stack = 6");
    let coarse = "abstraction = { buckets = 2, bets = [1] }";
    let ladder = [
        "abstraction = { buckets = 1, bets = [1] }",
        coarse,
        "abstraction = { buckets = 8, bets = [1] }",
        "abstraction.buckets = 8",
        "abstraction = {}",
    ]
    .map(|keys| exploitability(&project, keys));
    assert!(ladder.is_sorted_by(|a, b| a > b) && ladder[4] < 0.02, "{ladder:?}");
    for (resolve, share) in [
        ("{}", 0.7),
        ("{ bets = [0.5], from_round = 2 }", 1.0),
        ("{ iterations = 2 }", 1.005),
        ("{ depth = 1, iterations = 3000 }", 1.0),
    ] {
        let resolved = exploitability(&project, &format!("{coarse}, resolve = {resolve}"));
        assert!(resolved < share * ladder[1], "{resolve}: {resolved} against {}", ladder[1]);
    }
}

#[test]
#[ignore = "slow"]
fn a_short_six_player_blueprint_beats_a_caller() {
    let flags = ["--set", "metrics.solved.iterations=30000", "--set", "seeds.count=4000", "--only", "opponent=caller"];
    Project::from("poker").ashlab(&[&["run", "holdem.toml"], &flags[..]].concat()).exits(0);
}

#[test]
fn a_game_that_cannot_be_solved_is_refused_with_the_cause() {
    let project = Project::from("poker");
    project.attempt("spec = 'holdem.spec.toml'\nmetrics.s.kind = 'cfr'").refuses(&[
        "m.toml:3",
        "past the `memory`",
        "mccfr",
    ]);
    project
        .attempt("spec = 'holdem.spec.toml'\nmetrics.s = { kind = 'cfr', algorithm = 'mccfr', memory = 1 }")
        .refuses(&["fill the `memory`"]);
    project
        .attempt("spec = 'kuhn.spec.toml'\nmetrics.s = { kind = 'cfr', abstraction = { buckets = 2, forget = true } }")
        .refuses(&["imperfect recall"]);
    project
        .edit("kuhn.spec.toml", "players = 2", "players = 4")
        .attempt("spec = 'kuhn.spec.toml'")
        .refuses(&["kuhn.spec.toml:6", "4 cards"]);

    let (head, end) = ("EFG 2 R \"\" { \"a\" \"b\" }\n", "t \"\" 1 \"\" { 1 -1 }\n");
    let choice = |set: u8| format!("p \"\" 1 {set} \"\" {{ \"l\" \"r\" }} 0\n");
    for (tree, parts) in [
        (format!("{}{1}{end}{end}{1}{end}{end}", choice(1), choice(2)), ["g.efg:6", "imperfect recall"]),
        (format!("c \"\" 1 \"\" {{ \"a\" 0.5 \"b\" 0.4 }} 0\n{end}{end}"), ["g.efg:2", "add up to 0.9"]),
        (format!("{}{end}", choice(1)), ["g.efg:", "cut short"]),
        (format!("{}{end}x\n", choice(1)), ["g.efg:4", "malformed"]),
        ("t \"\" 1 \"\" { 1 }".into(), ["g.efg:2", "one payoff for each player"]),
        (format!("{}{end}t \"\" 1 \"\" {{ 2 -2 }}\n", choice(1)), ["g.efg:4", "other payoffs"]),
        (format!("{}{end}", "c \"\" 1 \"\" { \"a\" 1 } 0\n".repeat(100_000)), ["g.efg:", "limit"]),
    ] {
        project
            .write("g.efg", format!("{head}{tree}"))
            .attempt("spec = 'g.efg'\nmetrics.s.kind = 'cfr'")
            .refuses(&parts);
    }
}

#[test]
#[ignore = "slow"]
fn re_solving_halves_the_exploitability_of_the_shipped_blueprint() {
    let results = Project::from("poker").ashlab(&["run", "resolving.toml", "--json"]).exits(0).json();
    assert!(2.0 * numbers(&results, "after")[0] <= numbers(&results, "before")[0]);
}

#[test]
fn a_manifest_with_no_figures_prints_the_exploitability_beside_the_values() {
    let printed = Project::from("thinking").ashlab(&["run", "exchange.toml"]).exits(0).out;
    assert!(printed.contains("solved.value") && printed.contains("solved.exploitability"), "{printed}");
}

#[test]
fn a_tree_may_end_its_payoffs_with_a_comma_and_a_normal_form_is_refused_by_name() {
    let project = Project::empty();
    project.write(
        "c.efg",
        r#"EFG 2 R "t, }" { "A" "B" } "" p "" 1 1 "" { "u" "d" } 0 p "" 2 1 "" { "l" "r" } 0
        t "" 1 "" { 2, -2,} t "" 2 "" { -1, 1 } p "" 2 1 0 t "" 2 t "" 3 "" { 1, -1, }"#,
    );
    let value = numbers(&project.results("spec = 'c.efg'\nmetrics.s.kind = 'cfr'"), "s.value")[0];
    assert!((value - 0.2).abs() < 1e-3, "{value}");
    project.write("c.nfg", "NFG 1 R").attempt("spec = 'c.nfg'").refuses(&["`.nfg`", "normal form"]);
    project.ashlab(&["export", "c.nfg"]).refuses(&["`.nfg`"]);
}
