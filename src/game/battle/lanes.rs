//! Sixteen seeds of a simple battle at once, in vector registers and with no branch on any one fight.
//!
//! Where cards never return to the draw pile, a card's place in the shuffled deck fixes its place in the hand.
//! A hand is then a mask over the deck, and a play is a maximum over it.

use wide::i16x16 as Lanes;

use crate::expr::Binary;
use crate::game::battle::formula::{Code, Expr, Stat, Test, Variable, Who};
use crate::game::battle::pieces::{DRAW, ENERGY, HAND, Piles};
use crate::game::battle::rules::{Aim, Amount, Battle, CardKind, Order, Plain};
use crate::game::{Finals, Outcome};

pub const LANES: usize = 16;
/// A score holds a rank above a place in the deck.
const PLACES: usize = 64;
/// No number of a fight grows past this, which leaves formulas room to add a few in 16 bits.
const MAX_NUMBER: i64 = 4000;
const MAX_RULES: usize = 16;

/// A rule whose preference depends only on the kind of card and on its slot.
pub struct LaneRule {
    /// By kind, from 1, where 0 is a card that it never takes.
    pub ranks: Vec<i64>,
    pub prefers_right: bool,
    pub gates: Vec<Code>,
    pub ends_turn: bool,
}

/// A battle and a policy that fit the lanes.
pub struct LaneFight {
    rules: Vec<LaneRule>,
    /// By kind: cost, damage and block.
    cards: Vec<[i16; 3]>,
    /// The enemy's damage and block, turn by turn and round again.
    moves: Vec<[i16; 2]>,
    /// The player's HP and block, and the enemy's.
    start: [i16; 4],
}

/// What formulas read.
#[derive(Clone, Copy, Default)]
struct Variables {
    turn: i64,
    hp: Lanes,
    block: Lanes,
    enemy_hp: Lanes,
    enemy_block: Lanes,
    energy: Lanes,
    in_hand: Lanes,
    incoming: Lanes,
}

impl Variables {
    fn read(&self, leaf: &Expr) -> Option<Lanes> {
        Some(match leaf {
            Expr::Hp(Who::Player | Who::Me) => self.hp,
            Expr::Read(Variable::Unit(Who::Player | Who::Me, Stat::Block)) => self.block,
            Expr::Read(Variable::Unit(Who::FirstEnemy, Stat::Hp)) => self.enemy_hp,
            Expr::Read(Variable::Unit(Who::FirstEnemy, Stat::Block)) => self.enemy_block,
            Expr::Read(Variable::Incoming) => self.incoming,
            Expr::Number(Who::Player | Who::Me, ENERGY) => self.energy,
            Expr::ZoneSize(HAND) => self.in_hand,
            _ => return None,
        })
    }

    fn value(&self, code: &Code) -> Option<Lanes> {
        self.evaluate(&code.expr).map(|(value, _)| value)
    }

    /// A value in every lane, and a bound on its size. There is none if it needs more than lanes have, or more than 16 bits.
    fn evaluate(&self, expr: &Expr) -> Option<(Lanes, i64)> {
        let truth = |mask: Lanes| (mask & Lanes::ONE, 1);
        let (value, bound) = match expr {
            Expr::Constant(_) | Expr::Read(Variable::Turn) | Expr::Binary(Binary::Modulo | Binary::FloorDivide, _) => {
                let value = i16::try_from(expr.on_turn(self.turn)?).ok()?;
                (Lanes::splat(value), i64::from(value).abs())
            }
            Expr::All(tests) => truth(tests.iter().try_fold(!Lanes::ZERO, |all, test| Some(all & self.passes(test)?))?),
            Expr::Either(args) => {
                truth(!(self.evaluate(&args[0])?.0 | self.evaluate(&args[1])?.0).simd_eq(Lanes::ZERO))
            }
            Expr::If(args) => {
                let [(holds, _), (then, then_bound), (otherwise, bound)] =
                    [self.evaluate(&args[0])?, self.evaluate(&args[1])?, self.evaluate(&args[2])?];
                (then ^ (then ^ otherwise) & holds.simd_eq(Lanes::ZERO), bound.max(then_bound))
            }
            Expr::Binary(operator, args) => {
                let [(a, a_bound), (b, b_bound)] = [self.evaluate(&args[0])?, self.evaluate(&args[1])?];
                match operator {
                    Binary::Add => (a + b, a_bound + b_bound),
                    Binary::Subtract => (a - b, a_bound + b_bound),
                    Binary::Multiply => (a * b, a_bound * b_bound),
                    Binary::Min => (a.min(b), a_bound.max(b_bound)),
                    Binary::Max => (a.max(b), a_bound.max(b_bound)),
                    Binary::Equal => truth(a.simd_eq(b)),
                    Binary::NotEqual => truth(!a.simd_eq(b)),
                    Binary::Less => truth(b.simd_gt(a)),
                    Binary::AtMost => truth(!a.simd_gt(b)),
                    Binary::Greater => truth(a.simd_gt(b)),
                    Binary::AtLeast => truth(!b.simd_gt(a)),
                    _ => return None,
                }
            }
            leaf => (self.read(leaf)?, MAX_NUMBER),
        };
        (bound < i16::MAX.into()).then_some((value, bound))
    }

