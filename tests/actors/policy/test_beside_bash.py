"""Real bash runs exactly the commands, with exactly the words, that segue judged in an approved line."""

import os
import shutil
import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from segue.actors.plan.model import Permissions
from segue.actors.policy.permissions import Scope, judge
from segue.actors.policy.permissions.syntax import plain_commands

BASH = shutil.which("bash")
pytestmark = pytest.mark.skipif(BASH is None, reason="needs bash")
RULES = Permissions(("probe *",), everyday=True)
# No program can be found, so each is only recorded. `||` runs both sides, since all run again and fail.
RECORDER = """
record() {
  printf -v words '%s\\037' "$@"
  printf '%s\\036' "${words//$'\\n'/$'\\035'}" >&9  # In one write, so that those of a pipe do not mix.
  return "$status"
}
command_not_found_handle() { record "$@"; }
for name in git probe ls grep rm; do eval "$name() { record $name \\"\\$@\\"; }"; done
cat() { while IFS= read -r row; do printf '%s\\n' "$row"; done; }
exec 9>>"$1"; PATH=/nowhere
for status in 0 1; do eval "$2"; done
"""

SIGNS = [
    *"'\"\\#$`()<>&|;{}=! \n\t",
    "$(",
    "EOF",
    "\nEOF\n",
    "rm x",
    "a",
    "2",
    "\\\n",
    "&&",
    ">&",
    "/dev/null",
]
noise = st.lists(st.sampled_from(SIGNS), max_size=4).map("".join)
words = st.one_of(
    st.sampled_from(["a", "-q", "2>&1", ">/dev/null", "2> /dev/null", "&>/dev/null", ">&2", "a#b", "\\;"]),
    noise.map(lambda text: "'" + text.replace("'", "") + "'"),
    noise.map(lambda text: '"' + "".join("\\" * (sign in '"\\$`') + sign for sign in text) + '"'),
    noise.map('"{}"'.format),
)
commands = st.one_of(
    st.tuples(
        st.sampled_from(["probe", "probe ", "ls ", "grep "]), st.lists(words, max_size=3).map(" ".join)
    ),
    st.tuples(st.just("git commit -m "), words),
    st.tuples(st.just("git commit -m \"$(cat <<'EOF'\n"), noise, st.just('\nEOF\n)"')),
    st.tuples(st.just("git commit -F - <<'EOF'\n"), noise, st.just("\nEOF\nls")),
).map("".join)


@st.composite
def lines(draw):
    """Well-formed, or with noise put in anywhere."""
    line = draw(commands)
    for command in draw(st.lists(commands, max_size=2)):
        line += draw(st.sampled_from([" && ", "||", "; ", " | ", "\n", " &&\n"])) + command
    at = draw(st.integers(0, len(line)))
    return line[:at] + draw(st.just("") | noise) + line[at:]


@settings(deadline=None, derandomize=True, max_examples=100 * int(os.environ.get("SEGUE_SOAK", "1")))
@given(lines())
def test_an_approved_line_runs_what_was_judged(tmp_path_factory, line):
    assume(judge(line, True, RULES, Scope("/ws")).verdict == "allow")
    folder = tmp_path_factory.getbasetemp() / "bash"
    log = folder.with_suffix(".log")
    folder.mkdir(exist_ok=True)
    log.write_text("")

    done = subprocess.run(
        [BASH, "-c", RECORDER, "bash", log, line],
        cwd=folder,
        env={},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )

    records = log.read_text().replace("\035", "\n").split("\036")[:-1]
    ran = {tuple(record.split("\037")[:-1]) for record in records}
    judged = [tuple(command.texts) for command in plain_commands(line)]
    assert judged[0] in ran
    assert ran == set(judged) or (ran < set(judged) and "&&" in line and "||" in line)
    assert (os.listdir(folder), done.stderr) == ([], b"")
