import random
from fractions import Fraction

import choix
import icepool
import numpy as np
import pytest
import statsmodels.api as sm
from icepool import d

ROLLS = {
    "100d6": lambda: 100 @ d(6),
    "20d10kh5": lambda: d(10).highest(20, 5),
    "5d8kl2 - d4": lambda: d(8).lowest(5, 2) - d(4),
    "3d6!": lambda: 3 @ d(6).explode(depth=9),
    "3d4!>=3kh2": lambda: d(4).explode([3, 4], depth=9).highest(3, 2),
    "4d6r1kh3": lambda: d(6).reroll([1], depth="inf").highest(4, 3),
    "2d6ro<3 * 2": lambda: (2 @ d(6).reroll([1, 2], depth=1)) * 2,
    "7d10cs>=8": lambda: 7 @ d(10).map(lambda face: int(face >= 8)),
    "5d6kl3cs>2": lambda: 3 - d(6).map(lambda face: int(face <= 2)).highest(5, 3),
    "3d6 + 1 >= 2d10": lambda: (3 @ d(6) + 1 >= 2 @ d(10)).map(lambda holds: int(holds)),
    "max(2d[1, 1, 5], d12 // 2)": lambda: icepool.highest(2 @ icepool.Die([1, 1, 5]), d(12) // 2),
}


def metrics(project, body):
    project.write("m.toml", f"format = 2\n{body}")
    results = project.results("m.toml")
    return results["dimensions"], results["metrics"]


@pytest.mark.parametrize("roll", ROLLS)
def test_dice_equal_icepool(project, roll):
    dimensions, found = metrics(project, f"metrics.r = {{ kind = 'dice', roll = '{roll}' }}")
    die, results = ROLLS[roll](), dimensions["r_result"]
    ours = {result: text for result, text in zip(results, found["r.chance"]["exact"]) if text != "0"}
    assert ours == {result: str(Fraction(ways, die.denominator())) for result, ways in die.items() if ways}
    assert found["r.at_least"]["exact"] == [str(Fraction(die.probability(">=", result))) for result in results]
    assert Fraction(found["r.mean"]["exact"]) == die.mean()


def test_a_cost_curve_equals_statsmodels(project):
    draw = np.random.default_rng(1)
    stats = draw.integers(0, 9, (60, 3))
    costs = (stats @ [0.5, 0.4, 0.2] + draw.normal(0, 0.4, 60) + 4 * (np.arange(60) == 7)).round()
    project.write(
        "c.csv", "id,cost,a,b,e\n" + "\n".join(f"c{n},{costs[n]},{a},{b},{e}" for n, (a, b, e) in enumerate(stats))
    )
    _, found = metrics(
        project,
        "data.c.file = 'c.csv'\n[metrics.f]\nkind = 'cost_curve'\nof = 'c.cost'\nover = 'c'\n"
        "stats = { a = 'c.a', b = 'c.b', e = 'c.e' }",
    )
    fit = sm.OLS(costs, sm.add_constant(stats)).fit()
    scores, _, chances = fit.outlier_test().T
    low, high = fit.conf_int().T
    expected = {"price": fit.params, "price_low": low, "price_high": high, "score": scores, "r2": fit.rsquared}
    for output, wanted in expected.items():
        assert found[f"f.{output}"]["values"] == pytest.approx(wanted, abs=1e-6)
    assert found["f.outlier"]["values"] == list(chances < 0.05) and sum(chances < 0.05) == 1


def contests(size):
    draw = random.Random(size)
    offers = [draw.sample(range(6), size) for _ in range(500)]
    return [(offer, draw.choices(offer, [1 + thing + (thing == offer[0]) for thing in offer])[0]) for offer in offers]


def by_number(labels, values):
    return [value for _, value in sorted(zip(labels, values))]


def test_ratings_from_matches_equal_choix_and_a_logistic_fit(project):
    games = contests(2)
    project.write("m.csv", "a,b,winner\n" + "\n".join(f"d{a},d{b},d{winner}" for (a, b), winner in games))
    keys = "kind = 'ratings', wins = 'm.first_score', games = 'm.first_games', rows = 'a', columns = 'b'"
    dimensions, found = metrics(
        project,
        "data.m = { file = 'm.csv', grid = ['a', 'b'], winner = 'winner' }\n"
        f"metrics = {{ r = {{ {keys} }}, f = {{ {keys}, first_player = true }} }}",
    )
    wanted = choix.ilsr_pairwise(6, [(winner, a + b - winner) for (a, b), winner in games], tol=1e-12)
    assert by_number(dimensions["a"], found["r.value"]["values"]) == pytest.approx(wanted, abs=1e-7)

    centred = np.vstack([np.eye(5), -np.ones(5)])
    rows = np.array([[*(centred[a] - centred[b]), 1] for (a, b), _ in games])
    fit = sm.Logit([int(winner == a) for (a, _), winner in games], rows).fit(disp=0)
    low = fit.conf_int()[:, 0]
    assert by_number(dimensions["a"], found["f.low"]["values"])[:5] == pytest.approx(low[:5], abs=1e-6)
    assert found["f.first_low"]["values"] == pytest.approx(low[5], abs=1e-6)


def test_ratings_from_picks_equal_choix(project):
    picks = contests(3)
    project.write("p.csv", "offered,picked\n" + "\n".join(f"c{a};c{b};c{c},c{pick}" for (a, b, c), pick in picks))
    dimensions, found = metrics(
        project,
        "data.p = { file = 'p.csv', by = [] }\n"
        "metrics.r = { kind = 'ratings', log = 'p', picked = 'picked', offered = 'offered' }",
    )
    wanted = choix.ilsr_top1(
        6, [(pick, [other for other in offer if other != pick]) for offer, pick in picks], tol=1e-12
    )
    assert by_number(dimensions["choice"], found["r.value"]["values"]) == pytest.approx(wanted, abs=1e-7)


def test_an_ods_file_is_read_as_it_looks(project):
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.table import CoveredTableCell, Table, TableCell, TableRow

    def text(words):
        return TableCell(valuetype="string", stringvalue=words)

    document, table = OpenDocumentSpreadsheet(), Table(name="Cards")
    merged = TableCell(valuetype="float", value=2, numberrowsspanned=2)
    for cells in [[text("id"), text("cost")], [text("a"), merged], [text("b"), CoveredTableCell()]]:
        row = TableRow()
        for cell in cells:
            row.addElement(cell)
        table.addElement(row)
    document.spreadsheet.addElement(table)
    document.save(str(project.folder / "c.ods"))
    assert metrics(project, "data.c.file = 'c.ods'\nmetrics.x = 'c.cost'")[1]["x"]["values"] == [2, 2]
