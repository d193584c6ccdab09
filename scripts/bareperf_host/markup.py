"""XML in which any text stays text."""

import re
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# XML 1.0, section 2.2: these cannot be written at all, not even as references.
FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def allowed(value: object) -> str:
    return FORBIDDEN.sub("\N{REPLACEMENT CHARACTER}", str(value))


def element(parent: Element | None, tag: str, text: str = "", **attributes: object) -> Element:
    """In an attribute's name, `_` stands for `-`, and is dropped from the end."""
    made = Element(tag, {name.rstrip("_").replace("_", "-"): allowed(value)
                         for name, value in attributes.items()})
    made.text = allowed(text)
    if parent is not None:
        parent.append(made)
    return made


def write(file: IO[bytes], root: Element) -> None:
    ElementTree.indent(root, space=" ")
    file.write(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")
