use std::cell::Cell;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::lists::{CardList, ListEntry};
use super::ranking::Ranking;
use super::{Mind, Policy, by_default};
use crate::expr::Formula;
use crate::game::battle::lanes::LaneRule;
use crate::game::battle::{Battle, Choice, Code, Context, PLAY, Question, State, Variable, View, all_hold, each_bit};
use crate::game::{Action, Agent};
use crate::source::{Error, Errors, Many, Place, Placed, Problem, Result};

/// In place of a place in a list.
const NEVER: i64 = i64::MAX;

type Lists = IndexMap<String, Vec<ListEntry>>;

/// A list of rules, tried in order before every play. If none applies, the turn ends. This is the default kind.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RulesSpec {
    /// Each rule looks at the playable cards for which `if` holds, and plays the one that it prefers. It is required, unless it comes through `like`.
    rules: Option<Vec<RuleSpec>>,
    /// Rules for when a card asks for a pick. `asker` is that card, and `choice` says what the pick is for.
    /// If none applies, the lowest slot is picked, or nothing where that is allowed.
    #[serde(default)]
    choose: Vec<RuleSpec>,
    /// Lists of cards by name, each from the most wanted, for rules to follow.
    #[serde(default)]
    lists: Lists,
}

/// A rule of a policy. If it reads `target`, it weighs each card against each living enemy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RuleSpec {
    /// The one ability that the rule considers, such as `play`: all that are on offer by default.
    verb: Option<Placed<String>>,
    /// The rule considers only the cards for which this holds.
    #[serde(rename = "if")]
    condition: Option<Formula>,
    /// One of the policy's `lists`. The rule considers only its cards, and takes the earliest.
    list: Option<Placed<String>>,
    /// The card with the highest tuple wins. Ties go to the lowest slot, and then to the leftmost enemy.
    #[serde(default)]
    prefer: Many<Formula>,
    /// It ends the turn instead of playing the card. Among `choose` rules, it picks no more, where that is allowed.
    #[serde(default)]
    end_turn: bool,
}

impl PolicyKind for RulesSpec {
    fn check(&self, place: &Place) -> Result<()> {
        let missing = || Error::at(place, "the key `rules` is missing", "add `rules = [...]`, or another `kind`");
        self.rules.as_ref().map(drop).ok_or_else(missing)
    }

    fn rule_count(&self) -> usize {
        self.rules.as_ref().map_or(0, Vec::len)
    }

    fn for_cards(&self, _: Setting, battle: &Battle) -> Result<Option<Policy>> {
        self.compile(battle).map(|rules| Some(Policy::Rules(rules)))
    }
}

impl RulesSpec {
    pub fn compile(&self, battle: &Battle) -> Result<Rules> {
        let context = Context::POLICY;
        let all = |rules: &[RuleSpec], context| {
            Errors::all(rules.iter().map(|rule| rule.compile(battle, &self.lists, context)))
        };
        let (rules, choose) = Errors::both(
            all(self.rules.as_deref().unwrap_or_default(), context),
            all(&self.choose, context.and(Context::CHOICE)),
        )?;
        Ok(Rules { rules, choose })
    }
}

