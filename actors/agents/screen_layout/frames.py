"""A running program's input box, which divides a screen into transcript, draft and status."""

from dataclasses import dataclass

from ..rows import flat


@dataclass(frozen=True, slots=True)
class Frame:
    body: list[str]
    """The transcript."""
    typed: str
    """The input box's text, which may be a placeholder."""
    status: str
    cols: int


def ruled_frame(rows: list[str], bottom: int, prompts: tuple[str, ...]) -> Frame | None:
    """A box between two rules. Of its `prompts`, the first is the usual one, and the rest count as typed."""
    if not rows[bottom].startswith("───"):
        return None
    at = bottom - 1
    while at > 0 and rows[at][:1] in ("", " "):
        at -= 1
    if at <= 0 or not rows[at].startswith(prompts) or not rows[at - 1].startswith("──"):
        return None
    typed = flat([rows[at].lstrip(prompts[0]), *rows[at + 1 : bottom]])
    return Frame(rows[: at - 1], typed, flat(rows[bottom + 1 :]), len(rows[bottom]))
