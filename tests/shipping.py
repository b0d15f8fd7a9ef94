"""Builds wheels, and uses them where there is no ferrule."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import textwrap
import zipfile
from pathlib import Path

# Without `site`, its packages are there but an editable ferrule isn't.
DEPENDENCIES = sysconfig.get_path("purelib")


def run(*command, fails=False, cwd=None, **environment):
    """Gives all that it printed."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        env=os.environ | {key: str(value) for key, value in environment.items()},
    )
    assert (done.returncode != 0) == fails, done.stdout
    return done.stdout.strip()


def tool(*command, **options):
    return run(sys.executable, "-m", *command, **options)


def project(folder, name, settings, files, metadata=""):
    pyproject = f"""
        [build-system]
        requires = []
        build-backend = "ferrule.backend"
        [project]
        name = "{name}"
        version = "1.0"
        {metadata}
        [tool.ferrule]
        {settings}
    """
    for path, text in {"pyproject.toml": pyproject, **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(textwrap.dedent(text))
    return folder


def wheel_of(folder, *arguments, **environment):
    return folder / tool("ferrule", "wheel", *arguments, cwd=folder, **environment).splitlines()[-1]


def unpacked(wheel, site):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return Path(site)


def alone(program, *sites, **options):
    """Runs it with no ferrule and no compiler."""
    path = os.pathsep.join(map(str, sites))
    return run(sys.executable, "-S", "-P", "-c", textwrap.dedent(program), PYTHONPATH=path, PATH="", **options)


def mypy_errors(*paths, **options):
    output = tool("mypy", "--strict", "--no-error-summary", *paths, **options)
    return {int(line) for line in re.findall(r"^[^:]+:(\d+): error", output, re.M)}


def pyright_errors(site, *paths, fails=False):
    Path("pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(site)]}))
    output = tool("pyright", "--outputjson", "--pythonpath", sys.executable, *paths, fails=fails)
    found = json.loads(output[output.index("{") :])
    assert found["summary"]["filesAnalyzed"] >= len(paths)
    return {each["range"]["start"]["line"] + 1 for each in found["generalDiagnostics"] if each["severity"] == "error"}


def check_stubs(site, *packages):
    stubs = [path for package in packages for path in sorted((site / package).rglob("*.pyi"))]
    assert mypy_errors(*(f"--package={each}" for each in packages), MYPYPATH=site) == set()
    assert pyright_errors(site, *stubs) == set()
    assert "Success" in tool("mypy.stubtest", *packages, MYPYPATH=site, PYTHONPATH=site)
