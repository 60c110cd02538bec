#include <wick/staging/primitive/core.hpp>
#include <wick/staging/primitive/dependence.hpp>
#include <wick/staging/record/trace.hpp>
#include <wick/tensor/comprehension/assignment.hpp>
#include <wick/tensor/comprehension/ranges.hpp>
#include <wick/tensor/comprehension/sparse_walk.hpp>
#include <wick/tensor/elementwise/arithmetic.hpp>
#include <wick/tensor/elementwise/compare.hpp>
#include <wick/tensor/ops/reduce.hpp>
#include <wick/tensor/sparse/pattern.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace wick::core::tc {
namespace {

Dependence::Subscripts subscriptsOfPlaces(const Places& places) {
  Dependence::Subscripts all;
  for (const Place& place : places) all.push_back(place.data ? std::nullopt : std::optional(place.index));
  return all;
}

class AssignmentStager {
 public:
  AssignmentStager(const Scope& scope, std::span<const Assignment> statements)
      : scope_(scope),
        written_(statements[0]),
        target_(written_.targets[0]),
        iteration_(inferRanges(scope, statements)),
        builder_(scope, iteration_),
        statement_(builder_.statement) {}

  Scope::Variable stage() {
    for (const Expression& access : written_.exists)
      if (!scope_.tensors.contains(access.text)) scope_.source.fail(access.at, "there is no tensor " + access.text);
    shape_ = targetShape();
    if (written_.reduction == Reduction::none) refuseReductionVariables();
    const auto earlier = scope_.tensors.find(target_.text);
    const Scope::Variable* old = earlier != scope_.tensors.end() ? &earlier->second : nullptr;
    const bool overwritesAll = written_.initializes || (written_.reduction == Reduction::none && coversTarget());
    const std::optional<SparseWalk> walk = walkSparseOperands(scope_, written_, iteration_, builder_);
    const TermBuilder::Typed value = builder_.term(written_.value);
    const DType dtype = targetType(value, old);
    statement_.value = statement_.cast(value.id, dtype);
    if (walk) return overEntries(*walk, overwritesAll ? nullptr : old);

    statement_.target = builder_.places(target_, shape_);
    if (old != nullptr && !overwritesAll) start_.rebind(castTo(old->dense(), dtype));
    if (written_.reduction == Reduction::none)
      statement_.axes = statement_.axesIn(statement_.target, {statement_.value});
    refuseRacyReads();
    const bool weak = value.isWeak && (old == nullptr || old->isWeak) && !scope_.declared.contains(target_.text);
    return {result().read(), nullptr, false, weak};
  }

 private:
  bool coversTarget() const {
    Places places;
    for (const Expression& subscript : target_.operands)
      places.push_back({iteration_.index(scope_, subscript).value_or(0)});
    return coversExactly(places, shape_, iteration_.axes);
  }

  /// The result is sparse too if it has the sparse operand's subscripts. `old` is what it adds to.
  Scope::Variable overEntries(const SparseWalk& walk, const Scope::Variable* old) {
    const bool isSparse = haveSameSubscripts(target_, *walk.access) && !scope_.declared.contains(target_.text) &&
                          (old == nullptr || old->pattern);
    if (old != nullptr &&
        (written_.reduction == Reduction::none || (old->pattern && (!isSparse || old->pattern != walk.pattern))))
      scope_.source.fail(target_.at, fmt::format("{} cannot be updated in this way from a sparse tensor", target_.text),
                         "write the result to a new tensor, and add the two");
    if (walk.access->text == target_.text && !haveSameSubscripts(*walk.access, target_)) refuseRace(*walk.access);
    statement_.target = isSparse ? Places{{walk.position}} : builder_.places(target_, shape_);
    for (const auto& [access, places] : builder_.accesses)
      if (access->text == target_.text &&
          (!haveSameSubscripts(*access, target_) || written_.reduction != Reduction::none))
        refuseRace(*access);
    if (written_.reduction == Reduction::none)
      statement_.axes = statement_.axesIn(statement_.target, {statement_.value});
    if (isSparse) shape_ = {walk.pattern->count()};
    if (old != nullptr) start_.rebind(castTo(old->value, statement_[statement_.value].dtype));
    return {staged(Combine::add, statement_.value, start_).read(), isSparse ? walk.pattern : nullptr};
  }

  Shape targetShape() const {
    if (const std::optional<Shape> known = scope_.shapeAt(target_)) return *known;
    Shape shape;
    for (const Expression& subscript : target_.operands) {
      const std::optional<Dim> index = iteration_.index(scope_, subscript);
      const std::optional<Reach> reach = index ? reachOf(*index, iteration_.axes) : std::nullopt;
      if (!reach)
        scope_.source.fail(
            subscript.at, fmt::format("the size of {} cannot be inferred from this subscript", target_.text),
            fmt::format("give the result a type, as in -> (float(N) {}), or first fill it", target_.text));
      shape.push_back(Dim::max(reach->high + 1, 0));
    }
    return shape;
  }

  DType targetType(TermBuilder::Typed value, const Scope::Variable* old) const {
    if (scope_.declared.contains(target_.text)) return scope_.declared.at(target_.text).dtype;
    DType own = builder_.settledType(value);
    if (own == boolean && written_.reduction == Reduction::add) own = int32;
    if (old == nullptr) return own;
    const DType before = typeOf(old->value).dtype;
    if (before.kind() != own.kind()) return promote(before, own);
    return old->isWeak ? own : value.isWeak ? before : promote(before, own);
  }

