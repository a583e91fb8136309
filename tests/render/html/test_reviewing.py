"""A review on the page, in a real browser."""

import os
import random
import subprocess
import sys

from PIL import Image
from rendering import TOKEN

PHONE = {"width": 390, "height": 740}


def listed(page):
    return page.locator(".row:visible .said").all_inner_texts()


def test_the_problems_are_on_the_first_screen(project, visit):
    for number in range(12):
        project.row("ported it", "FAIL", trail=f"t{number}")
    page = visit(viewport=PHONE)
    first = page.locator(".first-screen li", has_text="A failure still stands (×12)").bounding_box()
    assert first["y"] + first["height"] < PHONE["height"]


def test_every_commit_of_a_range_and_every_unlogged_one_shows_its_masked_diff(project, visit):
    project.row("began", at="20:00")
    shas = []
    for number, at in enumerate(("20:01", "20:02", "20:03", "22:00", "22:10")):
        project.write(f"lib/m{number}.py", f"value_{number} = '{TOKEN}'\n" + "x = 1\n" * 400)
        shas.append(project.commit(f"add {number}", "lib", at=at))
        if number == 2:
            project.row("added three", evidence=f"commits {shas[0][:9]}..{shas[2][:9]}", at="20:04")
    project.row("ended", at="23:30")
    page = visit()
    assert all(f"+value_{number}" in page.text_content(".trail") for number in (0, 1, 2))
    assert all(f"+value_{number}" in page.text_content("#attention") for number in (3, 4))
    assert TOKEN not in page.content() and f"git show {shas[0][:7]} has the rest" in page.text_content(".trail")


def test_search_matches_cells_and_filters_combine_and_come_back(project, visit):
    project.row("weighed the evidence", "passed", trail="a")
    project.row("ported it", "FAIL", trail="a")
    project.row("left it", "open", trail="b")
    page = visit()
    page.fill("[name=text]", "EVIDENCE")
    assert listed(page) == ["weighed the evidence"] and page.locator("mark:visible").all_inner_texts() == ["evidence"]
    page.fill("[name=text]", "")
    page.check("[value=fail]")
    page.check("[value=open]")
    assert listed(page) == ["ported it", "left it"]
    page.select_option("[name=trail]", ".audit/b.tsv")
    page.focus("#attention .place a")
    page.keyboard.press("Enter")
    page.wait_for_selector(".row[open] >> text=ported it")
    page.wait_for_selector(".row[open] > summary:focus")
    page.go_back()
    page.wait_for_selector("#attention .place a:focus")
    assert listed(page) == ["left it"] and page.input_value("[name=trail]") == ".audit/b.tsv"
    page.reload()
    assert listed(page) == ["left it"] and page.is_checked("[value=open]")


def test_the_focus_is_never_under_the_filter_bar(project, visit):
    for number in range(60):
        project.row(f"step {number}")
    page = visit(viewport={"width": 900, "height": 500})
    page.locator(".row summary").last.focus()
    for _ in range(25):
        page.keyboard.press("Shift+Tab")
        page.wait_for_function("() => document.activeElement.getBoundingClientRect().top >= filters.offsetHeight")
    assert page.evaluate("document.activeElement.tagName") == "SUMMARY"


def test_marks_and_a_sign_off_are_copied_as_commands_in_which_notes_stay_text(project, visit):
    project.row("ported `touch cell` $(touch cell)", "FAIL", trail="./it's.tsv")
    project.write(".audit/it's $(touch name).tsv", project.read("it's.tsv"))
    os.remove("it's.tsv")
    project.row("wrote it", "verified", "", trail="u")
    note = "-x it's \\' \"$(touch note)\" `touch note`; !! touch note"
    page = visit()
    page.click("#attention li:has-text('unsupported') [value=ok]")
    page.click(".row summary >> nth=0")
    page.click(".row[open] [value=flag]")
    page.keyboard.type(note)
    page.click("#review [value=reject] >> nth=0")
    page.keyboard.type(note)
    commands = page.input_value("#commands")
    os.remove("report.html")
    script = f'declog() {{ "{sys.executable}" -m decisionlog "$@"; }}; set -e\n{commands}'
    subprocess.run(["bash", "-c", script], check=True)
    feedback = project.json("feedback")
    assert feedback["flags"][0]["note"] == feedback["rejections"][0]["note"] == note
    assert "unsupported" not in project.rules() and not {"cell", "name", "note"} & set(os.listdir())
    project.run("resolve", feedback["flags"][0]["id"], "Fixed")
    assert "has changed since" in subprocess.run(["bash", "-c", script], capture_output=True, text=True).stderr


