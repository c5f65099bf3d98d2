"""Short LLVM code for what kernels do most: reading and writing one element, `len`, and counting upward.

numba spends some 35 instructions on an element and 130 on a loop, and leaves LLVM to remove most of them. The time
to compile follows their number. These forms mean the same, and `shortcuts` puts them in place while a kernel compiles.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types


def preferring_short_forms(plain: Any) -> Any:
    """In place of a context's `get_function`."""

    def get_function(context: Any, function: Any, signature: Any, **options: Any) -> Any:
        usual = partial(plain, context, function, signature, **options)
        form = _form(getattr(function, "typing_key", function), [*map(types.unliteral, signature.args)])
        if form is None or context.enable_boundscheck:
            return usual()

        def emit(builder: Any, args: Any, loc: Any = None) -> Any:
            result = form(context, builder, signature, *args)
            return usual()(builder, args, loc) if result is NotImplemented else result

        return emit

    return get_function


def skipping_plain_data(plain: Any) -> Any:
    """In place of `NRTContext.get_meminfos`, which takes every value apart to look for references."""

    def get_meminfos(runtime: Any, builder: Any, kind: Any, value: Any) -> list:
        if isinstance(kind, types.Array):
            return [(kind.dtype, _field(runtime._context, builder, kind, value, "meminfo"))]
        holds_any = runtime._context.data_model_manager[kind].contains_nrt_meminfo()
        return plain(runtime, builder, kind, value) if holds_any else []

    return get_meminfos


def _form(function: Any, kinds: list) -> Callable[..., Any] | None:
    first = kinds[0] if kinds else None
    if type(first) is types.Array and first.ndim:
        if function is len:
            return _length
        if function in (operator.getitem, operator.setitem) and _is_element(first, kinds[1], kinds[2:]):
            return _read if function is operator.getitem else _write
    if function is range and len(kinds) < 3 and all(kind == types.int64 for kind in kinds):
        return _range
    if first == types.range_state64_type and function == "getiter":
        return _begin
    return _next if first == types.range_iter64_type and function == "iternext" else None


def _is_element(array: Any, index: Any, values: list) -> bool:
    axes = _axes(index)
    is_number = all(isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in (array.dtype, *values))
    is_whole = len(axes) == array.ndim and all(isinstance(axis, types.Integer) for axis in axes)
    return is_number and is_whole and array.layout == "C" and array.aligned


def _axes(index: Any) -> Any:
    return getattr(index, "types", [index])


def _field(context: Any, builder: Any, kind: Any, value: Any, name: str, *within: int) -> Any:
    return builder.extract_value(value, [context.data_model_manager[kind].get_field_position(name), *within])


def _length(context: Any, builder: Any, signature: Any, array: Any) -> Any:
    return _field(context, builder, signature.args[0], array, "shape", 0)


def _address(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    kind, axes = signature.args[:2]
    places, offset = cgutils.unpack_tuple(builder, index) if isinstance(axes, types.BaseTuple) else [index], None
    for axis, (integer, place) in enumerate(zip(_axes(axes), places, strict=True)):
        place = context.cast(builder, place, types.unliteral(integer), types.intp)
        size = _field(context, builder, kind, array, "shape", axis) if axis or integer.signed else None
        if integer.signed:
            place = builder.select(builder.icmp_signed("<", place, place.type(0)), builder.add(place, size), place)
        offset = place if offset is None else builder.add(builder.mul(offset, size), place)
    return builder.gep(_field(context, builder, kind, array, "data"), [offset])


def _read(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    return context.unpack_value(builder, signature.args[0].dtype, _address(context, builder, signature, array, index))


def _write(context: Any, builder: Any, signature: Any, array: Any, index: Any, value: Any) -> None:
    dtype, address = signature.args[0].dtype, _address(context, builder, signature, array, index)
    context.pack_value(builder, dtype, context.cast(builder, value, signature.args[2], dtype), address)


def _packed(context: Any, builder: Any, kind: Any, **fields: Any) -> Any:
    model = context.data_model_manager[kind]
    value = ir.Constant(model.get_value_type(), ir.Undefined)
    for name, field in fields.items():
        value = builder.insert_value(value, field, model.get_field_position(name))
    return value


def _range(context: Any, builder: Any, signature: Any, *bounds: Any) -> Any:
    start, stop = bounds if len(bounds) == 2 else (bounds[0].type(0), *bounds)
    state = _packed(context, builder, signature.return_type, start=start, stop=stop, step=stop.type(1))
    state.upward_bounds = start, stop
    return state


def _begin(context: Any, builder: Any, signature: Any, state: Any) -> Any:
    if not hasattr(state, "upward_bounds"):
        return NotImplemented
    start, stop = state.upward_bounds
    at, left = (cgutils.alloca_once_value(builder, value) for value in (start, builder.sub(stop, start)))
    return _packed(context, builder, signature.return_type, iter=at, stop=stop, step=stop.type(1), count=left)


def _next(context: Any, builder: Any, signature: Any, iterator: Any) -> Any:
    at, step, left = (_field(context, builder, signature.args[0], iterator, name) for name in ("iter", "step", "count"))
    value, count = builder.load(at), builder.load(left)
    builder.store(builder.add(value, step), at)
    builder.store(builder.sub(count, count.type(1), flags=["nsw"]), left)
    is_valid = builder.icmp_signed(">", count, count.type(0))
    return _packed(context, builder, signature.return_type, first=value, second=is_valid)
