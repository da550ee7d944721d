//! What a player sees of a game, in words. Saved strategies name their decisions by these, so they never change.

use crate::game::battle::pieces::{Card, DISCARD, DRAW, ENERGY, HAND, NO_MOVE, PLAY, RESOLVING, each_bit};
use crate::game::battle::rules::{Aim, Origin, Role};
use crate::game::battle::state::{Choice, Ending, Work};
use crate::game::battle::view::{Question, View};

impl View<'_> {
    fn card_name(self, card: Card) -> String {
        let counters =
            self.battle.names.counters.iter().enumerate().map(|(at, name)| (name, self.card_number(card, at)));
        let mut notes: Vec<_> =
            counters.filter(|(_, count)| *count != 0).map(|(name, count)| format!(" ({name} {count})")).collect();
        let costs =
            self.battle.card_numbers.cost.into_iter().flat_map(|at| [("costs", at), ("this turn costs", at + 1)]);
        let costs = costs.map(|(words, at)| (words, self.card_number(card, at) - 1)).filter(|(_, cost)| *cost >= 0);
        notes.extend(costs.map(|(words, cost)| format!(" ({words} {cost})")));
        format!("{}{}", self.battle.face(card).id, notes.concat())
    }

    fn unit_name(self, unit: usize) -> String {
        let body = &self.state.units[unit];
        let id = if body.card.is_card() {
            &self.battle.face(body.card).id
        } else {
            &self.battle.kinds[usize::from(body.kind)].id
        };
        if self.battle.is_versus() && !body.card.is_card() {
            return self.who(unit);
        }
        if self.state.units.len() > 2 && unit > 0 { format!("{id} [{}]", unit - 1) } else { id.to_string() }
    }

    fn move_name(self, unit: usize, index: usize) -> String {
        self.battle.kinds[usize::from(self.state.units[unit].kind)].moves[index].id.to_string()
    }

    /// With no viewer, nothing is hidden.
    pub fn describe_units(self, viewer: Option<usize>) -> String {
        let units = self.state.left_to_right(self.state.now.living).map(|index| {
            let (unit, is_shown) = (&self.state.units[index], viewer.is_none_or(|player| !self.hides(index, player)));
            let mut facts = vec![format!("{} {} HP", self.unit_name(index), unit.hp)];
            facts.extend((unit.block > 0 && is_shown).then(|| format!("{} block", unit.block)));
            let numbers =
                self.battle.numbers.iter().enumerate().filter(|(at, kind)| *at != ENERGY && kind.role != Role::Text);
            let numbers = numbers.map(|(at, kind)| (self.number(index, at), &kind.id));
            facts.extend(numbers.filter(|(stacks, _)| *stacks != 0).map(|(stacks, id)| format!("{stacks} {id}")));
            if unit.intent != NO_MOVE && is_shown {
                facts.push(format!(
                    "shows {} for {}",
                    self.move_name(index, unit.intent.into()),
                    self.shown_damage(index).unwrap_or(0)
                ));
            }
            facts.join(", ")
        });
        units.collect::<Vec<_>>().join("; ")
    }

    pub fn describe_pile(self, pile: &[Card], is_stacked: bool) -> String {
        let name = |card: &Card| {
            self.card_name(*card)
                + &if is_stacked { format!(" ×{}", self.left_in_stack(*card)) } else { String::new() }
        };
        let mut names: Vec<String> = pile.iter().map(name).collect();
        names.sort();
        let counted = names.chunk_by(|a, b| a == b).map(|copies| {
            if copies.len() > 1 { format!("{} ×{}", copies[0], copies.len()) } else { copies[0].clone() }
        });
        if pile.is_empty() { "empty".into() } else { counted.collect::<Vec<_>>().join(", ") }
    }

    pub fn describe(self, player: usize) -> String {
        let (battle, now, units) = (self.battle, &self.state.now, self.describe_units(Some(player)));
        let own = |seat: &usize| battle.player_of(*seat) == player;
        let Some(seat) = [now.deciding].into_iter().chain(0..battle.seats.len()).find(own) else {
            return format!(
                "turn {}; {units}; discards: {}",
                now.turns,
                self.describe_pile(self.zone(DISCARD, 0), false)
            );
        };
        let (hand, deck) = (self.describe_pile(self.zone(HAND, seat), false), self.zone(DRAW, seat));
        let to_draw =
            if battle.zones[DRAW].is_shared { deck.len().to_string() } else { self.describe_pile(deck, false) };
        let mut text = format!(
            "turn {}, {} energy; {units}; hand: {hand}; to draw: {to_draw}",
            now.turns,
            self.number(seat, ENERGY)
        );
        let known = &deck[self.state.piles.unknown(battle.pile(DRAW, seat)).end..];
        if !known.is_empty() && (seat == 0 || !battle.zones[DRAW].is_shared) {
            text += &format!(
                "; on top: {}",
                known.iter().rev().map(|card| self.card_name(*card)).collect::<Vec<_>>().join(", ")
            );
        }
        for (zone, rules) in battle.zones.iter().enumerate().skip(RESOLVING + 1).filter(|(_, rules)| rules.hp.is_none())
        {
            let (pile, cards) = (battle.pile(zone, seat), self.zone(zone, seat));
            let is_seen = cards.iter().all(|card| battle.sees(player, pile, *card));
            text += &format!(
                "; {}: {}",
                rules.id,
                if is_seen { self.describe_pile(cards, rules.is_stacked) } else { cards.len().to_string() }
            );
        }
        if battle.is_run() {
            text = format!("floor {}, {text}", now.run.floor);
        }
        let offered = (0..).map_while(|slot| self.offered(slot)).filter(|_| self.to_act() == Some(player));
        text.extend(offered.map(|offered| format!("; {} for {}", battle.offered_name(offered).0, offered.price)));
        for unit in each_bit(now.living).filter(|unit| self.is_secretive(*unit)) {
            let last = (self.state.units[unit].history as u8).checked_sub(1);
            text.extend(last.map(|last| format!("; it used {}", self.move_name(unit, last.into()))));
        }
        text
    }

    pub fn choice_name(self, choice: Choice, with_slot: bool) -> String {
        let (question, subject) = (self.question(), self.subject_of(choice));
        let Choice::Take { ability, slot, target } = choice else {
            return if matches!(question, Question::Act(_)) { "end turn" } else { "no more" }.into();
        };
        let thing = subject.map(|found| match found.card.is_unit() {
            true => self.unit_name(found.card.unit.into()),
            false => {
                self.card_name(found.card) + &if with_slot { format!(" in slot {}", found.slot) } else { String::new() }
            }
        });
        match (question, self.state.tasks.last().map(|task| task.work)) {
            (Question::Move(unit), _) => self.move_name(unit, slot),
            _ if let Some(offered) = self.offered(slot) => self.battle.offered_name(offered).0.into(),
            (_, Some(Work::Choose(op))) => self.battle.names.options[self.battle.branches(op)[slot].option].clone(),
            (Question::Pick { .. }, _) => thing.unwrap_or_default(),
            (Question::Act(_), _) => {
                let used = &self.battle.abilities[ability];
                let aim =
                    used.body.as_ref().map(|(_, aim)| aim).or(subject.map(|found| &self.battle.face(found.card).aim));
                let is_aimed = match aim {
                    Some(Aim::AnyFoe) => self.state.units.len() > 2,
                    Some(Aim::Selected { .. }) => true,
                    _ => false,
                };
                let user = (used.from == Origin::Units).then(|| self.unit_name(slot));
                let aim =
                    (is_aimed && target < self.state.units.len()).then(|| format!("at {}", self.unit_name(target)));
                [user, (ability != PLAY).then(|| used.id.to_string()), thing, aim]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" ")
            }
        }
    }
}

