//! `ashlab tune SPEC`, and audits in `tune` and `diff`.

use serde_json::Value as Json;

use crate::planted::{fixes, pool};
use crate::project::{Project, finding_ids, numbers, values};

const QUICK: [&str; 4] = ["--set", "policies.auto.effort=0", "--set", "seeds.count=200"];

const GAME: &str = "format = 2\nkind = 'battle'\nplayer = { hp = 40, deck = { jab = 6, guard = 4 } }
card_fields.rarity = 'common'
enemies.ogre = { hp = 70, moves.club.damage = { from = 8, to = 14 } }
[cards]
jab = { cost = 1, text = 'Deal 5 damage.' }
guard = { cost = 1, text = 'Gain 5 Block.' }
cut = { cost = 1, text = 'Deal 7 damage. Gain 1 Block.' }
parry = { cost = 1, text = 'Deal 4 damage. Gain 4 Block.' }
lunge = { cost = 1, text = 'Deal 6 damage. Gain 2 Block.' }
bump = { cost = 1, text = 'Deal 5 damage. Gain 3 Block.' }
";

fn game(more: &str) -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", format!("{GAME}{more}"));
    project
}

fn tune(project: &Project, flags: &[&str], status: i32) -> Json {
    project.ashlab(&[&["tune", "g.spec.toml", "--json"], &QUICK[..], flags].concat()).exits(status).json()
}

fn paths(results: &Json) -> Vec<&str> {
    fixes(results).map(|fix| fix["path"].as_str().unwrap()).collect()
}

#[test]
fn spoilt_numbers_are_put_back_and_a_sound_game_is_left_alone() {
    let (pool, project) = (pool("battle", 16, 3, 1), Project::empty());
    project.write("g.spec.toml", &pool.spoilt);
    let results = tune(&project, &[], 0);
    assert_eq!((fixes(&results).count(), pool.undone(&results)), (3, 3), "{}", results["findings"]);
    project.write("g.spec.toml", &pool.sound);
    assert_eq!(values(&tune(&project, &[], 0), "patch.changes"), 0);
}

#[test]
fn a_card_that_beats_many_outright_is_blamed_and_they_are_not() {
    let project = game("edge = { cost = 1, text = 'Deal 7 damage. Gain 4 Block.' }");
    let results = project.ashlab(&[&["audit", "g.spec.toml", "--json"], &QUICK[..]].concat()).exits(0).json();
    assert_eq!((finding_ids(&results), &results["findings"][0]["at"]["card"]), (vec!["TOO_STRONG"], &"edge".into()));
}

#[test]
fn a_patch_is_written_into_the_text_and_keeps_the_game_as_hard() {
    let project = game("bomb = { cost = 1, text = 'Deal 40 damage. Exhaust.' }");
    let results = tune(&project, &["--apply"], 0);
    let to = &fixes(&results).find(|fix| fix["path"] == "cards.bomb.damage").unwrap()["to"];
    assert!(project.read("g.spec.toml").contains(&format!("'Deal {to} damage. Exhaust.'")) && to.as_i64() < Some(35));
    let [before, after] = ["before", "after"].map(|when| numbers(&results, &format!("patch.clear_{when}"))[0]);
    assert!((before - after).abs() < 0.1, "{before} {after}");
}

#[test]
fn an_upgrade_follows_its_card_however_it_is_written() {
    let ways = [
        "damage = 40, exhaust = true, upgraded.damage = 60",
        "text = 'Deal 40 (60) damage. Exhaust.'",
        "text = 'Deal 40 damage. Exhaust.', upgraded.text = 'Deal 60 damage. Exhaust.'",
    ];
    for rule in ways {
        let project = game(&format!("bomb = {{ cost = 1, {rule} }}"));
        let results = tune(&project, &["--apply"], 0);
        let fix = fixes(&results).find(|fix| fix["path"] == "cards.bomb.damage").unwrap();
        let [to, upgraded] = [&fix["to"], &fix["upgrades"][0]["to"]].map(|it| it.as_i64().unwrap());
        assert!((2 * upgraded - 3 * to).abs() <= 1, "{fix}");
        let patched = rule.replace("40", &to.to_string()).replace("60", &upgraded.to_string());
        assert!(project.read("g.spec.toml").contains(&patched), "{patched}");
    }
}

