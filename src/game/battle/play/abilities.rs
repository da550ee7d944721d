//! Using an ability, and the life of a card from being played to being put away.

use super::{Flow, Happening, Play, Stop};
use crate::game::battle::pieces::{Card, EXHAUST, GONE, HAND, NO_ZONE, PLAY, RESOLVING, bit};
use crate::game::battle::rules::{Aim, Plain, Program};
use crate::game::battle::spec::Spot;
use crate::game::battle::state::{ChangeKind, Flags, Frame, Work};

impl<'a> Play<'a> {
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
        if ability == PLAY && battle.traits.plays_from_hand {
            let hand = battle.pile(HAND, seat);
            let card = self.state.piles.get(hand)[slot];
            let face = battle.face(card);
            if let Some(price) = self.view().simple_price(card, self.view().in_force(face.modifiers)) {
                self.state.piles.remove(hand, slot);
                self.state.numbers.spend(seat, battle.abilities[PLAY].currency, price);
                self.state.seats[seat].played += 1;
                return self.play_as_printed(card, price, slot, target);
            }
        }
        self.use_apart(ability, slot, target)
    }

    #[inline(never)]
    fn use_apart(&mut self, ability: usize, slot: usize, target: usize) -> Flow {
        self.use_ability(&mut self.view().frame_for_use(ability, slot, target))
    }

    /// For a card that has been paid for and has left the hand, and that nothing modifies.
    #[inline(always)]
    fn play_as_printed(&mut self, card: Card, price: i64, slot: usize, target: usize) -> Flow {
        let (battle, face, seat) = (self.battle, self.battle.face(card), self.state.now.deciding);
        let played = Happening::Played { seat, card, target, is_automatic: false };
        if let Some(plain) = &face.program.plain
            && self.state.is_a_plain_play(seat, target)
        {
            self.see(played);
            let flow = self.run_plain(plain, card, face.source, seat, target);
            self.state.piles.push(battle.pile(face.after_play, seat), card);
            return flow;
        }
        let pile = battle.pile(RESOLVING, seat);
        self.state.piles.push(pile, card);
        self.see(played);
        let frame = &mut Frame {
            card,
            this: card,
            stacks: price,
            amount: price,
            pile: pile as u8,
            slot: slot as u16,
            source: face.source,
            flags: Flags::PLAYED,
            ..Frame::of(seat, target, seat)
        };
        self.call(&face.program, frame)
    }

    /// Nothing may be listening for what happens to the two units.
    #[inline(always)]
    pub(super) fn run_plain(&mut self, plain: &Plain, card: Card, source: u16, me: usize, target: usize) -> Flow {
        let by = || Frame { source, ..Frame::of(me, target, me) };
        if let (Some(base), true) = (plain.block, plain.blocks_first) {
            self.add_block(me, self.view().block_gain(base, card, me)?, source)?;
        }
        if let (Some(base), true) = (plain.damage, self.state.reaches(me, target)) {
            let damage = self.view().attack_damage(base, card, me, target)?;
            let blocked = self.absorb(target, damage);
            self.lose_hp(target, damage - blocked, blocked, &by());
            if self.state.units[target].hp == 0 {
                self.succumb(&by())?;
            }
        }
        if let (Some(base), false) = (plain.block, plain.blocks_first) {
            self.add_block(me, self.view().block_gain(base, card, me)?, source)?;
        }
        match plain.status.map(|(number, change, is_aimed)| (number, change, if is_aimed { target } else { me })) {
            Some((number, change, unit)) if self.state.reaches(me, unit) => {
                self.add_to_number(unit, number, change, &by())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn use_ability(&mut self, frame: &mut Frame) -> Flow {
        let (index, seat) = (usize::from(frame.ability), frame.seat());
        let ability = &self.battle.abilities[index];
        let cost = if ability.body.is_none() { self.view().cost(frame)?.unwrap_or(0) } else { 0 };
        for (number, amount) in &ability.pay {
            let left = self.view().number(seat, *number) - self.view().amount(amount, frame)?;
            self.write_number(seat, *number, left);
        }
        self.state.numbers.spend(seat, ability.currency, cost);
        if let Some((at, _)) = ability.per_turn {
            self.write_number(frame.me(), at, self.view().number(frame.me(), at) + 1);
        }
        let used = Happening::Used { ability: index, unit: frame.me(), card: frame.card, target: frame.target() };
        if let Some((program, _)) = &ability.body {
            self.see(used);
            (frame.source, frame.flags) = (ability.source, Flags::NONE);
            return self.call(program, frame);
        }
        let Some(found) = self.view().find(frame.candidate()) else { return Ok(()) };
        let card = self.lift(found)?;
        self.state.piles.push(self.battle.pile(RESOLVING, seat), card);
        self.state.seats[seat].played += i64::from(index == PLAY);
        self.see(if index == PLAY {
            Happening::Played { seat, card, target: frame.target(), is_automatic: false }
        } else {
            used
        });
        (frame.card, frame.flags) = (card, if index == PLAY { Flags::PLAYED } else { Flags::NONE });
        frame.to = ability.to.map_or(NO_ZONE, |zone| zone as u8);
        let program = self.hand_to_card(frame, cost)?;
        self.call(program, frame)
    }

    /// Makes the frame its card's own, and gives that card's program.
    #[inline(always)]
    fn hand_to_card(&self, frame: &mut Frame, cost: i64) -> Flow<&'a Program> {
        let (battle, face) = (self.battle, self.battle.face(frame.card));
        frame.stacks = cost + self.view().terms(battle.modifiers_of.x, frame)?.extra_x;
        (frame.this, frame.amount, frame.source) = (frame.card, cost, face.source);
        frame.pile = battle.pile(RESOLVING, frame.seat()) as u8;
        Ok(&face.program)
    }

    /// Another card plays the frame's card.
    pub(super) fn play_picked(&mut self, frame: &Frame) -> Flow {
        let Some(found) = self.view().find(frame.candidate()) else { return Ok(()) };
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
        let flow = if self.battle.traits.settles { self.settle().map(drop) } else { Ok(()) };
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
            return self.run(self.battle.phases.put_away, &mut { *frame });
        };
        let target = self.random_unit(self.still_standing(targets), frame);
        self.see(Happening::Played { seat: frame.seat(), card: frame.card, target, is_automatic: true });
        let frame = &mut frame.at(target);
        let program = self.hand_to_card(frame, cost)?;
        self.call_nested(program, frame)
    }

    /// Takes the card being played out of the pile where such cards wait, unless it has left it.
    #[inline(always)]
    fn take_resolving(&mut self, frame: &Frame) -> Option<Card> {
        let pile = self.battle.pile(RESOLVING, frame.seat());
        if frame.flags.has(Flags::REPEATED) { None } else { self.state.piles.remove_card(pile, frame.card.id) }
    }

    pub(super) fn enter(&mut self, zone: usize, frame: &mut Frame) -> Flow {
        let Some(card) = self.take_resolving(frame) else { return Ok(()) };
        let zone = self.make_room(zone, frame.seat()).unwrap_or(GONE);
        let placed = self.place(card, zone, Spot::Top, frame)?;
        (frame.card, frame.this, frame.pile) = (placed.card, placed.card, placed.pile);
        frame.me = if placed.card.is_unit() { placed.card.unit } else { frame.me };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn is_due_to_exhaust(&self, frame: &Frame) -> Flow<bool> {
        let (face, modifiers) = (self.battle.face(frame.card), self.battle.modifiers_of.exhaust);
        let is_modified =
            || Ok::<_, Stop>(face.modifiers & modifiers != 0 && self.view().terms(modifiers, frame)?.exhausts);
        let is_due = frame.flags.has(Flags::EXHAUSTS)
            || face.after_play != GONE && (usize::from(frame.to) == EXHAUST || is_modified()?);
        Ok(is_due && !frame.flags.has(Flags::REPEATED))
    }

    #[inline(never)]
    pub(super) fn exhaust_resolving(&mut self, frame: &Frame) -> Flow {
        let frame = &Frame { pile: self.battle.pile(RESOLVING, frame.seat()) as u8, slot: 0, ..*frame };
        let is_there = self.view().find_in_pile(frame.candidate()).is_some();
        if is_there { self.do_to_card(ChangeKind::Exhaust, EXHAUST, frame) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn stow(&mut self, frame: &Frame) {
        let Some(card) = self.take_resolving(frame) else { return };
        let usual = self.battle.face(card).after_play;
        let is_sent = frame.to != NO_ZONE && usize::from(frame.to) != EXHAUST && usual != GONE;
        self.state.piles.push(self.battle.pile(if is_sent { frame.to.into() } else { usual }, frame.seat()), card);
    }
}
