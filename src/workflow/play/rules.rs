//! One version of the files that a game is played by.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::array::ORIGIN;
use crate::experiment::{Experiment, FileKind, Lab, Loaded, Overrides};
use crate::expr::Dims;
use crate::game::battle::text::Wording;
use crate::game::battle::{Battle, Cast, Options, Section};
use crate::policy::is_auto;
use crate::simulate::{Family, Grid};
use crate::source::{Error, Files, Node, Origin, Place, Placed, Result};
use crate::workflow::audit::{beside, lineup_of};

/// Where the rules are read from.
pub struct Source<'a> {
    pub lab: &'a Lab,
    /// A spec or a manifest.
    pub path: &'a Path,
    pub overrides: Overrides,
    /// Labels of a manifest's dimensions, as `replay --at` takes them.
    pub at: &'a [String],
    pub is_chinese: bool,
}

/// What a game starts from.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Setup {
    pub seed: u64,
    pub encounter: Option<String>,
    pub decks: Option<[String; 2]>,
    /// By player, the id of a policy. A person has none. The last takes any seats that are left.
    pub seats: Vec<Option<String>>,
}

impl Setup {
    pub fn policy_of(&self, player: usize) -> Option<&str> {
        self.seats.get(player).or(self.seats.last())?.as_deref()
    }
}

pub struct Rules {
    pub files: Files,
    pub spec: Node,
    /// It has the encounters and the policies, and no knob.
    pub grid: Arc<Grid>,
    pub wording: Wording,
    /// The names of the cards that are left out, since their text was not read.
    pub unread: Vec<String>,
}

impl Source<'_> {
    pub fn read(&self, origin: Origin) -> (Arc<Origin>, Result<Rules>) {
        let overrides = self.overrides.reading_from(origin);
        (overrides.origin.clone(), self.rules(&overrides))
    }

    fn rules(&self, overrides: &Overrides) -> Result<Rules> {
        let mut loaded = match FileKind::of(self.path) {
            FileKind::Spec => self.of_a_spec(overrides)?,
            _ => self.of_a_manifest(overrides)?,
        };
        let no_spec = || Error::at(&loaded.manifest.place, "this names no game to play", "add `spec = ...`");
        Family::Battle.require(loaded.spec.as_ref().ok_or_else(no_spec)?, "`play`")?;
        loaded = loaded.with_auto().unwrap_or(loaded);
        let spec = loaded.spec.clone().unwrap_or_else(|| loaded.manifest.clone());
        let mut grid = Grid::new(loaded.spec, loaded.manifest, Vec::new())?;
        grid.cache = overrides.cache.clone();
        Ok(Rules {
            files: overrides.origin.files(),
            wording: Wording::of(&spec, self.is_chinese)?,
            unread: loaded.remarks.unread.names().map(String::from).collect(),
            grid: grid.into(),
            spec,
        })
    }

    /// It has the fights that an audit would play, and the policies that are kept beside it.
    fn of_a_spec(&self, overrides: &Overrides) -> Result<Loaded> {
        let (spec, remarks) = self.lab.read_spec_and_remarks(self.path, Some(&Place::outside(&overrides.origin)))?;
        Family::Battle.require(&spec, "`play`")?;
        Family::check(&spec, None)?;
        let (_, mut manifest) = lineup_of(self.lab, &spec, self.path)?;
        manifest.insert("spec", Node::new_text(&self.path.to_string_lossy(), &manifest.place));
        let policies = beside(self.path, ".policies.toml");
        if policies.is_file() {
            let mut file = self.lab.read(FileKind::Policies, &policies, Some(&spec.place))?;
            file.remove("policies").into_iter().for_each(|policies| manifest.insert("policies", policies));
        }
        let loaded = Loaded { manifest, spec: Some(spec), starting_points: Default::default(), remarks };
        let mut loaded = loaded.with_auto().unwrap_or(loaded);
        loaded.override_with(overrides.edits()).map(|()| loaded)
    }

    /// Its knobs leave the game as it is written, but for those that `at` names.
    fn of_a_manifest(&self, overrides: &Overrides) -> Result<Loaded> {
        let experiment = Experiment::load(self.lab, self.path, overrides)?;
        let (mut loaded, grid) = (experiment.loaded.clone(), &experiment.grid);
        if !self.at.is_empty() {
            let position = experiment.simulator()?.shape().position_of(self.at)?;
            loaded.spec = Some(grid.spec(grid.game_dims(), &position, None)?.0);
        }
        Ok(loaded)
    }
}

/// The id of a manifest's first policy of the kind `auto`, or the one that it would get.
pub fn auto_of(manifest: &Node) -> String {
    let mut policies = manifest.get("policies").into_iter().flat_map(Node::entries);
    policies.find(|(_, policy)| is_auto(policy)).map_or("auto", |(id, _)| id).into()
}

fn named(table: Option<&Node>) -> Vec<[String; 2]> {
    let entries = table.into_iter().flat_map(Node::entries);
    entries.map(|(id, entry)| [id, entry.get("name").and_then(Node::text).unwrap_or(id)].map(String::from)).collect()
}

impl Rules {
    /// Each of these lists has ids and names.
    pub fn encounters(&self) -> Vec<[String; 2]> {
        named(self.grid.manifest.get("encounters"))
    }

    pub fn decks(&self) -> Vec<[String; 2]> {
        named(self.spec.get("decks").filter(|_| self.grid.manifest.get("duel").is_some()))
    }

    pub fn policies(&self) -> Vec<[String; 2]> {
        named(self.grid.manifest.get("policies"))
    }

    pub fn auto(&self) -> String {
        auto_of(&self.grid.manifest)
    }

    pub fn first_setup(&self, seed: u64) -> Setup {
        let (decks, first) = (self.decks(), |all: Vec<[String; 2]>| all.into_iter().next().map(|[id, _]| id));
        Setup {
            seed,
            encounter: first(self.encounters()),
            decks: decks.first().map(|own| [own[0].clone(), decks.get(1).unwrap_or(own)[0].clone()]),
            seats: vec![None, Some(self.auto())],
        }
    }

    /// It can reach every card and status, so that any can be put on the table, unless that takes it past a limit.
    pub fn battle(&self, setup: &Setup) -> Result<Battle> {
        let wanted = setup.encounter.iter().chain(setup.seats.iter().flatten());
        let known = [self.encounters(), self.policies()].concat();
        if let Some(id) = wanted.into_iter().find(|id| known.iter().all(|[known, _]| known != *id)) {
            return Err(Error::new(format!("there is no encounter or policy `{id}`"), "start a new game"));
        }
        let (spec, encounter) = self.grid.spec(Dims::NONE, &ORIGIN, setup.encounter.as_deref())?;
        let cast = setup.decks.as_ref().map_or(Cast::Encounter(&encounter), |[one, other]| Cast::Duel([one, other]));
        let ids = |section: Section, key: &str| {
            Vec::from_iter(
                spec.get(key).into_iter().flat_map(Node::keys).map(|id| (section, Placed::at(id.into(), &spec.place))),
            )
        };
        let also = [ids(Section::Cards, "cards"), ids(Section::Statuses, "statuses")].concat();
        let options = Options { thinkers: self.grid.thinkers(), ..Options::default() };
        Battle::compile(&spec, cast, Options { also: &also, ..options })
            .or_else(|_| Battle::compile(&spec, cast, options))
    }
}
