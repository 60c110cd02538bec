#!/usr/bin/env bash
# Compiles a program that calls wick::generate, and links it with Wick: ./link.sh SOURCE PROGRAM
# The prelude is <wick/wick.hpp>, precompiled. It only saves time.
set -euo pipefail
root=${WICK_ROOT:-$(cd "$(dirname "$0")/../../.." && pwd)}
build=${WICK_BUILD:-$root/build}
"${CXX:-g++}" -std=c++20 -I"$root/include" -I"$build/include" -include "$build/tools/prelude.hpp" \
  "${1:?the source}" -o "${2:?the program}" -L"$build/lib" -lwick -Wl,-rpath,"$build/lib"
