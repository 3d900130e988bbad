"""What every backend is: a translation, with no I/O of its own."""

from typing import Protocol, TypeVar

from ..policy.masking import Secrets
from ..protocol.effects import Exec
from ..protocol.failure import Failure
from ..protocol.sessions import Feature, Output, Request

Reply = TypeVar("Reply")


class Backend(Protocol):
    help_topics: tuple[tuple[str, ...], ...]
    """What to ask `Help` about when `Describe` is unsupported."""

    def call(self, ticket: str, request: Request[object], features: tuple[Feature, ...]) -> Exec: ...

    def parse(self, request: Request[Reply], output: Output) -> Reply | Failure: ...

    def masked(self, call: Exec, output: Output, secrets: Secrets) -> Output:
        """The output without its secrets, which `parse` still reads as the same reply."""
        ...
