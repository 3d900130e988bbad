import json
import textwrap
from urllib.parse import quote_plus

import msgspec
import pytest

from segue.actors.agents.envelope import parse_report
from segue.actors.backends.local.backend import LocalBackend
from segue.actors.backends.superset.backend import SupersetBackend
from segue.actors.plan.parse import parse_plan
from segue.actors.policy.masking import Secrets
from segue.actors.policy.secrets import MASK, mask, secrets_in_file
from segue.actors.protocol import repository as git
from segue.actors.protocol import sessions as s
from segue.actors.protocol.effects import Exec
from segue.actors.protocol.values import RunEnvironment

VALUE = "Zq7xK2mW9pLr4TvB8nYc"
ROWS = ["MIIE" + VALUE * 3, "Qk3j" + VALUE * 3, "Zq7xK2=="]
KEY = ["-----BEGIN RSA PRIVATE KEY-----", *ROWS, "-----END RSA PRIVATE KEY-----"]
ENVIRONMENT = RunEnvironment("shop-1a2b", "/repo", "0" * 40, "local", "tmux", "/runs/shop-1a2b")


def secrets_for(id, *values):
    plan = {"tasks": [{"id": id, "objective": "Do it.", "agent": "claude"}]}
    return Secrets.of(ENVIRONMENT, parse_plan(json.dumps(plan).encode(), "shop.json"), values)


def leaks(text):
    return [VALUE[at : at + 5] for at in range(len(VALUE) - 4) if VALUE[at : at + 5] in text]


@pytest.mark.parametrize(
    "text",
    [
        f'sent {{"user":"me","password":"{VALUE}"}} and failed',
        f'body="{{\\"apiKey\\":\\"{VALUE}\\"}}" 401',
        f"{{'token':'{VALUE}'}}",
        f'> {{"Authorization":"Basic {VALUE}"}}',
        f"@@ -1 +1 @@\n-ghp_{VALUE}\n+ghp_{VALUE}\n-DB_PASSWORD={VALUE}\n-  password: {VALUE}",
        f"postgres://app:x@{VALUE}@db.example.com/shop",
        f"postgres://me@example.com:{VALUE}@db/shop",
        f"amqp://app:a/{VALUE}@db/shop",
        *("\n".join(prefix + row for row in KEY) for prefix in ("-", "+", "E   ", "web-1  | ", "# ")),
        "\n".join(f"keys/id:{number}:{row}" for number, row in enumerate(KEY)),
        "\n".join(f'    "{row}\\n" +' for row in KEY),
        "\n".join(f"> {row}" for row in KEY[:3]),
        "\n".join(KEY[2:]),
        "\n".join(json.dumps({"message": row}) for row in KEY),
        f"--ghp_{VALUE}",
        f"curl -s -u me:{VALUE} https://example.com",
        f"\x1b[31mAPI_KEY\x1b[0m=\x1b[1m{VALUE}\x1b[0m",
        *(
            "\n".join(gutter + row for row in textwrap.wrap(start + VALUE * 5, 60))
            for gutter in ("", "     ", "│ ", "web-1  | ")
            for start in ("ghp_", "API_KEY=")
        ),
    ],
)
def test_shapes_of_secret(text):
    masked = mask(f"{'─' * 160}\n{text}\nafter")
    assert not leaks(masked) and masked.endswith("\nafter")
    assert masked.count("\n") == text.count("\n") + 2


@pytest.mark.parametrize(
    "gap", ["\n", " │\n│ ", "\n" + " " * 30, "\nE   ", " \\\n  ", "\r\nweb-1  | ", "\n+"]
)
def test_a_known_value_that_a_program_wrapped(gap):
    for at in range(1, len(VALUE)):
        assert mask(f"got {VALUE[:at]}{gap}{VALUE[at:]}.", (VALUE,)) == f"got {MASK}{gap}{MASK}."


@pytest.mark.parametrize("escaped", [json.dumps, repr, quote_plus])
def test_a_known_value_that_a_program_escaped(escaped):
    value = f"{VALUE[:10]}'ä \"\\{VALUE[10:]}"
    assert not leaks(mask(f"got {escaped(value)}", (value,)))


def test_only_a_row_with_a_secret_loses_its_colours():
    text = f"\x1b[32mok\x1b[m\ngot {VALUE[:9]}\x1b[01;31m\x1b[K{VALUE[9:]}\x1b[m"
    assert mask(text, (VALUE,)) == f"\x1b[32mok\x1b[m\ngot {MASK}"


