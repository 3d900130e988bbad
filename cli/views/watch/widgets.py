"""The few widgets of `watch`. Panels draw only the rows that fit, so 200 tasks cost no more than 5."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Footer, Input, Static

from .panels import joined


class Panel(Widget):
    """`draw` is given the rows and columns that there are."""

    class Pointed(Message):
        def __init__(self, panel: "Panel", x: int, y: int, turn: int = 0) -> None:
            super().__init__()
            self.panel, self.x, self.y, self.turn = panel, x, y, turn

    def __init__(self, id: str, draw: Callable[[int, int], list[Text]]) -> None:
        super().__init__(id=id)
        self._draw = draw

    def render(self) -> Text:
        cols, rows = self.content_size
        lines = self._draw(rows, cols)[:rows] if rows and cols else []
        for line in lines:
            line.truncate(cols, overflow="ellipsis")
        return joined(lines)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.post_message(self.Pointed(self, *offset))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Pointed(self, 0, 0, 1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Pointed(self, 0, 0, -1))


class Details(ModalScreen[bool]):
    """All of something that its panel had to cut. It gives True when the person approves."""

    BINDINGS = [
        Binding("a", "approve", "Approve"),
        Binding("escape,enter,q", "dismiss(False)", "Back", key_display="esc"),
    ]

    def __init__(self, title: str, lines: list[Text], approvable: bool = False) -> None:
        super().__init__()
        self._title, self._lines, self._approvable = title, lines, approvable

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as box:
            box.border_title = Text(self._title)
            yield Static(joined(self._lines))
        yield Footer()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "approve" or self._approvable

    def action_approve(self) -> None:
        box = self.query_one(VerticalScroll)
        if box.scroll_y < box.max_scroll_y:
            box.scroll_page_down(animate=False)
            box.border_subtitle = "a turns the pages, and approves at the end"
        else:
            self.dismiss(True)


class Prompt(ModalScreen[str | None]):
    BINDINGS = [Binding("escape", "dismiss(None)", "Cancel", key_display="esc")]

    def __init__(self, title: str, about: Text) -> None:
        super().__init__()
        self._title, self._about = title, about

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog prompt") as box:
            box.border_title = Text(self._title)
            yield Static(self._about)
            yield Input(placeholder="Enter sends it")
        yield Footer()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.dismiss(event.value)
