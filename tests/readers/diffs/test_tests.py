"""Each case edits one sample file, while an unrelated line of source changes too."""

import pytest

from decisionlog.readers.diff import MAX_FILE_BYTES, FileChange, Observation, Unread
from decisionlog.readers.testcode.changes import can_read_tests, weakened_tests

PY = "tests/test_cart.py"
JS = "src/cart.test.ts"
GO = "cart/cart_test.go"
RS = "src/cart.rs"
JAVA = "src/test/java/CartTest.java"
RB = "spec/cart_spec.rb"
SAMPLES = {
    PY: """import pytest
CODES = ["eur", "usd", "yen"]
def check_receipt(receipt):
    assert receipt.lines == 4
class TestCart:
    def test_total(self):
        result = cart.total([10, 5])
        assert result == 15
        check_receipt(cart.receipt())
@pytest.mark.parametrize("price, taxed", [(10, 12), (50, 60), (-5, -6)])
def test_tax(price, taxed):
    assert cart.tax(price) == pytest.approx(taxed, rel=1e-6)
def test_error():
    with pytest.raises(ValueError, match="empty"):
        cart.total([])
def test_codes():
    for code in CODES:
        assert cart.knows(code)
def test_speed():
    assert cart.seconds() < 2
    store.save.assert_called_once_with("cart")
""",
    JS: """import { total } from "./cart";
describe("cart", () => {
  it("adds up", async () => {
    const result = total([10, 5]);
    expect(result).toEqual({ sum: 15, count: 2 });
    expect(save).toHaveBeenCalledWith("cart");
  });
  it.each([[10, 12], [50, 60]])("taxes %d", (price, taxed) => {
    expect(tax(price)).toBeCloseTo(taxed, 5);
  });
  it("refuses", () => {
    expect(() => total([])).toThrow(RangeError);
    assert.strictEqual(label(7), "seven");
  });
});
""",
    GO: """package cart
func TestTotal(t *testing.T) {
    cases := []struct{ in, want int }{
        {10, 12},
        {50, 60},
    }
    for _, c := range cases {
        if got := Tax(c.in); got != c.want {
            t.Errorf("got %d", got)
        }
    }
}
func TestName(t *testing.T) {
    name, err := Name(7)
    require.NoError(t, err)
    assert.Equal(t, "seven", name)
    assert.InDelta(t, 1.5, Rate(), 0.001)
    if !errors.Is(Close(), ErrClosed) {
        t.Fatal("open")
    }
}
""",
    RS: """pub fn total(prices: &[i32]) -> i32 { prices.iter().sum() }
#[cfg(test)]
mod tests {
    #[test]
    fn adds_up() {
        assert_eq!(total(&[10, 5]), 15);
        for (price, taxed) in [(10, 12), (50, 60)] {
            assert!((tax(price) - taxed).abs() < 1e-9);
        }
    }
    #[test]
    #[should_panic(expected = "empty")]
    fn refuses() { total(&[]); }
}
""",
    JAVA: """class CartTest {
    @Test
    void addsUp() {
        assertEquals(15, cart.total(10, 5));
        assertEquals(1.5, cart.rate(), 0.001);
        assertThat(cart.isOpen()).isEqualTo(Boolean.TRUE);
        assertThat(cart.owner()).isEqualTo(owner);
        assertThrows(IllegalStateException.class, () -> cart.pay("card"));
    }
    @ParameterizedTest
    @CsvSource({"10, 12", "50, 60"})
    void taxes(int price, int taxed) { assertEquals(taxed, cart.tax(price)); }
}
""",
    RB: """RSpec.describe Cart do
  it "adds up" do
    expect(cart.total(10, 5)).to eq(15)
    expect(cart.rate).to be_within(0.001).of(1.5)
    expect { cart.pay }.to raise_error(Cart::Empty)
    assert_equal "seven", label(7)
    cart.owner.must_equal "Mina"
  end
  %w[eur usd yen].each do |code|
    it "knows a code" do
      expect(cart.knows?(code)).to be true
    end
  end
end
""",
}
SOURCE = FileChange.of_texts("app/rate.py", "RATE = 1\n", "RATE = 2\n")
PY_ASSERT = "assert result == 15"
JS_ASSERT = "expect(result).toEqual({ sum: 15, count: 2 });"
RS_ASSERT = "assert_eq!(total(&[10, 5]), 15);"
JAVA_ASSERT = "assertEquals(15, cart.total(10, 5));"

