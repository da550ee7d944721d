//! Selectors, and the keys that do something to what they pick.

use super::actions::{MAX_EXPANSION_DEPTH, Setting, Site};
use super::{Compiler, Section};
use crate::game::battle::formula::{Code, Context};
use crate::game::battle::pieces::{CHOICES, GONE, HAND, Hook, MAX_AMOUNT};
use crate::game::battle::rules::{Among, Amount, Destination, Effect, Manner, Op, Picker, Reach, Selector};
use crate::game::battle::spec::{
    ActionSpec, AmountSpec, Audience, Event, Handling, Pick, Receiver, SOURCES, SelectorSpec, Side, Spot, TARGET_WORDS,
    TargetSpec, TransferSpec, Unplayed, Verb, Word,
};
use crate::source::{Error, Place, Placed, Problem};

/// A selector, and how it was asked to pick.
pub struct Found {
    pub selector: Selector,
    pub pick: Option<Pick>,
    pub count: Option<AmountSpec>,
    pub is_optional: bool,
    /// Whether there is nothing to choose from by default: one thing, neighbours, or the top of a pile.
    pub is_single: bool,
    pub has_units: bool,
    pub are_different: bool,
}

impl<'a> Compiler<'a> {
    /// A selector, and then each named one that it starts from.
    fn lineage<'s>(&mut self, spec: &'s SelectorSpec) -> Vec<&'s SelectorSpec>
    where
        'a: 's,
    {
        let (named, mut lineage) = (&self.names.spec.selectors, vec![spec]);
        while let [word] = &lineage[lineage.len() - 1].from[..]
            && let Some(parent) = named.get(word.as_str())
            // One that has the name of a zone may start from that zone.
            && !(lineage.iter().any(|known| std::ptr::eq(*known, &parent.value)) && self.names.zone(word).is_ok())
        {
            if lineage.len() > MAX_EXPANSION_DEPTH {
                let cause =
                    format!("selectors start from each other in a circle, or past the limit of {MAX_EXPANSION_DEPTH}");
                self.errors.add(Error::at(&word.place, cause, "start one of them from a zone"));
                return vec![];
            }
            lineage.push(&parent.value);
        }
        lineage
    }

    fn among(&mut self, word: &Word, site: Site, more_words: &[&str]) -> Among {
        if let Ok(zone) = self.names.zone(word) {
            return Among::Zone(zone);
        }
        let is_about_card = match site.setting {
            Setting::Trigger(hook) if !site.is_nested => {
                Event::ALL.get(hook.event()).is_some_and(|event| event.has_card())
            }
            _ => site.context.has(Context::CARD),
        };
        match word.as_str() {
            "units" => Among::Units,
            "players" => Among::Players,
            "adjacent" => Among::Adjacent,
            "this" => Among::This,
            "it" if is_about_card => Among::Card,
            "it" if site.context.has(Context::EVENT) => Among::Subject,
            "target" => {
                self.body.aims |= !self.body.has_rebound_target;
                Among::Target
            }
            _ => {
                let named = self.names.spec.selectors.keys().map(String::as_str);
                let known = more_words
                    .iter()
                    .copied()
                    .chain(named)
                    .chain(self.names.zone_ids().filter(|id| *id != "resolving"));
                let problem = match word.as_str() {
                    "it" => Problem::new("there is no event here for `it` to be about", "use `this` or `target`"),
                    _ if self.names.spec.selectors.contains_key(word.as_str()) => {
                        Problem::new("a selector cannot be one of several in `from`", "name it alone, or list zones")
                    }
                    _ => Problem::unknown("value", word, known.chain(SOURCES)),
                };
                self.errors.add(problem.at(&word.place));
                Among::Units
            }
        }
    }

    /// `usual` is what it picks from if it has no `from`.
    fn selector(&mut self, spec: &SelectorSpec, usual: Among, site: Site, more_words: &[&str]) -> Found {
        let lineage = self.lineage(spec);
        let from = lineage.last().map_or(&[][..], |root| &root.from[..]);
        let mut sources: Vec<_> = from.iter().map(|word| self.among(word, site, more_words)).collect();
        sources.extend(sources.is_empty().then_some(usual));
        let has_units = sources.iter().any(|among| match among {
            Among::Zone(zone) => self.zones[*zone].hp.is_some(),
            Among::Card | Among::Pool(_) => false,
            _ => true,
        });
        let usual_side = if matches!(sources[0], Among::Units | Among::Players) { Side::Foes } else { Side::Own };
        let (context, was_rebound) = (site.context.and(Context::CARD), self.body.has_rebound_target);
        let top =
            lineage.iter().find_map(|spec| spec.top.as_ref()).map(|top| self.whole_at_least(top, site.context, 0));
        let side = lineage.iter().find_map(|spec| spec.side).unwrap_or(usual_side);
        self.body.aims |= side == Side::Target && !was_rebound;
        self.body.has_rebound_target |= has_units;
        let conditions = lineage.iter().rev().filter_map(|spec| self.condition(&spec.condition, context)).collect();
        let highest =
            lineage.iter().find_map(|spec| spec.highest.as_ref()).and_then(|highest| self.rank(highest, context));
        self.body.has_rebound_target = was_rebound;
        Found {
            pick: lineage.iter().find_map(|spec| spec.pick),
            count: lineage.iter().find_map(|spec| spec.count.clone()),
            is_optional: lineage.iter().any(|spec| spec.optional),
            is_single: top.is_some()
                || sources
                    .iter()
                    .all(|among| !matches!(among, Among::Zone(_) | Among::Units | Among::Players | Among::Pool(_))),
            has_units,
            are_different: lineage.iter().any(|spec| spec.different),
            selector: Selector {
                side,
                others: lineage.iter().any(|spec| spec.others),
                sources,
                top,
                conditions,
                highest,
            },
        }
    }

    pub(super) fn unit_selector(&mut self, target: &Placed<TargetSpec>, site: Site) -> Found {
        let found = match &target.value {
            TargetSpec::Word(word) => {
                let is_own = self.names.spec.selectors.contains_key(word.as_str()) || self.names.zone(word).is_ok();
                let on = |side| SelectorSpec { side: Some(side), ..SelectorSpec::default() };
                match word.as_str() {
                    "self" if !is_own => self.selector(&SelectorSpec::default(), Among::This, site, &[]),
                    "all" if !is_own => self.selector(&on(Side::Foes), Among::Units, site, &[]),
                    "allies" if !is_own => self.selector(&on(Side::Allies), Among::Units, site, &[]),
                    _ => {
                        let is_fresh = |known: &&str| *known != word.as_str();
                        let words: Vec<_> = TARGET_WORDS.into_iter().filter(is_fresh).collect();
                        self.selector(&SelectorSpec::named(word.clone()), Among::Units, site, &words)
                    }
                }
            }
            TargetSpec::Selector(spec) => self.selector(spec, Among::Units, site, &[]),
        };
        if !found.has_units && !matches!(found.selector.sources[..], [Among::Card]) {
            self.errors.add(Error::at(
                &target.place,
                "this selects cards that are no units",
                "to handle cards, use `move` or `each`",
            ));
        }
        found
    }

    /// Whether a `target` is a selector that the policy chooses one unit from.
    pub(super) fn is_chosen_selector(&mut self, target: &TargetSpec) -> bool {
        let named;
        let spec = match target {
            TargetSpec::Word(word)
                if TARGET_WORDS.contains(&word.as_str()) && !self.names.spec.selectors.contains_key(word.as_str()) =>
            {
                return false;
            }
            TargetSpec::Word(word) => {
                named = SelectorSpec::named(word.clone());
                &named
            }
            TargetSpec::Selector(spec) => spec,
        };
        let lineage = self.lineage(spec);
        let is_fixed = |word: &Word| SOURCES[2..].contains(&word.as_str()) && self.names.zone(word).is_err();
        let is_single = lineage.last().is_some_and(|root| !root.from.is_empty() && root.from.iter().all(is_fixed));
        let pick =
            lineage.iter().find_map(|spec| spec.pick).unwrap_or(if is_single { Pick::All } else { Pick::Chosen });
        pick == Pick::Chosen && lineage.iter().all(|spec| spec.count.is_none())
    }

    /// Emits a picker, whose body `write` emits.
    pub(super) fn pick_each(
        &mut self,
        found: Found,
        pick: Pick,
        choice: &str,
        acts: bool,
        site: Site,
        write: impl FnOnce(&mut Self),
    ) {
        let count = self.amount_or(
            &found.count,
            site.context,
            if matches!(pick, Pick::All | Pick::Any) { MAX_AMOUNT } else { 1 },
        );
        let was_rebound = self.body.has_rebound_target;
        self.body.has_rebound_target |= found.has_units || acts;
        let times = count.fixed().filter(|count| *count < MAX_AMOUNT);
        // What is discarded or exhausted is noted as it moves.
        if !["each", "target", "discard", "exhaust"].contains(&choice) {
            self.note_write(choice, times);
        }
        self.body.loops.push(times);
        let body = self.aside(write);
        self.body.loops.pop();
        self.body.has_rebound_target = was_rebound;
        let has_cards = found.selector.sources.iter().any(|among| matches!(among, Among::Zone(_)));
        self.body.sees_cards |= has_cards;
        self.traits.picks_cards |= has_cards;
        self.traits.is_only_cards &= pick != Pick::Any && (pick != Pick::Chosen || !found.has_units);
        let choice = CHOICES.iter().position(|known| *known == choice).unwrap_or(0);
        let picker = Picker { selector: found.selector, pick, count, choice, acts, body, manner: Manner::default() };
        self.emit(Op::Pick(picker.into()));
    }

    /// For the picker that was emitted last.
    fn set_manner(&mut self, manner: Manner) {
        if let Some(Op::Pick(picker)) = self.ops.last_mut() {
            picker.manner = manner;
        }
    }

    /// `retrieve`, `discard`, or `exhaust` of other cards.
    pub(super) fn transfer(&mut self, key: &'static str, cards: &TransferSpec, [from, to]: [usize; 2], site: Site) {
        let spec = &cards.handling.selector;
        let pick = spec.pick.unwrap_or(Pick::Chosen);
        let keeps_no_hand = self.names.spec.rules.settings.unplayed == Unplayed::Discard;
        let asks = matches!(pick, Pick::Chosen | Pick::Any);
        if site.setting == Setting::Move && from == HAND && keeps_no_hand && asks && !cards.waits {
            let advice = "the hand has been discarded when an enemy moves; add `wait = true` to pick from the next one";
            self.warn(&cards.handling.key, advice);
        }
        self.takes_cards_back |= to == HAND;
        if !cards.is_plain {
            return self.handle(Verb::Move, &cards.handling, Some((key, [from, to])), site);
        }
        // The filter may be read when its program is long over.
        let locals = if cards.waits { std::mem::take(&mut self.body.locals) } else { self.body.locals.clone() };
        let was_rebound = std::mem::replace(&mut self.body.has_rebound_target, true);
        let conditions = self.condition(&spec.condition, Context::SEEN.and(Context::CARD)).into_iter().collect();
        (self.body.locals, self.body.has_rebound_target) = (locals, was_rebound);
        let mut found = self.selector(&SelectorSpec::default(), Among::Zone(from), site, &[]);
        (found.selector.conditions, found.count) = (conditions, spec.count.clone());
        self.pick_each(found, pick, key, false, site, |this| {
            this.affect(Effect::Move(Destination::own(to)), Reach::Oneself)
        });
        let is_awaited = !cards.waits || site.awaits_asks();
        self.set_manner(Manner { is_transfer: true, is_awaited, ..Manner::default() });
        self.ops.extend((asks && !cards.waits).then_some(Op::AwaitAsks));
        self.leaves_hand_in_turn |= pick == Pick::All;
    }

    /// Emits what every player does in turn, from whoever acts.
    pub(super) fn each_seat(&mut self, site: Site, write: impl FnOnce(&mut Self)) {
        let everyone = SelectorSpec { side: Some(Side::Any), ..SelectorSpec::default() };
        let found = self.selector(&everyone, Among::Players, site, &[]);
        self.pick_each(found, Pick::All, "each", true, site, write);
    }

    pub(super) fn each_foe(&mut self, action: &ActionSpec, site: Site) {
        let found = self.selector(&SelectorSpec::default(), Among::Players, site, &[]);
        self.pick_each(found, Pick::All, "each", true, site, |this| this.action(action, site.nested(Context::SETUP)));
    }

    /// A key such as `discard` is a `move` that goes by its own name, with its usual zones.
    pub(super) fn handle(&mut self, verb: Verb, handling: &Handling, alias: Option<(&str, [usize; 2])>, site: Site) {
        let (steps, key) = (&handling.steps, alias.map_or(verb.key(), |(key, _)| key));
        self.check_keys(verb, key, handling);
        let from = alias.map_or(HAND, |(_, [from, _])| from);
        let source = if verb == Verb::Generate { Among::Pool(Vec::new()) } else { Among::Zone(from) };
        let mut found = self.selector(&handling.selector, source, site, &[]);
        let usual = match verb {
            Verb::Generate => Pick::Random,
            _ if matches!(verb, Verb::Each | Verb::Look) || found.is_single => Pick::All,
            _ => Pick::Chosen,
        };
        let (pick, to) = (found.pick.unwrap_or(usual), steps.to.as_ref().map(|id| self.zone(id, &id.place)));
        let to = to.or(alias.map(|(_, [_, to])| to));
        match verb {
            Verb::Generate => self.fill_pool(&mut found.selector, &handling.key),
            Verb::Upgrade => found.selector.conditions.extend(self.upgradable(&handling.key)),
            _ => {}
        }
        self.reveal(&found.selector, handling, site);
        let is_in_view =
            |among: &Among| matches!(among, Among::Zone(zone) if self.zones[*zone].seen_by != Audience::Nobody);
        if found.selector.sources.iter().any(is_in_view) {
            let keeps_order = to.is_some_and(|to| to == HAND || self.zones[to].seen_by == Audience::Nobody);
            let is_in_turn = found.count.is_some() || keeps_order || matches!(verb, Verb::Play | Verb::Each);
            self.traits.order_matters |= found.selector.top.is_some() || pick == Pick::All && is_in_turn;
            self.leaves_hand_in_turn |= pick == Pick::All && verb == Verb::Move;
        }
        let (zone, inner) = (to.unwrap_or(HAND), site.nested(Context::CARD));
        let spot = steps.at.as_ref().map_or(self.zones[zone].usual_spot(), |spot| spot.value);
        let acts = steps.acts.as_ref().is_some_and(|acts| acts.value);
        let receiver = self.receiver(verb, alias.is_some(), &found.selector, handling, zone);
        self.body.sees_cards |= verb == Verb::Play;
        let (destination, has_count) = (Destination { zone, spot, receiver }, found.count.is_some());
        // A pile is listed from its top, and a row from its left, which is its bottom.
        let front = if self.zones[zone].seen_by == Audience::Nobody { Spot::Top } else { Spot::Bottom };
        let manner = Manner {
            is_backwards: verb == Verb::Move && pick == Pick::All && !has_count && spot == front && !steps.reversed,
            takes_stacks_again: verb == Verb::Move && !found.are_different && (pick != Pick::All || has_count),
            ..Manner::default()
        };
        self.pick_each(found, pick, key, acts, site, |this| {
            let once = |this: &mut Self| {
                this.ops.extend(matches!(verb, Verb::Copy | Verb::Generate).then_some(Op::Mint));
                let effect = match verb {
                    Verb::Move => Some(Effect::Move(destination)),
                    Verb::Copy | Verb::Generate => Some(Effect::Place(destination)),
                    Verb::Upgrade => Some(Effect::Transform(None)),
                    Verb::Transform => {
                        Some(Effect::Transform(steps.into.as_ref().map(|id| this.index(Section::Cards, id) as u16)))
                    }
                    Verb::Play => Some(Effect::Play(to)),
                    Verb::Look => Some(Effect::Look),
                    Verb::Each => None,
                };
                if let Some(effect) = effect {
                    this.affect(effect, Reach::Oneself);
                    this.ops.extend((!steps.body.is_empty()).then_some(Op::Follow));
                }
                this.actions(&steps.body, inner);
            };
            match steps.copies.as_ref().map(|copies| this.amount(copies, inner.context)) {
                None | Some(Amount::Fixed(1)) => once(this),
                Some(copies) => this.repeated(copies, inner, once),
            }
        });
        self.set_manner(manner);
    }

    fn receiver(
        &mut self,
        verb: Verb,
        is_alias: bool,
        selector: &Selector,
        handling: &Handling,
        zone: usize,
    ) -> Receiver {
        let may_be_anothers = selector.sources.iter().any(|among| match among {
            Among::Zone(zone) => selector.side != Side::Own && !self.zones[*zone].is_shared,
            Among::Units => selector.side != Side::Own,
            other => matches!(other, Among::Target),
        });
        let has_other_seats = self.names.seats > 1 || self.names.spec.decks.ids().next().is_some();
        let has_owner = !self.zones[zone].is_shared && zone != GONE && has_other_seats;
        let receiver = match &handling.steps.to_side {
            Some(written) => written.value,
            None if is_alias => Receiver::Owner,
            None => {
                if verb == Verb::Move && may_be_anothers && has_owner && handling.steps.to.is_some() {
                    let hint = "add `to_side = \"owner\"` to leave them theirs, or `to_side = \"own\"` to take them";
                    self.errors.add(Error::at(&handling.key, "these cards may be another player's", hint));
                }
                Receiver::Own
            }
        };
        self.body.aims |= receiver == Receiver::Target && !self.body.has_rebound_target;
        receiver
    }

    fn check_keys(&mut self, verb: Verb, key: &str, handling: &Handling) {
        let steps = &handling.steps;
        let lands = matches!(verb, Verb::Move | Verb::Copy | Verb::Generate);
        let keys = [
            ("to", steps.to.as_ref().map(|it| &it.key), lands || verb == Verb::Play),
            ("to_side", steps.to_side.as_ref().map(|it| &it.key), lands),
            ("reversed", steps.reversed.then_some(&handling.key), verb == Verb::Move),
            ("different", handling.selector.different.then_some(&handling.key), verb == Verb::Move),
            ("at", steps.at.as_ref().map(|it| &it.key), lands),
            ("into", steps.into.as_ref().map(|it| &it.key), verb == Verb::Transform),
            ("copies", steps.copies.as_ref().map(AmountSpec::place), matches!(verb, Verb::Copy | Verb::Generate)),
            ("acts", steps.acts.as_ref().map(|it| &it.key), verb == Verb::Each),
            ("from", handling.selector.from.first().map(|it| &it.place), verb != Verb::Generate),
        ];
        for (name, place, fits) in keys {
            place
                .into_iter()
                .for_each(|place| self.refuse_unless(fits, place, &format!("`{key}` has no use for `{name}`")));
        }
        let missing = match verb {
            Verb::Move if steps.to.is_none() && key == verb.key() => "`to`, the zone where they go",
            Verb::Transform if steps.into.is_none() => "`into`, the card that they become",
            Verb::Each if steps.body.is_empty() => "`do`, the action for each",
            _ => return,
        };
        self.errors.add(Error::at(&handling.key, format!("this `{key}` lacks a key"), format!("add {missing}")));
    }

    fn upgradable(&mut self, place: &Place) -> Option<Code> {
        // A field of the designer's own may have taken the name.
        let formula = crate::expr::Formula::new("card.upgradable", place);
        self.condition(
            &self.names.spec.card_fields.raw("upgradable").is_none().then_some(formula),
            Context::FIGHT.and(Context::CARD),
        )
    }

    fn fill_pool(&mut self, selector: &mut Selector, place: &Place) {
        let (kinds, conditions) = self.kinds_where(&selector.conditions, place, "generate");
        (selector.sources, selector.conditions) = (vec![Among::Pool(kinds)], conditions);
    }

    /// The kinds of card that what is printed on them does not rule out, and the conditions that are left.
    pub(super) fn kinds_where(&mut self, conditions: &[Code], place: &Place, key: &str) -> (Vec<u16>, Vec<Code>) {
        let (mut kinds, mut rest): (Vec<u16>, _) = ((0..self.names.cards.len() as u16).collect(), Vec::new());
        for part in conditions.iter().flat_map(Code::conjuncts) {
            match part.by_kind() {
                Some(holds) => kinds.retain(|kind| holds[usize::from(*kind)].is_true()),
                None => rest.push(part),
            }
        }
        if kinds.is_empty() {
            self.warn(place, &format!("`{key}` does nothing, since no card of the spec fits its condition"));
        }
        (kinds, rest)
    }

    fn reveal(&mut self, selector: &Selector, handling: &Handling, site: Site) {
        let lineage = self.lineage(&handling.selector);
        let Some(top) = lineage.iter().find_map(|spec| spec.top.as_ref()) else { return };
        let ([Among::Zone(zone)], true) = (&selector.sources[..], selector.side.is_one_seat()) else {
            let hint = "name one zone; for each opponent's, put this action in `each_foe`";
            return self.errors.add(Error::at(top.place(), "`top` needs one zone of one player", hint));
        };
        let count = self.whole_at_least(top, site.context, 0);
        self.emit(Op::Reveal(*zone, selector.side, count));
    }

    /// Whether the order in which cards leave the hand can be told.
    pub(super) fn is_watching_departures(&self) -> bool {
        self.takes_cards_back || self.listened_for & Hook::around(&[Event::CardExhausted, Event::CardMoved]) != 0
    }
}
