use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, repository, values};

const CLEAN: &str =
    "deck,Fire,Water,Grass,Stone\nFire,50,35,70,55\nWater,65,50,40,60\nGrass,30,60,50,52.5\nStone,45,40,47.5,50\n";
const META: &str = "metrics.meta = { kind = 'metagame', of = 'm', rows = 'deck', columns = 'opponent' }";

fn metagame(project: &Project, file: &str, keys: &str) -> Ran {
    project.attempt(&format!("data.m = {{ file = '{file}', grid = ['deck', 'opponent'], {keys} }}\n{META}"))
}

fn from_text(text: &str) -> Ran {
    metagame(Project::empty().write("s.csv", text), "s.csv", "")
}

#[track_caller]
fn shares(ran: Ran) -> Json {
    ran.exits(0).json()["metrics"]["meta.share"]["exact"].clone()
}

fn right() -> Json {
    json!(["2/9", "4/9", "1/3", "0"])
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

#[test]
fn a_sheet_as_people_save_it_gives_the_clean_result() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let beside = |cells: [&str; 5]| each_line(CLEAN, |index, line| format!("{line},{}", cells[index]));
    let cases = [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}sep=;\r\n{european}"),
        format!("Spring, week 3\n{european}"),
        each_line(&european, |index, line| {
            if index == 0 { line.into() } else { line.replace(';', " %;").replacen(" %", "", 1) + "%" }
        }),
        CLEAN.replace("52.5", "\"52,5\"").replace("47.5", "\"47,5\""),
        "deck,Fire,Water,Grass,Stone\nFire,0,−15,+20,5\nWater,15,0,–10,10\nGrass,(20),10,0,2.5\nStone,-5,−10,−2.5,0"
            .into(),
        format!("League\nUpdated:,2026\n\n{CLEAN}\nSource: our own logs\n"),
        each_line(CLEAN, |_, line| format!(",{},,\n,,,,,,,,", line.replacen(',', ",,", 1))),
        beside(["Total", "210", "215", "192.5", "182.5"]) + "Total,190,185,207.5,217.5,800",
        beside(["", "52.5", "53.75", "48.1", "45.6"]),
        beside(["Score", "210", "215", "192.5", "182.5"]),
        beside(["Notes", "fast", "", "slow; grindy", ""]),
        each_line(CLEAN, |_, line| line.split_once(',').map(|(name, rest)| format!("{rest},{name}")).unwrap()),
        CLEAN.replacen("deck,Fire,Water,Grass,Stone", ", FIRE ,water,\u{a0}Grass,Ｓtone", 1),
        CLEAN.replacen("deck,Fire,Water,Grass,Stone", "vs,FR,WTR,GRS,ST", 1).replace(",50", ",x"),
        CLEAN.replacen("deck,", "", 1),
        CLEAN.replacen("deck,Fire,Water,Grass,Stone\n", "", 1),
        "deck,ST,GR,WA,FI\nFire,55,70,35,-\nWater,60,40,-,65\nGrass,52.5,-,60,30\nStone,-,47.5,40,45".into(),
        "x,35,70,55\n65,x,40,60\n30,60,x,52.5\n45,40,47.5,x".into(),
        "deck,Fire,Water,Grass,Stone\nFire,50,35,70,55\nWater,,50,40,60\nGrass,,,50,52.5\nStone,,,,50".into(),
    ];
    for text in cases {
        println!("{text}");
        assert_eq!(shares(from_text(&text)), right());
    }
}

