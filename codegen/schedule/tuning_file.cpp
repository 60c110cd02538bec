#include <wick/codegen/lower/expr_walk.hpp>
#include <wick/codegen/schedule/legality.hpp>
#include <wick/codegen/schedule/tuning_file.hpp>
#include <wick/codegen/toolchain/cache.hpp>
#include <wick/staging/text/scanner.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace wick::core {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view tuningFormat = "wick tuning";
constexpr int mostJsonLevels = 16;

/// Spells a kernel, with numbers by first appearance for its axes, values and shared expressions.
class SignatureWriter {
 public:
  std::string text;

  void write(const Kernel& kernel) {
    for (const Kernel::Parameter& parameter : kernel.parameters) numberOf(values_, parameter.value.index);
    for (const auto& [output, input] : kernel.inPlace) values_[output.index] = numberOf(values_, input.index);
    if (kernel.row) write(std::vector{*kernel.row}, {});
    for (const FlatNest& nest : kernel.nests) {
      write(nest.axes, nest.guards);
      for (const Store& store : nest.stores) {
        write(store.target);
        text += fmt::format("store{}", static_cast<int>(store.combine));
        write(store.value);
      }
    }
  }

 private:
  template <class Key>
  static size_t numberOf(std::map<Key, size_t>& numbers, Key key) {
    return numbers.try_emplace(key, numbers.size()).first->second;
  }

  /// The terms are sorted as text, since their own order follows the numbers that the process gave its axes.
  std::string spell(const Dim& index) {
    std::vector<std::string> terms{std::to_string(index.constantTerm())};
    for (const Dim::Term& term : index.terms()) {
      std::vector<std::string> factors{std::to_string(term.coefficient)};
      for (const Dim::Atom& atom : term.factors) {
        factors.push_back(atom.operands ? fmt::format("f{}({},{})", static_cast<int>(atom.kind),
                                                      spell(atom.operands->first), spell(atom.operands->second))
                          : atom.kind == Dim::Atom::Kind::axis
                              ? fmt::format("i{}", numberOf(axes_, atom.id))
                              : fmt::format("n{}<{}", numberOf(values_, atom.id), atom.bounds.high));
      }
      std::ranges::sort(factors);
      terms.push_back(fmt::format("{}", fmt::join(factors, "*")));
    }
    std::ranges::sort(terms);
    return fmt::format("{}", fmt::join(terms, "+"));
  }

  void write(const std::vector<Axis>& axes, const std::vector<Guard>& guards) {
    for (const Axis& axis : axes)
      text += fmt::format("for i{} ", numberOf(axes_, axis.id)), text += spell(axis.extent) + ";";
    for (const Guard& guard : guards) text += fmt::format("if {}<{};", spell(guard.index), spell(guard.extent));
  }

  void write(const Access& access) {
    text += fmt::format("x{}", numberOf(values_, access.value.index));
    for (const Subscript& subscript : access.subscripts) {
      text += fmt::format("[{}]", spell(subscript.index));
      if (subscript.data) write(subscript.data);
    }
  }

  void write(const Expr& expr) {
    const size_t known = exprs_.size();
    text += fmt::format("(e{} ", numberOf<const ExprNode*>(exprs_, expr.get()));
    if (exprs_.size() > known) {
      text += fmt::format("{} {} ", expr->dtype.name(), expr->function != nullptr ? expr->function->pattern : "");
      if (expr->kind == ExprNode::Kind::constant && expr->dtype.bytes() > 0)
        text += fmt::format("{}", std::get<double>(convert(expr->constant, float64)));
      if (expr->kind == ExprNode::Kind::index) text += spell(expr->index);
      if (expr->kind == ExprNode::Kind::load) write(expr->load);
      if (isReduction(*expr)) text += fmt::format("reduce{}", static_cast<int>(expr->combine));
      write(expr->axes, expr->guards);
      for (const Expr& argument : expr->args) write(argument);
    }
    text += ")";
  }

  std::map<uint32_t, size_t> axes_, values_;
  std::map<const ExprNode*, size_t> exprs_;
};

/// Calls `visit` with each field of a schedule, and its name in the file.
void forEachField(auto& schedule, auto& other, const auto& visit) {
  visit("order", schedule.order, other.order);
  visit("tile", schedule.tile, other.tile);
  visit("block", schedule.block, other.block);
  visit("vector", schedule.vector, other.vector);
  visit("threads", schedule.threads, other.threads);
  visit("unroll", schedule.unroll, other.unroll);
  visit("promote", schedule.promote, other.promote);
  visit("apart", schedule.apart, other.apart);
  visit("team", schedule.team, other.team);
}

