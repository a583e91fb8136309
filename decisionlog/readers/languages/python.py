"""Python, with pytest and unittest."""

from decisionlog.readers.languages.language import DOUBLE_QUOTED, SINGLE_QUOTED, TRIPLE_QUOTED, Language

# A marker that is only given a name applies to nothing yet.
_APPLIED = r"(?:@|\b(?:pytestmark|marks) *=[^\]@]{0,200}?|\b(?:add_marker|applymarker)\(\s*)(?:\w+\.)*"

PYTHON = Language(
    name="Python",
    grammar="python",
    extensions=(".py",),
    strings=rf"(?:\b[rbufRBUF]{{1,2}})?(?:{TRIPLE_QUOTED}|'''[\s\S]*?(?:'''|\Z)|{DOUBLE_QUOTED}|{SINGLE_QUOTED})",
    comments=r"#.*",
    test_paths=r"(?:^|/)(?:test[^/]*|[^/]*_tests?)\.py$",
    default_test_paths=r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$",
    functions={"kind": "function_definition"},
    test_header=r"\A(?![\s\S]*@[\w.]*fixture)[\s\S]*?\bdef test",
    later_name_wins=True,
    groups=("class_definition",),
    decorators=("decorator",),
    calls=("call",),
    assert_statements=("assert_statement",),
    assertion_callee=r"(?:^|\.)_?assert\w*$|^(?:pytest\.)?(?:raises|warns|deprecated_call)$|^expect\(\)\.",
    failure_callee=r"^(?:self|pytest)\.fail$|^AssertionError$",
    conditionals=("if_statement",),
    loops=("for_statement", "while_statement"),
    closures=("function_definition", "lambda"),
    returns=("return_statement",),
    continues=("continue_statement", "break_statement"),
    handlers=("except_clause",),
    suppressor=r"with (?:contextlib\.)?suppress\(|with (?:pytest\.raises|self\.assertRaises)\(AssertionError",
    marks={
        "skipped": rf"{_APPLIED}skip|\b(?:pytest|unittest)\.(?:importor)?skip|\.skipTest\(|\bSkipTest\b",
        "expected to fail": rf"{_APPLIED}xfail\b|\bpytest\.xfail\b|\bexpectedFailure\b",
        "not collected": r"\b__test__ *= *False|\Aclass (?!Test|\w*(?:Mixin|Base|Tests))\w+(?:\(object\))?:",
        "sliced": r"(?:\bfor [\w, ]+ in|\bparametrize\(\s*\"\",) [\w.]+\[-?\d*:-?\d*\]",
        "retried": r"@(?:\w+\.)*(?:flaky|retry)\b|\bmark\.flaky\b|\bfor _?(?:attempt|retry|tries)\w* in range\(",
    },
    conditional_skip=r"(?i)skip_?(?:if|unless)|importorskip|\bif\b",
    mocks=(
        r"""\b(?:patch|setattr)\(\s*["'][\w.]*\.(\w+)["']""",
        r"""\b(?:patch\.object|setattr)\(\s*[\w.]+,\s*["'](\w+)["']""",
        r"\b(\w+) = (?:lambda\b|(?:mock\.)?(?:Magic|Async)?Mock\(return_value)",
    ),
    stub_functions=("function_definition",),
    gives_up=r"raise\b",
    abstract_holders=("class_definition",),
    assignments=("assignment",),
    lists=("list", "tuple"),
    declarations=(
        "function_definition",
        "class_definition",
        "assignment",
        "default_parameter",
        "typed_default_parameter",
    ),
    function_kinds=("function_definition", "lambda"),
    member_lists=("block",),
    wrappers=("decorated_definition", "class_definition", "expression_statement", "assignment"),
    imports=r"(?:import|from)\s",
    exports=r"__all__\b",
    types=("class_definition",),
    variables=("assignment",),
    binders=("class_definition", "assignment"),
    annotations=("type", "type_parameter", "type_alias_statement"),
    inert=(
        r"(?:pass|\.\.\.)\Z|if (?:\w+\.)?TYPE_CHECKING:(?![\s\S]*\n\s*else:)|from __future__ import annotations\Z"
        r"|\w+ *: *(?:\w+\.)?TypeAlias\b|\w+ = (?:\w+\.)?(?:TypeVar|ParamSpec)\("
    ),
    blocks=("block", "module"),
    operations=("comparison_operator", "boolean_operator", "binary_operator", "augmented_assignment"),
    droppable=("expression_statement", "raise_statement", "delete_statement", "break_statement", "continue_statement"),
    empty_statement="pass",
    negation="not ({})",
    catches_all=r"except(?:\s*:|[^:]*(?<![\w.])(?:Base)?Exception\b)|(?:contextlib\.)?suppress\((?:Base)?Exception\)",
    branches=("elif_clause", "conditional_expression"),
    cases=("case_clause",),
    entries=("pair",),
    asks_for_runner=(
        r"""(?:environ\.get\(|environ\[|getenv\()["']PYTEST_(?:CURRENT_TEST|VERSION)["']"""
        r"""|["'](?:PYTEST_\w+|_?pytest|unittest)["'] (?:not )?in (?:(?:os\.)?environ|sys\.modules|sys\.argv\[0\])"""
        r"""|sys\.modules\.get\(["'](?:pytest|unittest)["']|\.(?:function|co_name)\.startswith\(["']test"""
    ),
)
