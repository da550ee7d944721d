//! Sets of cards that do more together than apart: pairs, a card with two that feed it, and several copies of one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use indexmap::IndexSet;

use super::advice::{Case, oddest_dials};
use super::catalogue::Catalogue;
use super::measure::{Bar, Measure, mean, telling};
use super::review::{Discovery, Review, say, text};
use super::scene::Purpose;
use super::study::Study;
use super::survey::Footing;
use super::trial::{Gift, Trial};
use crate::game::hash_text;
use crate::source::Result;

/// Against enemies, a game with no more pairs than this has all of them played. Otherwise there are so many for each card.
const FEW_PAIRS: usize = 120;
const PAIRS_PER_CARD: usize = 3;
/// Of the cards that write what one card reads.
const MOST_WRITERS: usize = 30;
const MOST_PARTNERS: usize = 2;
/// So many of the best are measured afresh, and so many of those are confirmed.
const MEASURED: usize = 20;
const CONFIRMED: usize = 6;
/// A broken set gains at least so many times the least that matters, and this share of all that is at stake.
const LEASTS: f64 = 2.0;
const OF_THE_STAKE: f64 = 0.25;

/// A card, and those that it is tried with. It may be its own partner.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Combo {
    card: usize,
    partners: Vec<usize>,
}

impl Combo {
    fn cards(&self) -> Vec<usize> {
        let mut cards = [&self.partners[..], &[self.card]].concat();
        cards.sort_unstable();
        cards
    }
}

/// What a set gains together over its parts apart.
pub struct Synergy {
    pub combo: Combo,
    /// In a first few games, and then in fresh ones for the likeliest.
    pub rough: Measure,
    pub value: Option<Measure>,
}

#[derive(Default)]
pub struct Findings {
    /// From the best to the worst.
    pub synergies: Vec<Synergy>,
    pub review: Review,
}

impl Catalogue {
    /// Each card that reads a word with each that writes it, and how rare that word is.
    fn links(&self) -> Vec<(Combo, &str, f64)> {
        let mut by_word = BTreeMap::<&str, [Vec<usize>; 2]>::new();
        let mut cards = self.draftable();
        cards.sort_by_key(|card| hash_text(&self.items[*card].id));
        for card in cards {
            let links = &self.items[card].links;
            links.writes().for_each(|word| by_word.entry(word).or_default()[0].push(card));
            links.reads.iter().for_each(|word| by_word.entry(word).or_default()[1].push(card));
        }
        let mut all = Vec::new();
        for (word, [writers, readers]) in by_word {
            let rarity = 1.0 / ((writers.len() * readers.len()) as f64).sqrt();
            for (nth, &card) in readers.iter().enumerate() {
                let some = writers.iter().cycle().skip(nth).take(writers.len().min(MOST_WRITERS));
                all.extend(some.map(|writer| (Combo { card, partners: vec![*writer] }, word, rarity)));
            }
        }
        all.sort_by(|one, other| other.2.total_cmp(&one.2));
        all
    }

    /// By item: a card for each of the rarest words that it reads or, if it reads none, those that read what it writes.
    pub(super) fn partners(&self) -> Vec<Vec<usize>> {
        let (links, mut all) = (self.links(), vec![Vec::<(usize, &str)>::new(); self.items.len()]);
        let fed = links.iter().map(|(combo, word, _)| (combo.card, combo.partners[0], *word));
        let readers = BTreeSet::from_iter(links.iter().map(|(combo, ..)| combo.card));
        let feeding = fed
            .clone()
            .filter(|(_, writer, _)| !readers.contains(writer))
            .map(|(reader, writer, word)| (writer, reader, word));
        // A card is its own partner only if no other feeds it.
        for (card, partner, word) in fed.clone().filter(|link| link.0 != link.1).chain(fed).chain(feeding) {
            if all[card].len() < MOST_PARTNERS && all[card].iter().all(|known| known.0 != partner && known.1 != word) {
                all[card].push((partner, word));
            }
        }
        all.into_iter().map(|partners| partners.into_iter().map(|(partner, _)| partner).collect()).collect()
    }

