#include "apps/python/binding/buffers.h"

#include <cstring>

namespace tilemf::python {
namespace {

struct LentMemory {
  PyObject head;
  PyObject* owner;
  void* bytes;
  Py_ssize_t size;
  bool writable;
};

PyTypeObject* lent_memory_type = nullptr;

int lend(PyObject* self, Py_buffer* view, int flags) {
  const auto* const memory = reinterpret_cast<LentMemory*>(self);
  return PyBuffer_FillInfo(view, self, memory->bytes, memory->size, !memory->writable, flags);
}

void release_lent(PyObject* self) {
  Py_DECREF(reinterpret_cast<LentMemory*>(self)->owner);
  PyObject_Free(self);
  Py_DECREF(reinterpret_cast<PyObject*>(lent_memory_type));
}

}  // namespace

BorrowedArray::BorrowedArray(const Object& array) {
  if (array && PyObject_GetBuffer(array.get(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    throw PythonError();
  }
}

bool BorrowedArray::is_unsigned() const { return std::strpbrk(view_.format, "LQ") != nullptr; }

Object buffer_of(std::span<const std::byte> bytes, Object owner, bool writable) {
  Object buffer = Object::own(PyType_GenericAlloc(lent_memory_type, 0));
  auto* const memory = reinterpret_cast<LentMemory*>(buffer.get());
  memory->owner = owner.release();
  // NumPy takes a null address for a request to allocate.
  memory->bytes = bytes.empty() ? static_cast<void*>(memory) : const_cast<std::byte*>(bytes.data());
  memory->size = std::ssize(bytes);
  memory->writable = writable;
  return buffer;
}

bool define_buffer_type() {
  PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(lend)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(release_lent)},
                         {}};
  PyType_Spec spec{"tilemf._native.Memory", sizeof(LentMemory), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  lent_memory_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  return lent_memory_type != nullptr;
}

}  // namespace tilemf::python
