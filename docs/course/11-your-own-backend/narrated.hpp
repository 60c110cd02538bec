// A backend for a pretend device, which has memory of its own and says what it does.
#pragma once

#include <string>
#include <wick/wick.hpp>

namespace course {

class BackendNarrated : public wick::Backend {
 public:
  using SourceFile = wick::core::SourceFile;
  using Placement = wick::core::Placement;

  bool hasDeviceMemory() const override { return true; }

  // The host's arena is as usual. The device's is a block of its own.
  void mallocArena(SourceFile& file, Placement placement, int64_t bytes) const override {
    if (placement == Placement::host) return Backend::mallocArena(file, placement, bytes);
    file.use("runtime/memory.hpp");
    file.main.line("rt::Arena DeviceMemory(" + std::to_string(bytes) + ");");
  }

  // The planner has chosen the offset. An array without one grows at run time, and is left to the base class.
  void mallocArray(SourceFile& file, const wick::core::Array& array) const override {
    if (array.placement == Placement::host || !array.offset) return Backend::mallocArray(file, array);
    const std::string type(array.dtype.cType()), offset = std::to_string(*array.offset);
    file.main.line(type + "* const " + array.name + " = DeviceMemory.at<" + type + ">(" + offset + ");");
  }

  void copyArray(SourceFile& file, const wick::core::Copy& copy) const override {
    if (copy.source != copy.target) say(file, copy.target == Placement::device ? "upload" : "download");
    Backend::copyArray(file, copy);
  }

  void emitKernel(SourceFile& file, const wick::core::Kernel& kernel) const override {
    if (kernel.placement == Placement::device) say(file, "launch");
    Backend::emitKernel(file, kernel);
  }

 private:
  static void say(SourceFile& file, const std::string& word) {
    file.include("<cstdio>");
    file.main.line("std::puts(\"[" + word + "]\");");
  }
};

}  // namespace course
