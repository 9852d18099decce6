import socket
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.remote.wire import VERSION, Disconnected, Message, MessageKind, MessageSocket, ProtocolError, encode

QUICK = settings(max_examples=150, derandomize=True, deadline=None)
MESSAGES = st.builds(
    Message,
    st.sampled_from(MessageKind),
    st.lists(st.integers(0, 2**64 - 1)).map(tuple),
    st.lists(st.binary(max_size=99)),
)


def receive_all(data):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        channel, received = MessageSocket(ours), []
        try:
            while True:
                received.append(channel.receive())
        except Disconnected:
            return received


@QUICK
@given(st.lists(MESSAGES, max_size=4))
def test_messages_arrive_as_they_were_sent(messages):
    assert receive_all(b"".join(map(encode, messages))) == messages


@QUICK
@given(MESSAGES, st.data())
def test_a_damaged_frame_is_refused_or_is_another_valid_one(message, data):
    frame = bytearray(encode(message))
    frame[data.draw(st.integers(0, len(frame) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        received = receive_all(frame)
    except ProtocolError:
        return
    assert bytes(frame).startswith(b"".join(map(encode, received)))


def test_the_layout_of_version_1_stays():
    frame = encode(Message(MessageKind.CALL, [1, -2], [b"ab"]))
    assert frame == struct.pack("<HHIIIQqQ2s", 1, 10, 2, 1, 26, 1, -2, 2, b"ab")


def test_another_version_is_named():
    with pytest.raises(ProtocolError, match=f"version {VERSION + 1} "):
        receive_all(struct.pack("<HHIII", VERSION + 1, MessageKind.JOIN, 0, 0, 0))
