"""The jobs that wait for a slot, in lanes: whatever stops the first job of a lane stops them all."""

from typing import NamedTuple

import msgspec
from sortedcontainers import SortedList


class Lane(NamedTuple):
    hosts: tuple[str, ...]
    agent: str | None
    """None for a job with no agent, which needs no slot."""
    fallback: str | None
    workspace: str | None
    """The shared workspace that the job has yet to enter."""
    starts_task: bool


class Rank(NamedTuple):
    """The lowest goes first."""

    starts_task: bool
    negated_height: int
    order: int
    job: str


class Queue(msgspec.Struct):
    lanes: dict[Lane, SortedList[Rank]] = {}
    entries: dict[str, tuple[Lane, Rank]] = {}
    """By job."""

    def add(self, lane: Lane, rank: Rank) -> None:
        self.entries[rank.job] = (lane, rank)
        if lane not in self.lanes:
            self.lanes[lane] = SortedList()
        self.lanes[lane].add(rank)

    def remove(self, job: str) -> None:
        if job not in self.entries:
            return
        lane, rank = self.entries.pop(job)
        self.lanes[lane].remove(rank)
        if not self.lanes[lane]:
            del self.lanes[lane]
