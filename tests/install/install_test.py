"""A project outside the checkout gets Wick from a package and from a git URL: install_test.py BUILD [TEST...]"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(sys.argv.pop(1)).resolve()
SETTINGS = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
HAS_REWRITER = (BUILD / "bin" / "wick-rewriter").exists()


class Outside(unittest.TestCase):
    """A folder with the project in it, and a cache of its own."""

    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        self.project, self.build = self.folder / "project", self.folder / "build"
        self.environment = {**os.environ, "WICK_CACHE_DIR": str(self.folder / "cache")}
        shutil.copytree(HERE / "project", self.project)
        shutil.copy(ROOT / "examples" / "mnist_cnn.cpp", self.project)
        (self.project / "more headers").mkdir()
        self.set_factor(2)

    def set_factor(self, factor: int) -> None:
        (self.project / "more headers" / "factor.hpp").write_text(f"constexpr double factor = {factor};\n")

    def without_precompiling(self) -> None:
        """A small cache gets no precompiled headers, which for one or two snippets is quicker."""
        self.environment["WICK_CACHE_MB"] = "100"

    def call(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{shlex.join(map(str, command))}\n{done.stdout}{done.stderr}")
        return done.stdout

    def configure(self, *options: str, generator: str = "Ninja") -> None:
        compiler = f"-DCMAKE_CXX_COMPILER={SETTINGS['CMAKE_CXX_COMPILER']}"
        self.call("cmake", "-S", self.project, "-B", self.build, "-G", generator, compiler, *options)

    def make(self, *targets: str) -> str:
        return self.call("cmake", "--build", self.build, "--target", *targets)

    def check_training(self) -> None:
        self.make("train")
        output = self.call(self.build / "train", "--epochs", "2")
        first, second = map(float, re.findall(r"training loss (\S+),", output))
        self.assertLess(second, first / 2)
        self.assertGreater(float(re.findall(r"accuracy (\S+)%", output)[-1]), 90)

    def package(self, generator: str, ending: str) -> Path:
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder / "packages")
        (package,) = (self.folder / "packages").glob(f"wick*{ending}")
        return package

    def check_alone(self, prefix: Path) -> None:
        """Nothing that runs or is compiled leads back to where Wick was built."""
        for file in prefix.rglob("*"):
            self.assertTrue(file.resolve().is_relative_to(prefix), file)
            if file.suffix in (".cmake", ".hpp"):
                self.assertNotIn(f"{ROOT}/", file.read_text(), file)
        for file in [*prefix.glob("bin/*"), prefix / "lib" / "libwick.so"]:
            self.assertNotIn(str(BUILD), self.call("readelf", "--dynamic", file))


class Packages(Outside):
    def test_deb_and_tarball(self) -> None:
        self.without_precompiling()
        self.call("tar", "-xf", self.package("TGZ", ".tar.gz"))
        (unpacked,) = self.folder.glob("wick-*")
        if shutil.which("dpkg-shlibdeps"):
            deb = self.package("DEB", ".deb")
            depends = {each.split()[0] for each in self.call("dpkg-deb", "--field", deb, "Depends").split(",")}
            self.assertLessEqual({"g++", "libboost-dev", "libopenblas-openmp-dev", "zlib1g-dev", "libxxhash0"}, depends)
            self.call("dpkg-deb", "-x", deb, "deb")
            self.call("diff", "-r", unpacked, "deb/usr")  # so what follows holds for both
            unpacked = self.folder / "deb" / "usr"
        prefix = unpacked.rename(self.folder / "moved here")
        self.check_alone(prefix)

        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        self.check_training()
        self.assertNotIn(f"{ROOT}/", self.call("ninja", "-C", self.build, "-t", "deps", "train.wick/train.cpp"))
        self.check_flags("train")
        if HAS_REWRITER:
            self.check_library()

    def check_flags(self, name: str) -> None:
        """CMake compiles an emitted source with the flags of its first line."""
        source = self.build / f"{name}.wick" / f"{name}.cpp"
        asked = {word for word in source.read_text().partition("\n")[0].split() if re.match(r"-[fmO]|-std", word)}
        commands = json.loads((self.build / "compile_commands.json").read_text())
        (command,) = (each["command"] for each in commands if each["file"] == str(source))
        self.assertGreater(len(asked), 4)
        self.assertLessEqual(asked, set(command.split()))

    def check_library(self) -> None:
        self.make("caller")
        self.assertEqual(self.call(self.build / "caller"), "2.5 4.5\n")
        self.check_flags("scale")
        self.assertIn("no work to do", self.make("caller"))
        self.set_factor(3)
        self.make("caller")
        self.assertEqual(self.call(self.build / "caller"), "3.5 6.5\n")


class FromGit(Outside):
    def configure_from_git(self, *options: str) -> None:
        """The repository has the files that git tracks or would add, as they are now."""
        if not (ROOT / ".git").exists():
            self.skipTest("this copy of Wick is not a git checkout")
        repository = self.folder / "wick.git"
        listed = self.call("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in listed.split("\0"):
            if (ROOT / name).is_file():
                (repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, repository / name)
        git = ["git", "-C", str(repository), "-c", "user.name=test", "-c", "user.email=test@example.org"]
        self.call(*git, "init", "--initial-branch=main")
        self.call(*git, "add", "--force", ".")
        self.call(*git, "commit", "--no-gpg-sign", "--message=Wick")
        self.without_precompiling()
        self.configure(f"-DWICK_URL={repository.as_uri()}", *options)

    def test_with_the_objects_of_this_build(self) -> None:
        fetched = self.build / "_deps"
        launcher = [sys.executable, "-S", HERE / "reuse_object.py", BUILD, ROOT]
        launcher += [fetched / "wick-build", fetched / "wick-src"]
        alike = [name for name in SETTINGS if re.fullmatch(r"CMAKE_BUILD_TYPE|CMAKE_CXX_FLAGS|WICK_(WERROR|REWRITER)", name)]
        self.configure_from_git(
            f"-DCMAKE_CXX_COMPILER_LAUNCHER={';'.join(map(str, launcher))}",
            *(f"-D{name}={SETTINGS[name]}" for name in alike),
        )
        self.check_training()


class Slow(FromGit):
    test_with_the_objects_of_this_build = None

    def install(self, name: str) -> Path:
        self.call("cmake", "--install", BUILD, "--prefix", self.folder / name)
        self.check_alone(self.folder / name)
        return self.folder / name

    def test_from_git_with_nothing_reused(self) -> None:
        self.configure_from_git("-DWICK_REWRITER=OFF", "-DCMAKE_BUILD_TYPE=None")
        self.check_training()

    @unittest.skipUnless(HAS_REWRITER, "the snippets have native control flow")
    def test_the_other_kinds_of_target_with_make(self) -> None:
        cuda = [f"-DCMAKE_CUDA_COMPILER={nvcc}"] if (nvcc := shutil.which("nvcc")) else []
        self.configure(f"-DCMAKE_PREFIX_PATH={self.install('prefix')}", *cuda, generator="Unix Makefiles")
        self.make("all")
        self.assertEqual(self.call(self.build / "jitted"), "14\n")
        self.assertIn(" T sq_run\n", self.call("nm", "-D", self.build / "libsquares.so"))
        if cuda:
            self.assertIn("--epochs", self.call(self.build / "train_cuda", "--help"))
        self.set_factor(3)
        self.make("caller")
        self.assertEqual(self.call(self.build / "caller"), "3.5 6.5\n")

    @unittest.skipUnless(HAS_REWRITER, "the snippet has native control flow")
    def test_precompiled_headers_follow_a_move_and_a_change(self) -> None:
        def check(prefix: Path, precompiled: int) -> None:
            roots = prefix / "share" / "doc" / "wick" / "examples" / "roots.cpp"
            self.assertEqual(self.call(prefix / "bin" / "wick", "run", roots, "--", "--x", "16"), "0.03125\n")
            large = [each for each in (self.folder / "cache" / "entries").iterdir() if each.stat().st_size > 10**7]
            self.assertEqual(sum(b"customCallable" in each.read_bytes() for each in large), precompiled)

        prefix = self.install("first")
        check(prefix, 2)
        check(prefix, 2)
        prefix = prefix.rename(self.folder / "second")
        check(prefix, 4)
        (prefix / "include" / "wick" / "staging" / "rep.hpp").touch()
        check(prefix, 6)


if __name__ == "__main__":
    unittest.main()
