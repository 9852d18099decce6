"""Seeded input for the tests of parsers. Set FUZZ_SECONDS to have each go on for that long, with a fresh seed."""

import copy
import os
import random
import time

JSON_ODDITIES = [None, True, -1, 0, 1, 1.5, 2**70, float("inf"), "", "0", "a\0b", "\ud800", "秩", [], [[]], [1], {}]


def rounds(quick):
    """A generator of random numbers for each round. A failure prints the seed, which FUZZ_SEED repeats."""
    seconds = float(os.environ.get("FUZZ_SECONDS", 0))
    seed = int(os.environ.get("FUZZ_SEED", time.time() if seconds else 0))
    print(f"FUZZ_SEED={seed}")
    chance, deadline, count = random.Random(seed), time.monotonic() + seconds, 0
    while count < quick or time.monotonic() < deadline:
        count += 1
        yield chance
    print(f"{count} rounds")


def damaged(chance, data):
    """With a few bits flipped, and sometimes cut or extended."""
    data = bytearray(data)
    for _ in range(chance.randrange(1, 4) if data else 0):
        data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    if chance.random() < 0.2:
        data[chance.randrange(len(data) + 1) :] = chance.randbytes(chance.randrange(4))
    return bytes(data)


def with_an_odd_field(chance, document):
    """A copy of a JSON document with one value replaced, removed or renamed."""
    holder = [copy.deepcopy(document)]
    places = [(holder, 0)]
    for parent, key in places:
        if isinstance(child := parent[key], dict | list):
            places += [(child, inner) for inner in (child if isinstance(child, dict) else range(len(child)))]
    parent, key = chance.choice(places)
    if isinstance(parent, dict) and chance.random() < 0.3:
        value = parent.pop(key)
        if chance.random() < 0.5:
            parent[chance.choice(["", "other", "\0", "\ud800"])] = value
    else:
        parent[key] = chance.choice(JSON_ODDITIES)
    return holder[0]
