"""The token counts that the mock model reports. Each reply has its own, and they are logged under HOME."""

import itertools
import json
from pathlib import Path

LOG = "mock-usage.jsonl"
_replies = itertools.count(1)


def _next_counts(model, is_side_request):
    """Fresh input, input from the cache, and output."""
    number = next(_replies) % 100
    counts = {"input_tokens": 1000 + number, "cached_tokens": 300 + number, "output_tokens": 50 + number}
    with (Path.home() / LOG).open("a") as log:
        log.write(json.dumps({**counts, "model": model, "side": is_side_request}) + "\n")
    return counts.values()


def anthropic_usage(model, is_side_request):
    fresh, cached, output = _next_counts(model, is_side_request)
    return {
        "input_tokens": fresh - 200,
        "cache_creation_input_tokens": 200,
        "cache_read_input_tokens": cached,
        "output_tokens": output,
    }


def openai_usage(model, is_side_request):
    fresh, cached, output = _next_counts(model, is_side_request)
    return {
        "input_tokens": fresh + cached,
        "input_tokens_details": {"cached_tokens": cached},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 20},
        "total_tokens": fresh + cached + output,
    }


def gemini_usage(model, is_side_request):
    fresh, cached, output = _next_counts(model, is_side_request)
    return {
        "promptTokenCount": fresh + cached,
        "cachedContentTokenCount": cached,
        "candidatesTokenCount": output - 20,
        "thoughtsTokenCount": 20,
        "totalTokenCount": fresh + cached + output,
    }


def sent(home):
    return [json.loads(line) for line in (home / LOG).read_text().splitlines()]
