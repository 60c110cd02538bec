#pragma once

#include <wick/tensor/onnx/datum.hpp>

#include <functional>
#include <map>
#include <string>

// The table of the operators that Wick imports. Each enters it by the definition of a static object.

namespace wick::core::onnx {

class Step;

struct Operator {
  std::function<Data(const Step&)> convert;
  std::string limits;
};

/// By name.
const std::map<std::string, Operator, std::less<>>& operators();

/// Like a `Converter`, for an operator that works on what staging knows: shapes, sequences and subgraphs.
struct Structural {
  Structural(std::string_view name, std::function<Data(const Step&)> convert, std::string_view limits = {});
};

/// Works out a numerical operator's result while staging. It is tried when all of a node's inputs are followed, and may
/// give nothing, which leaves the node to the `Converter`.
struct Follower {
  using Follow = std::function<std::optional<Datum>(const Step&)>;

  Follower(std::string_view name, Follow follow);
  static const Follow* find(std::string_view name);
};

}  // namespace wick::core::onnx
