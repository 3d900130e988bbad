"""Turns a usage limit's wording into the moment at which the limit ends."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_JUST_PASSED = timedelta(minutes=10)
"""A time this recent is meant as today's: the notice was read late, or the clocks differ."""

_UNIT_MS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_UNITS = "ms|millisecond|s|sec|second|m|min|minute|h|hr|hour|d|day|w|week"
_SPAN = rf"(\d{{1,9}}(?:\.\d{{1,12}})?|an?(?= )) ?({_UNITS})s?(?![a-z])"
_SPANS = re.compile(_SPAN)
_WAIT = re.compile(
    rf"(?:\b(?:in|after|wait) (?:about |~)?|retrydelay\W{{1,6}})((?:{_SPAN}(?:,? (?:and )?)?){{1,5}})"
)
_CUE = re.compile(r"reset|again|retry|continu|until|available|wait")
_EPOCH = re.compile(r"(?:limit reached\||resets_at\W{1,4})(\d{10})\b")
_ISO = re.compile(r"(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(z|[+-]\d\d:\d\d)?")
_CLOCK = re.compile(r"(?<![\d:.])(\d{1,2})(?:(?::(\d\d)(?::\d\d)?)? ?([ap])\.?m\b|:(\d\d)\b)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?(?![\d:]| ?[ap]m)"
_DATE = re.compile(rf"\b(?:{_MONTH} {_DAY}|(?<!:){_DAY} {_MONTH})(?:,? (\d{{4}}))?")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"\b({'|'.join(_WEEKDAYS)})(?:[a-z]{{0,3}}day)?\b")
_ZONE_NAME = re.compile(r"\(([A-Z][A-Za-z_]{1,20}(?:/ ?[A-Z][\w+-]{1,30}){1,2})\)")
_ZONE_OFFSET = re.compile(r"\b(?:UTC|GMT)(?:([+-])(\d{1,2})(?::?(\d\d))?)?\b")
_AMERICAN = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_EUROPEAN = {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS = _AMERICAN | _EUROPEAN | {"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}


def reset_at(notice: str, wall_ms: int, utc_offset_ms: int, since_wall_ms: int | None = None) -> int | None:
    """In epoch milliseconds. A time without a zone is taken to be `utc_offset_ms` ahead of UTC.

    The notice may be as old as `since_wall_ms`, and a time of day counts from then: to try too early costs
    one message, and to wait for tomorrow's costs a day.
    """
    notice = " ".join(notice[:4000].split())
    lower = notice.lower()
    if epoch := _EPOCH.search(lower):
        return int(epoch[1]) * 1000
    if (cue := _CUE.search(lower)) is None:
        return None
    words = lower[cue.start() :]
    if wait := _WAIT.search(words):
        return wall_ms + round(sum(_span_ms(count, unit) for count, unit in _SPANS.findall(wait[1])))
    try:
        zone = _zone(notice) or timezone(timedelta(milliseconds=utc_offset_ms))
        shown_ms = wall_ms if since_wall_ms is None else min(since_wall_ms, wall_ms)
        moment = _moment(words, datetime.fromtimestamp(shown_ms / 1000, UTC).astimezone(zone))
        return None if moment is None else max(round(moment.timestamp() * 1000), wall_ms)
    except (ValueError, OverflowError):  # No such date or time.
        return None


def _span_ms(count: str, unit: str) -> float:
    return (float(count) if count[0].isdigit() else 1) * _UNIT_MS[
        "ms" if unit[:3] in ("ms", "mil") else unit[0]
    ]


def _zone(notice: str) -> tzinfo | None:
    if named := _ZONE_NAME.search(notice):
        try:
            return ZoneInfo(named[1].replace(" ", ""))
        except (ZoneInfoNotFoundError, OSError):
            return None  # The program printed the zone of its own machine, most likely this one.
    if offset := _ZONE_OFFSET.search(notice):
        ahead = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return timezone(-ahead if offset[1] == "-" else ahead)
    hours = next(
        (_ZONE_HOURS[word] for word in re.findall(r"\b[A-Z]{3,4}\b", notice) if word in _ZONE_HOURS), None
    )
    return None if hours is None else timezone(timedelta(hours=hours))


def _moment(words: str, now: datetime) -> datetime | None:
    if iso := _ISO.search(words):
        moment = datetime.fromisoformat(f"{iso[1]}T{iso[2]}{(iso[3] or '').upper()}")
        return moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
    clock, date, weekday = _CLOCK.search(words), _DATE.search(words), _WEEKDAY.search(words)
    if not (clock or date or weekday):
        return None
    hour, minute = (int(clock[1]), int(clock[2] or clock[4] or 0)) if clock else (0, 0)
    if clock and clock[3]:
        hour = hour % 12 + (12 if clock[3] == "p" else 0)
    moment = now.replace(hour=hour, minute=minute, second=0, microsecond=0)
    if date:
        month, day = _MONTHS.index(date[1] or date[4]) + 1, int(date[2] or date[3])
        year = int(date[5] or now.year + (month < now.month - 6) - (month > now.month + 6))
        return moment.replace(year=year, month=month, day=day)
    if "tomorrow" in words:
        return moment + timedelta(days=1)
    if weekday:
        moment += timedelta(days=(_WEEKDAYS.index(weekday[1]) - now.weekday()) % 7)
    elif moment - timedelta(days=1) >= now - _JUST_PASSED:
        return now  # It passed just before midnight.
    return moment if moment >= now - _JUST_PASSED else moment + timedelta(days=7 if weekday else 1)
