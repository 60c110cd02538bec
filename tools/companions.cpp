#include <fstream>
#include <wick/codegen/stored_file.hpp>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/staging/error.hpp>
#include <wick/tools/companions.hpp>

namespace wick::core::tools {
namespace {

/// Throws unless the file is new, or has the mark within its first lines.
void requireReplaceable(const std::string& file, std::string_view mark, const Invocation& invocation) {
  if (file == invocation.output) throw Error(Line(), "-o " + file + " is the name of a file that goes beside it");
  std::ifstream stream(file, std::ios::binary);
  std::string start(256, '\0');
  stream.read(start.data(), std::ssize(start));
  if (stream.gcount() > 0 && start.find(mark) == std::string::npos)
    throw Error(Line(), "writing " + invocation.output + " would overwrite " + file + ", which Wick did not emit",
                "move that file, or name another output with -o");
}

}  // namespace

Companions::Companions(const Invocation& invocation, const Reply& reply) : reply_(reply) {
  if (invocation.output == "-") return;
  // A program looks for its weights under its own name.
  const bool isProgram = invocation.action == Action::build && !invocation.request.library;
  const std::string stem = isProgram ? invocation.output : invocation.outputStem().native();
  if (!reply.header.empty()) requireReplaceable(header_ = stem + ".h", "#ifndef WICK_", invocation);
  if (!reply.weights.empty()) requireReplaceable(weights_ = stem + ".safetensors", storedFileMark, invocation);
}

void Companions::write() const {
  if (!header_.empty()) writeFile(header_, reply_.header);
  if (!weights_.empty()) writeFile(weights_, reply_.weights);
}

}  // namespace wick::core::tools
