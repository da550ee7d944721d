//! From a spec and a cast to a `Battle`.

mod actions;
mod aiming;
mod cards;
mod cast;
mod doubts;
mod effects;
mod listeners;
mod numbers;
mod passives;
mod phases;
mod profiles;
mod reach;
mod run;
mod selectors;
mod table;
mod units;

use indexmap::IndexSet;

pub use cast::{Cast, Opening};
pub use reach::Section;

use crate::expr::Formula;
use crate::game::battle::formula::{Context, Names, RULES_SOURCE};
use crate::game::battle::migrate::spelt_out;
use crate::game::battle::pieces::{
    ACQUIRED, ENEMY_TEAM, GAIN_EVENTS, HAND, Hook, HookSet, MAX_EVENTS, MAX_ZONES, PLAY, each_bit,
};
use crate::game::battle::rules::{
    Amount, Aura, Battle, CardKind, CardModifier, Holder, Lineup, Listeners, NumberKind, Op, Origin, Profile, Role,
    Seat, Settings, Traits, Wakes, Zone,
};
use crate::game::battle::spec::{AbilitySpec, Deaths, EffectSpec, Event, Pick, StatusFace, Unplayed, Word};
use crate::source::{Error, Errors, Node, Place, Placed, Result};
use actions::Body;
use cast::Roster;
use listeners::HeldBy;
use reach::Reach;

const MAX_TURNS: i64 = 100_000;
const MAX_ABILITIES: usize = 32;

/// What becomes of an enemy that `thinks`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Thinkers {
    /// It makes the move that it is given, or its first.
    #[default]
    Scripted,
    /// If the game can reach any, they are a second player.
    IfAny,
    /// There is that second player even where it has no enemy to play.
    Always,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Entries to compile even if the cast cannot reach them.
    pub also: &'a [(Section, Word)],
    pub thinkers: Thinkers,
    /// Every action takes the general path, and every event is fired though nothing listens.
    pub shuns_shortcuts: bool,
    /// Enemies start with this many hundredths of their HP.
    pub foe_hp: Option<i64>,
}

/// Compiles the parts of a game. An error is kept and a stand-in used, so that one pass finds them all.
struct Compiler<'a> {
    names: &'a Names,
    reach: &'a Reach,
    errors: Errors,
    warnings: IndexSet<String>,

    // What is known of the whole game before any of it is compiled.
    is_versus: bool,
    has_thinkers: bool,
    has_asks: bool,
    reprices: bool,
    listened_for: HookSet,
    /// The events that are fired.
    hooked: HookSet,
    initiative: Option<usize>,
    zones: Vec<Zone>,

    // What grows as it is.
    ops: Vec<Op>,
    body: Body,
    landmarks: phases::Landmarks,
    has_overflowed: bool,
    stride: usize,
    listeners: Vec<Listeners>,
    card_modifiers: Vec<CardModifier>,
    auras: Vec<Aura>,
    starting: Vec<(usize, Amount)>,
    renewed: Vec<(usize, Amount)>,
    gains: IndexSet<(u16, usize)>,
    profiles: Vec<Profile>,
    fights: Vec<Lineup>,
    traits: Traits,
    leaves_hand_in_turn: bool,
    takes_cards_back: bool,
}

impl Battle {
    pub fn compile(root: &Node, cast: Cast, options: Options) -> Result<Battle> {
        Battle::compile_spelt_out(&spelt_out(root)?, cast, options)
    }

    fn compile_spelt_out(root: &Node, cast: Cast, options: Options) -> Result<Battle> {
        let mut names = Names::outside_fights(root.read()?);
        refuse_too_many(&names)?;
        let mut errors = Errors::default();
        let roster = Roster::of(&mut names, cast, &root.place)?;
        let wanted = [options.also, &roster.wanted(cast)].concat();
        let reach = Reach::close(root, &mut names, wanted, roster.is_run, &mut errors);
        names.units.extend(roster.members.iter().map(|member| (member.id.as_str().into(), Vec::new())));
        let with_names = Compiler::new(&names, &reach, &roster, options, errors).finish(&roster, cast, &root.place)?;
        Ok(Battle { foe_hp: options.foe_hp, ..with_names(names) })
    }

