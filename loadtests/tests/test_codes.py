"""Each voter goes to one machine."""

import tempfile
import unittest
from pathlib import Path

from runner import Failure
from runner.codes import Machine, write_share

HEADER = "voter_id,district_id,code,link\n"


def share(roll: str, machine: Machine, limit: int = 1000) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "roll").write_text(roll)
        write_share(Path(folder, "roll"), machine, limit, Path(folder, "share"))
        lines = Path(folder, "share").read_text().splitlines()
    assert len(set(map(len, lines))) == 1, "k6 needs lines of equal length"
    return [line.strip() for line in lines]


class Shares(unittest.TestCase):
    codes = tuple(f"CODE-{n}" for n in range(101))
    roll = HEADER + "".join(f'"{n}, junior",{n % 7},{code},link\n' for n, code in enumerate(codes))

    def test_together_hold_each_code_once(self) -> None:
        self.assertCountEqual([code for n in (1, 2, 3) for code in share(self.roll, Machine(n, 3))], self.codes)

    def test_hold_no_more_than_the_scenario_can_use(self) -> None:
        for number in 1, 3:
            self.assertEqual(len(share(self.roll, Machine(number, 3), limit=5)), 5)

    def test_refuse_a_file_that_is_not_whole(self) -> None:
        for roll in "", "voter_id\n1\n", HEADER, self.roll + "102,3", self.roll + "102,3,CODE-0":
            with self.subTest(roll=roll[-20:]), self.assertRaises(Failure):
                share(roll, Machine(1, 1))
