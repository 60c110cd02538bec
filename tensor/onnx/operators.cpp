#include <wick/tensor/onnx/operators.hpp>
#include <wick/tensor/onnx/step.hpp>

namespace wick::core::onnx {
namespace {

template <class Entry>
std::map<std::string, Entry, std::less<>>& tableOf() {
  static std::map<std::string, Entry, std::less<>> table;
  return table;
}

template <class Entry>
void enterInTable(std::string_view name, Entry entry) {
  ensure(tableOf<Entry>().emplace(name, std::move(entry)).second,
         "one definition of the operator " + std::string(name));
}

}  // namespace

const std::map<std::string, Operator, std::less<>>& operators() { return tableOf<Operator>(); }

Converter::Converter(std::string_view name, std::function<Outputs(const Op&)> convert, std::string_view limits) {
  const auto onTensors = [convert = std::move(convert)](const Step& step) {
    Data results;
    for (const Rep<Tensor>& output : convert(step)) results.push_back(output.empty() ? Datum() : Datum(output));
    return results;
  };
  enterInTable(name, Operator{onTensors, std::string(limits)});
}

Structural::Structural(std::string_view name, std::function<Data(const Step&)> convert, std::string_view limits) {
  enterInTable(name, Operator{std::move(convert), std::string(limits)});
}

Follower::Follower(std::string_view name, Follow follow) { enterInTable(name, std::move(follow)); }

const Follower::Follow* Follower::find(std::string_view name) {
  const auto found = tableOf<Follow>().find(name);
  return found == tableOf<Follow>().end() ? nullptr : &found->second;
}

}  // namespace wick::core::onnx
