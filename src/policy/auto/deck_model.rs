//! How a run's fight will go, from the deck, the relics and the foe. It stands in for most of the fights that a drafter learns from.

use serde::{Deserialize, Serialize};

use super::math::{logistic, rough_ln, soft_positive};
use super::network::{BIAS, Head, Network, OUTPUTS, widened};
use super::road::{Foe, Kit, Meeting, Road, Sample, Traffic};
use crate::game::Stream;
use crate::game::battle::HORIZONS;

/// Before anything is learnt, in shares of full HP.
const USUAL_LOSS: f32 = 0.2;
const USUAL_ERROR: f32 = 0.15;
/// A logistic distribution's mean distance from its middle, in units of its scale.
const ERROR_PER_SCALE: f32 = 2.0 * std::f32::consts::LN_2;
/// What HP is worth for later fights, against a chance of losing this one.
pub const WORTH_OF_HP: f32 = 0.15;
/// How much one fight moves its kind's `Habits`.
const HABIT_RATE: f32 = 0.02;
/// A kind of fight that has never been played is taken to be full of surprises.
const UNTRIED: Habits = Habits { spending: 0.3, surprises: 1.0 };

#[derive(Clone, Deserialize, Serialize)]
pub struct DeckModel {
    pub network: Network,
    /// By the index of a fight.
    habits: Vec<Habits>,
    traffic: Traffic,
    road: Road,
}

/// What a kind of fight does besides costing HP.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Habits {
    /// The share of keepsakes that are used up.
    pub spending: f32,
    /// How often it changes something that the model cannot foretell, such as gold.
    pub surprises: f32,
}

/// A fight that is about to begin.
#[derive(Deserialize, Serialize)]
pub struct Matchup {
    pub lineup: u32,
    pub floor: u16,
    pub head: Head,
    /// Its setting, so many `supplies`, and what lasts.
    pub features: Box<[(u32, f32)]>,
    pub supplies: usize,
    /// As a share of full HP.
    pub hp: f32,
}

/// A fight that was really played.
#[derive(Deserialize, Serialize)]
pub struct Bout {
    pub matchup: Matchup,
    /// The share of full HP that was left. After a loss it is below 0, by the share of the foes' HP that was left.
    pub margin: f32,
    /// There is none after a loss, or with no keepsakes.
    pub spending: Option<f32>,
    pub was_surprising: bool,
}

/// A logistic distribution of a `Bout`'s margin.
#[derive(Clone, Copy)]
pub struct Forecast {
    pub mean: f32,
    /// Its mean distance from the mean.
    pub error: f32,
}

impl Matchup {
    /// The features of the foe, of a fight in earnest, and two of the wounds.
    pub const SETTING: usize = 4;

    /// The features of its setting, were it played in earnest at full HP.
    pub fn at_its_best(&self) -> impl Iterator<Item = (usize, f32)> {
        widened(&self.features[..2]).map(|(feature, _)| (feature, 1.0))
    }

    /// The features of its supplies, and of what lasts.
    pub fn belongings(&self) -> [&[(u32, f32)]; 2] {
        self.features[Matchup::SETTING..].split_at(self.supplies).into()
    }
}

impl Forecast {
    pub fn of(matchup: &Matchup, [change, error]: [f32; OUTPUTS]) -> Forecast {
        Forecast {
            mean: matchup.hp - USUAL_LOSS + change,
            error: 0.25 * soft_positive(4.0 * USUAL_ERROR + error).0 + 0.005,
        }
    }

    pub fn risk(self) -> f32 {
        logistic(-self.mean * ERROR_PER_SCALE / self.error)
    }

    /// How much a little more strength would be worth here.
    pub fn stake(self) -> f32 {
        WORTH_OF_HP + self.risk() * (1.0 - self.risk()) * ERROR_PER_SCALE / self.error
    }

    /// Roughly the share of the foes' HP that is left, if the fight is lost.
    pub fn shortfall(self) -> f32 {
        (USUAL_ERROR - self.mean).clamp(USUAL_ERROR, 1.0)
    }

    /// A margin at random, among those of wins.
    pub fn sample_win(self, random: &mut Stream) -> f32 {
        let above = ((1.0 - self.risk()) * (1.0 - random.unit() as f32)).clamp(1e-6, 0.999);
        self.mean + self.error / ERROR_PER_SCALE * (rough_ln(1.0 - above) - rough_ln(above))
    }
}

impl DeckModel {
    pub fn new(network: Network) -> DeckModel {
        DeckModel { network, habits: Vec::new(), traffic: Traffic::default(), road: Road::default() }
    }

    pub fn forecast(&self, matchup: &Matchup) -> Forecast {
        Forecast::of(matchup, self.network.evaluate(widened(&matchup.features), matchup.head))
    }

    /// By horizon: the share of full HP that some gear and a deck save in a fight ahead, against those that are usual on a floor.
    pub fn strengths(&self, lasting: impl Iterator<Item = (usize, f32)>, floor: u16) -> [f32; HORIZONS] {
        self.road.strengths(self.network.sum(lasting), floor)
    }

    /// Takes in a round's runs, and the network as it now is. Some recent fights show which decks are usual.
    pub fn survey<'a>(&mut self, network: Network, runs: &[Vec<Meeting>], recent: impl Iterator<Item = &'a Bout>) {
        let sample = |Bout { matchup, .. }: &Bout| {
            let [supplies, lasting] = matchup.belongings().map(|features| network.sum(widened(features)));
            let mut foe =
                Foe { input: network.sum(matchup.at_its_best()), output: network.output_row(0, matchup.head) };
            foe.input.add_times(&network.rows[BIAS], 1.0);
            Sample { floor: matchup.floor, lineup: matchup.lineup, foe, kit: Kit { supplies, lasting } }
        };
        self.traffic.note_runs(runs);
        self.road = Road::new(&self.traffic, recent.map(sample));
        self.network = network;
    }

    pub fn note_habits(&mut self, bout: &Bout) {
        let lineup = bout.matchup.lineup as usize;
        self.habits.resize(self.habits.len().max(lineup + 1), UNTRIED);
        let Habits { spending, surprises } = &mut self.habits[lineup];
        *spending += HABIT_RATE * (bout.spending.unwrap_or(*spending) - *spending);
        *surprises += HABIT_RATE * (f32::from(bout.was_surprising) - *surprises);
    }

    pub fn habits(&self, lineup: u32) -> Habits {
        self.habits.get(lineup as usize).copied().unwrap_or(UNTRIED)
    }
}
