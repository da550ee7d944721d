//! The families of game, by the `kind` of their spec.

use super::external::ExternalSpec;
use crate::game::battle::spec::BattleSpec;
use crate::game::battle::{Battle, Cast};
use crate::game::board::BoardSpec;
use crate::game::poker::PokerSpec;
use crate::policy::PolicySet;
use crate::source::{Data, Error, Kind, Node, Placed, Problem, Result};

use super::Edit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Battle,
    External,
    Board,
    Poker,
    /// Its spec is an `.efg` file, and not TOML.
    Tree,
}

pub fn has_thinker(spec: &Node) -> bool {
    spec.get("enemies")
        .into_iter()
        .flat_map(Node::entries)
        .any(|(_, enemy)| enemy.get("thinks").is_some_and(|thinks| thinks.data == Data::Bool(true)))
}

impl Family {
    pub const KINDS: [Kind; 4] = [
        Kind::of::<BattleSpec>("battle"),
        Kind::of::<ExternalSpec>("external"),
        Kind::of::<BoardSpec>("board"),
        Kind::of::<PokerSpec>("poker"),
    ];

    pub fn of(spec: &Node) -> Family {
        match spec.get("kind").and_then(Node::text) {
            Some("external") => Family::External,
            Some("board") => Family::Board,
            Some("poker") => Family::Poker,
            Some("tree") => Family::Tree,
            _ => Family::Battle,
        }
    }

    /// Checks all of a spec for meaning, and any policies with it.
    pub fn check(spec: &Node, policies: Option<&Node>) -> Result<()> {
        match Family::of(spec) {
            Family::Battle => {
                let battle = Battle::compile_whole(spec, Cast::Nobody)?;
                policies
                    .filter(|_| !has_thinker(spec))
                    .map_or(Ok(()), |policies| PolicySet::read(policies)?.check(&battle))
            }
            Family::External => spec.read::<ExternalSpec>()?.checked()?.read_files().map(drop),
            _ => super::AnyGame::compile(spec, &Default::default()).map(drop),
        }
    }

    /// How many seats a game has, where policies play each other.
    pub fn seats(spec: &Node) -> Result<Option<usize>> {
        match Family::of(spec) {
            Family::Battle | Family::External => Ok(has_thinker(spec).then_some(2)),
            _ => Ok(Some(
                super::with_game!(super::AnyGame::compile(spec, &Default::default())?, game => crate::game::Game::players(&*game)),
            )),
        }
    }

    /// Checks a spec in which an edit has made a key that `before` lacks.
    pub fn check_new_key(before: &Node, spec: &Node, edit: &Edit) -> Result<()> {
        match (Family::of(spec), edit.path.split_last()) {
            (Family::Battle, _) => {
                let entry = edit.entry().map(|(section, id)| (section, Placed::at(id.into(), &edit.place)));
                Battle::compile(spec, Cast::Nobody, entry.as_slice()).map(drop)
            }
            // The program would pass over a misspelt parameter in silence.
            (Family::External, Some((key, above))) => {
                Err(Problem::unknown("key", key, before.at(above).into_iter().flat_map(Node::keys)).at(&edit.place))
            }
            _ => Family::check(spec, None),
        }
    }

    /// Refuses a spec of any other family. `what` is the thing that needs this one.
    pub fn require(self, spec: &Node, what: &str) -> Result<()> {
        let place = &spec.get("kind").unwrap_or(spec).place;
        let hint = || format!("it needs a spec of the kind `{}`", Family::KINDS[self as usize].name);
        if Family::of(spec) == self {
            Ok(())
        } else {
            Err(Error::at(place, format!("{what} cannot work on this game"), hint()))
        }
    }
}
