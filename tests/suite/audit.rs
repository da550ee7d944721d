//! `ashlab audit`. The benchmark `audit_faults` plants many more faults, at full effort.

use serde_json::Value as Json;

use crate::planted::{GENRES, faults, game};
use crate::project::{Project, finding_ids, numbers, repository, values};

pub const QUICK: [&str; 7] =
    ["audit", "g.spec.toml", "--json", "--set", "policies.auto.effort=1", "--set", "seeds.count=200"];

pub fn audit(spec: &str, flags: &[&str]) -> (Project, Json) {
    let project = Project::empty();
    let results = project.write("g.spec.toml", spec).ashlab(&[&QUICK[..], flags].concat()).exits(0).json();
    (project, results)
}

/// One method alone, on a game that needs no encounters.
pub fn measure(spec: &str, kind: &str, games: u64) -> (Project, Json) {
    let project = Project::empty();
    let player = "policies.auto = { kind = 'auto', effort = 1 }";
    let manifest = format!(
        "spec = 'g.spec.toml'\n{player}\nseeds = {{ from = 1, count = {games} }}\nmetrics.{kind}.kind = '{kind}'"
    );
    let results = project.write("g.spec.toml", spec).results(&manifest);
    (project, results)
}

#[test]
#[ignore = "slow"]
fn a_fault_planted_in_a_battle_is_found_with_a_replay() {
    for fault in faults("battle") {
        let game = game("battle", fault, 2);
        let (_, results) = audit(&game.spec, &[]);
        let finding = game.finding(&results).unwrap_or_else(|| panic!("no {fault} in {}", results["findings"]));
        assert!(results["replays"].as_array().unwrap().iter().any(|replay| replay["finding"] == finding["rank"]));
    }
}

#[test]
#[ignore = "slow"]
fn a_sound_game_raises_no_finding() {
    for genre in GENRES {
        let (_, results) = audit(&game(genre, "", 1).spec, &["--set", "seeds.count=60"]);
        assert!(finding_ids(&results).is_empty(), "{}", results["findings"]);
        assert!(numbers(&results, "worth.value").iter().any(|worth| worth.is_finite()), "{}", results["findings"]);
    }
}

#[test]
#[ignore = "slow"]
fn a_broken_pair_is_named_as_a_pair_in_a_run_and_in_a_market() {
    // Over 200 games the market's pair is so near the line that the luck of the learning decides.
    for (genre, games) in [("run", 200), ("market", 600)] {
        let game = game(genre, "BROKEN_PAIR", 2);
        let (_, results) = measure(&game.spec, "combos", games);
        assert!(game.finding(&results).is_some(), "{genre}: {}", results["findings"]);
    }
}

#[test]
#[ignore = "slow"]
fn a_better_seat_is_found() {
    let game = game("duel", "SEAT_EDGE", 1);
    assert!(game.finding(&audit(&game.spec, &[]).1).is_some());
}

#[test]
fn the_suggested_number_clears_its_finding_and_the_report_leads_with_it() {
    let game = game("battle", "TOO_STRONG", 1);
    let (project, results) = audit(&game.spec, &[]);
    let finding = game.finding(&results).unwrap();
    assert_eq!(finding["rank"], 1);
    let report = project.read("out/g-audit/report.md");
    assert!(report.find("What to change").unwrap() < report.find(finding["fix"]["flag"].as_str().unwrap()).unwrap());
    assert!(report.find("is too strong").unwrap() < report.find("What each card is worth").unwrap());
    let command = results["replays"][0]["command"].as_str().unwrap().replace(['\'', '"'], "");
    project.ashlab(&Vec::from_iter(command.split(' ').skip(1))).exits(0).says(&["Turn 1", "Without it"]);
    let mend = format!("{}={}", finding["fix"]["path"].as_str().unwrap(), finding["fix"]["to"]);
    assert!(game.finding(&audit(&game.spec, &["--set", &mend]).1).is_none());
}

#[test]
fn a_game_that_is_always_lost_says_so() {
    let (_, results) = audit(
        &game("battle", "TOO_STRONG", 1)
            .spec
            .replace("hp = 70, deck", "hp = 1, deck")
            .replace("block = 3", "block = 0"),
        &[],
    );
    assert_eq!(finding_ids(&results), ["TOO_HARD"]);
}

