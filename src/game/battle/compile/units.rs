//! Players and enemies, and the rules by which enemies pick their moves.

use std::sync::Arc;

use super::actions::{Setting, Site};
use super::{Compiler, Section};
use crate::game::battle::formula::{Context, UNIT_FIELDS};
use crate::game::battle::pieces::{NO_MOVE, Quantity};
use crate::game::battle::rules::running_totals;
use crate::game::battle::rules::{
    Amount, Effect, Move, Next, Op, Order, Program, Ratio, Reach, Shown, UnitKind, Weights,
};
use crate::game::battle::spec::{AmountSpec, EffectSpec, EnemySpec, Map, Move as WrittenMove, NextSpec, PlayerSpec};
use crate::source::{Error, Place, Placed, Problem, Result};

impl Compiler<'_> {
    /// The statuses and numbers that something starts with.
    pub(super) fn starting_numbers(&mut self, written: &Map<AmountSpec>, context: Context) -> Vec<(usize, Amount)> {
        let mut numbers = Vec::new();
        for (id, amount) in written {
            match self.quantity(id) {
                Quantity::Number(number) => numbers.push((number, self.amount(amount, context))),
                _ => self.errors.add(Error::at(&amount.key, format!("`{id}` is no status"), "it has a key of its own")),
            }
        }
        numbers
    }

    fn unit(
        &mut self,
        id: &str,
        hp: Option<&AmountSpec>,
        block: &Option<AmountSpec>,
        statuses: &Map<AmountSpec>,
        place: &Place,
    ) -> UnitKind {
        let mut numbers = self.starting_numbers(statuses, Context::FIGHT);
        if let Some((at, roll)) = self.initiative.zip(self.names.spec.rules.settings.initiative.as_ref()) {
            numbers.push((at, self.amount(roll, Context::FIGHT)));
        }
        UnitKind {
            id: id.into(),
            name: id.into(),
            source: self.names.source(id),
            one_of: Vec::new(),
            hp: hp.map_or(Amount::Fixed(1), |hp| self.amount_at_least(hp, Context::FIGHT, 1)),
            max_hp: None,
            block: self.amount_or(block, Context::FIGHT, 0),
            numbers,
            moves: Vec::new(),
            first_move: self
                .names
                .units
                .iter()
                .take_while(|(other, _)| **other != *id)
                .map(|(_, moves)| moves.len())
                .sum(),
            next: Vec::new(),
            memory: 0,
            thinks: false,
            place: place.clone(),
        }
    }

    pub(super) fn hero(&mut self, id: &str, player: &PlayerSpec) -> UnitKind {
        let place = &self.names.spec.player.key;
        if player.hp.is_none() && self.names.spec.rules.settings.score.is_empty() {
            self.errors.add(Error::at(
                place,
                "the key `hp` is missing",
                "add `hp = ...`, the HP at the start of the encounter",
            ));
        }
        let max_hp = player.max_hp.as_ref().map(|max_hp| self.amount_at_least(max_hp, Context::FIGHT, 1));
        let mut hero = UnitKind { max_hp, ..self.unit(id, player.hp.as_ref(), &player.block, &player.statuses, place) };
        hero.name = player.name.clone().unwrap_or(hero.name);
        hero.numbers.extend(self.names.rules_text().map(|text| (text, Amount::Fixed(1))));
        hero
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
            let at = self.names.first_roll() + self.names.rolls.get_index_of(name).unwrap_or(0);
            kind.numbers.insert(index, (at, self.amount(amount, Context::FIGHT)));
        }
        kind.name = enemy.name.clone().unwrap_or(kind.name);
        kind.one_of = enemy.one_of.iter().flatten().map(|id| self.index(Section::Enemies, id)).collect();
        kind.moves = enemy.moves.iter().map(|(id, it)| self.enemy_move(id, it, kind.source, enemy.thinks)).collect();
        kind.thinks = enemy.thinks;
        kind.next = enemy.next.values().map(|rule| self.next(rule, enemy)).collect();
        kind.memory = kind.next.iter().fold(0, |memory, rule| memory | rule.mask);
        kind
    }

    fn enemy_move(&mut self, id: &str, written: &WrittenMove, source: u16, thinks: bool) -> Move {
        let (action, site) = (&written.action, Site::new(Setting::Move, Context::FIGHT));
        let (mut program, mut guard) = (self.program(action, site, source), 0);
        let is_block = |effect: &EffectSpec| matches!(effect, EffectSpec::Block(_));
        let mut blocks = false;
        action.walk(&mut |inner| blocks |= inner.has(is_block));
        match program.plain.filter(|plain| plain.status.is_none()) {
            None if thinks && blocks => {
                let cause = "a thinking enemy's block is up as soon as it picks, so this move may have only fixed `damage` and `block`";
                self.errors.add(Error::at(&action.key, cause, "move its other effects to another move"));
            }
            Some(plain) if thinks && self.has_thinkers => {
                guard = plain.block.unwrap_or(0).max(0);
                let mut rest = action.value.clone();
                rest.effects.retain(|effect| !is_block(effect));
                program = self.program(&rest, site, source);
            }
            _ => {}
        }
        let attacks =
            self.ops[program.start as usize..].iter().any(|op| matches!(op, Op::Affect(Effect::Attack { .. }, _)));
        Move {
            id: id.into(),
            name: written.name.clone().unwrap_or(id.into()),
            shows: self.shown(&program),
            attacks,
            program,
            guard,
        }
    }

    /// For the program that was compiled last.
    fn shown(&self, program: &Program) -> Shown {
        use Effect::{Attack, Damage, LoseHp, Play, Replay};
        let harms = |op: &&Op| matches!(op, Op::Affect(Attack { .. } | Damage(_) | LoseHp(_) | Play(_) | Replay(_), _));
        let ops = &self.ops[program.start as usize..];
        let is_even = self.reach.statuses.values().all(|status| {
            let modifiers = [&status.face.damage_dealt, &status.face.damage_taken].into_iter().flatten();
            modifiers.flat_map(|modifier| [&modifier.condition, &modifier.add, &modifier.times]).flatten().all(
                |formula| {
                    formula
                        .names()
                        .iter()
                        .all(|name| name == "stacks" || name.starts_with("params.") || name.contains(".status."))
                },
            )
        });
        match (ops.iter().filter(harms).count(), &ops[0]) {
            _ if self.traits.shuns_shortcuts => Shown::Rehearsed,
            (0, _) => Shown::Nothing,
            (1, Op::Affect(Attack { damage, hits }, Reach::Chosen))
                if !damage.is_random() && (matches!(hits, Amount::Fixed(1)) || !hits.is_random() && is_even) =>
            {
                Shown::Opening
            }
            _ => Shown::Rehearsed,
        }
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
                        let mut totals = vec![0; fixed.len()];
                        self.errors.keep(running_totals(fixed.into_iter(), &mut totals, &odds.place));
                        Weights::Fixed(totals)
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
