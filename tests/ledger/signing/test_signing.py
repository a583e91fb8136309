from contextlib import chdir

import pytest
from playground import HEADER, Project
from tui.driving import reviewing

from decisionlog.actions.sign import signing_afterwards
from decisionlog.ledger.signing import ssh
from decisionlog.ledger.signing.signers import row_digest
from decisionlog.trail.reader import read_trail

LEDGER = ".audit/approved/decisions.tsv"
MARKS = ".audit/reviews/t.tsv"


def approve(project, decision, *options):
    return project.out("approve", project.row(decision, "proposed"), "--yes", *options)


def bar(project, decision):
    return project.out("reject", project.row(decision, "proposed"), "--why", "no", "--do-not-resurface", "--yes")


def append(project, name, text):
    project.write(name, (project.read(name) if (project.path / name).exists() else HEADER) + text)


def is_barred(project, decision):
    return project.run("propose", "other", "plan", decision, "why", status=None).exit_code != 0


def test_a_signed_ruling_counts_and_its_signature_is_not_shown(signing):
    approve(signing, 'Use "tabs"; =always, café')
    assert "tabs" in signing.out("context")
    assert signing.rules("--base", "main") == []
    assert [each["act"] for each in signing.json("report", "--base", "main")["sign_offs"]] == ["approved"]
    assert signing.json("search", "signed")["rows"] == []


def test_an_outright_guard_is_signed(signing):
    signing.run("guard", "src/", "--why", "frozen", "--yes")
    assert "`src/` may not change" in signing.out("context") and "unsigned" not in signing.rules()


def test_an_appended_ruling_has_no_effect_until_it_is_signed(signing):
    signing.row("Use tabs", "approved", trail=LEDGER)
    assert "tabs" not in signing.out("context")
    assert signing.rules() == ["unsigned"]
    assert "terminal" in signing.run("sign", status=2).stderr
    assert signing.out("sign", "--yes") == "Signed 1 row."
    assert "tabs" in signing.out("context") and "unsigned" not in signing.rules()


def test_a_branch_cannot_add_its_own_key(signing, keys, monkeypatch):
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "agent"))
    signing.run("init", "--signing")
    signing.commit("list myself")
    done = signing.run("approve", signing.row("Use tabs", "proposed"), "--yes")
    assert "not listed" in done.stderr
    assert "unsigned" in signing.rules() and "unsigned" in signing.rules("--base", "main")
    assert "tabs" not in signing.out("context")


def test_with_no_key_it_says_what_to_do_and_flags_still_work(signing, monkeypatch):
    monkeypatch.delenv("DECLOG_SIGNING_KEY")
    row = signing.row("ported it", "FAIL")
    log = signing.write("log.md", "## 2026-03-02 -- Pricing\n\n**Decision:** Charge by seat\n")
    for command in (("approve", row, "--yes"), ("mark", row, "ok"), ("import", log, "--yes")):
        assert "DECLOG_SIGNING_KEY" in signing.run(*command, status=2).stderr
    assert not (signing.path / LEDGER).exists()
    signing.run("mark", row, "flag", "--note", "again")
    assert "again" in signing.out("feedback")


def test_gits_own_key_is_used(signing, keys, monkeypatch):
    monkeypatch.delenv("DECLOG_SIGNING_KEY")
    signing.git("config", "user.signingkey", str(keys / "owner.pub"))
    approve(signing, "Use tabs")
    assert "tabs" in signing.out("context")


def test_without_ssh_keygen_nothing_counts_as_signed(signing, monkeypatch):
    approve(signing, "Use tabs")
    ssh.verified_key.cache_clear()
    monkeypatch.setattr(ssh.shutil, "which", lambda name: None if name == "ssh-keygen" else name)
    assert "tabs" not in signing.out("context") and "OpenSSH" in signing.out("context")
    assert "OpenSSH" in signing.findings()[0]["message"]


def test_only_a_signed_ok_clears_a_finding_and_the_verdict_need_not_name_it(signing):
    row = signing.row("ported it", "FAIL", "by eye")
    signing.run("mark", row, "ok")
    assert signing.rules("--base", "main") == []
    assert "relying" not in signing.out("report", "--base", "main")
    signing.write(MARKS, "".join(signing.read(MARKS).splitlines(True)[:2]))
    assert {"unsigned", "failed"} <= set(signing.rules())


def test_a_signature_fits_no_other_row(signing):
    approve(signing, "Use tabs")
    _, ruling, signature = signing.read(LEDGER).splitlines(True)
    append(signing, LEDGER, ruling.replace("tabs", "spaces").replace("approves: ", "approves: 0") + signature)
    assert "spaces" not in signing.out("context") and "tabs" in signing.out("context")


