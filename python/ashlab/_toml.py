"""Python values as one line of TOML, which is what `--set` takes and what no TOML writer gives."""

import json
import os
from collections.abc import Iterable, Mapping


def inline(value: object) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, (str, bool, int, float)):
        return json.dumps(value, ensure_ascii=False, allow_nan=False).replace("\x7f", "\\u007f")
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{inline(str(key))} = {inline(item)}" for key, item in value.items()) + " }"
    if isinstance(value, Iterable):
        return "[" + ", ".join(map(inline, value)) + "]"
    raise TypeError(f"TOML has no value like {value!r}: use numbers, text, booleans, lists and dicts")
