"""Prints the seconds that a peer takes over one task, its own loading of the game included and Python's start left out."""

import contextlib
import sys
import time

import pyspiel

TARGET = 0.001


def connect_four() -> float:
    game = pyspiel.load_game("connect_four")
    bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 1), 1.4, int(sys.argv[2]), 10_000, False, 1, False)
    state = game.new_initial_state()
    start = time.perf_counter()
    for move in sys.argv[3:]:
        if len(state.legal_actions()) > 1:
            bot.step(state)
        state.apply_action(ord(move[0]) - ord("a"))
    return time.perf_counter() - start


def leduc_openspiel() -> float:
    """The peers are not charged for finding out when to stop."""
    start = time.perf_counter()
    game = pyspiel.load_game("leduc_poker")
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(447):
        solver.evaluate_and_update_policy()
    seconds = time.perf_counter() - start
    assert 0.9 * TARGET < pyspiel.exploitability(game, solver.average_policy()) < 1.1 * TARGET
    return seconds


def leduc_liteefg() -> float:
    import LiteEFG
    from LiteEFG.baselines import CFRplus

    start = time.perf_counter()
    graph = CFRplus.graph()
    game = LiteEFG.OpenSpielEnv(pyspiel.load_game("leduc_poker"), traverse_type="Enumerate", regenerate=False)
    game.set_graph(graph)
    seconds = 0.0
    while True:
        graph.update_graph(game)
        game.update_strategy(graph.current_strategy(), update_best=False)
        seconds += time.perf_counter() - start
        if sum(game.exploitability(graph.current_strategy(), "linear-avg-iterate")) / 2 <= TARGET:
            return seconds
        start = time.perf_counter()


def big_money() -> float:
    from pyminion.bots.examples import BigMoney
    from pyminion.expansions.base import base_set
    from pyminion.game import Game

    game = Game(players=[BigMoney(player_id="a"), BigMoney(player_id="b")], expansions=[base_set], log_stdout=False)
    start = time.perf_counter()
    for _ in range(int(sys.argv[2])):
        game.play()
    return time.perf_counter() - start


def dice() -> float:
    from icepool import d

    start = time.perf_counter()
    die = 100 @ d(6) if sys.argv[2] == "100d6" else d(10).highest(20, 5)
    die.probabilities(), die.probabilities(">="), die.probabilities("<="), die.mean()
    return time.perf_counter() - start


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        tasks = [connect_four, leduc_openspiel, leduc_liteefg, big_money, dice]
        taken = {task.__name__: task for task in tasks}[sys.argv[1]]()
    print(f"seconds {taken}")
