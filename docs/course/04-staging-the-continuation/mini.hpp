// Wick's idea in small, with the standard library alone: staging, reverse mode, and a loop whose trips are not known.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <utility>

namespace mini {

// Part 1. Staging: arithmetic that writes a program in place of computing.

/// The text of the program so far.
inline std::string program;

/// Adds a line, indented by the braces that are open.
inline void emit(const std::string& line) {
  static int depth = 0;
  if (line.starts_with('}')) --depth;
  program += std::string(2 * depth, ' ') + line + '\n';
  if (line.ends_with('{')) ++depth;
}

inline std::string freshName(const std::string& prefix) {
  static int count = 0;
  return prefix + std::to_string(++count);
}

/// A double that will exist when the program runs. All that we have of it now is its spelling.
struct Rep {
  std::string code;

  explicit Rep(std::string spelling) : code(std::move(spelling)) {}
  Rep(double constant) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.17g", constant);
    code = digits;
    if (code.find_first_not_of("-0123456789") == std::string::npos) code += ".0";  // or 1 / 2 would be 0
  }
};

/// Computes an expression once, here, and stands for the result. Without the name, `y * y` would compute y twice.
inline Rep let(const std::string& expression) {
  const std::string name = freshName("v");
  emit("const double " + name + " = " + expression + ";");
  return Rep(name);
}

inline Rep operator+(const Rep& a, const Rep& b) { return let(a.code + " + " + b.code); }
inline Rep operator-(const Rep& a, const Rep& b) { return let(a.code + " - " + b.code); }
inline Rep operator*(const Rep& a, const Rep& b) { return let(a.code + " * " + b.code); }
inline Rep operator/(const Rep& a, const Rep& b) { return let(a.code + " / " + b.code); }
inline Rep sin(const Rep& a) { return let("std::sin(" + a.code + ")"); }
inline Rep cos(const Rep& a) { return let("std::cos(" + a.code + ")"); }
inline Rep sqrt(const Rep& a) { return let("std::sqrt(" + a.code + ")"); }

/// A staged bool. C++'s `if` cannot take one, which is as it should be.
struct Test {
  std::string code;
};
inline Test operator>(const Rep& a, const Rep& b) { return {a.code + " > " + b.code}; }

/// A variable of the program.
struct Var : Rep {
  explicit Var(const Rep& initial, const std::string& prefix = "s") : Rep(freshName(prefix)) {
    emit("double " + code + " = " + initial.code + ";");
  }
  void set(const Rep& value) const { emit(code + " = " + value.code + ";"); }
  void operator+=(const Rep& value) const { emit(code + " += " + value.code + ";"); }
};

// Part 2. Reverse mode. These are the rules of lesson 3; only the types of Num's members have changed.

struct Num {
  Rep value;
  Var adjoint{0.0, "d"};
};

using Continuation = std::function<void(Num&)>;

inline void plus(Num& a, Num& b, const Continuation& k) {
  Num y{a.value + b.value};
  k(y);
  a.adjoint += y.adjoint;
  b.adjoint += y.adjoint;
}

inline void times(Num& a, Num& b, const Continuation& k) {
  Num y{a.value * b.value};
  k(y);
  a.adjoint += y.adjoint * b.value;
  b.adjoint += y.adjoint * a.value;
}

inline void sine(Num& a, const Continuation& k) {
  Num y{sin(a.value)};
  k(y);
  a.adjoint += y.adjoint * cos(a.value);
}

inline void root(Num& a, const Continuation& k) {
  Num y{sqrt(a.value)};
  k(y);
  a.adjoint += y.adjoint / (2.0 * y.value);
}

// Part 3. A loop. Its trips are not known now, so its continuation has to become data.

/// A differentiable function of one number.
using Function = std::function<void(Num&, const Continuation&)>;

/// Stages the forward half of f alone, by dropping all that is emitted after its continuation returns.
inline Rep forwardHalf(const Function& f, const Rep& x) {
  Num input{x};
  Rep result = x;
  size_t end = 0;
  f(input, [&](Num& y) {
    result = y.value;
    end = program.size();
  });
  program.resize(end);
  return result;
}

/// Stages both halves of f, and gives the adjoint of its argument for that of its result.
inline Rep pullBack(const Function& f, const Rep& x, const Rep& resultAdjoint) {
  Num input{x};
  f(input, [&](Num& y) { y.adjoint += resultAdjoint; });
  return input.adjoint;
}

/// `while (test(v)) v = body(v);`, as one more rule: forward, the rest of the program, backward.
inline void loop(Num& start, const std::function<Test(const Rep&)>& test, const Function& body, const Continuation& k) {
  const std::string tape = freshName("tape");
  emit("std::vector<double> " + tape + ";");
  Var state(start.value);
  emit("while (true) {");
  emit("if (!(" + test(state).code + ")) break;");
  emit(tape + ".push_back(" + state.code + ");");
  state.set(forwardHalf(body, state));
  emit("}");

  Num y{state};
  k(y);

  emit("for (; !" + tape + ".empty(); " + tape + ".pop_back()) {");
  y.adjoint.set(pullBack(body, let(tape + ".back()"), y.adjoint));
  emit("}");
  start.adjoint += y.adjoint;
}

/// Emits `double name(double x)`, the derivative of f.
inline void defineDerivative(const std::string& name, const Function& f) {
  emit("double " + name + "(double x) {");
  emit("return " + pullBack(f, Rep("x"), 1.0).code + ";");
  emit("}");
}

}  // namespace mini
