PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := $(wildcard src/ferrule/runtime/native/*)

# Debian packages that aren't installed are unpacked here, so that nothing needs root.
DEBIAN := $(CURDIR)/build/debian
TEST_PACKAGES := libtinyxml2-dev libyaml-cpp-dev libre2-dev libbox2d-dev libsqlite3-dev zlib1g-dev libeigen3-dev
MULTIARCH := $(shell $(CXX) -print-multiarch)
PYTHON_VERSION := $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_python_version())')
prepend = $(1)$(if $(2),:$(2))
export CPLUS_INCLUDE_PATH := $(call prepend,$(DEBIAN)/usr/include:$(DEBIAN)/usr/include/python$(PYTHON_VERSION),$(CPLUS_INCLUDE_PATH))
export LIBRARY_PATH := $(call prepend,$(DEBIAN)/usr/lib/$(MULTIARCH),$(LIBRARY_PATH))
export PKG_CONFIG_PATH := $(call prepend,$(DEBIAN)/usr/lib/$(MULTIARCH)/pkgconfig:$(DEBIAN)/usr/share/pkgconfig,$(PKG_CONFIG_PATH))

export TFLITE_PREFIX ?= $(CURDIR)/build/tflite

# The other compilers, linkers and interpreters that the tests need come from conda-forge.
CONDA := $(CURDIR)/build/conda
export PATH := $(CONDA)/bin:$(PATH)
LIBCXX := clang++ -stdlib=libc++
SOURCES := pyproject.toml setup.py $(NATIVE) $(shell find src/ferrule -name '*.py' -not -path '*/_clang/*' -o -name '*.pyi' -o -path '*/presets/*.h')

.PHONY: demo test core slices test-matrix test-aarch64 quick frameworks tflite-sdk sanitize random-headers endurance lint bench clean

demo: $(VENV)/.ferrule
	$(BIN)/python examples/shapes/demo.py

# Side by side, since installing the frameworks and much of testing them is on one core.
test: lint
	$(MAKE) --jobs=2 slices $(TFLITE_PREFIX)/lib $(VENV)/.frameworks
	$(MAKE) --jobs=2 frameworks core

core: $(VENV)/.test $(CONDA)/.tools
	$(BIN)/pytest -n auto -m 'not frameworks'
	$(MAKE) sanitize EXAMPLES=30

# The tests that depend most on the interpreter and on the standard library.
CPYTHON_SLICE := $(patsubst %,tests/test_%.py,cpython numbers buffers cycles callbacks)
LIBCXX_SLICE := $(patsubst %,tests/test_%.py,exceptions smart_pointers)
slices: $(CONDA)/3.15/.test $(CONDA)/.tools
	$(CONDA)/3.15/bin/pytest -q -m 'not slow' $(CPYTHON_SLICE)
	CXX="$(LIBCXX)" $(CONDA)/3.15/bin/pytest -q -m 'not slow' $(LIBCXX_SLICE)

# Each row is a target of its own, such as `make matrix-3.14`. CPython 3.14.0 has the incremental collector.
MATRIX := 3.11 3.12 3.13 3.14 3.15 llvm mold 3.14.0 public-api newer-gcc
QUICK := -n auto -q -m 'not slow'
test-matrix:
	$(MAKE) --keep-going --jobs=1 $(MATRIX:%=matrix-%)

matrix-3.%: $(CONDA)/3.%/.test $(CONDA)/.tools
	$(<D)/bin/pytest $(QUICK) $(if $(findstring .,$*),$(CPYTHON_SLICE))

matrix-llvm: $(CONDA)/3.15/.test $(CONDA)/.tools
	CXX="$(LIBCXX) -fuse-ld=lld" $(<D)/bin/pytest $(QUICK)

matrix-mold: $(CONDA)/3.15/.test $(CONDA)/.tools
	CXX="g++ -fuse-ld=mold" $(<D)/bin/pytest $(QUICK)

# The runtime as an untested CPython would get it.
matrix-public-api: $(CONDA)/3.15/.test build/public-api/.built
	PYTHONPATH=build/public-api $(<D)/bin/pytest $(QUICK) $(CPYTHON_SLICE) tests/test_containers.py tests/test_text.py

# With an interpreter that loads the system's libstdc++.
matrix-newer-gcc: $(VENV)/.test $(CONDA)/.tools $(CONDA)/gcc/conda-meta
	export NEWER_CXX="$$(echo $(CONDA)/gcc/bin/*-g++)" && $(BIN)/pytest $(QUICK) tests/test_compilers.py && \
	CXX="$$NEWER_CXX" $(BIN)/pytest $(QUICK) $(LIBCXX_SLICE)

test-aarch64:
	scripts/test-aarch64

# In one process, since each build uses all the cores.
frameworks: $(VENV)/.frameworks $(TFLITE_PREFIX)/lib
	$(BIN)/pytest -m frameworks

tflite-sdk: | $(BIN)/pip
	scripts/make-tflite-sdk $(BIN)/python "$(or $(PREFIX),$(error Say where it goes: make tflite-sdk PREFIX=DIR))"

$(TFLITE_PREFIX)/lib:
	$(MAKE) tflite-sdk PREFIX="$(TFLITE_PREFIX)"

quick: $(VENV)/.test $(CONDA)/.tools
	$(BIN)/pytest $(QUICK)

# The runtime and the generated code under AddressSanitizer and UBSan. CPython keeps memory at exit, so the tests count leaks.
EXAMPLES ?= 250
SANITIZED := state_machine borrowing keeping ownership_rules pointer closing buffers containers outputs smart_pointers callbacks overrides cycles live_parts hostile_calls
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover
sanitize: build/sanitize/.built
	PYTHONPATH=build/sanitize PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:hard_rss_limit_mb=4000 UBSAN_OPTIONS=print_stacktrace=1 \
	LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
	CXX="g++ $(SANITIZERS)" EXAMPLES=$(EXAMPLES) \
	$(BIN)/pytest -n auto -q -m 'not slow and not needs_plain_malloc' $(SANITIZED:%=tests/test_%.py)

build/sanitize/.built: $(VENV)/.test $(NATIVE) $(shell find src -name '*.py')
	mkdir -p $(@D)
	cp -a src/ferrule $(@D)
	g++ -std=c++17 -O1 -g $(SANITIZERS) -fno-strict-aliasing -fPIC -shared $(filter %.cpp,$(NATIVE)) \
		-I"$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
		-o $(@D)/ferrule/runtime/_native$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
	touch $@

# The long forms of two tests. SEED and COUNT choose the headers.
COUNT ?= 2000
random-headers: $(VENV)/.test
	COUNT=$(COUNT) $(BIN)/pytest -n auto --dist load -q -rP tests/test_random_headers.py

endurance: $(VENV)/.test
	THREAD_SECONDS=60 CALLS=10000000 $(BIN)/pytest -q -rP tests/test_endurance.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench $(VENV)/.frameworks $(TFLITE_PREFIX)/lib
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf $(VENV) build src/*.egg-info src/ferrule/_clang src/ferrule/_tools src/ferrule/runtime/*.so

$(BIN)/pip:
	scripts/make-venv $(PYTHON) $(VENV) "$(DEBIAN)"

$(VENV)/.ferrule: pyproject.toml setup.py $(NATIVE) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# One after the other, since two runs of pip would race.
$(VENV)/.frameworks: $(VENV)/.test
	$(MAKE) --jobs=1 $(VENV)/.pytorch $(VENV)/.tensorflow
	touch $@

$(addprefix $(VENV)/.,test bench pytorch tensorflow): $(VENV)/.%: pyproject.toml Makefile | $(VENV)/.ferrule $(DEBIAN)/.unpacked
	$(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]["$*"], sep="\n")' >$@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	touch $@

$(DEBIAN)/.unpacked: Makefile
	scripts/unpack-debian "$(DEBIAN)" $(TEST_PACKAGES)
	touch $@

$(CONDA)/.tools: scripts/install-test-tools scripts/create-conda-environment
	scripts/install-test-tools $(CONDA)
	touch $@

$(CONDA)/gcc/conda-meta:
	scripts/create-conda-environment $(@D) gxx_linux-64=16

.PRECIOUS: $(CONDA)/%/bin/pip $(CONDA)/%/.test
$(CONDA)/%/bin/pip:
	scripts/create-conda-environment $(CONDA)/$* python=$* pip

# Not editable, so that it leaves the files that other interpreters are using alone.
$(CONDA)/%/.test: $(SOURCES) | $(CONDA)/%/bin/pip $(DEBIAN)/.unpacked
	$(@D)/bin/pip install --quiet '.[test]'
	touch $@

build/public-api/.built: $(SOURCES) | $(CONDA)/3.15/bin/pip
	rm -rf $(@D) $(@D)-source
	mkdir $(@D)-source
	cp -a pyproject.toml setup.py README.md src $(@D)-source
	CPPFLAGS=-DFERRULE_PUBLIC_API $(CONDA)/3.15/bin/pip install --quiet --no-deps --target $(@D) $(@D)-source/
	touch $@
