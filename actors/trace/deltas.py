"""Stores a screen as its differences from the read before, row by row, since most of it only scrolls."""

Piece = str | tuple[int, int]

_COPY_CHARS_MIN = 12


def difference(old: str, new: str) -> tuple[Piece, ...]:
    if old == new:
        return ((0, len(old)),) if old else ()
    starts: dict[str, int] = {}
    at = 0
    for row in _rows(old):
        starts.setdefault(row, at)
        at += len(row)
    pieces: list[Piece] = []
    fresh: list[str] = []
    start = end = 0
    for row in _rows(new):
        if end > start and old.startswith(row, end):
            end += len(row)
            continue
        if end > start:
            pieces.append((start, end - start))
            start = end = 0
        if len(row) >= _COPY_CHARS_MIN and row in starts:
            pieces += ["".join(fresh)] if fresh else []
            fresh, start, end = [], starts[row], starts[row] + len(row)
        else:
            fresh.append(row)
    return (*pieces, (start, end - start)) if end > start else (*pieces, "".join(fresh))


def _rows(text: str) -> list[str]:
    """A screen inside JSON has its newlines escaped, and its first row follows the JSON's beginning."""
    separator = "\\n" if text.count("\\n") > text.count("\n") else "\n"
    start = text.rfind('"', 0, max(text.find(separator), 0)) + 1
    *rows, last = text[start:].split(separator)
    return list(filter(None, (text[:start], *[row + separator for row in rows], last)))


def restore(old: str, pieces: tuple[Piece, ...]) -> str:
    return "".join(
        [piece if isinstance(piece, str) else old[piece[0] : piece[0] + piece[1]] for piece in pieces]
    )
