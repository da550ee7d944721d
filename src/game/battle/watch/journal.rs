//! A game's log, with who may read each line.

use super::entry::Entry;
use super::replay::Log;
use crate::game::battle::observe::{Sight, Viewer};
use crate::game::battle::pieces::HAND;
use crate::game::battle::play::{Happening, Watcher};
use crate::game::battle::view::View;

/// Each entry has a bit for each player who saw it happen.
#[derive(Default)]
pub struct Journal(Vec<(Entry, u32)>);

fn is_seen_by(view: View, player: usize, happening: Happening) -> bool {
    let (battle, viewer) = (view.battle, Viewer { player, sight: Sight::Own });
    let is_own = |seat: usize| battle.seats.get(seat).is_some_and(|seat| seat.player == player);
    match happening {
        Happening::Arranged => false,
        Happening::Drew { seat, card } => view.is_seen(viewer, battle.pile(HAND, seat), card),
        Happening::Moved { seat, card, zone } | Happening::Created { seat, card, zone } => {
            view.is_seen(viewer, battle.pile(zone, seat), card)
        }
        Happening::Transformed { card, .. } if card.is_unit() => true,
        // A trigger may name a card that works from the hand.
        Happening::Triggered { unit, source, card } if card.is_card() && battle.face(card).source == source => {
            card.is_unit() || is_own(unit)
        }
        Happening::Turn(seat)
        | Happening::Looked { seat, .. }
        | Happening::Repriced { seat, .. }
        | Happening::Transformed { seat, .. }
        | Happening::Offered { seat, .. }
        | Happening::Took { seat, .. } => is_own(seat),
        Happening::Shows(unit) | Happening::Blocked { unit, .. } => !view.is_kept_from(viewer, unit),
        _ => true,
    }
}

impl Watcher for Journal {
    fn see(&mut self, view: View, happening: Happening) {
        let mut log = Log::default();
        log.see(view, happening);
        let witnesses = (0..view.battle.players).filter(|player| is_seen_by(view, *player, happening));
        let witnesses = witnesses.fold(!0 << view.battle.players, |all, player| all | 1 << player);
        self.0.extend(log.0.into_iter().filter(|entry| entry.event != "table").map(|entry| (entry, witnesses)));
    }
}

impl Journal {
    pub fn seen_by(&self, viewer: Viewer) -> impl DoubleEndedIterator<Item = &Entry> {
        let needed = match viewer.sight {
            Sight::Public => !0,
            Sight::Own => 1 << viewer.player,
            Sight::All => 0,
        };
        self.0.iter().filter(move |(_, witnesses)| witnesses & needed == needed).map(|(entry, _)| entry)
    }
}
