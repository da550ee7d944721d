import json

import pyspiel
import pytest


def point(name, size):
    return size * size if name == "pass" else (int(name[1:]) - 1) * size + ord(name[0]) - ord("a")


def winner(size, komi, moves):
    state = pyspiel.load_game("go", {"board_size": size, "komi": komi}).new_initial_state()
    for move in moves:
        state.apply_action(move)
    assert state.is_terminal()
    return state.returns()[0]


@pytest.mark.parametrize(("size", "games"), [(3, 100), (5, 100), (9, 20)])
def test_go_has_the_same_legal_moves_and_scores(project, size, games):
    project.write("go.spec.toml", f"format = 2\nkind = 'board'\ngo = {{ size = {size}, komi = 0.5 }}")
    project.write("m.toml", "format = 2\nspec = 'go.spec.toml'\nseeds.count = 1\npolicies.p.kind = 'random'")
    repeats = 0
    for seed in range(1, games + 1):
        *events, end = json.loads(project.ashlab("replay", "m.toml", "--json", "--seed", str(seed)).stdout)["events"]
        state = pyspiel.load_game("go", {"board_size": size}).new_initial_state()
        seen = [str(state).split("\n", 2)[2]]
        for event in events:
            ours, theirs = {point(name, size) for name in event["legal"]}, set(state.legal_actions())
            # OpenSpiel allows a move that repeats a position, and then calls the game a draw.
            for move in theirs - ours:
                assert str(state.child(move)).split("\n", 2)[2] in seen
                repeats += 1
            assert ours <= theirs
            state.apply_action(point(event["id"], size))
            seen.append(str(state).split("\n", 2)[2])
        area = float(end["text"].split()[-1]) + 0.5
        moves = [point(event["id"], size) for event in events]
        assert (winner(size, area - 0.5, moves), winner(size, area + 0.5, moves)) == (1, -1)
    print(f"{size} by {size}: {repeats} moves differ by superko")


@pytest.mark.parametrize(
    ("folder", "spec"), [("poker", "kuhn"), ("poker", "leduc"), ("poker", "small-no-limit"), ("thinking", "exchange")]
)
def test_openspiel_reads_an_export_and_agrees_on_its_value(project, folder, spec):
    game = pyspiel.load_efg_game(project.copy(folder).ashlab("export", f"{spec}.spec.toml").stdout)
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(300):
        solver.evaluate_and_update_policy()
    theirs = pyspiel.expected_returns(game.new_initial_state(), solver.average_policy(), -1, True)[0]
    metric = "{ kind = 'cfr', algorithm = 'cfr+', iterations = 300 }"
    project.write("m.toml", f"format = 2\nspec = '{spec}.spec.toml'\nmetrics.s = {metric}")
    assert project.results("m.toml")["metrics"]["s.value"]["values"][0] == pytest.approx(theirs, abs=2e-4)
