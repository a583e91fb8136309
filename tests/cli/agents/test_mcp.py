import json
import os
from contextlib import asynccontextmanager

import pytest
from playground import DECLOG

mcp = pytest.importorskip("mcp")
ROW = {"trail": "t", "phase": "db", "decision": "Cache in Redis", "why": "slow", "evidence": "a.py", "result": "open"}


@asynccontextmanager
async def serving(folder, *options):
    (folder.path / ".audit").mkdir(exist_ok=True)
    server = mcp.StdioServerParameters(
        command=DECLOG[0], args=[*DECLOG[1:], "mcp", *options], cwd=folder.path, env=dict(os.environ)
    )
    async with mcp.Client(server) as client:

        async def call(name, *, fails=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == fails, result.content
            text = result.content[0].text
            return text if fails or name == "get_context" else json.loads(text)

        call.client = client
        yield call


async def test_log_resolve_recall_and_propose(folder):
    folder.run(
        "reject", folder.row("Usage pricing", trail="q4"), "--why", "hard to forecast", "--do-not-resurface", "--yes"
    )
    async with serving(folder) as call:
        names = {tool.name for tool in (await call.client.list_tools()).tools}
        assert names == {
            "log_decision",
            "propose_decision",
            "record_outcome",
            "search_decisions",
            "recall_decisions",
            "get_context",
            "check",
        }
        row = await call("log_decision", **ROW, alternatives=["none"], confidence=0.7, tags=["db"])
        await call("record_outcome", row=row["id"], result="tests green", rating="good")
        [found] = (await call("recall_decisions", query="redis"))["rows"]
        assert (found["id"], found["rating"], found["fields"]["alt"]) == (row["id"], "good", ["none"])
        proposal = {"trail": "t", "phase": "p", "why": "w"}
        assert "hard to forecast" in await call("propose_decision", **proposal, decision="usage pricing", fails=True)
        assert (await call("propose_decision", **proposal, decision="Annual plans"))["result"] == "proposed"
        assert "Usage pricing" in await call("get_context")
        assert (await call("check"))["verdict"] == folder.json("check")["verdict"]


async def test_an_outcome_leaves_a_persons_decision_open_and_says_so(folder):
    source = folder.out("propose", "t", "p", "Annual plans", "w")
    folder.run("approve", source, "--yes")
    async with serving(folder) as call:
        [warning] = (await call("record_outcome", row=source, result="worked"))["warnings"]
    assert "stays open" in warning
    assert [decision["status"] for decision in folder.json("decisions")["decisions"]] == ["approved"]


async def test_nothing_is_written_outside_the_trails(folder):
    ledger = folder.out("approve", folder.row("Decided"), "--yes")
    (folder.path / ".audit/link.tsv").symlink_to(folder.write("../outside.tsv", ""))
    before = {path: path.read_bytes() for path in folder.path.parent.rglob("*.tsv")}
    async with serving(folder) as call:
        for trail in (
            "../x.tsv",
            "link",
            "src/x.tsv",
            ".audit/approved/decisions.tsv",
            ".audit/reviews/t.tsv",
            ".audit/config.toml",
        ):
            assert "Cache in Redis" in await call("log_decision", **ROW | {"trail": trail}, fails=True)
        await call("record_outcome", row=ledger, result="done", fails=True)
        await call("get_context", task="../outside.tsv", fails=True)
    assert {path: path.read_bytes() for path in folder.path.parent.rglob("*.tsv")} == before


async def test_a_scope_sees_its_own_rows_and_the_ledger(folder):
    theirs = folder.out("log", "t", "p", "Redis for queues", "w", "e", "open", "--agent", "other", "--run", "1")
    folder.run("approve", folder.row("Redis is approved"), "--yes")
    async with serving(folder, "--agent", "me", "--run", "1") as call:
        row = await call("log_decision", **ROW | {"evidence": f"x {{supersedes: {theirs}; agent: other}}"})
        assert row["fields"] == {"agent": "me", "run": "1"}
        for tool in ("search_decisions", "recall_decisions"):
            assert {r["decision"] for r in (await call(tool, query="redis"))["rows"]} == {
                "Cache in Redis",
                "Redis is approved",
            }
        assert "queues" not in await call("get_context", task="t")
        assert "queues" not in str(await call("check"))
        for ref in (theirs, "t:2"):
            assert "queues" not in await call("record_outcome", row=ref, result="done", fails=True)
        await call("log_decision", **ROW, supersedes=theirs, fails=True)
    assert [row["state"] for row in folder.rows()] == ["standing"] * 3


async def test_a_trail_that_git_deleted_is_still_searched_and_checked(project):
    async with serving(project) as call:
        row = await call("log_decision", **ROW)
        project.git("clean", "-fdxq")
        assert [found["id"] for found in (await call("search_decisions", query="redis"))["rows"]] == [row["id"]]
        assert "rows-lost" in json.dumps(await call("check", trail="t"))


async def test_an_agent_states_the_outcome(folder):
    async with serving(folder) as call:
        row = await call("log_decision", **ROW, outcome="fail", type="shortcut")
        assert (row["outcome"], row["fields"]["type"]) == ("fail", "shortcut")
        assert (await call("record_outcome", row=row["id"], result="bad keys crash", outcome="pass"))[
            "outcome"
        ] == "pass"
        assert "unverified" in await call("log_decision", **ROW, outcome="great", fails=True)


async def test_no_tool_hands_a_secret_to_the_model(folder):
    token = "ghp_" + "a1B2" * 9
    async with serving(folder) as call:
        row = await call("log_decision", **ROW | {"why": f"used {token}"})
        answers = [
            row,
            await call("search_decisions", query="redis"),
            await call("recall_decisions", query="redis"),
            await call("record_outcome", row=row["id"], result="done", why=token),
            await call("propose_decision", trail="t", phase="db", decision=token, why="slow"),
            await call("log_decision", **ROW | {"trail": "../t", "why": token}, fails=True),
        ]
    assert all("[secret]" in str(answer) and "a1B2" not in str(answer) for answer in answers)
    assert token in folder.out("show")