impl RuleSpec {
    fn compile(&self, battle: &Battle, lists: &Lists, context: Context) -> Result<Rule> {
        let condition =
            self.condition.as_ref().map(|condition| battle.compile_formula(condition, context)?.condition());
        let prefer = Errors::all(self.prefer.iter().map(|key| battle.compile_formula(key, context)));
        let (condition, prefer) = Errors::both(condition.transpose(), prefer)?;
        let verb = self.verb.as_ref().map(|id| battle.ability(id).map_err(|problem| problem.at(&id.place)));
        let abilities = verb.transpose()?.map_or(u32::MAX, |ability| 1 << ability);
        let list = self.list.as_ref().map(|id| {
            let entries =
                lists.get(id.as_str()).ok_or_else(|| Problem::unknown("list", id, lists.keys()).at(&id.place))?;
            CardList::compile(entries, battle, context)
        });
        let list = list.transpose()?;
        let first_place = |kind| list.as_ref().map_or(Some(0), |list| list.first_place(kind)).unwrap_or(NEVER);
        let earliest = Vec::from_iter((0..=battle.cards.len()).map(first_place));
        let mut eligible = Vec::from_iter(earliest.iter().map(|place| *place != NEVER));
        let (mut gates, mut filters) = (Vec::new(), Vec::new());
        for part in condition.iter().flat_map(Code::conjuncts) {
            match part.by_kind() {
                Some(holds) => {
                    let holds = holds.into_iter().chain([part.without_a_card()]);
                    eligible.iter_mut().zip(holds).for_each(|(eligible, holds)| *eligible &= holds.is_true())
                }
                // A filter before it may be what keeps it from failing.
                None if filters.is_empty() && !part.reads(Variable::varies_by_choice) => gates.push(part),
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
            ranking: (filters.is_empty() && list.is_none() && battle.traits.plays_from_hand)
                .then(|| Ranking::of(battle, &eligible[..battle.cards.len()], &prefer))
                .flatten(),
            aims: filters.iter().chain(&prefer).any(Code::reads_target),
            tells_copies_apart: battle.traits.copies_differ
                || filters.iter().chain(&prefer).any(|code| code.reads(Variable::tells_copies_apart)),
            abilities,
            end_turn: self.end_turn,
            earliest: eligible
                .iter()
                .zip(earliest)
                .map(|(eligible, place)| if *eligible { place } else { NEVER })
                .collect(),
            list,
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
    /// A bit for each that it considers.
    abilities: u32,
    /// By kind of card, and last for no card, its first place in the list: 0 with no list, and `NEVER` if the parts of `if` that read only the card fail.
    earliest: Vec<i64>,
    list: Option<CardList>,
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

/// The best choice that a rule has found so far.
struct Contest<'a> {
    rule: &'a Rule,
    view: View<'a>,
    mind: &'a mut Mind,
    /// Whether the gates hold, once there is something to choose.
    is_open: Option<bool>,
    winner: Option<Choice>,
    /// The winner's place in the rule's list.
    place: &'a Cell<i64>,
}

impl Contest<'_> {
    fn enter(&mut self, choice: Choice) -> Result<()> {
        let Contest { rule, view, .. } = *self;
        let frame = &view.frame_for(choice);
        if self.is_open.is_none() {
            self.is_open = Some(all_hold(&rule.gates, view, frame)?);
        }
        if self.is_open == Some(false) || !all_hold(&rule.filters, view, frame)? {
            return Ok(());
        }
        let place = rule.list.as_ref().map_or(Ok(Some(0)), |list| list.place(view, frame))?;
        let Some(place) = place.filter(|place| *place <= self.place.get()) else { return Ok(()) };
        self.mind.candidate.clear();
        for key in &rule.prefer {
            self.mind.candidate.push(key.number(view, frame)?);
        }
        if self.place.replace(place) > place || self.mind.candidate > self.mind.best {
            std::mem::swap(&mut self.mind.best, &mut self.mind.candidate);
            self.winner = Some(choice);
        }
        Ok(())
    }
}

/// The last of a rule's `earliest` is for a choice with no card.
#[inline(always)]
fn earliest_place(earliest: &[i64], kind: u16) -> i64 {
    let [of_cards @ .., without_a_card] = earliest else { return NEVER };
    *of_cards.get(usize::from(kind)).unwrap_or(without_a_card)
}

impl Rule {
    #[inline(never)]
    fn best_use(&self, view: View, offered: u32, mind: &mut Mind) -> Result<Option<Choice>> {
        let place = &Cell::new(NEVER - 1);
        let mut contest = Contest { rule: self, view, mind, is_open: None, winner: None, place };
        for ability in each_bit(offered & self.abilities) {
            let (cards, earliest @ [_, ..]) = (view.cards_for(ability), &self.earliest[..]) else { break };
            let is_twin = move |slot: usize| cards[..slot].iter().any(|other| other.kind == cards[slot].kind);
            view.try_uses(
                ability,
                #[inline(always)]
                move |slot, kind| {
                    earliest_place(earliest, kind) <= place.get()
                        && (self.tells_copies_apart || cards.is_empty() || !is_twin(slot))
                },
                |slot, targets, is_usable| {
                    if !is_usable {
                        return Ok(());
                    }
                    let mut targets = view.each_target(targets).take(if self.aims { usize::MAX } else { 1 });
                    targets.try_for_each(|target| contest.enter(Choice::Take { ability, slot, target }))
                },
            )?;
        }
        Ok(contest.winner)
    }

    fn best_answer(&self, view: View, slots: &[Action], mind: &mut Mind) -> Result<Option<Choice>> {
        let place = &Cell::new(NEVER - 1);
        let mut contest = Contest { rule: self, view, mind, is_open: None, winner: None, place };
        let answers = slots.iter().map(|slot| Choice::answer(*slot as usize));
        answers
            .filter(|answer| earliest_place(&self.earliest, view.frame_for(*answer).card.kind) != NEVER)
            .try_for_each(|answer| contest.enter(answer))?;
        Ok(contest.winner)
    }
}

impl Rules {
    /// There are none unless every rule is ranked ahead.
    pub fn for_lanes(&self) -> Option<Vec<LaneRule>> {
        self.rules.iter().map(|rule| Some(rule.ranking.as_ref()?.for_lanes(&rule.gates, rule.end_turn))).collect()
    }

    #[inline(never)]
    fn answer(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        mind.rule = None;
        let Question::Pick { may_pass } = view.question() else { return by_default(view, mind) };
        let mut slots = std::mem::take(&mut mind.actions);
        slots.clear();
        view.answers(|slot| slots.push(slot as Action))?;
        let mut picked = None;
        for rule in &self.choose {
            picked = rule
                .best_answer(view, &slots, mind)?
                .map(|best| if rule.end_turn && may_pass { Choice::Pass } else { best });
            if picked.is_some() {
                break;
            }
        }
        mind.actions = slots;
        picked.map_or_else(|| by_default(view, mind), Ok)
    }

    #[inline(always)]
    pub fn choose(&self, view: View, mind: &mut Mind) -> Result<Choice> {
        let Question::Act(offered) = view.question() else { return self.answer(view, mind) };
        let (turn, is_plain) = (1_u64.unbounded_shl(view.state.now.turn as u32), view.has_printed_prices());
        let (offered, rules) =
            (if offered.is_power_of_two() { offered } else { view.stocked(offered) }, self.rules.iter().enumerate());
        for (index, rule) in rules.filter(|(_, rule)| rule.closed_turns & turn == 0 && rule.abilities & offered != 0) {
            let choice = match &rule.ranking {
                Some(ranking) if is_plain && offered & rule.abilities == 1 << PLAY => match ranking.best(view) {
                    Some(slot) if rule.open_turns & turn != 0 || all_hold(&rule.gates, view, &view.frame())? => {
                        Some(Choice::Take { ability: PLAY, slot, target: view.nearest_foe() })
                    }
                    _ => None,
                },
                _ => rule.best_use(view, offered, mind)?,
            };
            if let Some(choice) = choice {
                mind.rule = Some(index);
                return if rule.end_turn { view.passing() } else { Ok(choice) };
            }
        }
        mind.rule = None;
        view.passing()
    }
}

impl Agent<Battle> for Rules {
    type Mind = Mind;

    #[inline(always)]
    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        self.choose(View { battle, state }, mind).map(Action::from)
    }
}
