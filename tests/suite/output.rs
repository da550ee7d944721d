use crate::project::{ASH, Project};

#[test]
fn the_bytes_are_the_same_for_any_jobs() {
    let project = Project::from("book");
    let stats = "metrics = { hp = { kind = 'paired', of = 'player.hp / turns', along = 'k', over = 'encounter' }, q = { kind = 'quantiles', of = 'dealt' } }";
    let knob = "knobs.k = { path = 'cards.heavy.damage', set = { from = 8, to = 20 } }";
    project.write("m.toml", format!("format = 2\n{ASH}seeds = {{ from = 1, count = 300 }}\n{knob}\n{stats}"));
    for jobs in ["1", "2", "7"] {
        project.ashlab(&["run", "m.toml", "5.3-diversity.toml", "--jobs", jobs, "--out", jobs]).exits(0);
    }
    assert!(
        project.files("1").len() > 15
            && project.files("1") == project.files("2")
            && project.files("1") == project.files("7")
    );
}

#[test]
fn check_writes_nothing_and_finds_what_is_stale() {
    let project = Project::from("book");
    let check = || project.ashlab(&["run", "3.1-minimax.toml", "--check"]);
    check().exits(1);
    assert!(!project.path("out").exists());
    project.ashlab(&["run", "3.1-minimax.toml"]).exits(0);
    project.write("out/3.1-minimax/run.json", "{}");
    check().exits(0);
    let before = project.files("out");
    project.edit("ash.spec.toml", "damage = 14", "damage = 15");
    assert!(check().exits(1).err.contains("matrix.csv") && project.files("out") == before);
}

#[test]
fn a_failed_run_leaves_the_last_output_whole() {
    let project = Project::empty();
    project.write("good.tera", "ok").results("metrics.x = 1\nreports.'old.txt' = 'good.tera'");
    project.write("out/m/notes/mine.txt", "my own");
    let before = project.files("out");
    project.write("late.tera", "{{ nope }}").attempt("metrics.x = 2\nreports.'z.md' = 'late.tera'").exits(2);
    project.write("a.toml", "format = 2\nmetrics.x = 1").ashlab(&["run", "."]).exits(2);
    assert!(project.files("out") == before);

    project.results("metrics.x = 3");
    assert!(!project.path("out/m/old.txt").exists() && project.read("out/m/notes/mine.txt") == "my own");
    assert_eq!(
        project.path("out").read_dir().unwrap().flatten().filter(|entry| entry.file_name() != ".cache").count(),
        1
    );
    assert!(project.ashlab(&["run", "m.toml", "--out", "good.tera"]).exits(3).err.contains("cannot write"));
}

#[test]
fn another_manifest_of_the_same_stem_is_refused() {
    let project = Project::empty();
    project.write("a/x.toml", "format = 2\nmetrics.x = 1").write("b/x.toml", "format = 2\nmetrics.x = 2");
    project.ashlab(&["run", "."]).refuses(&["same stem"]);
    project.ashlab(&["run", "a"]).exits(0);
    crate::project::ashlab(&project.path("a"), &["run", "x.toml", "--out", "../out", "--check"]).exits(0);
    project.ashlab(&["run", "b"]).refuses(&["a/x.toml"]);
    std::fs::remove_file(project.path("out/x/run.json")).unwrap();
    project.ashlab(&["run", "b"]).refuses(&["a/x.toml"]);
    project.ashlab(&["run", "a"]).exits(0);
}

#[test]
fn nothing_is_written_outside_the_output_folder() {
    let project = Project::empty();
    for file in [
        "../up.md",
        "/tmp/abs.md",
        "a/../../up.md",
        "..\\up.md",
        "C:up.md",
        "",
        "results.json",
        "REPORT.md",
        "report.md/x",
    ] {
        project.write("t.tera", "x").attempt(&format!("reports.'{file}' = 't.tera'")).refuses(&["m.toml:2:9"]);
    }
    project.attempt("figures.'../f' = { kind = 'table', of = '1' }").refuses(&["output folder"]);
}

#[test]
fn names_stay_text_in_every_format() {
    let project = Project::empty();
    project.write("t.tera", "{{ title }},{{ metrics.n }}\n").results(
        "title = '<script>alert(1)</script>'
        data.d.rows = { '<script>' = { v = 1 }, 'a|b' = { v = -2 }, '=1+1' = { v = 3 }, x = { v = 4, name = '打击 & \"$x$\" *b*' } }
        data.e.values = ['@cmd', '</svg>']
        metrics = { n = -1, v = { formula = 'd.v * if(e == \"@cmd\", 1, 2)', name = '<b>v</b>' } }
        thresholds.'<i>' = { warn_if = 'd.v == 1', message = '{{ d }}' }
        reports = { 'own.html' = 't.tera', 'own.md' = 't.tera', 'own.csv' = 't.tera' }
        [figures]
        table = { kind = 'table', of = 'v', columns = 'e' }
        heatmap = { kind = 'heatmap', of = 'v', title = '<script>' }
        bar = { kind = 'bar', of = 'v', rows = 'd', series = 'e' }
        line = { kind = 'line', of = 'v' }
        scatter = { kind = 'scatter', x = 'v', y = 'd.v' }
        verdicts = { kind = 'verdicts', rows = [{ name = '<script>', pass_if = 'd.v > 0', show = 'd' }] }",
    );
    for (file, bytes) in project.files("out/m") {
        let text = String::from_utf8(bytes).unwrap();
        match file.extension().unwrap().to_str().unwrap() {
            "json" | "csv" => {}
            "svg" => assert!(
                roxmltree::Document::parse(&text)
                    .unwrap()
                    .descendants()
                    .any(|node| node.text().is_some_and(|text| text.contains("<script>")))
            ),
            _ => assert!(!["<script>", "<i>", "<b>v"].iter().any(|tag| text.contains(tag)), "{file:?}"),
        }
    }
    assert!(project.read("out/m/table.md").contains("| a\\|b | -2 | -4 |\n"));
    assert_eq!(
        project.read("out/m/table.csv"),
        "\u{feff}d,'@cmd,</svg>\r\n<script>,1,2\r\na|b,-2,-4\r\n'=1+1,3,6\r\n\"打击 & \"\"$x$\"\" *b*\",4,8\r\n"
    );
    assert_eq!(project.read("out/m/own.csv"), "\u{feff}<script>alert(1)</script>,-1\n");
}

