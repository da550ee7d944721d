import re

import pytest
from playwright.sync_api import expect

# Firefox's driver can neither tap nor print.
chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

FIGURES = """format = 2
data.deck.rows = { a.name = '<b>A</b>', b.name = 'A deck with a rather long name', c.name = 'C' }
data.n.values = [10, 2, 30]
data.row.values = { from = 1, to = 120 }
data.wide.values = { from = 1001, to = 1040 }
data.only_charted.values = ['up', 'down']
metrics.w = { kind = 'wilson', of = "if(deck == 'a', 1, 2)", out_of = 'n' }
thresholds.LOW = { warn_if = "deck != 'c'", message = '{{ deck }} is low' }
[figures]
rates = { kind = 'table', of = "w.value where deck != 'c'" }
long = { kind = 'table', of = 'row * 2' }
wide = { kind = 'table', of = 'wide * n', columns = 'wide' }
heat = { kind = 'heatmap', of = 'w.value' }
bars = { kind = 'bar', of = 'w.value[n = 10]' }
lines = { kind = 'line', of = "n + if(only_charted == 'up', 0.4, 0)" }
"""


@pytest.fixture
def report(project, page):
    project.write("m.toml", FIGURES)
    project.ashlab("run", "m.toml")
    page.goto((project.folder / "out/m/report.html").as_uri())
    return page


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_report_sorts_picks_and_replays_offline(project, page, serious_violations):
    project.ashlab("new")
    project.ashlab("run")
    address = (project.folder / "out/balance/report.html").as_uri()
    page.goto(address)

    head = page.locator("thead th", has_text="careful")
    for descending in [False, True]:
        head.click()
        rates = [float(text.split()[0]) for text in page.locator("tbody td:last-child").all_inner_texts()]
        assert len(set(rates)) > 5 and rates == sorted(rates, reverse=descending)

    page.get_by_label("change to Smash").select_option("4")
    assert page.locator("tbody tr:visible th:first-child").all_inner_texts() == ["4", "4"]
    tall = page.locator("svg").bounding_box()["height"]
    page.get_by_label("encounter").select_option("elder troll")
    page.get_by_label("policy").select_option("careful")
    assert page.locator("tbody td:visible").count() == 1 and page.locator("[data-tip]:visible").count() == 1
    assert page.locator("svg").bounding_box()["height"] < 0.6 * tall

    expect(page.locator("details pre").first).to_be_hidden()
    page.locator("summary").first.click()
    assert "plays Strike" in page.locator("details pre:not(.news):visible").inner_text()
    assert not serious_violations()

    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.click("#theme")
    assert page.evaluate(paper) != light and not serious_violations()
    # Firefox does not count a file as a request.
    assert page.requests in ([address], [])


def test_a_table_head_leaves_other_keys_alone(report):
    heads = report.locator("#figure-long thead th")
    heads.first.focus()
    report.keyboard.press("Enter")
    report.keyboard.press("Enter")
    expect(report.locator("#figure-long tbody th").first).to_have_text("120")
    report.keyboard.press("Tab")
    expect(heads.nth(1)).to_be_focused()
    before = report.evaluate("scrollY")
    report.keyboard.press("PageDown")
    report.wait_for_function(f"scrollY > {before}")


def test_numbers_with_a_question_mark_sort_as_numbers(report):
    report.evaluate("""document.querySelectorAll('#figure-rates tbody td').forEach((cell, n) =>
        cell.textContent = ['0.5?', '-3?', '0.25', '-10?', '1/3', '2'][n])""")
    report.locator("#figure-rates thead th").last.click()
    assert report.locator("#figure-rates tbody td").all_inner_texts() == ["-10?", "-3?", "0.25", "1/3", "0.5?", "2"]


def test_charts_and_findings_follow_the_pickers_and_the_address(report, serious_violations):
    assert report.locator("main b").count() == 0 and not serious_violations()
    report.get_by_label("deck").select_option("<b>A</b>")
    expect(report.locator("#findings li:visible")).to_have_text([re.compile("<b>A</b> is low")])
    expect(report.locator("#figure-bars [data-tip]:visible")).to_have_count(1)
    expect(report.locator("#figure-heat [data-tip]:visible")).to_have_count(3)
    report.evaluate("location.hash = 'deck=C&only_charted=up'")
    expect(report.get_by_label("only_charted")).to_have_value("up")
    expect(report.locator("#figure-lines [data-tip]:visible")).to_have_count(3)
    expect(report.locator("#figure-rates .none-picked")).to_be_visible()
    expect(report.locator("#figure-long .none-picked")).to_be_hidden()


