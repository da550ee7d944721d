//! A designer's rule test: a position, some plays, and what should then hold.

use indexmap::IndexMap;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;

use crate::expr::{Formula, Value};
use crate::game::battle::compile::{Cast, Opening, Options, Section};
use crate::game::battle::formula::Context;
use crate::game::battle::pieces::{HAND, PLAY, Piles, bit};
use crate::game::battle::play::{Happening, Play, Watcher};
use crate::game::battle::rules::{Battle, Origin, Role};
use crate::game::battle::spec::{ActionSpec, EncounterSpec, Map, Position, Word, split};
use crate::game::battle::state::{Choice, State};
use crate::game::battle::view::{Question, View};
use crate::game::battle::watch::Log;
use crate::game::{Chance, Seeded};
use crate::source::{Error, Errors, Format, Node, Place, Placed, Problem, Result, Scalar, either, from_node};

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

/// A position in the middle of the player's turn, some plays, and what should then hold.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct RuleTest {
    #[schemars(flatten)]
    position: Position,
    #[schemars(flatten)]
    script: Script,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Script {
    /// Starts before the fight does, so that its opening triggers fire and the first hand is drawn.
    #[serde(default)]
    from_start: bool,
    /// In place of a fight: a run of one floor, which is this action. The plays answer its picks, and play its fights.
    #[schemars(with = "Option<ActionSpec>")]
    floor: Option<Node>,
    /// Values that replace the spec's `params`.
    #[serde(default)]
    params: Map<Scalar>,
    /// Decides rolls and shuffles: 1 by default.
    seed: Option<u64>,
    /// Each a card's id, a table, or `"end_turn"`. When a pick is asked for, the next id is that pick, and `"done"` picks no more.
    #[serde(default)]
    plays: Vec<Move>,
    /// Formulas on the final position, and the value of each, as in `{ enemy.hp = 34, "size(hand)" = 2 }`.
    expect: Option<Expectations>,
    /// Cards in the final hand that must not be playable.
    #[serde(default)]
    unplayable: Vec<Word>,
}

/// A play at a target, or the use of another ability.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AimedPlay {
    /// The ability: `play` by default.
    #[serde(rename = "use")]
    ability: Option<Word>,
    /// The id of the card, or of the unit that uses the ability.
    card: Option<Word>,
    /// An enemy's slot, from 0, or a unit's id: the leftmost that it can be aimed at by default. Among units of one id, a foe comes first.
    target: Option<Scalar>,
}

struct Move(Placed<AimedPlay>);

