#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/stored.hpp>

namespace wick::core {

const Primitive prim::stored{
    .name = "stored",
    .shape =
        [](const Signature& in) {
          for (const Dim& size : in.get<Shape>("shape"))
            if (!size.constant()) in.fail("a stored tensor's sizes must be constants");
          return Type{in.get<DType>("dtype"), in.get<Shape>("shape")};
        },
};

Value storeTensor(std::string name, DType dtype, const Shape& shape, std::shared_ptr<const std::string> bytes) {
  ensure(numel(shape) * dtype.bytes() == bytes->size(), "a stored tensor's bytes fill its shape");
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  const std::string wanted = name;
  for (int number = 2;; ++number) {
    const auto [entry, isNew] = graph.stored.try_emplace(name, StoredTensor{Value(), bytes});
    if (isNew && name != "__metadata__") break;  // which safetensors keeps for itself
    const auto& [value, known] = entry->second;
    if (value && graph.type(value) == Type{dtype, shape} && (known == bytes || *known == *bytes)) return value;
    name = wanted + "_" + std::to_string(number);
  }
  // It goes to the root even from inside a region, so that it is read once.
  const NodeId node = graph.addNode(Graph::root(), {.primitive = &prim::stored,
                                                    .attributes = {{"name", name}, {"dtype", dtype}, {"shape", shape}},
                                                    .origin = trace.origin()});
  const Value value = graph.addOutput(Graph::root(), node, {dtype, shape});
  graph[value].name = name;
  return graph.stored.at(name).value = value;
}

}  // namespace wick::core