    /// Compiles every entry of a spec, which finds the errors in those that no encounter reaches too.
    pub fn compile_whole(root: &Node) -> Result<Battle> {
        let root = &spelt_out(root)?;
        let everything: Vec<_> = Section::ALL.into_iter().flat_map(|section| section.entries(root)).collect();
        // The decks of a party never duel.
        let duellers =
            root.get("decks").filter(|_| root.at(["player", "party"]).is_none()).into_iter().flat_map(Node::keys);
        let duels =
            duellers.map(|id| Battle::compile_spelt_out(root, Cast::Duel([id; 2]), Options::default()).map(drop));
        let whole = Battle::compile_spelt_out(root, Cast::Nobody, Options { also: &everything, ..Options::default() });
        let (mut battle, _) = Errors::both(whole, Errors::all(duels))?;
        let unused = battle.names.spec.pools.iter().filter(|(id, _)| !battle.names.pools.contains(*id));
        let advice = |(id, pool): (&String, &Placed<_>)| {
            format!(
                "{}: the pool `{id}` does nothing, since no `roll`, `offer` or `rooms` leads to it.",
                pool.key.in_short()
            )
        };
        battle.warnings.extend(unused.map(advice));
        Ok(battle)
    }

    /// Whether this game can reach an entry of the spec.
    pub fn reaches(&self, section: Section, id: &str) -> bool {
        match section {
            Section::Cards => self.names.cards.contains_key(id),
            Section::Statuses => self.names.statuses.contains(id),
            Section::Enemies => self.kinds[..self.kinds.len() - self.seats.len()].iter().any(|kind| *kind.id == *id),
        }
    }
}

fn refuse_too_many(names: &Names) -> Result<()> {
    let spec = &names.spec;
    let counts = [
        ("zones", names.zone_ids().count(), MAX_ZONES, spec.zones.values().last().map(|zone| &zone.key)),
        (
            "abilities",
            names.ability_ids().count(),
            MAX_ABILITIES,
            spec.abilities.values().last().map(|ability| &ability.key),
        ),
        ("events", names.event_ids().count(), MAX_EVENTS, spec.events.last().map(|event| &event.place)),
        ("numbers", spec.numbers.len(), 1000, spec.numbers.values().last().map(|number| &number.key)),
    ];
    match counts.into_iter().find(|(_, count, most, _)| count > most) {
        Some((what, _, most, Some(place))) => Err(Error::at(
            place,
            format!("this is past the limit of {most} {what}, the built-in ones included"),
            "use fewer",
        )),
        _ => Ok(()),
    }
}

/// Whether anything but a trigger can give a player something outside their own turn.
fn gives_between_turns(reach: &Reach, names: &Names) -> bool {
    let gives = |effect: &EffectSpec| match effect {
        EffectSpec::Apply(changes) => changes.keys().any(|id| names.other_than_status(id).is_some()),
        other => matches!(other, EffectSpec::Energy(_) | EffectSpec::EachFoe(_) | EffectSpec::Each(_)),
    };
    !names.spec.phases.is_empty() || reach.any_action(names, |action| action.recipient.is_some() || action.has(gives))
}

fn leaves_a_pick_waiting(effect: &EffectSpec) -> bool {
    let asks = |pick| matches!(pick, None | Some(Pick::Chosen | Pick::Any));
    effect.transfer().is_some_and(|cards| cards.waits && asks(cards.handling.selector.pick))
}

