//! Making an experimenter's changes.

use super::{Flow, Play};
use crate::game::battle::pieces::Card;
use crate::game::battle::state::{Change, Choice, Ending, Tamper};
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

    /// Goes on from a run's `Interlude::Fight` to the end of that fight, as if it had been won with this much HP left.
    /// It is opened and closed, so that what counts fights counts this one. `spends` says whether each keepsake was used up.
    pub fn skip_fight(&mut self, hp_left: i64, mut spends: impl FnMut() -> bool) -> Result<()> {
        let (battle, before) = (self.battle, self.view().health(0).0.max(1));
        let heroes: Vec<i64> = self.state.units.iter().map(|hero| hero.hp).collect();
        self.apply(Choice::Pass)?;
        if !self.state.is_over() && !self.state.now.run.is_between_fights {
            let won = self.finish(Ending::Winners(1));
            self.advance(Err(won), self.state.tasks.len())?;
        }
        for (hero, hp) in self.state.units.iter_mut().zip(heroes).filter(|(hero, _)| hero.hp > 0) {
            hero.hp = (hp.saturating_mul(hp_left) / before).clamp(1, hero.max_hp.max(1));
        }
        for pile in battle.keepsake_piles() {
            for slot in (0..self.state.piles.len(pile)).rev().filter(|_| spends()) {
                self.state.piles.remove(pile, slot);
            }
        }
        self.refresh_listeners();
        Ok(())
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
