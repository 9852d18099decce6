"""Short vectors, and the names of barriers, atomics, warp operations and memory accesses."""

from __future__ import annotations

from collections.abc import Iterator

from ascendsim.isa.simt.codegen.forms import function, in_class_namespace, typed

_ELEMENTS = {
    "char": "signed char",
    "uchar": "unsigned char",
    "short": "short",
    "ushort": "unsigned short",
    "int": "int",
    "uint": "unsigned int",
    "long": "long",
    "ulong": "unsigned long",
    "longlong": "long long",
    "ulonglong": "unsigned long long",
    "float": "float",
}
_PAIRS = {"half2": "half", "bfloat16x2_t": "bfloat16_t"}
_BYTE_PAIRS = {"float8_e4m3x2_t": "float8_e4m3_t", "float8_e5m2x2_t": "float8_e5m2_t", "hifloat8x2_t": "hifloat8_t"}
_ATOMICS = ("Add", "Sub", "Exch", "Max", "Min", "Inc", "Dec", "And", "Or", "Xor")
_TYPED = "typename T"
_SHUFFLES = {
    "": ("kIndex", "int32_t"),
    "up": ("kUp", "uint32_t"),
    "down": ("kDown", "uint32_t"),
    "xor": ("kButterfly", "int32_t"),
}
_REDUCTIONS = {"add": "kSum", "max": "kLargest", "min": "kSmallest"}
# The C name, the name in AscendC::Simt, the result, the parameters and the value.
_BOTH = [
    ("asc_syncthreads", "ThreadBarrier", "void", "", "ascendsim_thread_barrier(0)"),
    ("asc_threadfence", "ThreadFence", "void", "", "ascendsim_thread_fence(true)"),
    ("asc_all", "WarpAllSync", "int32_t", "int32_t predicate", "$Ballot(!predicate) == 0"),
    ("asc_any", "WarpAnySync", "int32_t", "int32_t predicate", "$Ballot(predicate) != 0"),
    ("asc_ballot", "WarpBallotSync", "uint32_t", "int32_t predicate", "$Ballot(predicate)"),
    ("asc_activemask", "WarpActiveMask", "uint32_t", "", "$Ballot(true)"),
]
_LANE_MASKS = {"eq": "1u << $Lane()", "lt": "(1u << $Lane()) - 1", "le": "(2u << $Lane()) - 1"}
_LANE_MASKS |= {"ge": "~0u << $Lane()", "gt": "~1u << $Lane()"}
_SPACES = (("Global", "global"), ("Ubuf", "ubuf"), ("Local", "local"))


def short_vectors() -> Iterator[str]:
    for name, element in _PAIRS.items():
        yield from _short_vector(name, element, "xy", arithmetic=True)
    for name, element in _BYTE_PAIRS.items():
        yield from _short_vector(name, element, "xy", arithmetic=False)
    for name, element in _ELEMENTS.items():
        for fields in ("xy", "xyz", "xyzw"):
            vector = f"{name}{len(fields)}"
            yield from _short_vector(vector, element, fields, arithmetic=True)
            yield function(vector, f"make_{vector}", typed(element, fields), f"{{{', '.join(fields)}}}")


def _short_vector(name: str, element: str, fields: str, *, arithmetic: bool) -> Iterator[str]:
    alignment = f"{1 if len(fields) == 3 else len(fields)} * sizeof({element})"
    yield f"struct alignas({alignment}) {name} {{ {element} {', '.join(fields)}; ASCENDSIM_TRACED_ASSIGNMENT({name})"
    for sign in "+-*/" * arithmetic:
        parts = ", ".join(f"static_cast<{element}>({field} {sign} other.{field})" for field in fields)
        yield function(name, f"operator{sign}", f"const {name}& other", f"{{{parts}}}", "int = 0").replace(
            ") {", ") const {", 1
        )
        yield function(f"{name}&", f"operator{sign}=", f"const {name}& other", f"*this = *this {sign} other", "int = 0")
    yield "};"


