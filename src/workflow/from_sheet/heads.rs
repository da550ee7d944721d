//! Finding columns by their heads, and by what they hold.

pub use crate::sheet::glossary::*;
use crate::sheet::{Answers, Column, Table, fold};

const SECOND_SIDES: &str = "opp opponent enemy foe vs versus against their them away second p2 b 2";
const STARTING: &str = "starter starting start initial 初始 初始数量 初始张数 起始数量";
const ROUND_STARTING: &str = "in of at deck number num";

/// The column with the likeliest of these heads, of those that pass a test. `*cost` is any head that ends so.
pub fn find(table: &Table, words: &str, test: impl Fn(&Column) -> bool) -> Option<usize> {
    let fits = |word: &str, head: String| word.strip_prefix('*').map_or(head == word, |end| head.ends_with(end));
    words.split(' ').find_map(|word| table.columns.iter().position(|it| fits(word, squeezed(&it.name)) && test(it)))
}

/// The columns that have any of these parts in their heads, and pass a test.
pub fn with_any_of(table: &Table, parts: &[&str], test: impl Fn(&Column) -> bool) -> Vec<usize> {
    let has_one = |column: &Column| parts.iter().any(|part| squeezed(&column.name).contains(part)) && test(column);
    (0..table.columns.len()).filter(|index| has_one(&table.columns[*index])).collect()
}

/// Whether any word of a head, such as `character_chosen`, is one of these.
pub fn has_word(head: &str, words: &str) -> bool {
    head.split(|mark: char| !mark.is_alphanumeric()).any(|word| is_among(word, words))
}

/// Its head is a word for copies, or one such as `Copies in starter deck`.
pub fn starting_copies(table: &Table) -> Option<usize> {
    let is_known = |word: &str| [COPIES, STARTING, ROUND_STARTING].iter().any(|words| is_among(word, words));
    let is_of_the_start = |column: &Column| {
        let mut words = column.name.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty());
        has_word(&column.name, STARTING) && words.all(is_known) && is_numeric(column)
    };
    table.columns.iter().position(is_of_the_start).or_else(|| find(table, COPIES, is_numeric))
}

/// Whether it says how each game went.
pub fn is_results(column: &Column) -> bool {
    let answers = Answers::of(&column.cells);
    let is_other_number = |cell: &crate::sheet::Cell| cell.is_number() && answers.result(&cell.text).is_none();
    answers.are_results(&column.cells) && !filled(column).any(is_other_number)
}

pub fn filled(column: &Column) -> impl Iterator<Item = &crate::sheet::Cell> {
    column.cells.iter().filter(|cell| !cell.is_void())
}

/// Whether most of what it holds is numbers.
pub fn is_numeric(column: &Column) -> bool {
    2 * filled(column).filter(|cell| cell.is_number() || cell.is_error()).count() > filled(column).count()
}

/// Whether most of what it holds could be an amount: a number, a roll or a formula.
pub fn has_amounts(column: &Column) -> bool {
    let is_amount = |cell: &&crate::sheet::Cell| {
        cell.is_error() || cell.text.contains(char::is_numeric) && cell.text.matches(char::is_alphabetic).count() < 12
    };
    2 * filled(column).filter(is_amount).count() >= filled(column).count().max(1)
}

/// Its distinct words, as each is first written.
pub fn distinct(column: &Column) -> Vec<&str> {
    let mut words = indexmap::IndexMap::new();
    filled(column).for_each(|cell| _ = words.entry(fold(&cell.text)).or_insert(cell.text.as_str()));
    words.into_values().collect()
}

pub fn names_each_row(column: &Column) -> bool {
    distinct(column).len() == column.cells.len()
}

/// The column that is likeliest to hold ids.
pub fn ids(table: &Table) -> Option<usize> {
    let first = || table.columns.iter().position(|column| !is_numeric(column) && names_each_row(column));
    find(table, IDS, names_each_row).or_else(|| find(table, NAMES, names_each_row)).or_else(first)
}

/// Two columns in the order of their sides, since `won` is about `deck` even where `opponent` stands first.
pub fn in_seat_order(table: &Table, mut pair: [usize; 2]) -> [usize; 2] {
    pair.sort_by_key(|index| {
        let head = &table.columns[*index].name;
        has_word(head, SECOND_SIDES)
            || head.ends_with('2')
            || ["opp", "对手", "对方"].iter().any(|it| fold(head).starts_with(it))
    });
    pair
}

/// The first two columns of words that have many of them in common, as the two sides of a match do.
pub fn two_sides(table: &Table) -> Option<[usize; 2]> {
    let is_names =
        |column: &Column| !is_numeric(column) && !filled(column).any(|cell| cell.is_date() || cell.flag().is_some());
    let is_full = |column: &Column| 4 * filled(column).count() >= 3 * column.cells.len();
    let is_outcome = |column: &Column| is_results(column) || is_among(&column.name, "winner 胜者 胜方");
    let is_side = |column: &Column| is_names(column) && is_full(column) && !is_outcome(column);
    let sides = table.columns.iter().enumerate().filter(|(_, column)| is_side(column));
    let sides = Vec::from_iter(sides.map(|(index, column)| {
        (index, std::collections::HashSet::<String>::from_iter(filled(column).map(|cell| fold(&cell.text))))
    }));
    let pairs = sides.iter().enumerate().flat_map(|(nth, one)| sides[nth + 1..].iter().map(move |other| (one, other)));
    let mut alike =
        pairs.filter(|((_, one), (_, other))| one != other || one.len() > 1).filter(|((_, one), (_, other))| {
            let shared = one.intersection(other).count();
            shared > 0 && 3 * shared >= one.len().max(other.len())
        });
    // A name and an id are alike in every row, and two sides hardly ever are.
    let differ = |pair: [usize; 2]| {
        let [one, other] = pair.map(|index| &table.columns[index].cells);
        3 * one.iter().zip(other).filter(|(one, other)| fold(&one.text) != fold(&other.text)).count() > one.len()
    };
    alike.by_ref().map(|(one, other)| in_seat_order(table, [one.0, other.0])).find(|pair| {
        differ(*pair)
            && !pair.iter().all(|index| names_each_row(&table.columns[*index]) && table.columns[*index].cells.len() > 4)
    })
}

/// A head such as `Effect 2`, as its words and its number.
pub fn stem_and_number(column: &Column) -> (String, String) {
    squeezed(&column.name).chars().partition(|mark| !mark.is_numeric())
}
