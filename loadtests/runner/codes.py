"""Gives each k6 machine its own voters, without holding the roll in memory."""

import csv
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from . import Failure


class Machine(NamedTuple):
    number: int
    of: int

    @property
    def name(self) -> str:
        return f"machine-{self.number}-of-{self.of}"


def write_share(codes: Path, machine: Machine, limit: int, share: Path) -> None:
    """Writes up to `limit` of this machine's codes as lines of equal length, which k6 finds by offset."""
    width = 0
    with codes.open(encoding="utf-8-sig", newline="") as source, share.open("w", newline="") as target:
        rows = csv.reader(source)
        header = next(rows, [])
        if "code" not in header:
            raise Failure(f"{codes} has no `code` column: use the file that `votum seed` wrote")
        column = header.index("code")
        # Every n-th row rather than a block, so that the roll's length need not be known.
        for row in islice(rows, machine.number - 1, limit * machine.of, machine.of):
            code = row[column] if column < len(row) else ""
            width = width or len(code)
            if not code or len(code) != width:
                raise Failure(f"line {rows.line_num} of {codes} has no code, or one of another length than the first")
            target.write(f"{code}\n")
    if not width:
        raise Failure(f"{codes} has no voter for machine {machine.number} of {machine.of}")
