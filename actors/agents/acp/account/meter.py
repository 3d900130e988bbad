"""What an agent has used since its holder began. Tokens come with a turn's end, and the cost at any time."""

from msgspec.structs import replace

from ....protocol.acp import HolderSetup
from ....protocol.usage import Usage, total
from ...hook_events import Json, as_table, as_text
from .values import as_amount

_COST_DIGITS = 9


class Meter:
    def __init__(self, setup: HolderSetup) -> None:
        self._thoughts_apart = setup.thoughts_apart
        self._cost_before_usd = setup.cost_before_usd
        self._cost_usd: float | None = None
        self._tokens: Usage | None = None

    @property
    def usage(self) -> Usage | None:
        if self._cost_usd is None:
            return self._tokens
        return replace(self._tokens or Usage(), cost_usd=self._cost_usd)

    def priced(self, cost: Json) -> None:
        """The cost is the session's so far. In a loaded one, some agents count on and some start again."""
        amount = as_amount(cost.get("amount"))
        if amount is None or (as_text(cost.get("currency")) or "USD").upper() != "USD":
            return
        if self._cost_usd is None and round(amount - self._cost_before_usd, _COST_DIGITS) < 0:
            self._cost_before_usd = 0.0
        self._cost_usd = round(max(amount - self._cost_before_usd, self._cost_usd or 0.0), _COST_DIGITS)

    def turn_ended(self, result: Json) -> None:
        usage = as_table(result.get("usage"))
        older = as_table(as_table(as_table(result.get("_meta")).get("quota")).get("token_count"))

        def count(key: str, older_key: str = "") -> int | None:
            number = as_amount(usage.get(key, older.get(older_key)))
            return None if number is None else int(number)

        given, output = count("inputTokens", "input_tokens"), count("outputTokens", "output_tokens")
        read, written, whole = (
            count("cachedReadTokens"),
            count("cachedWriteTokens") or 0,
            count("totalTokens"),
        )
        if not (given or output or read or written):
            return  # A turn takes tokens, so these zeros only say that it has not counted.
        # Agents differ in whether the input has the cached part in it, and the output the thoughts.
        parts, thoughts = (given or 0) + (output or 0) + (read or 0) + written, count("thoughtTokens") or 0
        if given is not None:
            given = given + written if whole is None or whole >= parts else max(given - (read or 0), 0)
        if output is not None and (self._thoughts_apart or whole == parts + thoughts):
            output += thoughts
        self._tokens = total((self._tokens or Usage(), Usage(given, output, read)))
