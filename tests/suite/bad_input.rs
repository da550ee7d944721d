//! Each gets exit 2, its place, its cause and a hint.

use crate::project::{ASH, ASH_SEEDS, Project};

#[test]
fn a_manifest_on_its_own() {
    let deep = format!("metrics.x = '{}1{}'", "(".repeat(5000), ")".repeat(5000));
    let long = format!("metrics.x = '1{}'", " + 1".repeat(5000));
    let nested = format!("title = {}{}", "[".repeat(5000), "]".repeat(5000));
    let squares: String = (0..40).map(|power| format!("metrics.m{} = 'm{power} * m{power}'\n", power + 1)).collect();
    let squares = format!("metrics.m0 = 1.1\n{squares}");
    let cases: &[(&str, &[&str])] = &[
        ("titel = 'x'", &["m.toml:2:1", "unknown key `titel`", "did you mean `title`?"]),
        ("titel = 'x'\nlang = 'cn'\nseeds = 'many'", &["m.toml:2:1", "m.toml:3:8", "m.toml:4:9"]),
        ("metrics = { a = 'b + 1', b = 'c', c = 'a' }", &["m.toml:2:", "cycle: a -> b -> c -> a"]),
        (
            "metrics.band = 1\nmetrics.x = '2 * bnad'\nmetrics.y = 'true + 1'",
            &["m.toml:3:18", "did you mean `band`?", "m.toml:4:14", "never a number"],
        ),
        ("metrics.x = '1 == \"a\"'", &["m.toml:2:19", "expected a whole number, but this is text"]),
        ("thresholds.T.warn_if = '1 + 1'", &["m.toml:2:24", "expected a condition"]),
        (
            "data.d.values = [1, 0]\nmetrics.x = 'sum(1 / d over d)'",
            &["m.toml:3:18", "division by zero", "d = 0", "`x`"],
        ),
        ("metrics.x = '9223372036854775807 + 1'", &["m.toml:2:14", "overflow"]),
        (&squares, &["overflow", "limit"]),
        ("data.day.values = [1]\nmetrics.x = 'sum(day over dya)'", &["m.toml:3:27", "did you mean `day`?"]),
        ("data.d.values = [1]\nmetrics.x = 'sum(1 over d)'", &["has no dimension `d`"]),
        ("data.d.values = ['red']\nmetrics.x = 'd == \"rde\"'", &["m.toml:3:19", "did you mean `red`?"]),
        ("data.d.values = [1, 1]", &["the label `1` twice"]),
        ("data.d.rows = { a.v = 1, b.v = 'x' }", &["m.toml:2:32", "one type"]),
        ("metrics.x = 'max（1，2）'", &["m.toml:2:17", "type `(`"]),
        ("title ＝ 'x'", &["m.toml:2:", "type `=`"]),
        ("title = “x”", &["m.toml:2:9", "type `\"`"]),
        ("[metrics]\n伤害 = 1", &["m.toml:3:1", "needs quotes: \"伤害\""]),
        ("data.x.values = [1]\nmetrics.x = 1", &["used twice", "m.toml:3:9", "data.x.values"]),
        ("metrics.x = nan", &["m.toml:2:13", "not a finite number"]),
        ("metrics.x = { kind = 'entrpy' }", &["did you mean `entropy`?"]),
        ("metrics.x = { kind = 'entropy', of = '1', ovr = 'd' }", &["did you mean `over`?"]),
        ("metrics.x = { formla = '1' }", &["did you mean `formula`?"]),
        ("metrics.x = 1\nfigures.f = { kind = 'heatmap', of = 'x' }", &["m.toml:3:9", "at least 2"]),
        ("spec = 'gone.spec.toml'", &["m.toml:2:8", "cannot read `gone.spec.toml`"]),
        ("extends = 'm.toml'", &["m.toml:2:11", "cycle"]),
        ("metrics.x = 'wins'", &["m.toml:2:14", "needs `policies`"]),
        (
            "metrics.band = 1\nthresholds.T = { warn_if = false, message = '{{ bnad }}' }",
            &["m.toml:3:49", "did you mean `band`?"],
        ),
        ("thresholds.T = { warn_if = true, message = '{{ oops' }", &["m.toml:2:"]),
        ("reports.'r.md' = 'syntax.tera'", &["syntax.tera:2:"]),
        ("reports.'r.md' = 'name.tera'", &["name.tera:1:", "nope"]),
        ("reports.'r.md' = 'filter.tera'", &["filter.tera:1:", "nope"]),
        ("reports.'r.md' = 'figure.tera'", &["figure.tera:1:", "unknown figure"]),
        (&deep, &["m.toml:2:", "limit"]),
        (&long, &["m.toml:2:", "limit"]),
        (&nested, &["m.toml:2:", "limit"]),
        ("data.d.values = { from = 1, to = 1000000000000 }", &["m.toml:2:17", "limit"]),
        (
            "data = { a.values = { from = 1, to = 9999 }, b.values = { from = 1, to = 9999 } }\nmetrics.x = 'a * b'",
            &["m.toml:3:13", "limit"],
        ),
    ];
    let project = Project::empty();
    project
        .write("syntax.tera", "fine\n{% for %}")
        .write("name.tera", "{{ nope }}")
        .write("filter.tera", "{{ 1 | nope }}");
    project.write("figure.tera", "{{ figure(id=\"nope\") }}");
    for (body, parts) in cases {
        project.attempt(body).refuses(parts);
        project.ashlab(&["validate", "m.toml"]).refuses(parts);
        assert!(project.files("out").is_empty());
    }
}

