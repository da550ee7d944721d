//! The policies of an experiment, as written.

use std::sync::Arc;

use indexmap::IndexMap;

use super::external::Params;
use super::kinds::{Common, PolicyKind, Reads, Setting, Spec};
use super::rules::RulesSpec;
use super::{AutoSpec, Learnt, Playable, Player, Policy};
use crate::expr::Value;
use crate::game::battle::Battle;
use crate::game::battle::spec::resolve_like;
use crate::solve::cfr::Strategy;
use crate::source::{Error, Errors, Node, Placed, Problem, Result, read_kind};

/// One label of the `policy` dimension. Most entries of a set have one; a pattern entry has many.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub entry: usize,
    variant: usize,
}

struct Entry {
    name: Option<String>,
    spec: Placed<Spec>,
}

pub struct PolicySet {
    entries: IndexMap<String, Entry>,
    /// By the id of the metric that found it.
    pub solved: IndexMap<String, Arc<Strategy>>,
    /// By entry: what `auto` has learnt of the game at hand.
    pub learnt: IndexMap<usize, Arc<Learnt>>,
}

impl PolicySet {
    /// The table with all that its policies have through `like` written in.
    pub fn in_full(table: &Node) -> Result<Node> {
        let mut full = table.clone();
        for (id, heir) in table.entries().filter(|(_, policy)| policy.get("like").is_some()) {
            full.insert(id, resolve_like(table, "policy", id, heir.key_place())?);
        }
        Ok(full)
    }

    pub fn read(table: &Node) -> Result<PolicySet> {
        let entries = Errors::all(PolicySet::in_full(table)?.entries().map(|(id, node)| {
            let (Common { name, .. }, rest) = read_kind(node)?;
            let spec = Spec::read(node.get("kind").and_then(Node::text).unwrap_or("rules"), &rest, &node.place)?;
            spec.check(node.key_place())?;
            Ok((id.to_owned(), Entry { name, spec: Placed::at(spec, node.key_place()) }))
        }))?;
        Ok(PolicySet { entries: entries.into_iter().collect(), solved: IndexMap::new(), learnt: IndexMap::new() })
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn id(&self, entry: usize) -> &str {
        self.entries.get_index(entry).map_or("", |(id, _)| id)
    }

    pub(super) fn spec(&self, entry: usize) -> &Spec {
        &self.entries[entry].spec
    }

    pub fn auto(&self, entry: usize) -> Option<&AutoSpec> {
        if let Spec::Auto(auto) = self.spec(entry) { Some(auto) } else { None }
    }

    pub fn autos(&self) -> impl Iterator<Item = (usize, &AutoSpec)> {
        (0..self.entries.len()).filter_map(|entry| Some((entry, self.auto(entry)?)))
    }

    pub fn variants(&self, entry: usize) -> usize {
        self.spec(entry).variants()
    }

    pub fn rule_count(&self, entry: usize) -> usize {
        self.spec(entry).rule_count()
    }

    pub fn reads(&self, entry: usize) -> Reads<'_> {
        self.spec(entry).reads()
    }

    /// Each member, with its label and the name that is shown for it.
    pub fn members(&self) -> impl Iterator<Item = (Member, (Value, Option<String>))> {
        self.entries.iter().enumerate().flat_map(|(entry, (id, Entry { name, spec }))| {
            (0..spec.variants()).map(move |variant| {
                let suffix = spec.suffix(variant);
                let label = Value::from(format!("{id}{suffix}").as_str());
                (Member { entry, variant }, (label, name.as_ref().map(|name| format!("{name}{suffix}"))))
            })
        })
    }

    /// The first member of an entry, which has all the formulas that the others have.
    pub fn first_member(entry: usize) -> Member {
        Member { entry, variant: 0 }
    }

    /// The metrics whose strategies it plays.
    pub fn metrics(&self) -> impl Iterator<Item = &Placed<String>> {
        self.entries.values().filter_map(|entry| entry.spec.reads().metric)
    }

    /// Whether any policy takes far longer over a decision than the rules do.
    pub fn searches(&self) -> bool {
        self.entries.values().any(|entry| entry.spec.searches())
    }

    /// Compiles every formula of every policy.
    pub fn check(&self, battle: &Battle) -> Result<()> {
        Errors::all((0..self.entries.len()).map(|entry| self.compile(PolicySet::first_member(entry), battle))).map(drop)
    }

    fn setting(&self, member: Member) -> Setting<'_> {
        Setting {
            set: self,
            entry: member.entry,
            variant: member.variant,
            place: &self.entries[member.entry].spec.place,
        }
    }

    fn cannot_play(&self, member: Member, game: &str, kinds: &str) -> Error {
        let cause = format!("this kind of policy cannot play {game}");
        Error::at(self.setting(member).place, cause, format!("use the kind {kinds}"))
    }

    /// The id and the parameters that an external game is sent.
    pub fn for_program(&self, member: Member) -> Result<(String, Params)> {
        match self.spec(member.entry) {
            Spec::External(external) => Ok((self.id(member.entry).into(), external.params.clone())),
            _ => Err(self.cannot_play(member, "an external game", "`external`")),
        }
    }

    /// The policy of an id, among those that `as_wanted` takes.
    fn find<'a, T>(&'a self, id: &Placed<String>, as_wanted: impl Fn(usize, &'a Spec) -> Option<T>) -> Result<T> {
        let all = || self.ids().enumerate().filter_map(|(entry, id)| Some((id, as_wanted(entry, self.spec(entry))?)));
        let found = all().find(|(known, _)| *known == id.value).map(|(_, found)| found);
        found.ok_or_else(|| Problem::unknown("rule policy", id, all().map(|(id, _)| id)).at(&id.place))
    }

    pub(super) fn rules(&self, id: &Placed<String>) -> Result<&RulesSpec> {
        self.find(id, |_, spec| if let Spec::Rules(rules) = spec { Some(rules) } else { None })
    }

    pub(super) fn rule_policy(&self, id: &Placed<String>) -> Result<Member> {
        self.find(id, |entry, spec| {
            matches!(spec, Spec::Rules(_) | Spec::Random(_)).then(|| PolicySet::first_member(entry))
        })
    }

    pub(super) fn for_cards(&self, member: Member, battle: &Battle) -> Result<Option<Policy>> {
        self.spec(member.entry).for_cards(self.setting(member), battle)
    }

    pub fn compile(&self, member: Member, battle: &Battle) -> Result<Policy> {
        self.for_cards(member, battle)?.map_or_else(|| self.player(member, battle).map(Policy::General), Ok)
    }

    pub fn player<G: Playable>(&self, member: Member, game: &G) -> Result<Player<G>> {
        if let Some(own) = game.own_policy(self, member)? {
            return Ok(own);
        }
        let general = self.spec(member.entry).for_any(self.setting(member), game)?;
        general
            .ok_or_else(|| self.cannot_play(member, game.noun(), "`auto` or `random`, or see `ashlab list policies`"))
    }
}
