//! What a play or a move would do: it is rehearsed on a scratch copy, in every way that chance can fall.

use std::cell::RefCell;

use super::{Happening, Play, Rehearsal, Watcher};
use crate::game::battle::pieces::{NO_MOVE, bit, each_bit};
use crate::game::battle::rules::{Effect, Op, Shown};
use crate::game::battle::state::{Ending, Flags, Frame, State};
use crate::game::battle::view::View;
use crate::game::{Branches, Chance, Source, Stream, hash};
use crate::source::Result;

/// With more ways than this, as many evenly spread samples stand in for them.
const MAX_WAYS: u64 = 256;
/// A trigger in a rehearsal may read `incoming`, which is rehearsed in turn.
const MAX_NESTING: usize = 3;

/// Each is a mean, rounded down.
#[derive(Clone, Copy, Default)]
pub struct Preview {
    /// To foes, after modifiers and before their block.
    pub damage: i64,
    pub block: i64,
    /// Whether the damage depends on chance.
    pub is_rolled: bool,
}

struct Meter {
    actor: usize,
    seen: Preview,
}

impl Watcher for Meter {
    fn see(&mut self, view: View, happening: Happening) {
        match happening {
            Happening::Hurt { unit, damage, .. } if view.state.allies(self.actor) & bit(unit) == 0 => {
                self.seen.damage = self.seen.damage.saturating_add(damage);
            }
            Happening::Blocked { unit, amount, .. } if unit == self.actor => {
                self.seen.block = self.seen.block.saturating_add(amount);
            }
            _ => {}
        }
    }
}

/// It has no seed, so the order of a shuffled pile is never looked at.
#[derive(Default)]
struct Guess {
    branches: Branches,
    /// Whether it makes no difference which cards are drawn.
    ignores_draws: bool,
    /// Which sample this is and how many picks it has made, once there are too many ways.
    sample: Option<(u64, u64)>,
}

impl Guess {
    /// Over all samples, each pick falls once in each of `MAX_WAYS` equal parts of its range.
    fn sampled(&mut self, bound: u64) -> Option<u64> {
        let (sample, picks) = self.sample.as_mut()?;
        *picks += 1;
        let scramble = |part: u8, key: u8| (part ^ key).wrapping_mul(key | 1).rotate_left(3);
        let part = hash(0, *picks).to_le_bytes().into_iter().fold(*sample as u8, scramble);
        Some(((2 * u128::from(part) + 1) * u128::from(bound) / u128::from(2 * MAX_WAYS)) as u64)
    }
}

impl Chance for Guess {
    fn below(&mut self, source: Source, bound: u64) -> u64 {
        if self.ignores_draws && matches!(source, Source::Shuffles) {
            return 0;
        }
        self.sampled(bound).unwrap_or_else(|| self.branches.below(source, bound))
    }

    fn weighted(&mut self, source: Source, totals: &[u64]) -> usize {
        if self.sample.is_none() && !(self.ignores_draws && matches!(source, Source::Shuffles)) {
            return self.branches.weighted(source, totals);
        }
        let roll = self.below(source, totals.last().copied().unwrap_or(1));
        totals.partition_point(|total| *total <= roll)
    }

    fn cares_for_order(&self) -> bool {
        false
    }

    fn seed(&self) -> Option<u64> {
        None
    }
}

thread_local! {
    /// One for each level of nesting, so that a preview allocates nothing.
    static STAGES: [RefCell<(State, Guess)>; MAX_NESTING] = Default::default();
}

