"""`ashlab play`, as a designer uses it."""

import csv
import json
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
# A naive `auto` has nothing to learn, so a game is logged at once.
QUICK = ("--set", "policies.auto.effort=0")


@contextmanager
def playing(project, *arguments):
    command = [project.binary, "play", *arguments]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, text=True) as play:
        try:
            yield play.stdout.readline().strip()
        finally:
            play.kill()


def visit(page, address):
    page.goto(address)
    expect(page.locator("html")).to_have_attribute("data-phase", "asking")


@contextmanager
def a_change(page):
    before = page.locator("html").get_attribute("data-position")
    yield
    page.wait_for_function(
        "before => (it => it.position !== before && it.phase !== 'waiting')(document.documentElement.dataset)",
        arg=before,
    )


def is_over(page):
    return page.locator("html").get_attribute("data-phase") == "over"


def click_a_move(page):
    """The last thing that can be used, at its first target; or else the first button."""
    things = page.locator("button.thing")
    with a_change(page):
        (things.last if things.count() else page.locator("#moves button").first).click()
        if page.evaluate("!!document.querySelector('[aria-pressed]')"):
            page.locator("button.target, #moves button").first.click()


def card(page, name):
    return page.locator(".hand button.thing", has_text=name).first


def state_of(address, token=True):
    server, own = address.split("#token=")
    request = urllib.request.Request(f"{server}state", headers={"X-Ashlab-Token": own if token else ""})
    with urllib.request.urlopen(request) as answer:
        return answer.read().decode()


def playtests(project):
    [log] = project.folder.glob("*-playtests.csv")
    return list(csv.DictReader(log.read_text().splitlines()))


@chromium_only
@pytest.mark.parametrize("game", ["roguelike", "duel", "market", "party", "spire", "dominion"])
def test_a_game_is_played_to_its_end_by_clicks_on_a_phone(project, page, serious_violations, game):
    shipped = {"spire": "spire", "dominion": "market"}.get(game)
    project.copy(shipped) if shipped else project.ashlab("new", "--genre", game)
    page.set_viewport_size({"width": 390, "height": 800})
    with playing(project, f"{shipped or 'game'}.spec.toml", "--seed", "3", *QUICK) as address:
        visit(page, address)
        moves = saved = 0
        while not is_over(page):
            click_a_move(page)
            moves += 1
            if moves == 2:
                assert not serious_violations()
                assert page.evaluate("document.documentElement.scrollWidth") <= 390
            if moves in (1, 7, 14, 21) and not is_over(page):
                saved += 1
                with a_change(page):
                    page.click("#save_test")
                expect(page.locator("#notice")).to_contain_text(f"Saved the test played_{saved}")
                assert saved > 1 or "leaves out" not in page.inner_text("#notice")
        expect(page.locator("#notice")).to_contain_text("logged")
        [row] = playtests(project)
        assert page.inner_text("#prompt").startswith(row["result"]) and row["auto_result"] and row["marked"] == "0"
        assert f"{saved} passed" in project.ashlab("test", *project.folder.glob("*-played.test.toml")).stdout


def test_a_duel_is_played_by_keyboard_alone(project, page):
    project.ashlab("new", "--genre", "duel")
    with playing(project, "game.spec.toml", "--seed", "5", *QUICK) as address:
        visit(page, address)
        aimed = 0
        while not is_over(page):
            with a_change(page):
                page.keyboard.press("Enter")
                if page.evaluate("!!document.querySelector('[aria-pressed]')"):
                    aimed += 1
                    page.keyboard.press("Enter")
        assert aimed > 0


def test_the_tools_change_the_position_and_mark_the_game(project, page):
    project.ashlab("new")
    project.edit("game.spec.toml", 'name = "Ambush"', 'name = "<img src=x onerror=alert(1)>"')
    with playing(project, "game.spec.toml", "--seed", "1") as address:
        visit(page, address)
        troll = page.locator(".far_side .leader")
        with a_change(page):
            card(page, "Strike").click()
        expect(troll).to_contain_text("54 / 60")
        page.click("#undo")
        expect(troll).to_contain_text("60 / 60")

        expect(page.locator("#learning")).to_be_empty()
        page.get_by_text("Change the position").click()
        page.select_option("#give select", "ambush")
        page.click("#give button")
        page.select_option("#set [name=unit]", "1")
        page.fill("#set input", "20")
        page.click("#set button")
        expect(troll).to_contain_text("20 / 60")
        assert page.locator("img").count() == 0
        page.click("#hint")
        expect(page.locator("#ranking button").last).to_be_visible()
        assert page.locator("#ranking button").count() > 2
        card(page, "<img src=x").click()
        expect(page.locator("#notice")).to_contain_text("logged")
        assert [(row["won"], row["marks"]) for row in playtests(project)] == [("1", "changed hint undo")]
    log = "data.people = { file = 'game-playtests.csv', by = ['encounter'] }"
    project.write("m.toml", f"format = 2\n{log}\nmetrics.won = {{ kind = 'wilson', of = 'people.won' }}")
    assert project.results("m.toml")["metrics"]["won.value"]["values"] == [1]


