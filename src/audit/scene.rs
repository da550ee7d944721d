//! The moments at which a card is tried: a fight with a drafted deck, a fight of a real run, or the start of a game between players.

use serde::{Deserialize, Serialize};

use super::catalogue::Supply;
use super::games::{Desk, Table};
use super::study::Study;
use super::trial::{Gift, Trial};
use crate::game::battle::{Change, Interlude, State, Tamper, Tampering, View};
use crate::game::{Seeded, Stream, hash};
use crate::source::Result;

/// Scenes come so many at a time, since they are then taken from one run.
pub const GROUP: u64 = 4;
/// Every shuffle can start from a seed up to this.
const HIGHEST_SEED: u64 = 2_000_000_000;
const MOST_PICKS: usize = 8;
const OFFERED: usize = 3;
/// Games in which a drafted deck is weighed.
const WEIGHINGS: usize = 3;
/// A market with more kinds of card on sale than this is never played whole, and no game of it has more than so many.
const CROWDED: usize = 15;
pub const MOST_OPEN: usize = 10;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Stage {
    /// The game as it is.
    Whole,
    /// Where cards show best. In a run that is one of the fights that decide it. In a market half the wares are closed, so that a
    /// card is often without its stand-in.
    Telling,
    /// A run from one of its floors to its end.
    Onward,
    /// A run's first fight, or any other game with no draft.
    Opening,
}

/// Each has seeds of its own, so that nothing is confirmed on the games that suggested it.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Purpose {
    Survey,
    Worth,
    BestDeck,
    Screening,
    Ways,
    Mending,
    Confirming,
    /// Its scenes are from the game as it was learnt, so that every number that is tried meets the same decks and the same luck.
    Pairing,
}

/// What is kept of a scene.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Setting {
    /// How much it counts for a card that is taken at any time, early, and late.
    pub weights: [f32; 3],
    /// The fight, by its place in the catalogue.
    pub site: usize,
}

#[derive(Clone, Default)]
pub struct Scene {
    pub bench: usize,
    pub seed: u64,
    pub player: usize,
    pub setting: Setting,
    pub drafted: Vec<Change>,
    /// The kinds of card that the draft offered, and those that a market has closed.
    pub offered: Vec<u16>,
    pub closed: Vec<u16>,
    /// A run at one of its interludes.
    pub fork: Option<(State, Seeded)>,
}

impl Scene {
    pub fn is_early(&self) -> bool {
        self.setting.weights[1] > 0.0
    }
}

fn halves(is_late: bool) -> [f32; 3] {
    [1.0, f32::from(!is_late), f32::from(is_late)]
}

