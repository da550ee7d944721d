//! Notes what each entry does in its `Profile`, as its parts are compiled.

use super::Compiler;
use crate::game::battle::formula::tags_of;
use crate::game::battle::pieces::{BUILT_IN_ZONES, DISCARD, EXHAUST, Quantity};
use crate::game::battle::rules::{Amount, Effect, Profile};
use crate::game::battle::spec::CardSpec;
use crate::source::Node;

impl Compiler<'_> {
    /// What `compile` comes across goes into the profile of an id.
    pub(super) fn on_behalf_of<T>(&mut self, id: &str, compile: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.body.source, self.names.source(id));
        let compiled = compile(self);
        self.body.source = outer;
        compiled
    }

    pub(super) fn profile(&mut self) -> &mut Profile {
        &mut self.profiles[usize::from(self.body.source)]
    }

    /// An amount counts once for each time that the loops round it run.
    pub(super) fn note_write(&mut self, word: &str, amount: Option<i64>) {
        let in_all = self.body.loops.iter().try_fold(amount, |all, times| Some(Some(all?.saturating_mul((*times)?))));
        self.profile().write(word, in_all.flatten());
    }

    pub(super) fn note_card(&mut self, id: &str, card: &CardSpec) {
        let (fields, node) = (&self.names.spec.card_fields, &self.names.cards[id]);
        let own = node.entries().filter(|(key, _)| *key == "type" || fields.raw(key).is_some()).map(|(_, value)| value);
        self.profile().labels.extend(own.filter_map(Node::text).chain(tags_of(node)).map(String::from));
        self.profile().makes.extend(card.face.upgrades_to.as_ref().map(|upgrade| upgrade.value.clone()));
        if card.exhausts || card.face.ethereal {
            self.note_write("exhaust", Some(1));
        }
    }

    pub(super) fn note_effect(&mut self, effect: &Effect) {
        let names = self.names;
        let id_of = |quantity: Quantity| match quantity {
            Quantity::Number(number) => names.number_ids().nth(number).unwrap_or_default(),
            Quantity::Block => "block",
            Quantity::Hp => "hp",
            Quantity::MaxHp => "max_hp",
        };
        if let Effect::Create { kind, .. } | Effect::Transform(Some(kind)) = effect {
            self.profile().makes.extend(names.cards.get_index(usize::from(*kind)).map(|(id, _)| id.to_string()));
        }
        let (word, amount) = match effect {
            Effect::Attack { damage, hits } => {
                if hits.fixed() != Some(1) {
                    self.note_write("hits", hits.fixed());
                }
                ("damage", damage.fixed().zip(hits.fixed()).map(|(damage, hits)| damage.saturating_mul(hits)))
            }
            Effect::Set(quantity, Amount::Fixed(0)) => return self.profile().removes.extend([id_of(*quantity).into()]),
            Effect::Set(quantity, _) => (id_of(*quantity), None),
            Effect::Gain(quantity, amount) => (id_of(*quantity), amount.fixed()),
            Effect::Damage(amount) => ("damage", amount.fixed()),
            Effect::LoseHp(amount) => ("lose_hp", amount.fixed()),
            Effect::Heal(amount) => ("heal", amount.fixed()),
            Effect::Block(amount) => ("block", amount.fixed()),
            Effect::Draw(count) => ("draw", count.fixed()),
            Effect::Replay(count) => ("replay", count.fixed()),
            Effect::Create { count, .. } => ("create", count.fixed()),
            Effect::Spawn { count, .. } => ("spawn", count.fixed()),
            Effect::Move(to) if to.zone == DISCARD || to.zone == EXHAUST => (BUILT_IN_ZONES[to.zone], Some(1)),
            _ => return,
        };
        self.note_write(word, amount);
    }
}
