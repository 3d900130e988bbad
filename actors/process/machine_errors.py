"""Puts into words what this machine can refuse at any point, so that no caller need expect it."""

import errno
import os

from ..errors import SegueError
from . import open_files

_SHOWN_CHARS_MAX = 200


def explained(error: OSError | UnicodeEncodeError) -> SegueError:
    if isinstance(error, UnicodeEncodeError):
        return not_utf8(error.object[max(0, error.end - _SHOWN_CHARS_MAX) : error.end + _SHOWN_CHARS_MAX])
    if error.errno in open_files.ERRORS:
        return SegueError(open_files.PROBLEM, open_files.WAY_OUT)
    if error.errno == errno.ENOENT and _current_folder_is_gone():
        return SegueError("The current folder no longer exists.", "`cd` to your repository, and try again.")
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        problem = f"segue cannot write {error.filename or 'its output'}: {error.strerror}."
        return SegueError(problem, "Free some space, or send it elsewhere.")
    subject = f"cannot use {error.filename}" if error.filename else "cannot read or write"
    return SegueError(f"segue {subject}: {error.strerror or error}.", "Put that right, and try again.")


def not_utf8(text: str) -> SegueError:
    shown = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    fix = "segue stores only UTF-8. Write it in that, or use a file or folder with another name."
    return SegueError(f"This is not valid UTF-8: {shown}", fix)


def _current_folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False
