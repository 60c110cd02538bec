// Times the attention product (L x L)(L x 64) with L bound in three ways, against a library made for that one L.
// docs/late-sizes.md gives the build command. The arguments are the lengths to time, if not the usual ones.
//
// Each length takes two compilations, which are cached. The status is 1 if the buckets are anywhere 20% slower.
#include <alloca.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <deque>
#include <wick/codegen/toolchain/compiler.hpp>
#include <wick/runtime/library/interface.hpp>
#include <wick/wick.hpp>

using namespace wick;

namespace {

constexpr int64_t width = 64;
constexpr size_t rounds = 101;
constexpr double secondsInARound = 3e-4, mostRatio = 1.2;

const Buckets buckets{"L", {1, 2, 3, 4, 5, 6, 7, 8, 32, 128, 1024}};
// Both ends of every range, and lengths between that are and are not multiples of a vector.
const std::vector<int64_t> usualLengths{1, 2, 4, 8, 9, 16, 23, 32, 33, 64, 100, 128, 129, 256, 500, 1024};

Rep<Tensor> attend(const Rep<Tensor>& scores, const Rep<Tensor>& values) { return matmul(scores, values); }

/// The product as a library, which is called as C would call it. It stays loaded.
class Compiled {
 public:
  explicit Compiled(const Input::Extent& length, const std::vector<Buckets>& ranges = {}) {
    const auto product = [&] {
      entryPoint("attend", {{"scores", float32, {length, length}}, {"values", float32, {length, width}}}, {"mixed"},
                 attend);
    };
    const auto source = generateSource(product, BackendCpu{}, {.library = LibraryOptions{.buckets = ranges}});
    void* library =
        dlopen(core::compileProgram(source.text, source.command, core::Cache::fromEnvironment()).c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    using Create = rt::Status (*)(const void*, void**, rt::Message*);
    void* model = nullptr;
    check(reinterpret_cast<Create>(dlsym(library, "model_open"))(nullptr, &model, &error_));
    check(reinterpret_cast<Create>(dlsym(library, "model_create_context"))(model, &context_, &error_));
    attend_ = reinterpret_cast<decltype(attend_)>(dlsym(library, "model_attend"));
  }

  void operator()(const rt::InputTensor& scores, const rt::InputTensor& values, rt::OutputTensor& mixed) {
    check(attend_(context_, &scores, &values, &mixed, &error_));
  }

 private:
  void check(rt::Status status) const {
    if (status != rt::Status::ok) throw std::runtime_error(error_.message);
  }

  rt::Status (*attend_)(void*, const rt::InputTensor*, const rt::InputTensor*, rt::OutputTensor*, rt::Message*);
  void* context_ = nullptr;
  rt::Message error_{};
};

HostArray waves(int64_t rows, int64_t columns) {
  HostArray array = HostArray::zeros({rows, columns});
  double angle = 0;
  for (float& element : array.elements<float>()) element = static_cast<float>(std::sin(angle += 1.7));
  return array;
}

/// The arrays of one product, and how the C interface sees them.
struct Operands {
  int64_t length;
  HostArray scores = waves(length, length), values = waves(length, width), mixed = waves(length, width);
  rt::InputTensor a{scores.data(), rt::dtypeCode<float>, 2, {length, length}};
  rt::InputTensor b{values.data(), rt::dtypeCode<float>, 2, {length, width}};
  rt::OutputTensor c{mixed.data(), mixed.size() * sizeof(float), 0, 0, 0, {}};
};

using Way = std::function<void(Operands&)>;

void checkResult(const Way& way, int64_t length) {
  Operands x{length};
  way(x);
  const auto a = x.scores.elements<float>(), b = x.values.elements<float>(), c = x.mixed.elements<float>();
  for (int64_t i = 0; i < length * width; ++i) {
    double sum = 0;
    for (int64_t k = 0; k < length; ++k) sum += double{a[i / width * length + k]} * b[k * width + i % width];
    if (!(std::abs(c[i] - sum) < 1e-3)) throw std::runtime_error("a product is wrong");
  }
}

double secondsForOne(const Way& way, Operands& operands, int64_t calls) {
  way(operands);  // brings its memory into the cache
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < calls; ++i) way(operands);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / static_cast<double>(calls);
}

/// The median seconds for a call of each way. They take turns, so that a slow spell hits all alike. The arrays and the
/// stack move from round to round, since where they lie in a page matters to the shortest calls.
std::vector<double> medianTimes(const std::vector<Way>& ways, int64_t length) {
  std::deque<Operands> places;
  while (places.size() < 7) places.push_back({length});
  int64_t calls = 1;
  while (secondsForOne(ways[0], places[0], calls) * static_cast<double>(calls) < secondsInARound) calls *= 2;
  std::vector<std::array<double, rounds>> times(ways.size());
  for (size_t round = 0; round < rounds; ++round) {
    *static_cast<volatile char*>(alloca(200)) = 0;
    for (size_t way = 0; way < ways.size(); ++way)
      times[way][round] = secondsForOne(ways[way], places[round % places.size()], calls);
  }
  std::vector<double> medians;
  for (auto& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[rounds / 2]);
  }
  return medians;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<int64_t> lengths = argc > 1 ? std::vector<int64_t>() : usualLengths;
  for (int i = 1; i < argc; ++i) lengths.push_back(std::stoll(argv[i]));
  Compiled general("L"), bucketed("L", {buckets});
  const auto jitted = jit(attend);

  std::printf("| L | Specialised, µs | General | Buckets | `jit` |\n|--:|--:|--:|--:|--:|\n");
  double worst = 0;
  for (const int64_t length : lengths) {
    Compiled specialised(length);
    const std::vector<Way> ways{
        [&](Operands& x) { specialised(x.a, x.b, x.c); }, [&](Operands& x) { general(x.a, x.b, x.c); },
        [&](Operands& x) { bucketed(x.a, x.b, x.c); }, [&](Operands& x) { jitted.into(x.mixed, x.scores, x.values); }};
    for (const Way& way : ways) checkResult(way, length);
    const std::vector<double> t = medianTimes(ways, length);
    std::printf("| %d | %.3g | %.2f | %.2f | %.2f |\n", static_cast<int>(length), 1e6 * t[0], t[1] / t[0], t[2] / t[0],
                t[3] / t[0]);
    worst = std::max(worst, t[2] / t[0]);
  }
  std::printf("\nAt worst, buckets take %.2f times as long as specialised code.\n", worst);
  return worst <= mostRatio ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