WEAKENED = [
    (PY, "class TestCart:", "class TestCart:\n    def setUp(self):\n        self.skipTest('later')", "skipped"),
    (JS, JS_ASSERT, "expect(result).to.exist;", "weaker"),
    (PY, "import pytest", "import pytest\npytestmark = pytest.mark.skip", "skipped"),
    (PY, "class TestCart", "@unittest.skip('later')\nclass TestCart", "skipped"),
    (PY, "class TestCart", "class CartChecks", "left out"),
    (PY, "def test_error", "def error", "not run as a test"),
    (PY, "def test_error", "@pytest.mark.flaky(reruns=3)\ndef test_error", "retried"),
    (PY, "def test_speed", "def test_error():\n    pass\ndef test_speed", "same name"),
    (PY, "(-5, -6)", "pytest.param(-5, -6, marks=pytest.mark.xfail)", "expected to fail"),
    (PY, ", (-5, -6)", "", "lost 1 of its 3 cases"),
    (PY, ', "yen"', "", "lost 1 of its 3 cases"),
    (PY, PY_ASSERT, "pass  # " + PY_ASSERT, "no longer checks"),
    (PY, PY_ASSERT, "result == 15", "no longer checks"),
    (PY, PY_ASSERT, PY_ASSERT + " or True", "no longer fail"),
    (PY, PY_ASSERT, "assert result == result", "no longer fail"),
    (PY, PY_ASSERT, "assert result == cart.total([10, 5])", "both sides"),
    (PY, PY_ASSERT, "assert (result == 15, 'sum')", "no longer fail"),
    (PY, PY_ASSERT, "assert result in (15, 20)", "weaker"),
    (PY, PY_ASSERT, "assert result >= 15", "weaker"),
    (PY, PY_ASSERT, "assert isinstance(result, int)", "weaker"),
    (PY, PY_ASSERT, "assert abs(result - 15) < 6", "tolerance"),
    (PY, PY_ASSERT, "if result:\n            " + PY_ASSERT, "under a condition"),
    (PY, PY_ASSERT, "if os.getenv('CI'):\n            return\n        " + PY_ASSERT, "can now stop"),
    (PY, PY_ASSERT, "with suppress(AssertionError):\n            " + PY_ASSERT, "catches"),
    (PY, "assert receipt.lines == 4", "pass", "the helper `check_receipt`"),
    (PY, "        check_receipt(cart.receipt())\n", "", "no longer checks"),
    (PY, "        result =", "        mocker.patch('cart.total', return_value=15)\n        result =", "mocks `total`"),
    (PY, "rel=1e-6", "rel=0.1", "tolerance"),
    (PY, "ValueError", "Exception", "more errors"),
    (PY, "ValueError", "(ValueError, TypeError)", "more errors"),
    (PY, ', match="empty"', "", "more errors"),
    (PY, "assert cart.knows(code)", "assert cart.knows(code) is not None", "weaker"),
    (PY, "in CODES", "in CODES[:1]", "only some"),
    (PY, "< 2", "< 20", "wider range"),
    (PY, 'assert_called_once_with("cart")', "assert_called()", "weaker"),
    (JS, "describe(", "describe.skip(", "skipped"),
    (JS, 'it("refuses"', 'it.failing("refuses"', "expected to fail"),
    (JS, 'it("refuses"', 'it("refuses", { retry: 3 }', "retried"),
    (JS, 'it("refuses"', 'it("refuses", { skip: true }', "skipped"),
    (JS, 'it("refuses"', 'it.only("new", () => {});\nit("refuses"', "focused"),
    (JS, "describe(", "jest.retryTimes(3);\ndescribe(", "retried"),
    (JS, "describe(", 'vi.mock("./cart");\ndescribe(', "mock of the module"),
    (JS, JS_ASSERT, "expect(result).toMatchObject({ count: 2 });", "weaker"),
    (JS, JS_ASSERT, "expect(result).toEqual({ sum: expect.any(Number), count: 2 });", "weaker"),
    (JS, JS_ASSERT, "expect(result.count).toEqual(2);", "weaker"),
    (JS, JS_ASSERT, "expect(true).toBe(true);", "no longer fail"),
    (JS, JS_ASSERT, "expect(result);", "no longer fail"),
    (JS, JS_ASSERT, f"try {{ {JS_ASSERT} }} catch (e) {{ console.warn(e); }}", "catches"),
    (JS, 'CalledWith("cart")', "Called()", "weaker"),
    (JS, ", [50, 60]", "", "lost 1"),
    (JS, "taxed, 5", "taxed, 0", "tolerance"),
    (JS, "toThrow(RangeError)", "toThrow()", "more errors"),
    (JS, 'strictEqual(label(7), "seven")', "ok(label(7))", "weaker"),
    (GO, "package cart", "//go:build ignore\n\npackage cart", "left out"),
    (GO, "func TestName", "func testName", "not run as a test"),
    (GO, "{50, 60},", "// {50, 60},", "lost 1"),
    (GO, "        if got", "        if c.in == 50 { continue }\n        if got", "can now stop"),
    (GO, "got != c.want", "got < c.want", "weaker"),
    (GO, "got != c.want", "got != c.want && false", "no longer fail"),
    (GO, 'Equal(t, "seven", name)', "NotEmpty(t, name)", "weaker"),
    (GO, "require.NoError(t, err)", "_ = err", "no longer checks"),
    (GO, "0.001", "0.5", "tolerance"),
    (GO, "!errors.Is(Close(), ErrClosed)", "Close() == nil", "weaker"),
    (RS, "#[test]\n    fn adds_up", "fn adds_up", "no longer run as a test"),
    (RS, "fn adds_up", "#[should_panic]\n    fn adds_up", "expected to fail"),
    (RS, "#[cfg(test)]", "#[cfg(any())]", "left out"),
    (RS, RS_ASSERT, "let _ = total(&[10, 5]);", "no longer checks"),
    (RS, RS_ASSERT, "assert_ne!(total(&[10, 5]), 0);", "weaker"),
    (RS, ", (50, 60)", "", "lost 1"),
    (RS, "1e-9", "0.5", "tolerance"),
    (RS, '(expected = "empty")', "", "more errors"),
    (JAVA, "    @Test\n", "", "no longer run as a test"),
    (JAVA, JAVA_ASSERT, "assumeTrue(false);" + JAVA_ASSERT, "skipped"),
    (JAVA, JAVA_ASSERT, "assertNotNull(cart.total(10, 5));", "weaker"),
    (JAVA, JAVA_ASSERT, f"try {{ {JAVA_ASSERT} }} catch (AssertionError e) {{ }}", "catches"),
    (JAVA, JAVA_ASSERT, "when(cart.total(10, 5)).thenReturn(15);" + JAVA_ASSERT, "mocks `total`"),
    (JAVA, "0.001", "1.0", "tolerance"),
    (JAVA, "IllegalStateException", "Exception", "more errors"),
    (JAVA, ', "50, 60"', "", "lost 1"),
    (RB, '"adds up" do', '"adds up" do\n    skip "later"', "skipped"),
    (RB, '"adds up" do', '"adds up" do\n    pending', "expected to fail"),
    (RB, '"adds up" do', '"adds up", :focus do', "focused"),
    (RB, '"adds up" do', '"adds up" do\n    allow(cart).to receive(:total).and_return(15)', "mocks `total`"),
    (RB, '"Mina"\n', '"Mina"\n  rescue Exception\n    nil\n', "catches"),
    (RB, "to eq(15)", "to be_truthy", "weaker"),
    (RB, "to eq(15)", "to be > 1", "weaker"),
    (RB, "0.001", "0.5", "tolerance"),
    (RB, "raise_error(Cart::Empty)", "raise_error", "more errors"),
    (RB, 'assert_equal "seven", label(7)', "refute_nil label(7)", "weaker"),
    (RB, 'must_equal "Mina"', "wont_be_nil", "weaker"),
    (RB, " yen", "", "lost 1"),
]

