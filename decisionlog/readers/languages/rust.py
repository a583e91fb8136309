"""Rust, with `#[test]`, its asynchronous variants, rstest and test-case."""

from decisionlog.readers.languages.language import SLASH_COMMENTS, Language

_TEST_ATTRIBUTE = r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b"

RUST = Language(
    name="Rust",
    grammar="rust",
    extensions=(".rs",),
    strings=r"""\bb?r(?P<hashes>#*)"[\s\S]*?(?:"(?P=hashes)|\Z)|"(?:\\[\s\S]|[^"\\])*+"?|'(?:\\.|[^'\\])'""",
    comments=SLASH_COMMENTS,
    inline_tests=_TEST_ATTRIBUTE,
    functions={"kind": "function_item"},
    test_header=_TEST_ATTRIBUTE,
    groups=("mod_item",),
    decorators=("attribute_item",),
    calls=("call_expression", "macro_invocation"),
    assertion_callee=r"(?:^|::)(?:debug_|prop_)?assert\w*!?$|\.assert\w*(?:\(\)\.|$)|\.(?:unwrap|expect)_err$",
    failure_callee=r"^(?:panic|unreachable)!$",
    expected_error=r"#\[should_panic(.*)\]",
    conditionals=("if_expression",),
    loops=("for_expression", "while_expression", "loop_expression"),
    closures=("closure_expression", "function_item"),
    returns=("return_expression",),
    continues=("continue_expression",),
    suppressor=r"let _\w* = (?:\w+::)*catch_unwind\(",
    marks={
        "skipped": r"#\[ignore\b|#\[cfg_attr\(.*\bignore\b",
        "expected to fail": r"#\[should_panic\b",
        "not collected": r"#!?\[cfg\((?:all\(test, *)?(?:any\(\)|not\(test\)|false|FALSE|never|ignore|feature *=)",
        "retried": r"#\[(?:\w+::)*(?:retry|flaky_test)\b|\bfor _?(?:attempt|retry)\w* in\b",
    },
    conditional_skip=r"cfg_attr",
    stub_functions=("function_item",),
    gives_up=r"(?:todo|unimplemented|panic)!",
    abstract_holders=("trait_item",),
    assignments=("let_declaration", "const_item", "static_item"),
    lists=("array_expression", "token_tree"),
    row=r"#\[(?:case|test_case)\b",
    declarations=(
        "function_item",
        "struct_item",
        "enum_item",
        "enum_variant",
        "trait_item",
        "const_item",
        "field_declaration",
        "mod_item",
    ),
)
