//! No row or column is lost by a guess, and a value has one reading or is refused.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, numbers, values};

const CARDS: &str = "name,cost,damage\nDart,1,4\nAxe,2,9\nMaul,3,15\n";
const GRID: &str = "deck,A,B,C\nA,50,40,70\nB,60,50,30\nC,30,70,50\n";

/// Reads a file as the table `t`, and one of its columns as `x`.
fn table(file: &str, bytes: impl AsRef<[u8]>, keys: &str, column: &str) -> Ran {
    Project::empty()
        .write(file, bytes)
        .attempt(&format!("data.t = {{ file = '{file}', {keys} }}\nmetrics.x = 't.{column}'"))
}

#[track_caller]
fn names(ran: Ran) -> Json {
    ran.exits(0).json()["dimensions"]["t"].clone()
}

#[track_caller]
fn column(ran: Ran) -> Json {
    values(&ran.exits(0).json(), "x").clone()
}

fn grid(text: &str, keys: &str) -> Ran {
    Project::empty()
        .write("g.csv", text)
        .attempt(&format!("data.g = {{ file = 'g.csv', grid = ['t', 'u'], {keys} }}\nmetrics.x = 'g'"))
}

fn spec_with(sheet: &str, keys: &str) -> Ran {
    let spec = format!("format = 2\nkind = 'battle'\nplayer.hp = 9\nsheets.cards = {{ file = 'c.csv', {keys} }}");
    Project::empty()
        .write("c.csv", sheet)
        .write("g.spec.toml", spec)
        .attempt("spec = 'g.spec.toml'\nmetrics.x = 'card.damage'")
}

#[test]
fn a_last_row_is_a_total_only_if_its_numbers_are() {
    let last = |rows: &str, keys: &str| table("c.csv", format!("{CARDS}{rows}"), keys, "cost");
    for rows in ["Total,6,28", "Mean,2,9.3", "Total,,28\nAverage,2,9.33", "合计,6,28", "Total,6"] {
        assert_eq!(names(last(rows, "")), json!(["Dart", "Axe", "Maul"]), "{rows}");
    }
    for (rows, name) in
        [("Mean,7,1", "Mean"), ("Sum,2,5", "Sum"), ("Total,,", "Total"), ("Mean,2,5\nTotal,8,33", "Mean")]
    {
        assert_eq!(names(last(rows, "")), json!(["Dart", "Axe", "Maul", name]), "{rows}");
    }
    last("Total,6,27", "").refuses(&["cell A5", "totals = true"]);
    assert_eq!(column(last("Total,6,27", "totals = true")), json!([1, 2, 3]));
    assert_eq!(column(last("Total,6,28", "totals = false")), json!([1, 2, 3, 6]));
}

#[test]
fn a_deck_may_be_called_mean() {
    assert_eq!(names(grid(&GRID.replace('C', "Mean"), "")), json!(["A", "B", "Mean"]));
    let beside =
        |cells: [&str; 4]| String::from_iter(GRID.lines().zip(cells).map(|(row, cell)| format!("{row},{cell}\n")));
    assert_eq!(column(grid(&beside(["Mean", "55", "45", "50"]), ""))[0], json!([50, 40, 70]));
    grid(&beside(["Overall", "58", "41", "52"]), "").refuses(&["cell E1", "totals = true"]);
    grid(&beside(["Roll", "1d4", "2d6", "d8"]), "").refuses(&["cell E2", "not a number"]);
}

#[test]
fn a_last_row_is_a_footnote_only_if_it_cannot_be_a_record() {
    let last = |rows: &str, keys: &str| table("c.csv", format!("{CARDS}{rows}"), keys, "cost");
    let project = Project::empty();
    project.write("c.csv", format!("{CARDS}Wound,,")).results("data.t.file = 'c.csv'\nmetrics.x = 't.cost'");
    assert!(project.read("out/m/by-t.md").contains("| Wound |"));
    for name in ["Curse: Regret", "诅咒：悔恨", "Wound"] {
        assert_eq!(names(last(&format!("{name},,"), ""))[3], name);
    }
    for rows in
        ["Source: our wiki,,", "\n* costs may change,,", "\nThese are from the spring set.,,", "\n,see the wiki,"]
    {
        assert_eq!(column(last(rows, "")), json!([1, 2, 3]), "{rows}");
    }
    for rows in ["\nCurse: Regret,,", "(Blank),,"] {
        last(rows, "").refuses(&["may be a footnote", "last_row = 4"]);
        assert_eq!(column(last(rows, "last_row = 4")), json!([1, 2, 3]));
        assert_eq!(column(last(rows, "last_row = 6")), json!([1, 2, 3, null]));
    }
    assert_eq!(names(grid(&format!("{GRID}Spring league,,,"), "")), json!(["A", "B", "C"]));
}

