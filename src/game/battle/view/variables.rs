//! The value of each name in a formula.

use super::View;
use crate::game::battle::formula::{
    ALLIES, CardStat, Copied, ENEMIES, EventStat, FIRST_ZONE, Stat, Variable, Which, Who,
};
use crate::game::battle::pieces::{Card, GONE, NO_MOVE, each_bit};
use crate::game::battle::state::{Ending, Flags, Frame};
use crate::source::Result;

/// The index of a label that is not there.
const NO_LABEL: i64 = i64::MAX;

impl<'a> View<'a> {
    #[inline(always)]
    pub fn variable(self, variable: Variable, frame: &Frame, item: Card) -> Result<i64> {
        let (state, seat) = (self.state, frame.seat());
        Ok(match variable {
            Variable::Turns => state.now.turns,
            Variable::OwnTurns => state.seats[seat].turns,
            Variable::Fight if self.battle.is_run() => state.now.run.fights.into(),
            Variable::Fight => state.now.fight as i64 + 1,
            Variable::Floor => state.now.run.floor.into(),
            Variable::Act => i64::from(state.now.run.act) + i64::from(self.battle.is_run()),
            Variable::Price => frame.amount,
            Variable::GoesFirst => (self.player_in(frame) == 0).into(),
            Variable::IsOwnTurn => (state.now.active == seat).into(),
            Variable::Incoming => {
                let mut total: i64 = 0;
                for foe in each_bit(state.living_foes(seat)) {
                    total = total.saturating_add(self.unit_stat(foe, Stat::Incoming, frame)?);
                }
                total
            }
            Variable::Played => state.seats[seat].played,
            Variable::PlayedThisTurn => state.seats[seat].played - state.seats[seat].played_before_turn,
            Variable::Dealt => self.dealt_by(state.team_of(seat)),
            Variable::HpLost => state.hp_lost[state.team_of(seat)],
            Variable::Score => self.battle.settings.score.first().map_or(Ok(0), |score| score.whole(self, frame))?,
            Variable::Place => self.place_of(frame)?,
            Variable::Winners => self.first_teams().count_ones().into(),
            Variable::Copies(copied, Some(zone)) => self.copies_in(zone.into(), seat, copied),
            Variable::Copies(copied, None) => self.copies_owned(seat, copied),
            Variable::Ended(outcome) => (self.outcome(self.player_in(frame)) == Some(outcome)).into(),
            Variable::Stacks => frame.stacks,
            Variable::Die(index) => state.rolled[usize::from(index)],
            Variable::PlayCost if frame.card.is_card() => self.cost(frame)?.unwrap_or(0),
            Variable::PlayCost => 0,
            Variable::PlayDamage => self.preview(frame)?.damage,
            Variable::PlayBlock => self.preview(frame)?.block,
            Variable::Verb => frame.ability.into(),
            Variable::Choice => self.choice_label().map_or(NO_LABEL, |label| label as i64),
            Variable::Option => frame.number.into(),
            Variable::Asker => state.tasks.last().map_or(NO_LABEL, |task| task.frame.source.into()),
            Variable::Size(dim) => self.size(dim, frame) as i64,
            Variable::Turn => state.now.turn,
            Variable::Local(index) => self.local(frame, index),
            Variable::Event(stat) => event_stat(stat, frame),
            Variable::Unit(who, stat) => self.unit_stat(self.unit(who, frame, item), stat, frame)?,
            Variable::Card(which, stat) => self.card_stat(which, stat, frame, item)?,
        })
    }

    #[inline(always)]
    fn unit(self, who: Who, frame: &Frame, item: Card) -> usize {
        if who == Who::FirstEnemy { self.state.first_foe(frame.seat()) } else { frame.unit(who, item) }
    }

    #[inline(always)]
    pub fn local(self, frame: &Frame, index: u16) -> i64 {
        self.state.locals.get(frame.locals as usize + usize::from(index)).copied().unwrap_or(0)
    }

    /// A number with its bonus.
    #[inline(always)]
    pub fn boosted(self, unit: usize, at: u16, bonus: u16) -> i64 {
        let least = *self.battle.numbers[usize::from(at)].range.start();
        (self.number(unit, at.into()) + self.number(unit, bonus.into())).max(least)
    }

