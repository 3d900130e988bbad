"""The order of the two pipelines' phases. Each passes over those that a job does not need.

The names are stored in traces, so they keep their spelling.
"""

PROVISION = ("furnish", "setup", "inputs")

PREPARE = (
    "fetch",
    "merge",
    "take_over",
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
    *PROVISION,
)

VERIFY = (
    "regenerate",
    "attribute",
    "collect",
    "findings",
    "compare",
    "scratch",
    "scratch_furnish",
    "scratch_setup",
    "scratch_inputs",
    "borrow",
    "restore",
    "check",
    "recollect",
    "find_judges",
    "diff",
    "find_dropped",
    "linearise",
    "push",
    "audit",
    "tidy",
)

# These make no call: the job waits for a message.
AWAITING_LOCK = "gate"
NO_AGENT = "vacant"
ENDED = "ended"
