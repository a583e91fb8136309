"""Reads GitHub Actions workflows, GitLab pipelines, and the commands of other CI services."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import replace

from decisionlog.readers.commands.model import Invocation
from decisionlog.readers.gates.documents import Table, Value, as_list, as_table, as_text, load_yaml, table_at, texts
from decisionlog.readers.gates.jobs import job_named
from decisionlog.readers.gates.model import Check, GateFile, quoted
from decisionlog.readers.gates.shell import Shell, snippet_checks, tool_environment
from decisionlog.readers.gates.tools import flatten
from decisionlog.regex import Regex

_EXPRESSION = Regex(r"\$\{\{([^{}]*)\}\}")
_NEVER = Regex(r"(?:false|0|1 ?== ?[02]|!true)(?: &&.*)?|[^|]*&& false")
_SOME_RUNS_ONLY = Regex(
    r"github\.(?:ref|ref_name|head_ref|event_name) *==|event_name *!= *'(?:pull_request|push)'|github\.head_ref"
    r"|\b(?:vars|inputs)\.|head_commit\.message|\.labels\b|(?:matrix|runner)\.os *!="
)
_RUNS_FOR_PULL_REQUESTS = Regex(r"== *'pull_request|!= *'schedule|head\.repo")
_ON_EVERY_CHANGE = ("push", "pull_request", "pull_request_target", "merge_group", "workflow_call", "workflow_run")
_MAIN_BRANCH = Regex(r"main|master|trunk|dev|develop|next|stable|\*+|v?\d.*")
_NOT_A_CHECKING_ACTION = Regex(r"setup|install|upload|cache|report|comment|publish|deploy|/init|codecov|coveralls")
_COMMAND_KEYS = ("script", "run", "command", "commands", "bash", "cmds", "cmd")
_MAX_EXTENDS = 11  # GitLab's own limit


def read_github(path: str, text: str) -> GateFile:
    workflow = as_table(load_yaml(text))
    jobs = {name: as_table(job) for name, job in table_at(workflow, "jobs").items()}
    if "runs" in workflow:  # a composite action
        jobs = {"runs": table_at(workflow, "runs")}
    triggers = _triggers(workflow)
    start = Shell(errexit=True)
    if "jobs" in workflow and not any(trigger in triggers for trigger in _ON_EVERY_CHANGE):
        start = start.disabling("triggers that leave out `push` and `pull_request`")
    checks = [check for name, job in jobs.items() for check in _github_job(workflow, job, replace(start, owner=name))]
    checking = {check.owner for check in checks if check.job not in ("build", "unknown")}
    if not checking or start.disabled_by:
        return GateFile(checks)
    settings: Table = {
        "on": triggers,
        "events": _events(triggers),
        "systems": _systems([jobs[name] for name in {check.owner for check in checks}]),
        "jobs": {name: _job_settings(job, checking, name) for name, job in jobs.items()},
    }
    return GateFile(checks, {f"github {path}": flatten(path, settings)})


def read_gitlab(path: str, text: str) -> GateFile:
    pipeline = as_table(load_yaml(text))
    checks: list[Check] = []
    for name in pipeline:
        if name.startswith("."):
            continue
        job = _with_templates(pipeline, name)
        variables = _environment(table_at(job, "variables"), table_at(pipeline, "variables"))
        shell = Shell(name, errexit=True, pipefail=True, environment=variables)
        script = "\n".join(texts(job.get("before_script")) + texts(job.get("script")))
        checks += snippet_checks(script, _gitlab_shell(job, shell))
    for included in as_list(pipeline.get("include")):
        checks.append(_action("include", str(included), Shell()))
    return GateFile(checks)


def read_other_ci(path: str, text: str) -> GateFile:
    scripts = _scripts(load_yaml(text))
    return GateFile([check for script in scripts for check in snippet_checks(script, Shell(errexit=True))])


def _triggers(workflow: Table) -> Table:
    return table_at(workflow, "on") or dict.fromkeys(texts(workflow.get("on")), "")


def _events(triggers: Table) -> list[Value]:
    """Which of a branch's changes start the workflow. Either event is enough for a pull request to be checked."""
    events = [name for name in _ON_EVERY_CHANGE if name in triggers and _is_for_main_work(table_at(triggers, name))]
    push_branches = texts(table_at(triggers, "push").get("branches"))
    if events == ["push"] and push_branches and not {"*", "**"} & set(push_branches):
        return ["push"]
    return ["pull_request", "push"] if events else []


def _is_for_main_work(filters: Table) -> bool:
    branches = texts(filters.get("branches"))
    types = texts(filters.get("types"))
    if types and {"opened", "synchronize", "completed", "checks_requested"}.isdisjoint(types):
        return False
    if branches:
        return any(_MAIN_BRANCH.fullmatch(branch) for branch in branches)
    return "tags" not in filters


def _systems(jobs: list[Table]) -> list[Value]:
    """The operating systems that the jobs name, other than Linux, which a runner of any name may be."""
    machines = str([[job.get("runs-on"), table_at(job, "strategy", "matrix")] for job in jobs]).lower()
    return [system for system in ("windows", "macos") if system in machines]


