//! Using an ability, and the life of a card from being played to being put away.

use super::{Flow, Play};
use super::{Happening, Watcher};
use crate::game::Chance;
use crate::game::battle::pieces::{CARD_MODIFIERS, Card, EXHAUST, GONE, HAND, NO_ZONE, PLAY, RESOLVING, bit};
use crate::game::battle::rules::{Aim, Plain};
use crate::game::battle::spec::Spot;
use crate::game::battle::state::{DeedKind, Flags, Frame, Work};

impl<C: Chance + ?Sized, W: Watcher + ?Sized> Play<'_, C, W> {
    #[inline(always)]
    pub(super) fn take(&mut self, ability: usize, slot: usize, target: usize) -> Flow {
        self.state.now.is_mid_card = self.battle.traits.finishes_cards;
        let flow = self.use_slot(ability, slot, target);
        if self.battle.traits.finishes_cards {
            self.or_later(flow, || (Work::FinishCard, Frame::of(0, 0, 0)))?;
            return self.finish_card();
        }
        flow
    }

    #[inline(always)]
    fn use_slot(&mut self, ability: usize, slot: usize, target: usize) -> Flow {
        self.spend_step()?;
        let (battle, seat) = (self.battle, self.state.now.deciding);
        if ability == PLAY && battle.traits.plays_from_hand && !self.state.listens_for(battle.traits.unfuses_cards) {
            let hand = battle.pile(HAND, seat);
            let card = self.state.piles.get(hand)[slot];
            let face = battle.face(card);
            if let (Some(plain), Some(price)) = (&face.program.plain, self.view().simple_price(card))
                && !(face.is_modifiable && self.state.listens_for(CARD_MODIFIERS))
            {
                self.state.piles.remove(hand, slot);
                *self.number(seat, battle.abilities[PLAY].currency) -= price;
                self.state.seats[seat].played += 1;
                self.see(Happening::Played { seat, card, target, is_automatic: false });
                let flow =
                    self.run_fused(plain, &Frame { this: card, source: face.source, ..Frame::of(seat, target, seat) });
                self.state.piles.push(battle.pile(face.after_play, seat), card);
                return flow;
            }
        }
        self.use_ability(self.view().frame_for_use(ability, slot, target))
    }

    #[inline(always)]
    pub(super) fn run_fused(&mut self, plain: &Plain, frame: &Frame) -> Flow {
        let (me, target) = (frame.me(), frame.target());
        self.see(Happening::Plain);
        if let (Some(base), true) = (plain.block, plain.blocks_first && self.state.is_alive(me)) {
            self.give_block(me, self.view().block_gain(base, frame.this, me)?, frame)?;
        }
        if let (Some(base), true) = (plain.damage, self.state.is_alive(target)) {
            self.harm(target, self.view().attack_damage(base, frame.this, me, target)?, Flags::ATTACK, frame)?;
        }
        if let (Some(base), true) = (plain.block, !plain.blocks_first && self.state.is_alive(me)) {
            self.give_block(me, self.view().block_gain(base, frame.this, me)?, frame)?;
        }
        if let Some((number, change, is_aimed)) = plain.stacks {
            let unit = if is_aimed { target } else { me };
            if self.state.is_alive(me) && self.state.is_alive(unit) {
                self.give(unit, number, change, frame)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn use_ability(&mut self, frame: Frame) -> Flow {
        let (index, seat) = (usize::from(frame.ability), frame.seat());
        let ability = &self.battle.abilities[index];
        let cost = if ability.body.is_none() { self.view().cost(&frame)?.unwrap_or(0) } else { 0 };
        for (number, amount) in &ability.pay {
            let left = self.view().number(seat, *number) - self.view().amount(amount, &frame)?;
            self.write_number(seat, *number, left);
        }
        let purse = self.number(seat, ability.currency);
        *purse -= cost.min(*purse).max(0);
        if let Some((at, _)) = ability.per_turn {
            *self.number(frame.me(), at) += 1;
        }
        let used = Happening::Used { ability: index, unit: frame.me(), card: frame.card, target: frame.target() };
        if let Some((program, _)) = &ability.body {
            self.see(used);
            return self.call(program, Frame { source: ability.source, flags: Flags::NONE, ..frame });
        }
        let Some(card) = self.view().find(frame.card, frame.pile).map(|found| self.lift(found)).transpose()? else {
            return Ok(());
        };
        self.state.piles.push(self.battle.pile(RESOLVING, seat), card);
        self.state.seats[seat].played += i64::from(index == PLAY);
        self.see(if index == PLAY {
            Happening::Played { seat, card, target: frame.target(), is_automatic: false }
        } else {
            used
        });
        let flags = if index == PLAY { Flags::PLAYED } else { Flags::NONE };
        let frame = self
            .frame_for_card(Frame { card, flags, to: ability.to.map_or(NO_ZONE, |zone| zone as u8), ..frame }, cost)?;
        self.call(&self.battle.face(card).program, frame)
    }

    #[inline]
    fn frame_for_card(&self, frame: Frame, cost: i64) -> Flow<Frame> {
        let (stacks, source) = (cost + self.view().terms(&frame)?.extra_x, self.battle.face(frame.card).source);
        let pile = self.battle.pile(RESOLVING, frame.seat()) as u8;
        Ok(Frame { this: frame.card, stacks, amount: cost, source, pile, ..frame })
    }

    /// Another card plays the frame's card.
    pub(super) fn play_picked(&mut self, frame: &Frame) -> Flow {
        let Some(found) = self.view().find(frame.card, frame.pile) else { return Ok(()) };
        let (seat, card) = (frame.seat(), self.lift(found)?);
        self.state.piles.push(self.battle.pile(RESOLVING, seat), card);
        let flags = Flags::PLAYED.with(Flags::AUTOMATIC);
        self.play_for_free(&Frame { card, flags, to: frame.to, ..Frame::of(seat, seat, seat) })
    }

    pub(super) fn play_again(&mut self, frame: &Frame) -> Flow {
        let flags = Flags::PLAYED.with(Flags::AUTOMATIC).with(Flags::REPEATED);
        // In a trigger, the event's amount is what was paid for the card.
        let (seat, amount) = (frame.seat(), if frame.flags.has(Flags::IN_TRIGGER) { frame.amount } else { 0 });
        let again = Frame { card: frame.card, amount, aim: frame.aim, flags, ..Frame::of(seat, seat, seat) };
        let flow = if self.battle.traits.settles { self.settle() } else { Ok(()) };
        self.or_later(flow, || (Work::Play, again))?;
        self.play_for_free(&again)
    }

    /// A card that has no target, or is not allowed, does nothing and is put away.
    pub(super) fn play_for_free(&mut self, frame: &Frame) -> Flow {
        let (view, face, is_repeated) = (self.view(), self.battle.face(frame.card), frame.flags.has(Flags::REPEATED));
        let frame = &Frame { this: frame.card, ..frame.at(self.state.first_foe(frame.seat())) };
        let cost = if is_repeated {
            Some(frame.amount)
        } else {
            view.cost(frame)?.map(|all| all * i64::from(face.cost.is_none()))
        };
        let mut targets = view.aims_of_card(frame)?;
        if is_repeated && bit(frame.aim.into()) != 0 && !matches!(face.aim, Aim::Nothing) {
            targets = targets.map(|targets| targets & bit(frame.aim.into())).filter(|targets| *targets != 0);
        }
        let Some((cost, targets)) = cost.zip(targets) else {
            return self.run(self.battle.phases.put_away, *frame);
        };
        let target = self.random_unit(self.still_standing(targets), frame);
        self.see(Happening::Played { seat: frame.seat(), card: frame.card, target, is_automatic: true });
        self.call_nested(&face.program, self.frame_for_card(frame.at(target), cost)?)
    }

    /// Takes the card being played out of the pile where such cards wait, unless it has left it.
    fn take_resolving(&mut self, frame: &Frame) -> Option<Card> {
        let pile = self.battle.pile(RESOLVING, frame.seat());
        let found = self.view().find_in(frame.card, pile as u8).filter(|_| !frame.flags.has(Flags::REPEATED))?;
        Some(self.state.piles.remove(pile, found.slot.into()))
    }

    pub(super) fn enter(&mut self, zone: usize, frame: &mut Frame) -> Flow {
        let Some(card) = self.take_resolving(frame) else { return Ok(()) };
        let zone = self.make_room(zone, frame.seat()).unwrap_or(GONE);
        let placed = self.place(card, zone, Spot::Top, frame)?;
        (frame.card, frame.this, frame.pile) = (placed.card, placed.card, placed.pile);
        frame.me = if placed.card.is_unit() { placed.card.unit } else { frame.me };
        Ok(())
    }

    pub(super) fn exhaust_if_due(&mut self, frame: &Frame) -> Flow {
        let (pile, vanishes) =
            (self.battle.pile(RESOLVING, frame.seat()), self.battle.face(frame.card).after_play == GONE);
        if frame.flags.has(Flags::REPEATED) || self.view().find_in(frame.card, pile as u8).is_none() {
            return Ok(());
        }
        let is_told_to =
            || Ok::<_, super::Stop>(usize::from(frame.to) == EXHAUST || self.view().terms(frame)?.exhausts);
        if frame.flags.has(Flags::EXHAUSTS) || !vanishes && is_told_to()? {
            return self.do_to_card(DeedKind::Exhaust, EXHAUST, &Frame { pile: pile as u8, ..*frame });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn stow(&mut self, frame: &Frame) {
        let Some(card) = self.take_resolving(frame) else { return };
        let usual = self.battle.face(card).after_play;
        let is_sent = frame.to != NO_ZONE && usize::from(frame.to) != EXHAUST && usual != GONE;
        self.state.piles.push(self.battle.pile(if is_sent { frame.to.into() } else { usual }, frame.seat()), card);
    }
}