impl<'a> Compiler<'a> {
    fn new(names: &'a Names, reach: &'a Reach, roster: &Roster, options: Options, errors: Errors) -> Self {
        let (spec, settings) = (&names.spec, &names.spec.rules.settings);
        let listened_for = passives::listened_for(reach, names);
        let reaches_thinker = reach.enemies.values().any(|enemy| enemy.thinks);
        let settles = settings.deaths == Deaths::AfterAction
            || settings.lost_if.is_some()
            || !names.boosted.is_empty()
            || reach.any_effect(names, |effect| matches!(effect, EffectSpec::Later(_)));
        let stride = names.first_bonus() + names.boosted.len();
        Compiler {
            names,
            reach,
            errors,
            warnings: IndexSet::new(),
            is_versus: roster.is_versus,
            has_thinkers: options.thinkers == Thinkers::Always
                || options.thinkers == Thinkers::IfAny && reaches_thinker,
            has_asks: reach.any_effect(names, leaves_a_pick_waiting),
            reprices: reach.any_effect(names, |effect| matches!(effect, EffectSpec::Reprice(_))),
            listened_for,
            hooked: if options.shuns_shortcuts { HookSet::MAX } else { listened_for },
            initiative: settings.initiative.as_ref().map(|_| stride),
            zones: Vec::new(),
            ops: Vec::new(),
            body: Body::default(),
            landmarks: Default::default(),
            has_overflowed: false,
            stride: stride + usize::from(settings.initiative.is_some()),
            listeners: (0..2 * names.event_ids().count()).map(|_| Listeners::default()).collect(),
            card_modifiers: Vec::new(),
            auras: Vec::new(),
            starting: Vec::new(),
            renewed: Vec::new(),
            gains: IndexSet::new(),
            profiles: vec![Profile::default(); names.sources.len()],
            fights: Vec::new(),
            traits: Traits {
                shuns_shortcuts: options.shuns_shortcuts,
                settles,
                keeps_gains: !settings.refill_wipes && (listened_for != 0 || gives_between_turns(reach, names)),
                finishes_cards: settings.deaths == Deaths::AtOnce,
                has_innate: reach.cards.values().any(|card| card.face.innate),
                sorts_hand: reach.cards.values().any(|card| card.face.ethereal || card.face.retain),
                is_only_cards: names.seats == 1
                    && spec.zones.is_empty()
                    && spec.abilities.is_empty()
                    && spec.numbers.is_empty(),
                ..Traits::default()
            },
            leaves_hand_in_turn: reach.cards.values().any(|card| card.face.ethereal),
            takes_cards_back: false,
        }
    }

