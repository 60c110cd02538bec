#include <cmath>
#include <deque>
#include <functional>
#include <vector>

#include "../check_plain.hpp"
#include "reverse.hpp"
using namespace reverse;
using plain::centralDifference, plain::check;

// 1. The backward half may use the result, which is still in the frame.
void root(Num& a, const Continuation& k) {
  Num y{std::sqrt(a.value)};
  k(y);
  a.adjoint += y.adjoint / (2 * y.value);
}

// 2. The rest of the program, after one trip, is the remaining trips and then k.
void shrink(Num& v, const Continuation& k) {
  if (v.value <= 2) return k(v);
  root(v, [&](Num& next) { shrink(next, k); });
}

// 3. What an operation would do after k returns is put on a list, so it can return its result at once.
class Tape {
 public:
  Num& times(Num& a, Num& b) {
    Num& y = numbers_.emplace_back(Num{a.value * b.value});
    backward_.emplace_back([&] {
      a.adjoint += y.adjoint * b.value;
      b.adjoint += y.adjoint * a.value;
    });
    return y;
  }

  Num& sine(Num& a) {
    Num& y = numbers_.emplace_back(Num{std::sin(a.value)});
    backward_.emplace_back([&] { a.adjoint += y.adjoint * std::cos(a.value); });
    return y;
  }

  void unwind(Num& result) {
    seed(result);
    for (; !backward_.empty(); backward_.pop_back()) backward_.back()();
  }

 private:
  std::deque<Num> numbers_;  // a deque does not move its elements as it grows
  std::vector<std::function<void()>> backward_;
};

int main() {
  Num x{3}, y{4};
  times(x, x, [&](Num& xx) { times(y, y, [&](Num& yy) { plus(xx, yy, [&](Num& sum) { root(sum, seed); }); }); });
  check("1. d/dx of the length", x.adjoint, 3.0 / 5);
  check("1. d/dy of the length", y.adjoint, 4.0 / 5);

  Num start{100};  // 100, 10, 3.16, 1.78: three roots
  shrink(start, seed);
  check("2. through the loop", start.adjoint, std::pow(100, 1.0 / 8 - 1) / 8);

  Tape tape;
  Num u{2}, v{3};
  tape.unwind(tape.times(tape.sine(tape.times(u, v)), u));
  check("3. with a tape", u.adjoint, centralDifference([](double t) { return std::sin(t * 3) * t; }, 2));
  return 0;
}
