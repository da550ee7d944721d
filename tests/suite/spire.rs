use serde_json::Value as Json;

use crate::project::{Project, numbers, repository, values};

#[test]
fn all_36_figures_agree_with_the_independent_simulator() {
    let results = Project::from("spire").ashlab(&["run", "starter.toml", "--json"]).exits(0).json();
    let seeds = results["seeds"].as_f64().unwrap();
    let index = |dimension: &str, label: &str| {
        results["dimensions"][dimension].as_array().unwrap().iter().position(|known| known == label).unwrap()
    };
    let mut checked = 0;
    for line in std::fs::read_to_string(repository("tests/fixtures/spire-reference.csv")).unwrap().lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let ours = |metric: &str| {
            values(&results, metric)[index("policy", cells[1])][index("encounter", cells[0])].as_f64().unwrap()
        };
        for (column, metric) in [(2, "win"), (4, "hp_lost"), (6, "turns")] {
            let [theirs, their_error] = [column, column + 1].map(|column| cells[column].parse::<f64>().unwrap());
            let mean = ours(&format!("{metric}.value"));
            let sd = if metric == "win" { (mean * (1.0 - mean)).sqrt() } else { ours(&format!("{metric}.sd")) };
            assert!(
                (mean - theirs).abs() <= 4.0 * their_error.hypot(sd / seeds.sqrt()),
                "{line}: our {metric} is {mean}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 36);
}

#[test]
fn every_shipped_card_and_status_has_a_passing_rule_test() {
    let ran = crate::project::ashlab(&repository(""), &["test", "experiments", "templates"]).exits(0);
    assert!(ran.out.ends_with(" 0 failed\n") && !ran.out.contains("no test of"), "{}", ran.out);
}

#[test]
fn a_rule_test_that_fails_says_what_happened() {
    let project = Project::from("spire");
    project.edit("spire.spec.toml", "cost = 2, damage = 8", "cost = 2, damage = 9");
    project.edit("spire.spec.toml", "[statuses]", "untested = { cost = 1 }\n[statuses]");
    let out = project.ashlab(&["test"]).exits(1).out;
    assert!(
        ["FAILED bash ", "`enemy.hp` is 32, not 33", "plays bash", "covers cards.untested"]
            .iter()
            .all(|part| out.contains(part)),
        "{out}"
    );
}

fn flagged<'a>(results: &'a Json, id: &str) -> Vec<&'a str> {
    let findings = results["findings"].as_array().unwrap().iter().filter(|finding| finding["id"] == id);
    findings.map(|finding| finding["at"]["candidate"].as_str().unwrap()).collect()
}

#[test]
fn the_pricing_report_finds_planted_cards() {
    let project = Project::from("spire");
    let planted = "bargain = { type = 'attack', cost = 0, damage = 15 }\ndud = { type = 'skill', cost = 2, lose_hp = 2 }\n[statuses]";
    project.edit("spire.spec.toml", "[statuses]", planted);
    let only = "candidate=none,strike,iron_wave,cleave,clash,bargain,dud";
    let results =
        project.ashlab(&["run", "pricing.toml", "--json", "--only", only, "--set", "seeds.count=200"]).exits(0).json();
    assert_eq!((flagged(&results, "TOO_STRONG"), flagged(&results, "TOO_WEAK")), (vec!["bargain"], vec!["dud"]));
    assert!(values(&results, "fair")[5].as_array().unwrap().iter().all(|cost| cost.as_i64().unwrap() >= 2));
}

#[test]
fn a_rollout_policy_values_what_a_ranking_scores_as_nothing() {
    let flags = [
        "run",
        "lookahead.toml",
        "--json",
        "--only",
        "candidate=none,deadly_poison,demon_form",
        "--set",
        "seeds.count=40",
    ];
    let results = Project::from("spire").ashlab(&flags).exits(0).json();
    let (low, high) = (numbers(&results, "worth.low"), numbers(&results, "worth.high"));
    for card in [1, 2] {
        assert!(low[2 * card] < 0.0 && low[2 * card + 1] > high[2 * card].max(2.0), "{low:?} {high:?}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_sketches_run_as_written() {
    let project = Project::from("spire");
    let before = project.ashlab(&["run", "starter.toml", "--json", "--set", "seeds.count=500"]).exits(0).json();
    project.write("spire.spec.toml", std::fs::read(repository("../shared/spire/sketch.spec.toml")).unwrap());
    let after = project.ashlab(&["run", "starter.toml", "--json", "--set", "seeds.count=500"]).exits(0).json();
    assert_eq!(before["metrics"], after["metrics"]);
    project.write("sketch.toml", std::fs::read(repository("../shared/spire/pricing-sketch.toml")).unwrap());
    assert_eq!(values(&project.ashlab(&["run", "sketch.toml", "--json"]).exits(0).json(), "printed")[1], 2);
}
