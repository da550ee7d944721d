//! The smallest sets of cards with which a turn need never end.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::games::{Desk, Purpose, Scene, Stage, Table, Trial};
use super::review::{Discovery, Review, Showing, Shown, listing, percent, say, text};
use super::study::Study;
use crate::game::Outcome;
use crate::game::battle::{Change, Choice, Log, Play, State, Tamper, View, Watcher, each_bit};
use crate::policy::usual_choice;
use crate::source::{Result, work};

/// A turn of so many choices, from a handful of cards, is taken to be endless.
const ENOUGH: usize = 240;
const MOST_POSITIONS: usize = 1200;
/// Where players gain means as a game goes on, a set is also tried after so many turns.
const LATER_TURN: i64 = 8;
/// Partners that are tried with a card that brings others, one at a time and two at a time.
const MOST_PARTNERS: usize = 24;
const MOST_PAIRED_PARTNERS: usize = 5;
/// In real play, one card that is played so often in a turn has reached its loop.
const REACHED: u32 = 10;
const SHOWN_CHOICES: usize = 12;
const MOST_REPORTED: usize = 20;

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    pub loops: usize,
    pub review: Review,
}

/// A depth-first search for a very long turn.
struct Hunt<'a> {
    study: &'a Study<'a>,
    scene: &'a Scene,
    seen: HashSet<u128>,
    /// Each choice so far, with any kind of card that it played, and all that the player had gained before it.
    line: Vec<(Choice, Option<u16>, i64)>,
}

/// It grows with any number on the table, and with any harm to the foes.
fn fortune(state: &State, seat: usize) -> i64 {
    let own = &state.units[seat];
    let harm = each_bit(state.foes(seat)).map(|foe| state.units[foe].max_hp - state.units[foe].hp);
    let mut total = harm.chain([own.hp, own.block]).fold(0, i64::saturating_add);
    state.numbers.each_value(u32::MAX, |_, _, value| total = total.saturating_add(value.abs()));
    total
}

