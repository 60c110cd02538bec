// Loading a generated library into the test, and calling it as C would.
#pragma once

#include <cstring>
#include <map>
#include <wick/runtime/library/interface.hpp>

#include "support/program.hpp"

namespace wick::test {

using rt::Status;

/// An argument or a result that owns its elements.
struct Values {
  int32_t dtype = 0;
  std::vector<int64_t> shape;
  std::string bytes;

  template <class T>
  static Values of(std::vector<int64_t> shape, const std::vector<T>& elements) {
    return {rt::dtypeCode<T>,
            std::move(shape),
            {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)}};
  }

  /// Floats between -1 and 1 that follow from the seed.
  static Values waves(const std::vector<int64_t>& shape, int seed);

  /// The elements, whatever their dtype.
  std::vector<double> numbers() const;
  rt::InputTensor view() const;
  bool operator==(const Values&) const = default;
};

/// The largest difference between two lists of numbers. It is infinite if their lengths differ, or one has a NaN.
double distance(const std::vector<double>& a, const std::vector<double>& b);

/// Writes float32 tensors as a safetensors file.
void writeWeights(const std::filesystem::path& path, const std::map<std::string, Values>& weights);

/// The options for a library with the prefix "model".
Options asLibrary(bool optimize = true, std::vector<Buckets> buckets = {});

/// The functions of a shared library.
class Library {
 public:
  explicit Library(const std::filesystem::path& path, std::string prefix = "model");
  /// Generates it without OpenBLAS, and compiles it with warnings as errors.
  Library(const Snippet& snippet, const Options& options);

  /// Calls a function that takes an error last, and keeps its message.
  template <class... Arguments>
  Status invoke(const std::string& name, Arguments... arguments) {
    rt::Message error{"not yet written"};
    const Status status = reinterpret_cast<Status (*)(Arguments..., rt::Message*)>(find(name))(arguments..., &error);
    message = error.message;
    return status;
  }

  /// The function of that name after the prefix, or null.
  void* find(const std::string& name) const;

  Source source;  ///< If it was generated here.
  std::string message;

 private:
  void load(const std::filesystem::path& path);

  std::string prefix_ = "model";
  void* handle_ = nullptr;
};

/// A model with one context.
class Opened {
 public:
  /// `status` says how that went. An empty path is NULL.
  explicit Opened(Library& loaded, const std::string& weights = {});
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened();

  /// Asks for the outputs' sizes, and then calls with just that much room. It sets `status`.
  std::vector<Values> attempt(const std::string& entryPoint, const std::vector<Values>& inputs, size_t outputs = 1);
  /// The same, and the test ends unless it succeeds.
  std::vector<Values> call(const std::string& entryPoint, const std::vector<Values>& inputs, size_t outputs = 1);
  /// The elements of the only output.
  std::vector<double> operator()(const std::string& entryPoint, const std::vector<Values>& inputs = {});

  Library& library;
  void *model = nullptr, *context = nullptr;
  Status status;
};

/// Runs a program, which must succeed, and gives what it printed.
std::string printedBy(const std::vector<std::string>& arguments, const std::filesystem::path& folder = {});

}  // namespace wick::test
