//! Playtest logs.

use serde_json::json;

use crate::project::{Project, numbers, values};

const LOG: &str = "player,Boss,won,hp\nann,rat,1,9\nann,Rat ,0,NA\nbo,ogre,1,3\nbo,rat,1,5\ncy,,1,1\ncy,ogre,,4\n";
const BY_BOSS: &str = "data.log = { file = 'log.csv', by = 'boss' }\n";

#[test]
fn rows_are_grouped_with_their_gaps() {
    let metrics = "metrics = { rows = 'log.rows', hp = 'log.total.hp / log.count.hp', win = { kind = 'wilson', of = 'log.won' }, \
        same = { kind = 'wilson', of = 'log.total.won', out_of = 'log.count.won' }, all = { kind = 'mean', of = 'log.hp', over = 'boss' } }";
    let results = Project::empty().write("log.csv", LOG).results(&format!("{BY_BOSS}{metrics}"));
    assert_eq!(results["dimensions"]["boss"], json!(["rat", "ogre"]));
    assert_eq!(
        ["rows", "hp", "all.value", "all.n"].map(|id| numbers(&results, id)),
        [vec![3.0, 2.0], vec![7.0, 3.5], vec![5.25], vec![4.0]]
    );
    assert_eq!(numbers(&results, "win.low"), numbers(&results, "same.low"));
    assert!(results["notes"].to_string().contains("1 rows have no `boss`"));
}

#[test]
fn a_long_log_is_read_whole_and_names_a_bad_row_in_its_middle() {
    let (project, rows) = (Project::empty(), String::from_iter((1..=1000).map(|row| format!("p{},{row}\n", row % 2))));
    let body = "data.log = { file = 'log.csv', by = [] }\nmetrics = { sum = 'log.total.hp', q = { kind = 'quantiles', of = 'log.hp', at = [0.5] } }";
    let results = project.write("log.csv", format!("Playtests\n\nwho,hp\n{rows}Total,500500\n")).results(body);
    assert_eq!(
        ["sum", "q.value", "q.low", "q.high"].map(|id| numbers(&results, id)[0]),
        [500_500.0, 500.0, 469.0, 532.0]
    );
    project.edit("log.csv", "p0,500\n", "p0,500,7\n").attempt(body).refuses(&["cell C503", "too long"]);
}

#[test]
fn people_and_bots_share_a_table_and_the_gap_carries_the_doubt_of_both() {
    let project = Project::empty();
    project.ashlab(&["new"]).exits(0);
    let rows =
        String::from_iter((0..24).map(|row| format!("{},{}\n", ["elder troll", "troll", "imp"][row % 3], row % 2)));
    let results = project.write("log.csv", format!("encounter,won\n{rows}")).results(
        "extends = 'balance.toml'\ndata.log = { file = 'log.csv', by = 'encounter' }\nmetrics.people = { kind = 'wilson', of = 'log.won' }
        thresholds.NEAR.warn_if = 'people.value < 0.45'",
    );
    assert_eq!(results["metrics"]["people.value"]["dims"], json!(["encounter"]));
    assert!(results["findings"][0]["inconclusive"] == true && results["notes"].to_string().contains("imp"));
}

#[test]
fn a_plain_table_is_a_sample_too() {
    let results = Project::empty()
        .write("t.csv", "id,won\na,yes\nb,no\nc,yes")
        .results("data.t.file = 't.csv'\nmetrics.m = { kind = 'mean', of = 't.won', over = 't' }");
    assert!(numbers(&results, "m.low")[0] < 0.3 && numbers(&results, "m.n") == [3.0]);
}

#[test]
fn each_way_of_saying_who_won_adds_up_alike() {
    let project = Project::empty();
    project.write(
        "m.csv",
        "a,b,winner,seat,result,x,y\nE,T,T,2,L,0,2\nT,E,T,1,W,3,1\nE,T,E,1,win,1,0\nE,T,draw,tie,0.5,1,1\n,,E,1,W,1,0",
    );
    for verdict in ["winner = 'winner'", "winner = 'seat'", "won = 'result'", "scores = ['x', 'y']"] {
        let results = project.results(&format!("data.m = {{ file = 'm.csv', grid = ['a', 'b'], {verdict} }}\nmetrics = {{ rate = 'm', first = 'm.first_games' }}"));
        assert_eq!(
            (values(&results, "rate"), values(&results, "first")),
            (&json!([[null, 0.375], [0.625, null]]), &json!([[0, 3], [1, 0]])),
            "{verdict}"
        );
    }
    project
        .attempt("data.m = { file = 'm.csv', grid = ['a', 'b'], winner = 'result' }")
        .refuses(&["the winner `L` is neither"]);
}

#[test]
fn a_column_is_no_array() {
    Project::empty()
        .write("log.csv", LOG)
        .attempt(&format!("{BY_BOSS}metrics.x = 'log.hp'"))
        .refuses(&["`log.total.hp`"]);
}

#[test]
fn a_total_that_cannot_be_taken_names_its_cause() {
    let project = Project::empty();
    project.write("log.csv", LOG.replace(",5\n", ",#REF!\n"));
    for (formula, cause) in [
        ("log.total.hp", "#REF!"),
        ("log.count.health", "unknown column `health`"),
        ("log.total.player", "has no numbers"),
        ("log.won", "a value for each row"),
    ] {
        project.attempt(&format!("{BY_BOSS}metrics.m = '{formula}'")).refuses(&[cause]);
    }
}
