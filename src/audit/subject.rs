//! The game that is audited: a spec at one point of the knobs, and who fights in it.

use serde::{Deserialize, Serialize};

use super::mend::Mend;
use crate::array::Position;
use crate::game::Key;
use crate::game::battle::{Battle, Cast, Options, Section};
use crate::simulate::learning::duels_to_learn;
use crate::simulate::{ENGINE, Family, Grid, add_node, add_text};
use crate::source::{Error, Errors, Node, Placed, Result};

#[derive(Clone)]
pub struct Subject<'a> {
    pub grid: &'a Grid,
    pub position: Position,
    /// The id of each, and the name that people see.
    pub encounters: Vec<(String, String)>,
    /// Numbers that stand as if they were written in the spec.
    pub patch: Vec<Mend>,
}

/// How a game differs from the one that is written.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Edition {
    pub mends: Vec<Mend>,
    pub foes: Option<Scaling>,
}

/// In hundredths of what the enemies have.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Scaling {
    pub hp: i64,
    pub damage: i64,
}

impl Scaling {
    /// Their damage, by a status that each of them has. The engine scales their HP.
    fn apply(self, spec: &mut Node) {
        const STATUS: &str = "scaled by the audit";
        if self.damage == 100 {
            return;
        }
        let place = spec.place.clone();
        let status = serde_json::json!({ "damage_dealt": { "times": format!("{} / 100", self.damage) } });
        spec.insert_under("statuses", STATUS, Node::from_json(&status, &place));
        let enemies = spec.get_mut("enemies").and_then(Node::table_mut).into_iter().flat_map(|all| all.values_mut());
        // One that is `like` another has its statuses too.
        for enemy in enemies.filter(|enemy| enemy.get("hp").is_some()) {
            enemy.insert_under("statuses", STATUS, Node::new_number(1.into(), &place));
        }
    }
}

/// An encounter, or a pair of decks.
pub struct Venue {
    pub id: String,
    pub name: String,
    pub decks: Option<[String; 2]>,
}

impl<'a> Subject<'a> {
    pub fn new(grid: &'a Grid, position: Position, encounters: Vec<(String, String)>) -> Result<Subject<'a>> {
        let subject = Subject { grid, position, encounters, patch: Vec::new() };
        Family::Battle.require(&subject.spec()?, "an audit").map(|()| subject)
    }

    pub fn spec(&self) -> Result<Node> {
        let mut spec = self.grid.spec(self.grid.game_dims(), &self.position, None)?.0;
        self.patch.iter().try_for_each(|mend| mend.apply(&mut spec)).map(|()| spec)
    }

    pub fn is_duel(&self) -> bool {
        self.grid.manifest.get("duel").is_some()
    }

    pub fn ids(&self) -> Vec<Option<&str>> {
        let ids: Vec<_> = self.encounters.iter().map(|(id, _)| Some(id.as_str())).collect();
        if ids.is_empty() { vec![None] } else { ids }
    }

    /// A hash of all that its games depend on.
    pub fn key(&self) -> Result<Key> {
        let mut key = Key::default();
        add_text(&format!("{ENGINE} audit {:?}", self.encounters), &mut key);
        if let Some(duel) = self.grid.manifest.get("duel") {
            add_node(duel, &mut key);
        }
        for id in self.ids() {
            key.add_wide(self.grid.learnt_game(self.grid.game_dims(), &self.position, id)?.finish());
        }
        self.patch.iter().for_each(|mend| add_text(&format!("{mend:?}"), &mut key));
        // The game that is played is then not the one that is learnt.
        if self.grid.teacher.is_some() {
            add_node(&self.spec()?, &mut key);
        }
        Ok(key)
    }

    /// Each game can reach the cards with these ids, besides its own.
    pub fn compile(&self, edition: &Edition, cards: &[&str]) -> Result<(Vec<Venue>, Vec<Battle>)> {
        let place = &self.grid.manifest.place;
        let also: Vec<_> = cards.iter().map(|id| (Section::Cards, Placed::at((*id).into(), place))).collect();
        let foe_hp = edition.foes.map(|foes| foes.hp);
        let options = Options { also: &also, thinkers: self.grid.thinkers(), foe_hp, ..Options::default() };
        let of_encounter = |(index, id): (usize, Option<&str>)| {
            let (mut spec, encounter) = self.grid.spec(self.grid.game_dims(), &self.position, id)?;
            self.patch.iter().chain(&edition.mends).try_for_each(|mend| mend.apply(&mut spec))?;
            edition.foes.into_iter().for_each(|foes| foes.apply(&mut spec));
            if self.is_duel() {
                return self.duels(&spec, options);
            }
            let (id, name) = self.encounters.get(index).cloned().unwrap_or_default();
            Ok(vec![(Venue { id, name, decks: None }, Battle::compile(&spec, Cast::Encounter(&encounter), options)?)])
        };
        let (venues, battles): (Vec<_>, Vec<_>) =
            Errors::all(self.ids().into_iter().enumerate().map(of_encounter))?.into_iter().flatten().unzip();
        let sort =
            |battle: &Battle| (battle.is_run(), battle.is_versus(), battle.seated_players(), battle.has_objective());
        match &battles[..] {
            [first, rest @ ..] if rest.iter().all(|other| sort(other) == sort(first)) => Ok((venues, battles)),
            _ => Err(Error::at(
                place,
                "an audit needs games of one sort: all runs, all fights, or all for the same number of players",
                "give each sort a manifest of its own",
            )),
        }
    }

    fn duels(&self, spec: &Node, options: Options) -> Result<Vec<(Venue, Battle)>> {
        let mut chosen = spec.clone();
        let listed = self.grid.manifest.at(["duel", "decks"]).and_then(Node::list);
        if let Some((decks, listed)) = chosen.get_mut("decks").and_then(Node::table_mut).zip(listed) {
            decks.retain(|id, _| listed.iter().any(|wanted| wanted.text() == Some(id)));
        }
        Errors::all(duels_to_learn(&chosen).into_iter().map(|cast| {
            let decks = if let Cast::Duel(ids) = cast { Some(ids.map(String::from)) } else { None };
            let name = decks.as_ref().map(|ids| ids.join(" – ")).unwrap_or_default();
            Ok((Venue { id: name.clone(), name, decks }, Battle::compile(spec, cast, options)?))
        }))
    }
}
