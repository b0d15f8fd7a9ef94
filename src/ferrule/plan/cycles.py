"""The code that shows the garbage collector which of Python's objects a C++ object holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ferrule.parse.declarations import Holding, Record, Route
from ferrule.plan.bindings import ThunkAddress
from ferrule.plan.catalog import Catalog

_MOST_STEPS = 48
_DEEP = "fr_to.fr_goes_deep"
# The value is {0}, and the part that it leads to is {1}.
_ENTERING = {
    Route.ELEMENTS: f"if ({_DEEP}) for (auto& {{1}} : {{0}})",
    Route.OPTIONAL: "if ({0}) if (auto& {1} = *{0}; true)",
    Route.OWNED: f"if ({_DEEP} && {{0}}) if (auto& {{1}} = *{{0}}; true)",
}


def closure_finder(record: Record, catalog: Catalog) -> ThunkAddress:
    """An explicit instantiation may name private members, and passes them on to the friend that it defines."""
    members: dict[str, int] = {}
    steps = list(_steps(record.holdings, 0, members, iter(range(_MOST_STEPS))))
    heading = "void fr_this(fr_finder& fr_to, const void* fr_p)"
    body = f"auto& fr_v0 = *({record.type.spelling} const*)fr_p; {' '.join(steps)}"
    parameters = ", ".join(f"auto fr_m{i}" for i in members.values())
    opener = f"static void fr_find(fr_finder& fr_to, const void* fr_p) {{ {body} }} "
    opener += f"friend {heading} {{ fr_find(fr_to, fr_p); }}"
    helper = catalog.thunks.helper(
        f"{heading}; template <{parameters}> struct fr_this_opener {{ {opener} }}; "
        f"template struct fr_this_opener<{', '.join(f'&{member}' for member in members)}>;"
    )
    return ThunkAddress(catalog.thunks.function(f"{helper}(*(fr_finder*)fr_s->fr_ptr, fr_s[1].fr_ptr);"))


def _steps(holdings: Sequence[Holding], depth: int, members: dict[str, int], budget: Iterator[int]) -> Iterator[str]:
    value, part = f"fr_v{depth}", f"fr_v{depth + 1}"
    for holding, _ in zip(holdings, budget, strict=False):
        if not holding.further:
            yield f"fr_find_{holding.route.name.lower()}(fr_to, {value});"
            continue
        if holding.route is not Route.MEMBER:
            yield _ENTERING[holding.route].format(value, part) + " {"
        elif "::" in holding.member:
            yield f"{{ auto& {part} = {value}.*fr_m{members.setdefault(holding.member, len(members))};"
        else:
            yield f"{{ auto& {part} = {value}.{holding.member};"
        yield from (*_steps(holding.further, depth + 1, members, budget), "}")
