"""How one program lays out its screen.

The reader in terminal/screen/ puts each question to every program, since it does not always know
which one runs. So a layout must claim only what its own program draws.
"""

import re
from abc import ABC, abstractmethod

from ..background import Background
from .dialogs import Asked, KnownDialog, Request
from .frames import Frame
from .menus import Menu, read_menu
from .turns import Turn


class ScreenLayout(ABC):
    busy: re.Pattern[str]
    """In the status rows, while a turn runs."""
    placeholder: re.Pattern[str] | None = None
    """A hint in an empty input box."""
    indented_edge: str | None = None
    """Marks the bottom of the input box, if that does not start in the first column."""
    breaks_after: str = ""
    """Where, other than at a space, it wraps a line."""
    banner: tuple[str, ...] = ()
    """Words that it prints as it starts."""

    # For a screen with no intact input box. Each holds beginnings of rows.
    traces: tuple[str, ...] = ()
    """Only this program draws them, and they outlast its input box."""
    farewells: tuple[str, ...] = ()
    """It prints them only as it exits."""
    answer_marks: tuple[str, ...] = ()
    """An answer hangs from them."""
    margin_marks: tuple[str, ...] = ()
    """They may stand in the first column, between an answer and the input box."""
    interactive_marks: tuple[str, ...] = ()
    """It never draws them when it only prints and exits."""
    prompt_footers: dict[str, tuple[str, ...]] = {}
    """For a prompt that some shells have too, the rows below which it can only be the shell's."""

    menu_cursor: re.Pattern[str] | None = None
    """Matches the selected option's row, up to its label."""
    approve_once = re.compile(r"(?:Yes|Yes, proceed(?: \(y\))?|(?:Yes, a|A)llow once)$")
    trust_option = re.compile(r"Yes, I trust this (?:folder|repository)|Trust and continue|Trust folder\b")
    trust_takes_keys: bool = True
    """Whether a key pressed at the folder-trust dialog reaches that dialog alone."""
    dialogs_name_keys: bool = True
    """If not, whatever hangs from a rule in place of the input box is a dialog."""
    known_dialogs: tuple[KnownDialog, ...] = ()

    def without_padding(self, rows: list[str], text: str) -> list[str]:
        """The rows of `text`, with what it draws as empty space blanked."""
        return rows

    @abstractmethod
    def frame_at(self, rows: list[str], at: int) -> Frame | None:
        """Its intact input box, if that reaches down to this row, which is not blank."""

    def draft(self, frame: Frame) -> str:
        return "" if self.placeholder and self.placeholder.fullmatch(frame.typed) else frame.typed

    def may_suggest(self, text: str) -> bool:
        """Whether it may have put this in its empty input box itself."""
        return False

    def box_is_empty(self, frame: Frame) -> bool:
        """Whether the status rows prove that the box's text is a suggestion."""
        return False

    @abstractmethod
    def last_turn(self, frame: Frame) -> Turn: ...

    def may_hide_work(self, frame: Frame) -> bool:
        """Whether text may be streaming, though `busy` finds nothing and the turn has no end line."""
        return True

    def background(self, frame: Frame) -> Background:
        """Whether a "subagent" or else a "command" is still at work, of a program that is at rest."""
        return ""

    def has_dialog_below(self, rows: list[str], frame: Frame) -> bool:
        """Whether a dialog is open although the input box is intact."""
        return False

    def menu_at(self, rows: list[str], cursor: int, label_col: int) -> Menu | None:
        return read_menu(rows, cursor, label_col)

    def dialog_rows(self, menu: Menu) -> list[str]:
        """The dialog's rows, from its top edge (where that is in view) down to its options."""
        for at in range(len(menu.above) - 1, -1, -1):
            if menu.above[at].startswith(("───", "╭", " ╭")):
                return menu.above[at:]
        return menu.above

    def read_request(self, menu: Menu, own: list[str], cols: int) -> Request | None:
        """None unless the menu is a permission prompt's. `own` comes from `dialog_rows`."""
        return None

    def dialog_without_menu(self, rows: list[str]) -> Asked | None:
        return None

    def without_footer(self, below_rule: list[str]) -> list[str]:
        """An unknown dialog's own rows, of those below the last rule."""
        return below_rule