def test_an_unsigned_or_replayed_reopening_lifts_nothing(signing):
    rejection = bar(signing, "Add dots")
    append(signing, LEDGER, f"2030-01-01T00:00:00Z\tbuild\tAdd dots\twhy\t{{reopens: {rejection}}}\treopened\n")
    assert is_barred(signing, "Add dots")
    before = signing.read(LEDGER)
    signing.run("reopen", rejection, "--why", "changed", "--yes")
    reopening = signing.read(LEDGER).removeprefix(before)
    assert not is_barred(signing, "Add dots")
    signing.run("reject", rejection, "--why", "still no", "--do-not-resurface", "--yes")
    signing.write(LEDGER, signing.read(LEDGER).replace(reopening, "") + reopening * 2)
    assert is_barred(signing, "Add dots")


def test_older_rows_count_but_cannot_be_moved_past_a_ruling(project, keys, monkeypatch):
    rejection = project.row("Add dots", "rejected", "{resurface: never}", trail=LEDGER)
    project.row("Add dots", "reopened", f"{{reopens: {rejection}}}", trail=LEDGER)
    project.row("Use tabs", "approved", trail=LEDGER)
    project.commit("rule")
    project.write(".audit/allowed_signers", f"owner@example.com {(keys / 'owner.pub').read_text()}")
    project.commit("list the signers")
    assert "tabs" in project.out("context") and "unsigned" not in project.rules()
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "owner"))
    project.run("reject", rejection, "--why", "no", "--do-not-resurface", "--yes")
    lines = project.read(LEDGER).splitlines(True)
    project.write(LEDGER, "".join([*lines[:2], *lines[3:], lines[2]]))
    assert is_barred(project, "Add dots")


def test_listing_the_signers_again_lets_no_row_in(signing):
    signing.git("rm", "-q", "--cached", ".audit/allowed_signers")
    signing.git("commit", "-qm", "drop")
    signing.row("Use tabs", "approved", trail=LEDGER)
    signing.commit("add again")
    signing.git("branch", "-f", "main")
    assert "tabs" not in signing.out("context")


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_signature_survives(signing, how):
    approve(signing, "Use tabs")
    signing.commit("tabs")
    signing.git("checkout", "-q", "main")
    approve(signing, "Keep Postgres")
    signing.commit("postgres")
    if how == "rebase":
        signing.git("rebase", "main", "run")
    else:
        signing.git("merge", "--no-commit", *["--squash"] * (how == "squash"), "run")
        signing.commit("land")
    assert "tabs" in signing.out("context") and "Postgres" in signing.out("context")
    assert not {"unsigned", "rewritten", "malformed"} & set(signing.rules())


def test_a_key_that_is_taken_off_the_list_takes_its_rows_along(signing, keys, monkeypatch):
    signing.git("checkout", "-q", "main")
    approve(signing, "Use tabs")
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "agent"))
    signing.run("init", "--signing")
    signing.commit("a second key")
    approve(signing, "Keep Postgres")
    signing.write(".audit/allowed_signers", signing.read(".audit/allowed_signers").splitlines(True)[1])
    signing.commit("retire the first")
    assert "tabs" not in signing.out("context") and "Postgres" in signing.out("context")


def test_anyone_may_finish_an_action_item(signing, monkeypatch):
    decision = approve(signing, "Use tabs")
    action = signing.out("assign", decision, "Reformat", "--owner", "Kim", "--due", "2020-01-01", "--yes")
    monkeypatch.delenv("DECLOG_SIGNING_KEY")
    signing.run("resolve", action, "done")
    assert signing.rules() == []
    signing.run("resolve", decision, "done", "--yes", status=2)


def test_one_verification_covers_a_keys_earlier_signatures(signing, calls):
    for number in range(6):
        approve(signing, f"Adopt plan {number}")
    ssh.verified_key.cache_clear()
    before = calls("verify")
    assert signing.out("context").count("Adopt plan") == 6
    assert calls("verify") == before + 1


async def test_a_review_of_twenty_marks_asks_for_the_key_once(signing, calls):
    for number in range(20):
        signing.row(f"step {number}", "FAIL" if number == 19 else "noted", "by eye")
    with signing_afterwards(print):
        async with reviewing() as session:
            await session.press("j", *"a" * 20)
            assert len(session.main.snapshot.marks_in(".audit/t.tsv")) == 20
        assert calls("sign") == 0
    assert calls("sign") == 1
    assert signing.rules() == []


