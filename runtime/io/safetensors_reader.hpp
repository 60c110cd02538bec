#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include <wick/runtime/io/json.hpp>
#include <wick/runtime/io/stored_array.hpp>
#include <wick/runtime/io/stored_file.hpp>

namespace wick::rt {

/// One safetensors file: the length of a JSON header, the header, and then the tensors with no gaps between them.
template <class File>
class Safetensors {
 public:
  /// A tensor, and where its bytes begin and end after the header.
  struct Entry : StoredArray {
    Extents offsets;
  };

  std::map<std::string, Entry> entries;
  std::map<std::string, std::string> metadata;

  explicit Safetensors(const auto& source) : file_(source) {
    uint64_t length = 0;
    if (file_.read(&length, 8) != 8 || length > static_cast<uint64_t>(std::min<int64_t>(file_.size() - 8, 100'000'000)))
      file_.refuse("is truncated, or not a safetensors file: its first 8 bytes are not the length of a header");
    JsonReader json{std::string(length, ' '), file_.path() + ": the header"};
    file_.read(json.text.data(), length);
    start_ = file_.position;
    std::multimap<Extents, const Entry*> inOrder;
    json.object([&](const std::string& name) {
      if (name != "__metadata__") {
        const Entry& entry = parseEntry(json, name);
        inOrder.emplace(entry.offsets, &entry);
      } else if (!json.accept("null")) {
        json.object([&](const std::string& key) { metadata.emplace(key, json.string()); });
      }
    });
    if (json.peek() != 0) json.refuse("its end");
    int64_t end = 0;
    for (const auto& [offsets, entry] : inOrder) {
      if (offsets[0] != std::exchange(end, offsets[1])) entry->refuse("overlaps another tensor, or follows a gap");
      if (end > file_.size() - start_) entry->refuseAsShort();
    }
    if (end != file_.size() - start_) file_.refuse("has extra bytes after its last tensor");
  }

  /// The tensor that `read` will read, or null if there is none of that name.
  const StoredArray* select(const std::string& name) {
    const auto found = entries.find(name);
    if (found == entries.end()) return nullptr;
    if (found->second.width == 0) found->second.refuse("has a dtype other than BOOL, BF16, F16 to F64 or an integer");
    return selected_ = &found->second;
  }

  template <class T>
  void read(T* into) {
    file_.position = start_ + selected_->offsets[0];
    selected_->read(file_, into, 0, selected_->count());
  }

 private:
  const Entry& parseEntry(JsonReader& json, const std::string& name) {
    Entry& entry = entries.emplace(name, Entry()).first->second;  // [] would have a library export a name of std
    if (!entry.place.empty()) entry.refuse("is listed twice");
    entry.place = file_.path() + ": " + jsonString(name);
    std::string dtype;
    json.object([&](const std::string& key) {
      if (key == "dtype") return void(dtype = json.string());
      if (key != "shape" && key != "data_offsets") return json.skip();
      Extents& list = key == "shape" ? entry.shape : entry.offsets;
      for (json.expect("["); !json.accept("]"); list.push_back(json.integer()))
        if (!list.empty()) json.expect(list.size() < 64 ? "," : "]");
    });
    entry.width = dtype == "BOOL" ? 1 : dtype == "BF16" ? 2 : 0;
    entry.kind = dtype == "BOOL" ? 'b' : dtype == "BF16" ? 'B' : dtype[0] == 'F' ? 'f' : dtype[0] == 'I' ? 'i' : 'u';
    for (const int width : {1, 2, 4, 8})
      if (dtype != "F8" && dtype == char(entry.kind - 'a' + 'A') + std::to_string(8 * width)) entry.width = width;
    const int64_t bytes = entry.offsets.size() == 2 ? entry.offsets[1] - entry.offsets[0] : -1;
    if (bytes < 0 || (bytes != entry.count() * entry.width && entry.width > 0))
      entry.refuse("has data_offsets that do not fit " + jsonString(dtype) + " of shape " + shapeText(entry.shape));
    return entry;
  }

  File file_;
  int64_t start_ = 0;
  const Entry* selected_ = nullptr;
};

using SafetensorsFile = Safetensors<StoredFile>;

}  // namespace wick::rt
