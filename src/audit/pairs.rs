//! Pairs of cards that do more together than apart.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::catalogue::{Catalogue, Genre};
use super::games::{Purpose, Stage, Trial};
use super::measure::{Bar, Measure, median, telling};
use super::mend::{Case, MOST_MENDED, oddest_dials};
use super::review::{Discovery, Review, Showing, say, text};
use super::study::Study;
use super::survey::Survey;
use super::worth::Lever;
use crate::game::hash;
use crate::source::Result;

/// A game with no more pairs than this has all of them played. A larger one has so many for each card.
const FEW_PAIRS: usize = 200;
const PAIRS_PER_CARD: usize = 5;
/// A large game against enemies has so many for each card drilled. The best of those are played, with those that are most closely linked.
const DRILLS_PER_CARD: usize = 40;
/// Drills for each of those pairs, and then afresh for so many of the best and of the closely linked, for each card.
const FIRST_DRILLS: u64 = 48;
const LATER_DRILLS: u64 = 384;
const REDRILLED_BY_RANK: usize = 3;
const REDRILLED_BY_LINKS: usize = 8;
const PLAYED_BY_DRILL: usize = 32;
const PLAYED_BY_LINKS: usize = 16;
/// Of the cards that write what one card reads.
const MOST_WRITERS: usize = 30;
/// Each round keeps the best quarter, and plays four times the games.
const ROUNDS: u32 = 3;
const CONFIRMED: usize = 8;
/// A broken pair gains at least so many times the least that matters, and this share of all that is at stake.
const LEASTS: f64 = 2.0;
const OF_THE_STAKE: f64 = 0.25;
/// A last fight that costs next to nothing still counts for this share of a run.
const LEAST_SHARE: f64 = 0.1;

/// What two cards gain together over the two apart.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Synergy {
    pub pair: [usize; 2],
    pub in_play: Option<Measure>,
    pub in_drills: Option<Measure>,
}

impl Synergy {
    /// What all pairs of its game have.
    fn measure(&self) -> Measure {
        self.in_drills.or(self.in_play).unwrap_or_default()
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    /// From the best pair to the worst.
    pub synergies: Vec<Synergy>,
    pub review: Review,
}

/// A pair that was dropped early has a wide interval, and has not earned a high place.
fn rank(synergies: &mut [Synergy]) {
    let key = |synergy: &Synergy| synergy.measure().mean - synergy.measure().error;
    synergies.sort_by(|one, other| key(other).total_cmp(&key(one)));
}

impl Findings {
    /// By item, the cards that it clearly gains most from.
    pub(super) fn partners(&self, items: usize, most: usize) -> Vec<Vec<usize>> {
        let mut partners = vec![Vec::new(); items];
        let played = self.synergies.iter().filter(|it| it.in_play.is_some_and(|gain| gain.low() > 0.0));
        let drilled = self.synergies[..self.synergies.len() / 20].iter().filter(|it| it.measure().low() > 0.0);
        for [one, other] in played.chain(drilled).map(|it| it.pair) {
            for (own, partner) in [(one, other), (other, one)] {
                let has_room = partners[own].len() < most && !partners[own].contains(&partner);
                partners[own].extend(has_room.then_some(partner));
            }
        }
        partners
    }
}

impl Catalogue {
    fn pair_count(&self) -> usize {
        let cards = self.draftable().len();
        cards * cards.saturating_sub(1) / 2
    }

    fn is_drilled(&self) -> bool {
        !self.is_versus() && self.pair_count() > FEW_PAIRS
    }

    /// The pairs that are measured: all, if there are few enough.
    pub fn screened_pairs(&self) -> Vec<[usize; 2]> {
        let cards = self.draftable();
        let most = if self.is_drilled() {
            DRILLS_PER_CARD * cards.len()
        } else {
            (PAIRS_PER_CARD * cards.len()).max(FEW_PAIRS)
        };
        if self.pair_count() > most {
            return self.linked_pairs(most);
        }
        let with_later =
            |(nth, one): (usize, &usize)| Vec::from_iter(cards[nth + 1..].iter().map(|other| [*one, *other]));
        cards.iter().enumerate().flat_map(with_later).collect()
    }

