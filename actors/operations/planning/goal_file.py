"""A goal that is a file, such as a checklist. Its text is passed on, since it may not be committed."""

import os
import re

from ...errors import SegueError
from ...plan.document import decode
from ...plan.problems import Problems, printable

_BYTES_MAX = 2**20
_FILE_NAME = re.compile(r"(?i)[^\s:]+\.(?:md|markdown|txt|org|csv|jsonl?|ya?ml|toml)")
_GOAL = """\
Turn the list below into a plan. Cover every entry that is still open, leave out those that are marked as \
done, and keep the order and dependencies that it states. It is the file {name} as it is now. Workspaces may \
not have that file, so put all that a task needs of it into the task's objective, and have no task edit it.

{text}"""


def goal_from(argument: str) -> str:
    path, shown = os.path.expanduser(argument), printable(argument)
    if not os.path.exists(path) or os.path.isdir(path):
        if _FILE_NAME.fullmatch(argument):
            raise SegueError(
                f"There is no file {shown}.", "Check the path, or say in words what you want done."
            )
        return argument
    try:
        with open(path, "rb") as file:
            data = file.read(_BYTES_MAX + 1)
    except OSError as error:
        raise SegueError(f"Cannot read {shown}: {error.strerror}.", "Check the file's permissions.") from None
    if len(data) > _BYTES_MAX:
        problem = f"{shown} is larger than the limit of {_BYTES_MAX // 2**20} MiB."
        raise SegueError(problem, "Copy the entries that you want done into a file of their own.")
    text = decode(data, Problems(shown)).strip()
    if not text or "\0" in text:
        raise SegueError(f"{shown} holds no text.", "Name a file that lists the work, or say it in words.")
    return _GOAL.format(name=shown, text=text)
