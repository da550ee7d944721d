//! What a card costs, and the rest that modifiers make of it.

use super::{View, all_hold, allows, bounded};
use crate::game::battle::pieces::{CARD_MODIFIERS, Card, ENERGY, HAND};
use crate::game::battle::rules::{Ability, Amount, CardModifier, Origin, PassiveSet, passive_bit};
use crate::game::battle::spec::Side;
use crate::game::battle::state::{Choice, Flags, Frame};
use crate::source::Result;

/// What modifiers make of one card.
#[derive(Default)]
pub struct Terms {
    playable: Option<bool>,
    cost: Option<i64>,
    extra_cost: i64,
    pub extra_x: i64,
    pub exhausts: bool,
    pub is_retained: bool,
    pub is_ethereal: bool,
}

/// One thing that the deciding seat can do with an ability.
pub struct Priced {
    /// Of its card or its unit.
    pub kind: u16,
    /// In the ability's currency: as things stand, and before modifiers.
    pub cost: i64,
    pub printed: i64,
}

impl View<'_> {
    /// What the deciding seat has of an ability's currency.
    pub fn means_for(self, ability: usize) -> i64 {
        self.number(self.state.now.deciding, self.battle.abilities[ability].currency)
    }

    /// The kind of the card or the unit that an ability would use.
    pub fn kind_used(self, ability: usize, slot: usize) -> u16 {
        self.frame_for_use(ability, slot, 0).card.kind
    }

    /// The kind of card that a choice of an ability plays from the hand, unless a turn has only so many such plays.
    pub fn played_freely(self, choice: Choice) -> Option<u16> {
        let Choice::Take { ability, slot, .. } = choice else { return None };
        let Ability { from, body, per_turn, .. } = &self.battle.abilities[ability];
        (*from == Origin::Zone(HAND) && body.is_none() && per_turn.is_none())
            .then(|| self.cards_for(ability)[slot].kind)
    }

    /// Visits each use that can be paid for, whatever question is open.
    pub fn priced_uses(self, ability: usize, mut visit: impl FnMut(Priced)) -> Result<()> {
        let (plays_cards, foe) =
            (self.battle.abilities[ability].body.is_none(), self.state.first_foe(self.state.now.deciding));
        self.uses(ability, |slot, _| {
            let frame = &self.frame_for_use(ability, slot, foe);
            let cost = if plays_cards { self.cost(frame)?.unwrap_or(0) } else { 0 };
            let printed = plays_cards.then(|| self.battle.face(frame.card).price).flatten();
            let printed = printed.filter(|price| *price < i64::MAX).unwrap_or(cost);
            visit(Priced { kind: frame.card.kind, cost, printed });
            Ok(())
        })
    }

    /// Those of some modifiers of cards that may apply to any card now.
    #[inline(always)]
    pub fn in_force(self, wanted: PassiveSet) -> PassiveSet {
        if self.state.listens_for(CARD_MODIFIERS) && wanted != 0 { self.open_among(wanted) } else { 0 }
    }

    /// Those that have a holder for whom their gates hold. An error is left for whoever applies them.
    #[inline(never)]
    fn open_among(self, wanted: PassiveSet) -> PassiveSet {
        let (modifiers, mut open) = (&self.battle.card_modifiers, 0);
        for (index, modifier) in modifiers.of_units.indexed(wanted & self.held(modifiers)) {
            let (gates, mut holds) = (&modifier.conditions[..modifier.gates], modifier.gates == 0);
            if !holds {
                let test = |frame: &mut Frame| all_hold(gates, self, frame).map(|here| holds |= here);
                let has_failed = self.each_holder(&modifier.holder, &mut Frame::of(0, 0, 0), test).is_err();
                holds |= has_failed;
            }
            open |= if holds { passive_bit(index) } else { 0 };
        }
        open
    }

    /// What some of the modifiers make of the frame's card, which is its seat's.
    #[inline(always)]
    pub fn terms(self, wanted: PassiveSet, frame: &Frame) -> Result<Terms> {
        match self.in_force(wanted & self.battle.face(frame.card).modifiers) {
            0 => Ok(Terms::default()),
            modifiers => self.terms_under(modifiers, frame),
        }
    }

    /// Visits each of some modifiers that applies to the frame's card, with the frame of its formulas.
    #[inline(always)]
    fn each_modifier(
        self,
        among: PassiveSet,
        about: &Frame,
        mut visit: impl FnMut(&CardModifier, &Frame) -> Result<()>,
    ) -> Result<()> {
        let frame = &mut Frame { slot: about.slot, ..Frame::of(0, 0, 0) };
        for modifier in
            self.battle.card_modifiers.of_units.among(among).filter(|it| it.kinds[usize::from(about.card.kind)])
        {
            self.each_holder(&modifier.holder, frame, |frame| {
                frame.card = about.card;
                let is_ally = || self.state.team_of(frame.me()) == self.state.team_of(about.seat());
                let is_theirs = match modifier.side {
                    Side::Own => frame.seat == about.seat,
                    Side::Allies => is_ally(),
                    Side::Foes | Side::Target => !is_ally(),
                    Side::Left | Side::Right => self.neighbour(frame.seat(), modifier.side) == about.seat(),
                    Side::Any => true,
                };
                if is_theirs && all_hold(&modifier.conditions, self, frame)? { visit(modifier, frame) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    fn terms_under(self, modifiers: PassiveSet, about: &Frame) -> Result<Terms> {
        let mut terms = Terms::default();
        self.each_modifier(modifiers, about, |modifier, frame| {
            if let Some(cost) = &modifier.cost {
                terms.cost = Some(self.amount(cost, frame)?);
            }
            if let Some(more) = &modifier.add_cost {
                terms.extra_cost += self.amount(more, frame)?;
            }
            if let Some(more) = &modifier.add_x {
                terms.extra_x += self.amount(more, frame)?;
            }
            if let Some(playable) = modifier.playable {
                terms.playable = Some(playable && terms.playable != Some(false));
            }
            terms.exhausts |= modifier.exhaust;
            terms.is_retained |= modifier.retain;
            terms.is_ethereal |= modifier.ethereal;
            Ok(())
        })?;
        Ok(terms)
    }

    /// A field of the frame's card. No modifier takes it below 0.
    pub fn modified_field(self, field: usize, about: &Frame) -> Result<i64> {
        let printed = self.battle.face(about.card).fields[field];
        let mut value = printed;
        self.each_modifier(self.in_force(self.battle.modifiers_of.fields), about, |modifier, frame| {
            for (_, amount) in modifier.add_fields.iter().filter(|(added_to, _)| *added_to == field) {
                value = bounded(value.saturating_add(self.amount(amount, frame)?), &self.battle.place)?;
            }
            Ok(())
        })?;
        Ok(value.max(printed.min(0)))
    }

    /// Whether every card whose cost never varies costs what it says.
    #[inline(always)]
    pub fn has_printed_prices(self) -> bool {
        !self.state.now.is_repriced && !self.state.listens_for(CARD_MODIFIERS)
    }

    /// What a card costs, if that takes no formula and none of these modifiers. No one can pay for an unplayable one.
    #[inline(always)]
    pub fn simple_price(self, card: Card, in_force: PassiveSet) -> Option<i64> {
        let face = self.battle.face(card);
        let price = face.price.filter(|_| face.modifiers & in_force == 0)?;
        Some(self.repriced(card).unwrap_or(price))
    }

    #[inline(always)]
    pub(super) fn repriced(self, card: Card) -> Option<i64> {
        let at = self.battle.card_numbers.cost.filter(|_| self.state.now.is_repriced)?;
        let (lasting, fleeting) = (self.card_number(card, at), self.card_number(card, at + 1));
        Some(if fleeting > 0 { fleeting } else { lasting } - 1).filter(|cost| *cost >= 0)
    }

    /// What the frame's card costs now, or `None` if it cannot be played at any price.
    #[inline(always)]
    pub fn cost(self, frame: &Frame) -> Result<Option<i64>> {
        let in_force = self.in_force(self.battle.modifiers_of.price & self.battle.face(frame.card).modifiers);
        match self.simple_price(frame.card, in_force) {
            Some(price) => Ok(Some(price).filter(|price| *price < i64::MAX)),
            None => self.cost_in_full(in_force, frame),
        }
    }

    pub(super) fn cost_in_full(self, in_force: PassiveSet, frame: &Frame) -> Result<Option<i64>> {
        let face = self.battle.face(frame.card);
        let terms = if in_force == 0 { Terms::default() } else { self.terms_under(in_force, frame)? };
        let is_allowed = terms.playable.unwrap_or(!face.unplayable)
            && (face.condition.is_none() || allows(&face.condition, self, &self.unaimed(frame))?);
        Ok(if is_allowed { Some(self.cost_under(&terms, frame)?) } else { None })
    }

    pub fn cost_if_allowed(self, frame: &Frame) -> Result<i64> {
        self.cost_under(&self.terms(self.battle.modifiers_of.price, frame)?, frame)
    }

    /// The price may not depend on the aim, or a card could be legal at one enemy alone.
    #[inline(always)]
    fn unaimed(self, frame: &Frame) -> Frame {
        let seat = frame.seat();
        Frame { me: frame.seat, flags: Flags::NONE, ..frame.at(self.state.first_foe(seat)) }
    }

    #[inline(always)]
    fn cost_under(self, terms: &Terms, frame: &Frame) -> Result<i64> {
        let Some(printed) = &self.battle.face(frame.card).cost else {
            let currency = self.battle.abilities.get(usize::from(frame.ability)).map_or(ENERGY, |used| used.currency);
            return Ok(self.number(frame.seat(), currency).max(0));
        };
        let cost = match (terms.cost.or(self.repriced(frame.card)), printed) {
            (Some(cost), _) | (None, &Amount::Fixed(cost)) => cost,
            (None, _) => self.amount(printed, &self.unaimed(frame))?,
        };
        Ok((cost + terms.extra_cost).max(0))
    }
}
