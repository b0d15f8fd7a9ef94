"""Builds the native runtime, and puts private copies of libclang-ng, pkgconf and patchelf into the package."""

import os
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

if sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("ferrule doesn't support free-threaded Python yet, so install it with a CPython build that has the GIL.")

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NATIVE = Path("src/ferrule/runtime/native")


class BuildWithTools(build_ext):
    def run(self) -> None:
        super().run()
        package = Path("src" if self.inplace else self.build_lib, "ferrule")
        copy_clang(package / "_clang")
        copy_tools(package / "_tools")

    def build_extensions(self) -> None:
        # Wheels carry the runtime, and must hold no path of this machine. It needs no library of Python's.
        self.compiler.linker_so = _without_rpath(self.compiler.linker_so)
        self.compiler.linker_so_cxx = _without_rpath(self.compiler.linker_so_cxx)
        self.compiler.compile = _parallelize_compile(self.compiler.compile)
        super().build_extensions()


def _parallelize_compile(compile_sources):
    """setuptools' own `parallel` option builds extensions concurrently, but not the sources of one."""

    def compile_in_parallel(sources: list[str], **options: object) -> list[str]:
        with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
            results = pool.map(lambda source: compile_sources([source], **options), sources)
            return [object_file for object_files in results for object_file in object_files]

    return compile_in_parallel


def _without_rpath(command: list[str]) -> list[str]:
    return [word for word in command if not word.startswith("-Wl,-rpath")]


def copy_clang(target: Path) -> None:
    source = distribution("libclang-ng")
    shutil.rmtree(target, ignore_errors=True)
    # The standard library comes from the user's compiler, so clang's own libc++ stays behind.
    unwanted = shutil.ignore_patterns("__pycache__", "libcxx")
    shutil.copytree(str(source.locate_file("clang")), target, ignore=unwanted)
    licence = next(file for file in source.files or () if file.name == "LICENSE")
    shutil.copy(licence.locate(), target / "LICENSE")


def copy_tools(target_directory: Path) -> None:
    """Each program comes with its licence files, and with METADATA, which names its version and source repository."""
    shutil.rmtree(target_directory, ignore_errors=True)
    for name in ("patchelf", "pkgconf"):
        (target_directory / name).mkdir(parents=True)
        for file in distribution(name).files or ():
            # pkgconf's `bin/pkgconf` is a Python launcher of `.bin/pkgconf`.
            is_program = file.name == name and file.read_binary().startswith(b"\x7fELF")
            if is_program or file.name in ("COPYING", "LICENSE", "METADATA"):
                copy = Path(shutil.copyfile(file.locate(), target_directory / name / file.name))
                copy.chmod(0o755 if is_program else 0o644)
    # pkgconf's LICENSE covers only its Python packaging. The program prints its own.
    notice = subprocess.check_output([target_directory / "pkgconf/pkgconf", "--about"])
    (target_directory / "pkgconf/COPYING").write_bytes(notice)


runtime = Extension(
    "ferrule.runtime._native",
    sources=sorted(map(str, NATIVE.glob("*.cpp"))),
    depends=sorted(map(str, NATIVE.glob("*.h"))),
    language="c++",
    extra_compile_args=[
        "-std=c++17",
        "-O2",
        "-g0",
        "-fvisibility=hidden",
        "-fno-plt",
        "-fno-strict-aliasing",
        "-fno-stack-protector",
    ],
    extra_link_args=["-s"],
)

setup(ext_modules=[runtime], cmdclass={"build_ext": BuildWithTools})
