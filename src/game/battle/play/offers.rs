//! Drawing from pools, and taking what is on offer.

use std::ops::Range;

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{Offered, Pc, Tally};
use crate::game::battle::rules::{Goods, MAX_DRAWS, Offer, running_totals};
use crate::game::battle::state::{ChangeKind, Ending, Frame, Interlude, Picking, Work};
use crate::game::battle::view::View;

impl Play<'_> {
    pub(super) fn start_offer(&mut self, op: Pc, offer: &Offer, frame: &Frame) -> Flow {
        let start = self.state.offers.len();
        if offer.is_on_map {
            self.offer_rooms(offer, frame);
        }
        for (entries, count) in &offer.draws {
            let count = self.roll(count, frame)?;
            if count > MAX_DRAWS {
                return Err(self.finish(Ending::Endless));
            }
            for _ in 0..count {
                self.spend_step()?;
                // A pool that has nothing left at all starts afresh.
                let is_its_own = |entry: &u16| entries.contains(&usize::from(*entry));
                if self.state.spent.iter().any(is_its_own)
                    && self.view().open_entries(entries, &[], frame).next().transpose()?.is_none()
                {
                    self.state.spent.retain(|entry| !is_its_own(entry));
                }
                let Some(offered) = self.draw_from(entries, offer.currency.is_some(), start, frame)? else { break };
                self.state.offers.push(offered);
                self.see(Happening::Offered { seat: frame.seat(), offered, is_roll: offer.is_roll });
            }
        }
        let due = self.roll(&offer.take, frame)?;
        self.browse(Picking { op, start: start as u32, due }, frame)
    }

    /// What is on offer from `start` cannot be drawn again.
    fn draw_from(
        &mut self,
        entries: &Range<usize>,
        is_priced: bool,
        start: usize,
        frame: &Frame,
    ) -> Flow<Option<Offered>> {
        let (battle, stream) = (self.battle, self.stream(frame));
        let (view, drawn) = (View { battle, state: self.state }, &self.state.offers[start..]);
        let mut open = Vec::with_capacity(entries.len());
        for entry in view.open_entries(entries, drawn, frame) {
            open.push(entry?);
        }
        let Some((first, _)) = open.first() else { return Ok(None) };
        let mut totals = vec![0; open.len()];
        running_totals(
            open.iter().map(|(_, odds)| *odds),
            &mut totals,
            &battle.pool_entries[usize::from(*first)].place,
        )?;
        let (index, _) = open[self.chance.weighted(stream, &totals)];
        let entry = &battle.pool_entries[usize::from(index)];
        let mut offered = if let Goods::Pool(inner) = &entry.goods {
            let offered = Offered { entry: index, item: 0, price: 0 };
            self.see(Happening::Offered { seat: frame.seat(), offered, is_roll: true });
            self.draw_from(inner, is_priced && entry.price.is_none(), start, frame)?.unwrap_or(offered)
        } else {
            let item = view.pick_item(index, drawn, frame, |count| self.chance.below(stream, count as u64) as usize)?;
            Offered { entry: index, item, price: 0 }
        };
        if let Some(price) = entry.price.as_ref().filter(|_| is_priced) {
            offered.price = self.roll(price, &self.view().frame_about(offered, frame))?.max(0);
        }
        for (number, amount) in &entry.when_drawn {
            let (value, range) = (self.roll(amount, frame)?, &battle.numbers[*number].range);
            self.write_number(frame.me(), *number, value.clamp(*range.start(), *range.end()));
        }
        Ok(Some(offered))
    }

    /// Asks what to take next, unless there is no choice.
    pub(super) fn browse(&mut self, picking: Picking, frame: &Frame) -> Flow {
        let mut legal = (0, 0);
        if picking.due > 0 && self.can_act(frame) {
            self.view().affordable(picking, frame, |slot| legal = (legal.0 + 1, slot))?;
        }
        match legal {
            (0, _) => self.take_offered(picking, None, frame),
            (1, only) if !self.battle.offer(picking.op).may_skip => self.take_offered(picking, Some(only), frame),
            _ => self.ask(Work::Offer(picking), frame),
        }
    }

    /// With no slot, the offer is over.
    pub(super) fn take_offered(&mut self, picking: Picking, slot: Option<usize>, frame: &Frame) -> Flow {
        let (start, offer) = (picking.start as usize, self.battle.offer(picking.op));
        let Some(offered) = slot.map(|slot| self.state.offers.remove(start + slot)) else {
            self.state.offers.truncate(start);
            return Ok(());
        };
        if picking.due == 1 {
            self.state.offers.truncate(start);
        }
        self.see(Happening::Took { seat: frame.seat(), offered, is_roll: offer.is_roll });
        self.tally(frame, Tally::Picked, 1);
        if let Some(currency) = offer.currency {
            self.set_number(frame.seat(), currency, self.view().number(frame.seat(), currency) - offered.price, frame);
        }
        let (entry, rest) = (self.battle.entry(offered), Picking { due: picking.due - 1, ..picking });
        self.state.spent.extend(entry.is_remembered.then_some(offered.entry));
        if offer.is_on_map {
            self.state.now.run.exits = offered.item as u8;
        }
        let flow = self.receive(offered, offer.is_on_map, Frame { source: entry.source, ..*frame });
        self.or_later(flow, || (Work::Browse(rest), *frame))?;
        self.browse(rest, frame)
    }

    fn receive(&mut self, offered: Offered, is_room: bool, mut frame: Frame) -> Flow {
        let flow = match self.battle.entry(offered).goods {
            Goods::Nothing if is_room => self.pause(Interlude::Room(offered.entry), &frame),
            Goods::Nothing | Goods::Pool(_) => Ok(()),
            Goods::Status(_) => self.give(frame.me(), offered.item.into(), 1, &frame),
            Goods::Card { zone, .. } => {
                frame.card = self.mint(offered.item, frame.seat())?;
                self.do_to_card(ChangeKind::Create(self.battle.zones[zone].usual_spot()), zone, &frame)
            }
        };
        self.or_later(flow, || (Work::Enact(offered.entry), frame))?;
        self.enact(offered.entry, &mut frame)
    }

    /// Runs the action of an entry that has been taken.
    pub(super) fn enact(&mut self, entry: u16, frame: &mut Frame) -> Flow {
        self.call_nested(&self.battle.pool_entries[usize::from(entry)].program, frame)
    }
}
