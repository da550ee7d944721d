//! All that `auto` has learnt of some games.

use serde::{Deserialize, Serialize};

use super::deck_model::DeckModel;
use super::judge::{Judge, Level, Yardstick};
use super::network::Network;
use super::plans::{ListedPlan, Plans};
use super::player::Style;
use super::reader::Reader;
use super::vocabulary::Vocabulary;
use crate::game::Stream;

#[derive(Clone, Deserialize, Serialize)]
pub struct Learnt {
    pub vocabulary: Vocabulary,
    /// By `Level`.
    pub networks: [Network; 2],
    pub deck_model: DeckModel,
    pub yardstick: Yardstick,
    pub plans: Plans,
    pub style: Style,
}

impl Learnt {
    /// It plays by the rule of thumb alone.
    pub fn nothing() -> Learnt {
        Learnt::blank(Vocabulary::default(), Plans::default(), &mut Stream::default())
    }

    pub(super) fn blank(vocabulary: Vocabulary, plans: Plans, random: &mut Stream) -> Learnt {
        let mut network =
            || Network::new(vocabulary.names.len(), &vocabulary.common, random).blended(&vocabulary.blends);
        Learnt {
            networks: [network(), network()],
            deck_model: DeckModel::new(network()),
            yardstick: Yardstick::default(),
            vocabulary,
            plans,
            style: Style::default(),
        }
    }

    /// What it knows, in the terms of other games.
    pub(super) fn carried_over(&self, vocabulary: Vocabulary, mut plans: Plans) -> Learnt {
        let translate = |network: &Network| vocabulary.translate(network, &self.vocabulary);
        let mut deck_model = self.deck_model.clone();
        deck_model.network = translate(&deck_model.network);
        plans.inherit(&self.plans);
        let networks = self.networks.each_ref().map(translate);
        Learnt { networks, deck_model, yardstick: self.yardstick.clone(), vocabulary, plans, style: Style::default() }
    }

    pub fn judge<'a>(&'a self, reader: &'a Reader, level: Level) -> Judge<'a> {
        Judge {
            reader,
            network: &self.networks[level as usize],
            deck_model: &self.deck_model,
            yardstick: &self.yardstick,
        }
    }

    pub fn listed_plans(&self) -> Vec<ListedPlan> {
        self.plans.listed(&self.style.core)
    }
}
