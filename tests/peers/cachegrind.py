"""Three real programs of one to two billion instructions each, and cachegrind to run them."""

import random
from pathlib import Path

from bareperf_host import packages
from support.workloads import build

TEXT_WORDS = 1_000_000

QUERY = """
create table t(a integer primary key, b text, c real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 150000)
  insert into t select i, hex(i * 2654435761 % 1000003), i * 0.37 from n;
create index tb on t(b);
select count(*), sum(x.c) from t x join t y on x.b = y.b where x.a % 2 = 0;
"""
SCRIPT = """
sums = {}
for i in range(400000):
    key = str(i * 7919 % 50021)
    sums[key] = sums.get(key, 0) + i
print(sum(sorted(sums.values())[:1000]))
"""


def _text():
    """Words with the frequencies of a language."""
    seeded = random.Random(1)
    words = ["".join(seeded.choices("eeettaaooinshrdlucmfwypvbg", k=seeded.randint(2, 9)))
             for _ in range(20_000)]
    return " ".join(seeded.choices(words, [1 / rank for rank in range(1, 20_001)], k=TEXT_WORDS))


def programs(folder):
    """Their command lines, by name, to be run in FOLDER."""
    (folder / "text").write_text(_text())
    (folder / "script.py").write_text(SCRIPT)
    source = Path(__file__).with_name("programs") / "deflate.c"
    return {"zlib": [str(build(folder, "deflate", "gcc -O2", source, "-lz")), "text"],
            "sqlite3": ["/usr/bin/sqlite3", ":memory:", QUERY],
            "python3": ["/usr/bin/python3", "-S", "script.py"]}


def command(*options):
    """With the caches of docs/emulator.md."""
    return [packages.tool("valgrind", "peers"), "--tool=cachegrind", "--I1=32768,8,64",
            "--D1=32768,8,64", "--LL=8388608,16,64", "--cachegrind-out-file=/dev/null", *options]
