//! Sheets as games store them, and what `new --from` makes of each.

use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, numbers, values};

fn new_from(file: &str, bytes: impl AsRef<[u8]>) -> (Project, Ran) {
    let project = Project::empty();
    let ran = project.write(file, bytes).ashlab(&["new", "--from", file]);
    (project, ran)
}

fn cards(project: &Project) -> Json {
    project.results(
        "spec = 'game.spec.toml'\nmetrics = { cost = 'card.cost', damage = 'card.damage', block = 'card.block' }",
    )
}

#[test]
fn the_same_cards_are_read_however_they_are_stored() {
    let sheets = [
        ("a.csv", "名称,费用,伤害,格挡\n戳,1,6,\n躲,2,,5"),
        ("a.csv", "Card Name,Mana,Attack,Armor,Flavor\nPoke,1,6,0,Ouch\nDuck,2,0,5,Phew"),
        ("a.csv", "id,effect,power,cost\npoke,attack,6,1\nduck,Block,5,2"),
        (
            "a.csv",
            "id,cost,dmg,block\nstr,int,int,int\nboth,both,both,both\nName,Energy,Harm done,Shield\npoke,1,6,\nduck,2,,5",
        ),
        ("a.csv", "id,cost,target,damage,block,exhaust,copies\npoke,1,AllEnemies,6,,1,4\nduck,2,Self,,5,0,3"),
        (
            "a.json",
            r#"{"version": 2, "cards": [{"id": "poke", "cost": 1, "effects": [{"kind": "damage", "value": 6}]}, {"id": "duck", "cost": 2, "block": 5}]}"#,
        ),
        ("a.yaml", "# by id\npoke: { cost: 1, damage: 6 }\nduck:\n  cost: 2\n  block: 5\n  text: low, safe"),
    ];
    for (file, text) in sheets {
        let (project, ran) = new_from(file, text);
        ran.exits(0).says(&["a table of cards", "ashlab audit game.spec.toml"]);
        let results = cards(&project);
        assert_eq!(
            ["cost", "damage", "block"].map(|id| numbers(&results, id)),
            [[1.0, 2.0], [6.0, 0.0], [0.0, 5.0]],
            "{text}"
        );
    }
}

#[test]
fn an_open_choice_stops_the_run_until_it_is_made() {
    let (project, ran) = new_from("a.csv", "id,cost,oomph\npoke,1,6\ndoom,0,999");
    ran.exits(0).says(&["open: what the numbers under `oomph` do"]);
    project.ashlab(&["audit", "game.spec.toml"]).refuses(&["game.spec.toml:", "this choice is still open"]);
    let spec = project.read("game.spec.toml");
    let (start, end) = (spec.find("ignore = [").unwrap(), spec.find("\n[player]").unwrap());
    project.write("game.spec.toml", format!("{}columns.damage = 'oomph'{}", &spec[..start], &spec[end..]));
    assert_eq!(numbers(&cards(&project), "damage"), [6.0, 999.0]);
}

#[test]
fn a_spoilt_sheet_is_refused_by_its_cell_and_leaves_no_project() {
    let sheets = [
        ("id,cost,damage\na,1,6\nb,#DIV/0!,2", "cell B3: `#DIV/0!` is a spreadsheet's error"),
        ("id,cost,damage\na,1,6\nb,1,2025-03-07", "turned into a date"),
        ("id,cost,damage\na,1,6\nb,1,7-Mar", "turned into a date"),
        ("Hero A,Hero B,Rank,Matches,Win Rate\nE,T,90,30\nT,E,80,70", "5 heads and every row has 4"),
        ("Deck,A,B,C\nZ,5,4,6\nB,6,5,3\nC,4,7,5", "the row `Z` has no column"),
        ("a;x;y\nx;(4, 4);(0, 6)\ny;(6, 0);(2, 2)", "is two numbers"),
    ];
    for (text, cause) in sheets {
        let (project, ran) = new_from("a.csv", text);
        ran.refuses(&[cause]);
        assert_eq!(project.files("").len(), 1, "{text}");
    }
}

#[test]
fn a_key_that_a_hint_names_can_be_given_to_new() {
    let (project, ran) = new_from("a.csv", "x;A;B\nA;1,000;2,000\nB;3,000;4,000");
    ran.refuses(&["decimal = ", "--with"]);
    project.ashlab(&["new", "--from", "a.csv", "--with", "decimal=,", "--as", "payoffs"]).exits(0);
    assert_eq!(numbers(&project.ashlab(&["run", "--json"]).exits(0).json(), "game.value"), [3.0]);
}

