"""What a person may say unasked. It is drawn from the `Command` union, so a new command needs a row here."""

from collections.abc import Callable
from random import Random
from typing import get_args

from ...actors.protocol import commands as c
from ..world.forge.forge import ADDRESS
from .edits import EDITS, GRAPH_EDITS, Edit

Action = c.Command | Edit
"""An `Edit` becomes an `Amend` when it is given."""

FOLLOW = c.Follow(ADDRESS, "origin", "", rounds=3)
"""The person opens the pull request first, and fills in its commit."""

_EDITS_SHARE = 0.4
_RULES = ("deploy-site *", "pytest *", "ls", "")


def _edit(dice: Random, task: str) -> Edit:
    return Edit(dice.choice(list(dice.choice((GRAPH_EDITS, EDITS, EDITS)))), task, dice.randrange(1000))


def sayings(dice: Random, task: str) -> list[tuple[Action, ...]]:
    """If the task is completed by then, each adds a follow-up."""
    say, follow_up = c.Say(task, "Mind the tests."), f"{task}.2"
    return [
        (say,),
        (c.Say(task, "Mind these:\nall tests."),),
        (say, dice.choice((say, c.Say(follow_up, "And this."), c.Verify(follow_up), _edit(dice, task)))),
        (say, c.Cancel(follow_up), dice.choice((say, c.Retry(follow_up))), c.Retry()),
        (say, c.Hold(follow_up), c.Hold(follow_up, False)),
    ]


# For each command: the short stories that begin with it.
STORIES: dict[type, Callable[[Random, str], list[tuple[Action, ...]]]] = {
    c.Answer: lambda dice, task: [(c.Answer(task, "The first way."),)],
    c.Approve: lambda dice, task: [(c.Approve(task),)],
    c.Deny: lambda dice, task: [(c.Deny(task),), (c.Deny(task, text="Not that way."),)],
    c.Allow: lambda dice, task: [(c.Allow(dice.choice(_RULES)),)],
    c.Say: sayings,
    c.Retry: lambda dice, task: [(c.Retry(),), (c.Retry(task),), (c.Retry(task, "Try the other way."),)],
    c.Pause: lambda dice, task: [(c.Pause(), c.Pause(False)), (c.Pause(), _edit(dice, task), c.Pause(False))],
    c.Cancel: lambda dice, task: [
        (c.Cancel(task),),
        (c.Cancel(task), dice.choice((c.Retry(task), c.Verify(task), _edit(dice, task)))),
        (c.Cancel(), dice.choice((c.Retry(), _edit(dice, task)))),
    ],
    c.Hold: lambda dice, task: [
        (c.Hold(task), dice.choice((c.Hold(task, False), c.Verify(task), _edit(dice, task))))
    ],
    c.Verify: lambda dice, task: [(c.Verify(task),)],
    c.Amend: lambda dice, task: [(_edit(dice, task),), (_edit(dice, task), _edit(dice, task))],
    c.Integrate: lambda dice, task: [(c.Integrate(),)],
    c.Follow: lambda dice, task: [(FOLLOW,), (FOLLOW, c.Cancel()), (FOLLOW, c.Cancel(), FOLLOW)],
}


def story(dice: Random, task: str) -> tuple[Action, ...]:
    command = c.Amend if dice.random() < _EDITS_SHARE else dice.choice(get_args(c.Command))
    return dice.choice(STORIES[command](dice, task))
