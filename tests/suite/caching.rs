//! The cache, and runs that are cut short.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::Value as Json;

use crate::project::{ASH, Dice, Project};

const CELLS: u64 = 6 * 8;

fn project(seeds: u64) -> Project {
    let project = Project::from("book");
    project.write("m.toml", format!("format = 2\n{ASH}seeds = {{ from = 1, count = {seeds} }}\nreports.'r.md' = 'r.tera'
        knobs.k = {{ path = 'cards.heavy.damage', set = [14, 12] }}\n[metrics]\nwon = 'wins'
        q = {{ kind = 'quantiles', of = 'dealt' }}\nhp = {{ kind = 'paired', of = 'player.hp / turns', along = 'k', over = 'encounter' }}\n"));
    project.write("r.tera", "{{ title }}");
    project
}

/// Runs with the cache, checks that against a run without, and gives the fights that it played.
#[track_caller]
fn played(project: &Project) -> u64 {
    project.ashlab(&["run", "m.toml"]).exits(0);
    project.ashlab(&["run", "m.toml", "--no-cache", "--out", "clean"]).exits(0);
    assert!(project.files("out") == project.files("clean") && !project.path("clean/.cache").exists());
    serde_json::from_str::<Json>(&project.read("out/m/run.json")).unwrap()["played"].as_u64().unwrap()
}

fn segments(project: &Project) -> Vec<PathBuf> {
    let files = project.path("out/.cache").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "shards")).collect()
}

#[test]
fn only_what_is_new_is_played() {
    let project = project(300);
    assert_eq!(played(&project), 2 * CELLS * 300);
    for (file, old, new, fights) in [
        ("r.tera", "title", "seeds", 0),
        ("m.toml", "won = 'wins'", "won = 'wins + losses'\nrate.kind = 'wilson'", 0),
        ("m.toml", "q = {", "# q = {", 0),
        ("ash.spec.toml", "[cards]", "# a comment\n[cards]", 0),
        ("m.toml", "count = 300", "count = 450", 2 * CELLS * 150),
        // A paired difference needs its baseline played again beside it.
        ("m.toml", "[14, 12]", "[14, 9, 12]", 2 * CELLS * 450),
        ("m.toml", "hp = {", "# hp = {", 0),
        ("m.toml", "[14, 9, 12]", "[10, 14, 9, 12]", CELLS * 450),
        ("ash.encounters.toml", "= 50", "= 51", 4 * 6 * 450),
        ("ash.policies.toml", "[\"card.slot\"]", "[\"card.cost\"]", 4 * 8 * 450),
        ("ash.spec.toml", "block = 5", "block = 6", 4 * CELLS * 450),
        ("m.toml", "from = 1,", "from = 2,", 4 * CELLS * 450),
        ("m.toml", "rate.kind = 'wilson'", "used = 'usage.played'", 4 * CELLS * 450),
    ] {
        assert_eq!(played(project.edit(file, old, new)), fights, "after `{new}`");
    }
    assert!(project.ashlab(&["cache"]).exits(0).out.contains("in 9 files from this version"));
    project.write("out/.cache/0.0.1-old.shards", "old").write("out/.cache/notes.txt", "mine");
    assert!(project.ashlab(&["cache", "--prune"]).exits(0).out.starts_with("removed 3 B in 1 files"));
    project.ashlab(&["cache", "--prune", "0"]).exits(0);
    assert!(segments(&project).is_empty() && project.path("out/.cache/notes.txt").exists());
}

#[test]
fn what_is_still_used_outlasts_newer_files_and_no_draft_crowds_it_out() {
    let project = project(300);
    played(&project);
    let [used] = &segments(&project)[..] else { panic!("one run leaves one file") };
    let ago = |hours: u64| SystemTime::now() - Duration::from_secs(3600 * hours);
    let mebibyte_beside_it = |ending: &str| {
        let file = File::create(used.with_extension(ending)).unwrap();
        file.set_len(1 << 20).map(|()| file).unwrap()
    };
    File::options().write(true).open(used).unwrap().set_modified(ago(2)).unwrap();
    mebibyte_beside_it("idle.shards").set_modified(ago(1)).unwrap();
    assert_eq!(played(&project), 0);
    mebibyte_beside_it("draft.shards");
    project.ashlab(&["cache", "--prune", "1"]).exits(0);
    assert_eq!(
        ["shards", "draft.shards", "idle.shards"].map(|it| used.with_extension(it).exists()),
        [true, true, false]
    );
}

#[test]
fn a_damaged_or_truncated_entry_is_played_again() {
    let (project, mut dice) = (project(400), Dice(1));
    played(&project);
    for trial in 0..10 {
        for segment in segments(&project) {
            let mut bytes = std::fs::read(&segment).unwrap();
            let at = dice.roll(0, bytes.len().saturating_sub(1) as i64) as usize;
            if trial % 2 == 0 {
                bytes.truncate(at)
            } else {
                bytes.get_mut(at).into_iter().for_each(|byte| *byte = byte.wrapping_add(1))
            }
            std::fs::write(segment, bytes).unwrap();
        }
        assert!(played(&project) > 0);
    }
}

#[test]
#[ignore = "slow"]
fn a_run_killed_at_fifty_moments_ends_in_the_same_bytes() {
    let (project, mut dice) = (project(1500), Dice(3));
    let start = std::time::Instant::now();
    project.ashlab(&["run", "m.toml", "--no-cache"]).exits(0);
    let (whole, clean) = (start.elapsed(), project.files("out/m"));
    let spawn = || {
        Command::new(env!("CARGO_BIN_EXE_ashlab"))
            .args(["run", "m.toml"])
            .current_dir(project.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for kill in 1..=50 {
        let mut child = spawn();
        std::thread::sleep(whole * dice.roll(0, 100) as u32 / 100);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(project.files("out/m") == clean);
        if kill % 5 == 0 {
            // Two runs go on from there, and share the cache.
            assert!([spawn(), spawn()].into_iter().all(|mut run| run.wait().unwrap().success()));
            assert!(project.files("out/m") == clean);
            project.ashlab(&["cache", "--prune", "0"]).exits(0);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_costs_the_cache_or_ends_the_run_with_the_old_output_whole() {
    let project = project(2000);
    project.ashlab(&["run", "m.toml", "--no-cache"]).exits(0);
    let clean = project.files("out");
    // A limit on the size of files fails a write part of the way through, as a full disk does.
    let run = |blocks: u32| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run m.toml");
        let ran = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_ashlab")])
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert!(project.files("out") == clean);
        (ran.status.code(), String::from_utf8(ran.stderr).unwrap())
    };
    let (code, said) = run(2);
    assert!(code == Some(3) && said.contains("without its cache") && said.contains("cannot write `out/m`"), "{said}");
    assert!(played(&project) > 0);
}

#[cfg(unix)]
#[test]
fn an_external_game_is_cached_only_by_the_files_that_it_lists() {
    let project = crate::external::project("");
    let played = || {
        project.ashlab(&["run", "m.toml", "--allow-exec"]).exits(0);
        serde_json::from_str::<Json>(&project.read("out/m/run.json")).unwrap()["played"].as_u64().unwrap()
    };
    assert_eq!([played(), played()], [200, 200]);
    project.edit("g.spec.toml", "timeout", "files = ['game.sh']\ntimeout");
    assert_eq!([played(), played()], [200, 0]);
    project.edit("game.sh", "% 10", "% 5");
    assert_eq!(played(), 200);
}