#[test]
fn the_score_of_a_pair_is_not_its_count_of_games() {
    let (project, ran) = new_from(
        "a.csv",
        "Hero A,Hero B,Matches,B Win Rate,A Win Rate\nE,T,900,70,30\nE,M,700,65,35\nT,M,400,40,60\nT,E,800,30,70",
    );
    ran.exits(0).says(&["Matches: the games", "A Win Rate: the first deck's score"]);
    assert_eq!(numbers(&project.ashlab(&["run", "--json"]).exits(0).json(), "meta.share"), [0.0, 1.0, 0.0]);
}

#[test]
fn creatures_enemies_and_logs_each_get_a_project_that_runs() {
    let sheets = [
        ("name,mana,attack,health\nImp,1,2,1\nWolf,2,3,2\nOgre,4,5,5", "a table of creatures"),
        ("name,hp,attack\nRat,12,3\nOgre,40-44,2d6", "a table of enemies"),
        ("day,deck1,deck2,winner\n2025-03-01,E,T,T\n2025-03-01,T,E,E\n2025-03-02,E,T,E", "a log of matches"),
        ("offered,picked\na;b;c,a\na;b,b\nb;c,c\na;c,a", "a log of picks"),
        ("player,boss,won,turns\nann,rat,1,3\nann,ogre,0,6\nbo,rat,1,4", "a log with a row for each game"),
    ];
    for (text, kind) in sheets {
        let (project, ran) = new_from("a.csv", text);
        ran.exits(0).says(&[kind]);
        project.ashlab(&["validate"]).exits(0);
    }
}

#[test]
fn a_workbook_is_read_as_it_looks() {
    use rust_xlsxwriter::{Format, Workbook};
    let read = |fill: &dyn Fn(&mut rust_xlsxwriter::Worksheet)| {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_row(0, 0, ["id", "x"]).unwrap().write_column(1, 0, ["a", "b"]).unwrap();
        fill(sheet);
        Project::empty()
            .write("t.xlsx", workbook.save_to_buffer().unwrap())
            .attempt("data.t.file = 't.xlsx'\nmetrics.x = 't.x'")
    };
    let merged = read(&|sheet| {
        _ = sheet.merge_range(1, 1, 2, 1, "", &Format::new()).unwrap().write(1, 1, 2).unwrap().set_row_hidden(2)
    });
    assert_eq!(numbers(&merged.says(&["hidden, and were read all the same: 3"]).json(), "x"), [2.0, 2.0]);
    read(&|sheet| _ = sheet.write(1, 1, 1).unwrap().write_formula(2, 1, "=B2*2")).refuses(&["B3", "never computed"]);
    read(&|sheet| _ = sheet.write_with_format(1, 1, 0.6, &Format::new().set_num_format("0%")).unwrap().write(2, 1, 40))
        .refuses(&["no per cent sign"]);
    let day = rust_xlsxwriter::ExcelDateTime::from_ymd(2025, 3, 7).unwrap();
    read(&|sheet| {
        _ = sheet.write_with_format(1, 1, &day, &Format::new().set_num_format("d-mmm")).unwrap().write(2, 1, 4)
    })
    .refuses(&["cell B2", "turned into a date"]);
    let error = rust_xlsxwriter::Formula::new("=1/0").set_result("#DIV/0!");
    read(&|sheet| _ = sheet.write(1, 1, 1).unwrap().write(2, 1, error.clone()))
        .refuses(&["cell B3", "spreadsheet's error"]);
}

#[test]
fn tune_writes_one_cell_of_a_csv_file_in_its_own_encoding() {
    let project = Project::empty();
    let sheet = |damage: &str| {
        encoding_rs::GBK.encode(&format!("id,name,cost,damage\r\npoke,戳, 1 ,\"{damage}\"\r\n")).0.into_owned()
    };
    project.write("c.csv", sheet("6")).write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nplayer.hp = 9\nsheets.cards = { file = 'c.csv', encoding = 'gbk' }",
    );
    project.write("m.toml", "format = 2\nspec = 'g.spec.toml'\ntune = { goals = ['max(card.damage over card) >= 10'], vary.'cards.poke.damage' = { from = 1, to = 20 } }");
    project.ashlab(&["tune", "m.toml", "--apply"]).exits(0);
    assert_eq!(std::fs::read(project.path("c.csv")).unwrap(), sheet("10"));
}