#[test]
fn a_broken_or_ambiguous_sheet_is_refused_at_its_cell() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("Water,65,", "Water,6,5,", &["s.csv:3:", "cell F3", "`Water` is too long"]),
        ("Water,65,", "Water,", &["s.csv:3:", "`Water` is too short"]),
        ("\nGrass", "\n fire", &["s.csv:4:1", "cell A4", "duplicate name"]),
        (",Grass,", ",Water,", &["cell D1", "duplicate name"]),
        ("70", "7O", &["s.csv:2:12", "cell D2", "`7O` is not a number", "`Fire` against `Grass`"]),
        ("70", "70%", &["per cent sign"]),
        ("70", "", &["`Fire` against `Grass` is missing", "even = 50"]),
        (",Grass,", ",Garss,", &["`Garss`", "did you mean `Grass`?"]),
        ("Stone,45,40,47.5,50\n", "", &["`opponent` has `Stone`"]),
        ("Stone,45", "\"Stone,45", &["never closed"]),
        ("\nWater", "\n", &["cell A3", "has no name"]),
    ];
    for (old, new, parts) in cases {
        from_text(&CLEAN.replacen(old, new, 1)).refuses(parts);
    }
    from_text(&CLEAN.replace("70", "").replace("30", "")).refuses(&["`Fire` against `Grass` is missing", "fill_gaps"]);
    from_text("a;0;1.250\nb;2;0").refuses(&["cell C1", "could be 1.25 or 1250", "decimal"]);
    from_text("a,0,\"1,250\"\nb,2,0").refuses(&["could be 1250 or 1.25"]);
    from_text("level,1,2\n1,5,6\n2,4,5").refuses(&["cell A1", "labels = true"]);
    from_text("").refuses(&["holds no table"]);
    from_text(&"1,".repeat(2_100_000)).refuses(&["limit"]);
}

#[test]
fn keys_settle_what_the_sheet_leaves_open() {
    let project = Project::empty();
    let array = |text: &[u8], keys: &str| {
        let results = project
            .write("s.csv", text)
            .results(&format!("data.m = {{ file = 's.csv', grid = ['r', 'c'], {keys} }}\nmetrics.x = 'm'"));
        json!([results["dimensions"]["r"], results["dimensions"]["c"], values(&results, "x")])
    };
    assert_eq!(array(b"1.250;2", "decimal = ','"), json!([[1], [1, 2], [[1250, 2]]]));
    assert_eq!(array(b"0,10,20\n5,1,2", "labels = true"), json!([[5], [10, 20], [[1, 2]]]));
    assert_eq!(array(b"1,2,3\n\n7,8", "first_row = 3"), json!([[1], [1, 2], [[7, 8]]]));
    assert_eq!(array(b",p,q\na,1,2\nb,3,4", "by_position = true")[1], json!(["a", "b"]));
    assert_eq!(array(b",p,tier\na,1,2", "ignore = ['Tier']")[1], json!(["p"]));
    assert_eq!(array(b",p\n\xbf\xec\xb9\xa5,1", "encoding = 'gbk'")[0], json!(["快攻"]));
    metagame(&project, "s.csv", "").refuses(&["s.csv:2:1", "encoding = \"gbk\""]);
}

#[test]
fn a_workbook_reads_like_its_csv() {
    let (project, mut workbook) = (Project::empty(), rust_xlsxwriter::Workbook::new());
    workbook.add_worksheet();
    let sheet = workbook.add_worksheet().set_name("Spring").unwrap();
    sheet.write(0, 0, "League").unwrap();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, cell) in (1..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number * 0.01),
                Err(_) => sheet.write(row, column, cell),
            }
            .unwrap();
        }
    }
    let broken = workbook.add_worksheet().set_name("Autumn").unwrap();
    broken.write_row_matrix(0, 0, [["a", "1", "oops"], ["b", "2", "3"]]).unwrap();
    workbook.save(project.path("s.xlsx")).unwrap();
    assert_eq!(shares(metagame(&project, "s.xlsx", "")), right());
    metagame(&project, "s.xlsx", "sheet = 'autumn'").refuses(&["cell C1", "`oops` is not a number"]);
    metagame(&project, "s.xlsx", "sheet = 'Sprig'").refuses(&["did you mean `Spring`?"]);
    metagame(project.write("t.xlsx", CLEAN), "t.xlsx", "").refuses(&["not a workbook"]);

    // What the table renderer writes can be read back.
    project.results("data.m = { file = 's.xlsx', grid = ['deck', 'opponent'] }\nfigures.t = { kind = 'table', of = 'm', columns = 'opponent', xlsx = true }");
    std::fs::copy(project.path("out/m/t.xlsx"), project.path("back.xlsx")).unwrap();
    assert_eq!(shares(metagame(&project, "back.xlsx", "")), right());
}

