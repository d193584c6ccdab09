"""Reads the text on a machine's display, with the font as Debian ships it."""

import gzip
import struct
from pathlib import Path

FONTS = Path("/usr/share/consolefonts")
VGA_TEXT, VGA_COLUMNS, VGA_ROWS = 0xB8000, 80, 25


def _alphabet(width, height):
    """{a glyph's pixels: its character}, from a PSF file of version 1 or 2."""
    font = gzip.decompress((FONTS / f"spleen-{width}x{height}.psfu.gz").read_bytes())
    start = 4 if font.startswith(b"\x36\x04") else struct.unpack_from("<I", font, 8)[0]
    row_size = (width + 7) // 8

    def pixels(code):
        glyph = font[start + code * height * row_size:]
        return bytes(255 * (glyph[y * row_size + x // 8] >> 7 - x % 8 & 1)
                     for y in range(height) for x in range(width))
    return {pixels(code): chr(code) for code in range(32, 127)}


def framebuffer_lines(machine, width=8, height=16, scale=1):
    screen_width, screen_height, pixels = machine.screenshot()
    rows = [pixels[3 * screen_width * y:3 * screen_width * (y + 1):3 * scale]
            for y in range(0, screen_height, scale)]
    alphabet = _alphabet(width, height)
    return ["".join(alphabet.get(b"".join(row[x:x + width] for row in rows[y:y + height]), "\ufffd")
                    for x in range(0, screen_width // scale - width + 1, width)).rstrip()
            for y in range(0, len(rows) - height + 1, height)]


def vga_text(machine):
    machine.ask("pmemsave", val=VGA_TEXT, size=2 * VGA_COLUMNS * VGA_ROWS, filename="vga.bin")
    return (machine.folder / "vga.bin").read_bytes()[::2].decode("cp437")
