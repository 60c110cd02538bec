#pragma once

#include <filesystem>
#include <optional>
#include <wick/codegen/toolchain/compile_command.hpp>
#include <wick/tools/installation.hpp>
#include <wick/tools/rewrite.hpp>

namespace wick::core::tools {

/// Compiles a snippet into a stager, unless the cache has it. The result lies in the cache or in `folder`.
class StagerBuilder {
 public:
  StagerBuilder(SnippetFiles files, const Cache& cache, const TempDir& folder);

  /// The snippet is compiled as it stands, and rewritten only if that shows a need. So others do not wait for Clang.
  std::filesystem::path build();
  /// For a snippet that compiles, and whose staging showed the need. Nothing if rewriting would not change it.
  std::optional<std::filesystem::path> buildRewritten();
  /// The files that the last stager was compiled from.
  const std::vector<std::string>& inputs() const { return inputs_; }

 private:
  std::filesystem::path buildAfresh(const CacheKey& key);
  /// Whether it compiled. The compiler's messages are kept.
  bool compile(const std::string& source, const std::string& output);
  std::optional<std::filesystem::path> compileRewritten(Need need, const CacheKey& key);
  void showMessages() const;
  CacheKey keyBeforeCompiling(const char* kind) const;
  std::optional<std::filesystem::path> find(const CacheKey& key);
  std::filesystem::path store(const CacheKey& key, const std::string& output, std::vector<std::string> inputs = {});

  const Installation& wick_ = installation();
  SnippetFiles files_;
  const Cache& cache_;
  const TempDir& folder_;
  CompileCommand command_;
  std::filesystem::path precompiledPrelude_;  ///< Empty if there is none.
  std::vector<std::string> inputs_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
};

}  // namespace wick::core::tools
