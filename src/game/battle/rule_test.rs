//! A designer's rule test: a position, some plays, and what should then hold.

use indexmap::IndexMap;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;

use super::rules::{MAX_AMOUNT, MAX_CARDS};
use super::spec::{EncounterSpec, Map};
use super::{Battle, Card, Cast, Choice, Context, Log, Play, Section, State, View};
use crate::expr::{Formula, Value};
use crate::game::Seeded;
use crate::source::{Error, Errors, Format, Node, Place, Placed, Problem, Result, either, from_node};

/// Rule tests for one spec.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct TestFile {
    #[schemars(rename = "format")]
    _format: Format,
    /// The `*.spec.toml` file that is tested.
    #[schemars(rename = "spec")]
    _spec: String,
    /// Keys that every test has, unless it gives its own.
    #[schemars(rename = "defaults")]
    _defaults: Option<RuleTest>,
    /// The tests, by id.
    #[schemars(rename = "tests")]
    _tests: IndexMap<String, RuleTest>,
}

type Cards = Option<Vec<Placed<String>>>;

/// A position in the middle of the player's turn, some plays, and what should then hold.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleTest {
    /// The enemies: each an id, or a table with `id`. It may be left out if the spec has one enemy.
    enemies: Option<Placed<Vec<Enemy>>>,
    /// What differs from the spec's player.
    player: Option<UnitSetup>,
    /// Energy left: the spec's by default.
    energy: Option<Placed<i64>>,
    /// The turn: 1 by default.
    turn: Option<std::num::NonZeroU16>,
    /// Card ids, from slot 0. It is the cards in `plays` by default.
    hand: Cards,
    /// Card ids, from the top.
    draw_pile: Cards,
    /// Card ids.
    discard_pile: Cards,
    /// Starts before the fight does, so that its opening triggers fire and the first hand is drawn.
    #[serde(default)]
    from_start: bool,
    /// Decides rolls and shuffles: 1 by default.
    seed: Option<u64>,
    /// Each a card's id, `{ card, target }`, or `"end_turn"`. When a card asks for a pick, the next id is that pick.
    #[serde(default)]
    plays: Vec<Move>,
    /// Formulas on the final position, and the value of each, as in `{ enemy.hp = 34, "size(hand)" = 2 }`.
    expect: Option<Expectations>,
    /// Cards in the final hand that must not be playable.
    unplayable: Cards,
}

/// A unit in a test.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UnitSetup {
    /// For an enemy: its id.
    id: Option<Placed<String>>,
    /// Its HP. The maximum rises to it if need be.
    hp: Option<Placed<i64>>,
    /// Its block.
    block: Option<Placed<i64>>,
    /// Stacks of statuses, over those that it starts with.
    #[serde(default)]
    statuses: Map<i64>,
    /// For an enemy: the move that it shows.
    #[serde(rename = "move")]
    shows: Option<Placed<String>>,
}

struct Enemy(Placed<String>, UnitSetup);

from_node!(Enemy, either::<String, UnitSetup>, |node| {
    let setup: UnitSetup = if node.table().is_some() {
        node.read()?
    } else {
        UnitSetup { id: Some(node.read()?), ..UnitSetup::default() }
    };
    Ok(Enemy(
        setup.id.clone().ok_or_else(|| Error::at(&node.place, "this enemy has no `id`", "add `id = \"...\"`"))?,
        setup,
    ))
});

/// A play at an enemy.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AimedPlay {
    /// The card's id.
    card: Placed<String>,
    /// The enemy's slot, from 0: the leftmost living one by default.
    target: Option<u8>,
}

struct Move(AimedPlay);

from_node!(Move, either::<String, AimedPlay>, |node| match node.table() {
    Some(_) => node.read().map(Move),
    None => Ok(Move(AimedPlay { card: node.read()?, target: None })),
});

struct Expectations(Vec<(Formula, Node)>);

from_node!(Expectations, |_| json_schema!({ "type": "object" }), |node| {
    fn flatten(table: &Node, above: &str, all: &mut Vec<(Formula, Node)>) {
        for (key, value) in table.entries() {
            match value.table() {
                Some(_) => flatten(value, &format!("{above}{key}."), all),
                None => all.push((Formula::new(&format!("{above}{key}"), value.key_place()), value.clone())),
            }
        }
    }
    let mut all = Vec::new();
    flatten(&node, "", &mut all);
    Ok(Expectations(all))
});

