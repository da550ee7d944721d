//! A compiled game of any family, and the way to run generic code on it.

use super::{Family, Grid};
use crate::array::Position;
use crate::expr::Dims;
use crate::game::battle::spec::EncounterSpec;
use crate::game::battle::{Battle, Cast, Exchange};
use crate::game::board::{BoardSpec, Go, InARow};
use crate::game::poker::Poker;
use crate::game::tree::Tree;
use crate::source::{Error, Node, Result};

pub enum AnyGame {
    Battle(Box<Battle>),
    InARow(Box<InARow>),
    Go(Box<Go>),
    Exchange(Box<Exchange>),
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
            $crate::simulate::AnyGame::Exchange($game) => $body,
            $crate::simulate::AnyGame::Poker($game) => $body,
            $crate::simulate::AnyGame::Tree($game) => $body,
        }
    };
}
pub(crate) use with_game;

impl AnyGame {
    pub fn compile(spec: &Node, encounter: &EncounterSpec) -> Result<AnyGame> {
        let family = Family::of(spec);
        if family != Family::Battle {
            encounter.refuse_enemies()?;
        }
        match family {
            Family::Battle => {
                let battle = Battle::compile(spec, Cast::Encounter(encounter), &[])?;
                Ok(if super::family::has_thinker(spec) {
                    AnyGame::Exchange(Exchange::new(battle)?.into())
                } else {
                    AnyGame::Battle(battle.into())
                })
            }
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
        let (spec, encounter) = self.spec(self.game_dims(), position, encounter)?;
        AnyGame::compile(&spec, &encounter)
    }
}
