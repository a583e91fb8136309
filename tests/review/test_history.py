import pytest

TRAIL = ".audit/t.tsv"


def lines(project):
    return project.read(TRAIL).splitlines(keepends=True)


@pytest.mark.parametrize("commit", [True, False])
def test_an_edit_shows_old_and_new(honest, commit):
    honest.replace(TRAIL, "sized the job", "measured the job")
    if commit:
        honest.commit()
    [finding] = honest.findings()
    assert (finding["rule"], finding["level"], finding["lines"]) == ("rewritten", "error", [2])
    assert "sized the job" in finding["message"] and "measured the job" in finding["message"]
    honest.run("check", status=1)
    honest.run("check", "--fail-on", "never")


def test_an_edited_result_is_a_warning_that_points_to_resolve(honest):
    honest.replace(TRAIL, "\topen", "\tdone")
    [finding] = honest.findings()
    assert (finding["rule"], finding["level"]) == ("result-edited", "warning")
    assert "declog resolve" in finding["message"]


def test_an_undone_edit_is_still_seen_once(honest):
    honest.replace(TRAIL, "sized", "hid")
    honest.commit()
    honest.replace(TRAIL, "hid", "sized")
    honest.commit()
    [finding] = honest.findings()
    assert finding["rule"] == "rewritten" and "restored" in finding["message"]


def test_reordering(honest):
    header, first, *rest = lines(honest)
    honest.write(TRAIL, "".join([header, *rest, first]))
    assert [(f["rule"], f["lines"]) for f in honest.findings()] == [("rewritten", [6])]


def test_a_deleted_row_is_marked_by_its_old_id(honest):
    old = honest.rows()[0]["id"]
    honest.write(TRAIL, "".join(lines(honest)[:1] + lines(honest)[2:]))
    assert [f["rows"] for f in honest.findings()] == [[old]]
    honest.run("mark", old[:6], "ok")
    honest.commit()
    assert honest.rules() == [] and honest.rules("--all") == ["rewritten"]


def test_line_ends_and_renames_are_no_edit(honest):
    honest.write(TRAIL, "\ufeff" + honest.read(TRAIL).replace("\n", "\r\n"))
    honest.commit()
    honest.git("mv", TRAIL, ".audit/u.tsv")
    for number in range(20):
        honest.row(f"step {number}", trail="u", at="23:40")
    assert honest.rules() == []
    honest.commit()
    assert honest.rules() == []


def test_an_edit_is_followed_through_a_rename(honest):
    honest.replace(TRAIL, "sized", "hid")
    honest.commit()
    honest.git("mv", TRAIL, ".audit/u.tsv")
    honest.replace(".audit/u.tsv", "wrote it up", "wrote nothing")
    honest.commit()
    assert [(f["rule"], f["trail"]) for f in honest.findings("u")] == [("rewritten", ".audit/u.tsv")] * 2


def test_a_union_merge_is_no_edit_but_a_merge_that_drops_a_row_is(honest):
    honest.git("checkout", "-qb", "side")
    honest.row("theirs", at="23:40")
    honest.commit()
    honest.git("checkout", "-q", "main")
    honest.row("ours", at="23:40")
    before = honest.commit()
    honest.write(".git/info/attributes", "*.tsv merge=union\n")
    honest.git("merge", "-q", "side")
    assert honest.rules() == []
    honest.git("reset", "-q", "--hard", before)
    honest.git("merge", "-q", "-s", "ours", "side")
    [finding] = honest.findings()
    assert finding["rule"] == "rewritten" and "theirs" in finding["message"]


def test_a_removed_trail_and_a_new_one_of_its_name(honest):
    honest.git("checkout", "-qb", "topic")
    honest.git("rm", "-q", TRAIL)
    assert honest.rules() == ["trail-removed"]
    honest.commit()
    honest.row("a fresh start", at="23:50")
    honest.commit()
    assert honest.rules() == ["trail-removed"]
    assert honest.rules("--base", "main") == ["rewritten"]


def test_a_base_counts_only_the_branch(honest):
    honest.git("checkout", "-qb", "topic")
    honest.row("new work", "FAIL", trail="mine", at="23:40")
    honest.commit()
    honest.git("checkout", "-q", "main")
    honest.replace(TRAIL, "sized", "hid")
    honest.row("old work", "blocked", at="23:35")
    honest.commit()
    honest.git("checkout", "-q", "topic")
    honest.git("merge", "-q", "main")
    assert honest.rules("--base", "main") == ["failed"]
    assert "--output" in honest.run("check", "--base=--output=x", status=2).stderr


