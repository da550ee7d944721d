//! What is settled once an action is over, and how fights end.

use super::{Flow, Happening, Play};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{ENEMY_TEAM, Hook, RESOLVING, bit, each_bit};
use crate::game::battle::rules::Op;
use crate::game::battle::spec::{BothDie, Event, Verdict};
use crate::game::battle::state::{Ending, Frame, Task, Work};

impl Play<'_> {
    /// Whether a glance shows that there is nothing to settle.
    #[inline(always)]
    pub(super) fn is_settled(&self) -> bool {
        let is_quiet = self.state.now.doomed == 0 && self.state.later.is_empty() && self.battle.boosts.is_empty();
        is_quiet && (self.battle.settings.lost_if.is_none() || self.view().are_all_stocked())
    }

    /// Modifiers are counted, the dying die one at a time, and then comes what was put off until `later`.
    /// Says whether to do it again would change nothing.
    #[inline(always)]
    pub(super) fn settle(&mut self) -> Flow<bool> {
        if self.is_settled() { Ok(true) } else { self.settle_in_full() }
    }

    #[inline(never)]
    fn settle_in_full(&mut self) -> Flow<bool> {
        loop {
            let has_changed = !self.battle.boosts.is_empty() && self.refresh_boosts()?;
            let flow = if self.state.now.doomed != 0 && self.rehearsal.is_none() {
                let unit = self.state.leftmost(self.state.now.doomed);
                self.state.now.doomed &= !bit(unit);
                self.die(&self.view().frame_of(self.state.units[unit].attacker.into()).at(unit))
            } else if !self.state.later.is_empty() {
                let (op, frame) = &mut self.state.later.remove(0);
                let Op::Later(program) = &self.battle.ops[*op as usize] else {
                    unreachable!("it is the op that put it off")
                };
                self.call_nested(program, frame)
            } else {
                return Ok(self.are_all_still_in()? && !has_changed);
            };
            self.or_later(flow, || (Work::Settle, Frame::of(0, 0, 0)))?;
        }
    }

    #[inline(always)]
    fn are_all_still_in(&mut self) -> Flow<bool> {
        let Some(condition) = self.battle.settings.lost_if.as_ref().filter(|_| !self.view().are_all_stocked()) else {
            return Ok(true);
        };
        let Some(first) = self.view().next_loser(condition, 0)? else { return Ok(true) };
        self.put_out(first, condition).map(|()| false)
    }

    #[cold]
    fn put_out(&mut self, seat: usize, condition: &Code) -> Flow {
        self.fall(seat);
        self.see(Happening::Out(seat));
        self.count_the_fallen(seat)?;
        self.view().next_loser(condition, seat + 1)?.map_or(Ok(()), |next| self.put_out(next, condition))
    }

    /// A unit has left. Its team is out if it has no hero or enemy left, and the fight is over once one team is in.
    pub(super) fn count_the_fallen(&mut self, unit: usize) -> Flow {
        let team = self.state.team_of(unit);
        if !self.is_wiped_out(team) || self.state.now.leaders & bit(unit) == 0 {
            return Ok(());
        }
        if self.state.now.is_mid_card {
            self.state.now.first_to_fall.get_or_insert(team as u8);
            return Ok(());
        }
        self.knock_out(1 << team)
    }

    fn is_wiped_out(&self, team: usize) -> bool {
        let now = &self.state.now;
        now.members[team] & now.leaders & now.living == 0
    }

    /// The teams that a card has wiped out are out once it is over, unless it has brought them back.
    #[inline(always)]
    pub(super) fn finish_card(&mut self) -> Flow {
        if self.state.now.first_to_fall.is_some() && !self.state.later.is_empty() {
            let flow = self.settle().map(drop);
            self.or_later(flow, || (Work::FinishCard, Frame::of(0, 0, 0)))?;
        }
        self.knock_out_the_fallen()
    }

    #[inline(always)]
    pub(super) fn knock_out_the_fallen(&mut self) -> Flow {
        self.state.now.is_mid_card = false;
        let Some(first) = self.state.now.first_to_fall.take() else { return Ok(()) };
        for team in [usize::from(first)].into_iter().chain(each_bit(self.battle.teams.into())) {
            if self.state.now.fallen >> team & 1 == 0 && self.is_wiped_out(team) {
                self.knock_out(1 << team)?;
            }
        }
        Ok(())
    }

    fn knock_out(&mut self, teams: u8) -> Flow {
        let now = &mut self.state.now;
        let still_in = self.battle.teams & !now.fallen;
        now.fallen |= teams;
        let standing = still_in & !teams;
        if standing.count_ones() > 1 {
            return Ok(());
        }
        let winners = now.members.get(standing.trailing_zeros() as usize).map_or(0, |team| team & now.leaders);
        let both_die = winners != 0 && each_bit(winners).all(|unit| self.state.units[unit].hp == 0);
        Err(self.finish(Ending::Winners(match self.battle.settings.both_die {
            BothDie::Tie if both_die => still_in,
            BothDie::PlayerLoses if both_die && still_in & 1 == 1 => still_in & !1,
            BothDie::PlayerWins if both_die && still_in & 1 == 1 => 1,
            _ => standing,
        })))
    }

    pub(super) fn end(&mut self, verdict: Verdict, frame: &Frame) -> Flow {
        let (team, still_in) = (self.state.team_of(frame.me()), self.battle.teams & !self.state.now.fallen);
        let winners = match verdict {
            Verdict::Won => 1 << team,
            Verdict::Tie => still_in,
            Verdict::Score => self.best_scorers()?,
            Verdict::Lost => {
                self.state.now.living &= !self.state.now.members[team];
                return self.knock_out(1 << team);
            }
        };
        Err(self.finish(Ending::Winners(winners)))
    }

    /// A bit for each team that has a seat in first place.
    fn best_scorers(&self) -> Flow<u8> {
        let (view, mut leading) = (self.view(), (bit(self.battle.seats.len()) - 1) & self.state.now.living);
        for score in &self.battle.settings.score {
            let mut best = (i64::MIN, 0);
            for seat in each_bit(leading) {
                let value = score.whole(view, &view.frame_of(seat))?;
                best = if value == best.0 { (value, best.1 | bit(seat)) } else { best.max((value, bit(seat))) };
            }
            leading = best.1;
        }
        Ok(each_bit(leading).fold(0, |teams, seat| teams | 1 << self.battle.seats[seat].team))
    }

    /// Drops all that was under way when a fight ended.
    pub(super) fn abandon_fight(&mut self) {
        let state = &mut *self.state;
        let marks = state.now.run.marks;
        let was_closing = state.tasks.get(marks.tasks as usize).is_some_and(|task| task.work == Work::NextFight);
        state.tasks.truncate(marks.tasks as usize);
        state.locals.truncate(marks.locals as usize);
        state.candidates.truncate(marks.candidates as usize);
        state.offers.truncate(marks.offers as usize);
        state.later.clear();
        (state.now.is_mid_card, state.now.first_to_fall) = (false, None);
        (state.now.offered, state.now.undecided, state.now.doomed, state.now.unmoved) = (0, 0, 0, 0);
        state.now.unpicked = 0;
        for seat in 0..self.battle.seats.len() {
            while let Some(&card) = self.view().zone(RESOLVING, seat).last() {
                self.stow(&Frame { card, ..Frame::of(seat, seat, seat) });
            }
        }
        if self.rehearsal.is_none() {
            let work = if was_closing { Work::NextFight } else { Work::CloseFight };
            self.state.tasks.push(Task { work, frame: Frame::of(0, 0, 0) });
        }
    }

    fn has_beaten_enemies(&self) -> bool {
        self.state.now.ending == Some(Ending::Winners(1)) && !self.battle.is_versus()
    }

    pub(super) fn close_fight(&mut self) -> Flow {
        let (hook, frame) = (Hook::on(Event::FightEnd), Frame::of(0, 0, 0));
        if !self.has_beaten_enemies() || !self.state.listens_for(hook.bit()) {
            return self.next_fight();
        }
        // These wait from the start, so that a trigger that ends the fight anew does not close it twice.
        self.state.tasks.push(Task { work: Work::NextFight, frame });
        self.state.tasks.push(Task { work: Work::Settle, frame });
        self.state.tasks.push(Task { work: Work::Fire(hook), frame });
        Ok(())
    }

    pub(super) fn next_fight(&mut self) -> Flow {
        match (self.has_beaten_enemies(), self.battle.is_run()) {
            (true, true) if !self.state.now.run.is_between_fights => return self.leave_fight(),
            (true, false) if self.state.now.fight + 1 < self.battle.fights_in_a_row => return self.start_next_fight(),
            _ => self.state.tasks.clear(),
        }
        let Some(payoff) = &self.battle.settings.payoff else { return Ok(()) };
        for player in 0..self.battle.seated_players() {
            let worth = payoff.number(self.view(), &self.view().frame_of_player(player))?;
            self.state.payoffs[player] = worth.to_f64().unwrap_or(0.0);
        }
        if self.battle.has_thinkers {
            // Against enemies who think, whoever gains has won.
            let gain = self.state.payoffs[0];
            self.state.payoffs[1] = -gain;
            self.state.now.ending = Some(match self.state.now.ending {
                Some(Ending::Endless) => Ending::Endless,
                _ if gain == 0.0 => Ending::Timeout,
                _ => Ending::Winners(if gain > 0.0 { 1 } else { 1 << ENEMY_TEAM }),
            });
        }
        Ok(())
    }
}
