//! Whom an action is aimed at, and how its `if`, `then` and `else` follow those targets.

use super::Compiler;
use super::actions::Site;
use crate::game::battle::formula::Context;
use crate::game::battle::rules::{Amount, Crowd, Op, Reach, Targets};
use crate::game::battle::spec::{ActionSpec, Pick, TargetSpec};

/// Locals that have a bit for each of an action's targets.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// Those that got its effects.
    pub hit: Option<u16>,
    /// Those that did not, and get its `else`.
    pub missed: Option<u16>,
    /// Whether its `if` is asked of each target.
    pub sifts: bool,
}

impl Compiler<'_> {
    /// The word that `target` is, unless it is a selector or the name of one.
    fn target_word<'s>(&self, target: &'s TargetSpec) -> Option<&'s str> {
        let word = if let TargetSpec::Word(word) = target { Some(word.as_str()) } else { None };
        word.filter(|word| !self.names.spec.selectors.contains_key(*word))
    }

    /// Whether its targets are other than the one that its card was played at.
    pub(super) fn aims_elsewhere(&self, action: &ActionSpec, site: Site) -> bool {
        match &action.target {
            Some(target) => !site.is_aim_chosen && self.target_word(target) != Some("chosen"),
            None => site.inherited.is_some() && action.inherits_target(),
        }
    }

    pub(super) fn new_marks(&mut self, action: &ActionSpec) -> Marks {
        let sifts = action.tests_its_target();
        let are_followed = action.then.iter().chain(action.branches()).any(ActionSpec::inherits_target);
        let alternatives = action.alternatives();
        let has_else = alternatives.iter().any(|it| sifts || it.inherits_target());
        let [hit, missed] = [sifts || are_followed, has_else].map(|is_needed| {
            let local = is_needed.then(|| self.new_local())?;
            self.emit(Op::Let(local, Amount::Fixed(0)));
            Some(local)
        });
        Marks { hit, missed, sifts }
    }

    /// Emits the aiming, and then has `write` emit what is done to the targets.
    fn with_targets(&mut self, action: &ActionSpec, site: Site, write: impl FnOnce(&mut Self, Site, Reach)) {
        let one = || Some(Amount::Fixed(1));
        let (among, random) = match (&action.target, site.inherited) {
            _ if !self.aims_elsewhere(action, site) => return write(self, site, Reach::Chosen),
            (None, inherited) => (inherited.map_or(Crowd::Chosen, Crowd::Marked), None),
            (Some(target), _) => match self.target_word(target) {
                Some("self") => (Crowd::Oneself, None),
                Some("all") => (Crowd::Foes, None),
                Some("random") => (Crowd::Foes, one()),
                Some("allies") => (Crowd::Allies, None),
                Some("random_ally") => (Crowd::Allies, one()),
                _ => {
                    let found = self.unit_selector(target, site);
                    match found.pick.unwrap_or(if found.is_single { Pick::All } else { Pick::Chosen }) {
                        Pick::All if found.count.is_none() => (Crowd::Selected(found.selector.into()), None),
                        Pick::Random => {
                            let count = self.amount_or(&found.count, site.context, 1);
                            (Crowd::Selected(found.selector.into()), Some(count))
                        }
                        pick => {
                            let inner = site.nested(Context::SETUP);
                            return self.pick_each(found, pick, "target", false, site, |this| {
                                write(this, inner, Reach::Chosen);
                                this.await_asks(inner);
                            });
                        }
                    }
                }
            },
        };
        self.emit(Op::Aim(Targets { among, random }.into()));
        write(self, site, Reach::Aimed);
    }

    /// Sets the frame's targets, if the aiming has left only its one target.
    fn gather(&mut self, reach: Reach) {
        if reach == Reach::Chosen {
            self.emit(Op::Aim(Targets { among: Crowd::Chosen, random: None }.into()));
        }
    }

    pub(super) fn aimed_effects(&mut self, action: &ActionSpec, site: Site, marks: Marks) {
        self.with_targets(action, site, |this, site, reach| {
            let mut none_pass = None;
            if let Some(hit) = marks.hit {
                this.gather(reach);
                let was_rebound = std::mem::replace(&mut this.body.has_rebound_target, true);
                let test = action.condition.clone().filter(|_| marks.sifts);
                if let Some(test) = this.condition(&test, site.context.and(Context::DICE)) {
                    none_pass = Some(this.emit(Op::Sift(test.into(), marks.missed, 0)));
                }
                this.body.has_rebound_target = was_rebound;
                this.emit(Op::Mark(hit));
            }
            let is_followed = marks.hit.is_some() || marks.missed.is_some();
            let target = action.target.as_ref().filter(|_| reach == Reach::Aimed && !is_followed);
            this.effects(action, site.following(marks.hit), reach, target.map(|target| &target.key));
            if let Some(jump) = none_pass {
                this.land(jump);
            }
        });
    }

    /// For an action that has been skipped whole.
    pub(super) fn mark_all_as_missed(&mut self, action: &ActionSpec, site: Site, missed: u16) {
        self.with_targets(action, site, |this, _, reach| {
            this.gather(reach);
            this.emit(Op::Mark(missed));
        });
    }
}
