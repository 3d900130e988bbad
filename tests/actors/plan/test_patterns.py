import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.plan.patterns import covers, literal, matches, overlap


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("./docs/**", "docs/a/b.md", "docs2/a.md"),
        ("docs", "docs/a/b.md", "src/docs/a.md"),
        ("docs/", "docs/.hidden", "docs.md"),
        ("src/*", "src/.env", "src/a/b.py"),
        ("*.md", "README.md", "docs/a.md"),
        ("**/*.md", "README.md", "a.mdx"),
        ("**/*.md", ".github/a/b.md", "a.MD"),
        ("src/{api,db}/**", "src/db/x", "src/web/x"),
        ("{a,b/{c,d}}", "b/d/x", "b/e"),
        ("packages/*/src", "packages/a/src/x/y", "packages/a/b/src/x"),
        ("packages/*/", "packages/a/x", "packages/README.md"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id]/**", "app/[id]/a/b", "app/d/a"),
        ("app/[[...slug]]/*.tsx", "app/[[...slug]]/page.tsx", "app/s]/page.tsx"),
        ("app/(shop)/[user-id]/**", "app/(shop)/[user-id]/x", "app/(shop)/u/x"),
        ("pages/[id].tsx", "pages/[id].tsx", "pages/i.tsx"),
        ("*.[ch]", "a.h", "a.o"),
        ("src/[a-m]/**", "src/c/x", "src/z/x"),
        ("v[!0-9]?", "vab", "v1b"),
        ("{{cookiecutter.name}}/**", "{{cookiecutter.name}}/x", "cookiecutter.name/x"),
        ("caf\u00e9/**", "cafe\u0301/x", "cafe/x"),
        ("a.py", "a.py", "a.py\n"),
        ("*a" * 30 + "b", "a" * 30 + "b", "a" * 200),
    ],
)
def test_what_a_pattern_matches(pattern, inside, outside):
    assert matches(inside, (pattern,))
    assert not matches(outside, (pattern,))


def test_no_pattern_matches_nothing_and_the_root_everything():
    assert not matches("a", ())
    assert not matches("a", ("",))
    assert matches("a/b", (".",))


names = st.text("ab*?[]{},\\!-. ~", min_size=1, max_size=6).filter(lambda name: name not in (".", ".."))


@settings(deadline=None, derandomize=True, max_examples=200)
@given(names, names)
def test_a_literal_matches_only_its_path(path, other):
    assert matches(other, (literal(path),)) == (other == path)
    assert matches(path, (literal(path),))
    assert matches(f"{path}/x", ("{" + literal(path) + ",z}/**",))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("src/**", "src/api/x.py", True),
        ("src", "src/*.py", True),
        ("**/*.md", "docs/**", True),
        ("src/a*", "src/*b", True),
        ("src/api/**", "src/web/**", False),
        ("src/*.py", "src/*.js", False),
        ("src/*.py", "src/api/**", False),
        ("app/[id]/**", "app/[slug]/**", False),
        ("{a,b}/**", "{c,d}/**", False),
    ],
)
def test_overlap(a, b, expected):
    assert overlap(a, b) == overlap(b, a) == expected


patterns = st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "*b", "?", "{a,ab}"]), min_size=1, max_size=3)


@settings(deadline=None, derandomize=True, max_examples=200)
@given(patterns.map("/".join), patterns.map("/".join))
def test_patterns_that_share_a_path_overlap(a, b):
    parts = ("a", "b", "ab")
    paths = [*parts, *(f"{x}/{y}{z}" for x in parts for y in parts for z in ("", "/a", "/b"))]
    if any(matches(path, (a,)) and matches(path, (b,)) for path in paths):
        assert overlap(a, b)


def test_covers():
    assert covers(("tests",), "tests/api/**")
    assert covers(("**/*.lock",), "uv.lock")
    assert not covers(("tests/*",), "tests/**")
    assert not covers(("tests/**/*.py",), "tests/**")
