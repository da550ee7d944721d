use crate::project::{ASH, ASH_SEEDS, Project, values};

#[test]
fn a_new_experiment_with_its_own_metric_and_template_needs_no_rust() {
    let project = Project::from("book");
    project.write("parts/head.tera", "# {{ title }}\n");
    project.write(
        "mine.md.tera",
        "{% include \"parts/head.tera\" %}{% for row in rows(of=[\"edge\"]) %}{{ row.policy }} {{ row.edge | signed }}; {% endfor %}\n\
         {{ metrics.share | percent(n=1) }} = {{ exact.share }} of {{ dimensions.encounter | length }}\n{{ figure(id=\"top\") }}\n{{ figure(id=\"bars\") }}",
    );
    project.results(&format!(
        "title = 'Edges'\n{ASH}{ASH_SEEDS}reports.'sub/mine.md' = 'mine.md.tera'
        metrics.edge = 'sum(wins - losses - timeouts over encounter)'
        metrics.share = 'sum(wins over policy, encounter) / sum(games over policy, encounter)'
        figures.top = {{ kind = 'table', of = 'edge', sort = 'edge', top = 2 }}
        figures.bars = {{ kind = 'bar', of = 'edge' }}"
    ));
    assert_eq!(
        project.read("out/m/sub/mine.md"),
        "# Edges\ngreedy +36; tank +76; thrifty -70; mixed -104; first +10; last +4; \n46.9% = 15/32 of 8\n\
         | policy | edge |\n| --- | ---: |\n| tank | 76 |\n| greedy | 36 |\n![bars](../bars.svg)"
    );
}

#[test]
fn a_built_in_report_can_be_extended_or_replaced() {
    let project = Project::empty();
    project
        .write("page.tera", "{% extends \"ashlab/report.html.tera\" %}{% block intro %}<p>Mine</p>{% endblock %}")
        .write("plain.tera", "{{ metrics.x }}");
    project
        .results("lang = 'zh'\nmetrics.x = 4\nreports = { 'report.html' = 'page.tera', 'report.md' = 'plain.tera' }");
    assert!(["<p>Mine</p>", "指标", "<table>"].iter().all(|part| project.read("out/m/report.html").contains(part)));
    assert_eq!(project.read("out/m/report.md"), "4");
}

#[test]
fn new_writes_a_project_that_runs_and_never_overwrites() {
    let project = Project::empty();
    project.ashlab(&["new"]).exits(0);
    assert!(project.ashlab(&["run"]).exits(0).out.contains("reckless"));
    project.ashlab(&["validate"]).exits(0);
    assert_eq!(project.ashlab(&["test"]).exits(0).out, "10 passed, 0 failed\n");
    assert!(
        project.read("balance.toml").starts_with("#:schema schemas/manifest")
            && project.path("schemas/manifest.schema.json").exists()
    );
    project.ashlab(&["new"]).refuses(&["exists already"]);
}

#[test]
fn files_as_people_save_them_give_the_same_results() {
    let (clean, saved) = (Project::from("book"), Project::empty());
    for file in ["5.1-layers.toml", "ash.spec.toml", "ash.policies.toml", "ash.encounters.toml", "5.1.md.tera"] {
        saved.write(&format!("我的 实验/{file}"), format!("\u{feff}{}", clean.read(file).replace('\n', "\r\n")));
    }
    saved.write("我的 实验/Cargo.toml", "[package]\nname = 'not ours'");
    let results = saved.ashlab(&["run", "我的 实验", "--json", "--out", "输出 here"]).exits(0).json();
    clean.ashlab(&["run", "5.1-layers.toml"]).exits(0);
    assert_eq!(values(&results, "band"), 703);
    assert_eq!(saved.read("输出 here/5.1-layers/section.md"), clean.read("out/5.1-layers/section.md"));
}

#[test]
fn list_schema_and_completions_describe_the_product() {
    let project = Project::empty();
    let listed = project.ashlab(&["list"]).exits(0).out;
    assert!(
        ["entropy", "heatmap", "patterns", "between (dimension, required)"].iter().all(|part| listed.contains(part)),
        "{listed}"
    );
    assert!(project.ashlab(&["completions", "bash"]).exits(0).out.contains("--dry-run"));
    let spec = jsonschema::validator_for(&project.ashlab(&["schema", "spec"]).exits(0).json()).unwrap();
    let with_card =
        |card| serde_json::json!({ "format": 1, "kind": "battle", "player": { "hp": 1 }, "cards": { "a": card } });
    assert!(
        spec.is_valid(&with_card(serde_json::json!({ "damage": 1 })))
            && !spec.is_valid(&with_card(serde_json::json!({ "damge": 1 })))
    );
}
