"""Fills `{item}` and `{name}` into text, file patterns and shell commands.

An item may be any file's name, so in a command it must stay one word, and data. How to quote it
depends on the quotes that the user already put around it, so the command is scanned as a shell
would. Where a second round of parsing follows (backticks, a here-document, `sh -c`), no quoting is
right for every reader, and an item that needs any is refused.

An item that an agent listed is trusted less. It may not lead upwards from where it stands, name a whole
folder by being empty, or need quoting in another language's program.
"""

import re
import shlex
from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from .patterns import literal
from .problems import InvalidError, quoted

# `${name}` belongs to the shell and `{{name}}` to a template language.
_PLACEHOLDER = re.compile(r"(?<!\$)(?!(?<=\{)\{(?:item|name)\}\})\{(item|name)\}")
_HARMLESS = re.compile(r"[\w@%+=:,./-]+")
_WORD_START = re.compile(r"""(?:^|\s)["']?\Z""")
_SECOND_SHELL = re.compile(
    r"\b(?:(?:ba|da|z|k|fi)?sh\s[^;&|\n]*?(?<!\S)-\w*c|(?<![\w./-])(?:eval|ssh)\s[^;&|\n]*)\s*$"
)
_INTERPRETER = re.compile(
    r"(?<![\w.-])(?:(?:python[\d.]*|node|bun|deno|perl|ruby|php)\s[^;&|\n]*?(?<!\S)(?:-\w*[ceEpr]|-*eval)"
    r"|(?:g?awk|sed)(?:\s+-\S+)*)\s+$"
)
_COMMAND_START = re.compile(
    r"(?:^|[;&|(]|(?<!\\)\n)\s*(?:(?:if|then|do|else|exec|env|xargs|time|sudo|!|\w+=\S*)\s+)*\Z"
)
_SCRIPT_START = re.compile(r"""(?:sh\s(?:[^;&|\n]*\s)?-\w*c|\beval)\s+["']?\s*\Z""")

_Quoting = Literal["bare", "single", "double", "unsafe"]


class Item(NamedTuple):
    text: str
    is_path: bool
    is_trusted: bool = True

    def part(self, placeholder: str) -> str:
        return self.text if placeholder == "item" else self.text.rstrip("/").rpartition("/")[2]

    def path(self, placeholder: str) -> str:
        """For a place where it may be taken as one."""
        value = self.part(placeholder)
        if not self.is_trusted and ".." in value.split("/"):
            raise InvalidError(f'{quoted(self.text)} leads upwards, with ".."', "")
        if not self.is_trusted and not value.strip("./"):
            raise InvalidError(f"{quoted(self.text)} would stand for the whole folder", "")
        return value


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None


def fill_text(text: str, item: Item) -> str:
    return _fill(text, lambda found: item.part(found[1]))


def fill_pattern(pattern: str, item: Item) -> str:
    return _fill(pattern, lambda found: literal(item.path(found[1])))


def fill_command(command: str, item: Item) -> str:
    def quote(found: re.Match[str]) -> str:
        value = item.path(found[1])
        if item.is_path and value.startswith("-") and _WORD_START.search(command, 0, found.start()):
            value = f"./{value}"
        if _HARMLESS.fullmatch(value):
            return value
        match _quoting(command[: found.start()], item.is_trusted):
            case "bare":
                return shlex.quote(value)
            case "single":
                return value.replace("'", "'\\''")
            case "double":
                return f'"{shlex.quote(value)}"'
            case "unsafe":
                raise InvalidError(
                    f"{quoted(value)} cannot be quoted safely where {found[0]} stands in {quoted(command)}",
                    f'Set a variable first, as in: export ITEM={found[0]}; then use "$ITEM".',
                )

    return _fill(command, quote)


def runs_item(command: str) -> bool:
    """Whether the item would say which program runs."""
    befores = (command[: found.start()] for found in _PLACEHOLDER.finditer(command))
    return any(
        _SCRIPT_START.search(before)
        or (_COMMAND_START.search(bare := before.rstrip("\"'")) and _quoting(bare, True) == "bare")
        for before in befores
    )


def _fill(text: str, value: Callable[[re.Match[str]], str]) -> str:
    return _PLACEHOLDER.sub(value, text) if "{" in text else text


@lru_cache(maxsize=256)
def _quoting(before: str, is_trusted: bool) -> _Quoting:
    """The quoting in force after this beginning of a command."""
    opened: list[tuple[str, int]] = []
    position = 0
    while position < len(before):
        char, pair = before[position], before[position : position + 2]
        inside = opened[-1][0] if opened else ""
        step = 1
        if inside in ("'", "#"):
            if char == ("'" if inside == "'" else "\n"):
                opened.pop()
        elif char == "\\":
            step = 2
        elif (inside, char) in (('"', '"'), ("`", "`"), ("(", ")"), ("${", "}")):
            opened.pop()
        elif pair in ("$(", "${"):
            opened.append(("(" if pair == "$(" else pair, position))
            step = 2
        elif char == "`" or (inside != '"' and char in "'\"("):
            if before.endswith("$", 0, position) or before.startswith("((", max(position - 1, 0)):
                return "unsafe"
            opened.append((char, position))
        elif inside != '"' and char == "#" and (position == 0 or before[position - 1] in " \t\n;"):
            opened.append((char, position))
        elif inside != '"' and pair == "<<" and "\n" in before[position:]:
            return "unsafe"
        position += step
    if position > len(before) or any(kind in ("`", "${") for kind, _ in opened):
        return "unsafe"
    starts = [at for _, at in opened]
    if any(_SECOND_SHELL.search(before, 0, start) for start in (*starts, len(before))):
        return "unsafe"
    if not is_trusted and any(_INTERPRETER.search(before, 0, start) for start in starts):
        return "unsafe"
    inside = opened[-1][0] if opened else ""
    return "single" if inside == "'" else "double" if inside == '"' else "bare"
