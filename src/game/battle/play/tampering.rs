//! Making an experimenter's changes.

use super::{Flow, Play};
use crate::game::battle::pieces::Card;
use crate::game::battle::state::{Change, Tamper};
use crate::game::hash;
use crate::source::Result;

impl Play<'_> {
    /// Goes on from a run's `Interlude`, with these changes and a stack of any status that the first hero lacks.
    pub fn tamper(&mut self, changes: &[Change], status: Option<usize>) -> Result<()> {
        let (waiting, frame) = (self.state.tasks.len(), self.view().frame_of(0));
        let lacked = status.filter(|status| self.view().number(0, *status) == 0);
        let flow =
            self.make_changes(changes).and_then(|()| lacked.map_or(Ok(()), |status| self.give(0, status, 1, &frame)));
        self.advance(flow, waiting)
    }

    #[cold]
    pub(super) fn make_changes(&mut self, changes: &[Change]) -> Flow {
        let luck = hash(self.chance.seed().unwrap_or(0), self.state.now.fight as u64);
        for (nth, &Change { seat, zone, edit }) in (0..).zip(changes) {
            let pile = self.battle.pile(zone, seat);
            let cards = self.state.piles.get(pile);
            let copy = |kind: u16| cards.iter().filter(|card| card.kind == kind).count() as u16;
            match edit {
                Tamper::Add(kind) if cards.len() < self.battle.zones[zone].limit => {
                    let slot = (hash(luck, nth) % (cards.len() as u64 + 1)) as usize;
                    let card = Card { kind, copy: copy(kind), id: self.new_id(kind)?, ..Card::NONE };
                    self.state.piles.insert(pile, slot, card);
                }
                Tamper::Swap(slot, kind) if slot < cards.len() => {
                    let card = Card { kind, copy: copy(kind), ..cards[slot] };
                    self.state.piles.get_mut(pile)[slot] = card;
                    self.wake_card(kind);
                }
                Tamper::Remove(kind) => {
                    while let Some(slot) = self.state.piles.get(pile).iter().position(|card| card.kind == kind) {
                        self.state.piles.remove(pile, slot);
                    }
                }
                Tamper::Empty => self.state.piles.truncate(pile, 0),
                Tamper::Add(_) | Tamper::Swap(..) => {}
            }
        }
        Ok(())
    }
}
