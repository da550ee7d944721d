//! The families of game, by the `kind` of their spec.

use super::external::ExternalSpec;
use crate::game::battle::spec::BattleSpec;
use crate::game::battle::{Battle, Cast, Options};
use crate::game::board::BoardSpec;
use crate::game::poker::PokerSpec;
use crate::policy::PolicySet;
use crate::source::{Error, Kind, Node, Placed, Problem, Result};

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

    /// Checks all of a spec for meaning, and any policies with it. Gives the warnings.
    pub fn check(spec: &Node, policies: Option<&Node>) -> Result<Vec<String>> {
        match Family::of(spec) {
            Family::Battle => {
                let battle = Battle::compile_whole(spec)?;
                // Whether a thinking enemy plays depends on the encounters, so its policies are checked with those.
                let policies = policies.filter(|_| !battle.could_have_thinkers());
                policies.map_or(Ok(()), |policies| PolicySet::read(policies)?.check(&battle))?;
                return Ok(battle.warnings);
            }
            Family::External => spec.read::<ExternalSpec>()?.checked()?.read_files().map(drop)?,
            _ => super::AnyGame::compile(spec, &Default::default(), Options::default()).map(drop)?,
        }
        Ok(Vec::new())
    }

    /// Checks a spec in which an edit has made a key that `before` lacks.
    pub fn check_new_key(before: &Node, spec: &Node, edit: &Edit) -> Result<()> {
        match (Family::of(spec), edit.path.split_last()) {
            (Family::Battle, _) => {
                let entry = edit.entry().map(|(section, id)| (section, Placed::at(id.into(), &edit.place)));
                Battle::compile(spec, Cast::Nobody, Options { also: entry.as_slice(), ..Options::default() }).map(drop)
            }
            // The program would pass over a misspelt parameter in silence.
            (Family::External, Some((key, above))) => {
                Err(Problem::unknown("key", key, before.at(above).into_iter().flat_map(Node::keys)).at(&edit.place))
            }
            _ => Family::check(spec, None).map(drop),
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
