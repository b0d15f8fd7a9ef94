"""Builds the other tools' bindings, with the flags that their own build helpers use."""

import importlib
import os
import resource
import subprocess
import sys
import sysconfig
import types
from pathlib import Path

import nanobind
import pybind11

WORK = Path(__file__).parent.parent / "build" / "benchmarks"
NANOBIND = Path(nanobind.include_dir()).parent
COMPILE = [
    *os.environ.get("CXX", "c++").split(),
    *(
        "-std=c++17",
        "-fPIC",
        "-DNDEBUG",
        "-fvisibility=hidden",
        "-fno-stack-protector",
        "-fno-strict-aliasing",
    ),
    *(
        "-ffunction-sections",
        "-fdata-sections",
        "-DNB_COMPACT_ASSERTIONS",
        f"-I{sysconfig.get_path('include')}",
    ),
    *(f"-I{NANOBIND / 'include'}", f"-I{NANOBIND / 'ext/robin_map/include'}", f"-I{pybind11.get_include()}"),
]


def cpu_seconds(command, **options):
    """Runs a command, and gives the CPU time of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def nanobind_core():
    core = WORK / f"nanobind-{nanobind.__version__}.o"
    if not core.exists():
        subprocess.run([*COMPILE, "-O3", "-c", NANOBIND / "src/nb_combined.cpp", "-o", core], check=True)
    return core


def extension_command(source, *flags):
    target = WORK / f"{source.stem}.so"
    return [
        *COMPILE,
        f"-I{source.parent}",
        source,
        *flags,
        "-shared",
        "-s",
        "-Wl,--gc-sections",
        "-o",
        target,
    ]


def import_extension(source, *flags):
    target = WORK / f"{source.stem}.so"
    inputs = [source, Path(nanobind.__file__), Path(pybind11.__file__), *source.parent.glob("*.h")]
    if not target.exists() or any(each.stat().st_mtime > target.stat().st_mtime for each in inputs):
        subprocess.run(extension_command(source, "-O3", *flags), check=True)
    sys.path.insert(0, str(WORK))
    return importlib.import_module(source.stem)


def import_cython(source):
    generated = WORK / f"{source.stem}.cpp"
    subprocess.run([sys.executable, "-m", "cython", "--cplus", source, "-o", generated], check=True)
    return import_extension(generated, f"-I{source.parent}")


def import_swig(source):
    generated = WORK / f"_{source.stem}.cpp"
    swig = Path(sys.executable).with_name("swig")
    subprocess.run([swig, "-c++", "-python", "-builtin", "-O", "-o", generated, source], check=True)
    module = import_extension(generated, f"-I{source.parent}")
    module.ns = types.ModuleType("ns")  # SWIG flattens namespaces
    module.ns.f = module.f
    return module
