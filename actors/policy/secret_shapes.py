"""What secrets look like, and what they are called. Shapes are chosen to spare commit ids, UUIDs and code."""

import re

MASK = "[masked]"

TOKEN_STARTS = (
    *("sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xox", "xapp-"),
    *("AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "eyJ"),
    *("whsec_", "SG.", "gsk_", "xai-", "dop_"),
)
# A dash joins a word to the one before it, unless it is the dash of a removed line in a diff.
WORD_START = r"(?<!\w)(?<![\w-]-)"
TOKEN = re.compile(
    rf"(?:{WORD_START}|(?<=\\n)|(?<=\\n-)|(?<=\dm)|(?<=\dm-)|(?m:(?<=^--)))(?:"
    r"sk-(?:ant|proj|svcacct|or)-[\w-]{8,}|sk-(?=[\w-]{0,80}?[A-Za-z0-9]{16})[\w-]{20,}"
    r"|[sr]k_(?:live|test)_[\w-]{8,}|gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}"
    r"|(?:xox[a-z]|xapp)-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w.-]{20,}"
    r"|(?:npm_|hf_|whsec_|gsk_|xai-|dop_v1_)[A-Za-z0-9]{24,}|pypi-Ag[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}+\.eyJ[\w-]{4,}+(?:\.[\w-]*)?)",
    re.ASCII,
)
# A password runs to the last `@` before the path. One with a slash is told from a port by its beginning.
URL_PASSWORD = re.compile(
    r"(://[^\s:/\"']{0,100}:)(?![$<{]|\d+[/?#,])([^\s/\"\\]{1,300}(?=@)|(?<!@)[^\s@\"\\\]]{1,300}(?=@))"
)
WEBHOOK = r"hooks\.slack\.com/services/|discord\.com/api/webhooks/"
KEY_BEGINS = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----")
KEY_ENDS = re.compile(r"-----END [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----")
SECRET_NAME = re.compile(
    r"(?:^|[_.-])(?:token|secret|pass(?:word|wd|phrase)|credentials?)$|_(?:pass|pwd)$"
    r"|(?:api|access|secret|private|signing|encryption|master|license|auth)[_-]?key(?:_base)?$"
    r"|(?:access|auth|refresh|api|session|client|bearer)(?:token|secret)$|password$",
    re.IGNORECASE,
)


def is_secret_name(name: str) -> bool:
    return bool(SECRET_NAME.search(name[-80:])) or (name.isupper() and name.endswith("_KEY"))
