"""The shapes that a key's value can have. A kind both reads a value and describes it in JSON Schema."""

import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from . import values
from .problems import InvalidError, Problems, Where, did_you_mean, quoted

Schema = dict[str, Any]


class Kind(NamedTuple):
    read: Callable[[object, Where, Problems], Any]
    schema: Schema


class Key(NamedTuple):
    kind: Kind
    description: str
    default: object = None
    """As a person would write it."""
    spellings: tuple[str, ...] = ()


class Table(dict[str, Any]):
    """The values that were read well, under their keys' proper names."""

    def __init__(self, where: Where) -> None:
        super().__init__()
        self.where = where
        self.spelled: dict[str, str] = {}
        """Every known key that was given a value, good or bad, with its spelling in the file."""

    def at(self, key: str) -> Where:
        return (*self.where, self.spelled.get(key, key))


def attempt(kind: Kind, value: object, where: Where, problems: Problems) -> Any:
    """The value, or None once its problem is noted."""
    try:
        return kind.read(value, where, problems)
    except InvalidError as error:
        problems.add(where, error.message, error.suggestion)
        return None


def scalar(read: Callable[[object], object], *types: str, **schema: object) -> Kind:
    def read_anywhere(value: object, _where: Where, _problems: Problems) -> object:
        return read(value)

    return Kind(read_anywhere, {"type": types[0] if len(types) == 1 else list(types), **schema})


def whole(least: int, most: int) -> Kind:
    return scalar(lambda value: values.count(value, least, most), "integer", minimum=least, maximum=most)


def choice(*words: str) -> Kind:
    def read(value: object) -> str:
        if isinstance(value, str) and value.strip().lower() in words:
            return value.strip().lower()
        raise InvalidError(
            f"{values.describe(value)} is not a choice here", f"Write one of: {', '.join(words)}."
        )

    return scalar(read, "string", enum=list(words))


def many(item: Kind) -> Kind:
    """A list, or one item standing for a list of one."""

    def read(value: object, where: Where, problems: Problems) -> tuple[Any, ...]:
        if not isinstance(value, list):
            only = None if value == "" else item.read(value, where, problems)
            return () if only is None else (only,)
        entries = enumerate(cast(list[object], value))
        found = [attempt(item, entry, (*where, index), problems) for index, entry in entries]
        return tuple(entry for entry in found if entry is not None)

    return Kind(read, {"anyOf": [{"type": "array", "items": item.schema}, item.schema]})


def arguments() -> Kind:
    """A program's arguments: a list, or one string that is split as a shell would split it."""
    words = many(scalar(setting, "string", "number"))

    def read(value: object, where: Where, problems: Problems) -> tuple[str, ...]:
        if not isinstance(value, str):
            return words.read(value, where, problems)
        try:
            return tuple(shlex.split(values.text(value)))
        except ValueError:
            raise InvalidError(
                f"{quoted(value)} has an open quote", "Write the arguments as a list."
            ) from None

    return Kind(read, words.schema)


def setting(value: object) -> str:
    return values.describe(value) if isinstance(value, bool) else values.text(value)


def named(name: Callable[[object], str], item: Kind) -> Kind:
    """A table whose keys are the user's own."""

    def read(value: object, where: Where, problems: Problems) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for written, entry in _entries(value).items():
            key = attempt(scalar(name), written, (*where, written), problems)
            if key in found:
                problems.add((*where, written), "this name is already given", "Keep one of the two.")
            if (read := attempt(item, entry, (*where, written), problems)) is not None and key is not None:
                found[key] = read
        return found

    return Kind(read, {"type": "object", "additionalProperties": item.schema})


def table(keys: Mapping[str, Key], hints: Mapping[str, str], required: tuple[str, ...] = ()) -> Kind:
    """A table of known keys. `hints` holds the suggestions for wrong keys that no near spelling explains."""
    proper = {spelling: name for name, key in keys.items() for spelling in (name, *key.spellings)}

    def read(value: object, where: Where, problems: Problems) -> Table:
        found = Table(where)
        for written, entry in _entries(value).items():
            name = proper.get(written)
            if name is None:
                guess = did_you_mean(written, proper, f"The keys here are: {', '.join(keys)}.")
                problems.add((*where, written), f"unknown key {quoted(written)}", hints.get(written, guess))
            elif entry is None:
                continue
            elif name in found.spelled:
                message = f"this means the same as {quoted(found.spelled[name])}, which is also set"
                problems.add((*where, written), message, f"Put both lists under {quoted(name)}.")
            else:
                found.spelled[name] = written
                if (read := attempt(keys[name].kind, entry, (*where, written), problems)) is not None:
                    found[name] = read
        for name in required:
            if name not in found.spelled:
                problems.add(
                    (*where, name), f"{quoted(name)} is missing", f"Add it. {keys[name].description}"
                )
        return found

    properties = {spelling: _property(name, spelling, keys[name]) for spelling, name in proper.items()}
    schema: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return Kind(read, schema | ({"required": list(required)} if required else {}))


def _property(name: str, spelling: str, key: Key) -> Schema:
    description = key.description if spelling == name else f"Another spelling of `{name}`."
    return {"description": description, **key.kind.schema} | (
        {} if key.default is None else {"default": key.default}
    )


def _entries(value: object) -> dict[str, object]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        fix = "Write keys with their values here: [name] in TOML, `key: value` in YAML, {...} in JSON."
        raise InvalidError(f"expected a table, found {values.describe(value)}", fix)
    return cast(dict[str, object], value)
