// The last product of attention, (L x L)(L x E), for a length L that only the call knows. See docs/late-sizes.md.
//
//     wick build examples/library/attention.cpp --library -o libattention.so
//     wick build examples/library/attention.cpp --library --buckets L=1,2,4,8,32,128,1024 -o libattention.so
#include <wick/wick.hpp>

using namespace wick;

void snippet() {
  const int64_t width = setting<int64_t>("width", 64);
  entryPoint("attend", {{"scores", float32, {"L", "L"}}, {"values", float32, {"L", width}}}, {"mixed"},
             [](const Rep<Tensor>& scores, const Rep<Tensor>& values) { return matmul(scores, values); });
}
