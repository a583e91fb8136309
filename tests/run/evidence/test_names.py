import pytest

FILES = {
    "tests/test_shop.py": "class TestTax(unittest.TestCase):\n    def test_rounds_up(self): ...\n",
    "tests/test_child.py": "class TestChild(SharedCases):\n    store = 1\n",
    "tests/cart.test.ts": "describe('Cart', () => { it('adds two items', () => {}) })\n",
    "tests/each.test.ts": "test.each(cases)('%s works', () => {})\n",
    "shop_test.go": "func TestTax(t *testing.T) {}\n",
    "src/lib.rs": "#[rstest]\nfn parses() {}\n",
    "README.md": "# Shop\n## What's [new](x.md) in `v2.0`?\nSee the refunds.\n\nSet up\n---\n<a id='old-name'></a>\n",
    "data.json": "{}",
}
EXPECTED = {
    "tests/test_shop.py::TestTax::test_rounds_up": "found",
    "tests/test_shop.py::test_rounds_up[a-1.5]": "found",
    "tests/test_shop.py::test_rounds_up_0_cents": "found",
    "tests/test_shop.py::test_round*": "found",
    "tests/test_shop.py::TestTax.test_rounds_up": "found",
    "tests/test_shop.py::test_rounds": "missing",
    "tests/test_shop.py::TestTax::test_refund": "missing",
    "tests/test_shop.py#L2": "found",
    "tests/test_child.py::TestChild::test_inherited": "found",
    "tests/cart.test.ts::Cart::adds-two-items": "found",
    "tests/cart.test.ts::refunds": "missing",
    "tests/each.test.ts::euro": "found",
    "shop_test.go::TestTax/zero_rate": "found",
    "shop_test.go::TestRefund": "missing",
    "src/lib.rs::shop::parses::case_2": "found",
    "README.md#whats-new-in-v20": "found",
    "README.md#set-up-1": "found",
    "README.md#old-name": "found",
    "README.md#step-3": "found",
    "README.md#refunds": "missing",
    "data.json#anything": "found",
}


def statuses(project):
    return {found["text"]: found["status"] for found in project.json("check")["evidence"] if found["kind"] == "path"}


@pytest.mark.parametrize("committed", [False, True])
def test_names_are_looked_for(project, committed):
    for name, text in FILES.items():
        project.write(name, text)
    for pointer in EXPECTED:
        project.row(pointer, evidence=pointer)
    if committed:
        project.commit()
    assert statuses(project) == EXPECTED


def test_a_name_that_was_there_then_or_is_now_is_not_missing(project):
    project.write("test_a.py", "def test_old(): ...\n")
    project.row("tested", evidence="test_a.py::test_old; test_a.py::test_new; removed test_a.py::test_gone")
    project.row("tested again", evidence="pytest test_a.py::test_invented")
    project.commit()
    project.write("test_a.py", "def test_new(): ...\n")
    assert [text for text, status in statuses(project).items() if status == "missing"] == ["test_a.py::test_invented"]