from_node!(Move, either::<String, AimedPlay>, |node| match node.table() {
    Some(_) => node.read().map(Move),
    None => Ok(Move(Placed::of(AimedPlay { card: Some(node.read()?), ..AimedPlay::default() }, &node))),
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
const DONE: &str = "done";

/// How a test went.
pub struct Verdict {
    /// What did not hold, if anything.
    pub failure: Option<Error>,
    pub log: Log,
    /// The cards, statuses and enemies that it put on the table.
    pub covered: Vec<(Section, String)>,
}

/// A test of a file, with the keys that the file gives to all.
pub fn with_defaults(file: &Node, own: &Node) -> Node {
    let mut test = file.get("defaults").cloned().unwrap_or_else(|| Node::new_table(Default::default(), &own.place));
    test.overlay(own, &["player"]);
    test
}

/// A test's position, as the keys of an encounter.
pub fn position_of(test: &Node, spec: &Node) -> Result<Node> {
    let (read, mut position) = (RuleTest::read(test)?, test.clone());
    ["from_start", "seed", "plays", "expect", "unplayable"].into_iter().for_each(|key| _ = position.remove(key));
    if let Some(floor) = &read.script.floor {
        return Err(Error::at(floor.key_place(), "a test of a floor has no position in a fight", "name another test"));
    }
    let hand = read.encounter(spec, &test.place).position.hand;
    let hand: Vec<&str> = hand.iter().flat_map(|hand| hand.iter()).map(|id| id.as_str()).collect();
    let piles = [("hand", hand), ("draw_pile", Vec::new()), ("discard_pile", Vec::new())];
    for (key, ids) in piles.into_iter().filter(|(key, _)| test.get(key).is_none() && !read.script.from_start) {
        position.insert(key, Node::from_json(&ids.into(), &test.place));
    }
    Ok(position)
}

impl RuleTest {
    pub fn read(node: &Node) -> Result<RuleTest> {
        split(node).map(|(position, script)| RuleTest { position, script })
    }

    /// With the hand that it has by default.
    pub fn encounter(&self, spec: &Node, place: &Place) -> EncounterSpec {
        let mut position = self.position.clone();
        let is_listed =
            position.hand.is_some() || position.player.as_ref().is_some_and(|player| player.zones.contains_key("hand"));
        if !is_listed && !self.script.from_start && self.script.floor.is_none() {
            let played = self
                .script
                .plays
                .iter()
                .filter(|Move(play)| play.ability.is_none())
                .filter_map(|Move(play)| play.card.clone());
            let cards = played.filter(|id| spec.at(["cards", id]).is_some() || spec.at(["cards"]).is_none());
            position.hand = Some(Placed::at(cards.chain(self.script.unplayable.clone()).collect(), place));
        }
        EncounterSpec { position, ..EncounterSpec::default() }
    }

    /// An error is a fault in the test or the spec, as opposed to a rule that does not hold.
    pub fn run(&self, spec: &Node, place: &Place) -> Result<Verdict> {
        let script = &self.script;
        let expected = script.expect.as_ref().map_or(&[][..], |expect| &expect.0);
        if expected.is_empty() && script.unplayable.is_empty() {
            return Err(Error::at(place, "this test expects nothing", "add `expect = { enemy.hp = ... }`"));
        }
        let (encounter, mut spec) = (&self.encounter(spec, place), spec.clone());
        for (id, value) in &script.params {
            let known = spec.get("params").into_iter().flat_map(Node::keys);
            let unknown = Problem::unknown("parameter", id, known).at(&value.key);
            *spec.at_mut(["params", id]).ok_or(unknown)? = value.0.clone();
        }
        if let Some(floor) = &script.floor {
            let mut acts = Node::from_json(&serde_json::json!({ "test": { "floors": [{}] } }), &floor.place);
            acts.at_mut(["test", "floors", "0"]).into_iter().for_each(|only| *only = floor.clone());
            spec.insert("acts", acts);
        }
        let opening = match (&script.floor, script.from_start) {
            (Some(_), _) => Opening::Floor,
            (None, true) => Opening::Fight,
            (None, false) => Opening::Turn,
        };
        let (spec, cast) = (&spec, Cast::Test { encounter, opening });
        let also: Vec<_> = script.unplayable.iter().map(|id| (Section::Cards, id.clone())).collect();
        let battle = &Battle::compile(spec, cast, Options { also: &also, ..Options::default() })?;
        let codes = Errors::all(expected.iter().map(|(formula, _)| battle.compile_formula(formula, Context::FINAL)))?;
        Errors::all(script.plays.iter().map(|Move(play)| play.check(battle)))?;

        let (mut state, mut chance, mut piles) =
            (State::default(), Seeded::new(script.seed.unwrap_or(1)), Piles::default());
        battle.deal(chance.seed(), 0, &mut piles);
        let (mut witness, mut failures) = (Witness::default(), Errors::default());
        let mut play = Play::new(battle, &mut state, &mut chance, &mut witness);
        play.start(&piles)?;
        for Move(next) in &script.plays {
            match choice_for(play.view(), next)? {
                Ok(choice) => play.apply(choice)?,
                Err(cause) => {
                    let failure = Error::at(
                        next.card.as_ref().map_or(&next.place, |card| &card.place),
                        cause,
                        "the log above shows the plays so far",
                    );
                    return Ok(Verdict { failure: Some(failure), log: witness.log, covered: witness.covered });
                }
            }
        }
        let (view, hint) = (View { battle, state: &state }, "the log above shows what happened");
        if !state.is_over() && matches!(view.question(), Question::Pick { .. }) {
            let place = script.plays.last().map_or(place, |Move(play)| &play.place);
            let hint = format!("add the answer to `plays`: {}", answers(view)?);
            failures.add(Error::at(place, "the test ends with a pick unanswered", hint));
        }
        for (code, (formula, wanted)) in codes.iter().zip(expected) {
            let found = code.value(view, &view.frame_of(0))?;
            if found != Value::of_node(wanted) {
                failures.add(Error::at(
                    &wanted.place,
                    format!("`{}` is {found}, not {}", formula.text(), Value::of_node(wanted)),
                    hint,
                ));
            }
        }
        for id in &script.unplayable {
            let in_hand = view.zone(HAND, state.now.deciding).iter().any(|card| *battle.face(*card).id == *id.value);
            if !in_hand || choice_for(view, &AimedPlay { card: Some(id.clone()), ..AimedPlay::default() })?.is_ok() {
                failures.add(Error::at(&id.place, format!("`{}` is playable, or is not in the hand", id.value), hint));
            }
            witness.covered.push((Section::Cards, id.value.clone()));
        }
        Ok(Verdict { failure: failures.check().err(), log: witness.log, covered: witness.covered })
    }
}

/// Keeps the log, and notes what takes part.
#[derive(Default)]
struct Witness {
    log: Log,
    covered: Vec<(Section, String)>,
}

impl Watcher for Witness {
    fn see(&mut self, view: View, happening: Happening) {
        use Happening::{Played, Triggered, Used};
        self.log.see(view, happening);
        let View { battle, state } = view;
        let held =
            state.numbers.held().filter_map(|at| battle.numbers.get(at)).filter(|kind| kind.role == Role::Status);
        let statuses = held.map(|kind| (Section::Statuses, &kind.id));
        let units = state.units.iter().skip(battle.seats.len()).map(|unit| match unit.card.is_card() {
            true => (Section::Cards, &battle.face(unit.card).id),
            false => (Section::Enemies, &battle.kinds[usize::from(unit.kind)].id),
        });
        let card = if let Played { card, .. } | Used { card, .. } | Triggered { card, .. } = happening {
            Some(card)
        } else {
            None
        };
        let card = card.filter(|card| card.is_card()).map(|card| (Section::Cards, &battle.face(card).id));
        for (section, id) in statuses.chain(units).chain(card) {
            if !self.covered.iter().any(|known| known.0 == section && *known.1 == **id) {
                self.covered.push((section, id.to_string()));
            }
        }
    }
}

impl AimedPlay {
    /// Refuses a name that the spec has nowhere.
    fn check(&self, battle: &Battle) -> Result<()> {
        let (names, spec) = (&battle.names, &battle.names.spec);
        self.ability.iter().try_for_each(|id| names.ability(id).map(drop).map_err(|problem| problem.at(&id.place)))?;
        let Some(id) = &self.card else { return Ok(()) };
        let is_other = [END_TURN, DONE, "player"].contains(&id.as_str()) || names.options.contains(id.as_str());
        if is_other || spec.enemies.raw(id).or(spec.decks.raw(id)).is_some() {
            Ok(())
        } else {
            spec.cards.index("card", id, &id.place).map(drop)
        }
    }
}

/// What a test can answer a pick with.
fn answers(view: View) -> Result<String> {
    let mut answers = indexmap::IndexSet::new();
    let name = |choice| match view.subject_of(choice).filter(|found| found.card.is_card()) {
        Some(found) => view.battle.face(found.card).id.to_string(),
        None if choice == Choice::Pass => DONE.into(),
        None => view.choice_name(choice, false),
    };
    view.choices(|choice| _ = answers.insert(name(choice)))?;
    Ok(Vec::from_iter(answers).join(", "))
}

pub(super) fn id_of_unit<'a>(view: View<'a>, unit: usize) -> Option<&'a str> {
    let unit = view.state.units.get(unit)?;
    Some(if unit.card.is_card() {
        &view.battle.face(unit.card).id
    } else {
        &view.battle.kinds[usize::from(unit.kind)].id
    })
}

