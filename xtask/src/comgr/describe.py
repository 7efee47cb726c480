"""Prints a code object's target, kernels and arguments as comgr reads them. Arguments: the library, the file."""

import sys
from ctypes import CDLL, byref, c_size_t, c_uint64, create_string_buffer
from pathlib import Path

DATA_KIND_EXECUTABLE = 8
SYMBOL_INFO_SIZE = 3
SYMBOL_INFO_VALUE = 5

library = CDLL(sys.argv[1])


def call(function: str, *arguments: object) -> None:
    if status := getattr(library, f"amd_comgr_{function}")(*arguments):
        sys.exit(f"amd_comgr_{function} failed with status {status}")


def result(function: str, *arguments: object) -> c_uint64:
    """Calls a function whose last argument receives a handle or a number."""
    value = c_uint64()
    call(function, *arguments, byref(value))
    return value


def string(function: str, handle: c_uint64) -> str:
    size = c_size_t()
    call(function, handle, byref(size), None)
    buffer = create_string_buffer(size.value)
    call(function, handle, byref(size), buffer)
    return buffer.value.decode()


def field(node: c_uint64, key: str) -> str:
    return string("get_metadata_string", result("metadata_lookup", node, key.encode()))


def items(node: c_uint64, key: str) -> list[c_uint64]:
    array = result("metadata_lookup", node, key.encode())
    count = result("get_metadata_list_size", array).value
    return [result("index_list_metadata", array, c_size_t(index)) for index in range(count)]


def main() -> None:
    contents = Path(sys.argv[2]).read_bytes()
    data = result("create_data", DATA_KIND_EXECUTABLE)
    call("set_data", data, c_size_t(len(contents)), contents)
    print(string("get_data_isa_name", data))
    for kernel in items(result("get_data_metadata", data), "amdhsa.kernels"):
        for name in (field(kernel, ".name"), field(kernel, ".symbol")):
            symbol = result("symbol_lookup", data, name.encode())
            address, size = (result("symbol_get_info", symbol, info) for info in (SYMBOL_INFO_VALUE, SYMBOL_INFO_SIZE))
            print(name, address.value, size.value)
        sizes = (".kernarg_segment_size", ".group_segment_fixed_size", ".private_segment_fixed_size", ".wavefront_size")
        print(*(field(kernel, key) for key in sizes))
        for argument in items(kernel, ".args"):
            print(*(field(argument, key) for key in (".value_kind", ".offset", ".size")))


main()
