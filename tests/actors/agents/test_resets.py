from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.agents.terminal.screen.reader import read_screen
from segue.actors.agents.terminal.screen.resets import reset_at
from support.screens import fixture

HOUR_MS = 3_600_000


def ms(moment):
    return round(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp() * 1000)


NOW = ms("2025-12-30 09:00")  # A Tuesday.


@pytest.mark.parametrize(
    ("notice", "moment"),
    [
        ("You've hit your limit · resets 3pm (UTC)", "2025-12-30 15:00"),
        ("resets 3pm", "2025-12-30 13:00"),
        ("resets 8:30am (UTC)", "2025-12-31 08:30"),
        ("resets 8:55am (UTC)", "2025-12-30 09:00"),
        ("resets 12am (UTC)", "2025-12-31 00:00"),
        ("resets 12pm (UTC)", "2025-12-30 12:00"),
        ("resets 7pm (America/\nNew_York)", "2025-12-31 00:00"),
        ("Access resets at 4:00 PM PST.", "2025-12-31 00:00"),
        ("Access resets at 18:00 GMT+5:30", "2025-12-30 12:30"),
        ("resets Jan 2, 9am (UTC)", "2026-01-02 09:00"),
        ("try again at Jan 3rd, 2026 2:05 PM.", "2026-01-03 12:05"),
        ("resets Mon 1am (UTC)", "2026-01-05 01:00"),
        ("try again in 2 days 3 hours 5 minutes.", "2026-01-01 12:05"),
        ("Please retry in 42.5s", "2025-12-30 09:00:42.5"),
        ("Your quota will reset after 1h30m.", "2025-12-30 10:30"),
        ("try again in an hour", "2025-12-30 10:00"),
        ("You will regain access until 2026-01-01T00:00:00Z", "2026-01-01 00:00"),
        ("Claude AI usage limit reached|1767225600", "2026-01-01 00:00"),
        ("429 Too Many Requests", None),
        ("Please try again later.", None),
        ("resets Feb 31, 3pm", None),
        ("resets at 99:99", None),
    ],
)
def test_when_a_limit_ends_on_a_machine_two_hours_ahead(notice, moment):
    assert reset_at(notice, NOW, 2 * HOUR_MS) == (moment and ms(moment))


@pytest.mark.parametrize(
    ("notice", "moment"),
    [
        ("resets 1am (UTC)", "2025-12-30 09:00"),
        ("resets Tue 1am (UTC)", "2025-12-30 09:00"),
        ("resets tomorrow at 10am (UTC)", "2025-12-30 10:00"),
        ("resets 11am (UTC)", "2025-12-30 11:00"),
    ],
)
def test_a_notice_from_last_night_is_not_taken_to_mean_tomorrow(notice, moment):
    assert reset_at(notice, NOW, 0, since_wall_ms=ms("2025-12-29 22:00")) == ms(moment)


def test_from_a_real_screen():
    case = fixture("claude/session-limit-120")
    assert reset_at(read_screen(case["text"], case["task"]).notice, NOW, 0) == ms("2025-12-30 11:35")


WORDS = [
    "resets",
    "in",
    "3",
    "0",
    "31",
    "99999",
    "pm",
    "1:30",
    "May",
    "Sun",
    "h",
    "(No/Where)",
    "UTC+99",
    "0000-01-01T00:00",
]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_wording_gives_the_future_or_nothing(words):
    moment = reset_at(f"resets {words}", NOW, 0)
    assert moment is None or moment >= NOW
