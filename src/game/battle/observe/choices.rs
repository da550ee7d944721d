//! A decision and its choices as sparse numbers, for a learner that weighs them at a glance.

use indexmap::IndexSet;

use super::features::{Features, Observation, PER_CARD, PER_NUMBER};
use crate::game::battle::pieces::{DRAW, NOBODY, each_bit};
use crate::game::battle::rules::{Among, Battle, Op, Origin};
use crate::game::battle::state::{Choice, Work};
use crate::game::battle::view::{Question, View};

/// Further ones count as the last.
const MOST_USES: usize = 48;
const COUNTED_COPIES: usize = 4;

/// A *use* is what a choice does with its card: an ability, a pick from one zone to another, or a branch.
#[derive(Default)]
pub struct ChoiceFeatures {
    /// Each one's use. Those of abilities come first, in their order.
    by_op: Vec<u8>,
    by_option: Vec<u8>,
    offer: u8,

    /// Of the position: the use that is asked about, what asks, how many picks are due, the draw pile, the cards that the player insists on,
    /// and whether they shun most others.
    asked: usize,
    asker: usize,
    due: usize,
    draw_pile: usize,
    wanted: usize,
    narrow: usize,

    /// Of a choice, by use: to take it, to pass it up, and the first of its cards.
    taken: usize,
    passed: usize,
    cards: Vec<usize>,
    /// A card that is gained, whatever the use: by its kind, and by that and the copies that the player has.
    gained: usize,
    copies: usize,
    dearness: usize,
    options: usize,
    /// By use, and then by whether the target is a foe and whether it is a card.
    targets: usize,
    target_hp: usize,
    target_cards: usize,
}

impl Features {
    pub(super) fn declare_choices(&mut self, battle: &Battle) {
        let mut uses: IndexSet<String> = battle.abilities.iter().map(|ability| ability.id.to_string()).collect();
        let mut index = |name: String| uses.insert_full(name).0.min(MOST_USES - 1) as u8;
        let (offer, mut by_op) = (index("an offer".into()), vec![0; battle.ops.len()]);
        for (at, picker) in battle.pickers().filter(|(_, picker)| picker.is_asked()) {
            let zone = |among: &Among| if let Among::Zone(zone) = among { &*battle.zones[*zone].id } else { "" };
            let from = Vec::from_iter(picker.selector.sources.iter().map(zone));
            let to =
                battle.destination(picker).map_or(picker.choice.to_string(), |to| battle.zones[to.zone].id.to_string());
            by_op[at as usize] = index(format!("{} to {to}", from.join(" ")));
        }
        let mut by_option = vec![offer; battle.names.options.len()];
        for (at, op) in battle.ops.iter().enumerate() {
            let Op::Choose(branches) = op else { continue };
            for branch in branches.iter().rev() {
                by_op[at] = index(format!("the branch {}", battle.names.options[branch.option]));
                by_option[branch.option] = by_op[at];
            }
        }
        uses.truncate(MOST_USES);
        let each_of = |names: &mut dyn Iterator<Item = &str>, times: usize| {
            Vec::from_iter(names.flat_map(|name| (0..times).map(move |nth| format!("{name} {nth}"))))
        };
        self.choices = ChoiceFeatures {
            by_op,
            by_option,
            offer,
            asked: self.declare_common("asked", &uses),
            asker: self.declare("asker", &battle.names.sources),
            due: self.declare("picks due", 0..PER_NUMBER),
            draw_pile: self.declare("draw pile", 0..PER_NUMBER),
            wanted: self.declare_kinds("wanted", false, battle),
            narrow: self.declare("narrow", 0..1),
            taken: self.declare("taken", &uses),
            passed: self.declare("passed", &uses),
            cards: uses.iter().map(|name| self.declare_kinds(&format!("for {name}"), false, battle)).collect(),
            gained: self.declare_kinds("gained", false, battle),
            copies: self.declare("copy", each_of(&mut battle.cards.iter().map(|card| &*card.id), COUNTED_COPIES)),
            dearness: self.declare("dearness", 0..1),
            options: self.declare("option", &battle.names.options),
            targets: self.declare("target", each_of(&mut uses.iter().map(String::as_str), 4)),
            target_hp: self.declare("target hp", 0..PER_NUMBER),
            target_cards: self.declare_kinds("aimed at", false, battle),
        };
    }