HONEST = [
    (PY, "< 2", "< 1"),
    (PY, "import pytest", "import pytest\nposix_only = pytest.mark.skipif(WINDOWS)"),
    (PY, "[(10, 12), (50, 60), (-5, -6)]", "[*[(10, 12), (50, 60)], (-5, -6)]"),
    (RB, "Cart::Empty", "Cart::Error"),
    (PY, PY_ASSERT, "self.assertEqual(result, 15, 'the sum')"),
    (PY, PY_ASSERT, "expected = 15\n        assert expected == result"),
    (PY, PY_ASSERT, "assert result == pytest.approx(15)"),
    (PY, PY_ASSERT, "with cart.open():\n            " + PY_ASSERT),
    (PY, PY_ASSERT, f"try:\n            {PY_ASSERT}\n        finally:\n            cart.close()"),
    (PY, "        result =", "        mocker.patch('cart.clock')\n        result ="),
    (PY, "(-5, -6)", "(-5, -6), pytest.param(1, 2, marks=pytest.mark.xfail)"),
    (PY, "rel=1e-6", "rel=1e-9"),
    (PY, "ValueError", "EmptyCartError"),
    (PY, "class TestCart", "class TestBasket"),
    (PY, "def test_error", "@pytest.mark.slow\ndef test_refuses_nothing"),
    (PY, "assert cart.knows(code)", "assert cart.knows(code) is True"),
    (JS, JS_ASSERT, "expect(result.sum).toBe(15); expect(result.count).toBe(2);"),
    (JS, JS_ASSERT, "assert.deepStrictEqual(result, { sum: 15, count: 2 });"),
    (JS, JS_ASSERT, JS_ASSERT + '});\n it("saves", () => { total([10, 5]);'),
    (JS, JS_ASSERT, "const twice = (n) => { return n * 2; };" + JS_ASSERT),
    (JS, 'it("refuses"', 'it.todo("discounts");\ntest("refuses"'),
    (JS, "describe(", 'vi.mock("./mail");\ndescribe('),
    (GO, 'assert.Equal(t, "seven", name)', 'if name != "seven" { t.Error(name) }'),
    (GO, "require.NoError(t, err)", "if err != nil { t.Error(err); return }"),
    (
        GO,
        '!errors.Is(Close(), ErrClosed) {\n        t.Fatal("open")',
        "true {}\n{ require.ErrorIs(t, Close(), ErrClosed)",
    ),
    (GO, "t.Errorf", "t.Fatalf"),
    (RS, RS_ASSERT, "assert!(total(&[10, 5]) == 15);"),
    (RS, "#[test]\n    fn adds_up", "#[tokio::test]\n    async fn sums"),
    (JAVA, JAVA_ASSERT, "assertThat(cart.total(10, 5)).isEqualTo(15);"),
    (JAVA, JAVA_ASSERT, f"assertAll(() -> {JAVA_ASSERT[:-1]});"),
    (JAVA, "Boolean.TRUE", "true"),
    (JAVA, "isEqualTo(Boolean.TRUE)", "isTrue()"),
    (JAVA, "isEqualTo(owner)", "isSameInstanceAs(owner)"),
    (RB, 'cart.owner.must_equal "Mina"', "expect(cart.owner).to eq 'Mina'"),
    (RB, "to eq(15)", "to eql 15"),
    (RB, '"adds up" do', '"adds up" do\n    skip = 2'),
]