#[test]
fn a_first_record_is_not_taken_for_the_heads() {
    let headless = CARDS.split_once('\n').unwrap().1;
    table("c.csv", headless, "", "`1`").refuses(&["cell B1", "heads = ["]);
    assert_eq!(column(table("c.csv", headless, "heads = ['id', 'cost', 'damage']", "cost")), json!([1, 2, 3]));
    assert_eq!(column(table("c.csv", "name,2025\nDart,1", "", "`2025`")), json!([1]));
}

#[test]
fn rows_are_named_by_their_names_wherever_those_stand() {
    for text in ["block,cost,name\n0,1,Dart\n0,2,Axe", "cost,name\n1,Dart\n2,Axe", "set,Card,cost\nA,Dart,1\nA,Axe,2"] {
        assert_eq!(names(table("c.csv", text, "", "cost")), json!(["Dart", "Axe"]), "{text}");
    }
    assert_eq!(names(table("c.csv", "no,name,cost\n7,Dart,1\n8,Axe,2", "", "cost")), json!([7, 8]));
}

#[test]
fn a_column_of_amounts_is_never_skipped_as_remarks() {
    for amount in ["1d4", "d6", "2D6+1", "3-7", "4x2", "2 * turn", "\"1,200\""] {
        let sheet = format!("id,cost,oomph\ndart,1,{amount}");
        spec_with(&sheet, "").refuses(&["`oomph` is no key"]);
        let project = Project::empty();
        project
            .write("c.csv", sheet)
            .ashlab(&["new", "--from", "c.csv"])
            .says(&["open: what the numbers under `oomph` do"]);
    }
    spec_with("id,cost,art,added,blurb\ndart,1,card-01,2025-03-01,Deal 2d6 to 1 foe", "").exits(0);
}

