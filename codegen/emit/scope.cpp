#include <wick/codegen/emit/scope.hpp>
#include <wick/codegen/emit/spelling.hpp>
#include <wick/codegen/emit/steps.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core {
namespace {

std::string pointerTo(const Array& array) {
  return array.offset || array.home == Home::borrowed ? array.name : array.name + ".data()";
}

}  // namespace

Value MainScope::ownerOf(Value value) const {
  const auto found = owners_.find(value);
  return found == owners_.end() ? value : found->second;
}

std::string MainScope::operator()(Value value) {
  if (plan.onTape.contains(value)) return arrayOf(value).name;
  if (!program.isScalar(value)) return pointerTo(arrayOf(value));
  if (const auto found = aliases_.find(value); found != aliases_.end()) return found->second;
  if (sharedScalars && graph[value].region == Graph::root()) {
    sharedScalars->insert(ownerOf(value));
    return "model." + variables_.at(ownerOf(value)).name;
  }
  ScalarVariable& scalar = variables_.at(ownerOf(value));
  scalar.reads.push_back(code.size());
  return scalar.name;
}

std::string MainScope::operator()(const Dim& dim) {
  return spellDim(file, dim, [&](const Dim::Atom& atom) { return (*this)(Value{atom.id}); });
}

std::string MainScope::operator()(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const Dim& dim : shape) sizes.push_back((*this)(dim));
  return fmt::format("{{{}}}", fmt::join(sizes, ", "));
}

std::string MainScope::hint(Value value) const {
  const ValueInfo& info = graph[value];
  return !info.name.empty()                              ? info.name
         : info.node && graph[info.node].regions.empty() ? nameHint(graph[info.node].origin)
                                                         : "state";
}

std::string MainScope::declare(Value value, std::string_view fallback, bool constant) {
  const DType dtype = graph.type(value).dtype;
  const std::string name =
      file.names.fresh(graph[value].name.empty() && !fallback.empty() ? std::string(fallback) : hint(value));
  variables_.emplace(value, ScalarVariable{name, dtype, code.size(), !hoisted});
  if (!hoisted) return fmt::format("{}{} {}", constant ? "const " : "", dtype.cType(), name);
  return hoisted->emplace_back(dtype, name).second;
}

void MainScope::declareVariable(Value value, std::string_view fallback) {
  const std::string declaration = declare(value, fallback, false);
  if (!hoisted) code.line(declaration + "{};");
}

std::string MainScope::nameObject(Value handle) {
  return variables_.emplace(handle, ScalarVariable{file.names.fresh(hint(handle)), detail::handle, code.size(), false})
      .first->second.name;
}

std::pair<std::string, std::string> MainScope::declareFlag(std::string_view hint) {
  const std::string name = file.names.fresh(hint);
  if (hoisted) hoisted->emplace_back(boolean, name);
  return {name, hoisted ? name : "bool " + name};
}

void MainScope::define(Value value, const std::string& text) {
  code.line(fmt::format("{} = {};", declare(value), text));
}

void MainScope::assignAtOnce(std::span<const Value> targets, std::span<const Value> sources) {
  const size_t start = code.placeholder();
  std::vector<std::string> assignments;
  bool temporaries = false;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!program.isScalar(targets[i]) || targets[i] == sources[i]) continue;
    std::string text = (*this)(sources[i]);
    if (std::ranges::count(targets.first(i), sources[i]) > 0) {  // it will have been overwritten by now
      const std::string old = file.names.fresh("old");
      code.line(fmt::format("const auto {} = {};", old, std::exchange(text, old)));
      temporaries = true;
    }
    assignments.push_back(fmt::format("{} = {};", variables_.at(ownerOf(targets[i])).name, text));
  }
  for (const std::string& assignment : assignments) code.line(assignment);
  if (temporaries && hoisted) code.enclose(start);
}

void MainScope::markUnread() {
  for (const auto& [value, scalar] : variables_)
    if (scalar.declaredThere && scalar.reads.empty()) code.prefix(scalar.line, "[[maybe_unused]] ");
}

bool MainScope::isSavedInPlace(const Node& node) const {
  const auto found = node.inputs.empty() ? plan.onTape.end() : plan.onTape.find(node.inputs.back());
  return found != plan.onTape.end() && &graph[found->second] == &node;
}

void MainScope::declareArray(size_t array) {
  const bool onTape = plan.onTape.contains(plan.tenants[array]);
  if (onTape) {
    code.line(fmt::format("{}{}* {} = nullptr;", plan.unread.contains(plan.tenants[array]) ? "[[maybe_unused]] " : "",
                          plan.arrays[array].dtype.cType(), plan.arrays[array].name));
  } else if (const auto lender = plan.lenders.find(array); lender != plan.lenders.end()) {
    const Array& own = plan.arrays[array];
    code.line(fmt::format("rt::Buffer<{}>& {} = {};", own.dtype.cType(), own.name, plan.arrays[lender->second].name));
  } else {
    backend.mallocArray(file, plan.arrays[array]);
  }
  code.remark(describeArray(array) + (onTape ? ", on a tape" : ""));
}

void MainScope::reserve(const Array& array, Value value) {
  if (const auto save = plan.onTape.find(value); save != plan.onTape.end())
    return writePlaceOnTape(*this, graph[save->second]);
  if (!array.offset) code.line(fmt::format("{}.resize({});", array.name, (*this)(graph.type(value).shape)));
}

void MainScope::copy(const std::vector<ArrayCopy>& copies) {
  for (const ArrayCopy& each : copies) {
    const Array& to = plan.arrays[each.to];
    reserve(to, each.value);
    backend.copyArray(file, {pointerTo(to), pointerTo(plan.arrays[each.from]),
                             (*this)(numel(graph.type(each.value).shape)), to.dtype, to.placement, to.placement});
  }
}

std::string MainScope::describe(Value value, const std::function<std::string(const Dim&)>& size) const {
  std::vector<std::string> sizes;
  for (const Dim& dim : graph.type(value).shape) sizes.push_back(size(dim));
  const Layout layout = program.layout(value);
  return fmt::format("[{}]{}", fmt::join(sizes, ", "),
                     layout.empty() ? ""
                                    : fmt::format("{} {}", file.folds ? " in order" : ", stored in axis order",
                                                  fmt::join(layout, " ")));
}

std::string MainScope::describeArray(size_t array) const {
  return describe(plan.tenants[array], [](const Dim& dim) {
    const int64_t most = dim.bounds().high;
    return dim.constant() ? std::to_string(most) : most == INT64_MAX ? "?" : fmt::format("up to {}", most);
  });
}

}  // namespace wick::core
