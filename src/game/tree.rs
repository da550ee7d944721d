//! A game that is written out node by node, in Gambit's `.efg` format.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use gambit_parser::Error::Validation;
use gambit_parser::{EscapedStr, ExtensiveFormGame, Node as Written, ValidationError as Invalid};
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

use super::{Action, Chance, Game, Key, MAX_PLAYERS, Source, Stream};
use crate::source::{Error, File, Place, Result};

const MAX_DEPTH: usize = 2000;
/// How far from 1 a chance node's probabilities may add up to, as rounded decimals do.
const TOLERANCE: f64 = 1e-3;

type Payoffs = [f64; MAX_PLAYERS];

enum Node {
    /// The running totals of its weights, and its children.
    Chance(Vec<u64>, Vec<u32>),
    /// Its information set, and its children.
    Decision(usize, Vec<u32>),
    End(Payoffs),
}

struct InformationSet {
    player: usize,
    name: String,
    actions: Vec<String>,
    /// The player's last information set and action before it.
    after: Option<(usize, usize)>,
    nodes: Vec<u32>,
}

#[derive(Default)]
struct Nodes {
    players: usize,
    /// The root is last.
    nodes: Vec<Node>,
    sets: Vec<InformationSet>,
}

#[derive(Clone)]
pub struct Tree(Arc<Nodes>);

struct Builder<'a> {
    file: &'a Arc<File>,
    tree: Nodes,
    by_number: HashMap<(usize, u64), usize>,
}

/// Whole weights in the same proportions.
fn running_totals(probabilities: &[&BigRational]) -> Vec<u64> {
    let common = probabilities.iter().try_fold(1_u64, |common, each| {
        common.checked_mul(each.denom().to_u64()? / common.gcd(&each.denom().to_u64()?))
    });
    let scale = BigRational::from_integer(common.filter(|common| *common < 1 << 62).unwrap_or(1 << 62).into());
    let weights = probabilities.iter().map(|each| (*each * &scale).round().to_integer().to_u64().unwrap_or(0));
    weights
        .scan(0, |total, weight| {
            *total += weight;
            Some(*total)
        })
        .collect()
}

/// The parser gives no place, but checks each node as it reads it. So the place ends the shortest start of the file that fails alike.
fn contradiction(file: &Arc<File>, error: &gambit_parser::Error) -> Error {
    let text = &file.text;
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).chain([text.len()]).collect();
    let is_sound = |end: &usize| !matches!(ExtensiveFormGame::try_from_str(&text[..*end]), Err(Validation(_)));
    let end = ends.get(ends.partition_point(is_sound)).copied().unwrap_or(text.len());
    let cause = match error {
        Validation(Invalid::InvalidPlayerNum) => "no player has this node's number",
        Validation(Invalid::NonMatchingInfosetNames) => "this information set had another name before",
        Validation(Invalid::NonMatchingInfosetActions) => {
            "this information set had other actions before, or another order"
        }
        Validation(Invalid::UndeclaredInfoset) => "this information set is new, and lists no actions",
        Validation(Invalid::NullOutcomePayoffs) => "outcome 0 stands for none, and cannot have payoffs",
        Validation(Invalid::InvalidNumberOfPayoffs) => "this outcome does not have one payoff for each player",
        Validation(Invalid::NonMatchingOutcomeNames) => "this outcome's number had another name before",
        Validation(Invalid::NonMatchingOutcomePayoffs) => "this outcome's number had other payoffs before",
        Validation(Invalid::UndefinedOutcome) => "this outcome is new, and has no payoffs",
        _ => "this node contradicts an earlier one",
    };
    let hint = "players count from 1, and nodes with the same number of an information set or an outcome share it";
    Error::at(&Place::new(file, text[..end].rfind('\n').map_or(0, |at| at + 1)..end), cause, hint)
}

