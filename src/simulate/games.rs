//! A compiled game of any family, and the way to run generic code on it.

use super::{Family, Grid};
use crate::array::{ORIGIN, Position};
use crate::expr::{Dims, Formula};
use crate::game::Game;
use crate::game::battle::spec::EncounterSpec;
use crate::game::battle::{Battle, Cast, Options, Thinkers};
use crate::game::board::{BoardSpec, Go, InARow};
use crate::game::poker::Poker;
use crate::game::tree::Tree;
use crate::source::{Error, Node, Place, Result};

pub enum AnyGame {
    Battle(Box<Battle>),
    InARow(Box<InARow>),
    Go(Box<Go>),
    Poker(Box<Poker>),
    Tree(Box<Tree>),
}

/// Evaluates `$body` with `$game` bound to the game itself.
macro_rules! with_game {
    ($any:expr, $game:ident => $body:expr) => {
        match $any {
            $crate::simulate::AnyGame::Battle($game) => $body,
            $crate::simulate::AnyGame::InARow($game) => $body,
            $crate::simulate::AnyGame::Go($game) => $body,
            $crate::simulate::AnyGame::Poker($game) => $body,
            $crate::simulate::AnyGame::Tree($game) => $body,
        }
    };
}
pub(crate) use with_game;

impl AnyGame {
    pub fn compile(spec: &Node, encounter: &EncounterSpec, options: Options) -> Result<AnyGame> {
        let family = Family::of(spec);
        if family != Family::Battle {
            encounter.refuse_enemies()?;
        }
        match family {
            Family::Battle => Ok(AnyGame::Battle(Battle::compile(spec, Cast::Encounter(encounter), options)?.into())),
            Family::Poker => Ok(AnyGame::Poker(Poker::compile(spec)?.into())),
            Family::Tree => Ok(AnyGame::Tree(Tree::of(&spec.place.file)?.into())),
            Family::Board => match spec.read()? {
                BoardSpec { row: Some(row), go: None, .. } => Ok(AnyGame::InARow(InARow::new(&row)?.into())),
                BoardSpec { row: None, go: Some(go), .. } => Ok(AnyGame::Go(Go::new(&go)?.into())),
                _ => Err(Error::at(
                    &spec.place,
                    "a board needs exactly one of `row` and `go`",
                    "write `row = { width = 3, height = 3, length = 3 }`",
                )),
            },
            Family::External => Err(Error::at(
                &spec.place,
                "an external game keeps its rules to itself, so it cannot be solved or searched",
                "simulate it, with `wilson` or `mean`",
            )),
        }
    }
}

impl Grid {
    /// The knobs that can change the game itself.
    pub fn game_dims(&self) -> Dims {
        self.dims_outside(&["metrics", "seeds", "policies", "duel"])
    }

    pub fn game(&self, position: &Position, encounter: Option<&str>) -> Result<AnyGame> {
        if let Some(duel) = self.manifest.get("duel") {
            let cause = "a duel is many games, one for each pair of decks, so it cannot be solved or exported as one";
            return Err(Error::at(
                duel.key_place(),
                cause,
                "simulate it, or give the spec `rules.seats = 2` in place of `[duel]`",
            ));
        }
        let (spec, encounter) = self.spec(self.game_dims(), position, encounter)?;
        AnyGame::compile(&spec, &encounter, Options { thinkers: self.thinkers(), ..Options::default() })
    }

    /// What a game is played for, as a per-fight formula: a win between players, and otherwise the HP left by a win.
    pub fn objective(&self, place: &Place) -> Result<Formula> {
        if let Some(own) = self.spec.as_ref().and_then(|spec| spec.at(["rules", "objective"])) {
            return Ok(Formula(own.clone()));
        }
        let is_versus = self.manifest.get("duel").is_some() || self.seats()?.is_some();
        let is_alone = self.family() == Some(Family::Battle) && !is_versus;
        Ok(Formula::new(if is_alone { "if(won, player.hp, 0)" } else { "won" }, place))
    }

    fn encounter_ids(&self) -> Vec<Option<&str>> {
        self.manifest.get("encounters").map_or(vec![None], |all| all.keys().map(Some).collect())
    }

    /// If any encounter can reach an enemy that thinks, all of them have that second player.
    pub fn thinkers(&self) -> Thinkers {
        let enemies = self.spec.iter().flat_map(|spec| spec.get("enemies")).flat_map(Node::entries);
        let reaches_one = |id: Option<&str>| {
            let (spec, encounter) = self.spec(Dims::NONE, &ORIGIN, id).ok()?;
            let options = Options { thinkers: Thinkers::IfAny, ..Options::default() };
            Battle::compile(&spec, Cast::Encounter(&encounter), options).ok().map(|battle| battle.has_thinkers())
        };
        *self.thinkers.get_or_init(|| {
            let has_any = enemies.into_iter().any(|(_, enemy)| enemy.get("thinks").is_some())
                && self.encounter_ids().into_iter().filter_map(reaches_one).any(|thinks| thinks);
            if has_any { Thinkers::Always } else { Thinkers::Scripted }
        })
    }

    /// How many seats the game has, where policies play each other.
    pub fn seats(&self) -> Result<Option<usize>> {
        let Some(spec) = &self.spec else { return Ok(None) };
        let first = self.encounter_ids().first().copied().flatten();
        let has_opponents = first.and_then(|id| self.manifest.at(["encounters", id, "opponents"])).is_some();
        match Family::of(spec) {
            Family::Battle if self.thinkers() == Thinkers::Always => Ok(Some(2)),
            Family::Battle if has_opponents || spec.at(["rules", "seats"]).is_some() => {
                Ok(Some(with_game!(self.game(&ORIGIN, first)?, game => game.players())))
            }
            Family::Battle => Ok(None),
            Family::External => {
                Ok(spec.read::<super::external::ExternalSpec>()?.checked()?.seats.map(|seats| seats.value))
            }
            _ => Ok(Some(
                with_game!(AnyGame::compile(spec, &Default::default(), Options::default())?, game => game.players()),
            )),
        }
    }
}
