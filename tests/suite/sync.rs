use crate::project::Project;

#[test]
#[ignore = "slow"]
fn sync_fills_its_regions_and_leaves_every_other_byte() {
    let project = Project::from("book");
    project.write(".git/HEAD", "");
    let document = |band: &str, table: &str, picture: &str| {
        format!(
            "\u{feff}# 书  \r\nThe band is <!-- ashlab: ../5.1-layers.toml band -->{band}<!-- /ashlab -->‰.\t\r\n\
             `<!-- ashlab: no such -->`\r\n```\r\n<!-- ashlab: no such -->\r\n```\r\n\
             <!-- ashlab: ../8.2-mapping.toml tally -->{table}<!-- /ashlab -->\r\n<!--ashlab: ../3.1-minimax.toml heatmap-->{picture}<!--/ashlab-->"
        )
    };
    project.write("my doc/a.md", document("0", "\r\nold\r\n", ""));
    project.ashlab(&["sync", "my doc/a.md", "--check"]).exits(1);
    assert_eq!(project.files("my doc").len(), 1);
    project.ashlab(&["sync", "my doc/a.md"]).exits(0);
    let table = "\r\n\r\n| 指标 | 值 |\r\n| --- | ---: |\r\n| 无响应 | 2 |\r\n| 普适 | 8 |\r\n| 偏向 | 2 |\r\n\r\n";
    assert_eq!(
        project.read("my doc/a.md"),
        document(
            "703",
            table,
            "\r\n\r\n![零和收益矩阵：4 张牌 × 5 种敌人架势](ashlab-figures/3.1-minimax/heatmap.svg)\r\n\r\n"
        )
    );
    project.ashlab(&["sync", "my doc/a.md", "--check"]).exits(0);
    project
        .write("my doc/ashlab-figures/3.1-minimax/heatmap.svg", "old")
        .ashlab(&["sync", "my doc/a.md", "--check"])
        .exits(1);
}

#[test]
fn a_bad_marker_changes_no_document() {
    let project = Project::from("book");
    let good = "<!-- ashlab: 5.1-layers.toml band --><!-- /ashlab -->";
    for (bad, part) in [
        ("<!-- ashlab: 5.1-layers.toml bnad --><!-- /ashlab -->", "did you mean `band`?"),
        ("<!-- ashlab: 5.1-layers.toml band -->", "never closed"),
        ("<!-- ashlab: gone.toml band --><!-- /ashlab -->", "cannot read"),
        ("<!-- /ashlab -->", "no region is open"),
    ] {
        project
            .write("a.md", good)
            .write("b.md", format!("text\n{bad}"))
            .ashlab(&["sync", "a.md", "b.md"])
            .refuses(&["b.md:2:1", part]);
        assert_eq!(project.read("a.md"), good);
    }
}

#[test]
fn a_marker_in_any_kind_of_code_is_left_alone() {
    let project = Project::empty();
    project.write("m.toml", "format = 2\nmetrics.x = 7");
    let region = |content: &str| format!("<!-- ashlab: m.toml x -->{content}<!-- /ashlab -->");
    for frame in ["- ```\n  @\n  ```", "Text\n\n    @", "1. > ~~~\n   > @", "``a\n` @ ``", "````\n```\n@\n````"] {
        let document = |real: &str| {
            format!("{}\n\nReal: {}\n\n- item\n\n    {1}\n", frame.replace('@', &region("EXAMPLE")), region(real))
        };
        project.write("d.md", document("STALE")).ashlab(&["sync", "d.md", "--check"]).exits(1);
        project.ashlab(&["sync", "d.md"]).exits(0);
        assert_eq!(project.read("d.md"), document("7"));
    }
}

#[test]
fn a_picture_of_the_users_is_not_replaced() {
    let (project, picture) = (Project::from("book"), "ashlab-figures/3.1-minimax/heatmap.svg");
    project.write("d.md", "<!-- ashlab: 3.1-minimax.toml heatmap --><!-- /ashlab -->").write(picture, "<svg/>");
    project.ashlab(&["sync", "d.md"]).refuses(&["heatmap.svg", "not written by ashlab"]);
    assert_eq!(project.read(picture), "<svg/>");
}

#[test]
fn a_figure_stays_inside_its_list_item_quote_or_footnote() {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let project = Project::empty();
    project
        .write("m.toml", "format = 2\ndata.c.rows = { a.x = 1, b.x = 2 }\nfigures.t = { kind = 'table', of = 'c.x' }");
    let places = [
        ("- ", "  "),
        ("> ", "> "),
        ("> 10. ", ">     "),
        ("- a\n  - b\n\n    ", "    "),
        ("a[^n]\n\n[^n]: See\n\n    ", "    "),
        ("a[^n]\n\n[^n]: ", "    "),
    ];
    for (start, margin) in places {
        project.write("d.md", format!("{start}<!-- ashlab: m.toml t -->\n{margin}<!-- /ashlab -->\n"));
        project.ashlab(&["sync", "d.md"]).exits(0);
        project.ashlab(&["sync", "d.md", "--check"]).exits(0);
        let text = project.read("d.md");
        let events = Vec::from_iter(Parser::new_ext(&text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES));
        let is_container_end = |event: &Event| {
            matches!(event, Event::End(TagEnd::Item | TagEnd::BlockQuote(_) | TagEnd::FootnoteDefinition))
        };
        let inside = &events[..events.iter().position(is_container_end).unwrap()];
        assert!(inside.iter().any(|event| matches!(event, Event::Start(Tag::Table(_)))), "{text}");
        assert!(inside.iter().any(|event| matches!(event, Event::Html(html) if html.contains("/ashlab"))), "{text}");
    }
}
