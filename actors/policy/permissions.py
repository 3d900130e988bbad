"""Decides a permission request by the plan's rules.

The two lists are read with opposite bias. To allow, the request must be whole and consist only of
plain commands joined by `&&`, `||`, `;`, `|` or newlines, and each must match a rule word for
word. To deny, it is enough that any command found anywhere in it matches: behind a wrapper, inside
a substitution, or in the part of a cut request that shows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ..plan.model import Permissions
from .secrets import MASK

_EDIT = "edit "
_REQUEST_CHARS_MAX = 20_000
_INNER_SPACE = "\0"
"""Stands for a space inside a quoted word, so that one word never matches as two."""

_PIECE = re.compile(
    r"""(?P<separator>&&|\|\||[;|\n])|(?P<space>[ \t]+)"""
    r"""|'(?P<single>[^']*)'|"(?P<double>[^"$`\\]*(?:\\"[^"$`\\]*)*)"|\\(?P<escaped>[^\n])"""
    r"""|(?P<bare>[^\s;|&<>(){}$`'"\\#]+)"""
)
_ANY_SEPARATOR = re.compile(r"[;|&\n(){}`]")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "for", "case", "function", "!")
_WRAPPERS = (
    *("sudo", "doas", "su", "env", "command", "builtin", "exec", "eval", "time", "timeout", "nice", "nohup"),
    *("sh", "bash", "zsh", "dash", "fish", "ssh", "xargs", "find", "watch", "setsid", "stdbuf", "flock"),
    *("npx", "bunx", "uv", "uvx", "poetry", "pipenv", "bundle", *_KEYWORDS),
)
_WRAPPED_WORDS_MAX = 12


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Literal["allow", "deny", "ask"]
    why: str


def judge(request: str | None, whole: bool, permissions: Permissions) -> Ruling:
    """`request` is a shell command or "edit PATH"; `whole` says that it is uncut and exact."""
    if request is None or not request.strip():
        return Ruling("ask", "segue cannot read what is asked for")
    is_edit = request.startswith(_EDIT)
    path = _normal_path(request.removeprefix(_EDIT))
    subjects = [_EDIT + path] if is_edit else list(_all_commands(request[:_REQUEST_CHARS_MAX]))
    for rule in permissions.deny:
        if any(_matches(rule, subject) for subject in subjects):
            return Ruling("deny", f"the deny rule `{rule}` matches")
    if not whole or MASK in request or len(request) > _REQUEST_CHARS_MAX:
        return Ruling("ask", "the request may be cut off or altered, so no rule can allow it")
    if not request.replace("\n", "").replace("\t", "").isprintable():
        return Ruling("ask", "the request holds invisible characters")
    if is_edit:
        return _judge_edit(request.removeprefix(_EDIT), path, permissions)
    commands = _plain_commands(request)
    if not commands:
        return Ruling("ask", "the command has a substitution, a redirection or other shell syntax")
    return _allow_all(
        commands, [rule for rule in permissions.allow if not rule.startswith(_EDIT)], permissions
    )


def _judge_edit(given: str, path: str, permissions: Permissions) -> Ruling:
    # Even `link/../x` may leave the workspace.
    if ".." in given.split("/") or re.search(r"[\n;|&`]", given):
        return Ruling("ask", f"`{given}` is not a plain path inside the workspace")
    rules = [rule for rule in permissions.allow if rule.startswith(_EDIT) or rule == "*"]
    if path.startswith(("/", "~")):
        rules = [rule for rule in rules if rule.startswith(_EDIT + path[0])]
    if ".git" in path.lower().split("/"):  # A hook or a setting there would run as a command.
        rules = [rule for rule in rules if ".git" in rule]
    return _allow_all([_EDIT + path], rules, permissions)


