import ast
from pathlib import Path

import ppl_tweetsum

ORDER = """errors feedback runtime data io text corpus models inference
retrieval summaries workflow evaluation report cli"""
PACKAGE = Path(ppl_tweetsum.__file__).parent


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("ppl_tweetsum"):
            yield from (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names)


def test_imports_go_one_way():
    rank = ORDER.split().index
    modules = [path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]
    backwards = [
        (str(path), layer)
        for path in modules
        for layer in imported_layers(path)
        if rank(layer) > rank(Path(path.relative_to(PACKAGE).parts[0]).stem)
    ]
    assert len(modules) > 100
    assert backwards == []