    /// Those in which one card writes what the other reads, the rarest such words first.
    fn linked_pairs(&self, most: usize) -> Vec<[usize; 2]> {
        let cards = self.draftable();
        let mut by_word = BTreeMap::<&str, [Vec<usize>; 2]>::new();
        for &card in &cards {
            let links = &self.items[card].links;
            links.writes().for_each(|word| by_word.entry(word).or_default()[0].push(card));
            links.reads.iter().for_each(|word| by_word.entry(word).or_default()[1].push(card));
        }
        let mut strengths = BTreeMap::<[usize; 2], f64>::new();
        for [writers, readers] in by_word.values() {
            for &reader in readers {
                let skipped = hash(0, reader as u64) as usize % writers.len().max(1);
                let some = writers.iter().cycle().skip(skipped).take(writers.len().min(MOST_WRITERS));
                for &writer in some.filter(|writer| **writer != reader) {
                    let rarity = 1.0 / ((writers.len() * readers.len()) as f64).sqrt();
                    *strengths.entry([reader.min(writer), reader.max(writer)]).or_default() += rarity;
                }
            }
        }
        let mut pairs = Vec::from_iter(strengths);
        pairs.sort_by(|one, other| other.1.total_cmp(&one.1));
        pairs.into_iter().take(most).map(|(pair, _)| pair).collect()
    }

    /// Its label, and the name that people see.
    pub fn pair_label(&self, pair: [usize; 2]) -> (String, String) {
        let [one, other] = pair.map(|card| &self.items[card]);
        (format!("{} & {}", one.id, other.id), format!("{} & {}", one.name, other.name))
    }
}

/// What a card that does harm alone counts for, when a pair is held against its two cards apart.
#[derive(Clone, Copy, PartialEq)]
enum Harm {
    Counts,
    /// A player would leave it out. Otherwise any card would seem to gain from a strong one, beside which it hurts less.
    Avoided,
}

/// Game by game.
struct Together {
    /// What a pair gains over its cards apart.
    synergy: Vec<f32>,
    /// And over having neither.
    worth: Vec<f32>,
}

impl Study<'_> {
    /// Two of each, so that they meet often. In a market they are banned: of two that need each other, the second ban costs nothing.
    fn pair_trial(&self, cards: &[usize]) -> Trial {
        match self.lever() {
            Lever::Gift => {
                Trial::giving(cards, if self.battles[0].plays_from_a_deck() { self.dose().max(2) } else { 1 })
            }
            Lever::Ban => Trial::banning(cards.into()),
        }
    }

    /// In decks with no other copy of either card. A drafter takes a broken pair unaided, and then more of it adds little.
    fn play_alone(&self, pair: [usize; 2], purpose: Purpose, offsets: Range<u64>) -> Result<Together> {
        if self.lever() == Lever::Ban {
            return self.close_in_turn(pair, purpose, offsets);
        }
        let measure = |trials: &[Trial]| {
            let trials = trials.iter().map(|trial| Trial { removals: pair.into(), ..trial.clone() });
            self.scores(Stage::LastFight, purpose, &Vec::from_iter(trials), offsets)
        };
        Ok(self.compare(&[pair], Harm::Avoided, measure)?.remove(0))
    }

    /// What a ban on one card costs, less what it costs when nobody can have the other: the lesser of the two ways round.
    /// A second ban would not do, since it also costs little where the first has lost the game already.
    fn close_in_turn(&self, pair: [usize; 2], purpose: Purpose, offsets: Range<u64>) -> Result<Together> {
        let [one, other] = pair.map(|partner| {
            let close = |trial: &Trial| {
                let (closed, bans) = trial.bans.iter().partition(|card| **card == partner);
                Trial { closed, bans, ..Trial::default() }
            };
            let measure = |trials: &[Trial]| {
                self.scores(Stage::LastFight, purpose, &Vec::from_iter(trials.iter().map(close)), offsets.clone())
            };
            self.compare(&[pair], Harm::Counts, measure).map(|mut played| played.remove(0))
        });
        let gain = |played: &Together| Measure::of(played.synergy.iter().copied(), 0.0).mean;
        Ok(std::cmp::min_by(one?, other?, |one, other| gain(one).total_cmp(&gain(other))))
    }

