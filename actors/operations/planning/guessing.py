"""Guesses what a new plan should say of a repository."""

import json
import re
from pathlib import Path


def guess_test_command(repository: Path) -> str | None:
    """The command that runs this repository's tests, going by the files at its root."""

    def has(*patterns: str) -> bool:
        return any(next(repository.glob(pattern), None) for pattern in patterns)

    def text(name: str) -> str:
        try:
            return (repository / name).read_text("utf-8-sig", "replace")
        except OSError:
            return ""

    for runner, files in (
        ("make", ("GNUmakefile", "Makefile", "makefile")),
        ("just", ("justfile", "Justfile")),
    ):
        if any(re.search(r"^test[ \t]*:(?!=)", text(name), re.MULTILINE) for name in files):
            return f"{runner} test"
    if _has_test_script(text("package.json")):
        locks = (("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock*", "bun run test"))
        return next((command for lock, command in locks if has(lock)), "npm test")
    for marker, command in (
        ("Cargo.toml", "cargo test"),
        ("go.mod", "go test ./..."),
        ("gradlew", "./gradlew test"),
        ("mvnw", "./mvnw test"),
        ("pom.xml", "mvn test"),
        ("build.gradle*", "gradle test"),
        ("mix.exs", "mix test"),
        ("Package.swift", "swift test"),
        ("deno.json*", "deno test"),
        ("*.sln", "dotnet test"),
        (".rspec", "bundle exec rspec"),
        ("phpunit.xml*", "vendor/bin/phpunit"),
        ("manage.py", "python3 manage.py test"),
    ):
        if has(marker):
            return command
    configured = "pytest" in text("pyproject.toml") + text("setup.cfg") + text("tox.ini")
    if configured or has(
        "pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/**/*_test.py"
    ):
        return "uv run pytest" if has("uv.lock") else "poetry run pytest" if has("poetry.lock") else "pytest"
    return None


def _has_test_script(package_json: str) -> bool:
    try:
        script = json.loads(package_json)["scripts"]["test"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return False
    return isinstance(script, str) and bool(script) and "no test specified" not in script
