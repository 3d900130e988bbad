"""The standard tools that read, search and edit, each with its harmless options and what its operands are.

Left out are those that delete (`rm`), make links, run what they are given (`xargs`, `awk`, `find -exec`),
print the environment or reach the network.
"""

import re
from collections.abc import Callable, Sequence

from .options import as_text, listed, parse, read, require, written
from .places import Use
from .syntax import Word

Tool = Callable[[Sequence[Word]], list[Use]]
_HERE = [Word(".")]

_READERS = {
    "cat": "-AbeEnstTuv --number",
    "head": "-NUM -qv -n= -c= --lines= --bytes=",
    "tail": "-NUM -qv -n= -c= --lines= --bytes=",
    "wc": "-clmwL --lines --words --bytes --chars",
    "nl": "-b= -w= -v= -n= -s=*",
    "tac": "",
    "rev": "",
    "sort": "-bdfghMnrsuVz -k= -t=* --unique --reverse --numeric-sort",
    "cut": "-s -b= -c= -f= -d=* --complement",
    "paste": "-s -d=*",
    "column": "-t -s=*",
    "comm": "-123",
    "cmp": "-bls",
    "od": "-abcdx -A= -t= -N= -j=",
    "hexdump": "-Ccv -n= -s=",
    "file": "-bi --mime --mime-type",
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "cksum"), ""),
    "shasum": "-a=",
}
_LISTERS = {
    "ls": "-1AaCdFGghiklnopRrSstU --all --color=? --group-directories-first --sort= --time-style=",
    "tree": "-adfFhisC -L= -I=* -P=* --dirsfirst --gitignore --noreport --prune",
    "du": "-achkms -d= --max-depth= --exclude=*",
    "stat": "-c=* --format=*",
    "realpath": "",
    "readlink": "-f",
}
_GREP = (
    "-NUM -abcEFGHhIiLlnoPqRrsvwxZz -A= -B= -C= -m= -e=* -f=< --include= --exclude=* --exclude-dir=* "
    "--color=? --colour=? --regexp=* --recursive --line-number --ignore-case --invert-match --count --quiet "
    "--files-with-matches --files-without-match --word-regexp --only-matching --extended-regexp "
    "--fixed-strings --perl-regexp --no-filename --with-filename --max-count= --context=? --after-context= "
    "--before-context= --binary-files= --line-buffered"
)
_RIPGREP = (
    "-0abcFHIilNnoPpqSsUuvwx -A= -B= -C= -m= -M= -d= -t= -T= -g= -e=* -r=* -f=< --glob= --iglob= --type= "
    "--type-not= --files --hidden --no-ignore --color= --regexp=* --line-number --no-line-number "
    "--ignore-case --smart-case --case-sensitive --invert-match --count --count-matches --quiet "
    "--files-with-matches --files-without-match --word-regexp --only-matching --fixed-strings --pcre2 "
    "--multiline --no-heading --heading --no-filename --with-filename --max-count= --max-depth= "
    "--max-columns= --context= --after-context= --before-context= --json --vimgrep --column --sort= --stats "
    "--no-messages --type-list"
)
_FIND_WORDS = (
    *("(", ")", "!", "-not", "-o", "-or", "-a", "-and", "-prune", "-print", "-print0", "-empty", "-ls"),
    *("-quit", "-depth", "-executable"),
)
_FIND_TESTS = (
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-type", "-maxdepth"),
    *("-mindepth", "-size", "-mtime", "-mmin", "-perm", "-printf"),
)
# A delimiter inside brackets ends a pattern for some versions of sed and not for others.
_PATTERN = r"(?:[^{0}\\\n\[]|\\[^\n]|\[\^?(?:\[:\w+:\]|[^{0}\\\n\[\]]|\\\w)+\])*+"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\+\d+|\$|/{_PATTERN.format('/')}/)"
_REPLACE = "|".join(
    rf"s[{mark}]{_PATTERN.format(mark)}[{mark}](?:[^{mark}\\\n]|\\[^\n])*+[{mark}][gpIi\d]*"
    for mark in "/|#@,"
)
_SED_COMMAND = rf" *(?:{_ADDRESS}(?:,{_ADDRESS})? *!?)? *(?:[pdq=]|{_REPLACE}) *"
_SED_SCRIPT = re.compile(rf"{_SED_COMMAND}(?:;{_SED_COMMAND})*;?")
_AWK_TERM = r"(?:N[RF]|\$(?:\d+|NF)|\d+)"
_AWK_PROGRAM = re.compile(
    rf"(?:{_AWK_TERM}|[ <>=!&|])*+(?:\{{ *print(?:{_AWK_TERM}|[ ,]|\"[\w :-]*\")*+\}} *)?"
)


