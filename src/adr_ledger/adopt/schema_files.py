"""The copies of the JSON Schemas that a project keeps for its editors."""

import json
import os
import posixpath

from adr_ledger.model.ledger import STATE_FOLDER

SCHEMAS_FOLDER = f"{STATE_FOLDER}/schemas"


def schema_path(name: str) -> str:
    """Return where a project keeps the schema of this name."""
    return f"{SCHEMAS_FOLDER}/{name}.json"


def schema_files() -> dict[str, bytes]:
    """Return the content of each schema's file, by path."""
    from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema

    # One line each, so that they do not bury the rules in a pull request.
    return {schema_path(name): (json.dumps(json_schema(name)) + "\n").encode() for name in SCHEMAS}


def editor_header(name: str, path: str) -> str:
    """Return the first line for a file at this path, which tells an editor its schema."""
    relative = posixpath.relpath("/" + schema_path(name), "/" + posixpath.dirname(path))
    return f"# yaml-language-server: $schema={relative}\n"


def editor_header_if_kept(root: str, name: str, path: str) -> str:
    """Return `editor_header`, or "" if the project does not keep that schema."""
    return editor_header(name, path) if os.path.lexists(os.path.join(root, schema_path(name))) else ""