  /// With `=`, a variable that the left lacks may only help to give the others their ranges.
  void refuseReductionVariables() const {
    for (const auto& [name, index] : iteration_.variables) {
      if (mentionsName(target_, name) || !mentionsName(written_.value, name)) continue;
      scope_.source.fail(written_.signAt,
                         fmt::format("{} is not on the left, so = would store many values in one element", name),
                         "reduce over it with +=!, *=!, min=! or max=!");
    }
  }

  void refuseRacyReads() const {
    for (const auto& [access, places] : builder_.accesses) {
      const bool isOwn = places == statement_.target && coversExactly(places, shape_, statement_.axes) &&
                         places.size() == statement_.axes.size();
      if (access->text != target_.text || isOwn) continue;
      if (Dependence(statement_.axes, subscriptsOfPlaces(statement_.target), subscriptsOfPlaces(places)).exists())
        refuseRace(*access);
    }
  }

  [[noreturn]] void refuseRace(const Expression& read) const {
    scope_.source.fail(
        read.at,
        fmt::format("a racy update: this may read an element of {} that another point of the statement writes",
                    target_.text),
        "write the result to a new tensor");
  }

  Rep<Tensor> staged(Combine combine, TermId value, const Rep<Tensor>& start) {
    statement_.combine = combine;
    statement_.value = value;
    return stageStatement(statement_, shape_, start, scope_.placement);
  }

  Rep<Tensor> result() {
    switch (written_.reduction) {
      case Reduction::add:
        return staged(Combine::add, statement_.value, start_);
      case Reduction::max:
        return staged(Combine::max, statement_.value, start_);
      case Reduction::min:
        return staged(Combine::min, statement_.value, start_);
      case Reduction::multiply:
        return multiplied();
      case Reduction::none:
        break;
    }
    return storesOnce() ? staged(Combine::assign, statement_.value, start_) : lastWins();
  }

  /// Whether no two points store to one element. It is an error if two certainly do.
  bool storesOnce() const {
    const Places& target = statement_.target;
    if (coversExactly(target, shape_, statement_.axes) && target.size() == statement_.axes.size()) return true;
    const Dependence stores(statement_.axes, subscriptsOfPlaces(target), subscriptsOfPlaces(target));
    if (!stores.exists()) return statement_.axesIn(target).size() == statement_.axes.size();
    if (stores.isExact())
      scope_.source.fail(
          target_.at,
          fmt::format("a racy update: several points of the statement write one element of {}", target_.text),
          "add them up with +=!");
    return false;
  }

  /// A scatter with `=`. Of the points that store to one element, the last in the order of the variables counts.
  Rep<Tensor> lastWins() {
    const TermId value = statement_.value;
    Dim rank = 0;
    for (const Axis& axis : statement_.axes) rank = rank * axis.extent + axis.index();
    const TermId position = statement_.index(rank);
    const Rep<Tensor> last = staged(Combine::max, position, {});
    const TermId counted =
        statement_.compute({statement_.load(last, statement_.target), position, value}, [](const Scalars& x) {
          return where(x[0] == x[1], x[2], Rep<Tensor>::wrap(constantOf(int64_t{0}, {x[2].dtype()})));
        });
    const Rep<Tensor> values = staged(Combine::add, counted, {});
    return start_.empty() ? values : where(last >= 0, values, start_);
  }

  /// The factors are stored, and `prod` multiplies them. Its derivatives of every order are right at zeros too.
  Rep<Tensor> multiplied() {
    const DType dtype = statement_[statement_.value].dtype;
    const std::vector<Axis> kept = statement_.axesIn(statement_.target);
    Integers reduced;
    for (size_t i = 0; i < statement_.axes.size(); ++i)
      if (std::ranges::count(kept, statement_.axes[i].id, &Axis::id) == 0) reduced.push_back(static_cast<int64_t>(i));
    const auto factors = stageFactors();
    const Rep<Tensor> products =
        reduced.empty() ? factors : Rep<Tensor>::wrap(castTo(prod(factors, reduced).read(), dtype));
    statement_.axes = kept;
    if (!storesOnce()) scope_.source.fail(target_.at, "*= cannot scatter", "its subscripts on the left must be affine");
    const Rep<Tensor> ones = Rep<Tensor>::wrap(constantOf(int64_t{1}, {dtype, shape_, scope_.placement}));
    const Rep<Tensor> placed = staged(Combine::assign, statement_.load(products, placesOf(kept)), ones);
    return start_.empty() ? placed : start_ * placed;
  }

  Rep<Tensor> stageFactors() const {
    Statement each = statement_;
    each.target = placesOf(each.axes);
    return stageStatement(each, extentsOf(each.axes), {}, scope_.placement);
  }

  const Scope& scope_;
  const Assignment& written_;
  const Expression& target_;
  Iteration iteration_;
  TermBuilder builder_;
  Statement& statement_;
  Shape shape_;
  Rep<Tensor> start_;
};

}  // namespace

void stageAssignment(Scope& scope, std::span<const Assignment> statements) {
  const Scope::Variable result = AssignmentStager(scope, statements).stage();
  scope.tensors[statements[0].targets[0].text] = result;
}

}  // namespace wick::core::tc
