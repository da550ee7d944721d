//! The smallest sets of cards with which a turn need never end.

use std::collections::HashSet;

use rayon::prelude::*;

use super::advice::{Case, oddest_dials};
use super::games::{Desk, Record, Table};
use super::measure::Measure;
use super::review::{Discovery, Review, listing, percent, say, text};
use super::scene::{Purpose, Scene, Stage};
use super::showing::{Showing, Shown};
use super::study::Study;
use super::trial::Trial;
use crate::game::battle::{Change, Choice, Log, State, Tamper, Tampering, View, each_bit};
use crate::game::{Chance, Outcome, Source};
use crate::policy::usual_choice;
use crate::source::{Result, work};

/// A turn of so many choices, from a handful of cards, is taken to be endless.
const ENOUGH: usize = 240;
const MOST_POSITIONS: usize = 1200;
/// Where players gain means as a game goes on, a set is also tried after so many turns.
const LATER_TURN: i64 = 8;
/// Partners that are tried with a card, one at a time and two at a time.
const MOST_PARTNERS: usize = 24;
const MOST_PAIRED_PARTNERS: usize = 5;
/// In real play, one card that is played so often in a turn has reached its loop.
const REACHED: u32 = 10;
const SHOWN_CHOICES: usize = 12;
const MOST_REPORTED: usize = 20;

#[derive(Default)]
pub struct Findings {
    pub loops: usize,
    pub review: Review,
}

/// A depth-first search for a very long turn.
struct Hunt<'a> {
    study: &'a Study<'a>,
    scene: &'a Scene,
    /// Each position, with the luck that is to come: after a roll that missed, the next may hit.
    seen: HashSet<(u128, u64)>,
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

impl<'a> Hunt<'a> {
    fn new(study: &'a Study<'a>, scene: &'a Scene) -> Hunt<'a> {
        Hunt { study, scene, seen: HashSet::new(), line: Vec::new() }
    }

    fn view<'t>(&self, table: &'t Table) -> View<'t>
    where
        'a: 't,
    {
        View { battle: &self.study.battles[self.scene.bench], state: &table.state }
    }

    /// Makes a choice, and the usual ones of other players.
    fn step(&self, table: &mut Table, choice: Choice) -> Result<()> {
        table.apply(self.study, self.scene.bench, choice)?;
        while self.view(table).to_act().is_some_and(|player| player != self.scene.player) {
            table.apply(self.study, self.scene.bench, usual_choice(self.view(table))?)?;
        }
        Ok(())
    }

