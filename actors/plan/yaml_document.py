"""YAML 1.2, built from the parser's events so that no scalar is converted and no alias is expanded."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, cast

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from .limits import DEPTH_MAX, VALUES_MAX
from .problems import Problems, Where, quoted
from .syntax_errors import duplicate_key, syntax_error, too_deep

_NULLS = ("", "~", "null", "Null", "NULL")
_TAGS = (None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "seq", "map")))
_ODD_SPACE = re.compile(r"^[ -]*(?:[\w-]+:)?[\u00a0\u3000]", re.MULTILINE)
_QUOTE = 'Put the text in quotes if it holds ": " or begins with one of * & ! { [ % @ `'


def read_yaml(text: str, problems: Problems) -> object:
    builder = _Builder(_events(text, problems), problems)
    problems.lines = lambda: builder.lines
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return builder.document()


def _events(text: str, problems: Problems) -> Iterator[Any]:
    try:
        yield from cast(Any, YAML(typ="safe", pure=True)).parse(text)
    # ruamel lets the last three escape on a bad version directive or escape sequence.
    except (YAMLError, AssertionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else text.count("\n", 0, getattr(error, "position", 0)) + 1
        if getattr(error, "context", None) in (
            "while scanning a quoted scalar",
            "while scanning a simple key",
        ):
            line = cast(Any, error).context_mark.line + 1
        # After a colon, such a space makes the line plain text, and the parser trips only further down.
        if odd_space := _ODD_SPACE.search("\n".join(text.split("\n")[:line])):
            line = text.count("\n", 0, odd_space.end()) + 1
        reason = getattr(error, "problem", None) or str(error).partition("\n")[0]
        fix = "Indent with spaces, not tabs." if "\\t" in reason else f"Check the indentation. {_QUOTE}"
        raise syntax_error(problems, "YAML", reason, text, line, fix) from None


class _Builder:
    def __init__(self, stream: Iterator[Any], problems: Problems) -> None:
        self.stream = stream
        self.problems = problems
        self.lines: dict[Where, int] = {(): 1}
        self.anchors: dict[str, tuple[object, int]] = {}
        self.count = 0

    def document(self) -> object:
        found: object = None
        for event in self.stream:
            if not isinstance(event, events.NodeEvent):
                continue
            value = self.value(event, ())
            if found is None:
                found = value
            elif value is not None:
                raise self.problems.fatal(
                    (), "a second YAML document begins here", "Remove the --- line above it.", _line(event)
                )
        return found

    def value(self, event: Any, where: Where) -> object:
        if len(where) > DEPTH_MAX:
            raise too_deep(self.problems, _line(event))
        kind: object = event.__class__
        if kind is events.AliasEvent:
            return self.alias(event, where)
        before = self.count
        self.grow(1, event)
        if event.tag not in _TAGS:
            # Read as YAML has it, `! grep TODO` would lose its `!` and check the opposite.
            self.problems.add(where, f"YAML reads {quoted(str(event.tag))} as a tag", _QUOTE, _line(event))
        value: object
        if kind is events.MappingStartEvent:
            value = self.mapping(where)
        elif kind is events.SequenceStartEvent:
            value = self.sequence(where)
        else:
            is_null = not event.style and event.tag is None and event.value in _NULLS
            # A bare `integrate:` is TOML's empty [integrate], and asks for as much.
            value = ({} if where == ("integrate",) and not event.value else None) if is_null else event.value
        if event.anchor is not None:
            self.anchors[event.anchor] = (value, self.count - before)
        return value

    def alias(self, event: Any, where: Where) -> object:
        if event.anchor not in self.anchors:
            message = (
                f"YAML reads {quoted('*' + event.anchor)} as an alias, and no anchor before it has that name"
            )
            raise self.problems.fatal(where, message, _QUOTE, _line(event))
        value, size = self.anchors[event.anchor]
        self.grow(size, event)
        return value

    def grow(self, size: int, event: Any) -> None:
        self.count += size
        if self.count > VALUES_MAX:
            message = f"with its aliases expanded, the file has more values than the limit of {VALUES_MAX:,}"
            raise self.problems.fatal(
                (), message, "Share values through defaults and for_each.", _line(event)
            )

    def sequence(self, where: Where) -> list[object]:
        items: list[object] = []
        while not isinstance(event := next(self.stream), events.SequenceEndEvent):
            self.lines[(*where, len(items))] = _line(event)
            items.append(self.value(event, (*where, len(items))))
        return items

    def mapping(self, where: Where) -> dict[str, object]:
        table: dict[str, object] = {}
        while not isinstance(event := next(self.stream), events.MappingEndEvent):
            key = self.value(event, (*where, "?"))
            if not isinstance(key, str):
                raise self.problems.fatal(where, "a key here is not text", _QUOTE, _line(event))
            if key in table:
                duplicate_key(self.problems, (*where, key), self.lines[(*where, key)], _line(event))
            self.lines[(*where, key)] = _line(event)
            table[key] = self.value(next(self.stream), (*where, key))
        return self.merge(table, where) if "<<" in table else table

    def merge(self, table: dict[str, object], where: Where) -> dict[str, object]:
        merged = table.pop("<<")
        for source in cast(list[object], merged) if isinstance(merged, list) else [merged]:
            if isinstance(source, dict):
                table = cast(dict[str, object], source) | table
            else:
                self.problems.add((*where, "<<"), "only a table can be merged", "Write <<: *anchor.")
        return table


def _line(event: Any) -> int:
    return event.start_mark.line + 1
