"""The following of a pull request, in words."""

from collections.abc import Iterator

from ....actors.engine.facts import FollowingFacts
from ....actors.protocol import forge_events as events
from ....actors.protocol.step import Step
from ..text import counted, one_line

_STATES = {
    "green": "is green, with nothing open.",
    "merged": "is merged.",
    "closed": "is closed.",
    "cancelled": "is no longer followed.",
    "gave_up": "needs you, and is no longer followed.",
}


def following_line(following: FollowingFacts) -> str:
    if following.state == "following":
        state = f"is followed, and waits for {following.detail.rstrip('.') or 'a look'}."
    else:
        state = f"{_STATES[following.state]} {following.detail}"
    rounds = f"{following.rounds} of {counted(following.rounds_max, 'round')} used."
    return one_line(f"Pull request {following.url} {state} {rounds}")


def news_of(step: Step) -> Iterator[str]:
    """For a step of the Forge."""
    for event in step.events:
        match event:
            case events.RoundBegun(_, reason):
                yield f"a round begins, for {reason}"
            case events.CommitPushed(commit):
                yield f"has {commit[:10]}"
            case events.CommentsPassedOver(author, ids):
                yield f"{counted(len(ids), 'comment')} by {author} passed over: no write access"
            case events.ForgeWaits(reason):
                yield f"waits for {reason}"
            case events.WatchEnded(ending, reason):
                yield f"{_STATES[ending]} {reason}".rstrip()
            case _:
                pass
