//! Games on which an audit once said something false, or missed what a player would see at once.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value as Json;

use crate::audit::{QUICK, audit, measure};
use crate::project::{Project, finding_ids, values};

const FEW: [&str; 2] = ["--set", "seeds.count=60"];

/// A small fight with some more cards, and whatever follows them.
fn fight(troll_hp: i64, more: &str) -> String {
    format!(
        "format = 2\nkind = 'battle'\nrules = {{ turn_limit = 15, draw = 4, energy = 2 }}
        player = {{ hp = 50, deck = {{ jab = 4, duck = 4 }} }}
        enemies.troll = {{ hp = {troll_hp}, moves.club.damage = {{ from = 7, to = 11 }} }}\n[cards]
        jab = {{ cost = 1, damage = 6 }}\nduck = {{ cost = 1, block = 5 }}\nchop = {{ cost = 2, damage = 15 }}
        fend = {{ cost = 1, damage = 4, block = 3 }}\nflick = {{ cost = 1, damage = 4, hits = 2 }}\n{more}"
    )
}

fn of_card<'a>(results: &'a Json, metric: &str, card: &str) -> &'a Json {
    &values(results, metric)
        [results["dimensions"]["card"].as_array().unwrap().iter().position(|it| it == card).unwrap()]
}

fn first<'a>(results: &'a Json, id: &str) -> &'a Json {
    let findings = results["findings"].as_array().unwrap();
    findings.iter().find(|finding| finding["id"] == id).unwrap_or_else(|| panic!("no {id} in {findings:?}"))
}

#[test]
fn advice_weakens_the_outlier_and_no_other_card_gets_a_cost_that_was_not_played() {
    let run = "club = { cost = 1, damage = 8 }\nbomb = { cost = 1, damage = 40 }\n[pools.loot]\nany.cards = \"card.id != 'jab' and card.id != 'duck'\"
        [acts.cave]\nfloors = [{ times = 3, fight = ['troll'], then = { heal = 20, offer.from.loot = 2 } }]";
    let (_, results) = audit(&fight(50, run), &[]);
    let fix = &results["findings"][0]["fix"];
    assert_eq!(fix["path"], "cards.bomb.damage", "{}", results["findings"]);
    assert!((8..25).contains(&fix["to"].as_i64().unwrap()), "{fix}");
    assert!(!results["findings"].as_array().unwrap().iter().any(|finding| finding["at"]["card"] == "club"));
    assert!(of_card(&results, "worth.fair", "club").is_null() && of_card(&results, "worth.best", "club").is_null());
}

#[test]
fn a_boss_is_a_spike_only_beside_other_bosses_or_as_a_wall() {
    let spikes = |bites: &[i64]| {
        let boss = |bite| {
            format!(
                "[enemies.b{bite}]\nhp = 30\nmoves.bite.damage = {bite}\n[pools.bosses.b{bite}]\nfight = ['b{bite}']\n"
            )
        };
        let acts = "[acts]\ncave.floors = [{ times = 3, fight = ['troll'], then.heal = 50 }, { roll = 'bosses', then.heal = 50 }]
            peak.floors = [{ fight = ['troll'] }]";
        let (_, results) = measure(&fight(10, &(String::from_iter(bites.iter().map(boss)) + acts)), "difficulty", 200);
        let spikes = results["findings"].as_array().unwrap().iter().filter(|finding| finding["id"] == "SPIKE");
        Vec::from_iter(spikes.map(|finding| finding["at"]["fight"].as_str().unwrap().to_owned()))
    };
    assert!(spikes(&[15]).is_empty() && spikes(&[14, 15]).is_empty());
    assert_eq!(spikes(&[3, 15]), ["b15"]);
    assert_eq!(spikes(&[70]), ["b70"]);
}

#[test]
fn a_card_that_a_fight_can_also_conjure_keeps_the_worth_that_it_has_in_a_deck() {
    let run = "bomb = { cost = 1, damage = 40 }\nwish = { cost = 2, offer.from.wishes = 1 }
        [pools]\nloot.any.cards = \"card.id in ['bomb', 'wish', 'chop', 'fend']\"\nwishes.any = { cards = \"card.id == 'bomb'\", to = 'hand' }
        [acts.cave]\nfloors = [{ offer.from.loot = 2 }, { fight = ['troll'] }]";
    let (_, results) = measure(&fight(50, run), "worth", 60);
    assert!(of_card(&results, "worth.value", "bomb").as_f64().unwrap() > 5.0, "{}", results["metrics"]["worth.value"]);
    assert!(!results["findings"].to_string().contains("TOO_WEAK"), "{}", results["findings"]);
}

