//! Nothing of the user's is replaced, and nothing is read or written where it should not be.

use std::process::Command;

use crate::project::{Project, ashlab, numbers};

const NOTES: &str = "format = 2\nmetrics.x = 1\nreports.'notes.txt' = 't.tera'";

#[test]
fn a_file_that_ashlab_did_not_write_is_never_replaced() {
    let project = Project::empty();
    project.write("balance.toml", "format = 2\nmetrics.x = 1").write("balance/report.md", "mine");
    let run = || project.ashlab(&["run", "balance.toml", "--out", "."]);
    run().refuses(&["balance/report.md", "not written by ashlab"]);
    project.write("balance/results.json", "{\"mine\":1}");
    run().refuses(&["balance/results.json", "not written by ashlab"]);
    assert!(project.files("balance").len() == 2 && project.read("balance/report.md") == "mine");

    project.write("t.tera", "theirs").results("metrics.x = 1");
    project.write("out/m/results.json", "<<<<<<< a merge").results("metrics.x = 1");
    project.write("out/m/notes.txt", "mine").write("m.toml", NOTES).ashlab(&["run", "m.toml"]).refuses(&["notes.txt"]);
    project.write("s/spec.schema.json", "{}").ashlab(&["schema", "--out", "s"]).refuses(&["spec.schema.json"]);
    assert!(project.read("out/m/notes.txt") == "mine" && project.files("s").len() == 1);
    for _ in 0..2 {
        project.ashlab(&["schema", "--out", "fresh"]).exits(0);
    }
}

#[test]
fn a_stem_cannot_lead_out_of_the_output_folder() {
    for name in ["...toml", "..toml", ".cache.toml"] {
        let project = Project::empty();
        project.write(name, NOTES).write("t.tera", "theirs").ashlab(&["run", name]).refuses(&["stem"]);
        assert_eq!(project.files("").len(), 2);
    }
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::empty();
    project
        .write("victim/notes.txt", "mine")
        .write("victim/0+0.shards", "mine")
        .write("t.tera", "theirs")
        .write("m.toml", NOTES);
    let victims = project.files("victim");
    project.link("a/m", "../victim").link("b/m/notes.txt", "../../victim/notes.txt");
    project.write("n.toml", NOTES.replace("notes", "sub/notes")).link("c/n/sub", "../../victim");
    for (manifest, out) in [("m.toml", "a"), ("m.toml", "b"), ("n.toml", "c")] {
        project.ashlab(&["run", manifest, "--out", out]).refuses(&["is a link"]);
    }
    project.link("d/schemas", "../victim").ashlab(&["new", "d"]).refuses(&["is a link"]);
    project
        .link("e/.cache/.gitignore", "../../victim/notes.txt")
        .link("f/.cache", "../victim")
        .ashlab(&["new"])
        .exits(0);
    for out in ["e", "f"] {
        project.ashlab(&["run", "balance.toml", "--set", "seeds.count=8", "--out", out]).exits(0);
        project.ashlab(&["cache", "--prune", "0", "--out", out]).exits(0);
    }
    assert!(project.files("victim") == victims);
}

#[cfg(feature = "network")]
#[test]
fn a_checkpoint_replaces_only_a_checkpoint() {
    let project = Project::empty();
    project
        .write("d/g.spec.toml", "format = 2\nkind = 'board'\nrow = { width = 3, height = 3, length = 3 }")
        .write("t.txt", "mine");
    let train = "train = { checkpoint = '../t.txt', iterations = 1, games = 2, simulations = 2, channels = 4 }";
    project.write("d/m.toml", format!("format = 2\nspec = 'g.spec.toml'\n{train}"));
    let restart = |flags: &[&str]| ashlab(&project.path("d"), &[&["train", "m.toml", "--restart"], flags].concat());
    restart(&[]).refuses(&["t.txt", "outside the project"]);
    restart(&["--root", ".."]).refuses(&["t.txt", "not written by ashlab"]);
    assert_eq!(project.read("t.txt"), "mine");
    project.edit("d/m.toml", "t.txt", "t.safetensors");
    restart(&["--root", "."]).refuses(&["t.safetensors", "--root"]);
    for _ in 0..2 {
        restart(&["--root", ".."]).exits(0);
    }
    assert!(project.path("t.safetensors").is_file());
}

#[cfg(unix)]
#[test]
fn what_users_keep_in_an_output_folder_survives_whole() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::empty();
    project.write("t.tera", "x").results("metrics.x = 1\nreports.'old/a.txt' = 't.tera'");
    project.write("out/m/private/n", "a").link("out/m/nowhere", "gone");
    std::fs::create_dir_all(project.path("out/m/.git/refs/heads")).unwrap();
    let modes = [("out/m", 0o750), ("out/m/private", 0o700), ("out/m/private/n", 0o400), ("out/m/report.md", 0o600)];
    for (path, mode) in modes {
        std::fs::set_permissions(project.path(path), std::fs::Permissions::from_mode(mode)).unwrap();
    }
    project.results("metrics.x = 2");
    assert!(project.path("out/m/.git/refs/heads").is_dir() && project.path("out/m/nowhere").is_symlink());
    assert!(
        modes.iter().all(|(path, mode)| project.path(path).metadata().unwrap().permissions().mode() & 0o777 == *mode)
    );
    assert!(!project.path("out/m/old").exists());
}

