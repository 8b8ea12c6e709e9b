#include "apps/python/binding/ids.h"

#include <algorithm>

#include "apps/library/program/support.h"

namespace tilemf::python {
namespace {

// Nothing unless each id is an integer's one spelling: 007 and +7 are text.
template <class Integer>
Object integers_of(const IdList& ids) {
  std::vector<Integer> integers(ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) {
    integers[row] = parse_number<Integer>(ids[row]).value_or(0);
    if (fmt::format_int(integers[row]).c_str() != ids[row]) return {};
  }
  return buffer_of(std::move(integers));
}

}  // namespace

BorrowedIds::BorrowedIds(const Object& ids) {
  if (!PyTuple_Check(ids.get())) {
    const BorrowedArray& array = array_.emplace(ids);
    column_ = array.is_unsigned() ? IdColumn(array.as<uint64_t>()) : IdColumn(array.as<int64_t>());
    return;
  }
  const std::vector<Object> parts = ids.elements();
  const BorrowedArray numbers(parts.at(1));
  if (PyList_Check(parts[0].get())) {
    borrow_texts(parts[0], numbers.as<int64_t>());
  } else {
    borrow_packed_texts(parts[0], numbers.as<int64_t>());
  }
  column_ = std::span<const std::string_view>(texts_);
}

void BorrowedIds::borrow_texts(const Object& list, std::span<const int64_t> codes) {
  owners_ = list.elements();
  texts_.resize(owners_.size());
  std::ranges::transform(owners_, texts_.begin(), &Object::text);
  if (codes.empty()) return;
  std::vector<std::string_view> by_row(codes.size());
  std::ranges::transform(codes, by_row.begin(), [&](int64_t code) { return texts_.at(code); });
  texts_ = std::move(by_row);
}

void BorrowedIds::borrow_packed_texts(const Object& bytes, std::span<const int64_t> bounds) {
  const std::span<const char> memory = array_.emplace(bytes).as<char>();
  const std::string_view text(memory.data(), memory.size());
  texts_.reserve(bounds.size());
  for (size_t row = 1; row < bounds.size(); ++row) {
    texts_.push_back(text.substr(bounds[row - 1], bounds[row] - bounds[row - 1]));
  }
}

size_t BorrowedIds::size() const {
  return std::visit([](const auto& ids) { return ids.size(); }, column_);
}

std::vector<std::string_view> BorrowedIds::texts(size_t begin, size_t end, IdList& storage) const {
  const auto spell = [&]<class Id>(std::span<const Id> all) {
    const std::span<const Id> ids = all.subspan(begin, end - begin);
    if constexpr (std::integral<Id>) {
      storage = {};
      for (const Id id : ids) storage.push_back(fmt::format_int(id).c_str());
      std::vector<std::string_view> texts(ids.size());
      for (uint32_t row = 0; row < texts.size(); ++row) texts[row] = storage[row];
      return texts;
    } else {
      return std::vector(ids.begin(), ids.end());
    }
  };
  return std::visit(spell, column_);
}

std::vector<std::string> BorrowedIds::strings() const {
  IdList storage;
  const std::vector<std::string_view> all = texts(0, size(), storage);
  return {all.begin(), all.end()};
}

Object ids_for_python(const IdList& ids) {
  const auto result = [&](const Object& values, std::string_view type) {
    return tuple_of({values, str_of(type), int_of(ids.form.matrix_size)});
  };
  if (!ids.form.digits_are_text) {
    if (const Object integers = integers_of<int64_t>(ids)) return result(integers, "int64");
    if (const Object integers = integers_of<uint64_t>(ids)) return result(integers, "uint64");
  }
  const Object list = Object::own(PyList_New(ids.size()));
  for (uint32_t row = 0; row < ids.size(); ++row) {
    PyList_SetItem(list.get(), row, str_of(ids[row]).release());
  }
  return result(list, "object");
}

}  // namespace tilemf::python
