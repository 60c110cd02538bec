#pragma once

#include <wick/codegen/emit/scope.hpp>
#include <wick/codegen/fold/step.hpp>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace wick::core {

/// A struct for the layers that have the same parameters and sublayers.
struct LayerType {
  /// An array that these layers have, though some of them may lack it.
  struct Member {
    std::string name;
    size_t example;  ///< In the plan.
    std::map<const Layer*, size_t> arrays = {};
  };

  std::string noun = {};  ///< What the model calls such a layer: "bn".
  std::string name = {};
  std::string finder = {};  ///< The function that makes one from offsets, if there is one.
  int height = 0;           ///< 0 if it has no sublayers.
  std::vector<Layer*> layers = {};
  const Layer* example = nullptr;  ///< The one whose shapes the struct shows.
  std::vector<Member> members = {};
};

/// A module of the model, as the names of its arrays tell.
struct Layer {
  std::string path;  ///< "layer1.0.bn1"
  Layer* parent = nullptr;
  std::vector<Layer*> children = {};
  std::set<std::string> signature = {};  ///< Its own parameters and buffers.
  LayerType* type = nullptr;             ///< None if too few are like it. It then has no part in the code.
  std::string field = {};                ///< Its name in its parent, or in `main`.
  std::string access = {};               ///< "layer1_0.bn1"
};

/// Gathers arrays into a struct for each layer of a kind that the model has several of. Its members are the arrays
/// named after the layer, such as "layer1.0.bn1.weight.grad", and those that its steps compute.
///
/// Only names change: each array stays where the planner put it.
class Layers {
 public:
  /// Also gives each step its layer.
  Layers(MainScope& scope, std::vector<Stretch>& stretches);

  /// How the code now reaches an array: "layer1_0.bn1.weight". Empty if it keeps its own name and declaration.
  const std::string& access(size_t array) const { return access_[array]; }
  /// The greatest height of a layer, or -1 if there is none.
  int height() const { return types_.empty() ? -1 : types_.back()->height; }
  /// The definitions of the structs.
  std::string definitions() const;
  /// Declares the layers, with the place of each array.
  void declare(Code& code);

 private:
  Layer& layerAt(const std::string& path);
  void readNames();
  void findTypes();
  void assignSteps(std::vector<Step>& steps) const;
  void findMembers(const std::vector<Stretch>& stretches);
  void nameMembers(LayerType& type);
  std::string shapeOf(size_t array) const;
  bool isUniform(const LayerType& type) const;
  void declareFinder(Code& code, const std::string& type, const std::string& name, std::string_view parameter,
                     const std::string& result) const;
  void declareFinders(Code& code);
  void writeFields(Code& code, const Layer& layer, const std::string& head, const std::string& tail);

  MainScope& scope_;
  std::map<std::string, Layer> byPath_;
  std::vector<Layer*> layers_;  // in the order of the program, parents first
  std::map<std::string, LayerType> bySignature_;
  std::vector<LayerType*> types_;  // lowest first
  std::vector<Layer*> named_;      // for each array, the layer that it is named after
  std::vector<std::string> access_;
  std::map<std::pair<std::string_view, Placement>, std::string> finders_;  // the functions from offsets to arrays
};

}  // namespace wick::core
