"""Imports go one way: down the list of folders, and never round in a circle. Type-only imports count."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import ppl_tweetsum

ORDER = """errors feedback cache runtime data io settings text corpus models inference retrieval classifier
summaries sections events store api evaluation report cli""".split()  # noqa: SIM905
PACKAGE = Path(ppl_tweetsum.__file__).parent


def import_graph(package):
    """For each module, the modules of `package` that it imports."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package.rglob("*.py")
    }

    def imported(path):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                inner = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in paths else node.module for name in inner)

    return {name: set(imported(path)) & paths.keys() for name, path in paths.items()}


def test_imports_go_down_the_layers():
    def layer(module):
        return ORDER.index(module.split(".")[1])

    edges = [(user, used) for user, imports in import_graph(PACKAGE).items() for used in imports]
    assert {layer(user) for user, _ in edges} >= set(range(ORDER.index("io"), len(ORDER)))
    assert [(user, used) for user, used in edges if layer(used) > layer(user)] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = import_graph(PACKAGE)
    assert set(TopologicalSorter(graph).static_order()) == graph.keys()


def test_a_circle_would_be_found(tmp_path):
    (package := tmp_path / "made").mkdir()
    (package / "first.py").write_text("def later():\n    from made import second")
    (package / "second.py").write_text("if False:\n    from made.first import later")
    with pytest.raises(CycleError):
        list(TopologicalSorter(import_graph(package)).static_order())
