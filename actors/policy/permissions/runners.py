"""Test runners, linters and build tools: the options that only choose what to run and to show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .options import Arguments, parse, read, require, written
from .places import Use
from .syntax import Word


class Runner(NamedTuple):
    options: str
    subcommands: tuple[str, ...] = ()
    """One of these must come first."""
    rewrites: bool = False
    """It may change the files that it is given."""


_PYTEST = (
    "-lqsvx -k=* -m=* -r= -n= --tb= --maxfail= --durations= --lf --ff --nf --sw --last-failed "
    "--failed-first --stepwise --co --collect-only --no-header --no-summary --disable-warnings --quiet "
    "--verbose --exitfirst --showlocals --capture= --color= --deselect=< --ignore=< --ignore-glob= "
    "--timeout= --strict-markers --cov=? --cov-branch --no-cov --cov-fail-under= --cov-report= "
    "--log-cli-level= --log-level= --fixtures --markers --setup-show --doctest-modules --runxfail "
    "--import-mode= -p= -W="
)
_JAVASCRIPT = (
    "-iu -t=* --run --ci --silent --verbose --bail=? --coverage --no-coverage --runInBand --passWithNoTests "
    "--testNamePattern=* --testPathPattern= --testPathPatterns= --watch=? --watchAll=? --no-watch "
    "--no-color --maxWorkers= --testTimeout= --timeout= --grep=* --detectOpenHandles --forceExit "
    "--reporter= --fix --quiet"
)
_CARGO = (
    "-q -v -p= -j= --package= --workspace --all --lib --bins --bin= --tests --test= --doc --examples "
    "--release --all-targets --all-features --no-default-features --features= --no-run --no-fail-fast "
    "--locked --offline --frozen --quiet --verbose --color= --message-format= --check -D= -W= -A= "
    "--nocapture --show-output --exact --ignored --include-ignored --test-threads= --skip= --list"
)
RUNNERS = {
    "pytest": Runner(_PYTEST),
    "unittest": Runner("-bfqv -k=* -s=< -t=< -p= --verbose --failfast"),
    "ruff": Runner(
        "-q --fix --no-fix --diff --check --select= --ignore= --extend-select= --statistics --quiet "
        "--no-cache --output-format= --show-fixes --line-length=",
        ("check", "format"),
        rewrites=True,
    ),
    "black": Runner("-q -l= --check --diff --quiet --line-length=", rewrites=True),
    "isort": Runner("-cq --check --check-only --diff --profile=", rewrites=True),
    "flake8": Runner("-q --select= --ignore= --max-line-length= --count --statistics"),
    "pylint": Runner("-E --disable= --enable= --errors-only"),
    "mypy": Runner(
        "-p= -m= --strict --pretty --ignore-missing-imports --show-error-codes --no-error-summary"
    ),
    "pyright": Runner("--outputjson --warnings --stats"),
    "jest": Runner(_JAVASCRIPT),
    "vitest": Runner(_JAVASCRIPT),
    "mocha": Runner("-b -g=* --grep=* --bail --timeout= --recursive --exit --reporter="),
    "eslint": Runner("--fix --quiet --max-warnings= --ext= --no-color", rewrites=True),
    "prettier": Runner("-clw --check --write --list-different", rewrites=True),
    "tsc": Runner("-b -p=< --noEmit --pretty --build --project=< --skipLibCheck"),
    "cargo": Runner(_CARGO, ("test", "check", "build", "clippy", "fmt")),
    "go": Runner(
        "--v --race --short --cover --failfast --json --benchmem --run=* --skip=* --bench=* --count= "
        "--timeout= --tags= --p= --parallel=",
        ("test", "vet", "build", "fmt"),
    ),
    "rspec": Runner("-b -e=* -t= --example=* --tag= --fail-fast --only-failures --seed="),
    "phpunit": Runner("--filter=* --testsuite= --testdox --stop-on-failure"),
}
PYTHON_RUNNERS = ("pytest", "unittest", "ruff", "black", "isort", "flake8", "pylint", "mypy", "pyright")
_VALUES = {
    # These can name code to load, or a file to write.
    "-p": r"no:\w+",
    "-W": r"(?:error|ignore|default|always)(?:::\w+)?",
    "--cov-report": r"term(?:-missing)?(?::skip-covered)?|",
}
_REPORTERS = ("verbose", "dot", "default", "basic", "spec", "tap", "json", "min")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INSTALLS = ("ci", "install", "i")
_MORE_OR_LESS_OUTPUT = ("-q", "-v", "--quiet", "--verbose")


def variation_uses(words: Sequence[Word], check: Sequence[Word]) -> list[Use]:
    """For a command that runs a check's program. Refuses it unless it is that check, varied."""
    name, given, own = words[0].text, list(words[1:]), list(check[1:])
    if given == own:
        return []
    if name in RUNNERS:
        return _runner_uses(name, given, own)
    if name in _PACKAGE_MANAGERS:
        return _script_uses(given, own)
    # Of any other program, a word more or less may mean anything.
    require(given[: len(own)] == own and (own or "/" in name or name == "make"))
    extra = " ".join(word.text for word in given[len(own) :])
    require(extra in _MORE_OR_LESS_OUTPUT or (name == "make" and re.fullmatch(r"-j ?\d+|-[ks]", extra)))
    return []


def _runner_uses(name: str, given: list[Word], own: list[Word]) -> list[Use]:
    runner = RUNNERS[name]
    if given[: len(own)] == own and own:
        given = given[len(own) :]
        require(not runner.subcommands or own[0].text in runner.subcommands)
    elif runner.subcommands:
        require(given and given[0].text in runner.subcommands)
        given = given[1:]
    # What follows `--` may be options again, for the tests themselves.
    found = parse([word for word in given if word.text != "--"], runner.options, single_dash=name == "go")
    for option, pattern in _VALUES.items() if name == "pytest" else ():
        require(all(re.fullmatch(pattern, value) for value in found.options.get(option, ())))
    if name == "go":  # Any other operand names a module to download.
        require(all(word.text.startswith(".") for word in found.operands))
    return _uses(found, runner.rewrites)


def _uses(found: Arguments, rewrites: bool) -> list[Use]:
    require(set(found.options.get("--reporter", ())) <= set(_REPORTERS))
    require(not any(word.text.startswith(("@", "+")) for word in found.operands))  # A file of more arguments.
    paths = [word._replace(text=word.text.partition("::")[0]) for word in found.operands]
    return [*found.uses, *(written if rewrites else read)(paths)]


def _script_uses(given: list[Word], own: list[Word]) -> list[Use]:
    (script, rest), (own_script, own_rest) = _script(given), _script(own)
    require(script == own_script)
    if rest[: len(own_rest)] == own_rest:
        rest = rest[len(own_rest) :]
    else:
        require(script in ("test", "install"))
    if script == "install":
        require(
            not parse(rest, "--frozen-lockfile --immutable --no-audit --no-fund --prefer-offline").operands
        )
        return []
    require(not rest or re.match(r"test|lint|check|typecheck", script))
    return _uses(parse([word for word in rest if word.text != "--"], _JAVASCRIPT), rewrites=False)


def _script(words: list[Word]) -> tuple[str, list[Word]]:
    """`npm t`, `npm test` and `npm run -s test` are one."""
    words = [word for word in words if word.text not in ("-s", "--silent")]
    if words and words[0].text in ("run", "run-script"):
        words = words[1:]
    name = words[0].text if words else "install"
    return "install" if name in _INSTALLS else "test" if name == "t" else name, words[1:]