#[test]
fn a_band_is_met_by_easing_a_drawback_where_no_other_number_can() {
    let project = game("gamble = { rarity = 'rare', damage = '4 + 4', lose_hp = 2 }");
    let results = tune(&project, &["--set", "metrics.patch.bands={rare=[1,8]}"], 0);
    assert_eq!(paths(&results), ["cards.gamble.lose_hp"]);
    assert!(results["findings"][0]["message"].as_str().unwrap().contains("outside its band"));
}

#[test]
fn with_room_for_one_change_the_clear_rate_comes_first_and_then_the_narrower_band() {
    let project = game("nick = { rarity = 'rare', damage = 9 }\nscratch = { rarity = 'epic', damage = 9 }");
    let aims = ["--set", "metrics.patch.bands={rare=[-40,0],epic=[-1,0]}", "--set", "metrics.patch.max_changes=1"];
    assert!(paths(&tune(&project, &aims, 1))[0].starts_with("cards.scratch."));
    let harder = tune(&project, &[&aims[..], &["--set", "metrics.patch.clear_rate=0.5"]].concat(), 1);
    assert_eq!(paths(&harder), ["enemies.ogre.hp"]);
}

#[test]
fn where_no_enemy_can_make_up_for_a_band_a_starting_card_does_or_it_is_given_up() {
    let project = game("axe = { cost = 1, rarity = 'rare', damage = 14 }");
    project.edit("g.spec.toml", "hp = 40", "hp = 24").edit("g.spec.toml", "deck = { ", "deck = { axe = 2, ");
    let band = ["--set", "metrics.patch.bands={rare=[-9,0]}"];
    let flags = [&["tune", "g.spec.toml", "--json", "--set", "metrics.patch.lock=['ogre']"], &band[..], &QUICK[..]];
    let results = project.ashlab(&flags.concat()).json();
    assert!(paths(&results)[0].starts_with("cards.axe") && paths(&results).contains(&"cards.jab.damage"), "{results}");
    let [before, after] = ["before", "after"].map(|when| numbers(&results, &format!("patch.clear_{when}"))[0]);
    assert!((before - after).abs() < 0.1, "{before} {after}");
    let results = tune(&project, &[band, ["--set", "metrics.patch.lock=['ogre', 'jab', 'guard']"]].concat(), 1);
    assert!(paths(&results).iter().all(|path| !path.starts_with("cards.axe")), "{}", results["findings"]);
    assert!(results["findings"].to_string().contains("further than other changes can make up for"));
}

#[test]
fn a_runs_card_is_brought_into_its_band() {
    let floors = "[acts.cave]\nfloors = [{ times = 4, fight = ['ogre'], then.offer.from.rewards = 2 }]";
    let more = format!(
        "tap = {{ cost = 1, rarity = 'rare', damage = 3, block = 3 }}\n{floors}\n[pools.rewards]\nany.cards = 'true'"
    );
    let project = game(&more);
    project.edit("g.spec.toml", "hp = 40", "hp = 160");
    let results = tune(&project, &["--set", "metrics.patch.bands={rare=[2,8]}"], 0);
    let fix = fixes(&results).next().unwrap();
    assert!(paths(&results)[0].starts_with("cards.tap.") && fix["to"].as_i64() <= Some(6), "{fix}");
}

