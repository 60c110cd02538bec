#include "command/workspace.hpp"

using namespace wick::test;
namespace fs = std::filesystem;

TEST_SUITE("command") {
  TEST_CASE_FIXTURE(Workspace, "a bad command line is refused before anything is compiled") {
    writeFile(folder / "model.cpp", "not C++");
    fs::create_symlink("model.cpp", folder / "link.cpp");
    checkRefused({}, "name a subcommand");
    checkRefused({"frobnicate"}, "frobnicate");
    checkRefused({"run"}, "name the snippet's file");
    checkRefused({"run", "model.cpp", "--frobnicate"}, "--frobnicate");
    checkRefused({"run", "model.cpp", "--backend", "abacus"}, "unknown backend 'abacus'");
    checkRefused({"run", "model.cpp", "--set", "width"}, "NAME=VALUE");
    checkRefused({"run", "model.cpp", "-Ofast"}, "-O");
    checkRefused({"run", "model.cpp", "-I", "absent"}, "no such folder");
    checkRefused({"run", "absent.cpp"}, "cannot read absent.cpp");
    checkRefused({"run", "."}, "cannot read .");
    REQUIRE(start({"mkfifo", "pipe"}).status == 0);
    checkRefused({"run", "pipe"}, "not a regular file");
    checkRefused({"opt", "model.cpp", "--", "--x"}, "only `wick run`");
    checkRefused({"build", "model.cpp"}, "-o");
    checkRefused({"emit", "model.cpp", "-o", "a.cu", "--backend", "cpu"}, "names a CUDA source");
    checkRefused({"emit", "model.cpp", "--tf32"}, "--tf32 needs --backend cuda");
    checkRefused({"emit", "model.cpp"}, "would overwrite the snippet");
    checkRefused({"build", "model.cpp", "-o", "link.cpp"}, "would overwrite the snippet");
    CHECK(readFile(folder / "model.cpp") == "not C++");

    environment["WICK_CACHE_DIR"] = folder / "model.cpp";
    checkRefused({"run", "model.cpp"}, "WICK_CACHE_DIR");
    environment["WICK_CACHE_MB"] = "lots";
    checkRefused({"run", "model.cpp"}, "WICK_CACHE_MB");
  }

  TEST_CASE_FIXTURE(Workspace, "a snippet that fails while staging gets one message, and outputs stay intact") {
    writeSnippet("a.cpp", R"(const std::string how = std::getenv("HOW");
        if (how == "shapes") matmul(Tensor::ones({2, 3}), Tensor::ones({2, 3}));
        if (how == "throw") throw std::runtime_error("out of luck");
        if (how == "crash") std::raise(SIGKILL);
        if (how == "exit") std::exit(0);)",
                 "#include <csignal>");
    writeFile(folder / "earlier", "intact");
    const std::map<std::string, std::string> messages{{"shapes", "a.cpp:5: matmul"},
                                                      {"throw", "a.cpp: exception while staging: out of luck\n"},
                                                      {"crash", "a.cpp: the snippet was ended by signal 9"},
                                                      {"exit", "a.cpp: the snippet exited with status 0"}};
    for (const auto& [how, message] : messages) {
      environment["HOW"] = how;
      for (const char* action : {"emit", "build"})
        CHECK(checkRefused({action, "a.cpp", "-o", "earlier"}, message).starts_with(message));
    }
    CHECK(readFile(folder / "earlier") == "intact");
  }

  TEST_CASE_FIXTURE(Workspace, "an exception from a global's constructor is reported like any other") {
    writeSnippet("a.cpp", "", R"(int global = [] { throw std::runtime_error("early"); return 0; }();)");
    CHECK(checkRefused({"run", "a.cpp"}, "early") == "a.cpp: exception while staging: early\n");
  }

  TEST_CASE_FIXTURE(Workspace, "a file without `void snippet()` is told so") {
    writeFile(folder / "a.cpp", "void snipet() {}");
    checkRefused({"run", "a.cpp"}, "a.cpp: there is no `void snippet()`");
    writeFile(folder / "a.cpp", "int snippet() { return 0; }");
    checkRefused({"run", "a.cpp"}, "void snippet()");
  }

  TEST_CASE_FIXTURE(Workspace, "a staged test that cannot be rewritten shows the compiler's diagnostics alone") {
    writeSnippet("a.cpp", R"(const bool positive(arg<double>("x", 1.0) > 0.0); print("{}", positive);)");
    writeFile(folder / "earlier", "intact");
    const std::string message = checkRefused({"build", "a.cpp", "-o", "earlier"}, "a.cpp:4");
    CHECK(contains(message, "cond"));
    CHECK_FALSE(contains(message, "wick: "));
    CHECK(readFile(folder / "earlier") == "intact");
  }

  TEST_CASE_FIXTURE(Workspace, "assigning to a row does not compile") {
    writeSnippet("a.cpp", "Var<Tensor> x = Tensor::ones({2}); x[0] = 2.0;");
    CHECK(contains(checkRefused({"emit", "a.cpp"}, "a.cpp:4"), "would change nothing"));
  }

  TEST_CASE_FIXTURE(Workspace, "what is missing for a program is named, and outputs stay intact") {
    writeSnippet("a.cpp", "");
    checkRefused({"emit", "a.cpp", "-o", "absent/model.cpp"}, "cannot write absent/model.cpp");
    writeFile(folder / "earlier", "intact");

    environment["WICK_CXX"] = folder / "compiler";
    checkRefused({"build", "a.cpp", "-o", "earlier"}, "cannot find the compiler");
    writeFile(folder / "compiler", "#!/bin/sh\necho 'ld: cannot find -lopenblas: No such file' >&2\nexit 1\n",
              wick::core::FileKind::program);
    checkRefused({"build", "a.cpp", "-o", "earlier"}, "libopenblas-openmp-dev");
    environment["PATH"] = folder.path();
    checkRefused({"build", "a.cpp", "-o", "earlier", "--backend", "cuda"}, "cuda-toolkit");
    CHECK(readFile(folder / "earlier") == "intact");
  }
}