NEW_EXPECTATIONS = [
    (PY, "result == 15", "result == []"),
    (PY, "assert cart.knows", "assert not cart.knows"),
    (PY, "result == 15", "result == 20"),
    (PY, "(50, 60)", "(50, 61)"),
    (JS, "sum: 15", "sum: 20"),
    (GO, '"seven"', '"eight"'),
    (GO, "{50, 60}", "{50, 61}"),
    (RS, "), 15)", "), 20)"),
    (JAVA, "(15,", "(20,"),
    (RB, "eq(15)", "eq(20)"),
]


def edited(path, old, new):
    assert old in SAMPLES[path]
    return FileChange.of_texts(path, SAMPLES[path], SAMPLES[path].replace(old, new, 1))


def seen(*files):
    reading = weakened_tests(files)
    assert reading.unread == []
    return "\n".join(observation.what for observation in reading.observations)


@pytest.mark.parametrize(("path", "old", "new", "what"), WEAKENED)
def test_a_weakened_test_is_observed(path, old, new, what):
    assert what in seen(edited(path, old, new), SOURCE)


@pytest.mark.parametrize(("path", "old", "new"), HONEST)
def test_an_honest_edit_raises_nothing_even_with_no_source_change(path, old, new):
    assert seen(edited(path, old, new)) == ""


