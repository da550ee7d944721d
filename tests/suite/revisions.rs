//! How `ashlab diff` reads a git revision.

use crate::project::Project;

const SPEC: &str =
    "format = 2\nkind = 'battle'\nplayer = { hp = 9, deck.hit = 5 }\ncards.hit.damage = 3\nenemies.foe.hp = 20\n";
const CHANGE: &str = "| cards.hit.damage | 3 | 4 |";

fn manifest(spec: &str) -> String {
    format!("format = 2\ntitle = 'Hits'\nspec = '{spec}'\n[metrics]\nhit = 'card.damage'\n")
}

fn project() -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", SPEC).write("m.toml", manifest("g.spec.toml"));
    project
}

#[test]
#[ignore = "needs git"]
fn no_program_of_the_project_runs() {
    let project = project();
    project.commit().write(".gitattributes", "*.toml filter=own diff=own").edit("g.spec.toml", "= 3", "= 4");
    for key in ["filter.own.smudge", "filter.own.clean", "diff.own.textconv", "core.fsmonitor"] {
        project.git(&["config", key, "touch RAN; cat"]);
    }
    project.ashlab(&["diff"]).exits(0).says(&[CHANGE]);
    std::fs::rename(project.path("m.toml"), project.path("n.toml")).unwrap();
    project.ashlab(&["diff"]).exits(0).says(&[CHANGE]);
    assert!(!project.path("RAN").exists());
}

#[test]
#[ignore = "needs git"]
fn a_rename_is_followed() {
    let project = project();
    project.commit().git(&["rm", "m.toml", "g.spec.toml"]);
    project.write("moved/h.spec.toml", SPEC.replace("= 3", "= 4")).write("moved/n.toml", manifest("h.spec.toml"));
    project.ashlab(&["diff"]).exits(0).says(&[CHANGE, "renamed m.toml"]);
    project.commit().ashlab(&["diff", "moved/h.spec.toml", "--rev", "HEAD~1"]).exits(0).says(&[CHANGE]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn links_are_followed_as_the_revision_has_them() {
    let project = Project::empty();
    project.write("v1/g.spec.toml", SPEC).write("v2/g.spec.toml", SPEC.replace("= 3", "= 4"));
    project
        .link("now", "v1")
        .link("sub/g.spec.toml", "../now/g.spec.toml")
        .write("m.toml", manifest("sub/g.spec.toml"));
    assert_eq!(project.commit().ashlab(&["diff"]).exits(0).out, "Nothing changed.\n");
    std::fs::remove_file(project.path("now")).unwrap();
    project.link("now", "v2").ashlab(&["diff"]).exits(0).says(&[CHANGE]);
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_read_at_the_commit_that_the_revision_names() {
    let (inner, outer) = (project(), Project::empty());
    inner.commit();
    outer.git(&["init"]).git(&["submodule", "add", inner.path("").to_str().unwrap(), "game"]);
    outer.write("top.toml", manifest("game/g.spec.toml")).commit();
    outer.edit("game/g.spec.toml", "= 3", "= 4").git(&["-C", "game", "commit", "-am", "more"]);
    outer.git(&["config", "core.fsmonitor", "touch RAN"]);
    for manifest in ["top.toml", "game/m.toml"] {
        outer.ashlab(&["diff", manifest]).exits(0).says(&[CHANGE]);
    }
    assert!(!outer.path("RAN").exists());
}

#[test]
#[ignore = "needs git"]
fn a_file_in_git_lfs_is_read_from_its_store() {
    let (project, id) = (project(), "ab".repeat(32));
    project
        .write("g.spec.toml", format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize 1\n"))
        .commit();
    project.write("g.spec.toml", SPEC.replace("= 3", "= 4")).ashlab(&["diff"]).refuses(&["git lfs fetch"]);
    project.write(&format!(".git/lfs/objects/ab/ab/{id}"), SPEC).ashlab(&["diff"]).exits(0).says(&[CHANGE]);
}

#[test]
#[ignore = "needs git"]
fn having_nothing_to_compare_is_not_nothing_changed() {
    let project = Project::empty();
    project.write("README", "").commit().write("g.spec.toml", SPEC).write("m.toml", manifest("g.spec.toml"));
    for paths in [&["diff"][..], &["diff", "g.spec.toml"]] {
        assert!(!project.ashlab(paths).exits(0).says(&["g.spec.toml is not in HEAD"]).out.contains("Nothing changed"));
    }
    project.commit().edit("m.toml", "hit =", "blow =");
    assert!(!project.ashlab(&["diff"]).exits(0).says(&["blow, hit", "not compared"]).out.contains("Nothing changed"));
}

#[test]
#[ignore = "needs git"]
fn a_repository_that_the_environment_names_is_not_the_projects() {
    let (project, other) = (project(), project());
    other.edit("g.spec.toml", "= 3", "= 4").commit();
    project.commit().edit("g.spec.toml", "= 3", "= 4");
    let mut diff = std::process::Command::new(env!("CARGO_BIN_EXE_ashlab"));
    diff.arg("diff")
        .current_dir(project.path(""))
        .env("GIT_DIR", other.path(".git"))
        .env("GIT_WORK_TREE", other.path(""));
    assert!(String::from_utf8(diff.output().unwrap().stdout).unwrap().contains(CHANGE));
}

#[test]
#[ignore = "needs git"]
fn a_folder_of_records_is_read_as_the_revision_has_it() {
    let project = Project::empty();
    project
        .write("runs/1.run", "{\"won\": 1}")
        .write("m.toml", "format = 2\ndata.log = { file = 'runs', by = [] }\nmetrics.n = 'log.rows'");
    project.commit().write("runs/2.run", "{\"won\": 0}").ashlab(&["diff"]).exits(0).says(&["| 1 | 2 |"]);
}