/// Gambit allows a comma after the last payoff, and the parser does not. A space in its place keeps all else where it is.
fn without_trailing_commas(text: &str) -> String {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let kept = text.char_indices().map(|(at, mark)| {
        is_quoted ^= mark == '"' && !is_escaped;
        is_escaped = mark == '\\' && !is_escaped;
        if mark == ',' && !is_quoted && text[at + 1..].trim_start().starts_with('}') { ' ' } else { mark }
    });
    kept.collect()
}

impl Builder<'_> {
    /// The parser's names are slices of the file.
    fn place(&self, name: &EscapedStr) -> Place {
        let at = (std::ptr::from_ref(name).cast::<u8>() as usize).saturating_sub(self.file.text.as_ptr() as usize);
        Place::new(self.file, at.saturating_sub(3)..at)
    }

    fn add(
        &mut self,
        written: Written,
        mut payoffs: Payoffs,
        mut last: [Option<(usize, usize)>; MAX_PLAYERS],
        depth: usize,
    ) -> Result<u32> {
        let (name, gains) = match written {
            Written::Chance(node) => (node.name(), node.outcome_payoffs()),
            Written::Player(node) => (node.name(), node.outcome_payoffs()),
            Written::Terminal(node) => (node.name(), node.outcome_payoffs()),
        };
        payoffs
            .iter_mut()
            .zip(gains.unwrap_or_default())
            .for_each(|(total, gain)| *total += gain.to_f64().unwrap_or(f64::MAX));
        if depth > MAX_DEPTH || payoffs.iter().any(|payoff| payoff.abs() > 1e15) {
            return Err(Error::at(
                &self.place(name),
                format!("this node is past the limit of {MAX_DEPTH} levels, or of payoffs of 10¹⁵"),
                "use a smaller game",
            ));
        }
        let node = match written {
            Written::Terminal(_) => Node::End(payoffs),
            Written::Chance(node) => {
                let probabilities: Vec<_> = node.actions().map(|(_, probability, _)| probability).collect();
                let total: f64 = probabilities.iter().map(|each| each.to_f64().unwrap_or(f64::MAX)).sum();
                if (total - 1.0).abs() > TOLERANCE || probabilities.iter().any(|each| each.is_negative()) {
                    return Err(Error::at(
                        &self.place(name),
                        format!("these probabilities add up to {total}"),
                        "none may be negative, and their sum is 1",
                    ));
                }
                let children = node.actions().map(|(_, _, child)| self.add(child, payoffs, last, depth + 1));
                Node::Chance(running_totals(&probabilities), children.collect::<Result<_>>()?)
            }
            Written::Player(node) => {
                let (player, fresh) = (node.player_num() - 1, self.tree.sets.len());
                let set = *self.by_number.entry((player, node.infoset())).or_insert(fresh);
                if set == fresh {
                    let name = format!("player {}, set {} {}", player + 1, node.infoset(), node.infoset_name())
                        .trim_end()
                        .into();
                    let actions = node.actions().map(|(action, _)| action.to_string()).collect();
                    self.tree.sets.push(InformationSet {
                        player,
                        name,
                        actions,
                        after: last[player],
                        nodes: Vec::new(),
                    });
                }
                if self.tree.sets[set].after != last[player] {
                    let cause = format!(
                        "this game has imperfect recall: {} is reached after different choices of its own",
                        self.tree.sets[set].name
                    );
                    return Err(Error::at(
                        &self.place(name),
                        cause,
                        "split the information set, so that the player remembers what they saw and did",
                    ));
                }
                let children = node.actions().enumerate().map(|(action, (_, child))| {
                    last[player] = Some((set, action));
                    self.add(child, payoffs, last, depth + 1)
                });
                let children = children.collect::<Result<_>>()?;
                self.tree.sets[set].nodes.push(self.tree.nodes.len() as u32);
                Node::Decision(set, children)
            }
        };
        self.tree.nodes.push(node);
        Ok(self.tree.nodes.len() as u32 - 1)
    }
}

