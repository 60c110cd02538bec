#include <wick/staging/record/trace.hpp>
#include <wick/tensor/native/variables.hpp>

#include <algorithm>

namespace wick::core::native {

void nameValue(Value value, const char* name) {
  std::string& own = Trace::current().graph()[value].name;
  if (own.empty()) own = name;
}

void Variables::add(std::function<void(Handles&)> findHandles) {
  const std::string_view word = names_.words.substr(0, names_.words.find(' '));
  names_.words.remove_prefix(std::min(word.size() + 1, names_.words.size()));
  Object object{std::string(word), std::move(findHandles)};
  Handles handles;
  object.findHandles(handles);
  for (detail::Handle* handle : handles) object.promotions.push_back(handle->promote(object.name));
  objects_.push_back(std::move(object));
}

Variables::~Variables() {
  Trace* trace = Trace::active();
  if (trace == nullptr) return;
  for (const Object& object : objects_) {
    Handles handles;
    object.findHandles(handles);
    bool intact = handles.size() == object.promotions.size();
    for (size_t i = 0; i < object.promotions.size(); ++i) {
      const uint32_t promotion = object.promotions[i];
      if (promotion == 0) continue;
      intact = i < handles.size() && handles[i]->demote(promotion) && intact;
      trace->promotions[promotion].reset();
    }
    if (!intact && std::uncaught_exceptions() == exceptions_)
      trace->defer(Error(names_.line, "staged control flow changes which elements '" + object.name + "' has",
                         "give it its final size before, and assign its elements"));
  }
}

}  // namespace wick::core::native