TuningFile::Entry entryOfJson(const Json& json) {
  TuningFile::Entry entry{json.at("signature"),    json.at("hardware"), json.at("kernel"), json.at("shapes"), {},
                          json.at("microseconds"), json.at("untuned")};
  const Schedule usual;
  forEachField(entry.schedule, usual, [&](const char* name, auto& field, const auto& absent) {
    field = json.at("schedule").value(name, absent);
  });
  return entry;
}

Json jsonOfEntry(const TuningFile::Entry& entry) {
  Json schedule = Json::object();
  const Schedule usual;
  forEachField(entry.schedule, usual, [&](const char* name, const auto& field, const auto& absent) {
    if (field != absent) schedule[name] = field;
  });
  const auto rounded = [](double time) { return std::round(time * 100) / 100; };
  return {{"kernel", entry.kernel},           {"shapes", entry.shapes}, {"signature", entry.signature},
          {"hardware", entry.hardware},       {"schedule", schedule},   {"microseconds", rounded(entry.microseconds)},
          {"untuned", rounded(entry.untuned)}};
}

}  // namespace

std::string signatureOf(const Kernel& kernel) {
  SignatureWriter writer;
  writer.write(kernel);
  return CacheKey().add(writer.text).digits().substr(0, 16);
}

TuningFile::TuningFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code absent;
  if (!exists(path_, absent)) return;
  try {
    const auto shallow = [](int depth, Json::parse_event_t, const Json&) {
      if (depth > mostJsonLevels) throw Error("it is nested too deep");
      return true;
    };
    const Json json = Json::parse(syntax::plainText(readFile(path_), {}), shallow);
    if (json.at("format").get<std::string>() != tuningFormat) throw Error("it is some other JSON file");
    if (json.at("version") != version)
      throw Error("it has version " + json.at("version").dump() + ", which this Wick does not know");
    for (const Json& each : json.at("kernels").get<std::vector<Json>>()) {
      const Entry entry = entryOfJson(each);
      entries_[{entry.signature, entry.hardware}] = entry;
    }
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    fmt::print(stderr, "{}: warning: this tuning file is ignored: {:.300}\n", path_.native(),
               cause.starts_with('[') ? cause.substr(cause.find(']') + 2) : cause);
    entries_.clear();
    damaged_ = true;
  }
}

std::optional<Schedule> TuningFile::find(const Kernel& kernel, const std::string& hardware) const {
  const auto found = entries_.empty() ? entries_.end() : entries_.find({signatureOf(kernel), hardware});
  if (found == entries_.end()) return std::nullopt;
  const std::string fault = Freedom(kernel).faultOf(found->second.schedule);
  if (fault.empty()) return found->second.schedule;
  fmt::print(stderr, "{}: warning: the schedule for {} is ignored: {}\n", path_.native(), found->second.signature,
             fault);
  return std::nullopt;
}

std::string TuningFile::onlyHardware(std::string_view start) const {
  std::set<std::string> names;
  for (const auto& [key, entry] : entries_)
    if (entry.hardware.starts_with(start)) names.insert(entry.hardware);
  return names.size() == 1 ? *names.begin() : "";
}

void TuningFile::store(const std::filesystem::path& path, const Entry& entry) {
  const Cache::Hold turn = Cache::fromEnvironment().hold(CacheKey().add(absolute(path).native()));
  TuningFile file(path);
  if (file.damaged_) {
    std::filesystem::path aside = path.native() + ".old";
    while (exists(aside)) aside += ".old";
    std::filesystem::rename(path, aside);
    fmt::print(stderr, "{}: it has been moved to {}\n", path.native(), aside.native());
  }
  file.entries_[{entry.signature, entry.hardware}] = entry;
  // One line for each entry, in a fixed order, so that two people's changes merge.
  std::vector<std::string> lines;
  lines.reserve(file.entries_.size());
  for (const auto& [key, each] : file.entries_)
    lines.push_back(jsonOfEntry(each).dump(-1, ' ', false, Json::error_handler_t::replace));
  writeFile(path, fmt::format("{{\"format\": \"{}\", \"version\": {}, \"kernels\": [\n{}\n]}}\n", tuningFormat, version,
                              fmt::join(lines, ",\n")));
}

}  // namespace wick::core
