//! An action table into ops: its conditions, loops and branches.

use super::Compiler;
use super::aiming::Marks;
use crate::game::battle::formula::{Context, Local};
use crate::game::battle::pieces::{ENERGY, Hook, Pc, Quantity, TALLIES};
use crate::game::battle::rules::{Amount, Branch, Effect, Op, Plain, Program, Reach, Subject};
use crate::game::battle::spec::{ActionSpec, AmountSpec, Branches, Event, Recipient};
use crate::source::{Data, Error, Place, Placed, Problem};

/// Keywords and phases are written out wherever they are used.
const MAX_OPS: usize = 2_000_000;
pub const MAX_EXPANSION_DEPTH: usize = 16;

/// What an action belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Card,
    Move,
    Trigger(Hook),
    Ability,
    Phase,
    Later,
    /// A floor, or an entry of a pool.
    Run,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub setting: Setting,
    pub context: Context,
    /// Whether it is inside the `do` of a selector, a branch or a keyword.
    pub is_nested: bool,
    /// The local that marks the targets of the action that this one follows.
    pub inherited: Option<u16>,
    /// Its `target` has been chosen already, as its card was played.
    pub is_aim_chosen: bool,
}

impl Site {
    pub fn new(setting: Setting, context: Context) -> Site {
        let context = if setting == Setting::Phase { context } else { context.and(Context::RESULT) };
        Site { setting, context, is_nested: false, inherited: None, is_aim_chosen: false }
    }

    pub fn nested(self, more: Context) -> Site {
        Site { context: self.context.and(more), is_nested: true, ..self.following(None) }
    }

    pub fn following(self, inherited: Option<u16>) -> Site {
        Site { inherited, is_aim_chosen: false, ..self }
    }

    /// Triggers and moves leave a pick that waits for the player's next decision.
    pub fn awaits_asks(self) -> bool {
        self.is_nested || !matches!(self.setting, Setting::Move | Setting::Trigger(_))
    }
}

/// What is known of the program at hand.
#[derive(Default)]
pub struct Body {
    pub source: u16,
    /// The id of the pool's entry that it is, which names its fights.
    pub entry: Option<String>,
    /// The names in scope.
    pub locals: Vec<Local>,
    pub local_count: u16,
    /// Whether it matters at whom it is aimed.
    pub aims: bool,
    /// Whether `target` stands for something else at this point.
    pub has_rebound_target: bool,
    pub sees_cards: bool,
    /// The status whose trigger it is, and the same once the trigger has changed its stacks.
    pub own_status: Option<usize>,
    pub changed_own_status: Option<usize>,
    /// Whether it is a trigger before its holder's own turn, and the holder can be a creature.
    pub may_rest: bool,
    pub expansion_depth: usize,
    /// How often each of the loops round this point runs, where that is fixed.
    pub loops: Vec<Option<i64>>,
    /// Whether the action at hand has targets other than the one that formulas read as `target`.
    pub aims_elsewhere: bool,
}