impl Tree {
    pub fn of(file: &Arc<File>) -> Result<Tree> {
        // Every cell of an experiment asks for the same file.
        static LATEST: Mutex<Option<(Arc<File>, Tree)>> = Mutex::new(None);
        let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
        match &*latest {
            Some((known, tree)) if Arc::ptr_eq(known, file) => Ok(tree.clone()),
            _ => Ok(latest.insert((file.clone(), Tree::parse(file)?)).1.clone()),
        }
    }

    fn parse(file: &Arc<File>) -> Result<Tree> {
        let file = &File::new(&file.path, without_trailing_commas(&file.text));
        let hint = "it has to be in Gambit's extensive form, which starts with `EFG 2 R`";
        let game = ExtensiveFormGame::try_from_str(&file.text).map_err(|error| match error {
            gambit_parser::Error::Parse(rest) => {
                let at = file.text.len() - rest.len();
                Error::at(
                    &Place::new(file, at..at + 1),
                    if rest.trim().is_empty() { "this game is cut short" } else { "this game is malformed from here" },
                    hint,
                )
            }
            other => contradiction(file, &other),
        })?;
        let players = game.player_names().len();
        if !(1..=MAX_PLAYERS).contains(&players) {
            return Err(Error::at(
                &Place::new(file, 0..3),
                format!("this game has {players} players"),
                format!("the limit is {MAX_PLAYERS}"),
            ));
        }
        let mut builder = Builder { file, tree: Nodes { players, ..Nodes::default() }, by_number: HashMap::new() };
        builder.add(game.root(), Payoffs::default(), Default::default(), 0)?;
        Ok(Tree(Arc::new(builder.tree)))
    }

    pub fn information_sets(&self) -> usize {
        self.0.sets.len()
    }

    fn past_chance(&self, mut node: u32, chance: &mut impl Chance) -> u32 {
        while let Node::Chance(totals, children) = &self.0.nodes[node as usize] {
            node = children[chance.weighted(Source::Shuffles, totals)];
        }
        node
    }

    fn set(&self, node: u32) -> Option<(usize, &InformationSet)> {
        if let Node::Decision(set, _) = self.0.nodes[node as usize] { Some((set, &self.0.sets[set])) } else { None }
    }
}

impl Game for Tree {
    type State = u32;
    const RECALLS: bool = true;

    fn players(&self) -> usize {
        self.0.players
    }

    fn start(&self, chance: &mut impl Chance) -> Result<u32> {
        Ok(self.past_chance(self.0.nodes.len() as u32 - 1, chance))
    }

    fn to_act(&self, node: &u32) -> Option<usize> {
        self.set(*node).map(|(_, set)| set.player)
    }

    fn actions(&self, node: &u32, actions: &mut Vec<Action>) -> Result<()> {
        actions.clear();
        actions.extend(0..self.set(*node).map_or(0, |(_, set)| set.actions.len() as Action));
        Ok(())
    }

    fn apply(&self, node: &mut u32, action: Action, chance: &mut impl Chance) -> Result<()> {
        if let Node::Decision(_, children) = &self.0.nodes[*node as usize] {
            *node = self.past_chance(children[action as usize], chance);
        }
        Ok(())
    }

    fn payoff(&self, node: &u32, player: usize) -> f64 {
        if let Node::End(payoffs) = &self.0.nodes[*node as usize] { payoffs[player] } else { 0.0 }
    }

    fn resample(&self, node: &mut u32, player: usize, random: &mut Stream) {
        if let Some((_, set)) = self.set(*node).filter(|(_, set)| set.player == player) {
            *node = set.nodes[random.below(set.nodes.len() as u64) as usize];
        }
    }

    fn observe(&self, node: &u32, _: usize, key: &mut Key) {
        key.add(self.set(*node).map_or(u64::MAX, |(index, _)| index as u64));
    }

    fn describe(&self, node: &u32, _: usize) -> String {
        self.set(*node).map_or("the end".into(), |(_, set)| set.name.clone())
    }

    fn action_name(&self, node: &u32, action: Action) -> String {
        self.set(*node).map(|(_, set)| set.actions[action as usize].clone()).unwrap_or_default()
    }
}
