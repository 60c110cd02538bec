// A derivative through a loop whose length is known only at run time.
//
//     wick run examples/roots.cpp -- --x 16
#include <wick/wick.hpp>
using namespace wick;

Rep<double> f(Rep<double> v) {
  while (v > 2) v = sqrt(v);
  return v;
}

void snippet() { print("{}", grad(f)(arg<double>("x", 16.0))); }
