#include <wick/tensor/onnx/proto/wire.hpp>

#ifdef WICK_HAS_ONNX

#include <wick/staging/graph/text.hpp>

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>

#define ONNX_ML 1
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace wick::core::onnx::proto {
namespace {

namespace pb = ::onnx;

// Fields that the classes of ONNX 1.12 do not know, by their numbers in onnx.proto.
constexpr int nodeOverloadField = 8;
constexpr int functionDefaultsField = 11;
constexpr int functionOverloadField = 13;

/// The version of the file format that goes with opset 18.
constexpr int64_t writtenFormat = 8;

/// A level of nesting is three messages: a graph, a node and an attribute.
constexpr int mostMessageLevels = 3 * mostLevels + 32;

bool parse(google::protobuf::MessageLite& message, std::string_view bytes) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(mostMessageLevels);
  return message.MergeFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

/// The bytes of each occurrence of a field that holds a string or a message, whether or not the class knows it.
std::vector<std::string> fieldBytes(const google::protobuf::Message& message, int number) {
  namespace gp = google::protobuf;
  std::vector<std::string> found;
  const gp::Reflection& reflection = *message.GetReflection();
  if (const gp::FieldDescriptor* field = message.GetDescriptor()->FindFieldByNumber(number)) {
    if (!field->is_repeated()) return {reflection.GetString(message, field)};
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      found.push_back(reflection.GetRepeatedMessage(message, field, i).SerializeAsString());
  }
  const gp::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    const gp::UnknownField& field = unknown.field(i);
    if (field.number() == number && field.type() == gp::UnknownField::TYPE_LENGTH_DELIMITED)
      found.push_back(field.length_delimited());
  }
  return found;
}

std::string fieldText(const google::protobuf::Message& message, int number) {
  const std::vector<std::string> all = fieldBytes(message, number);
  return all.empty() ? "" : all.back();
}

/// How deep subgraphs nest under some nodes.
size_t levelsUnder(const google::protobuf::RepeatedPtrField<pb::NodeProto>& nodes) {
  size_t levels = 0;
  for (const pb::NodeProto& node : nodes)
    for (const pb::AttributeProto& attribute : node.attribute())
      if (attribute.has_g()) levels = std::max(levels, 1 + levelsUnder(attribute.g().node()));
  return levels;
}

std::string ownDomain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

int64_t ownOpset(const google::protobuf::RepeatedPtrField<pb::OperatorSetIdProto>& imports) {
  int64_t version = 0;
  for (const pb::OperatorSetIdProto& each : imports)
    if (ownDomain(each.domain()).empty()) version = std::max(version, each.version());
  return version;
}

template <class T, class Numbers>
std::string packedAs(const Numbers& numbers) {
  const std::vector<T> elements(numbers.begin(), numbers.end());
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

std::string ownBytes(pb::TensorProto& from, DType dtype) {
  if (from.has_raw_data()) return std::move(*from.mutable_raw_data());
  if (dtype == float32) return packedAs<float>(from.float_data());
  if (dtype == float64) return packedAs<double>(from.double_data());
  if (dtype == int64) return packedAs<int64_t>(from.int64_data());
  return dtype == int32 ? packedAs<int32_t>(from.int32_data()) : packedAs<uint8_t>(from.int32_data());
}

Sidecar sidecarOf(const pb::TensorProto& from, int64_t length) {
  Sidecar sidecar{"", 0, length};
  for (const pb::StringStringEntryProto& entry : from.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") sidecar.location = text;
    if (entry.key() != "offset" && entry.key() != "length") continue;
    int64_t& number = entry.key() == "offset" ? sidecar.offset : sidecar.length;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number < 0)
      throw Error(fmt::format("the tensor {} has the {} {}", quote(from.name()), entry.key(), quote(text)));
  }
  return sidecar;
}

ValueInfo valueInfoOf(const pb::ValueInfoProto& from) {
  const pb::TypeProto& type = from.type();
  ValueInfo info{from.name(), {type.tensor_type().elem_type()}};
  info.container = type.has_sequence_type()        ? "sequence"
                   : type.has_optional_type()      ? "optional"
                   : type.has_map_type()           ? "map"
                   : type.has_sparse_tensor_type() ? "sparse tensor"
                                                   : "";
  if (!type.tensor_type().has_shape()) return info;
  std::vector<ValueInfo::Extent>& shape = info.shape.emplace();
  for (const auto& size : type.tensor_type().shape().dim()) {
    if (size.has_dim_value() && size.dim_value() >= 0) {
      shape.emplace_back(size.dim_value());
    } else {
      shape.emplace_back(size.dim_param() == "?" ? "" : size.dim_param());
    }
  }
  return info;
}

/// Takes the bytes of tensors out of the messages, so that a model is in memory once.
class Decoder {
 public:
  explicit Decoder(const ReadSidecar& readSidecar) : readSidecar_(readSidecar) {}

  Tensor tensor(pb::TensorProto& from) const {
    Tensor result{from.name(), {from.data_type()}, {from.dims().begin(), from.dims().end()}};
    const int64_t count = result.count();
    const std::optional<DType> dtype = result.type.dtype();
    if (!dtype) return result;
    const int64_t length = count * dtype->bytes();
    result.bytes = from.data_location() == pb::TensorProto::EXTERNAL
                       ? readSidecar_(sidecarOf(from, length))
                       : std::make_shared<const std::string>(ownBytes(from, *dtype));
    if (std::ssize(*result.bytes) != length)
      throw Error(fmt::format("the tensor {} has {} bytes, but its shape needs {}", quote(result.name),
                              result.bytes->size(), length));
    if (dtype == boolean) {  // C++ allows a bool no other byte than 0 and 1
      std::string flags = *result.bytes;
      for (char& flag : flags) flag = flag != 0 ? 1 : 0;
      result.bytes = std::make_shared<const std::string>(std::move(flags));
    }
    return result;
  }

  Graph graph(pb::GraphProto& from) {
    if (from.sparse_initializer_size() > 0)
      throw Error(fmt::format("the initializer {} is sparse, and Wick reads only dense ones",
                              quote(from.sparse_initializer(0).values().name())));
    Graph result{from.name()};
    for (const pb::ValueInfoProto& input : from.input()) result.inputs.push_back(valueInfoOf(input));
    for (const pb::ValueInfoProto& output : from.output()) result.outputs.push_back(valueInfoOf(output));
    for (pb::TensorProto& each : *from.mutable_initializer()) result.initializers.push_back(tensor(each));
    for (pb::NodeProto& each : *from.mutable_node()) result.nodes.push_back(node(each));
    return result;
  }

  Function function(pb::FunctionProto& from) {
    Function result{ownDomain(from.domain()), fieldText(from, functionOverloadField), {from.name()}};
    result.opset = ownOpset(from.opset_import());
    for (const std::string& name : from.input()) result.body.inputs.push_back({name});
    for (const std::string& name : from.output()) result.body.outputs.push_back({name});
    for (pb::NodeProto& each : *from.mutable_node()) result.body.nodes.push_back(node(each));
    for (const std::string& bytes : fieldBytes(from, functionDefaultsField)) {
      pb::AttributeProto usual;
      if (!parse(usual, bytes)) throw Error(fmt::format("the function {} is damaged", quote(from.name())));
      result.defaults[usual.name()] = attribute(usual);
    }
    return result;
  }

 private:
  Node node(pb::NodeProto& from) {
    Node result{.type = from.op_type(),
                .inputs = {from.input().begin(), from.input().end()},
                .outputs = {from.output().begin(), from.output().end()},
                .name = from.name(),
                .domain = ownDomain(from.domain()),
                .overload = fieldText(from, nodeOverloadField),
                .number = ++nodes_};
    for (pb::AttributeProto& each : *from.mutable_attribute()) result.attributes[each.name()] = attribute(each);
    return result;
  }

  // The oldest files do not state an attribute's type, and some writers leave out a value that is zero or empty.
  Attribute attribute(pb::AttributeProto& from) {
    using Kind = pb::AttributeProto;
    const auto is = [&](Kind::AttributeType kind, bool present) {
      return from.has_type() ? from.type() == kind : present;
    };
    if (!from.ref_attr_name().empty()) return Reference{from.ref_attr_name()};
    if (is(Kind::INT, from.has_i())) return from.i();
    if (is(Kind::FLOAT, from.has_f())) return double{from.f()};
    if (is(Kind::STRING, from.has_s())) return from.s();
    if (is(Kind::TENSOR, from.has_t())) return tensor(*from.mutable_t());
    if (is(Kind::GRAPH, from.has_g())) return std::make_shared<Graph>(graph(*from.mutable_g()));
    if (is(Kind::INTS, from.ints_size() > 0)) return Integers(from.ints().begin(), from.ints().end());
    if (is(Kind::FLOATS, from.floats_size() > 0))
      return std::vector<double>(from.floats().begin(), from.floats().end());
    if (is(Kind::STRINGS, from.strings_size() > 0))
      return std::vector<std::string>(from.strings().begin(), from.strings().end());
    return {};
  }

  const ReadSidecar& readSidecar_;
  uint32_t nodes_ = 0;
};

/// Fills protobuf's messages, with as much as exported models hold: no functions and no sidecars.
struct Encoder {
  static void tensor(const Tensor& from, pb::TensorProto& to) {
    to.set_name(from.name);
    to.set_data_type(static_cast<int32_t>(from.type.code));
    to.mutable_dims()->Add(from.shape.begin(), from.shape.end());
    to.set_raw_data(*from.bytes);
  }

  static void valueInfo(const ValueInfo& from, pb::ValueInfoProto& to) {
    to.set_name(from.name);
    pb::TypeProto::Tensor& type = *to.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int32_t>(from.type.code));
    pb::TensorShapeProto& shape = *type.mutable_shape();
    for (const ValueInfo::Extent& extent : from.shape.value()) {
      auto& size = *shape.add_dim();
      if (const auto* constant = std::get_if<int64_t>(&extent)) {
        size.set_dim_value(*constant);
      } else if (!std::get<std::string>(extent).empty()) {
        size.set_dim_param(std::get<std::string>(extent));
      }
    }
  }

  static void attribute(const Attribute& from, pb::AttributeProto& to) {
    if (const auto* integer = std::get_if<int64_t>(&from)) {
      to.set_type(pb::AttributeProto::INT);
      to.set_i(*integer);
    } else if (const auto* real = std::get_if<double>(&from)) {
      to.set_type(pb::AttributeProto::FLOAT);
      to.set_f(static_cast<float>(*real));
    } else if (const auto* text = std::get_if<std::string>(&from)) {
      to.set_type(pb::AttributeProto::STRING);
      to.set_s(*text);
    } else if (const auto* integers = std::get_if<Integers>(&from)) {
      to.set_type(pb::AttributeProto::INTS);
      to.mutable_ints()->Add(integers->begin(), integers->end());
    } else if (const auto* array = std::get_if<Tensor>(&from)) {
      to.set_type(pb::AttributeProto::TENSOR);
      tensor(*array, *to.mutable_t());
    } else {
      to.set_type(pb::AttributeProto::GRAPH);
      graph(*std::get<std::shared_ptr<Graph>>(from), *to.mutable_g());
    }
  }

  static void graph(const Graph& from, pb::GraphProto& to) {
    to.set_name(from.name);
    for (const ValueInfo& input : from.inputs) valueInfo(input, *to.add_input());
    for (const ValueInfo& output : from.outputs) valueInfo(output, *to.add_output());
    for (const Tensor& each : from.initializers) tensor(each, *to.add_initializer());
    for (const Node& each : from.nodes) {
      pb::NodeProto& node = *to.add_node();
      node.set_op_type(each.type);
      if (!each.name.empty()) node.set_name(each.name);
      for (const std::string& name : each.inputs) node.add_input(name);
      for (const std::string& name : each.outputs) node.add_output(name);
      for (const auto& [name, value] : each.attributes) {
        pb::AttributeProto& added = *node.add_attribute();
        added.set_name(name);
        attribute(value, added);
      }
    }
  }
};

}  // namespace

