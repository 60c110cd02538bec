#pragma once

#include <wick/staging/var.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/for_each.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>
#include <boost/preprocessor/punctuation/comma_if.hpp>
#include <boost/preprocessor/seq/for_each_i.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

// A tree is a staged value, or a tuple, pair, array, vector, optional or Hana struct of trees. Control flow and
// transforms take trees apart into their leaves and put them back together, and so need no other templates.
//
// A class whose children are not just its members, or have other names, is a tree if it calls `visit(name, child)` for
// each in `static void forEachChild(auto& self, const auto& visit)`.

/// Lists the staged members of a struct, inside its definition, and so makes it a tree. Other members are copied along.
#define WICK_STRUCT(Type, ...)                                                                                     \
  struct hana_accessors_impl { /* NOLINT(readability-identifier-naming) */                                         \
    static constexpr auto apply() {                                                                                \
      return ::boost::hana::make_tuple(                                                                            \
          __VA_OPT__(BOOST_PP_SEQ_FOR_EACH_I(WICK_DETAIL_ACCESSOR, Type, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)))); \
    }                                                                                                              \
  }

/// The same for a module: a struct whose members are parameters, buffers and other modules. It may have none.
#define WICK_MODULE(Type, ...) WICK_STRUCT(Type, __VA_ARGS__)

#define WICK_DETAIL_ACCESSOR(unused, Type, i, member)                     \
  BOOST_PP_COMMA_IF(i)                                                    \
  ::boost::hana::make_pair(BOOST_HANA_STRING(BOOST_PP_STRINGIZE(member)), \
                                             [](auto&& self) -> auto& { return self.member; })

namespace wick::core {
namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool isA = false;
template <template <class...> class Template, class... Ts>
inline constexpr bool isA<Template<Ts...>, Template> = true;

inline std::string childPath(const std::string& path, const std::string& name) {
  return path.empty() ? name : path + "." + name;
}

struct IgnoreChild {
  void operator()(const std::string&, const auto&) const {}
};

template <class T>
concept NamesChildren = requires(T& tree) { T::forEachChild(tree, IgnoreChild()); };

/// One member of a Hana struct. These are constants so that an unoptimised snippet compiles none of Hana's functions.
template <class Struct, size_t Index>
struct MemberOf {
  static constexpr auto accessor = boost::hana::at_c<Index>(boost::hana::accessors<Struct>());
  static constexpr const char* name = boost::hana::first(accessor).c_str();
  static constexpr auto in = boost::hana::second(accessor);
};

/// Gives parameters new values, and keeps those that were tied so.
class ParameterRebinder {
 public:
  void operator()(Parameter& parameter, Value value);

 private:
  std::map<std::shared_ptr<Variable>, std::pair<Parameter, Value>> successors_;
};

}  // namespace detail

/// Calls `visit(path, leaf)` for each leaf in order. Paths are as in a PyTorch state_dict: "layers.0.weight".
template <class Tree, class Visitor>
void forEachLeaf(Tree& tree, Visitor&& visit, const std::string& path = {}) {
  namespace hana = boost::hana;
  using Plain = std::remove_const_t<Tree>;
  [[maybe_unused]] int position = 0;
  [[maybe_unused]] const auto next = [&](auto& child) {
    forEachLeaf(child, visit, detail::childPath(path, std::to_string(position++)));
  };
  if constexpr (StagedValue<Plain>) {
    visit(path, tree);
  } else if constexpr (detail::NamesChildren<Plain>) {
    Plain::forEachChild(
        tree, [&](const std::string& name, auto& child) { forEachLeaf(child, visit, detail::childPath(path, name)); });
  } else if constexpr (hana::Struct<Plain>::value) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      (forEachLeaf(detail::MemberOf<Plain, I>::in(tree), visit,
                   detail::childPath(path, detail::MemberOf<Plain, I>::name)),
       ...);
    }(std::make_index_sequence<decltype(hana::length(hana::accessors<Plain>()))::value>());
  } else if constexpr (detail::isA<Plain, std::optional>) {
    if (tree) forEachLeaf(*tree, visit, path);
  } else if constexpr (detail::isA<Plain, hana::tuple>) {
    hana::for_each(tree, next);
  } else if constexpr (std::ranges::range<Plain>) {
    for (auto& child : tree) next(child);
  } else {
    static_assert(detail::isA<Plain, std::tuple> || detail::isA<Plain, std::pair>,
                  "expected staged values, or a tuple, vector or struct of them; list a struct's with WICK_STRUCT");
    std::apply([&](auto&... children) { (next(children), ...); }, tree);
  }
}

/// A tree that stands for the present value of `x`: plain numbers become constants, and a `Var` is read.
template <class X>
auto lift(const X& x, Here here = Here::current()) {
  if constexpr (StagedValue<X> && !std::derived_from<X, Parameter>) {
    return Rep<typename X::Staged>::wrap(x.read(here));
  } else if constexpr (std::is_arithmetic_v<X>) {
    return Rep<detail::ScalarFor<X>>(x, here);
  } else if constexpr (std::same_as<X, Dim>) {
    return Rep<int64_t>(x, here);
  } else if constexpr (std::convertible_to<X, Path>) {
    return Rep<Path>(x, here);
  } else if constexpr (detail::isA<X, std::pair>) {
    return std::pair{lift(x.first, here), lift(x.second, here)};
  } else if constexpr (detail::isA<X, std::tuple>) {
    return std::apply([&](const auto&... each) { return std::tuple<decltype(lift(each))...>{lift(each, here)...}; }, x);
  } else {
    return x;
  }
}

/// The type that `lift` gives.
template <class X>
using Lifted = decltype(lift(std::declval<const std::decay_t<X>&>()));

/// The values of a tree's leaves.
template <class Tree>
std::vector<Value> leavesOf(const Tree& tree, Line line = {}) {
  std::vector<Value> values;
  forEachLeaf(tree, [&](const std::string&, const auto& leaf) { values.push_back(leaf.read(line)); });
  return values;
}

/// Makes the leaves of a tree stand for `values`, whatever they held before.
template <class Tree>
void rebindLeaves(Tree& tree, std::span<const Value> values) {
  size_t next = 0;
  detail::ParameterRebinder rebindParameter;
  forEachLeaf(tree, [&]<class L>(const std::string&, L& leaf) {
    if constexpr (std::derived_from<L, Parameter>) {
      rebindParameter(leaf, values[next++]);
    } else {
      leaf.rebind(values[next++]);
    }
  });
}

/// A tree like `example` whose leaves are `values`. Its parameters are new, and share nothing with the example's, but
/// are tied and frozen as those are.
template <class Tree>
Tree withLeaves(Tree example, std::span<const Value> values) {
  rebindLeaves(example, values);
  return example;
}

}  // namespace wick::core
