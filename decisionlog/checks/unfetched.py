"""What a check needed, and a partial clone has left on its remote."""

from decisionlog.checks.context import CheckContext
from decisionlog.checks.run_bounds import all_run_changes


def unfetched_files(context: CheckContext) -> list[str]:
    """The trails, changed files and settings of which a version could not be read."""
    repo = context.repo
    if not (repo and repo.partial):
        return []
    paths = sorted(context.history.unfetched)
    for changes in context.shared(all_run_changes):
        paths += sorted(changes.unfetched)
    config = context.root.name(context.root.config)
    tips = list(context.default_branch.tips if context.default_branch else ())
    if context.base_ref:
        tips = [repo.revision(context.base_ref) or ""]
    if any(repo.unfetched_at(tip, config) for tip in tips):
        paths.append(config)
    return list(dict.fromkeys(paths))