impl View<'_> {
    /// For the use of an ability in a frame.
    pub fn preview(self, frame: &Frame) -> Result<Preview> {
        let program = match &self.battle.abilities[usize::from(frame.ability)].body {
            Some((program, _)) => program,
            None if frame.card.is_card() => &self.battle.face(frame.card).program,
            None => return Ok(Preview::default()),
        };
        let Some(plain) = program.plain.filter(|_| self.state.is_a_plain_play(frame.me(), frame.target())) else {
            return self.rehearse(frame, program.sees_cards, Rehearsal::Use);
        };
        let reaches = self.state.targetable_foes(frame.me()) & bit(frame.target()) != 0;
        let damage = plain
            .damage
            .filter(|_| reaches)
            .map(|base| self.attack_damage(base, frame.this, frame.me(), frame.target()));
        let block = plain.block.map(|base| self.block_gain(base, frame.this, frame.me()));
        Ok(Preview { damage: damage.unwrap_or(Ok(0))?, block: block.unwrap_or(Ok(0))?, is_rolled: false })
    }

    #[inline]
    pub fn shown_damage(self, enemy: usize) -> Result<i64> {
        self.shown(enemy).map(|shown| shown.damage)
    }

    /// What an enemy's move would do by itself, with no trigger.
    #[inline]
    pub fn shown(self, enemy: usize) -> Result<Preview> {
        let unit = &self.state.units[enemy];
        if unit.intent == NO_MOVE {
            return Ok(Preview::default());
        }
        let known = &self.battle.kinds[usize::from(unit.kind)].moves[usize::from(unit.intent)];
        let frame = &self.frame_for_move(enemy);
        match (known.shows, &self.battle.ops[known.program.start as usize]) {
            (Shown::Nothing, _) => Ok(Preview::default()),
            (Shown::Opening, Op::Affect(Effect::Attack { damage, hits }, _)) => {
                let each = self.attack_damage(self.amount(damage, frame)?, frame.this, enemy, frame.target())?;
                Ok(Preview { damage: each.saturating_mul(self.amount(hits, frame)?.max(0)), ..Preview::default() })
            }
            _ => self.rehearse(frame, known.program.sees_cards, Rehearsal::Move),
        }
    }

    /// An enemy handles the cards of the hero that it faces.
    #[inline(always)]
    pub fn frame_for_move(self, enemy: usize) -> Frame {
        let target = self.state.first_foe(enemy);
        let source = self.battle.kinds[usize::from(self.state.units[enemy].kind)].source;
        Frame { source, ..Frame::of(enemy, target, self.state.units[target].seat.into()) }
    }

    #[inline(never)]
    fn rehearse(self, frame: &Frame, sees_cards: bool, what: Rehearsal) -> Result<Preview> {
        STAGES.with(|stages| {
            let Some(mut stage) = stages.iter().find_map(|stage| stage.try_borrow_mut().ok()) else {
                return Ok(Preview::default());
            };
            let (scratch, guess) = &mut *stage;
            guess.ignores_draws = !sees_cards && !self.battle.traits.passives_see_cards;
            (guess.sample, guess.branches.is_rough) = (None, true);
            guess.branches.begin();
            let (mut damage, mut block, mut first, mut is_rolled) = (0.0, 0.0, None, false);
            // A sum of products of odds can fall just short of the whole number that it is.
            let rounded = |mean: f64| (mean * (1.0 + 1e-12) + 1e-9).floor() as i64;
            // One loop is as long as thousands of plays, so it stands for all the ways.
            let is_a_loop = |scratch: &State| scratch.now.ending == Some(Ending::Endless);
            for way in 0..MAX_WAYS {
                let seen = self.rehearse_once(scratch, guess, frame, what)?;
                if is_a_loop(scratch) {
                    return Ok(seen);
                }
                is_rolled |= *first.get_or_insert(seen.damage) != seen.damage;
                let odds = guess.branches.rough_probability();
                (damage, block) = (damage + odds * seen.damage as f64, block + odds * seen.block as f64);
                if !guess.branches.advance() {
                    return Ok(if way == 0 {
                        seen
                    } else {
                        Preview { damage: rounded(damage), block: rounded(block), is_rolled }
                    });
                }
            }
            (damage, block) = (0.0, 0.0);
            for sample in 0..MAX_WAYS {
                guess.sample = Some((sample, 0));
                let seen = self.rehearse_once(scratch, guess, frame, what)?;
                if is_a_loop(scratch) {
                    return Ok(seen);
                }
                is_rolled |= first != Some(seen.damage);
                (damage, block) = (damage + seen.damage as f64, block + seen.block as f64);
            }
            Ok(Preview {
                damage: rounded(damage / MAX_WAYS as f64),
                block: rounded(block / MAX_WAYS as f64),
                is_rolled,
            })
        })
    }

    fn rehearse_once(self, scratch: &mut State, guess: &mut Guess, frame: &Frame, what: Rehearsal) -> Result<Preview> {
        scratch.clone_from(self.state);
        if self.battle.is_versus() && !guess.ignores_draws {
            self.battle.deal_unseen(scratch, self.player_in(frame), &mut Stream::new(0, 0));
        }
        for unit in each_bit(self.thinkers()).filter(|_| frame.flags.has(Flags::BLIND)) {
            (scratch.units[unit].intent, scratch.units[unit].block) = (NO_MOVE, 0);
        }
        let mut meter = Meter { actor: frame.me(), seen: Preview::default() };
        Play::new(self.battle, scratch, guess, &mut meter).rehearse(what, frame)?;
        Ok(meter.seen)
    }
}
