// Ids, in both directions.
#pragma once

#include "apps/python/binding/buffers.h"
#include "tilemf/data.h"

namespace tilemf::python {

// Ids as tilemf._columns gives them: an array of 64-bit integers, Texts or PackedTexts. Using them
// needs no GIL.
class BorrowedIds {
 public:
  explicit BorrowedIds(const Object& ids);

  size_t size() const;
  const IdColumn& column() const { return column_; }
  // Those of rows [begin, end) as text, which may lie in `storage`.
  std::vector<std::string_view> texts(size_t begin, size_t end, IdList& storage) const;
  std::vector<std::string> strings() const;

 private:
  void borrow_texts(const Object& list, std::span<const int64_t> codes);
  void borrow_packed_texts(const Object& bytes, std::span<const int64_t> bounds);

  std::optional<BorrowedArray> array_;
  std::vector<Object> owners_;
  std::vector<std::string_view> texts_;
  IdColumn column_;
};

// (ids, type, matrix_size). The ids are a buffer of that NumPy type where all are integers, and
// otherwise a list of str.
Object ids_for_python(const IdList& ids);

}  // namespace tilemf::python
