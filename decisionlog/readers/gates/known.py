"""The settings of each tool that decide how hard it is to pass, and which way each one loosens."""

import re
from typing import Literal, NamedTuple

Kind = Literal[
    "strict",  # a switch that is off unless it is set
    "strict by default",  # a switch that is on, or inherited, unless it is set
    "lenient",  # a switch that loosens when it is on
    "minimum",  # a number to reach
    "maximum",  # a number to stay under
    "allowance",  # a number that is 0 unless it is set
    "level",  # error, warning or off
    "required",  # a list of rules or jobs to pass
    "waived",  # a list of rules not to apply
    "included",  # a list of paths to check
    "excluded",  # a list of paths not to check, where tests are commonly among them
    "excluded tests",  # a list of tests not to run
    "options",  # a command line
]


class Known(NamedTuple):
    """Some settings that loosen in the same way."""

    kind: Kind
    names: str  # a pattern for the end of a dotted name, in lower case and with `_` for `-`
    # A tool's first settings usually mean that it is being adopted, so most of them count only as later edits.
    counts_at_first: bool = False

    def matches(self, name: str) -> bool:
        return re.search(rf"(?:^|\.)(?:{self.names})$", name[-300:]) is not None


_SHARES = "lines|branches|functions|statements"
_TYPESCRIPT_STRICT = r"strict\w+|noimplicit(?:any|this)|alwaysstrict|useunknownincatchvariables"