impl View<'_> {
    /// How a finished game went for a player, in the figures that this game has: in English, and in Chinese.
    pub fn summary(self, player: usize) -> crate::source::Result<[String; 2]> {
        let (crate::game::Finals { turns, played, dealt, hp }, frame) =
            (self.finals(player), &self.frame_of_player(player));
        let mut parts = vec![[format!("{played} cards played"), format!("出牌 {played} 张")]];
        if self.battle.names.spec.player.hp.is_some() || !self.battle.is_versus() {
            parts.push([format!("{dealt} damage dealt, {hp} HP left"), format!("造成 {dealt} 点伤害，剩余生命 {hp}")]);
        }
        if self.battle.is_run() {
            let (floor, floors) = (self.state.now.run.floor, self.battle.floors());
            parts.push([format!("floor {floor} of {floors}"), format!("第 {floor} 层（共 {floors} 层）")]);
        }
        if let Some(score) = self.battle.settings.score.first().map(|score| score.number(self, frame)).transpose()? {
            parts.push([format!("score {score}"), format!("得分 {score}")]);
        }
        if let (Some(Ending::Winners(teams)), true) = (self.state.now.ending, self.battle.is_versus()) {
            let winners = (0..self.battle.seats.len()).filter(|seat| teams >> self.battle.seats[*seat].team & 1 == 1);
            let names = Vec::from_iter(winners.map(|seat| self.who(seat)));
            parts.extend(
                (!names.is_empty())
                    .then(|| [format!("won by {}", names.join(" and ")), format!("胜者：{}", names.join("、"))]),
            );
        }
        parts.extend(
            self.battle
                .has_thinkers()
                .then(|| ["payoff", "收益"].map(|word| format!("{word} {}", self.payoff(player)))),
        );
        let outcome = self.outcome(player).unwrap_or(crate::game::Outcome::Timeout);
        let [english, chinese] = [(0, ", "), (1, "，")]
            .map(|(side, comma)| Vec::from_iter(parts.iter().map(|part| &*part[side])).join(comma));
        Ok([
            format!("{} after {turns} turns: {english}", outcome.name()),
            format!("{turns} 回合后{}：{chinese}", outcome.chinese_name()),
        ])
    }
}
