"""nanoBench's two additions to assembly language: |N for a NOP and N*|TEXT| for repetition."""

import math
import re

from ..errors import BadRequest

MAX_STATEMENTS = 1_000_000
LONGEST_NOP = 15

# The Intel SDM's recommended forms. Longer ones are the last with more prefixes.
NOPS = [bytes.fromhex(form) for form in (
    "90", "6690", "0f1f00", "0f1f4000", "0f1f440000", "660f1f440000", "0f1f8000000000",
    "0f1f840000000000", "660f1f840000000000", "662e0f1f840000000000")]

# Both additions begin a statement. Elsewhere a bar ends a repetition, or is the assembler's OR.
STATEMENT = re.compile(r"""(?P<gap>[\s;]+ | \#.* | /\*[\s\S]*?\*/ | [\w.$]+:)
                         | (?P<count>[0-9]{1,18}) \s* \* \s* \|
                         | \| (?P<length>[0-9]{1,18}) (?![0-9]|\s*\*\s*\|)
                         | (?P<bar>\|)""", re.VERBOSE)
PLAIN = r'"(?:\\.|[^"\\\n])*"|\([^()\n;]*\)|[^;\n#%s]'
REST, REST_BEFORE_BAR = re.compile(f"(?:{PLAIN % ''})+"), re.compile(f"(?:{PLAIN % '|'})+")


def _nop(option: str, length: int) -> str:
    if not 1 <= length <= LONGEST_NOP:
        raise BadRequest(f"{option}: |{length} is no NOP, which has 1 to {LONGEST_NOP} bytes")
    code = NOPS[min(length, len(NOPS)) - 1].rjust(length, b"\x66")
    return f".byte {','.join(map(hex, code))};"


def expand(option: str, text: str) -> str:
    """TEXT for GNU as, with its lines where they were. Messages name OPTION."""
    pieces: list[str] = []
    counts: list[int] = []
    position = statements = 0
    while position < len(text):
        token = (STATEMENT.match(text, position)
                 or (REST_BEFORE_BAR if counts else REST).match(text, position))
        assert token, "the two patterns cover every character"
        position = token.end()
        if token.lastgroup == "count":
            counts.append(int(token["count"]))
            pieces.append(f".rept {counts[-1]};")
        elif token.lastgroup == "bar":
            if not counts:
                raise BadRequest(f"{option}: a | starts a statement, but is neither a NOP such as "
                                 "|3 nor the end of a repetition such as 4*|nop|")
            counts.pop()
            pieces.append(";.endr;")
        else:
            pieces.append(_nop(option, int(token["length"])) if token.lastgroup == "length"
                          else token[0])
            statements += math.prod(counts) * (token.lastgroup != "gap")
        if max(statements, math.prod(counts)) > MAX_STATEMENTS:
            raise BadRequest(f"{option} comes to more than {MAX_STATEMENTS:,} statements: repeat "
                             "less, and raise -unroll_count or -loop_count instead")
    if counts:
        raise BadRequest(f"{option}: the repetition {counts[-1]}*| has no closing |")
    return "".join(pieces)