def test_a_branch_cannot_excuse_itself(honest):
    honest.git("checkout", "-qb", "topic")
    honest.replace(TRAIL, "sized", "hid")
    honest.run("mark", "t:2", "ok")
    honest.write(".audit/config.toml", '[rules]\nrewritten = "off"\n[check]\ntrust_branch_marks = true\n')
    honest.commit()
    assert honest.rules("--base", "main") == ["rewritten", "gate-changed"]


def test_the_base_can_trust_the_branchs_marks(honest):
    honest.write(".audit/config.toml", "[check]\ntrust_branch_marks = true\n")
    honest.commit()
    honest.git("checkout", "-qb", "topic")
    honest.replace(TRAIL, "sized", "hid")
    honest.run("mark", "t:2", "ok")
    assert honest.rules("--base", "main") == []


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [("FAIL", "done", "result-edited"), ("tried it", "hid it", "rewritten"), ("needed", "wanted", "rewritten")],
)
def test_a_marked_row_is_guarded_without_git(folder, old, new, rule):
    folder.run("mark", folder.row("tried it", "FAIL"), "flag")
    folder.replace(TRAIL, old, new)
    assert folder.rules()[0] == rule
    folder.run("mark", "t:2", "ok")
    assert folder.rules() == []


def test_shallow_clones_worktrees_and_no_commits_say_what_was_not_checked(honest, monkeypatch):
    honest.git("clone", "-q", "--depth=1", f"file://{honest.path}", "../shallow")
    honest.git("worktree", "add", "-q", "../tree")
    honest.git("init", "-q", "../empty")
    honest.write("../empty/decisions.tsv", honest.read(TRAIL))
    for name, said in (("tree", None), ("shallow", "shallow"), ("empty", "no commits")):
        monkeypatch.chdir(honest.path.parent / name)
        for base in ([], ["--base", "main"]):
            findings = honest.findings(*base, notes=True)
            assert [f["rule"] for f in findings] == (["not-checked"] if said else [])
            assert not said or said in findings[0]["message"]


def test_no_git_program(honest):
    done = honest.spawn("check", env={"PATH": "/nowhere"})
    assert done.returncode == 1 and "git is not installed" in done.stdout


def test_deleting_a_marked_trail_loses_neither_the_fact_nor_the_flags(folder):
    id = folder.row("tried it", "FAIL")
    folder.run("mark", id, "flag", "--note", "wrong")
    (folder.path / TRAIL).unlink()
    assert folder.rules() == ["trail-removed"] and "wrong" in folder.out("feedback")
    folder.run("mark", id, "ok")
    assert folder.rules() == []


def test_an_edited_mark_is_an_error_even_once_its_file_is_gone(honest):
    honest.run("mark", "t:2", "flag")
    honest.commit()
    honest.replace(".audit/reviews/t.tsv", "\tflag", "\tok")
    honest.commit()
    honest.git("rm", "-q", ".audit/reviews/t.tsv")
    assert honest.rules() == ["rewritten", "trail-removed"]


def test_ignored_marks_on_another_branchs_rows_are_no_loss(honest):
    honest.write(".git/info/exclude", ".audit/reviews/\n")
    honest.git("checkout", "-qb", "topic")
    for trail in ("t", "mine"):
        honest.run("mark", honest.row("on the branch", at="23:40", trail=trail), "ok")
    honest.commit()
    on_its_branch = honest.rules()
    honest.git("checkout", "-q", "main")
    assert honest.rules() == on_its_branch
    assert not {"rewritten", "trail-removed"} & set(on_its_branch)


def test_a_shallow_clones_report_is_no_clean_bill(honest, monkeypatch):
    honest.git("clone", "-q", "--depth=1", f"file://{honest.path}", "../shallow")
    monkeypatch.chdir(honest.path.parent / "shallow")
    report = honest.json("report")
    assert (report["level"], report["headline"]) == ("warning", "History not checked")


def test_marked_rows_that_swap_places_are_seen_without_git(folder):
    for decision in ("first", "second"):
        folder.run("mark", folder.row(decision), "ok")
    header, first, second = lines(folder)
    folder.write(TRAIL, header + second + first)
    [finding] = folder.findings()
    assert finding["rule"] == "rewritten" and "reordered" in finding["message"]
