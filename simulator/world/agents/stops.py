"""What stops all agents of a program at once: a usage limit in any form, or an unknown notice."""

from ..context import MINUTE_MS, WorldContext, draw
from .frames import Block, Program, limit_notice

UNKNOWN_NOTICE = "This seat is paused until its owner has accepted the new terms."

_LIMIT_MS = (5 * MINUTE_MS, 180 * MINUTE_MS)
_FORMS: dict[Program, tuple[str, ...]] = {
    "claude": ("usage-limit", "limit-wording", "limit-menu", "limit-exit"),
    "codex": ("usage-limit", "limit-wording", "limit-exit"),
    "plain": ("limit-exit",),
}
_OTHER_WORDS = (
    "You're out of extra usage · resets {}",
    "Your team has used up its weekly allowance. It resets at {}.",
    "Spending cap reached · resets {}",
)


def limit_form(context: WorldContext, program: Program) -> str | None:
    """The fault that has put the program over its limit, now or earlier."""
    accounts = context.accounts
    if accounts.limited_until_ms.get(program, 0) <= context.now_ms:
        form = next((name for name in _FORMS[program] if context.strikes(name, program)), None)
        if form is None:
            return None
        context.limit(program, draw(context.injector.details(), _LIMIT_MS))
        accounts.limit_forms[program] = form
    return accounts.limit_forms.get(program, _FORMS[program][0])


def limit_blocks(form: str, program: Program, resets_at: str, until_ms: int) -> list[Block]:
    if form == "usage-limit":
        return limit_notice(program, resets_at)
    return [("notice", _OTHER_WORDS[until_ms % len(_OTHER_WORDS)].format(resets_at))]


def is_turned_away(context: WorldContext, program: Program) -> bool:
    if program not in context.accounts.turned_away and context.strikes("unknown-notice", program):
        context.accounts.turned_away.append(program)
    return program in context.accounts.turned_away
