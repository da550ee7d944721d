//! Who takes part: the seats and their cards, the enemies, and a position to start from.

use indexmap::IndexMap;

use super::reach::{self, Wanted};
use super::{Compiler, Section};
use crate::expr::Formula;
use crate::game::MAX_PLAYERS;
use crate::game::battle::formula::Names;
use crate::game::battle::pieces::{DISCARD, DRAW, HAND, MAX_AMOUNT, MAX_CARDS, MAX_UNITS, Quantity};
use crate::game::battle::rules::{ArrangedCard, ArrangedUnit, Arrangement, Seat, UnitKind};
use crate::game::battle::spec::{Audience, DeckSpec, EncounterSpec, Listed, Map, PlayerSpec, Position, Setup, Word};
use crate::source::{Error, Errors, Node, Place, Placed, Problem, Result};

/// Who fights.
#[derive(Clone, Copy)]
pub enum Cast<'a> {
    /// The player, against an encounter's enemies or the spec's other seats. Its `params` are already in the spec.
    Encounter(&'a EncounterSpec),
    /// The same for a rule test, whose piles hold only what it lists.
    Test { encounter: &'a EncounterSpec, opening: Opening },
    /// Two of the spec's decks, by id. The first starts.
    Duel([&'a str; 2]),
    /// No enemy, which is enough to check a spec.
    Nobody,
}

/// Where a rule test starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    /// In the middle of the player's.
    Turn,
    Fight,
    /// The first of a run.
    Floor,
}

impl<'a> Cast<'a> {
    fn encounter(self) -> Option<&'a EncounterSpec> {
        if let Cast::Encounter(encounter) | Cast::Test { encounter, .. } = self { Some(encounter) } else { None }
    }

    pub(super) fn position(self) -> Option<&'a Position> {
        let is_test = matches!(self, Cast::Test { .. });
        self.encounter().map(|encounter| &encounter.position).filter(|position| is_test || position.is_arranged())
    }
}

/// Each card that there are any copies of, with how many.
pub type Stock = Vec<(Word, u16)>;

pub struct Member {
    pub id: String,
    pub start: PlayerSpec,
    /// Its `kind` is not known yet.
    pub seat: Seat,
    pub stock: IndexMap<usize, Stock>,
}

/// One fight's enemies: the lists that may be met, and how many of a list.
pub type Foes = (Vec<Vec<Word>>, Option<usize>);

pub struct Roster {
    pub members: Vec<Member>,
    pub is_versus: bool,
    pub is_run: bool,
    pub fights: Vec<Foes>,
    /// By zone, what each starts with besides what a seat brings.
    pub stock: IndexMap<usize, Stock>,
}

impl Roster {
    pub fn of(names: &mut Names, cast: Cast, place: &Place) -> Result<Roster> {
        let (starts, is_versus) = starts(names, cast, place)?;
        names.seats = starts.len();
        if is_versus {
            let teams =
                names.spec.rules.settings.teams.as_ref().map(|teams| names.fixed(teams, 2..=MAX_PLAYERS as i64));
            names.teams = teams.transpose()?.map_or(names.seats, |teams| names.seats.min(teams as usize));
        }
        let member = |(index, (id, start)): (usize, (String, PlayerSpec))| {
            let zones = start.zones.iter().map(|(id, cards)| (id.as_str(), &cards.key, &cards.value));
            let stock = names.stocks([("draw", place, &start.deck)].into_iter().chain(zones))?;
            let side = if is_versus { index } else { 0 };
            Ok(Member { id, start, seat: Seat { kind: 0, team: side % names.teams, player: side }, stock })
        };
        let is_run = match (cast, names.spec.acts.values().next()) {
            (_, None) | (Cast::Test { opening: Opening::Turn | Opening::Fight, .. } | Cast::Duel(_), _) => false,
            (_, Some(act)) if names.spec.rules.settings.seats.is_some() => {
                return Err(Error::at(&act.key, "a run has no seats that play each other", "remove `rules.seats`"));
            }
            (Cast::Nobody | Cast::Test { .. }, _) => true,
            (Cast::Encounter(encounter), _) => encounter.lineup_keys().next().is_none() && cast.position().is_none(),
        };
        let fights = if is_run { Ok(Vec::new()) } else { fights(names, cast, is_versus, place) };
        let zones = names.spec.zones.iter().map(|(id, zone)| (id.as_str(), &zone.key, &zone.cards));
        let (members, (stock, fights)) = Errors::both(
            Errors::all(starts.into_iter().enumerate().map(member)),
            Errors::both(names.stocks(zones), fights),
        )?;
        Ok(Roster { members, is_versus, is_run, fights, stock })
    }

