#include <wick/codegen/library/embedding.hpp>
#include <wick/codegen/stored_file.hpp>
#include <wick/codegen/toolchain/files.hpp>
#include <wick/runtime/library/mapped_weights.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/core.h>

namespace wick::core {

std::string weightsToEmbed(const Graph& graph, const std::string& path) try {
  const rt::MappedWeights file(path.empty() ? nullptr : path.c_str());
  for (const NodeId id : graph[Graph::root()].nodes) {
    const Node& node = graph[id];
    if (node.primitive != &prim::stored && node.primitive != &prim::libraryWeight) continue;
    const auto& name = node.attributes.get<std::string>("name");
    if (path.empty() && node.primitive == &prim::stored && !graph.stored.contains(name))
      throw Error({}, fmt::format("--embed-weights: the weight {} has no values yet", quote(name)),
                  "name the safetensors file that has them, with --weights");
    if (path.empty() || (node.primitive == &prim::libraryWeight && !file.entries().contains(name))) continue;
    rt::Extents shape;
    for (const Dim& size : graph.type(node.outputs[0]).shape) shape.push_back(size.constantTerm());
    file.require(name, shape);
  }
  return path.empty() ? storedFile(graph) : readFile(path);
} catch (const rt::Failure& failure) {
  throw Error(failure.what());
}

// A compiler reads one string far sooner, and in far less memory, than a list of numbers.
std::string embeddedWeights(std::string_view bytes) {
  constexpr size_t bytesInALine = 4096;
  std::string text = fmt::format(
      "\n// The safetensors file.\nnamespace {{\nalignas(64) const char embeddedWeights[{}] =\n\"", bytes.size() + 1);
  text.reserve(text.size() + 3 * bytes.size());
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (i > 0 && i % bytesInALine == 0) text += "\"\n\"";
    if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' && byte != '?') {
      text += bytes[i];
    } else {
      text += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
               static_cast<char>('0' + byte % 8)};
    }
  }
  return text += "\";\n}  // namespace\n";
}

}  // namespace wick::core
