//! `ashlab tune`.

use serde_json::{Value as Json, json};

use crate::project::{ASH, Project, ashlab, numbers, repository};

const BAND: &str = "[metrics]\nrate = { kind = 'win_rate' }\nmean = 'sum(rate over encounter) // size(encounter)'
band = 'max(mean over policy) - min(mean over policy)'\n";

fn tune(project: &Project, body: &str, flags: &[&str]) -> crate::project::Ran {
    project.write("m.toml", format!("format = 2\n{body}")).ashlab(&[&["tune", "m.toml"], flags].concat())
}

#[test]
#[ignore = "slow"]
fn it_narrows_the_ash_decks_band_on_fresh_seeds() {
    let tuned = ashlab(&repository(""), &["tune", "experiments/tuning/narrow-band.toml", "--json", "--root", "."])
        .exits(0)
        .json();
    assert_eq!(tuned["method"], "CMA-ES");
    assert!(tuned["before"]["metrics"]["band"]["max"].as_f64().unwrap() > 600.0);

    let changes = tuned["changes"].as_array().unwrap().iter();
    let mut flags: Vec<String> =
        changes.map(|change| format!("--set={}={}", change["path"].as_str().unwrap(), change["new"])).collect();
    flags.extend(["run", "m.toml", "--json"].map(String::from));
    flags.rotate_right(3);
    let project = Project::from("book");
    project.write("m.toml", format!("format = 2\n{ASH}seeds = {{ from = 1_000_000, count = 4000 }}\n{BAND}"));
    let results = project.ashlab(&flags.iter().map(String::as_str).collect::<Vec<_>>()).exits(0).json();
    assert!(numbers(&results, "band")[0] < 300.0);
    assert!(numbers(&results, "mean").iter().all(|mean| (200.0..=800.0).contains(mean)));
}

#[test]
#[ignore = "slow"]
fn on_a_small_grid_it_finds_the_best_that_is_sure_with_a_tenth_of_the_fights() {
    let levers =
        [("strike.damage", 6, 4, 10), ("heavy.damage", 14, 9, 15), ("jab.damage", 3, 2, 5), ("heavy.cost", 2, 2, 3)];
    let knobs = levers.iter().enumerate().map(|(index, (path, _, from, to))| {
        format!("knobs.k{index} = {{ path = 'cards.{path}', set = {{ from = {from}, to = {to} }} }}\n")
    });
    let distance =
        levers.iter().enumerate().map(|(index, (_, now, from, to))| format!("abs(k{index} - {now}) / {}", to - from));
    let goal = "band < 300 and all(200 <= mean <= 800 over policy)";
    let body = format!(
        "{ASH}seeds = {{ from = 401, count = 500 }}\ntune.goals = '{goal}'\n{}{BAND}",
        knobs.collect::<String>()
    );
    let project = Project::from("book");
    let tuned = tune(&project, &body, &["--json"]).exits(0).json();
    let (distance, found) = (distance.collect::<Vec<_>>().join(" + "), tuned["distance"].as_f64().unwrap());
    let with_room = "band < 220 and all(240 <= mean <= 760 over policy)";
    let whole = project.results(&format!(
        "{body}best = 'min({distance} where {goal} over k0, k1, k2, k3)'
        nearer = 'count({distance} < {found} - 0.001 and {with_room} over k0, k1, k2, k3)'"
    ));
    // Of the nearer points that meet the goal with room for their intervals, each has to have failed on fresh seeds.
    assert!(tuned["method"] == "grid" && found >= numbers(&whole, "best")[0], "{tuned}");
    assert!(numbers(&whole, "nearer")[0] <= tuned["rejected"].as_f64().unwrap(), "{tuned}");
    assert!(10 * tuned["fights"].as_u64().unwrap() < whole["fights"].as_u64().unwrap(), "{tuned}");
    assert_eq!(tune(&project, &body, &["--json", "--jobs", "1"]).json(), tuned);
}

#[test]
fn one_long_range_is_bisected() {
    let body = "spec = 'ash.spec.toml'\ntune = { goals = 'params.reward_gold * params.reward_gold >= 500_000', vary.params.reward_gold = { from = 0, to = 9000 } }";
    let tuned = tune(&Project::from("book"), body, &["--json"]).exits(0).json();
    assert_eq!((&tuned["method"], &tuned["changes"][0]["new"]), (&json!("bisection"), &json!(708)));
    assert!(tuned["points"].as_u64().unwrap() < 40);
}

