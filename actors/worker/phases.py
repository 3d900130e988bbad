"""The order of the two pipelines' phases. Each passes over those that a job does not need.

"branch_and_checkout" and "provision" do the work of the phases after them in one call. When that is refused,
those follow one by one, since each has its own way on from a refusal.

The names are stored in traces, so they keep their spelling.
"""

PROVISION = ("provision", "baseline", "furnish", "setup", "inputs")

PREPARE = (
    "fetch",
    "merge",
    "take_over",
    "branch_and_checkout",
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
    *PROVISION,
)

VERIFY = (
    "regenerate",
    "attribute",
    "collect",
    "items",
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