std::string encodeModel(const Model& model) {
  pb::ModelProto to;
  to.set_ir_version(writtenFormat);
  to.set_producer_name("Wick");
  to.add_opset_import()->set_version(model.opset);
  Encoder::graph(model.graph, *to.mutable_graph());
  if (to.ByteSizeLong() > INT32_MAX) throw Error("the model has more than the 2 GiB that protobuf can write");
  return to.SerializeAsString();
}

Model decodeModel(std::string_view bytes, const ReadSidecar& readSidecar) {
  pb::ModelProto from;
  const bool whole = parse(from, bytes);
  // The parser keeps what it read before it gave up, and that tells nesting from damage.
  size_t levels = levelsUnder(from.graph().node());
  for (const pb::FunctionProto& function : from.functions()) levels = std::max(levels, levelsUnder(function.node()));
  if (levels > mostLevels) throw Error(fmt::format("subgraphs are nested more than {} deep", mostLevels));
  if (!whole || !from.has_graph() || from.opset_import_size() == 0)
    throw Error(from.has_ir_version() ? "the file is truncated or damaged" : "this is not an ONNX model");
  Decoder decoder(readSidecar);
  Model model{decoder.graph(*from.mutable_graph()), ownOpset(from.opset_import())};
  for (pb::FunctionProto& function : *from.mutable_functions()) model.functions.push_back(decoder.function(function));
  return model;
}

Tensor decodeTensor(std::string_view bytes, const ReadSidecar& readSidecar) {
  pb::TensorProto from;
  if (!parse(from, bytes) || from.data_type() == 0) throw Error("the file is truncated, or is not an ONNX tensor");
  return Decoder(readSidecar).tensor(from);
}

}  // namespace wick::core::onnx::proto

#else

namespace wick::core::onnx::proto {
namespace {

[[noreturn]] void refuseWithoutProtobuf() {
  throw Error(Line(), "this Wick was built without ONNX",
              "install libonnx-dev and libprotobuf-dev, and build it again");
}

}  // namespace

std::string encodeModel(const Model& /*model*/) { refuseWithoutProtobuf(); }
Model decodeModel(std::string_view /*bytes*/, const ReadSidecar& /*readSidecar*/) { refuseWithoutProtobuf(); }
Tensor decodeTensor(std::string_view /*bytes*/, const ReadSidecar& /*readSidecar*/) { refuseWithoutProtobuf(); }

}  // namespace wick::core::onnx::proto

#endif
