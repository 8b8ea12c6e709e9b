// A handle is a capsule that holds a copy of one of the library's objects.
#pragma once

#include <memory>
#include <typeinfo>

#include "apps/python/binding/object.h"

namespace tilemf::python {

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
