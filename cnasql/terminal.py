"""Text that is safe to print, and the room that it takes."""

import re


def printable(text: str) -> str:
    """Control characters in users' names would move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def width(text: str) -> int:
    """In cells of a fixed-width font."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