const END_TURN: &str = "end_turn";

/// How a test went.
pub struct Verdict {
    /// What did not hold, if anything.
    pub failure: Option<Error>,
    pub log: Log,
    /// The cards and statuses that it put on the table.
    pub covered: Vec<(Section, String)>,
}

impl RuleTest {
    fn cards_played(&self) -> impl Iterator<Item = &Placed<String>> {
        self.plays.iter().map(|play| &play.0.card).filter(|card| card.value != END_TURN)
    }

    fn units(&self) -> impl Iterator<Item = (usize, &UnitSetup)> {
        self.player
            .iter()
            .map(|player| (0, player))
            .chain((1..).zip(self.enemies.iter().flat_map(|enemies| enemies.iter().map(|enemy| &enemy.1))))
    }

    /// An error is a fault in the test or the spec, as opposed to a rule that does not hold.
    pub fn run(&self, spec: &Node, place: &Place) -> Result<Verdict> {
        let expected = self.expect.as_ref().map_or(&[][..], |expect| &expect.0);
        if expected.is_empty() && self.unplayable.as_ref().is_none_or(Vec::is_empty) {
            return Err(Error::at(place, "this test expects nothing", "add `expect = { enemy.hp = ... }`"));
        }
        let piles = [&self.hand, &self.draw_pile, &self.discard_pile, &self.unplayable].into_iter().flatten().flatten();
        let mut named: Vec<_> = piles.chain(self.cards_played()).map(|id| (Section::Cards, id.clone())).collect();
        named.extend(
            self.units()
                .flat_map(|(_, unit)| &unit.statuses)
                .map(|(id, stacks)| (Section::Statuses, Placed::at(id.clone(), &stacks.key))),
        );
        if named.len() > MAX_CARDS {
            return Err(Error::at(place, format!("this test is past the limit of {MAX_CARDS} cards"), "use fewer"));
        }
        let mut encounter = EncounterSpec::default();
        encounter.enemies = self
            .enemies
            .as_ref()
            .map(|enemies| Placed::at(enemies.iter().map(|enemy| enemy.0.clone()).collect(), &enemies.place));
        let battle = &Battle::compile(spec, Cast::Encounter(&encounter), &named)?;
        let codes = Errors::all(
            expected.iter().map(|(formula, _)| battle.compile_formula(formula, Context::SEEN.and(Context::END))),
        )?;

        let (mut state, mut chance, mut log) = (State::default(), Seeded::new(self.seed.unwrap_or(1)), Log::default());
        Play::new(battle, &mut state, &mut chance, &mut ()).stage()?;
        self.arrange(battle, &mut state)?;
        let held =
            |status: usize| (0..state.units.len()).any(|unit| View { battle, state: &state }.number(unit, status) != 0);
        let statuses = battle.statuses.iter().enumerate().filter(|(index, _)| held(*index));
        let mut covered: Vec<_> = statuses.map(|(_, status)| (Section::Statuses, status.id.to_string())).collect();
        covered.extend(
            self.cards_played().chain(self.unplayable.iter().flatten()).map(|id| (Section::Cards, id.value.clone())),
        );

        let (mut play, mut failures) = (Play::new(battle, &mut state, &mut chance, &mut log), Errors::default());
        play.resume(self.from_start)?;
        for Move(next) in &self.plays {
            match choice_for(play.view(), next)? {
                Ok(choice) => play.apply(choice)?,
                Err(cause) => {
                    let failure = Error::at(&next.card.place, cause, "the log above shows the plays so far");
                    return Ok(Verdict { failure: Some(failure), log, covered });
                }
            }
        }
        let view = play.view();
        for (code, (formula, wanted)) in codes.iter().zip(expected) {
            let found = code.value(view, &view.frame())?;
            if found != Value::of_node(wanted) {
                let cause = format!("`{}` is {found}, not {}", formula.text(), Value::of_node(wanted));
                failures.add(Error::at(&wanted.place, cause, "the log above shows what happened"));
            }
        }
        for id in self.unplayable.iter().flatten() {
            let in_hand = view.state.side.hand.iter().any(|card| *battle.cards[usize::from(card.kind)].id == *id.value);
            if !in_hand || choice_for(view, &AimedPlay { card: id.clone(), target: None })?.is_ok() {
                failures.add(Error::at(
                    &id.place,
                    format!("`{}` is playable, or is not in the hand", id.value),
                    "the log above shows what happened",
                ));
            }
        }
        covered.extend(
            log.0
                .iter()
                .filter(|entry| entry.event == "status")
                .filter_map(|entry| Some((Section::Statuses, entry.id.clone()?))),
        );
        Ok(Verdict { failure: failures.check().err(), log, covered })
    }

