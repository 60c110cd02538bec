#include <wick/staging/entry_point.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/staging/primitive/core.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/staging/stored.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace wick::core {
namespace {

using EntryBody = std::function<std::vector<Value>(const std::vector<Value>&)>;
/// The range of each size that a bucket bounds.
using Bucket = std::map<std::string, Bounds>;

constexpr size_t mostBuckets = 256;

void checkPassable(const Type& type, const std::string& name) {
  constexpr std::array dtypes{float32, float64, int32, int64, uint8, boolean};
  if (std::ranges::count(dtypes, type.dtype) == 0)
    reject(
        fmt::format("{} is {}, and a library takes and gives only numbers and bools", quote(name), type.dtype.name()),
        type.dtype.format() != nullptr ? "pass it as float32, and cast it inside the entry point" : "");
  if (type.rank() > mostEntryAxes)
    reject(fmt::format("{} has {} axes, and a library's limit is {}", quote(name), type.rank(), mostEntryAxes));
}

void checkSignature(const detail::EntrySignature& signature) {
  Trace& trace = Trace::current();
  const std::string& name = signature.name;
  if (trace.region() != Graph::root())
    reject("an entry point cannot be declared inside another, or inside staged control flow");
  if (name.empty() || name[0] < 'a' || name[0] > 'z' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos)
    reject(fmt::format("{} cannot name a C function", quote(name)),
           "start with a small letter, and go on with letters, digits and _");
  for (const RecordedEntry& earlier : trace.entries)
    if (const Node& node = trace.graph()[earlier.node]; node.attributes.get<std::string>("name") == name)
      reject(fmt::format("{} was declared already, at {}", quote(name), node.origin.line.str()));
  std::set<std::string> names;
  for (const Input& input : signature.inputs) {
    if (!names.insert(input.name).second) reject(fmt::format("two inputs are named {}", quote(input.name)));
    checkPassable({input.dtype, Shape(input.shape.size())}, input.name);
    for (const Input::Extent& extent : input.shape)
      if (const auto* size = std::get_if<int64_t>(&extent); size != nullptr && *size < 0)
        reject(fmt::format("{} has the extent {}", quote(input.name), *size),
               "give a size that the call decides a name, such as \"batch\"");
  }
}

/// Every combination of the buckets that were asked for along this entry point's sizes.
std::vector<Bucket> bucketsFor(const detail::EntrySignature& signature) {
  std::vector<Bucket> buckets{{}};
  for (const auto& [name, bounds] : Trace::current().environment().buckets) {
    const auto has = [size = Input::Extent(name)](const Input& input) { return std::ranges::count(input.shape, size); };
    if (std::ranges::none_of(signature.inputs, has)) continue;
    std::vector<Bucket> finer;
    for (Bucket bucket : buckets) {
      for (size_t i = 0; i < bounds.size(); ++i) {
        bucket[name] = {i == 0 ? 1 : bounds[i - 1] + 1, bounds[i]};
        finer.push_back(bucket);
      }
    }
    buckets = std::move(finer);
    if (buckets.size() > mostBuckets)
      reject(fmt::format("{} would have more than {} buckets", quote(signature.name), mostBuckets),
             "the buckets of different sizes multiply");
  }
  std::erase(buckets, Bucket());
  return buckets;
}

std::vector<Value> recordInputs(const std::vector<Input>& inputs, const Bucket& bucket) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  std::map<std::string, Dim> sizes;
  for (const auto& [name, bounds] : bucket)
    if (bounds.low == bounds.high) sizes[name] = bounds.low;
  std::vector<Value> arguments;
  for (const Input& input : inputs) {
    const int64_t position = std::ssize(arguments);
    Type type{input.dtype, {}, input.shape.empty() ? Placement::host : input.placement};
    std::vector<Literal> extents;
    for (const Input::Extent& extent : input.shape) {
      const auto* name = std::get_if<std::string>(&extent);
      if (name != nullptr && !sizes.contains(*name)) {
        const Attributes place{{"name", *name}, {"position", position}, {"axis", std::ssize(type.shape)}};
        const Value size = trace.addOutput(trace.add({&prim::entrySize, {}, place}), {int64},
                                           bucket.contains(*name) ? bucket.at(*name) : Bounds{.low = 0});
        graph[size].name = *name;
        sizes[*name] = graph.symbol(size);
      }
      type.shape.push_back(name != nullptr ? sizes[*name] : Dim(std::get<int64_t>(extent)));
      extents.push_back(name != nullptr ? Literal(*name) : Literal(std::get<int64_t>(extent)));
    }
    const Attributes declared{{"name", input.name}, {"position", position}, {"extents", extents}};
    arguments.push_back(trace.addOutput(trace.add({&prim::entryInput, {}, declared}), std::move(type)));
    graph[arguments.back()].name = input.name;
  }
  return arguments;
}

