//! Warnings of rules that are allowed, but are unlikely to do what they read as.

use super::Compiler;
use super::actions::Site;
use crate::expr::Formula;
use crate::game::battle::formula::{Code, Context};
use crate::game::battle::spec::{ActionSpec, CardSpec, EffectSpec, Event, Recipient, StatusSpec, TargetSpec, Trigger};
use crate::source::Placed;

fn goes_to_recipient(effect: &EffectSpec) -> bool {
    use EffectSpec::{Block, Heal, LoseHp, Remove, Set};
    matches!(effect, LoseHp(_) | Heal(_) | Block(_) | Set(_) | Remove(_))
}

impl Compiler<'_> {
    pub(super) fn check_action(&mut self, action: &ActionSpec) {
        let is_random = |target: &TargetSpec| matches!(target, TargetSpec::Word(word) if word.value == "random");
        if let Some(hits) = action.hits.as_ref().filter(|_| action.target.as_deref().is_some_and(is_random)) {
            let advice = "all these hits go to one foe; `repeat` picks a foe for each, \
                and `target = { from = \"units\", pick = \"random\" }` says that one is meant";
            self.warn(hits.place(), advice);
        }
        if action.recipient.as_ref().is_some_and(|recipient| recipient.value == Recipient::Target) {
            let following = action.then.iter().chain(action.alternatives()).filter(|next| next.recipient.is_none());
            for effect in following.flat_map(|next| &next.effects).filter(|effect| goes_to_recipient(effect)) {
                self.warn(&effect.key, "this goes to oneself, as `recipient` does not reach here; give it its own");
            }
        }
        let read = Vec::from_iter(formulas_about_target(action).flat_map(Formula::names));
        for effect in action.effects.iter().filter(|_| action.recipient.is_none()) {
            let EffectSpec::Remove(ids) = &effect.value else { continue };
            if ids.iter().any(|id| read.contains(&format!("target.status.{}", id.value))) {
                self.warn(&effect.key, "this removes one's own status; for the target's, add `recipient = \"target\"`");
            }
        }
    }

    pub(super) fn check_lifetime(&mut self, status: &Placed<StatusSpec>) {
        let (face, passives) = (&status.face, &status.passives);
        if let Some(condition) = face.ends_if.as_ref().filter(|_| face.decay.or(face.ends).is_none()) {
            self.warn(condition.place(), "`ends_if` does nothing without `ends` or `decay`");
        }
        if face.ends == Some(Event::CardPlayed) && (face.damage_dealt.is_some() || face.block_gained.is_some()) {
            let advice = "`card_played` comes before a card's effects, so this status never changes one; \
                for \"your next card\", write `ends = \"card_resolved\"`";
            self.warn(&status.key, advice);
        }
        if face.ends == Some(Event::TurnEnd) && passives.modify.iter().any(|modify| modify.retain || modify.ethereal) {
            self.warn(&status.key, "this status ends before the hand is discarded; write `ends = \"round_end\"`");
        }
        for event in [face.ends, face.decay].into_iter().flatten().filter(|event| !event.has_card()) {
            let trigger = passives.on.get(Event::NAMES[event as usize]);
            if let Some(trigger) = trigger.filter(|trigger| trigger.scope.whose.is_some() || trigger.scope.by.is_some())
            {
                let advice =
                    "this hears of others, but its status ends only at its holder's own event; `remove` it here";
                self.warn(&trigger.key, advice);
            }
        }
    }

    /// For a card's trigger that hears only of that very card.
    pub(super) fn check_own_event(&mut self, trigger: &Placed<Trigger>, kind: usize, site: Site) {
        let context = site.context.and(Context::DICE);
        let condition = trigger.action.condition.as_ref().and_then(|it| self.names.compile(it, context, &[]).ok());
        let parts = Vec::from_iter(condition.iter().flat_map(Code::conjuncts));
        if parts.iter().filter_map(Code::by_kind).any(|holds| !holds[kind].is_true()) {
            let advice =
                "this hears only of its own card, for which its `if` fails; for others, add `whose = \"allies\"`";
            self.warn(&trigger.key, advice);
        }
    }

    /// For a card that stays in a zone once it is played.
    pub(super) fn check_listening(&mut self, card: &CardSpec, zone: usize) {
        let written = self.names.spec.zones.get(&*self.zones[zone].id);
        let is_deaf = written.is_some_and(|zone| !zone.listens && zone.hp.is_none());
        let is_about_others = |(event, trigger): &(&String, &Placed<Trigger>)| {
            let is_about_a_card = event.starts_with("card_") && trigger.scope.whose.is_none();
            trigger.scope.while_in.is_none() && !is_about_a_card
        };
        let triggers = card.passives.on.iter().chain(&card.passives.before).filter(is_about_others);
        let mut places = card.passives.modify.iter().map(|it| &it.place).chain(triggers.map(|(_, it)| &it.key));
        if let Some(place) = places.next().filter(|_| is_deaf) {
            let id = &self.zones[zone].id;
            self.warn(
                place,
                &format!("this stops working once its card is played; give the zone `{id}` `listens = true`"),
            );
        }
    }
}

fn formulas_about_target(action: &ActionSpec) -> impl Iterator<Item = &Formula> {
    let amounts = action.effects.iter().filter_map(|effect| match &effect.value {
        EffectSpec::Damage(amount) | EffectSpec::PlainDamage(amount) => amount.formula(),
        _ => None,
    });
    action.condition.iter().chain(amounts)
}
