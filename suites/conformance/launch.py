"""Turning a piglit test into a launch file (docs/running.md describes the format)."""

import math
import re
from typing import Any

from .program_test import Argument, Test, Unsupported, parse_argument
from .scalars import Number, is_negative_nan, to_json, unsigned_like
from .signature import Parameter, Signature

Json = dict[str, Any]

_ANY_VALUE_ULP = 1 << 24
"""From here up, piglit accepts every result."""

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_SEES_WORKGROUP = re.compile(r"\b(__)?local\b|\bget_(local_|group_id|num_groups)")


def convert(test: Test, source: str, signatures: dict[str, Signature]) -> Json:
    """Build the launch, checking it against the signature of the compiled kernel."""
    kernel = test.settings["kernel_name"]
    if kernel not in signatures:
        raise Unsupported(f"the program has no kernel '{kernel}'")
    if test.settings.get("expect_test_fail", "false") != "false":
        raise Unsupported("piglit expects the test to fail")
    signature = signatures[kernel]

    inputs = {arg.index: arg for arg in map(parse_argument, test.inputs)}
    outputs = {arg.index: arg for arg in map(parse_argument, test.outputs)}
    if sorted(inputs.keys() | outputs.keys()) != list(range(len(signature.parameters))):
        raise Unsupported("the arguments do not match the kernel's parameters")
    args = [
        _argument(parameter, inputs.get(index), outputs.get(index))
        for index, parameter in enumerate(signature.parameters)
    ]
    return {"kernel": kernel, **_geometry(test, source, signature), "args": args}


def _geometry(test: Test, source: str, signature: Signature) -> Json:
    dims = int(test.settings.get("dimensions", "1"))

    def triple(key: str, default: int) -> list[int]:
        given = [int(n) for n in test.settings.get(key, "").split()][:dims]
        return given + [default] * (3 - len(given))

    grid, workgroup = triple("global_size", 1), triple("local_size", 1)
    limit = signature.max_workgroup_size
    if "local_size" not in test.settings and not _SEES_WORKGROUP.search(_COMMENT.sub("", source)):
        # The choice is ours and the kernel cannot tell: share waves, so that lanes diverge.
        workgroup[0] = max(n for n in range(1, limit + 1) if grid[0] % n == 0)
    if math.prod(workgroup) > limit:
        raise Unsupported(f"the work-group is larger than the kernel's limit of {limit}")

    geometry: Json = {"grid": grid, "workgroup": workgroup, "dims": dims}
    if any(offset := triple("global_offset", 0)):
        geometry["offset"] = offset
    return geometry


def _argument(parameter: Parameter, before: Argument | None, after: Argument | None) -> Json:
    given = after or before
    assert given is not None
    match parameter.kind:
        case "by_value" if not given.is_buffer and given.size == parameter.size:
            name, values = _contents(given)
            return {"type": name, "value": values if len(values) > 1 else values[0]}
        case "dynamic_shared_pointer" if given.elements is None:
            return {"lds_bytes": given.size}
        case "global_buffer" if given.elements is None:
            return {"null": True}
        case "global_buffer" if given.is_buffer and after:
            return _output(before, after)
        case "global_buffer" if given.is_buffer:
            name, values = _contents(given)
            return {"type": name, "buffer": values}
    raise Unsupported(f"argument {given.index} does not fit its {parameter.kind} parameter")


def _numbers(argument: Argument) -> list[Number]:
    assert argument.elements is not None
    return [0 if element is None else element for element in argument.elements]


def _contents(argument: Argument) -> tuple[str, list[Any]]:
    """The type and JSON values of an input; raw bits if it has a NaN whose sign matters."""
    scalar, values = argument.scalar, _numbers(argument)
    if any(map(is_negative_nan, values)):
        bits = unsigned_like(scalar)
        return bits.name, bits.unpack(scalar.pack(values))
    return scalar.name, [to_json(value) for value in values]


def _output(before: Argument | None, after: Argument) -> Json:
    assert after.elements is not None
    result: Json = {"type": after.scalar.name}
    if before is None:
        result["count"] = after.count
    elif before.elements is None or before.size != after.size:
        raise Unsupported(f"arg_in and arg_out {after.index} do not describe one buffer")
    else:
        # The two lines may give different types; a launch file has one.
        initial = after.scalar.unpack(before.scalar.pack(_numbers(before)))
        result["buffer"] = [to_json(value) for value in initial]

    expected = after.elements
    if after.ulp is not None and after.ulp >= _ANY_VALUE_ULP:
        expected = [e if e is not None and math.isfinite(e) else None for e in expected]
    result["expect"] = [to_json(element) for element in expected]

    if after.ulp is not None:
        result["ulp"] = after.ulp
    elif after.tolerance:
        result["tolerance"] = after.tolerance
    elif after.tolerance is not None and after.scalar.is_float:
        result["ulp"] = 0
    return result
