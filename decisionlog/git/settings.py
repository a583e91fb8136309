"""What every call to git overrides, so that a user's settings cannot change an answer."""

import os

# Any of these would change what a pathspec matches, and git refuses some of them together.
PLAIN_PATHSPECS = {f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}

ENVIRONMENT = {
    **PLAIN_PATHSPECS,
    "GIT_OPTIONAL_LOCKS": "0",  # never take the index lock from a running job
    "GIT_NO_LAZY_FETCH": "1",  # never fetch for a partial clone
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_DIFF_OPTS": "",
}

_CONFIG = {
    "color.ui": "never",
    "core.abbrev": "auto",  # a shorter id is not read as a commit
    "core.quotePath": "false",
    "diff.autoRefreshIndex": "false",  # `git diff` would lock the index, whatever GIT_OPTIONAL_LOCKS says
    "diff.ignoreSubmodules": "untracked",
    "diff.mnemonicPrefix": "false",
    "diff.noprefix": "false",
    "diff.orderFile": os.devnull,
    "i18n.logOutputEncoding": "UTF-8",
    "log.diffMerges": "separate",
    "log.follow": "false",
    "log.showRoot": "true",
    "log.showSignature": "false",
}

GIT = ("git", *(word for name, value in _CONFIG.items() for word in ("-c", f"{name}={value}")))
