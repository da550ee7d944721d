//! Files that were stored with format 1. They are never regenerated: every later version has to read them as they are.

use serde_json::Value as Json;

use crate::project::{Project, numbers};

fn stored() -> Project {
    copy_of("format-1")
}

fn copy_of(fixtures: &str) -> Project {
    let (project, folder) = (Project::empty(), crate::project::repository("tests/fixtures").join(fixtures));
    for entry in walkdir::WalkDir::new(&folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        project
            .write(entry.path().strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    project
}

#[test]
fn a_manifest_and_its_spec_still_give_their_stored_results_and_take_over_their_folder() {
    let project = stored();
    let then: Json = serde_json::from_str(&project.read("stored/balance/results.json")).unwrap();
    let now = project.ashlab(&["run", "balance.toml", "--json", "--out", "stored"]).exits(0).json();
    for key in ["title", "dimensions", "metrics", "findings"] {
        assert_eq!(now[key], then[key]);
    }
}

#[test]
fn strategies_still_play_as_they_did() {
    for manifest in ["plain", "abstracted"] {
        let project = stored();
        let then: Json = serde_json::from_str(&project.read(&format!("stored/{manifest}/results.json"))).unwrap();
        let now = project.ashlab(&["run", &format!("{manifest}.toml"), "--json"]).exits(0).json();
        assert!(now["metrics"] == then["metrics"] && numbers(&now, "won.low")[0] > 0.0);
    }
}

#[cfg(feature = "network")]
#[test]
fn a_checkpoint_still_never_loses() {
    assert_eq!(
        numbers(&stored().ashlab(&["run", "network.toml", "--json"]).exits(0).json(), "best.achieved"),
        [0.0, 0.0]
    );
}

/// The results that were stored beside a manifest, and those that it gives today.
fn then_and_now(folder: &str, manifest: &str) -> [Json; 2] {
    let project = copy_of(&format!("format-1-any-game/{folder}"));
    let now = project.ashlab(&["run", &format!("{manifest}.toml"), "--json"]).exits(0).json();
    [serde_json::from_str(&project.read(&format!("{manifest}.results.json"))).unwrap(), now]
}

#[test]
fn games_of_every_genre_and_sums_still_give_their_stored_results() {
    let games = [("duel", "balance"), ("market", "balance"), ("party", "balance"), ("run", "runs")];
    let sums = ["cost-curve", "dice", "draws", "ratings"].map(|manifest| ("sums", manifest));
    for (folder, manifest) in games.into_iter().chain(sums) {
        let [then, now] = then_and_now(folder, manifest);
        for key in ["title", "dimensions", "metrics", "findings", "display"] {
            assert!(!then[key].is_null() && now[key] == then[key], "{key} of {folder}/{manifest}");
        }
    }
}

#[test]
fn stored_rule_tests_still_pass() {
    for genre in ["duel", "market", "party"] {
        copy_of(&format!("format-1-any-game/{genre}")).ashlab(&["test"]).exits(0);
    }
}

/// Their numbers may move, since `auto` may come to play better.
#[test]
fn manifests_that_auto_plays_still_give_every_stored_array() {
    for (folder, manifest) in [("run", "learnt"), ("audit", "game-audit")] {
        let [then, now] = then_and_now(folder, manifest);
        for (id, array) in then["metrics"].as_object().unwrap() {
            assert!(array["dims"].is_array() && now["metrics"][id]["dims"] == array["dims"], "{id} of {manifest}");
        }
    }
}
