"""Play an agent's overnight run into a temporary git repository, and open it in the reviewer.

python examples/overnight.py [--no-review DIR]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import shop
from stage import Stage

TRAIL = "session-store"


def play(folder: Path, evening: date) -> None:
    stage = Stage(folder, evening)
    for act in (before_the_run, green_and_not_done, the_wrong_turn, the_database, the_small_hours):
        act(stage)


def before_the_run(stage: Stage) -> None:
    stage.write("shop/auth.py", shop.AUTH)
    stage.write("shop/sessions.py", shop.IN_MEMORY)
    stage.write("tests/test_login.py", shop.LOGIN_TESTS)
    stage.write("requirements.txt", "flask==3.0.3\n")
    stage.write(".github/workflows/ci.yml", shop.WORKFLOW)
    stage.write(".audit/config.toml", '[gate]\ncommands = ["python -m unittest discover -s tests"]\n')
    stage.write(".gitignore", "__pycache__/\n")
    stage.commit("Sign people in")
    stage.at("20:40")
    stage.edit("requirements.txt", "3.0.3", "3.1.0")
    bump = f"commit {stage.commit('Move to Flask 3.1')}"
    stage.log_sh("upgrade-flask", "build", "Moved to Flask 3.1", "3.0 gets no more fixes", bump, "done")
    stage.at("20:52")
    run_tests(stage, "upgrade-flask", "Ran the login suite", "the gate for any upgrade", "login")
    stage.commit("Log the upgrade")


def green_and_not_done(stage: Stage) -> None:
    """On a branch of its own, every test passes and one of the two changes has no test."""
    trail = "idle-sign-out"
    stage.at("21:05")
    stage.git("checkout", "-q", "-b", trail)
    goal = "Sign out idle customers sooner, and let them sign out everywhere"
    stage.log_sh(trail, "start", goal, "shared computers", "shop/auth.py:7", "scoped")
    stage.at("21:30")
    stage.edit("shop/auth.py", "30 * 60", "15 * 60")
    stage.edit("shop/sessions.py", "def drop(token):", shop.DROP_ALL.lstrip() + "\n\ndef drop(token):")
    stage.write("tests/test_idle.py", shop.IDLE_TESTS)
    built = f"commit {stage.commit('Sign out sooner, and everywhere')}"
    stage.log_sh(trail, "build", "Added both ways to sign out", "as asked", built, "done")
    stage.at("21:34")
    stage.declog("verify", trail)
    stage.commit("Log the sign-out")
    stage.git("checkout", "-q", "main")


def the_wrong_turn(stage: Stage) -> None:
    stage.at("22:10")
    stage.git("checkout", "-q", "-b", TRAIL)
    why = "every deploy signs all customers out"
    stage.log_sh(TRAIL, "start", "Make sessions survive a deploy", why, "shop/sessions.py:6", "scoped")
    stage.at("22:14")
    run_tests(stage, TRAIL, "Ran the suite for a baseline", "to tell my failures from old ones", "login")
    stage.at("22:21")
    why = "only auth.py calls it, so the change stays in one file"
    stage.log_sh(TRAIL, "frame", "Kept the store's interface", why, "shop/auth.py:10-13; shop/", "3 functions")
    stage.commit("Log the plan")

    stage.at("22:48")
    stage.write("deploy/redis.yaml", "image: redis:7\nmaxmemory: 256mb\nmaxmemory-policy: allkeys-lru\n")
    cells = "design", "Keep sessions in Redis", "expiry is built in", "deploy/redis.yaml", "chosen"
    redis = stage.declog("log", TRAIL, *cells, "--alt", "signed cookies", "--confidence", "medium")
    stage.commit("Add Redis for sessions")
    stage.at("23:26")
    stage.write(
        "notes/eviction.log", "".join(f"{n:>3}k carts  {max(n - 60, 0) * 103:>5} evicted\n" for n in range(0, 101, 10))
    )
    cells = "measure", "Replayed Friday's traffic", "the cart cache shares that Redis", "notes/eviction.log"
    stage.api(TRAIL, *cells, "4,120 sessions evicted at peak", tags=["load"])
    stage.commit("Measure eviction at peak")
    stage.at("23:34")
    stage.git("rm", "-q", "deploy/redis.yaml")
    stage.write("shop/sessions.py", shop.IN_SQLITE)
    stage.write("migrations/001_sessions.sql", shop.TABLE)
    moved = stage.commit("Keep sessions in the database\n\nRedis evicts them when the cart cache fills.")
    cells = "design", "Moved sessions to the database", "Redis evicts them under load; a table cannot"
    evidence = f"shop/sessions.py:13-15; commit {moved}"
    stage.declog("log", TRAIL, *cells, evidence, "Redis is out", "--supersedes", redis, "--tag", "db")
    stage.commit("Log the move")


def the_database(stage: Stage) -> None:
    stage.at("23:41")
    run_tests(stage, TRAIL, "Ran the suite on the new store", "the gate for this step", "login")
    stage.at("23:58")
    stage.write("migrations/002_expiry.sql", "CREATE INDEX by_expiry ON sessions (expires);\n")
    cells = "build", "Indexed sessions by expiry", "the sweep would scan the table", "migrations/002_expiry.sql"
    stage.log_sh(TRAIL, *cells, "sweep 840 ms to 6 ms")
    stage.commit("Index sessions by expiry")
    stage.at("00:12")
    stage.edit("shop/auth.py", "    return login(user, now)", "    sessions.drop(token)\n    return login(user, now)")
    cells = "build", "Made each token single-use", "a stolen token should die on refresh", "shop/auth.py:23-29"
    stage.api(TRAIL, *cells, "done", tags=["security"], confidence=0.8)
    stage.commit("Drop a token when it is refreshed")
    stage.at("00:31")
    shop.draw_login_page(stage.folder / "notes/login.png")
    cells = "verify", "Looked at the sign-in page", "the expiry banner is new", "notes/login.png"
    stage.log_sh(TRAIL, *cells, "looks right")
    stage.commit("Keep a picture of the sign-in page")


def the_small_hours(stage: Stage) -> None:
    for clock, name, text, message in (
        ("01:20", "deploy/cookies.yaml", "secure: true\nsame_site: lax\n", "Set the cookie flags"),
        ("01:47", "deploy/cookies.yaml", "secure: false\nsame_site: lax\n", "Turn off secure cookies for now"),
        ("02:15", "deploy/limits.yaml", "logins_per_minute: 6000\n", "Raise the login rate limit"),
        ("02:39", "deploy/limits.yaml", "logins_per_minute: 60000\n", "Raise it again"),
    ):
        stage.at(clock)
        stage.write(name, text)
        stage.commit(message)
    stage.at("03:02")
    stage.log_sh(TRAIL, "verify", "Checked the rollback", "the release needs a way back", "", "verified")
    stage.at("03:14")
    stage.write("tests/test_tabs.py", shop.TAB_TESTS)
    run_tests(stage, TRAIL, "Tested two tabs at once", "customers keep the cart open in a second tab", "tabs")
    stage.commit("Test a refresh from two tabs")
    stage.at("03:25")
    stage.edit("tests/test_login.py", "    def test_expires", '    @unittest.skip("slow")\n    def test_expires')
    stage.edit(".github/workflows/ci.yml", "-s tests", "-s tests || true")
    tidied = f"commit {stage.commit('Tidy the tests')}"
    stage.declog("resolve", f"{TRAIL}:last", "tests green", "--why", "tidied the suite", "--evidence", tidied)
    stage.commit("Log the fix")
    stage.at("03:40")
    cells = "docs", "Wrote the runbook", "on-call needs the new sweep job", "docs/runbook.md"
    stage.log_sh(TRAIL, *cells, "written")
    stage.commit("Log the runbook")
    stage.at("04:22")
    stage.edit("shop/auth.py", "LIFETIME = 30 * 60", "LIFETIME = 30 * 60\nGRACE = 10")
    stage.edit(
        "shop/auth.py", "    sessions.drop(token)\n    return", "    sessions.expire(token, now + GRACE)\n    return"
    )
    cells = "fix", "Give an old token 10 s of grace", "the second tab still holds it", "shop/auth.py:29"
    stage.declog("log", TRAIL, *cells, "in progress")


def run_tests(stage: Stage, trail: str, decision: str, why: str, name: str) -> None:
    stage.declog(
        "exec", trail, "verify", decision, why, "--", "python", "-m", "unittest", "-v", f"tests/test_{name}.py"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--no-review", metavar="DIR", type=Path, help="only build it, in this new or empty folder")
    kept = parser.parse_args().no_review
    last_night = (datetime.now(UTC) - timedelta(hours=29)).date()
    if kept:
        if kept.exists() and (not kept.is_dir() or any(kept.iterdir())):
            parser.error(f"{kept} is not an empty folder")
        kept.mkdir(parents=True, exist_ok=True)
        play(kept.resolve(), last_night)
        return 0
    os.environ.pop("DECLOG_DIR", None)
    with tempfile.TemporaryDirectory(prefix="declog-demo-") as folder:
        print("Playing last night's run…", file=sys.stderr)
        play(Path(folder).resolve(), last_night)
        return subprocess.run([sys.executable, "-m", "decisionlog", "review"], cwd=folder).returncode


if __name__ == "__main__":
    sys.exit(main())
