use std::hint::select_unpredictable;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Mind;
use crate::expr::{Formula, Value};
use crate::game::battle::lanes::LaneRule;
use crate::game::battle::{Battle, Choice, Code, Context, Cost, Frame, Gauge, State, Var, View};
use crate::game::{Action, Agent};
use crate::source::{Errors, Many, Result};

/// A list of rules, tried in order before every play. If none applies, the turn ends. This is the default kind.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RulesSpec {
    /// Each rule looks at the playable cards for which `if` holds, and plays the one that it prefers.
    rules: Vec<RuleSpec>,
    /// Rules for when a card asks which card to discard, exhaust or retrieve; `choice` says which.
    /// If none applies, the lowest slot is picked.
    #[serde(default)]
    choose: Vec<RuleSpec>,
}

/// A rule of a policy. If it reads `target`, it weighs each card against each living enemy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RuleSpec {
    /// The rule considers only the cards for which this holds.
    #[serde(rename = "if")]
    condition: Option<Formula>,
    /// The card with the highest tuple wins. Ties go to the lowest slot, and then to the leftmost enemy.
    #[serde(default)]
    prefer: Many<Formula>,
    /// It ends the turn instead of playing the card.
    #[serde(default)]
    end_turn: bool,
}

impl RulesSpec {
    pub fn len(&self) -> usize {
        self.rules.len()
    }

    pub fn compile(&self, battle: &Battle) -> Result<Rules> {
        let context = Context::SEEN.and(Context::CARD).and(Context::PLAY);
        let all = |rules: &[RuleSpec], context| Errors::all(rules.iter().map(|rule| rule.compile(battle, context)));
        let (rules, choose) = Errors::both(all(&self.rules, context), all(&self.choose, context.and(Context::CHOICE)))?;
        Ok(Rules { rules, choose })
    }
}

fn varies_by_play(code: &Code) -> bool {
    use Gauge::{Counter, PlayBlock, PlayCost, PlayDamage, Slot};
    code.reads_target()
        || code.reads(|var| {
            matches!(
                var,
                Var::Printed { pile: None, .. } | Var::Gauge(Slot | Counter(_) | PlayDamage | PlayBlock | PlayCost)
            )
        })
}

impl RuleSpec {
    fn compile(&self, battle: &Battle, context: Context) -> Result<Rule> {
        let condition =
            self.condition.as_ref().map(|condition| battle.compile_formula(condition, context)?.condition());
        let prefer = Errors::all(self.prefer.iter().map(|key| battle.compile_formula(key, context)));
        let (condition, prefer) = Errors::both(condition.transpose(), prefer)?;
        let (mut eligible, mut gates, mut filters) = (vec![true; battle.cards.len()], Vec::new(), Vec::new());
        for part in condition.iter().flat_map(Code::conjuncts) {
            match part.by_kind() {
                Some(holds) => {
                    eligible.iter_mut().zip(holds).for_each(|(eligible, holds)| *eligible &= holds.is_true())
                }
                // A filter before it may be what keeps it from failing.
                None if filters.is_empty() && !varies_by_play(&part) => gates.push(part),
                None => filters.push(part),
            }
        }
        let turns_where = |holds: bool| -> u64 {
            let verdict =
                |turn| gates.iter().map(|gate| gate.holds_on_turn(turn)).find(|verdict| *verdict != Some(true));
            (0..64).map(|turn| u64::from(verdict(turn).unwrap_or(Some(true)) == Some(holds)) << turn).sum()
        };
        Ok(Rule {
            closed_turns: turns_where(false),
            open_turns: turns_where(true),
            ranking: filters.is_empty().then(|| Ranking::of(battle, &eligible, &prefer)).flatten(),
            aims: filters.iter().chain(&prefer).any(Code::reads_target),
            tells_copies_apart: filters
                .iter()
                .chain(&prefer)
                .any(|code| code.reads(|var| matches!(var, Var::Gauge(Gauge::Slot | Gauge::Counter(_)))))
                || battle.copies_differ,
            end_turn: self.end_turn,
            eligible,
            gates,
            filters,
            prefer,
        })
    }
}

