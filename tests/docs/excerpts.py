"""Compares a block of a page with the text that it claims to show.

Lines are compared whole, but for indentation and the spaces around punctuation. `...` stands for any part of a line,
or by itself for any number of lines.
"""

import difflib
import re

from pages import Block, PageError


def squeezed(line: str) -> str:
    return re.sub(r" ?([^\w ]) ?", r"\1", " ".join(line.split()))


def pattern_for(line: str) -> str:
    if line.strip() == "...":
        return r"(?:.*\n)*?"
    return ".*".join(re.escape(squeezed(part)) for part in line.split("...")) + r"\n"


def check_shows(block: Block, source: str, text: str, whole: bool = False) -> None:
    """Raises unless the block is a part of `text`, or all of it if `whole`. `source` names the text."""
    actual = [line for line in text.splitlines() if line.strip()]
    haystack = "".join(squeezed(line) + "\n" for line in actual)
    shown = [(number, line) for number, line in enumerate(block.text.splitlines(), block.line) if line.strip()]
    if not whole and all(line.strip() == "..." for _, line in shown):
        raise PageError(f"{block.place}: the excerpt is empty")

    pattern = r"\A" if whole else "^"
    end = 0
    for number, line in shown:
        pattern += pattern_for(line)
        found = re.search(pattern, haystack, re.MULTILINE)
        if not found:
            following = actual[haystack.count("\n", 0, end) :][:3] if whole or end else []
            alike = difflib.get_close_matches(line, actual, 3)
            raise PageError(
                f"{block.page}:{number}: `{source}` does not have this line here:\n    {line.strip()}"
                + listed("It goes on with", following)
                + listed("Its most similar lines are", alike)
            )
        end = found.end()
    if whole and not re.search(pattern + r"\Z", haystack, re.MULTILINE):
        rest = actual[haystack.count("\n", 0, end) :]
        raise PageError(f"{block.place}: `{source}` has more than is shown." + listed("It goes on with", rest[:10]))


def listed(title: str, lines: list[str]) -> str:
    return f"\n  {title}:" + "".join(f"\n    {line.strip()}" for line in lines) if lines else ""
