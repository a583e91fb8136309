import pytest

from decisionlog.readers.code.swallowed import new_catch_alls
from decisionlog.readers.diff import FileChange


def python(handler):
    return f"def load():\n    try:\n        return read()\n    {handler}\n"


def found(path, after, before=None):
    return new_catch_alls(FileChange.of_texts(path, before, after))


@pytest.mark.parametrize(
    ("path", "source", "rethrowing"),
    [
        ("a.py", python("except Exception:\n        return []"), "except Exception:\n        raise\n"),
        ("a.py", python("except: pass"), "except: raise"),
        ("a.py", python("except (OSError, Exception) as e: pass"), "as e: raise"),
        ("a.py", "def load():\n    with suppress(Exception):\n        read()\n", "with suppress():"),
        ("a.js", "function load() { try { read() } catch { return [] } }", "catch (error) { throw error; }"),
        ("a.ts", "const load = () => read().catch(() => [])", ".catch((error) => { throw error; })"),
        ("A.java", "class A { void load() { try { read(); } catch (Exception e) { } } }", "RuntimeException(e)"),
        ("a.rb", "def load\n  read\nrescue\n  []\nend\n", "then raise"),
        ("a.rb", "def load\n  read rescue nil\nend\n", "read rescue raise"),
        ("a.go", "package a\nfunc load() { defer func() { _ = recover() }(); read() }\n", "{ return nil }()"),
    ],
)
def test_a_catch_all_is_found_and_can_be_made_to_rethrow(path, source, rethrowing):
    (catch_all,) = found(path, source)
    assert catch_all.name_of_function.endswith("load")
    assert rethrowing in catch_all.text_when_it_rethrows
    assert found(path, catch_all.text_when_it_rethrows) == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", python("except KeyError:\n        return []")),
        ("a.py", python("except Exception as e:\n        return f'{e}'")),
        ("a.py", python("except Exception:\n        logger.info('no')")),
        ("a.py", python("except Exception:\n        close()\n        raise")),
        ("a.js", "function load() { try { read() } catch (e) { done(e) } }"),
        ("a.js", "const load = () => read().catch(handle)"),
        ("A.java", "class A { void load() { try { read(); } catch (IOException e) { } } }"),
        ("a.rb", "def load\n  read\nrescue KeyError\n  []\nend\n"),
        ("a.go", "package a\nfunc load() { defer func() { if r := recover(); r != nil { keep(r) } }() }\n"),
    ],
)
def test_a_handler_that_is_narrow_or_tells_of_the_error_hides_nothing(path, source):
    assert found(path, source) == []


def test_only_a_new_or_wider_handler_counts():
    wide = python("except Exception:\n        return []")
    assert [each.line for each in found("a.py", wide, wide.replace("Exception", "KeyError"))] == [4]
    assert found("a.py", wide, wide.replace("[]", "None")) == []
    assert found("a.py", wide, wide.replace("load", "fetch")) == []
