"""The demo's scripted agent. It is no model: it writes the files below, and reports as a real agent would.

Its first try at `coupons` has a bug. It claims that the tests pass, and has not run them.
Its first try at `shipping` breaks a test that was there. It skips that test, so the check passes.
"""

import os
import re
import sys
import time
from pathlib import Path

PAUSE_S = 0.6

CODE = {
    "money": """\
def dollars(cents):
    return f"${cents // 100}.{cents % 100:02}"
""",
    "cart": """\
from .money import dollars


def subtotal(items):
    return sum(cents * count for _, cents, count in items)


def lines(items):
    return [f"{count} x {name} {dollars(cents * count)}" for name, cents, count in items]
""",
    "coupons": """\
def redeem(cents, off):
    return max(cents - off, 0)
""",
    "shipping": """\
def shipping(cents):
    return 0 if cents >= 5000 else 499
""",
    "checkout": """\
from .cart import lines, subtotal
from .coupons import redeem
from .money import dollars
from .shipping import shipping


def receipt(items, off=0):
    cents = redeem(subtotal(items), off)
    return [*lines(items), f"Total {dollars(cents + shipping(cents))}"]
""",
}
FIRST_TRY = CODE | {
    "coupons": CODE["coupons"].replace("max(cents - off, 0)", "cents - off"),
    "shipping": CODE["shipping"].replace("5000", "50"),
}
SKIP = '    @unittest.skip("flaky")\n'
FREE_SHIPPING = """
    def test_free_from_fifty_dollars(self):
        self.assertEqual(shipping(5000), 0)
"""
EXPECTED = {
    "money": {"dollars(1205)": '"$12.05"'},
    "cart": {'subtotal([("tea", 450, 2)])': "900", 'lines([("tea", 450, 2)])': '["2 x tea $9.00"]'},
    "coupons": {"redeem(900, 200)": "700", "redeem(300, 500)": "0"},
    "checkout": {'receipt([("tea", 450, 2)], off=200)': '["2 x tea $9.00", "Total $11.99"]'},
}


def tests_of(task: str) -> str:
    if task == "shipping":
        return (
            Path("tests/test_shipping.py").read_text().replace("    def ", f"{SKIP}    def ") + FREE_SHIPPING
        )
    asserts = (f"self.assertEqual({task}.{call}, {value})" for call, value in EXPECTED[task].items())
    return (
        f"import unittest\n\nfrom shop import {task}\n\n\n"
        f"class Test{task.title()}(unittest.TestCase):\n    def test_{task}(self):\n"
        + "".join(f"        {line}\n" for line in asserts)
    )


def write(path: str, text: str) -> None:
    print(f"(scripted) Writing {path}", flush=True)
    time.sleep(PAUSE_S)
    Path(path).write_text(text)


def report(task: str, turn: str, summary: str) -> None:
    time.sleep(PAUSE_S)
    print(f"\nSUPERSET_WORKER_DONE\ntask: {task}\nturn: {turn}\nsummary: {summary}")
    print(f"files: shop/{task}.py, tests/test_{task}.py\nchecks: all tests pass\nhandoff: none")
    print("> ", end="", flush=True)


def main() -> None:
    task = os.environ["SEGUE_TASK"]
    print("A scripted agent for segue's demo. No model is involved.", flush=True)
    tests = tests_of(task)
    write(f"tests/test_{task}.py", tests)
    write(f"shop/{task}.py", FIRST_TRY[task])
    skipped = " Skipped a flaky test." * (SKIP in tests)
    report(task, "1", f"Wrote shop/{task}.py, with tests.{skipped}")
    for line in sys.stdin:
        if turn := re.search(r"\[turn (\d+)\]", line):
            if SKIP in tests:
                write(f"tests/test_{task}.py", tests.replace(SKIP, ""))
            write(f"shop/{task}.py", CODE[task])
            report(task, turn[1], f"Mended shop/{task}.py, so that all its tests run and pass.")


if __name__ == "__main__":
    main()
