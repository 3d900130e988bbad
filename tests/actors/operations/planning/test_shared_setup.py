import json

import pytest

from segue.actors.operations.planning.shared_setup import with_sharing
from segue.actors.plan.parse import parse_plan
from segue.actors.plan.starter import starter_plan
from support.git import make_repository


def lock(**package):
    return json.dumps({"packages": {"": {}, "node_modules/a": package}})


@pytest.mark.parametrize(
    ("files", "inputs"),
    [
        ({}, ("package-lock.json", "package.json")),
        ({".npmrc": ""}, ("package-lock.json", "package.json", ".npmrc")),
        ({"package.json": '{"scripts": {"prepare": "tsc"}}'}, ()),
        ({"package.json": '{"workspaces": ["packages/*"]}'}, ()),
        ({"package.json": "{"}, ()),
        ({"package-lock.json": lock(resolved="file:a.tgz")}, ()),
        ({"package-lock.json": '{"packages": {"": {}}}'}, ()),
        ({"node_modules/a/index.js": ""}, ()),
    ],
)
def test_npm_ci_is_shared_unless_it_uses_the_projects_own_code(tmp_path, files, inputs):
    make_repository(
        tmp_path, {"package.json": '{"scripts": {"test": "x"}}', "package-lock.json": lock()} | files
    )

    starter = starter_plan("shop", "npm test", with_sharing(tmp_path, ["npm ci", "uv sync"]))

    npm, other = parse_plan(starter.encode(), "plan.toml").tasks[0].setup
    assert (npm.run, npm.inputs, npm.outputs) == ("npm ci", inputs, ("node_modules",) * bool(inputs))
    assert (other.run, other.outputs) == ("uv sync", ())