/// A size in terms of what it was computed from, so that it can be told before the steps that lead to it.
Dim withoutNamedExtents(const Graph& graph, Dim size) {
  constexpr int mostRounds = 64;
  const auto definition = [&](const Dim::Atom& atom) -> std::optional<Dim> {
    const Node* named = graph.definedBy(Value{atom.id}, prim::extent);
    return named != nullptr ? std::optional(named->attributes.get<Dim>("value")) : std::nullopt;
  };
  for (int round = 0; round < mostRounds && size != size.substitute(definition); ++round)
    size = size.substitute(definition);
  return size;
}

/// The shapes are told as soon as all are known, but not before the node at `earliest`.
void recordOutputs(const std::vector<Value>& results, const std::vector<std::string>& names, size_t earliest) {
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  if (results.size() != names.size())
    reject(fmt::format("the function returns {} values, and {} outputs are named", results.size(), names.size()));
  std::vector<NodeId>& nodes = graph[trace.region()].nodes;
  std::set<NodeId> needed;
  for (size_t i = 0; i < results.size(); ++i) {
    Type type = graph.type(results[i]);
    checkPassable(type, names[i]);
    for (Dim& size : type.shape) size = withoutNamedExtents(graph, size);
    forEachSymbol(type.shape, [&](Value symbol) { needed.insert(graph[symbol].node); });
    trace.add({&prim::entryShape,
               {},
               {{"name", names[i]},
                {"position", static_cast<int64_t>(i)},
                {"dtype", type.dtype},
                {"shape", type.shape},
                {"last", int64_t{i + 1 == results.size() ? 1 : 0}}}});
  }
  const auto shapes = nodes.end() - std::ssize(results);
  auto place = shapes;
  while (place > nodes.begin() + static_cast<std::ptrdiff_t>(earliest) && !needed.contains(place[-1])) --place;
  std::rotate(place, shapes, nodes.end());
  for (size_t i = 0; i < results.size(); ++i)
    trace.add({&prim::entryOutput, {results[i]}, {{"position", static_cast<int64_t>(i)}}});
}

/// Gives the types of the outputs.
std::vector<Type> recordEntry(const detail::EntrySignature& signature, const EntryBody& body, const Bucket& bucket) {
  Trace& trace = Trace::current();
  OpenRegion region(RegionKind::loop);
  const std::vector<Value> arguments = recordInputs(signature.inputs, bucket);
  const size_t afterInputs = trace.graph()[region.id()].nodes.size();
  const std::vector<Value> results = [&] {
    const UserScope user;
    return body(arguments);
  }();
  recordOutputs(results, signature.outputs, afterInputs);
  std::vector<Touch> touched = region.close();

  Attributes attributes{{"name", signature.name}};
  std::vector<Literal> sizes;
  Integers low, high;
  for (const auto& [name, bounds] : bucket) {
    sizes.emplace_back(name);
    low.push_back(bounds.low);
    high.push_back(bounds.high);
  }
  if (!bucket.empty()) attributes = attributes.with("sizes", sizes).with("low", low).with("high", high);
  trace.entries.push_back({trace.add({&prim::entry, {}, std::move(attributes), {region.id()}}), std::move(touched)});
  std::vector<Type> types;
  types.reserve(results.size());
  for (const Value result : results) types.push_back(typeOf(result));
  return types;
}

void recordBucket(const detail::EntrySignature& signature, const EntryBody& body, const Bucket& bucket,
                  const std::vector<Type>& general) try {
  const std::vector<Type> types = recordEntry(signature, body, bucket);
  for (size_t i = 0; i < types.size(); ++i)
    if (types[i].dtype != general[i].dtype || types[i].rank() != general[i].rank())
      reject(fmt::format("{} is {}, and in general {}", quote(signature.outputs[i]), types[i].str(), general[i].str()));
} catch (Error& error) {
  std::vector<std::string> ranges;
  for (const auto& [name, bounds] : bucket)
    ranges.push_back(fmt::format("{} is from {} to {}", quote(name), bounds.low, bounds.high));
  Error noted(fmt::format("{}\n  note: this is in the bucket where {}", error.what(), fmt::join(ranges, " and ")));
  noted.hasLine = error.hasLine;
  throw noted;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

/// Makes the nodes of an entry the root's, and gives them.
std::vector<NodeId> adoptedByRoot(Graph& graph, const Node& entry) {
  for (const NodeId id : graph[entry.regions[0]].nodes)
    for (const Value output : graph[id].outputs) graph[output].region = Graph::root();
  return graph[entry.regions[0]].nodes;
}

}  // namespace

void detail::stageEntryPoint(const EntrySignature& signature, const EntryBody& body, Line line) {
  const OpScope scope(Origin{line, "entryPoint"});
  checkSignature(signature);
  const std::vector<Type> general = recordEntry(signature, body, {});
  for (const Bucket& bucket : bucketsFor(signature)) recordBucket(signature, body, bucket, general);
}

