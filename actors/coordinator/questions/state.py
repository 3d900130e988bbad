"""The questions that wait for a person."""

import msgspec

from ...protocol.values import Question


class OpenQuestion(msgspec.Struct):
    id: str
    question: Question
    at_wall_ms: int
    jobs: list[str] = []
    """Those that wait for the answer."""


class Questions(msgspec.Struct):
    open: dict[str, OpenQuestion] = {}
    """By id."""
    id_by_key: dict[str, str] = {}
    asked: int = 0
    approved_edits: dict[str, str | None] = {}
    """By question key: the edits in a workspace that a person has accepted. No job asks again."""

    def is_open(self, key: str) -> bool:
        return key in self.id_by_key

    def is_approved_edit(self, question: Question) -> bool:
        key = question.key
        return key is not None and key in self.approved_edits and self.approved_edits[key] == question.request
