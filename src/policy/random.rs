use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::{Mind, Playable, Player, Policy};
use crate::expr::Formula;
use crate::game::battle::{Battle, Choice, Code, Context, Question, View, each_bit};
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

impl Random {
    /// Lists what it picks among, apart from ending the turn.
    #[inline(always)]
    fn list_uses(&self, view: View, offered: u32, uses: &mut Vec<(usize, usize, u32)>) -> Result<()> {
        uses.clear();
        each_bit(offered).try_for_each(|ability| {
            view.uses(ability, |slot, mut targets| {
                if let Some(condition) = &self.condition {
                    let mut is_wanted = false;
                    for target in view.each_target(targets) {
                        let holds = condition.holds(view, &view.frame_for(Choice::Take { ability, slot, target }))?;
                        (is_wanted, targets) =
                            (is_wanted || holds, targets & !u32::from(!holds).unbounded_shl(target as u32));
                    }
                    if !is_wanted {
                        return Ok(());
                    }
                }
                match self.aim.is_some() || targets & targets.wrapping_sub(1) == 0 {
                    true => uses.push((ability, slot, targets)),
                    false => uses.extend(view.each_target(targets).map(|target| (ability, slot, 1 << target))),
                }
                Ok(())
            })
        })
    }

    #[inline(always)]
    fn aimed(&self, view: View, (ability, slot, targets): (usize, usize, u32)) -> Result<Choice> {
        let mut choices = view.each_target(targets).map(|target| Choice::Take { ability, slot, target });
        let mut best = choices.next().unwrap_or(Choice::Pass);
        if let Some(aim) = self.aim.as_ref().filter(|_| targets.count_ones() > 1) {
            let mut highest = aim.number(view, &view.frame_for(best))?;
            for choice in choices {
                let score = aim.number(view, &view.frame_for(choice))?;
                if score > highest {
                    (best, highest) = (choice, score);
                }
            }
        }
        Ok(best)
    }

    fn choices_among(&self, uses: usize) -> usize {
        uses + usize::from(self.may_end_turn || uses == 0)
    }

    #[inline(always)]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let Question::Act(offered) = view.question() else {
            return view.battle.random_action(view.state, &mut mind.random, &mut mind.actions).map(Choice::from);
        };
        self.list_uses(view, offered, &mut mind.uses)?;
        let picked = mind.random.below(self.choices_among(mind.uses.len()) as u64) as usize;
        mind.uses.get(picked).map_or_else(|| view.passing(), |picked| self.aimed(view, *picked))
    }

    pub fn habits(&self, view: View, mind: &mut Mind) -> Result<Vec<Action>> {
        let Question::Act(offered) = view.question() else {
            return view.battle.actions(view.state, &mut mind.actions).map(|()| mind.actions.clone());
        };
        self.list_uses(view, offered, &mut mind.uses)?;
        let choice = |index| mind.uses.get(index).map_or_else(|| view.passing(), |picked| self.aimed(view, *picked));
        (0..self.choices_among(mind.uses.len())).map(|index| choice(index).map(Action::from)).collect()
    }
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
