#pragma once

#include <wick/staging/graph/attributes.hpp>
#include <wick/staging/graph/type.hpp>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace wick::core {

struct Tensor;

/// The name of a file or folder.
struct Path {
  std::string text;

  Path(std::string name) : text(std::move(name)) {}
  Path(std::string_view name) : text(name) {}
  Path(const char* name) : text(name) {}
};

/// Any other string, such as a prompt. It is the same type, under a name that says so.
using Text = Path;

template <class T>
class Rep;
template <class T>
class Arg;

/// Anything that stands for a run-time value: a `Rep`, a `Var` or a parameter. `Staged` names the type of that value.
template <class S>
concept StagedValue = requires { typename S::Staged; };

/// The types that a host scalar can have.
template <class T>
concept ScalarType =
    std::same_as<T, bool> || std::same_as<T, int64_t> || std::same_as<T, float> || std::same_as<T, double>;

/// The dtype of a host scalar or a path.
template <class T>
inline constexpr DType dtypeOf = std::same_as<T, bool>      ? boolean
                                 : std::same_as<T, int64_t> ? int64
                                 : std::same_as<T, float>   ? float32
                                 : std::same_as<T, double>  ? float64
                                                            : detail::text;

namespace detail {

/// Conversions are implicit unless they could drop a fraction or a shape.
template <class From, class To>
concept Widens =
    std::same_as<From, To> || (std::is_arithmetic_v<From> && (std::same_as<To, Tensor> || std::floating_point<To>)) ||
    (std::integral<From> && std::same_as<To, int64_t>);

/// The host scalar that a plain number becomes.
template <class L>
using ScalarFor = std::conditional_t<ScalarType<L>, L, std::conditional_t<std::integral<L>, int64_t, double>>;

template <class L>
Literal toLiteral(const L& value) {
  if constexpr (std::floating_point<L>) {
    return static_cast<double>(value);
  } else if constexpr (std::integral<L>) {
    return static_cast<int64_t>(value);
  } else {
    return Path(value).text;
  }
}

/// A value of the graph, and the region in which the C++ object that holds it was made.
class Handle {
 public:
  Handle() noexcept;
  explicit Handle(Value value) noexcept;
  Handle(const Handle& other) noexcept;
  /// Keeps the region, or a vector that grew inside a loop would make its elements the loop's own.
  Handle(Handle&& other) noexcept : Handle(other) { home_ = other.home_; }  // NOLINT(*-move-constructor-init)
  Handle& operator=(const Handle&) = delete;
  ~Handle() = default;

  bool empty() const { return !current(); }
  Value read(Line line) const;
  void assign(const Handle& other, Line line);
  void rebind(Value value) noexcept;

  /// Makes it a variable, if it belongs to the innermost open region. Returns the promotion's number, or else 0.
  uint32_t promote(const std::string& label);
  /// Makes it stand for that variable's last value. Returns false if it does not have that promotion.
  bool demote(uint32_t promotion);

 private:
  Value current(Line line = {}) const;

  Value value_;
  uint32_t trace_ = 0;
  uint32_t promotion_ = 0;
  RegionId home_;
};

Value scalarLiteral(const Literal& value, DType dtype, Line line);
Value tensorLiteral(const Literal& value, DType dtype, Line line);
Value scalarCast(Value value, DType dtype, Line line);
Value dimValue(const Dim& dim, Line line);
const Type& tensorType(Value value);
Value tensorSize(Value value, int64_t axis, Line line);
Value userTransfer(Value value, Placement placement, std::string_view op, Line line);
Value tensorRow(Value value, Value index, Line line);  // defined with the indexing ops

/// The right side of an assignment from a `Self`, with the line. GCC assigns a struct's members only through parameters
/// of their own type or a base, so this is a base of `Self`, and copying it into the parameter notes the line.
template <class Self>
class Assigned {
 public:
  Assigned(const Assigned& source, Here here = Here::current()) noexcept : source_(&source), here_(here) {}
  Assigned& operator=(const Assigned&) = delete;
  ~Assigned() = default;

 private:
  friend Self;
  template <class, class>
  friend struct Members;

  Assigned() = default;
  const Self& source() const { return static_cast<const Self&>(*source_); }
  Here line() const { return here_; }

  const Assigned* source_ = nullptr;
  Here here_;
};

/// What every kind of staged value offers. `Self` supplies `read`.
template <class Self, class T>
struct Members : Assigned<Self> {
  using Staged = T;

  /// C++ decides an `if` while staging, when the value does not exist yet. So this makes such code valid, but never
  /// compiles: the command answers the error by rewriting the statement.
  [[gnu::error(
      "plain C++ cannot test a staged value, which is known only at run time; "
      "use cond(), whileLoop(), range() or where()")]] explicit
  operator bool() const noexcept;