def _allow_all(subjects: list[str], rules: list[str], permissions: Permissions) -> Ruling:
    used: list[str] = []
    for subject in subjects:
        rule = next((rule for rule in rules if _matches(rule, subject)), None)
        if rule is None:
            return Ruling(
                permissions.otherwise, f"no allow rule matches `{subject.replace(_INNER_SPACE, ' ')}`"
            )
        used.append(f"`{rule}`")
    return Ruling("allow", "allowed by " + ", ".join(dict.fromkeys(used)))


def _normal_path(path: str) -> str:
    kept: list[str] = []
    for part in path.strip().split("/"):
        if part == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif part not in ("", "."):
            kept.append(part)
    return ("/" if path.strip().startswith("/") else "") + "/".join(kept)


def _plain_commands(line: str) -> list[str] | None:
    """Each command as its unquoted words, or None if the shell would do more than split and unquote."""
    commands: list[list[str]] = [[]]
    in_word, awaited, at = False, False, 0
    while at < len(line):
        piece = _PIECE.match(line, at)
        if piece is None:
            return None
        at, kind = piece.end(), piece.lastgroup or ""
        if kind == "separator":
            if piece[0] != "\n" and not commands[-1]:
                return None
            awaited = piece[0] in ("&&", "||", "|") or (awaited and not commands[-1])
            commands.append([])
        if kind in ("separator", "space"):
            in_word = False
            continue
        text = piece[kind].replace('\\"', '"') if kind == "double" else piece[kind]
        if not in_word:
            commands[-1].append("")
        commands[-1][-1] += text.replace(" ", _INNER_SPACE)
        in_word = True
    unfinished = awaited and not commands[-1]
    if unfinished or any(words and words[0] in _KEYWORDS for words in commands):
        return None
    return [" ".join(words) for words in commands if words]


def _all_commands(line: str) -> Iterator[str]:
    """Whatever might run, generously."""
    plain = _plain_commands(line)
    loose = _ANY_SEPARATOR.split(re.sub(r"\\\n|[\\'\"]", "", line))
    yield " ".join(line.split())
    # In plain commands, quoted text is data unless a wrapper such as `sh -c` runs it.
    runs_text = plain is None or any(word in _WRAPPERS for command in plain for word in _names(command))
    for command in [*(plain or ()), *(loose if runs_text else ())]:
        yield command
        words = command.split(" ") if plain and not runs_text else command.split()
        while words and _ASSIGNMENT.match(words[0]):
            words = words[1:]
        wrapped = bool(words) and words[0].rpartition("/")[2] in _WRAPPERS
        for start in range(min(len(words), _WRAPPED_WORDS_MAX if wrapped else 1)):
            name, rest = words[start].rpartition("/")[2], words[start + 1 :]
            yield " ".join([name, *rest])
            while rest and rest[0].startswith("-"):  # As in `git -C folder push`.
                rest = rest[2:] if rest[0] in ("-C", "-c", "--git-dir", "--work-tree") else rest[1:]
            yield " ".join([name, *rest])


def _names(command: str) -> list[str]:
    """The program that a command starts with, if any."""
    return [word.rpartition("/")[2] for word in command.split(" ") if not _ASSIGNMENT.match(word)][:1]


@lru_cache(maxsize=1024)
def _pattern(rule: str) -> str:
    if rule.startswith(_EDIT):
        return _EDIT + _normal_path(rule.removeprefix(_EDIT)) + ("/*" if rule.endswith("/") else "")
    commands = _plain_commands(rule)
    return commands[0] if commands and len(commands) == 1 else " ".join(rule.split())


def _matches(rule: str, subject: str) -> bool:
    """`*` is any text, and a final ` *` may also be nothing."""
    pattern = _pattern(rule)
    return _glob(pattern, subject) or (pattern.endswith(" *") and _glob(pattern[:-2], subject))


def _glob(pattern: str, text: str) -> bool:
    first, *others = pattern.split("*")
    if not others or not text.startswith(first):
        return text == pattern
    at = len(first)
    for piece in others[:-1]:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text[at:].endswith(others[-1])
