"""The model: a project, its scope, and its runs with their branches, diffs and executions."""
