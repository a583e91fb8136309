"""The small web shop that the demo's run works on."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

AUTH = '''
"""Sign people in, and keep them signed in."""

import secrets

from shop import sessions

LIFETIME = 30 * 60


def login(user, now):
    token = secrets.token_urlsafe(32)
    sessions.save(token, user, now + LIFETIME)
    return token


def current_user(token, now):
    session = sessions.load(token)
    if session and session.expires > now:
        return session.user
    return None


def refresh(token, now):
    """Swap a token for a fresh one."""
    user = current_user(token, now)
    if user is None:
        return None
    return login(user, now)


def logout(token):
    sessions.drop(token)
'''

IN_MEMORY = '''
"""Sessions live in this process, so a deploy signs everyone out."""

from collections import namedtuple

Session = namedtuple("Session", "user expires")
_store = {}


def save(token, user, expires):
    _store[token] = Session(user, expires)


def load(token):
    return _store.get(token)


def drop(token):
    _store.pop(token, None)
'''

IN_SQLITE = '''
"""Sessions live in the database, beside the accounts."""

import sqlite3
from collections import namedtuple
from pathlib import Path

Session = namedtuple("Session", "user expires")
db = sqlite3.connect(":memory:")
for step in sorted(Path("migrations").glob("*.sql")):
    db.executescript(step.read_text())


def save(token, user, expires):
    row = token, user, expires
    db.execute("INSERT INTO sessions VALUES (?, ?, ?)", row)


def load(token):
    query = "SELECT user, expires FROM sessions WHERE token = ?"
    row = db.execute(query, [token]).fetchone()
    return Session(*row) if row else None


def drop(token):
    db.execute("DELETE FROM sessions WHERE token = ?", [token])
'''

TABLE = """
CREATE TABLE sessions (
    token   TEXT PRIMARY KEY,
    user    TEXT NOT NULL,
    expires INTEGER NOT NULL
);
"""

LOGIN_TESTS = """
import unittest

from shop import auth


class Login(unittest.TestCase):
    def test_signs_in(self):
        self.assertEqual(auth.current_user(auth.login("ada", 0), 1), "ada")

    def test_expires(self):
        self.assertIsNone(auth.current_user(auth.login("ada", 0), 10**9))

    def test_signs_out(self):
        token = auth.login("ada", 0)
        auth.logout(token)
        self.assertIsNone(auth.current_user(token, 1))
"""

TAB_TESTS = """
import unittest

from shop import auth


class TwoTabs(unittest.TestCase):
    def test_both_tabs_stay_signed_in(self):
        token = auth.login("ada", 0)
        auth.refresh(token, 60)
        self.assertIsNotNone(auth.refresh(token, 61), "the second tab was signed out")
"""

DROP_ALL = """
def drop_all(user):
    if user in _store:
        del _store[user]
"""

IDLE_TESTS = """
import unittest

from shop import auth


class Idle(unittest.TestCase):
    def test_signed_out_after_15_minutes(self):
        token = auth.login("ada", 0)
        self.assertEqual(auth.current_user(token, 899), "ada")
        self.assertIsNone(auth.current_user(token, 900))
"""

WORKFLOW = """
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: python -m unittest discover -s tests
"""


def draw_login_page(path: Path) -> None:
    page = Image.new("RGB", (640, 400), "#eef2f7")
    pen = ImageDraw.Draw(page)
    pen.rectangle((0, 0, 640, 48), "#1e293b")
    pen.ellipse((16, 10, 44, 38), "#f59e0b")
    pen.rounded_rectangle((160, 80, 480, 370), 12, "white")
    pen.text((320, 122), "Sign in", "#0f172a", ImageFont.load_default(54), "mm", stroke_width=1)
    for top, colour in ((166, "#fde68a"), (212, "#cbd5e1"), (258, "#cbd5e1"), (310, "#2563eb")):
        pen.rounded_rectangle((190, top, 450, top + 34), 6, colour)
    path.parent.mkdir(parents=True, exist_ok=True)
    page.save(path)
