//! An act's map: its paths, its rooms, and the steps from floor to floor.

use std::ops::Range;

use super::{Happening, Play};
use crate::game::Source;
use crate::game::battle::pieces::{Offered, each_bit};
use crate::game::battle::rules::{MapPlan, Offer};
use crate::game::battle::state::{Frame, MapFloor};
use crate::game::battle::view::allows;
use crate::source::Result;

/// A pool's entries in their shares of its rooms, shuffled.
struct Bag {
    pool: Range<usize>,
    entries: Vec<u16>,
    /// It fills a room that nothing in the bag fits.
    commonest: u16,
}

fn columns_with_rooms(floor: &MapFloor) -> impl Iterator<Item = usize> {
    (0..floor.len()).filter(|column| floor[*column].exits != 0)
}

impl Play<'_> {
    pub(super) fn lay_map(&mut self, plan: &MapPlan, frame: &Frame) -> Result<()> {
        self.next_scene();
        let mut map = vec![MapFloor::default(); plan.floors.len()];
        self.lay_paths(plan, &mut map);
        let (mut bags, own_floor) = (Vec::<Bag>::new(), self.state.now.run.floor);
        for (row, (floor, pool)) in plan.floors.iter().enumerate() {
            // A room's `if` is about the floor where it stands.
            self.state.now.run.floor = *floor;
            if bags.iter().all(|bag| bag.pool != *pool) {
                let floors = plan.floors.iter().zip(&map).filter(|((_, other), _)| other == pool);
                bags.push(self.fill_bag(
                    pool,
                    floors.flat_map(|(_, floor)| columns_with_rooms(floor)).count(),
                    frame,
                )?);
            }
            let below = row.checked_sub(1).map_or_else(MapFloor::default, |below| map[below]);
            for bag in bags.iter_mut().filter(|bag| bag.pool == *pool) {
                self.fill_floor(&mut map[row], &below, bag, frame)?;
            }
        }
        map.reverse();
        (self.state.map, self.state.now.run.floor, self.state.now.run.exits) = (map, own_floor, u8::MAX);
        Ok(())
    }

    fn pick_below(&mut self, bound: usize) -> usize {
        self.chance.below(Source::Effects, bound as u64) as usize
    }

    fn lay_paths(&mut self, plan: &MapPlan, map: &mut [MapFloor]) {
        let first = self.pick_below(plan.width);
        for path in 0..plan.paths {
            // The second starts apart from the first, so that there is a choice.
            let mut column = match path {
                0 => first,
                1 if plan.width > 1 => (first + 1 + self.pick_below(plan.width - 1)) % plan.width,
                _ => self.pick_below(plan.width),
            };
            for floor in &mut *map {
                let (left, right) = (column.saturating_sub(1), (column + 1).min(plan.width - 1));
                let next = left + self.pick_below(right - left + 1);
                let would_cross = next != column && floor[next].exits >> column & 1 == 1;
                let next = if would_cross { column } else { next };
                floor[column].exits |= 1 << next;
                column = next;
            }
        }
    }

    fn fill_bag(&mut self, pool: &Range<usize>, rooms: usize, frame: &Frame) -> Result<Bag> {
        let share = |index: usize| {
            let (top, bottom) = self.view().ratio(&self.battle.pool_entries[index].odds, frame)?;
            Ok((index as u16, top.max(0) as f64 / bottom as f64))
        };
        let mut shares: Vec<(u16, f64)> = pool.clone().map(share).collect::<Result<_>>()?;
        shares.sort_by(|one, other| other.1.total_cmp(&one.1));
        let (total, commonest) = (shares.iter().map(|(_, share)| share).sum::<f64>(), shares[0].0);
        let copies = |&(entry, share): &(u16, f64)| vec![entry; (rooms as f64 * share / total).round() as usize];
        let mut entries = Vec::from_iter(shares[1..].iter().flat_map(copies));
        entries.resize(entries.len().max(rooms), commonest);
        for last in (1..entries.len()).rev() {
            entries.swap(last, self.pick_below(last + 1));
        }
        Ok(Bag { pool: pool.clone(), entries, commonest })
    }

    /// Each room takes the first in the bag that fits. The rooms of one fork differ.
    fn fill_floor(&self, floor: &mut MapFloor, below: &MapFloor, bag: &mut Bag, frame: &Frame) -> Result<()> {
        for column in Vec::from_iter(columns_with_rooms(floor)) {
            let ways_in = || below.iter().filter(|room| room.exits >> column & 1 == 1);
            let rivals = ways_in().fold(0, |columns, room| columns | u32::from(room.exits)) & ((1 << column) - 1);
            let mut fitting = None;
            for (nth, &index) in bag.entries.iter().enumerate() {
                let entry = &self.battle.pool_entries[usize::from(index)];
                let is_too_close = entry.gap > 0 && ways_in().any(|room| room.entry == index)
                    || each_bit(rivals).any(|rival| floor[rival].entry == index);
                if !is_too_close && allows(&entry.condition, self.view(), frame)? {
                    fitting = Some(nth);
                    break;
                }
            }
            floor[column].entry = fitting.map_or(bag.commonest, |nth| bag.entries.remove(nth));
        }
        Ok(())
    }

    pub(super) fn offer_rooms(&mut self, offer: &Offer, frame: &Frame) {
        let floor = self.state.map.pop().unwrap_or_default();
        let can_jump = offer.currency.is_some_and(|number| self.view().number(frame.seat(), number) > 0);
        for column in columns_with_rooms(&floor) {
            let (room, is_on_path) = (floor[column], self.state.now.run.exits >> column & 1 == 1);
            if is_on_path || can_jump {
                let offered = Offered { entry: room.entry, item: room.exits.into(), price: (!is_on_path).into() };
                self.state.offers.push(offered);
                self.see(Happening::Offered { seat: frame.seat(), offered, is_roll: false });
            }
        }
    }
}
