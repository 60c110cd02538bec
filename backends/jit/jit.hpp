#pragma once

#include <wick/backends/jit/trees.hpp>

namespace wick::core {
namespace detail {

template <class F, class... Plain>
using StagedResult = Lifted<std::invoke_result_t<F&, StagedArgument<Plain>...>>;

/// Only its address counts.
template <class... Staged>
inline constexpr char typesTag = 0;

}  // namespace detail

/// What `jit` returns. Any number of threads may call one, and its copies share their code.
template <class F>
class Jitted {
 public:
  Jitted(F function, const JitOptions& options, Here here = Here::current())
      : function_(std::make_shared<F>(std::move(function))),
        specializations_(detail::makeSpecializations(options, here)),
        here_(here) {}

  /// Computes the function of plain arrays and numbers. Given staged values, it is just the function.
  template <class... X>
  auto operator()(const X&... arguments) const {
    if constexpr ((StagedValue<X> || ...)) {
      return (*function_)(arguments...);
    } else {
      typename detail::PlainResult<detail::StagedResult<F, X...>>::Type results{};
      into(results, arguments...);
      return results;
    }
  }

  /// The same, into memory that exists. A result's place may be an argument too.
  template <class Places, class... X>
  void into(Places&& places, const X&... arguments) const {
    detail::JitCall call(&detail::typesTag<detail::StagedArgument<X>...>, sizeof...(X));
    (detail::addArgument(call, arguments), ...);
    const auto body = [&]([[maybe_unused]] const Value* next) {
      detail::JitResults results;
      std::tuple<detail::StagedArgument<X>...> staged{detail::stagedArgument(arguments, next)...};
      detail::addResult(results, lift(std::apply(*function_, std::move(staged)), here_), here_);
      return results;
    };
    call.specialize(*specializations_, std::cref(body));
    detail::addPlaces<detail::StagedResult<F, X...>>(call, places);
    call.run();
  }

  JitCounts counts() const { return detail::countsOf(*specializations_); }

 private:
  std::shared_ptr<F> function_;
  std::shared_ptr<detail::Specializations> specializations_;
  Here here_;
};

/// Makes a staged function callable from an ordinary program. It is staged and compiled for each set of dtypes and
/// shapes that it meets, and the code is kept, in memory and on disk.
template <class F>
Jitted<F> jit(F function, const JitOptions& options = {}, Here here = Here::current()) {
  return {std::move(function), options, here};
}

}  // namespace wick::core
