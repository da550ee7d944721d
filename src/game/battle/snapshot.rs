//! A game under way, in the keys of a rule test: its position, a play, and what holds.

use serde_json::{Value as Json, json};

use super::formula::Context;
use super::pieces::{Card, ENERGY, GONE, HAND, NO_MOVE, PLAY, RESOLVING, bit, each_bit};
use super::rule_test::id_of_unit;
use super::rules::{Aim, Origin, Role};
use super::spec::Audience;
use super::state::Choice;
use super::view::{Question, View};
use crate::expr::Formula;

impl<'a> View<'a> {
    fn id_of(self, unit: usize) -> &'a str {
        // A test seats no decks.
        if self.battle.is_versus() && unit < self.battle.seats.len() {
            return "player";
        }
        id_of_unit(self, unit).unwrap_or_default()
    }

    fn setup(self, index: usize) -> Json {
        let (battle, unit) = (self.battle, &self.state.units[index]);
        let kind = (!unit.card.is_card()).then(|| &battle.kinds[usize::from(unit.kind)]);
        let starts_with =
            |at: usize| kind.iter().flat_map(|kind| &kind.numbers).chain(&battle.starting).any(|it| it.0 == at);
        let numbers = battle.numbers.iter().enumerate().filter(|(at, number)| {
            number.role != Role::Text && *at != ENERGY && (self.number(index, *at) != 0 || starts_with(*at))
        });
        let numbers = Json::from_iter(numbers.map(|(at, number)| (&*number.id, self.number(index, at))));
        let intent = kind.filter(|_| unit.intent != NO_MOVE).map(|kind| &*kind.moves[usize::from(unit.intent)].id);
        let keys = [
            ("id", (index >= battle.seats.len()).then(|| self.id_of(index).into())),
            ("hp", Some(unit.hp.max(1).into())),
            ("block", (unit.block > 0).then(|| unit.block.into())),
            ("statuses", Some(numbers).filter(|numbers| numbers.as_object().is_some_and(|all| !all.is_empty()))),
            ("move", intent.map(Json::from)),
        ];
        keys.into_iter().filter_map(|(key, value): (_, Option<Json>)| Some((key, value?))).collect()
    }

    fn seat_setup(self, seat: usize, has_the_shared: bool) -> Json {
        let (battle, mut setup) = (self.battle, self.setup(seat));
        let listed =
            |card: &Card| if card.is_unit() { self.setup(card.unit.into()) } else { json!(&*battle.face(*card).id) };
        for (index, zone) in battle.zones.iter().enumerate() {
            let mut cards = Vec::from_iter(self.zone(index, seat).iter().map(listed));
            let is_told = !zone.is_stacked && (has_the_shared || !zone.is_shared) && Some(index) != battle.deck;
            if zone.seen_by == Audience::Nobody {
                cards.reverse();
            }
            if is_told && ![GONE, RESOLVING].contains(&index) && (index == HAND || !cards.is_empty()) {
                setup["zones"][&*zone.id] = cards.into();
            }
        }
        setup
    }

    /// The seat that a test calls `player`: the one that has to decide or, in a party, the first.
    pub fn tested_seat(self) -> usize {
        if self.battle.is_versus() { self.state.now.deciding } else { 0 }
    }

    /// Those that live, from the left.
    pub fn enemies(self) -> impl Iterator<Item = usize> {
        let now = &self.state.now;
        self.state.left_to_right(now.living & now.leaders & !(bit(self.battle.seats.len()) - 1))
    }

    pub fn enemy_ids(self) -> Vec<String> {
        self.enemies().map(|unit| self.id_of(unit).into()).collect()
    }

    /// It leaves out what a test has no key for, such as a card's counters.
    pub fn as_position(self) -> Json {
        let (seat, seats) = (self.tested_seat(), self.battle.seats.len());
        let mut position = json!({
            "turn": self.state.now.turn.max(1),
            "energy": self.number(seat, ENERGY),
            "player": self.seat_setup(seat, true),
        });
        match self.battle.is_versus() {
            true => {
                position["opponents"] = (1..seats).map(|nth| self.seat_setup((seat + nth) % seats, false)).collect()
            }
            false => position["enemies"] = self.enemies().map(|unit| self.setup(unit)).collect(),
        }
        position
    }

    /// `stood` has a bit for each unit that lived in the test's position.
    pub fn as_play(self, choice: Choice, stood: u32) -> Json {
        let (battle, is_acting) = (self.battle, matches!(self.question(), Question::Act(_)));
        let Choice::Take { ability, slot, target } = choice else {
            return if is_acting { "end_turn" } else { "done" }.into();
        };
        let (used, subject) = (&battle.abilities[ability], self.subject_of(choice).map(|found| found.card));
        let card = match subject {
            Some(card) if card.is_card() => Some(battle.face(card).id.to_string()),
            Some(unit) => Some(self.id_of(unit.unit.into()).into()),
            None if !is_acting => Some(self.choice_name(choice, false)),
            None => (used.from == Origin::Units).then(|| self.id_of(slot).into()),
        };
        let aim =
            used.body.as_ref().map(|(_, aim)| aim).or(subject.filter(|it| it.is_card()).map(|it| &battle.face(it).aim));
        let is_aimed = is_acting && target < self.state.units.len() && !matches!(aim, None | Some(Aim::Nothing));
        let (foes, living) = (self.state.foes(self.state.now.deciding), self.state.now.living);
        // Those that have died since keep their slots.
        let slot = self.state.left_to_right(foes & (stood | living)).position(|foe| foe == target);
        let has_a_namesake = || each_bit(living).any(|unit| unit != target && self.id_of(unit) == self.id_of(target));
        let target = (is_aimed && self.state.units.len() > 2)
            .then(|| slot.filter(|_| has_a_namesake()).map_or_else(|| json!(self.id_of(target)), |slot| json!(slot)));
        let keys = [
            ("use", (is_acting && ability != PLAY).then(|| json!(&*used.id))),
            ("card", card.map(Json::from)),
            ("target", target),
        ];
        match keys {
            [(_, None), (_, Some(card)), (_, None)] => card,
            keys => keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        }
    }

    /// Formulas on a seat and its foes, each with its value.
    pub fn facts(self, seat: usize) -> Vec<(String, i64)> {
        let (battle, foe) = (self.battle, self.state.first_foe(seat));
        let is_alone = self.state.living_foes(seat).count_ones() == 1;
        let foes =
            if is_alone { ["enemy.hp", "enemy.block"] } else { ["sum(enemies.hp over enemies)", "size(enemies)"] };
        let mut formulas = Vec::from_iter(
            ["player.hp", "player.block", "energy", "size(hand)"].iter().chain(&foes).map(|it| it.to_string()),
        );
        for (who, unit) in [("player", seat)].into_iter().chain(is_alone.then_some(("enemy", foe))) {
            let held = battle.numbers.iter().enumerate().filter(|(at, _)| *at != ENERGY && self.number(unit, *at) != 0);
            formulas.extend(held.filter_map(|(_, number)| match number.role {
                Role::Status => Some(format!("{who}.status.{}", number.id)),
                Role::Resource => Some(format!("{who}.{}", number.id)),
                Role::Text => None,
            }));
        }
        let value = |formula: String| {
            let code = battle.compile_formula(&Formula::new(&formula, &battle.place), Context::FINAL).ok()?;
            Some((formula, code.whole(self, &self.frame_of(seat)).ok()?))
        };
        formulas.into_iter().filter_map(value).collect()
    }
}
