"""The record that an agent's program keeps of its replies. Only a world with a budget has any."""

from ....actors.protocol.usage import Reading, Usage, total
from .. import facts
from ..context import WorldContext, draw

_LAG_MS = (300, 3000)
_USD_A_TOKEN = 2**-16


class UsageRecord:
    def __init__(self, context: WorldContext, terminal: str, subject: str) -> None:
        self._context = context
        self._terminal = terminal
        self._subject = subject
        self._dice = context.dice(f"usage:{subject}")
        self._is_kept = not context.strikes("no-usage-record", subject)
        self._is_priced = not context.strikes("unpriced-model", subject)
        self._total = Usage()
        self._unwritten = 0
        self.replies: list[Usage] = []
        """Written or not, if it counts them at all."""
        context.usage_records[terminal] = self.readings

    def readings(self) -> tuple[Reading, ...]:
        return (Reading(self._terminal, self._total, self._unwritten > 0),) if self._is_kept else ()

    def reply(self) -> None:
        context = self._context
        tokens = [draw(self._dice, span) for span in ((500, 3000), (50, 1000), (0, 9000))]
        cost = round(sum(tokens) * _USD_A_TOKEN, 6) if self._is_priced else None
        used = Usage(tokens[0], tokens[1], tokens[2], cost, unpriced=cost is None)
        if self._is_kept:
            context.facts.append(facts.TokensUsed(context.now_ms, self._terminal, sum(tokens)))
            self.replies.append(used)

        def write() -> None:
            self._total, self._unwritten = total((self._total, used)), self._unwritten - 1

        self._unwritten += 1
        if context.strikes("late-usage-record", self._subject):
            context.schedule.after(draw(context.injector.details(), _LAG_MS), write)
        else:
            write()
