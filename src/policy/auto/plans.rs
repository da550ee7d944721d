//! A population of plans, one for each way to build a deck. A plan insists on a few cards, its *core*, however poor they look alone.
//! So the rest of the player learns to play a deck that pays only when it is whole, and each plan learns which core serves it best.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::math::{best_of, draw, softmax};
use super::wares::Wares;
use crate::game::battle::{Battle, Links, themes};
use crate::game::{Stream, hash_text};

/// In a market with no more wares than this, each has plans of its own. Otherwise there is a plan for each theme.
const FEW_WARES: usize = 40;
const MOST_THEMES: usize = 8;
/// A theme's core has so many cards, and starts with some that read it.
const THEMED_CORE: usize = 5;
const PAYOFFS: usize = 2;
const MOST_COPIES: usize = 3;
/// The first places of a core are for cards that the player avoids: those that it ends with in under this share of the games that offer them.
const AVOIDED: usize = 3;
const USUAL: f32 = 0.5;
/// The share of plans drawn that are narrow, where there are such.
const NARROW: f32 = 0.2;
/// In a game's worth: a plan or a card that is worse by so much is tried about a third as often.
const PLAN_LENIENCY: f32 = 0.12;
const CARD_LENIENCY: f32 = 0.04;
/// The share of a refit's games that insist on a card that has changed.
const ON_CHANGED_CARDS: f32 = 0.4;
/// So many are tried in earnest as learning ends.
const CHALLENGERS: usize = 4;
/// An estimate follows the latest of its games by at least this share, since the player changes.
const LEAST_RATE: f32 = 0.002;
/// In a fight's margin, the same as `CARD_LENIENCY`.
const TRIAL_LENIENCY: f32 = 0.03;
/// The cards of a core share each trial's surprise, so each takes a small step: as if after so many trials, and at least this share.
const FIRST_TRIALS: f32 = 200.0;
const LEAST_TRIAL_RATE: f32 = 0.0005;
/// In each game a sample deck loses so much of its claim, and gives way to a later one.
const SAMPLE_FADING: f32 = 0.003;

#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct Core {
    /// Places in `Plans::wares`, each with the number of a copy from 0. To insist on the third copy is to insist on three.
    pub cards: Vec<(u16, u16)>,
    /// Whether the player takes no others but the plain ones.
    pub is_narrow: bool,
}

/// A mean that forgets slowly, and starts as if from a few games at 0.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
struct Estimate {
    mean: f32,
    games: f32,
}

