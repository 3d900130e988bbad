"""The command line that starts a built-in program on the local backend.

Everything is set for this launch alone, by arguments, the environment and files in a scratch
folder. The user's settings and the workspace are never touched.
"""

import json
import re
import shlex
from collections.abc import Sequence
from urllib.parse import quote

from .programs import PROGRAMS
from .reading import LaunchLine

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_LAUNCHERS = ("env", "npx", "bunx", "pnpm", "dlx", "exec", "command", "node")
_SETTING = re.compile(r"\w+=.*|-.*", re.DOTALL)
_SHORT_OPTIONS = {"-a": "--ask-for-approval", "-s": "--sandbox"}

_OPENCODE_PLUGIN = """\
import { appendFileSync } from "node:fs";
const kinds = ["session.idle", "session.error", "permission.asked", "permission.replied", "question.asked"];
const subagents = new Set();
export const Segue = async ({ directory }) => ({
  event: async ({ event }) => {
    const { info, part, sessionID } = event.properties ?? {};
    if (event.type === "session.created" && info?.parentID) subagents.add(info.id);
    if (!event.type.startsWith("permission.") && subagents.has(sessionID ?? part?.sessionID)) return;
    if (part?.type === "tool") event = { type: event.type, properties: { part: { type: "tool" } } };
    else if (part?.type === "text" ? part.time && !part.time.end : !kinds.includes(event.type)) return;
    appendFileSync(LOG, JSON.stringify({ ...event, cwd: directory }) + "\\n");
  },
});
"""


def launch_line(
    program: str,
    prompt: str,
    *,
    workspace: str,
    scratch: str,
    hook_log: str,
    model: str | None = None,
    effort: str | None = None,
    attachments: Sequence[str] = (),
    bypass_permissions: bool = False,
    ask_permissions: bool = False,
    extra_args: Sequence[str] = (),
) -> LaunchLine:
    """To be run in `workspace`. Gemini CLI and OpenCode have no setting for `effort`."""
    known = PROGRAMS[program]
    mode = known.bypass_args if bypass_permissions else known.ask_args if ask_permissions else ()
    start = (known.executable, *_not_overridden(mode, extra_args), *(("--model", model) if model else ()))
    if attachments:
        prompt += "\n\nAttached files:\n" + "\n".join(f"- {path}" for path in attachments)
    if program == "claude":
        path = f"{scratch}/claude-settings.json"
        return LaunchLine(
            (
                *start,
                *(("--effort", effort) if effort else ()),
                "--settings",
                path,
                *extra_args,
                "--",
                prompt,
            ),
            env={"CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN": "1"},
            files={path: _claude_settings(hook_log, attachments)},
            hooks=True,
        )
    if program == "codex":
        options = _codex_options(hook_log, effort, attachments)
        scrollback = _not_overridden(("--no-alt-screen",), extra_args)
        return LaunchLine((*start, *scrollback, *options, *extra_args, "--", prompt), hooks=True)
    if program == "gemini":  # Its hooks can only be set in the user's or the workspace's settings.
        return LaunchLine((*start, *extra_args, f"--prompt-interactive={prompt}"))
    path = f"{scratch}/opencode-hooks.js"
    config: dict[str, object] = {"plugin": [f"file://{quote(path)}"]}
    if bypass_permissions:
        config["permission"] = {"*": "allow"}
    elif ask_permissions:
        config["permission"] = {"edit": "ask", "bash": {"*": "ask"}}
    return LaunchLine(
        (*start, *extra_args, f"--prompt={prompt}"),
        env={"OPENCODE_CONFIG_CONTENT": json.dumps(config)},
        files={path: _OPENCODE_PLUGIN.replace("LOG", json.dumps(hook_log))},
        hooks=True,
    )


def recognise(command: str, args: Sequence[str]) -> tuple[str | None, bool]:
    """Which built-in program a command runs, and whether it would skip permission prompts."""
    try:
        words = [*shlex.split(command), *args]
    except ValueError:
        words = [command, *args]
    for at, word in enumerate(words):
        name = word.rpartition("/")[2]
        for program in PROGRAMS.values():
            if program.executable in (name, command.rpartition("/")[2]) or re.fullmatch(
                rf"{re.escape(program.package)}(@.*)?", word
            ):
                return program.name, program.skips_prompts.search(" ".join(words[at + 1 :])) is not None
        if name not in _LAUNCHERS and not _SETTING.fullmatch(word):
            break
    return None, False


def _not_overridden(options: tuple[str, ...], extra_args: Sequence[str]) -> list[str]:
    """Leaves out an option that the plan gives itself, since Codex refuses one that is repeated."""
    given = [_SHORT_OPTIONS.get(name := arg.partition("=")[0], name) for arg in extra_args]
    kept: list[str] = []
    keep = True
    for word in options:
        keep = word.partition("=")[0] not in given if word.startswith("-") else keep
        kept += [word] * keep
    return kept


def _claude_settings(hook_log: str, attachments: Sequence[str]) -> str:
    log = shlex.quote(hook_log)
    commands: dict[str, str] = dict.fromkeys(
        ("Stop", "StopFailure", "PermissionRequest"), f"printf '%s\\n' \"$(cat)\" >> {log}"
    )
    # These only void what came before, and their payloads can be huge.
    for event in ("UserPromptSubmit", "PostToolUse", "PostToolUseFailure"):
        commands[event] = f'cat > /dev/null; echo \'{{"hook_event_name":"{event}"}}\' >> {log}'
    settings: dict[str, object] = {
        "hooks": {
            event: [{"hooks": [{"type": "command", "command": run}]}] for event, run in commands.items()
        }
    }
    if attachments:
        settings["permissions"] = {"allow": [f"Read(/{path})" for path in attachments]}
    return json.dumps(settings, indent=2)


def _codex_options(hook_log: str, effort: str | None, attachments: Sequence[str]) -> list[str]:
    # Unlike hooks, `notify` opens no review dialog. The payload comes as one more argument.
    notify = ["sh", "-c", 'printf \'%s\\n\' "$2" >> "$1"', "sh", hook_log]
    options = [
        f"--image={path}" for path in attachments if path.lower().endswith(_IMAGES) and "," not in path
    ]
    options += ["-c", f"notify={json.dumps(notify, ensure_ascii=False)}"]
    return [*options, "-c", f"model_reasoning_effort={json.dumps(effort)}"] if effort else options
