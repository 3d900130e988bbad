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
    "baseline",
    *FURNISHING,
)

VERIFY = (
    "regenerate",
    "attribute",
    "collect",
    "findings",
    "scratch",
    "scratch_furnish",
    "scratch_setup",
    "scratch_inputs",
    "check",
    "recollect",
    "diff",
    "push",
    "audit",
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
    "close": (*_LAUNCH, "audit", "tidy"),
}

_RETURNS = {
    "read_script": ("probe_script",),
    "confirm": ("branch",),
    "recollect": ("collect",),
}


def _onward(order: tuple[str, ...], beyond: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return {phase: (*order[at + 1 :], *_RETURNS.get(phase, ()), *beyond) for at, phase in enumerate(order)}


NEXT: dict[str, frozenset[str]] = {
    phase: frozenset((phase, *following, "last_audit", "ended"))
    for phase, following in {
        "ended": ("revisit", *PREPARE, *_WATCH),
        "revisit": ("new_baseline", *PREPARE, *_WATCH),
        "new_baseline": (*PREPARE, *_WATCH),
        "last_audit": (),
        **_onward(PREPARE, (*_WATCH, "interrupt")),
        **CONVERSATION,
        **_onward(VERIFY, ("interrupt",)),
        "interrupt": ("audit", "tidy"),
    }.items()
}