/// The legal choice that a play stands for, or why there is none.
fn choice_for(view: View, play: &AimedPlay) -> Result<Result<Choice, String>> {
    if view.state.is_over() {
        return Ok(Err("the fight is over before this play".into()));
    }
    let (battle, foes) = (view.battle, view.state.foes(view.state.now.deciding));
    let (wanted, is_acting) = (play.card.as_ref().map(|id| id.as_str()), matches!(view.question(), Question::Act(_)));
    let wanted_ability = play.ability.as_ref().and_then(|id| battle.names.ability(id).ok()).unwrap_or(PLAY);
    let mut fitting = Vec::new();
    view.choices(|choice| {
        let Choice::Take { ability, slot, target } = choice else {
            return fitting
                .extend((wanted == Some(END_TURN) && is_acting || wanted == Some(DONE)).then_some((false, choice)));
        };
        let thing = match view.subject_of(choice).map(|found| found.card) {
            Some(card) if card.is_card() => Some(battle.face(card).id.to_string()),
            Some(unit) => id_of_unit(view, unit.unit.into()).map(String::from),
            None if !is_acting => Some(view.choice_name(choice, false)),
            None => {
                id_of_unit(view, slot).filter(|_| battle.abilities[ability].from == Origin::Units).map(String::from)
            }
        };
        let is_aimed_right = play.target.as_ref().is_none_or(|Scalar(wanted)| match wanted.text() {
            Some(id) => id_of_unit(view, target) == Some(id),
            None => {
                view.state.left_to_right(foes).position(|foe| foe == target).map(|slot| (slot as i64).into())
                    == wanted.number()
            }
        });
        if ability == wanted_ability && is_aimed_right && wanted.is_none_or(|id| thing.as_deref() == Some(id)) {
            fitting.push((is_acting && foes & bit(target) == 0, choice));
        }
    })?;
    let wanted = wanted.or(play.ability.as_ref().map(|id| id.as_str())).unwrap_or_default();
    Ok(match (fitting.into_iter().min_by_key(|(is_at_own, _)| *is_at_own), &play.ability) {
        (Some((_, choice)), _) => Ok(choice),
        _ if !is_acting => Err(format!("a card asks for a pick, and `{wanted}` is not on offer: {}", answers(view)?)),
        (_, Some(id)) => Err(format!("`{}` cannot be used with `{wanted}` here, or not at that target", id.value)),
        _ => Err(format!("`{wanted}` is not in the hand, costs too much, or cannot be played at that target")),
    })
}
