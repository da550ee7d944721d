//! Figures for print, and what a report says of itself.

use crate::project::Project;

const CARDS: &str = "data.c.rows = { strike = { name = '打击', d = 6 }, heavy = { name = 'Big & 50%', d = 14 } }\n";

#[test]
fn a_label_is_shown_by_its_name_and_stored_by_its_id() {
    let project = Project::empty();
    let results = project.results(&format!(
        "{CARDS}metrics = {{ worst = 'argmin(c.d over c)', '带宽' = 703 }}\nfigures.t = {{ kind = 'table', of = 'worst' }}
        thresholds.LOW = {{ warn_if = 'c.d < 7', message = '{{{{ c }}}} is low at {{{{ 带宽 }}}}' }}"
    ));
    assert_eq!(results["findings"][0]["message"], "strike is low at 703");
    assert!(
        project.read("out/m/report.md").contains("打击 is low at 703") && project.read("out/m/t.md").contains("打击")
    );
    project.write(
        "d.md",
        "<!-- ashlab: m.toml worst --><!-- /ashlab --> <!-- ashlab: m.toml c.d[c = 'heavy'] * 2 --><!-- /ashlab -->",
    );
    project.ashlab(&["sync", "d.md"]).exits(0);
    assert!(project.read("d.md").contains("-->打击<") && project.read("d.md").contains("-->28<"));
}

#[test]
fn a_table_drops_empty_columns_and_shows_exact_fractions() {
    let project = Project::empty();
    project.results("data = { a.values = [1, 2, 3], b.values = [1, 3, 5] }\nfigures.t = { kind = 'table', of = 'a / b where a < 3 and b < 5', columns = 'b', exact = true }");
    assert_eq!(
        project.read("out/m/t.md"),
        "| a | b = 1 | b = 3 |\n| --- | ---: | ---: |\n| 1 | 1 | 1/3 |\n| 2 | 2 | 2/3 |\n"
    );
}

#[test]
fn latex_and_typst_get_tables_of_their_own() {
    let project = Project::empty();
    project
        .write("s.tera", "{{ figure(id='t') }}")
        .write("d.tex", "a\n% <!-- ashlab: m.toml t -->\nold\n% <!-- /ashlab -->\nb\n");
    project.results(&format!(
        "{CARDS}figures.t = {{ kind = 'table', of = 'c.d' }}\nreports = {{ 's.tex' = 's.tera', 's.typ' = 's.tera' }}"
    ));
    let table = project.read("out/m/s.tex");
    assert!(table.contains("Big \\& 50\\% & 14 \\\\") && project.read("out/m/s.typ").contains("[Big & 50%], [14],"));
    project.ashlab(&["sync", "d.tex"]).exits(0);
    assert_eq!(project.read("d.tex"), format!("a\n% <!-- ashlab: m.toml t -->\n{table}\n% <!-- /ashlab -->\nb\n"));
}

#[test]
fn a_chart_takes_its_words_ranges_and_greys() {
    let project = Project::empty();
    project.results(
        "data.n.values = [1, 2, 30]\n[figures.p]\nkind = 'scatter'\nx = 'n'\ny = 'n * n'\nlabels = \"join('at ', n)\"\nx_range = [0, 5]
        lines = { y = 2, name = 'the <line>' }\ntitle = 'Squares'\nshow_title = true\ncaption = 'Under it'\ngreyscale = true",
    );
    let svg = project.read("out/m/p.svg");
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts =
        Vec::from_iter(document.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text()));
    for words in ["Squares", "Under it", "at 2", "the <line>", "1 points lie outside these ranges."] {
        assert!(texts.iter().any(|text| text.trim() == words), "{words}: {texts:?}");
    }
    assert!(svg.split("=\"#").skip(1).all(|colour| colour[..2] == colour[2..4] && colour[..2] == colour[4..6]));
}

#[test]
fn a_heatmap_has_margins_and_states_the_furthest_reach_of_its_intervals() {
    let project = Project::empty();
    project.results(
        "data = { a.values = [0, 1], b.values = [10, 20] }\nmetrics.w = { kind = 'wilson', of = 'a * b', out_of = 'b', digits = 2 }
        metrics.most = { formula = 'max(b + a over a)', name = 'the most' }\nfigures.h = { kind = 'heatmap', of = 'w.value', margins = 'most' }",
    );
    let svg = project.read("out/m/h.svg");
    assert!(svg.contains("± ≤ 0.28") && svg.contains(">the most<") && svg.contains(">21<"), "{svg}");
}

#[test]
fn only_a_report_that_simulates_is_cautious_and_it_says_what_was_played() {
    let project = Project::empty();
    project.results("metrics.x = 1");
    assert!(!project.read("out/m/report.md").contains("proxy"));
    project.ashlab(&["new"]).exits(0);
    project.ashlab(&["run", "balance.toml", "--set", "player.hp=31"]).exits(0);
    let report = project.read("out/balance/report.md");
    for words in ["My card game", "reckless, careful", "4,000 seeds", "--set player.hp=31", "Brackets", "proxy"] {
        assert!(report.contains(words), "{words}");
    }
}

#[test]
fn a_replay_shows_kept_hands_names_the_winner_and_speaks_chinese() {
    let project = Project::empty();
    project.ashlab(&["new", "--genre", "duel"]).exits(0);
    project.ashlab(&["replay", "balance.toml"]).exits(0).says(&["holding ", "won by "]);
    project.edit("balance.toml", "format = 2", "format = 2\nlang = 'zh'");
    let told = project.ashlab(&["replay", "balance.toml"]).exits(0).says(&["第 1 回合", "打出", "胜者"]).out;
    assert!(!told.contains("plays") && !told.contains("Turn"), "{told}");
}

#[test]
fn a_table_has_its_caption_as_text_but_not_in_a_sheet() {
    let project = Project::empty();
    project.results("data.a.values = [1, 2]\nfigures.t = { kind = 'table', of = 'a', caption = '1 < 2' }");
    assert!(project.read("out/m/report.html").contains("</table>\n<p>1 &lt; 2</p>"));
    assert!(!project.read("out/m/t.csv").contains('<'));
}
