#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include <wick/runtime/io/safetensors_writer.hpp>
#include <wick/runtime/library/mapped_weights.hpp>
#include <wick/runtime/library/workspace.hpp>

namespace wick::rt {

/// A tensor or a scalar that a context keeps from call to call, under its name in a file.
struct Kept {
  enum Kind : uint8_t { weight, other };

  std::string name;
  Extents shape;
  void* elements;
  Kind kind;
  void (*read)(const MappedWeights&, const Kept&);
  void (*write)(SafetensorsWriter&, const Kept&);
};

/// Adds to such a list.
template <class T>
[[gnu::noinline]] void keep(std::vector<Kept>& all, const char* name, std::initializer_list<int64_t> shape, T* elements,
                            Kept::Kind kind) {
  all.push_back(
      {name, shape, elements, kind,
       [](const MappedWeights& file, const Kept& it) { file.read(it.name, it.shape, static_cast<T*>(it.elements)); },
       [](SafetensorsWriter& file, const Kept& it) { file.write(it.name, it.shape, static_cast<T*>(it.elements)); }});
}

/// If the file holds a whole state, takes from it all but the weights, which the model has found already.
inline void restoreState(const MappedWeights& opened, const std::vector<Kept>& state) {
  if (!opened.holdsState()) return;
  for (const Kept& each : state)
    if (each.kind == Kept::other) each.read(opened, each);
}

/// Copies a tensor that no entry point changes.
template <class T>
void passOn(const MappedWeights& opened, const std::string& name, const StoredArray& entry, SafetensorsWriter& file) {
  const Arena copy(entry.count() * static_cast<int64_t>(sizeof(T)));
  opened.read(name, entry.shape, copy.at<T>(0));
  file.write(name, entry.shape, copy.at<T>(0));
}

/// Writes the trained weights, or with `whole` all the state. The other tensors of the file that the model was opened
/// with go in too, so that the new file can take its place.
inline void saveState(const char* path, const MappedWeights& opened, const std::vector<Kept>& state, bool whole) {
  std::map<std::string, const StoredArray*> untouched;
  int64_t room = 0;
  const auto makeRoom = [&](const std::string& name, const Extents& shape) {
    room += static_cast<int64_t>(jsonString(name).size() + shapeText(shape).size()) + 96;
  };
  for (const auto& [name, entry] : opened.entries()) untouched.emplace(name, &entry);
  for (const Kept& each : state) {
    untouched.erase(each.name);
    if (whole || each.kind == Kept::weight) makeRoom(each.name, each.shape);
  }
  for (const auto& [name, entry] : untouched) makeRoom(name, entry->shape);

  SafetensorsWriter file;
  file.metadata("format", "pt");
  if (whole) file.metadata(MappedWeights::stateKey, "1");
  file.open(path, room);
  for (const Kept& each : state)
    if (whole || each.kind == Kept::weight) each.write(file, each);
  for (const auto& [name, entry] : untouched) {
    const bool floating = entry->kind == 'f' || entry->kind == 'B';
    const auto copy = floating                                  ? (entry->width == 8 ? passOn<double> : passOn<float>)
                      : entry->kind == 'b'                      ? passOn<bool>
                      : entry->kind == 'u' && entry->width == 1 ? passOn<uint8_t>
                      : entry->kind == 'i' && entry->width <= 4 ? passOn<int32_t>
                                                                : passOn<int64_t>;
    copy(opened, name, *entry, file);
  }
  file.commit();
}

/// The same for the C interface.
template <class Context>
Status saveContext(Context* context, const char* path, bool whole) {
  requirePointer(context, "the context");
  requirePointer(path, "the path");
  const Workspace::Loan loan(context->workspace);
  if (!loan) throw Refusal(Status::invalidArgument, "the context is in use by another thread");
  saveState(path, context->model.weights, context->kept(), whole);
  return Status::ok;
}

}  // namespace wick::rt
