//! The families of game, by the `kind` of their spec.

use super::external::ExternalSpec;
use crate::game::battle::spec::BattleSpec;
use crate::game::battle::{Battle, Cast, Options};
use crate::game::board::BoardSpec;
use crate::game::poker::PokerSpec;
use crate::policy::PolicySet;
use crate::source::{Error, Errors, Kind, Node, Placed, Problem, Result};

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

    /// Checks some edits, each of which makes a key that a spec lacks.
    pub fn check_new_keys(before: &Node, edits: &[Edit]) -> Result<()> {
        // A large game is slow to compile, so they are tried one by one only to find the fault.
        if edits.len() > 1 && Family::check_edited(before, edits).is_ok() {
            return Ok(());
        }
        Errors::all(edits.chunks(1).map(|edit| Family::check_edited(before, edit))).map(drop)
    }

    fn check_edited(before: &Node, edits: &[Edit]) -> Result<()> {
        let (edit, spec) = (&edits[0], &mut before.clone());
        edits.iter().try_for_each(|edit| edit.apply(spec).map(drop))?;
        match (Family::of(spec), edit.path.split_last()) {
            (Family::Battle, _) => {
                let entry =
                    |edit: &Edit| edit.entry().map(|(section, id)| (section, Placed::at(id.into(), &edit.place)));
                let also = &Vec::from_iter(edits.iter().filter_map(entry));
                Battle::compile(spec, Cast::Nobody, Options { also, ..Options::default() }).map(drop)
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
