"""Plays Dominion for ashlab, with Evan Slack's pyminion (MIT): `pip install pyminion==0.4.0`."""

import json
import logging
import random
import sys
from logging.handlers import BufferingHandler
from typing import Any

from pyminion.bots import examples
from pyminion.expansions import base
from pyminion.game import Game

OUTCOMES = {"win": "won", "loss": "lost", "tie": "draw"}


def play(request: dict[str, Any], seed: int) -> dict[str, Any]:
    params = request["params"]
    # pyminion's bots know a card by the one object that stands for it, so that is changed in place.
    base.smithy.draw = params["smithy_draw"]
    player = getattr(examples, request["policy"]["params"]["bot"])(player_id="player")
    opponent = getattr(examples, params["opponent"])(player_id="opponent")
    game = Game(
        players=[player, opponent],
        expansions=[base.base_set],
        kingdom_cards=[getattr(base, card) for card in params["kingdom"]],
        start_deck=[base.copper] * params["coppers"] + [base.estate] * params["estates"],
        log_stdout=False,
    )
    random.seed(seed)
    summaries = {summary.player: summary for summary in game.play().player_summaries}
    mine, theirs = summaries[player], summaries[opponent]
    numbers = {"turns": mine.turns, "score": mine.score, "lead": mine.score - theirs.score}
    return {"seed": seed, "outcome": OUTCOMES[mine.result.name], "numbers": numbers}


def main() -> None:
    log = BufferingHandler(capacity=sys.maxsize)
    logging.getLogger().addHandler(log)
    for line in sys.stdin:
        request = json.loads(line)
        logging.getLogger().setLevel(logging.INFO if request["log"] else logging.WARNING)
        for seed in request["seeds"]:
            response = play(request, seed)
            response["log"] = [text for record in log.buffer for text in record.getMessage().splitlines() if text]
            log.flush()
            print(json.dumps(response), flush=True)


if __name__ == "__main__":
    main()