def test_words_below_a_token_in_the_widest_row_are_kept():
    assert mask(f"ghp_{VALUE * 3}\nFAILED tests/a.py") == f"{MASK}\nFAILED tests/a.py"


@pytest.mark.parametrize("after", ["3f2a9c1d", "tests/test_oauth2flow.py", "S3BUCKET=x", "Done in 3s"])
def test_the_row_after_a_secret_is_kept(after):
    assert mask(f"{'─' * 160}\nexport THE_API_KEY={VALUE}\n{after}").endswith(f"{MASK}\n{after}")


@pytest.mark.parametrize(
    "word", ["postgres", "changeme", "development", "inventory", "password123", "minioadmin"]
)
def test_a_common_word_is_masked_only_where_it_is_assigned(word):
    evidence = f"FAILED tests/test_{word}.py: cannot reach {word}"
    assert mask(evidence, (word,)) == evidence
    assert (
        mask(f"db_password: {word}\nurl: x://a:{word}@b", (word,))
        == f"db_password: {MASK}\nurl: x://a:{MASK}@b"
    )


@pytest.mark.parametrize(
    ("id", "value"),
    [("postgres-schema", "postgres"), ("shop-db-2024", "shop-db-2024"), ("sk-proj-migration", VALUE)],
)
def test_a_screen_keeps_its_terminal_and_its_report(id, value):
    secrets, backend = secrets_for(id, value, VALUE), LocalBackend("tmux", "/socket", "/terminals")
    name = f"shop-1a2b-{id}-1"
    request = s.ReadScreen(s.Terminal(None, "w", name))
    hooks = json.dumps({"said": VALUE})
    output = s.Output(
        0, f"{name} 0 160\nSUPERSET_WORKER_DONE\ntask: {id}\nsummary: used {VALUE}\n\x1e\n{hooks}\n", ""
    )
    screen = backend.parse(request, backend.masked(backend.call("", request, ()), output, secrets))
    assert parse_report(screen.text, id).summary == f"used {MASK}"
    assert json.loads(screen.hooks) == {"said": MASK}


@pytest.mark.parametrize("before", ["", "A newer version is out.\n"])
def test_supersets_reply_keeps_its_keys_and_ids(before):
    reply = {"terminalId": VALUE, "worktreePath": f"/w/{VALUE}", "text": json.dumps({"name": VALUE})}
    output = s.Output(0, before + json.dumps(reply, indent=2), VALUE)
    masked = SupersetBackend().masked(Exec("look", (), 0), output, Secrets((VALUE, "worktreePath")))
    assert json.loads(masked.stdout.removeprefix(before)) == reply | {"text": json.dumps({"name": MASK})}
    assert masked.stderr == MASK


def test_a_result_keeps_its_paths_and_a_new_field_is_masked():
    class Novel(msgspec.Struct):
        remarks: dict[str, tuple[str, ...]]

    secrets = Secrets((VALUE,))
    assert secrets.mask_record(git.Ran(1, VALUE, changed=(VALUE,))) == git.Ran(1, MASK, changed=(VALUE,))
    assert secrets.mask_record(Novel({"a": (VALUE,)})) == Novel({"a": (MASK,)})


@pytest.mark.parametrize(
    "text",
    [
        f"PORT=5432\nHOST=localhost\nexport DB_PASSWORD={VALUE} # ours\nDEBUG=true\nPG_PASSWORD=postgres",
        f"API_KEY='{VALUE}'\r\nKEY_FILE_TOKEN=/run/secrets/token\r\nOTHER_TOKEN=${{API_KEY}}",
        f'{{"db":{{"host":"db.example.com","password":"{VALUE}"}},"token":null}}',
        f"db:\n  name: shop_development\n  password: {VALUE}\n  secret: your-secret-here",
        f"[default]\nregion = eu-west-1\naws_secret_access_key = {VALUE}",
        f"//packages.example.com/:_authToken={VALUE}",
        f"machine example.com login me password {VALUE}",
        f"DATABASE_URL=postgres://app:{VALUE}@localhost:5432/shop",
        f"{VALUE}\n",
    ],
)
def test_the_secrets_in_a_file(text):
    assert secrets_in_file(text) == (VALUE,)


def test_a_key_file_gives_its_rows_and_other_files_nothing():
    for text in ("\n".join(KEY), json.dumps({"private_key": "\n".join(KEY)})):
        assert set(ROWS[:2]) == set(secrets_in_file(text))
    for text in (
        "",
        "3.12.1\n",
        "production\n",
        "python-3.12.1",
        "A line of notes.\n",
        "SECRET_KEY=changeme",
    ):
        assert secrets_in_file(text) == ()
