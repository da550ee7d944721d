//! Drawing from pools, and taking what is on offer.

use super::{Flow, Happening, Play};
use crate::game::battle::pieces::{Offered, Pc, Tally};
use crate::game::battle::rules::{Goods, MAX_DRAWS, Offer, running_totals};
use crate::game::battle::state::{ChangeKind, Ending, Frame, Picking, Work};
use crate::game::battle::view::{all_hold, allows};
use crate::source::Result;

impl Play<'_> {
    pub(super) fn start_offer(&mut self, op: Pc, offer: &Offer, frame: &Frame) -> Flow {
        let start = self.state.offers.len();
        for (entries, count) in &offer.draws {
            let count = self.roll(count, frame)?;
            if count > MAX_DRAWS {
                return Err(self.finish(Ending::Endless));
            }
            for _ in 0..count {
                self.spend_step()?;
                let mut open = self.open_entries(entries.clone(), start, frame)?;
                // A pool that has nothing left at all starts afresh.
                if open.is_empty() && self.open_entries(entries.clone(), usize::MAX, frame)?.is_empty() {
                    self.state.spent.retain(|entry| !entries.contains(&usize::from(*entry)));
                    open = self.open_entries(entries.clone(), start, frame)?;
                }
                if open.is_empty() {
                    break;
                }
                self.draw_from(&open, offer, start, frame)?;
            }
        }
        let due = self.roll(&offer.take, frame)?;
        self.browse(Picking { op, start: start as u32, due }, frame)
    }

    /// Each entry that can be drawn, with its odds. What is on offer from `start` cannot be drawn again.
    fn open_entries(
        &self,
        entries: std::ops::Range<usize>,
        start: usize,
        frame: &Frame,
    ) -> Result<Vec<(u16, (i64, i64))>> {
        let mut open = Vec::new();
        for (index, entry) in (entries.start as u16..).zip(&self.battle.pool_entries[entries]) {
            if self.state.spent.contains(&index) || !allows(&entry.condition, self.view(), frame)? {
                continue;
            }
            let odds = self.view().ratio(&entry.odds, frame)?;
            if odds.0 > 0 && !self.open_items(index, start, frame)?.is_empty() {
                open.push((index, odds));
            }
        }
        Ok(open)
    }

    fn open_items(&self, entry: u16, start: usize, frame: &Frame) -> Result<Vec<Offered>> {
        let (view, drawn) = (self.view(), self.state.offers.get(start..).unwrap_or_default());
        let (battle, offered) = (self.battle, |item: u16| Offered { entry, item, price: 0 });
        let mut open = Vec::new();
        match &battle.entry(offered(0)).goods {
            Goods::Nothing => open.extend(drawn.iter().all(|other| other.entry != entry).then_some(offered(0))),
            Goods::Status(numbers) => {
                let is_drawn = |number: usize| drawn.iter().any(|other| battle.offered_status(*other) == Some(number));
                let is_new = |number: usize| view.number(frame.me(), number) == 0 && !is_drawn(number);
                open.extend(numbers.iter().copied().filter(|number| is_new((*number).into())).map(offered));
            }
            Goods::Card { kinds, conditions, .. } => {
                for &kind in kinds {
                    let is_new = drawn.iter().all(|other| battle.offered_card(*other) != Some(kind));
                    if is_new && all_hold(conditions, view, &view.frame_about(offered(kind), frame))? {
                        open.push(offered(kind));
                    }
                }
            }
        }
        Ok(open)
    }

    fn draw_from(&mut self, open: &[(u16, (i64, i64))], offer: &Offer, start: usize, frame: &Frame) -> Flow {
        let (odds, mut totals): (Vec<_>, _) = (open.iter().map(|(_, odds)| *odds).collect(), vec![0; open.len()]);
        running_totals(&odds, &mut totals, &self.battle.pool_entries[usize::from(open[0].0)].place)?;
        let items = open[self.chance.weighted(self.stream(frame), &totals)].0;
        let items = self.open_items(items, start, frame)?;
        let mut offered = items[self.chance.below(self.stream(frame), items.len() as u64) as usize];
        let entry = self.battle.entry(offered);
        if offer.currency.is_some() {
            offered.price = self.roll(&entry.price, &self.view().frame_about(offered, frame))?.max(0);
        }
        self.state.offers.push(offered);
        self.see(Happening::Offered { seat: frame.seat(), offered, is_roll: offer.is_roll });
        for (number, amount) in &entry.when_drawn {
            let (value, range) = (self.roll(amount, frame)?, &self.battle.numbers[*number].range);
            self.write_number(frame.me(), *number, value.clamp(*range.start(), *range.end()));
        }
        Ok(())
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
        self.state.spent.extend(entry.is_once.then_some(offered.entry));
        let flow = self.receive(offered, Frame { source: entry.source, ..*frame });
        self.or_later(flow, || (Work::Browse(rest), *frame))?;
        self.browse(rest, frame)
    }

    fn receive(&mut self, offered: Offered, mut frame: Frame) -> Flow {
        let flow = match self.battle.entry(offered).goods {
            Goods::Nothing => Ok(()),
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
