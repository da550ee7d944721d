//! Players and enemies, and the rules by which enemies pick their moves.

use std::sync::Arc;

use super::super::names::{Context, UNIT_FIELDS};
use super::super::rules::{Amount, Effect, Move, Next, Order, Ratio, Step, UnitKind, Weights};
use super::super::spec::{AmountSpec, EnemySpec, Map, NextSpec, PlayerSpec};
use super::super::state::NO_MOVE;
use super::{Compiler, Section, running_totals};
use crate::source::{Error, Place, Placed, Problem, Result};

impl Compiler<'_> {
    fn unit(
        &mut self,
        id: &str,
        hp: Option<&AmountSpec>,
        block: &Option<AmountSpec>,
        statuses: &Map<AmountSpec>,
        place: &Place,
    ) -> UnitKind {
        let context = Context::FIGHT;
        UnitKind {
            id: id.into(),
            name: id.into(),
            one_of: Vec::new(),
            hp: hp.map_or(Amount::Fixed(1), |hp| self.amount_at_least(hp, context, 1)),
            max_hp: None,
            block: block.as_ref().map_or(Amount::Fixed(0), |block| self.amount(block, context)),
            numbers: statuses
                .iter()
                .map(|(id, stacks)| (self.index(Section::Statuses, id), self.amount(stacks, context)))
                .collect(),
            moves: Vec::new(),
            next: Vec::new(),
            thinks: false,
            place: place.clone(),
        }
    }

    pub(super) fn hero(&mut self, id: &str, player: &PlayerSpec) -> UnitKind {
        let max_hp = player.max_hp.as_ref().map(|max_hp| self.amount_at_least(max_hp, Context::FIGHT, 1));
        UnitKind { max_hp, ..self.unit(id, Some(&player.hp), &player.block, &player.statuses, player.hp.place()) }
    }

    pub(super) fn enemy(&mut self, id: &Arc<str>, enemy: &Placed<EnemySpec>) -> UnitKind {
        let mut kind = self.unit(id, enemy.hp.as_ref(), &enemy.block, &enemy.statuses, &enemy.key);
        let has_body =
            enemy.hp.is_some() || enemy.block.is_some() || !enemy.moves.is_empty() || !enemy.statuses.is_empty();
        let fault = match enemy.one_of {
            Some(_) if has_body => {
                Some(("has `one_of`, so its other keys would do nothing", "move them to the enemies that it lists"))
            }
            None if enemy.hp.is_none() => {
                Some(("has no `hp`", "add `hp = 40`, or a roll like `hp = { from = 40, to = 44 }`"))
            }
            _ if enemy.moves.len() >= usize::from(NO_MOVE) => Some(("is past the limit of 254 moves", "use fewer")),
            _ if enemy.thinks && (enemy.moves.is_empty() || !enemy.next.is_empty()) => {
                Some(("thinks, so it needs `moves` and no `next`", "remove `thinks` or `next`"))
            }
            _ if enemy.moves.len() > 1 && enemy.next.is_empty() && !enemy.thinks => {
                Some(("has several moves, and no rule to pick one", "add a rule like `next.usual = { cycle = [...] }`"))
            }
            _ => None,
        };
        if let Some((cause, hint)) = fault {
            self.errors.add(Error::at(&enemy.key, format!("`{id}` {cause}"), hint));
            return kind;
        }
        // Rolls come first, so that statuses and HP may read them.
        for (index, (name, amount)) in enemy.rolls.iter().enumerate() {
            if UNIT_FIELDS.contains(&name.as_str()) {
                self.errors.add(Error::at(
                    &amount.key,
                    format!("every unit already has `{name}`"),
                    "give the roll another name",
                ));
            }
            let at = self.names.statuses.len() + self.names.rolls.get_index_of(name).unwrap_or(0);
            kind.numbers.insert(index, (at, self.amount(amount, Context::FIGHT)));
        }
        kind.name = enemy.name.clone().unwrap_or(kind.name);
        kind.one_of = enemy.one_of.iter().flatten().map(|id| self.index(Section::Enemies, id)).collect();
        for (id, action) in &enemy.moves {
            kind.moves.push(Move { id: id.as_str().into(), program: self.program(action, Context::FIGHT, None) });
        }
        let blocks = |step: &Step| step.effects.iter().any(|(effect, _)| matches!(effect, Effect::Block(_)));
        let does_more = |known: &Move| known.program.plain.is_none_or(|plain| plain.stacks.is_some());
        let late = kind.moves.iter().position(|known| does_more(known) && known.program.steps.iter().any(blocks));
        if let Some(index) = late.filter(|_| enemy.thinks) {
            let cause = "a thinking enemy's block is up as soon as it picks, so this move may have only fixed `damage` and `block`";
            self.errors.add(Error::at(&enemy.moves[index].key, cause, "move its other effects to another move"));
        }
        kind.thinks = enemy.thinks;
        kind.next = enemy.next.values().map(|rule| self.next(rule, enemy)).collect();
        kind
    }

    fn next(&mut self, rule: &Placed<NextSpec>, enemy: &EnemySpec) -> Next {
        let index = |this: &mut Self, id: &str, place: &Place| {
            let found =
                enemy.moves.get_index_of(id).ok_or_else(|| Problem::unknown("move", id, enemy.moves.keys()).at(place));
            this.errors.keep(found).unwrap_or(0) as u8
        };
        let (mut mask, mut after) = (0_u64, 0_u64);
        for id in &rule.after {
            (mask, after) = (mask << 8 | 0xff, after << 8 | u64::from(index(self, id, &id.place) + 1));
        }
        let (moves, order) = match (&rule.pick, &rule.odds, &rule.cycle) {
            (Some(id), None, None) => (vec![index(self, id, &id.place)], Order::Single),
            (None, None, Some(cycle)) if !cycle.is_empty() => {
                (cycle.iter().map(|id| index(self, id, &id.place)).collect(), Order::Cycle(self.reserve_number()))
            }
            (None, Some(odds), None) => {
                let weights: Vec<Ratio> =
                    odds.values().map(|weight| self.ratio(weight, Context::FIGHT, None)).collect();
                let fixed = weights
                    .iter()
                    .map(|weight| if let Ratio::Fixed(top, bottom) = *weight { Some((top, bottom)) } else { None });
                let weights = match fixed.collect::<Option<Vec<_>>>() {
                    Some(fixed) => {
                        Weights::Fixed(self.errors.keep(running_totals(&fixed, &odds.place)).unwrap_or_default())
                    }
                    None => Weights::Computed(weights, odds.place.clone()),
                };
                (odds.iter().map(|(id, weight)| index(self, id, &weight.key)).collect(), Order::Weighted(weights))
            }
            _ => {
                self.errors.add(Error::at(
                    &rule.key,
                    "this rule needs one way to pick a move",
                    "give it one of `move`, `odds` and `cycle`",
                ));
                (Vec::new(), Order::Single)
            }
        };
        let condition = self.condition(&rule.condition, Context::FIGHT);
        let is_closed =
            |turn: i64| condition.as_ref().is_some_and(|condition| condition.holds_on_turn(turn) == Some(false));
        Next {
            closed_turns: (0..64).map(|turn| u64::from(is_closed(turn)) << turn).sum(),
            condition,
            mask,
            after,
            moves,
            order,
        }
    }
}

pub fn refuse_one_of_cycles(kinds: &[UnitKind]) -> Result<()> {
    const MAX_DEPTH: usize = 32;
    // After n passes, those still open have a chain of at least n choices below them.
    let mut open: Vec<bool> = kinds.iter().map(|kind| !kind.one_of.is_empty()).collect();
    for _ in 0..MAX_DEPTH {
        if !open.contains(&true) {
            return Ok(());
        }
        open = kinds.iter().map(|kind| kind.one_of.iter().any(|&option| open[option])).collect();
    }
    kinds.iter().zip(open).find(|(_, open)| *open).map_or(Ok(()), |(kind, _)| {
        let cause = format!("the `one_of` of `{}` goes round in a cycle, or past the limit of {MAX_DEPTH}", kind.id);
        Err(Error::at(&kind.place, cause, "list enemies that have `hp`"))
    })
}