    /// Gives the game, but for the names that it has borrowed.
    fn finish(mut self, roster: &Roster, cast: Cast, place: &Place) -> Result<impl FnOnce(Names) -> Battle + use<>> {
        let (names, reach) = (self.names, self.reach);
        let enemy = |id: &Word| self.index(Section::Enemies, id);
        let lineup = |(options, pick): &cast::Foes| Lineup {
            options: options.iter().map(|ids| ids.iter().map(enemy).collect()).collect(),
            pick: *pick,
            name: "".into(),
            place: place.clone(),
        };
        self.fights = roster.fights.iter().map(lineup).collect();
        self.zones = self.compile_zones();
        let mut numbers = self.resources();
        let takers = self.takers();
        let mut cards: Vec<_> = reach
            .cards
            .iter()
            .zip(takers)
            .enumerate()
            .map(|(kind, ((id, card), taker))| self.on_behalf_of(id, |this| this.card(kind, id, card, taker)))
            .collect();
        let mut kinds: Vec<_> = reach.enemies.iter().map(|(id, enemy)| self.enemy(id, enemy)).collect();
        let mut seats = Vec::new();
        for member in &roster.members {
            seats.push(Seat { kind: kinds.len(), ..member.seat });
            kinds.push(self.hero(&member.id, &member.start));
        }
        let usual_play = AbilitySpec::default();
        let spec_of = |id| names.spec.abilities.get(id).map_or(&usual_play, |ability| &ability.value);
        let abilities: Vec<_> =
            names.ability_ids().enumerate().map(|(index, id)| self.ability(index, id, spec_of(id))).collect();

        self.body.sees_cards = false;
        numbers.extend(
            (names.first_status()..)
                .zip(&reach.statuses)
                .map(|(at, (id, status))| self.on_behalf_of(id, |this| this.status(at, id, status))),
        );
        numbers.extend(
            reach
                .cards
                .iter()
                .enumerate()
                .filter_map(|(kind, (id, card))| self.on_behalf_of(id, |this| this.card_text(kind, id, card))),
        );
        if let Some(number) = names.rules_text() {
            self.passives(&names.spec.rules.passives, Holder { number: Some(number), card: None, source: 0 }, None);
            numbers.push(NumberKind::new(RULES_SOURCE, None, Role::Text, place));
        }
        let damage_dealt = self.modifiers("damage_dealt", |status| &status.damage_dealt);
        let damage_taken = self.modifiers("damage_taken", |status| &status.damage_taken);
        let block_gained = self.modifiers("block_gained", |status| &status.block_gained);
        self.traits.passives_see_cards |= self.body.sees_cards;

        let (settings, phases, (unshuffled, card_numbers)) = (self.settings(), self.phases(), self.lay_out(roster));
        let (run, pool_entries) = (roster.is_run.then(|| self.run()), self.pool_entries());
        self.refuse_too_many_kept(&numbers);
        let seen_numbers = self.stride;
        self.reserve_carries(&mut numbers, &abilities);
        let sparing = self.reserve_spared(&mut numbers, &cards);
        let start = self.arrangement(cast, &kinds, place);
        if start.as_ref().is_some_and(|start| start.turn.is_some()) && phases.first_decision.is_none() {
            self.errors.add(Error::at(
                place,
                "a position starts where a turn waits for its player, and no turn does",
                "add the step `decide`",
            ));
        }
        self.errors.check()?;
        units::refuse_one_of_cycles(&kinds)?;

        let play = &abilities[PLAY];
        self.traits.plays_from_hand = play.is_unconditional
            && self.traits.required_abilities == 0
            && play.from == Origin::Zone(HAND)
            && play.to.is_none();
        self.traits.order_matters |= self.leaves_hand_in_turn && self.is_watching_departures();
        self.traits.copies_differ |= card_numbers.stride > 0;
        let mut wakes = Wakes::new(self.stride, cards.len());
        wakes.always = if self.traits.shuns_shortcuts { HookSet::MAX } else { 0 };
        let (card_modifiers, modifiers_of) = self.index_card_modifiers(&mut cards, &mut wakes);
        let boosts = self.boosts();
        let auras = std::mem::take(&mut self.auras);
        let auras = self.index_modifiers(auras, 0, |aura| aura.holder, &mut wakes);
        self.listeners[Hook::on(Event::CardResolved).index()].spared.all = sparing;
        self.index_triggers(&mut wakes);
        let [damage_dealt, damage_taken, block_gained] =
            [damage_dealt, damage_taken, block_gained].map(|all| wakes.enrol(all, 0, |it| HeldBy::Number(it.status)));
        let flagged = |has_flag: fn(&StatusFace) -> bool| {
            let statuses = (names.first_status()..).zip(reach.statuses.values());
            Vec::from_iter(statuses.filter(|(_, status)| has_flag(&status.face)).map(|(at, _)| at))
        };
        let block_keepers = wakes.enrol(flagged(|status| status.keep_block), 0, |at| HeldBy::Number(*at));
        let (shelters, blindfolds) = (flagged(|status| status.untargetable), flagged(|status| status.hides_moves));
        numbers
            .iter_mut()
            .enumerate()
            .for_each(|(at, it)| it.hears_gains = wakes.hooks_of(at) & (GAIN_EVENTS | ACQUIRED) != 0);
        listeners::drop_heeded_summaries(&mut cards, &mut kinds, &wakes);
        let piles = self.pile_indices();
        let Compiler {
            has_thinkers,
            zones,
            ops,
            stride,
            listeners,
            starting,
            renewed,
            gains,
            profiles,
            fights,
            traits,
            warnings,
            ..
        } = self;
        let (teams, players) =
            if roster.is_versus { ((1 << names.teams) - 1, seats.len()) } else { (1 | 1 << ENEMY_TEAM, 1) };
        let fights_in_a_row = roster.fights.len();
        Ok(move |names: Names| Battle {
            seats,
            players: players + usize::from(has_thinkers),
            teams,
            has_thinkers,
            fights,
            fights_in_a_row,
            foe_hp: None,
            start,
            run,
            pool_entries,
            deck: names.deck(),
            price_tags: cards.iter().map(CardKind::price_tag).collect(),
            cards,
            kinds,
            numbers,
            owners: std::array::from_fn(|pile| ((pile / zones.len()) as u8, (pile % zones.len()) as u8)),
            zones,
            abilities,
            piles,
            unshuffled,
            columns: stride,
            seen_numbers,
            card_numbers,
            ops,
            phases,
            listeners,
            damage_dealt,
            damage_taken,
            block_gained,
            card_modifiers,
            modifiers_of,
            auras,
            boosts,
            block_keepers,
            shelters,
            blindfolds,
            wakes,
            starting,
            renewed,
            settings,
            traits,
            gains,
            profiles,
            warnings: warnings.into_iter().collect(),
            place: names.spec.player.key.clone(),
            names,
        })
    }

