import json

import pytest

from segue.actors.plan.model import Permissions
from segue.actors.policy.permissions import Scope, judge
from support.screens import SHARED

EVERYDAY = Permissions(everyday=True)
COMMANDS = ("pytest", "ruff check .", "npm test", "npm ci", "cargo test", "go test ./...", "make check")
JOB = Scope("/ws", commands=COMMANDS, own_folder=".segue/t", copied=("local.conf",))


def approves(request, scope=JOB):
    return judge(request, True, EVERYDAY, scope).verdict == "allow"


HARMLESS = r"""
pytest tests/test_a.py::test_b -xvs --tb=short 2>&1 | tail -n 30
cd /ws/src && PYTHONPATH=. timeout 60 .venv/bin/python -m pytest -k 'not slow'
uv run --frozen ruff check --fix src && ruff format --check .
source .venv/bin/activate; pytest; echo "exit: $?"
CI=1 npm run test -- --run src/a.test.ts
npm install
cargo test -p core --release -- --nocapture
go test -run TestA -count=1 ./pkg/...
make check -j4
bash -lc 'git status --short && git diff --stat HEAD~2'
git --no-pager log --oneline --graph -20 -- src
git add -A && git commit -qm "Fix \`total\`"
git show HEAD:src/a.py | sed -n '10,40p'
git restore --staged a.py
grep -rnE 'a|b' --include='*.py' src | sort | uniq -c
rg -g '!.git' --files
find src -type f \( -name '*.py' -o -name '*.pyi' \) | wc -l
sed -i 's/old/new/g' src/a.py
mkdir -p docs/a && cp README.md docs/a/ && mv a.py b.py
cat .env.example
edit src/a.py
read /ws/README.md
"""
FOR_A_PERSON = r"""
pytest -p evil
pytest --basetemp=/home/me
pytest --junitxml=../a.xml
pytest /elsewhere
pytest @more-arguments
python -c 'import os; os.remove("a")'
python a.py
npm run deploy
npm install left-pad
npx cowsay
make install
cargo publish
go test -exec ./x ./...
NODE_OPTIONS=--require=./x npm test
GIT_EXTERNAL_DIFF=./x git diff
git diff --ext-diff
git diff --no-index /etc/passwd a
git commit -n -m x
git commit --no-ver -m x
git commit --amend -m x
git add --force a.log
git checkout -- .
git restore a.py
git reset --hard
git reset HEAD~1
git clean -fd
git rm -f a
git branch other
git grep -O./x a
git show HEAD:.env
rm a
ln -s /etc a
cp a .git/hooks/pre-commit
mv a .claude/
sed -n 'w ../x' a
sed 's/a/b/e' a
awk 'BEGIN { system("id") }'
sort --compress-program=./x a
uniq a ../b
ls | xargs cat
cat .env
cat .e*/../../x
cat local.conf
env
curl example.com
bash -c 'git push'
echo a > a.py
edit .husky/pre-commit
read /etc/passwd
mcp docs find
"""


@pytest.mark.parametrize("request_", HARMLESS.strip().split("\n"))
def test_everyday_work_is_approved_only_when_the_plan_says_so(request_):
    assert approves(request_)
    assert judge(request_, True, Permissions(), JOB).verdict == "ask"


@pytest.mark.parametrize("request_", FOR_A_PERSON.strip().split("\n"))
def test_what_only_looks_like_it_is_not(request_):
    assert not approves(request_)


def test_only_the_tasks_own_checks_count():
    assert not approves("pytest", Scope("/ws", commands=("npm test",)))
    odd = "./ci.sh $(nproc) > ci.log"
    assert approves(odd, Scope("/ws", commands=(odd,)))
    assert not approves(odd, Scope("/ws", "/ws/src", (odd,)))
    assert not approves("sh", Scope("/ws", commands=("cat a | sh",)))


def test_deny_wins_over_it_also_for_the_files_that_a_command_uses():
    rules = Permissions(deny=("git commit *", "read keys/*", "edit docs/*"), everyday=True)
    for request in ("git commit -m x", "cd keys && cat a", "touch docs/a"):
        assert judge(request, True, rules, JOB).verdict == "deny"


@pytest.mark.parametrize("match", ["/etc/passwd", ".env", "--output=x"])
def test_a_glob_is_judged_by_what_it_matches(match):
    assert approves("git diff *", JOB._replace(real_paths={"*": ("a.py",)}))
    assert not approves("git diff *", JOB._replace(real_paths={"*": ("a.py", match)}))


def test_the_shared_commands():
    path = SHARED / "cases/data/commands.json"
    if not path.exists():
        pytest.skip("The shared cases are not here.")
    data = json.loads(path.read_text())
    scope = Scope(data["workspace"], commands=tuple(data["checks"]), own_folder=".segue/t")
    assert [line for line in data["everyday"] if not approves(line, scope)] == []
    assert [line for line in data["never"] if approves(line, scope)] == []
