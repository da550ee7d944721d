//! Files that were stored with format 1. They are never regenerated: every later version has to read them as they are.

use serde_json::Value as Json;

use crate::project::{Project, numbers};

fn stored() -> Project {
    let (project, folder) = (Project::empty(), crate::project::repository("tests/fixtures/format-1"));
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
