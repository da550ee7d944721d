//! The policy that needs no rules.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::project::{Project, numbers};

const NOB: &str = "spec = 'spire.spec.toml'\nencounters.nob.enemies = ['gremlin_nob']\nseeds.count = 200\n";
const QUICK: &str = "policies.auto = { kind = 'auto', effort = 1 }\n";
const HP: &str = "metrics.hp = { kind = 'mean', of = 'if(won, player.hp, 0)' }\n";

#[test]
fn it_plays_where_a_manifest_has_no_policy_and_beats_the_nob() {
    let results = Project::from("spire").results(&format!("{NOB}metrics.won = 'wins / games'"));
    assert!(numbers(&results, "won")[0] >= 0.95 && results["dimensions"].to_string().contains("auto"), "{results}");
}

#[test]
fn it_learns_the_same_on_any_threads_and_from_the_cache() {
    let project = Project::from("spire");
    project.write("m.toml", format!("format = 2\n{NOB}{QUICK}{HP}"));
    let run = |flags: &[&str]| {
        project.ashlab(&[&["run", "m.toml", "--json"], flags].concat()).exits(0).json()["metrics"].clone()
    };
    let first = run(&["--jobs", "1", "--no-cache"]);
    run(&["--jobs", "2", "--set", "seeds.from=900"]);
    assert_eq!(first, run(&["--jobs", "3"]));
    assert_ne!(first, run(&["--set", "policies.auto.seed=1"]));
}

#[test]
fn more_effort_plays_no_worse() {
    let ladder = "policies.auto.kind = 'auto'\nknobs.effort = { path = 'policies.auto.effort', set = [0, 1, 2] }\n";
    let hp = numbers(&Project::from("spire").results(&format!("{NOB}{ladder}{HP}")), "hp.value");
    assert!(hp[1] > hp[0] && hp[2] > hp[1] - 1.0, "{hp:?}");
}

#[test]
fn a_comparison_says_whether_it_learnt_both_sides() {
    let (project, knob) = (Project::from("spire"), "knobs.life = { path = 'player.hp', add = [0, 5] }\n");
    project
        .attempt(&format!("{NOB}{QUICK}{HP}{knob}"))
        .exits(0)
        .says(&["again for each value of: life", "a second learning differed by"]);
    let once = QUICK.replace("effort = 1", "effort = 1, relearn = false");
    project.attempt(&format!("{NOB}{once}{HP}{knob}")).exits(0).says(&["learnt only the spec as it is written"]);
}

#[test]
fn a_report_names_the_encounter_where_a_rule_falls_short() {
    let body = "spec = 'spire.spec.toml'\nseeds.count = 100\nencounters = { nob.enemies = ['gremlin_nob'] }
        policies.timid.rules = [{ prefer = 'card.block' }]\nmetrics.below.kind = 'shortfall'";
    let results = Project::from("spire").results(body);
    let (gaps, lows) = (numbers(&results, "below.value"), numbers(&results, "below.low"));
    assert!(gaps[0] > 10.0 && lows[0] < gaps[0] && gaps[1] == 0.0, "{gaps:?}");
    let notes = results["notes"].to_string();
    assert!(notes.contains("where `auto` gets") && notes.contains("timid") && notes.contains("nob"), "{notes}");
}

#[test]
fn a_free_loop_does_not_stall_it() {
    let project = Project::empty();
    let spec = "format = 2\nkind = 'battle'\nplayer = { hp = 30, deck = { spin = 2, jab = 1 } }
        cards = { spin = { cost = 0, draw = 1, block = 1 }, jab = { cost = 3, damage = 10 } }\nenemies.rat = { hp = 30, moves.bite.damage = 3 }";
    project.write("g.spec.toml", spec);
    let results = project.results(&format!(
        "spec = 'g.spec.toml'\nseeds.count = 20\n{QUICK}metrics = {{ won = 'wins', turns = 'total.turns / games' }}"
    ));
    assert_eq!((numbers(&results, "won"), numbers(&results, "turns")), (vec![20.0], vec![3.0]));
}

#[test]
#[ignore = "slow"]
fn it_learns_a_duel_and_beats_chance() {
    let body =
        "spec = 'hearth.spec.toml'\nseeds.count = 400\nmetrics.won = 'mean(wins / games over deck, opponent, seat)'";
    let project = Project::from("duel");
    // A deck of attacks alone leaves little to choose.
    let deck = "wall";
    let score = |policy: &str| {
        let policies =
            format!("{QUICK}policies.any.kind = 'random'\nduel = {{ policy = 'any', policies.{deck} = '{policy}' }}");
        let own = format!(
            "metrics.own = \"mean((wins / games)[deck = '{deck}'] where opponent != '{deck}' over opponent, seat)\""
        );
        numbers(&project.results(&format!("{body}\n{policies}\n{own}")), "own")[0]
    };
    // That is four standard errors. `mcts` with 200 simulations gains 0.07.
    assert!(score("auto") > score("any") + 0.05);
}

#[test]
fn with_no_learning_it_still_plays_a_card_whose_good_it_cannot_see() {
    let project = Project::empty();
    project.write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nrules = { energy = 2, draw = 2 }\nplayer = { hp = 9, deck = { jab = 1, hone = 1 } }
        cards = { jab = { cost = 1, damage = 1 }, hone = { cost = 1, gain.edge = 1 } }
        statuses.edge.on.turn_start.block = 9\nenemies.rat = { hp = 12, moves.bite.damage = 1 }",
    );
    let body =
        "spec = 'g.spec.toml'\nseeds.count = 4\npolicies.auto = { kind = 'auto', effort = 0 }\nmetrics.won = 'wins'";
    assert_eq!(numbers(&project.results(body), "won"), [4.0]);
}