    fn settings(&mut self) -> Settings {
        let (spec, at_end) = (&self.names.spec, Context::SEEN.and(Context::END));
        let written = &spec.rules.settings;
        let payoff = match (&written.objective, &written.payoff) {
            (Some(objective), _) if self.has_thinkers => {
                let cause = "against an enemy that thinks, what one side gains the other loses";
                self.errors.add(Error::at(objective.place(), cause, "write it as the spec's `rules.payoff`"));
                None
            }
            (_, payoff) if self.has_thinkers => {
                Some(payoff.clone().unwrap_or_else(|| Formula::new("if(won, 1, -1)", &spec.player.key)))
            }
            (objective, _) => objective.clone(),
        };
        let thinks = spec.enemies.iter().any(|(_, enemy)| enemy.get("thinks").is_some());
        if let Some(payoff) = written.payoff.as_ref().filter(|_| !thinks) {
            self.warn(
                payoff.place(),
                "`payoff` does nothing without an enemy that `thinks`; `objective` is what searching policies pursue",
            );
        }
        let lost_if = self.condition(&written.lost_if, Context::SEEN);
        let zones = lost_if.as_ref().map_or(0, |condition| condition.expr.needs_empty());
        let piles_to_empty = |piles: &[u8; MAX_ZONES]| each_bit(zones).map(|zone| piles[zone].into()).collect();
        Settings {
            energy: self.amount_or(&written.energy, Context::SEEN, 3),
            draw: self.amount_or(&written.draw, Context::SEEN, 5),
            turn_limit: self.fixed(&written.turn_limit, 1..=MAX_TURNS).unwrap_or(100),
            keep_hand: written.unplayed == Unplayed::Keep,
            shuffle: written.shuffle,
            deaths: written.deaths,
            both_die: written.both_die,
            lost_if_empty: self.pile_indices()[..self.names.seats].iter().map(piles_to_empty).collect(),
            lost_if,
            score: written.score.iter().filter_map(|score| self.rank(score, Context::SEEN)).collect(),
            initiative: self.initiative,
            payoff: payoff.and_then(|payoff| self.any_number(&payoff, at_end)),
        }
    }

    /// An entry that could not be read is reported already, so any index will do for it.
    fn index(&self, section: Section, id: &str) -> usize {
        match section {
            Section::Cards => self.reach.cards.get_index_of(id),
            Section::Statuses => self.reach.statuses.get_index_of(id),
            Section::Enemies => self.reach.enemies.get_index_of(id),
        }
        .unwrap_or(0)
    }

    /// A new place among the numbers that each unit keeps.
    fn reserve_number(&mut self) -> usize {
        self.stride += 1;
        self.stride - 1
    }

    fn warn(&mut self, place: &Place, advice: &str) {
        self.warnings.insert(format!("{}: {advice}.", place.in_short()));
    }
}
