"""TensorFlow's C++ API, from the headers and libraries of the installed `tensorflow`."""

from pathlib import Path

from ferrule import Preset
from ferrule.presets._installed import package_folder

_HEADERS = (
    "tensorflow/cc/ops/standard_ops.h",
    "tensorflow/cc/framework/scope.h",
    "tensorflow/cc/framework/gradients.h",
    "tensorflow/cc/saved_model/loader.h",
    "tensorflow/core/public/session.h",
    "tensorflow/core/util/tensor_bundle/tensor_bundle.h",
)
_CODE = """
#include <tensorflow/core/util/tensor_slice_reader.h>
#include <tensorflow/core/util/tensor_slice_set.h>
#include <tensorflow/core/util/tensor_slice_writer.h>
namespace tensorflow {
namespace checkpoint {
using TensorSliceSet = TensorSliceSet;
using TensorSliceReader = TensorSliceReader;
using TensorSliceWriter = TensorSliceWriter;
}
using Env = tsl::Env;
using Status = absl::Status;
}
namespace ferrule_tensorflow {
inline std::vector<std::string> strings_of(const Tensor& tensor) {
    require(tensor.dtype() == tensorflow::DT_STRING, "the tensor holds no strings");
    return {(tsl::tstring*)tensor.data(), (tsl::tstring*)tensor.data() + tensor.NumElements()};
}
inline Tensor of_strings(const std::vector<std::string>& strings, const tensorflow::TensorShape& shape) {
    require(shape.num_elements() == (int64_t)strings.size(), "the strings don't fill the shape");
    Tensor tensor(tensorflow::DT_STRING, shape);
    std::copy(strings.begin(), strings.end(), (tsl::tstring*)tensor.data());
    return tensor;
}
}
"""
_INTERNAL = (
    *("Eigen", "absl::Cord", "absl::*_internal"),
    *(f"google::protobuf::{name}" for name in ("internal", "io", "Arena", "*Descriptor*", "Reflection", "Unknown*")),
    *(f"tensorflow::{name}" for name in ("DeviceMgr", "FunctionLibrary*", "CostGraph*", "Coordinat*")),
    *(
        f"tensorflow::{name}"
        for name in ("*::_*", "*::Internal*", "*::unsafe_arena_*", "*::set_allocated_*", "*::release_*", "*OrDie")
    ),
)
_WITH_NAME = "tensorflow::Scope::WithOpName(std::string) const"
_SHAPE = "tensorflow::TensorShapeBase<*>::"
_GUARDS = {
    "new_shape": ["tensorflow::TensorShape::TensorShape"],
    "new_tensor": ["tensorflow::Tensor::Tensor"],
    "dimension": ["tensorflow::Tensor::dim_size", f"{_SHAPE}dim_size", f"{_SHAPE}RemoveDim"],
    "add_dim": [f"{_SHAPE}AddDim"],
    "append_shape": [f"{_SHAPE}AppendShape"],
    "insert_dim": [f"{_SHAPE}InsertDim"],
    "set_dim": [f"{_SHAPE}set_dim"],
    "remove_range": [f"{_SHAPE}RemoveDimRange"],
    "remove_last": [f"{_SHAPE}RemoveLastDims"],
    "has_memory": ["tensorflow::Tensor::RefCount", "tensorflow::Tensor::GetMemoryType"],
    "slice": ["tensorflow::Tensor::Slice"],
    "sub_slice": ["tensorflow::Tensor::SubSlice"],
    "has_node": ["tensorflow::Output::name", "tensorflow::Output::type", "tensorflow::Operation::num_*"],
    "input": ["tensorflow::Operation::input*"],
    "output": ["tensorflow::Operation::output*"],
    "at_entry": [f"tensorflow::BundleReader::{name}" for name in ("key", "value", "Next", "ReadCurrent")],
    "is_open": [
        f"tensorflow::BundleReader::{name}" for name in ("Seek", "Valid", "Contains", "Lookup*", "DebugString")
    ],
}


def preset() -> Preset:
    home = package_folder("tensorflow", "tensorflow-cpu", "2.22.1", extra="tensorflow")
    from ferrule.presets._tensorflow import HELPERS

    return Preset(
        name="ferrule_tensorflow",
        headers=_HEADERS,
        code=_CODE,
        unbound_headers=Path(__file__).with_suffix(".h"),
        include_dirs=home / "include",
        libraries=["libtensorflow_cc.so.2", "libtensorflow_framework.so.2"],
        library_dirs=home,
        defines=["NDEBUG", "EIGEN_MAX_ALIGN_BYTES=64"],
        std="c++17",
        own_flags="-O1",
        imports="tensorflow",
        requires="tensorflow-cpu==2.22.1",
        equivalents={
            "absl::Span<const *>": ("std::initializer_list<$0>", "std::vector<$0>"),
            "absl::Span<*const>": ("std::initializer_list<$0>", "std::vector<$0>"),
            "absl::InlinedVector<*>": "std::vector<$0>",
            "tsl::tstring": "std::string",
        },
        instantiate=_WITH_NAME,
        helpers=HELPERS,
        rules={
            **{name: {"skip": True} for name in _INTERNAL},
            **{name: {"guard": f"ferrule_tensorflow::{guard}"} for guard, names in _GUARDS.items() for name in names},
            "tensorflow::TensorSlice::ParseOrDie": {"skip": False},
            "tensorflow::ops::Const": {"skip": True},  # its templates take only C++'s literals
            "tensorflow::ops::Const(const Scope &, const Input::Initializer &)": {"skip": False},
            _WITH_NAME: {"rename": "WithOpName"},
            "tensorflow::NewSession": {"returns": "owned"},
            "tensorflow::Session::Run*": {"release_gil": True},
            "tensorflow::LoadSavedModel": {"release_gil": True},
        },
    )
