"""The JSON Schema of a plan as it is written, for editors."""

import copy
from typing import Any

from .keys import NOT_FOR_SEGUE, PLAN


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "segue plan",
        "description": "Coding tasks for parallel terminal agents, with their dependencies and checks.",
        **copy.deepcopy(PLAN.schema),
        "patternProperties": {NOT_FOR_SEGUE: {}},
    }
