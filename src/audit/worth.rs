//! What each card and relic is worth, and which are far from their peers: `TOO_STRONG` and `TOO_WEAK`.

use indexmap::IndexMap;

use super::advice::CAUTION;
use super::appraisal::{Appraisal, Verdict};
use super::catalogue::{Role, Supply};
use super::measure::{Measure, telling};
use super::review::{Discovery, Need, Review, Words, listing, say, text};
use super::rivals::Rivalry;
use super::scene::Purpose;
use super::study::Study;
use super::subject::Scaling;
use super::survey::{Footing, HARDLY};
use super::trial::Trial;
use crate::source::{Node, Result};

/// A card that is too weak is only left on the shelf, so it matters less than one as far above.
const WEAK_WEIGHT: f64 = 0.4;
/// The share of a run for which a card that was taken early is taken to have its partners.
const BUILT_ROUND: f64 = 0.5;
/// A fight is named as a card's best or worst only if it was played so often.
const FEWEST_MEETINGS: u64 = 30;

pub struct Worth {
    pub appraisal: Appraisal,
    /// In a deck that also has the cards that suit it, and those.
    pub best: Option<(Measure, Vec<usize>)>,
    /// Its fair cost, where other costs were played.
    pub fair: Option<String>,
    /// Of the games that offered it.
    pub picked: Option<f64>,
    /// The fights in which it gains most and least, where they clearly differ.
    pub sites: Option<[String; 2]>,
}

impl Worth {
    /// A card that is taken early in a run can be built round, so its early worth gets a share of what its best deck adds.
    fn build_round(&mut self) {
        let (Some((best, _)), Some([early, _])) = (&self.best, &mut self.appraisal.halves) else { return };
        let lift = best.minus(self.appraisal.all);
        *early = early.less(-BUILT_ROUND * lift.mean).widened(BUILT_ROUND * lift.error);
    }
}

#[derive(Default)]
pub struct Findings {
    pub worths: Vec<Worth>,
    /// The foes that they were weighed against, unless those are as written.
    pub foes: Option<Scaling>,
    pub review: Review,
}

/// A finding about the worth at an index.
struct Flag {
    at: usize,
    discovery: Discovery,
    /// If the finding is that one of the two beats the other outright.
    rivalry: Option<Rivalry>,
}

impl Study<'_> {
    pub fn worth(&self, of_relics: bool) -> Result<Findings> {
        let Some(footing) = self.footing()?.ok().filter(|_| !(of_relics && self.is_hurried())) else {
            return Ok(Findings::default());
        };
        let (survey, items) = (self.survey()?, &self.catalogue.items);
        let worth = |appraisal: Appraisal| {
            let has = |bench: usize, kinds: &[u16]| self.kinds(bench, appraisal.item).any(|kind| kinds.contains(&kind));
            let offered = survey.share(|record| has(record.bench, &record.offered));
            let taken = survey.share(|record| has(record.bench, &record.offered) && has(record.bench, &record.taken));
            Worth {
                picked: (offered > 0.0).then(|| taken / offered),
                sites: footing.sites(&appraisal),
                best: None,
                fair: None,
                appraisal,
            }
        };
        let mut worths = Vec::from_iter(footing.appraisals(of_relics)?.into_iter().map(worth));
        let (mut review, foes) = (Review::default(), footing.study.variant.played.foes);
        if self.is_hurried() {
            return Ok(Findings { worths, foes, review });
        }
        footing.weigh_in_best_decks(&mut worths)?;
        review.discoveries = footing.judge(&mut worths)?;
        worths.iter_mut().filter(|_| self.catalogue.supply == Supply::Rewards).for_each(Worth::build_round);
        for (verdict, key) in [
            (Verdict::Needed, "audit_needed"),
            (Verdict::Alone, "audit_alone"),
            (Verdict::Unfinished, "audit_unfinished_cards"),
            (Verdict::Open, "audit_open"),
        ] {
            let with_it = worths.iter().filter(|worth| worth.appraisal.verdict == verdict);
            review.remark_on(key, with_it.map(|worth| &*items[worth.appraisal.item].name));
        }
        if worths.iter().any(|worth| worth.appraisal.band.is_of_the_useful) {
            review.remarks.push(say("audit_mostly_useless", []));
        }
        let is_unbought = |worth: &&Worth| {
            self.catalogue.supply == Supply::Market && worth.picked.is_some_and(|share| share < HARDLY)
        };
        review.remark_on("audit_unbought", worths.iter().filter(is_unbought).map(|it| &*items[it.appraisal.item].name));
        if !of_relics {
            let cards = self.catalogue.spec.get("cards").into_iter().flat_map(Node::entries);
            let unlisted = cards.filter(|(id, _)| !id.ends_with('+') && items.iter().all(|item| item.id != *id));
            review.remark_on(
                "audit_left_out",
                unlisted.map(|(id, card)| card.get("name").and_then(Node::text).unwrap_or(id)),
            );
            review.remark_on("audit_staples", items.iter().filter(|it| it.role == Role::Staple).map(|it| &*it.name));
            if self.learns() {
                let luck = footing.learning_error()?;
                let remark = if luck > 0.0 { say("audit_luck", [self.amount(luck)]) } else { say("audit_no_luck", []) };
                review.remarks.push(remark);
            }
        }
        Ok(Findings { worths, foes, review })
    }
}

