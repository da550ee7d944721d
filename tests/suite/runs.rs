//! Whole runs: floors, pools, offers and their figures.

use crate::project::{Project, finding_ids, numbers, values};

const SPEC: &str = "format = 2\nkind = 'battle'
player = { hp = 40, deck = { jab = 5 } }
numbers.gold = { kept = true }
card_fields.rarity = 'common'
cards = { jab = { cost = 1, damage = 5, rarity = 'basic' }, 'jab+' = { like = 'jab', damage = 8 }, cut = { cost = 1, damage = 7 }, ward = { cost = 1, block = 6 }, axe = { cost = 1, damage = 14, rarity = 'rare' } }
enemies = { rat = { hp = 14, moves.bite.damage = 3 }, ogre = { hp = 70, moves.club.damage = 9 } }
acts.cave.floors = [{ fight = ['rat'], then = { gain.gold = 30, offer = { from.rewards = 1, skip = true } } }, { times = 2, roll = 'rooms' }, { fight = ['ogre'] }]
pools.rewards = { common = { odds = 3, cards = \"card.rarity == 'common'\", price = 10 }, rare = { odds = 1, cards = \"card.rarity == 'rare'\", price = 30 } }
pools.rooms = { den = { odds = 5, fight = ['rat', 'rat'] }, camp = { odds = 3, choose = { sleep.heal = 10, smith.upgrade = 'deck' } }, shop = { odds = 2, offer = { from.rewards = 2, pay = 'gold' } } }";

const GREEDY: &str = "spec = 'g.spec.toml'\npolicies.p = { rules = [{ prefer = 'card.damage' }], choose = [{ prefer = 'card.damage' }] }\n";

fn project() -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", SPEC);
    project
}

#[test]
fn rooms_and_rewards_come_at_their_stated_odds() {
    let project = project();
    project.edit("g.spec.toml", "offer = { from.rewards = 2, pay = 'gold' }", "heal = 1");
    let results = project.results(&format!(
        "{GREEDY}seeds.count = 20000\nmetrics = {{ drawn = 'run.drawn / games', offered = 'run.offered / games' }}"
    ));
    for (metric, wanted) in [("drawn", [0.75, 0.25, 1.0, 0.6, 0.4]), ("offered", [0.0, 0.0, 0.375, 0.375, 0.25])] {
        let found = numbers(&results, metric);
        assert!(
            found.len() == 5 && found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 0.015),
            "{found:?}"
        );
    }
}

#[test]
fn the_figures_of_a_run_add_up() {
    let metrics = "metrics = { reached = 'run.reached', hp = 'run.hp / run.reached', gold = \"run.held[kept = 'gold'] / run.reached\", deck = 'run.deck / run.reached', \
        ends = \"sum(run.ended[fight = 'ogre'] over floor) + wins\", axe = \"run.cleared_with[card = 'axe'] / run.picked_in[card = 'axe'] - wins / games\" }";
    let results = project().results(&format!("{GREEDY}seeds.count = 500\n{metrics}"));
    assert_eq!(numbers(&results, "reached"), [500.0; 4]);
    assert_eq!(
        ["hp", "gold", "deck"].map(|id| [0, 1].map(|floor| numbers(&results, id)[floor])),
        [[40.0, 40.0], [0.0, 30.0], [5.0, 6.0]]
    );
    assert_eq!(numbers(&results, "ends"), [500.0]);
    assert!(numbers(&results, "axe")[0] > 0.0, "{results}");
}

