import pygambit
import pytest


def exported(project, spec):
    project.write("game.efg", project.ashlab("export", spec).stdout)
    return pygambit.read_efg(str(project.folder / "game.efg"))


def test_gambit_reads_a_board_whose_positions_repeat(project):
    project.write("b.spec.toml", "format = 2\nkind = 'board'\nrow = { width = 3, height = 2, length = 3 }")
    game = exported(project, "b.spec.toml")
    project.write("m.toml", "format = 2\nspec = 'game.efg'\nmetrics.s = { kind = 'cfr', iterations = 1 }")
    ours = project.results("m.toml")["metrics"]["s.information_sets"]["values"]
    assert sum(len(player.infosets) for player in game.players) == ours


@pytest.mark.parametrize(
    ("folder", "spec"), [("poker", "leduc"), ("poker", "small-no-limit"), ("thinking", "exchange")]
)
def test_gambit_reads_the_other_families(project, folder, spec):
    assert exported(project.copy(folder), f"{spec}.spec.toml").is_perfect_recall


def test_gambit_finds_the_value_of_kuhn_poker(project):
    game = exported(project.copy("poker"), "kuhn.spec.toml")
    assert str(pygambit.nash.lp_solve(game).equilibria[0].payoff("Player 1")) == "-1/18"
