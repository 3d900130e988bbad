"""Signs that what looks like a mess is meant: the plan's `allow`, a file's place, the objective's words."""

import re

from ...plan.model import MessKind
from ...plan.patterns import matches
from ...protocol.repository import MessRules
from ..judges import Brief, is_test

_FIXTURE = re.compile(
    r"(?:^|/)_*(?:fixtures?|test[_-]?data|snapshots?|goldens?|corpus|samples?)_*/"
    r"|\.(?:patch|diff|snap|golden|expected)$",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(
    r"(?:^|/)(?:docs?|examples?)/|(?:^|/)README[^/]*$|\.(?:mdx?|markdown|rst|adoc)$"
    r"|\.(?:example|sample|template)(?:\.\w+)?$",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(?:\b(?:not|never|without|avoid|no)|n['’]t)\b(?:[^.,;:\n]|\.(?=\w))*", re.IGNORECASE)


def is_allowed(rules: MessRules, kind: MessKind, path: str) -> bool:
    return any(each.kind == kind and matches(path, each.paths) for each in rules.allow)


def is_fixture(path: str) -> bool:
    return bool(_FIXTURE.search(path))


def holds_examples(path: str) -> bool:
    return is_fixture(path) or bool(_DOCUMENT.search(path)) or is_test(path, Brief((), (), ""))


def asks_for(objective: str, words: str) -> bool:
    """Whether the pattern `words` begins a word, other than in a clause such as "do not reformat"."""
    return bool(re.search(rf"(?<!\w)(?:{words})", _NEGATED.sub("", objective), re.IGNORECASE))
