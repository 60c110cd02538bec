// Work that moves out of loops and recursions. Each case says how many products its loops still make on each trip, and
// must give the numbers of its unoptimised program, for trip counts that are known only at run time.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <wick/codegen/passes/pipeline.hpp>
#include <wick/staging/graph/walk.hpp>
#include <wick/tensor/primitives.hpp>
#include <wick/wick.hpp>

#include "support/cuda.hpp"
#include "support/expectations.hpp"
#include "support/program.hpp"

namespace wick::test {
namespace {

using T = Rep<Tensor>;
using Int = Rep<int64_t>;
using Weights = std::tuple<T, T>;  // a matrix and a bias
using Loss = std::function<T(const T& w, const T& b, const Int& n)>;

constexpr int64_t width = 16;

T uneven(const Shape& shape, double phase = 0) {
  return reshape(sin(Tensor::arange(numel(shape), float64) * 1.7 + phase + 0.4), shape) / 3;
}

T layer(const T& w, const T& b, const T& h) { return tanh(linear(h, w, b)); }

T repeated(const Int& n, const T& initial, const std::function<T(const T&, const Int&)>& step,
           LoopOptions options = {}) {
  Var<Tensor> h = initial;
  forLoop(
      0, n, [&](const Int& i) { h = step(h, i); }, options);
  return h;
}

T chain(const T& w, const T& b, const Int& n, LoopOptions options = {}) {
  const auto step = [&](const T& h, const Int&) { return layer(w, b, h); };
  return sum(sin(repeated(n, uneven({3, width}), step, options)));
}

/// A tree whose two subtrees differ, with a layer before, between and after its calls.
T tree(const T& w, const T& b, const Int& n) {
  const auto visit = [&](auto self, const T& h, const Int& depth) {
    const auto inner = [&] {
      const T left = self(layer(w, b, h), depth - 1);
      return layer(w, b, left * self(layer(w, b, left), depth - 2));
    };
    return cond(
        depth <= 0, [&] { return sin(h); }, inner);
  };
  return sum(recursive<T(T, Int)>(visit, uneven({width}))(uneven({width}), n));
}

/// Two gates from one product, over a sequence that has derivatives too.
T gatedScan(const T& w, const T& b, const Int& n) {
  const T wide = concat({w, cos(w)}, 0);
  const auto step = [&](const T& h, const T& x) {
    const auto gates = chunk(x + linear(h, wide), 2, 1);
    const T next = sigmoid(gates[0]) * tanh(gates[1]) + h / 2;
    return std::pair{next, next};
  };
  const auto [last, all] = scan(step, uneven({3, width}), uneven({n, 3, 2 * width}) * concat({b, b}));
  return sum(all * uneven({n, 3, width}, 1)) + sum(last);
}

struct LoopCase {
  std::string name;
  int productsPerTrip;  ///< In the gradient's loops and recursions, both halves together. Negative if any will do.
  Loss loss;
};

std::vector<LoopCase> loopCases() {
  return {
      {"a loop", 2, [](const T& w, const T& b, const Int& n) { return chain(w, b, n); }},
      {"a tree", 6, tree},
      {"a scan", 2, gatedScan},
      {"a while loop whose branch uses the weight", 2,
       [](const T& w, const T& b, const Int& n) {
         Var<Tensor> h = uneven({width});
         Var<int64_t> i = 0;
         whileLoop([&] { return i < n; },
                   [&] {
                     cond(i % 3 != 1, [&] { h = tanh(matmul(w, h) + b); });
                     i = i + 1;
                   });
         return sum(h * h);
       }},
      {"nested loops, with a weight on the left", 2,
       [](const T& w, const T&, const Int& n) {
         const auto inner = [&](const T& h, const Int&) { return tanh(matmul(w, h)); };
         return sum(repeated(n, uneven({width, 2}), [&](const T& h, const Int& i) { return repeated(i, h, inner); }));
       }},
      {"a projection of each row, and a stack of saved values", 2,
       [](const T& w, const T& b, const Int& n) {
         const auto step = [&](const T& h, const T& x) {
           const T next = tanh(linear(x, w, b) + matmul(h, w));
           return std::pair{next, next};
         };
         return sum(sin(scan(step, uneven({2, width}), uneven({n, 2, width}, 2)).second));
       }},
  };
}

std::vector<LoopCase> rarerLoopCases() {
  return {
      {"a checkpointed loop", -1,
       [](const T& w, const T& b, const Int& n) { return chain(w, b, n, {.checkpoint = true}); }},
      {"a weight that is also indexed, and used outside", 2,
       [](const T& w, const T& b, const Int& n) {
         const auto step = [&](const T& h, const Int& i) { return layer(w, b, h) * w[i]; };
         return sum(matmul(repeated(n, uneven({3, width}), step), w));
       }},
      {"a batch that shrinks", 1,
       [](const T& w, const T& b, const Int& n) {
         const T x = uneven({n, width});
         const auto step = [&](const T& h, const Int& i) { return h * sum(layer(w, b, slice(x, 0, i)), 0); };
         return sum(repeated(n, uneven({width}), step));
       }},
      {"sizes that are not known", 2,
       [](const T& w, const T& b, const Int& n) {
         const T part = narrow(narrow(w, 0, 0, n), 1, 0, n);
         const T bias = narrow(b, 0, 0, n);
         return sum(repeated(n + 1, uneven({2, part.shape()[0]}),
                             [&](const T& h, const Int&) { return layer(part, bias, h); }));
       }},
      {"a loop that calls the function around it", 2,
       [](const T& w, const T& b, const Int& n) {
         const auto visit = [&](auto self, const Int& depth) {
           return repeated(depth, uneven({width}), [&](const T& h, const Int& i) { return layer(w, b, h * self(i)); });
         };
         return sum(recursive<T(Int)>(visit, uneven({width}))(n));
       }},
      {"a column of each row", 0,
       [](const T& w, const T& b, const Int& n) {
         const auto step = [&](const T& h, const T& x) { return std::pair{tanh(h + matmul(w, x)), h}; };
         return sum(scan(step, b, uneven({n, width})).second);
       }},
      {"a second derivative of a scan", -1,
       [](const T& w, const T& b, const Int& n) { return sum(sin(grad(gatedScan)(w, b, n))); }},
      {"a second derivative of a tree", -1,
       [](const T& w, const T& b, const Int& n) { return sum(sin(grad(tree)(w, b, n))); }},
      {"gradients for many lanes", -1,
       [](const T& w, const T& b, const Int& n) {
         return sum(vmap([&](const T& own) { return chain(w, own, n); })(stack({b, -b})));
       }},
  };
}

void printElements(const T& x) {
  const T flat = flatten(x).transferToCPU();
  for (const auto& i : range(flat.size(0))) print("{}", item<double>(flat[i]));
}

Snippet gradientsOf(const std::vector<LoopCase>& cases) {
  return [=] {
    const Int n = arg<int64_t>("n", 0, "trips");
    const Int trips = Dim::max(n, 0);
    for (const LoopCase& each : cases) {
      const auto loss = [&](const Weights& p) { return each.loss(std::get<0>(p), std::get<1>(p), trips); };
      const auto [dw, db] = grad(loss)(Weights{uneven({width, width}, 3), uneven({width}, 4)});
      print("# " + each.name);
      printElements(concat({flatten(dw), db}));
    }
  };
}

/// The products that are inside some loop or recursion once the passes have run.
int repeatedProducts(const Snippet& snippet) {
  Graph graph = stage(snippet);
  runPasses(graph, defaultPasses());
  int count = 0;
  for (const NodeId id : graph[Graph::root()].nodes)
    for (const RegionId inner : graph[id].regions)
      forEachNode(graph, inner, [&](const Node& node) { count += node.primitive == &prim::matmul ? 1 : 0; });
  return count;
}

void checkSameLines(const Outcome& actual, const Outcome& expected) {
  REQUIRE_MESSAGE(actual.status == 0, actual.err);
  REQUIRE_MESSAGE(expected.status == 0, expected.err);
  REQUIRE(std::ranges::count(actual.out, '\n') == std::ranges::count(expected.out, '\n'));
  std::istringstream actualLines(actual.out), expectedLines(expected.out);
  std::string name, wrong;
  for (std::string a, b; std::getline(actualLines, a) && std::getline(expectedLines, b);) {
    if (b.starts_with('#')) {
      name = b;
    } else if (!(std::abs(std::stod(a) - std::stod(b)) <= 1e-12 * std::max(1.0, std::abs(std::stod(b))))) {
      wrong += std::exchange(name, {});
    }
  }
  CHECK(wrong == "");
}

void checkAgainstUnoptimised(const Snippet& snippet, bool onCuda) {
  const Source plain = quickToCompile(generateSource(snippet, Backend(), {.optimize = false}));
  const Source optimised =
      onCuda ? generateSource(snippet, BackendCuda()) : quickToCompile(generateSource(snippet, BackendCpu()));
  for (const std::string trips : {"0", "1", "5"}) {
    CAPTURE(trips);
    const std::vector<std::string> arguments{"--n", trips};
    checkSameLines(onCuda ? runCuda(optimised, arguments) : run(optimised, arguments), run(plain, arguments));
  }
}

/// A sum of products in a loop of the user's own. `peek` also reads the sum on each trip.
Snippet covariance(std::optional<int64_t> trips, bool peek) {
  return [=] {
    Var<Tensor> total = uneven({width, width});
    Var<Tensor> x = uneven({2, width}, 1);
    for (const auto& i : range(trips ? Int(*trips) : arg<int64_t>("n", 0, "trips"))) {
      x = sin(x + i + (peek ? sum(total) : sum(x)));
      total += matmul(transpose(x), cos(x));
    }
    printElements(total);
  };
}

/// A function whose second call does not continue the sum that it is handed, but scales another.
void printUnthreadedSum() {
  const auto visit = [&](auto self, const Int& depth, const T& total) {
    const auto inner = [&] {
      const T x = sin(uneven({2, width}) + depth);
      const T first = self(depth - 1, total + matmul(transpose(x), x));
      return first + 2 * self(depth - 1, uneven({width, width}));
    };
    return cond(
        depth <= 0, [&] { return total; }, inner);
  };
  const T start = uneven({width, width});
  printElements(recursive<T(Int, T)>(visit, start)(arg<int64_t>("n", 0, "trips"), start));
}

TEST_SUITE("loops") {
  TEST_CASE("only the products that depend on the last trip stay in a loop") {
    for (const auto& cases : {loopCases(), rarerLoopCases()}) {
      for (const LoopCase& each : cases) {
        CAPTURE(each.name);
        if (each.productsPerTrip >= 0) CHECK(repeatedProducts(gradientsOf({each})) == each.productsPerTrip);
      }
    }
  }

  TEST_CASE("a sum stays in its loop if it is read there, or if its rows would have no bound") {
    CHECK(repeatedProducts(covariance(20, false)) == 0);
    CHECK(repeatedProducts(covariance(20, true)) == 1);
    CHECK(repeatedProducts(covariance(1000000, false)) == 1);
    CHECK(repeatedProducts(covariance(std::nullopt, false)) == 1);
    CHECK(repeatedProducts(printUnthreadedSum) == 1);
  }

  TEST_CASE("products leave a loop whose length and batch are read at run time") {
    const auto snippet = [] {
      const T x = uneven({arg<int64_t>("length", 5), arg<int64_t>("batch", 3), width});
      const auto loss = [&](const T& w) {
        const auto step = [&](const T& h, const Int& i) { return tanh(matmul(x[i], w) + linear(h, w)); };
        return sum(repeated(x.size(0), uneven({x.shape()[1], width}), step));
      };
      printElements(grad(loss)(uneven({width, width})));
    };
    CHECK(repeatedProducts(snippet) == 2);
  }

  TEST_CASE("a checkpointed loop keeps the rows of one block at a time") {
    Graph graph = stage(gradientsOf({rarerLoopCases()[0]}));
    runPasses(graph, defaultPasses());
    int rowTapes = 0;
    forEachNode(graph, Graph::root(), [&](const Node& node) {
      if (node.outputs.empty() || !graph[node.outputs[0]].name.ends_with(".rows")) return;
      ++rowTapes;
      CHECK(graph[node.outputs[0]].region != Graph::root());
    });
    CHECK(rowTapes == 1);
  }

  TEST_CASE("an LSTM's trips make one product and one cell kernel each way, and copy only their state") {
    const std::string text = generate(
        [] {
          const nn::LSTM lstm(8, 24);
          const auto loss = [](const nn::LSTM& m) { return sum(sin(m(Tensor::randn({30, 5, 8})).output)); };
          optim::SGD(lstm, {.lr = 0.1}).step(grad(loss)(lstm));
          saveWeights(lstm, Path("lstm.safetensors"));
        },
        BackendCpu());
    std::istringstream lines(text.substr(text.find("int main(")));
    std::string inLoops;
    bool inside = false;
    for (std::string line; std::getline(lines, line);) {
      inside = line.starts_with("  for (") || (inside && line != "  }");
      if (inside) inLoops += line + "\n";
    }
    const auto count = [&](std::string_view word) {
      int found = 0;
      for (size_t at = inLoops.find(word); at != std::string::npos; at = inLoops.find(word, at + 1)) ++found;
      return found;
    };
    CAPTURE(inLoops);
    CHECK(count("rt::matmul") == 2);
    CHECK(count("_kernel") <= 3);  // and the copy into the stack of outputs
    CHECK(count(".push(") == 2);
    CHECK(count("memcpy") + count(".read(") + count(".write(") + count("weight_hh_l0, 1, ") == 0);
  }

  TEST_CASE("batched gradients are those of the unoptimised program") {
    checkAgainstUnoptimised(gradientsOf(loopCases()), false);
  }
}

TEST_SUITE("slow") {
  TEST_CASE("batched gradients are right in rarer control flow") {
    checkAgainstUnoptimised(gradientsOf(rarerLoopCases()), false);
    checkAgainstUnoptimised(
        [] {
          covariance(20, false)();
          covariance(20, true)();
          printUnthreadedSum();
        },
        false);
  }

  TEST_CASE("batched gradients are right on CUDA" * doctest::skip(!canRunCuda())) {
    checkAgainstUnoptimised(gradientsOf(loopCases()), true);
  }
}

}  // namespace
}  // namespace wick::test
