#pragma once

#include <wick/staging/graph/graph.hpp>

#include <set>
#include <string>
#include <unordered_map>

namespace wick::core::view {

/// Whether a node is a constant of rank 0, which a picture writes where it is used.
bool isLiteral(const Graph& graph, const Node& node);

/// Whether all that a node holds was recorded by the same call of an op as the node itself, as an LSTM's loop is.
bool isOneCall(const Graph& graph, const Node& node);

/// The number of parts in "layer1.0.bn1", and the path of the first `count` of them.
size_t partsOf(std::string_view path);
std::string_view firstParts(std::string_view path, size_t count);

/// The module that each node works for.
///
/// A graph does not record that, but its parameters have names such as "layer1.0.bn1.weight". A call of an op that
/// reads one belongs to that module. A call without parameters, such as a `relu`, goes by its neighbours.
class Modules {
 public:
  struct Membership {
    std::string_view path = {};    ///< Empty for a node outside all modules.
    bool readsParameters = false;  ///< Whether they are the module's own, so that it is no mere container.
    bool initialises = false;      ///< Whether it gives parameters their first values, or an optimizer its state.
    bool updates = false;  ///< Whether it makes new parameters from those of several modules, as an optimizer does.
  };

  explicit Modules(const Graph& graph);

  Membership operator[](NodeId node) const;
  /// The module whose parameter, gradient or optimizer's state this is. Empty for any other value.
  std::string_view owner(Value value) const;
  /// Every module, containers too.
  const std::set<std::string, std::less<>>& paths() const { return paths_; }
  size_t deepest() const { return deepest_; }

 private:
  struct Call;

  void findPaths();
  void assign(RegionId region);
  void classify(Call& call) const;
  static void adoptNeighbours(const std::vector<Call*>& calls);

  const Graph& graph_;
  std::set<std::string, std::less<>> paths_;
  size_t deepest_ = 0;
  std::unordered_map<NodeId, Membership> members_;
};

}  // namespace wick::core::view
