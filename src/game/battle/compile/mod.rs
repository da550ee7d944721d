//! From a spec and a cast to a `Battle`.

mod actions;
mod numbers;
mod reach;
mod units;

use std::sync::Arc;

pub use numbers::running_totals;
pub use reach::Section;

use super::names::{Context, Names};
use super::observe::Matters;
use super::rules::{
    Amount, CardKind, Cost, Hero, Hooks, MAX_CARDS, MAX_UNITS, Modifier, Ratio, StatusKind, Transfer, VaryingCost,
};
use super::spec::{
    BattleSpec, CardSpec, DeckSpec, EncounterSpec, Event, Map, ModifierSpec, Pick, PileName, PlayerSpec, StatusSpec,
    Unplayed,
};
use super::{Battle, Card};
use crate::expr::Formula;
use crate::game::hash_text;
use crate::source::{Error, Errors, Node, Place, Placed, Result};
use reach::Reach;

const MAX_TURNS: i64 = 100_000;

/// Who fights.
#[derive(Clone, Copy)]
pub enum Cast<'a> {
    /// The player, against an encounter's enemies. Its `params` are already in the spec.
    Encounter(&'a EncounterSpec),
    /// Two of the spec's decks, by id. The first starts.
    Duel([&'a str; 2]),
    /// The player alone, which is enough to check a spec.
    Nobody,
}

/// Compiles the parts of a battle. An error is kept and a stand-in used, so that one pass finds them all.
struct Compiler<'a> {
    names: &'a Names,
    reach: &'a Reach,
    errors: Errors,
    transfers: Vec<Transfer>,
    stride: usize,
    duel: bool,
}

impl Battle {
    /// `also` names entries to compile even if the cast cannot reach them.
    pub fn compile(root: &Node, cast: Cast, also: &[(Section, Placed<String>)]) -> Result<Battle> {
        let mut names = Names::outside_fights(root.read()?);
        let mut errors = Errors::default();
        let players = errors.keep(players(&names.spec, cast, &root.place)).unwrap_or_default();
        let fights = errors.keep(fights(&names.spec, cast, &root.place)).unwrap_or_default();
        let decks: Vec<_> =
            players.iter().map(|(_, player)| errors.keep(names.deck(&player.deck)).unwrap_or_default()).collect();
        let mut wanted: Vec<(Section, Placed<String>)> = also.to_vec();
        wanted.extend(decks.iter().flatten().map(|(id, _)| (Section::Cards, id.clone())));
        wanted.extend(players.iter().flat_map(|(_, player)| reach::keys(Section::Statuses, &player.statuses)));
        wanted.extend(fights.iter().flatten().map(|id| (Section::Enemies, id.clone())));
        let reach = Reach::close(&mut names, wanted, &mut errors);

        let (stride, duel) = (names.statuses.len() + names.rolls.len(), matches!(cast, Cast::Duel(_)));
        let mut compiler = Compiler { names: &names, reach: &reach, errors, transfers: Vec::new(), stride, duel };
        let cards: Vec<_> = reach.cards.iter().map(|(id, card)| compiler.card(id, card)).collect();
        let mut kinds: Vec<_> = reach.enemies.iter().map(|(id, enemy)| compiler.enemy(id, enemy)).collect();
        let mut heroes = Vec::new();
        for ((id, player), deck) in players.iter().zip(&decks) {
            let copies = |(id, count): &(Placed<String>, u16)| {
                let kind = compiler.index(Section::Cards, id) as u16;
                (0..*count).map(move |copy| Card { kind, copy })
            };
            heroes.push(Hero { kind: kinds.len(), deck: deck.iter().flat_map(copies).collect() });
            kinds.push(compiler.hero(id, player));
        }
        let mut hooks: [Hooks; Event::COUNT] = Default::default();
        let statuses: Vec<_> = reach
            .statuses
            .iter()
            .enumerate()
            .map(|(index, (id, status))| compiler.status(index, id, status, &mut hooks))
            .collect();
        let rules = &names.spec.rules;
        let mut per_turn = |amount: &Option<_>, default| {
            amount.as_ref().map_or(Amount::Fixed(default), |amount| compiler.amount(amount, Context::SEEN))
        };
        let (energy, draw) = (per_turn(&rules.energy, 3), per_turn(&rules.draw, 5));
        let mut limit = |limit: &Option<Formula>, default, most| {
            limit.as_ref().and_then(|limit| compiler.errors.keep(names.fixed(limit, 1..=most))).unwrap_or(default)
        };
        let hand_limit = limit(&rules.hand_limit, 2 * MAX_CARDS as i64, MAX_CARDS as i64) as usize;
        let turn_limit = limit(&rules.turn_limit, 100, MAX_TURNS);
        let damage_dealt = compiler.modifiers(|status| &status.damage_dealt);
        let damage_taken = compiler.modifiers(|status| &status.damage_taken);
        let block_gained = compiler.modifiers(|status| &status.block_gained);
        let fights: Vec<Vec<usize>> =
            fights.iter().map(|fight| fight.iter().map(|id| compiler.index(Section::Enemies, id)).collect()).collect();
        let Compiler { mut errors, transfers, stride, .. } = compiler;
        errors.check()?;
        units::refuse_one_of_cycles(&kinds)?;
        let mut programs = cards
            .iter()
            .map(|card| &card.program)
            .chain(kinds.iter().flat_map(|kind| &kind.moves).map(|known| &known.program));
        let is_bare = statuses.is_empty()
            && matches!(&fights[..], [enemies] if enemies.len() == 1)
            && programs.all(|program| program.plain.is_some())
            && cards.iter().all(|card| !matches!(card.cost, Cost::Varying(_)));
        let waited_for = |hooks: &Hooks| !hooks.triggers.is_empty() || !hooks.decays.is_empty();
        let reached = [
            (Section::Statuses, names.statuses.iter().collect::<Vec<_>>()),
            (Section::Enemies, reach.enemies.keys().collect()),
        ];
        let reached =
            reached.iter().flat_map(|(section, ids)| ids.iter().filter_map(|id| root.at([section.key(), id])));
        // An entry that is `like` another may get its formulas from any.
        let parts = reached.flat_map(|entry| if entry.get("like").is_some() { [entry, root] } else { [entry; 2] });
        let parts =
            parts.chain(names.cards.values()).chain(["rules", "player"].into_iter().filter_map(|key| root.get(key)));
        let in_turn =
            cards.iter().any(|card| card.ethereal) || transfers.iter().any(|transfer| transfer.pick == Pick::All);
        let watched = waited_for(&hooks[Event::CardExhausted as usize])
            || transfers.iter().any(|transfer| transfer.to == PileName::Hand);
        Ok(Battle {
            matters: Matters::of(parts, in_turn && watched),
            energy,
            draw,
            hand_limit,
            turn_limit,
            keep_hand: rules.unplayed == Unplayed::Keep,
            reshuffle: rules.reshuffle.unwrap_or(true),
            shuffle: rules.shuffle,
            copies_differ: !names.counters.is_empty()
                || names.cards.values().any(|card| !Formula::names_under(card, "slot").is_empty()),
            is_bare,
            has_innate: cards.iter().any(|card| card.innate),
            sorts_hand: cards.iter().any(|card| card.ethereal || card.retain),
            hooked: hooks.iter().enumerate().map(|(event, hooks)| u32::from(waited_for(hooks)) << event).sum(),
            block_keepers: reach
                .statuses
                .values()
                .enumerate()
                .filter(|(_, status)| status.keep_block)
                .map(|(index, _)| index)
                .collect(),
            place: names.spec.player.key.clone(),
            cards,
            statuses,
            kinds,
            heroes,
            fights,
            hooks,
            damage_dealt,
            damage_taken,
            block_gained,
            transfers,
            stride,
            names,
        })
    }

    /// Compiles every entry of a spec, which finds the errors in those that no encounter reaches too.
    pub fn compile_whole(root: &Node, cast: Cast) -> Result<Battle> {
        let everything: Vec<_> = Section::ALL.into_iter().flat_map(|section| section.entries(root)).collect();
        let decks = root
            .get("decks")
            .into_iter()
            .flat_map(Node::keys)
            .map(|id| Battle::compile(root, Cast::Duel([id; 2]), &[]).map(drop));
        Errors::both(Battle::compile(root, cast, &everything), Errors::all(decks)).map(|(battle, _)| battle)
    }

    /// Whether this battle can reach an entry of the spec.
    pub fn reaches(&self, section: Section, id: &str) -> bool {
        self.index_of(section, id).is_some()
    }

    pub fn index_of(&self, section: Section, id: &str) -> Option<usize> {
        match section {
            Section::Cards => self.names.cards.get_index_of(id),
            Section::Statuses => self.names.statuses.get_index_of(id),
            Section::Enemies => {
                self.kinds[..self.kinds.len() - self.heroes.len()].iter().position(|kind| *kind.id == *id)
            }
        }
    }
}

/// Each player's id and starting point.
fn players(spec: &BattleSpec, cast: Cast, place: &Place) -> Result<Vec<(String, PlayerSpec)>> {
    let Cast::Duel(ids) = cast else { return Ok(vec![("player".into(), spec.player.value.clone())]) };
    Errors::all(ids.map(|id| {
        let deck: DeckSpec = spec.decks.node("deck", id, place)?.read()?;
        let mut player = PlayerSpec { deck: deck.cards, ..spec.player.value.clone() };
        player.hp = deck.hp.unwrap_or(player.hp);
        player.statuses.extend(deck.statuses);
        Ok((id.into(), player))
    }))
}

fn fights(spec: &BattleSpec, cast: Cast, place: &Place) -> Result<Vec<Vec<Placed<String>>>> {
    let Cast::Encounter(encounter) = cast else { return Ok(vec![Vec::new()]) };
    let fights = match (&encounter.enemies, &encounter.fights) {
        (Some(_), Some(fights)) => {
            return Err(Error::at(&fights.key, "an encounter has `enemies` or `fights`, not both", "remove one"));
        }
        (Some(enemies), None) => std::slice::from_ref(enemies),
        (None, Some(fights)) => &fights[..],
        (None, None) => {
            let mut enemies = spec.enemies.iter();
            let (Some((id, only)), None) = (enemies.next(), enemies.next()) else {
                let cause =
                    format!("the spec has {} enemies, so it is not clear who fights", spec.enemies.ids().count());
                let place = spec.enemies.0.as_ref().map_or(place, Node::key_place);
                return Err(Error::at(place, cause, "give each encounter `enemies = [\"id\"]`"));
            };
            return Ok(vec![vec![Placed::at(id.into(), only.key_place())]]);
        }
    };
    Errors::all(fights.iter().map(|fight| match fight.len() {
        1..MAX_UNITS => Ok(fight.value.clone()),
        count => Err(Error::at(
            &fight.place,
            format!("this fight has {count} enemies"),
            format!("the limit is 1 to {}", MAX_UNITS - 1),
        )),
    }))
}

impl Names {
    /// The cards that a deck has any copies of.
    fn deck(&self, counts: &Map<Formula>) -> Result<Vec<(Placed<String>, u16)>> {
        let mut total = 0;
        let mut deck = Errors::all(counts.iter().map(|(id, count)| {
            self.spec.cards.index("card", id, &count.key)?;
            let copies = self.fixed(count, 0..=MAX_CARDS as i64)?;
            total += copies;
            if total > MAX_CARDS as i64 {
                return Err(Error::at(
                    &count.place,
                    format!("this deck is past the limit of {MAX_CARDS} cards"),
                    "use fewer",
                ));
            }
            Ok((Placed::at(id.clone(), &count.key), copies as u16))
        }))?;
        deck.retain(|(_, copies)| *copies > 0);
        Ok(deck)
    }
}

impl Compiler<'_> {
    /// An entry that could not be read is reported already, so any index will do for it.
    fn index(&self, section: Section, id: &str) -> usize {
        match section {
            Section::Cards => self.reach.cards.get_index_of(id),
            Section::Statuses => self.reach.statuses.get_index_of(id),
            Section::Enemies => self.reach.enemies.get_index_of(id),
        }
        .unwrap_or(0)
    }

    /// A new place among the numbers that each unit keeps.
    fn reserve_number(&mut self) -> usize {
        self.stride += 1;
        self.stride - 1
    }

    fn card(&mut self, id: &Arc<str>, CardSpec { face, action }: &CardSpec) -> CardKind {
        let context = Context::SEEN.and(Context::CARD);
        let amount = match &face.cost {
            Some(cost) if cost.0.text().is_some_and(|text| text.trim().eq_ignore_ascii_case("x")) => None,
            Some(cost) => Some(self.whole_at_least(cost, context, 0)),
            None => Some(Amount::Fixed(0)),
        };
        let cost = match (amount, self.condition(&face.playable_if, context)) {
            _ if face.unplayable => Cost::Unplayable,
            (Some(Amount::Fixed(cost)), None) => Cost::Fixed(cost),
            (amount, condition) => Cost::Varying(Box::new(VaryingCost { amount, condition })),
        };
        let program = self.program(action, context.and(Context::X), None);
        CardKind {
            id: id.clone(),
            name: face.name.clone().unwrap_or_else(|| id.to_string()),
            identity: hash_text(id),
            cost,
            aimed: actions::needs_aim(&program),
            program,
            ethereal: face.ethereal,
            retain: face.retain,
            innate: face.innate,
            after_play: if face.vanish { PileName::Gone } else { PileName::Discard },
        }
    }

    fn status(&mut self, index: usize, id: &Arc<str>, status: &Placed<StatusSpec>, hooks: &mut [Hooks]) -> StatusKind {
        for (&event, action) in &status.on {
            hooks[event as usize].triggers.push((index, self.program(action, Context::of_trigger(event), Some(event))));
        }
        if let Some(event) = status.decay {
            hooks[event as usize].decays.push(index);
        }
        let waits = status.on.contains_key(&Event::HpThreshold);
        if status.threshold.is_some() != waits || status.decay == Some(Event::HpThreshold) && !waits {
            self.errors.add(Error::at(
                &status.key,
                "`threshold` and `on.hp_threshold` go together",
                "give this status both",
            ));
        }
        StatusKind {
            id: id.clone(),
            name: status.name.clone().unwrap_or_else(|| id.to_string()),
            debuff: status.debuff,
            grace: status.grace.then(|| self.reserve_number()),
            threshold: status.threshold.as_ref().map(|line| self.whole(line, Context::SEEN.and(Context::STACKS))),
            place: status.key.clone(),
        }
    }

    fn modifiers(&mut self, pick: impl Fn(&StatusSpec) -> &Option<ModifierSpec>) -> Vec<Modifier> {
        let context = Context::FIGHT.and(Context::STACKS);
        let written = self
            .reach
            .statuses
            .values()
            .enumerate()
            .filter_map(|(index, status)| Some((index, pick(status).as_ref()?)));
        written
            .map(|(status, modifier)| Modifier {
                plain: None,
                status,
                condition: self.condition(&modifier.condition, context),
                add: modifier.add.as_ref().map(|add| self.whole(add, context)),
                times: modifier.times.as_ref().map(|times| self.ratio(times, context, None)),
            })
            .map(|modifier| Modifier { plain: plain_modifier(&modifier), ..modifier })
            .collect()
    }
}

fn plain_modifier(modifier: &Modifier) -> Option<[i64; 3]> {
    let per_stack = match &modifier.add {
        None => 0,
        Some(Amount::Computed(code)) => code.per_stack()?,
        Some(_) => return None,
    };
    let (top, bottom) = match modifier.times {
        None => (1, 1),
        Some(Ratio::Fixed(top, bottom)) => (top, bottom),
        Some(_) => return None,
    };
    Some([per_stack, top, bottom]).filter(|parts| {
        modifier.condition.is_none() && top >= 0 && parts.iter().all(|part| part.unsigned_abs() <= 1000)
    })
}
