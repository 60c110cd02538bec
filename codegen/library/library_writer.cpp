#include <wick/codegen/library/library_writer.hpp>
#include <wick/staging/graph/entry.hpp>
#include <wick/staging/graph/text.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace wick::core {
namespace {

/// The size that a bucket bounds, and its range.
struct SizeRange {
  std::string size;
  int64_t low, high;
};

std::vector<SizeRange> rangesOf(const Node& bucket) {
  std::vector<SizeRange> ranges;
  for (const Literal& size : bucket.attributes.get<std::vector<Literal>>("sizes"))
    ranges.push_back({std::get<std::string>(size), bucket.attributes.get<Integers>("low")[ranges.size()],
                      bucket.attributes.get<Integers>("high")[ranges.size()]});
  return ranges;
}

/// The lines of some code, without their indentation.
std::vector<std::string> bareLines(const Code& code) {
  std::vector<std::string> lines;
  for (size_t i = 0; i < code.size(); ++i) lines.push_back(code[i].substr(std::min<size_t>(2, code[i].size())));
  return lines;
}

class LibraryWriter {
 public:
  LibraryWriter(MainScope& scope, const LibraryForm& form, const std::function<void(RegionId)>& writeSteps)
      : scope_(scope),
        graph_(scope.graph),
        file_(scope.file),
        code_(scope.code),
        form_(form),
        writeSteps_(writeSteps) {}

  void run() {
    nameFunctions();
    endContext();
    declareModelArrays();
    writePrepare();
    declareScalarState();
    scope_.sharedScalars.emplace();
    writeStart();
    for (const EntryPoint& point : points_) writeEntryPoint(point);
    shareScalars();
    std::vector<std::string> methods;
    methods.reserve(points_.size());
    for (const EntryPoint& point : points_) methods.push_back(point.method);
    file_.library = {cDeclarations(graph_, form_), modelStruct(), cDefinitions(graph_, form_, methods)};
  }

 private:
  struct Function {
    const Node* entry;
    std::string name;
  };

  /// The general code comes first among its functions. With buckets, `method` is the one that chooses among them.
  struct EntryPoint {
    std::string method;
    std::vector<Function> functions;
  };

  void nameFunctions() {
    for (const NodeId id : entriesOf(graph_)) {
      const Node& entry = graph_[id];
      std::string hint = entry.attributes.get<std::string>("name");
      if (hint.empty()) {
        start_ = &entry;
      } else if (isGeneralEntry(entry)) {
        const std::string method = file_.names.fresh(hint);
        points_.push_back({method, {{&entry, method}}});
      } else {
        std::vector<Function>& functions = points_.back().functions;
        if (functions.size() == 1) functions[0].name = file_.names.fresh(hint + "_any_size");
        for (const auto& [size, low, high] : rangesOf(entry))
          hint += fmt::format("_{}_{}{}", size, low == high ? "" : "up_to_", high);
        functions.push_back({&entry, file_.names.fresh(hint)});
      }
    }
  }

  void endContext() {
    code_.gap();
    code_.line(start_ != nullptr ? "void start();" : "void start() {}");
    if (start_ != nullptr) code_.line("std::vector<rt::Kept> kept();");
    for (const EntryPoint& point : points_) {
      if (point.functions.size() > 1) code_.line(fmt::format("void {}(Call& call);", point.method));
      for (const Function& function : point.functions) code_.line(fmt::format("void {}(Call& call);", function.name));
    }
    code_.setDepth(0);
    code_.line("};");
  }

  void declareArrays(Home home) {
    for (const auto& [placement, bytes] : scope_.plan.libraryBytes[home])
      scope_.backend.mallocArena(file_, placement, bytes);
    for (size_t i = 0; i < scope_.plan.arrays.size(); ++i)
      if (scope_.plan.arrays[i].home == home) scope_.declareArray(i);
  }

