//! A game play by play, with the table at each decision.

use super::entry::{Entry, Moment};
use super::teller::Teller;
use crate::game::battle::observe::{Row, Sight, Viewer};
use crate::game::battle::play::{Happening, Watcher};
use crate::game::battle::state::Choice;
use crate::game::battle::view::View;

/// A loop that makes cards would otherwise fill the memory with its tables.
const MAX_CARDS_IN_A_MOMENT: usize = 500;
const MAX_CARDS_IN_ALL_MOMENTS: usize = 500_000;

#[derive(Clone, Default)]
pub struct Log(pub Vec<Entry>);

impl Watcher for Log {
    fn pause(&mut self, view: View, choice: Option<Choice>) {
        let (piles, last) = (&view.state.piles, self.0.iter().rev().find_map(|entry| entry.moments.last()));
        let cards: usize = (0..piles.count()).map(|pile| piles.len(pile)).sum();
        let cards_so_far = cards + last.map_or(0, |moment| moment.cards_so_far);
        if let (Some(entry), None) = (self.0.last_mut(), view.interlude()) {
            let fits = cards <= MAX_CARDS_IN_A_MOMENT && cards_so_far <= MAX_CARDS_IN_ALL_MOMENTS;
            let rows = fits.then(|| view.layout(Viewer { player: 0, sight: Sight::All }).unwrap_or_default());
            let rows = rows.into_iter().flatten().map(Row::in_brief).collect();
            let choice = choice.map(|choice| (choice.into(), view.choice_name(choice, false)));
            entry.moments.push(Moment { rows, cards_so_far, choice }.into());
        }
    }

    fn see(&mut self, view: View, happening: Happening) {
        let now = &view.state.now;
        let (floor, fight) = (view.battle.is_run().then_some(now.run.floor), now.fight + 1);
        let dated =
            |entry| Entry { floor, fight: if now.run.is_between_fights { 0 } else { fight }, turn: now.turn, ..entry };
        let [english, chinese] = [false, true].map(|is_chinese| Teller { view, is_chinese }.entries(happening));
        let both =
            |(english, chinese): (Entry, Entry)| dated(Entry { chinese: chinese.text + &chinese.aside, ..english });
        self.0.extend(english.into_iter().zip(chinese).map(both));
        if let Happening::Arranged = happening {
            self.0.push(dated(Entry::new("appear", 0, format!("the position is {}", view.describe_units(None)))));
        }
    }
}
