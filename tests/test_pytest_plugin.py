import subprocess
import sys


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_each_claim_is_a_test_and_a_failure_shows_the_witness(tmp_path):
    (tmp_path / "test_lemmas.toml").write_text(
        '[[claim]]\nname = "holds"\nstatement = "x^2 >= 0"\n'
        '[[claim]]\nname = "fails"\nstatement = "x^2 > 0"\n'
        '[[claim]]\nname = "expected"\nstatement = "x^2 > 0"\nexpect = "refuted"\n'
    )
    (tmp_path / "other.toml").write_text('[[claim]]\nstatement = "1 < 0"')
    out = run_pytest(tmp_path)
    assert "test_lemmas.toml::fails FAILED" in out
    assert "x = 0" in out
    assert "1 failed, 2 passed" in out


def test_other_projects_are_left_alone(tmp_path):
    (tmp_path / "test_settings.toml").write_text("[server]\nport = 1")
    (tmp_path / "test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert {m for m in sys.modules if m.startswith('verify.')} == {'verify.pytest_plugin'}"
    )
    assert "= 1 passed" in run_pytest(tmp_path)
