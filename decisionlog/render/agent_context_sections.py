"""Former home of `gather`."""

from decisionlog.render.agent_context import gather

__all__ = ["gather"]
