"""What segue must know of an agent program. Each file in programs/ fills this in for one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..protocol.acp import SubagentSigns
from .hook_events import Json
from .launch import NEW_SESSION, LaunchLine, LaunchOptions
from .reading import Hooked
from .records import Records
from .screen_layout.layout import ScreenLayout


class AcpTraits(NamedTuple):
    """How a program behaves over the Agent Client Protocol. The defaults are those of an unknown one."""

    adapter: str | None = None
    """The npm package that speaks the protocol for it."""
    env: Mapping[str, str] = {}
    ask_mode: str | None = None
    """The session's mode in which it asks before commands and edits."""
    ask_env: Mapping[str, str] = {}
    bypass_mode: str | None = None
    title_is_command: bool = False
    """A request has its command in the title, exactly, and nowhere else."""
    names_folder: re.Pattern[str] | None = None
    """Finds the folder in which a command would run, at the start of what a request says."""
    subagent_signs: SubagentSigns | None = None
    thoughts_apart: bool = False
    """Neither its output tokens nor its total have the thoughts in them."""


class Program(ABC):
    title: str
    executable: str
    package: str
    """Its name on npm."""
    login: str
    """Completes "To log in, …"."""
    screen: ScreenLayout
    acp: AcpTraits = AcpTraits()
    records: Records | None = None
    """How to read what it has used."""

    bypass_args: tuple[str, ...] = ()
    ask_args: tuple[str, ...] = ()
    short_options: dict[str, str] = {}
    """The long name of each short one, among the options that segue sets."""
    skips_prompts: re.Pattern[str]
    """Finds, in arguments joined by spaces, one that approves without asking."""
    made_to_ask: re.Pattern[str] | None = None
    """For a program that asks nothing by default: finds, in its variables, a setting that makes it."""
    leaves_sandbox: re.Pattern[str] | None = None
    """For a program whose sandbox refuses commits and sockets: finds an argument that turns it off."""
    session_options: tuple[str, ...] = ()
    """With one of these in its `args`, a plan chooses the session itself, and segue resumes none."""
    resumes_with_prompt: bool = True
    """If not, `launch` leaves the prompt out when it resumes, and segue types it."""
    screen_env: dict[str, str] = {}
    """Keeps its screen readable. A command of the user's own that is `like` it gets this too."""
    trust_env: dict[str, str] = {}
    """Trusts the workspace for one launch."""
    nesting_variables: tuple[str, ...] = ()
    """What it sets for its children. No agent that segue starts inherits them."""

    interrupt_keys: tuple[str, ...] = ("Escape",)
    paste_delay_ms: int = 100
    """The wait between a paste and its Enter."""
    has_transcript: bool = False
    """Whether Superset can give its exact words."""
    skills_folder: str | None = None
    """Where it looks for a project's skills."""
    state_folder: str | None = None
    """A folder in a checkout that it writes to by itself."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"

    @abstractmethod
    def launch(self, options: LaunchOptions) -> LaunchLine: ...

    def read_hooks(self, events: Iterable[Json]) -> Iterator[Hooked]:
        """What each event that matters says, of those that `launch` has the program log."""
        return iter(())

    def argv_start(self, options: LaunchOptions) -> tuple[str, ...]:
        """The executable, its permission mode and its model."""
        mode = {"bypass": self.bypass_args, "ask": self.ask_args, None: ()}[options.permissions]
        model = ("--model", options.model) if options.model else ()
        return self.executable, *self.not_overridden(mode, options.extra_args), *model

    def chooses_session(self, extra_args: Sequence[str]) -> bool:
        return any(arg.partition("=")[0] in self.session_options for arg in extra_args)

    def session_args(self, options: LaunchOptions) -> tuple[str, ...]:
        """For a program that takes `--session-id` and `--resume`."""
        if self.chooses_session(options.extra_args):
            return ()
        return ("--resume", options.resume) if options.resume else ("--session-id", NEW_SESSION)

    def not_overridden(self, args: tuple[str, ...], extra_args: Sequence[str]) -> list[str]:
        """Leaves out an option that the plan gives itself, since a program may refuse a repeated one."""
        given = [self.short_options.get(name := arg.partition("=")[0], name) for arg in extra_args]
        kept: list[str] = []
        keep = True
        for word in args:
            keep = word.partition("=")[0] not in given if word.startswith("-") else keep
            kept += [word] * keep
        return kept
