"""Reads the log that a program's hooks append to, for exact words where a screen is lossy.

Each line is one JSON event. The last one that matters wins: the end of a turn gives the agent's
words, a permission request gives its subject, and any sign of later work voids both.
"""

from msgspec.structs import replace

from ...policy.secrets import MASK
from ..hook_events import parse_event
from ..programs import PROGRAMS
from ..reading import Dialog, Hooked


def read_hooks(program: str, log: str) -> Hooked:
    """`log` is the file's tail. A line that is cut or damaged is skipped."""
    hooked = Hooked()
    for news in PROGRAMS[program].read_hooks(map(parse_event, log.split("\n"))):
        rival = hooked.contested or hooked.request not in (None, news.request)
        hooked = replace(news, contested=True) if news.request is not None and rival else news
    return hooked


def exact_request(dialog: Dialog, hooked: Hooked) -> Dialog:
    """The dialog with the hook's request, if that is the one on the screen."""
    if hooked.request is None or MASK in hooked.request:
        return replace(dialog, folder=hooked.folder)
    if dialog.request is None:
        same = hooked.title and dialog.title.startswith(hooked.title) and not hooked.contested
        return replace(dialog, request=hooked.request, whole=True) if same else dialog
    request, dialog = dialog.request, replace(dialog, folder=hooked.folder)
    if dialog.whole and request.startswith("mcp "):  # A dialog has a tool's title, and a hook its name.
        same = not hooked.contested and hooked.request.split()[:2] == request.split()[:2]
        return replace(dialog, request=hooked.request) if same else dialog
    if dialog.whole:
        return dialog
    shown, exact = "".join(request.split()), "".join(hooked.request.split())
    if dialog.cut:
        # Two open requests can look alike in the part that shows.
        same = bool(shown) and not hooked.contested and (exact.startswith(shown) or exact.endswith(shown))
    else:
        same = shown == exact
    return replace(dialog, request=hooked.request, whole=True, cut=False) if same else dialog