def test_only_a_signed_sign_off_empties_the_inbox(signing):
    signing.row("ported it")
    signing.run("sign-off", "t", "accept", "--yes")
    assert signing.json("inbox")["runs"] == []
    signing.write(MARKS, "".join(signing.read(MARKS).splitlines(True)[:2]))
    assert len(signing.json("inbox")["runs"]) == 1 and "unsigned" in signing.rules()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# who signs\r\n\r\nme@example.com {key}\r\n",
        "\ufeffme@example.com {key}",
        'me@example.com namespaces="git" {key}\n*@example.com,other namespaces="git,declog" {key}\n',
    ],
)
def test_the_list_is_read_as_people_save_it(project, keys, monkeypatch, text):
    monkeypatch.setenv("DECLOG_SIGNING_KEY", str(keys / "owner"))
    project.write(".audit/allowed_signers", text.format(key=" ".join((keys / "owner.pub").read_text().split()[:2])))
    project.commit()
    approve(project, "Use tabs")
    assert "tabs" in project.out("context")


def other_project(folder, name, *, with_id=True):
    path = folder / name
    path.mkdir()
    other = Project(path)
    other.git("init", "-qb", "main")
    other.git("config", "user.name", "owner")
    other.git("config", "user.email", "owner@example.com")
    with chdir(path):
        other.run("init", "--signing")
    if not with_id:
        (path / ".audit/repository_id").unlink()
    other.commit(f"start {name}")
    return other


@pytest.mark.parametrize("with_id", [True, False])
def test_a_signature_counts_only_in_its_repository(signing, keys, with_id):
    first, second = (other_project(keys, name, with_id=with_id) for name in ("first", "second"))
    with chdir(first.path):
        approve(first, "Use tabs")
        assert "tabs" in first.out("context")
        first.run("init", "--signing")
        first.commit("have an id")
        assert "tabs" in first.out("context")
    with chdir(second.path):
        second.write(LEDGER, first.read(LEDGER))
        second.write(".audit/repository_id", first.read(".audit/repository_id"))
        assert "tabs" not in second.out("context") and "unsigned" in second.rules()


def approve_in_first_format(project, keys, decision):
    project.row(decision, "approved", trail=LEDGER)
    digest = row_digest("ledger", read_trail(project.path / LEDGER, LEDGER).rows[-1])
    signature = ssh.SigningKey(str(keys / "owner")).sign(f"declog signature 1\n{digest}\n".encode())
    fields = f"{{by: owner; signs: {digest}; signature: {signature}}}"
    project.row("signed", "signed", fields, phase="signature", trail=LEDGER)


def test_a_first_format_signature_counts_if_it_was_there_before_the_id(signing, keys):
    old = other_project(keys, "old", with_id=False)
    with chdir(old.path):
        old.git("checkout", "-qb", "id")
        old.run("init", "--signing")
        old.commit("have an id")
        old.git("checkout", "-q", "main")
        approve_in_first_format(old, keys, "Use tabs")
        assert "tabs" in old.out("context")
        old.commit("approve")
        old.git("merge", "-q", "--no-edit", "id")
        approve_in_first_format(old, keys, "Drop the table")
        old.commit("copy an approval")
        assert "tabs" in old.out("context") and "Drop" not in old.out("context")


def shallow_clone(project, folder, *options):
    project.git("checkout", "-q", "main")
    project.git("clone", "-q", "--depth", "1", *options, f"file://{project.path}", str(folder / "clone"))
    return Project(folder / "clone")


def test_a_shallow_clone_obeys_signed_rows_and_no_others(signing, keys):
    signing.git("checkout", "-q", "main")
    bar(signing, "Use Mongo")
    signing.commit("reject")
    clone = shallow_clone(signing, keys)
    with chdir(clone.path):
        clone.row("Use tabs", "approved", trail=LEDGER)
        assert "Mongo" in clone.out("context") and "tabs" not in clone.out("context")


@pytest.mark.parametrize("branch", ["main", "run"])
def test_a_shallow_clone_that_cannot_tell_fails(signing, keys, branch):
    signing.git("checkout", "-q", branch)
    signing.row("Use tabs", "approved", trail=LEDGER)
    signing.commit("forge")
    clone = shallow_clone(signing, keys, "--branch", branch)
    with chdir(clone.path):
        for command in ("context", "decisions", "check"):
            assert "--unshallow" in clone.run(command, status=2).stderr
        clone.run("log", "t", "plan", "Use spaces", "why", "", "proposed")
        clone.git("remote", "set-branches", "origin", "*")
        clone.git("fetch", "-q", "--unshallow")
        assert "tabs" not in clone.out("context")


def test_a_shallow_clone_does_not_drop_a_rejection_that_names_a_commit(signing, keys):
    old = other_project(keys, "old", with_id=False)
    with chdir(old.path):
        old.write("more.py", "")
        old.commit("go on")
        bar(old, "Use Mongo")
    clone = shallow_clone(old, keys)
    with chdir(clone.path):
        clone.write(LEDGER, old.read(LEDGER))
        assert "--unshallow" in clone.run("context", status=2).stderr
