"""SIMT functions: their launch bounds, where lanes meet again, and C functions that store through a pointer."""

import re

from ascendsim.machine.chips import Arch, archs_with, labels
from ascendsim.toolchain.translator.functions import FunctionDefinition
from ascendsim.toolchain.translator.kernels import KernelDefinition
from ascendsim.toolchain.translator.tokens import Tokens

_DEFAULT_BOUND, _MOST_THREADS = "1024", "2048"
_WARP_WORDS = re.compile(
    r"asc_(shfl\w*|ballot|all|any|activemask|reduce_(add|max|min)|threadfence\w*)"
    r"|Warp\w+Sync|WarpActiveMask|Uni|ThreadFence|coalesced_threads|binary_partition"
)
_GROUP_MEMBERS = ("sync", "shfl", "shfl_up", "shfl_down", "shfl_xor", "any", "all", "ballot")
_TOGETHER = "::ascendsim::simt::Together ascendsim_together"
_AROUND = f" if ({_TOGETHER}; false) {{}} else "
# The C library's would store unseen.
_STORING = {
    "sincosf": "SineAndCosine",
    "modff": "FractionAndWhole",
    "frexpf": "FractionAndExponent",
    "remquof": "RemainderAndQuotient",
}


def refuse_simt(
    tokens: Tokens, functions: list[FunctionDefinition], kernels: list[KernelDefinition], arch: Arch
) -> None:
    """For an architecture that has none."""
    others = archs_with("simt")
    for function in _entries(functions, kernels):
        raise tokens.error(
            function.parameters,
            f"SIMT exists on {labels(others)}, not on {arch.label}: "
            f"use --npu-arch={others[0].label}, or --soc {others[0].default_soc}",
        )


def write_launch_bounds(tokens: Tokens, functions: list[FunctionDefinition], kernels: list[KernelDefinition]) -> None:
    """Call it before the keywords are dropped."""
    for function in _entries(functions, kernels):
        assert function.body is not None
        tokens.append(function.body, f" ::ascendsim::simt::LaunchBound<({_bound(tokens, function)})>();")


def route_clock(tokens: Tokens, functions: list[FunctionDefinition]) -> None:
    """On the device `clock()` counts the core's cycles."""
    for index in tokens.find("clock"):
        is_call = tokens.words[index + 1 : index + 3] == ["(", ")"] and tokens[index - 1] not in (".", "->", "::")
        if is_call and any(each.body and each.body < index < tokens.partner[each.body] for each in functions):
            tokens.replace(index, index, " (uint64_t)::AscendC::GetSystemCycle")


def rewrite_threads(
    tokens: Tokens, functions: list[FunctionDefinition], kernels: list[KernelDefinition], *, all_simt: bool
) -> None:
    """With `all_simt` any device function may be a thread's; otherwise only those marked so."""
    entries = _entries(functions, kernels)
    bodies = {
        function: range(function.body, tokens.partner[function.body])
        for function in functions
        if function.body is not None and (all_simt or function.specifiers & {"__simt_vf__", "__simt_callee__"})
    }
    rendezvous = _rendezvous_words(tokens, bodies)
    for function, body in bodies.items():
        if rendezvous.intersection(tokens.words[body.start : body.stop]):
            if function not in entries:
                tokens.append(body.start, f" {_TOGETHER};")
            _Statements(tokens, rendezvous).mark(body.start)
        for index in body:
            if tokens[index] in _STORING and tokens[index + 1] == "(" and tokens[index - 1] not in (".", "->", "::"):
                tokens.replace(index, index, f" ::ascendsim::simt::{_STORING[tokens[index]]}")


def _entries(functions: list[FunctionDefinition], kernels: list[KernelDefinition]) -> list[FunctionDefinition]:
    marked = [function for function in functions if function.body is not None and "__simt_vf__" in function.specifiers]
    return marked + [kernel.function for kernel in kernels if kernel.is_simt]


def _bound(tokens: Tokens, function: FunctionDefinition) -> str:
    for index in range(function.start, function.body or 0):
        if tokens[index] == "__launch_bounds__" and tokens[index + 1] == "(":
            first = tokens.split_at_commas(index + 2, tokens.partner[index + 1])[:1]
            return tokens.one_line(first[0].start, first[0].stop) if first else ""
    return _MOST_THREADS if "__maxnreg__" in function.specifiers else _DEFAULT_BOUND


def _rendezvous_words(tokens: Tokens, bodies: dict[FunctionDefinition, range]) -> set[str]:
    """The names of warp operations, and of the functions that lead to one."""
    used = {function: set(tokens.words[body.start : body.stop]) for function, body in bodies.items()}
    rendezvous = {word for words in used.values() for word in words if _WARP_WORDS.fullmatch(word)}
    if bodies and "cooperative_groups" in tokens.words:
        rendezvous.update(_GROUP_MEMBERS)
    while more := {_name(tokens, function) for function, words in used.items() if words & rendezvous} - rendezvous:
        rendezvous |= more
    return rendezvous


def _name(tokens: Tokens, function: FunctionDefinition) -> str:
    index = tokens.name_before(function.parameters)
    return tokens[index] if tokens.is_name(index) else ""


class _Statements:
    """Wraps each branch, loop and loop body that has a warp operation in it."""

    def __init__(self, tokens: Tokens, rendezvous: set[str]) -> None:
        self._tokens, self._rendezvous = tokens, rendezvous

    def mark(self, start: int) -> int:
        """Returns the index after the statement at `start`."""
        tokens, word = self._tokens, self._tokens[start]
        if word == "[":  # an attribute, such as [[likely]]
            return self.mark(tokens.partner[start] + 1)
        if word == "{":
            index = start + 1
            while index < tokens.partner[start]:
                index = self.mark(index)
            return tokens.partner[start] + 1
        if word in ("case", "default") or (tokens.is_name(start) and tokens[start + 1] == ":"):
            return next((index for index in tokens.level(start) if tokens[index] == ":"), start) + 1
        if word not in ("if", "for", "while", "switch", "do"):
            return self._simple(start)
        is_constant = tokens[start + 1] == "constexpr"
        body = start + 1 if word == "do" else tokens.partner.get(start + 1 + is_constant, start) + 1
        end = self.mark(body)
        if word in ("for", "while", "do"):
            self._wrap(body, end)
        if word == "do":
            end = self._simple(end)
        elif word == "if" and tokens[end] == "else":
            end = self.mark(end + 1)
        if not is_constant:
            self._wrap(start, end)
        return end

    def _simple(self, start: int) -> int:
        last = start
        for last in self._tokens.level(start):
            if self._tokens[last] == ";":
                break
        return max(self._tokens.partner.get(last, last), last) + 1

    def _wrap(self, start: int, end: int) -> None:
        if self._rendezvous.intersection(self._tokens.words[start:end]):
            self._tokens.append(start - 1, _AROUND)
