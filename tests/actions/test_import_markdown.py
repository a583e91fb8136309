import shutil

import pytest

LEDGER = ".audit/approved/decisions.tsv"
LOG = """\
# Decision log

## [2026-04-10] — [Pricing]
**Decision:** Two tiers, at $9 and $29 [draft] | see #12 -- ask @cfo `now`
**Supersedes:** 2026-03-02
**Confidence:** High (after the survey)
**Mood:** cheerful

---

## 2026-03-02 -- Pricing
**Decision:** Keep one paid tier
**Owner:** [CFO]
**Review Date:** 2026-09-01
**Deadline:** soon
**Rationale:** Simple to explain,
and to bill
**User Override:** none
**Tags:** pricing, growth
**Rejected Alternatives:**
- Usage pricing -- too hard to forecast [DO_NOT_RESURFACE]
- Free for ever — no revenue
**Action Items:**
- [ ] Update the site -- Owner: CMO -- Due: 2026-03-20
- [x] Tell sales -- Owner: CRO -- Completed: 2026-03-05 -- Result: done by email

## 2026-03-02 -- Hiring
"""


def decisions(folder):
    return folder.json("decisions", "--all")["decisions"]


@pytest.mark.parametrize(
    "saved", [LOG, "\ufeff" + LOG.replace("\n", "\r\n"), LOG.replace(" -- O", " — O").replace("\n- ", "\n  * ")]
)
def test_everything_is_placed_or_reported_by_line(folder, saved):
    folder.write("log.md", saved)
    reported = folder.run("import", "log.md").stderr
    assert [line.split(":")[2] for line in reported.splitlines()] == ["7", "15"]
    old, hiring, new = decisions(folder)
    assert (old["status"], old["owner"], old["why"]) == ("superseded", "CFO", "Simple to explain, and to bill")
    assert (hiring["decision"], new["supersedes"], new["fields"]["confidence"]) == ("Hiring", [old["id"]], "0.9")
    assert [(a["owner"], a["due"], a["result"]) for a in old["actions"]] == [
        ("CMO", "2026-03-20", None),
        ("CRO", None, "done by email"),
    ]
    assert [(r["why"], r["do_not_resurface"]) for r in old["rejected"]] == [
        ("too hard to forecast", True),
        ("no revenue", False),
    ]
    folder.run("propose", "t", "p", "usage pricing", "w", status=1)


def test_a_second_import_adds_only_what_is_new(folder):
    folder.write("log.md", LOG)
    folder.run("import", "log.md")
    folder.run("reopen", decisions(folder)[0]["rejected"][0]["id"], "--why", "new data", "--yes")
    before = folder.read(LEDGER)
    folder.run("import", "log.md", "--by", "someone else")
    assert folder.read(LEDGER) == before
    folder.replace("log.md", "[ ] Update", "[x] Update")
    assert "1 row" in folder.out("import", "log.md")
    folder.replace("log.md", "[CFO]", "CEO")
    assert "--yes" in folder.run("import", "log.md", status=2).stderr
    folder.run("import", "log.md", "--yes")
    assert decisions(folder)[0]["owner"] == "CEO"


def test_our_export_round_trips(folder):
    folder.write("log.md", LOG)
    folder.run("import", "log.md")
    options = ["--alt", "a — b", "--type", "one-way", "--evidence", "docs/a_b.md", "--context", "<b>*x*</b>"]
    id = folder.out("approve", folder.out("propose", "t", "", "[none]", "-1", *options), "--yes")
    folder.run("resolve", id, "shipped", "--rating", "good", "--yes")
    folder.run("reject", folder.out("propose", "t", "p", "Ads", "w"), "--why", "no", "--do-not-resurface", "--yes")
    export = folder.out("decisions", "--all", "--format", "markdown")
    folder.write("export.md", export)
    assert "0 rows" in folder.out("import", "export.md")
    shutil.rmtree(folder.path / ".audit")
    assert folder.run("import", "export.md").stderr == ""
    assert folder.out("decisions", "--all", "--format", "markdown") == export
    assert "at $9 and $29 [draft] | see #12 -- ask @cfo `now`" in decisions(folder)[2]["decision"]


@pytest.mark.parametrize("content", [b"# Notes\nnothing dated\n", LOG.encode("utf-16")])
def test_a_file_with_no_entry_is_refused(folder, content):
    folder.write("log.md", content)
    assert "UTF-8, with headings" in folder.run("import", "log.md", status=2).stderr


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("## 2026-11-02 -- Again\n**Decision:** Usage pricing\n", "rejected for good"),
        ("```\n## 2026-11-02 -- Template\n**Decision:** X\n```\n", "code block"),
        ("<!--\n## 2026-11-02 -- Draft\n-->\n", "comment"),
    ],
)
def test_what_nobody_approved_is_left_out(folder, addition, cause):
    folder.write("log.md", LOG + addition)
    assert cause in folder.run("import", "log.md").stderr and len(decisions(folder)) == 3


def test_a_corrected_typo_does_not_double_its_entry(folder):
    folder.write("log.md", LOG)
    folder.run("import", "log.md")
    folder.replace("log.md", "one paid tier", "one paid plan")
    assert "other words" in folder.run("import", "log.md").stderr and len(decisions(folder)) == 3


def test_notes_and_one_line_lists(folder):
    folder.write(
        "log.md", "## 2026-01-01 -- A\n**Rejected:** GCP -- cost; Azure -- skills\n- Bare metal\n  - see deck\n"
    )
    folder.run("import", "log.md")
    found = [(r["decision"], r["why"]) for r in decisions(folder)[0]["rejected"]]
    assert found == [("GCP", "cost"), ("Azure", "skills"), ("Bare metal", "see deck")]
