"""The gate: the commands that a project counts as proof that its code passes."""

from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_bounds import all_run_changes
from decisionlog.config import Config, parse_config


def gate_commands(context: CheckContext) -> tuple[str, ...]:
    return gate_config(context).commands


def gate_config(context: CheckContext) -> Config:
    """From the base, else from the default branch's commit. A run's own edits to the settings never count."""
    repo = context.repo
    name = context.root.name(context.root.config)
    if repo is None or context.base_ref or name.startswith("/"):
        return context.config if repo else Config({})
    default = context.default_branch
    commit = default.tips[0] if default else repo.head
    if commit == repo.head:
        commit = _before_own_edits(context, name) or commit
    blob = repo.at(commit, name)
    if blob is None:
        return Config({})
    return parse_config(repo.read(blob, 2**20), f"{name} as committed")


def _before_own_edits(context: CheckContext, name: str) -> str | None:
    """For a run on the default branch that changed the settings, the commit before it did."""
    assert context.repo
    for changes in context.shared(all_run_changes)[-1:]:
        for sha, paths in changes.paths_by_commit.items():
            parent = context.repo.first_parent(sha)
            if name in paths and context.repo.at(parent, name):
                return parent
    return None
