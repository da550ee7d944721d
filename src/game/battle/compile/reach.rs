//! Which cards, statuses and enemies a battle can ever meet. The rest cost it nothing.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::expr::Formula;
use crate::game::battle::formula::{Context, Names};
use crate::game::battle::spec::{
    ActionSpec, CardSpec, EffectSpec, EnemySpec, Map, Passives, PhaseStep, StatusSpec, Word,
};
use crate::source::{Error, Errors, Node, Place, Placed, Problem, Result};

const MAX_ENTRIES: usize = 50_000;

/// A table of the spec whose entries refer to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Cards,
    Statuses,
    Enemies,
}

pub type Wanted = (Section, Word);

impl Section {
    pub const ALL: [Section; 3] = [Section::Cards, Section::Statuses, Section::Enemies];

    pub fn key(self) -> &'static str {
        ["cards", "statuses", "enemies"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["card", "status", "enemy"][self as usize]
    }

    pub fn named(key: &str) -> Option<Section> {
        Section::ALL.into_iter().find(|section| section.key() == key)
    }

    pub(super) fn entries(self, spec: &Node) -> impl Iterator<Item = Wanted> {
        spec.get(self.key())
            .into_iter()
            .flat_map(Node::entries)
            .map(move |(id, entry)| (self, Placed::at(id.into(), entry.key_place())))
    }
}

pub fn keys<T>(section: Section, map: &Map<T>) -> impl Iterator<Item = Wanted> {
    map.iter().map(move |(id, value)| (section, Placed::at(id.clone(), &value.key)))
}

/// Each section's entries, in the order written.
#[derive(Default)]
pub struct Reach {
    pub cards: IndexMap<Arc<str>, CardSpec>,
    pub statuses: IndexMap<Arc<str>, Placed<StatusSpec>>,
    pub enemies: IndexMap<Arc<str>, Placed<EnemySpec>>,
    keywords: IndexSet<String>,
    is_run: bool,
}

/// The search for them.
struct Search<'a> {
    root: &'a Node,
    names: &'a Names,
    wanted: Vec<Wanted>,
    upgrades: bool,
    keywords: IndexSet<String>,
    pools: IndexSet<String>,
    /// The actions of keywords and pools that are yet to be followed.
    pending: Vec<&'a ActionSpec>,
    errors: Errors,
    /// Every card of the spec, once a `generate` needs it.
    catalogue: Option<Names>,
}

impl Reach {
    /// Reads all that `wanted` and the rules lead to, and enters it in `names`.
    pub fn close(root: &Node, names: &mut Names, wanted: Vec<Wanted>, is_run: bool, errors: &mut Errors) -> Reach {
        let (mut reach, mut seen, mut nodes) = (Reach { is_run, ..Reach::default() }, HashSet::new(), IndexMap::new());
        let (keywords, pools, pending, found) = Default::default();
        let mut search =
            Search { root, names, wanted, upgrades: false, keywords, pools, pending, errors: found, catalogue: None };
        table_actions(names, is_run).for_each(|action| search.follow(action));
        let floors = names.spec.acts.values().filter(|_| is_run).flat_map(|act| &act.floors);
        floors.flat_map(|floor| &floor.head.rooms).for_each(|pool| search.follow_pool(pool, &pool.place));
        let (mut next, mut upgraded) = (0, 0);
        loop {
            while let Some(action) = search.pending.pop() {
                search.follow(action);
            }
            while let Some((id, card)) = reach.cards.get_index(upgraded).filter(|_| search.upgrades) {
                search.wanted.extend(upgrade_of(names, id, card).map(|id| (Section::Cards, id)));
                upgraded += 1;
            }
            let Some((section, id)) = search.wanted.get(next).cloned() else { break };
            next += 1;
            if seen.len() == MAX_ENTRIES {
                let cause = format!("this spec is past the limit of {MAX_ENTRIES} cards, statuses and enemies");
                errors.add(Error::at(&id.place, cause, "split it"));
                break;
            }
            let is_status = section != Section::Statuses || names.other_than_status(&id).is_none();
            if is_status && !seen.contains(&(section, id.value.clone())) {
                let Some(node) = errors.keep(entry(names, section, &id)) else { continue };
                seen.insert((section, id.value.clone()));
                if errors.keep(reach.read(section, &id, &node, &mut search)).is_some() && section == Section::Cards {
                    nodes.insert(id.as_str().into(), node);
                }
            }
        }
        let Search { keywords, mut pools, errors: mut found, .. } = search;
        errors.keep(found.check());
        pools.sort_by_cached_key(|id| names.spec.pools.get_index_of(id));
        (reach.keywords, names.pools, names.cards) = (keywords, pools, nodes);
        reach.enter_in(names);
        reach
    }

