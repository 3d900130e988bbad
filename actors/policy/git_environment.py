"""The variables that turn git from the folder it runs in to another repository, or change what it sees there.

git sets them for its hooks and aliases, so segue inherits them when one of those starts it. With them, an
agent's commit would land on the user's branch.
"""

from collections.abc import Mapping

REPOSITORY_VARIABLES = (
    # `git rev-parse --local-env-vars`, without GIT_CONFIG_COUNT. git never sets that one: it holds the user's
    # own settings, such as safe.directory or a credential helper.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE"),
    "GIT_INTERNAL_SUPER_PREFIX",
    # Those that it sets besides, in a push or for its own options.
    *("GIT_NAMESPACE", "GIT_QUARANTINE_PATH", "GIT_ATTR_SOURCE", "GIT_DIFF_OPTS", "GIT_REFLOG_ACTION"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
)


def without_repository(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in REPOSITORY_VARIABLES}