def functions() -> Iterator[str]:
    shared: list[tuple[list[str], str, str, str, str, str]] = [([c], *rest, "") for c, *rest in _BOTH]  # type: ignore[misc]
    for kind in _ATOMICS:
        names, value = [f"asc_atomic_{kind.lower()}", f"atomic{kind}"], f"$Atomic<$k{kind}>(address, val)"
        shared.append((names, f"Atomic{kind}", "$Plain<T>", "T* address, $Plain<T> val", value, _TYPED))
    parameters, value = "T* address, $Plain<T> compare, $Plain<T> val", "$Atomic<$kCas>(address, val, compare)"
    shared.append((["asc_atomic_cas", "atomicCAS"], "AtomicCas", "$Plain<T>", parameters, value, _TYPED))
    for suffix, (kind, operand) in _SHUFFLES.items():
        parameters = f"T var, {operand} operand, int32_t width = warpSize"
        value = f"$Shuffle<${kind}, $Promoted<T>>(var, operand, width)"
        name = f"asc_shfl_{suffix}".rstrip("_")
        shared.append(([name], f"WarpShfl{suffix.title()}Sync", "$Promoted<T>", parameters, value, _TYPED))
    for suffix, kind in _REDUCTIONS.items():
        value = f"$Reduce<${kind}, $Promoted<T>>(val)"
        shared.append(
            ([f"asc_reduce_{suffix}"], f"WarpReduce{suffix.title()}Sync", "$Promoted<T>", "T val", value, _TYPED)
        )
    for names, _, result, parameters, value, template in shared:
        yield from (function(result, name, parameters, value, template) for name in names)
    yield from _only_in_c()
    in_class = [function(result, name, *rest) for _, name, result, *rest in shared]
    yield from in_class_namespace([*in_class, *_only_in_class()])


def _only_in_c() -> Iterator[str]:
    yield function("void", "asc_threadfence_block", "", "ascendsim_thread_fence(false)")
    yield function("int32_t", "laneid", "", "$Lane()")
    yield from (function("int32_t", f"lanemask_{name}", "", value) for name, value in _LANE_MASKS.items())
    for name in ("asc_ldcg", "asc_ldca"):
        yield function("$Plain<T>", name, "T* address", "*address", _TYPED)
    for name in ("asc_stcg", "asc_stwt"):
        yield function("void", name, "T* address, $Plain<T> val", "void(*address = val)", _TYPED)
    for name in ("asc_dcci_single", "asc_dcci_entire"):  # threads have no data cache here
        yield function("void", name, "const volatile void*", "")
    yield function("void", "asc_nop", "", "")
    for number, (title, name) in enumerate(_SPACES):
        yield function("unsigned int", f"__is{title}", "const void* ptr", f"ascendsim_space_of(ptr) == {number}")
        to_bits, from_bits = ("uint32_t(size_t(ptr))", "ascendsim_onchip_address(0, bits)")
        if name != "ubuf":
            to_bits, from_bits = "size_t(ptr)", "bits"
        yield function("size_t", f"__cvta_generic_to_{name}", "const void* ptr", to_bits)
        yield function("void*", f"__cvta_{name}_to_generic", "size_t bits", f"reinterpret_cast<void*>({from_bits})")


def _only_in_class() -> Iterator[str]:
    yield "using Dim3 = ::dim3; using ::AscendC::printf; using ::AscendC::PRINTF;"
    for name, variable in (("GetThreadIdx", "threadIdx"), ("GetThreadNum", "blockDim")):
        check = 'static_assert(dim >= 0 && dim <= 2, "a dimension is 0, 1 or 2");'
        value = f"dim == 0 ? ::{variable}.x : dim == 1 ? ::{variable}.y : ::{variable}.z"
        yield function("uint32_t", name, "", value, "int32_t dim = 0").replace("{", f"{{ {check}", 1)
    yield function("int32_t", "GetWarpSize", "", "warpSize")
    yield function("uint32_t", "GetBlockIdx", "", "::blockIdx.x")
    yield function("uint32_t", "GetBlockNum", "", "::gridDim.x")
    yield function(
        "int32_t",
        "Uni",
        "int32_t predicate",
        "$Ballot(bool(predicate) != bool(asc_shfl(predicate, __builtin_ctz($Ballot(true))))) == 0",
    )
