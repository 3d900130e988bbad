"""The conversation as text for people, which the holder prints in its pane."""

from ...rows import without_controls

_UNSHOWN_CHARS_MAX = 64_000
_OPENINGS = {"thought": "(thinking) ", "user": "> "}


class Transcript:
    def __init__(self) -> None:
        self._unshown = ""
        self._speaker = ""
        """Whose words came last, and perhaps go on."""

    def stream(self, speaker: str, text: str) -> None:
        if speaker != self._speaker:
            text = "\n" * bool(self._speaker) + _OPENINGS.get(speaker, "") + text
        self._speaker, self._unshown = speaker, (self._unshown + text)[-_UNSHOWN_CHARS_MAX:]

    def line(self, text: str) -> None:
        self.stream("", f"{text}\n")

    def take(self) -> str:
        """What has been added since the last call."""
        text, self._unshown = self._unshown, ""
        return without_controls(text)
