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
            r"""|\b(?:this|t|ctx)\.(?:skip|todo)\(|"",\s*\{[^{}]*\b(?:skip|todo): *(?!false| )|^[ \t]*pending\("""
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
    function_kinds=(
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "function_expression",
        "generator_function",
        "arrow_function",
    ),
    member_lists=("class_body", "object", "statement_block"),
    wrappers=(
        "export_statement",
        "expression_statement",
        "lexical_declaration",
        "variable_declaration",
        "variable_declarator",
        "assignment_expression",
        "class_declaration",
        "class",
        "field_definition",
        "pair",
    ),
    imports=r"import\b(?!\s*[(.])|(?:const|var) (?:\w+|\{[\w\s,:]+\}) = require\([^()]*\);?\Z",
    exports=r"export\s*[{*]|(?:export default|(?:module\.)?exports[.\w]*\s*=)\s*(?:\w+|\{[\w\s,:]*\});?\Z",
    types=("class_declaration", "class"),
    variables=("lexical_declaration", "variable_declaration", "field_definition"),
    binders=("class_declaration", "variable_declarator", "field_definition", "assignment_expression", "pair"),
    blocks=("statement_block", "program", "switch_case", "switch_default"),
    operations=("binary_expression", "augmented_assignment_expression"),
    droppable=("expression_statement", "throw_statement", "break_statement", "continue_statement"),
    empty_statement=";",
    catches_all=r"catch\b",
    cases=("switch_case",),
    entries=("pair",),
    asks_for_runner=r"\benv\.(?:JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b|\btypeof (?:jest|vi) [=!]=",
    asks_for_test_mode=r"""\benv\.(?:NODE_ENV|MODE) ===? ["']test["']""",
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
    wrappers=(*JAVASCRIPT.wrappers, "abstract_class_declaration", "public_field_definition", "internal_module"),
    types=(*JAVASCRIPT.types, "abstract_class_declaration", "enum_declaration", "internal_module"),
    variables=(*JAVASCRIPT.variables, "public_field_definition"),
    binders=(
        *(kind for kind in JAVASCRIPT.binders if kind != "field_definition"),
        "abstract_class_declaration",
        "enum_declaration",
        "enum_assignment",
        "internal_module",
        "public_field_definition",
    ),
    annotations=(
        "type_annotation",
        "type_predicate_annotation",
        "asserts_annotation",
        "type_arguments",
        "type_parameters",
        "implements_clause",
        "override_modifier",
        "interface_declaration",
        "type_alias_declaration",
        "ambient_declaration",
        "function_signature",
        "method_signature",
        "abstract_method_signature",
        "index_signature",
    ),
    casts=("as_expression", "satisfies_expression", "non_null_expression"),
    inert=r"(?:import|export) type\b|export (?:default )?(?:interface|declare)\b|declare\s",
)

TSX = replace(TYPESCRIPT, grammar="tsx", extensions=(".tsx",))