    /// `measure` gives each trial's result in each game.
    fn compare(
        &self,
        pairs: &[[usize; 2]],
        harm: Harm,
        measure: impl FnOnce(&[Trial]) -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Together>> {
        let singles = Vec::from_iter(BTreeSet::from_iter(pairs.iter().flatten().copied()));
        let sets = [&[][..]].into_iter().chain(singles.chunks(1)).chain(pairs.iter().map(|pair| &pair[..]));
        let scores = measure(&Vec::from_iter(sets.map(|set| self.pair_trial(set))))?;
        let together = |(pair, both): (&[usize; 2], &Vec<f32>)| {
            let neither = &scores[0];
            let [one, other] = pair.map(|card| {
                let alone = &scores[1 + singles.partition_point(|single| *single < card)];
                if harm == Harm::Avoided && Measure::of_gains(alone, neither, 0.0).mean < 0.0 { neither } else { alone }
            });
            let synergy =
                Vec::from_iter((0..both.len()).map(|game| both[game] - one[game] - other[game] + neither[game]));
            let worth = match self.lever() {
                Lever::Gift => both.iter().zip(neither).map(|(both, neither)| both - neither).collect(),
                Lever::Ban => synergy.clone(),
            };
            Together { synergy, worth }
        };
        Ok(pairs.iter().zip(&scores[1 + singles.len()..]).map(together).collect())
    }

    /// One fight of a run is far quicker than the rest of it.
    fn pair_games(&self) -> u64 {
        self.count * if self.catalogue.genre == Genre::Run { 2 } else { 1 }
    }

    /// The share of a game's stake that lies in what pairs are played in. In a run that is its last fight.
    fn share_played(&self, survey: &Survey) -> f64 {
        if self.catalogue.genre != Genre::Run || self.battles[0].has_objective() {
            return 1.0;
        }
        let costs = survey.records.iter().filter_map(|record| Some(record.bouts.last()?.hp_lost as f32));
        (Measure::of(costs, 0.0).mean / survey.stake).clamp(LEAST_SHARE, 1.0)
    }

    pub fn pairs(&self) -> Result<Findings> {
        self.once("pairs", || {
            let (survey, pairs) = (self.survey()?, self.catalogue.screened_pairs());
            if survey.obstacle.is_some() || pairs.is_empty() {
                return Ok(Findings::default());
            }
            let mut synergies =
                Vec::from_iter(pairs.iter().map(|&pair| Synergy { pair, in_play: None, in_drills: None }));
            let pairs =
                if self.catalogue.is_drilled() { self.narrow_by_drills(&pairs, &mut synergies)? } else { pairs };
            let (mut samples, mut kept) = (vec![Vec::new(); pairs.len()], Vec::from_iter(0..pairs.len()));
            let (mut offsets, mut worths) = (0..self.pair_games().div_ceil(12), Vec::new());
            let measure = |sample: &Vec<f32>| Measure::of(sample.iter().copied(), survey.range);
            let harm = if self.lever() == Lever::Gift { Harm::Avoided } else { Harm::Counts };
            for round in 0..ROUNDS {
                let play =
                    |trials: &[Trial]| self.scores(Stage::LastFight, Purpose::Screening, trials, offsets.clone());
                let played = self.compare(&Vec::from_iter(kept.iter().map(|nth| pairs[*nth])), harm, play)?;
                worths.extend(played.iter().filter(|_| round == 0).map(|pair| measure(&pair.worth).mean));
                kept.iter().zip(played).for_each(|(nth, more)| samples[*nth].extend(more.synergy));
                let means = Vec::from_iter(samples.iter().map(|sample| measure(sample).mean));
                kept.sort_by(|one, other| means[*other].total_cmp(&means[*one]));
                kept.truncate(if round + 1 == ROUNDS { CONFIRMED } else { (kept.len() / 4).max(CONFIRMED) });
                offsets = offsets.end..4 * offsets.end;
            }
            let line = (LEASTS * survey.least).max(OF_THE_STAKE * survey.stake) * self.share_played(&survey);
            kept.retain(|nth| measure(&samples[*nth]).low() > 0.0);
            let suspects = Vec::from_iter(kept.iter().map(|nth| pairs[*nth]));
            let discoveries = self.confirm(&suspects, line, median(worths), &survey)?;
            let in_play = BTreeMap::from_iter(pairs.iter().zip(samples.iter().map(measure)));
            synergies.iter_mut().for_each(|synergy| synergy.in_play = in_play.get(&synergy.pair).copied());
            rank(&mut synergies);
            let mut remarks = vec![say("audit_pairs", [text(pairs.len()), text(self.catalogue.pair_count())])];
            remarks.extend(self.catalogue.is_drilled().then(|| say("audit_drills", [text(synergies.len())])));
            Ok(Findings { synergies, review: Review { discoveries, remarks } })
        })
    }

    /// The pairs that are worth real play.
    fn narrow_by_drills(&self, pairs: &[[usize; 2]], synergies: &mut [Synergy]) -> Result<Vec<[usize; 2]>> {
        let (cards, first) = (self.catalogue.draftable().len(), FIRST_DRILLS.min(self.count));
        self.drill_pairs(pairs, 0..first, synergies)?;
        let best = synergies.iter().take(REDRILLED_BY_RANK * cards).map(|synergy| synergy.pair);
        let promising = BTreeSet::from_iter(best.chain(self.catalogue.linked_pairs(REDRILLED_BY_LINKS * cards)));
        self.drill_pairs(&Vec::from_iter(promising), first..first + LATER_DRILLS.min(2 * self.count), synergies)?;
        let best =
            synergies.iter().take(PLAYED_BY_DRILL.max(self.catalogue.items.len() / 4)).map(|synergy| synergy.pair);
        Ok(Vec::from_iter(BTreeSet::from_iter(best.chain(self.catalogue.linked_pairs(PLAYED_BY_LINKS)))))
    }

    /// Measures some of the pairs anew, and ranks them all.
    fn drill_pairs(&self, pairs: &[[usize; 2]], offsets: Range<u64>, synergies: &mut [Synergy]) -> Result<()> {
        let drilled = self.compare(pairs, Harm::Counts, |trials| self.drills(trials, offsets))?;
        let measures =
            BTreeMap::from_iter(pairs.iter().zip(drilled.into_iter().map(|it| Measure::of(it.synergy, 0.0))));
        for synergy in synergies.iter_mut() {
            synergy.in_drills = measures.get(&synergy.pair).copied().or(synergy.in_drills);
        }
        rank(synergies);
        Ok(())
    }

    /// `usual` is what the typical pair is worth. Two cards that are useless apart and fair together are no fault.
    fn confirm(&self, suspects: &[[usize; 2]], line: f64, usual: f64, survey: &Survey) -> Result<Vec<Discovery>> {
        let (bar, mut found) = (Bar { tests: suspects.len() }, Vec::new());
        for &pair in suspects {
            let played = self.play_alone(pair, Purpose::Confirming, 0..self.pair_games())?;
            let [synergy, worth] =
                [&played.synergy, &played.worth].map(|it| Measure::of(it.iter().copied(), survey.range));
            let errors = synergy.above(line).min(worth.above(usual + line / 2.0));
            if bar.is_cleared(errors) {
                let (label, _) = self.catalogue.pair_label(pair);
                let [one, other] = pair.map(|card| text(&self.catalogue.items[card].name));
                let (trial, sentence) = match self.lever() {
                    Lever::Gift => {
                        let trial = Trial { removals: pair.into(), ..self.pair_trial(&pair) };
                        let copies = text(trial.gifts.len() / 2);
                        (trial, say("audit_broken_pair", [one, other, copies, self.size(synergy)]))
                    }
                    Lever::Ban => (self.pair_trial(&pair), say("audit_broken_wares", [one, other, self.size(synergy)])),
                };
                let offset = telling(played.synergy.into_iter());
                // A deck has both cards less often than it has one.
                let weight = 0.5 * synergy.mean / (survey.stake * self.share_played(survey));
                let discovery = Discovery::new("BROKEN_PAIR", Some(("pair", &label)), sentence, weight)
                    .measured(synergy, bar, errors)
                    .shown_by(Showing::Game {
                        stage: Stage::LastFight,
                        trial,
                        purpose: Purpose::Confirming,
                        offset,
                        fight: None,
                    });
                found.push((discovery, pair));
            }
        }
        let cases =
            found.iter_mut().take(MOST_MENDED).map(|(discovery, pair)| (discovery, self.pair_case(*pair, line)));
        self.mend(cases.collect())?;
        Ok(found.into_iter().map(|(discovery, _)| discovery).collect())
    }

    fn pair_case<'a>(&self, pair: [usize; 2], line: f64) -> Case<'a> {
        let items = &self.catalogue.items;
        let entries = pair.map(|card| (items[card].id.as_str(), &items[card].entry));
        let peers = Vec::from_iter(items.iter().map(|item| &item.entry));
        let gap = move |study: &Study, purpose: Purpose, games: u64| {
            // Mending has seeds of its own within those that confirmed the pair.
            let first = study.pair_games();
            let played = study.play_alone(pair, purpose, first..first + games)?;
            Ok(Measure::of(played.synergy, 0.0).mean - line / 3.0)
        };
        let dials = oddest_dials("cards", &entries, &peers, &self.catalogue.cost_key, true);
        Case { dials, cost: None, now: 1.0, allowed: line * 2.0 / 3.0, gap: Box::new(gap) }
    }
}