def _job_settings(job: Table, checking: set[str], name: str) -> Table:
    """The checks that a job such as a release waits for. Among checks, `needs` only sets an order."""
    if name in checking:
        return {}
    return {"needs": [needed for needed in texts(job.get("needs")) if needed in checking]}


def _github_job(workflow: Table, job: Table, shell: Shell) -> Iterator[Check]:
    shell = _github_shell(job, shell)
    if "uses" in job:
        yield _action("workflow", as_text(job["uses"]), shell)
    defaults = table_at(workflow, "defaults", "run") | table_at(job, "defaults", "run")
    steps = [as_table(step) for step in as_list(job.get("steps"))]
    conditions = " ".join(as_text(step.get("if")) + as_text(step.get("run")) for step in steps)
    watched_steps = set(re.findall(r"steps\.([\w-]+)\.outcome", conditions))
    for step in steps:
        if as_text(step.get("id")) in watched_steps:  # a later step acts on its failure
            step = step | {"continue-on-error": "false"}
        variables = _environment(table_at(step, "env"), table_at(job, "env"), table_at(workflow, "env"))
        options = defaults | step
        step_shell = replace(
            _github_shell(step, shell),
            pipefail="shell" in options,
            folder=as_text(options.get("working-directory")),
            environment=variables,
        )
        yield from _github_step(step, step_shell)


def _github_step(step: Table, shell: Shell) -> Iterator[Check]:
    action = as_text(step.get("uses")).partition("@")[0]
    inputs = table_at(step, "with")
    script = as_text(step.get("run") or inputs.get("run") or inputs.get("command"))
    if action == "actions-rs/cargo":
        script = f"cargo {script} {as_text(inputs.get('args'))}"
    if script:
        yield from snippet_checks(_EXPRESSION.sub(_as_variable, script), shell)
    elif action and not _NOT_A_CHECKING_ACTION.search(action):
        is_check = job_named(action) not in ("build", "unknown") or action.startswith(("./", "pre-commit/"))
        if is_check:
            yield _action("action", action, shell, tuple(as_text(inputs.get("args")).split()))


def _as_variable(expression: re.Match[str]) -> str:
    return "$" + re.sub(r"\W+", "_", expression[1].strip())


def _github_shell(part: Table, shell: Shell) -> Shell:
    """Add what a job or a step says of when it runs and of its failure."""
    condition = _bare(part.get("if"))
    if _NEVER.fullmatch(condition):
        shell = shell.disabling(quoted(f"if: {condition}"))
    elif _SOME_RUNS_ONLY.search(condition) and not _RUNS_FOR_PULL_REQUESTS.search(condition):
        shell = replace(shell, condition=quoted(f"if: {condition}"))
    goes_on = _bare(part.get("continue-on-error"))
    if re.search(r"^true$|(?:matrix|runner)\.os *==|pull_request", goes_on, re.IGNORECASE):
        shell = shell.ignoring(quoted(f"continue-on-error: {goes_on}"))
    return shell


def _bare(value: "Value | None") -> str:
    return _EXPRESSION.sub(r"\1", as_text(value)[:1000]).strip()


def _action(kind: str, name: str, shell: Shell, arguments: tuple[str, ...] = ()) -> Check:
    """A check that is named, not spelled out. What a workflow or an included file does is unknown."""
    name = name.partition("@")[0]
    job = job_named(name) if kind == "action" and not name.startswith("./") else "unknown"
    is_check = kind != "include" and (job_named(name) not in ("build", "unknown") or name.startswith("pre-commit/"))
    invocation = Invocation(("uses", name, *arguments), "check" if is_check else "other")
    return Check(invocation, job, name, shell.owner, shell.ignored_by, shell.disabled_by, shell.condition)


def _environment(*scopes: Table) -> tuple[str, ...]:
    """The first scope that sets a variable wins."""
    variables = ChainMap[str, Value](*scopes)
    return tool_environment(variables)


def _with_templates(pipeline: Table, name: str) -> Table:
    job: Table = {}
    names = [name]
    for _ in range(_MAX_EXTENDS):
        if names:
            template = table_at(pipeline, names.pop())
            job = template | job
            names += texts(template.get("extends"))
    return job


def _gitlab_shell(job: Table, shell: Shell) -> Shell:
    rules = [as_table(rule) for rule in as_list(job.get("rules"))] or [{}]
    running = [job | rule for rule in rules if (job | rule).get("when") not in ("never", "manual")]
    if not running:
        return shell.disabling(quoted(f"when: {as_text((job | rules[-1]).get('when'))}"))
    if all(rule.get("allow_failure", "false") != "false" for rule in running):
        shell = shell.ignoring("`allow_failure`")
    limits = texts(job.get("only")) or [as_text(rule.get("if")) for rule in running]
    if all(limits) and not re.search(r"merge_request|branches|pushes|\"push\"", " ".join(limits), re.IGNORECASE):
        shell = replace(shell, condition=quoted(", ".join(limits)))
    return shell


def _scripts(value: Value) -> Iterator[str]:
    for key, item in as_table(value).items():
        if key in _COMMAND_KEYS:
            yield from texts(item)
        yield from _scripts(item)
    if isinstance(value, list):
        for item in value:
            yield from _scripts(item)
