"""The Sessions port on the `superset` CLI, in both of its generations."""

import shlex
from typing import TypeVar, cast

from ...policy.masking import Secrets
from ...protocol.effects import Exec
from ...protocol.failure import Failure
from ...protocol.sessions import Feature, Output, Request, Terminal
from ...record import Record
from .calls import call_for, terminal_flags
from .features import HELP_TOPICS
from .replies import masked_reply, narrowed_snapshot, reply_to

Reply = TypeVar("Reply")


class Attachment(Record, frozen=True):
    """How a person reaches a terminal: by running `argv`, or, when it is empty, by following `advice`."""

    argv: tuple[str, ...]
    advice: str


class SupersetBackend:
    """`program` is the CLI's name or path: `superset`, or `paradev` in later versions."""

    help_topics: tuple[tuple[str, ...], ...] = HELP_TOPICS

    def __init__(self, program: str = "superset") -> None:
        self.program = program

    def call(self, ticket: str, request: Request[object], features: tuple[Feature, ...]) -> Exec:
        call = call_for(request, features)
        return Exec(
            ticket=ticket,
            # A NUL cannot travel in an argument.
            argv=(self.program, *(word.replace("\0", "") for word in call.words)),
            timeout_ms=call.timeout_s * 1000,
            repeatable=call.repeatable,
            # Older CLIs refresh their token without a lock, and two refreshes at once revoke the login.
            serial="parallel" not in features and not call.blocks,
            stream=call.stream,
            only=call.only,
        )

    def parse(self, request: Request[Reply], output: Output) -> Reply | Failure:
        return cast("Reply | Failure", reply_to(self.program, request, output))

    def masked(self, call: Exec, output: Output, secrets: Secrets) -> Output:
        stdout = output.stdout if call.only is None else narrowed_snapshot(output.stdout, call.only)
        return Output(output.exit, masked_reply(stdout, secrets), secrets.mask(output.stderr))

    def attach(self, terminal: Terminal, features: tuple[Feature, ...]) -> Attachment:
        if "attach" in features:
            argv = (self.program, "terminals", "attach", *terminal_flags(terminal))
            return Attachment(argv, "Press Ctrl+] to detach.")
        read = shlex.join((self.program, "terminals", "read", *terminal_flags(terminal)))
        return Attachment(
            (),
            f"This Superset CLI cannot attach to a terminal. Open workspace {terminal.workspace} in the "
            f"desktop app, or read the screen with: {read}",
        )
