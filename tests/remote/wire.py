"""A second implementation of the protocol, from docs/remote.md. It pins the bytes of version 1."""

import socket
import struct

GOODBYE, DATA = 1, 2
HELLO, ALLOCATE, FREE, LOAD, UNLOAD, BUILD, LAUNCH, COPY, FILL, WRITE, READ, FORGET = range(16, 28)
WELCOME, ANSWER, DONE = range(64, 67)
OPTIONAL = 0x8000


def encode(*fields):
    """An int is a number, bytes are text or a record, a list has a count, and a tuple is spliced in."""
    out = b""
    for field in fields:
        if isinstance(field, tuple):
            out += encode(*field)
        elif isinstance(field, list):
            out += encode(len(field), *field)
        elif isinstance(field, bytes):
            out += encode(len(field)) + field
        elif field < 128:
            out += bytes([field])
        else:
            out += bytes([field % 128 + 128]) + encode(field // 128)
    return out


class Record:
    def __init__(self, rest):
        self.rest = rest

    def number(self):
        byte, self.rest = self.rest[0], self.rest[1:]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def text(self):
        size = self.number()
        text, self.rest = self.rest[:size], self.rest[size:]
        return text

    def record(self):
        return Record(self.text())


def greeting(oldest=1, newest=1, flags=0):
    return b"FabriCL\n" + struct.pack("<HHI", oldest, newest, flags)


def raw_frame(kind, number, body=b""):
    return struct.pack("<IIQ", len(body), kind, number) + body


def frame(kind, number, *fields):
    return raw_frame(kind, number, encode(*fields))


def box(offset, size, rows=1, slices=1, row_pitch=0, slice_pitch=0):
    return encode(offset, size, rows, slices, row_pitch, slice_pitch)


def scalar(data):
    return (1, encode(data))


def buffer(size):
    return (2, encode(size))


def launch(
    number, kernel, size, values, bindings, after=(), units=(0,), program=0, local=(1, 1, 1), device=0
):
    invocation = encode(1, size, (0, 0, 0), local, values)
    bound = [encode(*binding) for binding in bindings]
    return frame(LAUNCH, number, list(after), device, program, kernel, list(units), invocation, bound)


def write(number, target, data, after=(), quiet=1):
    return frame(WRITE, number, list(after), target, box(0, len(data)), quiet) + raw_frame(DATA, number, data)


class Client:
    def __init__(self, port, first=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.stream = self.socket.makefile("rb")
        self.send(greeting() + frame(HELLO, 0, 1, 0) if first is None else first)
        self.greeting = self.stream.read(16)

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, *frames):
        self.socket.sendall(b"".join(frames))

    def receive(self):
        """The next frame that is not optional, or None at the end."""
        while True:
            try:
                header = self.stream.read(16)
            except ConnectionResetError:
                return None
            if len(header) < 16:
                return None
            size, kind, number = struct.unpack("<IIQ", header)
            body = self.stream.read(size)
            if kind < OPTIONAL:
                return kind, number, body

    def expect(self, kind):
        found = self.receive()
        assert found and found[0] == kind, found
        return Record(found[2])

    def outcome(self):
        """Of the next command that ends: its fault, and whether it was skipped."""
        done = self.expect(DONE)
        done.number()
        result = done.record()
        return result.text().decode(), result.number()

    def read(self, source, size):
        self.send(frame(READ, 999, [], source, box(0, size)))
        data = b""
        while len(data) < size:
            data += self.expect(DATA).rest
        assert self.outcome() == ("", 0)
        return data

    def last_words(self):
        """The reason in the Goodbye, after which the connection must end."""
        while (found := self.receive()) and found[0] != GOODBYE:
            pass
        assert found and self.receive() is None
        return Record(found[2]).text().decode()
