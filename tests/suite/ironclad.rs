//! The Ironclad's game, against an independent simulator.

use serde_json::Value as Json;

use crate::project::{Project, numbers, repository};
use crate::reference_rows::{ACT_1, IRONCLAD, Reference, Row, cases};

const FIGURES: [(&str, &str); 4] =
    [("win", "won"), ("hp_left", "if(won, player.hp, 0)"), ("turns", "turns"), ("cards_played", "played")];

/// Three cards that are free in the game. One mixed deck in six has one.
const AS_THE_REFERENCE: &str = r#", 'cards.rage.cost' = 1, 'cards.trip.cost' = 1, 'cards."infernal_blade+".cost' = 1"#;

fn run(manifest: &str, flags: &[&str]) -> Json {
    let project = Project::empty();
    project.write("m.toml", format!("format = 2\n{manifest}"));
    let root = repository("").ancestors().last().unwrap().to_str().unwrap().to_owned();
    project.ashlab(&[&["run", "m.toml", "--json", "--no-cache", "--root", &root], flags].concat()).exits(0).json()
}

fn number(row: &Row, key: &str) -> f64 {
    row[key].parse().unwrap()
}

/// How many rows there are, and how many of them are out by more than 4 standard errors in any figure.
fn rows_and_misses(reference: &Reference, tables: &[&str], settings: &str, seeds: u64) -> (usize, usize) {
    let seeds = std::env::var("REFERENCE_SEEDS").map_or(seeds, |seeds| seeds.parse().unwrap());
    let metrics =
        FIGURES.map(|(id, formula)| format!("metrics.{id} = {{ kind = 'mean', of = '{formula}' }}\n")).concat();
    let head = reference.files(&repository(""), &["spec", "policies", "encounters"]) + &metrics;
    let (mut all, mut misses) = (0, Vec::new());
    for (encounter, rows) in reference.by_encounter(&repository(""), tables) {
        let manifest = format!("{head}seeds = {{ from = 1, count = {seeds} }}\n{}", cases(&rows, settings));
        let results = run(&manifest, &["--only", &format!("encounter={encounter}")]);
        for (index, row) in rows.iter().enumerate() {
            let gaps = FIGURES.iter().filter_map(|(id, _)| {
                let [mean, spread] = ["value", "sd"].map(|part| numbers(&results, &format!("{id}.{part}"))[index]);
                let (theirs, their_error) = (number(row, id), number(row, &format!("{id}_se")));
                // Where our seeds saw no spread, theirs tells what it is.
                let variance = spread.powi(2).max(their_error.powi(2) * number(row, "fights"));
                let errors = (mean - theirs) / (variance / seeds as f64 + their_error.powi(2)).sqrt();
                (errors.abs() > 4.0).then(|| format!("{id} {mean:.3} for {theirs:.3} ({errors:+.1})"))
            });
            let (gaps, level) = (Vec::from_iter(gaps).join(", "), row.get("ascension").map_or("0", String::as_str));
            misses.extend((!gaps.is_empty()).then(|| format!("{} at {level} against {encounter}: {gaps}", row["id"])));
            all += 1;
        }
    }
    println!("{} of {all} rows miss\n{}", misses.len(), misses.join("\n"));
    (all, misses.len())
}

#[test]
#[ignore = "needs ../shared"]
fn the_first_act_as_it_was_released_agrees_in_nineteen_rows_of_twenty() {
    let (all, misses) = rows_and_misses(&ACT_1, &["cards", "encounters", "relics", "mixed"], "", 4000);
    assert!(all > 250 && misses * 20 <= all);
}

#[test]
#[ignore = "slow"]
fn at_the_references_costs_encounters_relics_and_mixed_decks_agree_in_nineteen_rows_of_twenty() {
    let (all, misses) = rows_and_misses(&IRONCLAD, &["encounters", "relics", "mixed"], AS_THE_REFERENCE, 4000);
    assert!(all > 650 && misses * 20 <= all);
}

#[test]
#[ignore = "slow"]
fn at_the_references_costs_cards_and_potions_agree_in_nineteen_rows_of_twenty() {
    let (all, misses) = rows_and_misses(&IRONCLAD, &["cards", "potions"], AS_THE_REFERENCE, 4000);
    assert!(all > 500 && misses * 20 <= all);
}

