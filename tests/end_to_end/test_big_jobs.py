"""The three jobs that must be easy, on real git."""

import json
import random
import shutil
from pathlib import Path

import pytest

from support.endings import assert_completed, turns_taken
from support.project import tasks_of

LOCK = "cat packages/*/deps.txt | sort > deps.lock"
TEST = """
const fs = require("fs"), net = require("net");
if (!fs.readFileSync(".env", "utf8").includes("shop")) process.exit(2);
const server = net.createServer().listen(+process.env.SEGUE_PORT, "127.0.0.1", () => {
  for (const name of process.argv.slice(2)) require(`./packages/${name}`);
  fs.appendFileSync(`${process.env.HOME}/ports`, `${process.env.SEGUE_TASK} ${process.env.SEGUE_PORT}\\n`);
  server.close();
});
"""
DATABASE = {"run": 'mkdir "$HOME/database" && sleep 0.5 && rmdir "$HOME/database"', "lock": "database"}
FLAKY = {"run": 'test -e "$HOME/warm" || { touch "$HOME/warm"; exit 1; }', "retries": 1}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_feature_across_a_javascript_monorepo(project):
    packages = {
        f"packages/{name}/{file}": ""
        for name in ("shared", "api", "web")
        for file in ("index.js", "deps.txt")
    }
    project.commit(
        {**packages, "test.js": TEST, "deps.lock": "", ".gitignore": ".env\n*.local.js\nnode_modules\n"}
    )
    (project.root / ".env").write_text("DATABASE=shop\n")
    project.script(
        {
            "shared": "echo 'exports.total = () => 1' > packages/shared/index.js",
            "api": "cd packages/api; echo 'require(\"../shared\").total()' > index.js;"
            f"echo zod > deps.txt; cd ../..; {LOCK}",
            "web": [
                "cd packages/web; mkdir -p 'app/[id]'; touch 'app/[id]/page.js' order.local.js;"
                f"echo react > deps.txt; echo 'require(\"./order.local\")' > index.js; cd ../..; {LOCK}",
                "cd packages/web; echo 'require(\"./app/[id]/page\")' > index.js",
            ],
        }
    )

    result = project.run(
        {"id": "shared", "files": ["./packages/shared/**"], "checks": ["node test.js shared", FLAKY]},
        {
            "id": "api",
            "after": ["shared"],
            "files": ["packages/api"],
            "checks": [DATABASE, "node test.js api"],
        },
        {
            "id": "web",
            "after": ["shared"],
            "files": ["packages/web/{index.js,deps.txt}", "packages/web/app/[id]/page.js"],
            "checks": [DATABASE, "node test.js web"],
            "verify": "clean",
        },
        setup=["mkdir -p node_modules && touch node_modules/installed"],
        copy=[".env"],
        regenerate={"deps.lock": LOCK},
        integrate={"checks": ["test -e node_modules/installed", "node test.js shared api web", DATABASE]},
    )

    assert_completed(result, attempts={"web": 2})
    assert tasks_of(result)["shared"]["verified"]["checks"][1]["flaky"]
    branch = result["integration"]["branch"]
    assert project.git("show", f"{branch}:deps.lock") == "react\nzod"
    assert project.files_at(branch) - project.files_at("main") == {"packages/web/app/[id]/page.js"}
    assert turns_taken(project, "launch") == ["work:api", "work:shared", "work:web"]
    ports = [line.split() for line in (project.folder / "ports").read_text().splitlines()]
    # Each job has its own, but the lockfile's repair runs the checks of both of its tasks.
    assert len({port for _, port in ports}) >= len(ports) - 1 >= 4


MIGRATION = """\
backend = "local"
max_parallel = 8

[agents.migrator]
command = ["sh", "migrate.sh"]

[[tasks]]
id = "move-{name}"
for_each = "packages/*/"
objective = "Move the tests in {item} from Jest to Vitest."
agent = "migrator"
files = ["{item}/**"]
checks = ["grep -q vitest {item}/test.js"]
allow_empty = true

[integrate]
checks = ["! grep -r jest packages"]
"""
MIGRATE = """\
echo vitest > "packages/${SEGUE_TASK#move-}/test.js"
printf 'SUPERSET_WORKER_DONE\\ntask: %s\\nsummary: Moved.\\n' "$SEGUE_TASK"
"""


@pytest.mark.slow
def test_one_migration_over_sixty_packages(project):
    names = [*(f"p{number}" for number in range(57)), "My App", "it's", "done"]
    files = {f"packages/{name}/test.js": "vitest\n" if name == "done" else "jest\n" for name in names}
    project.commit({**files, "migrate.sh": MIGRATE})
    plan = project.folder / "migration.toml"
    plan.write_text(MIGRATION)

    result = project.json("run", plan, "--no-wait")

    assert MIGRATION.count("\n") < 25
    assert_completed(result)
    assert set(tasks_of(result)) == {f"move-{name}" for name in names}
    assert tasks_of(result)["move-done"]["verified"]["files"] == []
    assert (
        project.git("grep", "-h", "", result["integration"]["branch"], "--", "packages").split()
        == ["vitest"] * 60
    )


@pytest.mark.slow
def test_an_audit_by_eight_readers_reaches_the_merging_task_and_the_report_whole(project):
    areas = ["auth", "sessions", "injection", "uploads", "secrets", "dependencies", "logging", "crypto"]
    words = [
        "`a_b`",
        "**bold**",
        "<b>&amp;",
        "naïve",
        "入力",
        "tab\t",
        "end  \n",
        "\r\n",
        "```\n",
        "|",
        "\\n",
        "🙂",
    ]
    findings = {area: " ".join(random.Random(area).choices(words, k=4600)).encode() for area in areas}
    for area, content in findings.items():
        (project.folder / f"audit-{area}").write_bytes(content)
    project.script(
        {"*": 'cp "$HOME/$SEGUE_TASK" "$SEGUE_FINDINGS"', "merge": 'cat "$SEGUE_INPUTS"/* > audit.md'}
    )
    readers = {"id": "audit-{name}", "for_each": areas, "read_only": True, "workspace": "audit"}

    result = project.run(
        readers, {"id": "merge", "after": ["audit-{name}"], "files": ["audit.md"]}, max_parallel=8
    )

    assert_completed(result)
    *read, merge = result["tasks"]
    assert len({task["workspace"] for task in read}) == 1
    merged = Path(merge["path"], "audit.md").read_bytes()
    assert merged == b"".join(findings[area] for area in sorted(areas)) and len(merged) > 200_000
    report = project.folder / "report.md"
    with report.open("wb") as file:
        assert project.start("report", stdout=file).wait(120) == 0
    as_json = json.dumps(project.json("report"))
    for content in findings.values():
        assert content in report.read_bytes()
        assert json.dumps(content.decode()) in as_json
