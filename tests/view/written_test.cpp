// The graph as it was written, before any derivative.
#include <wick/staging/graph/text.hpp>
#include <wick/tensor/autodiff/as_written.hpp>

#include "view/lesson.hpp"

namespace wick::test {
namespace {

/// The primitives in order, with each region in braces. Every value must be defined before it is used.
std::string outlineOf(const Graph& graph, RegionId region, std::set<Value> visible) {
  std::string outline;
  visible.insert(graph[region].params.begin(), graph[region].params.end());
  for (const NodeId id : graph[region].nodes) {
    const Node& node = graph[id];
    CHECK_FALSE(node.origin.backward);
    for (const Value input : node.inputs) CHECK(visible.contains(input));
    if (node.primitive->name != "constant") outline += fmt::format(" {}", node.primitive->name);
    for (const RegionId inner : node.regions) outline += " {" + outlineOf(graph, inner, visible) + " }";
    for (const Value output : node.outputs) CHECK(visible.insert(output).second);
  }
  for (const Value result : graph[region].results) CHECK(visible.contains(result));
  return outline;
}

std::string writtenOutline(const Snippet& snippet) {
  const BothGraphs both = stageKeepingWritten(snippet);
  CHECK(toText(both.differentiated) == graphText(snippet, {.optimize = false}));
  return outlineOf(both.written, Graph::root(), {}).substr(1);
}

Rep<double> sine(const Rep<double>& x) { return sin(x); }

}  // namespace

TEST_SUITE("view") {
  TEST_CASE("each transform is one node around the user's function") {
    const auto of = [](const std::function<Rep<double>(Rep<double>)>& f) {
      return writtenOutline([&] { print("{}", f(arg<double>("x", 1.0))); });
    };
    CHECK(of(grad(sine)) == "arg grad { sin } print");
    CHECK(of(grad(grad(sine))) == "arg grad { grad { sin } } print");
    CHECK(of([](const Rep<double>& x) { return jvp(sine, x, x).second; }) == "arg jvp { sin } print");
    CHECK(of([](const Rep<double>& x) { return hvp(sine, x, x); }) == "arg vjp { grad { sin } } pullback print");
  }

  TEST_CASE("what a nested function captures is there, though the outer derivative needs none of it") {
    CHECK(writtenOutline([] {
            const auto outer = [](const Rep<double>& x) {
              const auto shift = exp(x);
              return grad([&](const Rep<double>& y) { return sin(y) + shift; })(x);
            };
            print("{}", grad(outer)(arg<double>("x", 1.0)));
          }) == "arg grad { exp grad { sin add } } print");
  }

  TEST_CASE("a function in a loop reads and assigns variables, and declares a flag") {
    CHECK(writtenOutline([] {
            const Var<double> fixed = arg<double>("fixed", 2.0);
            Var<double> x = 1.0, seen = 0.0;
            const auto f = [&](const Rep<double>& y) {
              seen = cos(y);
              return y * fixed;
            };
            forLoop(0, 3, [&](const Rep<int64_t>&) { x = grad(f)(x); });
            print("{} {}", seen, grad([](const Rep<double>& y) { return y * arg<double>("late", 1.0); })(x));
          }) == "arg loop { grad { cos multiply } } arg grad { multiply } print");
  }

  TEST_CASE("the snippet runs once") {
    int runs = 0;
    stageKeepingWritten([&] { print("{}", grad([&](const Rep<double>& x) { return x * ++runs; })(1.0)); });
    CHECK(runs == 1);
  }
}

}  // namespace wick::test