def _reader(known: str) -> Tool:
    def uses(words: Sequence[Word]) -> list[Use]:
        found = parse(words, known)
        return [*found.uses, *read(found.operands)]

    return uses


def _lister(known: str) -> Tool:
    def uses(words: Sequence[Word]) -> list[Use]:
        found = parse(words, known)
        return [*found.uses, *listed(found.operands or _HERE)]

    return uses


def _writer(known: str) -> Tool:
    def uses(words: Sequence[Word]) -> list[Use]:
        return written(parse(words, known).operands)

    return uses


def _text(known: str) -> Tool:
    def uses(words: Sequence[Word]) -> list[Use]:
        return listed([word for word in parse(words, known).operands if word.is_glob])

    return uses


def _echo(words: Sequence[Word]) -> list[Use]:
    return listed([word for word in words if word.is_glob])


def _printf(words: Sequence[Word]) -> list[Use]:
    """`-v` and `%n` set a variable, and in zsh `%d` computes its argument."""
    require(words and not words[0].is_glob and not re.search(r"^-(?!--)|%(?!-?\d*s)", words[0].text))
    return _echo(words)


def _grep(words: Sequence[Word]) -> list[Use]:
    found = parse(words, _GREP)
    has_pattern = found.has("-e -f --regexp")
    require(has_pattern or found.operands)
    files = found.operands[not has_pattern :] or (_HERE if found.has("-r -R --recursive") else [])
    searched = [use._replace(follows_links=found.has("-R")) for use in read(files)]
    return [*found.uses, *([] if has_pattern else as_text(found.operands[0])), *searched]


def _ripgrep(words: Sequence[Word]) -> list[Use]:
    found = parse(_without_exclusions(words), _RIPGREP)
    has_pattern = found.has("-e -f --regexp --files --type-list")
    require(has_pattern or found.operands)
    files = read(found.operands[not has_pattern :] or _HERE)
    return [*found.uses, *([] if has_pattern else as_text(found.operands[0])), *files]


def _without_exclusions(words: Sequence[Word]) -> list[Word]:
    """`-g '!.git'` names a secret only to leave it out."""
    return [
        Word("!") if word.text.startswith("!") and at and words[at - 1].text in ("-g", "--glob") else word
        for at, word in enumerate(words)
    ]


def _find(words: Sequence[Word]) -> list[Use]:
    first = next((at for at, word in enumerate(words) if word.text[:1] in "-(!"), len(words))
    uses, rest = listed(words[:first] or _HERE), iter(words[first:])
    for word in rest:
        if word.text in _FIND_TESTS:
            uses += _echo([next(rest, Word(""))])
        elif word.text == "-newer":
            uses += listed([next(rest, Word("."))])
        else:
            require(word.text in _FIND_WORDS, f"`{word.text}` is not an everyday option")
    return uses


def _sed(words: Sequence[Word]) -> list[Use]:
    if [word.text for word in words[:2]] == ["-i", ""]:  # As on macOS.
        words = [words[0], *words[2:]]
    found = parse(words, "-nEr -e=* -i=? --quiet --regexp-extended --in-place")
    scripts, files = found.options.get("-e"), found.operands
    if scripts is None:
        require(files and not files[0].is_glob)
        scripts, files = [files[0].text], files[1:]
    require(all(map(_SED_SCRIPT.fullmatch, scripts)), "that sed script may do more than print and replace")
    require(set(found.options.get("-i", ())) <= {".bak", ".orig"} and not found.uses)
    return written(files) if found.has("-i --in-place") else read(files)