  void declareModelArrays() {
    std::swap(code_, members_);  // a backend declares where the file's steps are being written
    declareArrays(Home::model);
    for (size_t i = 0; i < scope_.plan.arrays.size(); ++i) {
      Array& array = scope_.plan.arrays[i];
      const bool isWeight = array.home == Home::borrowed && graph_[scope_.plan.tenants[i]].region == Graph::root();
      if (isWeight) {
        code_.line(fmt::format("const {}* {} = nullptr;", array.dtype.cType(), array.name));
        code_.remark(scope_.describeArray(i));
      }
      if (isWeight || array.home == Home::model) array.name.insert(0, "model.");
    }
    std::swap(code_, members_);
  }

  void openFunction(std::string_view comment, const std::string& head) {
    code_.gap();
    if (!comment.empty()) code_.comment(comment);
    code_.open(head);
  }

  void waitForDevice() {
    if (scope_.backend.hasDeviceMemory()) scope_.backend.synchronize(file_);
  }

  void writePrepare() {
    openFunction("Runs once, when the model is opened.", "void prepare([[maybe_unused]] Model& model)");
    if (scope_.backend.hasDeviceMemory()) scope_.backend.begin(file_);
    declareArrays(Home::opening);
    const size_t objects = code_.placeholder();
    if (const LibraryParts parts(graph_); parts.needsFile && parts.trainsWeights)
      code_.line("model.weights.mayStartFresh = true;");
    writeSteps_(Graph::root());
    waitForDevice();
    code_.fill(objects, bareLines(file_.takeSetup()));
    endOfPrepare_ = code_.placeholder();
    code_.close();
  }

  const Node& firstValues() const { return *stepsOf(graph_, *start_, prim::writeState)[0]; }

  void declareScalarState() {
    if (start_ == nullptr) return;
    const std::vector<Value>& state = firstValues().outputs;
    for (size_t i = 0; i < state.size(); ++i) {
      if (!scope_.program.isScalar(state[i])) continue;
      const std::string& label = graph_[state[i]].name;
      const std::string name = file_.names.fresh("kept_" + (label.empty() ? "value" : label));
      file_.setup.line(fmt::format("{} {}{{}};", graph_.type(state[i]).dtype.cType(), name));
      scope_.scalarState[static_cast<int64_t>(i)] = name;
    }
  }

  void writeStart() {
    if (start_ == nullptr) return;
    openFunction("Gives a new context's state its first values.", "void Context::start()");
    writeSteps_(start_->regions[0]);
    code_.line("rt::restoreState(model.weights, kept());");
    code_.close();

    openFunction("The state that is saved and restored.", "std::vector<rt::Kept> Context::kept()");
    code_.line("std::vector<rt::Kept> all;");
    const Node& first = firstValues();
    for (size_t i = 0; i < first.outputs.size(); ++i) {
      const Value value = first.outputs[i];
      const Type& type = graph_.type(value);
      const auto& name = std::get<std::string>(first.attributes.get<std::vector<Literal>>("names")[i]);
      if (name.empty()) continue;
      code_.call("rt::keep",
                 {"all", quote(name), scope_(type.shape),
                  scope_.program.isScalar(value) ? "&" + scope_.scalarState[static_cast<int64_t>(i)] : scope_(value),
                  first.attributes.get<Integers>("weights")[i] != 0 ? "rt::Kept::weight" : "rt::Kept::other"});
    }
    code_.line("return all;");
    code_.close();
  }

  void writeDispatcher(const EntryPoint& point) {
    openFunction("Chooses the code that was made for the call's sizes.",
                 fmt::format("void Context::{}(Call& call)", point.method));
    std::map<std::string, std::string> variables;
    for (const SizeRange& range : rangesOf(*point.functions[1].entry)) variables[range.size];
    for (const Node* size : stepsOf(graph_, *point.functions[0].entry, prim::entrySize)) {
      const auto variable = variables.find(size->attributes.get<std::string>("name"));
      if (variable == variables.end()) continue;
      variable->second = file_.names.fresh(variable->first);
      code_.line(fmt::format("const int64_t {} = call.size({}, {});", variable->second,
                             size->attributes.get<int64_t>("position"), size->attributes.get<int64_t>("axis")));
    }
    for (const Function& bucket : std::span(point.functions).subspan(1)) {
      std::vector<std::string> tests;
      for (const auto& [size, low, high] : rangesOf(*bucket.entry))
        tests.push_back(low == high ? fmt::format("{} == {}", variables[size], low)
                                    : fmt::format("{0} >= {1} && {0} <= {2}", variables[size], low, high));
      code_.line(fmt::format("if ({}) return {}(call);", fmt::join(tests, " && "), bucket.name));
    }
    code_.line(point.functions[0].name + "(call);");
    code_.close();
  }