    pub fn wanted(&self, cast: Cast) -> Vec<Wanted> {
        let stocks = self.members.iter().flat_map(|member| member.stock.values()).chain(self.stock.values());
        let mut wanted: Vec<_> = stocks.flatten().map(|(id, _)| (Section::Cards, id.clone())).collect();
        wanted.extend(self.members.iter().flat_map(|member| reach::keys(Section::Statuses, &member.start.statuses)));
        wanted.extend(
            self.fights.iter().flat_map(|(options, _)| options).flatten().map(|id| (Section::Enemies, id.clone())),
        );
        if let Some(position) = cast.position() {
            wanted.extend(listed_piles(position).flat_map(|(.., cards)| cards).map(|card| (Section::Cards, card.id)));
            let creatures = listed_piles(position).flat_map(|(.., cards)| cards).filter_map(|card| card.setup);
            creatures.for_each(|setup| wanted.extend(reach::keys(Section::Statuses, &setup.statuses)));
            wanted.extend(position.setups().flat_map(|(_, setup)| reach::keys(Section::Statuses, &setup.statuses)));
        }
        wanted
    }
}

/// Each seat's id and starting point, and whether they play against each other.
fn starts(names: &Names, cast: Cast, place: &Place) -> Result<(Vec<(String, PlayerSpec)>, bool)> {
    let (spec, player) = (&names.spec, &names.spec.player.value);
    let with_deck = |id: &str, place: &Place| {
        let deck: DeckSpec = spec.decks.node("deck", id, place)?.read()?;
        let mut start =
            PlayerSpec { name: deck.name, deck: deck.cards, hp: deck.hp.or(player.hp.clone()), ..player.clone() };
        start.statuses.extend(deck.statuses);
        start.zones.extend(deck.zones);
        Ok((id.to_owned(), start))
    };
    let too_many = |place| Error::at(place, format!("this is past the limit of {MAX_PLAYERS} seats"), "use fewer");
    let copies = |count: usize| Ok((vec![("player".into(), player.clone()); count], count > 1));
    match (
        cast,
        cast.encounter().and_then(|encounter| encounter.position.opponents.as_ref()),
        &spec.rules.settings.seats,
    ) {
        (Cast::Duel(ids), ..) => Ok((Errors::all(ids.map(|id| with_deck(id, place)))?, true)),
        (_, Some(opponents), _) if opponents.len() >= MAX_PLAYERS => Err(too_many(&opponents.place)),
        (_, Some(opponents), _) => copies(1 + opponents.len()),
        (.., Some(seats)) => copies(names.fixed(seats, 2..=MAX_PLAYERS as i64)? as usize),
        _ if player.party.len() > MAX_PLAYERS => Err(too_many(&player.party[MAX_PLAYERS].place)),
        _ if player.party.is_empty() => copies(1),
        _ => Ok((Errors::all(player.party.iter().map(|id| with_deck(id, &id.place)))?, false)),
    }
}

pub fn checked_enemies(ids: Vec<Word>, names: &Names, place: &Place) -> Result<Vec<Word>> {
    if ids.is_empty() || ids.len() + names.seats > MAX_UNITS {
        let hint = format!("the limit is 1 to {}", MAX_UNITS - names.seats);
        return Err(Error::at(place, format!("this fight has {} enemies", ids.len()), hint));
    }
    Ok(ids)
}

pub fn checked_pick(pick: &Placed<u8>, listed: usize) -> Result<usize> {
    if !(1..=listed).contains(&pick.value.into()) {
        let cause = format!("this cannot be picked from {listed} enemies");
        return Err(Error::at(&pick.place, cause, "list at least as many plain ids in `enemies`"));
    }
    Ok(pick.value.into())
}