#[test]
fn a_number_that_can_be_read_two_ways_is_refused_until_a_key_settles_it() {
    let cases = [
        ("b.tsv", "name\thp\nOgre\t850\nWyrm\t1.200", "decimal = ','", json!([850, 1200])),
        ("b.tsv", "name\thp\nLich\t2.400\nWyrm\t1.200", "decimal = '.'", json!([2.4, 1.2])),
        ("b.csv", "name,hp\nOgre,850\nWyrm,1.200", "decimal = ','", json!([850, 1200])),
        ("b.json", r#"[{"id": "a", "hp": 850}, {"id": "b", "hp": "1.200"}]"#, "decimal = ','", json!([850, 1200])),
        ("b.csv", "name,hp\nOgre,6\nTwin,\"4,4\"", "decimal = ','", json!([6, 4.4])),
        ("b.csv", "name,hp\nOgre,6\nTwin,12/4", "fractions = true", json!([6, 3])),
        ("b.csv", "name,hp\nOgre,1/2\nTwin,6/8", "fractions = true", json!([0.5, 0.75])),
    ];
    for (file, text, key, settled) in cases {
        table(file, text, "", "hp").refuses(&["cell B", "could be", key.split(' ').next().unwrap()]);
        let floats = |json: Json| Vec::from_iter(json.as_array().unwrap().iter().map(Json::as_f64));
        assert_eq!(floats(column(table(file, text, key, "hp"))), floats(settled), "{text}");
    }
    for (text, plain) in
        [("a,1.125\nb,2.500", [1.125, 2.5]), ("a,1/4\nb,1", [0.25, 1.0]), ("a,\"0,05\"\nb,\"4,4\"", [0.05, 4.4])]
    {
        assert_eq!(numbers(&table("b.csv", format!("name,hp\n{text}"), "", "hp").exits(0).json(), "x"), plain);
    }
    grid(",a,b\na,\"4,4\",\"0,6\"\nb,\"6,0\",\"2,2\"", "").refuses(&["cell B2", "two numbers"]);
    grid(",a,b\na,5/5,7/3\nb,3/7,5/5", "").refuses(&["cell C2", "fractions = true"]);
    spec_with("id,cost,damage\ndart,1,5/8", "").refuses(&["cell C2", "`5/8`"]);
    assert_eq!(column(spec_with("id,cost,damage,chance\ndart,1,5,2/6", "")), json!([5]));
    assert_eq!(column(spec_with("id,cost,damage\ndart,1,12/4", "fractions = true")), json!([3]));
}

#[test]
fn a_tsv_file_is_parted_by_tabs() {
    assert_eq!(names(table("c.tsv", "name; or id\ttext\na; b\tc; d\ne; f; g", "", "text")), json!(["a; b", "e; f; g"]));
}

#[test]
fn a_cards_number_is_no_count_of_copies() {
    let project = Project::empty();
    project
        .write("c.csv", "Number,Name,Cost,Damage\n41,Dart,1,4\n42,Axe,2,9")
        .ashlab(&["new", "--from", "c.csv"])
        .exits(0);
    assert!(!project.read("game.spec.toml").contains("copies ="));
    project.ashlab(&["validate"]).exits(0);
}

#[test]
fn yaml_is_1_2_and_its_anchors_work() {
    let ids = "- { id: N, cost: 1 }\n- { id: no, cost: 2 }\n- { id: on, cost: 3 }\n- { id: 007, cost: 010 }";
    assert_eq!(names(table("c.yaml", ids, "", "cost")), json!(["N", "no", "on", "007"]));
    assert_eq!(column(table("c.yaml", ids, "", "cost")), json!([1, 2, 3, 10]));
    let merged = String::from_iter((0..300).map(|nth| format!("  c{nth}: {{ <<: *base, damage: {nth} }}\n")));
    let costs = column(table("c.yaml", format!("defaults: &base {{ cost: 2 }}\ncards:\n{merged}"), "", "cost"));
    assert_eq!(costs, json!(vec![2; 300]));
    assert_eq!(column(table("c.yaml", "id: a\ncost: 1\n---\nid: b\ncost: 2", "", "cost")), json!([1, 2]));
}

#[test]
fn a_key_that_stands_twice_is_refused() {
    for (file, text, key) in [
        ("c.json", r#"{"dart": {"cost": 1}, "axe": {"cost": 2}, "dart": {"cost": 9}}"#, "dart"),
        ("c.json", r#"[{"id": "dart", "cost": 1, "cost": 2}]"#, "cost"),
        ("c.yaml", "dart: { cost: 1 }\ndart: { cost: 9 }", "dart"),
    ] {
        table(file, text, "", "cost").refuses(&["duplicate", key]);
    }
}

#[test]
fn records_that_hold_only_tables_are_all_read() {
    let text =
        r#"{"dart": {"base": {"cost": 1}, "plus": {"cost": 0}}, "axe": {"base": {"cost": 2}, "plus": {"cost": 1}}}"#;
    assert_eq!(column(table("c.json", text, "", "base.cost")), json!([1, 2]));
}

#[test]
fn merged_text_fills_its_columns_and_dates_are_dates() {
    let (mut workbook, plain) = (Workbook::new(), Format::new());
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 0, 0, 4, "The spring set", &plain).unwrap();
    sheet.write_row(1, 0, ["id", "early", "late", "added"]).unwrap().merge_range(1, 4, 1, 5, "text", &plain).unwrap();
    sheet.write_row(2, 0, ["dart", "weak", "fair"]).unwrap().write(3, 0, "axe").unwrap();
    sheet.merge_range(3, 1, 3, 2, "strong", &plain).unwrap();
    let day = ExcelDateTime::from_ymd(2025, 3, 7).unwrap();
    for (row, date) in [(2, day.clone()), (3, day.and_hms(14, 30, 0).unwrap())] {
        sheet.write_with_format(row, 3, &date, &Format::new().set_num_format("d-mmm-yy")).unwrap();
    }
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(column(table("c.xlsx", &bytes, "", "late")), json!(["fair", "strong"]));
    assert_eq!(column(table("c.xlsx", &bytes, "", "added")), json!(["2025-03-07", "2025-03-07 14:30:00"]));
}

#[test]
fn the_table_may_be_on_any_worksheet() {
    let workbook = |tables: &[&str]| {
        let mut workbook = Workbook::new();
        workbook
            .add_worksheet()
            .set_name("notes")
            .unwrap()
            .write(0, 0, "Read me")
            .unwrap()
            .write_formula(1, 1, "=1+1")
            .unwrap();
        for (name, cost) in tables.iter().zip(1..) {
            let sheet = workbook.add_worksheet().set_name(*name).unwrap();
            sheet
                .write_row(0, 0, ["id", "cost", "damage"])
                .unwrap()
                .write(1, 0, "dart")
                .unwrap()
                .write_row(1, 1, [cost, 6])
                .unwrap();
        }
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(column(table("c.xlsx", workbook(&["spring"]), "", "cost")), json!([1]));
    assert_eq!(column(table("c.xlsx", workbook(&["spring", "T"]), "", "cost")), json!([2]));
    let project = Project::empty();
    let new = |tables: &[&str]| project.write("c.xlsx", workbook(tables)).ashlab(&["new", "--from", "c.xlsx"]);
    new(&["spring", "autumn"]).refuses(&["spring, autumn", "--with sheet=spring"]);
    new(&["old", "Cards"]).exits(0);
    assert!(project.read("game.spec.toml").contains("sheet = \"Cards\""));
}
