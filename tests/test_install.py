import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = """
import ferrule, importlib.util, pathlib
xml = ferrule.load("tinyxml2.h", pkg_config="tinyxml2")
doc = xml.tinyxml2.XMLDocument(); doc.Parse("<a n='7'/>")
package = pathlib.Path(ferrule.__file__).parent
print(doc.RootElement().IntAttribute("n"), importlib.util.find_spec("clang"), (package / "_clang/LICENSE").exists(), package)
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_outside_the_checkout(folder, tmp_path_factory, monkeypatch, route):
    # Both routes compile the same runtime.
    monkeypatch.setenv("CXX", "ccache g++")
    monkeypatch.setenv("CCACHE_DIR", str(tmp_path_factory.getbasetemp() / "ccache"))
    source, venv = folder / "source", folder / "venv"
    shutil.copytree(
        ROOT / "src",
        source / "src",
        ignore=shutil.ignore_patterns("_clang", "_tools", "*.so", "*.egg-info", "__pycache__"),
    )
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = (sys.executable, "-m", "pip", "--quiet")
    if route == "git":
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", "test"]):
            run("git", *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    else:
        run(*pip, "wheel", "--no-deps", "--wheel-dir", folder, source)
        (requirement,) = folder.glob("ferrule-*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    commands_before = {each.name for each in (venv / "bin").iterdir()}
    run(*pip, "--python", venv / "bin/python", "install", requirement)
    shutil.rmtree(source)
    assert run(venv / "bin/python", "-c", EXAMPLE).startswith(f"7 None True {venv}")
    assert "1 module(s)" in run(venv / "bin/ferrule", "cache")
    commands = {each.name for each in (venv / "bin").iterdir() if each.is_file()} - commands_before
    assert commands <= {"ferrule", "readelf.py"}  # the second is pyelftools' own name
    (tools,) = venv.glob("lib/*/site-packages/ferrule/_tools")
    assert run(tools / "patchelf/patchelf", "--version").startswith("patchelf ")
    assert "GNU GENERAL PUBLIC LICENSE" in (tools / "patchelf/COPYING").read_text()
    assert "pkgconf authors" in (tools / "pkgconf/COPYING").read_text()


def test_setup_refuses_a_free_threaded_interpreter():
    program = "import runpy, sysconfig; sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1; runpy.run_path('setup.py')"
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("ferrule doesn't support free-threaded Python")
