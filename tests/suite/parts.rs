//! A spec in several files.

use crate::project::{Project, numbers};

const FIGHT: &str = "spec = 'g.spec.toml'\nencounters.e.enemies = ['rat']\npolicies.p.kind = 'random'\nseeds.count = 1
    metrics.length = { kind = 'mean', of = 'turns' }\n";

fn project() -> Project {
    let project = Project::empty();
    project
        .write("g.spec.toml", "format = 2\nkind = 'battle'\ninclude = ['cards.part.toml', 'foes/rats.part.toml']\nplayer = { hp = 9, deck.jab = 1 }")
        .write("cards.part.toml", "format = 2\n[cards]\njab = { cost = 1, damage = 5 }")
        .write("foes/rats.part.toml", "format = 2\nenemies.rat = { hp = 20, moves.wait = {} }");
    project
}

#[test]
fn a_part_plays_as_if_it_stood_in_the_spec_and_an_edit_to_it_is_not_lost_to_the_cache() {
    let project = project();
    project.ashlab(&["validate"]).exits(0);
    assert_eq!(numbers(&project.results(FIGHT), "length.value"), [4.0]);
    project.edit("cards.part.toml", "damage = 5", "damage = 10");
    assert_eq!(numbers(&project.results(FIGHT), "length.value"), [2.0]);
    let swept = format!("{FIGHT}knobs.k = {{ path = 'enemies.rat.hp', set = [10, 30] }}");
    assert_eq!(numbers(&project.results(&swept), "length.value"), [1.0, 3.0]);
}

#[test]
fn a_fault_is_shown_in_the_part_that_has_it() {
    for (file, old, new, said) in [
        ("cards.part.toml", "damage = 5", "damage = 5, apply.posion = 1", ["cards.part.toml:3", "posion"]),
        ("cards.part.toml", "damage", "damag", ["cards.part.toml:3", "damag"]),
        ("cards.part.toml", "[cards]", "include = ['cards.part.toml']\n[cards]", ["cards.part.toml:2", "include"]),
        (
            "g.spec.toml",
            "player =",
            "cards.jab = {}\nplayer =",
            ["`cards.jab` is written here and at", "cards.part.toml:3"],
        ),
        ("g.spec.toml", "'cards.part.toml'", "'card.part.toml'", ["g.spec.toml:3", "card.part.toml"]),
        ("g.spec.toml", "'cards.part.toml'", "'g.spec.toml'", ["g.spec.toml:3", "*.part.toml"]),
    ] {
        project().edit(file, old, new).attempt(FIGHT).refuses(&said);
    }
}
