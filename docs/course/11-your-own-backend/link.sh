#!/usr/bin/env bash
# Compiles a program that calls wick::generate, and links it with Wick: ./link.sh SOURCE PROGRAM
set -euo pipefail
root=${WICK_ROOT:-$(cd "$(dirname "$0")/../../.." && pwd)}
build=${WICK_BUILD:-$root/build}
"${CXX:-g++}" -std=c++20 -I"$build/include" \
  "${1:?the source}" -o "${2:?the program}" -L"$build/lib" -lwick -Wl,-rpath,"$build/lib"
