#include <wick/runtime/io/weights.hpp>
#include <wick/staging/entry_signatures.hpp>
#include <wick/staging/graph/liveness.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/stored.hpp>
#include <wick/tensor/onnx/export/export.hpp>
#include <wick/tensor/onnx/export/writer.hpp>
#include <wick/tensor/onnx/proto/wire.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core::onnx {
namespace exporting {
namespace {

/// Prints and checks give nothing, and would keep alive what only they read.
void dropEffects(Graph& graph, RegionId region) {
  std::erase_if(graph[region].nodes, [&](NodeId id) {
    for (const RegionId inner : graph[id].regions) dropEffects(graph, inner);
    return graph[id].primitive->effect && graph[id].outputs.empty();
  });
}

template <class T>
std::shared_ptr<const std::string> selectedAs(rt::WeightsFile& file, int64_t count) {
  const auto elements = std::make_unique<T[]>(count);  // NOLINT(*-avoid-c-arrays): a vector of bools has no bytes
  file.read(elements.get());
  return std::make_shared<const std::string>(reinterpret_cast<const char*>(elements.get()), count * sizeof(T));
}

/// Takes a weight's elements from the file, if it has them.
void readWeight(rt::WeightsFile& file, proto::Tensor& weight) {
  const rt::StoredArray* array = file.select(weight.name);
  if (array == nullptr) return;
  array->expect(weight.shape);
  const DType dtype = weight.type.dtype().value();
  const auto read = dtype == float32   ? selectedAs<float>
                    : dtype == float64 ? selectedAs<double>
                    : dtype == int64   ? selectedAs<int64_t>
                    : dtype == int32   ? selectedAs<int32_t>
                    : dtype == uint8   ? selectedAs<uint8_t>
                                       : selectedAs<bool>;
  weight.bytes = read(file, weight.count());
}

/// An imported model brings its own weights, and those in the file take their place.
void fillWeights(std::vector<proto::Tensor>& weights, const Graph& graph, const std::string& path) try {
  std::optional<rt::WeightsFile> file;
  if (!path.empty()) file.emplace(path);
  if (file && !weights.empty() &&
      std::ranges::none_of(weights, [&](const auto& weight) { return file->entries.contains(weight.name); }))
    throw Error(path + " has none of the function's weights");
  std::vector<std::string> missing;
  for (proto::Tensor& weight : weights) {
    if (const auto own = graph.stored.find(weight.name); own != graph.stored.end()) weight.bytes = own->second.bytes;
    if (file) readWeight(*file, weight);
    if (!weight.bytes) missing.push_back(quote(weight.name));
  }
  if (missing.empty()) return;
  if (file) throw Error(fmt::format("{} lacks {}", path, fmt::join(missing, ", ")));
  throw Error(Line(), fmt::format("the function needs weights, such as {}", missing[0]),
              "give the file that saveWeights wrote with --weights");
} catch (const rt::Failure& failure) {
  throw Error(failure.what());
}

/// The names that the model's users see are taken before any other, and must be distinct.
Name reserved(Writer& writer, const std::string& name) {
  if (name.empty() || writer.fresh(name) != name)
    throw Error("ONNX needs a name of its own for each input, output and weight, and " + quote(name) + " is not one");
  return name;
}

/// The root's parameters are each input's new sizes, and then the input.
void bindInputs(Writer& writer, const std::vector<Input>& inputs) {
  auto param = writer.graph()[Graph::root()].params.begin();
  std::set<std::string> bound;
  for (const Input& input : inputs) {
    const Name shape = writer.op("Shape", {input.name});
    for (int64_t axis = 0; axis < std::ssize(input.shape); ++axis)
      if (const auto* size = std::get_if<std::string>(&input.shape[axis]);
          size != nullptr && bound.insert(*size).second)
        writer.bind(*param++, writer.op("Gather", {shape, writer.scalar(axis)}));
    writer.bind(*param++, input.name);
  }
}

proto::Graph translated(const Graph& function, const detail::EntrySignature& entry) {
  Writer writer(function);
  proto::Graph model{entry.name};
  for (const Input& input : entry.inputs)
    model.inputs.push_back({reserved(writer, input.name), proto::ElementType::of(input.dtype), input.shape});
  for (const std::string& name : entry.outputs) model.outputs.push_back({reserved(writer, name)});
  for (const NodeId id : function[Graph::root()].nodes) {
    const Node& node = function[id];
    if (node.primitive != &prim::stored) continue;
    const Type& type = function.type(node.outputs[0]);
    proto::Tensor weight{reserved(writer, node.attributes.get<std::string>("name")),
                         proto::ElementType::of(type.dtype)};
    for (const Dim& size : type.shape) weight.shape.push_back(size.constantTerm());
    writer.bind(node.outputs[0], weight.name);
    model.initializers.push_back(std::move(weight));
  }
  bindInputs(writer, entry.inputs);
  writer.write(Graph::root());
  writer.finish(model);
  return model;
}

}  // namespace
}  // namespace exporting

std::string exportModel(Graph graph, const ExportOptions& options) {
  const detail::EntrySignature entry = chooseEntryPoint(entryPointsOf(graph), options.entryPoint);
  if (entry.outputs.empty()) throw Error(quote(entry.name) + " has no outputs");
  Graph function = functionOf(std::move(graph), entry.name);
  exporting::dropEffects(function, Graph::root());
  removeDeadCode(function, Graph::root());
  proto::Model model{exporting::translated(function, entry), exporting::writtenOpset};
  exporting::fillWeights(model.graph.initializers, function, options.weights);
  return proto::encodeModel(model);
}

}  // namespace wick::core::onnx