def test_a_flag_stays_under_a_base_on_an_older_row_and_on_an_edited_one(project, visit):
    older = project.row("older work")
    project.commit()
    project.git("checkout", "-qb", "run")
    project.run("mark", older, "flag", "--note", "first note")
    project.run("mark", project.row("newer work", at="23:00"), "flag", "--note", "second note")
    project.replace(".audit/t.tsv", "newer work", "reworded work")
    page = visit("--base", "main")
    for text in (page.inner_text("#attention"), project.out("report", "--base", "main")):
        assert "first note" in text and "second note" in text


def test_every_link_within_the_page_leads_to_its_row(project, visit, monkeypatch):
    monkeypatch.setattr("decisionlog.render.html.page.MOST_CARDS", 3)
    project.row("on the base", at="20:00")
    project.commit()
    project.git("checkout", "-qb", "run")
    first = project.row("step 0", "noted", at="21:00")
    project.row("names the first", "noted", f"{{depends: {first}}}", at="21:01")
    for number in range(1, 6):
        project.row(f"claim {number}", "verified", "", at=f"22:{number}0")
    page = visit("--base", "main")
    quoted = page.locator("#attention .quoted a")
    assert quoted.count() == 5
    for link in quoted.all():
        link.click()
        page.wait_for_selector(f"{link.get_attribute('href')}[open] .decision >> text={link.inner_text()}")
    for address in page.eval_on_selector_all("a[href^='#row-']", "all => all.map(a => a.getAttribute('href'))"):
        assert page.locator(address).count() == 1
    page.goto(f"{page.url.partition('#')[0]}#row-{first}")
    assert page.inner_text(f"#row-{first}[open] .decision") == "step 0"


def test_output_shows_its_first_failure_and_source_every_cited_range(project, visit):
    script = "print('ok\\n' * 50 + 'FAIL: test_first\\n' + 'noise\\n' * 90 + 'the end'); raise SystemExit(1)"
    project.run("exec", "t", "verify", "ran it", "why", "--", sys.executable, "-c", script, status=1)
    project.write("src/long.py", "".join(f"line_{n} = {n}\n" for n in range(1, 200)))
    project.row("cited two", evidence="src/long.py:20-21,150")
    project.commit()
    page = visit()
    page.evaluate("document.querySelectorAll('.row').forEach(node => node.open = true)")
    hits = [text.strip() for text in page.locator(".hit:visible").all_inner_texts()]
    assert hits == ["FAIL: test_first", "line_20 = 20", "line_21 = 21", "line_150 = 150"]
    assert "the end" in page.inner_text("pre:visible >> nth=1") and "never run" not in page.inner_text("main")
    assert "line_90 " not in page.inner_text("main")
    page.click(".fold >> text=122 more lines")
    assert "line_90 " in page.inner_text("main")


def test_a_large_picture_is_scaled_down_and_enlarges(project, visit):
    Image.frombytes("RGB", (2000, 300), random.Random(0).randbytes(1_800_000)).save("shot.png")
    project.row("looked", evidence="shot.png")
    project.commit()
    page = visit()
    page.click(".row summary")
    assert "Scaled down from 2,000 × 300" in page.inner_text(".row")
    page.click(".picture")
    assert page.locator("#enlarged img").bounding_box()["width"] >= 1600
    page.keyboard.press("Escape")
    assert not page.is_visible("#enlarged")


def test_a_cell_is_isolated_and_clamped_and_keeps_its_backticks(project, visit):
    project.row('שלום "a" ran `make` 3', "FAIL")
    project.row("long " * 400, trail="u")
    page = visit()
    assert page.inner_text("#attention li p:not(.head)").startswith('"שלום "a" ran `make` 3" failed')
    assert page.evaluate("getComputedStyle(document.querySelector('.said')).unicodeBidi") == "isolate"
    assert page.locator(".row").last.bounding_box()["height"] < 100
