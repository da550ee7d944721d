//! How a game stands for a player, by measures that need no skill.

use super::View;
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{ENEMY_TEAM, RESOLVING, each_bit};
use crate::game::battle::rules::Role;
use crate::game::battle::state::{Frame, Outset};
use crate::game::hash;
use crate::source::Result;

impl View<'_> {
    fn leaders_of(self, player: usize) -> [u32; 2] {
        let now = &self.state.now;
        let own = now.members[self.team_of_player(player)];
        [own & now.leaders, !own & now.leaders]
    }

    /// The HP that a player's heroes have, and the most that they can have.
    #[inline]
    pub fn health(self, player: usize) -> (i64, i64) {
        let heroes = each_bit(self.leaders_of(player)[0]).map(|unit| &self.state.units[unit]);
        heroes.fold((0, 0), |(hp, max_hp), hero| (hp + hero.hp, max_hp + hero.max_hp))
    }

    /// The share of the foes' HP that is still to be taken, of all an encounter's fights.
    #[inline]
    pub fn foes_left(self, player: usize) -> f32 {
        let (mut left, mut lost) = (0, 0);
        for index in each_bit(self.leaders_of(player)[1]) {
            let unit = &self.state.units[index];
            (left, lost) = (left + if self.state.is_alive(index) { unit.hp } else { 0 }, lost + unit.max_hp - unit.hp);
        }
        self.of_all_fights(left as f32 / (left + lost).max(1) as f32)
    }

    /// The share of an encounter that is still to be won, from that of the fight at hand.
    #[inline]
    pub fn of_all_fights(self, left: f32) -> f32 {
        let fights = if self.battle.is_run() { 1 } else { self.battle.fights_in_a_row.max(1) };
        (fights.saturating_sub(self.state.now.fight + 1) as f32 + left) / fights as f32
    }

    /// That of the living.
    #[inline]
    pub fn enemies_hp(self) -> i64 {
        let now = &self.state.now;
        let enemies = each_bit(now.living & now.leaders & now.members[ENEMY_TEAM]);
        enemies.fold(0, |hp, enemy| hp.saturating_add(self.state.units[enemy].hp))
    }

    /// The HP that enemies have lost since a fight began, in shares of what they began it with.
    #[inline]
    pub fn toll_since(self, outset: Outset) -> f32 {
        (self.state.hp_lost[ENEMY_TEAM] - outset.dealt) as f32 / outset.enemies_hp.max(1) as f32
    }

    /// The latest fight's index among the game's lineups.
    #[inline]
    pub fn lineup(self) -> usize {
        if self.battle.is_run() { self.state.now.run.lineup as usize } else { self.state.now.fight }
    }

    /// Whether a glance at the piles shows that `rules.lost_if` holds for nobody.
    #[inline(always)]
    pub fn are_all_stocked(self) -> bool {
        let has_cards = |piles: &Vec<usize>| piles.iter().any(|pile| self.state.piles.len(*pile) > 0);
        self.battle.settings.lost_if_empty.iter().all(has_cards)
    }

    /// The first seat, from one on, that `rules.lost_if` puts out.
    pub fn next_loser(self, lost_if: &Code, mut seat: usize) -> Result<Option<usize>> {
        let (battle, state) = (self.battle, self.state);
        while seat < battle.seats.len() {
            let is_idle = state.is_alive(seat) && state.piles.len(battle.pile(RESOLVING, seat)) == 0;
            let is_fighting = state.now.ending.is_none() && !state.now.run.is_between_fights;
            if is_idle && is_fighting && lost_if.holds(self, &Frame::of(seat, state.first_foe(seat), seat))? {
                return Ok(Some(seat));
            }
            seat += 1;
        }
        Ok(None)
    }

    /// The share of a run's floors that lie ahead.
    pub fn floors_left(self) -> f32 {
        1.0 - f32::from(self.state.now.run.floor) / self.battle.floors().max(1) as f32
    }

    /// The cards that would outlast this fight and are not the deck's, such as potions.
    pub fn keepsakes(self) -> usize {
        self.battle.keepsake_piles().map(|pile| self.state.piles.len(pile)).sum()
    }

    /// It changes with what a fight can give or take besides HP and keepsakes: the deck's size, maximum HP and kept resources.
    pub fn estate(self) -> u64 {
        let (battle, seats) = (self.battle, 0..self.battle.seats.len());
        let kept = battle.numbers.iter().enumerate().filter(|(_, kind)| kind.is_kept && kind.role == Role::Resource);
        let resources = kept.flat_map(|(at, _)| seats.clone().map(move |seat| self.number(seat, at)));
        let decks = seats.clone().map(|seat| battle.deck.map_or(0, |deck| self.zone(deck, seat).len() as i64));
        resources.chain(decks).fold(self.health(0).1 as u64, |all, number| hash(all, number as u64))
    }

    /// How far a player's score is above the best of any other team. There is none in a game without scores.
    pub fn lead(self, player: usize) -> Result<Option<i64>> {
        let Some(score) = self.battle.settings.score.first() else { return Ok(None) };
        let (team, mut best) = (self.team_of_player(player), [None; 2]);
        for (index, seat) in self.battle.seats.iter().enumerate() {
            let best = &mut best[usize::from(seat.team != team)];
            *best = Some(score.whole(self, &self.frame_of(index))?).max(*best);
        }
        Ok(Some(best[0].unwrap_or(0).saturating_sub(best[1].unwrap_or(0))))
    }

    /// The same for every moment of one seat's turn.
    #[inline]
    pub fn turn_id(self) -> (i64, usize, i64) {
        let now = &self.state.now;
        (now.turns, now.active, self.state.seats[now.active].turns)
    }
}