#[test]
fn more_harm_to_oneself_does_not_beat_less() {
    let cards =
        "nick = { target = 'self', damage = 1, energy = 1 }\ngash = { target = 'self', damage = 5, energy = 1 }";
    let (_, results) = audit(&fight(40, cards), &FEW);
    assert!(!results["findings"].to_string().contains("nick is beaten"), "{}", results["findings"]);
}

#[test]
fn loops_that_double_or_roll_and_triggers_that_never_end_are_found() {
    let statuses = "[statuses]\nrot.on.turn_start.lose_hp = 'stacks'\necho.on.block_gained.block = 1";
    let rules = [
        "draw = 1, apply.rot = 'max(1, target.status.rot)'",
        "draw = 1, block = 'max(1, self.block)'",
        "draw = 1, then = { if = 'd6 > 3', damage = 1 }",
        "cost = 1, gain.echo = 1",
    ];
    for rule in rules {
        let flags = ["--set", "seeds.count=8", "--set", "policies.auto.effort=0"];
        let (_, results) = audit(&fight(40, &format!("surge = {{ {rule} }}\n{statuses}")), &flags);
        assert_eq!(first(&results, "INFINITE")["at"]["card"], "surge", "{rule}");
    }
}

#[test]
fn three_cards_and_many_copies_are_combos_and_unrelated_cards_are_not() {
    let cards = "sun = { cost = 1, damage = 7, gain.day = 1 }\nmoon = { cost = 1, block = 6, gain.night = 1 }
        star = { cost = 1, damage = 'if(self.day > 0 and self.night > 0, 100, 7)' }
        swarm = { cost = 1, damage = 'if(copies.swarm >= 3, 50, 7)' }\n[numbers]\nday = {}\nnight = {}";
    let (_, results) = audit(&fight(50, cards), &[]);
    let sets = results["findings"].as_array().unwrap().iter().filter_map(|finding| finding["at"]["pair"].as_str());
    assert_eq!(Vec::from_iter(sets), ["swarm & swarm", "sun & moon & star"]);
    assert!(["sun, moon", "moon, sun"].contains(&of_card(&results, "worth.partners", "star").as_str().unwrap()));
    let mut gains = crate::project::numbers(&results, "combos.drill");
    gains.sort_by(f64::total_cmp);
    assert!(gains[gains.len() / 2].abs() < 1.5, "{gains:?}");
}

#[test]
fn identical_cards_get_the_same_worth_though_the_deck_starts_with_one() {
    let spec = fight(40, "shove = { cost = 1, damage = 8, block = 4 }\nnudge = { cost = 1, damage = 8, block = 4 }");
    let (_, results) = audit(&spec.replace("duck = 4 }", "duck = 4, shove = 2 }"), &FEW);
    for metric in ["worth.value", "worth.verdict"] {
        assert_eq!(of_card(&results, metric, "shove"), of_card(&results, metric, "nudge"));
    }
    assert!(of_card(&results, "worth.value", "nudge").as_f64() > of_card(&results, "worth.value", "jab").as_f64());
}

#[test]
fn a_game_that_is_too_easy_or_too_hard_is_weighed_against_scaled_foes() {
    let easy = fight(25, "[statuses]\ncrown.on.fight_start.plain_damage = 19")
        .replace("hp = 50,", "hp = 50, statuses.crown = 1,");
    let (_, results) = audit(&easy, &FEW);
    assert!(first(&results, "TOO_EASY")["message"].as_str().unwrap().contains("Without crown"));
    assert!(values(&results, "relics.value")[0].as_f64() > Some(3.0));
    let (_, results) = audit(&fight(250, ""), &FEW);
    assert!(finding_ids(&results)[0] == "TOO_HARD" && of_card(&results, "worth.value", "chop").is_number());
}

