"""Reads a range of a WARC, WET or ARC file, and finds the places where one can be split."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from .captures import CAPTURES, language_hint, read_capture
from .compression import PIECE, Codec
from .framing import SYNTAXES, Block, Damage, read_blocks
from .records import Page, Record, Skipped
from .streams import Plain, inflated_streams, read_ahead


class Archive:
    def __init__(self, file: BinaryIO, codec: Codec | None, format: str) -> None:
        self._file, self._codec, self._syntax = file, codec, SYNTAXES[format]
        self._size = file.seek(0, 2)

    def records(self, source: str, start: int, end: int, one_stream: bool) -> Iterator[Record]:
        """Each capture and each damaged place. A page is held back until its metadata record can have passed."""
        held: Page | None = None
        blocks = self._blocks(start, end, one_stream)
        for block in read_ahead(blocks, lambda block: isinstance(block, Block) and block.length < PIECE // 2):
            if isinstance(block, Block) and block.kind not in CAPTURES:
                if held and block.kind == "metadata" and (hint := language_hint(block, held)):
                    held = replace(held, language_hint=hint)
                continue
            if held:
                yield held
            if isinstance(block, Damage):
                record = Skipped("damaged", block.offset, block.detail)
            else:
                record = read_capture(block, source)
            held = record if isinstance(record, Page) else None
            if not held:
                yield record
        if held:
            yield held

    def has_record(self) -> bool:
        return any(isinstance(block, Block) for block in self._blocks(0, self._size, one_stream=True))

    def is_one_stream(self) -> bool:
        """Whether compression ignores record boundaries, judging by the first two records."""
        if not self._codec:
            return False
        return [block.seekable for block in islice(self._blocks(0, self._size), 2)] != [True, True]

    def boundaries(self, targets: Iterable[int]) -> Iterator[int]:
        """For each target, the start of a capture soon after it, so that a page and its metadata stay together."""
        # In a plain file, only the chain of lengths from the start tells a record from one inside a payload.
        chain = read_blocks(Plain(self._file), self._syntax, most=0)
        boundary = 0
        for target in targets:
            if boundary < target:
                blocks = self._proven_blocks(self._codec, target) if self._codec else chain
                starts = (b.offset for b in blocks if isinstance(b, Block) and b.kind in CAPTURES and b.seekable)
                boundary = next((start for start in starts if start >= target), self._size)
            yield boundary

    def _proven_blocks(self, codec: Codec, start: int) -> Iterator[Block]:
        """Blocks after `start` that cannot belong to an archive inside a payload.

        Such an archive does not compress, so its members can stand verbatim in the file. The outer member's own
        framing interrupts them at least every `longest_verbatim` bytes, so a longer unbroken run is the file's own.
        """
        run_start = None
        for block in self._blocks(start, self._size):
            if isinstance(block, Damage):
                run_start = None
            elif run_start is None:
                run_start = block.offset
            elif block.offset - run_start > codec.longest_verbatim:
                yield block

    def _blocks(self, start: int, end: int, one_stream: bool = False) -> Iterator[Block | Damage]:
        """Blocks, with one Damage for each unbroken stretch of it."""
        damaged = False
        for block in self._compressed(self._codec, start, end, one_stream) if self._codec else self._plain(start, end):
            if not (damaged and isinstance(block, Damage)):
                yield block
            damaged = isinstance(block, Damage)

    def _plain(self, start: int, end: int) -> Iterator[Block | Damage]:
        for block in read_blocks(Plain(self._file), self._syntax, start):
            if block.offset >= end:
                return
            yield block

    def _compressed(self, codec: Codec, start: int, end: int, one_stream: bool) -> Iterator[Block | Damage]:
        """Offsets count inflated bytes in one stream. Else they are the member's, plus one for each further record."""
        inflated = 0
        streams = inflated_streams(self._file, codec, start, end, one_member=not one_stream)
        for stream in read_ahead(streams, lambda stream: stream.small):
            count = 0
            for block in read_blocks(stream, self._syntax):
                if isinstance(block, Damage):
                    block.detail = stream.error or block.detail
                block.seekable = block.offset == 0
                block.offset = inflated + block.offset if one_stream else stream.start + count
                count += 1
                yield block
            inflated += stream.size or 0
            if stream.error:
                yield Damage(inflated if one_stream else stream.start + count, stream.error)
                inflated += 1