    fn passes(&self, test: &Test) -> Option<Lanes> {
        let end = |end: i64| Lanes::splat(end.clamp(i16::MIN.into(), i16::MAX.into()) as i16);
        let (value, _) = self.evaluate(&test.of)?;
        let is_outside = end(test.least).simd_gt(value) | value.simd_gt(end(test.most));
        Some(if test.is_negated { is_outside } else { !is_outside })
    }
}

/// By place from the top of the deck, each lane's kind of card.
pub struct Deal(pub Vec<[i16; LANES]>);

impl Deal {
    pub fn set(&mut self, lane: usize, battle: &Battle, piles: &Piles) {
        let pile = piles.get(battle.pile(DRAW, 0));
        self.0.resize(pile.len(), [0; LANES]);
        self.0.iter_mut().zip(pile.iter().rev()).for_each(|(kinds, card)| kinds[lane] = card.kind as i16);
    }
}

/// One place in the deck.
#[derive(Clone, Copy, Default)]
struct Place {
    is_held: Lanes,
    was_discarded: Lanes,
    cost: Lanes,
    damage: Lanes,
    block: Lanes,
}

/// It is reused from batch to batch.
#[derive(Default)]
pub struct Scratch {
    places: Vec<Place>,
    /// By rule and place.
    scores: Vec<Lanes>,
}

fn small(number: i64) -> Option<i16> {
    (number <= MAX_NUMBER).then_some(number.max(0) as i16)
}

fn fixed(amount: &Amount) -> Option<i16> {
    amount.fixed().and_then(small)
}

fn per_turn(amount: &Amount, variables: &Variables) -> Option<Lanes> {
    let lanes = if let Amount::Computed(code) = amount { variables.value(code)? } else { Lanes::splat(fixed(amount)?) };
    Some(lanes.max(Lanes::ZERO))
}