#[test]
fn tables_join_a_grid_by_name() {
    let project = Project::empty();
    project.write("long.csv", "Us,Them,W,N\nFire,Water,70,200\nfire,Grass,140,200\nGrass,Water,120,200\n");
    project.write("field.csv", "Deck,Played,Meta\ngrass,25%,no\nFire ,75%,yes\n");
    let manifest = "data.m = { file = 'long.csv', grid = ['deck', 'opponent'], long = ['us', 'them'], columns = { wins = 'W', games = 'N' } }
        data.field = { file = 'field.csv', dimension = 'deck' }\nmetrics.flag = 'field.Meta'
        metrics.meta = { kind = 'metagame', of = 'm.wins / m.games', games = 'm.games', field = 'field.played', rows = 'deck', columns = 'opponent' }";
    let results = project.results(manifest);
    assert_eq!(results["dimensions"]["opponent"], json!(["Fire", "Grass", "Water"]));
    assert_eq!(results["metrics"]["meta.share"]["exact"], json!(["2/9", "1/3", "4/9"]));
    assert_eq!(
        [values(&results, "meta.field_rate"), values(&results, "flag")],
        [&json!([0.55, 0.35, 0.5875]), &json!([true, false, null])]
    );
    project.edit("field.csv", "grass", "gras").attempt(manifest).refuses(&["field.csv:2:1", "did you mean `Grass`?"]);
    project.edit("long.csv", "Grass,Water", "Fire,Water").attempt(manifest).refuses(&["cell A4", "duplicate pair"]);
}

/// The book's spec, with a sheet in place of its cards.
fn book_from(sheet: &[u8], keys: &str) -> Project {
    let project = Project::from("book");
    let spec = project.read("ash.spec.toml");
    let cards = &spec[spec.find("[cards]").unwrap()..spec.find("[enemies").unwrap()];
    project.write("cards.txt", sheet).edit(
        "ash.spec.toml",
        cards,
        &format!("[sheets.cards]\nfile = 'cards.txt'\n{keys}\n"),
    );
    project
}

fn gives_the_books_tables(project: &Project) {
    for manifest in ["3.1-minimax.toml", "5.1-layers.toml", "5.3-diversity.toml"] {
        let [ours, book] = [project, &Project::from("book")]
            .map(|project| project.ashlab(&["run", manifest, "--json"]).exits(0).json());
        assert_eq!(ours, book);
    }
}

#[test]
fn a_spec_takes_cards_and_enemies_from_sheets() {
    let cards =
        "ID;Name;Mana;Damage;Block;Flavour\nstrike;打击;1;6;;\nheavy;重击;2;14;-;Big\njab;刺击;0;3;;\nguard;格挡;1;;5;";
    gives_the_books_tables(&book_from(cards.as_bytes(), "columns.cost = 'mana'"));
    book_from(cards.as_bytes(), "").ashlab(&["validate"]).refuses(&[
        "cards.txt:1:9",
        "`Mana` is no key",
        "columns.KEY",
    ]);
    let project = book_from(cards.replace("14", "l4").as_bytes(), "columns.cost = 'mana'");
    project.ashlab(&["validate"]).refuses(&["cards.txt:3:", "`l4`"]);

    let project = Project::empty();
    project.write("cards.csv", "id,cost,damage,apply.weak,exhaust,tags\nhex,1,\"2 * turn\",1,yes,\"a, b\"");
    project.write("foes.csv", "id,hp,moves.bite.damage\nrat,9-9,4");
    project.write(
        "g.spec.toml",
        "format = 2\nkind = 'battle'\nplayer.hp = 20\nsheets = { cards.file = 'cards.csv', enemies.file = 'foes.csv' }
        cards.hex.block = 1\nstatuses.weak.damage_dealt.times = 0.5",
    );
    project.write(
        "g.test.toml",
        "format = 2\nspec = 'g.spec.toml'\n[tests.all]\nplays = ['hex', 'end_turn']
        expect = { enemy.hp = 7, player.hp = 19, 'count(exhaust_pile.tag.b over exhaust_pile)' = 1 }",
    );
    project.ashlab(&["test"]).exits(0);
}

