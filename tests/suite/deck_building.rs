//! How `auto` builds a deck, and how it goes on from what it has learnt.

use serde_json::Value as Json;

use crate::project::{Project, numbers, values};

const HEAD: &str = "format = 2\nkind = 'battle'\n";
const QUICK: &str = "policies.auto = { kind = 'auto', effort = 1 }\n";
const SCORE: &str = "metrics.score = 'mean((wins + ties / 2) / games over seat)'\n";

/// A broom does nothing but clear out the rocks, and only then does a hand reach a farm.
const MARKET: &str = "rules = { seats = 2, energy = 0, score = ['3 * copies.farm'], on.fight_start.draw = 5 }
    player.deck = { penny = 4, rock = 8 }\ncard_fields = { price = 0, worth = 0 }
    numbers = { buys.each_turn = 1, coins.each_turn = 0 }\nzones.in_play = {}
    zones.supply = { shared = true, stacked = true, cards = { crown = 30, farm = 30, broom = 4, gong = 4 } }
    abilities.play = { if = \"card.type == 'action'\", to = 'in_play' }
    abilities.buy = { from = 'supply', pay = { buys = 1, coins = 'card.price' }, do.move = { from = 'this', to = 'discard' } }
    phases.turn = ['refill', { decide = 'play' }, { gain.coins = 'sum(hand.worth over hand)' }, { decide = 'buy' },
        { move = { from = 'in_play', pick = 'all', to = 'discard' } }, 'discard', 'draw', { if = 'turn >= 14 and not goes_first', end = 'score' }]
    cards.penny.worth = 1\ncards.rock = {}\ncards.crown = { price = 3, worth = 2 }\ncards.farm.price = 7
    cards.gong = { type = 'action', price = 3, block = 1 }
    cards.broom = { type = 'action', price = 1, move = { from = 'hand', pick = 'any', count = 4, to = 'gone' } }";

#[test]
fn it_thins_its_deck_in_a_market_and_lists_that_plan() {
    let project = Project::empty();
    project.write("g.spec.toml", format!("{HEAD}{MARKET}"));
    let results = project.results(&format!(
        "spec = 'g.spec.toml'\nseeds.count = 200\n{QUICK}{SCORE}metrics.plans.kind = 'plans'
        policies.money = {{ rules = [{{ verb = 'buy', list = 'buy' }}], lists.buy = ['farm', 'crown'] }}
        match = {{ policies = ['auto'], opponents = ['money'] }}"
    ));
    assert!(numbers(&results, "score")[0] > 0.8, "{:?}", numbers(&results, "score"));
    let decks = values(&results, "plans.deck").to_string();
    let best = decks.split('"').nth(1).unwrap().to_lowercase();
    assert!(best.contains("broom") && best.contains("farm") && !best.contains("rock ×"), "{decks}");
}

#[test]
fn it_has_plans_for_wares_that_play_at_random_seldom_affords() {
    let project = Project::empty();
    project.write("g.spec.toml", crate::planted::game("market", "", 1).spec);
    let results =
        project.results(&format!("spec = 'g.spec.toml'\nseeds.count = 1\n{QUICK}metrics.plans.kind = 'plans'"));
    assert_eq!(values(&results, "plans.core").as_array().unwrap().len(), 9, "{}", results["metrics"]);
}

#[test]
#[ignore = "slow"]
fn it_drafts_a_set_from_packs_that_are_passed_and_the_same_on_any_threads() {
    let spec = "rules = { seats = 2, energy = 0, draw = 0, score = ['copies.plum.plate + 9 * (copies.pie.plate // 3) - copies.bone.plate'] }
        player.hp = 1\nzones = { pack.seen_by = 'owner', passed.seen_by = 'owner', plate = {} }\ncards = { plum = {}, pie = {}, bone = {} }
        phases.setup = ['pack', 'pack', 'pack', 'pack', { end = 'score' }]
        phases.pack = [{ repeat = 3, generate.to = 'pack' }, 'pick', 'pick', { move = { from = 'pack', pick = 'all', to = 'gone' } }]
        phases.pick = [{ move = { from = 'pack', to = 'plate' } }, { move = { from = 'pack', pick = 'all', to = 'passed', to_side = 'left' } },
            { move = { from = 'passed', pick = 'all', to = 'pack' } }]";
    let project = Project::empty();
    project.write("g.spec.toml", format!("{HEAD}{spec}")).write(
        "m.toml",
        format!(
            "format = 2\nspec = 'g.spec.toml'\nseeds.count = 300\n{QUICK}{SCORE}match = {{ policies = ['auto'], opponents = ['careless'] }}
            policies.careless = {{ kind = 'auto', effort = 1, picks = 'random' }}"
        ),
    );
    let [one, three] = ["1", "3"]
        .map(|jobs| project.ashlab(&["run", "m.toml", "--json", "--no-cache", "--jobs", jobs]).exits(0).json());
    assert!(numbers(&one, "score")[0] > 0.8, "{:?}", numbers(&one, "score"));
    assert_eq!(one["metrics"], three["metrics"]);
}

const RUN: &str = "rules = { draw = 5, energy = 2 }\nplayer = { hp = 30, deck.jab = 4 }
    acts.a.floors = [{ times = 2, offer = { from.gifts = 3, skip = true } }, { fight = ['rat'] }, { fight = ['ogre'] }]
    cards = { jab = { cost = 1, damage = 4 }, club = { cost = 1, damage = 6 }, ward = { cost = 1, block = 4 }, maul = { cost = 2, damage = 1 } }
    pools.gifts.any.cards = \"card.id != 'jab'\"\nenemies = { rat = { hp = 14, moves.bite.damage = 3 }, ogre = { hp = 60, moves.slam.damage = 5 } }";
const OF_A_RUN: &str = "format = 2\nseeds.count = 100\npolicies.auto.kind = 'auto'
    metrics = { hp = { kind = 'mean', of = 'player.hp' }, mauls = \"run.picked[card = 'maul'] / games\" }\n";

#[test]
fn a_refit_takes_up_a_card_that_it_shunned_whatever_the_cache_holds() {
    let project = Project::empty();
    let (spec, buffed) = (format!("{HEAD}{RUN}"), format!("{HEAD}{}", RUN.replace("damage = 1 }", "damage = 30 }")));
    project.write("old.spec.toml", spec).write("new.spec.toml", buffed);
    project.write("old.toml", format!("spec = 'old.spec.toml'\n{OF_A_RUN}"));
    project.write("new.toml", format!("spec = 'new.spec.toml'\nlearn_from = 'old.spec.toml'\n{OF_A_RUN}"));
    let run = |words: &[&str]| project.ashlab(&[&["run", "--json"], words].concat()).exits(0).json();

    let from_nothing = run(&["old.toml", "--set", "cards.maul.damage=30", "--no-cache"]);
    assert!(numbers(&run(&["old.toml"]), "mauls")[0] < 0.05);
    assert!(numbers(&from_nothing, "mauls")[0] > 0.95);
    assert_eq!(from_nothing["metrics"], run(&["old.toml", "--set", "cards.maul.damage=30"])["metrics"]);
    assert_eq!(from_nothing["metrics"], run(&["new.toml"])["metrics"]);
}

fn run_of(spec: &str, body: &str) -> Json {
    let project = Project::empty();
    project.write("g.spec.toml", format!("{HEAD}{spec}"));
    project.results(&format!("spec = 'g.spec.toml'\nseeds.count = 100\n{QUICK}{body}"))
}

#[test]
fn it_drafts_a_card_that_only_draws_and_has_to_be_played_first() {
    let spec = "rules = { draw = 3, energy = 2 }\nplayer = { hp = 60, deck = { jab = 6, smash = 2 } }
        cards = { jab = { cost = 1, damage = 2 }, smash = { cost = 1, damage = 20 }, scout = { cost = 0, draw = 5 }, poke = { cost = 1, damage = 8 } }
        pools.gifts.any.cards = \"card.id in ['scout', 'poke']\"\nenemies.ogre = { hp = 150, moves.club.damage = 5 }
        acts.a.floors = [{ offer.from.gifts = 2 }, { fight = ['ogre'] }]";
    assert_eq!(numbers(&run_of(spec, "metrics.picked = 'run.picked'"), "picked"), [0.0, 0.0, 100.0, 0.0]);
}

#[test]
fn a_plans_core_has_the_card_that_is_nothing_alone_before_those_that_are_good_anyway() {
    let spec = "rules = { draw = 4, energy = 3 }\nplayer = { hp = 40, deck = { jab = 5 } }\nnumbers.heat = {}
        enemies.ogre = { hp = 220, moves.club.damage = 8 }\npools.gifts.any.cards = \"card.id != 'jab'\"
        acts.a.floors = [{ times = 3, offer.from.gifts = 2 }, { fight = ['ogre'] }]\n[cards]
        jab = { cost = 1, damage = 6 }\nflare = { cost = 1, damage = '4 * heat' }\nscorch = { cost = 1, damage = '5 * heat' }
        furnace = { cost = 0, gain.heat = 4 }\naxe = { cost = 1, damage = 16, gain.heat = 1 }\nmaul = { cost = 1, damage = 17, gain.heat = 1 }
        pike = { cost = 1, damage = 15, gain.heat = 1 }\nclub = { cost = 1, damage = 18, gain.heat = 1 }\nwall = { cost = 1, block = 5 }";
    let cores = values(&run_of(spec, "metrics.plans.kind = 'plans'"), "plans.core").to_string();
    assert!(cores.contains("furnace"), "{cores}");
}

#[test]
#[ignore = "slow"]
fn a_card_that_brings_down_a_bosss_first_form_is_worth_the_more_for_it() {
    let fight = "rules = { draw = 3, energy = 2 }\nplayer = { hp = 50, deck.jab = 6 }
        cards = { jab = { cost = 1, damage = 5 }, club = { cost = 1, damage = 30 }, poke = { cost = 1, damage = 6 }, tap = { cost = 1, damage = 4 } }
        statuses.undying.on.death = { remove = 'undying', set.hp = 'self.max_hp' }
        enemies.lich = { hp = 55, statuses.undying = 1, moves.bolt.damage = { from = 8, to = 14 } }";
    let run = "pools.gifts.any.cards = \"card.id != 'jab'\"
        acts.a.floors = [{ times = 2, offer.from.gifts = 1 }, { fight = ['lich'] }]";
    for (run, encounter) in [(run, ""), ("", "encounters.lich.enemies = ['lich']")] {
        let results = run_of(&format!("{fight}\n{run}"), &format!("metrics.worth.kind = 'worth'\n{encounter}"));
        let worths = numbers(&results, "worth.value");
        assert!(matches!(worths[..], [_, club, poke, tap] if club > 10.0 && poke < 2.0 && tap < 2.0), "{worths:?}");
    }
}

#[test]
fn a_game_with_no_deck_to_build_has_no_plans() {
    let body = "spec = 'spire.spec.toml'\nencounters.e.enemies = ['gremlin_nob']\nmetrics.plans.kind = 'plans'";
    Project::from("spire").attempt(&format!("{body}\n{QUICK}")).exits(0).says(&["no deck is built in this game"]);
}
