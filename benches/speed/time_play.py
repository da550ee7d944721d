"""Prints how long `ashlab play` takes from a click to the new table, for one's own move and for the others' turn."""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

MOVES = 150
# It uses the last thing that it can, at its first target. A move that hands the turn over has a time for that too.
MOVE = """() => new Promise(resolve => {
    const [root, start] = [document.documentElement, performance.now()];
    const [before, times] = [root.dataset.position, []];
    const observer = new MutationObserver(() => {
        if (root.dataset.position === before) return;
        times.push(performance.now() - start);
        if (root.dataset.phase === "waiting") return;
        observer.disconnect();
        resolve(times);
    });
    observer.observe(root, { attributes: true });
    const first = selector => document.querySelector(selector);
    ([...document.querySelectorAll("button.thing")].at(-1) ?? first("#moves button")).click();
    if (first("[aria-pressed]")) first("button.target, #moves button").click();
})"""


def timed(page: Page, when: str) -> str:
    clicks = [(page.get_attribute("html", "data-phase") == "over", page.evaluate(MOVE)) for _ in range(MOVES)]
    moves, starts = [times for is_new, times in clicks if not is_new], [times[-1] for is_new, times in clicks if is_new]
    answers, whole = [times[0] for times in moves], [times[-1] for times in moves]
    return (
        f"{when}, a move is answered in {statistics.median(answers):.0f} ms as a rule and {max(answers):.0f} ms at worst"
        f" (at most 100), and with the others' turns in {max(whole):.0f} ms at worst (at most 1000)"
        + (f"; a new game starts in {max(starts):.0f} ms at worst" if starts else "")
    )


def main(ashlab: str, folder: str, experiments: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for game, waits in [("duel", True), ("market", True), ("Dominion", False), ("Ironclad", False)]:
            own, shipped = Path(folder, game), {"Dominion": "market", "Ironclad": "ironclad"}.get(game)
            if shipped:
                shutil.copytree(Path(experiments, shipped), own)
            else:
                subprocess.run([ashlab, "new", own, "--genre", game], check=True, capture_output=True)
            command = [ashlab, "play", f"{shipped or 'game'}.spec.toml", "--seed", "1"]
            play = subprocess.Popen(command, cwd=own, stdout=subprocess.PIPE, text=True)
            try:
                page = browser.new_page()
                page.goto(play.stdout.readline().strip() if play.stdout else "")
                page.wait_for_selector("#learning:not(:empty)")
                print(f"{game}:", timed(page, "while auto learns"))
                if waits:
                    page.wait_for_selector("#learning:empty", state="attached", timeout=600_000)
                    print(f"{game}:", timed(page, "once it has learnt"))
            finally:
                play.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