    fn read(&mut self, section: Section, id: &str, node: &Node, search: &mut Search) -> Result<()> {
        match section {
            Section::Cards => {
                let card = CardSpec::read(node, &search.names.spec.card_fields)?;
                search.wanted.extend(keys(Section::Statuses, &card.face.statuses));
                card.passives.actions().chain([&card.action]).for_each(|action| search.follow(action));
                self.cards.insert(id.into(), card);
            }
            Section::Statuses => {
                let status = StatusSpec::read(node)?;
                status.passives.actions().for_each(|action| search.follow(action));
                self.statuses.insert(id.into(), status);
            }
            Section::Enemies => {
                let enemy: Placed<EnemySpec> = node.read()?;
                search.wanted.extend(enemy.one_of.iter().flatten().map(|id| (Section::Enemies, id.clone())));
                search.wanted.extend(keys(Section::Statuses, &enemy.statuses));
                enemy.moves.values().for_each(|it| search.follow(&it.action));
                self.enemies.insert(id.into(), enemy);
            }
        }
        Ok(())
    }

    fn enter_in(&mut self, names: &mut Names) {
        let spec = &names.spec;
        let order = |table: &Option<Node>, id: &str| table.as_ref().and_then(|table| table.table()?.get_index_of(id));
        self.cards.sort_by_cached_key(|id, _| order(&spec.cards.0, id));
        names.cards.sort_by_cached_key(|id, _| order(&spec.cards.0, id));
        self.statuses.sort_by_cached_key(|id, _| order(&spec.statuses.0, id));
        names.statuses = self.statuses.keys().cloned().collect();
        names.rolls = self.enemies.values().flat_map(|enemy| enemy.rolls.keys().cloned()).collect();
        let has_units = spec.zones.values().any(|zone| zone.hp.is_some());
        let texts = self.cards.values().enumerate().filter(|(_, card)| has_units && !card.passives.is_empty());
        names.texts = texts.map(|(kind, _)| kind).collect();
        let moves = |enemy: &EnemySpec| enemy.moves.keys().map(|id| id.as_str().into()).collect();
        names.units = self.enemies.iter().map(|(id, enemy)| (id.clone(), moves(enemy))).collect();
        let abilities: Vec<Arc<str>> = names.ability_ids().skip(1).map(Arc::from).collect();
        let entries = self.cards.keys().chain(self.statuses.keys()).chain(self.enemies.keys());
        let pooled = || names.pools.iter().flat_map(|pool| names.spec.pools[pool].iter());
        names.sources.extend(entries.cloned().chain(abilities).chain(pooled().map(|(id, _)| id.as_str().into())));
        let statuses = pooled().flat_map(|(_, entry)| &entry.head.statuses).map(|id| id.value.clone());
        let mut options: IndexSet<String> = pooled().map(|(id, _)| id.clone()).chain(statuses).collect();

        let added =
            self.passives(names).flat_map(|passives| passives.modify.iter()).flat_map(|modify| modify.add.keys());
        let is_of_units = |id: &&String| *id == "max_hp" || names.spec.numbers.contains_key(*id);
        let boosted = added.filter(is_of_units).cloned().collect();
        let mut counters = IndexSet::new();
        self.walk(names, |action| {
            for effect in &action.effects {
                match &effect.value {
                    EffectSpec::Count(counts) => counters.extend(counts.keys().cloned()),
                    EffectSpec::Choose(branches) => options.extend(branches.options.keys().cloned()),
                    _ => {}
                }
            }
        });
        (names.boosted, names.counters, names.options) = (boosted, counters, options);
    }

