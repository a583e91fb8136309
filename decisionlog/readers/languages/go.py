"""Go, with `testing` and testify."""

from decisionlog.readers.languages.language import DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, Language

GO = Language(
    name="Go",
    grammar="go",
    extensions=(".go",),
    strings=f"{DOUBLE_QUOTED}|{SINGLE_QUOTED}|`[^`]*`?",
    comments=SLASH_COMMENTS,
    test_paths=r"_test\.go$",
    functions={"any": [{"kind": "function_declaration"}, {"kind": "method_declaration"}]},
    test_header=r"^func (?:\([^()]*\) )?(?:Test(?!Main\b)|Fuzz)",
    calls=("call_expression",),
    assertion_callee=(
        r"^(?:assert|require)\.(?!New$)\w+$|^(?:assert|require|expect|check)[A-Z]\w*$|^(?:g\.)?Expect\(\)\."
        r"|^(?:s|suite)\.(?:(?:Require|Assert)\(\)\.\w+|Equal|True|False|NoError|Nil|NotNil|Len|Contains)$"
    ),
    failure_callee=r"^(?:t|tb|tt|f)\.(?:Errorf?|Fatalf?|Fail|FailNow)$",
    conditionals=("if_statement",),
    loops=("for_statement",),
    closures=("func_literal", "function_declaration", "method_declaration"),
    returns=("return_statement",),
    continues=("continue_statement",),
    marks={
        "skipped": r"\b(?:t|tb|tt|f|T\(\))\.Skip(?:f|Now)?\(",
        "recovered": r"(?:\{|^|_ =)\s*recover\(\)",
        "sliced": r"\brange \w+\[\d*:\d*\]",
        "retried": r"\bfor (?:attempt|retry|retries|tries|try) :=",
    },
    conditional_skip=r"\bif\b[^{}]*\{\s*\w+\.Skip",
    file_skip=r"^//(?:go:build| \+build) (?!.*(?:go1|!))",
    stub_functions=("function_declaration", "method_declaration"),
    gives_up=r"panic\(|return (?:\S{1,40}, )*(?:errors\.New|fmt\.Errorf)\(",
    assignments=("short_var_declaration", "var_spec", "const_spec"),
    lists=("literal_value",),
    declarations=(
        "function_declaration",
        "method_declaration",
        "type_spec",
        "field_declaration",
        "const_spec",
        "var_spec",
    ),
    function_kinds=("function_declaration", "method_declaration", "func_literal"),
    member_lists=(),
    wrappers=("var_declaration", "var_spec", "expression_list"),
    imports=r"import\b",
    types=("type_declaration", "package_clause"),
    variables=("const_declaration", "var_declaration"),
    binders=("type_spec", "type_alias", "const_spec", "var_spec", "field_declaration", "method_elem"),
    blocks=("block", "statement_list", "expression_case", "default_case", "type_case"),
    operations=("binary_expression", "assignment_statement"),
    droppable=("expression_statement", "assignment_statement", "inc_statement", "dec_statement", "continue_statement"),
    catches_all=r"recover\(\)",
    cases=("expression_case",),
    entries=("keyed_element",),
    asks_for_runner=r"""\btesting\.Testing\(\)|\bflag\.Lookup\("test\.\w+"\)|\bos\.Args\[0\], "\.test"\)""",
)
