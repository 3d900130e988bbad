"""A Worker's three machines, as tables. A phase makes one call, or waits.

Prepare and Verify run through their phases in order, and pass over those that a job does not need.
Any phase may be entered again, which is how a call is retried, and any may end the job.
"""

FURNISHING = ("furnish", "setup", "inputs")

PREPARE = (
    "fetch",
    "merge",
    "branch",
    "checkout",
    "create",
    "locate",
    "find_script",
    "await_script",
    "probe_script",
    "read_script",
    "confirm",
    "survey",
    *FURNISHING,
)

VERIFY = (
    "regenerate",
    "collect",
    "findings",
    "scratch",
    "scratch_furnish",
    "scratch_setup",
    "check",
    "recollect",
    "diff",
    "push",
    "tidy",
)

_LAUNCH = ("vacant", "gate", "enclose", "census", "launch")
_WATCH = ("look", "close", *_LAUNCH, *VERIFY)

CONVERSATION: dict[str, tuple[str, ...]] = {
    "vacant": _WATCH,
    "gate": (*PREPARE, *_WATCH),
    "enclose": _WATCH,
    "census": ("launch",),
    "launch": ("look", "search"),
    "search": ("identify", "look", "vacant"),
    "identify": ("search", "look", "dismiss", "vacant"),
    "dismiss": ("identify", "look", "close", "vacant"),
    "look": ("transcript", "scroll", "search", "type", "press", *_WATCH),
    "transcript": _WATCH,
    "scroll": _WATCH,
    "type": ("look", "close"),
    "press": ("look", "close"),
    "close": _LAUNCH,
}

_RETURNS = {
    "read_script": ("probe_script",),
    "confirm": ("branch",),
    "recollect": ("collect",),
}


def _onward(order: tuple[str, ...], beyond: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {phase: (*order[at + 1 :], *_RETURNS.get(phase, ()), *beyond) for at, phase in enumerate(order)}


NEXT: dict[str, frozenset[str]] = {
    phase: frozenset((phase, *following, "ended"))
    for phase, following in {
        "ended": ("revisit", *PREPARE, *_WATCH),
        "revisit": (*PREPARE, *_WATCH),
        **_onward(PREPARE, (*_WATCH, "interrupt")),
        **CONVERSATION,
        **_onward(VERIFY, ("interrupt",)),
        "interrupt": ("tidy",),
    }.items()
}
