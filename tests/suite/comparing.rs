//! `ashlab diff`.

use serde_json::json;

use crate::project::{ASH, Project};

fn project() -> Project {
    let project = Project::from("book");
    let body = "seeds = { from = 401, count = 640 }\nmetrics = { win.kind = 'wilson', hit = 'card.damage' }\nthresholds.SLOW.warn_if = 'card.damage > 14'";
    project.write("m.toml", format!("format = 2\n{ASH}{body}")).write("old.spec.toml", project.read("ash.spec.toml"));
    project
}

#[test]
fn a_spec_and_itself_do_not_differ() {
    let project = project();
    project.edit("ash.spec.toml", "[cards]", "# a comment\n[cards]");
    assert_eq!(
        project.ashlab(&["diff", "old.spec.toml", "ash.spec.toml", "m.toml"]).exits(0).out,
        "Nothing changed.\n"
    );
}

#[test]
fn one_point_on_a_card_is_caught_and_a_finding_comes_and_goes() {
    let project = project();
    project.edit("ash.spec.toml", "damage = 14", "damage = 15");
    let diff = project.ashlab(&["diff", "m.toml", "old.spec.toml", "--json"]).exits(0).json();
    assert_eq!(diff["rules"], json!([{ "path": "cards.heavy.damage", "old": "14", "new": "15" }]));
    let moved = diff["experiments"][0]["moved"].as_array().unwrap();
    assert_eq!(moved[0], json!({ "metric": "hit", "cell": "card = heavy", "old": 14, "new": 15, "p": null }));
    assert!(moved.len() > 10 && moved.iter().all(|moved| moved["new"].as_f64() > moved["old"].as_f64()));
    assert_eq!(diff["experiments"][0]["came"][0]["at"], json!({ "card": "heavy" }));
    let back = project.ashlab(&["diff", "m.toml", "ash.spec.toml", "old.spec.toml"]).exits(0).out;
    assert!(
        back.contains("| went | SLOW (soft) | card = heavy |") && back.contains("| cards.heavy.damage | 15 | 14 |"),
        "{back}"
    );
}

#[test]
fn a_change_of_luck_alone_seldom_moves_a_cell() {
    let project = project();
    let hashed = project.read("ash.spec.toml").replace("minstd", "hash");
    project.write("old.spec.toml", &hashed);
    // A card's id decides its place in a shuffle, and nothing else.
    let moved = |trial: usize| {
        project.write("ash.spec.toml", hashed.replace("strike", &format!("strike{trial}")));
        let compared =
            project.ashlab(&["diff", "m.toml", "old.spec.toml", "--json"]).exits(0).json()["experiments"][0].clone();
        assert!(compared["within_noise"].as_u64() > Some(20));
        !compared["moved"].as_array().unwrap().is_empty()
    };
    assert!((0..20).filter(|trial| moved(*trial)).count() <= 3);
}

#[test]
#[ignore = "needs git"]
fn the_working_copy_is_compared_with_a_revision() {
    let project = project();
    project.ashlab(&["diff", "m.toml"]).refuses(&["no revision `HEAD`"]);
    project.commit();
    assert_eq!(project.ashlab(&["diff"]).exits(0).out, "Nothing changed.\n");
    project
        .edit("ash.spec.toml", "damage = 14", "damage = 15")
        .edit("ash.encounters.toml", "= 50", "= 51")
        .edit("m.toml", "warn_if", "fail_if");
    project.commit();
    let said = project.ashlab(&["diff", "m.toml", "--rev", "HEAD~1"]).exits(1).out;
    assert!(
        ["| encounters.e0.params.enemy_hp | 50 | 51 |", "| came | SLOW (hard)", "win.value"]
            .iter()
            .all(|part| said.contains(part)),
        "{said}"
    );
    project.write("new.toml", project.read("m.toml"));
    assert!(project.ashlab(&["diff", "new.toml", "--rev", "HEAD~1"]).exits(1).out.contains("| 14 | 15 |"));
    project.ashlab(&["diff", "--rev=--help"]).refuses(&["no revision"]);
}

#[test]
fn a_knob_that_hides_a_change_is_named() {
    let project = project();
    project.edit("m.toml", "metrics =", "knobs.k = { path = 'cards.heavy.damage', set = [10, 14] }\nmetrics =");
    project.edit("ash.spec.toml", "damage = 14", "damage = 15");
    project
        .ashlab(&["diff", "m.toml", "old.spec.toml"])
        .exits(0)
        .says(&["not among a knob's", "cards.heavy.damage = 15 (k)"]);
    project.ashlab(&["diff", "m.toml", "old.spec.toml", "--only", "polcy=tank"]).refuses(&["did you mean `policy`?"]);
}