pub struct Rules {
    rules: Vec<Rule>,
    choose: Vec<Rule>,
}

struct Rule {
    /// By kind of card, whether the parts of `if` that read only the card hold.
    eligible: Vec<bool>,
    /// The parts of `if` that are the same for every play.
    gates: Vec<Code>,
    filters: Vec<Code>,
    prefer: Vec<Code>,
    aims: bool,
    /// Unless it does, only the leftmost copy of a card can win.
    tells_copies_apart: bool,
    end_turn: bool,
    ranking: Option<Ranking>,
    /// Of the first 64 turns, those on which the gates are known to fail, and those on which they are known to hold.
    closed_turns: u64,
    open_turns: u64,
}

/// A rule's preference worked out ahead, where it depends only on the kind of card and its slot.
struct Ranking {
    /// The energy that each kind needs, and its rank above the bits of a slot.
    kinds: Vec<(i64, i64)>,
    /// What slot 0 adds to a rank, and how that changes with each slot.
    first_place: i64,
    step: i64,
}

const SLOT_BITS: i64 = 0xffff_ffff;

impl Ranking {
    fn of(battle: &Battle, eligible: &[bool], prefer: &[Code]) -> Option<Ranking> {
        // No two cards share a slot, so nothing after it matters.
        let by_slot = prefer.iter().position(|key| key.slot_direction().is_some());
        let keys: Vec<Vec<Value>> =
            prefer[..by_slot.unwrap_or(prefer.len())].iter().map(Code::by_kind).collect::<Option<_>>()?;
        let tuples: Vec<Vec<&Value>> =
            (0..eligible.len()).map(|kind| keys.iter().map(|key| &key[kind]).collect()).collect();
        let mut sorted: Vec<_> = tuples.iter().collect();
        sorted.sort();
        let kinds = battle.cards.iter().zip(eligible).zip(&tuples).map(|((card, &eligible), tuple)| {
            let rank = (sorted.partition_point(|other| *other < tuple) as i64 + 1) << 32;
            match card.cost {
                Cost::Fixed(cost) if eligible => Some((cost, rank)),
                Cost::Varying(_) if eligible => None,
                _ => Some((i64::MAX, 0)),
            }
        });
        let rightmost = by_slot.is_some_and(|key| prefer[key].slot_direction() == Some(1));
        let (first_place, step) = if rightmost { (0, 1) } else { (SLOT_BITS, -1) };
        Some(Ranking { kinds: kinds.collect::<Option<_>>()?, first_place, step })
    }

    #[inline(always)]
    fn best(&self, state: &State) -> Option<usize> {
        let (mut best, energy, kinds) = (0, state.side.energy, &self.kinds[..]);
        let mut place = self.first_place;
        for card in &state.side.hand {
            let (cost, rank) = kinds[usize::from(card.kind)];
            let score = select_unpredictable(cost <= energy, rank + place, 0);
            best = select_unpredictable(score > best, score, best);
            place += self.step;
        }
        (best != 0).then_some((((best & SLOT_BITS) - self.first_place) * self.step) as usize)
    }
}

