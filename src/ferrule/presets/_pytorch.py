"""The helpers of the `pytorch` preset: torch's dtypes, devices and layouts serve for C++'s."""

from __future__ import annotations

from typing import Any

import torch

# Where C++'s name isn't Python's in CamelCase.
_NAMES = {
    **{"uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int", "int64": "Long"},
    **{"float16": "Half", "float32": "Float", "float64": "Double"},
    **{"complex32": "ComplexHalf", "complex64": "ComplexFloat", "complex128": "ComplexDouble"},
    **{"sparse_coo": "Sparse", "contiguous_format": "Contiguous", "preserve_format": "Preserve"},
}
_members: dict[object, Any] = {}


def _squeezed(name: str) -> str:
    return name.replace("_", "").lower()


def as_member(cls: Any, value: object) -> Any:
    if (member := _members.get(value)) is None:
        name = str(value).removeprefix("torch.")
        found = [each for key, each in cls.__members__.items() if _squeezed(key) == _squeezed(_NAMES.get(name, name))]
        if not found:
            raise ValueError(f"{cls.__name__} has no member for {value}")
        member = _members[value] = found[0]
    return member


def is_same_member(self: Any, other: Any) -> Any:
    if isinstance(other, tuple(self.__accepts__)):
        other = as_member(type(self), other)
    return self._value_ == other._value_ if type(other) is type(self) else NotImplemented


def as_device(cls: Any, device: torch.device | str) -> Any:
    return cls(str(device))


def on_device(cls: Any, device: torch.device) -> Any:
    return cls().device(device)


def call_forward(module: Any, *args: object, **kwargs: object) -> Any:
    return module.forward(*args, **kwargs)


def message_of(error: Any) -> Any:
    return error.what_without_backtrace()


DTYPES, LAYOUTS, FORMATS = ({kind: as_member} for kind in (torch.dtype, torch.layout, torch.memory_format))
DEVICES, OPTIONS = {torch.device: as_device}, {torch.device: on_device}

HELPERS: dict[str, dict[str, object]] = {
    "c10::ScalarType": {"__accepts__": DTYPES, "__eq__": is_same_member},
    "c10::Layout": {"__accepts__": LAYOUTS, "__eq__": is_same_member},
    "c10::MemoryFormat": {"__accepts__": FORMATS, "__eq__": is_same_member},
    "c10::Error": {"__str__": message_of},
    "c10::Device": {"__accepts__": DEVICES},
    "c10::TensorOptions": {"__accepts__": OPTIONS},
    "torch::nn::Module": {"__call__": call_forward},
}
