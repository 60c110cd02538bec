// Prints a program that checks the solutions.
#include <cstdio>

#include "mini.hpp"
using namespace mini;

// 1. A new operation is one rule.
void quotient(Num& a, Num& b, const Continuation& k) {
  Num y{a.value / b.value};
  k(y);
  a.adjoint += y.adjoint / b.value;
  b.adjoint += 0.0 - y.adjoint * y.value / b.value;
}

void sinc(Num& x, const Continuation& k) {
  sine(x, [&](Num& s) { quotient(s, x, k); });
}

// 2. k is called once, after the two arms have joined. The backward half asks the same question again.
void branch(Num& x, const Test& test, const Function& whenTrue, const Function& whenFalse, const Continuation& k) {
  const auto eitherArm = [&](const auto& stage) {
    emit("if (" + test.code + ") {");
    stage(whenTrue);
    emit("} else {");
    stage(whenFalse);
    emit("}");
  };
  Var result(0.0);
  eitherArm([&](const Function& arm) { result.set(forwardHalf(arm, x.value)); });
  Num y{result};
  k(y);
  eitherArm([&](const Function& arm) { x.adjoint += pullBack(arm, x.value, y.adjoint); });
}

void piecewise(Num& x, const Continuation& k) {
  branch(x, x.value > 1.0, root, sine, [&](Num& y) { times(y, y, k); });
}

// 3. The body captures x. Its adjoint is one variable outside the loop, and every backward trip adds to it.
void heron(Num& x, const Continuation& k) {
  Num half{0.5};
  const auto far = [&](const Rep& v) { return v * v - x.value > 1e-12; };
  const auto step = [&](Num& v, const Continuation& next) {
    quotient(x, v, [&](Num& q) { plus(v, q, [&](Num& sum) { times(sum, half, next); }); });
  };
  loop(x, far, step, k);
}

int main() {
  emit("#include <vector>");
  emit(R"(#include "../check_plain.hpp")");
  defineDerivative("sinc", sinc);
  defineDerivative("piecewise", piecewise);
  defineDerivative("heron", heron);
  emit("int main() {");
  emit(R"(plain::check("1. sin(x) / x", sinc(2), std::cos(2) / 2 - std::sin(2) / 4);)");
  emit(R"(plain::check("2. above 1", piecewise(4), 1);)");
  emit(R"(plain::check("2. below 1", piecewise(-0.5), std::sin(-1));)");
  emit(R"(plain::check("3. Heron's root", heron(9), 1.0 / 6);)");
  emit("}");
  std::fputs(program.c_str(), stdout);
  return 0;
}