  DType dtype(Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return tensorType(value(here)).dtype;
  }
  /// The extents, to be passed on as a shape. `shape()[i].constant()` gives one as a plain number, if it is known.
  Shape shape(Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return tensorType(value(here)).shape;
  }
  int64_t rank(Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return static_cast<int64_t>(tensorType(value(here)).rank());
  }
  /// One extent, to compute with.
  template <class Integer = int64_t>
  Rep<Integer> size(int64_t axis, Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return Rep<Integer>::wrap(tensorSize(value(here), axis, here));
  }
  /// The slice at `index` of the first axis, without that axis. A negative index counts from the end.
  template <class Integer = int64_t>
  Rep<T> operator[](const std::type_identity_t<Arg<Integer>>& index) const
    requires std::same_as<T, Tensor>
  {
    return Rep<T>::wrap(tensorRow(value(index.here), index.read(index.here), index.here));
  }
  /// A copy on the device, or the tensor itself if it is there already.
  Rep<T> transferToGPU(Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return Rep<T>::wrap(userTransfer(value(here), Placement::device, "transferToGPU", here));
  }
  /// A copy on the host, or the tensor itself if it is there already.
  Rep<T> transferToCPU(Here here = Here::current()) const
    requires std::same_as<T, Tensor>
  {
    return Rep<T>::wrap(userTransfer(value(here), Placement::host, "transferToCPU", here));
  }

 private:
  Value value(Line line) const { return static_cast<const Self&>(*this).read(line); }
};

}  // namespace detail

/// A value of type T that will exist when the generated program runs. Computing with it records that program.
///
/// T is `Tensor`, `float`, `double`, `int64_t`, `bool` or `Path`.
template <class T>
class Rep : public detail::Members<Rep<T>, T> {
  static_assert(ScalarType<T> || std::same_as<T, Tensor> || std::same_as<T, Path>,
                "Rep<T> takes Tensor, float, double, int64_t, bool or Path");

 public:
  /// Holds nothing, until it is assigned.
  Rep() = default;
  Rep(const Rep&) = default;
  Rep(Rep&&) noexcept = default;
  ~Rep() = default;

  /// A constant. As a tensor it has rank 0, and a floating one is float32.
  template <class L>
    requires(std::is_arithmetic_v<L> && detail::Widens<L, T>) || (std::same_as<T, Path> && std::convertible_to<L, Path>)
  Rep(const L& value, Here here = Here::current()) : handle_(literal(value, here)) {}

  /// The current value of a `Var`, or a value of another type, converted as C++ would.
  template <StagedValue S>
    requires(!std::derived_from<S, Rep>) &&
            (detail::Widens<typename S::Staged, T> || (ScalarType<typename S::Staged> && ScalarType<T>))
  explicit(!detail::Widens<typename S::Staged, T>) Rep(const S& other, Here here = Here::current())
      : handle_(ScalarType<T> ? detail::scalarCast(other.read(here), dtypeOf<T>, here) : other.read(here)) {}

  /// The value of a size.
  template <std::same_as<Dim> D>
    requires std::same_as<T, int64_t>
  Rep(const D& size, Here here = Here::current()) : handle_(detail::dimValue(size, here)) {}

  /// Makes this name stand for another value. A staged loop or branch cannot do that to a `Rep` from outside it, since
  /// its body is staged once however often it runs: use a `Var`.
  Rep& operator=(const Arg<T>& other) & {
    handle_.assign(static_cast<const Rep&>(other).handle_, other.here);
    return *this;
  }
  Rep& operator=(detail::Assigned<Rep> other) & {
    handle_.assign(other.source().handle_, other.line());
    return *this;
  }
  /// Takes the place of the copy assignment, which could not learn its line, and refuses `x[i] = y`.
  [[gnu::error(
      "assigning to a temporary, as x[i] = y does, would change nothing; "
      "write x = selectScatter(x, y, 0, i), or use where()")]] Rep&
  operator=(const Rep&) &&;

  bool empty() const { return handle_.empty(); }

  /// For ops and transforms: the value in the graph, and the ways back from one.
  Value read(Line line = {}) const { return handle_.read(line); }
  void rebind(Value value) { handle_.rebind(value); }
  detail::Handle& handle() { return handle_; }
  static Rep wrap(Value value) {
    Rep rep;
    rep.rebind(value);
    return rep;
  }

 private:
  template <class L>
  static Value literal(const L& value, Line line) {
    if constexpr (std::same_as<T, Tensor>) {
      const DType dtype = std::floating_point<L> ? float32 : std::same_as<L, bool> ? boolean : int64;
      return detail::tensorLiteral(detail::toLiteral(value), dtype, line);
    } else {
      return detail::scalarLiteral(detail::toLiteral(value), dtypeOf<T>, line);
    }
  }

  detail::Handle handle_;
};

/// A `Rep<T>` parameter that also knows the line of its call, for functions that cannot take a defaulted `Here`.
template <class T>
class Arg : public Rep<T> {
 public:
  Arg(const Rep<T>& value, Here line = Here::current()) : Rep<T>(value), here(line) {}
  template <class X>
    requires(!std::derived_from<X, Rep<T>>) && std::convertible_to<const X&, Rep<T>>
  Arg(const X& value, Here line = Here::current()) : Rep<T>(value, line), here(line) {}

  Here here;
};

/// The tensor parameter of a named op. It takes no plain number, or `max(2, 3)` would be staged.
class TensorArg : public Rep<Tensor> {
 public:
  template <StagedValue S>
    requires detail::Widens<typename S::Staged, Tensor>
  TensorArg(const S& value, Here line = Here::current()) : Rep(wrap(value.read(line))), here(line) {}

  Here here;
};

}  // namespace wick::core