  void writeEntryPoint(const EntryPoint& point) {
    if (point.functions.size() > 1) writeDispatcher(point);
    for (const auto& [entry, name] : point.functions) {
      const bool talks =
          !stepsOf(graph_, *entry, prim::entryInput).empty() || !stepsOf(graph_, *entry, prim::entryShape).empty();
      openFunction({}, fmt::format("void Context::{}(Call&{})", name, talks ? " call" : ""));
      writeSteps_(entry->regions[0]);
      waitForDevice();
      code_.close();
    }
  }

  /// Only now is it known which of the root's scalars the entries read.
  void shareScalars() {
    const std::set<Value> shared = std::exchange(scope_.sharedScalars, std::nullopt).value();
    std::vector<std::string> assignments;
    for (const Value value : shared) {
      const std::string name = scope_(value);
      members_.line(fmt::format("{} {}{{}};", graph_.type(value).dtype.cType(), name));
      assignments.push_back(fmt::format("model.{0} = {0};", name));
    }
    code_.fill(endOfPrepare_, assignments);
  }

  std::string modelStruct() {
    const LibraryParts parts(graph_);
    file_.use(parts.keepsState  ? "runtime/library/state.hpp"
              : parts.takesFile ? "runtime/library/mapped_weights.hpp"
                                : "runtime/library/status.hpp");
    Code code(0);
    code.line(fmt::format("using Call = rt::Call<{0}_input, {0}_output, {0}_error>;", form_.prefix));
    if (form_.embeddedBytes > 0)
      code.line(fmt::format("extern const char embeddedWeights[{}];  // at the end", form_.embeddedBytes + 1));
    code.gap();
    code.comment("What all contexts share, and none changes.");
    code.open("struct Model");
    code.line(
        fmt::format("explicit Model(const char* path) : weights(path{}) {{}}",
                    form_.embeddedBytes > 0 ? fmt::format(", {{embeddedWeights, {}}}", form_.embeddedBytes) : ""));
    code.gap();
    code.line(parts.takesFile ? "rt::MappedWeights weights;" : "rt::NoWeights weights;");
    return code.str() + members_.str() + "};\n\n";
  }

  MainScope& scope_;
  const Graph& graph_;
  SourceFile& file_;
  Code& code_;
  const LibraryForm& form_;
  const std::function<void(RegionId)>& writeSteps_;
  std::vector<EntryPoint> points_;
  const Node* start_ = nullptr;
  Code members_;  // of the model
  size_t endOfPrepare_ = 0;
};

}  // namespace

void beginLibrary(MainScope& scope, const LibraryForm& form) {
  SourceFile& file = scope.file;
  file.library = SourceFile::Library();
  file.include("<memory>");
  file.use("runtime/library/call.hpp");
  reserveCNames(scope.graph, form, file.names);
  for (const char* name : {"all", "call", "kept", "model", "prepare", "start", "weights", "workspace"})
    file.names.reserve(name);
  Code& code = scope.code;
  code.setDepth(0);
  code.comment("What one thread works with.");
  code.open("struct Context");
  code.line("explicit Context(const Model& shared) : model(shared) {}");
  code.gap();
  code.line("const Model& model;");
  code.line("rt::Workspace workspace;");
  if (scope.backend.hasDeviceMemory()) scope.backend.begin(file);
}

void writeLibrary(MainScope& scope, const LibraryForm& form, const std::function<void(RegionId)>& writeSteps) {
  LibraryWriter(scope, form, writeSteps).run();
}

}  // namespace wick::core