#[test]
fn a_card_that_ends_the_fight_stands_out_where_block_would_have_saved_nearly_all() {
    let spec = fight(60, "bomb = { cost = 2, damage = 70, exhaust = true }").replace("hp = 50,", "hp = 300,");
    let (project, results) = measure(&spec, "worth", 200);
    assert_eq!(of_card(&results, "worth.verdict", "bomb"), "too strong", "{}", values(&results, "worth.value"));
    assert!(values(&results, "worth.foe_damage").as_i64() > Some(100) && !finding_ids(&results).contains(&"TOO_EASY"));
    assert!(project.read("out/m/report.md").contains("too little to save"));
}

#[test]
fn a_card_that_can_be_built_round_is_worth_more_early_in_a_run() {
    let more = "flint = { cost = 1, damage = 5, gain.spark = 2 }\nblaze = { cost = 1, damage = '3 + 9 * self.spark' }
        [numbers.spark]\n[pools.rewards]\nany.cards = 'true'
        [acts.cave]\nfloors = [{ times = 4, fight = ['troll'], then.offer.from.rewards = 2 }]";
    let (project, spec) = (Project::empty(), fight(70, more).replace("hp = 50,", "hp = 160,"));
    let results = project.write("g.spec.toml", spec).results(
        "spec = 'g.spec.toml'\nseeds.count = 200\npolicies.auto = { kind = 'auto', effort = 0 }\nmetrics.worth.kind = 'worth'",
    );
    let of = |card: &str| {
        ["value", "early", "best"].map(|it| of_card(&results, &format!("worth.{it}"), card).as_f64().unwrap_or(0.0))
    };
    let ([usual, early, best], [plain, plain_early, _]) = (of("blaze"), of("chop"));
    assert!(usual + 2.0 < early && early < best, "{usual} {early} {best}");
    assert!((plain - plain_early).abs() < 2.0, "{plain} {plain_early}");
}

#[test]
#[ignore = "slow"]
fn a_card_that_only_feeds_a_broken_one_gets_no_number_of_its_own() {
    let manifest = "spec = 'g.spec.toml'\nseeds.count = 400\npolicies.auto = { kind = 'auto', effort = 1 }\nmetrics.worth.kind = 'worth'";
    let encounters = String::from_iter((0..4).map(|nth| format!("\nencounters.e{nth}.enemies = ['e{nth}']")));
    let (project, game) = (Project::empty(), crate::planted::game("battle", "BROKEN_PAIR", 201));
    let results = project.write("g.spec.toml", game.spec).results(&format!("{manifest}{encounters}"));
    let about =
        |card: &str| results["findings"].as_array().unwrap().iter().find(|it| it["at"]["card"] == card).unwrap();
    assert!(about("c7")["fix"].is_object() && about("c6")["fix"].is_null(), "{}", results["findings"]);
    assert!(about("c6")["message"].to_string().contains("beside the change to c7"));
}

#[test]
fn an_enemy_that_a_kept_manifest_leaves_out_is_named() {
    let flags = ["--set", "seeds.count=8", "--set", "policies.auto.effort=0"];
    let (project, _) = audit(&fight(40, ""), &flags);
    let spec =
        fight(40, "[enemies.dragon]\nhp = 400\nmoves.burn.damage = 40").replace("enemies.troll", "[enemies]\ntroll");
    let results = project.write("g.spec.toml", spec).ashlab(&[&QUICK[..], &flags].concat()).exits(0).json();
    assert!(first(&results, "NOT_PLAYED")["message"].as_str().unwrap().contains("dragon"));
}

#[test]
#[ignore = "slow"]
fn a_drafted_card_is_judged() {
    let spec = "format = 2\nkind = 'battle'\nrules = { seats = 2, energy = 2, draw = 2, turn_limit = 30 }\nplayer.hp = 30
        phases.setup = [{ repeat = 6, offer.from.draft = 3 }, 'fight_start']\npools.draft.any = { cards = 'true', to = 'draw' }\n[cards]
        jab = { cost = 1, damage = 3 }\npoke = { cost = 1, damage = 2, block = 1 }\nslam = { cost = 2, damage = 6 }
        fend = { cost = 2, damage = 4, block = 3 }\nbomb = { cost = 2, damage = 15 }";
    assert_eq!(first(&audit(spec, &[]).1, "TOO_STRONG")["at"]["card"], "bomb");
}

