"""`declog init` and `track`."""

import os
import re
from pathlib import Path

import click

from decisionlog.cli import options
from decisionlog.cli.agents.hosts import HOSTS, HostName
from decisionlog.cli.output import FINDINGS, emit, on_terminal, print_stderr
from decisionlog.cli.prompts import ask
from decisionlog.errors import InputError
from decisionlog.printable import clean
from decisionlog.trail.paths import find_root

_ACTION_QUESTION = "Which GitHub repository holds your copy of declog? Give OWNER/REPO@REF:"
_TRANSCRIPTS_QUESTION = (
    "Should checks read this project's agent transcripts, from each run's hours, without being asked?"
)
_TRANSCRIPTS_ADVICE = (
    "The stop hook reads its own conversation's transcript. Other commands read none without --transcript; "
    "`declog init --auto-transcripts` lets them find this project's."
)
_SIGNING_ADVICE = (
    "Signing starts once that file and `repository_id` are committed on the default branch. "
    "A key that the agent can use protects nothing: "
    "give it a passphrase, add it with `ssh-add -c`, or use a hardware key or another machine."
)


def _find_action() -> str:
    """Where declog was installed from, else what the user answers. Empty if neither says."""
    from decisionlog.actions.hosts.github.environment import GitHubEnvironment
    from decisionlog.actions.hosts.github.installed_action import installed_action

    if action := installed_action(GitHubEnvironment(os.environ)):
        print_stderr(f"The workflow uses {action}, which is where declog was installed from.")
        return action
    answer = ask(_ACTION_QUESTION) if on_terminal() else ""
    if answer and not re.fullmatch(r"[\w./-]+/[\w.-]+@[\w./+-]+", answer):
        raise InputError(f"{answer!r} is not OWNER/REPO@REF, so nothing was written. Give it like acme/declog@v1.")
    return answer


@click.command()
@click.option("--workflow", is_flag=True, help="Also add a GitHub workflow that reports on pull requests.")
@click.option(
    "--action",
    metavar="OWNER/REPO@REF",
    help="Where that workflow finds declog. Implies --workflow. Default: where declog was installed from.",
)
@click.option(
    "--agent",
    type=click.Choice(list(HOSTS)),
    help="Also install or upgrade the skill, hooks and MCP entry for this host.",
)
@click.option(
    "--auto-transcripts/--no-auto-transcripts",
    default=None,
    help="Whether checks read this project's transcripts unasked. Default: no, but --agent asks on a terminal.",
)
@click.option("--signing", is_flag=True, help="List your SSH key as a signer. Rulings and ok marks then need one.")
def init(
    workflow: bool, action: str | None, agent: HostName | None, auto_transcripts: bool | None, signing: bool
) -> None:
    """Set this repository up, overwriting nothing of yours.

    \b
    $ declog init --agent claude
    """
    from decisionlog.actions.init import (
        UNNAMED_ACTION,
        create_if_absent,
        gate_advice,
        has_transcript_setting,
        is_outdated,
        ledger_is_ignored,
        name_action,
        needs_action,
        set_up_signing,
        starter_files,
        upgrade,
        with_transcript_setting,
    )
    from decisionlog.cli.agents import install
    from decisionlog.trail.disk import write_whole

    root = find_root()
    if workflow and not action and needs_action(root):
        action = _find_action()
    default_action = UNNAMED_ACTION if workflow else None
    files = starter_files(root, action or default_action)
    settings: dict[Path, str | None] = {}
    if agent:
        files |= install.host_files(root, agent)
        settings = install.merged_settings(root, agent)
    is_offered = agent not in (None, "generic") and auto_transcripts is None and not has_transcript_setting(root)
    if is_offered and on_terminal() and ask(f"{_TRANSCRIPTS_QUESTION} [y/N]").lower() in ("y", "yes"):
        auto_transcripts = True
    if auto_transcripts is not None:
        settings[root.config] = with_transcript_setting(root, files.pop(root.config), auto=auto_transcripts)

    def say(what: str, path: Path) -> None:
        emit([clean(f"{what:<8}{root.name(path)}")])

    for path, text in files.items():
        if upgrade(path, text) or (action and name_action(root, path, action)):
            say("updated", path)
        else:
            say("created" if create_if_absent(path, text) else "kept", path)
        if is_outdated(path, text):
            print_stderr(f"{root.name(path)} is edited or has no stamp. To upgrade it, delete it and run this again.")
    for path, merged in settings.items():
        if merged is None:
            say("kept", path)
            continue
        existed = path.exists()
        write_whole(path.resolve(), merged.encode())
        say("merged" if existed else "created", path)
    if signing:
        say("listed" if set_up_signing(root) else "kept", root.allowed_signers)
        print_stderr(_SIGNING_ADVICE)
    if workflow and needs_action(root):
        print_stderr(
            f"The workflow cannot run while it names {UNNAMED_ACTION}, and declog was not installed from GitHub. "
            "Say which repository holds your copy: `declog init --action OWNER/REPO@REF`."
        )
    if agent and HOSTS[agent].advice:
        print_stderr(HOSTS[agent].advice)
    if is_offered and not auto_transcripts:
        print_stderr(_TRANSCRIPTS_ADVICE)
    if ledger_is_ignored(root):
        print_stderr("Git ignores the ledger. Remove the rule that `git check-ignore -v .audit/approved/x` names.")
    if advice := gate_advice(root):
        print_stderr(advice)


@click.command()
@click.argument("trail", metavar="TRAIL...", nargs=-1, required=True, shell_complete=options.complete_trail)
def track(trail: tuple[str, ...]) -> None:
    """Stage trails with their output and reviews, and the ledger.

    If a trail, its output or its reviews hold a secret, nothing is staged and the exit status is 1. Output that holds
    an agent's transcript is left out.

    \b
    $ declog track night morning
    """
    from decisionlog.actions.track import track_trails
    from decisionlog.text import listing
    from decisionlog.trail.load import locate

    located = [locate([name]) for name in trail]
    staged, secrets, left_out = track_trails([(root, path) for root, [path] in located])
    if secrets:
        print_stderr(
            f"Nothing was staged, because of what looks like a secret at {listing(secrets, 5)}. "
            "Revoke it, and share the trail with `declog report` or `declog publish`, which mask secrets."
        )
        raise click.exceptions.Exit(FINDINGS)
    emit(clean(f"staged  {name}") for name in staged)
    for name, contents in left_out:
        print_stderr(f"{name} was not staged, because it holds {contents}.")