#[test]
fn a_manifest_on_the_books_game() {
    let wide = "{ path = 'params.player_hp', add = { from = 1, to = 1000 } }";
    let cases: &[(&str, &[&str])] = &[
        ("knobs.k = { path = 'cards.hevy.damage', set = [1] }", &["m.toml:6:20", "did you mean `heavy`?"]),
        ("knobs.k = { path = 'cards.heavy.damge', set = [1] }", &["m.toml:6:20", "did you mean `damage`?"]),
        ("knobs.k = { path = 'params.enemy_hpp', add = [1] }", &["did you mean `enemy_hp`?"]),
        ("knobs.k = { path = 'player.deck.strik', add = [1] }", &["did you mean `strike`?"]),
        ("knobs.k = { path = 'rules.enrgy', add = [1] }", &["did you mean `energy`?"]),
        ("knobs.k = { path = 'cards.{pick}.cost', set = [1] }", &["`each` knob `pick`"]),
        ("knobs.k = { path = 'cards.heavy.damage', set = [] }", &["m.toml:6:48", "empty"]),
        ("knobs.k = { path = 'cards.heavy.damage', set = [6.5] }", &["m.toml:6:49", "whole number"]),
        ("knobs.k = { path = 'params.player_hp', set = ['x'] }", &["m.toml:6:47", "keeps the type"]),
        ("knobs.k = { path = 'params.player_hp', add = [-60] }", &["out of range", "k = -60"]),
        ("knobs.k = { path = 'seeds.from', set = [0] }", &["cannot start from the seed 0"]),
        ("knobs.k = { path = 'seeds.count', set = [0] }", &["empty"]),
        ("knobs.policy = { path = 'cards.heavy.damage', set = [1] }", &["used twice", "ash.policies.toml"]),
        ("metrics.x = 'wins[policy = \"tnak\"]'", &["did you mean `tank`?"]),
        ("metrics.x = 'card.damge'", &["did you mean `damage`?"]),
        ("metrics.x = { kind = 'mean', of = 'player.hpp' }", &["did you mean `hp`?"]),
        (&format!("knobs = {{ a = {wide}, b = {wide}, c = {wide} }}"), &["m.toml:6:", "limit"]),
    ];
    let project = Project::from("book");
    for (body, parts) in cases {
        project.attempt(&format!("{ASH}{ASH_SEEDS}{body}\nmetrics.w = 'wins'")).refuses(parts);
    }
    project.attempt(&format!("{ASH}seeds = []\nmetrics.w = 'wins'")).refuses(&["m.toml:5:9", "empty"]);
    project.attempt(&format!("{ASH}metrics.w = 'wins'")).refuses(&["needs `seeds`"]);
    project.ashlab(&["run", "5.1-layers.toml", "--set", "cards.hevy.cost=1"]).refuses(&["did you mean `heavy`?"]);
    project.ashlab(&["run", "5.1-layers.toml", "--only", "polcy=tank"]).refuses(&["did you mean `policy`?"]);
    project.ashlab(&["run", "5.1-layers.toml", "--only", "policy=tnak"]).refuses(&["did you mean `tank`?"]);
    project.ashlab(&["run", "ash.spec.toml"]).refuses(&["is a spec file"]);
    project.ashlab(&["run", "--jobs", "0"]).exits(2);
}

