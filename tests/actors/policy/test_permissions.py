import pytest

from segue.actors.plan.model import Permissions
from segue.actors.policy.permissions import Scope, judge

RULES = Permissions(
    allow=("pytest *", "git commit *", "git add *", "ls", "echo *", "edit src/*"),
    deny=("git push *", "git commit --amend *", "rm -rf *", "edit .env"),
)


@pytest.mark.parametrize(
    "request_",
    [
        "pytest",
        "pytest  -q\ttests",
        "git add . && git commit -m 'x' || ls; pytest | ls",
        "git add . &&\npytest\n",
        "git commit -m 'git push; rm -rf / $(id) > x'",
        'git commit -m "one\n\ntwo \\"quoted\\""',
        "pytest -q 2>&1",
        "pytest >/dev/null 2>&1 </dev/null",
        "cd src && pytest",
        "git commit -m \"$(cat <<'EOF'\nDon't $(expand) `this`\nEOF\n)\"",
        "edit src/a\nedit src/b",
        "edit src/a/b.py",
        "edit ./src/a.py",
    ],
)
def test_allowed(request_):
    assert judge(request_, True, RULES).verdict == "allow"
    assert judge(request_, False, RULES).verdict == "ask"


@pytest.mark.parametrize(
    "request_",
    [
        *("git push", "git commit --amend -m x", "pytest && git push", "pytest\ngit  push origin"),
        *("pytest & git push", "echo $(git push)", "echo `git push`", "(git push)", "git push > log"),
        *(
            "sudo -u me git push",
            "A=b git push",
            "env -i A=b git push",
            "timeout 5 git push",
            "uv run git push",
        ),
        *("bash -c 'ls; git push'", "ssh box 'git push'", "ls | xargs rm -rf", "if true; then git push; fi"),
        *("npm exec -- git push", "git submodule foreach git push", "git -c alias.p=push p"),
        *("git rebase --exec 'git push' main", "git difftool -x 'rm -rf' HEAD", "mise x node -- git push"),
        *(
            f"find . {'-not -path a ' * 9} -exec git push \\;",
            "my-wrapper --now git push",
            "edit a\nedit .env",
        ),
        *("/usr/bin/git push", "git -C x push", "g''it \"push\"", "git \\\npush", "edit src/../.env"),
    ],
)
def test_deny_wins_wherever_the_command_stands(request_):
    for whole in (True, False):
        assert judge(request_, whole, Permissions(("*",), RULES.deny)).verdict == "deny"