impl Hunt<'_> {
    /// Makes a choice, and the usual ones of other players.
    fn step<W: Watcher>(&self, table: &mut Table<W>, mut choice: Choice) -> Result<()> {
        let battle = &self.study.battles[self.scene.bench];
        loop {
            Play::new(battle, &mut table.state, &mut table.luck, table.watcher).apply(choice)?;
            let view = View { battle, state: &table.state };
            if view.to_act().is_none_or(|player| player == self.scene.player) {
                return Ok(());
            }
            choice = usual_choice(view)?;
        }
    }

    /// The table with a deck of only these cards, as the player's turn of this number begins.
    fn lay_out<'w, W: Watcher>(&self, cards: &[usize], turn: i64, watcher: &'w mut W) -> Result<Table<'w, W>> {
        let (study, scene) = (self.study, self.scene);
        let (battle, slots) = (&study.battles[scene.bench], &study.benches[scene.bench].slots);
        let added = cards.iter().filter_map(|card| slots[*card]).map(|kind| Tamper::Add(kind as u16));
        let changes =
            [Tamper::Empty].into_iter().chain(added).map(|edit| Change { seat: 0, zone: study.catalogue.home, edit });
        let scene = &Scene { drafted: changes.collect(), fork: scene.fork.clone(), ..*scene };
        let mut table = study.open(scene, &Trial::default(), watcher)?;
        // So a loop that wins goes on.
        table.state.make_foes_sturdy();
        for _ in 0..MOST_POSITIONS {
            let view = View { battle, state: &table.state };
            if view.to_act().is_none() || view.state.now.turn >= turn && view.to_act() == Some(0) {
                break;
            }
            let (choice, hp) = (usual_choice(view)?, table.state.units[0].hp);
            self.step(&mut table, choice)?;
            table.state.units[0].hp = hp;
        }
        Ok(table)
    }

    /// A turn may pass once, so that a lasting card can be played ahead.
    fn goes_on(&mut self, table: &Table<()>, started: usize, may_pass: bool) -> Result<bool> {
        let view = View { battle: &self.study.battles[self.scene.bench], state: &table.state };
        if view.to_act().is_none() || view.interlude().is_some() {
            return Ok(view.outcome(0) == Some(Outcome::Endless) && !self.line.is_empty());
        }
        let now = fortune(view.state, 0);
        if self.line.len() - started >= ENOUGH {
            return Ok(now - self.line[started + ENOUGH / 2].2 >= ENOUGH as i64 / 16);
        }
        if self.seen.len() > MOST_POSITIONS || !self.seen.insert(view.loose_key(0)) {
            return Ok(false);
        }
        let mut choices = Vec::new();
        view.distinct_choices(&mut choices)?;
        for choice in choices {
            let mut next = Table { state: table.state.clone(), luck: table.luck, watcher: &mut () };
            // A number that overflows stops the game, and leaves nothing more to try.
            if self.step(&mut next, choice).is_err() {
                continue;
            }
            let is_new_turn = next.state.now.turns != view.state.now.turns && !next.state.is_over();
            let played = view.card_of(choice).filter(|_| view.state.now.offered != 0).map(|(kind, _)| kind);
            self.line.push((choice, played, now));
            let (started, is_allowed) = if is_new_turn { (self.line.len(), may_pass) } else { (started, true) };
            if is_allowed && self.goes_on(&next, started, may_pass && !is_new_turn)? {
                return Ok(true);
            }
            self.line.pop();
        }
        Ok(false)
    }

    /// The turn from which these cards loop, if they do. It leaves the way in `line`.
    fn finds(&mut self, cards: &[usize]) -> Result<Option<i64>> {
        work::check_wanted()?;
        for turn in [1].into_iter().chain(self.study.catalogue.is_versus().then_some(LATER_TURN)) {
            for may_pass in [false, true] {
                (self.line, self.seen) = Default::default();
                let Ok(Table { state, luck, .. }) = self.lay_out(cards, turn, &mut ()) else { continue };
                if self.goes_on(&Table { state, luck, watcher: &mut () }, 0, may_pass)? {
                    return Ok(Some(turn));
                }
            }
        }
        Ok(None)
    }

    /// The smallest sets that loop with a card. Each is sorted.
    fn sets_with(&mut self, card: usize, deck_cards: &[usize]) -> Result<Vec<Vec<usize>>> {
        let items = &self.study.catalogue.items;
        let own = &items[card].links;
        let helps = |other: usize| {
            let links = &items[other].links;
            let reasons = [links.feeds(own), own.feeds(links), links.does.contains("energy"), links.brings_cards()];
            reasons.iter().position(|reason| *reason).map(|reason| (reason, !items[other].is_in_starting_deck, other))
        };
        let others = deck_cards.iter().filter(|other| own.brings_cards() && **other != card);
        let mut partners = Vec::from_iter(others.filter_map(|other| helps(*other)));
        partners.sort_unstable();
        let partners = Vec::from_iter(partners.into_iter().take(MOST_PARTNERS).map(|(.., other)| other));
        let paired = &partners[..partners.len().min(MOST_PAIRED_PARTNERS)];
        let trios = paired
            .iter()
            .enumerate()
            .flat_map(|(nth, one)| paired[..nth].iter().map(|other| vec![card, card, *one, *other]));
        let tiers: [Vec<Vec<usize>>; 7] = [
            vec![vec![card]],
            vec![vec![card; 2]],
            partners.iter().map(|other| vec![card, *other]).collect(),
            partners.iter().map(|other| vec![card, card, *other]).collect(),
            vec![vec![card; 3]],
            partners.iter().map(|other| vec![card, card, *other, *other]).collect(),
            trios.collect(),
        ];
        for tier in tiers {
            let mut found = Vec::new();
            for set in tier {
                // The card has to be what goes round, and not a bystander of another's loop.
                let kind = self.study.benches[self.scene.bench].slots[card].map(|kind| kind as u16);
                let is_played =
                    |line: &[(Choice, Option<u16>, i64)]| line.iter().rev().take(ENOUGH / 4).any(|step| step.1 == kind);
                if self.finds(&set)?.is_some() && is_played(&self.line) {
                    found.push(set);
                }
            }
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

fn hunt<'a>(study: &'a Study<'a>, scene: &'a Scene) -> Hunt<'a> {
    Hunt { study, scene, seen: HashSet::new(), line: Vec::new() }
}

fn first_fight(study: &Study) -> Result<Scene> {
    study.scene(Stage::FirstFight, Purpose::Survey, 0, &mut Desk::default())
}