#[test]
fn a_starting_relic_that_is_too_strong_is_weighed_again_once_it_is_weakened() {
    let relic = |id: &str, block: i64| format!("{id}.on.turn_start.block = {block}\n");
    let relics = [("aegis", 9), ("bead", 1), ("charm", 1), ("drum", 1)].map(|(id, block)| relic(id, block)).concat();
    let run = "[pools.loot]\nany.cards = 'true'\n[pools.chest]\nany.statuses = ['bead', 'charm', 'drum']
        [acts.cave]\nstart.gain.aegis = 1\nfloors = [{ times = 3, fight = ['ogre'], then.offer.from = { loot = 2, chest = 1 } }]";
    let project = game(&format!("[statuses]\n{relics}{run}"));
    project.edit("g.spec.toml", "hp = 40", "hp = 160");
    let results = tune(&project, &[], 0);
    assert_eq!(paths(&results)[0], "statuses.aegis.on.turn_start.block", "{}", results["findings"]);
}

#[test]
#[ignore = "slow"]
fn a_designer_can_lock_a_card_give_a_rarity_its_band_and_set_the_clear_rate() {
    let project = game("bomb = { cost = 1, rarity = 'rare', text = 'Deal 40 damage. Exhaust.' }");
    let locked = tune(&project, &["--set", "metrics.patch.lock=['bomb']"], 1);
    assert_eq!((finding_ids(&locked), paths(&locked)), (vec!["UNMENDED"], vec![]));
    assert!(locked["findings"][0]["message"].as_str().unwrap().ends_with("It is locked."));
    project.edit("g-tune.toml", "# bands.rare = [2, 6]", "bands.rare = [5, 40]");
    assert_eq!(values(&tune(&project, &[], 0), "patch.changes"), 0);
    project.edit("g-tune.toml", "# clear_rate = 0.4", "clear_rate = 0.5");
    let harder = tune(&project, &[], 0);
    assert!(paths(&harder) == ["enemies.ogre.hp"] && (numbers(&harder, "patch.clear_after")[0] - 0.5).abs() < 0.1);
    for (flag, cause) in [("lock=['bom']", "did you mean `bomb`"), ("clear_rate=40", "from 0 to 1")] {
        project.ashlab(&["tune", "g.spec.toml", "--set", &format!("metrics.patch.{flag}")]).refuses(&[cause]);
    }
}

#[test]
fn a_card_that_nobody_takes_keeps_its_character() {
    let project = game("spark = { cost = 1, text = 'Deal 1 damage twice.' }");
    let flags = ["tune", "g.spec.toml", "--json", "--set", "policies.auto.effort=1", "--set", "seeds.count=100"];
    let results = project.ashlab(&flags).json();
    assert!(results["findings"].to_string().contains("spark is hardly ever taken"), "{}", results["findings"]);
    assert!(fixes(&results).count() < 2 && fixes(&results).all(|fix| fix["to"].as_i64() <= Some(4)));
}

#[test]
#[ignore = "slow"]
fn where_most_cards_go_untaken_none_of_them_is_called_dead() {
    let card = |nth: usize| {
        let (damage, block) = if nth < 4 { (9 + nth % 2, 4 - nth % 2) } else { (3, 1) };
        format!("c{nth} = {{ cost = 1, damage = {damage}, block = {block}, tags = ['t{nth}'] }}\n")
    };
    let head = "format = 2\nkind = 'battle'\nplayer = { hp = 60, deck = { jab = 6, guard = 4 } }
        enemies.ogre = { hp = 70, moves.club.damage = { from = 8, to = 14 } }
        [cards]\njab = { cost = 1, damage = 7 }\nguard = { cost = 1, block = 6 }\n";
    let project = Project::empty();
    project.write("g.spec.toml", format!("{head}{}", String::from_iter((0..10).map(card))));
    let flags = ["tune", "g.spec.toml", "--json", "--set", "policies.auto.effort=1", "--set", "seeds.count=200"];
    assert_eq!(values(&project.ashlab(&flags).exits(0).json(), "patch.changes"), 0);
}