impl Estimate {
    fn correct(&mut self, error: f32) {
        self.games += 1.0;
        self.mean += error * (1.0 / (self.games + 30.0)).max(LEAST_RATE);
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Plan {
    /// A word of the cards' profiles, such as `exhaust`, or the id of its first card.
    pub theme: String,
    /// For each place in its core, the wares that may fill it.
    places: Vec<Vec<u16>>,
    is_narrow: bool,
    /// By ware, what each further copy adds to a game's worth. In a run it is what a card adds to a fight beyond what it would alone.
    worths: Vec<[Estimate; MOST_COPIES]>,
    /// How much better its games go than the usual one.
    merit: Estimate,
    /// The ids of the cards that it ended a good game with, and that game's worth.
    pub sample: Vec<(String, u16)>,
    sample_worth: f32,
}

/// Cards are ids, each with its copies.
pub struct ListedPlan {
    pub theme: String,
    pub core: Vec<(String, u16)>,
    pub deck: Vec<(String, u16)>,
}

/// How a game went for one who followed a plan.
#[derive(Deserialize, Serialize)]
pub struct Attempt {
    /// There is none for a core that is only a trial of a changed card.
    pub plan: Option<usize>,
    pub core: Core,
    pub worth: f32,
    /// By kind.
    pub owned: Vec<u16>,
}

/// One fight of a run with a plan's core. A card that is good alone is drafted anyway, so a core is for those that need each other.
#[derive(Deserialize, Serialize)]
pub struct Trial {
    plan: usize,
    pub core: Core,
    /// How much better it went than the sum of what each of those cards adds alone.
    pub surplus: f32,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Plans {
    /// The ids of the cards that a deck can be built of.
    pub wares: Vec<String>,
    /// By ware, whether it has no rule but to score or to be counted, as money has.
    pub are_plain: Vec<bool>,
    /// The first insists on nothing. There are none in a game where no deck is built.
    all: Vec<Plan>,
    usual_worth: Estimate,
    /// By ware and copy, the share of games with no core that end with it.
    habits: Vec<[f32; MOST_COPIES]>,
    /// By ware, a hash of its rules; and in a refit, the wares that are new or have changed.
    rules: Vec<u64>,
    changed: Vec<u16>,
    /// By ware, the share of games that offer it.
    supplies: Vec<f32>,
    /// Of one card in a core. Among many wares a player cannot count on a second.
    most_copies: usize,
}

impl Plan {
    fn new(theme: String, places: Vec<Vec<u16>>, wares: usize) -> Plan {
        let worths = vec![Default::default(); wares];
        Plan {
            theme,
            places,
            is_narrow: false,
            worths,
            merit: Estimate::default(),
            sample: Vec::new(),
            sample_worth: f32::MIN,
        }
    }
}

fn draw_by_worth(worths: &mut [f32], leniency: f32, random: &mut Stream) -> usize {
    worths.iter_mut().for_each(|worth| *worth /= leniency);
    softmax(worths);
    draw(worths, random)
}

impl Plans {
    pub fn of(battles: &[Battle], wares: &Wares) -> Plans {
        if !wares.are_built_with {
            return Plans::default();
        }
        let count = wares.ids.len();
        let study = |id: &String| {
            let battle = battles.iter().find(|battle| battle.card_index(id).is_some()).unwrap_or(&battles[0]);
            let links = Links::of(battle, id);
            let statuses = links.does.iter().filter_map(|word| battle.names.spec.statuses.raw(word));
            let entries = battle.names.cards.get(id.as_str()).into_iter().chain(statuses);
            let rules = hash_text(&String::from_iter(entries.map(|entry| entry.to_json().to_string())));
            (links, rules)
        };
        let (links, rules): (Vec<Links>, _) = wares.ids.iter().map(study).unzip();
        let score = battles[0].read_by_score();
        let are_plain = Vec::from_iter(links.iter().map(|links| links.does.is_subset(&score)));
        let mut all = vec![Plan::new(String::new(), Vec::new(), count)];
        let is_by_card = count <= FEW_WARES && !battles[0].is_run();
        for (ware, id) in (0..).zip(&wares.ids).filter(|(ware, _)| is_by_card && !are_plain[usize::from(*ware)]) {
            let plan = Plan::new(id.clone(), vec![vec![ware]], count);
            all.extend(are_plain.contains(&true).then(|| Plan { is_narrow: true, ..plan.clone() }));
            all.push(plan);
        }
        for (word, members) in themes(&Vec::from_iter(&links), if is_by_card { 0 } else { MOST_THEMES }) {
            let members = Vec::from_iter(members.into_iter().map(|ware| ware as u16));
            let reads_it = |ware: &u16| links[usize::from(*ware)].reads.contains(&word);
            let payoffs = Vec::from_iter(members.iter().copied().filter(reads_it));
            let places = (0..THEMED_CORE).map(|nth| if nth < PAYOFFS.min(payoffs.len()) { &payoffs } else { &members });
            all.push(Plan::new(word.clone(), places.cloned().collect(), count));
        }
        Plans {
            wares: wares.ids.clone(),
            are_plain,
            all,
            usual_worth: Estimate::default(),
            habits: vec![[0.0; MOST_COPIES]; count],
            rules,
            changed: Vec::new(),
            supplies: wares.supplies.clone(),
            most_copies: if is_by_card { MOST_COPIES } else { 1 },
        }
    }

    /// `pick` takes one of the copies that may come next, by their worths.
    fn core_by(&self, plan: &Plan, mut pick: impl FnMut(&mut [f32]) -> usize) -> Core {
        let mut cards = Vec::new();
        for (place, wares) in plan.places.iter().enumerate() {
            let next = |ware: u16, must_be_avoided: bool| {
                let (habits, supply) = (self.habits[usize::from(ware)], self.supplies[usize::from(ware)]);
                let is_open = |copy: &usize| {
                    (!must_be_avoided || habits[*copy] < USUAL * supply) && !cards.contains(&(ware, *copy as u16))
                };
                let copy = (0..self.most_copies).find(is_open)?;
                Some(((ware, copy as u16), plan.worths[usize::from(ware)][copy].mean))
            };
            let open = |must_be_avoided| Vec::from_iter(wares.iter().filter_map(|ware| next(*ware, must_be_avoided)));
            let mut found = open(place < AVOIDED && !plan.is_narrow);
            if found.is_empty() && plan.places.len() > 1 {
                found = open(false);
            }
            let (open, mut worths): (Vec<_>, Vec<f32>) = found.into_iter().unzip();
            cards.extend((!open.is_empty()).then(|| open[pick(&mut worths)]));
        }
        Core { cards, is_narrow: plan.is_narrow }
    }

    pub fn core(&self, plan: &Plan) -> Core {
        self.core_by(plan, |worths| best_of(worths))
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn changed_cards(&self) -> Vec<&str> {
        self.changed.iter().map(|ware| self.wares[usize::from(*ware)].as_str()).collect()
    }

    /// Takes over what the same plans have learnt of the same cards in another game.
    pub fn inherit(&mut self, earlier: &Plans) {
        self.usual_worth = earlier.usual_worth;
        let places = Vec::from_iter(self.wares.iter().map(|id| earlier.wares.iter().position(|other| other == id)));
        let has_changed = |ware: &u16| {
            places[usize::from(*ware)].is_none_or(|old| earlier.rules[old] != self.rules[usize::from(*ware)])
        };
        self.changed = (0..self.wares.len() as u16).filter(has_changed).collect();
        for (place, habits) in places.iter().zip(&mut self.habits) {
            *habits = place.map_or(*habits, |ware| earlier.habits[ware]);
        }
        for plan in &mut self.all {
            let is_same = |old: &&Plan| old.theme == plan.theme && old.is_narrow == plan.is_narrow;
            let Some(old) = earlier.all.iter().find(is_same) else { continue };
            plan.merit = old.merit;
            for (place, worths) in places.iter().zip(&mut plan.worths) {
                *worths = place.map_or(*worths, |ware| old.worths[ware]);
            }
        }
    }

    /// A plan to follow, and a core to try for it. `left` is the share of the course that is still to come.
    pub fn draw(
        &self,
        share_with_a_core: f32,
        left: f32,
        is_on_sale: impl Fn(u16) -> bool,
        random: &mut Stream,
    ) -> (Option<usize>, Core) {
        // A card that the player had learnt to shun may be the best of all now.
        if !self.changed.is_empty() && (random.unit() as f32) < ON_CHANGED_CARDS {
            let ware = self.changed[random.below(self.changed.len() as u64) as usize];
            return match self.all.iter().position(|plan| plan.places == [[ware]] && !plan.is_narrow) {
                Some(own) => (Some(own), self.core(&self.all[own])),
                None => (
                    None,
                    Core { cards: (0..=random.below(2) as u16).map(|copy| (ware, copy)).collect(), is_narrow: false },
                ),
            };
        }
        if self.all.len() < 2 || random.unit() as f32 >= share_with_a_core {
            return (self.all.first().map(|_| 0), Core::default());
        }
        // Narrow plans keep their share however they fare, or the rest would forget how to beat a quick and simple deck.
        let is_narrow = (random.unit() as f32) < NARROW && self.all.iter().any(|plan| plan.is_narrow);
        let has_a_core =
            |plan: &Plan| plan.places.len() > 1 || self.core(plan).cards.iter().any(|(ware, _)| is_on_sale(*ware));
        let is_open = |plan: &Plan| plan.is_narrow == is_narrow && has_a_core(plan);
        let mut merits =
            Vec::from_iter(self.all.iter().map(|plan| if is_open(plan) { plan.merit.mean } else { -1000.0 }));
        let plan = draw_by_worth(&mut merits, PLAN_LENIENCY, random);
        let leniency = CARD_LENIENCY * (0.3 + left);
        (Some(plan), self.core_by(&self.all[plan], |worths| draw_by_worth(worths, leniency, random)))
    }

    /// One that is yet to be played. There is none if no plan has a core.
    pub fn draw_trial(&self, left: f32, random: &mut Stream) -> Option<Trial> {
        let plan = 1 + random.below(self.all.len().saturating_sub(1) as u64) as usize;
        let leniency = TRIAL_LENIENCY * (0.3 + left);
        let core = self.core_by(self.all.get(plan)?, |worths| draw_by_worth(worths, leniency, random));
        Some(Trial { plan, core, surplus: 0.0 })
    }

    pub fn note_trial(&mut self, Trial { plan, core, surplus }: &Trial) {
        let (worths, cards) = (&mut self.all[*plan].worths, core.cards.iter());
        let cards = cards.map(|&(ware, copy)| (usize::from(ware), usize::from(copy)));
        let surprise = surplus - cards.clone().map(|(ware, copy)| worths[ware][copy].mean).sum::<f32>();
        for (ware, copy) in cards {
            let worth = &mut worths[ware][copy];
            worth.games += 1.0;
            worth.mean += surprise * (1.0 / (worth.games + FIRST_TRIALS)).max(LEAST_TRIAL_RATE);
        }
    }

    pub fn note(&mut self, attempt: &Attempt, battle: &Battle) {
        let Some(index) = attempt.plan else { return };
        let straying =
            self.core(&self.all[index]).cards.iter().filter(|copy| !attempt.core.cards.contains(copy)).count();
        let (plan, gain) = (&mut self.all[index], attempt.worth - self.usual_worth.mean);
        let error = gain - plan.merit.mean;
        plan.merit.correct(error);
        for &(ware, copy) in attempt.core.cards.iter().filter(|_| !battle.is_run()) {
            let worth = &mut plan.worths[usize::from(ware)][usize::from(copy)];
            worth.correct(error - worth.mean);
        }
        plan.sample_worth -= SAMPLE_FADING;
        if attempt.worth - straying as f32 > plan.sample_worth {
            let cards = battle.cards.iter().zip(&attempt.owned).filter(|(_, copies)| **copies > 0);
            plan.sample = cards.map(|(card, copies)| (card.id.to_string(), *copies)).collect();
            plan.sample_worth = attempt.worth - straying as f32;
        }
        if index == 0 {
            self.usual_worth.correct(gain);
            for (id, shares) in self.wares.iter().zip(&mut self.habits) {
                let upgrade = |kind: &u16| battle.cards[usize::from(*kind)].upgrade;
                let kinds = std::iter::successors(battle.card_index(id), upgrade).take(2);
                let owned: u16 = kinds.map(|kind| attempt.owned[usize::from(kind)]).sum();
                (0..).zip(shares).for_each(|(copy, share)| *share += LEAST_RATE * (f32::from(copy < owned) - *share));
            }
        }
    }

    /// The best first.
    pub fn ranked(&self) -> Vec<&Plan> {
        let mut plans = Vec::from_iter(&self.all);
        plans.sort_by(|one, other| other.merit.mean.total_cmp(&one.merit.mean));
        plans
    }

    pub fn likeliest_cores(&self) -> Vec<Core> {
        self.ranked()
            .into_iter()
            .map(|plan| self.core(plan))
            .filter(|core| !core.cards.is_empty())
            .take(CHALLENGERS)
            .collect()
    }

    /// The best first, with the plan of the player's own `core` before them.
    pub fn listed(&self, own: &Core) -> Vec<ListedPlan> {
        let list = |plan: &Plan| {
            let mut core = IndexMap::new();
            for (ware, copy) in self.core(plan).cards {
                core.insert(self.wares[usize::from(ware)].clone(), copy + 1);
            }
            let theme = match (plan.places.is_empty(), plan.is_narrow) {
                (true, _) => "none".into(),
                (_, true) => format!("{} alone", plan.theme),
                _ => plan.theme.clone(),
            };
            ListedPlan { theme, core: Vec::from_iter(core), deck: plan.sample.clone() }
        };
        let mut plans = self.ranked();
        plans.sort_by_key(|plan| self.core(plan) != *own);
        let is_live = |plan: &&Plan| plan.places.is_empty() || !self.core(plan).cards.is_empty();
        plans.into_iter().filter(is_live).filter(|plan| !plan.sample.is_empty()).map(list).collect()
    }
}
