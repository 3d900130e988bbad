"""What an agent has used since its holder began. Tokens come with a turn's end, and the cost at any time."""

from collections.abc import Callable

from msgspec.structs import replace

from ....protocol.acp import HolderSetup
from ....protocol.usage import Usage, total
from ...hook_events import Json, as_table, as_text
from ...records import Reply, as_amount, as_count
from .values import as_list

_COST_DIGITS = 9

ListPrice = Callable[[Reply], float | None]


class Meter:
    def __init__(self, setup: HolderSetup, list_price: ListPrice | None) -> None:
        self.model = setup.model
        self._list_price = list_price
        self.stated_usd: float | None = None
        """The cost as the agent gave it."""
        self._thoughts_apart = setup.thoughts_apart
        self._cost_before_usd = setup.cost_before_usd
        self._cost_usd: float | None = None
        self._tokens: Usage | None = None

    @property
    def usage(self) -> Usage | None:
        if not self._cost_usd:  # An agent says zero for a model whose price it does not know.
            return self._tokens
        return replace(self._tokens or Usage(), cost_usd=self._cost_usd, estimated=False, unpriced=False)

    def priced(self, cost: Json) -> None:
        """The cost is the session's so far. In a loaded one, some agents count on and some start again."""
        amount = as_amount(cost.get("amount"))
        if amount is None or (as_text(cost.get("currency")) or "USD").upper() != "USD":
            return
        self.stated_usd = amount
        if self._cost_usd is None and round(amount - self._cost_before_usd, _COST_DIGITS) < 0:
            self._cost_before_usd = 0.0
        self._cost_usd = round(max(amount - self._cost_before_usd, self._cost_usd or 0.0), _COST_DIGITS)

    def turn_ended(self, result: Json) -> None:
        usage = as_table(result.get("usage"))
        quota = as_table(as_table(result.get("_meta")).get("quota"))
        older = as_table(quota.get("token_count"))

        def count(key: str, older_key: str = "") -> int | None:
            return as_count(usage.get(key, older.get(older_key)))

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
        named = (as_text(as_table(each).get("model")) for each in as_list(quota.get("model_usage")))
        turn = Reply(next(named, None) or self.model, given, output, read, written)
        cost = self._list_price(turn) if self._list_price and not self._cost_usd else None
        used = replace(turn.usage, cost_usd=cost, estimated=cost is not None)
        self._tokens = total((self._tokens or Usage(), used))
