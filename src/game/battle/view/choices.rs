//! What the player who has to decide may do.

use super::View;
use super::allows;
use crate::game::battle::pieces::MAX_UNITS;
use crate::game::battle::pieces::{CHOICES, Card, NOBODY, Offered, PLAY, Who, bit, each_bit};
use crate::game::battle::rules::CardKind;
use crate::game::battle::rules::{
    ABILITY, Ability, Aim, Amount, Branch, FORMULAS, Goods, Op, Origin, PassiveSet, Picker,
};
use crate::game::battle::spec::{Overflow, Pick};
use crate::game::battle::state::{Candidate, Choice, Flags, Frame, Interlude, Picking, Work};
use crate::source::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// Which of the abilities whose bits are set to use next.
    Act(u32),
    /// Which card, unit or branch.
    Pick { may_pass: bool },
    /// Which move this thinking enemy makes.
    Move(usize),
}

/// A market has many stacks that a policy never buys. Apart from its caller, this loop keeps all in registers.
#[inline(never)]
fn next_wanted(cards: &[Card], from: usize, wanted: &impl Fn(usize, u16) -> bool) -> usize {
    (from..cards.len()).find(|slot| wanted(*slot, cards[*slot].kind)).unwrap_or(cards.len())
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn question(self) -> Question {
        match (self.state.now.undecided, self.state.now.offered) {
            (0, 0) => Question::Pick { may_pass: self.may_pick_nothing() },
            (0, offered) => Question::Act(offered),
            (undecided, _) => Question::Move(undecided.trailing_zeros() as usize),
        }
    }

    #[inline]
    pub fn to_act(self) -> Option<usize> {
        let (battle, now) = (self.battle, &self.state.now);
        (!self.state.is_over())
            .then(|| if now.undecided == 0 { battle.player_of(now.deciding) } else { battle.players - 1 })
    }

    #[inline]
    pub fn interlude(self) -> Option<Interlude> {
        if let Work::Interlude(interlude) = self.state.tasks.last()?.work { Some(interlude) } else { None }
    }

    fn may_pick_nothing(self) -> bool {
        match self.state.tasks.last().map(|task| task.work) {
            Some(Work::Offer(picking)) => self.battle.offer(picking.op).may_skip,
            _ => self.picker().is_some_and(|picker| picker.pick == Pick::Any),
        }
    }

    /// What is in a slot, while the player is asked to take from an offer.
    pub fn offered(self, slot: usize) -> Option<Offered> {
        let Work::Offer(picking) = self.state.tasks.last()?.work else { return None };
        self.state.offers.get(picking.start as usize + slot).copied()
    }

    /// Visits the slot of each thing on offer that the player can pay for and has room for.
    pub fn affordable(self, picking: Picking, frame: &Frame, mut visit: impl FnMut(usize)) -> Result<()> {
        let offer = self.battle.offer(picking.op);
        let purse = offer.currency.map_or(0, |currency| self.number(frame.seat(), currency));
        for (slot, offered) in self.state.offers[picking.start as usize..].iter().enumerate() {
            let entry = self.battle.entry(*offered);
            let has_room = !matches!(entry.goods, Goods::Card { zone, .. } if self.refuses_more(zone, frame.seat()));
            if offered.price <= purse.max(0) && has_room && (offer.is_on_map || allows(&entry.condition, self, frame)?)
            {
                visit(slot);
            }
        }
        Ok(())
    }

    fn refuses_more(self, zone: usize, seat: usize) -> bool {
        let rules = &self.battle.zones[zone];
        rules.when_full == Overflow::Refuse && self.zone(zone, seat).len() >= rules.limit
    }

    fn picker(self) -> Option<&'a Picker> {
        let Work::Ask(picking) = self.state.tasks.last()?.work else { return None };
        if let Op::Pick(picker) = &self.battle.ops[picking.op as usize] { Some(picker) } else { None }
    }

    /// An index in `CHOICES`.
    pub fn choice_label(self) -> Option<usize> {
        match self.state.tasks.last()?.work {
            Work::Offer(_) => Some(CHOICES.len() - 2),
            Work::Choose(_) => Some(CHOICES.len() - 1),
            _ => self.picker().map(|picker| picker.choice),
        }
    }

    /// Visits every legal choice. Passing comes last.
    pub fn choices(self, mut visit: impl FnMut(Choice)) -> Result<()> {
        match self.question() {
            Question::Act(offered) => {
                for ability in each_bit(offered) {
                    self.uses(ability, |slot, targets| {
                        self.each_target(targets).for_each(|target| visit(Choice::Take { ability, slot, target }));
                        Ok(())
                    })?;
                }
                if self.required_use()?.is_none() {
                    visit(Choice::Pass);
                }
            }
            Question::Pick { may_pass } => {
                self.answers(|slot| visit(Choice::answer(slot)))?;
                if may_pass {
                    visit(Choice::Pass);
                }
            }
            Question::Move(unit) => (0..self.move_count(unit)).for_each(|slot| visit(Choice::answer(slot))),
        }
        Ok(())
    }

    pub fn move_count(self, enemy: usize) -> usize {
        self.battle.kinds[usize::from(self.state.units[enemy].kind)].moves.len()
    }

    /// A bit for each living enemy that picks its move unseen.
    #[inline]
    pub fn thinkers(self) -> u32 {
        let living = if self.battle.has_thinkers { self.state.now.living } else { 0 };
        each_bit(living).filter(|unit| self.is_secretive(*unit)).map(|unit| 1 << unit).sum()
    }

    /// Whether there is anything to do but pass.
    pub fn has_a_choice(self) -> Result<bool> {
        let mut has_one = false;
        self.choices(|choice| has_one |= choice != Choice::Pass).map(|()| has_one)
    }

    /// All that a choice costs, in whatever it is paid with.
    pub fn outlay(self, choice: Choice) -> Result<i64> {
        match (choice, self.question()) {
            (Choice::Take { ability: index, slot, target }, Question::Act(_)) => {
                let (ability, frame) = (&self.battle.abilities[index], &self.frame_for_use(index, slot, target));
                let cost = if ability.body.is_none() { self.cost(frame)?.unwrap_or(0) } else { 0 };
                ability
                    .pay
                    .iter()
                    .try_fold(cost, |sum, (_, amount)| Ok(sum.saturating_add(self.amount(amount, frame)?)))
            }
            _ => Ok(0),
        }
    }

    /// All that the deciding seat has to pay for its abilities with.
    pub fn purse(self) -> i64 {
        let paid = self.battle.abilities.iter().flat_map(|ability| {
            let for_the_card = ability.body.is_none().then_some(ability.currency);
            for_the_card.into_iter().chain(ability.pay.iter().map(|(number, _)| *number))
        });
        paid.fold(0, |sum, number| sum.saturating_add(self.number(self.state.now.deciding, number)))
    }

    /// What a player does who wants to do no more.
    #[inline(always)]
    pub fn passing(self) -> Result<Choice> {
        if self.battle.traits.required_abilities == 0 {
            Ok(Choice::Pass)
        } else {
            Ok(self.required_use()?.unwrap_or(Choice::Pass))
        }
    }

    /// The first use of an ability that cannot be passed up.
    fn required_use(self) -> Result<Option<Choice>> {
        let mut first = None;
        for ability in each_bit(self.state.now.offered & self.battle.traits.required_abilities) {
            self.uses(ability, |slot, targets| {
                first = first.or(self.each_target(targets).next().map(|target| Choice::Take { ability, slot, target }));
                Ok(())
            })?;
        }
        Ok(first)
    }

    /// From left to right. With none, it is aimed at nobody.
    #[inline(always)]
    pub fn each_target(self, mut targets: u32) -> impl Iterator<Item = usize> + use<'a> {
        let first = self.state.take_leftmost(&mut targets).unwrap_or(NOBODY);
        std::iter::once(first).chain(self.state.left_to_right(targets))
    }

    /// Visits the slot of each answer to a pick.
    pub fn answers(self, mut visit: impl FnMut(usize)) -> Result<()> {
        let Some(task) = self.state.tasks.last() else { return Ok(()) };
        match task.work {
            Work::Ask(picking) => (0..self.state.candidates.len() - picking.start as usize).for_each(visit),
            Work::Offer(picking) => self.affordable(picking, &task.frame, visit)?,
            Work::Choose(op) => {
                for (slot, branch) in self.battle.branches(op).iter().enumerate() {
                    if self.is_open(branch, &task.frame)? {
                        visit(slot);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn is_open(self, branch: &Branch, frame: &Frame) -> Result<bool> {
        let is_taken = branch.taken.is_some_and(|at| self.state.locals[frame.locals as usize + usize::from(at)] != 0);
        Ok(!is_taken && allows(&branch.condition, self, frame)?)
    }

    /// Visits each slot with which an ability can be used, and a bit for each unit that it can then be aimed at.
    #[inline(always)]
    pub fn uses(self, index: usize, mut visit: impl FnMut(usize, u32) -> Result<()>) -> Result<()> {
        self.try_uses(
            index,
            |_, _| true,
            |slot, targets, is_usable| if is_usable { visit(slot, targets) } else { Ok(()) },
        )
    }

    /// Some abilities, without those that take a card from a zone that has none.
    pub fn stocked(self, abilities: u32) -> u32 {
        let is_idle = |index: &usize| {
            matches!(self.battle.abilities[*index].from, Origin::Zone(_)) && self.cards_for(*index).is_empty()
        };
        each_bit(abilities).filter(is_idle).fold(abilities, |left, idle| left & !bit(idle))
    }

    /// By slot, the cards that an ability takes from a zone.
    pub fn cards_for(self, index: usize) -> &'a [Card] {
        let Origin::Zone(zone) = self.battle.abilities[index].from else { return &[] };
        self.zone(zone, self.state.now.deciding)
    }

    /// Like `uses`, for the slots that are `wanted` with their kind of card. It may also visit a slot that cannot be used,
    /// and say so: which cards are too dear is hard for a processor to guess, and a caller can list them with no branch.
    #[inline(always)]
    pub fn try_uses(
        self,
        index: usize,
        wanted: impl Fn(usize, u16) -> bool,
        mut visit: impl FnMut(usize, u32, bool) -> Result<()>,
    ) -> Result<()> {
        let (ability, seat) = (&self.battle.abilities[index], self.state.now.deciding);
        let is_too_dear = |(number, amount): &(usize, Amount)| matches!(amount, Amount::Fixed(owed) if *owed > self.number(seat, *number));
        if ability.pay.iter().any(is_too_dear) {
            return Ok(());
        }
        match ability.from {
            Origin::Nothing if wanted(0, Card::NONE.kind) => {
                self.usable(index, 0)?.map_or(Ok(()), |targets| visit(0, targets, true))
            }
            Origin::Nothing => Ok(()),
            Origin::Units => {
                let resting = self.battle.traits.resting.map_or(0, |number| self.state.numbers.holders(number));
                let own = each_bit(self.state.now.owned[seat] & self.state.now.living & !resting);
                let own = own.filter(|unit| wanted(*unit, self.state.units[*unit].card.kind)).map(bit).sum();
                let targets = &mut [0; MAX_UNITS];
                let users = self.users(index, own, targets)?;
                self.state.left_to_right(users).try_for_each(|unit| visit(unit, targets[unit], true))
            }
            Origin::Zone(zone) => {
                let cards @ [_, ..] = self.zone(zone, seat) else { return Ok(()) };
                let (purse, in_force) =
                    (self.number(seat, ability.currency), self.in_force(self.battle.modifiers_of.price));
                let aims = [bit(self.state.first_foe(seat)), self.state.targetable_foes(seat)];
                let (tags, is_as_printed) = (&self.battle.price_tags[..], !self.state.now.is_repriced);
                let is_simple = ability.is_unconditional && aims[1] != 0;
                let full = each_bit(self.battle.traits.crowded_zones).filter(|zone| self.refuses_more(*zone, seat));
                let hurdles = full.fold(if is_simple { FORMULAS } else { ABILITY }, |all, zone| all | 1 << zone);
                let listed = ability.price_list.as_ref().map(|(number, owed)| (owed, self.number(seat, *number)));
                let mut next = 0;
                while let Some(card) = cards.get(next) {
                    let slot = next;
                    next += 1;
                    if !wanted(slot, card.kind) {
                        next = next_wanted(cards, next, &wanted);
                        continue;
                    }
                    let tag = &tags[usize::from(card.kind)];
                    let (targets, is_usable) = if (tag.hurdles & hurdles) | (tag.modifiers & in_force) == 0 {
                        let price = if is_as_printed { tag.price } else { self.repriced(*card).unwrap_or(tag.price) };
                        (aims[usize::from(tag.aims)], price <= purse)
                    } else if listed.is_some_and(|(owed, means)| owed[usize::from(card.kind)] > means)
                        || is_simple && is_as_printed && tag.modifiers & in_force == 0 && tag.price > purse.max(0)
                    {
                        continue;
                    } else {
                        let targets = if is_simple {
                            self.usable_card(index, slot, in_force)?
                        } else {
                            self.usable(index, slot)?
                        };
                        (targets.unwrap_or(0), targets.is_some())
                    };
                    visit(slot, targets, is_usable)?;
                }
                Ok(())
            }
        }
    }

    /// Those of some units that can use an ability. Their targets are filled in.
    #[inline(never)]
    fn users(self, index: usize, mut units: u32, targets: &mut [u32; MAX_UNITS]) -> Result<u32> {
        let (ability, seat) = (&self.battle.abilities[index], self.state.now.deciding);
        let frame = &mut Frame { ability: index as u8, ..Frame::of(seat, self.state.first_foe(seat), seat) };
        let (mut shared, is_limited) = (None, ability.per_turn.is_some());
        if let Some(condition) = ability.condition.as_ref().filter(|_| !is_limited) {
            units = condition.holds_for(self, Who::Me, units, frame)?;
        }
        for unit in each_bit(units) {
            self.put_in_frame(unit, Who::Me, frame);
            let mut found = None;
            if if is_limited { self.is_allowed(ability, frame)? } else { self.can_pay(ability, frame)? } {
                found = shared.map_or_else(|| self.targets_of(ability, frame), Ok)?;
                shared = ability.has_one_aim.then_some(found);
            }
            (targets[unit], units) = (found.unwrap_or(0), units & if found.is_some() { u32::MAX } else { !bit(unit) });
        }
        Ok(units)
    }

    /// Like `usable`, for an ability that asks only for the card's cost, with the modifiers of prices already looked up.
    #[inline(never)]
    fn usable_card(self, index: usize, slot: usize, in_force: PassiveSet) -> Result<Option<u32>> {
        let (ability, seat) = (&self.battle.abilities[index], self.state.now.deciding);
        let (card, purse) = (self.cards_for(index)[slot], self.number(seat, ability.currency));
        let price = self.simple_price(card, in_force);
        if price.is_some_and(|price| price > purse) {
            return Ok(None);
        }
        let frame = &self.frame_for_use(index, slot, self.state.first_foe(seat));
        let modifiers = in_force & self.battle.face(card).modifiers;
        if price.is_none() && self.cost_in_full(modifiers, frame)?.is_none_or(|cost| cost > purse) {
            return Ok(None);
        }
        self.aims_of_card(frame)
    }

    /// The units that an ability can be aimed at with a slot, if it can be used.
    pub fn usable(self, index: usize, slot: usize) -> Result<Option<u32>> {
        let (ability, seat) = (&self.battle.abilities[index], self.state.now.deciding);
        let frame = &self.frame_for_use(index, slot, self.state.first_foe(seat));
        if self.is_allowed(ability, frame)? { self.targets_of(ability, frame) } else { Ok(None) }
    }

    #[inline(always)]
    fn is_allowed(self, ability: &Ability, frame: &Frame) -> Result<bool> {
        if let Some((at, limit)) = &ability.per_turn
            && self.number(frame.me(), *at) >= self.amount(limit, frame)?
        {
            return Ok(false);
        }
        let is_sold_out = matches!(ability.from, Origin::Zone(zone) if self.battle.zones[zone].is_stacked)
            && self.left_in_stack(frame.card) == 0;
        Ok(!is_sold_out && allows(&ability.condition, self, frame)? && self.can_pay(ability, frame)?)
    }

    #[inline(always)]
    fn targets_of(self, ability: &Ability, frame: &Frame) -> Result<Option<u32>> {
        match &ability.body {
            Some((_, aim)) => self.aims(aim, frame),
            None => self.aims_of_card(frame),
        }
    }

    #[inline(always)]
    fn can_pay(self, ability: &Ability, frame: &Frame) -> Result<bool> {
        let cost = if ability.body.is_none() { self.cost(frame)? } else { Some(0) };
        let Some(cost) =
            cost.filter(|cost| ability.body.is_some() || *cost <= self.number(frame.seat(), ability.currency))
        else {
            return Ok(false);
        };
        for (number, amount) in &ability.pay {
            let owed = self.amount(amount, frame)? + if *number == ability.currency { cost } else { 0 };
            if owed > self.number(frame.seat(), *number) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The units that the frame's card can be aimed at, unless it has no room or lacks a target.
    #[inline(always)]
    pub fn aims_of_card(self, frame: &Frame) -> Result<Option<u32>> {
        let face = self.battle.face(frame.card);
        if self.has_no_room(face, frame.seat()) { Ok(None) } else { self.aims(&face.aim, frame) }
    }

    #[inline(always)]
    fn has_no_room(self, face: &CardKind, seat: usize) -> bool {
        face.enters.is_some_and(|zone| self.refuses_more(zone, seat))
    }

    #[inline(always)]
    fn aims(self, aim: &Aim, frame: &Frame) -> Result<Option<u32>> {
        Ok(match aim {
            Aim::Nothing => Some(bit(self.state.first_foe(frame.me()))),
            Aim::AnyFoe => Some(self.state.targetable_foes(frame.me())).filter(|foes| *foes != 0),
            Aim::Selected { selector, is_optional } => {
                Some(self.select_units(selector, frame)?).filter(|units| *units != 0 || *is_optional)
            }
        })
    }

    #[inline(always)]
    pub fn frame_for_use(self, index: usize, slot: usize, target: usize) -> Frame {
        let (ability, seat) = (&self.battle.abilities[index], self.state.now.deciding);
        let (me, card, pile) = match ability.from {
            Origin::Nothing => (seat, Card::NONE, 0),
            Origin::Units => (slot, self.state.units[slot].card, self.state.units[slot].pile),
            Origin::Zone(zone) => (seat, self.zone(zone, seat)[slot], self.battle.pile(zone, seat) as u8),
        };
        Frame { card, this: card, pile, slot: slot as u16, ability: index as u8, ..Frame::of(me, target, seat) }
    }

    /// With `card`, `option` and `price` standing for what is on offer.
    pub fn frame_about(self, offered: Offered, frame: &Frame) -> Frame {
        let (battle, none) = (self.battle, Card::NONE);
        let of_status = |status: usize| battle.names.options.get_index_of(&*battle.numbers[status].id);
        let number = battle.offered_status(offered).and_then(of_status).map(|option| option as u16);
        Frame {
            card: battle.offered_card(offered).map_or(none, |kind| Card { kind, ..none }),
            number: number.unwrap_or(battle.entry(offered).option),
            amount: offered.price,
            ..*frame
        }
    }

    /// What is on offer in a slot, while a card or a unit is asked for.
    pub fn candidate(self, slot: usize) -> Option<Candidate> {
        let Work::Ask(picking) = self.state.tasks.last()?.work else { return None };
        Some(self.state.candidates[picking.start as usize + slot])
    }

    /// The frame in which a policy weighs a choice.
    #[inline(always)]
    pub fn frame_for(self, choice: Choice) -> Frame {
        match choice {
            Choice::Take { ability, slot, target } if self.state.now.offered != 0 && self.state.now.undecided == 0 => {
                Frame { flags: Flags::BLIND, ..self.frame_for_use(ability, slot, target) }
            }
            _ => self.frame_for_answer(choice),
        }
    }

    fn frame_for_answer(self, choice: Choice) -> Frame {
        let no_option = Frame { number: u16::MAX, ability: PLAY as u8, ..self.frame() };
        match (choice, self.question(), self.state.tasks.last().map(|task| task.work)) {
            (Choice::Take { slot, .. }, Question::Pick { .. }, Some(Work::Choose(op))) => {
                let card = self.state.tasks.last().map_or(Card::NONE, |task| task.frame.card);
                Frame { number: self.battle.branches(op)[slot].option as u16, card, ..no_option }
            }
            (Choice::Take { slot, .. }, ..) if let Some(offered) = self.offered(slot) => {
                self.frame_about(offered, &no_option)
            }
            (Choice::Take { slot, .. }, Question::Pick { .. }, _) => {
                self.candidate(slot).map_or(no_option, |candidate| no_option.about(candidate))
            }
            _ => no_option,
        }
    }
}
