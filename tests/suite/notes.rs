//! A run says what shaped its result, on the terminal and in its reports.

use crate::project::{Project, Ran};

const SPEC: &str = "format = 2\nkind = 'battle'\nparams.crit = 1\nrules.turn_limit = 6\nplayer = { hp = 200, deck = { poke = 5, duck = 5 } }
    cards = { poke = { cost = 1, damage = 5 }, duck = { cost = 1, block = 5 } }\nenemies.imp = { hp = { from = 60, to = 90 }, moves.idle.damage = 'params.crit' }";

fn project(body: &str) -> Project {
    let project = Project::empty();
    let head = "format = 2\nspec = 'g.spec.toml'\nseeds.count = 400\npolicies.any.rules = [{ prefer = 'play.damage' }]\nmetrics.win.kind = 'wilson'";
    project.write("g.spec.toml", SPEC).write("m.toml", format!("{head}\n{body}"));
    project
}

#[track_caller]
fn noted(body: &str, flags: &[&str], parts: &[&str]) -> Ran {
    let project = project(body);
    let ran = project.ashlab(&[&["run", "m.toml"], flags].concat()).exits(0).says(parts);
    let page = project.read("out/m/report.html").replace("&#39;", "'");
    assert!(parts.iter().all(|part| page.contains(part)), "{page}");
    ran
}

#[test]
fn many_timeouts() {
    noted("", &[], &["61% of the fights hit turn_limit", "none was lost"]);
    noted("knobs.t = { path = 'rules.turn_limit', set = [99, 6] }", &[], &["commonest at t = 6, policy = any: 61%"]);
    assert!(!noted("", &["--set", "rules.turn_limit=99"], &[]).out.contains("timed out"));
}

#[test]
fn a_value_that_is_overwritten() {
    let knob = |name: &str, change: &str| format!("knobs.{name} = {{ path = 'cards.poke.damage', {change} }}\n");
    let (a, b) = (knob("a", "set = [3, 5]"), knob("b", "set = [4, 5]"));
    noted(&(a.clone() + &b), &[], &["the knob `a` does to cards.poke.damage is overwritten by the knob `b`"]);
    noted(
        &a,
        &["--set", "cards.poke.damage=50"],
        &["`--set cards.poke.damage=50` does", "overwritten by the knob `a`"],
    );
    noted("encounters.e.params.crit = 2", &["--set", "params.crit=3"], &["overwritten by the encounter `e`"]);
    noted("", &["--set", "params.crit=3", "--set", "params.crit=4"], &["overwritten by `--set params.crit=4`"]);
    assert!(!noted(&(a + &knob("b", "add = [0, 1]")), &[], &[]).out.contains("knob"));
}

#[test]
fn a_knob_that_leaves_out_the_specs_own_value() {
    for change in ["set = [3, 7]", "add = [1, 2]"] {
        noted(
            &format!("knobs.a = {{ path = 'cards.poke.damage', {change} }}"),
            &[],
            &["own value", "cards.poke.damage = 5 (a)"],
        );
    }
}

#[test]
fn flags() {
    noted(
        "",
        &["--set", "player.hp=9", "--only", "policy=any"],
        &["Flags changed the game or the experiment: --set player.hp=9.", "part of the experiment: --only policy=any."],
    );
    assert!(!noted("", &[], &[]).out.contains("Flags"));
}

#[test]
fn watch_checks_its_flags_as_run_does() {
    let project = project("");
    project.ashlab(&["watch", "m.toml", "--only", "polcy=any"]).refuses(&["did you mean `policy`?"]);
    project.ashlab(&["watch", "m.toml", "--set", "cards.pok.cost=1"]).refuses(&["did you mean `poke`?"]);
}

#[test]
fn tune_writes_nothing_that_breaks_a_rule_test() {
    let project = Project::empty();
    project.ashlab(&["new"]).exits(0);
    let (spec, tests) = (project.read("game.spec.toml"), project.read("game.test.toml"));
    let pinned = "[tests.pinned]\nplays = ['smash', 'guard']\nexpect = { enemy.hp = 47, player.block = 5 }";
    project.write("game.test.toml", format!("{tests}{pinned}")).ashlab(&["test"]).exits(0);
    project.edit("balance.toml", "from = 9, to = 21", "from = 13, to = 19, step = 6");
    project.edit("balance.toml", "from = 3, to = 9", "from = 4, to = 5");
    let apply = || project.ashlab(&["tune", "balance.toml", "--apply"]);
    apply().exits(1).says(&["breaks the rule test `pinned` in game.test.toml", "nothing was written"]);
    assert_eq!(project.read("game.spec.toml"), spec);
    project.write("game.test.toml", tests);
    apply().exits(0);
    assert!(project.read("game.spec.toml") != spec && project.ashlab(&["test"]).code == 0);
}
