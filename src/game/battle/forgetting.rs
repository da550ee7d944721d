//! What a solver may wipe from a game between players, because no rule can read it. Positions that differ only there are then one.

use crate::game::battle::pieces::Quantity;
use crate::game::battle::rules::{Battle, Effect, Op, Profile, Reach};
use crate::game::battle::state::State;

/// The first round has rules of its own, and the rest are alike.
const ANY_LATER_ROUND: i64 = 2;
/// A trigger on one of these runs only in its holder's turn.
const OWN_TURN_EVENTS: [&str; 2] = ["turn_start", "turn_end"];

pub struct Forgetting {
    forgets_rounds: bool,
    /// The numbers that a player has left from their last turn, and that the next will reset before anything reads them.
    stale: Vec<usize>,
}

impl Battle {
    /// Whether nothing but its owner's own turn can read or change a number.
    fn is_private(&self, number: usize) -> bool {
        let id = self.number_id(number);
        let is_read_out_of_turn = |profile: &Profile| {
            let is_always_heard = profile.listens_for.iter().any(|event| !OWN_TURN_EVENTS.contains(&event.as_str()));
            profile.reads.contains(id) && (is_always_heard || !profile.modifies.is_empty())
        };
        let reaches_another = |op: &Op| match op {
            Op::Pick(picker) => picker.acts,
            Op::Affect(Effect::Gain(Quantity::Number(at), _) | Effect::Set(Quantity::Number(at), _), reach) => {
                *at == number && !matches!(reach, Reach::Oneself | Reach::Player)
            }
            _ => false,
        };
        let mut endings = self.settings.score.iter().chain(&self.settings.lost_if).chain(&self.settings.payoff);
        !self.traits.reads_others_numbers
            && self.names.spec.phases.is_empty()
            && !self.listeners.iter().any(|listeners| listeners.is_wide)
            && !self.profiles.iter().any(is_read_out_of_turn)
            && !self.ops.iter().any(reaches_another)
            && !endings.any(|code| self.names.read_by(code).iter().any(|word| word == id))
    }

    /// The name of a zone with a card that one of two players sees and the other does not.
    pub fn zone_with_a_secret(&self, state: &State) -> Option<&str> {
        let unseen = |player, pile| self.hidden_slots(state, player, pile).len();
        let pile = (0..self.unshuffled.count()).find(|pile| unseen(0, *pile) != unseen(1, *pile))?;
        Some(&self.zones[self.whereabouts(pile).1].id)
    }
}

impl Forgetting {
    pub fn of(battle: &Battle) -> Forgetting {
        let are_reset_plainly = battle.renewed.iter().all(|(_, amount)| amount.fixed().is_some());
        let renewed = battle.renewed.iter().map(|(number, _)| *number);
        Forgetting {
            forgets_rounds: !battle.traits.reads_turn && !battle.traits.tallies_matter,
            stale: renewed.filter(|number| are_reset_plainly && battle.is_private(*number)).collect(),
        }
    }

    pub fn wipe(&self, battle: &Battle, state: &mut State) {
        if self.forgets_rounds {
            state.now.turn = state.now.turn.min(ANY_LATER_ROUND);
        }
        let Some(spender) = state.now.spender.map(usize::from) else { return };
        for seat in (0..battle.seats.len()).filter(|seat| *seat != spender) {
            self.stale.iter().for_each(|number| _ = state.numbers.set(seat, *number, 0));
        }
    }
}
