// Arrays cross in both directions through the buffer protocol, without a copy and without NumPy's
// C interface.
#pragma once

#include <span>

#include "apps/python/binding/object.h"

namespace tilemf::python {

// The memory of a contiguous, aligned array of Python's. It stays in place while this lives.
class BorrowedArray {
 public:
  // An empty array if there is no object.
  explicit BorrowedArray(const Object& array);
  ~BorrowedArray() { PyBuffer_Release(&view_); }
  BorrowedArray(const BorrowedArray&) = delete;
  BorrowedArray& operator=(const BorrowedArray&) = delete;

  bool is_unsigned() const;
  template <class T>
  std::span<const T> as() const {
    return {static_cast<const T*>(view_.buf), view_.len / sizeof(T)};
  }

 private:
  Py_buffer view_{};
};

// An object for numpy.frombuffer(). It keeps `owner` alive.
Object buffer_of(std::span<const std::byte> bytes, Object owner, bool writable = false);

// The same for a result, which becomes the caller's own.
template <class T>
Object buffer_of(std::vector<T> values) {
  const Object owner = handle_of(std::move(values));
  return buffer_of(std::as_bytes(std::span(held_by<std::vector<T>>(owner))), owner, true);
}

// Returns false if it fails. Call it once, before buffer_of().
bool define_buffer_type();

}  // namespace tilemf::python
