#include "apps/python/binding/object.h"

namespace tilemf::python {

Object Object::own(PyObject* reference) {
  if (reference == nullptr) throw PythonError();
  Object object;
  object.object_ = reference;
  return object;
}

Object Object::call(std::initializer_list<Object> arguments) const {
  const Object tuple = tuple_of(arguments);
  return own(sleeping_at_exit([&] { return PyObject_CallObject(object_, tuple.get()); }));
}

std::vector<Object> Object::elements() const {
  const Object tuple = own(PySequence_Tuple(object_));
  std::vector<Object> elements(PyTuple_Size(tuple.get()));
  for (Py_ssize_t at = 0; at < std::ssize(elements); ++at) {
    PyObject* const element = PyTuple_GetItem(tuple.get(), at);
    if (element != Py_None) elements[at] = borrow(element);
  }
  return elements;
}

std::string_view Object::text() const {
  Py_ssize_t size = 0;
  const char* bytes = nullptr;
  if (PyBytes_Check(object_)) {
    bytes = PyBytes_AsString(object_);
    size = PyBytes_Size(object_);
  } else {
    bytes = PyUnicode_AsUTF8AndSize(object_, &size);
  }
  if (bytes != nullptr) return {bytes, static_cast<size_t>(size)};
  if (PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) == 0) throw PythonError();
  // A lone surrogate has no UTF-8. The library refuses this byte, and says where it is.
  PyErr_Clear();
  return "\xff";
}

Object none() { return Object::borrow(Py_None); }

Object str_of(std::string_view text) {
  return Object::own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

Object int_of(uint64_t number) { return Object::own(PyLong_FromUnsignedLongLong(number)); }

Object tuple_of(std::initializer_list<Object> elements) {
  Object tuple = Object::own(PyTuple_New(std::ssize(elements)));
  for (Py_ssize_t at = 0; const Object& element : elements) {
    PyTuple_SetItem(tuple.get(), at++, Py_NewRef(element.get()));
  }
  return tuple;
}

}  // namespace tilemf::python
