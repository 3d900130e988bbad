"""`gh api`, as the real one prints. Like any call, it takes effect at the end of its delay."""

import json
import re
from collections.abc import Callable
from http import HTTPStatus

from ....actors.protocol.effects import Exec
from ....actors.protocol.sessions import Output
from .. import facts
from ..context import MINUTE_MS, WorldContext
from .forge import ADDRESS, Forge
from .pull_request import PERMISSIONS, WRITER

_CALL_MS = (200, 1500)
_REPOSITORY = f"repos/{ADDRESS.owner}/{ADDRESS.repository}"
_PERMISSION = re.compile(rf"{_REPOSITORY}/collaborators/([\w-]+)/permission")
_LOG = re.compile(rf"{_REPOSITORY}/actions/jobs/(\d+)/logs")
_ESCAPES_FLAG = "--allow-escape-sequences"
"""With the basic generation of Superset's CLI goes a gh that is too old for it."""
_UNKNOWN_FLAG = Output(1, "", f"unknown flag: {_ESCAPES_FLAG}\n")
_HAS_ESCAPES = Output(1, "", f"the response contains terminal escape sequences; pass {_ESCAPES_FLAG}\n")
_OFFLINE = Output(1, "", f"error connecting to {ADDRESS.host}\ncheck your internet connection\n")


class Gh:
    def __init__(self, context: WorldContext, forge: Forge) -> None:
        self._context = context
        self._forge = forge
        self._limited_until_ms = 0
        self._away_until_ms = 0

    def execute(self, call: Exec, reply: Callable[[Output], None]) -> None:
        context, words = self._context, call.argv[call.argv.index("gh") + 1 :]
        assert words[0] == "api" and "mutation" not in words[-1] and "-X" not in words, call
        if _LOG.fullmatch(words[1]) and (_ESCAPES_FLAG in words) != context.full:
            context.schedule.after(0, lambda: reply(_HAS_ESCAPES if context.full else _UNKNOWN_FLAG))
        elif not context.strikes("hung-call", "gh"):
            delay_ms = context.latency_ms("gh", _CALL_MS)
            context.schedule.after(delay_ms, lambda: reply(self._answer(words[1], "--include" in words)))

    def _answer(self, path: str, include: bool) -> Output:
        context, now_ms = self._context, self._context.now_ms
        if now_ms < self._limited_until_ms:
            context.facts.append(facts.LimitIgnored(now_ms))
        elif context.strikes("rate-limit", ""):
            self._limited_until_ms = (
                now_ms + (context.injector.details().randint(1, 20) if include else 1) * MINUTE_MS
            )
        elif now_ms >= self._away_until_ms and context.strikes("forge-outage", ""):
            self._away_until_ms = now_ms + context.injector.details().randint(0, 10 * MINUTE_MS)
        if now_ms < self._limited_until_ms:
            reset_s = (context.schedule.wall_ms + self._limited_until_ms - now_ms) // 1000 + 1
            headers = f"X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: {reset_s}\r\n"
            return _error(403, "API rate limit exceeded for user ID 1.", include, headers)
        if now_ms < self._away_until_ms:
            return _OFFLINE if now_ms % 2 else _error(502, "Server Error", include)
        return self._serve(path, include)

    def _serve(self, path: str, include: bool) -> Output:
        if path == "graphql":
            body = json.dumps(self._forge.account())
            if self._context.strikes("truncated-json", "gh"):
                return _printed(200, body[: len(body) // 2], include)
            self._note_look()
            return _printed(200, body, include)
        if (found := _PERMISSION.fullmatch(path)) and found[1] in PERMISSIONS:
            return _printed(200, json.dumps({"permission": PERMISSIONS[found[1]]}), include)
        if found := _LOG.fullmatch(path):
            log = self._context.leaked_secret("log") + "\n" + self._forge.opened.jobs[int(found[1]) - 1].log
            return _printed(200, log, include)
        return _error(404, "Not Found", include)

    def _note_look(self) -> None:
        forge, head = self._forge, self._forge.head
        jobs = [job for job in forge.opened.jobs if job.head == head]
        passes = bool(jobs) and all(job.conclusion == "SUCCESS" for job in jobs) and not forge.has_conflict
        standing = (each for each in forge.opened.comments if each.head == head and not each.is_resolved)
        requests = tuple(each.mark for each in standing if each.author == WRITER)
        is_open = forge.opened.state == "OPEN"
        self._context.facts.append(facts.LookedAt(self._context.now_ms, head, is_open, passes, requests))


def _printed(status: int, body: str, include: bool, headers: str = "") -> Output:
    head = f"HTTP/2.0 {status} {HTTPStatus(status).phrase}\nContent-Type: application/json\r\n{headers}\r\n"
    return Output(0, head * include + body)


def _error(status: int, message: str, include: bool, headers: str = "") -> Output:
    stdout = _printed(status, json.dumps({"message": message}), include, headers).stdout
    return Output(1, stdout, f"gh: {message} (HTTP {status})\n")
