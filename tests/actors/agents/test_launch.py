import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from segue.actors.agents.launch import LaunchOptions
from segue.actors.agents.programs import PROGRAMS, recognise
from segue.actors.agents.terminal.hooks import read_hooks

WORDS = "It's done: 100%s \\n $HOME"


def launch(program, prompt="go", log="/s/hooks.log", **options):
    return PROGRAMS[program].launch(LaunchOptions(prompt=prompt, scratch="/s", hook_log=str(log), **options))


@pytest.fixture
def log(tmp_path):
    return tmp_path / 'it\'s a "log" é'


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_prompt_is_never_an_option_and_files_stay_in_the_scratch_folder(program):
    line = launch(program, "--help", model="m", attachments=["/a/b.txt"])
    assert line.argv[-2] == "--" or line.argv[-1].startswith("--prompt")
    assert "--help\n" in line.argv[-1] and "/a/b.txt" in line.argv[-1]
    assert line.argv[line.argv.index("--model") + 1] == "m"
    assert all(path.startswith("/s/") for path in line.files)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("permissions", [None, "ask", "bypass"])
def test_prompts_are_skipped_only_on_request(program, permissions):
    line = launch(program, permissions=permissions)
    name, skips = recognise(line.argv[0], line.argv[1:])
    skips = skips or '"allow"' in line.env.get("OPENCODE_CONFIG_CONTENT", "")
    assert (name, skips) == (program, permissions == "bypass")


def test_the_plans_own_option_is_not_repeated():
    argv = launch("codex", permissions="ask", extra_args=["-s", "workspace-write"]).argv
    assert "--ask-for-approval" in argv and "--sandbox" not in argv and "read-only" not in argv


def test_claudes_hooks_write_a_log_that_can_be_read(log):
    (settings,) = launch("claude", log=log).files.values()

    def fire(event, **payload):
        command = json.loads(settings)["hooks"][event][0]["hooks"][0]["command"]
        stdin = json.dumps({"hook_event_name": event, **payload})
        assert subprocess.check_output(["sh", "-c", command], input=stdin, text=True) == ""
        return read_hooks("claude", log.read_text())

    assert fire("Stop", last_assistant_message=WORDS).said == WORDS
    assert fire("UserPromptSubmit").said is None
    assert fire("PermissionRequest", tool_name="Bash", tool_input={"command": "ls"}).request == "ls"
    assert fire("PostToolUse").request is None


def test_codexs_notify_writes_a_log_that_can_be_read(log):
    argv = launch("codex", log=log, effort="high").argv
    settings = tomllib.loads("\n".join(argv[at + 1] for at, word in enumerate(argv) if word == "-c"))
    payload = json.dumps({"type": "agent-turn-complete", "last-assistant-message": WORDS})
    subprocess.run([*settings["notify"], payload], check=True)
    assert (read_hooks("codex", log.read_text()).said, settings["model_reasoning_effort"]) == (WORDS, "high")


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_opencodes_plugin_writes_a_log_that_can_be_read(log, tmp_path):
    (plugin,) = launch("opencode", log=log).files.values()

    def says(session, text):
        part = {"type": "text", "text": text, "sessionID": session, "time": {"start": 1, "end": 2}}
        return [
            {"type": "message.part.updated", "properties": {"part": part}},
            {"type": "session.idle", "properties": {"sessionID": session}},
        ]

    events = [{"type": "session.created", "properties": {"info": {"id": "sub", "parentID": "main"}}}]
    events += [*says("main", WORDS), *says("sub", "A subagent's words")]
    script = Path(tmp_path, "run.mjs")
    script.write_text(
        f"{plugin}const hooks = await Segue({{directory: '/w'}});\n"
        f"for (const event of {json.dumps(events)}) await hooks.event({{event}});"
    )
    subprocess.run(["node", script], check=True)
    assert read_hooks("opencode", log.read_text()).said == WORDS


@pytest.mark.parametrize(
    ("command", "args", "found"),
    [
        ("claude", [], ("claude", False)),
        ("claude --dangerously-skip-permissions", [], ("claude", True)),
        ("/opt/my tools/claude", ["--permission-mode", "auto"], ("claude", True)),
        ("claude", ["--allow-dangerously-skip-permissions"], ("claude", False)),
        ("env A=b npx -y @openai/codex@latest", ["-a", "never"], ("codex", True)),
        ("codex", ["-c", 'approval_policy="never"'], ("codex", True)),
        ("npx -y @google/gemini-cli", [], ("gemini", False)),
        ("gemini", ["--yolo"], ("gemini", True)),
        ("gemini", ["--approval-mode=auto_edit"], ("gemini", True)),
        ("claude", ["--permission-mode", "acceptEdits"], ("claude", True)),
        ("grok", ["--always-approve"], (None, True)),
        ("vibe --trust --auto-approve", [], (None, True)),
        ("vibe --trust", [], (None, False)),
        ("/usr/bin/env A=b kiro-cli", ["chat", "--trust-all-tools"], (None, True)),
        ("cursor-agent", ["--force"], (None, True)),
        ("python3 agent.py", ["--force"], (None, False)),
        ("python3 agent.py", ["claude"], (None, False)),
        ("it's", [], (None, False)),
    ],
)
def test_recognise(command, args, found):
    assert recognise(command, args) == found


def test_opencode_asks_only_when_it_is_set_to():
    setting = '{"bash": "ask"}'
    assert recognise("opencode", [], {}) == ("opencode", True)
    assert recognise("opencode", [], {"OPENCODE_PERMISSION": setting}) == ("opencode", False)
    assert recognise(f"env OPENCODE_PERMISSION='{setting}' opencode", [], {}) == ("opencode", False)
    assert recognise("opencode", []) == ("opencode", False)
