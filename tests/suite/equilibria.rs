use serde_json::{Value as Json, json};

use crate::project::{Project, numbers, repository, values};

fn exact<'a>(results: &'a Json, metric: &str) -> &'a Json {
    &results["metrics"][metric]["exact"]
}

fn solved(sheet: &str, kind: &str, keys: &str) -> Json {
    let metric = format!("metrics.g = {{ kind = '{kind}', of = 'm', rows = 'r', columns = 'c', {keys} }}");
    Project::empty()
        .write("s.csv", sheet)
        .results(&format!("data.m = {{ file = 's.csv', grid = ['r', 'c'] }}\n{metric}"))
}

#[test]
fn the_books_matrix_has_the_value_minus_four() {
    let results = Project::from("book").ashlab(&["run", "3.2-mixed.toml", "--json"]).exits(0).json();
    assert_eq!(
        ["mixed.value", "mixed.row", "mixed.column", "mixed.row_shortfall"]
            .map(|metric| exact(&results, metric).clone()),
        [
            json!("-4"),
            json!(["0", "1/3", "0", "2/3"]),
            json!(["1/4", "3/4", "0", "0", "0"]),
            json!(["7/2", "0", "17/4", "0"])
        ]
    );
}

#[test]
fn dominance_is_iterated_and_strict() {
    // The last column goes first, and only then the last row. The two equal rows stay.
    let results = solved("3,1,5\n3,1,5\n1,3,5\n0,0,9", "nash", "");
    assert_eq!(values(&results, "g.row_dominated"), &json!([false, false, false, true]));
    assert_eq!(values(&results, "g.column_dominated"), &json!([false, false, true]));
}

#[test]
fn identical_decks_get_equal_shares_and_a_range() {
    let results = solved("rock,5,5,0,10\nstone,5,5,0,10\npaper,10,10,5,0\nshears,0,0,10,5", "metagame", "");
    assert_eq!(
        ["g.share", "g.share_min", "g.share_max"].map(|metric| exact(&results, metric).clone()),
        [json!(["1/6", "1/6", "1/3", "1/3"]), json!(["0", "0", "1/3", "1/3"]), json!(["1/3", "1/3", "1/3", "1/3"])]
    );
    assert_eq!([values(&results, "g.unique"), values(&results, "g.cycles")], [&json!(false), &json!(2)]);
    assert_eq!(values(&results, "g.cycle")[0], "rock > shears > paper > rock");
    assert!(results["notes"].to_string().contains("not unique: the shares of rock, stone"));
}

#[test]
fn two_cells_that_disagree_get_a_warning() {
    let results = solved("a,,60,30\nb,55,,65\nc,70,35,", "metagame", "");
    assert_eq!(results["notes"], json!(["g: the two cells of a and b disagree: 60 and 55 do not add up to 100"]));
    assert_eq!(values(&results, "g.disagreement")[0], json!([null, 15, 0]));
}

#[test]
fn gaps_are_filled_only_when_asked() {
    let sheet = "x,a,b,c\na,,60,\nb,40,,70\nc,,,";
    assert_eq!(exact(&solved(sheet, "metagame", "fill_gaps = true"), "g.share_max"), &json!(["1", "0", "1/3"]));
}

#[test]
fn more_games_make_the_bootstrap_surer() {
    let sheet = "a,50,60,30,55\nb,40,50,65,52\nc,70,35,50,50\nd,45,48,50,50";
    let [few, again, other, many] = ["games = 40", "games = 40", "games = 40, seed = 2", "games = 100000"]
        .map(|keys| solved(sheet, "metagame", keys));
    assert!(few == again && few != other);
    assert_eq!(values(&many, "g.viable"), &json!([1, 1, 1, 0]));
    assert!((0.2..0.7).contains(&numbers(&few, "g.viable")[3]));
    let width = |results: &Json| numbers(results, "g.share_high")[0] - numbers(results, "g.share_low")[0];
    assert!(width(&few) > 0.3 && width(&many) < 0.02);
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_matrices_have_their_exact_values() {
    let read = |file: &str| std::fs::read_to_string(repository("../shared/solvers").join(file)).unwrap();
    let known: Json = serde_json::from_str(&read("matrix-values.json")).unwrap();
    for size in ["20", "50", "100", "200"] {
        assert_eq!(exact(&solved(&read(&format!("m{size}.csv")), "nash", ""), "g.value"), &known[size]);
    }
}
