"""`vectorize`: a scalar C++ function over NumPy arrays, in a loop that is compiled for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numpy as np

from ferrule.extending import add_on
from ferrule.runtime import _native
from ferrule.runtime.codes import REAL_CODES

_BUFFERED = 1 << 13

Signature = tuple[str, ...]
"""The C++ name, the result's type, and the parameters' types."""


def vectorize(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a function that applies `function` to each element of its arguments, with broadcasting."""
    source = _native.source_of(function)
    signatures = (
        [each for each in source.scalar_calls() if len(each) > 2 and set(each[1:]) <= REAL_CODES.keys()]
        if source
        else []
    )
    if not signatures:
        raise TypeError(f"vectorize needs a bound function that takes numbers and returns one, not {function!r}")

    @cache
    def compiled(signature: Signature) -> Any:
        return add_on(source.module, "ferrule_loop", _loop(signature), flags=("-O3",))

    @cache
    def loop_for(given: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
        signature = _choose(signatures, given, function.__name__)
        result, *dtypes = (np.dtype(REAL_CODES[each]) for each in signature[1:])
        return compiled(signature), result, tuple(dtypes)

    @wraps(function)
    def vectorized(*arguments: Any) -> Any:
        arrays = [np.asarray(each) for each in arguments]
        given = tuple([each.dtype for each in arrays])
        loop, result, dtypes = loop_for(given)
        shape = arrays[0].shape
        if given == dtypes and shape and all(each.shape == shape and each.flags.carray for each in arrays):
            out = np.empty(shape, result)
            loop(out.size, out, *arrays)
            return out
        for array, dtype in zip(arrays, dtypes, strict=True):
            _check_range(array, dtype)
        return _run(loop, arrays, dtypes, result)[()]

    return vectorized


def _loop(signature: Signature) -> str:
    name, result, *types = signature
    parameters = "".join(f", const {each}* __restrict fr_a{i}" for i, each in enumerate(types))
    call = f"({name})({', '.join(f'({each})fr_a{i}[fr_i]' for i, each in enumerate(types))})"
    body = f"for (long fr_i = 0; fr_i < fr_n; ++fr_i) fr_out[fr_i] = {call};"
    return f"\ninline void ferrule_loop(long fr_n, {result}* __restrict fr_out{parameters}) {{ {body} }}"


def _choose(signatures: list[Signature], dtypes: tuple[Any, ...], name: str) -> Signature:
    def cost(given: Any, type_: str) -> float:
        dtype = np.dtype(REAL_CODES[type_])
        if given == dtype:
            return 0
        is_whole = given.kind in "biu" and dtype.kind in "iu"
        if not is_whole and not np.can_cast(given, dtype, "same_kind"):
            return np.inf
        return (
            (1 if np.can_cast(given, dtype) else 10)
            + 100 * (not is_whole and given.kind != dtype.kind)
            + (dtype.kind == "f") / dtype.itemsize
        )

    costs = {each: sum(map(cost, dtypes, each[2:])) for each in signatures if len(each) == len(dtypes) + 2}
    best = min(costs, key=costs.__getitem__, default=None)
    if best is None or costs[best] == np.inf:
        takes = "; ".join(f"({', '.join(each[2:])})" for each in signatures)
        given = ", ".join(map(str, dtypes))
        raise TypeError(f"{name}() can't be called with arrays of ({given}). It takes: {takes}")
    return best


def _check_range(array: Any, dtype: Any) -> None:
    if np.can_cast(array.dtype, dtype) or not array.size:
        return
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    values = array[np.isfinite(array)] if array.dtype.kind == "f" else array
    if values.size and (values.min().item() < int(limits.min) or values.max().item() > int(limits.max)):
        raise OverflowError(f"an element is out of range for {dtype}")


def _run(loop: Any, arrays: list[Any], dtypes: tuple[Any, ...], result: Any) -> Any:
    flags: Any = [["writeonly", "allocate", "contig", "aligned"], *[["readonly", "contig", "aligned"]] * len(arrays)]
    options: Any = ["external_loop", "buffered", "grow_inner", "zerosize_ok"]
    with np.nditer([None, *arrays], options, flags, [result, *dtypes], "C", "unsafe", buffersize=_BUFFERED) as chunks:
        for out, *parts in chunks:
            loop(len(out), out, *parts)
        return chunks.operands[0]
