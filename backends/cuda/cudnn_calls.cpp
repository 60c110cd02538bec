#include <wick/backends/cuda/cudnn_calls.hpp>
#include <wick/codegen/emit/source_file.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core {

std::string declareCudnnObject(SourceFile& file, std::string_view piece, std::string_view hint, const std::string& type,
                               std::vector<std::string> arguments) {
  file.use(piece);
  file.setUpOnce("rt::Cudnn cuDnn{gpu};");  // `Names` hands out no capital letters, so nothing else has this name
  arguments.insert(arguments.begin(), "cuDnn");
  return file.declareOnce(fmt::format("{}_plan", hint), type, arguments);
}

void planAhead(SourceFile& file, const std::string& object, const std::string& shapes) {
  if (!file.library) file.setUpOnce(fmt::format("{}.prepare({});", object, shapes));
}

std::optional<Shape> shapeToPlanAhead(Shape shape) {
  // Planning for a bound far above the sizes that occur would reserve a workspace in vain.
  const double mostElements = shape[0].constant() ? INT32_MAX : 1 << 28;
  shape[0] = shape[0].bounds().high;
  double count = 1;
  for (const Dim& size : shape) count *= static_cast<double>(size.constant().value_or(INT64_MAX));
  return count > 0 && count <= mostElements ? std::optional(shape) : std::nullopt;
}

std::string spellExtents(const LibraryCall& call, const Shape& shape) {
  std::vector<std::string> sizes(shape.size());
  std::ranges::transform(shape, sizes.begin(), call.text);
  return fmt::format("{{{}}}", fmt::join(sizes, ", "));
}

Claim::Input denseInput() {
  return {.acceptsStrides = [](const Shape& shape, const Shape& strides) {
    const Shape dense = denseStrides(shape);
    for (size_t d = 0; d < shape.size(); ++d)
      if (shape[d] != 1 && strides[d] != dense[d]) return false;
    return true;
  }};
}

bool exceedsCudnn(const Shape& shape) {
  double count = 1;
  for (const Dim& size : shape) count *= static_cast<double>(std::max<int64_t>(size.bounds().low, 1));
  return count > INT32_MAX;
}

}  // namespace wick::core
