// Python's objects, through its Limited API: one binary then serves every Python from 3.11 on.
// Everything here needs the GIL.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include <Python.h>
#include <cxxabi.h>
#include <unistd.h>

namespace tilemf::python {

// Thrown where Python's error indicator is set, to carry that error out of the binding.
struct PythonError {};

// Returns step(), which may take the GIL. Once the interpreter is exiting, Python before 3.14 ends
// a daemon thread there by unwinding it, which would free objects without the GIL. It sleeps
// instead.
template <class Step>
auto sleeping_at_exit(const Step& step) {
  try {
    return step();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

// A reference to an object, or to nothing.
class Object {
 public:
  Object() = default;
  Object(const Object& other) : object_(Py_XNewRef(other.object_)) {}
  Object(Object&& other) noexcept : object_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object() { Py_XDECREF(object_); }

  // Takes what a function of Python's returned: a new reference, or null after an error.
  static Object own(PyObject* reference);
  static Object borrow(PyObject* reference) { return own(Py_XNewRef(reference)); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

  Object call(std::initializer_list<Object> arguments) const;
  // Those of a sequence. An element that is None is a reference to nothing.
  std::vector<Object> elements() const;
  // The UTF-8 of a str, or the contents of bytes. It lives as long as the object.
  std::string_view text() const;

 private:
  PyObject* object_ = nullptr;
};

Object none();
Object str_of(std::string_view text);
Object int_of(uint64_t number);
Object tuple_of(std::initializer_list<Object> elements);

// A handle is a capsule that holds a copy of one of the library's objects.
template <class T>
bool holds(const Object& handle) {
  return PyCapsule_IsValid(handle.get(), typeid(T).name()) != 0;
}

template <class T>
const T& held_by(const Object& handle) {
  const void* const value = PyCapsule_GetPointer(handle.get(), typeid(T).name());
  if (value == nullptr) throw PythonError();
  return *static_cast<const T*>(value);
}

template <class T>
Object handle_of(T value) {
  const auto destroy = [](PyObject* capsule) {
    delete static_cast<T*>(PyCapsule_GetPointer(capsule, typeid(T).name()));
  };
  auto copy = std::make_unique<T>(std::move(value));
  Object handle = Object::own(PyCapsule_New(copy.get(), typeid(T).name(), destroy));
  std::ignore = copy.release();
  return handle;
}

}  // namespace tilemf::python
