#pragma once

#include <wick/backends/jit/call.hpp>
#include <wick/staging/tree.hpp>

// How the plain arguments and results of a jitted function correspond to staged ones.

namespace wick::core::detail {

template <class X>
concept PairOrTuple = isA<X, std::pair> || isA<X, std::tuple>;

template <class X>
void addArgument(JitCall& call, const X& x) {
  if constexpr (ScalarType<X>) {
    call.addArray({&x, {}});
  } else if constexpr (std::integral<X>) {
    call.addInteger(static_cast<int64_t>(x));
  } else if constexpr (std::convertible_to<const X&, HostView>) {
    call.addArray(x);
  } else if constexpr (PairOrTuple<X>) {
    std::apply([&](const auto&... each) { (addArgument(call, each), ...); }, x);
  } else {
    static_assert(std::ranges::sized_range<X> && !std::is_arithmetic_v<std::ranges::range_value_t<X>>,
                  "a jitted function takes numbers, HostArrays, HostViews, vectors or spans of float, double, int32_t, "
                  "int64_t or uint8_t, and tuples and vectors of arrays");
    call.addLength(std::ranges::size(x));
    for (const auto& each : x) addArgument(call, each);
  }
}

/// What the function sees of `x`. Its leaves are the values from `next` on.
template <class X>
auto stagedArgument(const X& x, const Value*& next) {
  if constexpr (std::is_arithmetic_v<X>) {
    return Rep<ScalarFor<X>>::wrap(*next++);
  } else if constexpr (std::convertible_to<const X&, HostView>) {
    return Rep<Tensor>::wrap(*next++);
  } else if constexpr (isA<X, std::pair>) {
    return std::pair{stagedArgument(x.first, next), stagedArgument(x.second, next)};
  } else if constexpr (isA<X, std::tuple>) {
    const auto all = [&](const auto&... each) {
      return std::tuple<decltype(stagedArgument(each, next))...>{stagedArgument(each, next)...};
    };
    return std::apply(all, x);
  } else {
    std::vector<decltype(stagedArgument(*std::ranges::begin(x), next))> all;
    all.reserve(std::ranges::size(x));
    for (const auto& each : x) all.push_back(stagedArgument(each, next));
    return all;
  }
}

template <class X>
using StagedArgument = decltype(stagedArgument(std::declval<const X&>(), std::declval<const Value*&>()));

/// What the caller gets for a staged result. A tree that is no pair or tuple becomes a group: the vector of its leaves.
template <class R>
struct PlainResult {
  using Type = std::vector<HostArray>;
};
template <class T>
struct PlainResult<Rep<T>> {
  using Type = std::conditional_t<std::same_as<T, Tensor>, HostArray, T>;
};
template <std::derived_from<Parameter> P>
struct PlainResult<P> {
  using Type = HostArray;
};
template <class A, class B>
struct PlainResult<std::pair<A, B>> {
  using Type = std::pair<typename PlainResult<A>::Type, typename PlainResult<B>::Type>;
};
template <class... Rs>
struct PlainResult<std::tuple<Rs...>> {
  using Type = std::tuple<typename PlainResult<Rs>::Type...>;
};

template <class R>
void addResult(JitResults& results, const R& result, Line line) {
  if constexpr (PairOrTuple<R>) {
    std::apply([&](const auto&... each) { (addResult(results, each, line), ...); }, result);
  } else {
    const std::vector<Value> leaves = leavesOf(result, line);
    results.leaves.insert(results.leaves.end(), leaves.begin(), leaves.end());
    if constexpr (!StagedValue<R>) results.groups.push_back(leaves.size());
  }
}

/// Offers `place` for a staged result of type R.
template <class R, class Place>
void addPlaces(JitCall& call, Place& place) {
  if constexpr (PairOrTuple<R>) {
    static_assert(std::tuple_size_v<Place> == std::tuple_size_v<R>, "give a place for each result, with std::tie");
    [&]<size_t... I>(std::index_sequence<I...>) {
      (addPlaces<std::tuple_element_t<I, R>>(call, std::get<I>(place)), ...);
    }(std::make_index_sequence<std::tuple_size_v<R>>());
  } else if constexpr (!StagedValue<R>) {
    static_assert(std::same_as<Place, std::vector<HostArray>>, "the place for a tree is a std::vector<HostArray>");
    call.addPlace(place);
  } else if constexpr (HostElement<Place>) {
    call.addPlace(&place, 1, hostDType<Place>);
  } else if constexpr (HostElements<Place>) {
    call.addPlace(std::ranges::data(place), std::ranges::size(place), hostDType<std::ranges::range_value_t<Place>>);
  } else {
    static_assert(std::same_as<Place, HostArray>,
                  "the place for a result is a HostArray, a vector, a span or a number");
    call.addPlace(place);
  }
}

}  // namespace wick::core::detail
