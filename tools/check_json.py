#!/usr/bin/python3
"""Validates every .json file in a folder against docs/schema.json.

The published schema allows keys that it does not list, since later releases add some. Here such a key is an error,
so that none goes undocumented.
"""

import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator  # type: ignore[import]

SCHEMA = Path(__file__).resolve().parent.parent / "docs" / "schema.json"
COMPLAINTS_PER_FILE = 20


def closed(schema: Any) -> Any:
    """The same schema, with every typed object limited to the keys that it lists."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if result.get("type") == "object" and "properties" in result:
        result["additionalProperties"] = False
    return result


def complaints(validator: Any, path: Path) -> list[str]:
    try:
        document = json.loads(path.read_bytes().decode("utf-8"))
    except ValueError as error:
        return [f"{path}: {error}"]
    errors = validator.iter_errors(document)
    return [f"{path}: {error.json_path}: {error.message[:300]}" for error in errors][:COMPLAINTS_PER_FILE]


def main(arguments: list[str]) -> int:
    if len(arguments) != 1:
        print("usage: check_json.py FOLDER", file=sys.stderr)
        return 2
    paths = sorted(Path(arguments[0]).glob("*.json"))
    if not paths:
        print(f"{arguments[0]}: no .json file to check", file=sys.stderr)
        return 2
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(closed(schema))
    found = [complaint for path in paths for complaint in complaints(validator, path)]
    if found:
        print(*found, sep="\n", file=sys.stderr)
        return 1
    print(f"{len(paths)} JSON outputs satisfy docs/schema.json")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
