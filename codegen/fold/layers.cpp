#include <wick/codegen/emit/spelling.hpp>
#include <wick/codegen/fold/groups.hpp>
#include <wick/codegen/fold/layers.hpp>
#include <wick/codegen/plan/arena.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace wick::core {
namespace {

// Fewer layers of a kind, or fewer of them with some array, are not worth a struct or a member.
constexpr size_t leastAlike = 3;

std::string parentPath(const std::string& path) {
  const size_t dot = path.rfind('.');
  return dot == std::string::npos ? "" : path.substr(0, dot);
}

std::string lastOfPath(const std::string& path) { return path.substr(path.rfind('.') + 1); }

/// "layer1.0" gives "layer".
std::string nounOf(const std::string& path) {
  return Names().fresh(lastOfPath(path.substr(0, path.find_last_not_of("0123456789._") + 1)));
}

std::string camelCased(const std::string& snake) {
  std::string name;
  for (size_t i = 0; i < snake.size(); ++i) {
    const bool capital = (i == 0 || snake[i - 1] == '_') && snake[i] >= 'a';
    if (snake[i] != '_') name += capital ? static_cast<char>(snake[i] - 'a' + 'A') : snake[i];
  }
  return name;
}

}  // namespace

Layers::Layers(MainScope& scope, std::vector<Stretch>& stretches)
    : scope_(scope), named_(scope.plan.arrays.size()), access_(scope.plan.arrays.size()) {
  if (scope.backend.arrayAt(float32, Placement::host, "0").empty()) return;
  readNames();
  findTypes();
  for (Stretch& stretch : stretches) assignSteps(stretch.steps);
  findMembers(stretches);
  for (LayerType* type : types_) nameMembers(*type);
  for (Layer* layer : layers_) {
    if (layer->type == nullptr) continue;
    const bool outermost = layer->parent == nullptr || layer->parent->type == nullptr;
    if (outermost) layer->field = scope.file.names.fresh(layer->path);
    layer->access = outermost ? layer->field : layer->parent->access + "." + layer->field;
  }
  for (const LayerType* type : types_)
    for (const LayerType::Member& member : type->members)
      for (const auto& [layer, array] : member.arrays) access_[array] = layer->access + "." + member.name;
  // A step that only follows a layer, and makes what the like layers lack, is no part of it.
  for (Stretch& stretch : stretches) {
    for (Step& step : stretch.steps) {
      const auto isNamed = [&](size_t array) { return named_[array] != nullptr; };
      const auto isLoose = [&](size_t array) {
        return access_[array].empty() && scope.plan.arrays[array].isInStepsArena();
      };
      if (step.phase == "forward" && std::ranges::none_of(step.reads, isNamed) &&
          std::ranges::all_of(step.writes, isLoose))
        step.layer = nullptr;
    }
  }
}

Layer& Layers::layerAt(const std::string& path) {
  Layer* parent = nullptr;
  for (size_t end = path.find('.');; end = path.find('.', end + 1)) {
    const auto [entry, isNew] = byPath_.try_emplace(path.substr(0, end), Layer{path.substr(0, end), parent});
    if (isNew) layers_.push_back(&entry->second);
    if (isNew && parent != nullptr) parent->children.push_back(&entry->second);
    parent = &entry->second;
    if (end == std::string::npos) return *parent;
  }
}

// "a.weight.grad" belongs to "a", since "a.weight" is an array.
void Layers::readNames() {
  const MemoryPlan& plan = scope_.plan;
  std::unordered_set<std::string> names;
  for (const Value tenant : plan.tenants) names.insert(scope_.graph[tenant].name);
  for (size_t i = 0; i < plan.arrays.size(); ++i) {
    const std::string& name = scope_.graph[plan.tenants[i]].name;
    std::string parameter = name;
    for (std::string path = name; !path.empty(); path = parentPath(path))
      if (names.contains(path)) parameter = path;
    if (parentPath(parameter).empty() || !plan.arrays[i].isInStepsArena() || plan.arrays[i].bytes == 0) continue;
    named_[i] = &layerAt(parentPath(parameter));
    if (name == parameter)
      named_[i]->signature.insert(fmt::format("{}:{}:{},", lastOfPath(name), plan.arrays[i].dtype.name(),
                                              scope_.graph.type(plan.tenants[i]).rank()));
  }
}

