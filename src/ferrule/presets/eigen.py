"""Eigen's Matrix, Array, Ref and Map as NumPy arrays."""

from pathlib import Path

from ferrule import Preset


def preset() -> Preset:
    kinds = (
        "Matrix<*",
        "Array<*",
        *(f"{view}<*Eigen::{dense}<*" for view in ("Ref", "Map") for dense in ("Matrix", "Array")),
    )
    return Preset(
        name="eigen",
        unbound_headers=Path(__file__).with_suffix(".h"),
        imports="numpy",
        requires="numpy",
        pkg_config="eigen3",
        converters={f"Eigen::{kind}>": f"{__package__}._eigen:Dense" for kind in kinds},
    )
