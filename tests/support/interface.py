"""What programs and stored files can see of the installed segue, as plain data with no class's name in it."""

import inspect
import json
from importlib import import_module

import msgspec
import typer
from msgspec import inspect as types


def public_names():
    """Each exported name, with its parameters."""
    packages = map(import_module, ("segue.actors", "segue.simulator"))
    return {
        f"{package.__name__}.{name}": [
            [each.name, each.kind.name, "required" if each.default is each.empty else repr(each.default)]
            for each in inspect.signature(getattr(package, name)).parameters.values()
        ]
        for package in packages
        for name in package.__all__
    }


def command_lines(command=None, words="segue"):
    """Each command's arguments in order, and its flags, with whether each takes a value."""
    command = command or typer.main.get_command(import_module("segue.cli.app").build())
    options = [each for each in command.params if each.param_type_name == "option"]
    found = {
        words: {
            "arguments": [[each.required, each.nargs] for each in command.params if each not in options],
            "flags": {flag: not each.is_flag for each in options for flag in each.opts + each.secondary_opts},
        }
    }
    for name, below in getattr(command, "commands", {}).items():
        found |= command_lines(below, f"{words} {name}")
    return found


def shapes(**roots):
    """Each record that can be reached from the roots, under the first path that reaches it.

    A record maps each stored field to its default, or "required", and then to what it may hold: the name of a
    type or a literal value, a record's tag with its path, or a collection's items.
    """
    records, paths = {}, {}

    def forms(info, path):
        match info:
            case types.UnionType():
                return {name: form for each in info.types for name, form in forms(each, path).items()}
            case types.LiteralType():
                return dict.fromkeys(map(repr, info.values))
            case types.EnumType():
                return dict.fromkeys(repr(each.value) for each in info.cls)
            case types.StructType():
                kind = (
                    f"{info.tag_field}={info.tag}" if info.tag else "array" if info.array_like else "record"
                )
                if info.cls not in paths:
                    at = paths[info.cls] = f"{path}:{info.tag}" if info.tag else path
                    records[at] = {
                        field.encode_name: [_default(field), forms(field.type, f"{at}.{field.encode_name}")]
                        for field in info.fields
                    }
                return {kind: paths[info.cls]}
            case types.DictType():
                return {"table": forms(info.value_type, path)}
            case types.CollectionType():
                return {"list": forms(info.item_type, path)}
            case types.TupleType() | types.NamedTupleType():
                items = getattr(info, "item_types", None) or [field.type for field in info.fields]
                return {f"item {at}": forms(each, f"{path}.{at}") for at, each in enumerate(items)}
            case _:
                return {type(info).__name__.removesuffix("Type").lower(): None}

    for name, root in roots.items():
        forms(types.type_info(root), name)
    return json.loads(msgspec.json.encode(records))


def _default(field):
    if field.required:
        return "required"
    return [field.default_factory() if field.default is msgspec.NODEFAULT else field.default]


def unreadable(old, new, roots):
    """Where a record of the `old` shapes would be refused, or mean something else, under the `new`."""
    todo = [(root, root) for root in roots]
    seen = set(todo)

    def lost(old_forms, new_forms, where):
        for name, form in old_forms.items():
            if name not in new_forms and not (name.startswith("'") and "str" in new_forms):
                yield f"{where} cannot hold {name}"
            elif isinstance(form, dict):
                yield from lost(form, new_forms[name], where)
            elif form and (pair := (form, new_forms[name])) not in seen:
                seen.add(pair)
                todo.append(pair)

    for old_path, new_path in todo:
        before, now = old[old_path], new[new_path]
        for field, (default, forms) in before.items():
            if field not in now:
                yield f"{old_path}.{field} is gone"
            elif now[field][0] != default:
                yield f"{old_path}.{field} has another default"
            else:
                yield from lost(forms, now[field][1], f"{old_path}.{field}")
        yield from (
            f"{old_path}.{field} has no default"
            for field in now.keys() - before.keys()
            if now[field][0] == "required"
        )
