"""Cold loads of Debian's libraries with no rules: how much of each is bound, and why the rest is skipped.

SWEEP names the packages to load, with spaces between, if not all. Each one's report is left in build/sweep/reports.
"""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from types import ModuleType

from timing import print_table

import ferrule

ROOT = Path(__file__).parent.parent
TREE = ROOT / "build" / "sweep"
MULTIARCH = sysconfig.get_config_var("MULTIARCH")
TIMEOUT = 600
# The headers, the libraries, and what else any program that includes those headers has to give.
PACKAGES = {
    "libarchive-dev": ("archive.h archive_entry.h", "archive", {}),
    "libcurl4-openssl-dev": ("curl/curl.h", "curl", {}),
    "libevent-dev": ("event2/event.h", "event", {}),
    "libfreetype-dev": ("freetype/freetype.h", "freetype", {"include_dirs": "freetype2"}),
    "libgit2-dev": ("git2.h", "git2", {}),
    "libjansson-dev": ("jansson.h", "jansson", {}),
    "libjpeg62-turbo-dev": ("jpeglib.h", "jpeg", {"flags": ["-include", "stdio.h"]}),
    "liblmdb-dev": ("lmdb.h", "lmdb", {}),
    "liblua5.4-dev": ("lua5.4/lua.hpp", "lua5.4", {}),
    "liblzma-dev": ("lzma.h", "lzma", {}),
    "libpcre2-dev": ("pcre2.h", "pcre2-8", {"defines": "PCRE2_CODE_UNIT_WIDTH=8"}),
    "libpng-dev": ("png.h", "png", {}),
    "libsodium-dev": ("sodium.h", "sodium", {}),
    "libssl-dev": ("openssl/evp.h", "crypto", {}),
    "libuv1-dev": ("uv.h", "uv", {}),
    "libyaml-dev": ("yaml.h", "yaml", {}),
    "libzstd-dev": ("zstd.h", "zstd", {}),
    "libconfig++-dev": ("libconfig.h++", "config++", {}),
    "libcppunit-dev": ("cppunit/TestCase.h cppunit/TestResult.h cppunit/TestSuite.h", "cppunit", {}),
    "libdouble-conversion-dev": ("double-conversion/double-conversion.h", "double-conversion", {}),
    "libfmt-dev": ("fmt/format.h", "fmt", {}),
    "libgeographiclib-dev": ("GeographicLib/Geodesic.hpp GeographicLib/UTMUPS.hpp", "GeographicLib", {}),
    "libgmp-dev": ("gmp.h", "gmp gmpxx", {}),
    "libhunspell-dev": ("hunspell/hunspell.hxx", "hunspell-1.7", {}),
    "libjsoncpp-dev": ("json/json.h", "jsoncpp", {"include_dirs": "jsoncpp"}),
    "libleveldb-dev": ("leveldb/db.h leveldb/write_batch.h", "leveldb", {}),
    "libmuparser-dev": ("muParser.h", "muparser", {}),
    "libpugixml-dev": ("pugixml.hpp", "pugixml", {}),
    "libsnappy-dev": ("snappy.h", "snappy", {}),
    "libspdlog-dev": ("spdlog/spdlog.h", "spdlog fmt", {"defines": ["SPDLOG_COMPILED_LIB", "SPDLOG_FMT_EXTERNAL"]}),
    "libtag1-dev": ("taglib/fileref.h taglib/tpropertymap.h", "tag", {}),
    "libtinyobjloader-dev": ("tiny_obj_loader.h", "tinyobjloader", {}),
    "nlohmann-json3-dev": ("nlohmann/json.hpp", "", {}),
}
# A reason without the names in it.
KINDS = {
    r"^(no library defines the symbol) .*": r"\1",
    r"^(it doesn't compile): .*": r"\1",
    r"^the type (?:const )?((?:std|__gnu_cxx)::[\w:]+|va_list).* isn't supported": r"the type \1 isn't supported",
    r"^the type .* (is an instance too far).*": r"a type \1 from any declaration",
    r"^the type (?!std::|__gnu_cxx::|va_list).* isn't supported": "another type isn't supported",
    r"^Python couldn't tell when .*": "it needs a standard iterator",
    r"^it stands for .*": "it stands for something that isn't bound",
    r"^.* (is an incomplete type|has no public destructor|is abstract|can't be destroyed).*": r"a class \1",
}


def touch(scope, seen):
    """Classes and functions are made on first use, so only using each one shows that it can be."""
    if id(scope) not in seen:
        seen[id(scope)] = scope
        for name in dir(scope):
            if not name.startswith("__") and isinstance(member := getattr(scope, name, None), ModuleType | type):
                touch(member, seen)


def load(package):
    headers, libraries, options = PACKAGES[package]
    if folder := options.get("include_dirs"):
        found = (each for each in (TREE / "usr/include" / folder, Path("/usr/include", folder)) if each.exists())
        options = options | {"include_dirs": next(found)}
    module = ferrule.load(*headers.split(), libraries=libraries.split(), **options)
    touch(module, {})
    (TREE / "reports" / f"{package}.json").write_text(json.dumps(asdict(ferrule.report(module)), indent=1))


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def load_apart(package):
    """In a process and a cache of its own. Gives what went wrong, if anything did."""
    includes = f"{TREE}/usr/include:{TREE}/usr/include/{MULTIARCH}"
    libraries = f"{TREE}/usr/lib/{MULTIARCH}"
    paths = {"CPLUS_INCLUDE_PATH": includes, "C_INCLUDE_PATH": includes, "LIBRARY_PATH": libraries}
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | paths | {"FERRULE_CACHE": cache}
        command = [sys.executable, __file__, package]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, process_group=0) as child:
            try:
                errors = child.communicate(timeout=TIMEOUT)[1]
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                return f"it took over {TIMEOUT} s"
    return f"exit status {child.returncode}\n{errors}" if child.returncode else None


def kind_of(reason):
    for pattern, kind in KINDS.items():
        reason = re.sub(pattern, kind, reason, flags=re.S)
    return reason


def main():
    packages = os.environ.get("SWEEP", "").split() or list(PACKAGES)
    (TREE / "reports").mkdir(parents=True, exist_ok=True)
    if missing := [each for each in packages if not (TREE / "usr/share/doc" / each).exists()]:
        subprocess.run([ROOT / "scripts" / "unpack-debian", TREE, *missing], check=True)
    rows, failures, reasons = [], [], defaultdict(Counter)
    for package in packages:
        start = cpu_seconds()
        if failure := load_apart(package):
            failures.append(package)
            print(f"{package}: {failure}", file=sys.stderr, flush=True)
            continue
        report = json.loads((TREE / "reports" / f"{package}.json").read_text())
        bound, total = report["callables"]
        headers = ", ".join(f"`{each}`" for each in PACKAGES[package][0].split())
        rows.append([package, headers, f"{bound} of {total}", f"{bound / total:.1%}", cpu_seconds() - start])
        for each in report["skipped"]:
            reasons[kind_of(each["reason"])][package] += 1
    print_table(["package", "headers", "callables bound", "share", "cold load, CPU s"], rows)
    commonest = sorted(reasons.items(), key=lambda each: -each[1].total())[:20]
    print_table(["reason", "declarations", "packages"], [[kind, n.total(), len(n)] for kind, n in commonest])
    if failures:
        sys.exit(f"These didn't load: {', '.join(failures)}")


if __name__ == "__main__":
    load(sys.argv[1])
