#!/usr/bin/env python3
"""Print ir/src/intrinsic/table.txt, by asking an installed LLVM about its intrinsics.

Usage: ci/intrinsic_table.py /usr/lib/llvm-22 > ir/src/intrinsic/table.txt
The format is described in ir/src/intrinsic/table.rs.
"""

from __future__ import annotations

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TARGETS = ("", "aarch64", "amdgcn", "arm", "riscv", "x86")
USUAL = {"nocallback", "nofree", "nosync", "nounwind", "willreturn"}
OVERLOADED = {"iAny": "int", "fAny": "float", "vAny": "vector", "pAny": "pointer", "Any": "any"}
TYPE = r"(?:\{.*\}|<[^>]*>|target\([^)]*\)|\.\.\.|\w+(?: addrspace\(\d+\))?)"

Record = dict[str, Any]


def type_word(record: Record) -> str:
    kind, value_type = record["!superclasses"][-1], str(record["VT"]["def"])
    if kind == "LLVMMatchType":
        return f"={record['Number']}"
    if kind == "LLVMVectorElementType":
        return f"lane{record['Number']}"
    if kind == "LLVMVectorOfAnyPointersToElt":
        return "pointers"
    if kind == "LLVMQualPointerType":
        return "ptr"
    if re.fullmatch(r"(nx)?(v\d+)?(i|f|bf)\d+|token", value_type):
        return value_type
    return {**OVERLOADED, "MetadataVT": "Metadata", "isVoid": "..."}.get(value_type, "_")


class Llvm:
    """The few calls of LLVM's C interface that declare an intrinsic and print it."""

    def __init__(self, root: Path) -> None:
        self.library = ctypes.CDLL(str(root / "lib/libLLVM.so"))
        integer = self.call("LLVMInt32Type")
        pointer = self.call("LLVMPointerType", integer, 0)
        # 1680 lanes can be split into any number of parts up to eight, and halved again.
        lanes = (integer, self.call("LLVMDoubleType"), pointer)
        ints, floats, pointers = (self.call("LLVMVectorType", lane, 1680) for lane in lanes)
        self.samples = {"int": ints, "any": ints, "vector": ints, "float": floats}
        self.samples |= {"pointer": pointer, "pointers": pointers}

    def call(self, name: str, *args: object) -> ctypes.c_void_p:
        function = getattr(self.library, name)
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*args))

    def declaration(self, name: str, words: list[str]) -> str:
        overloads = [self.samples[word] for word in words if word in self.samples]
        module = self.call("LLVMModuleCreateWithName", b"m")
        number = self.library.LLVMLookupIntrinsicID(name.encode(), ctypes.c_size_t(len(name)))
        array = (ctypes.c_void_p * len(overloads))(*overloads)
        self.call("LLVMGetIntrinsicDeclaration", module, number, array, ctypes.c_size_t(len(overloads)))
        return ctypes.string_at(self.call("LLVMPrintModuleToString", module)).decode()


def attribute_columns(text: str) -> list[str]:
    declaration = re.search(r"declare (.*?) @[\w.]+\((.*)\)( #0)?\n", text)
    assert declaration, text
    group = re.search(r"attributes #0 = \{ (.*) \}", text)
    words = group[1].split() if group else []
    if USUAL <= set(words):
        words = ["*"] + [word for word in words if word not in USUAL]
    result = re.match(r"(?:(?:noundef|nonnull|noalias|align \d+|(?:range|dereferenceable)\([^)]*\)) )*", declaration[1])
    assert result, text
    parameters = re.split(r", (?![^(]*\))(?![^{]*\})", declaration[2]) if declaration[2] else []
    return [" ".join(words), result[0].strip(), *(re.sub(f"^{TYPE} ?", "", each) for each in parameters)]


def rows(root: Path) -> Iterator[list[str]]:
    include = root / "include"
    command = [f"{root}/bin/llvm-tblgen", "--dump-json", f"-I{include}", f"{include}/llvm/IR/Intrinsics.td"]
    records = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    llvm = Llvm(root)
    for key in records["!instanceof"]["Intrinsic"]:
        record = records[key]
        if record["TargetPrefix"] in TARGETS:
            name = record["LLVMName"] or "llvm." + key.removeprefix("int_").replace("_", ".")
            results, parameters = ([type_word(records[t["def"]]) for t in record[k]] for k in ("RetTypes", "ParamTypes"))
            attributes = attribute_columns(llvm.declaration(name, results + parameters))
            yield [name.removeprefix("llvm."), " ".join(results), " ".join(parameters), *attributes]


if __name__ == "__main__":
    for row in sorted(rows(Path(sys.argv[1]))):
        print("|".join(row).rstrip("|"))
