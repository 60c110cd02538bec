#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/lower/program.hpp>
#include <wick/staging/graph/walk.hpp>

namespace wick::core {

Shape denseStrides(const Shape& shape, const Layout& layout) {
  Shape strides(shape.size());
  Dim stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t d = layout.empty() ? i : layout[i];
    strides[d] = stride;
    stride = stride * shape[d];
  }
  return strides;
}

Layout Program::layout(Value value) const {
  const auto found = layouts.find(value);
  return found == layouts.end() ? Layout() : found->second;
}

Dim Program::offset(const Access& access) const {
  const Shape steps = strides(access.value);
  Dim total = 0;
  for (size_t d = 0; d < steps.size(); ++d) total = total + access.subscripts[d].index * steps[d];
  return total;
}

std::optional<Shape> Program::strides(const View& view) const {
  const Dim position = offset(view.load->load);
  Shape result;
  for (const Dim& index : view.domain.index) {
    const std::optional<Dim> slope = index.constant() ? Dim(0) : position.slope(index.asAtom()->id);
    if (!slope) return std::nullopt;
    result.push_back(*slope);
  }
  return result;
}

void Program::forEachLoad(NodeId node, const std::function<void(ExprNode&)>& visit) const {
  std::vector<Expr> roots;
  if (const auto found = fused.find(node); found != fused.end())
    for (const Nest& nest : found->second.form.nests) std::ranges::copy(rootsOf(nest), std::back_inserter(roots));
  if (const auto found = claimed.find(node); found != claimed.end())
    for (const View& view : found->second.inputs) roots.push_back(view.load);
  forEachExpr(roots, [&](ExprNode& expr) {
    if (expr.kind == ExprNode::Kind::load) visit(expr);
  });
}

bool Program::isScalarArithmetic(NodeId node) const {
  const auto kernel = fused.find(node);
  return kernel != fused.end() && isScalar(graph[node].outputs[0]) &&
         !anyExpr(rootsOf(kernel->second.form.nests[0]), [&](const ExprNode& expr) {
           return isReduction(expr) || (expr.kind == ExprNode::Kind::load && !isScalar(expr.load.value));
         });
}

RegionId Program::regionForCopy(const View& view, RegionId region) const {
  const Access& access = view.load->load;
  bool fixed = isLibrary && graph[access.value].region == Graph::root();
  const ValueVisitor varies = [&](Value) { fixed = false; };
  forEachSymbol(view.domain.shape, varies);
  forEachSymbol(offset(access), varies);
  return fixed ? Graph::root() : region;
}

std::vector<Value> Program::reads(NodeId node) const {
  const auto kernel = fused.find(node);
  if (kernel == fused.end() && !claimed.contains(node)) return graph[node].inputs;
  std::vector<Value> values;
  forEachLoad(node, [&](const ExprNode& load) { values.push_back(load.load.value); });
  if (kernel != fused.end() && kernel->second.form.startsAs) values.push_back(kernel->second.form.startsAs);
  return values;
}

}  // namespace wick::core
