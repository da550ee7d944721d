//! The playtest log: a row for each person in each finished game, beside what `auto` got in their seat.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::game::Game;
use super::rules::Setup;
use crate::experiment::disk::{check_no_link, write_atomically};
use crate::game::battle::View;
use crate::game::{Finals, Outcome, SEATS};
use crate::render::for_spreadsheet;
use crate::source::{Error, File, Files, Result};

const HEADS: &str = "seed,encounter,deck,seat,against,result,won,turns,hp,floor,auto_result,auto_won,auto_turns,auto_hp,auto_floor,marked,marks";
/// The cells of one result.
const FIGURES: usize = 5;

/// A finished game, which is logged once `auto` has learnt its rules.
#[derive(Deserialize, Serialize)]
pub struct Finished {
    pub setup: Setup,
    /// There are none for a game that did not start as its setup says.
    pub files: Option<Files>,
    results: Vec<(usize, [String; FIGURES])>,
    marks: Vec<String>,
}

fn figures(view: View, player: usize) -> [String; FIGURES] {
    let (outcome, Finals { turns, hp, .. }) = (view.outcome(player).unwrap_or(Outcome::Timeout), view.finals(player));
    let floor = if view.battle.is_run() { view.state.now.run.floor.to_string() } else { String::new() };
    [outcome.name().into(), u8::from(outcome == Outcome::Won).to_string(), turns.to_string(), hp.to_string(), floor]
}

impl Finished {
    pub fn of(game: &Game) -> Finished {
        Finished {
            setup: game.record.setup.clone(),
            files: game.version().opening.is_none().then(|| game.version().rules.files.clone()),
            results: game.people().into_iter().map(|player| (player, figures(game.view(), player))).collect(),
            marks: game.record.marks.iter().cloned().collect(),
        }
    }

    /// `autos` is the end of the same game as `auto` played it.
    pub fn rows(&self, autos: Option<View>) -> Vec<Vec<String>> {
        let Finished { setup, marks, .. } = self;
        let row = |(player, own): &(usize, [String; FIGURES])| {
            let others = setup.seats.iter().enumerate().filter(|(other, _)| other != player);
            let has_others = autos.is_none_or(|view| view.battle.players > 1);
            let others = others.filter(|_| has_others).map(|(_, policy)| policy.as_deref().unwrap_or("person"));
            let about = [
                setup.seed.to_string(),
                setup.encounter.clone().unwrap_or_default(),
                setup.decks.as_ref().map(|decks| decks[*player % 2].clone()).unwrap_or_default(),
                SEATS[*player].into(),
                Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(others)).join(" "),
            ];
            let autos = autos.map(|view| figures(view, *player)).unwrap_or_default();
            [&about[..], own, &autos, &[u8::from(!marks.is_empty()).to_string(), marks.join(" ")]].concat()
        };
        self.results.iter().map(row).collect()
    }
}

/// What is there stays, byte for byte.
pub fn append(path: &Path, rows: &[Vec<String>]) -> Result<()> {
    check_no_link(path.parent().unwrap_or(Path::new("")), Path::new(path.file_name().unwrap_or_default()))?;
    let mut text = if path.exists() { File::read_exactly(path)?.text.clone() } else { format!("{HEADS}\n") };
    if !text.trim_start_matches('\u{feff}').starts_with(HEADS) {
        let cause =
            format!("`{}` has other columns than a playtest log, so this game is not in it yet", path.display());
        return Err(Error::new(cause, "give that file another name"));
    }
    text.extend((!text.ends_with('\n')).then_some('\n'));
    let mut writer = csv::Writer::from_writer(text.into_bytes());
    rows.iter().for_each(|row| _ = writer.write_record(row.iter().map(|cell| for_spreadsheet(cell))));
    write_atomically(path, &writer.into_inner().unwrap_or_default())
}