fn fights(names: &Names, cast: Cast, is_versus: bool, place: &Place) -> Result<Vec<Foes>> {
    let nobody = Ok(vec![(vec![Vec::new()], None)]);
    let Some(encounter) = cast.encounter() else { return nobody };
    if let Some(second) = encounter.lineup_keys().nth(1) {
        return Err(Error::at(
            second,
            "an encounter has `enemies` or `fights` or `one_of` or `opponents`, not both of two",
            "remove one",
        ));
    }
    let checked = |ids: Vec<Word>, place: &Place| checked_enemies(ids, names, place);
    let lists =
        |lists: &[Placed<Vec<Word>>]| Errors::all(lists.iter().map(|ids| checked(ids.value.clone(), &ids.place)));
    let foes = &encounter.foes;
    let are_plain = encounter.position.setups().all(|(unit, _)| unit == 0);
    let listed = encounter.position.enemies.as_ref().filter(|_| are_plain).map_or(0, |enemies| enemies.len());
    let pick = foes.pick.as_ref().map(|pick| checked_pick(pick, listed));
    match (&encounter.position.enemies, &foes.fights, &foes.one_of, pick.transpose()?) {
        (None, None, None, _) if is_versus => nobody,
        _ if is_versus => {
            let place = encounter.lineup_keys().next().unwrap_or(place);
            Err(Error::at(
                place,
                "the spec's `rules.seats` play each other, so there is no room for enemies",
                "remove one of the two",
            ))
        }
        (Some(enemies), .., pick) => {
            Ok(vec![(vec![checked(enemies.iter().map(|enemy| enemy.id.clone()).collect(), &enemies.place)?], pick)])
        }
        (_, Some(fights), ..) => Ok(lists(fights)?.into_iter().map(|ids| (vec![ids], None)).collect()),
        (.., Some(options), _) => Ok(vec![(lists(options)?, None)]),
        _ => {
            let (all, mut enemies) = (&names.spec.enemies, names.spec.enemies.iter());
            let (Some((id, only)), None) = (enemies.next(), enemies.next()) else {
                let cause = format!("the spec has {} enemies, so it is not clear who fights", all.ids().count());
                return Err(Error::at(
                    all.0.as_ref().map_or(place, Node::key_place),
                    cause,
                    "give each encounter `enemies = [\"id\"]`",
                ));
            };
            Ok(vec![(vec![vec![Placed::at(id.into(), only.key_place())]], None)])
        }
    }
}

impl Names {
    /// What some zones of one owner start with.
    fn stocks<'a>(
        &self,
        zones: impl Iterator<Item = (&'a str, &'a Place, &'a Map<Formula>)>,
    ) -> Result<IndexMap<usize, Stock>> {
        let (mut stocks, mut errors, mut total) = (IndexMap::<usize, Stock>::new(), Errors::default(), 0);
        for (zone, place, counts) in zones.filter(|(.., counts)| !counts.is_empty()) {
            let stock = stocks.entry(self.zone(zone).map_err(|problem| problem.at(place))?).or_default();
            for (id, count) in counts {
                let copies =
                    self.spec.cards.index("card", id, &count.key).and_then(|_| self.fixed(count, 0..=MAX_CARDS as i64));
                let Some(copies @ 1..) = errors.keep(copies) else { continue };
                total += copies;
                if total > MAX_CARDS as i64 {
                    return Err(Error::at(
                        &count.place,
                        format!("this deck is past the limit of {MAX_CARDS} cards"),
                        "use fewer",
                    ));
                }
                stock.push((Placed::at(id.clone(), &count.key), copies as u16));
            }
        }
        errors.check().map(|()| stocks)
    }
}

/// Each pile that a position lists: its seat, its zone's id, where that is written, and its cards.
fn listed_piles(position: &Position) -> impl Iterator<Item = (usize, &str, &Place, Vec<Listed>)> {
    let own = [("hand", &position.hand), ("draw", &position.draw_pile), ("discard", &position.discard_pile)];
    let plain = |ids: &[Word]| ids.iter().map(|id| Listed { id: id.clone(), setup: None }).collect();
    let own = own.into_iter().filter_map(move |(zone, ids)| ids.as_ref().map(|ids| (0, zone, &ids.key, plain(ids))));
    let others = position.setups().flat_map(|(seat, setup)| {
        setup.zones.iter().map(move |(zone, ids)| (seat, zone.as_str(), &ids.key, ids.value.clone()))
    });
    own.chain(others)
}

