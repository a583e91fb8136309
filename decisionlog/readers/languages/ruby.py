"""Ruby, with RSpec, Minitest and Test::Unit."""

from decisionlog.readers.languages.language import DOUBLE_QUOTED, SINGLE_QUOTED, Language

_DEFINER = r"(?:it|specify|example|scenario|describe|context)"
_TAGGED = rf"\b{_DEFINER}\b[^\n{{]*, *"
_REGEX = r"(?:(?<=[(,~])|(?<=[,~h] ))/(?! )(?:\\.|[^/\\\n])++/?"

RUBY = Language(
    name="Ruby",
    grammar="ruby",
    extensions=(".rb",),
    strings=f"{DOUBLE_QUOTED}|{SINGLE_QUOTED}|{_REGEX}",
    comments=r"#(?!\{).*|^=begin[\s\S]*?(?:^=end|\Z)",
    test_paths=r"(?:^|/)(?:(?:test|spec)_[^/]*|[^/]*_(?:test|spec))\.rb$",
    default_test_paths=r"(?:^|/)(?:test_[^/]*|[^/]*_(?:test|spec))\.rb$",
    functions={"kind": "method"},
    test_header=r"^def test_",
    later_name_wins=True,
    groups=("class",),
    test_call=r"(?:[xf]?(?:it|specify|example|scenario)|test|its)[ (]",
    group_call=r"(?:RSpec\.)?(?:[xf]?(?:describe|context)|feature|shared_examples\w*)[ (]",
    calls=("call",),
    assertion_callee=r"^(?:assert|refute)\w*$|\.(?:must|wont)_\w+$|(?:^|\.)should(?:_not)?$|^(?:is_)?expect.*\.(?:to|not_to|to_not)$",
    failure_callee=r"^flunk$",
    conditionals=("if", "unless", "if_modifier", "unless_modifier"),
    loops=("for", "while", "block", "do_block"),
    closures=("method", "lambda", "block", "do_block"),
    returns=("return",),
    continues=("next",),
    handlers=("rescue",),
    suppressor=r".* rescue nil\Z",
    marks={
        "skipped": (
            rf"(?:^|\{{|\bthen) *(?:skip|omit)\b(?! *[=.:])|^ *x{_DEFINER}\b|{_TAGGED}(?::skip\b|skip: *(?!false| ))"
        ),
        "expected to fail": rf"(?:^|\{{) *pending\b(?! *[=.:])|{_TAGGED}(?::pending\b|pending:)",
        "retried": rf"{_TAGGED}(?::retry\b|retry:)|^ *retry\b",
    },
    conditional_skip=r"\b(?:if|unless)\b",
    focus=rf"^ *(?:RSpec\.)?f{_DEFINER}[ (]|{_TAGGED}(?::focus\b|focus: *true)",
    mocks=(r"\ballow\w*\([^()]*\)\.to receive\(:(\w+)", r"\.stubs?[ (]:(\w+)"),
    stub_functions=("method", "singleton_method"),
    gives_up=r"(?:raise|fail)\b",
    abstract_holders=("class", "module"),
    assignments=("assignment",),
    lists=("array", "string_array", "hash"),
    declarations=("method", "singleton_method", "class", "module", "assignment", "keyword_parameter"),
    function_kinds=("method", "singleton_method"),
    member_lists=("body_statement",),
    wrappers=("class", "module", "singleton_class"),
    imports=r"require(?:_relative)?[ (]+[\"'][^\n]*\Z",
    exports=r"(?:private|protected|public|module_function|private_constant|attr_\w+|autoload)\b(?! def\b)",
    types=("class", "module", "singleton_class"),
    variables=("assignment",),
    binders=("class", "module", "assignment"),
    blocks=("body_statement", "block_body", "then", "else", "do", "program"),
    operations=("binary", "operator_assignment"),
    droppable=("call", "assignment", "operator_assignment", "if_modifier", "unless_modifier"),
    empty_statement="nil",
    catches_all=r"rescue *(?:$|=>|then\b|;|.*(?<![\w:])(?:StandardError|Exception)\b)",
    branches=("elsif", "conditional"),
    cases=("when",),
    entries=("pair",),
    asks_for_runner=r"\bdefined\?[ (](?:::)?(?:RSpec|Minitest)\b\)?",
    asks_for_test_mode=r"""\bRails\.env\.test\?|\bENV\[["']\w+_ENV["']\] == ["']test["']""",
)
