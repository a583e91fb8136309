"""The HTML report in a real browser."""

from rendering import PIECES

from decisionlog.trail.cells import encode


def night(project):
    old = project.row("use Redis", "chosen", phase="design", at="20:00")
    project.row("use Postgres", "chosen", f"src/a.py {{supersedes: {old}}}", phase="design", at="21:00")
    project.row("lint", "passed", why="the gate", phase="verify", at="22:00")
    project.row("run the suite", "2 failed", "src/a.py:2", phase="verify", at="23:00")
    project.commit()


def shown(page):
    return [text.strip() for text in page.locator(".row:visible .said").all_inner_texts()]


def test_search_filters_and_links_lead_to_rows(project, visit):
    night(project)
    page = visit()
    assert "1 warning" in page.inner_text("h1")
    page.keyboard.press("/")
    page.keyboard.type("GATE the")
    assert shown(page) == ["lint"] and page.inner_text("output") == "1 of 4"
    page.fill("[name=text]", "nowhere")
    assert shown(page) == [] and page.is_visible("#nothing")
    page.fill("[name=text]", "")
    page.select_option("[name=phase]", "design")
    assert shown(page) == ["use Redis", "use Postgres"]
    page.check("[name=standing]")
    assert shown(page) == ["use Postgres"]

    page.click("#attention .place a")
    assert page.inner_text(".row[open] .hit").strip() == "two = 2"
    page.check("[name=outcome][value=pass]")
    assert shown(page) == ["lint"]
    page.uncheck("[name=outcome][value=pass]")
    page.check("[name=urgent]")
    assert shown(page) == ["run the suite"]

    assert page.locator("svg .dot").count() == 4 and page.locator("svg .link").count() == 1
    page.click("svg .dot.replaced")
    page.click(".row[open][data-state=superseded] dd a >> nth=0")
    page.wait_for_selector(".row[open]:target >> text=Supersedes")
    assert page.inner_text(".row:target .said") == "use Postgres"


def test_it_fits_a_phone_in_both_schemes_and_reads_without_scripts(project, visit):
    project.write("src/wide.py", "x = 1  # " + "wide " * 80)
    project.row("W" * 300, "failed " + "y" * 200, "src/wide.py; https://example.com/" + "z" * 200, phase="p" * 90)
    night(project)
    colours = {}
    for scheme in ("light", "dark"):
        page = visit(viewport={"width": 360, "height": 740}, color_scheme=scheme)
        page.evaluate("document.querySelectorAll('details').forEach(node => node.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.querySelectorAll('.panel')].every(p => p.scrollWidth <= p.clientWidth)")
        colours[scheme] = page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert colours["dark"] < 60 and colours["light"] > 200
    page = visit(java_script_enabled=False)
    assert len(shown(page)) == 5 and not page.is_visible("#filters")


def test_a_long_trail_is_all_there_and_cells_stay_text(project, visit, monkeypatch):
    monkeypatch.setattr("decisionlog.render.html.page.MOST_CARDS", 20)
    nasty = "x " + " ".join(" ".join(PIECES).split()) + ' "><img src=x onerror=alert(1)>'
    cell = encode(nasty)
    project.row(cell, phase="frame", why=cell)
    first = project.rows()[0]["id"]
    project.row("cites a ghost", evidence="src/ghost.py")
    for number in range(300):
        project.row(f"step {number}")
    project.row(cell, cell, "javascript:alert(1); " + nasty.replace('"', ""), phase=cell, why=cell)
    page = visit()
    assert page.inner_text("output") == "303 of 303"
    assert shown(page)[0] == "cites a ghost" and shown(page)[-1] == nasty
    assert page.locator("#rest .row").count() == 200
    page.click("#rest button")
    assert page.locator("#rest .row").count() == 283 and not page.is_visible("#rest button")
    page.click(f"svg a[href='#row-{first}']")
    assert page.inner_text("#rest .row[open] .decision") == nasty
    assert page.locator("img, a[href^=javascript]").count() == 0 and page.locator("script").count() == 2
