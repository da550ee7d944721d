//! Logs as games and their players write them.

use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, numbers, values};

fn log(text: &str, keys: &str, metrics: &str) -> Ran {
    Project::empty()
        .write("l.csv", text)
        .attempt(&format!("data.log = {{ file = 'l.csv', {keys} }}\n[metrics]\n{metrics}"))
}

/// How often red met blue, and its share of the wins.
fn matches(text: &str, keys: &str) -> Ran {
    let keys = format!("grid = ['a', 'b'], won = 'won', {keys}");
    log(text, &keys, "games = \"log.games[a = 'red', b = 'blue']\"\nrate = \"log[a = 'red', b = 'blue']\"")
}

#[track_caller]
fn games_and_rate(ran: Ran) -> [f64; 2] {
    let results = ran.exits(0).json();
    ["games", "rate"].map(|id| numbers(&results, id)[0])
}

/// The results of each manifest that `new` writes.
#[track_caller]
fn new_and_run(project: &Project, flags: &[&str]) -> Vec<Json> {
    project.ashlab(&[&["new", "--from"], flags].concat()).exits(0);
    project
        .ashlab(&["run", ".", "--json"])
        .exits(0)
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn na_is_a_name_among_names_and_a_gap_among_numbers() {
    let text = "region,won,hp\nEU,win,4\nNA,NA,NA\nNA,loss,2\nn/a,win,1";
    let results =
        log(text, "by = 'region'", "rows = 'log.rows'\nwon = 'log.count.won'\nhp = 'log.count.hp'").exits(0).json();
    assert_eq!(results["dimensions"]["region"], json!(["EU", "NA"]));
    assert_eq!(["rows", "won", "hp"].map(|id| numbers(&results, id)), [[1.0, 2.0], [1.0, 1.0], [1.0, 1.0]]);
}

#[test]
fn a_result_is_the_same_however_it_is_spelt_and_a_draw_is_half_a_win() {
    let text = "deck,result\nfox,Win\nfox,win\nFox,W\nfox,draw\nfox,T\nfox,Loss\nfox,L\nfox,lost";
    for (formula, rate) in [
        ("log.result", 0.5),
        ("log.result == 'Win'", 0.375),
        ("log.result in ['w', 'tie']", 0.625),
        ("log.result where log.deck == 'FOX'", 0.5),
    ] {
        let results = log(text, "by = []", &format!("x = {{ kind = 'wilson', of = \"{formula}\" }}")).exits(0).json();
        assert_eq!(numbers(&results, "x.value"), [rate], "{formula}");
    }
    assert_eq!(numbers(&log(text, "by = 'result'", "x = 'log.rows'").exits(0).json(), "x"), [3.0, 2.0, 3.0]);
    assert_eq!(numbers(&new_and_run(Project::empty().write("l.csv", text), &["l.csv"])[0], "result.value"), [0.5]);
    log("id,result\na,Win\nb,W\nc,L", "", "x = \"log.result == 'Win'\"").refuses(&["cell B3", "by = []"]);
    let project = Project::empty();
    project
        .write("l.csv", format!("{text}\nfox,abandoned"))
        .ashlab(&["new", "--from", "l.csv"])
        .says(&["open: what the result `abandoned` is"]);
}

#[test]
fn t_is_true_beside_f_and_a_tie_beside_w_and_l() {
    let rows =
        |results: &str| format!("a,b,won\n{}", String::from_iter(results.chars().map(|it| format!("red,blue,{it}\n"))));
    assert_eq!(games_and_rate(matches(&rows("tttf"), "")), [4.0, 0.75]);
    assert_eq!(games_and_rate(matches(&rows("TTWL"), "")), [4.0, 0.5]);
    assert_eq!(games_and_rate(matches(&rows("YYYN"), "")), [4.0, 0.75]);
    matches(&rows("tt"), "").refuses(&["cell C2", "true, or a tie", "words.won"]);
    let results = log(&rows("tttf"), "by = []", "x = { kind = 'wilson', of = 'log.won' }").exits(0).json();
    assert_eq!(numbers(&results, "x.value"), [0.75]);
}

#[test]
fn a_match_that_both_sides_logged_counts_once() {
    let both =
        "match,a,b,won\n1,red,blue,yes\n1,blue,red,no\n2,blue,red,no\n3,red,blue,no\n2,red,blue,yes\n3,blue,red,yes\n";
    assert_eq!(games_and_rate(matches(&format!("{both}4,red,blue,yes"), "")), [4.0, 0.75]);
    assert_eq!(games_and_rate(matches(both, "both_sides = false"))[0], 6.0);

    let with_no_ids = both.replacen("match", "note", 1);
    matches(&with_no_ids, "").refuses(&["cell B2", "both_sides = true"]);
    assert_eq!(games_and_rate(matches(&with_no_ids, "both_sides = true"))[0], 3.0);

    let at_odds = both.replace("3,blue,red,yes", "3,blue,red,no");
    matches(&at_odds, "").refuses(&["cell B7", "both_sides"]);
    matches(&at_odds, "both_sides = true").refuses(&["cell B7", "disagree"]);

    let series = "match,a,b,won\n1,red,blue,yes\n1,blue,red,no\n2,red,blue,no\n2,blue,red,no\n2,red,blue,yes\n";
    assert_eq!(games_and_rate(matches(series, "")), [5.0, 0.8]);
    assert_eq!(games_and_rate(matches("match,game,a,b,won\n1,1,red,blue,yes\n1,2,blue,red,no", ""))[0], 2.0);
}

#[test]
fn a_winner_may_be_a_word_of_its_sides_head_and_a_wrong_one_is_shown_at_its_own_cell() {
    let rows = "Owls,Elks,South\nElks,Owls,North\nOwls,Elks,North\n".repeat(200);
    let read = |rows: &str| {
        let keys = "grid = ['a', 'b'], long = ['North Clan', 'South Clan'], winner = 'Winner'";
        log(&format!("North Clan,South Clan,Winner\n{rows}"), keys, "x = 'sum(log.first_wins over a, b)'")
    };
    assert_eq!(numbers(&read(&rows).exits(0).json(), "x"), [400.0]);
    let wrong = read(&format!("Owls,Rats,Rats\n{rows}Owls,Elks,Rats\n{rows}Owls,Elks,Rats\n"));
    assert_eq!(wrong.err.matches("error").count(), 1);
    wrong.refuses(&["cell C603"]);
}

#[test]
fn offers_may_be_written_as_python_or_json_writes_a_list() {
    let picks = |offers: &str| {
        let cell = format!("\"{}\"", offers.replace('"', "\"\""));
        let text = format!("picked,offered\nEmber,{cell}\n\"Gale, the Swift\",{cell}");
        log(&text, "by = []", "x = { kind = 'ratings', log = 'log', picked = 'picked', offered = 'offered' }")
    };
    for offers in ["['Ember', 'Gale, the Swift']", r#"["Ember","Gale, the Swift"]"#, "Ember; Gale, the Swift"] {
        assert_eq!(
            picks(offers).exits(0).json()["dimensions"]["choice"],
            json!(["Ember", "Gale, the Swift"]),
            "{offers}"
        );
    }
    picks("Ember, Gale, the Swift").refuses(&["cell A3", "has a comma"]);
}

#[test]
fn a_pick_that_was_not_on_offer_is_refused() {
    let text = "picked,offered\na,a;b\nb,a;b\na,a;b\nb.,a;b";
    let ratings = "x = { kind = 'ratings', log = 'log', picked = 'picked', offered = 'offered' }";
    log(text, "by = []", ratings).refuses(&["cell A5", "not among its row's offers"]);
}

#[test]
fn won_is_about_the_deck_wherever_its_opponent_stands() {
    let project = Project::empty();
    project.write("l.csv", "opponent,deck,won\nblue,red,yes\nblue,red,yes\nred,blue,no\nred,blue,yes");
    let results = &new_and_run(&project, &["l.csv"])[0];
    assert_eq!((&results["dimensions"]["deck"][0], numbers(results, "win_rate.value")[0]), (&json!("red"), 0.75));
}

fn run_record(nth: usize) -> Json {
    let cards = ["Ash", "Bog", "Cog, the Old"];
    let others = Vec::from_iter((1..3).map(|step| cards[(nth + step) % 3]));
    json!({
        "floor_reached": 5 + nth,
        "camps": [{ "key": (["NAP", "DIG"][nth % 2]) }, { "key": (["DIG", "NAP"][nth % 2]) }],
        "card_choices": [
            { "floor": 1, "picked": cards[nth % 3], "not_picked": others },
            { "floor": 2, "picked": (["SKIP", "Bowl"][nth % 2]), "not_picked": cards },
        ],
        "victory": nth.is_multiple_of(3),
    })
}

#[test]
fn a_folder_of_runs_is_a_log_and_so_is_each_list_in_them() {
    let records = Vec::from_iter((0..12).map(run_record));
    for from in ["runs", "all.json", "wrapped.json", "."] {
        let project = Project::empty();
        for (nth, record) in records.iter().enumerate() {
            project.write(&format!("runs/{}/{nth}.run", ["a", "b"][nth % 2]), record.to_string());
        }
        if from != "." {
            project
                .write("all.json", json!(records).to_string())
                .write("wrapped.json", json!({ "v": 1, "runs": records }).to_string());
        }
        let [runs, picks] = &new_and_run(project.write("runs/README.md", "mine"), &[from])[..] else {
            panic!("{from}")
        };
        assert_eq!((numbers(runs, "victory.value"), numbers(runs, "rows")), (vec![4.0 / 12.0], vec![12.0]), "{from}");
        assert_eq!(picks["dimensions"]["choice"].as_array().unwrap().len(), 4);
        assert_eq!(values(picks, "rating.games"), &json!([24, 24, 24, 24]));
        assert_eq!(numbers(&project.ashlab(&["run", "log.toml", "--json"]).exits(0).json(), "rows"), [12.0]);
    }
    let project = Project::empty();
    project.write("all.json", json!(records).to_string()).write("one.run", records[0].to_string());
    let body = "data.p = { file = 'all.json', sheet = 'card_choices', by = 'victory' }\ndata.r = { file = 'one.run', by = [] }";
    let results = project.results(&format!("{body}\nmetrics = {{ picks = 'p.rows', runs = 'r.rows' }}"));
    assert_eq!((numbers(&results, "picks"), numbers(&results, "runs")), (vec![8.0, 16.0], vec![1.0]));
    project.attempt(&body.replace("card_choices", "card_choice")).refuses(&["did you mean `card_choices`"]);
    project.write("runs/1.json", "{\"won\": true}").write("runs/2.json", "{\"won\": tr");
    project.attempt("data.r = { file = 'runs', by = [] }").refuses(&["runs/2.json"]);
}

#[test]
fn a_column_for_each_card_gives_its_win_rate_when_drawn() {
    let heads = ["Imp", "\"@Gale, the Swift\"", "Ox"].map(|card| {
        let head =
            |prefix: &str| if card.contains('@') { card.replace('@', prefix) } else { format!("{prefix}{card}") };
        ["opening_hand_", "drawn_", "deck_"].map(head).join(",")
    });
    let rows = [
        "BR,WU,True,1,1,2,0,0,1,0,0,0",
        "WU,BR,False,0,2,2,1,0,1,0,0,1",
        "BR,WU,True,0,0,1,0,0,0,0,1,1",
        "WU,BR,True,1,0,1,0,0,0,0,0,0",
        "WU,BR,True,0,0,0,0,0,0,0,0,0",
    ];
    let project = Project::empty();
    project.write("g.csv", format!("main_colors,opp_colors,won,{}\n{}", heads.join(","), rows.join("\n")));
    let results = &new_and_run(&project, &["g.csv"])[0];
    assert_eq!(results["dimensions"]["card"], json!(["Imp", "Gale, the Swift", "Ox"]));
    assert_eq!(["win_rate.value", "games"].map(|id| numbers(results, id)), [[2.0 / 3.0, 0.0, 1.0], [3.0, 1.0, 1.0]]);
    let pooled = project.results(
        "data.log = { file = 'g.csv', by = 'main_colors', cards = ['opening_hand_', 'drawn_'] }
        metrics = { rows = 'log.rows', any = { kind = 'mean', of = 'log.won', over = 'card' } }",
    );
    assert_eq!((values(&pooled, "rows"), numbers(&pooled, "any.n")), (&json!([[1, 0, 1], [2, 1, 0]]), vec![2.0, 2.0]));
    let only = project.ashlab(&["run", "log.toml", "--json", "--only", "card=\"Gale, the Swift\",Ox"]).exits(0).json();
    assert_eq!(numbers(&only, "games"), [1.0, 1.0]);
}
