"""Prints how long the starter game's live page takes from a move of a slider to the new numbers."""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

MOVE = """value => new Promise(resolve => {
    const [slider, start] = [document.querySelector("[type=range]"), performance.now()];
    document.addEventListener("ashlab:update", () => requestAnimationFrame(() => resolve(performance.now() - start)), { once: true });
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
})"""


def main(ashlab: str, folder: str) -> None:
    subprocess.run([ashlab, "new", folder], check=True, capture_output=True)
    watch = subprocess.Popen([ashlab, "watch", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(watch.stdout.readline().strip() if watch.stdout else "")
            page.select_option("#live-chooser", "cards.smash.damage")
            times = sorted(page.evaluate(MOVE, damage) for damage in range(14, 25))
    finally:
        watch.terminate()
    print(f"a slider on the starter game: {times[5]:.0f} ms as a rule, and {times[-1]:.0f} ms at worst (at most 300)")


if __name__ == "__main__":
    main(*sys.argv[1:])