#[test]
#[ignore = "slow"]
fn wares_that_stand_in_for_each_other_are_judged_and_timeouts_are_found() {
    let market = crate::planted::game("market", "", 1).spec;
    let spec = market.replace("cards = { c0", "cards = { chest = 8, coffer = 8, c0")
        + "cards.chest = { price = 2, gain.coins = 6 }\ncards.coffer = { price = 2, gain.coins = 7 }";
    let (_, results) = measure(&spec, "worth", 600);
    for card in ["chest", "coffer"] {
        assert_eq!(of_card(&results, "worth.verdict", card), "too strong", "{}", values(&results, "worth.value"));
    }
    let (_, results) = audit(&market, &["--set", "rules.turn_limit=4", "--set", "policies.auto.effort=0"]);
    assert!(finding_ids(&results).contains(&"TIMEOUTS"));
}

#[test]
#[ignore = "slow"]
fn a_ware_that_does_nothing_is_raised_to_its_peers_and_no_further() {
    let game = crate::planted::game("market", "TOO_WEAK", 2);
    let (_, results) = measure(&game.spec, "worth", 1000);
    assert_eq!(game.finding(&results).unwrap_or(&Json::Null)["fix"]["to"], 2, "{}", results["findings"]);
}

#[test]
#[ignore = "slow"]
fn a_ware_gets_its_nerf_though_a_player_who_has_not_learnt_that_would_buy_too_many() {
    let game = crate::planted::game("market", "TOO_STRONG", 1);
    let (_, results) = measure(&game.spec, "worth", 600);
    let fix = &game.finding(&results).unwrap_or(&Json::Null)["fix"];
    assert!(fix["path"].to_string().contains("gain.coins") && fix["to"] == 2, "{}", results["findings"]);
}

#[test]
fn a_naive_player_plays_its_money_before_it_buys() {
    let flags = [&FEW[..], &["--set", "policies.auto.effort=0"]].concat();
    let (_, results) = audit(&crate::planted::game("market", "", 1).spec, &flags);
    assert!(finding_ids(&results).is_empty(), "{}", results["findings"]);
}

#[test]
#[ignore = "slow"]
fn a_card_of_a_run_that_is_worse_than_none_is_too_weak() {
    let game = crate::planted::game("run", "TOO_WEAK", 1);
    // It costs only 1 HP a fight, and fewer games than the usual can leave its verdict open.
    let (_, results) = audit(&game.spec, &["--set", "seeds.count=1000"]);
    assert!(game.finding(&results).is_some(), "{}", values(&results, "worth.value"));
}

#[test]
#[ignore = "slow"]
fn a_buy_order_has_the_cards_of_its_way() {
    let (_, results) = audit(&crate::planted::game("market", "ONE_WAY_TO_PLAY", 1).spec, &[]);
    let way = results["dimensions"]["way"].as_array().unwrap().iter().position(|it| it == "draw").unwrap();
    let order = values(&results, "ways.cards")[way].as_str().unwrap();
    // The later half of the cards draw.
    assert!((4..9).any(|nth| order.contains(&format!("c{nth}"))), "{order}");
}

#[test]
fn a_game_with_no_card_to_choose_is_refused_before_any_learning_and_a_first_look_is_never_sure() {
    let dealt = "format = 2\nkind = 'battle'\nrules.seats = 2\nplayer.hp = 5\ncards.jab.damage = 1\nrules.on.turn_start.create.hand.jab = 1";
    let project = Project::empty();
    let first_look = |spec: &str| {
        _ = std::fs::remove_file(project.path("g-audit.toml"));
        let flags = ["audit", "g.spec.toml", "--set", "policies.auto.effort=1", "--set", "seeds.count=8"];
        project.write("g.spec.toml", spec).ashlab(&flags).exits(0).err
    };
    assert!(first_look(dealt).contains("  CANNOT_JUDGE: "));
    let said = first_look(&fight(40, "surge = { draw = 1, damage = 1 }"));
    assert!(said.contains("  INFINITE: ") && !said.contains("sure"), "{said}");
}