@pytest.mark.parametrize(
    "request_",
    [
        *("pytest $(id)", "pytest `id`", 'pytest "$(id)"', "pytest $X", "pytest <(id)", "pytest {a,b}"),
        *(
            "pytest > x",
            "pytest >> x",
            "pytest < x",
            "pytest 2>&1 >x",
            "pytest >/dev/null/x",
            "pytest <<E\nx\nE",
            "pytest &",
            "pytest |& ls",
        ),
        *("pytest 'open", "pytest \\", "pytest &&", "pytest |\n", "&& pytest", "pytest # x\nls"),
        *("pytest [masked]", "pytest \x1b[2K", "pytest\rls", "pytest \u202e", "pytest " + "x" * 20_000),
        *("edit src/link/../a", None, " "),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_rules_cannot_see_through_goes_to_a_person(request_):
    for otherwise in ("ask", "deny"):
        assert judge(request_, True, Permissions(("*",), (), otherwise)).verdict == "ask"


@pytest.mark.parametrize(
    "request_",
    [
        *("pytestx", "ls -l", "pytest && make", "pytest\nmake", "pytest | sh", "'pytest x'", "./pytest"),
        *("sudo pytest", "A=b pytest", "sh -c pytest", "ls; edit src/a"),
        *("cd .. && pytest", "cd /etc && pytest", "cd && pytest", "cd src; cd ..; pytest", "cd - && pytest"),
        *("edit src/a\nedit docs/a", "edit src/.claude/settings.json", "read /etc/hosts", "mcp docs find"),
        *("edit docs/a", "edit /src/a", "edit src/.git/hooks/pre-commit"),
    ],
)
def test_the_rest_is_up_to_otherwise(request_):
    assert judge(request_, True, RULES).verdict == "ask"
    assert judge(request_, True, Permissions(RULES.allow, RULES.deny, "deny")).verdict == "deny"


def test_a_wildcard_does_not_allow_edits_outside_the_workspace():
    rules = Permissions(("edit *", "edit /tmp/*"))
    paths = ("a", "/tmp/a", "/etc/a", "~/a", "../a", ".git/config")
    assert [path for path in paths if judge(f"edit {path}", True, rules).verdict == "allow"] == [
        "a",
        "/tmp/a",
    ]


def test_a_ruling_names_its_reason():
    assert "`git push *`" in judge("git push", True, RULES).why
    assert "`make all`" in judge("ls && make all", True, RULES).why


def verdict(request, *allow, deny=(), **scope):
    job = Scope("/ws", own_folder=".segue/t", attachments=("/home/me/spec.pdf",))._replace(**scope)
    return judge(request, True, Permissions(allow, deny), job).verdict


@pytest.mark.parametrize(
    "path",
    [".claude/settings.json", ".mcp.json", ".codex/config.toml", "a/.gemini/x", "opencode.json", ".GIT/x"],
)
def test_an_agents_settings_need_a_rule_that_names_them(path):
    assert verdict(f"edit {path}", "edit *") == verdict(f"edit /ws/{path}", "*") == "ask"
    assert verdict(f"edit {path}", f"edit {path}") == "allow"


def test_a_path_counts_from_where_the_agent_stands():
    assert verdict("edit settings.json", "edit *", folder="/ws/.claude") == "ask"
    assert verdict("edit passwd", "edit *", folder="/etc") == "ask"
    assert verdict("edit a", "edit src/*", folder="/ws/src") == "allow"


def test_an_agent_may_know_its_workspace_by_the_real_path():
    workspace = "/home/me/runs/r1/workspaces/t"
    assert verdict("edit a", "edit *", workspace=workspace, folder="/mnt/runs/r1/workspaces/t/src") == "allow"
    assert verdict("edit a", "edit *", workspace=workspace, folder="/mnt/runs/r2/workspaces/t") == "ask"


def test_segues_files_and_the_attachments_need_no_rule():
    for request in (
        *("edit .segue/t/findings.md", "read /ws/.segue/t/task.md", "cat .segue/t/inputs/a.md | head -5"),
        *("read /home/me/spec.pdf", "cat /home/me/spec.pdf", "cat > .segue/t/findings.md <<'EOF'\n$(x)\nEOF"),
    ):
        assert verdict(request) == "allow", request
    for request in (
        *("edit .segue/other/findings.md", "edit .segue/t/../../a", "cat .segue/t/task.md a", "ls"),
        *("edit /home/me/spec.pdf", "read /home/me/other.pdf", "sh .segue/t/findings.md"),
    ):
        assert verdict(request) == "ask", request


def test_rules_name_reads_and_tools():
    assert verdict("read /usr/include/a.h", "read /usr/include/") == "allow"
    assert verdict("read /etc/passwd", "read *") == verdict("edit a", "read *") == "ask"
    assert verdict("read /ws/keys/a", "read *", deny=("read keys/*",)) == "deny"
    for rule in ("mcp docs look_up", "mcp docs *", "mcp__docs__look_up", "mcp__docs"):
        assert verdict("mcp docs look_up", rule) == verdict('mcp docs "Look Up"', rule) == "allow"
        assert verdict("mcp mail look_up", rule) == "ask"
        assert verdict('mcp docs "Look Up"', "mcp *", deny=(rule,)) == "deny"
    assert verdict('mcp docs "Erase It"', "mcp docs *", deny=("mcp docs delete",)) == "ask"


@pytest.mark.parametrize(
    ("leads_to", "expected"),
    [("lib/a", "allow"), ("/etc/a", "ask"), (".claude/a", "ask"), ("/...", "ask"), ("keys/a", "deny")],
)
def test_an_edit_through_a_link_is_judged_where_it_leads(leads_to, expected):
    rules = Permissions(("edit *",), ("edit keys/*",))
    assert [query.path for query in judge("edit link/a", True, rules).paths] == ["link/a"]
    ruling = judge("edit link/a", True, rules, Scope(real_paths={"link/a": (leads_to,)}))
    assert (ruling.verdict, ruling.paths) == (expected, ())
