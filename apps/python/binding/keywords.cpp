#include "apps/python/binding/keywords.h"

#include "apps/python/binding/messages.h"

namespace tilemf::python {
namespace {

bool is_integer(const Object& value) {
  return PyLong_Check(value.get()) && !PyBool_Check(value.get());
}

}  // namespace

void Keyword::refuse(std::string_view wanted) const {
  PyErr_Clear();
  const Object error = from_messages("bad_option").call({str_of(name), value, str_of(wanted)});
  PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
  throw PythonError();
}

void Keyword::read(bool& into) const {
  if (!PyBool_Check(value.get())) refuse("True or False");
  into = value.get() == Py_True;
}

void Keyword::read(double& into) const {
  if (!is_integer(value) && !PyFloat_Check(value.get())) refuse("a number");
  into = PyFloat_AsDouble(value.get());
  if (PyErr_Occurred() != nullptr || !std::isfinite(into)) refuse("a finite number");
}

void Keyword::read(float& into) const {
  double number = 0;
  read(number);
  if (std::abs(number) > std::numeric_limits<float>::max()) refuse("a smaller number");
  into = static_cast<float>(number);
}

void Keyword::read(uint64_t& into, uint64_t most) const {
  if (!is_integer(value)) refuse("an integer");
  into = PyLong_AsUnsignedLongLong(value.get());
  if (PyErr_Occurred() != nullptr || into > most) {
    refuse(fmt::format("an integer that is not negative, and at most {}", most));
  }
}

void Keyword::read(uint32_t& into) const {
  uint64_t number = 0;
  read(number, UINT32_MAX);
  into = static_cast<uint32_t>(number);
}

void Keyword::read(std::string& into) const {
  if (!is_text()) refuse("text");
  into = value.text();
  if (into.find('\0') != std::string::npos) refuse("text without NUL");
}

void Keyword::read(Metric& into) const {
  const std::optional<Metric> metric = is_text() ? Metric::named(value.text()) : std::nullopt;
  if (!metric) refuse(kMetricChoices);
  into = *metric;
}

Object Keywords::find(std::string_view name) const {
  PyObject* const value = dict_ != nullptr ? PyDict_GetItem(dict_, str_of(name).get()) : nullptr;
  return value == nullptr || value == Py_None ? Object() : Object::borrow(value);
}

Object Keywords::required(std::string_view name) const {
  Object value = find(name);
  if (!value) Keyword{name, none()}.refuse("a value");
  return value;
}

}  // namespace tilemf::python
