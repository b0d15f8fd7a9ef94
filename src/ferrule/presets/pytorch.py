"""PyTorch's C++ API, from the headers and libraries of the installed `torch`."""

from pathlib import Path

from ferrule import Preset
from ferrule.presets._installed import package_folder

_HEADERS = (
    "torch/torch.h",
    "ATen/ATen.h",
    "c10/core/TensorOptions.h",
    "c10/util/Logging.h",
    "torch/csrc/autograd/autograd.h",
    "torch/csrc/jit/api/module.h",
    "torch/csrc/jit/serialization/import.h",
)
_NAMES = """
using MetadataLogger = std::function<void(const std::string&, const std::map<std::string, std::string>&)>;
using PlacementCopier = caffe2::TypeMeta::Copy;
"""
_INTERNAL = (
    *("at::_ops", "at::native", "at::meta", "at::symint", "at::impl", "c10::impl", "c10::guts"),
    *(
        "at::detail",
        "c10::detail",
        "torch::detail",
        "torch::dynamo",
        "torch::data",
        "ska*",
        "c10::offsetsAndMasks",
        "torch::autograd::GraphTask*",
        "torch::autograd::InputBuffer",
        "strong",
    ),
    *("c10::_keys", "c10::aten", "c10::attr", "c10::prim", "c10::onnx", "c10::llvm", "c10::basic_string_view<*"),
    *(
        "c10::*Trait<*",
        "c10::*Traits<*",
        "c10::Regist*<*",
        "at::*Hooks*",
        "torch::profiler",
        "torch::autograd::profiler",
    ),
)
_WAITING = ("*::backward", "at::Tensor::_backward", "torch::autograd::grad", "torch::jit::Module::forward")
_REGISTER = "torch::nn::Module::register_module(std::string, std::shared_ptr<torch::nn::Module>)"
_TYPE_METAS = [f"caffe2::TypeMeta::Make<{each}>" for each in ("std::string", "float", "double", "int", "long")]
_INTEGERS = "std::variant<std::initializer_list<long>, long>"


def preset() -> Preset:
    home = package_folder("torch", "torch", "2.13.0", extra="pytorch")
    from ferrule.presets._pytorch import HELPERS

    return Preset(
        name="ferrule_pytorch",
        headers=_HEADERS,
        code=_NAMES,
        unbound_headers=Path(__file__).with_suffix(".h"),
        include_dirs=[home / "include", home / "include/torch/csrc/api/include"],
        libraries=["c10", "torch_cpu", "torch_python"],
        library_dirs=home / "lib",
        defines={"FERRULE_PYOBJECT_SIZE": object.__basicsize__},
        std="c++20",
        own_flags="-O1",
        imports="torch",
        requires="torch==2.13.0",
        python_types={"at::Tensor": "torch:Tensor", "at::TensorBase": "torch:Tensor"},
        equivalents={
            "c10::ArrayRef<*>": ("std::initializer_list<$0>", "std::vector<$0>"),
            "c10::IListRef<at::Tensor>": ("std::initializer_list<$0>", "std::vector<$0>"),
            "c10::OptionalArrayRef<*>": ("std::optional<std::initializer_list<$0>>", "std::optional<std::vector<$0>>"),
            "c10::ArrayRef<long>": (_INTEGERS, "std::vector<long>"),
            "c10::OptionalArrayRef<long>": (f"std::optional<{_INTEGERS}>", "std::optional<std::vector<long>>"),
            "c10::List<std::optional<at::Tensor>>": "std::vector<$0>",
            "c10::SmallVector<*>": "std::vector<$0>",
            "c10::Scalar": "std::variant<bool, long, double, std::complex<double>>",
            "c10::complex<double>": "std::complex<double>",
            "c10::complex<float>": "std::complex<float>",
            "torch::nn::ModuleHolder<*>": "std::shared_ptr<$0>",
        },
        instantiate=[
            *_TYPE_METAS,
            "std::basic_string<char>",
            _REGISTER,
        ],
        helpers=HELPERS,
        rules={
            **{name: {"skip": True} for name in _INTERNAL},
            **{name: {"release_gil": True} for name in _WAITING},
            "torch::nn::*Impl*": {"final": True},
            _REGISTER: {"rename": "register_module"},
            "torch::nn::Cloneable<*": {"final": True},
        },
    )