def _awk(words: Sequence[Word]) -> list[Use]:
    """Only to pick lines by number, and fields."""
    found = parse(words, "-F=*")
    require(found.operands and not found.uses and _AWK_PROGRAM.fullmatch(found.operands[0].text))
    return read(found.operands[1:])


def _jq(words: Sequence[Word]) -> list[Use]:
    found = parse(words, "-CceMrSs --raw-output --compact-output --sort-keys")
    require(found.operands and not re.search(r"(?i)(?<![.\w])(env|import|include)\b", found.operands[0].text))
    return [*as_text(found.operands[0]), *read(found.operands[1:])]


def _diff(words: Sequence[Word]) -> list[Use]:
    found = parse(words, "-abBciNpqrsuwy -U= --brief --unified=? --color=? --recursive")
    return [*found.uses, *(use._replace(follows_links=True) for use in read(found.operands))]


def _one_input(known: str) -> Tool:
    """A second operand is the file to write."""

    def uses(words: Sequence[Word]) -> list[Use]:
        found = parse(words, known)
        require(len(found.operands) < 2 and not any(word.is_glob for word in words))
        return read(found.operands)

    return uses


def moved(operands: Sequence[Word], *, keeps_sources: bool = False) -> list[Use]:
    """The last may be a folder, in which each of the others gets its own name."""
    require(len(operands) > 1 and not any(word.is_glob for word in operands))
    *sources, target = operands
    names = [word.text.rstrip("/").rpartition("/")[2] for word in sources]
    require(not {"", ".", ".."} & set(names))
    targets = [target, *(Word(f"{target.text}/{name}") for name in names)]
    return [*(read if keeps_sources else written)(sources), *written(targets)]


def _chmod(words: Sequence[Word]) -> list[Use]:
    require(words and words[0].text in ("+x", "u+x", "a+x", "755", "644"))
    return written(parse(words[1:], "").operands)


def _test(words: Sequence[Word]) -> list[Use]:
    words = words[1:] if words and words[0].text == "!" else words
    require(len(words) == 2 and re.fullmatch("-[defrsxL]", words[0].text) and not words[1].is_glob)
    return listed(words[1:])


def _bracket(words: Sequence[Word]) -> list[Use]:
    require(words and words[-1].text == "]")
    return _test(words[:-1])


def _only(pattern: str) -> Tool:
    def uses(words: Sequence[Word]) -> list[Use]:
        require(re.fullmatch(pattern, " ".join(word.text for word in words)))
        return []

    return uses


TOOLS: dict[str, Tool] = {
    **{name: _reader(known) for name, known in _READERS.items()},
    **{name: _lister(known) for name, known in _LISTERS.items()},
    **dict.fromkeys(("grep", "egrep", "fgrep"), _grep),
    "rg": _ripgrep,
    "find": _find,
    "sed": _sed,
    "awk": _awk,
    "jq": _jq,
    "diff": _diff,
    "uniq": _one_input("-cdiu"),
    "xxd": _one_input("-p -l= -s="),
    "test": _test,
    "[": _bracket,
    "echo": _echo,
    "printf": _printf,
    "tr": _text("-cds"),
    "basename": _text(""),
    "dirname": _text(""),
    "pwd": _only("(-[LP])?"),
    **dict.fromkeys(("true", "false", "whoami", "nproc"), _only("")),
    "uname": _only("(-[amrs]+)?"),
    "date": _only(r"(-u ?)?(\+[\w%:/-]+)?"),
    "sleep": _only(r"\d{1,2}(\.\d+)?"),
    "which": _only(r"(-a )?\w[\w.+-]*( \w[\w.+-]*)*"),
    "command": _only(r"-v( \w[\w.+-]*)+"),
    "set": _only(r"(-[eux]+ ?)?(-[eux]*o pipefail)?(?<=\w)"),
    "mkdir": _writer("-pv --parents"),
    "rmdir": _writer(""),
    "touch": _writer(""),
    "chmod": _chmod,
    "mv": lambda words: moved(parse(words, "-nv").operands),
    "cp": lambda words: moved(parse(words, "-npv").operands, keeps_sources=True),
}
