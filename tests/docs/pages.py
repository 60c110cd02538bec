"""Reads the Markdown pages: their code blocks, tables and links.

A block or a table may have a marker, an HTML comment on the lines just before it. README.md here lists the markers.
"""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MARKERS = ("given", "declarations", "excerpt")

FENCE = re.compile(r"^( *)(`{3,}) *([^\n`]*)\n(.*?)^ *\2 *$", re.MULTILINE | re.DOTALL)
MARKER = re.compile(r"<!-- *(\w+)(?::((?:(?!-->).)*))? *-->\s*\Z", re.DOTALL)
TABLE = re.compile(r"^(\|.*\|)\n\|[-|: ]+\|\n((?:\|.*\|\n)+)", re.MULTILINE)


class PageError(AssertionError):
    """A fault in a page. The message starts with its place."""


@dataclass(frozen=True)
class Block:
    page: str
    line: int  # of the first line of the text
    language: str
    text: str
    marker: str = ""
    argument: str = ""

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Cell:
    line: int
    text: str

    @property
    def code(self) -> list[str]:
        return re.findall(r"`([^`]+)`", self.text)


class Page:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        # With the code blocks blanked out, and every other character still in its place.
        self.prose = FENCE.sub(lambda fence: re.sub(r".", " ", fence[0]), text)
        if stray := re.search(r"^ *```", self.prose, re.MULTILINE):
            raise PageError(f"{name}:{self.line_at(stray.start())}: this code block is never closed")

    @staticmethod
    def read(path: Path) -> "Page":
        return Page(str(path.relative_to(ROOT)), path.read_text(encoding="utf-8"))

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def marker_before(self, offset: int) -> tuple[str, str]:
        start = self.prose.rfind("<!--", 0, offset)
        found = MARKER.match(self.text[start:offset]) if start >= 0 else None
        if not found:
            return "", ""
        if found[1] not in MARKERS:
            raise PageError(f"{self.name}:{self.line_at(start)}: '{found[1]}' is none of the markers {MARKERS}")
        return found[1], (found[2] or "").strip()

    def blocks(self) -> list[Block]:
        blocks = []
        for fence in FENCE.finditer(self.text):
            text = re.sub(f"^{fence[1]}", "", fence[4], flags=re.MULTILINE)
            language = {"c++": "cpp", "cuda": "cpp"}.get(fence[3].strip(), fence[3].strip())
            blocks.append(
                Block(self.name, self.line_at(fence.start(4)), language, text, *self.marker_before(fence.start()))
            )
        return blocks

    def column(self, heading: str) -> list[tuple[str, list[Cell]]]:
        """For each table with such a column, what its marker gives, and the column's cells."""
        columns = []
        for table in TABLE.finditer(self.prose):
            headings = cells_of(table[1])
            if heading not in headings:
                continue
            cells = []
            for line, row in enumerate(table[2].splitlines(), self.line_at(table.start(2))):
                if len(cells_of(row)) != len(headings):
                    raise PageError(f"{self.name}:{line}: this row does not have {len(headings)} cells")
                cells.append(Cell(line, cells_of(row)[headings.index(heading)]))
            columns.append((self.marker_before(table.start())[1], cells))
        return columns

    def links(self) -> list[Cell]:
        """The targets of links and pictures."""
        text = re.sub(r"`[^`]*`", lambda code: re.sub(r".", " ", code[0]), self.prose)
        found = re.finditer(r'\]\(([^)\s]+)[^)]*\)|\b(?:src|href)="([^"]+)"|^\[[^]]+\]: (\S+)', text, re.MULTILINE)
        return [Cell(self.line_at(link.start()), link[1] or link[2] or link[3]) for link in found]

    def anchors(self) -> set[str]:
        """The headings, as GitHub names them."""
        anchors: set[str] = set()
        for heading in re.findall(r"^#+ (.*)$", self.prose, re.MULTILINE):
            anchor = stem = re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
            repeats = 0
            while anchor in anchors:
                repeats += 1
                anchor = f"{stem}-{repeats}"
            anchors.add(anchor)
        return anchors


def cells_of(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def all_pages() -> list[Page]:
    return [Page.read(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]]


def lessons() -> list[Path]:
    """The folders of the course's lessons."""
    return sorted(path.parent for path in (ROOT / "docs" / "course").glob("*/README.md"))