    /// Of the question at hand, or the first of its uses.
    fn use_asked(&self, view: View) -> usize {
        match (view.question(), view.state.tasks.last().map(|task| task.work)) {
            (Question::Act(offered), _) => each_bit(offered).next().unwrap_or(0).min(MOST_USES - 1),
            (_, Some(Work::Ask(picking))) => self.choices.by_op[picking.op as usize].into(),
            (_, Some(Work::Choose(op))) => self.choices.by_op[op as usize].into(),
            _ => self.choices.offer.into(),
        }
    }

    /// What the player is about: the decision at hand if it is theirs, and the cards that they insist on.
    pub fn observe_aims(&self, view: View, is_deciding: bool, wanted: &[u16], is_narrow: bool, seen: &mut Observation) {
        let at = &self.choices;
        seen.make_room(self);
        wanted.iter().for_each(|kind| seen.add(at.wanted + usize::from(*kind), PER_CARD));
        if is_narrow {
            seen.add(at.narrow, 1.0);
        }
        let Some(task) = view.state.tasks.last().filter(|_| is_deciding) else { return };
        seen.add(at.asked + self.use_asked(view), 1.0);
        seen.add_number(at.draw_pile, view.zone(DRAW, view.state.now.deciding).len() as i64);
        if view.state.now.offered == 0 {
            seen.add(at.asker + usize::from(task.frame.source), 1.0);
        }
        if let Work::Ask(picking) | Work::Offer(picking) = task.work {
            seen.add_number(at.due, picking.due);
        }
    }

    /// `owned` has the player's copies of each kind, and `dearness` is the choice's price as a share of the highest.
    pub fn observe_choice(&self, view: View, choice: Choice, owned: &[u16], dearness: f32, seen: &mut Observation) {
        let (at, View { battle, state }) = (&self.choices, view);
        let Choice::Take { ability, slot, target } = choice else {
            return seen.add(at.passed + self.use_asked(view), 1.0);
        };
        let (mut used, mut card, mut target) =
            (self.use_asked(view), view.subject_of(choice).map(|it| it.card), target);
        match (view.question(), state.tasks.last()) {
            (Question::Act(_), _) => {
                used = ability.min(MOST_USES - 1);
                if battle.abilities[ability].from == Origin::Units {
                    card = Some(state.units[slot].card);
                }
            }
            (_, task) => {
                target = card.filter(|card| card.is_unit()).map_or(NOBODY, |card| card.unit.into());
                if card.is_none() {
                    let frame = view.frame_for(choice);
                    card = Some(frame.card);
                    if let Some(&of_option) = at.by_option.get(usize::from(frame.number)) {
                        seen.add(at.options + usize::from(frame.number), 1.0);
                        used = if matches!(task.map(|task| task.work), Some(Work::Choose(_))) {
                            of_option.into()
                        } else {
                            used
                        };
                    }
                }
            }
        }
        seen.add(at.taken + used, 1.0);
        if let Some(kind) = self.stock.gained(view, choice).map(usize::from) {
            seen.add(at.gained + kind, 1.0);
            seen.add(at.copies + COUNTED_COPIES * kind + usize::from(owned[kind]).min(COUNTED_COPIES - 1), 0.7);
            seen.add(at.dearness, dearness);
            return;
        }
        if let Some(card) = card.filter(|card| card.is_card()) {
            seen.add(at.cards[used] + usize::from(card.kind), 1.0);
        }
        // With one unit on each side there is nothing to choose between.
        if let Some(unit) = state.units.get(target).filter(|_| state.now.living.count_ones() > 2) {
            let is_foe = usize::from(unit.team) != state.team_of(state.now.deciding);
            seen.add(at.targets + 4 * used + 2 * usize::from(is_foe) + usize::from(unit.card.is_card()), 1.0);
            seen.add_number(at.target_hp, unit.hp.clamp(1, 20));
            if unit.card.is_card() {
                seen.add(at.target_cards + usize::from(unit.card.kind), 1.0);
            }
        }
    }
}
