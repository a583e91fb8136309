"""JavaScript and TypeScript, with Jest, Vitest, Mocha, Chai, Jasmine, AVA, Playwright and `node:test`."""

from dataclasses import replace

from decisionlog.readers.languages.language import DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, Language

_DEFINER = r"(?:it|test|describe|context|suite|specify)"
_TEMPLATE = r"`(?:\\[\s\S]|[^`\\])*+`?"
_REGEX = r"(?:(?<=[(,=:\[])|(?<=[(,=:] ))/(?![/*])(?:\\.|[^/\\\n])++/?"

JAVASCRIPT = Language(
    name="JavaScript",
    grammar="javascript",
    extensions=(".js", ".jsx", ".mjs", ".cjs"),
    strings=f"{DOUBLE_QUOTED}|{SINGLE_QUOTED}|{_TEMPLATE}|{_REGEX}",
    comments=SLASH_COMMENTS,
    default_test_paths=r"[.-](?:test|spec|cy)\.\w+$|(?:^|/)(?:__tests__/|test/[^/]+$)",
    functions={
        "any": [
            {"kind": "function_declaration"},
            {"kind": "variable_declarator", "has": {"field": "value", "kind": "arrow_function"}},
        ]
    },
    test_call=r"(?:[xf]?it|x?test|x?specify|Deno\.test)[.(]",
    group_call=r"(?:[xf]?describe|x?context|suite|test\.describe)[.(]",
    calls=("call_expression",),
    properties=("member_expression",),
    assertion_callee=(
        r"^(?:chai\.|t\.)?(?:assert|expect(?!\.(?!soft|poll)))\w*(?:$|[.(<])|\.should\b|\.expect$|\.assert\w*$"
        r"|^t\.(?:is|not|true|false|truthy|falsy|ok|notOk|like|regex|match|same|throws\w*|\w*[eE]quals?)$"
        r"|^(?:strictEqual|deepEqual|deepStrictEqual)$"
    ),
    failure_callee=r"^(?:(?:assert|expect|t|done)\.)?fail$",
    conditionals=("if_statement", "ternary_expression"),
    loops=("for_statement", "for_in_statement", "while_statement"),
    closures=("arrow_function", "function_expression", "function_declaration", "method_definition"),
    returns=("return_statement",),
    continues=("continue_statement", "break_statement"),
    handlers=("catch_clause",),
    suppressor=r"[\s\S]*\.catch\(\(?\w*\)? => (?:\{\s*\}|null|undefined)\)\Z",
    marks={
        "skipped": (
            rf"\b{_DEFINER}(?:\.\w+)?\.(?:skip|todo|fixme|skipIf|runIf)\b|\bx{_DEFINER}[.(]"
            r"""|\b(?:this|t|ctx)\.(?:skip|todo)\(|"",\s*\{[^{}]*\b(?:skip|todo): *(?!false| )|^\s*pending\("""
        ),
        "expected to fail": r"\b(?:it|test)\.(?:failing|fails|fail)\b",
        "sliced": r"(?:\bof |\.each\()\w+\.slice\(\d",
        "retried": r"""\bretryTimes\(|\bthis\.retries\(|(?:"",\s*|configure\(|\},\s*)\{[^{}]*\bretr(?:y|ies): *[1-9]""",
    },
    conditional_skip=r"skipIf|runIf|\bif\b",
    focus=rf"""\b{_DEFINER}(?:\.\w+)?\.only\b|(?<![\w.])f(?:it|describe)\(""|"",\s*\{{ *only: *true""",
    mocks=(
        r"""\bspyOn\([\w.]+,\s*["'](\w+)["']\)\s*\.(?:mock(?:Return|Resolved|Impl)|and\.(?:return|callFake))""",
        r"""\b(?:stub|mock\.method)\([\w.]+,\s*["'](\w+)["']""",
        r"\b(\w+) = (?:jest|vi)\.fn\(",
    ),
    module_mock=r"""\b(?:jest|vi)\.(?:mock|doMock)\(\s*["'][^"'\n]*/([\w-]+)(?:\.\w+)?["']""",
    stub_functions=("function_declaration", "method_definition", "function_expression", "arrow_function"),
    gives_up=r"throw\b",
    abstract_holders=("class_body",),
    assignments=("variable_declarator",),
    lists=("array",),
    declarations=(
        "function_declaration",
        "class_declaration",
        "method_definition",
        "variable_declarator",
        "pair",
        "export_specifier",
        "assignment_expression",
    ),
)

TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    grammar="typescript",
    extensions=(".ts", ".mts", ".cts"),
    abstract_holders=(),  # it has a keyword for that
    declarations=(
        *JAVASCRIPT.declarations,
        "interface_declaration",
        "type_alias_declaration",
        "enum_declaration",
        "property_signature",
        "method_signature",
        "public_field_definition",
    ),
)

TSX = replace(TYPESCRIPT, grammar="tsx", extensions=(".tsx",))
