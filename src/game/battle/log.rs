//! Watching a game, and telling it play by play.

use serde::Serialize;

use super::program::Quantity;
use super::rules::{Aim, Hook, Role};
use super::state::{Card, NO_MOVE, Offered};
use super::view::View;
use crate::game::SEATS;

/// Something that has just happened. A `source` is an index in `Names::sources`.
#[derive(Clone, Copy, Debug)]
pub enum Sight {
    /// The table has been set to a position.
    Arranged,
    Appeared(usize),
    Shows(usize),
    Turn(usize),
    Drew {
        seat: usize,
        card: Card,
    },
    Reshuffled(usize),
    Played {
        seat: usize,
        card: Card,
        target: usize,
        is_automatic: bool,
    },
    Used {
        ability: usize,
        unit: usize,
        card: Card,
        target: usize,
    },
    Chose {
        seat: usize,
        option: usize,
    },
    Acts(usize),
    Triggered {
        unit: usize,
        source: u16,
        card: Card,
    },
    Hurt {
        unit: usize,
        damage: i64,
        blocked: i64,
        lost: i64,
        source: u16,
    },
    Healed {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Blocked {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Changed {
        unit: usize,
        number: usize,
        change: i64,
        source: u16,
        by: usize,
    },
    Energy {
        unit: usize,
        amount: i64,
        source: u16,
    },
    Set {
        unit: usize,
        quantity: Quantity,
    },
    Moved {
        seat: usize,
        card: Card,
        zone: usize,
    },
    Created {
        seat: usize,
        card: Card,
        zone: usize,
    },
    Transformed {
        seat: usize,
        old: Card,
        card: Card,
    },
    Repriced {
        seat: usize,
        card: Card,
        cost: i64,
    },
    Looked {
        seat: usize,
        card: Card,
    },
    Floor,
    FightBegins,
    /// A run's fight has been won.
    FightEnds,
    Offered {
        seat: usize,
        offered: Offered,
        is_roll: bool,
    },
    Took {
        seat: usize,
        offered: Offered,
        is_roll: bool,
    },
    Died(usize),
    /// The rules' `lost_if` holds for a seat.
    Out(usize),
    Fled(usize),
    /// Only events that something listens for are seen, unless the game shuns shortcuts.
    Event(Hook),
    /// A program ran as one instruction.
    Fused,
}

pub trait Watcher {
    fn see(&mut self, view: View, sight: Sight);
}

impl Watcher for () {
    #[inline(always)]
    fn see(&mut self, _: View, _: Sight) {}
}

/// One line of a replay.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Entry {
    /// In a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<u16>,
    /// It is 0 between a run's fights.
    pub fight: usize,
    pub turn: i64,
    pub event: &'static str,
    /// Who it is about: the players count from 0, and then the others as they appear.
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

impl Entry {
    /// `text` is what follows the unit's name.
    fn new(event: &'static str, unit: usize, text: impl Into<String>) -> Entry {
        Entry { event, unit, text: text.into(), ..Entry::default() }
    }

    fn about(self, id: &str) -> Entry {
        Entry { id: Some(id.into()), ..self }
    }

    fn of(self, amount: i64) -> Entry {
        Entry { amount: Some(amount), ..self }
    }
}

impl View<'_> {
    pub(super) fn who(self, unit: usize) -> String {
        let (battle, body) = (self.battle, &self.state.units[unit]);
        let name =
            if body.card.is_card() { &battle.face(body.card).name } else { &battle.kinds[usize::from(body.kind)].name };
        match unit.checked_sub(battle.seats.len()) {
            _ if battle.is_versus() => format!("{name} ({})", SEATS[usize::from(body.seat)]),
            Some(slot) if !body.card.is_card() => format!("{name} [{slot}]"),
            _ => name.clone(),
        }
    }

    fn aimed_at(self, aim: &Aim, target: usize) -> String {
        let is_aimed = !matches!(aim, Aim::Nothing) && target < self.state.units.len();
        if is_aimed { format!(" at {}", self.who(target)) } else { String::new() }
    }

    fn shown_move(&self, unit: usize) -> Option<&str> {
        let body = &self.state.units[unit];
        (body.intent != NO_MOVE).then(|| &*self.battle.kinds[usize::from(body.kind)].moves[usize::from(body.intent)].id)
    }

    fn entry_about_a_unit(self, sight: Sight) -> Option<Entry> {
        let View { battle, state } = self;
        Some(match sight {
            Sight::Appeared(unit) => {
                let (hp, id) = (state.units[unit].hp, &battle.kinds[usize::from(state.units[unit].kind)].id);
                Entry::new("appear", unit, format!("enters with {hp} HP")).about(id).of(hp)
            }
            Sight::Shows(unit) => {
                let (id, amount) = (self.shown_move(unit)?, self.shown_damage(unit).ok().filter(|&damage| damage > 0));
                let verb = if self.is_secretive(unit) { "secretly picks" } else { "shows" };
                let text = format!("{verb} {id}{}", amount.map_or(String::new(), |damage| format!(" for {damage}")));
                Entry { amount, ..Entry::new("show", unit, text).about(id) }
            }
            Sight::Turn(seat) => {
                Entry::new("turn", seat, format!("starts the turn with {}", self.means(seat))).of(self.number(seat, 0))
            }
            Sight::Acts(unit) => {
                Entry::new("move", unit, format!("uses {}", self.shown_move(unit)?)).about(self.shown_move(unit)?)
            }
            Sight::Triggered { unit, source, card } => {
                let id = &battle.names.sources[usize::from(source)];
                let status = battle.names.status(id).map(|status| &*battle.numbers[status].name);
                let text =
                    card.is_card().then(|| battle.face(card)).filter(|face| face.id == *id).map(|face| &*face.name);
                Entry::new("trigger", unit, format!("has {} trigger", text.or(status).unwrap_or("a rule"))).about(id)
            }
            Sight::Hurt { unit, blocked, lost, .. } => {
                let blocked = if blocked > 0 { format!("blocks {blocked} and ") } else { String::new() };
                Entry::new("damage", unit, format!("{blocked}loses {lost} HP ({} left)", state.units[unit].hp)).of(lost)
            }
            Sight::Healed { unit, amount, .. } => {
                Entry::new("heal", unit, format!("heals {amount} ({} HP)", state.units[unit].hp)).of(amount)
            }
            Sight::Blocked { unit, amount, .. } => {
                Entry::new("block", unit, format!("gains {amount} block ({} in all)", state.units[unit].block))
                    .of(amount)
            }
            Sight::Changed { unit, number, change, .. } => {
                let (total, kind) = (self.number(unit, number), &battle.numbers[number]);
                match kind.role {
                    Role::Text => Entry::new("text", unit, "loses its text").about(&kind.id),
                    role => {
                        let text = format!("gets {change:+} {} ({total} in all)", kind.name);
                        Entry::new(if role == Role::Status { "status" } else { "number" }, unit, text)
                            .about(&kind.id)
                            .of(change)
                    }
                }
            }
            Sight::Energy { unit, amount, .. } => {
                Entry::new("energy", unit, format!("gains {amount} energy")).of(amount)
            }
            Sight::Set { unit, quantity: Quantity::Block } => {
                Entry::new("set", unit, format!("now has {} block", state.units[unit].block))
            }
            Sight::Set { unit, .. } => {
                Entry::new("set", unit, format!("now has {} of {} HP", state.units[unit].hp, state.units[unit].max_hp))
            }
            Sight::Died(unit) => Entry::new("death", unit, "dies"),
            Sight::Out(seat) => Entry::new("out", seat, "is out"),
            Sight::Fled(unit) => Entry::new("flee", unit, "leaves the fight"),
            _ => return None,
        })
    }

    /// A line for each zone of units or of stacks that has any.
    fn boards_and_markets(self) -> Vec<String> {
        let (battle, mut lines) = (self.battle, Vec::new());
        for (index, zone) in battle.zones.iter().enumerate().filter(|(_, zone)| zone.hp.is_some() || zone.is_stacked) {
            for seat in self.seats_with_own(index).filter(|seat| !self.zone(index, *seat).is_empty()) {
                let thing = |card: &Card| match self.state.units.get(usize::from(card.unit)) {
                    Some(unit) => format!("{} ({} HP)", battle.face(*card).name, unit.hp),
                    None => format!("{} ×{}", battle.face(*card).name, self.left_in_stack(*card)),
                };
                let owner = if zone.is_shared { String::new() } else { format!("{}, ", self.who(seat)) };
                lines.push(format!(
                    "{owner}{}: {}",
                    zone.name,
                    self.zone(index, seat).iter().map(thing).collect::<Vec<_>>().join(", ")
                ));
            }
        }
        lines
    }

    /// What a seat has to spend, in the game's own numbers.
    fn means(self, seat: usize) -> String {
        let (spec, hp) = (&self.battle.names.spec, self.state.units[seat].hp);
        let is_spent = |number: usize| {
            let pays = |ability: &super::rules::Ability| ability.pay.iter().any(|(paid, _)| *paid == number);
            self.battle
                .abilities
                .iter()
                .any(|ability| pays(ability) || ability.body.is_none() && ability.currency == number)
        };
        let spent = self.battle.numbers.iter().enumerate().filter(|(number, _)| is_spent(*number));
        let hp = spec.player.hp.as_ref().map(|_| format!("{hp} HP"));
        let all: Vec<_> = hp
            .into_iter()
            .chain(spent.map(|(number, kind)| format!("{} {}", self.number(seat, number), kind.name)))
            .collect();
        all.join(" and ")
    }

    fn entry_about_a_card(self, sight: Sight) -> Option<Entry> {
        let battle = self.battle;
        let entry = |event, seat, card: Card, text: &dyn Fn(&str) -> String| {
            Entry::new(event, seat, text(&battle.face(card).name)).about(&battle.face(card).id)
        };
        Some(match sight {
            Sight::Drew { seat, card } => entry("draw", seat, card, &|name| format!("draws {name}")),
            Sight::Looked { seat, card } => entry("look", seat, card, &|name| format!("looks at {name}")),
            Sight::Reshuffled(seat) => Entry::new("reshuffle", seat, "reshuffles the discards"),
            Sight::Played { seat, card, target, is_automatic } => {
                let (event, free) = if is_automatic { ("free_play", " for free") } else { ("play", "") };
                entry(event, seat, card, &|name| {
                    format!("plays {name}{free}{}", self.aimed_at(&battle.face(card).aim, target))
                })
            }
            Sight::Used { ability, unit, card, target } => {
                let ability = &battle.abilities[ability];
                let with = (card.is_card() && usize::from(card.unit) != unit).then(|| battle.face(card));
                let aim = ability.body.as_ref().map(|(_, aim)| aim).or(with.map(|face| &face.aim));
                let aim = aim.map_or(String::new(), |aim| self.aimed_at(aim, target));
                // A unit does it to its target, as in "attacks".
                let aim = if ability.from == super::rules::Origin::Units { aim.replacen(" at", "", 1) } else { aim };
                let text =
                    format!("{}{}{aim}", ability.name, with.map_or(String::new(), |face| format!(" {}", face.name)));
                Entry::new("use", unit, text).about(with.map_or(&ability.id, |face| &face.id))
            }
            Sight::Chose { seat, option } => {
                let option = &battle.names.options[option];
                Entry::new("choose", seat, format!("chooses {option}")).about(option)
            }
            Sight::Moved { seat, card, zone } => {
                entry("transfer", seat, card, &|name| format!("moves {name} to {}", battle.zones[zone].name))
            }
            Sight::Created { seat, card, zone } => {
                entry("create", seat, card, &|name| format!("gets a new {name} in {}", battle.zones[zone].name))
            }
            Sight::Transformed { seat, old, card } => {
                entry("transform", seat, card, &|name| format!("has {} become {name}", battle.face(old).name))
            }
            Sight::Repriced { seat, card, cost } => {
                entry("reprice", seat, card, &|name| format!("has {name} cost {cost}")).of(cost)
            }
            _ => return None,
        })
    }
}

impl View<'_> {
    fn entry_about_a_run(self, sight: Sight) -> Option<Entry> {
        let (battle, run) = (self.battle, self.state.now.run);
        let fight = || &battle.fights[run.lineup as usize].name;
        Some(match sight {
            Sight::Floor => {
                let (hero, act) = (&self.state.units[0], &battle.run.as_ref()?.acts[usize::from(run.act)]);
                let kept = battle.counted_numbers().filter(|at| self.number(0, *at) != 0);
                let kept: String =
                    kept.map(|at| format!(", {} {}", self.number(0, at), battle.numbers[at].name)).collect();
                let cards = self.zone(battle.deck?, 0).len();
                Entry::new("floor", 0, format!("has {} of {} HP, {cards} cards{kept}", hero.hp, hero.max_hp)).about(act)
            }
            Sight::FightBegins => {
                Entry::new("fight", 0, format!("meets {} (fight {})", fight(), run.fights)).about(fight())
            }
            Sight::FightEnds => {
                let (turns, hp) = (self.state.now.turn, self.finals(0).hp);
                Entry::new("fight_won", 0, format!("wins on turn {turns}, with {hp} HP")).about(fight()).of(hp)
            }
            Sight::Offered { seat, offered, is_roll: false } => {
                let ((id, name), price) =
                    (battle.offered_name(offered), Some(offered.price).filter(|price| *price > 0));
                let text = format!("is offered {name}{}", price.map_or(String::new(), |price| format!(" for {price}")));
                Entry { amount: price, ..Entry::new("offer", seat, text).about(id) }
            }
            Sight::Took { seat, offered, is_roll } => {
                let ((id, name), verb) = (battle.offered_name(offered), if is_roll { "finds" } else { "takes" });
                Entry::new(if is_roll { "roll" } else { "take" }, seat, format!("{verb} {name}")).about(id)
            }
            _ => return None,
        })
    }
}

impl Watcher for Log {
    fn see(&mut self, view: View, sight: Sight) {
        let now = &view.state.now;
        let (floor, fight) = (view.battle.is_run().then_some(now.run.floor), now.fight + 1);
        let dated =
            |entry| Entry { floor, fight: if now.run.is_between_fights { 0 } else { fight }, turn: now.turn, ..entry };
        let about_a_thing = view.entry_about_a_unit(sight).or_else(|| view.entry_about_a_card(sight));
        if let Some(entry) = about_a_thing.or_else(|| view.entry_about_a_run(sight)) {
            self.0.push(dated(Entry { text: format!("{} {}", view.who(entry.unit), entry.text), ..entry }));
        }
        if let Sight::Turn(seat) = sight {
            self.0.extend(view.boards_and_markets().into_iter().map(|text| dated(Entry::new("table", seat, text))));
        }
        if let Sight::Arranged = sight {
            self.0.push(dated(Entry::new("appear", 0, format!("the position is {}", view.describe_units(None)))));
        }
    }
}