fn hp_and_wins(spec: &str) -> [f64; 2] {
    let project = Project::empty();
    project.write("g.spec.toml", format!("format = 2\nkind = 'battle'\n{spec}"));
    let metrics = "metrics = { hp = { kind = 'mean', of = 'if(won, player.hp, 0)' }, won = 'wins / games' }";
    let results = project.results(&format!("spec = 'g.spec.toml'\nseeds.count = 200\n{QUICK}{metrics}"));
    ["hp.value", "won"].map(|id| numbers(&results, id)[0])
}

#[test]
fn it_does_not_risk_a_loss_to_save_a_point_whoever_rolls() {
    let table = "rules = { draw = 2, energy = 1 }\nplayer = { hp = 20, deck = { rash = 1, parry = 1 } }\ncards.parry = { cost = 1, damage = 5, block = 19 }";
    let own_roll =
        "cards.rash = { cost = 1, chance = 0.9, damage = 10 }\nenemies.troll = { hp = 10, moves.club.damage = 20 }";
    assert_eq!(hp_and_wins(&format!("{table}\n{own_roll}")), [19.0, 1.0]);
    let their_roll = "cards.rash = { cost = 1, damage = 8 }\nenemies.troll = { hp = 15, moves.club = { chance = 0.1, damage = 20 } }";
    assert_eq!(hp_and_wins(&format!("{table}\n{their_roll}"))[1], 1.0);
}

#[test]
fn it_finds_a_card_that_pays_on_its_fourth_play() {
    let spec = "rules = { turn_limit = 20, draw = 3, energy = 1 }\nplayer = { hp = 60, deck = { strike = 1, guard = 1, charge = 1 } }
        enemies.troll = { hp = 70, moves.club.damage = 4 }\ncards.strike = { cost = 1, damage = 6 }\ncards.guard = { cost = 1, block = 3 }
        cards.charge = { cost = 1, count.n = 1, then = { if = 'card.count.n >= 4', damage = 70 } }";
    assert_eq!(hp_and_wins(spec), [48.0, 1.0]);
}

#[test]
fn it_drafts_the_card_that_a_far_off_boss_calls_for() {
    let spec = "rules = { draw = 5, energy = 2 }\nplayer = { hp = 30, deck.jab = 4 }\nacts.a.floors = [{ offer.from.gifts = 3 }, { times = 3, fight = ['rat'] }, { fight = ['golem'] }]
        cards = { jab = { cost = 1, damage = 5 }, club = { cost = 1, damage = 9 }, ward = { cost = 1, block = 9 }, acid = { cost = 1, apply.rust = 2 } }
        statuses = { rust.on.turn_start.lose_hp = 'stacks', stone.damage_taken.times = 0 }\npools.gifts.any.cards = \"card.id != 'jab'\"
        enemies = { rat = { hp = 14, moves.bite.damage = 3 }, golem = { hp = 20, statuses.stone = 1, moves.slam.damage = 4 } }";
    assert_eq!(hp_and_wins(spec)[1], 1.0);
}

#[test]
fn a_learning_that_is_killed_goes_on_from_its_draft_to_the_same_result() {
    let project = Project::from("spire");
    let body = "spec = 'spire.spec.toml'\nencounters.e.enemies = ['gremlin_nob']\nseeds.count = 300\npolicies.auto.kind = 'auto'
        metrics.hp = { kind = 'mean', of = 'player.hp' }";
    project.write("m.toml", format!("format = 2\n{body}"));
    let cached = || project.path("out/.cache").read_dir().into_iter().flatten().flatten().map(|file| file.file_name());
    let has_draft = || cached().any(|name| name.to_string_lossy().rsplit('-').next().is_some_and(|key| key.len() > 32));
    let mut first = Command::new(env!("CARGO_BIN_EXE_ashlab"));
    let mut first = first
        .current_dir(project.path(""))
        .args(["run", "m.toml", "--jobs", "1"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !has_draft() {
        assert!(first.try_wait().unwrap().is_none(), "it finished with no draft");
        std::thread::sleep(Duration::from_millis(10));
    }
    first.kill().and_then(|()| first.wait()).unwrap();
    let [resumed, afresh] = [&[][..], &["--no-cache"]]
        .map(|flags| project.ashlab(&[&["run", "m.toml", "--json"], flags].concat()).exits(0).json());
    assert!(resumed["metrics"] == afresh["metrics"] && !has_draft());
}

#[test]
fn a_search_leaves_a_loop_that_changes_nothing() {
    let project = Project::empty();
    let spec = "format = 2\nkind = 'battle'\nrules.turn_limit = 5\nplayer = { hp = 200, deck.spin = 3 }\ncards.spin.draw = 1\nenemies.e = { hp = 50, moves.a.damage = 1 }";
    project.write("g.spec.toml", spec);
    let results = project.results("spec = 'g.spec.toml'\npolicies.m.kind = 'mcts'\nseeds.count = 1\nmetrics.plays = { kind = 'mean', of = 'played' }");
    assert!(numbers(&results, "plays.value")[0] < 100.0);
}
