"""Java, with JUnit, TestNG, AssertJ, Truth, Hamcrest and Mockito."""

from decisionlog.readers.languages.language import (
    DOUBLE_QUOTED,
    SINGLE_QUOTED,
    SLASH_COMMENTS,
    TRIPLE_QUOTED,
    Language,
)

JAVA = Language(
    name="Java",
    grammar="java",
    extensions=(".java",),
    strings=f"{TRIPLE_QUOTED}|{DOUBLE_QUOTED}|{SINGLE_QUOTED}",
    comments=SLASH_COMMENTS,
    functions={"kind": "method_declaration"},
    test_header=r"@(?:\w+\.)*(?:\w*Test|TestFactory|RepeatedIfExceptionsTest)\b|\bpublic void test\w*\(\)",
    groups=("class_declaration",),
    calls=("method_invocation",),
    assert_statements=("assert_statement",),
    assertion_callee=r"^(?:\w+\.)*(?:assert(?!All$)\w*|verify\w*)(?:$|\()|\.andExpect$",
    failure_callee=r"^(?:Assert\w*\.)?fail$",
    expected_error=r"@Test\(expected\w* *= *([\w.]+)",
    message_comes_first=True,
    conditionals=("if_statement",),
    loops=("for_statement", "enhanced_for_statement", "while_statement"),
    closures=("lambda_expression", "method_declaration"),
    returns=("return_statement",),
    continues=("continue_statement",),
    handlers=("catch_clause",),
    marks={
        "skipped": (
            r"@(?:\w+\.)*(?:Disabled\w*|Ignore|Enabled(?:If|On|For)\w*)\b|\bassum(?:e|ing)(?:True|False|That)\("
            r"|@Test\([^()]*enabled *= *false|\bAssumptions\.abort\("
        ),
        "not collected": r"@Test\s+(?:private|static)\b",
        "retried": r"@(?:Retry\w*|RepeatedIfExceptionsTest|Flaky\w*)\b|\bretryAnalyzer\b|\(int (?:attempt|retry)\b",
    },
    conditional_skip=r"@(?:Disabled|Enabled)\w|\bassum",
    mocks=(r"\b(?:when|given)\((?:\(\) -> )?\w+\.(\w+)\(", r"\.when\(\w+\)\.(\w+)\("),
    stub_functions=("method_declaration",),
    gives_up=r"throw\b",
    abstract_holders=("interface_body",),
    assignments=("variable_declarator",),
    lists=("element_value_array_initializer", "array_initializer"),
    row=r"(?:Arguments\.of|arguments)\(",
    declarations=(
        "method_declaration",
        "class_declaration",
        "interface_declaration",
        "enum_declaration",
        "enum_constant",
    ),
)