void Layers::findTypes() {
  for (Layer* layer : std::views::reverse(layers_)) {
    std::string signature = fmt::format("{};", fmt::join(layer->signature, ""));
    int height = 0;
    for (const Layer* child : layer->children) {
      signature += fmt::format("{}:{},", lastOfPath(child->path), fmt::ptr(child->type));
      height = std::max(height, child->type->height + 1);
    }
    layer->type = &bySignature_[signature];
    layer->type->height = height;
  }
  for (Layer* layer : layers_) layer->type->layers.push_back(layer);
  for (Layer* layer : layers_) {
    LayerType& type = *layer->type;
    if (type.layers.size() < leastAlike) {
      layer->type = nullptr;
    } else if (layer == type.layers[0]) {
      const auto namesakes = groupedBy(type.layers, [](const Layer* each) { return nounOf(each->path); });
      type.noun = nounOf(std::ranges::max(namesakes, {}, std::ranges::size)[0]->path);
      types_.push_back(&type);
    }
  }
  std::ranges::stable_sort(types_, {}, &LayerType::height);
  Names names;
  for (LayerType* type : types_) {
    // With a capital and one of these endings, the name is neither a variable's nor a system header's.
    type->name = camelCased(names.fresh(type->noun + (type->height == 0 ? "_layer" : "_block")));
  }
}

// A step works for the layer whose arrays it touches. The steps of that op before it do too, and so does whatever
// follows, such as an activation, until another layer's turn.
void Layers::assignSteps(std::vector<Step>& steps) const {
  const Layer* previous = nullptr;
  for (Step& step : steps) {
    const auto consider = [&](size_t array) {
      if (named_[array] != nullptr && (step.layer == nullptr || named_[array] == previous)) step.layer = named_[array];
    };
    std::ranges::for_each(step.writes, consider);
    if (step.layer == nullptr) std::ranges::for_each(step.reads, consider);
    if (step.layer != nullptr) previous = step.layer;
  }
  const Step* next = nullptr;
  for (Step& step : std::views::reverse(steps)) {
    if (isScalarStep(step)) continue;
    if (step.layer == nullptr && next != nullptr && sameOp(step.origin, next->origin)) step.layer = next->layer;
    next = &step;
  }
  previous = nullptr;
  for (Step& step : steps) {
    if (isScalarStep(step)) continue;
    previous = step.layer = step.kind == Step::Kind::fixed ? nullptr : step.layer != nullptr ? step.layer : previous;
  }
  const Layer* following = nullptr;
  for (Step& step : std::views::reverse(steps)) {
    if (!isScalarStep(step)) following = step.layer;
    step.layer = following != nullptr && following->type != nullptr ? following : nullptr;
  }
}

