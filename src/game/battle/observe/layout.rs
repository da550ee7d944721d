//! The table as somebody sees it: rows of units, cards and piles, and the moves that join them.

use serde::Serialize;

use crate::game::battle::pieces::{
    CHOICES, Card, DISCARD, DRAW, ENERGY, GONE, HAND, NO_MOVE, PLAY, RESOLVING, each_bit,
};
use crate::game::battle::rules::{Aim, Amount, Origin, Role};
use crate::game::battle::spec::Audience;
use crate::game::battle::state::{Candidate, Choice, Work};
use crate::game::battle::view::{Question, View};
use crate::source::Result;

#[derive(Clone, Copy)]
pub struct Viewer {
    /// Whose side of the table is the near one.
    pub player: usize,
    pub sight: Sight,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Only what every player sees.
    Public,
    Own,
    All,
}

/// Where a rule is written: a section of the spec, an id, and for a move its own id too.
pub type Source = Vec<String>;

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq, Serialize)]
pub struct Chip {
    pub source: Source,
    pub name: String,
    pub value: i64,
}

/// A unit, a card, or something on offer.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq, Serialize)]
pub struct Thing {
    /// What a move calls it.
    key: String,
    pub source: Source,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<i64>,
    /// Of a stack, or in a pile.
    #[serde(skip_serializing_if = "Option::is_none")]
    copies: Option<i64>,
    /// And the most that it can have.
    #[serde(skip_serializing_if = "Option::is_none")]
    hp: Option<[i64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub numbers: Vec<Chip>,
    /// The move that it shows, with its damage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<Chip>,
    /// Whether that damage is only the mean of a roll.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_rolled: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_active: bool,
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    FarSide,
    FarBoard,
    Middle,
    Offer,
    NearBoard,
    NearSide,
    Hand,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq, Serialize)]
pub struct Row {
    place: Place,
    /// A pile lies closed, and lists each kind of card once.
    is_pile: bool,
    title: String,
    /// The cards that it has, seen or not.
    size: usize,
    pub things: Vec<Thing>,
}

#[derive(Serialize)]
pub struct Move {
    /// The keys of what is used, and of what it is aimed at.
    from: Option<String>,
    to: Option<String>,
    pub label: String,
    #[serde(skip)]
    pub choice: Choice,
}

impl Row {
    /// With no list of what a pile holds.
    pub fn in_brief(self) -> Row {
        Row { things: if self.is_pile { Vec::new() } else { self.things }, ..self }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let chips = self.things.iter().flat_map(|thing| thing.numbers.iter().chain(&thing.intent));
        self.things.iter().map(|thing| &thing.source).chain(chips.map(|chip| &chip.source))
    }
}

fn source(path: &[&str]) -> Source {
    path.iter().map(|part| (*part).into()).collect()
}

impl<'a> View<'a> {
    pub fn is_seen(self, viewer: Viewer, pile: usize, card: Card) -> bool {
        match viewer.sight {
            Sight::Public => (0..self.battle.players).all(|player| self.battle.sees(player, pile, card)),
            Sight::Own => self.battle.sees(viewer.player, pile, card),
            Sight::All => true,
        }
    }

    pub fn is_kept_from(self, viewer: Viewer, unit: usize) -> bool {
        match viewer.sight {
            Sight::Public => self.is_secretive(unit),
            Sight::Own => self.hides(unit, viewer.player),
            Sight::All => false,
        }
    }

    fn card_thing(self, card: Card, key: String) -> Thing {
        let face = self.battle.face(card);
        Thing { key, source: source(&["cards", &face.id]), name: face.name.clone(), ..Thing::default() }
    }

    /// The numbers and statuses that a unit shows.
    pub fn chips(self, unit: usize) -> Vec<Chip> {
        let battle = self.battle;
        let has_energy = !matches!(battle.settings.energy, Amount::Fixed(0));
        let is_spent = |at: usize| battle.abilities.iter().any(|it| it.pay.iter().any(|(paid, _)| *paid == at));
        let chip = |(at, kind): (usize, &crate::game::battle::rules::NumberKind)| {
            let boost = battle.boosts.iter().find(|boost| boost.number == Some(at));
            let value = boost.map_or(self.number(unit, at), |boost| self.boosted(unit, at as u16, boost.bonus as u16));
            let is_a_purse = unit < battle.seats.len() && (at == ENERGY && has_energy || is_spent(at));
            let section = if kind.role == Role::Status { "statuses" } else { "numbers" };
            (kind.role != Role::Text && (value != 0 || is_a_purse)).then(|| Chip {
                source: source(&[section, &kind.id]),
                name: kind.name.clone(),
                value,
            })
        };
        battle.numbers.iter().enumerate().filter_map(chip).collect()
    }

