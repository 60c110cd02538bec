#include <wick/codegen/toolchain/process.hpp>
#include <wick/tools/installation.hpp>

namespace wick::core::tools {
namespace {

namespace fs = std::filesystem;

fs::path ifPresent(const fs::path& file) {
  std::error_code absent;
  return fs::exists(file, absent) ? file : fs::path();
}

Installation installationAt(const fs::path& prefix) {
  const Configuration built = configuration();
  const fs::path headers = prefix / "include";
  Installation wick{
      .compiler = findProgramOrNamesake(built.compiler).value_or(""),
      .flags = {"-std=c++20", "-O0", "-pipe", "-Werror=return-type", "-Winvalid-pch", "-I" + headers.native()},
      .prelude = headers / "wick/tools/stager/prelude.hpp",
      .stagerMain = prefix / "lib/libwick_stager.a",
      .library = prefix / "lib/libwick.so",
      .allocator = ifPresent(built.allocator),
      .rewriter = built.clangResourceFolder.empty() ? "" : ifPresent(prefix / "bin/wick-rewriter"),
      .rewriterFlags = {"-std=c++20", "-resource-dir", built.clangResourceFolder}};
  // As system headers, Wick's own are told from the user's, which are rewritten. /usr/include holds such already, and
  // naming it would put it ahead of the C++ library's folders.
  if (headers != "/usr/include") wick.rewriterFlags.push_back("-isystem" + headers.native());
  if (!built.boostFolder.empty())
    for (auto* flags : {&wick.flags, &wick.rewriterFlags}) flags->push_back("-isystem" + built.boostFolder);
  return wick;
}

}  // namespace

const Installation& installation() {
  static const Installation wick = installationAt(fs::read_symlink("/proc/self/exe").parent_path().parent_path());
  return wick;
}

}  // namespace wick::core::tools
