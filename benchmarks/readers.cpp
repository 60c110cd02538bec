// Reads one file of the kind that is set, and reports the time and the memory. readers.py writes the files.
#include <wick/wick.hpp>

using namespace wick;

namespace {

std::vector<Rep<Tensor>> read(const std::string& kind, const Rep<Path>& file) {
  const Shape rows{any, 8192};
  if (kind == "npy") return {data::npy(file, float32, rows)};
  if (kind == "npz") return {data::npz(file, "x", float32, rows)};
  if (kind == "safetensors") return {data::safetensors(file, "x", float32, rows)};
  if (kind == "characters") return {data::text(file).ids};
  if (kind == "words") return {data::text(file, {.unit = data::Unit::words}).ids};
  if (kind == "trees") {
    const data::Trees trees = data::trees(file);
    return {trees.labels, trees.words, trees.left, trees.right, trees.first, trees.root};
  }
  const data::Table table = data::csv(file, {.target = "label"});
  return {table.features, table.targets};
}

}  // namespace

void snippet() {
  const std::vector<Rep<Tensor>> tensors = read(setting<std::string>("kind", "npy"), arg<Path>("file", ""));
  const Rep<double> seconds = elapsedSeconds();
  Rep<double> bytes = 0.0, total = 0.0;  // the total is printed, so that no result goes unread
  for (const Rep<Tensor>& tensor : tensors) {
    bytes += flatten(tensor).size(0) * tensor.dtype().bytes();
    total += item<double>(sum(tensor));
  }
  print(R"({{"total": {}, "seconds": {}, "result_mib": {}, "peak_mib": {}}})", total, seconds, bytes / (1 << 20),
        peakMemoryMib());
}
