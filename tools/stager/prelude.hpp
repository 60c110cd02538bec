// What every snippet starts with, precompiled. It is the main file then, where `#pragma once` draws a warning.
#include <wick/wick.hpp>

/// The function that a snippet defines. This declaration makes another return type a compile error.
void snippet();
