"""How large a plan may be. All are far above real use; they make a wrong file fail fast."""

FILE_BYTES_MAX = 16 * 2**20
RESOLVED_CHARACTERS_MAX = 64 * 2**20
"""Of all tasks' text, once defaults and `for_each` have multiplied it."""
DEPTH_MAX = 32
VALUES_MAX = 1_000_000
"""In a YAML file, with every alias counted at its full size."""
TASKS_MAX = 20_000
DEPENDENCIES_MAX = 1_000_000
ID_CHARACTERS_MAX = 200
PATTERN_CHARACTERS_MAX = 4096
DURATION_MS_MAX = 30 * 24 * 3_600_000
PROBLEMS_MAX = 100
TOKENS_MAX = 10**15
DOLLARS_MAX = 10**9
ITEMS_MAX = 500
"""In the list of one task. Each starts an agent."""
ITEM_CHARACTERS_MAX = 500
ITEMS_FILE_BYTES_MAX = 256 * 1024
