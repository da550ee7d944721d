//! A battle whose enemies think. As each round starts they pick their moves unseen, and they never see the hand.

use super::state::{NO_MOVE, each_unit};
use super::{Battle, Code, Context, Frame, State, View};
use crate::expr::Formula;
use crate::game::{Action, Chance, Game, Key, Stream};
use crate::source::Result;

/// The player is 0, and the enemies that think are 1.
pub struct Exchange {
    pub battle: Battle,
    payoff: Code,
    /// By kind and move, the block that is up from the moment it is picked.
    guards: Vec<Vec<i64>>,
}

#[derive(Clone)]
pub struct Standoff {
    fight: State,
    /// A bit for each enemy that is yet to pick.
    undecided: u32,
    payoff: f64,
}

impl Exchange {
    pub fn new(mut battle: Battle) -> Result<Exchange> {
        let written =
            battle.names.spec.rules.payoff.clone().unwrap_or_else(|| Formula::new("if(won, 1, -1)", &battle.place));
        let payoff = battle.compile_formula(&written, Context::SEEN.and(Context::END))?;
        payoff.checked.clone().number()?;
        let guards = battle.kinds.iter_mut().map(|kind| {
            let plains = kind.moves.iter_mut().map(|known| known.program.plain.as_mut().filter(|_| kind.thinks));
            plains.map(|plain| plain.and_then(|plain| plain.block.take()).unwrap_or(0).max(0)).collect()
        });
        Ok(Exchange { guards: guards.collect(), payoff, battle })
    }

    fn thinkers(&self, fight: &State) -> impl Iterator<Item = usize> + use<> {
        let thinks = |unit: &usize| self.battle.kinds[usize::from(fight.units[*unit].kind)].thinks;
        each_unit(each_unit(fight.living).filter(thinks).map(|unit| 1 << unit).sum())
    }

    fn pick(&self, fight: &mut State, unit: usize, action: usize) {
        let unit = &mut fight.units[unit];
        (unit.intent, unit.block) = (action as u8, self.guards[usize::from(unit.kind)][action]);
    }

    /// Takes note of a new round, or of the end.
    fn catch_up(&self, state: &mut Standoff, turns_before: i64) -> Result<()> {
        let fight = &state.fight;
        if fight.outcome.is_some() {
            let payoff =
                self.payoff.number(View { battle: &self.battle, state: fight }, &Frame::of(0, fight.first_foe(0)))?;
            state.payoff = payoff.to_f64().unwrap_or(0.0);
        } else if fight.turns != turns_before {
            state.undecided = self.thinkers(fight).map(|unit| 1 << unit).sum();
        }
        Ok(())
    }

    /// The fight without the moves that a side cannot see, or their block.
    pub fn as_seen(&self, state: &Standoff, player: usize) -> State {
        let mut fight = state.fight.clone();
        for unit in self.thinkers(&state.fight).filter(|unit| player == 0 || state.undecided >> unit & 1 == 1) {
            (fight.units[unit].intent, fight.units[unit].block) = (NO_MOVE, 0);
        }
        fight
    }

    fn move_name(&self, fight: &State, unit: usize, index: usize) -> String {
        self.battle.kinds[usize::from(fight.units[unit].kind)].moves[index].id.to_string()
    }
}

impl Game for Exchange {
    type State = Standoff;

    fn players(&self) -> usize {
        2
    }

    fn start(&self, chance: &mut impl Chance) -> Result<Standoff> {
        let mut state = Standoff { fight: self.battle.start(chance)?, undecided: 0, payoff: 0.0 };
        self.catch_up(&mut state, 0).map(|()| state)
    }

    fn to_act(&self, state: &Standoff) -> Option<usize> {
        self.battle.to_act(&state.fight).map(|_| usize::from(state.undecided != 0))
    }

    fn actions(&self, state: &Standoff, actions: &mut Vec<Action>) -> Result<()> {
        let Some(unit) = each_unit(state.undecided).next() else { return self.battle.actions(&state.fight, actions) };
        actions.clear();
        actions.extend(0..self.guards[usize::from(state.fight.units[unit].kind)].len() as Action);
        Ok(())
    }

    fn options(&self, state: &Standoff, options: &mut Vec<Action>) -> Result<()> {
        if state.undecided == 0 { self.battle.options(&state.fight, options) } else { self.actions(state, options) }
    }

    fn option_of(&self, state: &Standoff, options: &[Action], action: Action) -> Option<usize> {
        match state.undecided {
            0 => self.battle.option_of(&state.fight, options, action),
            _ => options.iter().position(|option| *option == action),
        }
    }

    fn apply(&self, state: &mut Standoff, action: Action, chance: &mut impl Chance) -> Result<()> {
        let turns = state.fight.turns;
        match each_unit(state.undecided).next() {
            Some(unit) => self.pick(&mut state.fight, unit, action as usize),
            None => self.battle.apply(&mut state.fight, action, chance)?,
        }
        state.undecided &= state.undecided.wrapping_sub(1);
        self.catch_up(state, turns)
    }

    fn payoff(&self, state: &Standoff, player: usize) -> f64 {
        if player == 0 { state.payoff } else { -state.payoff }
    }

    fn resample(&self, state: &mut Standoff, player: usize, random: &mut Stream) {
        self.battle.resample(&mut state.fight, player, random);
        for unit in self.thinkers(&state.fight).filter(|_| player == 0) {
            let moves = self.guards[usize::from(state.fight.units[unit].kind)].len();
            self.pick(&mut state.fight, unit, random.below(moves as u64) as usize);
        }
    }

    fn observe(&self, state: &Standoff, player: usize, key: &mut Key) {
        self.battle.observe(&self.as_seen(state, player), player, key);
        self.thinkers(&state.fight).for_each(|unit| key.add(state.fight.units[unit].history & 0xff));
        key.add(state.undecided.into());
    }

    fn describe(&self, state: &Standoff, player: usize) -> String {
        let fight = &self.as_seen(state, player);
        let (view, side) = (View { battle: &self.battle, state: fight }, &fight.side);
        if player == 1 {
            return format!(
                "turn {}; {}; discards: {}",
                fight.turns,
                view.describe_units(),
                view.describe_pile(side, &side.discard)
            );
        }
        let last = |unit: usize| {
            Some(self.move_name(fight, unit, usize::from((fight.units[unit].history as u8).checked_sub(1)?)))
        };
        view.describe(0)
            + &self.thinkers(fight).filter_map(last).map(|name| format!("; it used {name}")).collect::<String>()
    }

    fn action_name(&self, state: &Standoff, action: Action) -> String {
        let picked = each_unit(state.undecided).next().map(|unit| self.move_name(&state.fight, unit, action as usize));
        picked.unwrap_or_else(|| self.battle.action_name(&state.fight, action))
    }
}
