use schemars::JsonSchema;
use serde::Deserialize;

use super::{MAX_ROUNDS, Poker, cards};
use crate::game::MAX_PLAYERS;
use crate::source::{Error, Format, Many, Node, Result};

const MAX_CHIPS: u32 = 1_000_000;
/// With any size of bet, each is an action.
const MAX_FREE_CHIPS: u32 = 20_000;

/// Poker, set by numbers. A list for each seat or round may stop short, and its last number then holds for the rest.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PokerSpec {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(rename = "kind")]
    _kind: String,
    /// The game's name.
    #[serde(rename = "name")]
    _name: Option<String>,
    /// From 2 to 6.
    players: usize,
    /// From 1 to 13, counted down from the ace.
    ranks: u32,
    /// From 1 to 4.
    suits: u32,
    /// Hidden cards for each player: 1 to 4.
    hole_cards: u32,
    /// For each of up to four betting rounds, the shared cards that come before it: `[0]` by default.
    board_cards: Option<Vec<u32>>,
    /// What every player puts in at the start.
    #[serde(default)]
    ante: u32,
    /// What the first seats put in besides. Seats that are not listed put in nothing.
    #[serde(default)]
    blinds: Vec<u32>,
    /// Each seat's chips. A limit game may do without.
    stack: Option<Many<u32>>,
    /// The size of a bet in each round. With none, the game is no-limit.
    limit: Option<Many<u32>>,
    /// The most bets and raises in each round: 4 by default in a limit game, and otherwise any number.
    max_raises: Option<Many<u32>>,
    /// In a no-limit game, the only raises besides all in, as shares of the pot after calling. By default any whole amount is legal.
    bets: Option<Vec<f64>>,
    /// The seat that opens each round, from 1. By default that is the one after the blinds, and later the first.
    first_to_act: Option<Many<usize>>,
}

fn spread<T: Copy, const N: usize>(list: &Option<Many<T>>) -> Option<[T; N]> {
    let last = *list.as_ref()?.last()?;
    Some(std::array::from_fn(|index| list.iter().flat_map(|list| list.get(index)).next().copied().unwrap_or(last)))
}

pub fn are_sizes(bets: &Option<Vec<f64>>) -> bool {
    bets.iter().flatten().all(|share| *share > 0.0)
}

impl Poker {
    pub fn compile(node: &Node) -> Result<Poker> {
        let spec: PokerSpec = node.read()?;
        let require = |holds: bool, key: &str, rule: &str| {
            let place = &node.get(key).unwrap_or(node).place;
            if holds { Ok(()) } else { Err(Error::at(place, format!("`{key}` is missing, or out of range"), rule)) }
        };
        let board_cards = spec.board_cards.unwrap_or(vec![0]);
        let chips = |list: &[u32]| list.iter().all(|chips| (1..=MAX_CHIPS).contains(chips));
        require((2..=MAX_PLAYERS).contains(&spec.players), "players", "the limit is 2 to 6")?;
        require((1..=13).contains(&spec.ranks), "ranks", "the limit is 1 to 13")?;
        require((1..=4).contains(&spec.suits), "suits", "the limit is 1 to 4")?;
        require((1..=4).contains(&spec.hole_cards), "hole_cards", "the limit is 1 to 4")?;
        require(
            (1..=MAX_ROUNDS).contains(&board_cards.len()) && board_cards.iter().all(|count| *count <= 5),
            "board_cards",
            "the limit is 4 rounds of up to 5 cards",
        )?;
        let needed = spec.players as u32 * spec.hole_cards + board_cards.iter().sum::<u32>();
        require(
            needed <= spec.ranks * spec.suits,
            "ranks",
            &format!("the deck has to hold the {needed} cards that are dealt"),
        )?;
        require(
            spec.blinds.len() <= spec.players && spec.blinds.iter().all(|blind| *blind <= MAX_CHIPS),
            "blinds",
            "give at most one for each seat, up to 1,000,000",
        )?;
        require(
            spec.ante <= MAX_CHIPS && spec.ante + spec.blinds.iter().sum::<u32>() > 0,
            "ante",
            "there has to be an ante or a blind, up to 1,000,000",
        )?;
        let (stacks, limit, max_raises) = (spread(&spec.stack), spread(&spec.limit), spread(&spec.max_raises));
        require(
            stacks.map_or(limit.is_some(), |stacks| chips(&stacks)),
            "stack",
            "a no-limit game needs one, from 1 to the limit of 1,000,000",
        )?;
        let is_free = limit.is_none() && spec.bets.is_none();
        require(
            !is_free || stacks.iter().flatten().all(|stack| *stack <= MAX_FREE_CHIPS),
            "stack",
            "with no `bets`, the limit is 20,000",
        )?;
        require(limit.is_none_or(|limit| chips(&limit)), "limit", "use 1 to 1,000,000")?;
        require(max_raises.is_none_or(|most| most.iter().all(|most| *most <= 100)), "max_raises", "the limit is 100")?;
        require(
            are_sizes(&spec.bets) && (spec.bets.is_none() || limit.is_none()),
            "bets",
            "they are shares above 0, in a game with no `limit`",
        )?;
        let first_to_act = spread(&spec.first_to_act).unwrap_or([spec.blinds.len() % spec.players + 1, 1, 1, 1]);
        require(
            first_to_act.iter().all(|seat| (1..=spec.players).contains(seat)),
            "first_to_act",
            "seats count from 1",
        )?;
        let stacks = stacks.unwrap_or([u32::MAX / 8; MAX_PLAYERS]);
        Ok(Poker {
            players: spec.players,
            deck: cards::deck(spec.ranks, spec.suits),
            hole_cards: spec.hole_cards,
            forced: std::array::from_fn(|seat| {
                if seat < spec.players { stacks[seat].min(spec.ante + spec.blinds.get(seat).unwrap_or(&0)) } else { 0 }
            }),
            least_bet: spec.blinds.iter().copied().max().filter(|blind| *blind > 0).unwrap_or(spec.ante),
            max_raises: max_raises.unwrap_or([if limit.is_some() { 4 } else { u32::MAX }; MAX_ROUNDS]),
            first_to_act: first_to_act.map(|seat| seat - 1),
            bets: None,
            board_cards,
            stacks,
            limit,
        }
        .with_bets(&spec.bets))
    }
}
