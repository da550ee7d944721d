import math
import random

import pytest
from pyminion.bots.examples import BigMoney, BigMoneySmithy
from pyminion.expansions.base import bandit, base_set, smithy
from pyminion.game import Game
from pyminion.simulator import Simulator

GAMES = 1000


@pytest.mark.parametrize(("policy", "bot"), [("money", BigMoney), ("smithy", BigMoneySmithy)])
def test_win_rates_are_those_of_pyminions_own_simulator(project, policy, bot):
    random.seed(20_000)
    player = bot(player_id="player")
    game = Game([player, BigMoney()], [base_set], kingdom_cards=[smithy, bandit], log_stdout=False)
    theirs = next(one for one in Simulator(game, GAMES).run().player_results if one.player is player).wins / GAMES

    only = ["--only", "smithy_draw=3", "--only", f"policy=money,{policy}"]
    metrics = project.copy("dominion").results("smithy.toml", "--allow-exec", *only)["metrics"]
    ours, low, high = (metrics[f"win.{part}"]["values"][0][-1] for part in ["value", "low", "high"])
    print(f"{policy}: ashlab {ours}, pyminion {theirs}")
    assert abs(ours - theirs) < math.hypot((high - low) / 2, 1.96 * math.sqrt(theirs * (1 - theirs) / GAMES))
