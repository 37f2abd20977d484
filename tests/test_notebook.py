from pathlib import Path

import nbclient
import nbformat


def test_the_tour_runs_and_displays_mathematics_and_plots(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(Path(__file__).parent.parent / "examples" / "tour.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    proof, counterexample, constant, regret, figure = shown
    assert r"\operatorname{kl}(p, q) \ge" in proof["text/html"]
    assert "refuted" in counterexample["text/html"]
    assert r"c = \frac{1}{2}" in constant["text/html"]
    assert "<img" in regret["text/html"]
    assert "image/png" in figure