#[inline(always)]
fn all_hold(conditions: &[Code], view: View, frame: &Frame) -> Result<bool> {
    for condition in conditions {
        if !condition.holds(view, frame)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Rule {
    /// The best of the plays on offer, each a frame.
    fn best(&self, view: View, plays: impl Iterator<Item = Result<Frame>>, mind: &mut Mind) -> Result<Option<Choice>> {
        let (mut best, mut gates_passed) = (None, false);
        for frame in plays {
            let frame = &frame?;
            if !gates_passed && !all_hold(&self.gates, view, frame)? {
                return Ok(None);
            }
            gates_passed = true;
            if !all_hold(&self.filters, view, frame)? {
                continue;
            }
            mind.candidate.clear();
            for key in &self.prefer {
                mind.candidate.push(key.number(view, frame)?);
            }
            if best.is_none() || mind.candidate > mind.best {
                std::mem::swap(&mut mind.best, &mut mind.candidate);
                best = Some(Choice::Card { slot: frame.slot as usize, target: frame.target });
            }
        }
        Ok(best)
    }

    #[inline(never)]
    fn best_play(&self, view: View, mind: &mut Mind) -> Result<Option<Choice>> {
        let hand = &view.state.side.hand;
        let is_first_copy = |slot: usize| !hand[..slot].iter().any(|other| other.kind == hand[slot].kind);
        let hand = hand.iter().enumerate().filter(|&(slot, card)| {
            self.eligible[usize::from(card.kind)] && (self.tells_copies_apart || is_first_copy(slot))
        });
        let frames = hand.flat_map(|(slot, &card)| {
            let targets = view.targets(card).take(if self.aims { usize::MAX } else { 1 });
            targets.map(move |target| Frame::of(view.state.active, target).with_card(card, slot))
        });
        self.best(
            view,
            frames.filter_map(|frame| view.can_play(&frame).map(|can| can.then_some(frame)).transpose()),
            mind,
        )
    }
}

pub fn first_asked(view: View) -> Result<Choice> {
    let mut first = None;
    view.asked(|slot, _| first = first.or(Some(slot)))?;
    Ok(Choice::Card { slot: first.unwrap_or(0), target: 0 })
}

impl Rules {
    /// There are none unless every rule is ranked ahead.
    pub fn for_lanes(&self) -> Option<Vec<LaneRule>> {
        let of = |rule: &Rule| {
            let ranking = rule.ranking.as_ref()?;
            let ranks = ranking.kinds.iter().map(|(_, rank)| rank >> 32).collect();
            Some(LaneRule {
                ranks,
                prefers_right: ranking.step > 0,
                gates: rule.gates.clone(),
                ends_turn: rule.end_turn,
            })
        };
        self.rules.iter().map(of).collect()
    }

    #[inline(never)]
    fn answer(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        mind.rule = None;
        let mut slots = std::mem::take(&mut mind.actions);
        let mut picked = None;
        for rule in &self.choose {
            slots.clear();
            view.asked(|slot, card| slots.extend(rule.eligible[usize::from(card.kind)].then_some(slot as Action)))?;
            let frames =
                slots.iter().map(|&slot| Ok(view.frame().with_card(view.asked_pile()[slot as usize], slot as usize)));
            picked = rule.best(view, frames, mind)?;
            if picked.is_some() {
                break;
            }
        }
        mind.actions = slots;
        match picked {
            Some(Choice::Card { slot, .. }) => Ok(Choice::Card { slot, target: 0 }),
            _ => first_asked(view),
        }
    }

    #[inline(always)]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let state = view.state;
        if !state.side.asks.is_empty() {
            return self.answer(view, mind);
        }
        let turn = 1_u64.unbounded_shl(state.turn as u32);
        for (index, rule) in self.rules.iter().enumerate().filter(|(_, rule)| rule.closed_turns & turn == 0) {
            let choice = match &rule.ranking {
                Some(ranking) => match ranking.best(state) {
                    Some(slot) if rule.open_turns & turn != 0 || all_hold(&rule.gates, view, &view.frame())? => {
                        Some(Choice::Card { slot, target: state.first_foe(state.active) })
                    }
                    _ => None,
                },
                None => rule.best_play(view, mind)?,
            };
            if let Some(choice) = choice {
                mind.rule = Some(index);
                return Ok(if rule.end_turn { Choice::EndTurn } else { choice });
            }
        }
        mind.rule = None;
        Ok(Choice::EndTurn)
    }
}

impl Agent<Battle> for Rules {
    type Mind = Mind;

    #[inline(always)]
    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        self.choose(View { battle, state }, mind).map(Action::from)
    }
}
