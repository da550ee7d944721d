use serde_json::json;

use crate::project::{ASH, ASH_SEEDS, Project, finding_ids, numbers, values};

#[test]
fn values_apply_in_the_order_spec_set_encounter_knobs() {
    let project = Project::from("book");
    let knobs =
        "knobs.a = { path = 'params.enemy_hp', add = [0, 5] }\nknobs.b = { path = 'params.enemy_hp', times = [1.5] }";
    project.results(&format!("{ASH}{knobs}\nmetrics = {{ hp = 'params.enemy_hp', own = 'params.player_hp' }}"));
    let flags = ["--set", "params.enemy_hp=1", "--set", "params.player_hp=7", "--only", "encounter=e0,e1"];
    let results = project.ashlab(&[&["run", "m.toml", "--json"][..], &flags].concat()).exits(0).json();
    assert_eq!(
        results["metrics"]["hp"],
        json!({ "dims": ["a", "b", "encounter"], "values": [[[75, 90]], [[82, 97]]] })
    );
    assert_eq!(results["metrics"]["own"], json!({ "dims": ["encounter"], "values": [7, 7] }));
    assert!(results["notes"].to_string().contains("rounded down"));
}

#[test]
fn each_fills_the_paths_of_any_knob() {
    let results = Project::from("book").results(&format!(
        "{ASH}{ASH_SEEDS}
        knobs.pick = {{ each = 'cards', if = 'card.cost == 1', baseline = 'none', add = {{ 'player.deck.{{pick}}' = 1 }} }}
        knobs.price = {{ path = 'cards.{{pick}}.cost', set = [0, 3] }}
        [metrics]
        cost = 'card.cost[card = \"guard\"]'
        printed = 'base.card.cost[card = pick] where pick != \"none\"'
        damage = 'card.damage'
        won = 'sum(wins over policy, encounter)'"
    ));
    assert_eq!(results["dimensions"]["pick"], json!(["none", "strike", "guard"]));
    assert_eq!(values(&results, "cost"), &json!([[1, 1], [1, 1], [0, 3]]));
    assert_eq!(values(&results, "printed"), &json!([null, 1, 1]));
    assert_eq!(results["metrics"]["damage"]["dims"], json!(["card"]));
    let won = numbers(&results, "won");
    assert!(won[..2] == [360.0; 2] && won[2] > 360.0 && won[3] < 360.0, "{won:?}");
}

#[test]
fn knobs_reach_metrics_policies_encounters_and_formulas() {
    let project = Project::from("book");
    let run = |knob: &str, metrics: &str| {
        project.results(&format!("{ASH}{ASH_SEEDS}knobs.k = {knob}\nmetrics = {{ {metrics} }}"))
    };
    let limit = run(
        "{ path = 'metrics.limit', set = [100, 400] }",
        "limit = 1, over = 'sum(wins over policy, encounter) > limit'",
    );
    assert_eq!((values(&limit, "over"), &limit["fights"]), (&json!([true, false]), &json!(768)));
    let won = "won = 'sum(wins[policy = \"first\"] over encounter)'";
    assert_eq!(
        numbers(&run("{ path = 'policies.first.rules.0.prefer.0', set = ['-card.slot', 'card.slot'] }", won), "won"),
        [69.0, 66.0]
    );
    let by_encounter = run(
        "{ path = 'encounters.e7.params.player_hp', add = [0, 40] }",
        "hp = 'params.player_hp[encounter = \"e7\"]'",
    );
    assert_eq!(numbers(&by_encounter, "hp"), [60.0, 100.0]);
    let [formula, param] = ["enemies.foe.hp", "params.enemy_hp"]
        .map(|path| numbers(&run(&format!("{{ path = '{path}', times = [0.85] }}"), won), "won"));
    assert_eq!(formula, param);
}

#[test]
fn a_card_field_follows_the_parameters_that_it_reads() {
    let project = Project::from("book");
    project.edit("ash.spec.toml", "damage = 14", "damage = 'params.reward_gold + 4'");
    let results = project.results(
        "spec = 'ash.spec.toml'\nknobs.gold = { path = 'params.reward_gold', set = [1, 2] }\nmetrics.d = 'card.damage'",
    );
    assert_eq!(values(&results, "d"), &json!([[6, 5, 3, 0], [6, 6, 3, 0]]));
}

#[test]
fn a_knob_on_an_inherited_number_changes_only_the_heir() {
    let results = Project::from("spire").results(
        "spec = 'spire.spec.toml'\nknobs.k = { path = 'cards.\"bash+\".cost', add = [1] }\n\
        metrics.cost = 'card.cost[k = 1] where card in [\"bash\", \"bash+\"]'",
    );
    assert_eq!(numbers(&results, "cost")[2..4], [2.0, 3.0]);
}

#[test]
fn extends_replaces_entries_whole_and_inherits_only_what_is_listed() {
    let project = Project::from("book");
    let child =
        "extends = 'sub/../5.3-diversity.toml'\nknobs.heavy_damage = { path = 'cards.heavy.damage', set = [6] }\n";
    project.write("sub/keep", "");
    assert!(finding_ids(&project.results(child)).is_empty());
    let results = project.results(&format!("{child}inherit = ['thresholds']\npolicies.idle.rules = []"));
    assert_eq!(
        (finding_ids(&results), results["dimensions"]["policy"].as_array().unwrap().len()),
        (vec!["DEGENERATE"], 7)
    );
}

#[test]
fn a_users_name_hides_a_built_in_and_unneeded_work_is_not_done() {
    let project = Project::from("book");
    let results = project.results(&format!("{ASH}{ASH_SEEDS}metrics = {{ wins = 7, twice = 'wins * 2', card = 1 }}"));
    assert_eq!((values(&results, "twice"), &results["fights"]), (&json!(14), &json!(0)));
    let dry = project.ashlab(&["run", "8.2-mapping.toml", "--dry-run", "--out", "none"]).exits(0);
    assert!(dry.out.contains("53248 cells, 851968 fights") && !project.path("none").exists());
}
