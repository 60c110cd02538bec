// Two derivatives through a loop whose length is known only at run time.
//
//     wick run examples/halve.cpp -- --x 5
#include <wick/wick.hpp>
using namespace wick;

Rep<double> f(Rep<double> v) {
  while (v > 1) v *= 0.5;
  return v * v;
}

void snippet() {
  const auto x = arg<double>("x", 5.0);
  print("f = {}, f' = {}, f'' = {}", f(x), grad(f)(x), grad(grad(f))(x));
}
