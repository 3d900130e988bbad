import pytest

from segue.actors.agents.envelope import DONE, parse_report
from segue.actors.policy.verdicts import verdict_of

SUMMARIES = {
    "approved": (
        "APPROVED",
        "**Approved.** Nice work.",
        "APPROVED: no issues found",
        "APPROVED - no changes needed",
        "APPROVED the changes meet every criterion",
        "Approved: it returns None if the list is empty",
        "APPROVED: no-op calls are covered",
    ),
    "changes": (
        "CHANGES",
        "CHANGES the empty case fails",
        "Changes requested: restore the test",
        "changes: no test covers the empty case",
        "CHANGES: it cannot be APPROVED without a test",
    ),
    None: (
        "Approved: no",
        "Approved? No, the test is gone.",
        "APPROVED: not yet",
        "Changes look good. APPROVED",
        "CHANGES look good",
        "Changes: none",
        "Changes needed: none. Ship it.",
        "Changes to the parser are sound",
        "APPROVED only if the deleted test is restored; CHANGES needed",
        "APPROVED once the test is back",
        "APPROVED, but the test must be restored",
        "Approved with changes",
        "APPROVED provided that CI passes",
        "APPROVED or CHANGES",
        "Not approved",
        "Looks fine",
    ),
}


def read(fields):
    report = parse_report(f"{DONE}\ntask: a\nturn: 1\n{fields}\n", "a")
    assert report.kind == "done"
    return verdict_of(report)


@pytest.mark.parametrize(("summary", "verdict"), [(s, v) for v, each in SUMMARIES.items() for s in each])
def test_a_summary_counts_only_when_it_opens_with_a_plain_verdict(summary, verdict):
    assert read(f"summary: {summary}") == verdict


@pytest.mark.parametrize(
    ("field", "summary", "verdict"),
    [
        ("APPROVED", "Changes look good, but I would have named it otherwise", "approved"),
        ("**Approve** ✅", "No changes needed", "approved"),
        ("changes_requested", "The test is gone", "changes"),
        ("CHANGES", "Approved: no", "changes"),
        ("<APPROVED or CHANGES, and no other word>", "CHANGES: the test is gone", "changes"),
        ("APPROVED if the test comes back", "APPROVED", None),
        ("APPROVED?", "Fine", None),
        ("not approved", "APPROVED", None),
        ("APPROVED", "CHANGES: the test is gone", None),
        ("APPROVED", "Approved only if the test comes back", None),
        ("APPROVED", "I cannot approve this", None),
        ("CHANGES", "APPROVED", None),
    ],
)
def test_the_field_decides_unless_it_is_hedged_or_contradicted(field, summary, verdict):
    assert read(f"verdict: {field}\nsummary: {summary}") == verdict
    assert read(f"summary: {summary}\nverdict: {field}") == verdict
