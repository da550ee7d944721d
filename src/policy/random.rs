use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::{Mind, Playable, Player, Policy};
use crate::expr::Formula;
use crate::game::battle::{Battle, Choice, Code, Context, NOBODY, Question, View, each_bit};
use crate::game::{Action, Agent, Game};
use crate::source::Result;

/// Plays a random legal action. In a battle that is a playable card at a random target, until none is playable.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RandomSpec {
    /// Whether ending the turn is one more choice, as likely as each play: false by default.
    #[serde(default)]
    may_end_turn: bool,
    /// With this, each playable card is as likely, and is aimed at the target for which this is highest. Ties go to the leftmost.
    aim: Option<Formula>,
    /// It considers only the plays for which this holds.
    #[serde(rename = "if")]
    condition: Option<Formula>,
}

impl PolicyKind for RandomSpec {
    fn for_cards(&self, _: Setting, battle: &Battle) -> Result<Option<Policy>> {
        let aim = self.aim.as_ref().map(|aim| battle.compile_formula(aim, Context::POLICY)).transpose()?;
        let condition =
            self.condition.as_ref().map(|condition| battle.compile_formula(condition, Context::POLICY)?.condition());
        Ok(Some(Policy::Random(Box::new(Random {
            may_end_turn: self.may_end_turn,
            aim,
            condition: condition.transpose()?,
        }))))
    }

    fn for_any<G: Playable>(&self, _: Setting, _: &G) -> Result<Option<Player<G>>> {
        Ok(Some(Box::new(AtRandom)))
    }
}

pub struct Random {
    may_end_turn: bool,
    aim: Option<Code>,
    condition: Option<Code>,
}

/// An ability, a slot, and a bit for each unit that it can be aimed at.
#[derive(Clone, Copy, Default)]
pub struct Use {
    ability: u8,
    slot: u16,
    targets: u32,
}

impl Use {
    fn at(self, target: usize) -> Choice {
        Choice::Take { ability: self.ability.into(), slot: self.slot.into(), target }
    }

    /// Without an `aim`, each target makes a play of its own.
    fn ways(&self) -> usize {
        // Not every processor can count bits in one step.
        if self.targets & self.targets.wrapping_sub(1) == 0 { 1 } else { self.targets.count_ones() as usize }
    }
}

impl Random {
    /// Lists what it picks among, apart from ending the turn, and gives how many plays that makes.
    #[inline(always)]
    fn list_uses<'a>(&self, view: View, offered: u32, uses: &'a mut Vec<Use>) -> Result<(&'a [Use], usize)> {
        let mut listed = 0;
        for ability in each_bit(offered) {
            view.try_uses(
                ability,
                |_, _| true,
                #[inline(always)]
                |slot, targets, is_usable| {
                    if listed == uses.len() {
                        uses.push(Use::default());
                    }
                    uses[listed] = Use { ability: ability as u8, slot: slot as u16, targets };
                    listed += usize::from(is_usable);
                    Ok(())
                },
            )?;
        }
        if let Some(condition) = &self.condition {
            listed = keep_wanted(condition, view, &mut uses[..listed])?;
        }
        let uses = &uses[..listed];
        Ok((uses, if self.aim.is_some() { listed } else { uses.iter().map(Use::ways).sum() }))
    }

    /// One of the plays that were listed or, past the last, the end of the turn.
    #[inline(always)]
    fn nth(&self, view: View, uses: &[Use], mut index: usize) -> Result<Choice> {
        if let Some(aim) = &self.aim {
            return uses.get(index).map_or_else(|| view.passing(), |picked| aimed(aim, view, *picked));
        }
        for listed in uses {
            let Some(later) = index.checked_sub(listed.ways()) else {
                return Ok(view
                    .each_target(listed.targets)
                    .nth(index)
                    .map_or(Choice::Pass, |target| listed.at(target)));
            };
            index = later;
        }
        view.passing()
    }

    fn choices_among(&self, uses: usize) -> usize {
        uses + usize::from(self.may_end_turn || uses == 0)
    }

    #[inline(always)]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let Question::Act(offered) = view.question() else {
            return view.battle.random_action(view.state, &mut mind.random, &mut mind.actions).map(Choice::from);
        };
        let (uses, count) = self.list_uses(view, offered, &mut mind.uses)?;
        self.nth(view, uses, mind.random.below(self.choices_among(count) as u64) as usize)
    }

    pub fn habits(&self, view: View, mind: &mut Mind) -> Result<Vec<Action>> {
        let Question::Act(offered) = view.question() else {
            return view.battle.actions(view.state, &mut mind.actions).map(|()| mind.actions.clone());
        };
        let (uses, count) = self.list_uses(view, offered, &mut mind.uses)?;
        (0..self.choices_among(count)).map(|index| self.nth(view, uses, index).map(Action::from)).collect()
    }
}

/// Moves the wanted plays to the front, and gives how many uses they make.
#[inline(never)]
fn keep_wanted(condition: &Code, view: View, uses: &mut [Use]) -> Result<usize> {
    let mut kept = 0;
    for index in 0..uses.len() {
        let mut wanted = None;
        for target in view.each_target(uses[index].targets) {
            if condition.holds(view, &view.frame_for(uses[index].at(target)))? {
                *wanted.get_or_insert(0) |= 1_u32.unbounded_shl(target as u32);
            }
        }
        uses[kept] = Use { targets: wanted.unwrap_or(0), ..uses[index] };
        kept += usize::from(wanted.is_some());
    }
    Ok(kept)
}

#[inline(always)]
fn aimed(aim: &Code, view: View, picked: Use) -> Result<Choice> {
    let mut others = picked.targets;
    let first = view.state.take_leftmost(&mut others).unwrap_or(NOBODY);
    Ok(picked.at(if others == 0 { first } else { best_target(aim, view, picked.at(first), others)? }))
}

fn best_target(aim: &Code, view: View, first: Choice, others: u32) -> Result<usize> {
    let frame = &mut view.frame_for(first);
    let mut best = (aim.number(view, frame)?, frame.target());
    for target in view.state.left_to_right(others) {
        frame.target = target as u8;
        let score = aim.number(view, frame)?;
        if score > best.0 {
            best = (score, target);
        }
    }
    Ok(best.1)
}

struct AtRandom;

impl<G: Game> Agent<G> for AtRandom {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        game.random_action(state, &mut mind.random, &mut mind.actions)
    }

    fn habits(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Option<Vec<Action>>> {
        game.actions(state, &mut mind.actions).map(|()| Some(mind.actions.clone()))
    }
}