#[test]
fn a_cell_stays_text_in_a_spreadsheet_that_splits_at_semicolons() {
    let project = Project::empty();
    project.results("data.d.rows = { 'a;=1+1' = { v = 1 }, 'b;\"@c' = { v = 2 }, 'd; e' = { v = 3 } }\nfigures.t = { kind = 'table', of = 'd.v' }");
    assert_eq!(project.read("out/m/t.csv"), "\u{feff}d,d.v\r\na;'=1+1,1\r\n\"b;'\"\"@c\",2\r\nd; e,3\r\n");
}

#[test]
fn bars_that_are_left_out_do_not_stretch_the_axis() {
    let chart = |far: i64| {
        let project = Project::empty();
        let rows = format!("data.d.rows = {{ a.v = 3, b.v = 2, c.v = {far} }}");
        project.attempt(&format!("{rows}\nfigures.b = {{ kind = 'bar', of = 'd.v', sort = 'd.v', top = 2 }}")).exits(0);
        project.read("out/m/b.svg")
    };
    assert_eq!(chart(-900), chart(1));
}

#[test]
fn a_png_whose_glyphs_no_font_has_is_refused() {
    // No font has a character of the last private plane.
    let body =
        "data.d.rows = { a = { v = 1, name = 'x\u{10fff0}' } }\nfigures.b = { kind = 'bar', of = 'd.v', png = true }";
    Project::empty().attempt(body).refuses(&["cannot be made a PNG", "font"]);
}

#[test]
fn notes_and_findings_are_shown_beside_json() {
    let ran =
        Project::empty().attempt("data.d.rows = { a.v = 1, b.w = 2 }\nthresholds.LOW.warn_if = 'd.v < 2'").exits(0);
    assert!(ran.err.contains("warn LOW") && ran.err.contains("note: `d.v` is missing for `b`"), "{}", ran.err);
}

#[test]
fn a_thresholds_findings_are_listed_from_the_largest() {
    let project = Project::empty();
    let threshold = "thresholds.BIG = { warn_if = 'n > 2', message = 'size {{ n }}' }";
    project.write("m.toml", format!("format = 2\ndata.n.values = [5, 9, 1, 7]\nmetrics.m = 'n'\n{threshold}"));
    let out = project.ashlab(&["run", "m.toml"]).exits(0).out;
    assert!(["size 9", "size 7", "size 5"].map(|it| out.find(it).unwrap()).is_sorted(), "{out}");
}

#[test]
fn a_markets_report_names_who_played_and_replays_by_the_score() {
    let project = Project::from("market");
    let results = project.ashlab(&["run", "seats.toml", "--json", "--set", "seeds.count=30"]).exits(0).json();
    assert!(project.read("out/seats/report.md").contains("big_money, bm_smithy, bm_witch."));
    // Of so many games, some are won by a single point, and the first few seeds are not the closest.
    let seeds = results["replays"].as_array().unwrap().iter().map(|replay| replay["seed"].as_u64().unwrap());
    assert!(seeds.max() > Some(3) && project.read("out/seats/seats.svg").contains("third"));
}

#[test]
fn a_replay_has_names_and_a_creatures_numbers_and_no_idle_line() {
    let project = Project::empty();
    let spec = "format = 2\nkind = 'battle'\nplayer = { name = '勇者', hp = 9, deck.imp = 1, statuses.idle = 1 }
        statuses.idle.on.turn_start.heal = 0\nnumbers.fury = { name = '怒气', start = 2 }
        zones.board = { name = '战场', takes = \"card.id == 'imp'\", hp = 3 }\ncards.imp = { name = '小鬼' }
        enemies.ogre = { name = '食人魔', hp = 9, moves.club = { name = '棒击', damage = 2 } }";
    project.write("g.spec.toml", spec);
    project.write("m.toml", "format = 2\nlang = 'zh'\nspec = 'g.spec.toml'\nseeds.count = 1\npolicies.p.rules = [{}]");
    let out =
        project.ashlab(&["replay", "m.toml"]).exits(0).says(&["食人魔 [0] 使用 棒击", "小鬼（生命 3，怒气 2）"]).out;
    let told = out.split_once('\n').unwrap().1.replace("ashlab", "");
    assert!(!told.contains(|mark: char| mark.is_ascii_alphabetic()) && told.matches("战场: ").count() == 1, "{out}");
}

#[test]
fn a_shown_roll_is_marked_as_a_mean() {
    let project = Project::empty();
    project.ashlab(&["new"]).exits(0);
    let replay = || project.ashlab(&["replay", "balance.toml", "--seed", "7"]).exits(0);
    replay().says(&["shows club for 12 on average"]);
    project.edit("game.spec.toml", "{ from = 9, to = 15 }", "12");
    assert!(!replay().says(&["shows club for 12"]).out.contains("on average"));
}