#[test]
fn a_different_pick_leaves_later_floors_alone() {
    let body = "spec = 'g.spec.toml'\nseeds.count = 300\nmetrics.rooms = \"run.drawn where entry in ['rooms.den', 'rooms.camp', 'rooms.shop']\"
        policies.takes = { rules = [{}], choose = [{}] }\npolicies.skips = { rules = [{}], choose = [{ if = \"choice != 'offer'\" }] }\nmetrics.picks = 'sum(run.picked over card)'";
    let results = project().results(body);
    assert_eq!(values(&results, "rooms")[0], values(&results, "rooms")[1]);
    assert!(numbers(&results, "picks")[0] >= 300.0 && numbers(&results, "picks")[1] == 0.0, "{results}");
}

#[test]
fn a_replay_shows_floors_and_opens_any_fight() {
    let project = project();
    project.results(&format!("{GREEDY}seeds.count = 1\nmetrics.n = 'games'"));
    let floors = project.ashlab(&["replay", "m.toml"]).exits(0).says(&[
        "Floor 1",
        "Floor 4",
        "meets rat (fight 1)",
        "is offered",
        "--fight N",
    ]);
    assert!(!floors.out.contains("Turn 1"), "{}", floors.out);
    let fight = project.ashlab(&["replay", "m.toml", "--fight", "1"]).exits(0).says(&["Turn 1", "jab"]);
    assert!(!fight.out.contains("ogre"), "{}", fight.out);
    project.ashlab(&["replay", "m.toml", "--fight", "9"]).refuses(&["no fight 9"]);
}

#[test]
fn a_run_that_nothing_can_finish_is_stopped_counted_and_named() {
    let project = project();
    project.edit("g.spec.toml", "{ fight = ['ogre'] }", "{ while = 'true', roll = 'maze' }");
    project.write("g.spec.toml", project.read("g.spec.toml") + "\npools.maze.corridor.heal = 1");
    for policy in [GREEDY, "spec = 'g.spec.toml'\npolicies.p = { kind = 'auto', effort = 0 }\n"] {
        let results = project.results(&format!("{policy}seeds.count = 3\nmetrics.stopped = 'endless'"));
        assert_eq!((numbers(&results, "stopped"), finding_ids(&results)), (vec![3.0], vec!["ENDLESS"]));
        assert!(results["findings"][0].to_string().contains("corridor"), "{}", results["findings"]);
    }
}

#[test]
fn bad_runs_are_refused_with_their_place() {
    let manifest = format!("{GREEDY}seeds.count = 1\nmetrics.n = 'games'");
    for (old, new, cause) in [
        ("roll = 'rooms'", "roll = 'roms'", "`rooms`"),
        ("times = 2", "times = 1000000", "limit"),
        ("from.rewards = 2", "from.rewards = 1001", "limit"),
        ("fight = ['ogre']", "fight = ['orge']", "`ogre`"),
        ("pay = 'gold'", "pay = 'coin'", "coin"),
    ] {
        project().edit("g.spec.toml", old, new).attempt(&manifest).refuses(&["g.spec.toml:", cause]);
    }
    Project::from("book").attempt("spec = 'ash.spec.toml'\nseeds.count = 1\nmetrics.n = 'run.hp'").refuses(&["`acts`"]);
}

#[test]
fn auto_drafts_better_than_a_rule_that_takes_nothing() {
    let body = "spec = 'g.spec.toml'\nseeds.count = 200\nmetrics = { hp = 'total.hp / games', axes = \"run.picked[card = 'axe'] / run.offered[card = 'axe']\" }
        policies = { auto = { kind = 'auto', effort = 1 }, skips = { rules = [{}], choose = [{ if = \"choice != 'offer'\" }] } }";
    let results = project().results(body);
    let (hp, axes) = (numbers(&results, "hp"), numbers(&results, "axes"));
    assert!(hp[0] > hp[1] + 5.0 && axes[0] > 0.6, "{hp:?} {axes:?}");
}

#[test]
fn a_pool_can_draw_from_another_and_a_gap_keeps_an_entry_from_coming_again() {
    let project = project();
    let spec = SPEC.split("acts.cave").next().unwrap().to_owned()
        + "acts.cave.floors = [{ times = 6, roll = 'outer' }]\npools.outer.only.pool = 'inner'
        pools.inner = { a = { odds = 99, gap = 2 }, b = { gap = 2 }, c = { gap = 2 } }";
    project.write("g.spec.toml", spec);
    let results = project.results(&format!("{GREEDY}seeds.count = 50\nmetrics.drawn = 'run.drawn / games'"));
    assert_eq!(numbers(&results, "drawn"), [6.0, 2.0, 2.0, 2.0]);
}

#[test]
fn a_map_offers_only_the_rooms_on_ones_path_unless_one_can_jump() {
    let offered = |flights: u32| {
        let project = project();
        let spec = SPEC.split("acts.cave").next().unwrap().to_owned()
            + &format!(
                "numbers.wings = {{}}\npools.rooms = {{ a.heal = 1, b.heal = 2, c.heal = 3 }}
                acts.cave = {{ map.jump_with = 'wings', start.gain.wings = {flights}, floors = [{{ times = 10, rooms = 'rooms' }}] }}"
            );
        project.write("g.spec.toml", spec);
        let metrics =
            "metrics = { drawn = 'sum(run.drawn over entry) / games', taken = 'sum(run.taken over entry) / games' }";
        let results =
            project.results(&format!("spec = 'g.spec.toml'\npolicies.p.kind = 'random'\nseeds.count = 300\n{metrics}"));
        assert_eq!(numbers(&results, "taken"), [10.0]);
        numbers(&results, "drawn")[0]
    };
    let [on_foot, flying] = [0, 10].map(offered);
    assert!((14.0..22.0).contains(&on_foot) && flying > 35.0, "{on_foot} {flying}");
}
