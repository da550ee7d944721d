//! Cards that only pay, which are played with no thought. In most markets they would be most of the decisions.

use crate::game::battle::{Battle, Choice, Profile, Stock, View};
use crate::source::Result;

/// By kind of card. It is empty where money is worth a thought: outside a market, where a hand is kept, or where a rule answers a play.
#[derive(Default)]
pub struct Money(Vec<bool>);

impl Money {
    pub fn of(battle: &Battle, stock: &Stock) -> Money {
        if stock.is_empty() || battle.is_run() || !battle.discards_hands() {
            return Money::default();
        }
        let score = battle.read_by_score();
        let is_read =
            |id: &String| score.contains(id) || battle.profiles().any(|(_, profile)| profile.reads.contains(id));
        let is_harmless = |(id, amount): (&String, &Option<i64>)| {
            let number = battle.resource_index(id).filter(|_| *amount >= Some(0));
            number.is_some_and(|number| battle.is_spent(number) || !is_read(id))
        };
        let only_pays = |profile: &Profile| {
            let bare = Profile { labels: profile.labels.clone(), writes: profile.writes.clone(), ..Profile::default() };
            *profile == bare && !profile.writes.is_empty() && profile.writes.iter().all(is_harmless)
        };
        let is_money =
            |kind: usize| battle.comes_round(kind) && battle.profile(&battle.cards[kind].id).is_some_and(only_pays);
        Money((0..battle.cards.len()).map(is_money).collect())
    }

    /// A play of money, if there is nothing else to do but to buy or to pass. Any other card may have a use for it in the hand.
    pub fn obvious(&self, view: View, stock: &Stock, choices: &[Choice]) -> Result<Option<Choice>> {
        if self.0.is_empty() || view.state.now.offered == 0 || view.state.heeds_plays() {
            return Ok(None);
        }
        let is_money = |choice: Choice| view.played_freely(choice).is_some_and(|kind| self.0[usize::from(kind)]);
        let mut plays = choices.iter().copied().filter(|it| *it != Choice::Pass && stock.gained(view, *it).is_none());
        match plays.next().filter(|first| is_money(*first) && plays.all(is_money)) {
            Some(first) => Ok((view.outlay(first)? == 0).then_some(first)),
            None => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::battle::{Cast, Options};
    use crate::source::{File, parse_toml};

    fn money_under(rule: &str) -> Vec<String> {
        let text = format!(
            "format = 2\nkind = 'battle'\nrules = {{ seats = 2, score = '-shame', {rule} }}\nplayer.deck.coin = 5
            numbers = {{ coins.each_turn = 0, shame = {{}}, unread = {{}} }}
            zones.market = {{ shared = true, stacked = true, cards = {{ gem = 1, bribe = 1, loan = 1, note = 1, map = 1 }} }}
            abilities.buy = {{ from = 'market', pay.coins = 2, do.move = {{ from = 'this', to = 'discard' }} }}
            [cards]\ncoin.gain.coins = 1\ngem.gain = {{ coins = 2, unread = 1 }}\nbribe.gain = {{ coins = 3, shame = 1 }}
            loan = {{ gain.coins = 4, exhaust = true }}\nnote.gain.coins = 'size(hand)'\nmap = {{ gain.coins = 1, draw = 1 }}"
        );
        let spec = parse_toml(&File::new("game.spec.toml", text)).unwrap();
        let battle = Battle::compile(&spec, Cast::Encounter(&Default::default()), Options::default()).unwrap();
        let cards = battle.cards.iter().zip(Money::of(&battle, &Stock::of(&battle)).0);
        cards.filter(|(_, is_money)| *is_money).map(|(card, _)| card.id.to_string()).collect()
    }

    #[test]
    fn only_a_card_that_cannot_be_worth_holding_back_is_money() {
        assert_eq!(money_under("unplayed = 'discard'"), ["coin", "gem"]);
        assert!(money_under("unplayed = 'keep'").is_empty());
    }
}
