//! Makes each decision in earnest, by instinct or by search.

use serde::{Deserialize, Serialize};

use super::judge::Level;
use super::learnt::Learnt;
use super::math::best_of;
use super::pilot::Pilot;
use super::plans::Core;
use super::reader::Reader;
use super::search::{Breadth, Search, usual_choice};
use crate::game::Stream;
use crate::game::battle::{Choice, View};
use crate::source::Result;

const RANKING_WORLDS: u32 = 4;

/// Which decisions are left to instinct.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub enum Instinct {
    #[default]
    None,
    /// Those that can add a card to the deck.
    Gains,
    All,
}

/// One way to use what has been learnt.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Style {
    pub instinct: Instinct,
    pub core: Core,
}

#[derive(Clone, Copy)]
pub struct Player<'a> {
    pub learnt: &'a Learnt,
    pub reader: &'a Reader,
    pub style: &'a Style,
    /// By `Level`.
    pub breadths: [Breadth; 2],
}

impl Player<'_> {
    pub fn choose(self, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Choice> {
        let level = Level::of(view);
        let judge = self.learnt.judge(self.reader, level);
        if self.style.instinct != Instinct::None {
            view.distinct_choices(&mut pilot.glance.choices)?;
            if let Some(obvious) = self.reader.obvious(view, &pilot.glance.choices)? {
                return Ok(obvious);
            }
            let is_instinct = self.style.instinct == Instinct::All || pilot.glance.is_about_gains(view, self.reader);
            if is_instinct && pilot.glance.choices.len() > 1 {
                return self.by_instinct(view, pilot, random);
            }
        }
        pilot.choose(view, judge, self.breadths[level as usize], random)
    }

    /// The distinct choices: the one that it makes, and then the others from the best.
    pub fn rank(self, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Vec<Choice>> {
        let (best, level, mut choices) = (self.choose(view, pilot, random)?, Level::of(view), Vec::new());
        view.distinct_choices(&mut choices)?;
        let scores = match pilot.glance.appeals.len() == choices.len() {
            true => pilot.glance.appeals.clone(),
            false => {
                let breadth = Breadth { worlds: RANKING_WORLDS, ..self.breadths[level as usize] };
                let mut search = Search::new(view, self.learnt.judge(self.reader, level), &mut pilot.space);
                search.compare_first_choices(
                    view.state,
                    Breadth { positions: breadth.positions * choices.len() as u64, ..breadth },
                    random,
                )?
            }
        };
        let mut ranked = Vec::from_iter(choices.into_iter().zip(scores));
        let is_best = |choice: Choice| view.likeness_of(choice) == view.likeness_of(best);
        ranked.sort_by(|one, other| is_best(other.0).cmp(&is_best(one.0)).then(other.1.total_cmp(&one.1)));
        Ok(ranked.into_iter().map(|(choice, _)| choice).collect())
    }

    /// It takes what appeals most, unless another choice would end the turn with a win, or this one with a loss.
    fn by_instinct(self, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Choice> {
        let player = view.battle.player_of(view.state.now.deciding);
        if pilot.is_looping(view, player) {
            return usual_choice(view);
        }
        let (judge, glance) = (self.learnt.judge(self.reader, Level::Fight), &mut pilot.glance);
        let hidden = glance.take_in(view, player, &self.style.core, self.reader, judge.network);
        glance.weigh(view, &hidden, &self.style.core, self.reader, judge.network)?;
        pilot.space.positions += 1;
        if view.state.now.offered != 0 && glance.is_about_gains(view, self.reader) {
            Search::new(view, judge, &mut pilot.space).heed_endings(
                view.state,
                &glance.choices,
                &mut glance.appeals,
                random,
            )?;
        }
        Ok(glance.choices[best_of(&glance.appeals)])
    }
}
