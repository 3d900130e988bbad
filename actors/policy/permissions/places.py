"""What a path in a request stands for: the workspace's own, a secret, a setting, or something outside."""

import posixpath
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...plan import patterns

Access = Literal["list", "read", "write", "enter"]
"""To list is to see names and sizes. To enter is to make a folder the current one."""

AGENT_SETTINGS = (
    *(".git", ".claude", ".claude.json", ".mcp.json", ".codex", ".agents", ".gemini", ".opencode"),
    *("opencode.json", "opencode.jsonc", ".cursor", ".superset"),
)
"""What is written there runs as a command, or switches the prompts off."""
_RUN_UNASKED = (
    *(".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml", ".gitmodules", ".gitconfig"),
    *(".vscode", ".idea", ".venv", "venv", "node_modules"),
)
_SECRET = re.compile(
    r"\.git|\.env(?:rc|[.*?\[_-].*)?|.*\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate|kdbx)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519|\*).*|\.(?:ssh|aws|gnupg|kube|docker|secrets?|dev\.vars)"
    r"|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.?(?:secrets?|credentials|service[-_]?account)(?:[.-][\w.-]*)?\.(?:json|ya?ml|toml|ini|txt)|credentials"
)
_SAMPLE = re.compile(r".*\.(?:example|sample|template|dist|pub)")
_UPLOADED = re.compile(r"/.*/\.superset/host/[^/]+/attachments/(?P<id>[0-9a-f-]{36})/(?P<name>[^/]+)")


class Use(NamedTuple):
    path: str
    access: Access
    is_glob: bool = False
    follows_links: bool = False
    """The program goes down the folder, and through the links that it meets."""


class Scope(NamedTuple):
    """What the rules know of the job that asks."""

    workspace: str = ""
    folder: str = ""
    """Where the agent's shell stands, if that is known."""
    commands: tuple[str, ...] = ()
    """The task's checks and set-up."""
    own_folder: str = ""
    """The job's folder for segue's files, from the workspace."""
    attachments: tuple[str, ...] = ()
    copied: tuple[str, ...] = ()
    """The patterns of the ignored files that were copied in."""
    real_paths: Mapping[str, tuple[str, ...]] | None = None
    """What each of a ruling's `paths` stands for on the disk, where that is not just itself."""

    @property
    def start(self) -> str:
        return self.relative(self.folder or ".")

    @property
    def _roots(self) -> tuple[str, ...]:
        """An agent may know its workspace by the real path. On macOS, /tmp and /var are in /private."""
        root = self.workspace.rstrip("/")
        last_names = "/".join(("", *root.split("/")[-3:]))
        above, found, _ = f"{self.folder}/".partition(f"{last_names}/")
        return (root, f"/private{root}", *([above + last_names] if found else [])) if root else ()

    def relative(self, path: str) -> str:
        """From the workspace if it is spelled as inside. A `..` stays, since a link may come before it."""
        for root in self._roots if path.startswith("/") else ():
            if f"{path}/".startswith(f"{root}/"):
                path = path[len(root) :].lstrip("/")
                break
        names = [name for name in path.split("/") if name not in ("", ".")]
        return "/" * path.startswith("/") + "/".join(names) or "."

    def is_own(self, use: Use) -> bool:
        """segue's files and the task's attachments."""
        path = use.path
        if ".." in path.split("/"):
            return False
        if use.access == "write":
            return bool(self.own_folder) and f"{path}/".startswith(f"{self.own_folder}/")
        exchange = self.own_folder.partition("/")[0]
        return (bool(exchange) and f"{path}/".startswith(f"{exchange}/")) or self.is_attachment(use)

    def is_attachment(self, use: Use) -> bool:
        if use.access not in ("list", "read") or use.is_glob:
            return False
        uploaded = _UPLOADED.fullmatch(use.path) if ".." not in use.path.split("/") else None
        for attachment in self.attachments:
            name = posixpath.basename(attachment)
            if use.path == attachment or (
                uploaded and uploaded["name"] in (name, uploaded["id"] + posixpath.splitext(name)[1])
            ):
                return True
        return False

    def objection(self, use: Use) -> str | None:
        """Why this is no everyday use."""
        if self.is_own(use):
            return None
        path = posixpath.normpath(use.path)
        names = path.casefold().split("/")
        if is_outside(path):
            return f"`{use.path}` is outside the workspace"
        if use.is_glob and any(name.startswith(".") and re.match(r"\.+[*?\[]", name) for name in names):
            return f"`{use.path}` may match `..` or a secret"
        if use.access != "list" and (is_secret(path) or patterns.matches(path, self.copied)):
            return f"`{path}` may hold secrets"
        guarded = (*AGENT_SETTINGS, *_RUN_UNASKED, self.own_folder.partition("/")[0])
        if use.access in ("write", "enter") and any(name in guarded for name in names):
            return f"`{path}` holds settings or programs that are used unasked"
        return None


def is_outside(path: str) -> bool:
    """zsh reads `=name` as the path of that program."""
    return path.startswith(("/", "~", "=")) or posixpath.normpath(path).split("/")[0] == ".."


def is_secret(path: str) -> bool:
    return any(_SECRET.fullmatch(name) and not _SAMPLE.fullmatch(name) for name in path.casefold().split("/"))
