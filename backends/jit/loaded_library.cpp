#include <wick/backends/jit/loaded_library.hpp>
#include <wick/staging/error.hpp>

#include <dlfcn.h>

namespace wick::core {
namespace {

/// OpenMP's and OpenBLAS's threads outlive a call, so their code must outlive the library that brought it in.
void keepThreadPoolsLoaded(void* handle) {
  for (const char* name : {"omp_get_max_threads", "cblas_sgemm"}) {
    Dl_info home{};
    if (const void* function = ::dlsym(handle, name); function != nullptr && ::dladdr(function, &home) != 0)
      ::dlopen(home.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
  }
}

template <class Function>
void findExported(void* handle, const std::string& name, Function*& function) {
  function = reinterpret_cast<Function*>(::dlsym(handle, name.c_str()));
  if (function == nullptr) throw Error("the compiled code has no function " + name);
}

}  // namespace

LoadedLibrary::LoadedLibrary(const std::filesystem::path& file, const std::string& prefix,
                             const std::filesystem::path& weights)
    : handle_(::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL), [](void* handle) { ::dlclose(handle); }) {
  if (!handle_)
    throw Error(std::string("cannot load the compiled code: ") + ::dlerror() +
                "\n  hint: the cache must be on a file system that is not mounted noexec");
  keepThreadPoolsLoaded(handle_.get());
  rt::Status (*open)(const char*, void**, rt::Message*) = nullptr;
  void (*close)(void*) = nullptr;
  findExported(handle_.get(), prefix + "_open", open);
  findExported(handle_.get(), prefix + "_close", close);
  findExported(handle_.get(), prefix + "_create_context", createContext_);
  findExported(handle_.get(), prefix + "_destroy_context", destroyContext_);
  findExported(handle_.get(), prefix + "_call", call_);

  void* model = nullptr;
  rt::Message message{};
  if (open(weights.empty() ? nullptr : weights.c_str(), &model, &message) != rt::Status::ok)
    throw Error(message.message);
  model_ = {model, close};
}

rt::Status LoadedLibrary::call(const char* entryPoint, std::span<const rt::InputTensor> inputs,
                               std::span<rt::OutputTensor> outputs, rt::Message& message) {
  Owned context(nullptr, destroyContext_);
  if (const std::lock_guard lock(mutex_); !idleContexts_.empty()) {
    context = std::move(idleContexts_.back());
    idleContexts_.pop_back();
  }
  if (!context) {
    void* created = nullptr;
    if (const rt::Status status = createContext_(model_.get(), &created, &message); status != rt::Status::ok)
      return status;
    context.reset(created);
  }
  const rt::Status status =
      call_(context.get(), entryPoint, inputs.data(), inputs.size(), outputs.data(), outputs.size(), &message);
  const std::lock_guard lock(mutex_);
  idleContexts_.push_back(std::move(context));
  return status;
}

}  // namespace wick::core
