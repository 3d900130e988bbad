"""Of a file that did not load: tells a list that was never meant as a plan from a plan with mistakes."""

import re
import shlex
from typing import cast

from .document import decode, named_format, read_document
from .keys import PLAN_KEYS
from .limits import FILE_BYTES_MAX
from .problems import PlanError, Problems, printable
from .syntax_errors import SIGNS

_OBJECTIVE = re.compile(r"""(?:^|[{,]|^[ \t]*- )[ \t]*["']?objective["']?[ \t]*[=:]""", re.MULTILINE)
_CHECKBOX = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[ xX/~-]?\][ \t]+\S", re.MULTILINE)
_JSON_LINES = re.compile(r"\{.*\}[ \t]*\n\{")
_PROGRESS_KEYS = {"status", "state", "done", "completed", "passes", "priority", "subtasks"}
_RUNNER_KEYS = {"label", "cmds"}
_ANY_TOOLS_KEYS = {"name", "project", "context"}


def refuse_foreign(data: bytes, filename: str) -> None:
    """Raises a `PlanError` that gives the command which turns the list into a plan."""
    if len(data) <= FILE_BYTES_MAX and (what := _kind(data, filename)):
        path = shlex.quote(f"./{filename}" if filename.startswith("-") else filename)
        fix = f"To have an agent turn it into one: segue plan {path}"
        raise Problems(printable(filename)).fatal((), f"this is {what}, not a segue plan", fix) from None


def _kind(data: bytes, filename: str) -> str | None:
    try:
        text = decode(data, Problems(filename))
    except PlanError:
        return None
    has_tasks = any(sign.search(text) for sign in SIGNS.values())
    if not text.strip() or (has_tasks and _OBJECTIVE.search(text)):
        return None
    if _CHECKBOX.search(text):
        return "a Markdown checklist"
    as_text = "Markdown" if filename.lower().endswith((".md", ".markdown")) else "text"
    try:
        document = read_document(data, filename, Problems(filename))
    except PlanError:
        if _JSON_LINES.match(text):
            return "another tool's file"
        return None if has_tasks or named_format(filename) else as_text
    if isinstance(document, dict) and _is_ours(cast("dict[str, object]", document)):
        return None
    if not document or _OBJECTIVE.search(text):
        return None
    return "another tool's file" if has_tasks or named_format(filename) else as_text


def _is_ours(document: dict[str, object]) -> bool:
    tasks = document.get("tasks")
    if not isinstance(tasks, dict | list):
        known = document.keys() & PLAN_KEYS.keys()
        return bool(known - _ANY_TOOLS_KEYS) or len(known) == len(document)
    entries = cast("dict[str, object]", tasks).values() if isinstance(tasks, dict) else cast(object, tasks)
    if entries and all(isinstance(each, str) and " " in each for each in cast("list[object]", entries)):
        return False
    tables = (cast("dict[str, object]", each) for each in cast("list[object]", entries) if type(each) is dict)
    keys = {key for table in tables for key in table}
    return not (keys & (_PROGRESS_KEYS | _RUNNER_KEYS) or ("title" in keys and "prompt" not in keys))
