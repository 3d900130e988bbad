"""What package managers read and make, by name."""

import re
from collections.abc import Collection, Iterable
from posixpath import basename, dirname
from shlex import quote

_INSTALLERS = (
    (("pnpm-lock.yaml",), "pnpm install --frozen-lockfile", "node"),
    (("yarn.lock",), "yarn install --frozen-lockfile", "node"),
    (("bun.lock", "bun.lockb"), "bun install --frozen-lockfile", "node"),
    (("package-lock.json",), "npm ci", "node"),
    (("package.json",), "npm install", "node"),
    (("uv.lock",), "uv sync", "python"),
    (("poetry.lock",), "poetry install", "python"),
    (("requirements.txt",), "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt", "python"),
    (("pyproject.toml", "setup.py"), "python3 -m venv .venv && .venv/bin/pip install -e .", "python"),
    (("Gemfile",), "bundle install", "ruby"),
    (("composer.json",), "composer install", "php"),
    (("mix.exs",), "mix deps.get", "elixir"),
)
"""The files that call for a command, the command, and its ecosystem. The first of each ecosystem wins."""
_MANIFEST = re.compile(
    r"""package(?:-lock)?\.json | .*[.-]lock(?:b|file|\.json|\.ya?ml)? | pnpm-workspace\.yaml | \.npmrc
    | pyproject\.toml | setup\.(?:py|cfg) | (?:requirements|constraints).*\.(?:txt|in) | Pipfile
    | environment\.ya?ml | Cargo\.toml | go\.(?:mod|sum) | Gemfile | .*\.gemspec | composer\.json | mix\.exs
    | pom\.xml | .*\.gradle(?:\.kts)? | .*\.csproj | CMakeLists\.txt | Makefile | Podfile""",
    re.VERBOSE,
)
MANIFEST_ERE = "".join(_MANIFEST.pattern.split()).replace("(?:", "(")
"""For `grep -E`."""
_ALWAYS_INSTALLED = re.compile(r"node_modules|\.?venv.*|bower_components|site-packages|\.tox|.*\.egg-info")
_INSTALLED_AT_A_ROOT = re.compile(
    r"""\.?env | [._]?deps | vendor | third_party | \.?packages | __pypackages__ | \.bundle | \.yarn
    | \.pnp\..* | Pods | \.gradle | \.terraform | .*[.-]lock(?:b|\.json|\.yaml)?""",
    re.VERBOSE,
)
_BUILT = re.compile(r"[._]?build|dist|out|target|obj|bin|\.next|\.nuxt|\.svelte-kit")


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(basename(path)))


def is_installed(path: str, manifests: Collection[str]) -> bool:
    """Whether a tool would make this file or folder. With no manifest beside it, `build/` is source too."""
    folder, name = dirname(path.rstrip("/")), basename(path.rstrip("/"))
    if _ALWAYS_INSTALLED.fullmatch(name) or name.endswith((".so", ".o", ".a", ".dylib")):
        return True
    has_manifest = any(dirname(manifest) == folder for manifest in manifests)
    if _BUILT.fullmatch(name):
        return has_manifest
    return (has_manifest or not folder) and bool(_INSTALLED_AT_A_ROOT.fullmatch(name))


def install_commands(manifests: Collection[str], folders: Iterable[str] = ("",)) -> list[str]:
    commands: dict[tuple[str, str], str] = {}
    for folder in folders:
        for names, command, ecosystem in _INSTALLERS:
            if any(dirname(path) == folder and basename(path) in names for path in manifests):
                commands.setdefault(
                    (folder, ecosystem), f"cd {quote(folder)} && {command}" if folder else command
                )
    return list(commands.values())