/// A scene of odds.csv: the floors of its last act, and what keeps the run from straying.
const SCENES: [(&str, &str, &str); 6] = [
    (
        "walk",
        "",
        "'keywords.neow' = {}, 'keywords.hallway' = {}, 'keywords.elite_fight' = {}, 'keywords.campfire' = {}, 'keywords.merchant' = {}, 'keywords.chest' = {}, \
         'pools.unknown_rooms' = { any = {} }, 'pools.exordium_bosses' = { any.set.hp = 0 }",
    ),
    (
        "unknown",
        "[{ times = 6, roll = 'rooms' }]",
        "'pools.rooms.unknown.odds' = 1000000000, 'keywords.hallway' = {}, 'keywords.merchant' = {}, 'keywords.chest' = {}, 'pools.events' = { any = {} }",
    ),
    (
        "rewards",
        "[{ set.rare_luck = -5 }, { times = 3, then = [{ repeat = 2, use.hallway = true }, { use.elite_fight = true }] }]",
        "'pools.hallways' = { any = {} }, 'pools.elites' = { any = {} }",
    ),
    ("chest", "[{ use.chest = true }]", "'keywords.hallway' = {}"),
    ("shop", "[{ set.rare_luck = -5, use.merchant = true }]", "'keywords.hallway' = {}"),
    (
        "prices",
        "[{ set = { rare_luck = -5, gold = 5000 }, use.merchant = true, then.set.gold = '5000 - gold' }]",
        "'keywords.merchant.offer.from.services' = 0",
    ),
];

#[test]
fn rooms_rewards_chests_and_shops_come_at_the_references_odds() {
    const SEEDS: f64 = 10_000.0;
    /// The map is laid by another method, and a shop redraws a card that it has twice.
    const SLACK: f64 = 0.02;
    let (odds, mut misses) = (IRONCLAD.table(&repository(""), "odds"), Vec::new());
    // Relics do nothing, but for one that writes a counter which the run reads. The belt is never full.
    let relics: toml::Table =
        std::fs::read_to_string(repository("experiments/ironclad/relics.part.toml")).unwrap().parse().unwrap();
    let idle = relics["statuses"]
        .as_table()
        .unwrap()
        .keys()
        .filter(|id| *id != "bottled_flame")
        .map(|id| format!("'statuses.{id}' = {{}}, "));
    let idle = String::from_iter(
        idle.chain(["common", "uncommon", "rare"].map(|tier| format!("'pools.potions.{tier}.if' = 'true', "))),
    );
    for (scene, floors, settings) in SCENES {
        let acts = if floors.is_empty() {
            String::new()
        } else {
            format!(
                "'acts.exordium' = {{ floors = [{{}}] }}, 'acts.city' = {{ floors = [{{}}] }}, 'acts.beyond' = {{ floors = {floors} }}, "
            )
        };
        let policy = if scene == "walk" { "kind = 'random'" } else { "rules = [], choose = [{ prefer = 'price' }]" };
        let manifest = format!(
            "{}seeds.count = {SEEDS}\npolicies.p = {{ {policy} }}\nknobs.scene.cases.only.set = {{ {acts}{idle}{settings} }}
            knobs.ascension = {{ path = 'params.ascension', set = [0, 20] }}
            metrics = {{ drawn = 'run.drawn / games', taken = 'run.taken / games', gold = {{ kind = 'mean', of = 'gold' }} }}",
            IRONCLAD.files(&repository(""), &["spec"])
        );
        let results = run(&manifest, &[]);
        let entries = results["dimensions"]["entry"].as_array().unwrap();
        let counts = numbers(&results, if scene == "walk" { "taken" } else { "drawn" });
        for row in odds.iter().filter(|row| row["scene"] == scene) {
            let (level, thing) = (usize::from(row["ascension"] == "20"), &row["thing"]);
            let is_counted = |entry: &str| entry == thing || thing.ends_with('.') && entry.starts_with(thing);
            let counted =
                entries.iter().zip(&counts[level * entries.len()..]).filter(|(id, _)| is_counted(id.as_str().unwrap()));
            let ours = if thing == "gold" {
                numbers(&results, "gold.value")[level]
            } else {
                counted.map(|(_, count)| count).sum()
            };
            let (theirs, error) =
                (number(row, "mean"), number(row, "mean_se") * (1.0 + number(row, "games") / SEEDS).sqrt());
            if (ours - theirs).abs() > 4.0 * error + SLACK * theirs {
                misses.push(format!("{scene} at {}: {thing} {ours:.3} for {theirs:.3}", row["ascension"]));
            }
        }
    }
    assert!(odds.len() > 80 && misses.is_empty(), "{misses:#?}");
}

#[test]
fn every_card_relic_potion_and_enemy_has_a_rule_test_that_passes() {
    let ran = Project::from("ironclad").ashlab(&["test"]).exits(0);
    assert!(!(ran.out + &ran.err).contains("no test"));
}
