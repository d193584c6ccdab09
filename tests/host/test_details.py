"""The `details` records, written here from docs/log.md."""

import base64
import random

import pytest

from bareperf_host.errors import Damaged
from bareperf_host.log.details import Details
from bareperf_host.log.packed import DIGITS

WORD = 1 << 64
SAMPLED = [0x401000, 0xffffffff80001000, 0x7ffff7dd1234]


def digits(number):
    rest = number >> 5
    digit = base64.b64encode(bytes([(number % 32 + 32 * bool(rest)) << 2])).decode()[0]
    return digit + (digits(rest) if rest else "")


def pack(values):
    text, run, last = "", 0, {}
    for field, key, value in values:
        place, value = (key + 4099 * field) % 65521, (value + WORD // 2) % WORD - WORD // 2
        if last.get(place, 0) == value:
            run += 1
        else:
            text += digits(run) + digits(2 * value if value >= 0 else -2 * value - 1)
            run, last[place] = 0, value
    return text + digits(run)


def made_up(chance):
    """Samples as the reader should give them, and the Details of their text."""
    def address():
        return chance.choice([*SAMPLED, 0, WORD - 9000, chance.randrange(WORD - 9000)])

    samples, values, rank, data = [], [], 0, 0
    for _ in range(chance.randrange(30)):
        values.append((0, rank, rank := chance.randrange(len(SAMPLED))))
        access = address(), address(), chance.randrange(300)
        values += (1, rank, access[0] - data), (2, rank, access[1]), (3, rank, access[2])
        data, at = access[0], SAMPLED[rank]
        branches = [(address(), address(), chance.randrange(3), chance.random() < 0.5)
                    for _ in range(chance.randrange(33))]
        values.append((4, 0, len(branches)))
        for source, target, cycles, missed in branches:
            values += ((5, at, target - at), (6, target, source - target),
                       (7, source, 2 * cycles + missed))
            at = source
        key = code = interrupted = address()
        frame, place, words = chance.choice([None, 0, 64]), -8, []
        values += ((8, SAMPLED[rank], code - SAMPLED[rank]),
                   (9, code, -1 if frame is None else frame))
        for step in chance.choices(range(1, 9), k=chance.randrange(9)):
            is_code, place = chance.random() < 0.7, place + 8 * step
            value = address() if is_code else place + 16
            values += ((10, key, 2 * step + is_code),
                       (11, key + step, value - (code if is_code else place)))
            key, code = (value, value) if is_code else (key + step, code)
            words.append((place, value))
        values.append((10, key, 0))
        samples.append((rank, access, branches, (interrupted, frame, tuple(words))))
    text, ranks = pack(values), [sample[0] for sample in samples]
    cut = chance.randrange(len(text))
    return samples, Details(True, True, True, [text[:cut], text[cut:]],
                            [(each, ranks.count(rank)) for rank, each in enumerate(SAMPLED)])


def test_any_samples_come_back_whole():
    for seed in range(40):
        samples, details = made_up(random.Random(seed))
        assert list(details) == samples, seed


def test_a_changed_text_is_damage_or_as_many_samples():
    damaged = 0
    for seed in range(100):
        chance = random.Random(seed)
        samples, details = made_up(chance)
        text = "".join(details.texts)
        place = chance.randrange(len(text))
        details.texts = [text[:place], *chance.choices(DIGITS + "é!", k=3), text[place + 1:]]
        try:
            assert len(list(details)) == len(samples)
        except Damaged:
            damaged += 1
    assert damaged > 50


@pytest.mark.parametrize("texts", [[], ["B"], ["F"], ["/" * 40]])
def test_too_few_or_too_many_values_are_damage(texts):
    with pytest.raises(Damaged, match="'details' records"):
        list(Details(True, False, False, texts, [(0x1000, 1)]))
