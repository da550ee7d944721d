//! Watching a fight, and telling it play by play.

use serde::Serialize;

use super::spec::PileName;
use super::state::NO_MOVE;
use super::{Card, View};

/// Something that has just happened.
#[derive(Clone, Copy, Debug)]
pub enum Sight {
    Appeared(usize),
    Shows(usize),
    Turn,
    Drew(Card),
    Reshuffled,
    Played { card: Card, target: usize },
    Acts(usize),
    Triggered { unit: usize, status: usize },
    Hurt { unit: usize, blocked: i64, lost: i64 },
    Healed { unit: usize, amount: i64 },
    Blocked { unit: usize, amount: i64 },
    Stacks { unit: usize, status: usize, change: i64 },
    Energy(i64),
    Moved { card: Card, to: PileName },
    Created { card: Card, to: PileName },
    Died(usize),
}

pub trait Watcher {
    fn see(&mut self, view: View, sight: Sight);
}

impl Watcher for () {
    #[inline(always)]
    fn see(&mut self, _: View, _: Sight) {}
}

/// One line of a replay.
#[derive(Debug, Default, Serialize)]
pub struct Entry {
    pub fight: usize,
    pub turn: i64,
    pub event: &'static str,
    /// Who it is about: 0 is the player, and the enemies count from 1.
    pub unit: usize,
    /// The id of the card, status, move or enemy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<i64>,
    pub text: String,
    /// In a match, every action that was legal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub legal: Vec<String>,
}

#[derive(Default)]
pub struct Log(pub Vec<Entry>);

fn pile_name(pile: PileName) -> &'static str {
    ["the hand", "the draw pile", "the discards", "the exhaust pile", "nowhere"][pile as usize]
}

impl Watcher for Log {
    fn see(&mut self, view: View, sight: Sight) {
        let View { battle, state } = view;
        let kind = |unit: usize| &battle.kinds[usize::from(state.units[unit].kind)];
        let who = |unit: usize| match unit {
            _ if battle.is_duel() => format!("{} ({})", kind(unit).name, ["first", "second"][unit]),
            0 => kind(unit).name.clone(),
            _ => format!("{} [{}]", kind(unit).name, unit - 1),
        };
        let face = |card: Card| &battle.cards[usize::from(card.kind)];
        let intent = |unit: usize| {
            Some(state.units[unit].intent)
                .filter(|&intent| intent != NO_MOVE)
                .map(|intent| &kind(unit).moves[usize::from(intent)].id)
        };
        let me = state.active;
        let (event, unit, id, amount, text) = match sight {
            Sight::Appeared(unit) => {
                let hp = state.units[unit].hp;
                ("appear", unit, Some(&kind(unit).id), Some(hp), format!("enters with {hp} HP"))
            }
            Sight::Shows(unit) => {
                let Some(id) = intent(unit) else { return };
                let damage = view.shown_damage(unit).ok().filter(|&damage| damage > 0);
                (
                    "show",
                    unit,
                    Some(id),
                    damage,
                    format!("shows {id}{}", damage.map_or(String::new(), |damage| format!(" for {damage}"))),
                )
            }
            Sight::Turn => {
                let text = format!("starts the turn with {} HP and {} energy", state.units[me].hp, state.side.energy);
                ("turn", me, None, Some(state.side.energy), text)
            }
            Sight::Drew(card) => ("draw", me, Some(&face(card).id), None, format!("draws {}", face(card).name)),
            Sight::Reshuffled => ("reshuffle", me, None, None, "reshuffles the discards".into()),
            Sight::Played { card, target } => {
                let aim = if face(card).aimed { format!(" at {}", who(target)) } else { String::new() };
                ("play", me, Some(&face(card).id), None, format!("plays {}{aim}", face(card).name))
            }
            Sight::Acts(unit) => {
                ("move", unit, intent(unit), None, format!("uses {}", intent(unit).map_or("", |id| id)))
            }
            Sight::Triggered { unit, status } => {
                let status = &battle.statuses[status];
                ("trigger", unit, Some(&status.id), None, format!("has {} trigger", status.name))
            }
            Sight::Hurt { unit, blocked, lost } => {
                let blocked = if blocked > 0 { format!("blocks {blocked} and ") } else { String::new() };
                ("damage", unit, None, Some(lost), format!("{blocked}loses {lost} HP ({} left)", state.units[unit].hp))
            }
            Sight::Healed { unit, amount } => {
                ("heal", unit, None, Some(amount), format!("heals {amount} ({} HP)", state.units[unit].hp))
            }
            Sight::Blocked { unit, amount } => (
                "block",
                unit,
                None,
                Some(amount),
                format!("gains {amount} block ({} in all)", state.units[unit].block),
            ),
            Sight::Stacks { unit, status, change } => {
                let (stacks, status) = (view.number(unit, status), &battle.statuses[status]);
                (
                    "status",
                    unit,
                    Some(&status.id),
                    Some(change),
                    format!("gets {change:+} {} ({stacks} in all)", status.name),
                )
            }
            Sight::Energy(amount) => ("energy", me, None, Some(amount), format!("gains {amount} energy")),
            Sight::Moved { card, to } => {
                ("transfer", me, Some(&face(card).id), None, format!("moves {} to {}", face(card).name, pile_name(to)))
            }
            Sight::Created { card, to } => (
                "create",
                me,
                Some(&face(card).id),
                None,
                format!("gets a new {} in {}", face(card).name, pile_name(to)),
            ),
            Sight::Died(unit) => ("death", unit, None, None, "dies".into()),
        };
        let (id, text) = (id.map(|id| id.to_string()), format!("{} {text}", who(unit)));
        self.0.push(Entry {
            fight: state.fight + 1,
            turn: state.turn,
            event,
            unit,
            id,
            amount,
            text,
            legal: Vec::new(),
        });
    }
}
