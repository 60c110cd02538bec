#include "ops/oracle.hpp"

using namespace wick;
using namespace wick::test;

namespace {

constexpr std::array dtypes{boolean, uint8, int32, int64, float32, float64};

const Ops dtypesOps{
    {"add", OP(a + b)},
    {"subtract", OP(a - b)},
    {"multiply", OP(a* b)},
    {"divide", OP(a / b)},
    {"remainder", OP(a % b)},
    {"pow", OP(pow(a, b))},
    {"maximum", OP(maximum(a, b))},
    {"less", OP(a < b)},
    {"timesWhole", OP(a * 3)},
    {"timesReal", OP(a * 0.5)},
    {"cast", OP(cast(a, dtypes[k[0]]))},
    {"sqrt", OP(sqrt(a))},
    {"isfinite", OP(isfinite(a) && !isnan(a) && !isinf(a))},
    {"truncated", OP(fmod(a, b) + 9 * truncDivide(a, b))},
    {"bits", OP(bitwiseAnd(a, b) + 3 * bitwiseOr(a, 5) + 5 * bitwiseXor(bitwiseNot(a), b))},
    {"signs", OP(abs(a) + sign(a) * 3 + relu(a) * 5 + floor(-a) * 7 + square(a))},
    {"sum", OP(sum(a, 1))},
    {"mean", OP(mean(a))},
    {"prod", OP(prod(a))},
    {"max", OP(max(a, 0))},
    {"min", OP(min(a, 1))},
    {"argmax", OP(argmax(a))},
    {"concat", OP(concat({a, b}))},
    {"take", OP(take(a, b, 0))},
    {"scatterAdd", OP(scatterAdd(a, 0, b, c))},
    {"matmul", OP(matmul(a, b))},
    {"maxPool2d", OP(maxPool2d(a, 3, 2, 1))},
};

}  // namespace

TEST_AGAINST_PYTORCH("dtypes", dtypesOps)
