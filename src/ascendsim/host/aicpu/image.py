"""The form in which a built program carries an AI CPU library."""

import hashlib
import struct

MAGIC = b"ASCENDSIM AICPU\0"
VERSION = 1
HEADER = struct.Struct("<16sIQ16s")  # magic, version, the library's size and its digest


def digest_of(library: bytes) -> bytes:
    return hashlib.sha256(library).digest()[:16]


def pack_image(library: bytes) -> bytes:
    return HEADER.pack(MAGIC, VERSION, len(library), digest_of(library)) + library