    fn unit_thing(self, viewer: Viewer, index: usize) -> Thing {
        let (battle, unit, key) = (self.battle, &self.state.units[index], format!("unit {index}"));
        let (is_hero, is_shown) = (index < battle.seats.len(), !self.is_kept_from(viewer, index));
        let mut thing = match unit.card.is_card() {
            true => self.card_thing(unit.card, key),
            false => {
                let kind = &battle.kinds[usize::from(unit.kind)];
                let name = if is_hero { self.who(index) } else { kind.name.clone() };
                let intent = kind.moves.get(usize::from(unit.intent)).filter(|_| unit.intent != NO_MOVE && is_shown);
                let preview = intent.and_then(|_| self.shown(index).ok()).unwrap_or_default();
                let intent = intent.map(|shown| Chip {
                    source: source(&["enemies", &kind.id, &shown.id]),
                    name: shown.name.replace('_', " "),
                    value: preview.damage,
                });
                let source = source(&[if is_hero { "decks" } else { "enemies" }, &kind.id]);
                Thing { key, source, name, intent, is_rolled: preview.is_rolled, ..Thing::default() }
            }
        };
        let has_hp = !is_hero || !battle.is_versus() || battle.names.spec.player.hp.is_some();
        (thing.hp, thing.numbers) = (has_hp.then_some([unit.hp.max(0), unit.max_hp]), self.chips(index));
        thing.block = Some(unit.block).filter(|block| *block > 0 && is_shown);
        thing.is_active =
            is_hero && battle.seats.len() > 1 && index == self.state.now.deciding && !self.state.is_over();
        let score =
            battle.settings.score.first().filter(|_| is_hero && (self.state.is_over() || viewer.sight == Sight::All));
        let score = score.and_then(|score| score.whole(self, &self.frame_of(index)).ok());
        thing.numbers.extend(score.map(|value| Chip { source: Vec::new(), name: "score".into(), value }));
        thing
    }

    fn is_near(self, viewer: Viewer, unit: usize) -> bool {
        self.state.team_of(unit) == self.team_of_player(viewer.player)
    }

    fn lies_open(self, zone: usize) -> bool {
        let (battle, rules) = (self.battle, &self.battle.zones[zone]);
        let is_used = battle.abilities.iter().any(|ability| ability.from == Origin::Zone(zone));
        let is_a_table = zone >= RESOLVING && Some(zone) != battle.deck && !rules.is_shared;
        rules.seen_by != Audience::Nobody && (zone == HAND || rules.hp.is_some() || is_used || is_a_table)
    }

    fn zone_row(self, viewer: Viewer, zone: usize, seat: usize) -> Option<Row> {
        let (battle, rules, cards) = (self.battle, &self.battle.zones[zone], self.zone(zone, seat));
        let (pile, is_near) = (battle.pile(zone, seat), self.is_near(viewer, seat));
        let is_always_there =
            [DRAW, DISCARD].contains(&zone) && battle.plays_from_a_deck() && !self.state.now.run.is_between_fights;
        (zone != GONE && (is_always_there || !cards.is_empty())).then_some(())?;
        let seen = Vec::from_iter(cards.iter().enumerate().filter(|(_, card)| self.is_seen(viewer, pile, **card)));
        let is_pile = !self.lies_open(zone) || seen.len() < cards.len();
        let is_played_from = battle.abilities[PLAY].from == Origin::Zone(zone);
        let thing = |(slot, card): (usize, &Card)| {
            if card.is_unit() {
                return self.unit_thing(viewer, card.unit.into());
            }
            let is_at_hand = is_played_from && seat == self.state.now.deciding && battle.face(*card).cost.is_some();
            let frame = is_at_hand.then(|| self.frame_for_use(PLAY, slot, self.state.first_foe(seat)));
            let cost = frame.and_then(|frame| self.cost_if_allowed(&frame).ok());
            let copies = rules.is_stacked.then(|| self.left_in_stack(*card));
            Thing { cost, copies, ..self.card_thing(*card, format!("card {pile} {slot}")) }
        };
        let things = match is_pile {
            false => seen.into_iter().map(thing).collect(),
            true => {
                let mut things = Vec::from_iter(seen.iter().map(|(_, card)| self.card_thing(**card, String::new())));
                things.sort_by(|one, other| (&one.name, &one.source).cmp(&(&other.name, &other.source)));
                let counted = |same: &[Thing]| Thing { copies: Some(same.len() as i64), ..same[0].clone() };
                things.chunk_by(|one, other| one == other).map(counted).collect()
            }
        };
        let place = match (is_near, is_pile) {
            _ if rules.is_shared => Place::Middle,
            (true, true) => Place::NearSide,
            (false, true) => Place::FarSide,
            (true, false) if is_played_from => Place::Hand,
            (true, false) => Place::NearBoard,
            (false, false) => Place::FarBoard,
        };
        let has_neighbours =
            (0..battle.seats.len()).filter(|other| self.is_near(viewer, *other) == is_near).count() > 1;
        let is_named = !rules.is_shared && has_neighbours && !(is_pile && battle.is_versus());
        let title = if is_named { format!("{}: {}", self.who(seat), rules.name) } else { rules.name.clone() };
        Some(Row { place, is_pile, title, size: cards.len(), things })
    }

