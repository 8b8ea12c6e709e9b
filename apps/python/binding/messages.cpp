#include "apps/python/binding/messages.h"

#include <cerrno>
#include <cstring>

#include "apps/library/program/support.h"

namespace tilemf::python {
namespace {

bool is_switch(std::string_view option) {
  return option == "non_negative" || option == "skip_bad_lines" || option == "known_only";
}

const char* class_for(const Error& error) {
  const std::string_view text = error.what();
  switch (error.code()) {
    case ErrorCode::kBadData:
    case ErrorCode::kBadOption:
    case ErrorCode::kDiverged: return "BadValue";
    case ErrorCode::kIo:
      return text.find(std::strerror(ENOENT)) != std::string_view::npos ? "NoSuchFile" : "FailedIo";
    case ErrorCode::kOutOfMemory: return "OutOfMemory";
    case ErrorCode::kCancelled: break;
  }
  return "Error";
}

void raise_as(const char* class_name, std::string_view text) {
  try {
    PyErr_SetObject(from_messages(class_name).get(), str_of(text).get());
  } catch (const PythonError&) {
    return;  // that error stands in its place
  }
}

}  // namespace

std::string as_keyword(const Mention& option) {
  const auto [is_operation, name, value] = option;
  if (is_switch(name)) return fmt::format("{}=True", name);
  if (value.empty()) return std::string(name);
  const bool is_number = parse_number<double>(value) || value == "N";
  return fmt::format("{0}={1}{2}{1}", name, is_number ? "" : "'", value);
}

std::string spelled(const Message& message) {
  std::string text = message.text([](const Mention& mention) -> std::string {
    if (mention.name == "train") return "`tilemf.fit`";
    if (mention.name == "ratings") return "`recommend_new`";
    if (mention.is_operation) return fmt::format("`tilemf.{}`", mention.name);
    return fmt::format("`{}`", as_keyword(mention));
  });
  // The package takes no titles, which some messages offer as their last remedy.
  if (text.ends_with("`titles`")) text.resize(std::min(text.size(), text.rfind(", or ")));
  return text;
}

Object from_messages(const char* name) {
  const Object module = Object::own(PyImport_ImportModule("tilemf._messages"));
  return Object::own(PyObject_GetAttrString(module.get(), name));
}

void raise_current_exception() {
  try {
    throw;
  } catch (const PythonError&) {
    return;
  } catch (const Error& error) {
    raise_as(class_for(error), spelled(error.message()));
  } catch (const std::bad_alloc&) {
    raise_as("OutOfMemory", "out of memory: lower `rank`, or use fewer ratings");
  } catch (const std::exception& error) {
    raise_as("Error", error.what());
  }
}

}  // namespace tilemf::python
