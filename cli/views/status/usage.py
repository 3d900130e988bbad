"""Usage in words. `~` marks a cost from a price list, and `+` a sum that leaves something out."""

from ....actors.engine.usage_summary import UsageSummary
from ....actors.plan.model import Budget
from ....actors.protocol.usage import dollars


def usage_in_brief(usage: UsageSummary) -> str:
    """For a table's cell. Empty when nothing is known."""
    tokens = "" if usage.tokens is None else _rounded(usage.tokens)
    cost = "" if usage.cost_usd is None else "~" * usage.estimated + dollars(usage.cost_usd)
    return " ".join(filter(None, (tokens, cost))) + "+" * usage.partial


def usage_in_full(usage: UsageSummary) -> str:
    """Empty when nothing is known."""
    if not usage.is_known:
        return ""
    kinds = {"input": usage.input_tokens, "cached": usage.cached_tokens, "output": usage.output_tokens}
    known = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count is not None)
    tokens = "tokens unknown" if usage.tokens is None else f"{usage.tokens:,} tokens ({known})"
    cost = "cost unknown" if usage.cost_usd is None else dollars(usage.cost_usd)
    return (
        f"{tokens}, {'an estimated ' * usage.estimated}{cost}{', and more that is unknown' * usage.partial}"
    )


def budget_in_words(budget: Budget) -> str:
    caps = (dollars(budget.usd) if budget.usd else "", f"{budget.tokens:,} tokens" if budget.tokens else "")
    return " or ".join(filter(None, caps))


def usage_line(usage: UsageSummary, budget: Budget | None) -> str:
    """Empty with neither."""
    parts = {"Usage": usage_in_full(usage), "Budget": budget and budget_in_words(budget)}
    return " ".join(f"{name}: {text}." for name, text in parts.items() if text)


def usage_against(usage: UsageSummary, budget: Budget | None) -> str:
    """For a heading."""
    parts = {"used": usage_in_brief(usage), "budget": budget and budget_in_words(budget)}
    return ", ".join(f"{name} {text}" for name, text in parts.items() if text)


def _rounded(count: int) -> str:
    for size, letter in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{letter}" if count < size * 999.5 else f"{count // size}{letter}"
    return str(count)