    pub fn passives<'a>(&'a self, names: &'a Names) -> impl Iterator<Item = &'a Passives> {
        let statuses = self.statuses.values().map(|status| &status.passives);
        statuses.chain(self.cards.values().map(|card| &card.passives)).chain([&names.spec.rules.passives])
    }

    /// Visits every action that the game has.
    pub fn walk<'a>(&'a self, names: &'a Names, mut visit: impl FnMut(&'a ActionSpec)) {
        let cards = self.cards.values().map(|card| &card.action);
        let moves = self.enemies.values().flat_map(|enemy| enemy.moves.values().map(|it| &it.action.value));
        let triggers = self.passives(names).flat_map(Passives::actions);
        let keywords = self.keywords.iter().map(|id| &names.spec.keywords[id].action);
        let pooled = names.pools.iter().flat_map(|id| names.spec.pools[id].values()).map(|entry| &entry.action);
        let shared = table_actions(names, self.is_run).chain(keywords).chain(pooled);
        cards.chain(moves).chain(triggers).chain(shared).for_each(|action| action.walk(&mut visit));
    }

    pub fn any_action(&self, names: &Names, test: impl Fn(&ActionSpec) -> bool) -> bool {
        let mut found = false;
        self.walk(names, |action| found |= test(action));
        found
    }

    pub fn any_effect(&self, names: &Names, test: impl Fn(&EffectSpec) -> bool) -> bool {
        self.any_action(names, |action| action.has(&test))
    }
}

fn entry(names: &Names, section: Section, id: &Word) -> Result<Node> {
    match section {
        Section::Cards => names.spec.cards.node(section.noun(), id, &id.place),
        Section::Enemies => names.spec.enemies.node(section.noun(), id, &id.place),
        Section::Statuses if names.spec.statuses.raw(id).is_none() && !names.spec.numbers.is_empty() => {
            let known = names.spec.statuses.ids().chain(names.resource_ids());
            Err(crate::source::Problem::unknown("status or number", id, known).at(&id.place))
        }
        Section::Statuses => names.spec.statuses.node(section.noun(), id, &id.place),
    }
}

/// Those that belong to no card, status or enemy.
fn table_actions(names: &Names, is_run: bool) -> impl Iterator<Item = &ActionSpec> {
    let spec = &names.spec;
    let abilities = spec.abilities.values().flat_map(|ability| ability.body.iter().flat_map(|body| body.iter()));
    let steps = spec.phases.values().flat_map(|steps| steps.iter());
    let phases = steps.filter_map(|step| if let PhaseStep::Action(action) = step { Some(&**action) } else { None });
    let acts = spec.acts.values().filter(move |_| is_run);
    let floors = acts.flat_map(|act| act.start.iter().chain(act.floors.iter().map(|floor| &floor.action)));
    abilities.chain(phases).chain(floors).chain(spec.rules.passives.actions())
}

pub fn upgrade_of(names: &Names, id: &str, card: &CardSpec) -> Option<Word> {
    let by_id = || names.spec.cards.raw(&format!("{id}+")).map(|entry| Placed::at(format!("{id}+"), entry.key_place()));
    card.face.upgrades_to.clone().or_else(by_id)
}

