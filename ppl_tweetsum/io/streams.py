"""Read a file's text as blocks of whole lines in UTF-8, whatever its compression and encoding."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, BinaryIO, NamedTuple, cast

import numpy as np
from xopen import xopen

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import limits
from ppl_tweetsum.io.account import InputLog

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_BYTES = 8 << 20
HEAD_BYTES = 1 << 20
_USUAL_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")


class Block(NamedTuple):
    """Whole lines, and their numbers in the file."""

    data: bytes
    lines: range


def count_byte(data: bytes, byte: bytes) -> int:
    """Count a byte several times as fast as `bytes.count`, in slices that fit the processor's cache."""
    array, step = np.frombuffer(data, np.uint8), 1 << 18
    return sum(int(np.count_nonzero(array[at : at + step] == ord(byte))) for at in range(0, len(array), step))


def check_document_size(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise InputError(
            f"it is over the limit of {limits.DOCUMENT_BYTES >> 20} MiB for a file that is read whole. "
            "Split it, or save it as JSON Lines or CSV."
        )


def damaged(error: Exception) -> InputError:
    cause = str(error).partition("\n")[0][:200]
    return InputError(f"it is damaged or cut off ({cause}). Download or export it again.")


class _Unpacked(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self.stream = cast(io.BufferedIOBase, xopen(file, "rb", threads=0))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            return self.stream.readinto(buffer)
        # Each decompressor has an error class of its own, and which are used depends on the machine.
        except Exception as error:
            raise damaged(error) from None


def unpack(file: BinaryIO) -> io.BufferedReader:
    """Open a plain or compressed file, so that `peek` shows the first `HEAD_BYTES`, even of a pipe."""
    return io.BufferedReader(_Unpacked(file), HEAD_BYTES)


def read_whole(stream: io.BufferedReader) -> bytes:
    data = stream.read(limits.DOCUMENT_BYTES + 1)
    check_document_size(len(data))
    return data


def _text(stream: io.BufferedReader, encoding: str | None, log: InputLog) -> IO:
    """Return a stream whose lines end in a line feed: of bytes if they are UTF-8, else of text."""
    head = stream.peek(HEAD_BYTES)
    if encoding is None and not _is_plain_utf8(head):
        import chardet

        encoding = chardet.detect(head, include_encodings=_USUAL_ENCODINGS, max_bytes=HEAD_BYTES)["encoding"]
        if encoding == "Windows-1252":
            log.note(f"not UTF-8, so read as Windows-1252. If letters look wrong, pass {option('encoding')}.")
    # Chardet names no encoding for text with control characters, which posts may hold.
    if encoding not in (None, "ascii", "utf-8"):
        return io.TextIOWrapper(stream, encoding)
    has_old_mac_lines = b"\r" in head.partition(b"\n")[0][:-1]
    return io.TextIOWrapper(stream, "utf-8") if has_old_mac_lines else stream


def _is_plain_utf8(head: bytes) -> bool:
    """Tell the usual case, for which loading chardet is wasted. UTF-16 would have null bytes."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return b"\0" not in head and not head.startswith(codecs.BOM_UTF8)


def read_blocks(stream: io.BufferedReader, encoding: str | None, log: InputLog) -> Iterator[Block]:
    text = _text(stream, encoding, log)
    line = 1
    while data := text.read(BLOCK_BYTES):
        # Under the same name, so that the next block can reuse the memory of the part just read.
        data += text.readline(limits.LINE_BYTES + 1)
        data = data.encode() if isinstance(data, str) else data
        last_line_start = data.rfind(b"\n", 0, -1) + 1
        if len(data) - last_line_start > limits.LINE_BYTES:
            line += data.count(b"\n", 0, last_line_start)
            raise InputError(
                f"line {line} is over the limit of {limits.LINE_BYTES >> 20} MiB. "
                "Save the file with one post a line."
            )
        lines = range(line, line + count_byte(data, b"\n") + (not data.endswith(b"\n")))
        yield Block(data, lines)
        line = lines.stop


def not_utf8() -> str:
    """Return the cause to give for a row whose bytes are not UTF-8."""
    return f"it is not UTF-8; if the file has another encoding, name it with {option('encoding')}"
