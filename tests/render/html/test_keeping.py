"""The page keeps a person's work, tells the truth about what it shows, and can be found one's way around."""

import os
import shlex
import sys

from decisionlog.review import shareable


def run_commands(project, page, **expected):
    return [project.run(*shlex.split(line)[1:], **expected) for line in page.input_value("#commands").splitlines()]


def test_marks_and_notes_outlast_a_reload_and_a_second_press_but_not_new_content(project, visit):
    project.row("ported it", "FAIL")
    page = visit()
    flag = page.locator("#attention [value=flag]").first
    flag.click()
    page.keyboard.type("look again")
    commands = page.input_value("#commands")
    flag.click()
    assert page.input_value("#commands") == ""
    flag.click()
    page.reload()
    assert page.input_value("#commands") == commands and "look again" in commands
    project.row("more work", at="23:00")
    project.run("report", "-o", "report.html")
    page.reload()
    assert page.input_value("#commands") == ""


def test_filters_outlast_a_reload_after_a_link_and_their_counts_follow(project, visit):
    project.row("ported it", "FAIL", trail="a")
    project.row("left it", "open", trail="b")
    page = visit()
    page.click("#attention .place a >> nth=0")
    page.select_option("[name=trail]", ".audit/b.tsv")
    page.reload()
    assert page.locator(".row:visible .said").all_inner_texts() == ["left it"]
    assert "fail (0)" in page.inner_text(".choices")
    page.click("[name=clear]")
    assert page.locator(".row:visible").count() == 2 and "fail (1)" in page.inner_text(".choices")


def test_withdrawing_a_flag_accepts_nothing_and_marks_show_on_their_finding(project, visit):
    row = project.row("ported it", "FAIL")
    rules = project.rules()
    project.run("mark", row, "flag", "--note", "why so")
    page = visit()
    assert "why so" in page.inner_text("#attention .marked")
    page.click("text=Withdraw the flag")
    run_commands(project, page)
    assert project.rules() == rules and not project.json("feedback")["flags"]
    project.run("mark", row, "ok", "--note", "known fault")
    assert "known fault" in visit().text_content(".notes .marked")


def test_a_command_from_an_old_page_says_so(project):
    project.row("ported it")
    assert "page is out of date" in project.run("mark", "0123456789ab", "ok", status=2).stderr


def test_a_committed_change_shows_though_the_file_was_edited_since(project, visit):
    project.git("checkout", "-qb", "run")
    project.write("src/a.py", "committed = 1\n")
    project.row("changed it", evidence="src/a.py")
    project.commit()
    project.write("src/a.py", "committed = 1\nprivate = 2\n")
    page = visit("--base", "main")
    page.click(".row summary")
    page.click("text=See its diff")
    text = page.inner_text(".file[open]")
    assert "+committed = 1" in text and "not committed" in text and "private" not in text


def test_a_full_page_has_true_counts_and_room_for_a_short_commit(project, visit, monkeypatch):
    monkeypatch.setattr(shareable, "_SHOWN_BYTES", shareable._KEPT_FOR_SHORT + 100)
    for name, length in (("a", 200), ("b", 200), ("c", 12)):
        project.write(f"lib/{name}.py", f"{name} = 1\n" * length)
    project.row("added them", "FAIL", f"commit {project.commit('add', 'lib')}")
    text = visit().text_content(".row")
    assert text.count("+200") == 2 and "+b = 1" not in text and "+c = 1" in text


def test_a_failure_that_only_words_resolved_stays_red_and_its_output_is_found(project, visit):
    project.write("test_x.py", "def test_leap_year():\n    assert False\n")
    project.run("exec", "t", "verify", "ran it", "why", "--", sys.executable, "-m", "pytest", "test_x.py", status=1)
    project.run("resolve", ".audit/t.tsv:2", "fixed")
    page = visit()
    assert "claimed resolved" in page.inner_text(".row.fail summary")
    page.fill("[name=text]", "test_leap_year")
    assert page.locator(".row.fail").is_visible()
    title = page.inner_text("#attention b >> nth=0")
    page.fill("[name=text]", title)
    assert title in page.inner_text("#elsewhere")


def test_every_superseded_row_and_a_dependency_are_links(project, visit):
    ids = [project.row(f"step {number}", "noted") for number in range(6)]
    last = project.row("redid them", "noted", f"{{supersedes: {', '.join(ids[:5])}; depends: {ids[5]}}}", at="23:00")
    page = visit()
    assert [page.locator(f"#row-{last} a[href='#row-{id}']").count() for id in ids] == [1] * 6


def test_a_trail_that_was_made_again_shows_its_lost_rows_and_safe_advice(project, visit):
    project.row("the first attempt")
    project.commit()
    os.remove(".audit/t.tsv")
    project.commit()
    project.row("the second attempt", at="23:00")
    project.commit()
    finding = visit().locator("li:has-text('trail-removed')")
    assert "the first attempt" in finding.text_content() and "Restore it" not in finding.text_content()
    command = finding.locator("code:has-text('git show')").text_content()
    assert "the first attempt" in project.git(*shlex.split(command)[1:])


def test_on_a_phone_the_way_around_is_in_reach_and_everything_fits(project, visit):
    for number in range(30):
        project.row(f"claim {number}", "verified", "")
    page = visit(viewport={"width": 360, "height": 640})
    for target in ("#contents", "#find", "#jump"):
        box = page.locator(target).bounding_box()
        assert box["height"] >= 44 and box["y"] + box["height"] <= 640 and box["x"] + box["width"] <= 360
    assert page.evaluate("[...document.querySelectorAll('.chip')].every(c => c.getBoundingClientRect().right < 348)")
    page.click("#find")
    page.wait_for_selector("[name=text]:focus")
    page.select_option("#contents", "Your review")
    assert 0 <= page.locator("#review h2").bounding_box()["y"] + 1 < 100


def test_findings_of_one_kind_are_folded_and_the_first_screen_leads_to_them(project, visit):
    for trail in "abcde":
        project.row("cited it", evidence="src/gone.py", trail=trail)
    page = visit()
    assert page.locator("#attention li.warning:visible").count() == 1
    page.click(".first-screen a[href^='#finding-']")
    assert page.locator("#attention li:target").is_visible()
    page.click("text=4 more of this kind")
    assert page.locator("#attention li.warning:visible").count() == 5