// Layers have a member in common where they have an array of the same name, or one that the same op makes at the same
// turn of the same region.
void Layers::findMembers(const std::vector<Stretch>& stretches) {
  const MemoryPlan& plan = scope_.plan;
  std::map<std::pair<const Layer*, std::string>, int> turns;
  std::map<std::tuple<const LayerType*, std::string, int>, size_t> numbers;
  std::map<std::tuple<std::string_view, Placement, int64_t>, size_t> guests;
  std::vector<bool> placed(plan.arrays.size());
  const auto add = [&](const Layer* layer, size_t index, const std::string& hint, RegionId region) {
    const Array& array = plan.arrays[index];
    if (layer == nullptr || layer->type == nullptr || placed[index] || !array.isInStepsArena() || array.bytes == 0)
      return;
    placed[index] = true;
    // What a layer has on the other side of a transfer is in passing, and usually at the same place for all layers.
    if (!layer->type->members.empty() && plan.arrays[layer->type->members[0].example].placement != array.placement) {
      const size_t first =
          guests.try_emplace({array.dtype.name(), array.placement, *array.offset}, index).first->second;
      if (first != index) access_[index] = plan.arrays[first].name;
      return;
    }
    const std::string key =
        fmt::format("{} {} {} {}", hint, region.index, array.dtype.name(), array.placement == Placement::host);
    std::vector<LayerType::Member>& members = layer->type->members;
    const size_t number = numbers.try_emplace({layer->type, key, turns[{layer, key}]++}, members.size()).first->second;
    if (number == members.size()) members.push_back({hint, index});
    members[number].arrays[layer] = index;
  };
  for (size_t i = 0; i < plan.arrays.size(); ++i)
    if (named_[i] != nullptr) add(named_[i], i, scope_.hint(plan.tenants[i]).substr(named_[i]->path.size() + 1), {});
  for (const Stretch& stretch : stretches)
    for (const Step& step : stretch.steps)
      for (const size_t array : step.writes)
        if (named_[array] == nullptr) add(step.layer, array, scope_.hint(plan.tenants[array]), stretch.region);
}

std::string Layers::shapeOf(size_t array) const {
  return fmt::format("{} {}", scope_.plan.arrays[array].dtype.cType(), scope_.describeArray(array));
}

void Layers::nameMembers(LayerType& type) {
  std::erase_if(type.members, [](const LayerType::Member& member) { return member.arrays.size() < leastAlike; });
  Names names;
  for (size_t i = 0; i < type.layers[0]->children.size(); ++i) {
    const Layer& child = *type.layers[0]->children[i];
    const std::string own = lastOfPath(child.path);
    const bool numbered = own.find_first_not_of("0123456789") == std::string::npos;
    const std::string field = names.fresh(numbered ? fmt::format("{}_{}", child.type->noun, own) : own);
    for (const Layer* layer : type.layers) layer->children[i]->field = field;
  }
  // The shapes in the struct are those of the first layer that has the most members, and alike ones share a line.
  const auto count = [&](const Layer* layer) {
    return std::ranges::count_if(type.members, [&](const LayerType::Member& m) { return m.arrays.contains(layer); });
  };
  type.example = *std::ranges::max_element(type.layers, {}, count);
  std::map<std::string, size_t> order;
  for (LayerType::Member& member : type.members) {
    member.name = names.fresh(member.name);
    if (member.arrays.contains(type.example)) member.example = member.arrays[type.example];
    order.try_emplace(shapeOf(member.example), order.size());
  }
  std::ranges::stable_sort(type.members, {}, [&](const LayerType::Member& m) { return order[shapeOf(m.example)]; });
}

std::string Layers::definitions() const {
  std::string text;
  for (const LayerType* type : types_) {
    Code code(0);
    code.comment(fmt::format("{} and {} more like it.{}", type->example->access, type->layers.size() - 1,
                             type->members.empty() ? "" : " The others' sizes may differ."));
    code.open("struct " + type->name);
    const std::vector<Layer*>& children = type->layers[0]->children;
    for (size_t i = 0; i < children.size();) {
      std::string line = fmt::format("{} {}", children[i]->type->name, children[i]->field);
      while (++i < children.size() && children[i]->type == children[i - 1]->type && line.size() < Code::width / 2)
        line.append(", ").append(children[i]->field);
      code.line(line + ";");
    }
    for (auto member = type->members.begin(); member != type->members.end();) {
      const size_t array = member->example;
      const std::string remark = scope_.describeArray(array);
      std::string line = fmt::format("{} *{}", scope_.plan.arrays[array].dtype.cType(), member->name);
      while (++member != type->members.end() && shapeOf(member->example) == shapeOf(array) &&
             line.size() + member->name.size() + remark.size() + 11 <= Code::width)
        line += ", *" + member->name;
      code.line(line + ";");
      code.remark(remark);
    }
    text += "\n" + code.str() + "};\n";
  }
  return text;
}

