#include <doctest/doctest.h>

#include <vector>

#include <wick/runtime/cpu/conv.hpp>
#include <wick/runtime/cpu/conv_weight_grad.hpp>
#include <wick/runtime/cpu/max_pool.hpp>
#include <wick/runtime/cpu/packed_conv.hpp>
#include <wick/runtime/cpu/packed_matmul.hpp>

#include "buffers.hpp"

using namespace wick;
using namespace wick::test;

namespace {

// Calls visit(x, w, y) with the pixel of x, the weight and the pixel of y of every term that is not on padding.
template <class Visit>
void forEachTerm(const rt::ConvShape& s, const Visit& visit) {
  const int64_t channels = s.channels / s.groups;
  const int64_t taps = s.kernelH * s.kernelW;
  const int64_t pixels = s.outH() * s.outW();
  for (int64_t w = 0; w < s.filters * channels * taps; ++w) {
    const int64_t filter = w / taps / channels;
    const int64_t channel = filter / (s.filters / s.groups) * channels + w / taps % channels;
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
      const int64_t row = pixel / s.outW() * s.strideH + w % taps / s.kernelW * s.dilationH - s.padH;
      const int64_t column = pixel % s.outW() * s.strideW + w % s.kernelW * s.dilationW - s.padW;
      if (row >= 0 && row < s.height && column >= 0 && column < s.width)
        visit((channel * s.height + row) * s.width + column, w, filter * pixels + pixel);
    }
  }
}

// Runs `compute(out, epilogue)` with an epilogue that negates each block. Only if that sees every element once, and
// finished, is the result the sums' negation.
template <class T, class Compute>
void requireWithEpilogue(int64_t rows, const std::vector<ExactSum>& sums, const Compute& compute) {
  Guarded<T> out(std::ssize(sums));
  const auto negate = [&](rt::Block block) {
    for (int64_t i = block.rows.begin; i < block.rows.end; ++i)
      for (int64_t j = block.columns.begin; j < block.columns.end; ++j) out[i * (out.size() / rows) + j] *= -1;
  };
  compute(out.data(), rt::Epilogue(negate));
  negate({{0, rows}, {0, rows == 0 ? 0 : out.size() / rows}});
  requireSums(out, sums);
}

// Compares the convolution and both of its gradients with plain loops.
template <class T>
void checkConv(const rt::ConvShape& s, int64_t batch, Draws& draws, bool spoiled = false) {
  INFO("batch ", batch, ", ", s.channels, " -> ", s.filters, " in ", s.groups, " groups, image ", s.height, " x ",
       s.width);
  INFO("kernel ", s.kernelH, " x ", s.kernelW, ", stride ", s.strideH, " x ", s.strideW);
  INFO("padding ", s.padH, " x ", s.padW, ", dilation ", s.dilationH, " x ", s.dilationW);
  Guarded<T> x(s.channels * s.height * s.width * batch, draws);
  Guarded<T> w(s.filters * (s.channels / s.groups) * s.kernelH * s.kernelW, draws);
  Guarded<T> dy(s.filters * s.outH() * s.outW() * batch, draws);
  if (spoiled)
    for (Guarded<T>* input : {&x, &w, &dy}) input->spoil(draws);

  std::vector<ExactSum> ySums(dy.size());
  std::vector<ExactSum> dxSums(x.size());
  std::vector<ExactSum> dwSums(w.size());
  forEachTerm(s, [&](int64_t in, int64_t weight, int64_t out) {
    for (int64_t b = 0; b < batch; ++b) {
      ySums[out * batch + b].add(x[in * batch + b], w[weight]);
      dxSums[in * batch + b].add(dy[out * batch + b], w[weight]);
      dwSums[weight].add(x[in * batch + b], dy[out * batch + b]);
    }
  });

  requireWithEpilogue<T>(s.filters, ySums, [&](T* y, auto then) { rt::conv2d(s, batch, x.data(), w.data(), y, then); });
  requireWithEpilogue<T>(s.channels, dxSums,
                         [&](T* dx, auto then) { rt::conv2dInputGrad(s, batch, dy.data(), w.data(), dx, then); });
  requireWithEpilogue<T>(s.filters, dwSums,
                         [&](T* dw, auto then) { rt::conv2dWeightGrad(s, batch, x.data(), dy.data(), dw, then); });
}

