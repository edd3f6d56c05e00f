"""The copies of the JSON Schemas that a project keeps for its editors."""

import json
import posixpath

from adr_ledger.model.ledger import STATE_FOLDER

SCHEMAS_FOLDER = f"{STATE_FOLDER}/schemas"


def schema_path(name: str) -> str:
    return f"{SCHEMAS_FOLDER}/{name}.json"


def schema_files() -> dict[str, bytes]:
    from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema

    # One line each, so that they do not bury the rules in a pull request.
    return {schema_path(name): (json.dumps(json_schema(name)) + "\n").encode() for name in SCHEMAS}


def editor_header(name: str, path: str) -> str:
    """The first line of the file at this path, which tells an editor its schema."""
    relative = posixpath.relpath("/" + schema_path(name), "/" + posixpath.dirname(path))
    return f"# yaml-language-server: $schema={relative}\n"