pub(super) fn show(study: &Study, cards: &[usize]) -> Result<Shown> {
    let (scene, mut log) = (&first_fight(study)?, Log::default());
    let mut hunt = hunt(study, scene);
    let turn = hunt.finds(cards)?.unwrap_or(1);
    let mut table = hunt.lay_out(cards, turn, &mut log)?;
    hunt.line.iter().take(SHOWN_CHOICES).try_for_each(|(choice, ..)| hunt.step(&mut table, *choice))?;
    let caption = say("audit_loop_game", [text(study.set_name(cards))]);
    let fight = log.0.last().map(|entry| entry.fight).filter(|_| scene.fork.is_some());
    Ok(Shown { caption, seed: scene.seed, entries: log.0, fight })
}

impl Study<'_> {
    fn set_name(&self, cards: &[usize]) -> String {
        let copies = |same: &[usize]| {
            let name = &self.catalogue.items[same[0]].name;
            if same.len() > 1 { format!("{} × {name}", same.len()) } else { name.clone() }
        };
        Vec::from_iter(cards.chunk_by(|one, other| one == other).map(copies)).join(" + ")
    }

    pub fn loops(&self) -> Result<Findings> {
        self.once("loops", || {
            let (scene, cards) =
                (&first_fight(self)?, self.catalogue.indices(|item| item.zone == Some(self.catalogue.home)));
            let of_card = |card: &usize| hunt(self, scene).sets_with(*card, &cards);
            let mut all = Vec::from_par_iter(cards.par_iter().map(of_card)).into_iter().collect::<Result<Vec<_>>>()?;
            all.retain(|sets| !sets.is_empty());
            all.sort_by_key(|sets| sets[0].len());
            // A set that holds a smaller loop, or the same one, is no news.
            let mut known: Vec<Vec<Vec<usize>>> = Vec::new();
            for mut sets in all {
                let holds = |set: &[usize], smaller: &Vec<usize>| {
                    let copies = |set: &[usize], card| set.iter().filter(|other| *other == card).count();
                    smaller.iter().all(|card| copies(set, card) >= copies(smaller, card))
                };
                sets.retain(|set| !known.iter().flatten().any(|smaller| holds(set, smaller)));
                known.extend((!sets.is_empty()).then_some(sets));
            }
            let discoveries =
                known.iter().take(MOST_REPORTED).map(|sets| self.describe_loop(scene, sets)).collect::<Result<_>>()?;
            let remarks = Vec::from_iter(
                (known.len() > MOST_REPORTED).then(|| say("audit_more_loops", [text(known.len() - MOST_REPORTED)])),
            );
            Ok(Findings { loops: known.len(), review: Review { discoveries, remarks } })
        })
    }

    fn describe_loop(&self, scene: &Scene, sets: &[Vec<usize>]) -> Result<Discovery> {
        let (set, items, mut hunt) = (&sets[0], &self.catalogue.items, hunt(self, scene));
        hunt.finds(set)?;
        let name_of =
            |kind: u16| self.catalogue.name_in("cards", &self.battles[scene.bench].cards[usize::from(kind)].id);
        let plays = Vec::from_iter(hunt.line.iter().filter_map(|step| step.1).take(SHOWN_CHOICES / 2).map(name_of));
        let is_reached = |record: &super::games::Record| {
            let is_member = |card: &usize| self.benches[record.bench].slots[*card] == Some(record.streak.1.into());
            (record.streak.0 >= REACHED || record.is_endless) && set.iter().any(is_member)
        };
        let (survey, games) = (self.survey()?, self.count.div_ceil(4));
        let given =
            self.records(Stage::Anywhere, Purpose::Confirming, &[Trial::giving(set, 1)], 0..games, |_, it| {
                is_reached(it)
            })?;
        let (reached, when_given) =
            (survey.share(is_reached), given[0].iter().filter(|is| **is).count() as f64 / games as f64);
        let sentence = say("audit_loop", [text(self.set_name(set)), text(plays.join(", "))]);
        let weight = 0.1 + 2.0 * reached + 0.5 * when_given;
        let mut discovery = Discovery::new("INFINITE", Some(("card", &items[set[0]].id)), sentence, weight);
        let others = Vec::from_iter(sets[1..].iter().map(|set| self.set_name(set)));
        discovery.sentences.extend(
            (!others.is_empty()).then(|| say("audit_loop_also", [listing(others.iter().map(String::as_str), 3)])),
        );
        let reach = [percent(reached), text(survey.records.len()), percent(when_given)];
        discovery.sentences.push(say("audit_loop_reached", reach));
        discovery.sentences.extend((reached + when_given == 0.0).then(|| say("audit_loop_remote", [])));
        Ok(discovery.shown_by(Showing::Loop(set.clone())))
    }
}