template <class T>
void checkPackedConv(const rt::ConvShape& s, int64_t batch, Draws& draws, bool spoiled) {
  const int64_t inputs = s.height * s.width, outputs = s.outH() * s.outW(), taps = s.kernelH * s.kernelW;
  Guarded<T> x(batch * inputs * s.channels, draws);
  Guarded<T> w(s.filters * s.channels * taps, draws);
  if (spoiled)
    for (Guarded<T>* input : {&x, &w}) input->spoil(draws);
  std::vector<ExactSum> sums(batch * outputs * s.filters);
  forEachTerm(s, [&](int64_t in, int64_t weight, int64_t out) {
    for (int64_t b = 0; b < batch; ++b)
      sums[(b * outputs + out % outputs) * s.filters + out / outputs].add(
          x[(b * inputs + in % inputs) * s.channels + in / inputs], w[weight]);
  });
  Guarded<T> packed(rt::piecesOf(s.filters, 64) * 64 * s.channels * taps);
  rt::packFilters(s.filters, s.channels, taps, w.data(), packed.data());
  REQUIRE(packed.intact());
  requireWithEpilogue<T>(batch * outputs, sums,
                         [&](T* y, auto then) { rt::packedConv2d(s, batch, x.data(), packed.data(), y, then); });
}

// Compares a max pooling and its gradient with a plain search, on pixels that often tie or are not finite.
template <class T, int Height, int Width>
void checkMaxPool(Draws& draws) {
  const auto axisFor = [&](int64_t kernel) {
    rt::PoolAxis axis{draws.between(kernel, 9), 0, draws.between(1, 3), draws.between(0, kernel / 2)};
    axis.outputs = (axis.inputs + axis.pad - 1) / axis.stride + 1;  // every window that starts before the image ends
    return axis;
  };
  const rt::PoolAxis down = axisFor(Height), across = axisFor(Width);
  const int64_t channels = draws.between(0, 20), batch = draws.between(0, 40);
  Guarded<T> x(channels * down.inputs * across.inputs * batch);
  Guarded<T> dy(channels * down.outputs * across.outputs * batch, draws);
  constexpr T pixels[] = {-INFINITY, -INFINITY, -2, -1, -1, 1, 2, 2, INFINITY, NAN};
  for (int64_t i = 0; i < x.size(); ++i) x[i] = pixels[draws.between(0, draws.between(0, 9))];

  std::vector<ExactSum> ySums(dy.size());
  std::vector<ExactSum> dxSums(x.size());
  for (int64_t out = 0; out < dy.size(); ++out) {
    const int64_t pixel = out / batch;
    int64_t best = -1;
    for (int tap = 0; tap < Height * Width; ++tap) {
      const int64_t row = pixel / across.outputs % down.outputs * down.stride + tap / Width - down.pad;
      const int64_t column = pixel % across.outputs * across.stride + tap % Width - across.pad;
      if (row < 0 || row >= down.inputs || column < 0 || column >= across.inputs) continue;
      const int64_t channel = pixel / across.outputs / down.outputs;
      const int64_t in = ((channel * down.inputs + row) * across.inputs + column) * batch + out % batch;
      if (best < 0 || x[in] > x[best] || (std::isnan(x[in]) && !std::isnan(x[best]))) best = in;
    }
    ySums[out].add(x[best], 1);
    dxSums[best].add(dy[out], 1);
  }
  for (const bool gradient : {false, true}) {
    requireWithEpilogue<T>(channels, gradient ? dxSums : ySums, [&](T* out, auto then) {
      rt::maxPool2d<T, Height, Width>(channels, down, across, batch, x.data(), gradient ? dy.data() : nullptr, out,
                                      then);
    });
  }
}

}  // namespace

