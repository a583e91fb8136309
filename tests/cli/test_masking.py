"""No output but that of `show` and the reviewer holds a secret."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from decisionlog.readers.transcripts.shared_command import shared_command
from decisionlog.redaction import find_secret, mask

SECRET = "Made7Up9pwXy"
TOKEN = "ghp_" + "a1B2" * 9
PLACES = """\
DB_PASSWORD: str = "@"
password  = "@"
SECRET_KEY = "django-insecure-x1y2(@"
STRIPE_KEY="@"
const dbPass: string = '@';
password := "@"
var password string = "@"
'password' => '@',
config["api_key"] = "@"
{\\"password\\":  \\"@\\"}
os.environ.get("DB_PASSWORD", "@")
export DB_PASS=@
MYSQL_PWD=@ mysql
ENV DB_PASSWORD @
<password>@</password>
CREATE USER a IDENTIFIED BY '@'
Cookie: theme=dark; sid=@
Set-Cookie: session=@; Path=/
curl -b 'sid=@' localhost
mysql -uroot -p@ shop
sshpass -p @ ssh host
docker login -u me -p '@'
redis-cli -a @ ping
tool --db-pass @
keytool -storepass @
openssl rsa -passin pass:@
echo @ | sudo -S true
echo "@" | docker login --password-stdin
""".splitlines()


@pytest.mark.parametrize("place", PLACES)
def test_everyday_secrets_are_masked_and_all_but_cookies_are_reported(place):
    text = place.replace("@", SECRET)
    masked = mask(text)
    assert "Up9" not in masked and mask(masked) == masked
    assert bool(find_secret(text)) == ("sid=" not in text and "session=" not in text) and not find_secret(masked)


@pytest.mark.parametrize(
    "place", ['password = "@ horse"', "DB_PASS=@", "db:\n  password: @\n", "mysql -p@", "secret: '@'", "Cookie: a=@"]
)
def test_a_password_of_plain_words_is_masked_and_accuses_nobody(place):
    text = place.replace("@", "correct")
    assert mask(text).count("[secret]") == 1 and "correct" not in mask(text) and not find_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        'password = os.environ["DB_PASSWORD"]',
        "    password: str",
        'password = getenv("DB_PW")',
        "connect(password=password)",
        'DB_PASS="${DB_PASS}"',
        'CACHE_KEY = "user_list"',
        "--- PASS: TestSha256Of2Files (0.00s)",
        "PWD=/home/me",
        "mkdir -p build && mysql -p -u root",
        '["password", "email"]',
        'password: "Enter your password"',
    ],
)
def test_code_that_only_handles_secrets_is_left_alone(text):
    assert mask(text) == text


def test_any_tree_of_values_is_masked():
    class Pair(NamedTuple):
        text: str
        count: int

    @dataclass(frozen=True)
    class Tree:
        pairs: tuple
        fields: dict

    tree = Tree((Pair(TOKEN, 1),), {TOKEN: [None], "password": SECRET})
    [masked] = mask(iter([tree]))
    assert masked == Tree((Pair("[secret]", 1),), {"[secret]": [None], "password": "[secret]"})
    assert tree.pairs[0].text == TOKEN


@pytest.mark.parametrize("columns", ["30", "200"])
def test_only_show_prints_a_secret(project, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", columns)
    said = f"deployed {TOKEN} with password = '{SECRET}'"
    row = project.row(said, "FAIL", f"src/a.py {{by: me; password: {SECRET}}}", why=said, phase=TOKEN)
    project.run("mark", row, "flag", "--note", said)
    project.run("approve", project.row(said, "proposed", at="22:01"), "--review", "2026-01-01", "--yes")
    readers = ["search deployed", "recall deployed", "decisions", "overdue", "conflicts", "stats", "context --task t"]
    for command in [*readers, "check", "feedback", "inbox", "report"]:
        for form in ([], ["--json"]):
            done = project.run(*command.split(), *form, status=None)
            assert done.exit_code < 2 and "a1B2" not in done.output and "Up9" not in done.output, command
            assert not form or json.loads(done.stdout)
    assert "Up9" not in project.out("report", "--format", "html") + project.out("second-opinion", "t", "--packet")
    assert "a1B2" not in project.run("show", TOKEN, status=2).stderr
    assert TOKEN in project.out("show", "--json") and SECRET in project.out("show")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("echo test | sudo -S apt install x", "echo … | sudo -S apt install …"),
        ("sudo mysql -uroot -p test", "sudo mysql …"),
        ("PIN=hunter pytest -q src/a.py::b 2>&1 | tail", "PIN=… pytest -q src/a.py::… 2>&1 | tail"),
        ("/home/me/.venv/bin/python -m pytest --pin=hunter", "python -m pytest …"),
        ("hunter test; git push --force origin main", "…; git push --force origin main"),
        ("sudo tee x <<EOF\ntest\nEOF", "sudo tee …"),
        ("sh -c 'unlock; test", "sh -c …"),
    ],
)
def test_only_harmless_words_of_a_recorded_command_are_shared(project, line, shown):
    assert shared_command(line, project.path) == shown


def test_a_password_that_only_a_transcript_has_is_in_no_report(project, tmp_path):
    project.git("checkout", "-qb", "run")
    project.run("log", "t", "db", "ran the tests", "why", "src/a.py", "tests pass")
    stamp = {"cwd": str(project.path), "sessionId": "s", "timestamp": datetime.now(UTC).isoformat()}
    records = []
    for id, command in enumerate(["sudo unlock hunter", "SKIP=hunter git commit", "PIN=hunter pytest -q --pin hunter"]):
        call = {"type": "tool_use", "id": str(id), "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": str(id), "content": "1 failed in 0.1s"}
        for role, block in (("assistant", call), ("user", result)):
            records.append(stamp | {"type": role, "uuid": f"{role}{id}", "message": {"role": role, "content": [block]}})
    transcript = tmp_path / "session.jsonl"
    transcript.write_text("".join(json.dumps(record) + "\n" for record in records))
    for command in (["publish", "--dry-run"], ["report", "--format", "html"], ["report", "--json"]):
        shared = project.run(*command, "--base", "main", "--transcript", str(transcript), status=None).output
        assert "pytest -q" in shared and "hunter" not in shared
