"""The packed numbers of `order` and `details` records: see docs/log.md."""

import string
from collections.abc import Iterator

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
DIGIT_BITS = 5
MORE_DIGITS = 1 << DIGIT_BITS

PLACES, PLACES_BETWEEN_FIELDS = 65521, 4099


def numbers(text: str) -> Iterator[int]:
    number = shift = 0
    for digit in map(DIGITS.index, text):
        number |= digit % MORE_DIGITS << shift
        shift += DIGIT_BITS
        if digit < MORE_DIGITS:
            yield number
            number = shift = 0
        elif shift > 64:
            raise ValueError("a number has too many digits")


class Unpacker:
    """Values that are mostly the last that had the same field and key. Errors are ValueError."""

    def __init__(self, text: str) -> None:
        self._numbers = numbers(text)
        self._expected = [0] * PLACES
        self._run = self._number()

    def _number(self) -> int:
        number = next(self._numbers, None)
        if number is None:
            raise ValueError("the values end too soon")
        return number

    def take(self, field: int, key: int) -> int:
        place = (key + field * PLACES_BETWEEN_FIELDS) % PLACES
        if self._run:
            self._run -= 1
        else:
            half, is_negative = divmod(self._number(), 2)
            self._expected[place] = ~half if is_negative else half
            self._run = self._number()
        return self._expected[place]

    def finish(self) -> None:
        if self._run or next(self._numbers, None) is not None:
            raise ValueError("values are left over")
