#pragma once

#include <wick/tensor/onnx/datum.hpp>

#include <map>

namespace wick::core::onnx {

/// The sizes that the program has checked to be equal so far.
///
/// A BERT slices its table of positions to `min(length, 512)` rows, and adds them to `length` rows, which checks the
/// one against the other. From there on both are spelled `length`, so later operators need no checks.
class EqualSizes {
 public:
  /// Learns from the checks among the nodes of the innermost open region, from position `first` on.
  void learnFrom(size_t first);

  /// The same thing in the usual spelling.
  Dim operator()(const Dim& size) const;
  Datum operator()(Datum datum) const;

 private:
  void learn(const Dim& a, const Dim& b);

  std::map<uint32_t, Dim> spellings_;  // by symbol; none of them mentions a symbol that has one
};

}  // namespace wick::core::onnx