#[test]
fn new_from_a_sheet_writes_what_suits_it() {
    let sheets = [
        (CLEAN, "meta.share"),
        ("A,B,Wins,Losses\nx,y,3,1\ny,z,3,1\nz,x,3,1", "meta.viable"),
        ("1,2,3\n3,2,1", "game.value"),
        ("id,cost,damage,rarity\na @DECK@,1,6,2\nb,2,13,1", "worth.value"),
        ("unit,HP,Move speed,role\nimp,3,2,scout\norc,9,1,tank", ""),
    ];
    for (sheet, metric) in sheets {
        let project = Project::empty();
        project.write("my data/it's.csv", sheet).ashlab(&["new", "lab", "--from", "my data/it's.csv"]).exits(0);
        let results = project.ashlab(&["run", "lab", "--json"]).exits(0).json();
        assert!(
            results["metrics"].get(metric).is_some()
                || project.read("out/table/items.md").contains("| orc | 9 | 1 | tank |")
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_sheets_give_their_stated_results() {
    let project = Project::empty();
    let path = |file: &str| repository("../shared/sheets").join(file).to_string_lossy().into_owned();
    let run = |file: &str, keys: &str| metagame(project.write(file, std::fs::read(path(file)).unwrap()), file, keys);
    let decks = json!(["1/3", "4/9", "2/9", "0"]);
    for file in ["decks.csv", "decks-titled.csv", "decks-european.csv", "decks-utf16.txt", "decks-reordered.csv"] {
        assert_eq!(shares(run(file, "")), decks, "{file}");
    }
    assert_eq!(shares(run("decks-gbk.csv", "encoding = 'gbk'")), decks);
    run("decks-gbk.csv", "").refuses(&["encoding = \"gbk\""]);
    run("decks-gap.csv", "").refuses(&["`Aggro` against `Combo`", "fill_gaps"]);
    run("fantasy-strike-season9.csv", "").refuses(&["`Argagarg` is too long"]);
    project.ashlab(&["new", "--from", &path("decks-long.csv")]).exits(0);
    let long = project.ashlab(&["run", "metagame.toml", "--json"]);
    assert!(values(&long.json(), "meta.share_low")[0].as_f64().is_some_and(|low| (0.1..0.3).contains(&low)));
    assert_eq!(shares(long), decks);

    let pokemon = "Grimss .3432 RagingBolt .2941 MegaAbsol .1021 CharizardNoctowl .1016 Gholdengo .0915 Gardevoir .0429 Alakazam .0246";
    let public = [
        ("pokemon.csv", pokemon, pokemon),
        ("guilty-gear.csv", "nagoriyuki .3304 giovanna .3176 chipp .2526 i-no .0499 faust .0495", ""),
        (
            "fantasy-strike.csv",
            "DeGrey .3636 Geiger .3636 Quince .1818",
            "DeGrey .4 Geiger .4 Quince .2 Argagarg .0909",
        ),
    ];
    for (file, least, most) in public {
        let results = run(file, "").exits(0).json();
        for (metric, expected) in
            [("meta.share_min", least), ("meta.share_max", if most.is_empty() { least } else { most })]
        {
            let (names, mut wanted) = (results["dimensions"]["deck"].as_array().unwrap(), vec![0.0; 20]);
            for pair in expected.split(' ').collect::<Vec<_>>().chunks(2) {
                wanted[names.iter().position(|name| name.as_str().unwrap().starts_with(pair[0])).unwrap()] =
                    pair[1].parse().unwrap();
            }
            let found = crate::project::numbers(&results, metric);
            assert!(found.iter().zip(wanted).all(|(found, wanted)| (found - wanted).abs() < 5e-5), "{file}: {found:?}");
        }
    }

    let zh = "columns = { id = '编号', name = '名称', cost = '费用', damage = '伤害', block = '格挡' }";
    for (file, keys) in [("cards.csv", ""), ("cards-studio.csv", ""), ("cards-zh.tsv", zh)] {
        gives_the_books_tables(&book_from(&std::fs::read(path(file)).unwrap(), keys));
    }
}
