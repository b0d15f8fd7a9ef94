"""TensorFlow Lite's C++ API, from the installation under TFLITE_PREFIX, or else the system's."""

import os
import sysconfig
from pathlib import Path

from ferrule import BuildError, Preset

_HEADERS = (
    "core/interpreter.h",
    "core/interpreter_builder.h",
    "core/model_builder.h",
    "core/kernels/register.h",
    "profiling/buffered_profiler.h",
)
_CODE = """
#include <tensorflow/lite/optional_debug_tools.h>
namespace tflite {
using Interpreter = impl::Interpreter;
using tflite::PrintInterpreterState;
}
"""
_LIBRARIES = ("libtensorflow-lite.so", "libtensorflowlite.so")
_INTERPRETER, _MODEL = "tflite::impl::Interpreter::", "tflite::impl::FlatBufferModel::"
_VIEWS = [f"{_INTERPRETER}typed_{kind}tensor<float>(int)" for kind in ("", "input_", "output_")]


def preset() -> Preset:
    include, library = _installation()
    from ferrule.presets import _tflite

    return Preset(
        name="ferrule_tflite",
        headers=[include / header for header in _HEADERS],
        code=_CODE,
        unbound_headers=Path(__file__).with_suffix(".h"),
        include_dirs=next(each for each in include.parents if each.name == "include"),
        libraries=library,
        std="c++17",
        requires="numpy",
        instantiate=_VIEWS,
        helpers={"TfLiteTensor": {"__array__": _tflite.as_array, "shape": property(_tflite.shape)}},
        rules={
            **{name: {"skip": True} for name in ("flatbuffers", "tflite::Model")},
            # An interpreter uses its model and its resolver in place, and a model its buffer.
            "tflite::impl::InterpreterBuilder::operator()": {"borrows": "self"},
            f"{_MODEL}*BuildFromBuffer": {"borrows": True, "buffer": (0, 1)},
            f"{_MODEL}BuildFromModel": {"borrows": True},
            f"{_MODEL}*BuildFromFile": {"borrows": "error_reporter"},
            f"{_INTERPRETER}SetProfiler": {"guard": "ferrule_tflite::set_profiler"},
            f"{_INTERPRETER}Invoke": {"release_gil": True},
            **{
                f"{_INTERPRETER}{name}": {"guard": "ferrule_tflite::input"}
                for name in ("GetInputName", "*input_tensor")
            },
            **{
                f"{_INTERPRETER}{name}": {"guard": "ferrule_tflite::output"}
                for name in ("GetOutputName", "*output_tensor")
            },
        },
    )


def _installation() -> tuple[Path, Path]:
    """Headers and library must be of one release, so both come from one prefix."""
    chosen = os.environ.get("TFLITE_PREFIX")
    for prefix in map(Path, [os.path.abspath(chosen)] if chosen else ["/usr/local", "/usr"]):
        folders = [prefix / "lib", prefix / "lib64", prefix / "lib" / (sysconfig.get_config_var("MULTIARCH") or "")]
        libraries = [folder / name for folder in folders for name in _LIBRARIES if (folder / name).is_file()]
        include = prefix / "include/tensorflow/lite"
        if libraries and (include / _HEADERS[0]).is_file():
            return include, libraries[0]
    raise BuildError(
        f"can't find TensorFlow Lite under {chosen or '/usr/local or /usr'}: it needs lib/{_LIBRARIES[0]} and "
        f"include/tensorflow/lite/{_HEADERS[0]}. Install libtensorflow-lite-dev, or run "
        "`make tflite-sdk PREFIX=DIR` in ferrule's source, and set TFLITE_PREFIX=DIR."
    )