#[test]
fn odd_but_plain_sheets_give_a_project_that_runs() {
    let run = |file: &str, text: &str| {
        let (project, ran) = new_from(file, text);
        ran.exits(0);
        project.ashlab(&["run", "--json"]).exits(0).json()
    };
    let hashed = "##,kind,action,count\n##,Kind of item,What it does,How many\non,Pebble,Throw,3\non,Scroll,Read,1";
    assert_eq!(run("a.csv", hashed)["dimensions"]["item"], json!(["Pebble", "Scroll"]));
    assert_eq!(numbers(&run("a.csv", ",1,2,3\n1,3,2,1\n2,4,3,2\n3,5,4,3"), "game.value"), [3.0]);
    let spaced = "5.0e-01 6.0e-01 3.5e-01\n4.0e-01 5.0e-01 7.0e-01\n6.5e-01 3.0e-01 5.0e-01";
    assert_eq!(values(&run("a.txt", spaced), "game.row").as_array().unwrap().len(), 3);
    let matches = "began,ended,event,deck1,deck2,winner\n2025-03-01,2025-03-02,Spring,E,T,T\n2025-03-01,2025-03-02,Spring,M,T,M
2025-03-02,2025-03-03,Spring,E,M,E\n2025-03-04,2025-03-04,Spring,E,T,E\n2025-03-04,2025-03-05,Spring,T,E,T\n2025-03-05,2025-03-05,Spring,,,";
    assert_eq!(numbers(&run("a.csv", matches), "rating.games"), [4.0, 2.0, 4.0]);
    let games = String::from_iter((0..40).map(|row| format!("p{},{},{}\n", row % 3, row % 2, 10 + row % 7)));
    assert!(numbers(&run("a.csv", &format!("player,won,hp_lost\n{games}")), "hp_lost.low")[0] > 10.0);
}

#[test]
fn a_pair_that_never_met_is_an_open_choice() {
    for text in
        ["deck,versus,won,lost\na,b,3,1\nb,c,3,1\nc,a,3,1\nd,a,1,3\nb,d,3,1", ",a,b,c\na,,60,\nb,40,,70\nc,,30,"]
    {
        let (project, ran) = new_from("m.csv", text);
        ran.exits(0).says(&["never met, of which there are 1"]);
        project.ashlab(&["run"]).exits(2);
        let choice =
            project.read("metagame.toml").lines().find(|line| line.starts_with("fill_gaps")).unwrap().to_owned();
        let results =
            project.edit("metagame.toml", &choice, "fill_gaps = true").ashlab(&["run", "--json"]).exits(0).json();
        assert!((numbers(&results, "meta.share").iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn two_columns_of_results_are_not_the_sides_of_a_match() {
    let project = Project::empty();
    project.write("log.csv", "seed,result,won,auto_result\n1,won,1,won\n2,won,1,lost\n3,lost,0,won\n4,won,1,lost\n");
    project.ashlab(&["new", "--from", "log.csv"]).exits(0).says(&["a row for each game", "auto_result: a rate"]);
}

#[test]
fn nameless_cards_with_prices_are_no_log() {
    let (_, ran) =
        new_from("c.csv", "level,colour,points,price_red,price_blue\n1,red,0,1,2\n1,blue,1,3,0\n2,red,2,0,5");
    assert!(!ran.exits(0).out.contains("is a log"));
}

#[test]
fn cards_that_name_each_other_are_no_matchups() {
    for upgrades in [["b", "c", "b", "c"], ["b", "c", "", ""]] {
        let rows = ["a", "b", "c", "d"].iter().zip(upgrades).map(|(id, upgrade)| format!("{id},1,6,{upgrade}\n"));
        new_from("c.csv", format!("id,cost,damage,becomes\n{}", String::from_iter(rows))).1.says(&["a table of cards"]);
    }
}

#[test]
fn a_head_may_say_how_much() {
    let (project, ran) = new_from("c.csv", "id,mp_cost,damage_amount,block_value\npoke,1,6,\nduck,2,,5");
    ran.exits(0);
    let results = cards(&project);
    assert_eq!(["cost", "damage", "block"].map(|id| numbers(&results, id)), [[1.0, 2.0], [6.0, 0.0], [0.0, 5.0]]);
}

#[test]
fn a_sheet_of_costs_is_priced_without_its_spells() {
    let rows = [(1, 2), (3, 1), (2, 5), (4, 4), (6, 3), (5, 9)]
        .map(|(attack, health)| format!("1,c{attack},{},{attack},{health}\n", 1 + 2 * attack + health));
    let project = Project::empty();
    project.write("c.csv", format!("set,Card,Mana,Attack,Health\n{}x,spell,9,,", rows.concat()));
    project.ashlab(&["new", "--from", "c.csv", "--as", "costs"]).exits(0);
    assert_eq!(numbers(&project.ashlab(&["run", "--json"]).exits(0).json(), "curve.price"), [1.0, 2.0, 1.0]);
}
