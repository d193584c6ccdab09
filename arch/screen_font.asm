; The printable ASCII glyphs of Spleen (Frederic Cambus, BSD 2-clause licence), which the build cuts
; out of Debian's fonts-spleen. A row is whole bytes, with the leftmost pixel in the highest bit.

%include "arch/function.inc"

global screen_font_8x16, screen_font_12x24

section .rodata
screen_font_8x16:  incbin "font-8x16.bin"
screen_font_12x24: incbin "font-12x24.bin"
