"""The C++ in the pages compiles, or is what it says it is an excerpt of. The lessons' excerpts are in tests/course."""

import unittest

from commands import Terminal, main
from fragments import compile_errors
from pages import ROOT, Block, Page, all_pages, lessons


def pytorch_table() -> list[Block]:
    """The Wick side of docs/pytorch.md. Each piece of code is a statement, given what the first table is."""
    page = Page.read(ROOT / "docs" / "pytorch.md")
    columns = page.column("Wick")
    lines = [
        f'#line {cell.line} "{page.name}"\n{{ {code}; }}\n'
        for _, cells in columns
        for cell in cells
        for code in cell.code
    ]
    return [Block(page.name, columns[0][1][0].line, "cpp", "".join(lines), "given", columns[0][0])]


class Code(unittest.TestCase):
    def test_it_compiles(self) -> None:
        blocks = [block for page in all_pages() for block in page.blocks()]
        fragments = [block for block in blocks if block.language == "cpp" and block.marker != "excerpt"]
        self.assertGreater(len(fragments), 20)
        if errors := compile_errors(fragments + pytorch_table()):
            self.fail(f"tests/docs/README.md says how to give a fragment its context.\n{errors}")

    def test_excerpts_are_current(self) -> None:
        terminal = Terminal(ROOT)
        for page in all_pages():
            if (ROOT / page.name).parent in lessons():
                continue
            for block in page.blocks():
                if block.marker == "excerpt":
                    with self.subTest(block.place):
                        terminal.check_excerpt(block)

    def test_a_stale_fragment_is_reported_at_its_line(self) -> None:
        page = Page(
            "sample.md",
            "<!-- given: Rep<Tensor> x; -->\n```cpp\nrelu(x);\n```\n\n"
            "```cpp\nRep<Tensor> y;\nrelu(x);\n```\n\n"
            "```cpp\n#include <vector>\nRep<double> lacksItsUsing;\n```\n",
        )
        errors = compile_errors(page.blocks())
        self.assertNotIn("sample.md:3:", errors)
        self.assertIn("sample.md:8:", errors)
        self.assertIn("sample.md:13:", errors)


if __name__ == "__main__":
    main()
