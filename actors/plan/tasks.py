"""From tasks as written to resolved tasks: defaults applied, templates repeated, `after` linked."""

import posixpath
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from . import keys, values
from .kinds import Table, attempt
from .limits import DEPENDENCIES_MAX, RESOLVED_CHARACTERS_MAX, TASKS_MAX
from .model import THIS_MACHINE, Allowance, Budget, Check, Task
from .placeholders import Item, fill_command, fill_pattern, fill_text, has_placeholder, runs_item
from .problems import InvalidError, Problems, Where, quoted

Expand = Callable[[str], Sequence[str]]
Attach = Callable[[str], str]

_BUILT_IN = {
    name: keys.default(keys.DEFAULTS_KEYS, name)
    for name, key in keys.DEFAULTS_KEYS.items()
    if key.default is not None
}
_NAMES = ("id", "agent", "model", "effort", "workspace", "fallback", "review", "host")
"""The keys whose value is judged again once an item is in it."""
_CLOSED_TO_AGENTS = (*_NAMES[1:], "copy", "attachments")
"""The keys that an item from an agent's list may not fill."""
_PATTERNS = ("files", "protect", "copy", "tests")


class Written(NamedTuple):
    """A task's table, and the tables that it inherits from."""

    own: Table
    defaults: Table
    plan: Table

    def at(self, key: str) -> Where:
        """Where the task's value for `key` comes from."""
        givers = (self.own, self.defaults, self.plan)
        return next((table for table in givers if key in table.spelled), self.own).at(key)

    def settings(self) -> dict[str, Any]:
        own, defaults, plan = self
        found = _BUILT_IN | {"copy_to_hosts": plan.get("copy_to_hosts", False)} | defaults | own
        found["protect"] = unique(
            *plan.get("protect", ()), *defaults.get("protect", ()), *own.get("protect", ())
        )
        found["allow"] = (*defaults.get("allow", ()), *own.get("allow", ()))
        found["copy"] = unique(*plan.get("copy", ()), *found.get("copy", ()))
        first = plan.get("setup", ())
        found["setup"] = (*first, *(command for command in found.get("setup", ()) if command not in first))
        if "after" not in own and own.get("id") in found.get("after", ()):
            del found["after"]
        if found["read_only"] and "review" not in own:
            found.pop("review", None)  # There is no diff to review.
        return found


