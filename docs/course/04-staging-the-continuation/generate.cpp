// Prints a program that computes two derivatives.
#include <cstdio>

#include "mini.hpp"
using namespace mini;

// sin(x * x)
void wave(Num& x, const Continuation& k) {
  times(x, x, [&](Num& square) { sine(square, k); });
}

// while (x > 2) x = sqrt(x)
void shrink(Num& x, const Continuation& k) {
  const auto large = [](const Rep& v) { return v > 2.0; };
  loop(x, large, root, k);
}

int main() {
  for (const char* header : {"cmath", "cstdio", "cstdlib", "vector"}) emit("#include <" + std::string(header) + ">");
  defineDerivative("wave", wave);
  defineDerivative("shrink", shrink);
  emit("int main(int argc, char** argv) {");
  emit("const double x = argc > 1 ? std::atof(argv[1]) : 1;");
  emit(R"(std::printf("wave' = %.6f, shrink' = %.6f\n", wave(x), shrink(x));)");
  emit("}");
  std::fputs(program.c_str(), stdout);
  return 0;
}
