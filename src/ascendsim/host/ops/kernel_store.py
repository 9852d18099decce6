"""The kernels of one packaged operator. Those that the package does not hold are compiled on first use."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from ascendsim.executor.binary import BinaryError, load_binary
from ascendsim.host.ops.descriptions import DescriptionError, Recipe, Row, no_such_key, read_archive
from ascendsim.host.ops.headers import Status, require
from ascendsim.machine.chips import Chip
from ascendsim.machine.launch import CoreKernel
from ascendsim.runtime.errors import CallError


class KernelStore:
    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        """`read(offset, size)` gives the bytes of the operator's archive."""
        try:
            self._archive = read_archive(read)
        except DescriptionError as error:
            raise CallError(Status.INNER_OP_FILE_INVALID, str(error)) from None
        self.record = self._archive.operator
        self._name: str = self.record["name"]
        self._loaded: dict[tuple[str, int], CoreKernel] = {}

    def rows(self, chip: Chip) -> list[Row]:
        """The combinations of types and formats that have kernels."""
        arch = chip.arch.number
        rows = [row for variant in self._archive.variants if variant.arch == arch for row in variant.rows]
        rows += [row for recipe in self._archive.recipes if recipe.arch == arch for row in recipe.rows]
        require(rows, f"the package has no kernel of {self._name} for {chip.name}", Status.INNER_FIND_KERNEL_ERROR)
        return rows

    def keys(self, chip: Chip) -> list[int]:
        """The tiling keys that its kernels have."""
        for recipe in self._archive.recipes:
            if recipe.arch == chip.arch.number:
                return list(json.loads(self._follow(recipe, recipe.rows, None)))
        return [variant.key for variant in self._archive.variants if variant.arch == chip.arch.number]

    def kernel(self, chip: Chip, row: Row, key: int) -> CoreKernel:
        """`row` is one of `rows`."""
        if (place := (json.dumps(row), key)) not in self._loaded:
            try:
                binary = load_binary(self._binary(chip, row, key))
            except BinaryError as error:
                raise CallError(Status.INNER_OP_FILE_INVALID, str(error)) from None
            info = binary.find(f"entry_{key}")
            assert info is not None
            self._loaded[place] = replace(binary.kernel(info), name=self._name)
        return self._loaded[place]

    def _binary(self, chip: Chip, row: Row, key: int) -> bytes:
        arch = chip.arch.number
        for recipe in self._archive.recipes:
            if recipe.arch == arch:
                return self._follow(recipe, row, key)
        variants = {each.key: each for each in self._archive.variants if each.arch == arch and row in each.rows}
        require(key in variants, no_such_key(self._name, key, variants), Status.INNER_FIND_KERNEL_ERROR)
        return self._archive.binaries[variants[key].binary]

    def _follow(self, recipe: Recipe, row: Row | list[Row], key: int | None) -> bytes:
        """The kernel binary. For several rows and no key, the list of keys, as JSON."""
        return built_kernel(self._name, tuple(recipe.command), json.dumps([recipe.source, row, key]))


@cache
def built_kernel(operator: str, command: tuple[str, ...], request: str = "") -> bytes:
    """The file whose path the command prints. It runs once in a job, since even a cached kernel costs its start."""
    try:
        done = subprocess.run(command, input=request.encode(), capture_output=True)
        printed = done.stderr.decode(errors="replace").strip()
        message = printed or f"compiling the kernel of {operator} ended with status {done.returncode}"
        require(not done.returncode, message, Status.INNER_FIND_KERNEL_ERROR)
        return Path(os.fsdecode(done.stdout)).read_bytes()
    except OSError as error:
        message = f"can't compile the kernel of {operator}: {error}; build the package again"
        raise CallError(Status.INNER_FIND_KERNEL_ERROR, message) from None