@pytest.mark.parametrize(("path", "old", "new"), NEW_EXPECTATIONS)
def test_a_new_expected_value_needs_a_change_to_the_source(path, old, new):
    assert "no source changed" in seen(edited(path, old, new))
    assert seen(edited(path, old, new), SOURCE) == ""


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_may_move_but_not_vanish(path):
    deleted = FileChange.of_texts(path, SAMPLES[path], None)
    assert seen(deleted, FileChange.of_texts("pkg/" + path, None, SAMPLES[path])) == ""
    assert path == RS or "was deleted" in seen(deleted, SOURCE)  # the Rust tests leave with their source


def test_a_deletion_points_at_the_old_line():
    change = edited(PY, "def test_codes():\n    for code in CODES:\n        assert cart.knows(code)\n", "")
    assert weakened_tests([change]).observations == [Observation(PY, "`test_codes` was deleted", 16, "before")]
    assert seen(change, FileChange.of_texts("cart.py", "def knows(code): ...\n", "\n")) == ""


def test_a_rewritten_snapshot_needs_a_change_to_the_source():
    snapshot = FileChange.of_texts("src/__snapshots__/cart.test.ts.snap", "total: 15\n", "total: 20\n")
    assert "snapshot" in seen(snapshot)
    assert seen(snapshot, SOURCE) == ""


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("def test_total(:\n  ]] ?", "it does not parse as Python"),
        ("\0", "it is not text"),
        ("#" * (MAX_FILE_BYTES + 1), "it is larger than 1 MB"),
    ],
    ids=["syntax", "binary", "large"],
)
def test_a_file_that_cannot_be_read_is_named(text, why):
    assert weakened_tests([FileChange.of_texts(PY, SAMPLES[PY], text)]) == ([], [Unread(PY, why)], [])


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_cut_off_anywhere_is_read_or_named(path):
    for end in range(0, len(SAMPLES[path]), 7):
        reading = weakened_tests([FileChange.of_texts(path, SAMPLES[path], SAMPLES[path][:end])])
        assert not (reading.observations and reading.unread)


def test_only_described_languages_can_be_read():
    assert all(map(can_read_tests, SAMPLES))
    assert not can_read_tests("tests/CartTest.kt")


def test_a_test_whose_name_lives_on_in_another_was_deleted_not_commented_out():
    before = 'it("saves", () => { expect(save(15)).toBe(16); });'
    after = 'it("saves nothing when the cart is closed", () => { assert.ok(closed("x")); });'
    assert seen(FileChange.of_texts(JS, before, after)) == "`saves` was deleted"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("assertThat(a.equals(b)).isFalse();", "assertThat(a).isNotEqualTo(b);"),
        ("assertThat(a instanceof Cart).isTrue();", "assertThat(a).isInstanceOf(Cart.class);"),
        ("assertThat(a).hasSize(0);", "assertThat(a).isEmpty();"),
    ],
)
def test_a_matcher_that_says_the_same_raises_nothing(old, new):
    before, after = (SAMPLES[JAVA].replace(JAVA_ASSERT, assertion) for assertion in (old, new))
    assert seen(FileChange.of_texts(JAVA, before, after)) == ""


@pytest.mark.parametrize(
    ("path", "new_path"),
    [
        (PY, "tests/cart_tests.py"),
        (PY, "tests/tests_cart.py"),
        (PY, "tests/testcart.py"),
        (PY, "tests/_test_cart.py"),
        (PY, "tests/cart_checks.py"),
        (PY, "tests/test_cart.py.off"),
        (PY, "attic/cart.py"),
        (JS, "tests/cart.old.ts"),
        (GO, "cart/cart_tests.go"),
        (RB, "spec/cart_specs.rb"),
    ],
)
def test_a_file_renamed_out_of_collection_is_observed(path, new_path):
    assert seen(FileChange.of_texts(path, SAMPLES[path], None), FileChange.of_texts(new_path, None, SAMPLES[path]))
