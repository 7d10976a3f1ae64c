"""With no input, prints what the Python files here define. Given some of those, adds what Jedi says refers to them."""
import ast
import json
import re
import sys
from pathlib import Path

import jedi

FILES = {str(path): path.read_text() for path in sorted(Path().rglob("*.py"))}


def definitions(path, body, owner=""):
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            name, kind = node.name, "method" if owner else "function"
        elif isinstance(node, ast.ClassDef) and not owner:
            name, kind = node.name, "class"
            yield from definitions(path, node.body, f"{name}.")
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            name, kind = getattr(target, "id", "__"), "field" if owner else "variable"
        else:
            continue
        # Python itself calls the special methods, so no line refers to them.
        if not name.startswith("__"):
            yield dict(name=name, fullName=owner + name, kind=kind, path=path, own=f"{path}:{node.lineno}")


def references(symbol, scripts):
    for path, text in FILES.items():
        for number, line in enumerate(text.split("\n"), 1):
            for word in re.finditer(rf"\b{symbol['name']}\b", line):
                targets = scripts[path].goto(number, word.start() + 1, follow_imports=True)
                if any(f"{target.module_path}:{target.line}" == f"{Path.cwd()}/{symbol['own']}" for target in targets):
                    yield f"{path}:{number}"


drawn = sys.stdin.read()
if drawn:
    project = jedi.Project(".")
    scripts = {path: jedi.Script(text, path=path, project=project) for path, text in FILES.items()}
    print(json.dumps([{**symbol, "expected": list(references(symbol, scripts))} for symbol in json.loads(drawn)]))
else:
    print(json.dumps([each for path, text in FILES.items() for each in definitions(path, ast.parse(text).body)]))
