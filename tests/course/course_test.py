"""Each lesson's commands print what the lesson shows, and its solutions agree with their oracles."""

import math
import re
import shutil
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "docs"))

from commands import Terminal, main, wick
from pages import ROOT, Page, lessons

COURSE = ROOT / "docs" / "course"
# The line that docs/course/check.hpp and check_plain.hpp print.
CHECK = re.compile(r"^(\d+)\. .*: (\S+), expected (\S+): (\w+)$", re.MULTILINE)


def copy_of(lesson: Path) -> Path:
    """Commands write files, so they run in a copy. Its path stays the same, which lets Wick's cache work."""
    copy = wick.build / "course" / lesson.name
    shutil.rmtree(copy, ignore_errors=True)
    for source in COURSE.rglob("*"):
        # What a student's own runs have left there stays behind.
        if source.suffix in (".cpp", ".hpp", ".sh") and source.name not in ("model.cpp", "checks.cpp"):
            target = copy / source.relative_to(COURSE)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target)
    return copy / lesson.name


class Lessons(unittest.TestCase):
    """Has a test for each lesson, such as test_01_two_stages."""

    def check_lesson(self, lesson: Path) -> None:
        page = Page.read(lesson / "README.md")
        terminal = Terminal(copy_of(lesson))
        programs = sorted(path.name for path in terminal.folder.glob("*.cpp"))
        for block in page.blocks():
            with self.subTest(block.place):
                if block.marker == "excerpt":
                    terminal.check_excerpt(block)
                elif block.language == "console":
                    terminal.check_session(block)
                else:
                    self.assertIn(block.language, ("cpp", "sh", "text"), "output needs a marker, to be checked")

        for program in programs:
            self.assertTrue(any(program in command.split() for command in terminal.outputs), f"{program} never ran")
        self.check_solutions(page, "".join(terminal.outputs.values()))
        if "native.cpp" in programs:
            twin = next(output for command, output in terminal.outputs.items() if command.startswith("wick run "))
            self.assertEqual(terminal.outputs["wick run native.cpp"], twin)
        self.assertIn(f"]({lesson.name}/README.md)", Page.read(COURSE / "README.md").text)

    def check_solutions(self, page: Page, output: str) -> None:
        """Every exercise has a check. Its numbers are compared here too, so a verdict is not taken on trust."""
        exercises = re.findall(r"^(\d+)\. ", page.prose.partition("\n## Exercises\n")[2], re.MULTILINE)
        self.assertGreaterEqual(len(exercises), 2)
        checks = list(CHECK.finditer(output))
        self.assertEqual({check[1] for check in checks}, set(exercises))
        for check in checks:
            self.assertTrue(math.isclose(float(check[2]), float(check[3]), rel_tol=2e-5), check[0])
            self.assertEqual(check[4], "ok", check[0])


for each in lessons():
    setattr(Lessons, "test_" + each.name.replace("-", "_"), lambda self, lesson=each: self.check_lesson(lesson))

if __name__ == "__main__":
    main()