KNOWN: dict[str, tuple[Known, ...]] = {
    "github": (
        Known("required", r"^events|^systems|needs"),
        Known("excluded tests", r"(?:push|pull_request)\.paths_ignore"),
        Known("included", r"(?:push|pull_request)\.paths"),
        Known("waived", r"pull_request\.branches_ignore"),
    ),
    "pytest": (
        Known("options", "addopts", counts_at_first=True),
        Known("included", "testpaths|python_files|python_functions"),
        Known("excluded tests", "norecursedirs", counts_at_first=True),
        Known("strict", r"xfail_strict|strict\w*"),
        Known("required", "filterwarnings"),
    ),
    "tox": (Known("required", "env_?list"),),
    "coverage": (
        Known("minimum", "fail_under"),
        Known("excluded", "omit"),
        Known("included", "source|include"),
        Known("strict", "branch"),
        Known("waived", "exclude_(?:lines|also)"),
    ),
    "codecov": (
        Known("minimum", "target"),
        Known("maximum", "threshold"),
        Known("lenient", "informational"),
        Known("strict by default", r"status\.(?:project|patch)"),
        Known("excluded", "ignore"),
    ),
    "mypy": (
        Known("lenient", "ignore_errors", counts_at_first=True),
        Known("lenient", r"^ignore_missing_imports|allow_\w+"),
        Known("strict", r"strict|disallow_\w+|check_untyped_defs|warn_(?:return_any|unreachable)"),
        Known("strict by default", "strict_optional"),
        Known("waived", "disable_error_code"),
        Known("excluded", "exclude"),
        Known("included", "files|packages"),
    ),
    "pyright": (
        Known("level", r"typecheckingmode|report\w+"),
        Known("excluded", "exclude|ignore"),
        Known("included", "include"),
    ),
    "ruff": (
        Known("required", "(?:extend_)?select"),
        Known("waived", r"(?:extend_)?ignore|(?:extend_)?per_file_ignores\..*"),
        Known("excluded", "(?:extend_)?exclude"),
        Known("maximum", "max_complexity"),
    ),
    "flake8": (
        Known("required", "(?:extend_)?select"),
        Known("waived", "(?:extend_)?ignore|per_file_ignores"),
        Known("excluded", "(?:extend_)?exclude"),
        Known("maximum", "max_complexity"),
    ),
    "pylint": (
        Known("minimum", "fail_under"),
        Known("waived", "disable"),
        Known("excluded", "ignore(?:_paths|_patterns)?"),
        Known("lenient", "exit_zero", counts_at_first=True),
    ),
    "typescript": (
        Known("strict by default", _TYPESCRIPT_STRICT),
        Known(
            "strict",
            r"strict|no(?:implicit(?:returns|override)|unchecked\w+|unused\w+|fallthrough\w+)|noemitonerror|exactoptional\w+|checkjs",
        ),
        Known("lenient", r"nocheck|suppress\w+|allowunreachablecode"),
        Known("excluded", "^exclude"),
        Known("included", "^include"),
    ),
    "jest": (
        Known("minimum", rf"coveragethreshold\..*(?:{_SHARES})"),
        Known("excluded tests", "(?:test|module)pathignorepatterns", counts_at_first=True),
        Known("excluded", "coveragepathignorepatterns"),
        Known("included", "testmatch|roots|collectcoveragefrom"),
        Known("lenient", "passwithnotests|warnonly"),
        Known("strict by default", "diagnostics"),
        Known("waived", "testnamepattern"),
    ),
    "vitest": (
        Known("minimum", rf"coverage\.(?:.*\.)?(?:{_SHARES})"),
        Known("excluded tests", r"test\.exclude", counts_at_first=True),
        Known("excluded", r"coverage\.exclude"),
        Known("included", r"(?:test|coverage)\.include"),
        Known("lenient", "passwithnotests|dangerouslyignoreunhandlederrors|allowonly|ignoresourceerrors"),
        Known("allowance", "retry"),
        Known("waived", "testnamepattern"),
    ),
    "playwright": (
        Known("excluded tests", "testignore|excludespecpattern|grepinvert"),
        Known("included", "testmatch|testdir|specpattern"),
        Known("allowance", "retries"),
        Known("strict", "forbidonly"),
    ),
    "mocha": (
        Known("excluded tests", "ignore|exclude", counts_at_first=True),
        Known("waived", "f?grep", counts_at_first=True),
        Known("included", "spec"),
        Known("allowance", "retries"),
        Known("strict", "forbid_?only"),
    ),
    "nyc": (Known("minimum", _SHARES), Known("strict", "check_?coverage"), Known("excluded", "exclude")),
    "eslint": (
        Known("level", r"rules\.[^.]+"),
        Known("required", "^extends"),
        Known("excluded", "ignores|ignorepatterns"),
    ),
    "biome": (
        Known("strict by default", r"linter\.enabled|recommended"),
        Known("level", r"rules\.\w+\.\w+(?:\.level)?"),
        Known("excluded", "ignore"),
    ),
    "golangci": (
        Known("required", r"linters\.enable"),
        Known("waived", r"linters\.disable|issues\.exclude|(?:exclude_rules|exclusions\.rules)\.linters"),
        Known("excluded", r"(?:skip|exclude)_(?:dirs|files)|exclusions\.paths"),
        Known("strict by default", r"run\.tests|issues_exit_code"),
        Known("lenient", r"issues\.new"),
    ),
    "cargo": (
        Known("level", r"lints\.(?:rust|clippy|rustdoc)\.\w+(?:\.level)?"),
        Known("strict", r"lints\.workspace"),
        Known("strict by default", r"autotests|lib\.test|^test\..*\.test"),
        Known("options", "rustflags", counts_at_first=True),
        Known("allowance", "retries"),
        Known("waived", "default_filter"),
    ),
    "maven": (
        Known("lenient", r"skip(?:tests|its)|testfailureignore|maven\.test\.(?:skip|failure\.ignore)"),
        Known("lenient", r"\w*(?:surefire|failsafe|jacoco|checkstyle|spotbugs|pmd|enforcer).*\.skip"),
        Known("strict by default", "failon(?:violation|error)|haltonfailure"),
        Known("strict", "failonwarning|failsonerror"),
        Known("minimum", "minimum"),
        Known("excluded tests", r"maven_(?:surefire|failsafe).*\.(?:exclude|excludedgroups)"),
        Known("excluded", r"jacoco.*\.exclude"),
        Known("allowance", "rerunfailingtestscount"),
        Known("options", "^options", counts_at_first=True),
    ),
    "gradle": (
        Known("lenient", "(?:is)?ignorefailures(?:.set)?"),
        Known("strict by default", r"\w*(?:test|check|lint).*\.(?:(?:is)?enabled|onlyif\.false)|abortonerror"),
        Known("strict", "(?:all)?warningsaserrors"),
        Known("minimum", "minimum"),
        Known("maximum", "maxwarnings|maxerrors"),
        Known("excluded tests", r"\w*test.*\.exclude(?:testsmatching|tags)?"),
    ),
    "rspec": (Known("options", "^options", counts_at_first=True),),
    "simplecov": (Known("minimum", r"minimum_coverage\w*"), Known("excluded", "add_filter")),
    "rake": (Known("required", "default"), Known("strict by default", "fail_on_error")),
    "rubocop": (
        Known("strict by default", "enabled"),
        Known("lenient", "disabledbydefault"),
        Known("excluded", "exclude"),
        Known("maximum", "max"),
    ),
    "pre-commit": (Known("excluded", "exclude"), Known("included", "files")),
    "declog": (
        Known("level", r"^rules\..*", counts_at_first=True),
        Known("lenient", "trust_branch_marks", counts_at_first=True),
    ),
}

# Tools that can take each other's place.
RIVALS = (
    {"flake8", "pylint", "ruff"},
    {"mypy", "pyright"},
    {"jest", "vitest", "mocha", "nyc"},
    {"eslint", "biome"},
    {"maven", "gradle"},
)