#[test]
fn a_beaten_card_gets_the_change_that_makes_it_worth_playing() {
    let project = game("slow_cut = { cost = 4, damage = 7, block = 1 }");
    let results = tune(&project, &[], 0);
    let fix = fixes(&results).next().unwrap();
    assert_eq!((paths(&results), &fix["to"]), (vec!["cards.slow_cut.cost"], &1.into()));
}

#[test]
fn a_loop_is_broken_by_its_cost() {
    let project = game("spin = { cost = 0, text = 'Deal 1 damage. Draw a card.' }");
    project.ashlab(&["tune", "g.spec.toml", "--set", "metrics.patch.lock=[]", "--dry-run"]).exits(0);
    let flags = [&["tune", "g.spec.toml", "--json"], &QUICK[..]].concat();
    let results = project.ashlab(&flags).json();
    let is_the_loop = |finding: &&Json| finding["id"] == "INFINITE";
    let fix = &results["findings"].as_array().unwrap().iter().find(is_the_loop).unwrap()["fix"];
    assert_eq!((&fix["path"], &fix["to"]), (&"cards.spin.cost".into(), &1.into()));
}

const WORTH: &str = "format = 2\nspec = 'g.spec.toml'\nencounters.ogre = {}\nseeds.count = 100
    policies.auto = { kind = 'auto', effort = 0 }\nmetrics.worth.kind = 'worth'\n";

#[test]
fn an_audits_figure_can_be_a_goal() {
    let project = game("");
    let goal = "tune.goals = [\"worth.value[card = 'cut'] > 4\"]\ntune.vary.'cards.cut.damage' = [7, 9, 30]";
    project.write("m.toml", format!("{WORTH}{goal}"));
    assert_eq!(project.ashlab(&["tune", "m.toml", "--json"]).exits(0).json()["changes"][0]["new"], 30);
}

#[test]
fn a_diff_of_two_audits_is_a_test() {
    let project = game("");
    project.write("m.toml", WORTH).write("old.spec.toml", GAME);
    let moved = |damage: u32| {
        project.write("g.spec.toml", GAME.replace("Deal 7", &format!("Deal {damage}")));
        project.ashlab(&["diff", "old.spec.toml", "m.toml", "--json"]).exits(0).json()["experiments"][0]["moved"]
            .clone()
    };
    assert_eq!(moved(8), serde_json::json!([]));
    let moved = moved(30);
    assert!(
        moved[0]["cell"] == "card = cut" && moved.as_array().unwrap().iter().all(|it| it["p"].is_number()),
        "{moved}"
    );
}

#[test]
fn a_diff_does_not_compare_worths_that_were_weighed_against_different_foes() {
    let project = game("");
    project.write("m.toml", WORTH).write("old.spec.toml", GAME.replace("from = 8, to = 14", "from = 1, to = 3"));
    let diff = project.ashlab(&["diff", "old.spec.toml", "m.toml", "--json"]).exits(0).json();
    assert_eq!(diff["experiments"][0]["moved"], serde_json::json!([]));
    assert!(diff["notes"].to_string().contains("scaled the foes differently"), "{diff}");
}

#[test]
fn without_relearning_a_search_for_goals_learns_once_and_keeps_that() {
    let project = game("");
    let manifest = "format = 2\nspec = 'g.spec.toml'\npolicies.auto = { kind = 'auto', effort = 1, relearn = false }
        seeds.count = 40\nmetrics.win.kind = 'wilson'\ntune.goals = ['win.value < 0.5']";
    let bytes = |values: &str| {
        project.write("m.toml", format!("{manifest}\ntune.vary.'enemies.ogre.hp' = {values}"));
        project.ashlab(&["tune", "m.toml"]).exits(0);
        project.path("out/.cache").read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>()
    };
    let (one, more) = (bytes("[300]"), bytes("[71, 72, 73, 290]"));
    assert!(one > 10_000 && more < one * 3 / 2, "{one} {more}");
}
