// Test cases in ONNX's layout: a folder with model.onnx, and with test_data_set_N/ for each call of it. That holds
// input_N.pb and output_N.pb. Wick's own cases may add gradient_N.pb, named after the input or initializer.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>
#include <wick/tensor/import/file_function.hpp>

namespace wick::conformance {

enum class Verdict : uint8_t { passed, refused, random, noisy, wrong };

struct Case {
  std::filesystem::path folder;
  std::string suite, name;

  std::set<std::string> operators = {};
  bool onlyWicksTypes = false;  ///< Whether its inputs and outputs are all tensors of the six dtypes.
  core::FileFunction function = {};
  Verdict verdict = Verdict::passed;
  std::string cause = {};

  /// Imports it, and generates its program alone. That settles the verdict unless it is still `passed`.
  void import(bool optimize);
  /// Runs a program that holds it on each set of data, and compares the results.
  void check(const std::vector<std::string>& command);
};

/// The cases of a suite, in the order of their names.
std::vector<Case> casesIn(const std::filesystem::path& suite);

}  // namespace wick::conformance
