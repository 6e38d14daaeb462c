"""The notebooks run in this process, cell by cell, and so share its compiled programs."""

import sys
from pathlib import Path

import jax
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SHOWN = {
    "1-first-summary": ["Halvern", "<svg", "NEW"],
    "2-swapping-inference": ["seed_error", "stability", "r_hat", "peak_high"],
    "3-extending-a-model": [
        "deviation",
        "simulated",
        "learned_beta",
        "with_embedding",
        "Site 'mood' is a latent for each phrase",
    ],
    "4-running-on-a-gpu": ["seconds", "Halvern"],
}


@pytest.fixture
def shell(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell replaces it.
    yield InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook(path, shell, capsys):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            outcome = shell.run_cell(cell.source)
            outcome.raise_error()
            print(shell.display_formatter.format(outcome.result))
    shown = "".join(capsys.readouterr())
    # A display method that fails is printed, not raised.
    assert "Traceback" not in shown
    assert [text for text in SHOWN[path.stem] if text not in shown] == []
    if "gpu" in path.stem:
        assert ("finds no GPU" in shown) == (jax.default_backend() != "gpu")
