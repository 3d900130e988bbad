"""Before a run is resumed: mends the files that a power cut may have left empty or cut short."""

from pathlib import Path

from ...backends.local.scripts import holder_scripts, terminal_scripts
from ...engine.ledger import Ledger
from ...git.power_cut import mend_repository
from ...protocol.effects import Operate
from ...protocol.repository import Checkout, parts_of
from ...protocol.values import RunEnvironment
from ...store.folder import write_durably


def recover(ledger: Ledger) -> list[str]:
    """Gives what was mended in the repository, in words."""
    _mend_terminal_scripts(ledger.header.environment)
    checkouts = [
        part
        for call in (owed.call for owed in ledger.calls.values())
        if isinstance(call, Operate) and call.place.host is None
        for part in parts_of(call.operation)
        if isinstance(part, Checkout)
    ]
    return mend_repository(ledger.header, checkouts)


def _mend_terminal_scripts(environment: RunEnvironment) -> None:
    """Only a whole script can tell that its terminal has gone. A script is whole if it has its last line.

    An older segue's `close` ends otherwise, and so gives way to today's.
    """
    for folder in Path(environment.folder, "terminals").glob("*/"):
        terminal = (environment.program, environment.socket, folder.name, str(folder))
        of_holder = holder_scripts(*terminal) if (folder / "status").exists() else {}
        for name, text in (terminal_scripts(*terminal, None) | of_holder).items():
            path, script = Path(name), text.encode()
            found = path.read_bytes() if path.exists() else b""
            if b"\0" in found or found.splitlines()[-1:] != script.splitlines()[-1:]:
                write_durably(path, script)
