"""Answers one question about code without running it. Exits 1 if the code does not parse."""

import ast
import json
import sys

from complexity import complexity_of
from mutants import mutants_of
from stub import stub_for


def answer(request: dict[str, str]) -> object:
    source = request["text"].removeprefix("\ufeff")
    tree = ast.parse(source)
    if request["job"] == "stub":
        return stub_for(tree, request["kind"])
    if request["job"] == "complexity":
        return list(complexity_of(tree))
    return list(mutants_of(tree, source, len(request["text"]) - len(source)))


if __name__ == "__main__":
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
