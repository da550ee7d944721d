//! Games that another program plays. Here that is a shell script.
#![cfg(unix)]

use std::process::Command;

use serde_json::json;

use crate::project::{Project, Ran, values};

/// It wins where the seed's last digit is below `power`, and runs `fault` before each game.
pub fn project(fault: &str) -> Project {
    let project = Project::empty();
    let script = format!(
        r#"echo $$ >> pids
while read -r line; do
  power=${{line#*\"power\":}}; power=${{power%%[,\}}]*}}; seeds=${{line#*\"seeds\":[}}
  for seed in $(echo "${{seeds%%]*}}" | tr , ' '); do
    {fault}
    if [ $((seed % 10)) -lt "$power" ]; then outcome=won; else outcome=lost; fi
    echo "{{\"seed\":$seed,\"outcome\":\"$outcome\",\"numbers\":{{\"gold\":$power.5}},\"log\":[\"<b>$seed\"]}}"
  done
done"#
    );
    project.write("game.sh", script);
    project.write("g.spec.toml", "format = 2\nkind = 'external'\ncommand = ['sh', 'game.sh', '$(touch shelled)']\nnumbers = ['gold']\ntimeout = 2\nparams.power = 3\n");
    project.write("m.toml", "format = 2\nspec = 'g.spec.toml'\nseeds = { count = 200 }\npolicies.only.kind = 'external'
metrics = { win.kind = 'wilson', gold = { kind = 'mean', of = 'gold' } }\ntune = { goals = 'win.value > 0.5', vary.params.power = { from = 0, to = 10 } }\n");
    project
}

fn run(project: &Project) -> Ran {
    project.ashlab(&["run", "m.toml", "--allow-exec", "--json"])
}

#[track_caller]
fn assert_none_left(project: &Project) {
    for pid in project.read("pids").lines() {
        let is_gone = || {
            let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
            state.trim_ascii().first().is_none_or(|state| *state == b'Z')
        };
        assert!(
            (0..500).any(|_| is_gone() || {
                std::thread::sleep(std::time::Duration::from_millis(10));
                false
            }),
            "{pid} still runs"
        );
    }
}

#[test]
fn knobs_statistics_replays_tune_and_diff_work_on_it() {
    let project = project("");
    project.write("k.toml", "format = 2\nextends = 'm.toml'\nknobs.power = { path = 'params.power', set = [2, 7] }");
    let results = project.ashlab(&["run", "k.toml", "--allow-exec", "--json", "--jobs", "2"]).exits(0).json();
    assert_eq!(
        (values(&results, "win.value"), values(&results, "gold.value")),
        (&json!([[0.2], [0.7]]), &json!([[2.5], [7.5]]))
    );
    assert!(project.read("pids").lines().count() <= 2 && !project.path("shelled").exists());
    assert!(project.read("out/k/report.html").contains("&lt;b&gt;1"));
    assert!(
        project.ashlab(&["replay", "m.toml", "--seed", "12", "--allow-exec"]).exits(0).out.contains("won, gold 3.5")
    );

    project
        .write("old.spec.toml", project.read("g.spec.toml"))
        .ashlab(&["tune", "m.toml", "--apply", "--allow-exec"])
        .exits(0);
    assert!(project.read("g.spec.toml").contains("power = 6"));
    assert!(
        project
            .ashlab(&["diff", "m.toml", "old.spec.toml", "--allow-exec"])
            .exits(0)
            .out
            .contains("| 0.3 | 0.6 | +0.3 |")
    );
    assert_none_left(&project);
}

#[test]
fn nothing_starts_without_leave() {
    let project = project("");
    project.ashlab(&["validate"]).exits(0);
    for command in ["run", "tune", "replay"] {
        project.ashlab(&[command, "m.toml"]).refuses(&["g.spec.toml:3", "--allow-exec"]);
    }
    project.ashlab(&["run", "--allow-exec", "--set", "params.powr=1"]).refuses(&["did you mean `power`"]);
    project.edit("m.toml", "of = 'gold'", "of = 'gld'");
    run(&project).refuses(&["did you mean `gold`"]);
    assert!(!project.path("pids").exists());
}

#[test]
fn a_broken_program_gives_its_seed_and_last_words_and_is_ended() {
    for (fault, cause) in [
        ("exit 9", "ended"),
        ("sleep 100 & echo $! >> pids; wait", "no answer"),
        ("sleep 100 & echo $! >> pids; echo hello", "no response"),
        ("yes", "no response"),
        ("cat /dev/zero", "past the limit"),
        ("yes 'last words' >&2", "no answer"),
        ("seed=8", "the seed 8 instead"),
    ] {
        let project = project(&format!("if [ $seed = 7 ]; then echo 'last words' >&2; {fault}; fi"));
        let said = run(&project).exits(3).err;
        assert!(
            ["on seed 7", "last words", cause].iter().all(|part| said.contains(part)) && said.len() < 10_000,
            "{fault}: {said}"
        );
        assert_none_left(&project);
        assert!(!project.path("out/m").exists());
    }
    let project = project("");
    project.edit("g.spec.toml", "'sh', 'game.sh'", "'sh game.sh'");
    assert!(run(&project).exits(3).err.contains("there is no shell"));
}

#[test]
fn an_interrupt_ends_the_programs_too() {
    let project = project("sleep 100 & echo $! >> pids; touch asleep; wait");
    project.edit("g.spec.toml", "timeout = 2", "timeout = 100");
    let mut child = Command::new(env!("CARGO_BIN_EXE_ashlab"))
        .args(["run", "--allow-exec"])
        .current_dir(project.path(""))
        .spawn()
        .unwrap();
    while !project.path("asleep").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_none_left(&project);
}

#[test]
fn requests_are_ascii_and_a_program_that_does_not_repeat_is_named() {
    let steady = project("printf '%s\\n' \"$line\" > request");
    assert!(
        !run(steady.edit("g.spec.toml", "params.power", "params.who = '龙🐉'\nparams.power"))
            .exits(0)
            .out
            .contains("repeat")
    );
    assert!(steady.read("request").contains(r#""who":"\u9f99\ud83d\udc09""#));
    run(&project("games=$((games + 1)); power=$((games % 7))")).exits(0).says(&["the program does not repeat"]);
}

/// It wins from the first seat, and logs the request.
fn seated(more: &str) -> Project {
    let project = Project::empty();
    project.write(
        "game.sh",
        r#"while read -r line; do
  echo "$line" >> requests; seeds=${line#*\"seeds\":[}
  case "$line" in *'"seat":0'*) outcome=won;; *) outcome=lost;; esac
  for seed in $(echo "${seeds%%]*}" | tr , ' '); do echo "{\"seed\":$seed,\"outcome\":\"$outcome\"}"; done
done"#,
    );
    project.write("g.spec.toml", format!("format = 2\nkind = 'external'\ncommand = ['sh', 'game.sh']\n{more}"));
    project
}

fn run_seated(project: &Project, rest: &str) -> serde_json::Value {
    let policies = "policies = { a.kind = 'external', b = { kind = 'external', params.greed = 2 } }";
    project.write("m.toml", format!("format = 2\nspec = 'g.spec.toml'\nseeds.count = 5\n{policies}\n{rest}"));
    run(project).exits(0).json()
}

#[test]
fn it_takes_a_match_and_a_duel() {
    let project = seated("seats = 3");
    let results = run_seated(&project, "match = { policies = ['a'], opponents = ['b'] }\nmetrics.won = 'wins'");
    assert_eq!(values(&results, "won"), &json!([[[5, 0, 0]]]));
    let [a, b] = [r#"{"policy":{"id":"a","params":{}}}"#, r#"{"policy":{"id":"b","params":{"greed":2}}}"#];
    assert!(project.read("requests").contains(&format!(r#""players":[{b},{a},{b}],"seat":1"#)));

    let project = seated("decks = { red.size = 9, blue.size = 7 }");
    let results = run_seated(&project, "duel.policy = 'a'\nmetrics.m.kind = 'duel'");
    assert_eq!(values(&results, "m.first_edge"), &json!([[0.5, 0.5], [0.5, 0.5]]));
    assert!(project.read("requests").contains(r#""deck":{"id":"blue","params":{"size":7}}"#));
}

#[test]
fn it_is_given_a_table_of_cards_that_knobs_and_formulas_can_use() {
    let project = seated("cards.imp = { price = 1, flying = true }\nsheets.cards.file = 'cards.csv'");
    project.write("cards.csv", "id,price,tribe\nogre,6,giant\nelf,2,fey\n");
    let results = run_seated(
        &project,
        "knobs.dearer = { each = 'cards', if = \"card.tribe != 'fey'\", add = { 'cards.{dearer}.price' = 10 } }
        metrics = { n = 'games', price = 'sum(card.price over card)', flyers = 'count(card.flying over card)' }",
    );
    assert_eq!((values(&results, "price"), values(&results, "flyers")), (&json!([19, 19]), &json!(1)));
    let requests = project.read("requests");
    assert!(requests.contains(r#""ogre":{"price":16,"tribe":"giant"}"#) && !requests.contains("players"));
}
