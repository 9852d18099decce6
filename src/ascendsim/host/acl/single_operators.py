"""The headers for operators that run through the graph engine. Projects include them; their calls refuse by name."""

from __future__ import annotations

from ascendsim.runtime.c_types import Header
from ascendsim.runtime.errors import ACL
from ascendsim.runtime.headers import RT
from ascendsim.runtime.host_calls import unsupported

_OPERATORS = Header("acl/acl_op.h", ACL, (RT.path,))
_COMPILER = Header("acl/acl_op_compiler.h", ACL, (_OPERATORS.path,))
_OPERATORS.opaque("aclopAttr")
_OPERATORS.enumerators("aclopEngineType", "ACL_ENGINE_", "SYS AICORE VECTOR")
_COMPILER.enumerators("aclopCompileType", "ACL_COMPILE_", "SYS UNREGISTERED")
_COMPILER.enumerators(
    "aclCompileOpt",
    "ACL_",
    """PRECISION_MODE AICORE_NUM AUTO_TUNE_MODE OP_SELECT_IMPL_MODE OPTYPELIST_FOR_IMPLMODE OP_DEBUG_LEVEL DEBUG_DIR
    OP_COMPILER_CACHE_MODE OP_COMPILER_CACHE_DIR OP_PERFORMANCE_MODE OP_JIT_COMPILE OP_DETERMINISTIC CUSTOMIZE_DTYPES
    OP_PRECISION_MODE ALLOW_HF32 PRECISION_MODE_V2 OP_DEBUG_OPTION""",
)
_CALL = """const char* opType, int numInputs, aclTensorDesc** inputDesc, aclDataBuffer** inputs, int numOutputs,
    aclTensorDesc** outputDesc, aclDataBuffer** outputs, aclopAttr* attr"""
_ATTRIBUTE = "aclopAttr* attr, const char* attrName"
_ATTRIBUTE_TYPES = {"Bool": "uint8_t", "Int": "int64_t", "Float": "float"}
unsupported(
    _OPERATORS,
    "aclError aclopSetModelDir(const char* modelDir)",
    "aclopAttr* aclopCreateAttr()",
    "void aclopDestroyAttr(const aclopAttr* attr)",
    *(f"aclError aclopSetAttr{name}({_ATTRIBUTE}, {kind} attrValue)" for name, kind in _ATTRIBUTE_TYPES.items()),
    *(
        f"aclError aclopSetAttrList{name}({_ATTRIBUTE}, int numValues, const {kind}* values)"
        for name, kind in _ATTRIBUTE_TYPES.items()
    ),
    f"aclError aclopSetAttrString({_ATTRIBUTE}, const char* attrValue)",
    f"aclError aclopExecuteV2({_CALL}, aclrtStream stream)",
)
unsupported(
    _COMPILER,
    "aclError aclSetCompileopt(aclCompileOpt opt, const char* value)",
    f"""aclError aclopCompileAndExecuteV2({_CALL}, aclopEngineType engineType, aclopCompileType compileFlag,
    const char* opPath, aclrtStream stream)""",
)