#[test]
fn a_project_keeps_to_its_own_folder_and_root_confines_writing_too() {
    let project = Project::empty();
    project
        .write("outside/pay.csv", "id,salary\nann,100")
        .write("outside/note.txt", "private")
        .write("outside/m.toml", "format = 2");
    project.write("p/t.tera", "{% include '../outside/note.txt' %}");
    let confined = |words: &[&str]| ashlab(&project.path("p"), &[words, &["--root", "."]].concat());
    let absolute = format!("reports.'r.md' = '{}'", project.path("outside/note.txt").display());
    let mut cases = vec![
        ("data.d.file = '../outside/pay.csv'", "pay.csv"),
        ("data.d = { file = '../outside', by = [] }", "outside"),
        ("reports.'r.md' = 't.tera'", "note.txt"),
        (&absolute, "note.txt"),
        ("extends = 'gone/../../outside/m.toml'", "outside/m.toml"),
    ];
    #[cfg(unix)]
    {
        project.link("p/door", "../outside");
        cases.push(("data.d.file = 'door/pay.csv'", "door/pay.csv"));
    }
    for (body, file) in cases {
        project.write("p/m.toml", format!("format = 2\n{body}"));
        for command in ["run", "validate"] {
            confined(&[command, "m.toml"]).refuses(&[file, "--root"]);
            project.ashlab(&[command, "p/m.toml"]).refuses(&[file, "outside the project", "--root"]);
        }
    }
    project.write("p/d.md", "<!-- ashlab: ../outside/m.toml x --><!-- /ashlab -->");
    project.ashlab(&["sync", "p/d.md"]).refuses(&["outside the project"]);
    #[cfg(unix)]
    {
        let ran = project.link("q/m.toml", "../outside/note.txt").ashlab(&["run", "q/m.toml"]);
        assert!(!ran.err.contains("private"));
        ran.refuses(&["outside the project"]);
    }
    project.write("p/m.toml", "format = 2\nmetrics.x = 1");
    for words in [
        &["run", "--out", "../o"][..],
        &["run", "../outside"],
        &["new", "../o"],
        &["schema", "--out", "../o"],
        &["cache", "--out", ".."],
    ] {
        confined(words).refuses(&["--root"]);
    }
    confined(&["run"]).exits(0);
    assert!(!project.path("o").exists());
}

#[test]
fn a_repository_or_root_lets_a_project_read_further() {
    let project = Project::empty();
    project.write("data/pay.csv", "id,x\nann,100").write("p/m.toml", "format = 2\ndata.d.file = '../data/pay.csv'");
    for flags in [&["--root", ".."][..], &["--root", ".", "--root", "../data"]] {
        ashlab(&project.path("p"), &[&["run"], flags].concat()).exits(0);
    }
    project.write(".git/config", "id,x\ntoken,1").ashlab(&["run", "p"]).exits(0);
    let mut at_home = Command::new(env!("CARGO_BIN_EXE_ashlab"));
    at_home
        .args(["run", "p"])
        .current_dir(project.path(""))
        .envs(["HOME", "USERPROFILE"].map(|key| (key, project.path(""))));
    assert_eq!(at_home.output().unwrap().status.code(), Some(2));
    project.edit("p/m.toml", "data/pay.csv", ".git/config").ashlab(&["run", "p"]).refuses(&["git's own"]);
}

#[test]
fn new_copies_in_a_sheet_that_lies_outside_the_project() {
    let project = Project::empty();
    project.write("bad.csv", "id,cost,damage\na,1,6\nb,1,12/4").ashlab(&["new", "p", "--from", "bad.csv"]).exits(2);
    assert!(!project.path("p").exists());
    project.write("runs/a/1.json", r#"{"won": true}"#).write("runs/2.json", r#"{"won": false}"#);
    project.ashlab(&["new", "p", "--from", "runs"]).exits(0).says(&["has a copy"]);
    assert!(project.files("p/runs") == project.files("runs"));
    assert_eq!(numbers(&project.ashlab(&["run", "p", "--json"]).exits(0).json(), "won.value"), [0.5]);
}

#[test]
fn two_runs_at_once_leave_the_output_of_one() {
    let project = Project::empty();
    let reports = String::from_iter((0..60).map(|nth| format!("reports.'{nth}.txt' = 't.tera'\n")));
    project.write("t.tera", "{{ metrics.x }}").write("m.toml", format!("format = 2\nmetrics.x = 0\n{reports}"));
    for _ in 0..10 {
        std::thread::scope(|scope| {
            for set in ["metrics.x=1", "metrics.x=2", "metrics.x=3"] {
                let project = &project;
                scope.spawn(move || project.ashlab(&["run", "m.toml", "--set", set]).exits(0));
            }
        });
        let first = project.read("out/m/0.txt");
        assert!((1..60).all(|nth| project.read(&format!("out/m/{nth}.txt")) == first));
    }
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let project = Project::empty();
    let document = "<!-- ashlab: m.toml x --><!-- /ashlab -->";
    project.write("m.toml", "format = 2\nmetrics.x = 1").write("d.md", document);
    let mut permissions = project.path("d.md").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(project.path("d.md"), permissions).unwrap();
    project.ashlab(&["sync", "d.md"]).refuses(&["read-only"]);
    assert_eq!(project.read("d.md"), document);
}

#[test]
fn check_passes_where_git_has_changed_the_line_endings() {
    let project = Project::from("book");
    project.write("d.md", "Text\n\n<!-- ashlab: 3.1-minimax.toml heatmap -->\n<!-- /ashlab -->\n");
    let commands = [["run", "3.1-minimax.toml"], ["sync", "d.md"]];
    commands.iter().for_each(|command| _ = project.ashlab(command).exits(0));
    for (file, bytes) in project.files("") {
        project.write(
            file.to_str().unwrap(),
            String::from_utf8(bytes).unwrap().replace("\r\n", "\n").replace('\n', "\r\n"),
        );
    }
    commands.iter().for_each(|command| _ = project.ashlab(&[&command[..], &["--check"]].concat()).exits(0));
}