#[test]
fn the_files_that_a_manifest_names() {
    let cases: &[(&str, &str, &str, &[&str])] = &[
        ("ash.spec.toml", "format = 2", "format = 3", &["ash.spec.toml:2:10", "newer", "upgrade"]),
        ("ash.spec.toml", "format = 2", "", &["`format` key is missing"]),
        ("ash.spec.toml", "damage = 14", "damge = 14", &["ash.spec.toml:30:", "did you mean `damage`?"]),
        ("ash.spec.toml", "strike = 5", "strik = 5", &["ash.spec.toml:26:10", "did you mean `strike`?"]),
        ("ash.spec.toml", "\"keep\"", "\"kepe\"", &["did you mean `keep`?"]),
        ("ash.spec.toml", "\"params.enemy_hp\"", "\"params.enemy_hpp\"", &["did you mean `enemy_hp`?"]),
        ("ash.spec.toml", "damage = 14", "damage = '14 // (turn - 2)'", &["division by zero", "on seed", "policy = "]),
        ("ash.spec.toml", "damage = 14", "damage = 'turn / 2'", &["whole number", "floor"]),
        ("ash.spec.toml", "damage = 14", "damage = 14, apply.burn = 1", &["unknown status `burn`"]),
        ("ash.spec.toml", "strike = 5", "strike = 5000000", &["limit"]),
        ("ash.policies.toml", "player.block <", "player.blok <", &["ash.policies.toml:9:", "did you mean `block`?"]),
        ("ash.policies.toml", "card.block > 0", "card.id == 'gaurd'", &["did you mean `guard`?"]),
        ("ash.policies.toml", "{ prefer", "{ prefre", &["ash.policies.toml:5:12", "did you mean `prefer`?"]),
        ("ash.encounters.toml", "enemy_hp", "enemy_hpp", &["ash.encounters.toml:5:15", "did you mean `enemy_hp`?"]),
        ("ash.encounters.toml", "e0.params", "e0.enemies = ['fo']\ne0.params", &["did you mean `foe`?"]),
    ];
    for (file, old, new, parts) in cases {
        Project::from("book").edit(file, old, new).ashlab(&["run", "5.1-layers.toml"]).refuses(parts);
    }
    let project = Project::empty();
    project.write("big.toml", vec![b'\n'; 17 << 20]).ashlab(&["run", "big.toml"]).refuses(&["limit of 16 MiB"]);
    project
        .write("gbk.toml", b"format = 2\ntitle = '\xbf\xec\xb9\xa5'")
        .ashlab(&["run", "gbk.toml"])
        .refuses(&["gbk.toml:2:10", "UTF-8"]);
}

#[test]
fn one_slip_of_syntax_is_one_error_on_its_own_line() {
    let rest = "\n\n[metrics]\na = { formula = '1' }\nb = 2\n[data]\nd.values = [1]\n";
    let project = Project::empty();
    for (slip, parts) in [
        ("seeds = { from = 1, count = 4", ["m.toml:2:9", "missing `}`"]),
        ("seeds = [1, 2", ["m.toml:2:9", "missing `]`"]),
        ("policies.p.rules = [\n{ if = 'a',\n{ if = 'b' },\n]", ["m.toml:3:1", "missing `}`"]),
        ("seeds = { from = 'a, count = 4 }", ["m.toml:2:", "string"]),
        ("seeds = { from = 1, count = 4,000 }", ["m.toml:2:", "write 4000"]),
        ("seeds.count = 4,000", ["m.toml:2:", "write 4000"]),
        ("seeds.count = '4,000'", ["m.toml:2:", "write 4000"]),
        ("seeds.count = 5e6", ["m.toml:2:15", "write 5000000"]),
    ] {
        let ran = project.attempt(&format!("{slip}{rest}"));
        assert_eq!(ran.err.matches("error:").count(), 1, "{}", ran.err);
        ran.refuses(&parts);
    }
    project
        .write("m.toml", "format = 2\nseeds.count = 1")
        .ashlab(&["run", "--set", "seeds.count=4,000"])
        .refuses(&["write 4000"]);
}