#[test]
fn apply_changes_the_numbers_and_no_other_byte() {
    let body = "spec = 'ash.spec.toml'\ntune.goals = ['params.reward_gold >= 12', \"card.block[card = 'jab'] == 2\", \"card.damage[card = 'heavy'] < 10\"]
tune.vary = { 'params.reward_gold' = [11, 12, 13], cards.jab.block = [1, 2], cards.heavy.damage = [8, 9] }";
    let project = Project::from("book");
    let saved = format!("\u{feff}{}", project.read("ash.spec.toml").replace('\n', "\r\n"));
    project.write("ash.spec.toml", &saved);
    std::fs::remove_file(project.path("ash.test.toml")).unwrap();
    assert!(tune(&project, body, &[]).exits(0).out.contains("+reward_gold = 12 # no rule"));
    assert_eq!(project.read("ash.spec.toml"), saved);
    tune(&project, body, &["--apply"]).exits(0);
    let wanted = saved
        .replace("gold = 10", "gold = 12")
        .replace("damage = 14", "damage = 9")
        .replace("damage = 3 }", "damage = 3, block = 2 }");
    assert_eq!(project.read("ash.spec.toml"), wanted);
    assert!(tune(&project, body, &[]).exits(0).out.contains("as the game stands"));
}

#[test]
fn goals_out_of_reach_give_the_closest_point_and_the_goal_that_fails() {
    let body = format!(
        "{ASH}seeds = {{ count = 200 }}\nthresholds.HARD.fail_if = 'mean < 990'\ntune = {{ goals = ['HARD', 'band < 999'], vary.cards.strike.damage = [5, 7] }}\n{BAND}"
    );
    let project = Project::from("book");
    let saved = project.read("ash.spec.toml");
    let said = tune(&project, &body, &["--apply"]).exits(1).out;
    assert!(
        said.contains("damage = 7")
            && said.contains("not met: HARD, worst at policy = ")
            && !said.contains("not met: band"),
        "{said}"
    );
    assert_eq!(project.read("ash.spec.toml"), saved);
}

#[test]
fn what_cannot_be_tuned_is_refused() {
    let project = Project::from("book");
    for (table, parts) in [
        ("goals = 'true', vary.cards.strik.damage = [1]", ["m.toml:3", "did you mean `strike`"]),
        ("goals = 'true', vary.player.hp = [1]", ["m.toml:3", "not a plain number"]),
        ("goals = '1 + 1', vary.cards.jab.cost = [1]", ["m.toml:3", "a condition"]),
        ("goals = 'true', vary.cards.jab.cost = ['x']", ["m.toml:3", "a number"]),
        ("vary.cards.jab.cost = [1]", ["m.toml", "no goal"]),
        ("goals = 'true'", ["m.toml", "numbers to vary"]),
    ] {
        tune(&project, &format!("spec = 'ash.spec.toml'\ntune = {{ {table} }}"), &[]).refuses(&parts);
    }
}

#[test]
fn one_key_repeats_an_experiment_and_finds_its_flips() {
    let sweep = "knobs.damage = { path = 'cards.heavy.damage', set = [6, 14, 22] }";
    let thresholds =
        "[thresholds]\nWEAK.warn_if = 'max(mean over policy) < 500'\nEDGE.warn_if = 'band[damage = 14] == 703'";
    let body = format!("{ASH}seeds = {{ from = 401, count = 16 }}\n{sweep}\n{BAND}{thresholds}");
    let project = Project::from("book");
    let fine = project.results(&body.replace("[6, 14, 22]", "{ from = 6, to = 22 }"));
    let weak = fine["findings"].as_array().unwrap().iter().filter(|finding| finding["id"] == "WEAK");
    let last_weak = weak.map(|finding| finding["at"]["damage"].as_i64().unwrap()).max().unwrap();

    let results = project.results(&format!("robustness = true\n{body}"));
    let robustness = &results["robustness"];
    let survives = |id: &str| {
        robustness["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["id"] == id)
            .map(|finding| finding["survives"].clone())
    };
    assert_eq!((survives("WEAK"), survives("EDGE")), (Some(Json::Bool(true)), Some(Json::Bool(false))));
    assert_eq!(robustness["repeats"].as_array().unwrap().len(), 5);
    assert_eq!(
        robustness["flips"],
        json!([{ "id": "WEAK", "knob": "damage", "at": {}, "quiet_at": last_weak + 1, "fires_at": last_weak }])
    );
    let best_at_six = numbers(&results, "mean")[..6].iter().copied().fold(0.0, f64::max);
    assert_eq!(
        (&robustness["limits"][0]["limit"], &robustness["limits"][0]["flips_at"]),
        (&json!(500.0), &json!(best_at_six))
    );
    assert!(
        crate::project::finding_ids(&results).contains(&"FRAGILE")
            && project.read("out/m/report.md").contains("Which findings survive")
    );
}

#[cfg(unix)]
#[test]
#[ignore = "slow"]
fn the_tutorials_commands_lead_to_a_tuned_game() {
    let tutorial = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let script: String = tutorial.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let (project, programs) = (Project::empty(), std::path::Path::new(env!("CARGO_BIN_EXE_ashlab")).parent().unwrap());
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let ran = std::process::Command::new("sh")
        .args(["-ec", &script])
        .env("PATH", path)
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()));
    assert_ne!(project.read("game.spec.toml"), project.read("before.spec.toml"));
    assert!(String::from_utf8_lossy(&ran.stdout).contains("TOO_STRONG: Ambush"));
    assert!(project.ashlab(&["tune", "balance.toml"]).exits(0).out.contains("as the game stands"));
}
