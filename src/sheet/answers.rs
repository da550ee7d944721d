//! Yes and no, and how a game went, in the many ways that people and programs write them.

use std::cmp::Ordering;

use super::{Cell, fold};

const TIES: [&str; 12] = ["tie", "tied", "draw", "drawn", "d", "t", "0.5", "1/2", "½", "1/2-1/2", "平", "平局"];
const WINS: [&str; 10] = ["w", "win", "wins", "won", "victory", "1-0", "胜", "赢", "胜利", "获胜"];
const LOSSES: [&str; 11] = ["l", "loss", "lose", "loses", "lost", "defeat", "0-1", "负", "输", "败", "失败"];
/// No answer is longer, and folding is slow.
const LONGEST: usize = 15;

fn folded(text: &str) -> String {
    if text.len() > LONGEST { String::new() } else { fold(text) }
}

fn flag(word: &str) -> Option<bool> {
    match word {
        "true" | "yes" | "是" => Some(true),
        "false" | "no" | "否" => Some(false),
        _ => None,
    }
}

impl Cell {
    pub fn flag(&self) -> Option<bool> {
        flag(&folded(&self.text))
    }

    pub fn is_tie(&self) -> bool {
        TIES.contains(&&*folded(&self.text))
    }
}

/// How one column writes its answers. That settles `t`, which is true beside `f`, and a tie beside `W` and `L`.
#[derive(Clone, Copy)]
pub struct Answers {
    t: Option<Ordering>,
}

impl Answers {
    pub fn of(cells: &[Cell]) -> Answers {
        let (mut has_false, mut has_results) = (false, false);
        for word in cells.iter().map(|cell| folded(&cell.text)) {
            has_false |= matches!(&*word, "f" | "false");
            has_results |= WINS.contains(&&*word) || LOSSES.contains(&&*word);
        }
        let t = match (has_false, has_results) {
            (true, false) => Some(Ordering::Greater),
            (false, true) => Some(Ordering::Equal),
            _ => None,
        };
        Answers { t }
    }

    pub fn flag(self, text: &str) -> Option<bool> {
        match &*folded(text) {
            "t" => (self.t == Some(Ordering::Greater)).then_some(true),
            "f" => Some(false),
            word => flag(word),
        }
    }

    /// How a game went for the side that the cell is about.
    pub fn result(self, text: &str) -> Option<Ordering> {
        match &*folded(text) {
            "t" => self.t,
            "1" | "1.0" | "y" => Some(Ordering::Greater),
            "0" | "0.0" | "n" | "f" => Some(Ordering::Less),
            "0,5" => Some(Ordering::Equal),
            word if WINS.contains(&word) => Some(Ordering::Greater),
            word if LOSSES.contains(&word) => Some(Ordering::Less),
            word if TIES.contains(&word) => Some(Ordering::Equal),
            word => flag(word).map(|won| if won { Ordering::Greater } else { Ordering::Less }),
        }
    }

    /// Whether a column is one of results, which a stray word such as `abandoned` does not change.
    pub fn are_results(self, cells: &[Cell]) -> bool {
        let said = cells.iter().filter(|cell| !cell.is_void() && !cell.is_unknown());
        let results = Vec::from_iter(said.map(|cell| self.result(&cell.text)));
        let is_decided = |result: &Option<Ordering>| result.is_some_and(Ordering::is_ne);
        results.iter().any(is_decided) && 2 * results.iter().flatten().count() > results.len()
    }
}
