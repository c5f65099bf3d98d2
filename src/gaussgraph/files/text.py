"""The records of a delimited text file."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from gaussgraph.errors import InputError
from gaussgraph.files.options import Options
from gaussgraph.files.spelling import is_word

LONGEST_LINE = 1 << 27
"""Characters in a line: room for several million columns."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 16
_GEO_METADATA = ("!Series_", "!Sample_", "!series_matrix_table_")
_NUMBER = re.compile(r"\b\d+\b")
_DECLARATION = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


class TextFile:
    """A text file, perhaps compressed with gzip, and the character that separates its cells.

    The delimiter " " stands for any run of blanks.
    """

    def __init__(self, path: Path, options: Options) -> None:
        self.path = path
        self._open: Any = gzip.open if path.suffix.lower() == ".gz" else open
        self.encoding = options.encoding
        first = sample(self._lines(), 60, lambda line: len(line[1]))
        declared = _DECLARATION.fullmatch(first[0][1]) if first else None
        self._skip = first[0][0] if declared else 0
        self.delimiter = options.delimiter or (declared[1] if declared else _delimiter([line for _, line in first]))

    def records(self) -> Iterator[tuple[int, str]]:
        """Each record that is not blank, after the number of its first line."""
        lines = self._lines()
        for number, line in lines:
            if '"' in line and line.count('"') % 2 and not line.startswith("#"):
                line = self._whole_record(number, line, lines)
            if number > self._skip:
                yield number, line

    def split(self, record: str) -> list[str]:
        return _split(record, self.delimiter)

    def _lines(self) -> Iterator[tuple[int, str]]:
        try:
            self.encoding = self.encoding or self._detected_encoding()
            with self._open(self.path, "rt", encoding=self.encoding) as file:
                for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
                    if len(line) == LONGEST_LINE:
                        raise InputError(f"Line {number} is longer than the limit of {LONGEST_LINE:,} characters.")
                    if "\0" in line:
                        raise UnicodeError
                    line = line.strip("\ufeff\n\x1a")
                    if line and not line.isspace() and not line.startswith(_GEO_METADATA):
                        yield number, line
        except (UnicodeError, LookupError):
            raise InputError(
                f"{self.path.name} is not text in {self.encoding or 'a known encoding'}. If it is a text file, save "
                "it as UTF-8 or name its encoding. Windows saves Western languages with encoding='cp1252'."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self.path}: {getattr(error, 'strerror', None) or error}.") from None

    def _detected_encoding(self) -> str:
        from charset_normalizer import from_bytes

        with self._open(self.path, "rb") as file:
            start = file.read(_SAMPLE_BYTES)
        if len(start) == _SAMPLE_BYTES:
            start = start.rstrip(bytes(range(128, 256)))  # the sample may end inside a character
        # Tables are not prose, so the library's statistics of letters are given next to nothing to judge.
        match = from_bytes(
            start, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
        if match is None:
            raise UnicodeError
        return match.encoding

    def _whole_record(self, number: int, line: str, lines: Iterator[tuple[int, str]]) -> str:
        """The record that begins with `line`, whose quoted cells may hold line breaks."""
        parts = [line]

        def more() -> Iterator[str]:
            for _, following in lines:
                parts.append(following)
                yield following

        try:
            next(csv.reader(chain([line], more()), delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            raise InputError(f"A quotation mark in line {number} is not closed. Close or remove it.") from None
        return " ".join(parts)


def sample(items: Iterator, most: int, size: Any, budget: int = 1 << 18) -> list:
    """The first `most` items, or as few as a dozen if their sizes exceed the budget."""
    taken = []
    for item in items:
        taken.append(item)
        budget -= size(item)
        if len(taken) >= most or (budget < 0 and len(taken) >= 12):
            break
    return taken


def _split(record: str, delimiter: str) -> list[str]:
    if '"' in record:
        if delimiter == " ":
            record = record.replace("\t", " ").strip()
        with suppress(csv.Error):  # an overlong cell, which is then judged as it stands
            return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True))
    return record.split(None if delimiter == " " else delimiter)


def _delimiter(lines: list[str]) -> str:
    """The delimiter of the later lines, which are least likely to be titles."""
    lines = [line[:2000] for line in lines if not line.startswith("#")]
    headers = lines[:1] + [line for line in lines[1:20] if not _NUMBER.search(line)]  # the first may be a title
    lines = lines[len(lines) // 3 :]
    splits = {mark: [_split(line, mark) for line in lines] for mark in "\t;|, "}
    found = [mark for mark in "\t;|," if 2 * sum(len(cells) > 1 for cells in splits[mark]) >= max(len(lines), 1)]
    if not found:
        return " " if any(len(cells) > 1 for cells in splits[" "]) else ","
    headed = [mark for mark in found if any(len(_split(line, mark)) == len(splits[mark][-1]) for line in headers)]
    found = headed or found

    cells = {mark: [cell for row in splits[mark] for cell in row[:50] if cell.strip()] for mark in (*found, " ")}
    words = {mark: sum(is_word(cell.rstrip("*")) for cell in cells[mark]) for mark in cells}
    unevenness = {mark: -max(Counter(map(len, splits[mark])).values()) for mark in cells}
    best = min(found, key=lambda mark: (words[mark] / max(len(cells[mark]), 1), unevenness[mark]))
    # Blanks also stand inside names and numbers, so they must split no worse in any way, and better in one.
    if unevenness[" "] > unevenness[best] or any(len(row) < 2 for row in splits[" "]):
        return best
    aligned_with_tabs = best == "\t" and words[" "] == words[best] and unevenness[" "] < unevenness[best]
    return " " if words[" "] < words[best] or aligned_with_tabs else best
