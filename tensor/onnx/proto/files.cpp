#include <wick/runtime/io/npy.hpp>
#include <wick/runtime/io/npy_writer.hpp>
#include <wick/staging/graph/text.hpp>
#include <wick/staging/imported_files.hpp>
#include <wick/tensor/onnx/proto/files.hpp>
#include <wick/tensor/onnx/proto/wire.hpp>

#include <fmt/core.h>

#include <filesystem>
#include <tuple>

namespace wick::core::onnx::proto {
namespace {

namespace fs = std::filesystem;

std::string bytesAt(rt::StoredFile& file, int64_t offset, int64_t length) {
  std::string bytes(length, '\0');
  file.position = offset;
  bytes.resize(file.read(bytes.data(), length));
  return bytes;
}

void refuseLfsPointer(rt::StoredFile& file, const std::string& subject) {
  constexpr std::string_view mark = "version https://git-lfs";
  if (bytesAt(file, 0, mark.size()) == mark)
    throw Error(Line(), subject + " is a Git LFS pointer, and not the file that it stands for",
                "fetch the real one with `git lfs pull`");
}

bool liesUnder(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// Reads parts of the files beside a model.
class SidecarReader {
 public:
  explicit SidecarReader(const std::string& model) : model_(fs::absolute(model)) {}

  std::shared_ptr<const std::string> read(const Sidecar& part) {
    const std::string subject = "the sidecar " + quote(part.location);
    const fs::path path = resolved(part.location, subject);
    std::shared_ptr<const std::string>& bytes = parts_[{path, part.offset, part.length}];
    if (bytes) return bytes;
    rt::StoredFile file(path);
    noteImportedFile(model_.parent_path() / part.location);
    refuseLfsPointer(file, subject);
    if (part.offset > file.size() || part.length > file.size() - part.offset)
      throw Error(fmt::format("{} is truncated: it has {} bytes, and a tensor needs {} from offset {}", subject,
                              file.size(), part.length, part.offset));
    // Otherwise a small model could fill the memory with copies of one file.
    taken_[path] += part.length;
    if (taken_[path] > file.size()) throw Error("tensors overlap in " + subject);
    return bytes = std::make_shared<const std::string>(bytesAt(file, part.offset, part.length));
  }

 private:
  // If the model is itself a link, as in Hugging Face's cache, the folder where it really lies is its own too.
  fs::path resolved(const std::string& location, const std::string& subject) const {
    const fs::path relative = fs::path(location).lexically_normal();
    if (location.empty() || location.find('\0') != std::string::npos) throw Error(subject + " is not a file's name");
    if (relative.is_absolute() || *relative.begin() == "..") throw Error(subject + " lies outside the model's folder");
    std::error_code fault;
    fs::path path = fs::canonical(model_.parent_path() / relative, fault);
    if (fault)
      throw Error(Line(), fmt::format("{} cannot be read: {}", subject, fault.message()),
                  "it holds the weights, so copy it along with the model");
    if (!liesUnder(path, fs::canonical(model_.parent_path())) && !liesUnder(path, fs::canonical(model_).parent_path()))
      throw Error(subject + " leads outside the model's folder, through a symbolic link");
    return path;
  }

  fs::path model_;
  std::map<std::tuple<fs::path, int64_t, int64_t>, std::shared_ptr<const std::string>> parts_;
  std::map<fs::path, int64_t> taken_;
};

template <class Message>
Message readMessage(const std::string& path, Message decode(std::string_view, const ReadSidecar&)) {
  try {
    rt::StoredFile file(path);
    noteImportedFile(path);
    refuseLfsPointer(file, "this");
    if (file.size() == 0) throw Error("the file is empty");
    if (file.size() > INT32_MAX)
      throw Error(Line(), "protobuf cannot read a file of more than 2 GiB", "save the weights in a sidecar file");
    SidecarReader sidecars(path);
    return decode(bytesAt(file, 0, file.size()), [&](const Sidecar& part) { return sidecars.read(part); });
  } catch (const rt::Failure& failure) {
    throw Error(failure.what());
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

/// Calls `visit` with an element of the C++ type that holds `dtype`.
template <class Visitor>
void withElementType(DType dtype, const Visitor& visit) try {
  if (dtype == float32) return visit(float{});
  if (dtype == float64) return visit(double{});
  if (dtype == int64) return visit(int64_t{});
  if (dtype == int32) return visit(int32_t{});
  return dtype == uint8 ? visit(uint8_t{}) : visit(bool{});
} catch (const rt::Failure& failure) {
  throw Error(failure.what());
}

}  // namespace

Model readModel(const std::string& path) { return readMessage(path, decodeModel); }

Tensor readTensor(const std::string& path) {
  Tensor tensor = readMessage(path, decodeTensor);
  if (!tensor.bytes) throw Error(fmt::format("{}: Wick has no dtype {}", path, tensor.type.name()));
  return tensor;
}

Tensor readNpy(const std::string& path, DType dtype) {
  Tensor tensor{path, ElementType::of(dtype)};
  withElementType(dtype, [&]<class T>(T) {
    rt::StoredFile file(path);
    const rt::NpyArray array(file, path);
    const auto bytes = std::make_shared<std::string>(array.count() * sizeof(T), '\0');
    array.readAll(file, reinterpret_cast<T*>(bytes->data()));
    tensor.shape = array.shape;
    tensor.bytes = bytes;
  });
  return tensor;
}

Tensor readArray(const std::string& path, DType dtype) {
  if (!path.ends_with(".pb")) return readNpy(path, dtype);
  Tensor tensor = readTensor(path);
  if (tensor.type.dtype() != dtype)
    throw Error(fmt::format("{} holds {}, but {} is needed", path, tensor.type.name(), dtype.name()));
  return tensor;
}

void writeNpy(const std::string& path, const Tensor& tensor) {
  withElementType(tensor.type.dtype().value(), [&]<class T>(T) {
    rt::NpyWriter().write(path, tensor.shape, reinterpret_cast<const T*>(tensor.bytes->data()));
  });
}

}  // namespace wick::core::onnx::proto