    fn arrange(&self, battle: &Battle, state: &mut State) -> Result<()> {
        let within = |number: &Placed<i64>, least: i64| match (least..=MAX_AMOUNT).contains(&number.value) {
            true => Ok(number.value),
            false => Err(Error::at(
                &number.place,
                "this number is out of range",
                format!("the limit is {least} to {MAX_AMOUNT}"),
            )),
        };
        for (index, setup) in self.units() {
            let unit = &mut state.units[index];
            unit.hp = setup.hp.as_ref().map_or(Ok(unit.hp), |hp| within(hp, 1))?;
            unit.max_hp = unit.max_hp.max(unit.hp);
            unit.block = setup.block.as_ref().map_or(Ok(unit.block), |block| within(block, 0))?;
            if let Some(id) = &setup.shows {
                let moves = || battle.kinds[usize::from(unit.kind)].moves.iter().map(|known| &*known.id);
                unit.intent = moves()
                    .position(|known| known == id.value)
                    .ok_or_else(|| Problem::unknown("move", id, moves()).at(&id.place))?
                    as u8;
            }
            for (id, stacks) in &setup.statuses {
                state.numbers[index * battle.stride + battle.index_of(Section::Statuses, id).unwrap_or(0)] =
                    within(stacks, -MAX_AMOUNT)?;
            }
        }
        let mut copies = 0..;
        let mut pile = |ids: &mut dyn Iterator<Item = &Placed<String>>| -> Vec<Card> {
            ids.zip(&mut copies)
                .map(|(id, copy)| Card { kind: battle.index_of(Section::Cards, id).unwrap_or(0) as u16, copy })
                .collect()
        };
        state.side.hand = match &self.hand {
            None if !self.from_start => pile(&mut self.cards_played().chain(self.unplayable.iter().flatten())),
            listed => pile(&mut listed.iter().flatten()),
        };
        state.side.draw = pile(&mut self.draw_pile.iter().flatten().rev());
        state.side.discard = pile(&mut self.discard_pile.iter().flatten());
        if !self.from_start {
            state.turn = self.turn.map_or(1, |turn| turn.get().into());
            state.turns = state.turn;
            let view = View { battle, state };
            state.side.energy = self
                .energy
                .as_ref()
                .map_or_else(|| view.amount(&battle.energy, &view.frame()), |energy| within(energy, 0))?;
        }
        Ok(())
    }
}

/// The legal choice that a play stands for, or why there is none.
fn choice_for(view: View, AimedPlay { card, target }: &AimedPlay) -> Result<Result<Choice, String>> {
    if view.state.outcome.is_some() {
        return Ok(Err("the fight is over before this play".into()));
    }
    let (pile, mut found) = (view.asked_pile(), None);
    view.choices(|choice| {
        let fits = match choice {
            Choice::EndTurn => card.value == END_TURN,
            Choice::Card { slot, target: unit } => {
                *view.battle.cards[usize::from(pile[slot].kind)].id == *card.value
                    && target.is_none_or(|slot| usize::from(slot) + 1 == unit)
            }
        };
        found = found.or(fits.then_some(choice));
    })?;
    Ok(found.ok_or_else(|| match view.state.side.asks.is_empty() {
        true => format!("`{}` is not in the hand, costs too much, or cannot be played at that target", card.value),
        false => format!("a card asks for a pick, and `{}` is not on offer", card.value),
    }))
}
