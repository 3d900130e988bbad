"""What a `superset` call means, however it is spelt. Segue's calls and recorded ones are read alike."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, cast

from ...actors.backends.superset.backend import SupersetBackend
from ...actors.protocol.failure import Failure, FailureKind
from ...actors.protocol.sessions import CreateTerminal, Launch, Output, Request

Reply = TypeVar("Reply")

BACKEND = SupersetBackend()
_ALONE = ("schema", "snapshot", "status", "start", "stop", "update")
_ALIASES = {"term": "terminals", "ws": "workspaces", "archive": "delete", "ls": "list"}
_SWITCHES = (
    *("json", "quiet", "local", "yes", "wait", "no-submit", "skip-branch-prefix"),
    *("daemon", "clear", "check", "force", "sound", "no-watch", "session"),
)
_USAGE = re.compile(
    r"Error: (Unknown (command|option|key)|Missing|Unexpected argument|Target host required|Specify --"
    r"|Option \S+ requires|--\S+: |No cloud workspace|Nothing to send)"
)
_WORD_CHARS_MAX = 90


class Words(NamedTuple):
    command: str
    """Such as "terminals read"; "help" when only help is printed."""
    flags: dict[str, str]
    positionals: tuple[str, ...]

    def flag(self, name: str) -> str:
        return self.flags.get(name, "")


class Recorded(NamedTuple):
    line: int
    at_ms: int
    took_ms: int
    words: Words
    output: Output

    @property
    def end_ms(self) -> int:
        return self.at_ms + self.took_ms

    @property
    def is_misspelt(self) -> bool:
        """The CLI turned down the words themselves, which says nothing about the world."""
        return _USAGE.match(self.output.stderr) is not None

    @property
    def may_have_launched(self) -> bool:
        reply = self.reply(Launch("", "", "", "", "", ""))
        return self.output.exit == 0 or (isinstance(reply, Failure) and reply.kind == "unknown")

    @property
    def failure(self) -> FailureKind | None:
        """As for a call that writes: an error that is not known may have taken effect."""
        if self.output.exit == 0:
            return None
        return cast("Failure", self.reply(CreateTerminal("", ""))).kind

    def reply(self, request: Request[Reply]) -> Reply | Failure:
        return BACKEND.parse(request, self.output)

    def field(self, *path: str | int) -> str:
        """A string in the JSON reply, or ""."""
        value = self.value(*path)
        return value if isinstance(value, str) else ""

    def value(self, *path: str | int) -> Any:
        try:
            value = json.loads(self.output.stdout)
            for key in path:
                value = value[key]
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        return value


def words_of(argv: Sequence[str]) -> Words:
    """`argv` may begin with the program's name."""
    flags: dict[str, str] = {}
    bare: list[str] = []
    named = bool(argv) and argv[0].rpartition("/")[2] in ("superset", "paradev")
    rest = iter(argv[named:])
    for word in rest:
        name, joined, value = word[2:].partition("=")
        if word == "--":
            bare += rest
        elif not word.startswith("--"):
            bare.append(word)
        else:
            flags[name] = value if joined or name in (*_SWITCHES, "help") else next(rest, "")
    if "--help" in argv or "-h" in argv:
        return Words("help", {}, tuple(word for word in bare if word != "-h"))
    length = 1 if bare and bare[0] in _ALONE else 2
    return Words(" ".join(_ALIASES.get(word, word) for word in bare[:length]), flags, tuple(bare[length:]))


def spelt(argv: Sequence[str]) -> str:
    """One line for a person, with long texts cut."""
    words = (" ".join(word.split()) for word in argv)
    return shlex.join(
        word if len(word) <= _WORD_CHARS_MAX else f"{word[:_WORD_CHARS_MAX]}…" for word in words
    )


def printed(value: object) -> Output:
    return Output(0, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def error(message: str) -> Output:
    return Output(1, stderr=f"Error: {message}\n")