TEST_SUITE("kernels") {
  TEST_CASE("a convolution's output size is PyTorch's") {
    constexpr rt::ConvShape s{1, 28, 11, 1, 5, 3, 1, 2, 0, 1, 1, 2, 1};
    static_assert(s.outH() == 24 && s.outW() == 5);
    CHECK(rt::ConvShape::outSize(2, 3, 2, 0, 1) == 0);
  }

  TEST_CASE_TEMPLATE("convolutions match plain loops on random shapes", T, float, double) {
    Draws draws(5);
    const auto upTo = [&](int64_t most) { return draws.between(0, 30) == 0 ? 0 : draws.between(1, most); };
    const auto step = [&] { return draws.between(1, draws.between(1, 4)); };
    for (int trial = 0; trial < 1000; ++trial) {
      const int64_t groups = step();
      const rt::ConvShape s{groups * upTo(7),
                            upTo(10),
                            upTo(13),
                            groups * upTo(9),
                            draws.between(1, 4),
                            draws.between(1, 5),
                            step(),
                            step(),
                            draws.between(0, 3),
                            draws.between(0, 3),
                            step(),
                            step(),
                            groups};
      checkConv<T>(s, upTo(trial % 2 == 0 ? 5 : 40), draws, trial % 5 == 0);
    }
  }

  TEST_CASE_TEMPLATE("convolutions with vectors of channels match plain loops", T, float, double) {
    Draws draws(8);
    const auto step = [&] { return draws.between(1, draws.between(1, 3)); };
    for (int trial = 0; trial < 120; ++trial) {
      const ThreadCount threads(draws.between(1, 3));
      const int64_t groups = step();
      const rt::ConvShape s{groups * draws.between(16, 40),
                            draws.between(0, 4),
                            draws.between(1, 4),
                            groups * draws.between(1, 31),
                            step(),
                            step(),
                            step(),
                            step(),
                            step() - 1,
                            step() - 1,
                            step(),
                            step(),
                            groups};
      checkConv<T>(s, draws.between(0, 20), draws, trial % 5 == 0);
    }
  }

  TEST_CASE_TEMPLATE("convolutions with packed filters match plain loops", T, float, double) {
    Draws draws(10);
    const auto step = [&] { return draws.between(1, draws.between(1, 3)); };
    for (int trial = 0; trial < 120; ++trial) {
      CAPTURE(trial);
      const ThreadCount threads(draws.between(1, 4));
      const bool deep = trial % 4 == 0;
      const int64_t side = deep ? 4 : 20;
      checkPackedConv<T>(
          {draws.between(1, deep ? 500 : 5), draws.between(0, side), draws.between(1, side), draws.between(16, 80),
           draws.between(1, 3), draws.between(1, 3), step(), step(), step() - 1, step() - 1, step(), step(), 1},
          draws.between(0, 3), draws, trial % 5 == 0);
    }
  }

  TEST_CASE_TEMPLATE("products with packed weights match plain loops", T, float, double) {
    Draws draws(11);
    for (int trial = 0; trial < 60; ++trial) {
      CAPTURE(trial);
      const ThreadCount threads(draws.between(1, 4));
      const int64_t m = draws.between(0, trial % 3 == 0 ? 320 : 14), n = draws.between(16, trial % 3 == 1 ? 50 : 400);
      const int64_t k = draws.between(1, trial % 3 == 1 ? 900 : 20), stride = k + trial % 2;
      Guarded<T> a(m * stride, draws), b(k * n, draws), packed(rt::piecesOf(n, 64) * 64 * k);
      const rt::Matrix<const T> weights{b.data(), trial % 4 < 2 ? n : 1, trial % 4 < 2 ? 1 : k};
      std::vector<ExactSum> sums(m * n);
      for (int64_t i = 0; i < m * n; ++i)
        for (int64_t term = 0; term < k; ++term) sums[i].add(a[i / n * stride + term], weights(term, i % n));
      rt::packMatrix(k, n, weights, packed.data());
      REQUIRE(packed.intact());
      requireWithEpilogue<T>(
          m, sums, [&](T* c, auto then) { rt::packedMatmul(m, n, k, a.data(), stride, packed.data(), c, then); });
    }
  }

  TEST_CASE_TEMPLATE("max pooling and its gradient match a plain search", T, float, double) {
    Draws draws(9);
    for (int trial = 0; trial < 40; ++trial) {
      const ThreadCount threads(draws.between(1, 3));
      checkMaxPool<T, 3, 2>(draws);
    }
  }

  TEST_CASE_TEMPLATE("convolutions are right across blocks and threads", T, float, double) {
    struct Case {
      rt::ConvShape shape;
      int64_t batch;
    };
    constexpr Case cases[] = {
        {{1, 9, 28, 10, 5, 5, 1, 1, 0, 0, 1, 1, 1}, 100},  {{11, 7, 7, 20, 5, 5, 1, 1, 0, 0, 1, 1, 1}, 67},
        {{33, 5, 4, 31, 3, 3, 1, 1, 1, 1, 1, 1, 1}, 19},   {{30, 3, 3, 271, 3, 3, 1, 1, 1, 1, 1, 1, 1}, 1},
        {{271, 3, 3, 30, 3, 3, 2, 2, 1, 1, 1, 1, 1}, 3},   {{4, 41, 43, 6, 3, 3, 2, 2, 1, 1, 1, 1, 2}, 3},
        {{3, 70, 5, 7, 3, 3, 1, 2, 1, 1, 1, 1, 1}, 35},    {{12, 9, 9, 12, 3, 3, 1, 1, 1, 1, 1, 1, 12}, 50},
        {{256, 2, 2, 270, 1, 1, 2, 2, 0, 0, 1, 1, 1}, 17}, {{128, 1, 2, 140, 3, 3, 1, 1, 1, 1, 1, 1, 1}, 16},
        {{65, 4, 5, 64, 1, 1, 1, 1, 0, 0, 1, 1, 1}, 53},   {{121, 1, 2, 13, 1, 9, 1, 1, 0, 4, 1, 1, 1}, 17}};
    Draws draws(6);
    for (const Case& c : cases) {
      for (const int64_t count : {1, 2, 5}) {
        const ThreadCount threads(count);
        checkConv<T>(c.shape, c.batch, draws);
      }
    }
  }

  TEST_CASE("a strided convolution leaves a zero gradient where it reads nothing") {
    const std::vector<float> ones(3, 1.0F);
    std::vector<float> dx(6, NAN);
    rt::conv2dInputGrad({1, 1, 6, 1, 1, 3, 1, 2, 0, 0, 1, 1, 1}, 1, ones.data(), ones.data(), dx.data());
    CHECK(dx == std::vector<float>{1, 1, 2, 1, 1, 0});
  }

  TEST_CASE("a weight gradient has the same bits every time") {
    constexpr rt::ConvShape s{4, 12, 12, 4, 3, 3, 1, 1, 1, 1, 1, 1, 1};
    constexpr int64_t batch = 90;
    Draws draws(7);
    Guarded<float> x(s.channels * s.height * s.width * batch, draws);
    const ThreadCount threads(3);
    std::vector<float> first(s.filters * s.channels * s.kernelH * s.kernelW);
    std::vector<float> second(first.size());
    for (float* dw : {first.data(), second.data()}) rt::conv2dWeightGrad(s, batch, x.data(), x.data(), dw);
    CHECK(first == second);
  }
}
