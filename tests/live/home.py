"""A fresh HOME and a cleared environment in which the real agent programs talk only to the mock model."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

AGENTS_VARIABLE = "SEGUE_LIVE_AGENTS"
PROGRAMS = ("claude", "codex", "gemini", "opencode")
MOCK_PORT = 7700  # Each rig has a network of its own, so a fixed port is always free.
MOCK_URL = f"http://127.0.0.1:{MOCK_PORT}"
DUMMY_KEY = "dummy-key-for-the-mock-model"

CODEX_CONFIG = f"""\
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
daemon_updates = false
in_app_updates = false
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "{MOCK_URL}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
"""

GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}

OPENCODE_CONFIG = {
    "autoupdate": False,
    "share": "disabled",
    "model": "anthropic/claude-sonnet-4-5",
    "provider": {"anthropic": {"options": {"baseURL": f"{MOCK_URL}/v1", "apiKey": DUMMY_KEY}}},
}

SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_DISABLE_MODELS_FETCH",
)


def installed_programs() -> dict[str, Path]:
    """The agent programs in the folder that SEGUE_LIVE_AGENTS names: an `npm install --prefix`, or a bin."""
    if not os.environ.get(AGENTS_VARIABLE):
        return {}
    folder = Path(os.environ[AGENTS_VARIABLE]).absolute()
    places = [(name, place / name) for name in PROGRAMS for place in (folder, folder / "node_modules/.bin")]
    return {name: path for name, path in places if path.is_file()}


def prepare_home(root: Path, trusted: tuple[Path, ...] = ()) -> dict[str, str]:
    """Fill `root` and return the whole environment. Any folder not in `trusted` gets a trust dialog."""
    home, programs, temporary = root / "home", root / "bin", root / "tmp"
    for folder in (home, programs, temporary):
        folder.mkdir(parents=True)
    _link_programs(programs)
    environment = {
        "HOME": str(home),
        "PATH": f"{programs}:{Path(sys.executable).parent}:/usr/bin:/bin",
        "TMPDIR": str(temporary),
        "TMUX_TMPDIR": str(temporary),
        "SHELL": "/bin/bash",
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "ANTHROPIC_BASE_URL": MOCK_URL,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "GOOGLE_GEMINI_BASE_URL": MOCK_URL,
        "GEMINI_API_KEY": DUMMY_KEY,
        "MOCK_API_KEY": DUMMY_KEY,
        "npm_config_offline": "true",
        **dict.fromkeys(SWITCHES, "1"),
    }
    # A login shell resets PATH, and some terminals start from nothing but the profile.
    profile = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
    for name, text in {".profile": profile, **_settings([str(folder) for folder in trusted])}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return environment


def _link_programs(folder: Path) -> None:
    installed = installed_programs()
    for name in PROGRAMS:
        if name in installed:
            (folder / name).symlink_to(installed[name])
        else:
            # Hides any copy that belongs to the machine's owner.
            (folder / name).write_text(
                f"#!/bin/sh\necho '{name} is not in {AGENTS_VARIABLE}' >&2\nexit 127\n"
            )
            (folder / name).chmod(0o755)
    for name in ("git", "node", "tmux"):
        if found := shutil.which(name):
            (folder / name).symlink_to(found)


def _settings(trusted: list[str]) -> dict[str, str]:
    claude = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
        "projects": {folder: {"hasTrustDialogAccepted": True} for folder in trusted},
    }
    codex_trust = [f'\n[projects.{json.dumps(folder)}]\ntrust_level = "trusted"\n' for folder in trusted]
    return {
        ".gitconfig": "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n",
        ".claude.json": json.dumps(claude),
        ".codex/config.toml": CODEX_CONFIG + "".join(codex_trust),
        ".gemini/settings.json": json.dumps(GEMINI_SETTINGS),
        ".gemini/trustedFolders.json": json.dumps(dict.fromkeys(trusted, "TRUST_FOLDER")),
        ".config/opencode/opencode.json": json.dumps(OPENCODE_CONFIG),
    }