impl Compiler<'_> {
    pub(super) fn here(&self) -> Pc {
        self.ops.len() as Pc
    }

    pub(super) fn emit(&mut self, op: Op) -> Pc {
        self.ops.push(op);
        self.here() - 1
    }

    /// Makes a jump that was emitted earlier land here.
    pub(super) fn land(&mut self, jump: Pc) {
        let here = self.here();
        if let Op::Jump(to)
        | Op::JumpUnless(_, to)
        | Op::Gamble(_, to)
        | Op::CountDown(_, to)
        | Op::Heed(to)
        | Op::Sift(_, _, to)
        | Op::JumpIfNone(_, to)
        | Op::Turns(_, to)
        | Op::JumpIfCancelled(to) = &mut self.ops[jump as usize]
        {
            *to = here;
        }
    }

    pub(super) fn new_local(&mut self) -> u16 {
        self.body.local_count = self.body.local_count.max(TALLIES.len() as u16).saturating_add(1);
        self.body.local_count - 1
    }

    pub(super) fn program(&mut self, action: &ActionSpec, site: Site, source: u16) -> Program {
        self.build(Body { source, ..Body::default() }, |this| this.summarise(|this| this.action(action, site))).0
    }

    /// Makes a program of what `write` emits, and says whether it matters at whom it is aimed.
    pub(super) fn build(&mut self, body: Body, write: impl FnOnce(&mut Self) -> Option<Plain>) -> (Program, bool) {
        let (outer, start) = (std::mem::replace(&mut self.body, body), self.here());
        let plain = write(self);
        self.emit(if self.body.local_count > 0 { Op::Leave } else { Op::Return });
        let body = std::mem::replace(&mut self.body, outer);
        self.body.sees_cards |= body.sees_cards;
        (Program { start, locals: body.local_count, sees_cards: body.sees_cards, plain }, body.aims)
    }

    /// Gives what `write` emits in short, if it is plain.
    pub(super) fn summarise(&mut self, write: impl FnOnce(&mut Self)) -> Option<Plain> {
        let start = self.ops.len();
        write(self);
        let ops = &self.ops[start..];
        let effects = if let [effects @ .., Op::AwaitAsks] = ops { effects } else { ops };
        effects.iter().try_fold(Plain::default(), |plain, op| {
            let Op::Affect(effect, reach) = op else { return None };
            match (effect, reach) {
                _ if plain.status.is_some() => None,
                (Effect::Attack { damage: Amount::Fixed(damage), hits: Amount::Fixed(1) }, Reach::Chosen) => plain
                    .damage
                    .is_none()
                    .then_some(Plain { damage: Some(*damage), blocks_first: plain.block.is_some(), ..plain }),
                (Effect::Block(Amount::Fixed(block)), Reach::Oneself) => {
                    plain.block.is_none().then_some(Plain { block: Some(*block), ..plain })
                }
                (Effect::Gain(Quantity::Number(number), Amount::Fixed(change)), Reach::Chosen | Reach::Oneself) => {
                    (*number != ENERGY)
                        .then_some(Plain { status: Some((*number, *change, *reach == Reach::Chosen)), ..plain })
                }
                _ => None,
            }
        })
    }

    /// Emits ops that are run from elsewhere, in the same frame, and gives their start.
    pub(super) fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Pc {
        let over = self.emit(Op::Jump(0));
        write(self);
        self.emit(Op::Return);
        self.land(over);
        over + 1
    }

    pub(super) fn actions(&mut self, actions: &[ActionSpec], site: Site) {
        actions.iter().for_each(|action| self.action(action, site));
    }

    pub(super) fn action(&mut self, action: &ActionSpec, site: Site) {
        self.guarded(action, site, |_| {});
    }

    /// `once_allowed` emits what comes straight after the action's `if`.
    pub(super) fn guarded(&mut self, action: &ActionSpec, site: Site, once_allowed: impl FnOnce(&mut Self)) {
        self.check_action(action);
        let (scope, aims_elsewhere) = (self.body.locals.len(), self.aims_elsewhere(action, site));
        let (changed_before, aimed_before) = (self.body.changed_own_status, self.body.aims_elsewhere);
        self.body.aims_elsewhere = aims_elsewhere || aimed_before && action.target.is_none();
        for (name, amount) in &action.bindings {
            let amount = self.amount(amount, site.context);
            self.bind(name, amount);
        }
        let marks = if aims_elsewhere { self.new_marks(action) } else { Marks::default() };
        let skips = self.guards(action, site, marks, once_allowed);
        self.looped(action, site, marks);
        let none_hit = marks.hit.filter(|_| marks.sifts).map(|hit| self.emit(Op::JumpIfNone(hit, 0)));
        self.actions(&action.then, site.following(marks.hit));
        none_hit.into_iter().for_each(|jump| self.land(jump));
        let changed = std::mem::replace(&mut self.body.changed_own_status, changed_before);
        self.otherwise(action, site, marks, &skips);
        self.body.changed_own_status = self.body.changed_own_status.or(changed);
        self.body.aims_elsewhere = aimed_before;
        self.body.locals.truncate(scope);
    }

    /// Gives the jumps that skip the action.
    fn guards(
        &mut self,
        action: &ActionSpec,
        site: Site,
        marks: Marks,
        once_allowed: impl FnOnce(&mut Self),
    ) -> Vec<Pc> {
        let mut skips = Vec::new();
        let condition = action.condition.clone().filter(|_| !marks.sifts);
        if let Some(condition) = self.condition(&condition, site.context.and(Context::DICE)) {
            skips.push(self.emit(Op::JumpUnless(condition.into(), 0)));
        }
        once_allowed(self);
        if let Some(chance) = &action.chance {
            let chance = self.ratio(chance, site.context, Some(1));
            skips.push(self.emit(Op::Gamble(chance, 0)));
        }
        if let Some(event) = action.emit.as_ref().filter(|_| marks.sifts) {
            let cause = "this would fire whether or not `if` holds for any target";
            self.errors.add(Error::at(&event.key, cause, "write it as `then.emit`"));
        }
        skips.extend(self.emit_event(action, site));
        skips
    }

    fn otherwise(&mut self, action: &ActionSpec, site: Site, marks: Marks, skips: &[Pc]) {
        let Some(otherwise) = &action.otherwise else { return skips.iter().for_each(|skip| self.land(*skip)) };
        if action.condition.is_none() && action.chance.is_none() && action.emit.is_none() {
            self.warn(&otherwise.key, "`else` does nothing without `if`, `chance` or `emit` beside it");
        }
        let missed_some = marks.missed.filter(|_| marks.sifts);
        let over = self.emit(missed_some.map_or(Op::Jump(0), |missed| Op::JumpIfNone(missed, 0)));
        let straight_on = missed_some.map(|_| self.emit(Op::Jump(0)));
        skips.iter().for_each(|skip| self.land(*skip));
        if let Some(missed) = marks.missed.filter(|_| !skips.is_empty()) {
            self.mark_all_as_missed(action, site, missed);
        }
        straight_on.into_iter().for_each(|jump| self.land(jump));
        self.actions(otherwise, site.following(marks.missed));
        self.land(over);
    }

    fn bind(&mut self, name: &str, amount: Amount) {
        let index = self.new_local();
        self.emit(Op::Let(index, amount));
        self.body.locals.push(Local { name: name.into(), index });
    }

    /// Gives the jump that is taken if the event is cancelled.
    fn emit_event(&mut self, action: &ActionSpec, site: Site) -> Option<Pc> {
        let id = action.emit.as_ref()?;
        let own = || self.names.spec.events.iter().map(|id| id.as_str());
        let event = self.names.event(id).ok().filter(|event| *event >= Event::ALL.len());
        let event =
            self.errors.keep(event.ok_or_else(|| Problem::unknown("event of your own", id, own()).at(&id.place)))?;
        self.profile().emits.insert(id.value.clone());
        let is_aimed = action.recipient.as_ref().is_some_and(|recipient| recipient.value == Recipient::Target);
        self.body.aims |= is_aimed && !self.body.has_rebound_target;
        let subject = if is_aimed { Subject::Target } else { Subject::Oneself };
        let cancelled = self.announce(Hook::new(event, true), subject);
        self.fire(Hook::new(event, false), subject);
        self.await_asks(site);
        cancelled
    }

    /// Gives the jump that is taken if the event is cancelled, unless nothing ever listens for it.
    pub(super) fn announce(&mut self, hook: Hook, subject: Subject) -> Option<Pc> {
        (self.hooked & hook.bit() != 0).then(|| {
            self.emit(Op::Announce(hook, subject));
            self.emit(Op::Heed(0))
        })
    }

    /// Says whether anything ever listens for it.
    pub(super) fn fire(&mut self, hook: Hook, subject: Subject) -> bool {
        let is_hooked = self.hooked & hook.bit() != 0;
        self.ops.extend(is_hooked.then_some(Op::Fire(hook, subject)));
        is_hooked
    }

    pub(super) fn await_asks(&mut self, site: Site) {
        if self.has_asks && site.awaits_asks() {
            self.emit(Op::AwaitAsks);
        }
    }

    fn looped(&mut self, action: &ActionSpec, site: Site, marks: Marks) {
        let write = |this: &mut Self| {
            let start = this.here();
            this.aimed_effects(action, site, marks);
            this.here() > start
        };
        match (&action.repeat, &action.repeat_while) {
            (Some(_), Some(condition)) => {
                self.errors.add(Error::at(
                    condition.place(),
                    "an action has `repeat` or `while`, not both",
                    "remove one",
                ));
            }
            (Some(count), None) => {
                let (times, mut has_effects) = (self.amount(count, site.context), false);
                self.note_write("repeat", times.fixed());
                self.repeated(times, site, |this| has_effects = write(this));
                if !has_effects {
                    self.warn(
                        count.place(),
                        "`repeat` has no effect beside it to repeat, and it does not reach into `then`",
                    );
                }
            }
            (None, Some(_)) => {
                let (top, condition) =
                    (self.here(), self.condition(&action.repeat_while, site.context.and(Context::DICE)));
                let done = condition.map(|condition| self.emit(Op::JumpUnless(condition.into(), 0)));
                self.emit(Op::SpendStep);
                self.body.loops.push(None);
                write(self);
                self.body.loops.pop();
                self.await_asks(site);
                self.emit(Op::Jump(top));
                if let Some(done) = done {
                    self.land(done);
                }
            }
            (None, None) => {
                write(self);
                self.await_asks(site);
            }
        }
    }

    pub(super) fn repeated(&mut self, times: Amount, site: Site, write: impl FnOnce(&mut Self)) {
        let left = self.new_local();
        self.body.loops.push(times.fixed());
        self.emit(Op::Let(left, times));
        let top = self.emit(Op::CountDown(left, 0));
        write(self);
        self.body.loops.pop();
        self.land(top);
        self.await_asks(site);
        self.emit(Op::JumpIfLeft(left, top));
    }

    pub(super) fn choose(&mut self, choice: &Branches, site: Site) {
        let mut branches = Vec::new();
        for (name, option) in &choice.options {
            let condition = self.condition(&option.condition, site.context);
            let taken = choice.count.as_ref().map(|_| self.new_local());
            self.ops.extend(taken.map(|taken| Op::Let(taken, Amount::Fixed(0))));
            let body = self.aside(|this| {
                this.ops.extend(taken.map(|taken| Op::Let(taken, Amount::Fixed(1))));
                this.action(&option.without_condition(), site.nested(Context::SETUP).following(site.inherited));
            });
            let option = self.names.options.get_index_of(name).unwrap_or(0);
            branches.push(Branch { option, condition, taken, body });
        }
        if branches.is_empty() {
            return;
        }
        self.traits.is_only_cards = false;
        match choice.count.as_ref().map(|count| self.amount(count, site.context)) {
            Some(count) => self.repeated(count, site, |this| _ = this.emit(Op::Choose(branches))),
            None => _ = self.emit(Op::Choose(branches)),
        }
    }

    /// Says whether the keyword is about a target, and so runs for each.
    pub(super) fn keyword(&mut self, id: &str, amount: &Placed<AmountSpec>, site: Site, aimed: Reach) -> bool {
        let keywords = &self.names.spec.keywords;
        let found = keywords.get(id).ok_or_else(|| Problem::unknown("keyword", id, keywords.keys()).at(&amount.key));
        let Some(keyword) = self.errors.keep(found).filter(|_| self.may_expand(&amount.key, "keywords")) else {
            return false;
        };
        let flag = if let AmountSpec::Formula(formula) = &amount.value { Some(&formula.0.data) } else { None };
        let outer = self.body.locals.clone();
        match (&keyword.head.takes, flag) {
            (None, Some(Data::Bool(false))) => return false,
            (None, Some(Data::Bool(true))) => {}
            (None, _) => self.errors.add(Error::at(
                &amount.place,
                format!("`{id}` takes no amount"),
                format!("write `use.{id} = true`"),
            )),
            (Some(name), _) => {
                let amount = self.amount(amount, site.context);
                self.bind(name, amount);
            }
        }
        // A keyword sees its own amount, and no name of the action that uses it.
        self.body.locals.drain(..outer.len());
        let (aimed_before, was_rebound) =
            (std::mem::take(&mut self.body.aims), std::mem::take(&mut self.body.has_rebound_target));
        let aimed_elsewhere = std::mem::take(&mut self.body.aims_elsewhere);
        self.body.expansion_depth += 1;
        let body = self.aside(|this| this.action(&keyword.action, site.nested(Context::SETUP)));
        self.body.expansion_depth -= 1;
        self.body.aims_elsewhere = aimed_elsewhere;
        let has_target = std::mem::replace(&mut self.body.aims, aimed_before);
        (self.body.locals, self.body.has_rebound_target) = (outer, was_rebound);
        self.affect(Effect::Call(body), if has_target { aimed } else { Reach::Oneself });
        has_target
    }

    pub(super) fn may_expand(&mut self, place: &Place, what: &str) -> bool {
        let fits = self.body.expansion_depth < MAX_EXPANSION_DEPTH && self.ops.len() < MAX_OPS && !self.has_overflowed;
        if !fits && !std::mem::replace(&mut self.has_overflowed, true) {
            let cause = format!(
                "{what} use each other in a circle, or past the limit of {MAX_EXPANSION_DEPTH} deep or {MAX_OPS} steps"
            );
            self.errors.add(Error::at(place, cause, "loop with `repeat` or `while`"));
        }
        fits
    }

    pub(super) fn later(&mut self, action: &ActionSpec, site: Site) {
        let over = self.emit(Op::Jump(0));
        let body = Body { source: self.body.source, expansion_depth: self.body.expansion_depth, ..Body::default() };
        let (program, aims) = self.build(body, |this| {
            this.action(action, Site::new(Setting::Later, site.context));
            None
        });
        self.land(over);
        self.body.aims |= aims && !self.body.has_rebound_target;
        self.emit(Op::Later(program));
    }
}
