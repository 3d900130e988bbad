"""Masks the text that a reply carries, and never its framing: ids, names, paths and commits.

Every driver does the same with what comes back from a port, before an actor or the trace sees it:

    secrets = Secrets.of(environment, plan, values)
    output = backend.masked(call, output, secrets)  # Only the backend knows how its output is framed.
    result = secrets.mask_record(result)
"""

from collections.abc import Iterable
from typing import NamedTuple, Self, TypeVar, cast

import msgspec

from ..plan.model import Plan
from ..plan.names import slug
from ..protocol.values import RunEnvironment
from .common_words import is_common
from .secret_files import longest_first
from .secrets import mask

Value = TypeVar("Value")

FRAMING = frozenset(
    (
        *("id", "run", "name", "task", "tasks", "after", "landed", "agent", "reviewer", "host", "workspace"),
        *("terminal", "kind", "state", "status", "base", "branch", "ref", "commit", "commits", "head"),
        *("culprit", "digest", "path", "paths", "files", "changed", "uncommitted", "conflicts", "markers"),
        *("trace", "findings", "tip", "relation", "unfinished", "source", "users", "repositories"),
        *("dependent", "start"),
        *("extra", "gone", "setup_inputs", "installed", "set_up", "manifests", "added", "log", "logs"),
    )
)
"""The fields of a record that name something. Any other is taken for text, so a new one is masked."""


class Secrets(NamedTuple):
    values: tuple[str, ...] = ()
    """Masked wherever they show, but a common word only where it is assigned."""
    names: tuple[str, ...] = ()
    """The run's own names that look like secrets, and are left alone."""

    @classmethod
    def of(cls, environment: RunEnvironment, plan: Plan, values: Iterable[str] = ()) -> Self:
        """A value that is part of a name is in every branch and prompt, so masking could not hide it."""
        ids = [name for task in plan.tasks for name in (task.id, slug(task.id))]
        names = "\n".join(
            (environment.run, environment.repository, environment.checkout, environment.folder, *ids)
        )
        hidden = (value for value in values if is_common(value) or value not in names)
        return cls(
            longest_first(hidden), longest_first(id for id in (environment.run, *ids) if mask(id) != id)
        )

    def mask(self, text: str, framing: frozenset[str] = frozenset()) -> str:
        """If the text is JSON, the values of the keys in `framing` stay as they are."""
        return mask(text, self.values, self.names, framing)

    def mask_record(self, record: Value) -> Value:
        """For a Repository `Result`, or any other struct."""
        return cast("Value", self._masked(record, is_text=True))

    def _masked(self, value: object, is_text: bool) -> object:
        match value:
            case str() if is_text:
                return self.mask(value)
            case msgspec.Struct():
                fields = msgspec.structs.asdict(value).items()
                masked = {name: self._masked(each, name not in FRAMING) for name, each in fields}
                return msgspec.structs.replace(value, **masked)
            case dict():
                items = cast("dict[object, object]", value).items()
                return {key: self._masked(each, is_text) for key, each in items}
            case list() | tuple():
                each = [self._masked(item, is_text) for item in cast("Iterable[object]", value)]
                return each if isinstance(value, list) else tuple(each)
            case _:
                return value


NO_SECRETS = Secrets()
"""Masks by shape alone."""
