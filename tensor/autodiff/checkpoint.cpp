#include <wick/staging/graph/control.hpp>
#include <wick/staging/record/op_scope.hpp>
#include <wick/tensor/autodiff/as_written.hpp>
#include <wick/tensor/autodiff/checkpoint.hpp>
#include <wick/tensor/autodiff/function.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>

#include <algorithm>

namespace wick::core {

std::vector<Value> detail::stageCheckpoint(const Body& body, Line line) {
  const OpScope scope("checkpoint", line);
  Graph& graph = Trace::current().graph();
  const WrittenTransform written("checkpoint");
  const Function function = recordFunction({}, [&](const std::vector<Value>&) { return body(); });
  const auto run = [&] { return function.finish(inlineRegion(function.region, {}, Substitution(graph))); };
  // Running a recursive call again would repeat all the calls below it, at every level, so there it has no effect.
  const bool usesHandle = std::ranges::any_of(capturedValues(graph, function.region),
                                              [&](Value v) { return graph.type(v).dtype == handle; });
  std::vector<Value> results = usesHandle ? run() : recordCheckpoint(run);
  written.finish({results});
  return results;
}

// The trips go in checkpointed blocks of 1, 2, 3, ... That needs no trip count: n trips make about sqrt(2n) blocks,
// whose starts are saved, and the longest, which is saved whole for a while, has about sqrt(2n) trips.
void whileLoop(const std::function<Condition()>& test, const std::function<void()>& body, LoopOptions options,
               Here here) {
  if (!options.checkpoint) return whileLoop(test, body, here);
  const OpScope scope("whileLoop", here);
  Var<bool> more = Rep<bool>::wrap(detail::stageLoopTest(test));
  LoopRecorder blocks(more.read());
  const auto block = [&] {
    const OpScope blockScope("whileLoop", here);
    LoopRecorder trips(more.read());
    more = Rep<bool>::wrap(detail::stageLoopTest(test, body));
    trips.close((more && Rep<int64_t>::wrap(trips.trip()) < Rep<int64_t>::wrap(blocks.trip())).read());
    return std::vector<Value>();
  };
  detail::stageCheckpoint(block, here);
  blocks.close(more.read());
}

void forLoop(const Arg<int64_t>& begin, const Arg<int64_t>& end, const std::function<void(Rep<int64_t>)>& body,
             LoopOptions options) {
  if (!options.checkpoint) return forLoop(begin, end, body);
  Var<int64_t> index(begin, end.here);
  const auto test = [&] {
    const OpScope scope("forLoop", end.here);
    return index < end;
  };
  const auto trip = [&] {
    body(index);
    const OpScope scope("forLoop", end.here);
    index += 1;
  };
  whileLoop(test, trip, options, end.here);
}

}  // namespace wick::core
