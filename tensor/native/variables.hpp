#pragma once

#include <wick/staging/tree.hpp>

#include <exception>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

// What rewritten code does to the user's variables. A template may be used with staged types and with plain ones, so
// everything here takes both.

namespace wick::core::native {

/// Whether a type is a tree with a staged value in it.
template <class T>
constexpr bool holdsStaged() {
  if constexpr (StagedValue<T> || detail::NamesChildren<T> || boost::hana::Struct<T>::value) {
    return true;
  } else if constexpr (detail::isA<T, std::tuple> || detail::isA<T, std::pair>) {
    return []<size_t... I>(std::index_sequence<I...>) {
      return (holdsStaged<std::remove_cvref_t<std::tuple_element_t<I, T>>>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (std::is_array_v<T>) {
    return holdsStaged<std::remove_extent_t<T>>();
  } else if constexpr (requires { typename T::value_type; }) {
    if constexpr (!std::is_same_v<typename T::value_type, T>) return holdsStaged<typename T::value_type>();
  }
  return false;
}

/// `Rep<T>` if `Witness` is staged, and else `Plain`: the type of a loop's counter, or of a constant that `?:` chooses.
template <class Plain, class T, class Witness>
using StagedLike = std::conditional_t<holdsStaged<std::remove_cvref_t<Witness>>(), Rep<T>, Plain>;

template <class T>
struct PassedAs : std::type_identity<T> {};
template <class T>
struct PassedAs<Var<T>> : std::type_identity<Rep<T>> {};
template <class T>
struct PassedAs<Arg<T>> : std::type_identity<Rep<T>> {};

/// The type in which a value is passed on. A `Var` is read.
template <class T>
using Passed = typename PassedAs<std::remove_cvref_t<T>>::type;

void nameValue(Value value, const char* name);

/// Gives a value the name that it has in the snippet, for graph text and emitted code.
template <class T>
void name(const T& variable, const char* name) {
  if constexpr (detail::isA<T, Var>) {
    variable.variable()->setLabel(name);
  } else if constexpr (detail::isA<T, Rep>) {
    if (!variable.empty()) nameValue(variable.read(), name);
  }
}

/// Makes an assignment copy. One that moved would replace a vector's elements, where they must be assigned.
template <class T>
const T& copied(const T& value) {
  return value;
}

/// A word for each of some objects, and the line that lists them.
struct NameList {
  NameList(const char* text, Here here = Here::current()) : words(text), line(here) {}
  std::string_view words;
  Line line;
};

/// While this lives, each `Rep` in the given objects is a variable that staged control flow may assign.
class Variables {
 public:
  template <class... Objects>
  explicit Variables(NameList names, Objects&... objects) : names_(names) {
    (add([&objects](Handles& handles) { collect(objects, handles); }), ...);
  }
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables();

 private:
  using Handles = std::vector<detail::Handle*>;
  struct Object {
    std::string name;
    std::function<void(Handles&)> findHandles;  // again at the end, since a container may have moved them
    std::vector<uint32_t> promotions = {};
  };

  template <class T>
  static void collect(T& object, Handles& handles) {
    if constexpr (std::is_pointer_v<T>) {
      if (object != nullptr) collect(*object, handles);
    } else if constexpr (std::is_const_v<T> || !holdsStaged<std::remove_const_t<T>>()) {
      return;
    } else if constexpr (StagedValue<T>) {
      if constexpr (std::derived_from<T, Rep<typename T::Staged>>) handles.push_back(&object.handle());
    } else if constexpr (detail::NamesChildren<T> || boost::hana::Struct<T>::value) {
      forEachLeaf(object, [&](const std::string&, auto& leaf) { collect(leaf, handles); });
    } else if constexpr (detail::isA<T, std::tuple> || detail::isA<T, std::pair>) {
      std::apply([&](auto&... each) { (collect(each, handles), ...); }, object);
    } else if constexpr (detail::isA<T, std::optional>) {
      if (object) collect(*object, handles);
    } else if constexpr (std::ranges::range<T>) {
      for (auto& each : object) collect(each, handles);
    }
  }

  void add(std::function<void(Handles&)> findHandles);

  NameList names_;  // those that are still to be given
  std::vector<Object> objects_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace wick::core::native
