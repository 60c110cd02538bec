"""A project outside the checkout gets Wick from a package and from a git URL: install_test.py BUILD [TEST...]"""

import json
import os
import re
import shlex
import shutil
import struct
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
HAS_ONNX = "libprotobuf" in subprocess.check_output(["readelf", "--dynamic", BUILD / "lib" / "libwick.so"], text=True)
MODEL = ROOT / "tests" / "onnx" / "models" / "cnn_dynamo"


def last_bytes(tensor: str, count: int) -> bytes:
    """The elements of one of the model's reference tensors, which end its file."""
    return (MODEL / "test_data_set_0" / tensor).read_bytes()[-count:]


class Outside(unittest.TestCase):
    """A folder with the project in it, and a cache of its own."""

    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name).resolve()
        self.project, self.build = self.folder / "project", self.folder / "build"
        self.environment = {**os.environ, "WICK_CACHE_DIR": str(self.folder / "cache")}
        shutil.copytree(HERE / "project", self.project)
        for example in ("mnist_cnn.cpp", "data_parallel.cpp"):
            shutil.copy(ROOT / "examples" / example, self.project)
        for file in MODEL.glob("model.onnx*") if HAS_ONNX else []:
            shutil.copy(file, self.project)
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

    def package(self, generator: str, ending: str, *options: str) -> Path:
        config = BUILD / "CPackConfig.cmake"
        self.call("cpack", "--config", config, "-G", generator, "-B", self.folder / "packages", *options)
        (package,) = (self.folder / "packages").glob(f"wick*{ending}")
        return package

    def dependencies(self, deb: Path) -> set[str]:
        return {each.split()[0] for each in self.call("dpkg-deb", "--field", deb, "Depends").split(",")}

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
            deb = self.package("DEB", ".deb", "-D", "CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF")  # which is slow
            self.assertLessEqual({"g++", "libboost-dev", "libopenblas-openmp-dev"}, self.dependencies(deb))
            self.call("dpkg-deb", "-x", deb, "deb")
            self.call("diff", "-r", unpacked, "deb/usr")  # so what follows holds for both
            unpacked = self.folder / "deb" / "usr"
        prefix = unpacked.rename(self.folder / "moved here")
        self.check_alone(prefix)

        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        self.check_training()
        read = (self.build / "train.wick" / "train.cpp.d").read_text().replace("\\ ", " ")
        self.assertIn(f"{prefix}/include/wick/wick.hpp", read)
        self.assertNotIn(f"{ROOT}/", read)
        self.check_flags("train")
        self.make("jitted")
        self.assertEqual(self.call(self.build / "jitted"), "14\n")
        if HAS_REWRITER:
            self.assertIn("native::", self.call(prefix / "bin" / "wick", "rewrite", self.project / "scale.cpp"))
        if HAS_ONNX:
            self.check_imported_library()

    def check_flags(self, name: str) -> None:
        """CMake compiles an emitted source with the flags of its first line."""
        source = self.build / f"{name}.wick" / f"{name}.cpp"
        asked = {word for word in source.read_text().partition("\n")[0].split() if re.match(r"-[fmO]|-std", word)}
        if "clang" in SETTINGS["CMAKE_CXX_COMPILER"]:
            asked.discard("-fwhole-program")
        commands = json.loads((self.build / "compile_commands.json").read_text())
        (command,) = (each["command"] for each in commands if each["file"] == str(source))
        self.assertGreater(len(asked), 4)
        self.assertLessEqual(asked, set(command.split()))

    def check_imported_library(self) -> None:
        """It gives PyTorch's scores, and is emitted again when the model's sidecar changes."""
        self.make("classify")
        self.check_flags("net")
        self.call("cmake", "--install", self.build, "--prefix", "product")
        self.assertTrue((self.folder / "product" / "include" / "net.h").exists())
        (self.folder / "images").write_bytes(last_bytes("input_0.pb", 256))
        scores = self.call(self.build / "classify", "product/share/net.safetensors", "images").split()
        for score, expected in zip(scores, struct.unpack("6f", last_bytes("output_0.pb", 24)), strict=True):
            self.assertAlmostEqual(float(score), expected, delta=1e-5)
        self.assertIn("no work to do", self.make("classify"))
        (self.project / "model.onnx.data").touch()
        self.assertIn("Staging net", self.make("net.wick/net.cpp"))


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
        alike = [
            name
            for name in SETTINGS
            if re.fullmatch(r"CMAKE_BUILD_TYPE|CMAKE_CXX_FLAGS|WICK_(WERROR|REWRITER|ONNX)", name)
        ]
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

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "there is no .deb without Debian's tools")
    def test_the_deb_depends_on_the_shared_libraries(self) -> None:
        self.assertLessEqual({"libstdc++6", "libxxhash0"}, self.dependencies(self.package("DEB", ".deb")))

    def test_from_git_with_nothing_reused(self) -> None:
        self.configure_from_git("-DWICK_REWRITER=OFF", "-DWICK_ONNX=OFF", "-DCMAKE_BUILD_TYPE=None")
        self.check_training()

    @unittest.skipUnless(HAS_REWRITER, "the snippets have native control flow")
    def test_the_other_kinds_of_target_with_make(self) -> None:
        cuda = [f"-DCMAKE_CUDA_COMPILER={nvcc}"] if (nvcc := shutil.which("nvcc")) else []
        self.configure(f"-DCMAKE_PREFIX_PATH={self.install('prefix')}", *cuda, generator="Unix Makefiles")
        self.make("all")
        self.assertIn(" T sq_run\n", self.call("nm", "-D", self.build / "libsquares.so"))
        if cuda:
            self.assertIn("--epochs", self.call(self.build / "train_cuda", "--help"))
            self.assertIn(" T squares_cuda_run\n", self.call("nm", "-D", self.build / "libsquares_cuda.so"))
        self.assertIn("accuracy", self.call(self.build / "train_opencl", "--epochs", "1"))
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
        self.assertEqual(self.call(*mpirun, self.build / "train_together", "--epochs", "1").count("accuracy"), 1)
        self.assertNotIn("libmpi", self.call("readelf", "--dynamic", self.build / "train"))
        if HAS_ONNX:
            self.assertTrue((self.build / "net_program.safetensors").exists())
        self.assertEqual(self.call(self.build / "scaled"), "2.5 4.5\n")
        self.assertNotIn("Staging", self.make("all"))
        self.set_factor(3)
        self.make("scaled")
        self.assertEqual(self.call(self.build / "scaled"), "3.5 6.5\n")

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