    /// The sets that are measured.
    pub fn combos(&self) -> Vec<Combo> {
        let (cards, mut strengths) = (self.draftable(), indexmap::IndexMap::<Combo, f64>::new());
        self.links().into_iter().for_each(|(combo, _, rarity)| *strengths.entry(combo).or_default() += rarity);
        strengths.sort_by(|_, one, _, other| other.total_cmp(one));
        let linked = strengths.into_keys().take(PAIRS_PER_CARD * cards.len());
        let trios = self.partners().into_iter().enumerate().filter(|(_, partners)| partners.len() > 1);
        let has_few = !self.is_versus && cards.len() * cards.len().saturating_sub(1) <= 2 * FEW_PAIRS;
        let with_earlier = |nth: usize| cards[..nth].iter().map(move |other| (nth, vec![*other]));
        let all = (0..if has_few { cards.len() } else { 0 })
            .flat_map(with_earlier)
            .map(|(nth, partners)| (cards[nth], partners));
        let mut seen = IndexSet::new();
        let combos = linked.chain(trios.chain(all).map(|(card, partners)| Combo { card, partners }));
        combos.filter(|combo| seen.insert(combo.cards())).collect()
    }

    /// Its label, and the name that people see.
    pub fn combo_label(&self, combo: &Combo) -> (String, String) {
        let (ids, names): (Vec<_>, Vec<_>) =
            combo.cards().iter().map(|it| (&*self.items[*it].id, &*self.items[*it].name)).unzip();
        (ids.join(" & "), names.join(" & "))
    }
}

/// Scene by scene.
struct Together {
    /// What a set gains over what its card and its partners would, if they had nothing to do with each other.
    synergy: Vec<f32>,
    /// And over the best of going without either or both.
    lead: Vec<f32>,
}

impl Study<'_> {
    /// Enough that they meet often.
    pub(super) fn copies_in_a_set(&self) -> usize {
        if self.battles[0].plays_from_a_deck() { self.dose().max(2) } else { 1 }
    }

    /// Each deck has no other copy of the set's cards. A drafter takes a broken set unaided, and then more of it adds little.
    fn trial_with(&self, combo: &Combo, cards: &[usize]) -> Trial {
        let with = cards.iter().flat_map(|card| vec![*card; self.copies_in_a_set()]).collect();
        let mut without = combo.cards();
        without.dedup();
        Trial { without, with, gift: Gift::Swapped, ..Trial::default() }
    }

    pub fn combos(&self) -> Result<Findings> {
        match self.footing()? {
            Ok(footing) if !self.is_hurried() => footing.combos(),
            _ => Ok(Findings::default()),
        }
    }
}

