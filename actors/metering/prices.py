"""List prices, from the data that ships inside genai-prices. Nothing here asks it to fetch newer ones."""

from functools import cache

from ..agents.records import Reply


def list_price(reply: Reply) -> float | None:
    """In dollars. One reply at a time, since a long prompt can cost more for each token."""
    if not reply.model or reply.input_tokens is None or reply.output_tokens is None:
        return None
    import genai_prices  # It takes a third of a second.

    cached = reply.cached_tokens or 0
    for_an_hour = {"cache_write_1h_tokens": reply.hour_cache_writes} if reply.hour_cache_writes else {}
    try:
        usage = genai_prices.Usage(
            input_tokens=reply.input_tokens + cached,
            output_tokens=reply.output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=reply.cache_writes,
            **for_an_hour,
        )
        return float(genai_prices.calc_price(usage, reply.model).total_price)
    except (LookupError, ValueError):
        return None


@cache
def is_listed(model: str) -> bool:
    return list_price(Reply(model, 1, 1, 0)) is not None