#[test]
fn an_edited_manifest_is_kept_and_a_stranger_is_not_replaced() {
    let (project, _) = audit(&game("battle", "", 1).spec, &["--set", "seeds.count=8"]);
    project.edit("g-audit.toml", "a balance review", "my review");
    assert!(project.ashlab(&QUICK).exits(0).json()["title"].as_str().unwrap().ends_with("my review"));
    project.write("g-audit.toml", "format = 2").ashlab(&QUICK).refuses(&["exists already"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_manual_says_how_far_the_stored_audit_agrees_with_strong_players() {
    let read = |path: &str| std::fs::read_to_string(repository(path)).unwrap();
    let results: Json = serde_json::from_str(&read("out/ironclad-audit/results.json")).unwrap();
    let agreement = agreement(&results, "worth.early", &read("../shared/spire/act1/expert-picks.csv"), "preference");
    assert!(read("docs/performance.md").contains(&format!("| {agreement:.2} for seed 0")), "{agreement}");
}

#[test]
#[ignore = "slow"]
fn a_card_that_every_draft_takes_is_too_strong_among_unlike_cards_and_a_useless_one_is_not_its_partner() {
    let spec = "format = 2\nkind = 'battle'\nplayer = { hp = 50, deck = { jab = 5, duck = 5 } }
        enemies.shark = { hp = 60, moves.bite.damage = { from = 10, to = 16 } }\n[cards]
        jab = { cost = 1, damage = 6 }\nduck = { cost = 1, block = 5 }\nwall = { cost = 2, block = 12 }
        wind = { cost = 0, energy = 1, draw = 1 }\nhook = { cost = 2, damage = 11, draw = 1 }
        poke = { cost = 1, damage = 3, draw = 1 }\nshot = { cost = 1, damage = 5, target = 'all' }
        cannon = { cost = 1, damage = 30 }\npolish = { cost = 3, block = 1 }";
    let (_, results) = audit(spec, &[]);
    let findings = results["findings"].as_array().unwrap();
    let strong = findings.iter().filter(|finding| finding["id"] == "TOO_STRONG");
    assert_eq!(Vec::from_iter(strong.map(|finding| &finding["at"]["card"])), ["cannon"], "{findings:?}");
    assert!(findings.iter().any(|finding| finding["id"] == "TOO_WEAK" && finding["at"]["card"] == "polish"));
    assert!(!findings.iter().any(|finding| finding["at"]["pair"] == "cannon & polish"));
}

#[test]
#[ignore = "slow"]
fn a_crowded_market_is_played_a_part_at_a_time_and_a_card_that_nobody_can_buy_is_worth_nothing() {
    let piles = String::from_iter((0..10).map(|nth| format!("x{nth} = 8, ")));
    let cards = String::from_iter(
        (0..10).map(|nth| format!("cards.x{nth} = {{ price = 4, gain.coins = 2, tags = ['t{nth}'] }}\n")),
    );
    let spec = game("market", "", 1).spec.replace("cards = { c0", &format!("cards = {{ {piles}crown = 8, c0"))
        + &cards
        + "cards.crown = { price = 99, gain.coins = 3 }";
    let (project, results) = measure(&spec, "worth", 600);
    let at = |card: &str| results["dimensions"]["card"].as_array().unwrap().iter().position(|it| it == card).unwrap();
    let verdicts = values(&results, "worth.verdict");
    assert_eq!(verdicts[at("orchard")], "not judged");
    // A player sees what is on sale, so the games with it and without may differ by chance.
    let [low, high] = ["worth.low", "worth.high"].map(|end| values(&results, end)[at("crown")].as_f64().unwrap());
    assert!(low < 0.0 && 0.0 < high && (low + high).abs() / 2.0 < 0.05, "{low} to {high}");
    assert!(values(&results, "worth.picked")[at("crown")].is_null());
    assert!(project.read("out/m/report.md").contains("each game had 10 of them on sale"));
}

#[test]
#[ignore = "slow"]
fn a_broken_card_is_too_strong_though_the_deck_starts_with_it() {
    let spec = std::fs::read_to_string(repository("templates/new/game.spec.toml")).unwrap();
    let (_, results) = audit(&spec, &["--set", "cards.hex.apply.poison=100"]);
    let strong = results["findings"].as_array().unwrap().iter().filter(|finding| finding["id"] == "TOO_STRONG");
    // Ambush is the starter's own fault.
    assert_eq!(Vec::from_iter(strong.map(|finding| &finding["at"]["card"])), ["hex", "ambush"]);
}

#[test]
#[ignore = "slow"]
fn the_only_attack_of_a_deck_is_not_judged() {
    let spec = "format = 2\nkind = 'battle'\nplayer = { hp = 50, deck = { jab = 2, duck = 5 } }
        enemies.shark = { hp = 40, moves.bite.damage = { from = 8, to = 16 } }\n[cards]
        jab = { cost = 1, damage = 8 }\nduck = { cost = 1, block = 5 }\nwall = { cost = 2, block = 10 }
        dodge = { cost = 0, block = 2 }\nbrace = { cost = 1, block = 4, draw = 1 }";
    let (project, results) = audit(spec, &[]);
    assert!(!results["findings"].as_array().unwrap().iter().any(|finding| finding["at"]["card"] == "jab"));
    assert!(project.read("out/g-audit/report.md").contains("hardly ever wins without them: jab."));
}

/// Spearman's rank correlation of a metric over cards with a column of a sheet, whose first column has their ids.
fn agreement(results: &Json, metric: &str, sheet: &str, column: &str) -> f64 {
    let (cards, worths) = (results["dimensions"]["card"].as_array().unwrap(), &results["metrics"][metric]["values"]);
    let pair = |row: csv::Result<std::collections::HashMap<String, String>>| {
        let row = row.unwrap();
        let worth = &worths[cards.iter().position(|card| *card == *row["card"]).unwrap()];
        [worth.as_f64().unwrap(), row[column].parse().unwrap()]
    };
    let pairs: Vec<[f64; 2]> = csv::Reader::from_reader(sheet.as_bytes()).deserialize().map(pair).collect();
    let rank = |pair: &[f64; 2], side: usize| pairs.iter().filter(|other| other[side] < pair[side]).count() as f64;
    let squares: f64 = pairs.iter().map(|pair| (rank(pair, 0) - rank(pair, 1)).powi(2)).sum();
    let count = pairs.len() as f64;
    1.0 - 6.0 * squares / (count * (count * count - 1.0))
}