    /// The key of something that can be picked where it lies.
    fn key_in_place(self, Candidate { card, pile, slot }: Candidate) -> Option<String> {
        if card.is_unit() {
            return Some(format!("unit {}", card.unit));
        }
        let (pile, player) = (usize::from(pile), self.to_act()?);
        let cards = (pile < self.state.piles.count()).then(|| self.state.piles.get(pile))?;
        let is_there = cards.get(usize::from(slot)).is_some_and(|own| own.id == card.id);
        let is_open = self.lies_open(self.battle.whereabouts(pile).1);
        (is_there && is_open && cards.iter().all(|card| self.battle.sees(player, pile, *card)))
            .then(|| format!("card {pile} {slot}"))
    }

    /// What a pick is from that lies nowhere on the table, each with its slot. Their order tells nothing of a pile's.
    fn on_offer(self) -> Result<Vec<(usize, Thing)>> {
        let mut slots = Vec::new();
        match self.question() {
            _ if self.offered(0).is_some() => slots.extend((0..).take_while(|slot| self.offered(*slot).is_some())),
            Question::Pick { .. } => self.answers(|slot| slots.push(slot))?,
            _ => {}
        }
        let thing = |slot: usize| match (self.offered(slot), self.candidate(slot)) {
            (Some(offered), _) => {
                let (id, name) = self.battle.offered_name(offered);
                let section = if self.battle.offered_card(offered).is_some() { "cards" } else { "statuses" };
                let price = (offered.price > 0).then(|| Chip {
                    source: Vec::new(),
                    name: "price".into(),
                    value: offered.price,
                });
                let (source, name) = (source(&[section, id]), name.replace('_', " "));
                Some((slot, Thing { source, name, numbers: Vec::from_iter(price), ..Thing::default() }))
            }
            (_, Some(found)) => {
                self.key_in_place(found).is_none().then(|| (slot, self.card_thing(found.card, String::new())))
            }
            _ => None,
        };
        let mut things = Vec::from_iter(slots.into_iter().filter_map(thing));
        if self.offered(0).is_none() {
            things.sort_by(|one, other| one.1.source.cmp(&other.1.source));
        }
        things.iter_mut().enumerate().for_each(|(nth, (_, thing))| thing.key = format!("offer {nth}"));
        Ok(things)
    }

