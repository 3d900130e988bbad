"""What segue makes of a screen, a hook's payload or an agent's exact words."""

from ..protocol.reports import Report, State
from ..record import Record
from .background import Background

NOT_COMMANDS = ("edit ", "read ", "mcp ")
"""How the other kinds of request begin. A program of such a name must not pass for one."""


class Dialog(Record, frozen=True):
    """An open dialog. Keys have tmux's names, and are found by the options' labels."""

    title: str
    accept_keys: tuple[str, ...] = ()
    """Approves once, or trusts the folder. Empty when segue knows no safe way."""
    refuse_keys: tuple[str, ...] = ()
    enter_accepts: bool = False
    """Whether a bare Enter does what `accept_keys` do."""
    request: str | None = None
    """A permission's subject: a shell command, "edit PATH", "read PATH" or "mcp SERVER TOOL"."""
    whole: bool = False
    """Whether `request` is provably uncut and exact."""
    remedy: str = ""
    """How a person settles this dialog for good."""
    cut: bool = False
    """The dialog may hide one end of the request."""
    folder: str = ""
    """Where relative paths start, if a hook has said."""

    @property
    def subject(self) -> str | None:
        """The request as the dialog shows it: the command, or the bare path."""
        return self.request and self.request.removeprefix("edit ")


class Reading(Record, frozen=True):
    state: State
    report: Report
    program: str | None = None
    """The built-in program whose frame is on the screen. Without one, `state` is a guess."""
    dialog: Dialog | None = None
    draft: str = ""
    """Unsent text in the input box."""
    notice: str = ""
    """The words behind a "limit", "auth" or "error"."""
    retrying: bool = False
    """The program is still retrying that error by itself."""
    activity: str = ""
    """The latest line of work, for people."""
    digest: str = ""
    """Changes with the content, but not with spinners, timers or counters."""
    background: Background = ""
    """The agent has stopped, and only this keeps `state` at "working"."""
    suggestion: str = ""
    """Text in the input box that the program shows to be no draft."""


class Hooked(Record, frozen=True):
    """What the last meaningful event in a hook log says."""

    said: str | None = None
    """The turn has ended, with these exact words."""
    request: str | None = None
    """The agent asks leave for exactly this, in the form of `Dialog.request`."""
    background: Background | None = None
    """None if the event does not say."""
    session: str | None = None
    """The session's id, which a person can change, as with /clear."""
    title: str = ""
    """How that request's dialog begins, if it does not show the request."""
    limit: str | None = None
    """The turn has ended at a usage limit, with this notice."""
    contested: bool = False
    """An earlier request may still be open, so a dialog may be showing that one."""
    folder: str = ""