impl Footing<'_> {
    fn sites(&self, appraisal: &Appraisal) -> Option<[String; 2]> {
        let (fights, mut by_site) = (&self.study.catalogue.fights, IndexMap::<usize, Vec<f32>>::new());
        appraisal.gains.iter().for_each(|(gain, setting)| by_site.entry(setting.site).or_default().push(*gain));
        let measured =
            by_site.into_iter().filter_map(|(site, gains)| Some((fights.get_index(site)?.1, Measure::of(gains, 0.0))));
        let mut measured = Vec::from_iter(measured.filter(|(_, gain)| gain.games >= FEWEST_MEETINGS));
        measured.sort_by(|one, other| other.1.mean.total_cmp(&one.1.mean));
        let (most, least) = (measured.first()?, measured.last()?);
        (most.1.low() > least.1.high()).then(|| [most.0.clone(), least.0.clone()])
    }

    /// A card's partners follow from its rule alone, so no game flatters them.
    fn weigh_in_best_decks(&self, worths: &mut [Worth]) -> Result<()> {
        let (study, partners) = (&self.study, self.study.catalogue.partners());
        let mut wanted = Vec::from_iter(worths.iter_mut().map(|worth| (partners[worth.appraisal.item].clone(), worth)));
        wanted.retain(|(partners, worth)| {
            !partners.is_empty() && self.stage_of(worth.appraisal.item) == study.usual_stage()
        });
        let both = |(partners, worth): &(Vec<usize>, &mut Worth)| {
            let own = study.trial_of(worth.appraisal.item);
            let company = Vec::from_iter(partners.iter().flat_map(|partner| vec![*partner; study.copies_in_a_set()]));
            [Trial { with: [&company[..], &own.with].concat(), ..own.clone() }, Trial { with: company, ..own }]
        };
        let trials = wanted.iter().flat_map(both).collect();
        // In a run the result is part of the early worth, and has to be about as sure.
        let parts = if study.catalogue.supply == Supply::Rewards { 2 } else { 4 };
        let games = wanted.iter().map(|(_, worth)| self.games_of(worth.appraisal.item, parts).1).max().unwrap_or(0);
        let played = study.scores(study.usual_stage(), Purpose::BestDeck, trials, 0..games)?;
        for ((partners, worth), pair) in wanted.into_iter().zip(played.scores.chunks(2)) {
            let best = Measure::of_gains(&pair[0], &pair[1], self.range);
            worth.best = (best.mean > worth.appraisal.all.mean).then_some((best, partners));
        }
        Ok(())
    }

    fn judge(&self, worths: &mut [Worth]) -> Result<Vec<Discovery>> {
        let mut flags = Vec::new();
        let has_an_outlier = worths.iter().any(|worth| worth.appraisal.verdict == Verdict::Strong);
        for (at, Worth { appraisal, best, picked, .. }) in worths.iter_mut().enumerate() {
            let Appraisal { item, all, band, halves, .. } = *appraisal;
            // A card is not weak if it is good with its partners, or at its own time.
            let is_good = |worth: &Measure| worth.low() > all.high() && worth.mean > band.centre - band.below / 2.0;
            let (has_a_deck, is_useful) =
                (best.iter().any(|(best, _)| is_good(best)), |half: &Measure| is_good(half) && half.low() > 0.0);
            // An outlier crowds other cards out, and that is no fault of theirs.
            let is_untaken = !has_an_outlier
                && matches!(appraisal.verdict, Verdict::Fair | Verdict::Open)
                && appraisal.is_a_peer(&self.study.catalogue.items)
                && picked.is_some_and(|share| share < HARDLY)
                && !has_a_deck
                && !band.is_given;
            // However little one fight has at stake, a card that stands out by its harm is wasted.
            let is_harmful = is_untaken && self.card_bar().is_cleared(-all.above(band.centre - band.harmful));
            if is_harmful {
                (appraisal.verdict, appraisal.band.below) = (Verdict::Weak, band.harmful);
            }
            // A patch also mends any other that is worse than none, unless most are.
            let is_dead = is_untaken
                && !is_harmful
                && self.study.aims.is_some()
                && appraisal.is_below(band.median)
                && all.mean < 0.0;
            if is_dead {
                // Its mend then aims at a worth of 0. Any more would crowd out the next card.
                appraisal.band.below = band.least.max(band.centre / CAUTION);
            }
            appraisal.verdict = match appraisal.verdict {
                verdict if (is_dead || verdict == Verdict::Weak) && self.study.catalogue.items[item].gives_a_blank => {
                    Verdict::Unfinished
                }
                _ if is_dead => Verdict::Weak,
                Verdict::Weak if has_a_deck => Verdict::BuildAround,
                Verdict::Weak if halves.iter().flatten().any(is_useful) => Verdict::Fair,
                verdict => verdict,
            };
            let [strong, weak] = if is_harmful { appraisal.band } else { band }.excesses(all);
            let (key, weight, typical) = match appraisal.verdict {
                Verdict::Strong => ("audit_strong", 1.0, band.centre),
                Verdict::Weak if is_dead => ("audit_dead", WEAK_WEIGHT, band.median),
                Verdict::Weak => ("audit_weak", WEAK_WEIGHT, band.centre),
                _ => continue,
            };
            let (name, size) = (text(&self.study.catalogue.items[item].name), self.study.size(all));
            let [least, most] = [band.centre - band.below, band.centre + band.above].map(|it| self.study.amount(it));
            let (sentence, weight) = match band.is_given {
                // The narrower a band, the more it matters to be outside it.
                true => (say("patch_off_band", [name, size, least, most]), band.least / band.above),
                false => (say(key, [name, size, self.study.amount(typical)]), weight),
            };
            let discovery = self.discovery(appraisal, sentence, weight * (all.mean - typical).abs());
            let discovery = discovery.measured(all, self.card_bar(), strong.max(weak));
            let wish = is_dead.then_some(Need::DeadCard).or(band.is_given.then_some(Need::Band));
            let discovery = Discovery { need: wish.unwrap_or(Need::Fault), ..discovery };
            flags.push(Flag { at, discovery, rivalry: None });
        }
        self.flag_rivals(worths, &mut flags);
        flags.sort_by(|one, other| other.discovery.weight.total_cmp(&one.discovery.weight));
        let appraisals = Vec::from_iter(worths.iter().map(|worth| worth.appraisal.clone()));
        // A patch passes over a card that no number helps.
        let most = self.study.most_mended * if self.study.aims.is_some() { 2 } else { 1 };
        let case =
            |it: &Flag| self.card_case(&appraisals[it.at], it.rivalry, it.discovery.need.is_a_wish(), &appraisals);
        let cases = Vec::from_iter(flags.iter().take(most).map(case));
        let costs = self.study.advise(flags.iter_mut().map(|flag| &mut flag.discovery).zip(cases).collect())?;
        flags.iter().zip(costs).for_each(|(flag, cost)| worths[flag.at].fair = cost.map(|cost| cost.describe()));
        Ok(flags.into_iter().map(|flag| flag.discovery).collect())
    }

    fn discovery(&self, appraisal: &Appraisal, mut sentence: Words, size: f64) -> Discovery {
        let (items, item, is_strong) =
            (&self.study.catalogue.items, appraisal.item, appraisal.verdict == Verdict::Strong);
        let twins = Vec::from_iter(self.study.catalogue.twins_of(item).skip(1).map(|it| &*it.name));
        if !twins.is_empty() {
            sentence = say("audit_with_twins", [sentence, text(twins.join(", "))]);
        }
        let offsets = telling(appraisal.gains.iter().map(|(gain, _)| if is_strong { *gain } else { -gain }));
        let showing = self.study.showing(self.stage_of(item), Purpose::Worth, self.study.trial_of(item), offsets);
        let at = (if items[item].zone.is_some() { "card" } else { "relic" }, &*items[item].id);
        Discovery::new(
            if is_strong { "TOO_STRONG" } else { "TOO_WEAK" },
            Some(at),
            sentence,
            size / self.stake.max(self.least),
        )
        .shown_by(showing)
    }

    /// Where one card beats another outright, the fault is that of the one that has most such rivals.
    fn flag_rivals(&self, worths: &mut [Worth], flags: &mut Vec<Flag>) {
        let (catalogue, bar) = (&self.study.catalogue, self.card_bar());
        let is_card = |worth: &Worth| {
            worth.appraisal.is_a_peer(&catalogue.items) && catalogue.items[worth.appraisal.item].zone.is_some()
        };
        let sound =
            worths.iter().enumerate().filter(|(_, worth)| is_card(worth) && worth.appraisal.verdict != Verdict::Strong);
        let places = IndexMap::<usize, usize>::from_iter(sound.map(|(at, worth)| (worth.appraisal.item, at)));
        let measures = Vec::from_iter(worths.iter().map(|it| (it.appraisal.all, it.appraisal.band.centre)));
        let lead = |it: &Rivalry| measures[places[&it.better]].0.minus(measures[places[&it.worse]].0);
        let mut rivalries = catalogue.rivalries(&Vec::from_iter(places.keys().copied()));
        rivalries.retain(|it| if it.is_plain { lead(it).high() > 0.0 } else { bar.is_cleared(lead(it).above(0.0)) });
        // Between two alone, it is the worse one's unless the better is clearly further from the typical card.
        let off = |card: usize| {
            let (worth, centre) = measures[places[&card]];
            if worth.mean > centre { worth.mean - centre - self.least } else { centre - worth.mean }
        };
        let is_worse = |card: usize| rivalries.iter().any(|it| it.worse == card);
        let offs = IndexMap::<usize, f64>::from_iter(
            places.keys().map(|it| (*it, off(*it).max(if is_worse(*it) { 0.0 } else { f64::MIN }))),
        );
        for (card, mut own) in catalogue.culprits(&rivalries, |card| offs[&card]) {
            let (at, is_strong) = (places[&card], 2 * own.iter().filter(|it| it.better == card).count() > own.len());
            own.retain(|it| (it.better == card) == is_strong);
            own.sort_by_cached_key(|it| (!it.is_plain, catalogue.differences(*it).len()));
            let name = |card: usize| &*catalogue.items[card].name;
            let (nearest, lead) = (own[0], lead(&own[0]));
            let differences = text(catalogue.differences(nearest).join(", "));
            let mut sentence = say(
                if is_strong { "audit_beats" } else { "audit_beaten" },
                [text(name(card)), text(name(nearest.other_than(card))), differences],
            );
            if is_strong && own.len() > 1 {
                sentence = say("audit_beats_more", [sentence, listing(own[1..].iter().map(|it| name(it.worse)), 4)]);
            }
            // To be beaten is a fault, and shows why nobody takes a card.
            flags.retain(|flag| flag.at != at || flag.discovery.need != Need::DeadCard);
            if let Some(flag) = flags.iter_mut().find(|flag| flag.at == at) {
                flag.discovery.sentences.push(sentence);
                continue;
            }
            worths[at].appraisal.verdict = if is_strong { Verdict::Strong } else { Verdict::Weak };
            let size = if is_strong { 1.0 } else { WEAK_WEIGHT } * lead.mean.max(0.0);
            let mut discovery = self.discovery(&worths[at].appraisal, sentence, size);
            if nearest.is_plain {
                discovery.sureness = Some(say("audit_by_the_rules", []));
            } else {
                discovery.sentences.push(say("audit_lead", [self.study.size(lead)]));
                discovery = discovery.measured(lead, bar, lead.above(0.0));
            }
            flags.push(Flag { at, discovery, rivalry: Some(nearest) });
        }
    }
}