def unique(*items: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


class Resolver:
    def __init__(self, problems: Problems, expand: Expand | None, folder: str, attach: Attach | None) -> None:
        self.problems = problems
        self.expand = expand
        self.folder = folder
        self.attach = attach
        self.tasks: dict[str, Task] = {}
        self.written: dict[str, Written] = {}
        self.instances: dict[str, list[str]] = {}
        self.listed_by: dict[str, str] = {}
        self.characters = 0

    def add(self, written: Written) -> None:
        own = written.own
        if "objective" not in own.spelled and "objective" not in written.defaults.spelled:
            message = (
                f"the task {quoted(own['id'])} has no objective" if "id" in own else "there is no objective"
            )
            self.problems.add(own.at("objective"), message, "Add `objective`, with what the worker is to do.")
        if "id" not in own:
            return
        settings = written.settings()
        if "for_each" not in own.spelled:
            self._count(settings, [""], own.where)
            self._keep(settings, written, None)
            return
        if isinstance(own.get("for_each"), Table):
            self._keep_for_later(settings, written)
            return
        items = self._items(own)
        instances = self.instances.setdefault(own["id"], [])
        if len(items) > 1 and not has_placeholder(own["id"]):
            self._same_ids(own)
            return
        self._count(settings, [item.text for item in items], own.at("for_each"))
        for item in items:
            filled = self._fill(settings, item, written)
            if filled["id"] is not None and self._keep(filled, written, own["id"]):
                instances.append(filled["id"])

    def _keep_for_later(self, settings: dict[str, Any], written: Written) -> None:
        """A template whose items come during the run. See `expansion.py`."""
        own = written.own
        if not has_placeholder(own["id"]):
            self._same_ids(own)
        for key in _CLOSED_TO_AGENTS:
            if any(map(has_placeholder, _texts(settings.get(key, ())))):
                message = f"an item that an agent lists may not choose the `{key}`"
                self.problems.add(written.at(key), message, "Take {item} and {name} out of it.")
        for key in ("checks", "setup"):
            for command in filter(runs_item, (check.run for check in settings.get(key, ()))):
                message = f"{quoted(command)} would run whatever an agent lists"
                self.problems.add(written.at(key), message, 'Make it an argument, as in "pytest {item}".')
        self._count(settings, [""], own.where)
        if self._keep(settings, written, own["id"]) and "from" in own["for_each"]:
            self.listed_by[own["id"]] = own["for_each"]["from"]

    def _same_ids(self, own: Table) -> None:
        fix = f"Put the item in the id, as in {quoted(own['id'] + '-{name}')}."
        self.problems.add(own.at("id"), "every instance would have the same id", fix)

    def _link_listers(self) -> None:
        """A template waits for its listers, whether or not its `after` names them."""
        for id, name in self.listed_by.items():
            at, task = self.written[id].own["for_each"].at("from"), self.tasks[id]
            if name in self.listed_by:
                message = f"the tasks of {quoted(name)} are themselves found during the run"
                self.problems.add(at, message, "Name a task that is known from the start.")
            elif name not in self.tasks and name not in self.instances:
                self._unknown(at, name)
            else:
                listers = (name,) if name in self.tasks else tuple(self.instances[name])
                self.tasks[id] = replace(task, after=unique(*task.after, *listers), items_from=listers)
                for lister in listers:
                    self._ask_for_list(lister)

    def _ask_for_list(self, id: str) -> None:
        """The list may be all of its work."""
        own, defaults, _ = self.written[id]
        allow_empty = (defaults | own).get("allow_empty", True)
        self.tasks[id] = replace(self.tasks[id], lists_items=True, allow_empty=allow_empty)

    def link(self) -> None:
        """Turns what `after` and `from` name into task ids."""
        paired = {
            (task.template, name)
            for task in self.tasks.values()
            for name, filled in self._named(task)
            if filled != name and filled in self.tasks
        }
        total = 0
        for task in list(self.tasks.values()):
            after: list[str] = []
            for name, filled in self._named(task):
                if filled in self.tasks:
                    after.append(filled)
                elif filled in self.instances:
                    after += self.instances[filled]
                elif name in self.instances and (task.template, name) not in paired:
                    after += self.instances[name]
                else:
                    self._unknown(self.written[task.id].at("after"), filled)
            total += len(after)
            if total > DEPENDENCIES_MAX:
                raise self.problems.fatal(
                    self.written[task.id].at("after"),
                    f"there are more dependencies than the limit of {DEPENDENCIES_MAX:,}",
                    "Put one task between the two large groups.",
                )
            self.tasks[task.id] = replace(task, after=unique(*after))
        self._link_listers()

    def _named(self, task: Task) -> list[tuple[str, str]]:
        """Each entry of `after`, as written and with the item in it."""
        if not task.after:
            return []
        own, defaults, _ = self.written[task.id]
        return list(zip(own.get("after") or defaults["after"], task.after, strict=True))

    def _unknown(self, at: Where, name: str) -> None:
        fix = self.problems.guess(name, [*self.tasks, *self.instances], "Name the id of a task in this plan.")
        parts = name.replace(",", " ").split()
        if len(parts) > 1 and all(part in self.tasks for part in parts):
            fix = f"Write a list: [{', '.join(map(quoted, parts))}]."
        self.problems.add(at, f"there is no task {quoted(name)}", fix)

    def _items(self, own: Table) -> list[Item]:
        source: str | tuple[str, ...] = own.get("for_each", ())
        items: list[Item] = []
        for entry in [source] if isinstance(source, str) else source:
            if not isinstance(source, str) and ("*" not in entry or " " in entry):
                items.append(Item(entry, is_path=False))
                continue
            try:
                items += self._paths(values.pattern(entry))
            except InvalidError as error:
                self.problems.add(own.at("for_each"), error.message, error.suggestion)
        return items

    def _paths(self, glob: str) -> list[Item]:
        if self.expand is None:
            raise InvalidError(f"there is no repository in which to find {quoted(glob)}", "List the items.")
        if not (paths := self.expand(glob)):
            fix = "Write a glob from the repository's root, or a list of items. Ignored files do not count."
            raise InvalidError(f"{quoted(glob)} matches no file or folder", fix)
        for path in paths:
            values.line(path)
        return [Item(path, is_path=True) for path in paths]

    def _count(self, settings: dict[str, Any], items: list[str], where: Where) -> None:
        if len(self.tasks) + len(items) > TASKS_MAX:
            raise self.problems.fatal(
                where, f"there are more tasks than the limit of {TASKS_MAX:,}", "Split the plan."
            )
        texts = [text for key, value in settings.items() if key != "for_each" for text in _texts(value)]
        places = sum(text.count("{item}") + text.count("{name}") for text in texts)
        self.characters += len(items) * (len(texts) + sum(map(len, texts))) + places * sum(map(len, items))
        if self.characters > RESOLVED_CHARACTERS_MAX:
            raise self.problems.fatal(
                where,
                f"the tasks' text is over the limit of {RESOLVED_CHARACTERS_MAX // 2**20} MiB in all",
                "Move what the tasks share into `context`, or into a file.",
            )

    def _fill(self, settings: dict[str, Any], item: Item, written: Written) -> dict[str, Any]:
        filled = dict(settings)
        for key, value in settings.items():
            try:
                filled[key] = value if key == "for_each" else fill_value(key, value, item)
            except InvalidError as error:
                self.problems.add(written.at(key), error.message, error.suggestion)
            if key in _NAMES and filled[key] != value:
                again = list(filled[key]) if key == "host" else filled[key]
                filled[key] = attempt(keys.TASK_KEYS[key].kind, again, written.at(key), self.problems)
        return filled

    def _keep(self, settings: dict[str, Any], written: Written, template: str | None) -> bool:
        name: str = settings["id"]
        if name in self.tasks:
            same = self.written[name].own is written.own
            fix = (
                "List each item once, and use {item} in the id where {name} repeats."
                if same
                else "Rename one."
            )
            self.problems.add(written.own.at("id"), f"duplicate id: two tasks are called {quoted(name)}", fix)
            return False
        self.written[name] = written
        self.tasks[name] = Task(
            id=name,
            objective=settings.get("objective", ""),
            agent=settings["agent"] or _BUILT_IN["agent"],
            attempts=settings["attempts"],
            timeout_ms=settings["timeout"],
            after=settings.get("after", ()),
            files=settings.get("files", ()),
            protect=settings["protect"],
            acceptance=settings.get("acceptance", ()),
            checks=settings.get("checks", ()),
            setup=settings["setup"],
            copy=settings["copy"],
            copy_to_hosts=settings["copy_to_hosts"],
            read_only=settings["read_only"],
            allow_empty=settings["allow_empty"],
            hosts=unique(*settings["host"]) or (THIS_MACHINE,),
            workspace=settings.get("workspace"),
            model=settings.get("model"),
            effort=settings.get("effort"),
            attachments=tuple(self._attachment(path, written) for path in settings.get("attachments", ())),
            fallback=settings.get("fallback") or None,
            review=settings.get("review") or None,
            review_rounds=settings["review_rounds"],
            commit=settings["commit"],
            verify=settings["verify"],
            template=template,
            tests=settings.get("tests", ()),
            changed_tests=settings["changed_tests"],
            allow=settings["allow"],
            budget=settings.get("budget"),
        )
        return True

    def _attachment(self, path: str, written: Written) -> str:
        if not path.startswith("~/"):
            path = posixpath.normpath(posixpath.join(self.folder, path))
        try:
            return self.attach(path) if self.attach else path
        except InvalidError as error:
            self.problems.add(written.at("attachments"), error.message, error.suggestion)
            return path


def fill_value(key: str, value: Any, item: Item) -> Any:
    if isinstance(value, Check):
        lock = value.lock and fill_text(value.lock, item)
        inputs = fill_value("files", value.inputs, item)
        outputs = tuple(_fill_output(path, item) for path in value.outputs)
        return replace(value, run=fill_command(value.run, item), lock=lock, inputs=inputs, outputs=outputs)
    if isinstance(value, Allowance):
        return replace(value, paths=fill_value("files", value.paths, item))
    if isinstance(value, str):
        if key not in _PATTERNS:
            filled = fill_text(value, item)
            return unicodedata.normalize("NFC", filled) if key == "after" else filled
        if has_placeholder(value):
            values.stays_inside(fill_pattern(value, item))
        return fill_pattern(value, item)
    return (
        value if isinstance(value, int | Budget) else tuple(fill_value(key, entry, item) for entry in value)
    )


def _fill_output(path: str, item: Item) -> str:
    if has_placeholder(path) and "*" in item.text:
        raise InvalidError(f"{quoted(item.text)} would be a wildcard in {quoted(path)}", "Rename the item.")
    return values.output(fill_text(path, item))


def _texts(value: Any) -> Sequence[str]:
    if isinstance(value, str | int | Budget):
        return (str(value),)
    if value and isinstance(value[0], Allowance):
        return [path for entry in value for path in entry.paths]
    if value and isinstance(value[0], Check):
        return [text for entry in value for text in (entry.run, *entry.inputs, *entry.outputs)]
    return value
