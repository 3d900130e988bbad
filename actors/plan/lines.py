"""The line of each key in TOML or JSON, which the standard parsers do not tell.

It runs only on text that has already parsed, so it need not judge the syntax.
"""

import json
import re
import tomllib
from collections.abc import Iterator

from .problems import Where

_BARE = r"""|[^\s\[\]{},=:."'#]+|\S"""
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\[\s\S])*+"|\n' + _BARE)
_TOML_TOKEN = re.compile(
    r'"""(?:[^\\]|\\[\s\S])*?"{3,5}|' + r"'''[\s\S]*?'{3,5}|'[^']*'|#[^\n]*|" + _JSON_TOKEN.pattern
)


def key_places(text: str, *, toml: bool) -> list[tuple[Where, int]]:
    """Every key and list item with its line, in the file's order. Empty for absurdly deep nesting."""
    scanner = _Scanner(text, toml)
    try:
        scanner.document() if toml else scanner.value(())
    except RecursionError:
        return []
    return scanner.places


class _Scanner:
    def __init__(self, text: str, toml: bool) -> None:
        self.toml = toml
        self.places: list[tuple[Where, int]] = []
        self.tokens = self._tokenize(text)
        self.token, self.line = next(self.tokens, ("", 1))

    def _tokenize(self, text: str) -> Iterator[tuple[str, int]]:
        line = 1
        for found in (_TOML_TOKEN if self.toml else _JSON_TOKEN).finditer(text):
            token = found[0]
            if token[0] != "#" and (self.toml or token != "\n"):
                yield token, line
            line += token.count("\n")

    def take(self) -> str:
        taken = self.token
        self.token, self.line = next(self.tokens, ("", self.line))
        return taken

    def skip(self, *tokens: str) -> str:
        while self.token in tokens:
            self.take()
        return self.token

    def document(self) -> None:
        table: Where = ()
        last_index: dict[Where, int] = {}
        while self.skip("\n", "]"):
            if self.token != "[":
                self.pair(table)
                continue
            self.take()
            is_array = self.token == "["
            self.skip("[")
            names = self.key()
            table = ()
            for depth, name in enumerate(names, 1):
                table = (*table, name)
                self.places.append((table, self.line))
                if is_array and depth == len(names):
                    last_index[table] = last_index.get(table, -1) + 1
                if table in last_index:
                    table = (*table, last_index[table])
                    self.places.append((table, self.line))

    def key(self) -> list[str]:
        names = [self.take()]
        while self.token == ".":
            self.take()
            names.append(self.take())
        return [self.unquote(name) if name.startswith(("'", '"')) else name for name in names]

    def unquote(self, token: str) -> str:
        return tomllib.loads(f"key = {token}")["key"] if self.toml else json.loads(token, strict=False)

    def pair(self, where: Where) -> None:
        line = self.line
        for name in self.key():
            where = (*where, name)
            self.places.append((where, line))
        self.take()
        self.value(where)

    def value(self, where: Where) -> None:
        opener = self.take()
        if opener not in ("[", "{"):
            while self.token not in ("", "\n", ",", "]", "}"):
                self.take()
            return
        index = 0
        while self.skip("\n", ",") not in ("", "]", "}"):
            if opener == "{":
                self.pair(where)
            else:
                self.places.append(((*where, index), self.line))
                self.value((*where, index))
                index += 1
        self.take()