    /// Whether a unit's move and block are kept from the player.
    pub fn is_secretive(self, unit: usize) -> bool {
        let unit = &self.state.units[unit];
        self.battle.has_thinkers && !unit.card.is_card() && self.battle.kinds[usize::from(unit.kind)].thinks
    }

    #[inline(always)]
    fn unit_stat(self, index: usize, stat: Stat, frame: &Frame) -> Result<i64> {
        let is_label = matches!(stat, Stat::Kind | Stat::Move);
        // A formula may ask for an enemy that is not there yet, or for a target that a card was played without.
        let Some(unit) = self.state.units.get(index) else { return Ok(if is_label { NO_LABEL } else { 0 }) };
        let is_hidden = || frame.flags.has(Flags::BLIND) && self.is_secretive(index);
        Ok(match stat {
            Stat::Number(at) => self.number(index, at),
            Stat::Boosted(at, bonus) => self.boosted(index, at, bonus),
            Stat::Hp => unit.hp,
            Stat::MaxHp => unit.max_hp,
            Stat::Block | Stat::Incoming | Stat::IsAttacking if is_hidden() => 0,
            Stat::Block => unit.block,
            Stat::Incoming => self.shown_damage(index)?,
            Stat::Slot if unit.card.is_card() => self.slot_of_unit(index) as i64,
            Stat::Slot => (unit.rank as usize).saturating_sub(self.battle.seats.len()) as i64,
            Stat::IsAlly => (self.state.allies(frame.me()) >> index & 1).into(),
            Stat::IsAttacking if unit.intent == NO_MOVE => 0,
            Stat::IsAttacking => {
                self.battle.kinds[usize::from(unit.kind)].moves[usize::from(unit.intent)].attacks.into()
            }
            Stat::IsCard => unit.card.is_card().into(),
            Stat::Kind if unit.card.is_card() => self.battle.kinds.len() as i64 + i64::from(unit.card.kind),
            Stat::Kind => unit.kind.into(),
            Stat::Move if unit.intent == NO_MOVE || is_hidden() => NO_LABEL,
            Stat::Move => self.battle.kinds[usize::from(unit.kind)].first_move as i64 + i64::from(unit.intent),
        })
    }

    /// Where a card that is a unit stands in its zone, or last stood.
    pub fn slot_of_unit(self, unit: usize) -> usize {
        let body = &self.state.units[unit];
        let slot = self.state.piles.get(body.pile.into()).iter().position(|card| usize::from(card.unit) == unit);
        slot.unwrap_or(body.last_slot.into())
    }

    fn card_stat(self, which: Which, stat: CardStat, frame: &Frame, item: Card) -> Result<i64> {
        let card = match which {
            Which::Bound => frame.card,
            Which::Item => item,
            Which::Of(who) => self.state.units.get(self.unit(who, frame, item)).map_or(Card::NONE, |unit| unit.card),
        };
        Ok(match stat {
            CardStat::Kind => card.kind.into(),
            _ if !card.is_card() => 0,
            CardStat::Slot => frame.slot.into(),
            CardStat::CostNow => self.cost_if_allowed(&Frame { card, ..*frame })?,
            CardStat::Upgradable => self.battle.face(card).is_upgradable.into(),
            CardStat::Number(at) => self.card_number(card, at),
            CardStat::Modified(field) => self.modified_field(field, &Frame { card, ..*frame })?,
            CardStat::Owned => self.copies_owned(frame.seat(), Copied::Kind(card.kind)),
            CardStat::Left => self.left_in_stack(card),
        })
    }

    #[inline(always)]
    pub fn left_in_stack(self, card: Card) -> i64 {
        self.battle.card_numbers.left.map_or(0, |at| self.card_number(card, at))
    }

    fn copies_in(self, zone: usize, seat: usize, copied: Copied) -> i64 {
        let (cards, is_stacked) = (self.zone(zone, seat), self.battle.zones[zone].is_stacked);
        let stands_for = |card: &Card| if is_stacked { self.left_in_stack(*card) } else { 1 };
        match copied {
            Copied::Kind(kind) if is_stacked => cards.iter().find(|card| card.kind == kind).map_or(0, stands_for),
            Copied::Kind(kind) => cards.iter().filter(|card| card.kind == kind).count() as i64,
            Copied::Tag(tag) => {
                cards.iter().filter(|card| self.battle.face(**card).tags.contains(&tag)).map(stands_for).sum()
            }
        }
    }