bool Layers::isUniform(const LayerType& type) const {
  const auto kind = [&](const LayerType::Member& member) {
    const Array& array = scope_.plan.arrays[member.example];
    return array.dtype;
  };
  return type.height == 0 && !type.members.empty() &&
         std::ranges::all_of(type.members, [&](const auto& m) { return kind(m) == kind(type.members[0]); });
}

// In a library the layers are members of the context, and so is this function.
void Layers::declareFinder(Code& code, const std::string& type, const std::string& name, std::string_view parameter,
                           const std::string& result) const {
  code.line(scope_.program.isLibrary
                ? fmt::format("{} {}({}) {{ return {}; }}", type, name, parameter, result)
                : fmt::format("const auto {} = [&]({}) {{ return {}; }};", name, parameter, result));
}

// A layer of one dtype is made from its offsets by one function. Other arrays each have a call.
void Layers::declareFinders(Code& code) {
  for (LayerType* type : types_) {
    for (const LayerType::Member& member : type->members) {
      const Array& array = scope_.plan.arrays[member.example];
      const std::string found =
          scope_.backend.arrayAt(array.dtype, array.placement, fmt::format("int64_t{{{}}} * place", cacheLine));
      if (isUniform(*type)) {
        type->finder = scope_.file.names.fresh(type->noun + "_at");
        declareFinder(code, type->name, type->finder, "auto... place", fmt::format("{}{{{}...}}", type->name, found));
        break;
      }
      std::string& finder = finders_[{array.dtype.cType(), array.placement}];
      if (!finder.empty()) continue;
      finder = scope_.file.names.fresh("at");
      declareFinder(code, fmt::format("{}*", array.dtype.cType()), finder, "int64_t place", found);
    }
  }
}

void Layers::writeFields(Code& code, const Layer& layer, const std::string& head, const std::string& tail) {
  const std::string& maker = layer.type->finder;
  std::vector<std::string> places;
  for (const LayerType::Member& member : layer.type->members) {
    const auto found = member.arrays.find(&layer);
    const Array& array = scope_.plan.arrays[found != member.arrays.end() ? found->second : member.example];
    std::string place = std::to_string(found != member.arrays.end() ? array.offset.value_or(0) / cacheLine : 0);
    if (maker.empty()) place = fmt::format("{}({})", finders_.at({array.dtype.cType(), array.placement}), place);
    places.push_back(layer.children.empty() ? place : fmt::format(".{} = {}", member.name, place));
  }
  if (layer.children.empty()) {
    const std::string list = fmt::format("{}", fmt::join(places, ", "));
    code.line(head + (maker.empty() ? "{" + list + "}" : maker + "(" + list + ")") + tail);
    return;
  }
  code.line(head + "{");
  const std::string indent(head.find_first_not_of(' ') + 2, ' ');
  for (const Layer* child : layer.children) {
    const bool last = child == layer.children.back() && places.empty();
    writeFields(code, *child, fmt::format("{}.{} = ", indent, child->field), last ? "}" + tail : ",");
  }
  if (!places.empty()) code.line(fmt::format("{}{}}}{}", indent, fmt::join(places, ", "), tail));
}

void Layers::declare(Code& code) {
  if (types_.empty()) return;
  code.gap();
  code.comment("The layers. Each number places a member of the struct, or is 0 if this layer does not need it.");
  declareFinders(code);
  for (const Layer* layer : layers_) {
    if (layer->type == nullptr || layer->access != layer->field) continue;
    writeFields(code, *layer, fmt::format("const {} {} = ", layer->type->name, layer->field), ";");
  }
}

}  // namespace wick::core
