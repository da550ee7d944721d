//! What tests of any family of game have in common.

use super::{Chance, Game, Seeded, Source, Stream};
use crate::source::{File, Node, parse_toml};

pub fn toml(text: &str) -> Node {
    parse_toml(&File::new("random.toml", text)).unwrap()
}

/// Chance with no seed, as a solver has it: every draw is a pick.
pub struct Picks(pub Stream);

impl Chance for Picks {
    fn below(&mut self, _: Source, bound: u64) -> u64 {
        self.0.below(bound)
    }

    fn seed(&self) -> Option<u64> {
        None
    }
}

/// Random play, as any family has to stand it. `check` sees every state.
pub fn play_at_random<G: Game>(
    game: &G,
    chance: &mut impl Chance,
    random: &mut Stream,
    mut check: impl FnMut(&G::State),
) {
    let (mut state, mut actions) = (game.start(chance).unwrap(), Vec::new());
    while game.to_act(&state).is_some() {
        check(&state);
        game.actions(&state, &mut actions).unwrap();
        game.apply(&mut state, actions[random.below(actions.len() as u64) as usize], chance).unwrap();
    }
    check(&state);
    assert!(game.payoff(&state, 0).is_finite());
}

/// What solvers take for granted of every family.
pub fn conforms<G: Game>(game: &G) {
    for seed in 1..40 {
        let mut scrambler = Stream::new(seed, 2);
        let mut check = |state: &G::State| {
            let Some(player) = game.to_act(state) else { return };
            let [mut legal, mut options, mut again] = [const { Vec::new() }; 3];
            game.actions(state, &mut legal).unwrap();
            game.options(state, &mut options).unwrap();
            assert!(
                player < game.players()
                    && legal.contains(&game.random_action(state, &mut scrambler, &mut again).unwrap())
            );
            assert!(
                legal.iter().all(|action| game.option_of(state, &options, *action).is_some())
                    && options.iter().all(|option| legal.contains(option))
            );
            let mut other = state.clone();
            game.resample(&mut other, player, &mut scrambler);
            game.options(&other, &mut again).unwrap();
            assert_eq!(
                (game.key(&other, player), game.describe(&other, player), again),
                (game.key(state, player), game.describe(state, player), options)
            );
            if let Some(encoder) = game.encoder() {
                let (layout, mut features) = (encoder.layout(), Vec::new());
                encoder.encode(state, &mut features);
                assert!(
                    features.len() == layout.width * layout.height * layout.planes
                        && legal.iter().all(|action| encoder.slot(state, *action) < layout.actions)
                );
            }
        };
        play_at_random(game, &mut Seeded::new(seed), &mut Stream::new(seed, 1), &mut check);
        play_at_random(game, &mut Picks(Stream::new(seed, 3)), &mut Stream::new(seed, 1), &mut check);
    }
}
