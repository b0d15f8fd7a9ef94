"""Makes `subprocess` start aarch64 executables through qemu, since without binfmt_misc the kernel can't.

scripts/test-aarch64 has the emulated Python import this at startup. It doesn't import `subprocess`, so that tests of
what a program imports are unaffected.
"""

import _posixsubprocess
import os
import sys

EMULATOR = os.fsencode(os.path.join(sys.prefix, "bin", "emulate"))
EM_AARCH64 = (183).to_bytes(2, "little")
original_fork_exec = _posixsubprocess.fork_exec


def is_aarch64_executable(path):
    with open(path, "rb") as file:
        header = file.read(20)
    return header.startswith(b"\x7fELF") and header[18:] == EM_AARCH64


def fork_exec(arguments, candidate_paths, close_fds, pass_fds, working_directory, *other_arguments):
    paths = (os.path.join(os.fsencode(working_directory or "."), path) for path in candidate_paths)
    program = next((path for path in paths if os.path.isfile(path) and os.access(path, os.R_OK | os.X_OK)), None)
    if program and is_aarch64_executable(program):
        arguments = [EMULATOR, "-0", arguments[0], os.path.abspath(program), *arguments[1:]]
        candidate_paths = (EMULATOR,)
    return original_fork_exec(arguments, candidate_paths, close_fds, pass_fds, working_directory, *other_arguments)


_posixsubprocess.fork_exec = fork_exec