impl Search<'_> {
    fn follow(&mut self, action: &ActionSpec) {
        action.walk(&mut |action| action.effects.iter().for_each(|effect| self.follow_effect(effect)));
    }

    fn want<'w>(&mut self, section: Section, ids: impl IntoIterator<Item = &'w Word>) {
        self.wanted.extend(ids.into_iter().map(|id| (section, id.clone())));
    }

    fn follow_effect(&mut self, effect: &EffectSpec) {
        let spec = &self.names.spec;
        match effect {
            EffectSpec::Apply(changes) | EffectSpec::Gain(changes) | EffectSpec::Set(changes) => {
                self.wanted.extend(keys(Section::Statuses, changes))
            }
            EffectSpec::Lasting(status) => self.want(Section::Statuses, &status.0),
            EffectSpec::Remove(ids) => self
                .want(Section::Statuses, ids.iter().filter(|id| id.value != "all" || spec.statuses.raw(id).is_some())),
            EffectSpec::Create(zones) => self.wanted.extend(zones.values().flat_map(|it| keys(Section::Cards, it))),
            EffectSpec::Spawn(enemies) => self.wanted.extend(keys(Section::Enemies, enemies)),
            EffectSpec::Transform(handling) => self.want(Section::Cards, &handling.steps.into),
            EffectSpec::Upgrade(_) => self.upgrades = true,
            EffectSpec::Generate(pool) => self.follow_cards(pool.selector.condition.as_ref(), &pool.key),
            EffectSpec::Fight(fight) => self.want(Section::Enemies, fight.0.lists().flat_map(|ids| ids.iter())),
            EffectSpec::Use(used) => {
                for (id, keyword) in used.keys().filter_map(|id| spec.keywords.get_key_value(id)) {
                    self.pending.extend(self.keywords.insert(id.clone()).then_some(&keyword.action));
                }
            }
            EffectSpec::Roll(pools) => pools.iter().for_each(|id| self.follow_pool(id, &id.place)),
            EffectSpec::Offer(offer) => offer.from.iter().for_each(|(id, count)| self.follow_pool(id, &count.key)),
            _ => {}
        }
    }

    fn follow_pool(&mut self, id: &str, place: &Place) {
        let pools = &self.names.spec.pools;
        let Some(pool) = pools.get(id) else {
            return self.errors.add(Problem::unknown("pool", id, pools.keys()).at(place));
        };
        if !self.pools.insert(id.into()) {
            return;
        }
        for entry in pool.values() {
            self.pending.push(&entry.action);
            self.wanted.extend(entry.head.statuses.iter().map(|id| (Section::Statuses, id.clone())));
            self.wanted.extend(keys(Section::Statuses, &entry.head.when_drawn));
            entry.head.pool.iter().for_each(|inner| self.follow_pool(inner, &inner.place));
            if let Some(cards) = &entry.head.cards {
                self.follow_cards(Some(cards), cards.place());
            }
        }
    }

    /// A card can be drawn unless what is printed on it rules it out.
    fn follow_cards(&mut self, condition: Option<&Formula>, place: &Place) {
        if self.catalogue.is_none() {
            self.catalogue = self.root.read().ok().map(|spec| {
                let mut all = Names::outside_fights(spec);
                let read = |id: &str| Some((id.into(), all.spec.cards.node("card", id, place).ok()?));
                all.cards = all.spec.cards.ids().filter_map(read).collect();
                all
            });
        }
        let Some(all) = &self.catalogue else { return };
        let context = Context::SEEN.and(Context::CARD).and(Context::X).and(Context::STACKS).and(Context::EVENT);
        let code = condition.and_then(|condition| all.compile(condition, context, &[]).ok());
        let tests: Vec<_> = code.iter().flat_map(|code| code.conjuncts()).filter_map(|part| part.by_kind()).collect();
        let fitting = all.cards.keys().enumerate().filter(|(kind, _)| tests.iter().all(|holds| holds[*kind].is_true()));
        self.wanted.extend(fitting.map(|(_, id)| (Section::Cards, Placed::at(id.to_string(), place))));
    }
}