impl Compiler<'_> {
    fn within(&mut self, number: &Option<Placed<i64>>, least: i64) -> Option<i64> {
        let number = number.as_ref()?;
        if !(least..=MAX_AMOUNT).contains(&number.value) {
            self.errors.add(Error::at(
                &number.place,
                "this number is out of range",
                format!("the limit is {least} to {MAX_AMOUNT}"),
            ));
        }
        Some(number.value)
    }

    fn arranged(&mut self, setup: &Setup) -> ArrangedUnit {
        let mut numbers = Vec::new();
        for (id, value) in &setup.statuses {
            match (self.quantity(id), self.within(&Some(value.clone()), -MAX_AMOUNT)) {
                (Quantity::Number(number), Some(value)) => numbers.push((number, value)),
                _ => self.errors.add(Error::at(&value.key, format!("`{id}` is no status"), "it has a key of its own")),
            }
        }
        ArrangedUnit { hp: self.within(&setup.hp, 1), block: self.within(&setup.block, 0), numbers, intent: None }
    }

    fn arranged_card(&mut self, card: &Listed, zone: usize) -> ArrangedCard {
        if let Some(setup) = &card.setup {
            let place = &card.id.place;
            self.refuse_unless(self.zones[zone].hp.is_some(), place, "a card has numbers only in a zone with `hp`");
            self.refuse_unless(
                setup.shows.is_none() && setup.zones.is_empty(),
                place,
                "a card has no `move` or `zones`",
            );
        }
        (self.index(Section::Cards, &card.id) as u16, card.setup.as_ref().map(|setup| self.arranged(setup)))
    }

    pub(super) fn arrangement(&mut self, cast: Cast, kinds: &[UnitKind], place: &Place) -> Option<Arrangement> {
        let (position, seats) = (cast.position()?, self.names.seats);
        // In a party, the enemies come after all the heroes.
        let unit_of =
            |listed: usize| if listed == 0 || position.opponents.is_some() { listed } else { listed + seats - 1 };
        let mut arrangement = Arrangement {
            is_known: !matches!(cast, Cast::Test { .. }),
            turn: (!matches!(cast, Cast::Test { opening: Opening::Fight | Opening::Floor, .. }))
                .then(|| position.turn.map_or(1, |turn| turn.get().into())),
            energy: self.within(&position.energy, 0),
            ..Arrangement::default()
        };
        let is_floor = matches!(cast, Cast::Test { opening: Opening::Floor, .. });
        for (listed, setup) in position.setups().filter(|(unit, _)| !is_floor || *unit == 0) {
            let kind = setup.id.as_ref().and_then(|id| kinds.iter().find(|kind| *kind.id == *id.value));
            let intent = setup.shows.as_ref().and_then(|id| {
                let moves = || {
                    kind.iter()
                        .flat_map(|kind| kind.one_of.first().map_or(&kind.moves, |first| &kinds[*first].moves))
                        .map(|known| &*known.id)
                };
                let found = moves()
                    .position(|known| known == id.value)
                    .ok_or_else(|| Problem::unknown("move", id, moves()).at(&id.place));
                self.errors.keep(found).map(|index| index as u8)
            });
            let arranged = ArrangedUnit { intent, ..self.arranged(setup) };
            arrangement.units.push((unit_of(listed), arranged));
        }
        for (listed, zone, key, cards) in listed_piles(position) {
            self.refuse_unless(unit_of(listed) < seats, key, "an enemy has no zones");
            let zone = self.zone(zone, key);
            let mut cards = Vec::from_iter(cards.iter().map(|card| self.arranged_card(card, zone)));
            if self.zones[zone].seen_by == Audience::Nobody {
                cards.reverse();
            }
            arrangement.piles.push((unit_of(listed).min(seats - 1), zone, cards));
        }
        if arrangement.piles.iter().map(|(.., cards)| cards.len()).sum::<usize>() > MAX_CARDS {
            self.errors.add(Error::at(
                place,
                format!("this position is past the limit of {MAX_CARDS} cards"),
                "use fewer",
            ));
        }
        if !arrangement.is_known {
            let emptied = (0..seats).flat_map(|seat| [HAND, DRAW, DISCARD].map(|zone| (seat, zone, Vec::new())));
            arrangement.piles.extend(emptied);
        }
        Some(arrangement)
    }
}