def test_the_nearest_mark_has_a_tooltip_by_pointer_and_keyboard(report):
    tip = report.locator("#tip")
    report.mouse.move(*centre(report.locator("#figure-heat text", has_text="0.033")))
    expect(tip).to_contain_text("deck = <b>A</b>, n = 30: 0.033")
    whisker = report.locator("#figure-bars g g g polyline").last
    x, y = centre(whisker)
    report.mouse.move(x + whisker.bounding_box()["width"] / 2 - 2, y)
    expect(tip).to_contain_text("C: 0.200")
    report.locator("#figure-bars svg").focus()
    report.keyboard.press("ArrowRight")
    expect(tip).to_contain_text("<b>A</b>: 0.100")


@chromium_only
def test_the_nearest_mark_has_a_tooltip_by_touch(report):
    x, y = centre(report.locator("#figure-lines [data-tip='up 10: 10.4']"))
    report.touchscreen.tap(x, y - 3)
    expect(report.locator("#tip")).to_have_text("only_charted = up, n = 10: 10.4")


def test_a_phone_shows_names_with_values_and_a_long_table_keeps_its_heads(report):
    report.set_viewport_size({"width": 390, "height": 700})
    expect(report.locator("#figure-bars template")).to_have_attribute("data-swapped", "")
    for text in report.locator("#figure-bars text").all():
        box = text.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 390 and box["height"] >= 11
    assert report.evaluate("document.documentElement.scrollWidth") <= 390
    report.locator("#figure-long tbody tr").nth(90).scroll_into_view_if_needed()
    expect(report.locator("#figure-long thead th").first).to_be_in_viewport()


@chromium_only
def test_a_wide_table_is_printed_whole_and_on_light_paper(report):
    paper = "getComputedStyle(document.body).backgroundColor"
    light = report.evaluate(paper)
    report.click("#theme")
    report.evaluate("dispatchEvent(new Event('beforeprint'))")
    report.emulate_media(media="print")
    assert report.evaluate(paper) == light
    report.set_viewport_size({"width": 700, "height": 900})
    heads = report.locator("#figure-wide thead th:visible").all()
    assert [head.inner_text() for head in heads if head.inner_text() != "n"] == [
        f"wide = {it}" for it in range(1001, 1041)
    ]
    for box in [head.bounding_box() for head in heads]:
        assert box["x"] + box["width"] <= 700 and box["height"] >= 15


@chromium_only
def test_a_table_is_copied_or_saved_as_numbers_and_a_chart_as_a_picture(report):
    def saved(figure, kind):
        with report.expect_download() as download:
            report.locator(f"#figure-{figure}").get_by_role("button", name=kind).click()
        return download.value.path().read_bytes()

    heads, first, *_ = saved("rates", "CSV").decode("utf-8-sig").splitlines()
    assert heads.endswith(" high") and first.startswith("<b>A</b>,10,0.100,0.018,0.404")
    assert saved("bars", "SVG").startswith(b"<svg") and saved("bars", "PNG").startswith(b"\x89PNG")
    report.evaluate("navigator.clipboard.writeText = text => { window.copied = text }")
    report.locator("#figure-long").get_by_role("button", name="Copy").click()
    assert report.evaluate("copied").splitlines()[2] == "2\t4"


def test_a_scrolled_row_keeps_its_name(report):
    report.set_viewport_size({"width": 390, "height": 700})
    figure = report.locator("#figure-wide figure")
    figure.scroll_into_view_if_needed()
    figure.evaluate("box => box.scrollTo(900, 0)")
    assert 0 <= figure.locator("tbody th").first.bounding_box()["x"] < 40
    assert "⇢" in report.locator("#figure-wide .saving").evaluate("it => getComputedStyle(it, '::after').content")
