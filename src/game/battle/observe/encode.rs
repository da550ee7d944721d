//! A fight as a network reads it. Cards, statuses and enemies are numbered as in the spec, so that every encounter has one shape.

use crate::game::battle::pieces::{DISCARD, DRAW, ENERGY, HAND};
use crate::game::battle::rules::Battle;
use crate::game::battle::state::{Choice, State};
use crate::game::battle::view::{Question, View};
use crate::game::{Action, Encoder, Layout};

/// Living enemies that a network tells apart, from the left.
const FOES: usize = 3;
/// A count is also given as whether it reaches 1, 2, 3 and so on, which is easier to learn from.
const STEPS: usize = 4;

impl Battle {
    fn spec_index(&self, kind: u16) -> usize {
        self.names.spec.cards.ids().position(|id| *id == *self.cards[usize::from(kind)].id).unwrap_or(0)
    }
}

impl Encoder<State> for Battle {
    fn layout(&self) -> Layout {
        let spec = &self.names.spec;
        let [cards, statuses, enemies] =
            [spec.cards.ids().collect::<Vec<_>>(), spec.statuses.ids().collect(), spec.enemies.ids().collect()];
        let planes =
            3 * cards.len() * (STEPS + 1) + (1 + FOES) * (6 + statuses.len() + enemies.len()) + 3 * (STEPS + 1) + 2;
        let meaning = format!(
            "a battle with the cards [{}], statuses [{}] and enemies [{}]",
            cards.join(", "),
            statuses.join(", "),
            enemies.join(", ")
        );
        Layout { width: 1, height: 1, planes, actions: cards.len() * FOES + 1, meaning }
    }

    fn encode(&self, state: &State, features: &mut Vec<f32>) {
        let (view, spec, now) = (View { battle: self, state }, &self.names.spec, &state.now);
        let mut count = |count: i64| {
            features
                .extend((0..STEPS as i64).map(|step| f32::from(count > step)).chain([(count as f32 / 4.0).min(8.0)]))
        };
        for pile in [HAND, DRAW, DISCARD].map(|zone| view.zone(zone, 0)) {
            let mut counts = vec![0; spec.cards.ids().count()];
            pile.iter().for_each(|card| counts[self.spec_index(card.kind)] += 1);
            counts.into_iter().for_each(&mut count);
        }
        [view.number(0, ENERGY), now.turn - 1, self.settings.turn_limit - now.turn].into_iter().for_each(count);
        let is_asked = matches!(view.question(), Question::Pick { .. });
        features.extend([f32::from(is_asked), now.fight as f32 / self.fights.len() as f32]);

        // Amounts are measured against the player's full health, whatever the game's scale.
        let scaled = |amount: i64| (4.0 * amount as f32 / state.units[0].max_hp as f32).min(16.0);
        let (end, width) = (features.len(), 6 + spec.statuses.ids().count() + spec.enemies.ids().count());
        for index in state.left_to_right(now.living).take(1 + FOES) {
            let unit = &state.units[index];
            let shown = scaled(view.shown_damage(index).unwrap_or(0));
            features.extend([
                1.0,
                scaled(unit.hp),
                (unit.hp as f32 + 1.0).ln() / 2.0,
                scaled(unit.max_hp - unit.hp) / 2.0,
                2.0 * scaled(unit.block),
                shown,
            ]);
            let stacks =
                spec.statuses.ids().map(|id| self.names.status(id).map_or(0, |status| view.number(index, status)));
            features.extend(stacks.map(|stacks| (stacks as f32).asinh()));
            features.extend(spec.enemies.ids().map(|id| f32::from(*id == *self.kinds[usize::from(unit.kind)].id)));
        }
        features.resize(end + (1 + FOES) * width, 0.0);
    }

    fn slot(&self, state: &State, action: Action) -> usize {
        let found = View { battle: self, state }.subject_of(action.into());
        let (Choice::Take { target, .. }, Some(found)) = (action.into(), found) else {
            return self.names.spec.cards.ids().count() * FOES;
        };
        let from_left = state.left_to_right(state.living_foes(0)).position(|foe| foe == target).unwrap_or(0);
        self.spec_index(found.card.kind) * FOES + from_left.min(FOES - 1)
    }
}
