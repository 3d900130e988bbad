"""Reads what `gh api` printed. With `--include`: a status line, headers, a blank line and the body."""

import re
from typing import NamedTuple, TypeVar

import msgspec

from ...policy.masking import Secrets
from ...protocol.effects import Exec
from ...protocol.failure import Failure
from ...protocol.forge import PullRequestView, RateLimited
from ...protocol.sessions import Output
from . import calls, shapes
from .views import view_of

Shape = TypeVar("Shape")
Trouble = Failure | RateLimited

_LOG_CHARS_MAX = 20_000
_DETAIL_CHARS_MAX = 300
_NOT_LOGGED_IN, _NOT_FOUND = 4, 127
"""Exit codes: gh's, and env's."""
_HEAD = re.compile(r"(HTTP/\S+ \d{3}[^\r\n]*)\r?\n((?:[^\r\n]+\r?\n)*)\r?\n")
_LIMIT_HEADER = re.compile(
    r"^(retry-after|x-ratelimit-remaining|x-ratelimit-reset): *(\d{1,12})\b", re.I | re.M
)
_STATUS = re.compile(r"\bHTTP(?:/\S+)? (\d{3})\b")
_LIMITED = re.compile("rate limit|abuse detection", re.IGNORECASE)
_PASSING = re.compile("something went wrong|timeout|timed out", re.IGNORECASE)
_LOG_NOISE = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|(?:\x1b|\^\[)\[[0-?]*[@-~]|\r$", re.MULTILINE)
_LOG_ERROR = re.compile(r"^##\[error\].*", re.MULTILINE)


class _Response(NamedTuple):
    status_line: str
    limits: dict[str, int]
    body: str


def _response(output: Output) -> _Response:
    if (head := _HEAD.match(output.stdout)) is None:
        return _Response("", {}, output.stdout)
    limits = {name.lower(): int(value) for name, value in _LIMIT_HEADER.findall(head[2])}
    return _Response(head[1], limits, output.stdout[head.end() :])


def masked(call: Exec, output: Output, secrets: Secrets) -> Output:
    """Also without what is never read, since it would be stored: most headers, and most of a log."""
    if call.ticket == calls.LOG:
        stdout = secrets.mask(_failing_part(output.stdout))[-_LOG_CHARS_MAX:]
    else:
        status_line, limits, body = _response(output)
        headers = "".join(f"{name}: {value}\n" for name, value in limits.items() if output.exit)
        stdout = f"{status_line}\n{headers}\n" * bool(status_line) + secrets.mask(body, shapes.FRAMING)
    return Output(output.exit, stdout, secrets.mask(output.stderr))


def _failing_part(log: str) -> str:
    """What follows the last error is the job tidying up. It keeps a margin, so that no secret is cut."""
    text = _LOG_NOISE.sub("", log)
    end = max((error.end() for error in _LOG_ERROR.finditer(text)), default=len(text))
    return text[max(end - 2 * _LOG_CHARS_MAX, 0) : end]


def view(output: Output) -> PullRequestView | Trouble:
    found = _decoded(output, shapes.Look)
    return view_of(found.data.repository.pull_request) if isinstance(found, shapes.Look) else found


def may_write(output: Output) -> bool | Trouble:
    found = _decoded(output, shapes.Permission)
    if isinstance(found, Failure) and found.kind == "gone":
        return False
    return found.permission in ("admin", "write") if isinstance(found, shapes.Permission) else found


def log(output: Output) -> str | Trouble:
    return _trouble(output) if output.exit else output.stdout


def is_from_old_gh(output: Output) -> bool:
    return f"unknown flag: {calls.ESCAPES_FLAG}" in output.stderr


def _decoded(output: Output, shape: type[Shape]) -> Shape | Trouble:
    if output.exit:
        return _trouble(output)
    try:
        return msgspec.json.decode(_response(output).body, type=shape)
    except msgspec.ValidationError as error:
        return Failure("unsupported", f"segue cannot read the forge's reply: {error}")
    except (msgspec.DecodeError, ValueError, RecursionError):
        return Failure("unknown", "The forge's reply was cut short.")


def _trouble(output: Output) -> Trouble:
    status_line, limits, _ = _response(output)
    found = _STATUS.search(f"{status_line}\n{output.stderr}")
    status = int(found[1]) if found else None
    detail = " ".join(output.stderr.split())[:_DETAIL_CHARS_MAX] or f"gh exited with {output.exit}."
    is_spent = limits.get("x-ratelimit-remaining") == 0
    if status == 429 or is_spent or _LIMITED.search(output.stderr):
        reset_s = limits.get("x-ratelimit-reset", 0) if is_spent else 0
        return RateLimited(limits.get("retry-after", 0) * 1000, reset_s * 1000)
    if status == 401 or output.exit == _NOT_LOGGED_IN:
        return Failure("auth", detail)
    if output.exit == _NOT_FOUND:
        return Failure("unsupported", detail)
    if status is None or status >= 500 or _PASSING.search(output.stderr):
        return Failure("unreachable", detail)
    return Failure("gone" if status in (404, 410) else "refused", detail)
