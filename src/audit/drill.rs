//! What a deck can put out, in a long fight against foes who stand still. It is far quicker than real play, and no HP bounds it.

use std::ops::Range;

use rayon::prelude::*;

use super::games::{Desk, Purpose, Scene, Stage, Trial};
use super::study::Study;
use crate::game::Stream;
use crate::game::battle::{Choice, Play, View, each_bit};
use crate::source::{Result, work};

const TURNS: i64 = 10;
/// A deck that loops is stopped.
const MOST_CHOICES: usize = 200;

impl Study<'_> {
    /// The damage, block and healing of a player who plays at random for as long as anything can be played.
    fn drill(&self, scene: &Scene, trial: &Trial, choices: &mut Vec<Choice>) -> Result<f32> {
        let (battle, watcher) = (&self.battles[scene.bench], &mut ());
        let (mut table, mut random, mut output) = (self.open(scene, trial, watcher)?, Stream::new(scene.seed, 14), 0);
        let state = &mut table.state;
        for _ in 0..MOST_CHOICES {
            state.make_foes_sturdy();
            state.make_foes_idle();
            let view = View { battle, state };
            if view.to_act().is_none() || view.interlude().is_none() && state.now.turn > TURNS {
                break;
            }
            choices.clear();
            if view.interlude().is_none() {
                view.distinct_choices(choices)?;
            }
            choices.retain(|choice| *choice != Choice::Pass);
            let choice =
                choices.get(random.below(choices.len().max(1) as u64) as usize).copied().unwrap_or(Choice::Pass);
            let (hp, block, is_fight) = (state.units[0].hp, state.units[0].block, view.interlude().is_none());
            // A number that overflows ends the drill.
            if Play::new(battle, state, &mut table.luck, &mut ()).apply(choice).is_err() {
                break;
            }
            let harm = each_bit(state.foes(0)).map(|foe| state.units[foe].max_hp - state.units[foe].hp).sum::<i64>();
            output += if is_fight { harm + (state.units[0].block - block).max(0) + state.units[0].hp - hp } else { 0 };
        }
        Ok(output as f32)
    }

    /// By trial and game.
    pub(super) fn drills(&self, trials: &[Trial], offsets: Range<u64>) -> Result<Vec<Vec<f32>>> {
        let scene = |desk: &mut Desk, offset: u64| self.scene(Stage::LastFight, Purpose::Screening, offset, desk);
        let scenes = offsets.into_par_iter().map_init(Desk::default, scene).collect::<Result<Vec<_>>>()?;
        let of_trial = |choices: &mut Vec<Choice>, (nth, trial): (usize, &Trial)| {
            work::report("pairs of cards drilled", nth as u64, trials.len() as u64)?;
            scenes.iter().map(|scene| self.drill(scene, trial, choices)).collect()
        };
        trials.par_iter().enumerate().map_init(Vec::new, of_trial).collect()
    }
}