impl Footing<'_> {
    fn together(
        &self,
        study: &Study,
        combos: &[&Combo],
        purpose: Purpose,
        offsets: Range<u64>,
    ) -> Result<Vec<Together>> {
        let arms = |combo: &&Combo| {
            [&[][..], &[combo.card], &combo.partners, &combo.cards()].map(|cards| study.trial_with(combo, cards))
        };
        let played = study.scores(study.usual_stage(), purpose, combos.iter().flat_map(arms).collect(), offsets)?;
        let together = |arms: &[Vec<f32>]| {
            let gains = [0, 1, 2].map(|arm| Measure::of_gains(&arms[arm], &arms[0], 0.0).mean);
            // What one card has saved, another cannot save again.
            let stake = self.stake + self.usual - mean(arms[0].iter().copied());
            let overlap =
                (gains[1].max(0.0) * gains[2].max(0.0) / stake.max(self.least)).min(gains[1].min(gains[2]).max(0.0));
            let best = (0..3).max_by(|one, other| gains[*one].total_cmp(&gains[*other])).unwrap_or(0);
            let each = |gain: &dyn Fn(usize) -> f32| (0..arms[0].len()).map(gain).collect();
            Together {
                synergy: each(&|at| arms[3][at] - arms[2][at] - arms[1][at] + arms[0][at] + overlap as f32),
                lead: each(&|at| arms[3][at] - arms[best][at]),
            }
        };
        Ok(played.scores.chunks(4).map(together).collect())
    }

    fn measure(&self, values: &[f32]) -> Measure {
        Measure::of(values.iter().copied(), self.range)
    }

    fn combos(&self) -> Result<Findings> {
        let (study, combos) = (&self.study, self.study.catalogue.combos());
        let first = study.games(16);
        let rough = self.together(study, &Vec::from_iter(&combos), Purpose::Screening, 0..first)?;
        let synergy =
            |(combo, rough): (Combo, Together)| Synergy { combo, rough: self.measure(&rough.synergy), value: None };
        let mut synergies = Vec::from_iter(combos.into_iter().zip(rough).map(synergy));
        synergies.sort_by(|one, other| other.rough.mean.total_cmp(&one.rough.mean));
        let likeliest = Vec::from_iter(synergies.iter().take(MEASURED.max(synergies.len() / 10)).map(|it| &it.combo));
        let measured = self.together(study, &likeliest, Purpose::Screening, first..first + study.games(4))?;
        let luck = if measured.is_empty() { 0.0 } else { self.learning_error()? };
        synergies
            .iter_mut()
            .zip(&measured)
            .for_each(|(it, played)| it.value = Some(self.measure(&played.synergy).widened(luck)));
        let value = |synergy: &Synergy| synergy.value.map_or(f64::MIN, |value| value.mean);
        synergies.sort_by(|one, other| value(other).total_cmp(&value(one)));

        let line = (LEASTS * self.least).max(OF_THE_STAKE * self.stake);
        let suspects = synergies.iter().take(CONFIRMED).filter(|synergy| value(synergy) > line);
        let discoveries = self.confirm(&Vec::from_iter(suspects.map(|synergy| &synergy.combo)), line, luck)?;
        let remarks = vec![match synergies.len() {
            0 => say("audit_no_pairs", []),
            played => say("audit_pairs", [text(played), text(measured.len())]),
        }];
        Ok(Findings { synergies, review: Review { discoveries, remarks } })
    }

    fn confirm(&self, suspects: &[&Combo], line: f64, luck: f64) -> Result<Vec<Discovery>> {
        let (study, bar, mut found) = (&self.study, Bar { tests: CONFIRMED }, Vec::<(Discovery, &Combo)>::new());
        let played = self.together(study, suspects, Purpose::Confirming, 0..study.games(1))?;
        let mut played = Vec::from_iter(suspects.iter().zip(played));
        played.sort_by_key(|(combo, _)| combo.partners.len());
        for (combo, Together { synergy, lead }) in played {
            let size = self.measure(&synergy).widened(luck);
            let errors = size.above(line).min(self.measure(&lead).widened(luck).above(line));
            let is_a_part = |known: &Combo| known.cards().iter().all(|card| combo.cards().contains(card));
            // A part that gains clearly less than the whole does so where a draft has brought the rest.
            let explains = |(part, known): &(Discovery, &Combo)| {
                is_a_part(known) && part.size.is_some_and(|part| part.high() >= size.low())
            };
            if bar.is_cleared(errors) && !found.iter().any(explains) {
                found.retain(|(_, known)| !is_a_part(known));
                let ((label, names), copies) = (study.catalogue.combo_label(combo), study.copies_in_a_set());
                let sentence = match combo.partners == [combo.card] {
                    true => say(
                        "audit_broken_copies",
                        [text(&study.catalogue.items[combo.card].name), text(2 * copies), study.size(size)],
                    ),
                    false => say("audit_broken_set", [text(names), study.size(size)]),
                };
                let trial = study.trial_with(combo, &combo.cards());
                let showing =
                    study.showing(study.usual_stage(), Purpose::Confirming, trial, telling(synergy.into_iter()));
                // It outranks what its cards are blamed for alone.
                let discovery =
                    Discovery::new("BROKEN_PAIR", Some(("pair", &label)), sentence, 2.0 * size.mean / self.stake);
                found.push((discovery.measured(size, bar, errors).shown_by(showing), combo));
            }
        }
        found.sort_by(|one, other| other.0.weight.total_cmp(&one.0.weight));
        let cases = found.iter_mut().take(study.most_mended).map(|(discovery, combo)| {
            let case = self.combo_case(combo, line, discovery.size.unwrap_or_default().mean);
            (discovery, case)
        });
        study.advise(cases.collect())?;
        Ok(found.into_iter().map(|(discovery, _)| discovery).collect())
    }

    fn combo_case<'a>(&'a self, combo: &'a Combo, line: f64, now: f64) -> Case<'a> {
        let catalogue = &self.study.catalogue;
        // The fault is that of the card that reads what the others write, if there is one.
        let payoff = &catalogue.items[combo.card];
        let is_fed = combo.partners.iter().any(|partner| catalogue.items[*partner].links.feeds(&payoff.links));
        let cards =
            if is_fed { vec![combo.card] } else { combo.cards() }.into_iter().map(|card| &catalogue.items[card]);
        let entries = Vec::from_iter(cards.map(|item| (item.id.as_str(), &item.entry)));
        let peers = Vec::from_iter(catalogue.items.iter().map(|item| &item.entry));
        let gap = move |study: &Study, purpose: Purpose, part: u64| {
            // Those before have confirmed the finding.
            let first = study.games(1);
            Ok(self.measure(&self.together(study, &[combo], purpose, first..first + study.games(part))?[0].synergy))
        };
        let effect = move |gap: Measure| say("audit_set_effect", [self.study.amount(now), self.study.size(gap)]);
        let dials = oddest_dials("cards", &entries, &peers, &catalogue.cost_key, true);
        Case {
            cost: catalogue.cost_dial(payoff, true),
            ..Case::of_dials(dials, [line, line], Box::new(gap), Box::new(effect))
        }
    }
}
