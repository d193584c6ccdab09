"""Reads a serial log from the documented format alone, sharing no code with the product."""

import json
import re
import zlib

RECORD_START = b'{"bareperf":1,'


class Log:
    """A whole boot. Making one asserts the `end` record's count and checksums."""

    def __init__(self, raw):
        lines = re.split(rb"\r*\n", raw)
        positions = [index for index, line in enumerate(lines) if line.startswith(RECORD_START)]
        assert positions, f"no records in {raw[-2000:]!r}"
        sent = [lines[index] for index in positions]
        text = [line for line in lines[positions[0]:positions[-1]]
                if not line.startswith(RECORD_START)]
        self.records = [json.loads(line) for line in sent]
        self.text = b"\n".join(text).decode(errors="replace")
        self.machine, self.end = self.records[0], self.records[-1]
        assert self.machine["type"] == "machine"
        assert self.end["type"] == "end", f"the log stops at {raw[-2000:]!r}"
        assert self.end["records"] == len(sent) - 1
        assert self.end["crc32"] == zlib.crc32(b"".join(sent[:-1]))
        assert self.end["text_crc32"] == zlib.crc32(re.sub(rb"[\0- ]", b"", b"".join(text)))

    def of(self, kind, **fields):
        """The records of a type whose fields have the given values."""
        return [record for record in self.records if record["type"] == kind
                and all(record.get(name) == value for name, value in fields.items())]

    def one(self, kind, **fields):
        found = self.of(kind, **fields)
        assert len(found) == 1, f"{len(found)} '{kind}' records with {fields} in:\n{self.text}"
        return found[0]

    def counts(self, command=None, **fields):
        """{event: value} for the counted events of one command, by default the only one."""
        if command is not None:
            fields["command"] = command
        counted = [record for record in self.of("count", **fields) if "value" in record]
        values = {record["event"]: record["value"] for record in counted}
        assert len(values) == len(counted), "several counts an event: give command= or cpu="
        return values

    def statuses(self):
        """The status of each command, in order."""
        return [record["status"] for record in self.of("done")]


def read_log(path):
    return Log(path.read_bytes())
