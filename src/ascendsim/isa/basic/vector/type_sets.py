"""The groups of element types that the reference pages keep listing."""

from ascendsim.isa import dtypes as t

FLOATS = (t.float16, t.float32)
SIGNED = (t.int16, t.int32)
UNSIGNED = (t.uint16, t.uint32)
BYTES = (t.int8, t.uint8)
HALFWORDS = (t.int16, t.uint16)
LONGS = (t.int64, t.uint64)
COMPLEX = (t.complex32, t.complex64)
FLOAT8S = (t.float8_e4m3, t.float8_e5m2, t.float8_e8m0, t.hifloat8)
FLOAT4S = (t.float4_e2m1, t.float4_e1m2)
INTEGERS = (*BYTES, *SIGNED, *UNSIGNED, *LONGS)
ARITHMETIC = (*SIGNED, *FLOATS)
WORDS = (*SIGNED, *UNSIGNED, *FLOATS, t.bfloat16)  # everything of 16 or 32 bits
REALS = (*BYTES, *WORDS, *LONGS)
