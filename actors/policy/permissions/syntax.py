r"""Reads the part of the shell's language whose meaning is plain, and gives up on the rest.

That part is simple commands joined by `&&`, `||`, `;`, `|` and newlines. A word may be quoted, escaped or
a glob. Nothing is substituted, with two exceptions: `$?` in an `echo`, and `"$(cat <<'EOF' … EOF\n)"` as a
commit message. Redirections between the standard streams and to /dev/null are dropped. One into a file,
and a quoted here-document, are kept for the caller to judge.

Agents run bash or zsh, and macOS has bash 3.2, so what they read differently is given up on.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

KEYWORDS = (
    *("if", "then", "else", "elif", "fi", "do", "done", "while", "until", "for", "case", "esac"),
    *("select", "function", "coproc", "!", "[["),
)
_END = r"(?=[\s;|]|&&|\Z)"
_SEPARATOR = re.compile(r"&&|\|\||[;|\n]")
_SPACE = re.compile(r"[ \t]+(?:\\\n[ \t]*)*")
_DISCARD = re.compile(rf"(?:[12]?>&[12]|(?:[12]?>>?|&>|<)[ \t]*/dev/null){_END}")
_INTO_FILE = re.compile(r"[12]?>>?[ \t]*")
_DOCUMENT = r"<<[ \t]*(?P<quote>['\"])(?P<end>\w+)(?P=quote)"
_AS_INPUT = re.compile(_DOCUMENT + _END)
_AS_WORD = re.compile(rf'"\$\([ \t]*cat[ \t]*{_DOCUMENT}[ \t]*\n')
_AFTER_DOCUMENT = re.compile(r'[ \t]*\)"')
_PIECE = re.compile(
    r"""'(?P<single>[^']*)'|\\(?P<escaped>[^\n])|(?P<bare>[^\s;|&<>(){}$`'"\\#]+|(?<=\w)#|\$\?)"""
    r"""|"(?P<double>(?:[^"$`\\]|\\[^\n]|\$\?|\$(?=["\s|)/]|\\[^\n]))*+)\""""
)
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`"\\])')
_STATUS = re.compile(r"(?<!\\)(?:\\\\)*\$\?")
_WILDCARD = re.compile(r"[*?\[]")
_MESSAGE_OPTION = re.compile(r"-[a-z]*m|--message=?")
_PAIRED = re.compile(r"(?<!\\)\([^()'\"`\\\n]*\)")


class Word(NamedTuple):
    text: str
    is_glob: bool = False


@dataclass(slots=True)
class Command:
    joined_by: str = ""
    """The separator before it."""
    words: list[Word] = field(default_factory=list[Word])
    outputs: list[Word] = field(default_factory=list[Word])
    """The files that it is redirected into."""
    has_document: bool = False
    """Its input is a here-document."""

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def is_commit(self) -> bool:
        texts = self.texts
        return texts[:2] == ["git", "commit"] or (texts[:2] == ["git", "-C"] and texts[3:4] == ["commit"])


class _NotPlainError(Exception):
    pass


def plain_commands(line: str) -> list[Command] | None:
    """None if the shell would do more than this module knows."""
    try:
        return _Reader(line).commands()
    except _NotPlainError:
        return None


def _require(holds: object) -> None:
    if not holds:
        raise _NotPlainError


class _Reader:
    def __init__(self, line: str) -> None:
        self._line = line
        self._at = 0
        self._open_document: str | None = None

    def commands(self) -> list[Command]:
        found = [Command()]
        is_begun = False
        while self._at < len(self._line):
            command = found[-1]
            if self._take(_SPACE):
                continue
            if not (separator := self._take(_SEPARATOR)):
                self._read_part(command)
                is_begun = True
                continue
            if separator[0] == "\n" and self._open_document:
                self._document(self._open_document)
                self._open_document = None
            if separator[0] != "\n" or is_begun:
                _require(command.words)
                found.append(Command(separator[0]))
                is_begun = False
        if not is_begun and found[-1].joined_by in ("", ";", "\n"):
            found.pop()
        _require(self._open_document is None)
        _require(all(command.words and command.words[0].text not in KEYWORDS for command in found))
        return found

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._line, self._at):
            self._at = found.end()
        return found

    def _read_part(self, command: Command) -> None:
        if self._take(_DISCARD):
            return
        if self._take(_INTO_FILE):
            command.outputs.append(self._word(Command()))
        elif opening := self._take(_AS_INPUT):
            _require(self._open_document is None)
            self._open_document, command.has_document = opening["end"], True
        else:
            command.words.append(self._word(command))

    def _word(self, command: Command) -> Word:
        text, start, wildcards = "", self._at, set[bool]()
        while True:
            if opening := self._take(_AS_WORD):
                option = text or "".join(command.texts[-1:])
                _require(command.is_commit and _MESSAGE_OPTION.fullmatch(option) and not self._open_document)
                text += self._message(opening["end"])
                continue
            if not (piece := self._take(_PIECE)):
                break
            kind = piece.lastgroup or ""
            if kind in ("bare", "double") and _STATUS.search(piece[kind]):
                _require(command.texts[:1] == ["echo"])
            if _WILDCARD.search(piece[kind]) and piece[kind] != "$?":
                wildcards.add(kind == "bare")
            text += _ESCAPE_IN_QUOTES.sub(r"\1", piece[kind]) if kind == "double" else piece[kind]
        # In `3>x` the digit is no word. A glob with a quoted wildcard is not the pattern that its text is.
        names_stream = text.isdigit() and self._line.startswith(("<", ">"), self._at)
        _require(self._at > start and not names_stream and len(wildcards) < 2)
        return Word(text, True in wildcards)

    def _message(self, end: str) -> str:
        body = self._document(end)
        # bash 3.2 ends the substitution at a loose parenthesis, and reads on inside the quotes.
        _require(not re.search(r'["$`]', _PAIRED.sub("", body).partition(")")[2]))
        _require(self._take(_AFTER_DOCUMENT))
        # And after a loose quote or parenthesis, it ends it at a later one.
        _require(not re.search(r"['\"`(]", body) or ")" not in self._line[self._at :])
        return body.rstrip("\n")

    def _document(self, end: str) -> str:
        """A line that only begins with the delimiter can end it too, as `EOF)` does."""
        closing = re.compile(rf"^{end}(.*)\n?", re.MULTILINE).search(self._line, self._at)
        if closing is None or closing[1]:
            raise _NotPlainError
        body, self._at = self._line[self._at : closing.start()], closing.end()
        return body