impl LaneFight {
    pub fn new(battle: &Battle, rules: Vec<LaneRule>) -> Option<LaneFight> {
        let (spec, settings, traits) = (&battle.names.spec, &battle.settings, &battle.traits);
        let is_simple = traits.is_only_cards
            && traits.plays_from_hand
            && !(traits.shuns_shortcuts
                || traits.settles
                || traits.has_innate
                || traits.sorts_hand
                || battle.has_thinkers)
            && battle.numbers.len() == 1
            && battle.wakes.hooks.iter().all(|hooks| *hooks == 0)
            && spec.phases.is_empty()
            && battle.start.is_none()
            && settings.initiative.is_none()
            && settings.payoff.is_none()
            && battle.zones[DRAW].refill.is_none()
            && settings.turn_limit <= PLACES as i64;
        let ([lineup], true) = (&battle.fights[..], is_simple) else { return None };
        let [[enemy]] = lineup.options.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] else { return None };
        let (hero, enemy) = (&battle.kinds[battle.seats[0].kind], &battle.kinds[*enemy]);
        let effects = |plain: Plain| {
            Some([small(plain.damage.unwrap_or(0))?, small(plain.block.unwrap_or(0))?])
                .filter(|_| plain.status.is_none())
        };
        let order = match &enemy.next[..] {
            [] => &[0][..],
            [rule] if rule.condition.is_none() && rule.mask == 0 && !matches!(rule.order, Order::Weighted(_)) => {
                &rule.moves
            }
            _ => return None,
        };
        let card = |kind: &CardKind| {
            let [damage, block] = effects(kind.program.plain.filter(|_| !matches!(kind.aim, Aim::Selected { .. }))?)?;
            let cost = if kind.unplayable { i16::MAX } else { small(kind.price?)? };
            Some([cost, damage, block])
        };
        let fight = LaneFight {
            cards: battle.cards.iter().map(card).collect::<Option<_>>()?,
            moves: order
                .iter()
                .map(|index| effects(enemy.moves.get(usize::from(*index))?.program.plain?))
                .collect::<Option<_>>()?,
            start: [fixed(&hero.hp)?.max(1), fixed(&hero.block)?, fixed(&enemy.hp)?.max(1), fixed(&enemy.block)?],
            rules,
        };
        let deck = battle.unshuffled.get(battle.pile(DRAW, 0));
        let most_block = deck.iter().map(|card| i64::from(fight.cards[usize::from(card.kind)][2])).sum::<i64>()
            + i64::from(fight.start[1]);
        let runs_on = |turn: i64| {
            let variables = Variables { turn, ..Variables::default() };
            per_turn(&battle.settings.draw, &variables).is_some()
                && fight.rules.iter().flat_map(|rule| &rule.gates).all(|gate| variables.value(gate).is_some())
        };
        let fits = deck.len() < PLACES
            && fight.cards.len() < PLACES
            && fight.rules.len() <= MAX_RULES
            && most_block <= MAX_NUMBER;
        let is_fixed = battle.unshuffled.get(battle.pile(HAND, 0)).is_empty()
            && hero.numbers.is_empty()
            && enemy.one_of.is_empty()
            && enemy.numbers.is_empty()
            && hero.max_hp.iter().chain([&battle.settings.energy]).all(|amount| fixed(amount).is_some());
        (fits && is_fixed && (1..=battle.settings.turn_limit).all(runs_on)).then_some(fight)
    }

    fn lay_out(&self, deal: &Deal, Scratch { places, scores }: &mut Scratch) {
        let size = deal.0.len();
        places.clear();
        places.resize(size, Place::default());
        scores.clear();
        scores.resize(self.rules.len() * size, Lanes::ZERO);
        for (kind, &[cost, damage, block]) in self.cards.iter().enumerate() {
            let masks = deal.0.iter().map(|kinds| Lanes::from_array(*kinds).simd_eq(Lanes::splat(kind as i16)));
            for (place, is_here) in places.iter_mut().zip(masks.clone()) {
                place.cost |= is_here & Lanes::splat(cost);
                place.damage |= is_here & Lanes::splat(damage);
                place.block |= is_here & Lanes::splat(block);
            }
            for (index, rule) in self.rules.iter().enumerate().filter(|(_, rule)| rule.ranks[kind] > 0) {
                let rank = rule.ranks[kind] as i16 * PLACES as i16;
                let (first, step) = if rule.prefers_right { (rank, 1) } else { (rank + PLACES as i16 - 1, -1) };
                let mut next = Lanes::splat(first);
                for (score, is_here) in scores[index * size..].iter_mut().zip(masks.clone()) {
                    *score |= is_here & next;
                    next += Lanes::splat(step);
                }
            }
        }
    }

    /// Plays the lanes below `count`, and gives each one's outcome and final figures.
    /// `counts` takes the draws and plays of each kind of card, and then the uses of each rule.
    pub fn play(
        &self,
        battle: &Battle,
        deal: &Deal,
        count: usize,
        scratch: &mut Scratch,
        mut counts: Option<&mut [u64]>,
    ) -> [(Outcome, Finals); LANES] {
        self.lay_out(deal, scratch);
        let (Scratch { places, scores }, zero, size) = (scratch, Lanes::ZERO, deal.0.len());
        let [hp, block, enemy_hp, enemy_block] = self.start.map(Lanes::splat);
        let mut now = Variables { hp, block, enemy_hp, enemy_block, ..Variables::default() };
        // A mask is -1 where it holds, so subtracting one counts.
        let mut fighting = Lanes::from_array(std::array::from_fn(|lane| -i16::from(lane < count)));
        let (mut drawn, mut turns, mut played) = (zero, zero, zero);
        for (turn, &[attack, guard]) in (1..=battle.settings.turn_limit).zip(self.moves.iter().cycle()) {
            (now.turn, now.incoming, now.energy) =
                (turn, Lanes::splat(attack), per_turn(&battle.settings.energy, &now).unwrap_or(zero));
            turns -= fighting;
            let room = Lanes::splat(battle.zones[HAND].limit.min(PLACES) as i16) - now.in_hand;
            let due =
                per_turn(&battle.settings.draw, &now).unwrap_or(zero).min(room).min(Lanes::splat(size as i16) - drawn)
                    & fighting;
            let reach = (drawn + due).to_array().into_iter().max().unwrap_or(0) as usize;
            for (index, place) in (0..).zip(&mut places[..reach]) {
                place.is_held |= (drawn + due).simd_gt(Lanes::splat(index)) & !drawn.simd_gt(Lanes::splat(index));
            }
            (drawn, now.in_hand) = (drawn + due, now.in_hand + due);

            let mut deciding = fighting;
            while deciding.any() {
                let (mut undecided, mut chosen) = (deciding, Lanes::splat(-1));
                for (index, rule) in self.rules.iter().enumerate() {
                    let open = rule
                        .gates
                        .iter()
                        .fold(undecided, |open, gate| open & !now.value(gate).unwrap_or(zero).simd_eq(zero));
                    if !open.any() {
                        continue;
                    }
                    let offers = places[..reach].iter().zip(&scores[index * size..]);
                    let best = offers.fold(zero, |best, (place, score)| {
                        best.max(*score & place.is_held & !place.cost.simd_gt(now.energy))
                    });
                    let fires = open & best.simd_gt(zero);
                    undecided &= !fires;
                    if !rule.ends_turn {
                        let place = (if rule.prefers_right { best } else { !best }) & Lanes::splat(PLACES as i16 - 1);
                        chosen &= place | !fires;
                    }
                    if let Some(uses) = counts.as_mut().and_then(|counts| counts.get_mut(2 * self.cards.len() + index))
                    {
                        *uses += u64::from(fires.reduce_add().unsigned_abs());
                    }
                    if !undecided.any() {
                        break;
                    }
                }
                deciding = chosen.simd_gt(Lanes::splat(-1));
                if !deciding.any() {
                    break;
                }
                let mut damage = zero;
                for place in &mut places[..reach] {
                    let is_chosen = chosen.simd_eq(zero);
                    chosen -= Lanes::ONE;
                    place.is_held ^= is_chosen;
                    (now.energy, now.block, damage) = (
                        now.energy - (place.cost & is_chosen),
                        now.block + (place.block & is_chosen),
                        damage | place.damage & is_chosen,
                    );
                }
                (played, now.in_hand) = (played - deciding, now.in_hand + deciding);
                (now.enemy_hp, now.enemy_block) = (
                    (now.enemy_hp - (damage - now.enemy_block).max(zero)).max(zero),
                    (now.enemy_block - damage).max(zero),
                );
                fighting &= now.enemy_hp.simd_gt(zero);
                deciding &= fighting;
            }
            if !battle.settings.keep_hand {
                places.iter_mut().for_each(|place| place.was_discarded |= std::mem::take(&mut place.is_held));
                now.in_hand = zero;
            }
            now.hp = (now.hp - ((now.incoming - now.block).max(zero) & fighting)).max(zero);
            (now.block, now.enemy_block) = (zero, Lanes::splat(guard));
            fighting &= now.hp.simd_gt(zero);
            if !fighting.any() {
                break;
            }
        }

        let [drawn, turns, played, hp, left] = [drawn, turns, played, now.hp, now.enemy_hp].map(Lanes::to_array);
        if let Some(counts) = counts {
            for (index, (place, kinds)) in (0..).zip(places.iter().zip(&deal.0)) {
                let unplayed = (place.is_held | place.was_discarded).to_array();
                for ((&kind, drawn), is_unplayed) in kinds.iter().zip(drawn).zip(unplayed).take(count) {
                    counts[2 * kind as usize] += u64::from(index < drawn);
                    counts[2 * kind as usize + 1] += u64::from(index < drawn && is_unplayed == 0);
                }
            }
        }
        std::array::from_fn(|lane| {
            let outcome = [Outcome::Timeout, Outcome::Lost, Outcome::Won]
                [usize::from(hp[lane] == 0) + 2 * usize::from(left[lane] == 0)];
            let [turns, played, dealt, hp] =
                [turns[lane], played[lane], self.start[2] - left[lane], hp[lane]].map(i64::from);
            (outcome, Finals { turns, played, dealt, hp })
        })
    }
}