def test_a_save_keeps_the_position_and_so_do_a_reload_and_a_restart(project, page):
    project.ashlab("new")
    troll = page.locator(".far_side .leader")
    with playing(project, "game.spec.toml", "--seed", "1", *QUICK) as address:
        visit(page, address)
        with a_change(page):
            card(page, "Strike").click()
        project.edit("game.spec.toml", "Deal 6 damage.", "Deal 9 damage.")
        expect(card(page, "Strike")).to_contain_text("Deal 9 damage")
        with a_change(page):
            card(page, "Strike").click()
        project.edit("game.spec.toml", "[statuses]", "[statuses")
        expect(page.locator("#error")).to_contain_text("game.spec.toml")
        page.reload()
        expect(troll).to_contain_text("45 / 60")
    expect(page.locator("#cut-off")).to_be_visible()
    project.edit("game.spec.toml", "[statuses", "[statuses]")
    with playing(project, "game.spec.toml", "--seed", "1", *QUICK) as address:
        visit(page, address)
        expect(troll).to_contain_text("45 / 60")
        # A new effect is a new shape of rules, under which the same moves are made again.
        project.edit("game.spec.toml", "Deal 9 damage.", "Deal 9 damage. Gain 1 Block.")
        expect(troll).to_contain_text("42 / 60")
        page.click("#restart")
        expect(troll).to_contain_text("60 / 60")


@chromium_only
def test_a_seat_is_sent_nothing_that_it_may_not_see(project, page):
    project.ashlab("new", "--genre", "duel")
    project.edit("game.spec.toml", "[decks]", "[decks]\nown.cards = { shrimp = 20 }\nsecret.cards = { turtle = 20 }")

    def knows_of(name):
        state = json.loads(state_of(address))
        return name in json.dumps({**state, "lists": None})

    with playing(project, "game.spec.toml", *QUICK) as address:
        with pytest.raises(urllib.error.HTTPError, match="403"):
            state_of(address, token=False)
        visit(page, address)
        with a_change(page):
            page.get_by_role("button", name="End turn").click()
        assert knows_of("shrimp") and not knows_of("turtle")

        page.get_by_text("New game").click()
        page.select_option("[name=seat1]", "")
        page.click("#new button")
        for own, other in [("shrimp", "turtle"), ("turtle", "shrimp")]:
            expect(page.locator("#prompt")).to_contain_text("Pass the screen")
            assert not knows_of(own) and not knows_of(other)
            with a_change(page):
                page.get_by_role("button", name="I have the screen").click()
            assert knows_of(own) and not knows_of(other)
            with a_change(page):
                page.get_by_role("button", name="End turn").click()
        page.get_by_text("Change the position").click()
        with a_change(page):
            page.click("#see-all")
        assert knows_of("shrimp") and knows_of("turtle")


@pytest.mark.parametrize("report", ["balance", "game-audit"])
def test_a_replay_steps_on_the_table_and_play_takes_over(project, page, serious_violations, report):
    project.ashlab("new")
    project.ashlab(*(["run"] if report == "balance" else ["audit", "game.spec.toml", *QUICK]))
    page.goto((project.folder / f"out/{report}/report.html").as_uri())
    replay = page.locator("details").first
    replay.locator("summary").first.click()
    first = replay.locator(".far_side").inner_text()
    for _ in range(4):
        replay.get_by_role("button", name="Next").click()
    later = [replay.locator(place).inner_text() for place in (".far_side", ".hand")]
    command = replay.locator("[data-steps] code").inner_text()
    assert later[0] != first and command.endswith("--step 4") and not serious_violations()
    for _ in range(4):
        replay.get_by_role("button", name="Back").click()
    assert replay.locator(".far_side").inner_text() == first
    with playing(project, *command.split()[2:]) as address:
        visit(page, address)
        assert [page.inner_text(place) for place in (".far_side", ".hand")] == later