    fn copies_owned(self, seat: usize, copied: Copied) -> i64 {
        // In a fight, the cards of the deck are in the other zones too.
        let is_idle = |zone| zone == GONE || Some(zone) == self.battle.deck && !self.state.now.run.is_between_fights;
        let own = self.battle.zones.iter().enumerate().filter(|(zone, rules)| !rules.is_shared && !is_idle(*zone));
        own.map(|(zone, _)| self.copies_in(zone, seat, copied)).sum()
    }

    /// A bit for each team in first place. Where nobody won, they all share it.
    fn first_teams(self) -> u8 {
        if let Some(Ending::Winners(teams)) = self.state.now.ending { teams } else { self.battle.teams }
    }

    /// One more than the teams that did better: the winners, and any with a seat that scored more than all of one's own.
    fn place_of(self, frame: &Frame) -> Result<i64> {
        let (own, mut ahead) = (self.team_of_player(self.player_in(frame)), self.first_teams());
        if ahead >> own & 1 == 1 {
            return Ok(1);
        }
        let scores = |seat| {
            self.battle
                .settings
                .score
                .iter()
                .map(|score| score.whole(self, &self.frame_of(seat)))
                .collect::<Result<_>>()
        };
        let seats = self.battle.seats.iter().enumerate().map(|(index, seat)| Ok((seat.team, scores(index)?)));
        let scores: Vec<(usize, Vec<i64>)> = seats.collect::<Result<_>>()?;
        let best = scores.iter().filter(|(team, _)| *team == own).map(|(_, score)| score).max();
        scores.iter().filter(|(_, score)| Some(score) > best).for_each(|(team, _)| ahead |= 1 << team);
        Ok(1 + i64::from(ahead.count_ones()))
    }

    /// The units of a dimension, the dead included, or else its cards.
    #[inline(always)]
    fn contents(self, dim: usize, frame: &Frame) -> (u32, &'a [Card]) {
        match dim {
            ENEMIES => (self.state.foes(frame.seat()), &[]),
            ALLIES => (self.state.allies(frame.seat()), &[]),
            _ => (0, self.zone(dim - FIRST_ZONE, frame.seat())),
        }
    }

    #[inline]
    pub fn size(self, dim: usize, frame: &Frame) -> usize {
        let (units, cards) = self.contents(dim, frame);
        (units & self.state.now.living).count_ones() as usize + cards.len()
    }

    #[inline]
    pub fn items(self, dim: usize, frame: &Frame) -> impl Iterator<Item = Card> + use<'a> {
        let (units, cards) = self.contents(dim, frame);
        let units = each_bit(units & self.state.now.living).map(move |unit| self.state.units[unit].card);
        cards.iter().copied().chain(units)
    }

    /// A unit keeps its position once it is dead, so that slots stay what they were.
    pub fn positions(self, dim: usize, frame: &Frame) -> usize {
        let (units, cards) = self.contents(dim, frame);
        units.count_ones() as usize + cards.len()
    }

    pub fn item(self, dim: usize, frame: &Frame, position: usize) -> Option<Card> {
        let (units, cards) = self.contents(dim, frame);
        let unit = self.state.left_to_right(units).nth(position).filter(|unit| self.state.is_alive(*unit));
        cards.get(position).copied().or(unit.map(|unit| self.state.units[unit].card))
    }
}

fn event_stat(stat: EventStat, frame: &Frame) -> i64 {
    match stat {
        EventStat::Amount => frame.amount,
        EventStat::HpLost => frame.hp_lost,
        EventStat::Own => (frame.cause == frame.me).into(),
        EventStat::IsAttack => frame.flags.has(Flags::ATTACK).into(),
        EventStat::IsDirect => frame.flags.has(Flags::DIRECT).into(),
        EventStat::IsAutomatic => frame.flags.has(Flags::AUTOMATIC).into(),
        EventStat::IsRepeated => frame.flags.has(Flags::REPEATED).into(),
        EventStat::Number => frame.number.into(),
        EventStat::Source => frame.origin.into(),
        EventStat::From => frame.from.into(),
        EventStat::To => frame.to.into(),
    }
}
