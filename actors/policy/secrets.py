"""Masks secrets in observed output, before an actor or the trace sees it.

Text arrives as screens, as check output and as JSON that holds either. JSON is taken apart, its
strings masked as text, and put back in place, so that it stays valid and keeps its layout. A
masked screen keeps its line breaks. Shapes are chosen to spare commit ids, UUIDs and code.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby

MASK = "[masked]"

_KNOWN_CHARS_MIN = 8
_WRAP_COLS_MIN = 40
_JSON_DEPTH_MAX = 4
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LAYOUT = str.maketrans("", "", " \t\r\n│┃")
_BREAK = r"[ │┃]{0,200}+(?:\r?\n|\\n)[ │┃]{0,12}+"

_TOKEN_STARTS = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "xapp-"),
    *("AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "eyJ"),
    *("whsec_", "SG.", "gsk_", "xai-", "dop_"),
)
_TOKEN = re.compile(
    r"(?:(?<![\w-])|(?<=\\n)|(?<=\dm))(?:"
    r"sk-(?:ant|proj|svcacct|or)-[\w-]{8,}|sk-(?=[\w-]{0,80}?[A-Za-z0-9]{16})[\w-]{20,}"
    r"|[sr]k_(?:live|test)_[\w-]{8,}|gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|(?:xox[a-z]|xapp)-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,}"
    r"|(?:npm_|hf_|whsec_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{24,}|pypi-Ag[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+(?:\.[\w-]*)?)",
    re.ASCII,
)
_TOKEN_START = re.compile(
    r"(?<![\w-])(?:" + "|".join(map(re.escape, _TOKEN_STARTS)) + r")[\w.-]*+$", re.ASCII
)
_TOKEN_REST = re.compile(r"([ │┃]{0,12})([\w.-]++)(?!:)", re.ASCII)
_KEY_BLOCK = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)"
    r"((?:[\s│┃]++|\\[nr]|(?:Proc-Type|DEK-Info): \S++|[A-Za-z0-9+/=]{16,}+"
    r"|[A-Za-z0-9+/=]++(?=(?:[\s│┃]|\\[nr]){0,200}+-----END))++)"
)
_KEY_ROW = re.compile(r"(?<!\\)[A-Za-z0-9+/=]++|(?<=\\[nr])[A-Za-z0-9+/=]++")
_HEADER = re.compile(
    r"(\b[Bb]earer +(?=[\w.~+/-]{0,200}?\d|[\w.~+/-]{24})"
    r"|\b(?i:authorization)[\"']?: [\"']?(?i:basic|token|bearer) )"
    r"[\w.~+/=-]{8,}",
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"']{0,100}:)(?![$<{])[^\s/@\"\\]{1,300}(?=@)")
_IN_CONTEXT = re.compile(
    r"(--(?:[a-z]+-){0,2}(?:password|token|secret|api-key) (?=[\w.~+/=-]{0,200}?\d)"
    r"|hooks\.slack\.com/services/|discord\.com/api/webhooks/|\b(?i:cookie): [\w.-]{1,80}=)"
    r"[\w.~+/=%-]{8,}",
    re.ASCII,
)
_CONTEXT_HINTS = ("--", "hooks", "ookie:")
_HINTS = ("key", "token", "secret", "passw", "credential", "_pass", "_pwd")
_SECRET_NAME = re.compile(
    r"(?:^|[_.-])(?:token|secret|pass(?:word|wd|phrase)|credentials?)$|_(?:pass|pwd)$"
    r"|(?:api|access|secret|private|signing|encryption|master|license|auth)[_-]?key(?:_base)?$"
    r"|(?:access|auth|refresh|api|session|client|bearer)(?:token|secret)$|password$",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(
    r"(?<![\w.-])([\w.-]{3,80}+)([\"']?(?:=| = |: ))"
    r"(?:(\\?[\"'])([^\"'\n\\]{1,4000}+)(?=\\?[\"'])|([^\s\"'\\&;,()\[\]{}<>`]++)(?![(\[]))",
    re.ASCII,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*")
_TYPE_NAME = re.compile(r"[A-Za-z]{1,8}\d{1,3}")
_NOT_A_VALUE = re.compile(r"[$<{%*=]|(?:true|false|none|null|nil|yes|no|\d{1,5}|\.\.\.)$", re.IGNORECASE)
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_JSON_STRING = re.compile(rf"({_STRING})(\s*+:)?")
_ENV_OBJECT = re.compile(rf'"env"\s*+:\s*+\{{(?:\s*+{_STRING}\s*+:\s*+{_STRING}\s*+,?)++')
_PAIR = re.compile(rf"({_STRING}\s*+:\s*+){_STRING}")


def secret_values(environ: Mapping[str, str]) -> tuple[str, ...]:
    """The values in an environment that look like secrets, longest first."""
    values = {
        value
        for name, value in environ.items()
        if len(value) >= _KNOWN_CHARS_MIN
        and (_is_secret_name(name) or _TOKEN.fullmatch(value))
        and not value.startswith(("/", "~/"))
    }
    return tuple(sorted(values, key=lambda value: (-len(value), value)))


def mask(text: str, known: tuple[str, ...] = ()) -> str:
    """`text` with every secret replaced by `MASK`. `known` are exact values to mask as well."""
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    return _mask(text, known, 0)


def _mask(text: str, known: tuple[str, ...], depth: int) -> str:
    if '"env"' in text:
        text = _ENV_OBJECT.sub(lambda env: _PAIR.sub(rf'\1"{MASK}"', env[0]), text)
    if not known and "\\u" not in text and not _suspect(text):
        return text if '\\"env\\"' not in text or depth else _mask_json(text, known, depth)
    if depth < _JSON_DEPTH_MAX and text.lstrip()[:1] in ("{", "[", '"') and _is_json(text):
        return _mask_json(text, known, depth)
    if depth < _JSON_DEPTH_MAX and ("\n{" in text or "}\n" in text):
        # JSON Lines, perhaps with the first one cut.
        lines = text.split("\n")
        whole = [line.startswith("{") and _is_json(line) for line in lines]
        if any(whole):
            runs = groupby(zip(whole, lines, strict=True), key=lambda pair: pair[0])
            texts = [(is_json, "\n".join(line for _, line in run)) for is_json, run in runs]
            return "\n".join(_mask_json(t, known, depth) if j else _mask_text(t, known) for j, t in texts)
    return _mask_text(text, known)


def _suspect(text: str) -> bool:
    lower = text.lower()
    return (
        any(hint in lower for hint in (*_HINTS, "bearer", "authorization", "hooks", "cookie:"))
        or any(start in text for start in _TOKEN_STARTS)
        or ("://" in text and "@" in text)
    )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _mask_json(text: str, known: tuple[str, ...], depth: int) -> str:
    name, name_end = "", 0

    def masked(part: re.Match[str]) -> str:
        nonlocal name, name_end
        try:
            value: str = json.loads(part[1])
        except ValueError:
            return part[0]
        named = name if not text[name_end : min(part.start(), name_end + 20)].strip() else ""
        name, name_end = value if part[2] else "", part.end()
        if not part[2] and value and _is_secret_name(named):
            return f'"{MASK}"'
        clean = _mask(_SURROGATE.sub("\ufffd", value), known, depth + 1)
        return (
            part[0] if clean == value else json.dumps(clean, ensure_ascii=part[1].isascii()) + (part[2] or "")
        )

    return _JSON_STRING.sub(masked, text)


def _mask_text(text: str, known: tuple[str, ...]) -> str:
    if known:
        squeezed = text.replace("\\n", "").translate(_LAYOUT) if "\n" in text or "\\n" in text else text
        for value in known:
            bare = value.translate(_LAYOUT)
            if bare and value not in MASK and (value in text or bare in squeezed):
                text = _known(value).sub(_keeping_rows, text)
    if "PRIVATE KEY" in text:
        text = _KEY_BLOCK.sub(lambda block: block[1] + _KEY_ROW.sub(MASK, block[2]), text)
    if any(start in text for start in _TOKEN_STARTS):
        text = _TOKEN.sub(MASK, _mask_wrapped_tokens(text))
    lower = text.lower()
    if "bearer" in lower or "authorization" in lower:
        text = _HEADER.sub(rf"\1{MASK}", text)
    if any(hint in text for hint in _CONTEXT_HINTS):
        text = _IN_CONTEXT.sub(rf"\1{MASK}", text)
    if "://" in text and "@" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    if any(hint in lower for hint in _HINTS):
        text = _ASSIGNMENT.sub(_masked_assignment, text)
    return text


@lru_cache(maxsize=256)
def _known(value: str) -> re.Pattern[str]:
    """Matches the value with a row's end between any two of its characters."""
    chars = (r"\s?" if char.isspace() else re.escape(char) for char in value.strip())
    return re.compile(f"(?:{_BREAK})?".join(chars))