void detail::stageLibraryWeight(const std::string& name, const std::shared_ptr<Variable>& variable, Line line) {
  const OpScope scope("libraryWeights", line);
  Trace& trace = Trace::current();
  Graph& graph = trace.graph();
  if (trace.region() != Graph::root()) reject("it must come outside entry points and staged control flow");
  if (name.empty()) reject("a lone parameter has no name", "make it a member of a module");
  variable->setName(name);
  const Value value = variable->read(line);
  const Node* transfer = graph.definedBy(value, prim::transfer);
  const Value source = transfer != nullptr ? transfer->inputs[0] : value;
  if (graph.definedBy(source, prim::stored) || graph.definedBy(source, prim::libraryWeight))
    return;  // imported, or tied
  const Type& type = graph.type(value);
  if (!std::ranges::all_of(type.shape, [](const Dim& size) { return size.constant().has_value(); }))
    reject(fmt::format("{} is {}, and a weight's shape must be known while staging", quote(name), type.str()));
  for (const NodeId id : graph[Graph::root()].nodes) {
    const bool inFile = graph[id].primitive == &prim::libraryWeight || graph[id].primitive == &prim::stored;
    if (inFile && graph[id].attributes.get<std::string>("name") == name)
      reject(fmt::format("two weights are named {}", quote(name)), "pass one struct that holds all the modules");
  }
  const Attributes attributes{{"name", name}, {"dtype", type.dtype}, {"shape", type.shape}};
  const NodeId node = trace.add({&prim::libraryWeight, {moveTo(value, Placement::host)}, attributes});
  const Value weight = trace.addOutput(node, {type.dtype, type.shape});
  graph[weight].name = name;
  variable->set(moveTo(weight, type.placement));
}

std::vector<detail::EntrySignature> entryPointsOf(const Graph& graph) {
  std::vector<detail::EntrySignature> signatures;
  for (const NodeId id : entriesOf(graph)) {
    if (!isGeneralEntry(graph[id])) continue;
    detail::EntrySignature signature{graph[id].attributes.get<std::string>("name"), {}, {}};
    for (const Node* node : stepsOf(graph, graph[id], prim::entryInput)) {
      const Type& type = graph.type(node->outputs[0]);
      Input input{node->attributes.get<std::string>("name"), type.dtype, {}, type.placement};
      for (const Literal& extent : node->attributes.get<std::vector<Literal>>("extents")) {
        const auto* name = std::get_if<std::string>(&extent);
        input.shape.push_back(name != nullptr ? Input::Extent(*name) : Input::Extent(std::get<int64_t>(extent)));
      }
      signature.inputs.push_back(std::move(input));
    }
    for (const Node* node : stepsOf(graph, graph[id], prim::entryShape))
      signature.outputs.push_back(node->attributes.get<std::string>("name"));
    signatures.push_back(std::move(signature));
  }
  return signatures;
}

Graph functionOf(Graph graph, const std::string& entryPoint) {
  const std::vector<NodeId> entries = entriesOf(graph);
  const auto chosen = std::ranges::find_if(entries, [&](NodeId id) {
    return isGeneralEntry(graph[id]) && graph[id].attributes.get<std::string>("name") == entryPoint;
  });
  if (chosen == entries.end()) throw Error({}, "the snippet has no entry point named " + quote(entryPoint));
  const Node& entry = graph[*chosen];
  Region& root = graph[Graph::root()];
  std::erase_if(root.nodes, [&](NodeId id) { return graph[id].primitive == &prim::entry; });
  for (const NodeId id : root.nodes) {
    if (graph[id].primitive != &prim::libraryWeight) continue;
    graph[id].primitive = &prim::stored;
    graph[id].inputs.clear();
  }

  Substitution first(graph);
  for (const Node* read : stepsOf(graph, entry, prim::readState)) {
    const std::vector<NodeId> start = adoptedByRoot(graph, graph[entries.back()]);
    root.nodes.insert(root.nodes.end(), start.begin(), start.end() - 1);
    for (size_t i = 0; i < read->outputs.size(); ++i) {
      if (stepsOf(graph, entry, prim::writeState)[0]->inputs[i] != read->outputs[i]) {
        const std::string& name = graph[read->outputs[i]].name;
        if (name == "random_counter")
          throw Error(entry.origin.line, quote(entryPoint) + " draws random numbers", "give its layers nn::eval");
        throw Error(entry.origin.line, fmt::format("{} is not a function of its inputs alone: it assigns {}",
                                                   quote(entryPoint), name.empty() ? "a Var from outside" : name));
      }
      first.replace(read->outputs[i], graph[start.back()].inputs[read->attributes.get<Integers>("states")[i]]);
    }
  }
  for (const NodeId id : adoptedByRoot(graph, entry)) {
    const Primitive* primitive = graph[id].primitive;
    if (primitive == &prim::entrySize || primitive == &prim::entryInput) {
      graph[root.params.emplace_back(graph[id].outputs[0])].node = {};
    } else if (primitive == &prim::entryOutput) {
      root.results.push_back(graph[id].inputs[0]);
    } else if (primitive != &prim::entryShape && primitive != &prim::readState && primitive != &prim::writeState) {
      root.nodes.push_back(id);
    }
  }
  first.applyTo(Graph::root());
  return graph;
}

}  // namespace wick::core
