#include <wick/codegen/stored_file.hpp>
#include <wick/runtime/io/json.hpp>
#include <wick/runtime/io/stored_array.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace wick::core {
namespace {

constexpr size_t cacheLineBytes = 64;

struct FileEntry {
  std::string name;
  Type type;
  const std::string* bytes;
};

std::string safetensorsDtype(DType dtype) {
  if (dtype == boolean) return "BOOL";
  return fmt::format("{}{}", dtype.isFloating() ? 'F' : dtype == uint8 ? 'U' : 'I', 8 * dtype.bytes());
}

std::vector<FileEntry> fileEntriesOf(const Graph& graph) {
  std::map<std::string, Type> read;
  forEachNode(graph, Graph::root(), [&](const Node& node) {
    if (node.primitive == &prim::stored)
      read.emplace(node.attributes.get<std::string>("name"), graph.type(node.outputs[0]));
  });
  std::vector<FileEntry> entries;
  for (const auto& [name, type] : read)
    if (const auto found = graph.stored.find(name); found != graph.stored.end())
      entries.push_back({name, type, found->second.bytes.get()});
  // The format allows no gaps. In this order every tensor is aligned, and most start on a cache line.
  std::ranges::stable_sort(entries, std::greater(),
                           [](const FileEntry& entry) { return std::gcd(entry.bytes->size(), cacheLineBytes); });
  return entries;
}

}  // namespace

std::string storedFile(const Graph& graph) {
  const std::vector<FileEntry> entries = fileEntriesOf(graph);
  if (entries.empty()) return {};
  std::string header = fmt::format("{{{}", storedFileMark);
  size_t end = 0;
  for (const auto& [name, type, bytes] : entries) {
    rt::Extents shape;
    for (const Dim& size : type.shape) shape.push_back(size.constantTerm());
    header += fmt::format(R"(,{}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", rt::jsonString(name),
                          safetensorsDtype(type.dtype), rt::shapeText(shape), end, end + bytes->size());
    end += bytes->size();
  }
  header += '}';
  header.append((0 - sizeof(uint64_t) - header.size()) % cacheLineBytes, ' ');
  const uint64_t length = header.size();
  std::string file(reinterpret_cast<const char*>(&length), sizeof length);
  file.reserve(file.size() + length + end);
  file += header;
  for (const FileEntry& entry : entries) file += *entry.bytes;
  return file;
}

}  // namespace wick::core
