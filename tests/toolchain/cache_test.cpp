#include <doctest/doctest.h>

#include <csignal>
#include <thread>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/staging/error.hpp>

#include "support/forked.hpp"
#include "support/program.hpp"

using namespace wick::core;
using namespace wick::test;
namespace fs = std::filesystem;

namespace {

CacheKey keyOf(const std::string& name) { return CacheKey().add(name); }

void age(const fs::path& path, int hours) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
}

fs::path storeHundredBytes(const Cache& cache, const std::string& name) {
  const TempDir scratch = cache.scratch();
  writeFile(scratch / "file", std::string(100, 'x'));
  return cache.store(keyOf(name), scratch / "file");
}

std::string compileError(const std::string& text, const CompileCommand& command) {
  const TempDir folder;
  try {
    compileProgram(text, command, Cache(folder.path(), 0));
  } catch (const Error& error) {
    CHECK(fs::is_empty(folder / "entries"));
    CHECK(fs::is_empty(folder / "scratch"));
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_SUITE("toolchain") {
  TEST_CASE("a key depends on the order and the boundaries of its parts") {
    CHECK(keyOf("a").add("b").digits() == keyOf("a").add("b").digits());
    CHECK(keyOf("a").add("b").digits() != keyOf("b").add("a").digits());
    CHECK(keyOf("ab").add("c").digits() != keyOf("a").add("bc").digits());
    CHECK(CacheKey().addAll({"a"}).addAll({}).digits() != CacheKey().addAll({}).addAll({"a"}).digits());
  }

  TEST_CASE("beyond the limit, the entry longest unused goes") {
    const TempDir folder;
    const Cache cache(folder.path(), 250);
    age(storeHundredBytes(cache, "first"), 3);
    age(storeHundredBytes(cache, "second"), 2);
    CHECK(cache.find(keyOf("first")).has_value());
    storeHundredBytes(cache, "third");
    CHECK(cache.find(keyOf("first")).has_value());
    CHECK_FALSE(cache.find(keyOf("second")).has_value());
    CHECK(cache.find(keyOf("third")).has_value());
  }

  TEST_CASE("tidying removes abandoned scratch, and spares what is in use or not its own") {
    const TempDir folder;
    const Cache cache(folder.path(), 0);
    const fs::path abandoned = folder / "scratch/wick-killed";
    fs::create_directories(abandoned / "with contents");
    const TempDir busy = cache.scratch();
    age(busy.path(), 48);
    for (const char* name : {"entries/notes", "scratch/notes"}) {
      writeFile(folder / name, "mine");
      age(folder / name, 48);
    }
    CHECK(fs::exists(storeHundredBytes(cache, "just used")));
    CHECK_FALSE(fs::exists(abandoned));
    CHECK(fs::exists(busy.path()));
    CHECK(fs::exists(folder / "entries/notes"));
    CHECK(fs::exists(folder / "scratch/notes"));
  }

  TEST_CASE("with no time of grace, only an entry that is held outlasts the limit") {
    const TempDir folder;
    const Cache cache(folder.path(), 0, {});
    {
      const Cache::Hold hold = cache.hold(keyOf("held"));
      CHECK(fs::exists(storeHundredBytes(cache, "held")));
      CHECK_FALSE(fs::exists(storeHundredBytes(cache, "other")));
      CHECK(cache.find(keyOf("held")).has_value());
    }
    cache.tidy();
    CHECK(fs::is_empty(folder / "entries"));
  }

  TEST_CASE("new scratch folders survive those who tidy at that moment") {
    const TempDir folder;
    const Cache cache(folder.path(), 0);
    const std::jthread tidier([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) cache.tidy();
    });
    for (int i = 0; i < 500; ++i) {
      const TempDir scratch = cache.scratch();
      writeFile(scratch / "file", "kept");
      REQUIRE(readFile(scratch / "file") == "kept");
    }
  }

  TEST_CASE("however writers race, evict and are killed, an entry is whole or absent") {
    const TempDir folder;
    constexpr size_t bytes = 200000;
    const Cache cache(folder.path(), 3 * bytes, {});
    const auto isSound = [&](char letter) {
      const CacheKey key = keyOf({letter});
      const Cache::Hold hold = cache.hold(key);  // which a killed writer must not keep
      const auto entry = cache.find(key);
      return !entry || readFile(*entry) == std::string(bytes, letter);
    };
    const auto writeForEver = [&] {
      for (int i = ::getpid();; ++i) {
        const auto letter = static_cast<char>('a' + i % 5);
        if (!isSound(letter)) return false;
        const TempDir scratch = cache.scratch();
        writeFile(scratch / "file", std::string(bytes, letter));
        cache.store(keyOf({letter}), scratch / "file");
      }
    };
    for (int round = 0; round < 40; ++round) {
      for (const pid_t writer : {forked(writeForEver), forked(writeForEver), forked(writeForEver)}) {
        std::this_thread::sleep_for(std::chrono::microseconds(200 * round));
        ::kill(writer, SIGKILL);
        CHECK(statusOf(writer) == 128 + SIGKILL);
      }
      for (const char letter : {'a', 'b', 'c', 'd', 'e'}) CHECK(isSound(letter));
    }
    cache.tidy();
    const auto entries = std::distance(fs::directory_iterator(folder / "entries"), {});
    CHECK((entries >= 1 && entries <= 3));
    CHECK(fs::is_empty(folder / "scratch"));
  }

  TEST_CASE("edits share one set of precompiled system headers") {
    const TempDir folder;
    const Cache cache(folder.path(), 1 << 30);
    for (const int value : {3, 4}) {
      const std::string text = "\n#include <cstdlib>\nint main() { std::exit(" + std::to_string(value) + "); }";
      CHECK(runProcess({.arguments = {compileProgram(text, {"g++", {}, {}}, cache, true)}}).status == value);
    }
    int precompiled = 0;
    for (const auto& entry : fs::directory_iterator(folder / "entries"))
      precompiled += readFile(entry.path()).starts_with("gpch") ? 1 : 0;
    CHECK(precompiled == 1);
  }

  TEST_CASE("a program is compiled once for each text and command") {
    const TempDir folder;
    const Cache cache(folder.path(), 1 << 30);
    const std::string text = "int main() { return VALUE; }";
    const fs::path program = compileProgram(text, {"g++", {"-DVALUE=3"}, {}}, cache);
    fs::create_hard_link(program, folder / "link");
    CHECK(fs::equivalent(compileProgram(text, {"g++", {"-DVALUE=3"}, {}}, cache), folder / "link"));
    CHECK(runProcess({.arguments = {program}}).status == 3);
    CHECK(runProcess({.arguments = {compileProgram(text, {"g++", {"-DVALUE=4"}, {}}, cache)}}).status == 4);
    CHECK(compileProgram(text + "\n", {"g++", {"-DVALUE=3"}, {}}, cache) != program);
  }

  TEST_CASE("a failed compile says why and leaves nothing") {
    CHECK(contains(compileError("int main() { return misspelt; }", {"g++", {}, {}}), "misspelt"));
    CHECK(contains(compileError("", {"no-such-compiler", {}, {}}), "cannot find the compiler no-such-compiler"));
    CHECK(contains(compileError("#include <cblas.h>", {"g++", {"-nostdinc", "-I."}, {}}), "libopenblas-openmp-dev"));
    CHECK(contains(compileError("int main() {}", {"g++", {}, {"-lcudnn_absent"}}), "cudnn_absent"));
  }
}