    /// From the far side of the table to the near one.
    pub fn layout(self, viewer: Viewer) -> Result<Vec<Row>> {
        let (battle, now, mut rows) = (self.battle, &self.state.now, Vec::new());
        let units = |units: Vec<usize>, is_near: bool| Row {
            place: if is_near { Place::NearSide } else { Place::FarSide },
            is_pile: false,
            title: String::new(),
            size: units.len(),
            things: units.into_iter().map(|unit| self.unit_thing(viewer, unit)).collect(),
        };
        let enemies = self.state.left_to_right(now.living & now.leaders).filter(|unit| *unit >= battle.seats.len());
        let enemies = Vec::from_iter(enemies.filter(|_| !now.run.is_between_fights));
        rows.extend(enemies.first().map(|first| units(enemies.clone(), self.is_near(viewer, *first))));
        for seat in 0..battle.seats.len() {
            rows.push(units(vec![seat], self.is_near(viewer, seat)));
            let own = (0..battle.zones.len()).filter(|zone| self.seats_with_own(*zone).contains(&seat));
            rows.extend(own.filter_map(|zone| self.zone_row(viewer, zone, seat)));
        }
        let is_asked = viewer.sight == Sight::All || viewer.sight == Sight::Own && self.to_act() == Some(viewer.player);
        let things = if is_asked && !self.state.is_over() { self.on_offer()? } else { Vec::new() };
        let things = Vec::from_iter(things.into_iter().map(|(_, thing)| thing));
        let offer = Row { place: Place::Offer, is_pile: false, title: String::new(), size: things.len(), things };
        rows.extend((offer.size > 0).then_some(offer));
        rows.sort_by_key(|row| row.place);
        Ok(rows)
    }

    /// What asks for a pick, and what the pick is for.
    pub fn asker(self) -> Option<(&'a str, &'static str)> {
        let (names, task) = (&self.battle.names, self.state.tasks.last()?);
        let id = names.sources.get_index(usize::from(task.frame.source))?;
        let card = self.battle.cards.iter().find(|card| card.id == *id).map(|card| &*card.name);
        let name = card.or(names.status(id).map(|status| &*self.battle.numbers[status].name)).unwrap_or_default();
        matches!(self.question(), Question::Pick { .. }).then_some((name, CHOICES[self.choice_label()?]))
    }

    /// The ids of the abilities on offer, where passing goes on to others in the same turn.
    pub fn step_of_turn(self) -> Option<Vec<&'a str>> {
        let (Work::Decide(offered, _), abilities) = (self.state.tasks.last()?.work, &self.battle.abilities) else {
            return None;
        };
        let is_last = each_bit(offered).last() == Some(abilities.len() - 1);
        (!is_last).then(|| each_bit(offered).map(|ability| &*abilities[ability].id).collect())
    }

    fn describe_move(self, choice: Choice, on_offer: &[(usize, Thing)]) -> Move {
        let Choice::Take { ability, slot, target } = choice else {
            return Move { from: None, to: None, label: String::new(), choice };
        };
        let (battle, subject) = (self.battle, self.subject_of(choice));
        let name = |found: Candidate| match found.card.is_card() {
            true => battle.face(found.card).name.clone(),
            false => self.who(found.card.unit.into()),
        };
        let (Question::Act(_), used) = (self.question(), &battle.abilities[ability]) else {
            let offered = on_offer.iter().find(|it| it.0 == slot).map(|it| (it.1.key.clone(), it.1.name.clone()));
            let (from, label) = offered.or(subject.and_then(|it| Some((self.key_in_place(it)?, name(it))))).unzip();
            let label = label.unwrap_or_else(|| self.choice_name(choice, false).replace('_', " "));
            return Move { from, to: None, label, choice };
        };
        let aim = used.body.as_ref().map(|(_, aim)| aim).or(subject.map(|found| &battle.face(found.card).aim));
        let target =
            Some(target).filter(|it| *it < self.state.units.len() && !matches!(aim, None | Some(Aim::Nothing)));
        let user = (used.from == Origin::Units).then_some(slot);
        let words = [
            user.map(|unit| self.who(unit)),
            (ability != PLAY).then(|| used.name.clone()),
            subject.map(name),
            target.map(|unit| format!("→ {}", self.who(unit))),
        ];
        Move {
            from: user.map(|unit| format!("unit {unit}")).or(subject.and_then(|found| self.key_in_place(found))),
            to: target.map(|unit| format!("unit {unit}")),
            label: Vec::from_iter(words.into_iter().flatten()).join(" "),
            choice,
        }
    }

    /// Every legal one. Passing has no label, and comes last.
    pub fn moves(self) -> Result<Vec<Move>> {
        let (on_offer, mut moves) = (self.on_offer()?, Vec::new());
        self.choices(|choice| moves.push(self.describe_move(choice, &on_offer)))?;
        if matches!(self.state.tasks.last().map(|task| task.work), Some(Work::Ask(_))) {
            moves.sort_by(|one, other| (one.from.is_none(), &one.from).cmp(&(other.from.is_none(), &other.from)));
        }
        Ok(moves)
    }
}
