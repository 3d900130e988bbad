"""The modelled CLI's commands and its argument parser. Help texts and `schema` come from the same table."""

from functools import cache, lru_cache
from typing import NamedTuple

import msgspec

# `--name` takes a value and `--name!` does not; `*` is required; `<name>` is a positional.
_WHERE = "--workspace* --host"
_TERMINAL = f"{_WHERE} --terminal*"
_LAUNCH = "--prompt --effort --attachment"
_BASIC = {
    "auth whoami": "",
    "status": "--org",
    "start": "--daemon!",
    "stop": "",
    "update": "--check! --force!",
    "hosts list": "--org",
    "hosts wake": "<host> --yes! --org",
    "hosts set-wake": "<host> --clear! --org",
    "projects list": "--host --local!",
    "workspaces list": "--host --local! --project --search",
    "workspaces get": "<id> --host",
    "workspaces create": "--host --local! --project --name --branch --base-branch --skip-branch-prefix! "
    f"--command --agent {_LAUNCH}",
    "workspaces delete": "<ids> --host --local!",
    "agents list": "--host --local!",
    "agents create": f"{_WHERE} --agent* {_LAUNCH}",
    "terminals list": _WHERE,
    "terminals create": f"{_WHERE} --command --cwd",
    "terminals read": f"{_TERMINAL} --max-lines",
    "terminals send": f"{_TERMINAL} --text* --no-submit!",
    "terminals close": _TERMINAL,
}
_FULL = _BASIC | {
    "schema": "",
    "snapshot": "--host --workspace",
    "workspaces create": f"{_BASIC['workspaces create']} --checkout --session!",
    "hosts add": "<target> --name --yes!",
    "agents create": f"{_WHERE} --agent* {_LAUNCH} --model",
    "agents wait": f"{_TERMINAL} --until --timeout",
    "agents explain": _TERMINAL,
    "agents read": _TERMINAL,
    "terminals send": f"{_TERMINAL} --text --no-submit! --keys --wait! --until --timeout",
    "terminals wait": f"{_TERMINAL} --match* --max-lines --timeout",
    "terminals attach": _TERMINAL,
    "notifications show": "<title> --host --body",
    "pages publish": "<path> --title --no-watch!",
    "panes list": _WHERE,
    "panes new-tab": f"{_WHERE} --terminal",
    "panes split": f"{_WHERE} --terminal --pane* --direction*",
}
_NUMBERS = ("max-lines", "timeout")


class CliError(Exception):
    """Exit 1, with `Error:` and perhaps `Hint:` on stderr."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.stderr = f"Error: {message}\n" + (f"Hint: {hint}\n" if hint else "")


class Invocation(NamedTuple):
    command: str
    flags: dict[str, str]
    """Without dashes. A switch has the value ""."""
    positionals: tuple[str, ...] = ()
    text: str | None = None
    """Set when the CLI only prints this: help, or its version."""


class _Spec(NamedTuple):
    takes_value: dict[str, bool]
    required: tuple[str, ...]
    positional: str | None


def to_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def version(full: bool) -> str:
    return "2.0.8" if full else "1.24.2"


@lru_cache(maxsize=512)
def parse(words: tuple[str, ...], full: bool) -> Invocation:
    specs = _specs(full)
    if words[:1] in (("--version",), ("-v",)):
        return Invocation("--version", {}, text=version(full) + "\n")
    command, used = "", 0
    while command not in specs and used < len(words) and not words[used].startswith("-"):
        if words[used] not in _children(command, full):
            raise CliError(f"Unknown command: {words[used]}")
        command, used = f"{command} {words[used]}".lstrip(), used + 1
    if command not in specs or "--help" in words or "-h" in words:
        return Invocation("--help", {}, text=_help(command, full))
    return _arguments(command, specs[command], words[used:])


@cache
def schema() -> str:
    def node(path: str) -> dict[str, object]:
        spec = _specs(True).get(path, _Spec({}, (), None))
        options = [
            {"name": name, "type": "number" if name in _NUMBERS else "string" if valued else "boolean"}
            for name, valued in spec.takes_value.items()
        ]
        below = [node(f"{path} {child}") for child in _children(path, True)]
        return {"path": path.split(), "options": options, "commands": below}

    commands = [node(child) for child in _children("", True)]
    # Not indented: every simulated run stores it once.
    described = {"name": "superset", "version": version(True), "commands": commands}
    return msgspec.json.encode(described).decode() + "\n"


@cache
def _specs(full: bool) -> dict[str, _Spec]:
    specs: dict[str, _Spec] = {}
    for command, line in (_FULL if full else _BASIC).items():
        flags = [word[2:] for word in line.split() if word.startswith("--")]
        specs[command] = _Spec(
            takes_value={flag.rstrip("*!"): not flag.endswith("!") for flag in flags},
            required=tuple(flag[:-1] for flag in flags if flag.endswith("*")),
            positional=line[1 : line.index(">")] if line.startswith("<") else None,
        )
    return specs


@cache
def _children(path: str, full: bool) -> tuple[str, ...]:
    prefix = f"{path} ".lstrip()
    below = (command.removeprefix(prefix) for command in _specs(full) if command.startswith(prefix))
    return tuple(dict.fromkeys(rest.split()[0] for rest in below))


def _help(path: str, full: bool) -> str:
    spec = _specs(full).get(path)
    if spec is None:
        entries = "".join(f"  {child}  Modelled\n" for child in _children(path, full))
        return f"Usage: superset {path} <command> [options]\n\nCommands:\n{entries}"
    entries = "".join(
        f"  --{name}{' <string>' * valued}  Modelled\n" for name, valued in spec.takes_value.items()
    )
    return f"Usage: superset {path} [options]\n\nOptions:\n{entries}"


def _arguments(command: str, spec: _Spec, words: tuple[str, ...]) -> Invocation:
    flags: dict[str, str] = {}
    positionals: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            positionals.extend(rest)
        elif not word.startswith("-"):
            positionals.append(word)
        elif word not in ("--json", "--quiet"):
            name, joined, value = word[2:].partition("=")
            if name not in spec.takes_value:
                raise CliError(f"Unknown option: {word.partition('=')[0]}")
            if spec.takes_value[name] and not joined:
                value = next(rest, "-")
                if value.startswith("-"):
                    raise CliError(f"Option --{name} requires a value")
            if name in _NUMBERS and not value.isdecimal():
                raise CliError(f'--{name}: expected a number, got "{value}"')
            flags[name] = value
    for name in spec.required:
        if name not in flags:
            raise CliError(f"Missing required option: --{name}")
    if spec.positional and not positionals:
        raise CliError(f"Missing required argument: <{spec.positional}>")
    if positionals and not spec.positional:
        raise CliError(f"Unexpected argument: {positionals[0]}")
    return Invocation(command, flags, tuple(positionals))