def _keeping_rows(secret: re.Match[str]) -> str:
    return MASK + "".join(gap + MASK for gap in re.findall(_BREAK, secret[0]))


def _mask_wrapped_tokens(text: str) -> str:
    """A token that runs to the end of one of the widest rows goes on in the next."""
    rows = text.split("\n")
    full = max(max(map(len, rows)) - 4, _WRAP_COLS_MIN)
    for at in range(len(rows) - 1):
        if len(rows[at]) < full or not (start := _TOKEN_START.search(rows[at])):
            continue
        token, rests, cols = start[0], list[re.Match[str]](), len(rows[at])
        for row in rows[at + 1 : at + 40]:
            if not (rest := _TOKEN_REST.match(row)) or rest[2].startswith("SUPERSET_WORKER"):
                break
            token += rest[2]
            rests.append(rest)
            if rest.end() < cols:
                break
        if rests and _TOKEN.match(token) and (cols >= _WRAP_COLS_MIN + 10 or not _TOKEN.match(start[0])):
            rows[at] = rows[at][: start.start()] + MASK
            for below, rest in enumerate(rests, at + 1):
                rows[below] = rest[1] + MASK + rows[below][rest.end() :]
    return "\n".join(rows)


def _is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-80:])) or (name.isupper() and name.endswith("_KEY"))


def _masked_assignment(match: re.Match[str]) -> str:
    name, sign, quote, value = match[1], match[2], match[3] or "", match[4] or match[5]
    if not _is_secret_name(name) or _NOT_A_VALUE.match(value):
        # The value may hold an assignment of its own, as in `url=https://host/?token=…`.
        inner = _ASSIGNMENT.sub(_masked_assignment, value) if 0 < value.count("=") < 20 else value
        return name + sign + quote + inner
    as_in_a_shell = sign == "=" and (name.isupper() or name.startswith("--"))
    random = len(value) >= 6 and any(map(str.isdigit, value)) and " " not in value
    is_code = not quote and (sign == " = " or "." in value) and _CODE.fullmatch(value) and len(value) < 20
    if "pass" not in name.lower() and not quote:
        is_code = is_code or _TYPE_NAME.fullmatch(value)  # As in `token: uint256`.
    if not _SECRET_NAME.search(name[-80:]) and len(value) < _KNOWN_CHARS_MIN:
        return match[0]  # As in `PRIMARY_KEY=id`.
    worded = bool(quote) and "pass" in name.lower() and len(value) >= 6
    return name + sign + quote + MASK if as_in_a_shell or worded or (random and not is_code) else match[0]
