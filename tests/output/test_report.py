"""The report in a real browser. These tests need playwright and a Chromium on the path."""

import shutil

import pytest

import gaussgraph as gg
from tests.output import fits

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PIXELS = """(rgb) => {
  picture.draw();
  const { data } = picture.canvas.getContext("2d").getImageData(0, 0, picture.canvas.width, picture.canvas.height);
  let count = 0;
  for (let k = 0; k < data.length; k += 4)
    count += data[k + 3] > 20 && rgb.every((v, c) => Math.abs(data[k + c] - v) < 12);
  return count;
}"""
BLUE, RED, ORANGE = [0x21, 0x66, 0xAC], [0xC8, 0x37, 0x2D], [0xE6, 0x9F, 0x00]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not CHROMIUM:
        pytest.skip("no Chromium on the path")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on("request", lambda request: None if request.is_navigation_request() else problems.append(request.url))

    def show(fit, **options):
        fit.report(tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield show
    page.close()
    assert not problems


def column(page, k):
    return page.locator(f"#edges td:nth-child({k})").all_text_contents()


def click_vertex(page, name):
    find = (
        "(name) => { picture.draw(); const v = data.names.indexOf(name); return {x: picture.px[v], y: picture.py[v]} }"
    )
    page.click("#picture", position=page.evaluate(find, name))


def test_click_sort_filter_and_zoom(show):
    page = show(fits.marks())
    assert "88 rows" in page.inner_text("#facts") and "standard error" in page.inner_text("#edges thead")
    page.click("#edges th:nth-child(3) button")
    ascending = column(page, 3)
    assert len(ascending) == 6 and ascending == sorted(ascending, key=float)
    page.click("#edges th:nth-child(3) button")
    assert column(page, 3) == ascending[::-1]
    click_vertex(page, "vectors")
    assert page.inner_text("#vertex-name") == "vectors" and page.inner_text("#edge-count") == "Edges (2 of 6)"
    page.keyboard.press("Escape")
    page.fill("#floor", "99")
    assert column(page, 3) == ascending[-1:]
    before = page.evaluate("picture.scale")
    page.hover("#picture")
    page.mouse.wheel(0, 300)
    page.wait_for_function(f"() => picture.scale < {before}")


def test_names_stay_text(show):
    page = show(fits.hostile(), title=fits.HOSTILE[0])
    assert page.title() == fits.HOSTILE[0] and fits.HOSTILE[0] in page.inner_text("#notes")
    assert set(fits.HOSTILE[:4]) <= set(column(page, 1))
    page.fill("#search", "<IMG")
    page.press("#search", "Enter")
    assert page.inner_text("#vertex-name") == fits.HOSTILE[3]
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 0
    page.click("#clear")
    assert page.evaluate(PIXELS, BLUE) > 100 and page.evaluate(PIXELS, RED) > 100
    page.goto("about:blank")
    page.set_content(fits.hostile()._repr_html_())
    assert page.locator("script, img").count() == 0 and page.locator("line").count() == 4


def test_classes_are_shown(show):
    page = show(fits.colored())
    assert "vertex class 2" in page.inner_text("#legend") and page.evaluate(PIXELS, BLUE) == 0
    with_edges = page.evaluate(PIXELS, ORANGE)
    page.uncheck("#by-class")
    assert 100 < page.evaluate(PIXELS, ORANGE) < with_edges and page.evaluate(PIXELS, BLUE) > 100


def test_no_edges(show):
    page = show(gg.fit(gg.gallery.example("marks"), gg.Graph([], ["algebra"])))
    click_vertex(page, "algebra")
    assert page.inner_text("#vertex-name") == "algebra" and page.inner_text("#edge-count") == "Edges (0)"


def test_ten_thousand_vertices(show):
    page = show(fits.lattice(10_000))
    assert page.inner_text("#edge-count") == "Edges (19,800)" and len(column(page, 1)) == 100
    page.click("#more")
    assert len(column(page, 1)) == 200
    page.fill("#search", "5050")
    page.press("#search", "Enter")
    assert sorted(set(column(page, 1) + column(page, 2))) == ["4950", "5049", "5050", "5051", "5150"]
    click_vertex(page, "5051")
    assert page.inner_text("#vertex-name") == "5051"


def test_factors_are_listed_as_text(show):
    page = show(fits.hostile_factor())
    assert "1 hidden factor removed" in page.inner_text("#facts")
    assert all(name in page.inner_text("#factors") for name in fits.HOSTILE[:4])
    assert page.evaluate("window.ran") is None and not page.locator("img").count()
    click_vertex(page, "=1+1")
    assert "factor 1" in page.inner_text("#vertex-facts")
    assert not show(fits.marks()).locator("#factors").count()
