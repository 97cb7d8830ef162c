"""Computes how deeply each offset of a string is nested in JSON string literals."""

import json
import re

STRING_LITERAL = re.compile(r'"(?:[^"\\]++|\\.)*+"')
LITERAL_CHARACTER = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\.|.")
JSON_START = re.compile(r'[{\[]\s*"')
UNICODE_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")
INSIDE_ESCAPE = -1
MAX_JSON_DEPTH = 8


def is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list | str)
    except (ValueError, RecursionError):
        return False


def compute_json_depths(text: str, outer_depth: int = 0) -> list[int]:
    """Return, for each offset, the number of enclosing literals that contain escapes, or INSIDE_ESCAPE."""
    depths = [outer_depth] * (len(text) + 1)
    if outer_depth < MAX_JSON_DEPTH and "\\" in text and is_json(text):
        for literal in STRING_LITERAL.finditer(text):
            if "\\" in literal[0]:
                start, end = literal.start() + 1, literal.end()
                depths[start:end] = [INSIDE_ESCAPE] * (end - start)
                inner_depths = compute_json_depths(json.loads(literal[0]), outer_depth + 1)
                characters = LITERAL_CHARACTER.finditer(text, start, end)
                for character, depth in zip(characters, inner_depths, strict=True):
                    depths[character.start()] = depth
    elif embedded := JSON_START.search(text):  # As in a WordPress block. Only \uXXXX is unambiguous there.
        for escape in UNICODE_ESCAPE.finditer(text, embedded.end()):
            depths[escape.start() + 1 : escape.end()] = [INSIDE_ESCAPE] * 5
    return depths