    /// The table with a deck of only these cards, as the player's turn of this number begins.
    fn lay_out(&self, cards: &[usize], turn: i64, log: Option<Log>) -> Result<Table> {
        let (study, scene) = (self.study, self.scene);
        let added = cards.iter().filter_map(|card| study.kinds(scene.bench, *card).next()).map(Tamper::Add);
        let changes =
            [Tamper::Empty].into_iter().chain(added).map(|edit| Change { seat: 0, zone: study.catalogue.home, edit });
        let mut table = Table::of(study, scene, Tampering { changes: changes.collect(), ..Tampering::default() }, log)?;
        // So a loop that wins goes on.
        table.state.make_foes_sturdy();
        for _ in 0..MOST_POSITIONS {
            let view = self.view(&table);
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
    fn goes_on(&mut self, table: &Table, started: usize, may_pass: bool) -> Result<bool> {
        let (view, length) = (self.view(table), self.line.len() - started);
        if view.to_act().is_none() || view.interlude().is_some() {
            // Only what doubles with each play can beat sturdy foes.
            let has_overwhelmed =
                view.outcome(0).is_none_or(|it| it == Outcome::Won) && self.line.len() >= REACHED as usize;
            return Ok(has_overwhelmed || view.outcome(0) == Some(Outcome::Endless) && !self.line.is_empty());
        }
        let now = fortune(view.state, 0);
        if length >= ENOUGH {
            return Ok(now - self.line[started + ENOUGH / 2].2 >= ENOUGH as i64 / 16);
        }
        let next_roll = table.luck.clone().below(Source::Effects, u64::MAX);
        if self.seen.len() > MOST_POSITIONS || !self.seen.insert((view.loose_key(0), next_roll)) {
            return Ok(false);
        }
        let mut choices = Vec::new();
        view.distinct_choices(&mut choices)?;
        for choice in choices {
            let mut next = table.clone();
            let played = view.card_of(choice).filter(|_| view.state.now.offered != 0).map(|(kind, _)| kind);
            self.line.push((choice, played, now));
            // A number that overflows stops the game.
            let (has_overflown, turns) = (self.step(&mut next, choice).is_err(), view.state.now.turns);
            let is_new_turn = next.state.now.turns != turns && !next.state.is_over();
            let (started, is_allowed) = if is_new_turn { (self.line.len(), may_pass) } else { (started, true) };
            let goes_on = match has_overflown {
                true => length >= REACHED as usize,
                false => is_allowed && self.goes_on(&next, started, may_pass && !is_new_turn)?,
            };
            if goes_on {
                return Ok(true);
            }
            self.line.pop();
        }
        Ok(false)
    }

    /// The turn from which these cards loop, if they do. It leaves the way in `line`.
    fn finds(&mut self, cards: &[usize]) -> Result<Option<i64>> {
        work::check_wanted()?;
        for turn in [1].into_iter().chain(self.study.catalogue.is_versus.then_some(LATER_TURN)) {
            for may_pass in [false, true] {
                (self.line, self.seen) = Default::default();
                let Ok(table) = self.lay_out(cards, turn, None) else { continue };
                if self.goes_on(&table, 0, may_pass)? {
                    return Ok(Some(turn));
                }
            }
        }
        Ok(None)
    }

    /// The smallest sets that loop with a card. One that brings no other to hand can only set off triggers that never end.
    fn sets_with(&mut self, card: usize, deck_cards: &[usize]) -> Result<Vec<Vec<usize>>> {
        let items = &self.study.catalogue.items;
        let own = &items[card].links;
        let helps = |other: usize| {
            let links = &items[other].links;
            let reasons = [links.feeds(own), own.feeds(links), links.does.contains("energy"), links.brings_cards()];
            let reason =
                reasons.iter().position(|reason| *reason).filter(|reason| *reason == 0 || own.brings_cards())?;
            Some((reason, items[other].starting_copies == 0, other))
        };
        let mut partners =
            Vec::from_iter(deck_cards.iter().filter(|other| **other != card).filter_map(|other| helps(*other)));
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
        // The card has to be what goes round, and not a bystander of another's loop.
        let kind = self.study.kinds(self.scene.bench, card).next();
        for tier in tiers.into_iter().take(if own.brings_cards() { usize::MAX } else { 3 }) {
            let mut found = Vec::new();
            for set in tier {
                if self.finds(&set)?.is_some() && self.line.iter().rev().take(ENOUGH / 4).any(|step| step.1 == kind) {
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

impl Study<'_> {
    fn first_fight(&self) -> Result<Scene> {
        Ok(self.scenes(Stage::Opening, Purpose::Survey, 0, &mut Desk::default())?.swap_remove(0))
    }

    pub(super) fn show_loop(&self, cards: &[usize]) -> Result<Shown> {
        let scene = &self.first_fight()?;
        let mut hunt = Hunt::new(self, scene);
        let turn = hunt.finds(cards)?.unwrap_or(1);
        let mut table = hunt.lay_out(cards, turn, Some(Log::default()))?;
        let opening = self.varied(|_| {})?.into_opening(scene.bench, scene.player, table.clone());
        // The last may overflow.
        _ = hunt.line.iter().take(SHOWN_CHOICES).try_for_each(|(choice, ..)| hunt.step(&mut table, *choice));
        let (caption, entries) =
            (say("audit_loop_game", [text(self.set_name(cards))]), table.log.unwrap_or_default().0);
        let fight = entries.last().map(|entry| entry.fight).filter(|_| scene.fork.is_some());
        Ok(Shown { caption, seed: scene.seed, entries, beside: Vec::new(), fight, opening })
    }

    fn set_name(&self, cards: &[usize]) -> String {
        let copies = |same: &[usize]| {
            let name = &self.catalogue.items[same[0]].name;
            if same.len() > 1 { format!("{} × {name}", same.len()) } else { name.clone() }
        };
        Vec::from_iter(cards.chunk_by(|one, other| one == other).map(copies)).join(" + ")
    }

    /// For each card that loops, its smallest sets. A set that holds a smaller loop, or the same one, is no news.
    fn looping_sets(&self, scene: &Scene) -> Result<Vec<Vec<Vec<usize>>>> {
        let cards = self.catalogue.indices(|item| item.zone == Some(self.catalogue.home));
        let of_card = |card: &usize| Hunt::new(self, scene).sets_with(*card, &cards);
        let mut all = Vec::from_par_iter(cards.par_iter().map(of_card)).into_iter().collect::<Result<Vec<_>>>()?;
        all.retain(|sets| !sets.is_empty());
        all.sort_by_key(|sets| sets[0].len());
        let copies = |set: &[usize], card: &usize| set.iter().filter(|other| *other == card).count();
        let holds =
            |set: &[usize], smaller: &[usize]| smaller.iter().all(|card| copies(set, card) >= copies(smaller, card));
        let mut known: Vec<Vec<Vec<usize>>> = Vec::new();
        for mut sets in all {
            sets.retain(|set| !known.iter().flatten().any(|smaller| holds(set, smaller)));
            known.extend((!sets.is_empty()).then_some(sets));
        }
        Ok(known)
    }

    pub fn loops(&self) -> Result<Findings> {
        let (scene, key) = (&self.first_fight()?, self.key_of("loops"));
        let known =
            self.recall(key).map_or_else(|| self.looping_sets(scene).inspect(|all| self.keep(key, all, 0)), Ok)?;
        let described = known.iter().take(MOST_REPORTED).map(|sets| self.describe_loop(scene, sets));
        let mut discoveries = described.collect::<Result<Vec<_>>>()?;
        let cases = discoveries.iter_mut().zip(known.iter().map(|sets| self.loop_case(sets)));
        self.advise(cases.take(self.most_mended).collect())?;
        let more = known.len().checked_sub(MOST_REPORTED + 1).map(|more| say("audit_more_loops", [text(more + 1)]));
        Ok(Findings { loops: known.len(), review: Review { discoveries, remarks: Vec::from_iter(more) } })
    }

    /// The card that goes round is the one to change.
    fn loop_case<'a>(&self, sets: &'a [Vec<usize>]) -> Case<'a> {
        let (catalogue, card) = (&self.catalogue, &self.catalogue.items[sets[0][0]]);
        let peers = Vec::from_iter(catalogue.items.iter().map(|item| &item.entry));
        let dials = oddest_dials("cards", &[(&card.id, &card.entry)], &peers, &catalogue.cost_key, true);
        let gap = move |study: &Study, _, _| {
            let scene = &study.first_fight()?;
            let loops = sets.iter().find_map(|set| Hunt::new(study, scene).finds(set).transpose()).transpose()?;
            Ok(Measure { mean: f64::from(loops.is_some()), ..Measure::default() })
        };
        let case = Case::of_dials(dials, [0.5; 2], Box::new(gap), Box::new(|_| say("audit_loop_effect", [])));
        Case { cost: catalogue.cost_dial(card, true), ..case }
    }

    fn describe_loop(&self, scene: &Scene, sets: &[Vec<usize>]) -> Result<Discovery> {
        let (set, mut hunt) = (&sets[0], Hunt::new(self, scene));
        hunt.finds(set)?;
        let name_of = |kind: u16| self.battles[scene.bench].cards[usize::from(kind)].name.as_str();
        let plays = Vec::from_iter(hunt.line.iter().filter_map(|step| step.1).take(SHOWN_CHOICES / 2).map(name_of));
        let is_reached = |record: &Record| {
            let mut kinds = set.iter().flat_map(|card| self.kinds(record.bench, *card));
            let is_endless = record.outcome() == Outcome::Endless;
            kinds.any(|kind| {
                record.streak >= (REACHED, 0) && record.streak.1 == kind || is_endless && record.played.contains(&kind)
            })
        };
        let (survey, trial) = (self.survey()?, Trial { with: set.clone(), ..Trial::default() });
        let when_given = self.records(Stage::Telling, Purpose::Confirming, trial, 0..self.games(4))?.share(is_reached);
        let reached = survey.share(is_reached);
        let key = if hunt.line.len() < REACHED as usize { "audit_endless_triggers" } else { "audit_loop" };
        let sentence = say(key, [text(self.set_name(set)), text(plays.join(", "))]);
        let at = Some(("card", &*self.catalogue.items[set[0]].id));
        // A loop that real play reaches outranks what its cards are blamed for alone.
        let mut discovery = Discovery::new("INFINITE", at, sentence, 0.3 + 4.0 * reached + 2.0 * when_given);
        let others = Vec::from_iter(sets[1..].iter().map(|set| self.set_name(set)));
        discovery.sentences.extend(
            (!others.is_empty()).then(|| say("audit_loop_also", [listing(others.iter().map(String::as_str), 3)])),
        );
        discovery
            .sentences
            .push(say("audit_loop_reached", [percent(reached), text(survey.records.len()), percent(when_given)]));
        discovery.sureness = Some(say("audit_played_out", []));
        Ok(discovery.shown_by(Showing::Loop(set.clone())))
    }
}
