"""Items that a task lists during the run: reads the list, and makes a template's task for one item.

An agent wrote the list, perhaps after reading a stranger's text. So an item only fills places where it
stays data. `tasks.py` refuses a template that has it anywhere else, such as in `agent` or `copy`.
"""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import chain, count, takewhile

from msgspec.structs import replace

from . import values
from .limits import ITEM_CHARACTERS_MAX, ITEMS_MAX
from .model import Task
from .placeholders import Item, fill_text, has_placeholder
from .problems import InvalidError, quoted
from .tasks import fill_value

_FILLED = ("objective", "acceptance", "files", "protect", "tests", "allow", "checks", "setup")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,4}[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?")
_CODE = re.compile(r"`([^`]+)`")
_NO_ITEM = re.compile(r"#+ .*|```\w*|-{3,}|\[\]")
_NOTHING = re.compile(r"(?i)\(?(?:none|nothing|n/a|no (?:items?|findings?|issues?))(?: found)?\.?\)?")
_JSON_LIST = re.compile(r'\[\s*["{].*\]', re.DOTALL)
_PLAIN = re.compile(r"[\w.][\w./@+-]{0,79}")
_WORDS_CHARACTERS_MAX = 40


def read_items(text: str) -> tuple[str, ...]:
    """Each item once, without the Markdown that agents put around a list."""
    text = text.removeprefix("\ufeff").strip()
    if "\0" in text:
        raise InvalidError("it is not UTF-8 text", "Write it as plain text in UTF-8.")
    if _JSON_LIST.fullmatch(text):
        raise InvalidError("it is JSON", "Write one item on each line, with no quotes or brackets.")
    lines = (re.sub(r"[\t\u00a0]", " ", line).strip() for line in re.split(r"[\r\n]+", text))
    items = tuple(dict.fromkeys(item for line in lines if (item := _item_in(line))))
    if len(items) > ITEMS_MAX:
        raise InvalidError(
            f"it has {len(items):,} items, which is over the limit of {ITEMS_MAX}", "Group them into fewer."
        )
    return () if len(items) == 1 and _NOTHING.fullmatch(items[0]) else items


def _item_in(line: str) -> str:
    if _NO_ITEM.fullmatch(line):
        return ""
    if (bullet := _BULLET.match(line)) is None:
        return line
    code = _CODE.fullmatch(line, bullet.end())
    return code[1].strip() if code else line[bullet.end() :]


def instance(template: Task, text: str, id: str) -> Task:
    """Raises `InvalidError` for an item that this template cannot take."""
    if len(text) > ITEM_CHARACTERS_MAX:
        raise InvalidError(f"it is over the limit of {ITEM_CHARACTERS_MAX} characters", "")
    if "\ufffd" in text:
        raise InvalidError("it is not UTF-8 text", "")
    item = Item(values.line(text), is_path=True, is_trusted=False)
    filled = {key: fill_value(key, getattr(template, key), item) for key in _FILLED}
    return replace(template, **filled, id=id, template=template.id, items_from=(), item=text)


def unusable(templates: Sequence[Task], items: Sequence[str]) -> list[str]:
    """A line for each item that one of the templates cannot take."""
    found: dict[str, str] = {}
    for template in templates:
        for text in items:
            try:
                instance(template, text, template.id)
            except InvalidError as error:
                found.setdefault(text, refusal(text, error.message))
    return list(found.values())


def refusal(text: str, why: str) -> str:
    return why if why.startswith(quoted(text)) else f"{quoted(text)}: {why}"


def id_for(template: Task, text: str, taken: Container[str]) -> str:
    """People type ids into shells, so an item that is no plain name gives only its first words."""
    plain = unicodedata.normalize("NFC", text)
    stem = fill_text(template.id, Item(plain, is_path=False))
    if not _PLAIN.fullmatch(plain) or ".." in plain or not _is_id(stem):
        stem = _in_words(template, plain)
    return next(id for id in chain([stem], (f"{stem}-{n}" for n in count(2))) if id not in taken)


def _in_words(template: Task, text: str) -> str:
    words = "-".join(re.findall(r"[^\W_]+", text.lower()))
    if len(words) > _WORDS_CHARACTERS_MAX:
        words = words[: _WORDS_CHARACTERS_MAX + 1].rsplit("-", 1)[0]
    return fill_text(template.id, Item(words or "item", is_path=False))


def _is_id(id: str) -> bool:
    try:
        values.task_id(values.name(id))
    except InvalidError:
        return False
    return True


def without_items(task: Task) -> Task:
    """With only the commands that can be run before any item is known."""
    if not task.items_from:
        return task
    setup = tuple(takewhile(lambda command: not has_placeholder(command.run), task.setup))
    checks = tuple(check for check in task.checks if not has_placeholder(check.run))
    return replace(task, setup=setup, checks=checks if setup == task.setup else ())