impl Study<'_> {
    pub(super) fn scenes(&self, stage: Stage, purpose: Purpose, group: u64, desk: &mut Desk) -> Result<Vec<Scene>> {
        let (benches, players) = (self.battles.len() as u64, self.catalogue.players as u64);
        let is_forked = self.catalogue.supply == Supply::Rewards && stage != Stage::Whole;
        let scene = |offset: u64| {
            let bench = (if is_forked { group } else { offset } % benches) as usize;
            Scene {
                bench,
                seed: 1 + hash(hash(hash(0, self.first_seed), purpose as u64), offset) % HIGHEST_SEED,
                player: (offset / benches % players) as usize,
                setting: Setting { weights: halves(offset / benches / players % 2 == 1), site: bench },
                ..Scene::default()
            }
        };
        let mut scenes = Vec::from_iter((GROUP * group..GROUP * (group + 1)).map(scene));
        if is_forked {
            self.fork(stage, &mut scenes, desk)?;
        }
        for scene in &mut scenes {
            match self.catalogue.supply {
                Supply::Unsaid if stage != Stage::Opening => self.draft(scene, desk)?,
                Supply::Market => {
                    scene.closed = self.closed(scene.bench, scene.seed, if stage == Stage::Whole { 0 } else { 2 })
                }
                Supply::Decks | Supply::Draft => scene.setting.weights = [1.0, 0.0, 0.0],
                Supply::Unsaid | Supply::Rewards => {}
            }
        }
        Ok(scenes)
    }

    /// For scenes that many numbers will meet, since a run takes far longer to reach its fight than the fight does.
    pub(super) fn kept_scenes(&self, stage: Stage, group: u64, desk: &mut Desk) -> Result<Vec<Scene>> {
        let key = self.key_of(&format!("scenes {stage:?} {group}"));
        if let Some(scenes) = self.notebook.scenes().get(&key) {
            return Ok(scenes.clone());
        }
        self.scenes(stage, Purpose::Pairing, group, desk)
            .inspect(|it| _ = self.notebook.scenes().insert(key, it.clone()))
    }

    pub(super) fn site_of(&self, bench: usize, lineup: u32) -> usize {
        self.catalogue.fights.get_index_of(self.battles[bench].fight_name(lineup)).unwrap_or(0)
    }

    pub(super) fn weight_of(&self, site: usize) -> f32 {
        self.variant.weights.get(site).copied().unwrap_or(1.0)
    }

    /// Plays one run, and gives each scene one of its interludes, with luck of its own from there on.
    fn fork(&self, stage: Stage, scenes: &mut [Scene], desk: &mut Desk) -> Result<()> {
        let (run, mut forks) = (scenes[0].clone(), Vec::new());
        let mut table = Table::of(self, &run, Tampering::default(), None)?;
        self.play_on(&run, &Trial::default(), &mut table, desk, true, |interlude, state| {
            let site =
                if let Interlude::Fight(lineup) = interlude { Some(self.site_of(run.bench, lineup)) } else { None };
            if if stage == Stage::Onward { interlude == Interlude::Floor } else { site.is_some() } {
                forks.push((site.map_or(1.0, |site| self.weight_of(site)), site, state.clone()));
            }
            stage == Stage::Opening && !forks.is_empty()
        })?;
        let (total, start) = (forks.iter().map(|fork| fork.0).sum::<f32>(), Stream::new(run.seed, 10).unit() as f32);
        for (nth, scene) in scenes.iter_mut().enumerate() {
            let mut left = total * (nth as f32 + start) / GROUP as f32;
            let is_reached = |fork: &&(f32, _, _)| {
                left -= fork.0;
                left < 0.0
            };
            let Some((_, site, state)) = forks.iter().find(is_reached).or(forks.last()) else { continue };
            // A card that is taken early is in every fight, and one that is taken at any time is likelier to be in a late one.
            let progress = f32::from(state.now.run.floor) / self.battles[run.bench].floors().max(1) as f32;
            let weights = site.map_or(halves(progress > 0.5), |_| [progress, 1.0, (2.0 * progress - 1.0).max(0.0)]);
            scene.setting = Setting { weights, site: site.unwrap_or(usize::MAX) };
            scene.fork = Some((state.clone(), Seeded::new(hash(scene.seed, 1) % HIGHEST_SEED + 1)));
        }
        Ok(())
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.catalogue.on_sale > CROWDED
    }

    /// The kinds of card that nobody may take, which are so many quarters of a market, or more of a crowded one.
    fn closed(&self, bench: usize, seed: u64, quarters: usize) -> Vec<u16> {
        let (mut cards, on_sale) = (self.catalogue.draftable(), self.catalogue.on_sale);
        // A market that shows few of its cards at a time varies as it is, and closed ones would clog it.
        if !self.is_crowded() && 2 * on_sale <= cards.len() {
            return Vec::new();
        }
        Stream::new(seed, 14).shuffle(&mut cards);
        let open = if self.is_crowded() {
            cards.len() * MOST_OPEN / on_sale
        } else {
            (cards.len() * (4 - quarters)).div_ceil(4)
        };
        cards.iter().skip(open).flat_map(|card| self.kinds(bench, *card)).collect()
    }

    /// A draft adds at most as many cards as a deck starts with.
    pub(super) fn most_picks(&self) -> usize {
        self.battles[0].starting_cards(0, self.catalogue.home).len().clamp(2, MOST_PICKS)
    }

    /// A game to learn from. Left alone, `auto` would hardly learn to play the cards that it does not take, or to do without the best.
    pub(super) fn lesson(&self, bench: usize, seed: u64, draftable: &[usize]) -> Tampering {
        let (mut random, mut changes) = (Stream::new(seed, 12), Vec::new());
        if self.catalogue.supply == Supply::Market {
            return Tampering { closed: self.closed(bench, seed, random.below(3) as usize), ..Tampering::default() };
        }
        for player in 0..self.catalogue.players {
            let mut item = None;
            for _ in 0..random.below(self.most_picks() as u64 + 3) {
                let again = item.filter(|_| random.below(4) == 0);
                let item =
                    *item.insert(again.unwrap_or_else(|| draftable[random.below(draftable.len() as u64) as usize]));
                self.give(
                    &Scene { bench, player, seed: random.next(), ..Scene::default() },
                    item,
                    Gift::Added,
                    &mut changes,
                );
            }
        }
        Tampering { changes, ..Tampering::default() }
    }

    /// `auto` takes the best of a few cards at random, or none. An early scene has fewer such picks than a late one.
    fn draft(&self, scene: &mut Scene, desk: &mut Desk) -> Result<()> {
        let (draftable, mut random) = (self.catalogue.draftable(), Stream::new(scene.seed, 13));
        let picks = (random.unit() + f64::from(!scene.is_early())) * (self.most_picks() + 1) as f64 / 2.0;
        let (mut best, mut offered) = ((self.prospects(scene, &[], desk)?, Vec::new()), Vec::new());
        for _ in (0..picks as usize).filter(|_| !draftable.is_empty()) {
            let (before, hero) =
                (best.1.clone(), Scene { seed: random.next(), bench: scene.bench, ..Scene::default() });
            for _ in 0..OFFERED {
                let (mut changes, item) = (before.clone(), draftable[random.below(draftable.len() as u64) as usize]);
                self.give(&hero, item, Gift::Added, &mut changes);
                offered.extend(self.kinds(scene.bench, item).next());
                let worth = self.prospects(scene, &changes, desk)?;
                // A player who has learnt nothing sees no difference, and takes the first.
                if worth > best.0 || !self.learns() && best.1.len() == before.len() {
                    best = (worth, changes);
                }
            }
        }
        (scene.drafted, scene.offered) = (best.1, offered);
        Ok(())
    }

    /// How good a deck looks to one who does not know which fight will come.
    fn prospects(&self, scene: &Scene, changes: &[Change], desk: &mut Desk) -> Result<f32> {
        let (own, count) = (&self.battles[scene.bench], self.battles.len());
        let in_one = |nth: usize| {
            let bench = if count <= WEIGHINGS { nth } else { (hash(scene.seed, nth as u64) % count as u64) as usize };
            let battle = &self.battles[bench];
            let translated = |change: &Change| {
                let Tamper::Add(kind) = change.edit else { return None };
                Some(Change { edit: Tamper::Add(battle.card_index(&own.cards[usize::from(kind)].id)?), ..*change })
            };
            let tampering =
                Tampering { changes: changes.iter().filter_map(translated).collect(), ..Tampering::default() };
            let state = &battle.start_pausing(&mut Seeded::new(scene.seed), Some(tampering), &mut ())?;
            self.players()?.by_battle[bench][0].prospects(View { battle, state }, 0, &mut desk.pilots[0])
        };
        (0..count.min(WEIGHINGS)).map(in_one).sum()
    }
}

impl Purpose {
    pub fn activity(self) -> &'static str {
        match self {
            Purpose::Survey => "games played as they are",
            Purpose::Worth => "games played with and without a card",
            Purpose::BestDeck => "games played with a card's partners",
            Purpose::Screening => "games played with sets of cards",
            Purpose::Ways => "games played in each way",
            Purpose::Mending | Purpose::Pairing => "games played with other numbers",
            Purpose::Confirming => "games played to confirm a finding",
        }
    }
}
