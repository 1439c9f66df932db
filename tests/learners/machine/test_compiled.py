import os
import subprocess
import sys

import numpy as np
import pytest

from learners.chance import Random
from learners.errors import BadInput
from learners.machine import bind, compiled


@compiled
class Counter:
    def __init__(self, start):
        self.total, self.seen = start, np.zeros(3)

    def add(self, index):
        self.total += 0.5
        self.seen[index] += np.ones(2).sum()


def add(counter, index):
    counter.add(index)


def test_python_and_machine_code_share_a_parts_state_and_may_allocate():
    counter = Counter(1.0)
    counter.add(0)
    bind(add, counter, like=(0,))(2)
    assert (counter.total, counter.seen.tolist()) == (2.0, [2, 0, 2])


def test_a_plug_ins_index_is_checked():
    with pytest.raises(IndexError):
        bind(add, Counter(1.0), like=(0,))(3)


def test_a_fraction_is_never_cut_to_fit_a_whole_number():
    with pytest.raises(BadInput, match=r"start it at 0\.0"):
        bind(add, Counter(0), like=(0,))


def draw(random):
    return random.uniform()


def test_the_generator_is_splitmix64_in_python_and_compiled():
    random = Random(0, "any")
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]  # The first two outputs from the state 0.
    for drawing in (lambda: draw(random), bind(draw, random)):
        random.reseed(0)
        random.counter[0] = 0
        assert [drawing(), drawing()] == [(bits >> 12) / 2**52 for bits in published]


MAIN = """
import helper
from learners.machine import bind, compiled, on_compile

@compiled
class Part:
    def answer(self):
        return helper.answer()

def ask(part):
    return part.answer()

with on_compile(lambda: print("compiling")):
    print(bind(ask, Part())())
"""
HELPER = "from learners.machine import compiled\nFACTOR = {}\n@compiled\ndef answer():\n    return FACTOR * {}\n"


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)

    def output(factor, number):
        (tmp_path / "helper.py").write_text(HELPER.format(factor, number))
        return subprocess.check_output([sys.executable, "-B", tmp_path / "main.py"], text=True).split()

    assert output(1, 2) == ["compiling", "2"]
    assert output(1, 2) == ["2"]
    assert output(1, 3) == ["compiling", "3"]
    assert output(2, 3) == ["compiling", "6"]


def test_a_fingerprint_is_the_same_in_every_process():
    script = (
        "from learners.horizons.traces import Traces; from learners.machine.fingerprint import fingerprint;"
        "print(fingerprint(Traces))"
    )
    environments = (os.environ | {"PYTHONHASHSEED": seed} for seed in "123")
    assert len({subprocess.check_output([sys.executable, "-c", script], env=each) for each in environments}) == 1
