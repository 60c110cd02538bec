"""The checker itself: it reads markers, and rejects output that has gone stale."""

import unittest

from commands import Terminal, main
from excerpts import check_shows
from pages import ROOT, Block, Page, PageError

TEXT = "int a = 10;\n\n  int b = f(a, 2);\nreturn a* b;\n"


def block(text: str) -> Block:
    return Block("page.md", 10, "", text)


class Excerpts(unittest.TestCase):
    def test_layout_and_gaps_are_free(self) -> None:
        for shown in ["int b = f(a,2);\nreturn a * b;", "int a = 10;\n...\nreturn a * b;", "int b = f(...);"]:
            with self.subTest(shown):
                check_shows(block(shown), "text", TEXT)

    def test_anything_else_is_stale(self) -> None:
        cases = {
            "int a = 1": 10,  # part of a line
            "inta = 10;": 10,
            "int a = 10;\nreturn a * b;": 11,  # a gap that is not marked
            "return a * b;\n...\nint a = 10;": 12,  # out of order
            "int a = ...a, 2);": 10,  # a gap within a line does not cross lines
            "...": 10,
        }
        for shown, line in cases.items():
            with self.subTest(shown), self.assertRaisesRegex(PageError, f"^page.md:{line}: "):
                check_shows(block(shown), "text", TEXT)


class Sessions(unittest.TestCase):
    def test_all_of_the_output_is_compared(self) -> None:
        Terminal(ROOT).check_session(block("$ seq 3\n1\n...\n$ true\n$ echo oh >&2\noh\n"))
        for session in ["$ seq 3\n1\n2\n", "$ seq 3\n2\n3\n", "$ seq 1\n", "$ false\n", "$ false | cat\n", "1\n"]:
            with self.subTest(session), self.assertRaises(PageError):
                Terminal(ROOT).check_session(block(session))


class Markers(unittest.TestCase):
    def test_a_marker_belongs_to_the_next_block_alone(self) -> None:
        page = Page(
            "p", "<!-- given: int a;\nint b; -->\n```cpp\na\n```\n```cpp\nb\n```\n1. c\n   ```c++\n   c\n   ```\n"
        )
        self.assertEqual(
            page.blocks(),
            [
                Block("p", 4, "cpp", "a\n", "given", "int a;\nint b;"),
                Block("p", 7, "cpp", "b\n"),
                Block("p", 11, "cpp", "c\n"),
            ],
        )

    def test_mistakes_are_reported(self) -> None:
        with self.assertRaisesRegex(PageError, "p:1: 'exerpt' is none of"):
            Page("p", "<!-- exerpt: a.cpp -->\n```\n```\n").blocks()
        with self.assertRaisesRegex(PageError, "p:2: .* never closed"):
            Page("p", "text\n```cpp\n")
        with self.assertRaisesRegex(PageError, "there is no file 'gone.cpp'"):
            Terminal(ROOT).check_excerpt(Block("p", 1, "", "a", "excerpt", "gone.cpp"))


if __name__ == "__main__":
    main()
