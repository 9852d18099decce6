"""The form in which a built program carries an AI CPU library."""

import hashlib
import struct

from ascendsim.support.build_format import BUILD_FORMAT

MAGIC = b"ASCENDSIM AICPU\0"
HEADER = struct.Struct("<16sIQ16s")  # magic, build format, the library's size and its digest


def digest_of(library: bytes) -> bytes:
    return hashlib.sha256(library).digest()[:16]


def pack_image(library: bytes) -> bytes:
    return HEADER.pack(MAGIC, BUILD_FORMAT, len(library), digest_of(library)) + library
