//! The numbers of a card that may be turned, and how to tell when it is back in line.

use super::advice::{CAUTION, Case, Dial, Gap, oddest_dials};
use super::appraisal::{Appraisal, Verdict, worth_of};
use super::measure::{Measure, mean};
use super::review::say;
use super::rivals::Rivalry;
use super::scene::Purpose;
use super::study::{Study, Variant};
use super::survey::Footing;
use super::trial::Skill;
use crate::source::Result;

/// Typical cards that are measured again with a mended one, since mending it changes what they are worth.
const YARDSTICKS: usize = 2;
/// A card that is out of line by less than so many times what is allowed hardly shapes the game that it is weighed in.
const MILD: f64 = 2.0;

/// A card keeps its character if a number is at most doubled or halved.
fn within_character(dial: Dial) -> Option<Dial> {
    let to = dial.to.clamp(dial.from / 2, dial.from.saturating_mul(2).max(1));
    (to != dial.from).then_some(Dial { to, ..dial })
}

impl Appraisal {
    /// 1 if it is too strong, and -1 if it is too weak.
    fn sign(&self) -> f64 {
        if self.verdict == Verdict::Strong { 1.0 } else { -1.0 }
    }
}

impl Footing<'_> {
    /// A card and its yardsticks are weighed afresh, in the game as a change leaves it.
    fn gap_to_peers(&self, own: &Appraisal, yardsticks: Vec<usize>) -> Gap<'_> {
        let (cards, sign, centre) = ([vec![own.item], yardsticks].concat(), own.sign(), own.band.centre);
        Box::new(move |study, purpose, part| {
            let gains = self.gains(study, &cards, purpose, [0, 1, part], Skill::Good)?;
            let typical = mean(gains[1..].iter().map(|gains| worth_of(gains, 0, 0.0).mean as f32));
            let gap = worth_of(&gains[0], 0, self.range).less(if gains.len() > 1 { typical } else { centre });
            Ok(Measure { mean: sign * gap.mean, ..gap })
        })
    }

    /// What a card's other numbers gain over those that it has, in the same scenes.
    fn paired_effect(&self, changed: &Study, item: usize) -> Result<Measure> {
        let (stage, games) = self.games_of(item, 2);
        let play = |it: &Study| it.scores(stage, Purpose::Pairing, vec![it.trial_of(item)], 0..games);
        let (before, after) = (play(&self.study)?, play(changed)?);
        let gains = after.scores[0].iter().zip(&before.scores[0]).map(|(after, before)| after - before);
        let luck = if changed.variant.is_rough { self.learning_error()? } else { 0.0 };
        Ok(worth_of(&Vec::from_iter(gains.zip(before.settings)), 0, self.range).widened(luck))
    }

    /// For a card that does not shape the game. Pairing shows a far smaller effect than a fresh weighing could.
    fn gap_by_pairing(&self, own: &Appraisal) -> Gap<'_> {
        let (item, sign, now) = (own.item, own.sign(), own.sign() * (own.all.mean - own.band.centre));
        Box::new(move |study, _, _| {
            let effect = self.paired_effect(study, item)?;
            let effect = Measure { mean: sign * effect.mean, ..effect };
            // A change that does not surely help counts for nothing.
            Ok(Measure { mean: if effect.high() < 0.0 { now + effect.mean } else { now }, ..effect })
        })
    }

    /// A mild outlier's own numbers are sought by pairing. Any other change, and each confirmation, has it weighed afresh.
    fn gap_of_an_outlier(&self, own: &Appraisal, allowed: f64, yardsticks: Vec<usize>) -> Gap<'_> {
        let (afresh, paired) = (self.gap_to_peers(own, yardsticks), self.gap_by_pairing(own));
        let (id, is_mild) =
            (&self.study.catalogue.items[own.item].id, (own.all.mean - own.band.centre).abs() < MILD * allowed);
        Box::new(move |study, purpose, part| {
            let Variant { played, learnt, .. } = &study.variant;
            let is_only_turned =
                *learnt == self.study.variant.learnt && played.mends.iter().all(|it| it.path[1] == *id);
            let can_pair = is_mild && is_only_turned && matches!(purpose, Purpose::Mending);
            (if can_pair { &paired } else { &afresh })(study, purpose, part)
        })
    }

    /// There is a `rivalry` if the finding is that one of two cards beats the other outright.
    pub(super) fn card_case(
        &self,
        appraisal: &Appraisal,
        rivalry: Option<Rivalry>,
        is_a_wish: bool,
        all: &[Appraisal],
    ) -> Case<'_> {
        let (catalogue, &Appraisal { item, band, verdict, .. }) = (&self.study.catalogue, appraisal);
        let (own, is_strong) = (&catalogue.items[item], verdict == Verdict::Strong);
        let is_a_peer = |it: &&Appraisal| it.is_a_peer(&catalogue.items) && catalogue.items[it.item].zone == own.zone;
        let mut peers = Vec::from_iter(all.iter().filter(is_a_peer));
        peers.sort_by(|one, other| (one.all.mean - band.centre).abs().total_cmp(&(other.all.mean - band.centre).abs()));
        let entries = Vec::from_iter(peers.iter().map(|peer| &catalogue.items[peer.item].entry));
        let turned =
            |is_down| oddest_dials(own.section(), &[(&own.id, &own.entry)], &entries, &catalogue.cost_key, is_down);
        let mut dials = turned(is_strong);
        let mut cost = catalogue.cost_dial(own, is_strong);
        // Such a card is only unlike what the designer wishes, and may be as it was meant.
        if is_a_wish {
            // A number may be a drawback, and pairing shows which way it works.
            dials.extend(turned(!is_strong));
            dials = dials.into_iter().filter(|dial| dial.from > 0).filter_map(within_character).collect();
            cost = cost.and_then(within_character);
        }
        // Anything short of that would leave one card beaten by another.
        let sound = peers.iter().filter(|it| !matches!(it.verdict, Verdict::Strong | Verdict::Weak)).map(|it| it.item);
        let has_rivals = own.zone.is_some() && (rivalry.is_some() || self.study.aims.is_some());
        let untanglings = catalogue.untanglings(item, &Vec::from_iter(sound.filter(|_| has_rivals)), is_strong);
        let mut allowed = if is_strong { [band.below, band.above] } else { [band.above, band.below] };
        // Where only play shows that one is better, it is the lead that has to go.
        if rivalry.is_some_and(|rivalry| !rivalry.is_plain) {
            allowed[1] = allowed[1].min(band.least / CAUTION);
        }
        let typical = peers.iter().map(|peer| peer.item).filter(|peer| *peer != item).take(YARDSTICKS);
        let gap = match rivalry {
            Some(rivalry) => self.gap_to_peers(appraisal, vec![rivalry.other_than(item)]),
            None if is_a_wish => self.gap_by_pairing(appraisal),
            None => self.gap_of_an_outlier(appraisal, allowed[1], typical.collect()),
        };
        let (now, sign) = (appraisal.all.mean - band.centre, appraisal.sign());
        let effect = move |gap: Measure| {
            let gap = Measure { mean: sign * gap.mean, ..gap };
            say("audit_worth_effect", [self.study.amount(now), self.study.size(gap)])
        };
        let is_plain = rivalry.is_some_and(|rivalry| rivalry.is_plain);
        Case {
            cost,
            untanglings,
            is_plain,
            stands_alone: is_a_wish,
            ..Case::of_dials(dials, allowed, gap, Box::new(effect))
        }
    }
}
