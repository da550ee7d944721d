//! Rules that no shipped card shows, and what the engine reports about itself.

use serde_json::json;

use crate::project::{ASH, ASH_SEEDS, Project, finding_ids, numbers, values};

fn with_spec(spec: &str) -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", format!("format = 2\nkind = 'battle'\n{spec}"));
    project
}

const HEAD: &str = "spec = 'g.spec.toml'\nseeds = { count = 5 }\n";

#[test]
fn an_endless_fight_is_stopped_counted_apart_and_named() {
    let combo = "player = { hp = 9, deck = { spin = 2 } }\ncards.spin = { draw = 1 }";
    let triggers = "player = { hp = 9, deck.spin = 1, statuses.echo = 1 }\ncards.spin.lose_hp = 1\nstatuses.echo.on.hp_lost = { heal = 1, then.lose_hp = 1 }";
    let copies = "player = { hp = 9, deck.spin = 1 }\ncards.spin = { cost = 1, create.discard.spin = 999999 }";
    for (spec, culprit) in [(combo, "spin"), (triggers, "echo"), (copies, "spin")] {
        let project = with_spec(&format!("{spec}\nenemies.foe.hp = 5"));
        let results = project.results(&format!(
            "{HEAD}policies.p.rules = [{{}}]\nmetrics = {{ e = 'endless', rest = 'wins + losses + timeouts' }}"
        ));
        assert_eq!(
            (numbers(&results, "e"), numbers(&results, "rest"), finding_ids(&results)),
            (vec![5.0], vec![0.0], vec!["ENDLESS"])
        );
        assert!(
            results["findings"][0]["message"].as_str().unwrap().contains(&format!("through: {culprit}. Seed: 1.")),
            "{results}"
        );
    }
}

#[test]
fn a_number_that_grows_without_bound_is_an_error() {
    with_spec("player = { hp = 9, statuses.rage = 2 }\nstatuses.rage.on.turn_start.gain.rage = 'stacks * stacks'\nenemies.foe.hp = 5")
        .attempt(&format!("{HEAD}policies.p.rules = []\nmetrics.w = 'wins'"))
        .refuses(&["g.spec.toml:4:", "overflow", "on seed 1"]);
}

#[test]
fn hp_carries_over_a_sequence_of_fights_and_all_else_resets() {
    let project = with_spec(
        "player = { hp = 20, deck.hit = 1, statuses.salve = 1 }\ncards.hit = { cost = 3, damage = 4, gain.might = 1 }
        statuses = { might.damage_dealt.add = 'stacks', salve.on.fight_end.heal = 1 }\nenemies.foe = { hp = 9, moves.bite.damage = 5 }",
    );
    let encounters =
        "encounters = { three.fights = [['foe'], ['foe'], ['foe']], long.fights = [['foe'], ['foe', 'foe'], ['foe']] }";
    let results = project.results(&format!("{HEAD}{encounters}\npolicies.p.rules = [{{}}]\nmetrics = {{ hp = 'total.hp / games', turns = 'total.turns / games' }}"));
    assert_eq!((numbers(&results, "hp"), numbers(&results, "turns")), (vec![8.0, 0.0], vec![6.0, 5.0]));
}

#[test]
fn a_policy_picks_targets_and_cards_and_reads_fields_of_its_own() {
    let project = with_spec(
        "card_fields = { junk = false, weight = 0.5 }\nrules = { turn_limit = 1, energy = 2 }\nplayer = { hp = 50, deck = { hit = 1, sift = 1, rock = 1, gem = 1 } }
        cards = { hit = { cost = 1, damage = 5, weight = 2 }, sift = { cost = 1, exhaust = 1 }, rock = { unplayable = true, junk = true }, gem.unplayable = true }
        enemies = { big = { hp = 30, moves.m.damage = 1 }, small = { hp = 5, moves.m = { damage = 4, hits = 2 } } }",
    );
    let results = project.results(&format!(
        "{HEAD}encounters.pair.enemies = ['big', 'small']\npolicies.left = {{ rules = [{{}}], choose = [{{ if = 'card.id == \"gem\"' }}] }}
        policies.smart = {{ rules = [{{ prefer = ['card.weight', 'target.incoming'] }}], choose = [{{ if = 'choice == \"exhaust\" and card.junk' }}] }}
        metrics = {{ hp = 'total.hp / games', junk = {{ kind = 'mean', of = 'count(exhaust_pile.junk over exhaust_pile)' }} }}"
    ));
    assert_eq!((numbers(&results, "hp"), numbers(&results, "junk.value")), (vec![41.0, 49.0], vec![0.0, 1.0]));
}

#[test]
fn usage_is_counted_and_what_is_never_used_is_noted() {
    let project = Project::from("book");
    project.edit(
        "ash.policies.toml",
        "{ prefer = [\"card.damage\", ",
        "{ if = 'turn > 9' }, { if = 'card.block == 0', prefer = [\"card.damage\", ",
    );
    let metrics = "[metrics]\nadds_up = 'all(sum(usage.played over card) == total.played and sum(usage.fired over rule) == total.played over policy, encounter)'
        guard = 'sum(usage.played[card = \"guard\"] over policy, encounter)'\nseen = 'all(usage.drawn >= usage.played over policy, encounter, card)'";
    project.results(&format!("{ASH}{ASH_SEEDS}{metrics}"));
    let results = project.ashlab(&["run", "m.toml", "--json", "--only", "policy=greedy"]).exits(0).json();
    assert_eq!(
        ["adds_up", "guard", "seen"].map(|metric| values(&results, metric)),
        [&json!(true), &json!(0), &json!(true)]
    );
    assert_eq!(
        results["notes"],
        json!([
            "These policy rules never fired: policies.greedy.rules.0.",
            "These cards were drawn and never played: guard."
        ])
    );
}

#[test]
fn the_reports_replay_commands_give_the_fights_that_they_describe() {
    let project = Project::from("spire");
    let results = project.ashlab(&["run", "starter.toml", "--json", "--set", "seeds.count=50"]).exits(0).json();
    for (suggestion, outcome) in results["replays"].as_array().unwrap().iter().zip(["won", "lost"]) {
        let command = suggestion["command"].as_str().unwrap().replace(['\'', '"'], "");
        let words: Vec<&str> = command.split(' ').skip(1).collect();
        let fight = project.ashlab(&[&words[..], &["--json"]].concat()).exits(0).json();
        assert_eq!((&fight["outcome"], &fight["at"]), (&json!(outcome), &suggestion["at"]));
        let plays = fight["events"].as_array().unwrap().iter().filter(|event| event["event"] == "play").count();
        assert_eq!(fight["played"], plays);
        assert!(project.ashlab(&words).exits(0).out.contains("\nTurn 1\n"));
    }
    assert!(project.read("out/starter/report.md").contains(r#"--at "policy=defend>bash>strike""#));
}
