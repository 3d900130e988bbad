"""What a launch on the local backend asks of a program, and the command line that comes of it.

Everything is set for this launch alone, by arguments, the environment and files in a scratch
folder. The user's settings and the workspace are never touched.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

NEW_SESSION = "{new session}"
"""An argument that becomes a fresh UUID as the program starts, and is kept as its session's id."""
SESSION_FILE = "session"


@dataclass(frozen=True, slots=True, kw_only=True)
class LaunchOptions:
    prompt: str
    scratch: str
    """A folder for this launch's own files."""
    hook_log: str
    model: str | None = None
    effort: str | None = None
    attachments: Sequence[str] = ()
    permissions: Literal["bypass", "ask"] | None = None
    """None leaves it to the user's own settings."""
    extra_args: Sequence[str] = ()
    """The plan's `args`."""
    resume: str | None = None
    """The id of a session to go on with."""

    @property
    def session_file(self) -> str:
        """Whoever learns the session's id writes it here."""
        return f"{self.scratch}/{SESSION_FILE}"

    @property
    def full_prompt(self) -> str:
        paths = "\n".join(f"- {path}" for path in self.attachments)
        return f"{self.prompt}\n\nAttached files:\n{paths}" if paths else self.prompt


@dataclass(frozen=True, slots=True)
class LaunchLine:
    """To be run in the workspace."""

    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict[str, str])
    files: Mapping[str, str] = field(default_factory=dict[str, str])
    """Absolute path to content: to be written before the launch."""
    prelude: str = ""
    """Shell lines that run just before the program, in its environment."""
    probe: str = ""
    """Shell lines that run in the scratch folder at each read, with the launch's token in `$name`. They may
    write the session's file, and what they print is read as the start of the hooks' log."""