#[test]
fn a_stopped_audit_leaves_a_partial_report_and_goes_on_without_playing_a_game_twice() {
    let (whole, stopped) = (Project::empty(), Project::empty());
    let arguments = Vec::from_iter(QUICK.into_iter().filter(|word| *word != "--json"));
    let played = |project: &Project| {
        project.ashlab(&arguments).exits(0);
        serde_json::from_str::<Json>(&project.read("out/g-audit/run.json")).unwrap()["played"].as_u64().unwrap()
    };
    let all = played(whole.write("g.spec.toml", fight(50, "")));
    let mut command = Command::new(env!("CARGO_BIN_EXE_ashlab"));
    command.current_dir(stopped.write("g.spec.toml", fight(50, "")).path("")).args(&arguments);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stderr.take().unwrap())
        .lines()
        .find(|line| line.as_ref().unwrap().contains("a partial"))
        .unwrap()
        .unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(stopped.read("out/g-audit/report.md").contains("This report is partial"));
    assert!(played(&stopped) < all && played(&stopped) == 0);
    assert_eq!(stopped.read("out/g-audit/results.json"), whole.read("out/g-audit/results.json"));
}

#[test]
fn a_broken_card_does_not_hide_among_the_few_that_are_worth_taking_beside_it() {
    let weak = (0..9).map(|nth| format!("w{nth} = {{ cost = 1, damage = 5, tags = ['t{nth}'] }}\n"));
    let spec = format!(
        "format = 2\nkind = 'battle'\nplayer = {{ hp = 84, deck = {{ jab = 5, duck = 4 }} }}
        enemies.brute = {{ hp = 48, moves.hit.damage = {{ from = 9, to = 15 }} }}\n[cards]
        jab = {{ cost = 1, damage = 6 }}\nduck = {{ cost = 1, block = 5 }}\nwall = {{ cost = 2, block = 13 }}
        fort = {{ cost = 1, block = 10 }}\nkraken = {{ cost = 1, damage = 30, draw = 1 }}\n{}",
        String::from_iter(weak)
    );
    let (_, results) = audit(&spec, &[]);
    assert_eq!(of_card(&results, "worth.verdict", "kraken"), "too strong", "{}", values(&results, "worth.value"));
}

#[test]
fn a_card_is_not_called_weak_for_a_status_that_has_no_rule_yet() {
    let verdict = |more: &str| {
        let stub = "cards.singe = { cost = 1, apply.burn = 9 }\nstatuses.burn.debuff = true\n";
        let spec = crate::planted::game("battle", "", 1).spec + stub + more;
        of_card(&audit(&spec, &["--set", "policies.auto.effort=0"]).1, "worth.verdict", "singe").clone()
    };
    assert_eq!(verdict(""), "not judged");
    assert_eq!(verdict("cards.fan = { cost = 1, damage = '7 + min(target.status.burn, 1)' }"), "too weak");
}

#[test]
fn two_cards_that_do_the_same_meet_the_same_draws_whatever_they_are_called() {
    let run = "club = { cost = 1, damage = 8, tags = ['wood'] }\nmace = { cost = 1, damage = 8, tags = ['iron'] }
        [pools.loot]\nany.cards = \"card.id != 'club' and card.id != 'mace'\"\n[pools.never]\nany.cards = 'true'
        [acts.cave]\nfloors = [{ times = 3, fight = ['troll'], then.offer.from.loot = 2 }, { offer.from.never = 1 }]";
    let (_, results) = audit(&fight(50, run), &["--set", "policies.auto.effort=0"]);
    let [club, mace] = ["club", "mace"].map(|card| of_card(&results, "worth.value", card).as_f64().unwrap());
    assert!(club == mace && club > 1.0, "{club} {mace}");
}

#[test]
fn a_relic_that_a_run_gives_at_its_start_is_weighed() {
    let run = "[statuses]\nflask.on.fight_end.heal = 5\n[pools.loot]\nany.cards = 'true'
        [acts.cave]\nstart.gain.flask = 1\nfloors = [{ times = 3, fight = ['troll'], then.offer.from.loot = 2 }]";
    let (_, results) = audit(&fight(30, run), &["--set", "policies.auto.effort=0"]);
    assert_eq!(results["dimensions"]["relic"], serde_json::json!(["flask"]));
    assert!(values(&results, "relics.value")[0].as_f64() > Some(2.0), "{}", values(&results, "relics.value"));
}
