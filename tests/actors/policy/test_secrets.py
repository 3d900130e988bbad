import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.actors.policy.secrets import MASK, mask, secret_values
from support.screens import CASES, hard_wrapped

BODY = "Zq7x" * 9
COMMIT = "3f2a9c1d" * 5
UUID = "123e4567-e89b-12d3-a456-426614174000"
PREFIXES = (
    "sk-ant-api03-",
    "sk-proj-",
    "sk-",
    "sk_live_",
    "ghp_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "AIza",
    "npm_",
    "hf_",
)
SECRETS = [
    *(prefix + BODY for prefix in PREFIXES),
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    f"Authorization: Bearer {BODY}",
    f"authorization: Basic {BODY}",
    f"Cookie: session={BODY}",
    f"postgres://me:{BODY}@db/shop",
    f"https://example.com/?a=1&access_token={BODY}",
    f"https://hooks.slack.com/services/T0/B0/{BODY}",
    f"export SUPERSET_API_KEY={BODY}",
    f"DB_PASSWORD='{BODY}'",
    f"aws_secret_access_key = {BODY}",
    f'"apiKey": "{BODY}"',
    f"x-api-key: {BODY}",
    f"login --token={BODY}",
    f"login --api-key {BODY}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\nZq7x==\n-----END RSA PRIVATE KEY-----",
]
ORDINARY = [
    f"commit {COMMIT}",
    f"key={UUID} id: {UUID}",
    "token = get_token(user)",
    "self.token = token2",
    "def f(token: str, password: Optional[str] = None, secret: sha256)",
    "client(api_key=api_key, max_tokens=4096)",
    "GITHUB_TOKEN: ${{ secrets.TOKEN }}",
    "PRIMARY_KEY=id",
    "tests/test_token.py::test_secret PASSED",
    "task: task-retry-handling-for-the-payment-gateway",
    "sk-learn-migration-to-new-version",
    "Bearer authentication needs --token VALUE",
    "ssh://git@example.com:22/shop",
]


@pytest.mark.parametrize("text", SECRETS)
def test_a_secret_is_masked_once_and_rows_are_kept(text):
    rule = "-" * 160
    masked = mask(f"{rule}\n{text}\nafter")
    assert "Zq7x" not in masked and MASK in masked
    assert masked.startswith(rule) and masked.endswith("\nafter")
    assert masked.count("\n") == text.count("\n") + 2
    assert mask(masked) == masked


def test_an_aws_key_id():
    assert mask("id " + "AKIA" + "Q7" * 8) == f"id {MASK}"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_untouched(text):
    for form in (text, json.dumps({"text": text, "commit": COMMIT, "id": UUID}, indent=2)):
        assert mask(form) == form


def test_real_screens_are_untouched():
    assert [
        case["file"] for case in CASES if "api-key" not in case["file"] and mask(case["text"]) != case["text"]
    ] == []


def test_a_token_that_the_terminal_wrapped():
    for offset in range(0, 78, 3):
        masked = mask(hard_wrapped(f"{'.' * offset} sk-ant-api03-{BODY * 3} and so on", 80))
        assert "Zq7" not in masked and "q7x" not in masked, offset


def test_known_values_are_masked_in_any_shape():
    known = secret_values(
        {"MY_TOKEN": 'open "sesame"', "KEY_FILE_TOKEN": "/run/token", "HOME": "/home/me", "A_SECRET": "1"}
    )
    assert known == ('open "sesame"',)
    assert mask('say open "ses\n  ame" now', known) == f"say {MASK}\n  {MASK} now"
    assert json.loads(mask(json.dumps([known[0]]), known)) == [MASK]


def test_a_listed_agents_environment_is_masked_whatever_its_names():
    listed = [{"id": UUID, "command": "claude", "env": {"GATEWAY": "plain words", "B": 'a"b'}}]
    assert json.loads(mask(json.dumps(listed, indent=2))) == [
        listed[0] | {"env": {"GATEWAY": MASK, "B": MASK}}
    ]


def test_json_lines_whose_first_is_cut():
    line = json.dumps({"said": f"one\nAPI_KEY={BODY}\ntwo"})
    first, second, _ = mask(f"{line[5:]}\n{line}\n").split("\n")
    assert "Zq7x" not in first
    assert json.loads(second) == {"said": f"one\nAPI_KEY={MASK}\ntwo"}


texts = st.lists(
    st.sampled_from([*SECRETS, *ORDINARY, '"', "\\", "é", "{", '"env": {"a": "b"}']), max_size=3
).map("\n".join)
documents = st.recursive(
    texts | st.integers() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "token", "env", "password", "id"]), inner, max_size=3)
        | inner.map(json.dumps)
    ),
    max_leaves=5,
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return (
        [shape(item) for item in value]
        if isinstance(value, list)
        else ""
        if isinstance(value, str)
        else value
    )


@settings(deadline=None, derandomize=True, max_examples=200)
@given(documents, st.sampled_from([None, 2]), st.booleans())
def test_json_stays_valid_and_loses_only_its_secrets(document, indent, ascii_only):
    masked = mask(json.dumps(document, indent=indent, ensure_ascii=ascii_only))
    assert shape(json.loads(masked)) == shape(document)
    assert "Zq7x" not in masked
