#include <wick/staging/graph/text.hpp>
#include <wick/staging/record/checks.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/onnx/step.hpp>

#include <fmt/core.h>

namespace wick::core::onnx {

Step::Step(const Scope& scope, const proto::Node& node) : scope_(scope), node_(node) {
  for (const std::string& name : node.inputs) inputs_.push_back(name.empty() ? Datum() : scope[name]);
  for (const auto& [name, own] : node.attributes)
    if (const proto::Attribute* value = scope.resolve(own)) attributes_[name] = value;
}

const Datum& Step::datum(size_t input) const {
  if (!has(input)) refuse(fmt::format("input {} is missing", input));
  return inputs_[input];
}

const Datum& Step::tensor(size_t input) const {
  if (datum(input).kind != Datum::Kind::tensor) refuse(fmt::format("input {} must be a tensor", input));
  return inputs_[input];
}

const Data& Step::items(size_t input) const {
  if (datum(input).kind != Datum::Kind::sequence) refuse(fmt::format("input {} must be a sequence", input));
  return inputs_[input].items;
}

void Step::demand(size_t input) const {
  const std::set<std::string_view>& causes = datum(input).causes;
  const Origin& origin = Trace::current().origin();
  const Error error(origin.line,
                    fmt::format("{}: the input {} decides a rank or an axis, but is not known while staging", origin.op,
                                quote(node_.inputs[input])),
                    causes.empty() ? "make it a constant of the model"
                                   : fmt::format("fix it with --input {}=FILE.npy", printable(*causes.begin())));
  throw Undecided(error, causes);
}

template <class T>
std::vector<T> Step::known(size_t input, DType as) const {
  if (!isKnown(input)) demand(input);
  std::vector<T> result;
  for (const Literal& each : tensor(input).literals()) result.push_back(std::get<T>(convert(each, as)));
  return result;
}

std::vector<int64_t> Step::knownIntegers(size_t input) const { return known<int64_t>(input, int64); }
std::vector<double> Step::knownReals(size_t input) const { return known<double>(input, float64); }

Shape Step::sizes(size_t input) const {
  const Datum& list = tensor(input);
  if (list.dtype.isFloating()) refuse(fmt::format("input {} must hold integers, but is {}", input, list.type().str()));
  if (!list.isConstant() && !followedCount(list.shape)) demand(input);
  return list.sizes();
}

bool Step::hasAttribute(std::string_view name) const {
  const auto found = attributes_.find(name);
  if (found != attributes_.end()) asked_.insert(found->first);
  return found != attributes_.end();
}

template <class T>
const T& Step::attribute(std::string_view name, std::string_view kind) const {
  if (!hasAttribute(name)) refuse(fmt::format("the attribute {} is missing", quote(name)));
  const T* value = std::get_if<T>(attributes_.at(name));
  if (value == nullptr) refuse(fmt::format("the attribute {} must be {}", quote(name), kind));
  return *value;
}

int64_t Step::integer(std::string_view name) const { return attribute<int64_t>(name, "an integer"); }
double Step::real(std::string_view name) const { return attribute<double>(name, "a float"); }
std::string Step::text(std::string_view name) const { return attribute<std::string>(name, "a string"); }
std::vector<int64_t> Step::integers(std::string_view name) const { return attribute<Integers>(name, "integers"); }
std::vector<double> Step::reals(std::string_view name) const { return attribute<std::vector<double>>(name, "floats"); }

std::vector<std::string> Step::texts(std::string_view name) const {
  return attribute<std::vector<std::string>>(name, "strings");
}

const proto::Tensor& Step::tensorAttribute(std::string_view name) const {
  return attribute<proto::Tensor>(name, "a tensor");
}

const proto::Graph& Step::graph(std::string_view name) const {
  return *attribute<std::shared_ptr<proto::Graph>>(name, "a graph");
}

DType Step::dtype(std::string_view name) const {
  const proto::ElementType type{integer(name)};
  if (!type.dtype()) refuse(fmt::format("Wick has no dtype {}", type.name()));
  return type.dtype().value();
}

void Step::ignore(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) hasAttribute(name);
}

std::optional<std::string_view> Step::unasked() const {
  for (const auto& entry : attributes_)
    if (!asked_.contains(entry.first)) return entry.first;
  return std::nullopt;
}

void Step::refuse(std::string_view cause, std::string_view hint) const { reject(cause, hint); }

}  // namespace wick::core::onnx
