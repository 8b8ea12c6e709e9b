#include "apps/python/binding/functions.h"
#include "apps/python/binding/ids.h"
#include "apps/python/binding/keywords.h"
#include "apps/python/binding/messages.h"
#include "apps/python/binding/runner.h"

namespace tilemf::python {
namespace {

// Made from (users, items, values, times, time fractions). With weights, the values are event
// types, in the form of ids.
struct BorrowedBatch {
  BorrowedBatch(const std::vector<Object>& columns, bool is_weighted)
      : users(columns.at(0)),
        items(columns.at(1)),
        values(is_weighted ? Object() : columns.at(2)),
        times(columns.at(3)),
        fractions(columns.at(4)) {
    if (is_weighted) types.emplace(columns.at(2));
  }

  RatingColumns columns() const {
    return {users.column(),      items.column(),           values.as<float>(),
            times.as<int64_t>(), fractions.as<uint32_t>(), types ? types->column() : IdColumn()};
  }

  BorrowedIds users;
  BorrowedIds items;
  BorrowedArray values;
  BorrowedArray times;
  BorrowedArray fractions;
  std::optional<BorrowedIds> types;
};

}  // namespace

Object read_files(const Keywords& keywords) {
  const DataFile file = std::get<DataFile>(data_of(keywords));
  return handle_of(
      Runner(keywords).run([&](const Context& context) { return Dataset::read(file, context); }));
}

Object folder_files(const Keywords& keywords) {
  Object paths = Object::own(PyList_New(0));
  for (const std::string& path : data_files_below(keywords.get<std::string>("folder"))) {
    const Object text = Object::own(PyUnicode_DecodeFSDefault(path.c_str()));
    if (PyList_Append(paths.get(), text.get()) != 0) throw PythonError();
  }
  return paths;
}

Object read_batches(const Keywords& keywords) {
  ColumnOptions options{printable(keywords.required("name").text())};
  keywords.read("duplicates", options.duplicates);
  keywords.read("matrix_rows", options.matrix_shape[0]);
  keywords.read("matrix_columns", options.matrix_shape[1]);
  options.kind = static_cast<ValueKind>(keywords.get<uint32_t>("value_kind"));
  options.weights = weights_of(keywords);
  const Object next_batch = keywords.required("next_batch");
  Runner runner(keywords);
  std::optional<BorrowedBatch> batch;
  const NextBatch next = [&] {
    runner.in_python([&] {
      batch.reset();
      const Object columns = next_batch.call({});
      if (columns.get() != Py_None) batch.emplace(columns.elements(), !options.weights.empty());
    });
    return batch ? std::optional(batch->columns()) : std::nullopt;
  };
  return handle_of(runner.run(
      [&](const Context& context) { return Dataset::from_batches(next, options, context); }));
}

Object choose_columns(const Keywords& keywords) {
  std::string columns;
  keywords.read("columns", columns);
  const Layout layout =
      frame_layout(printable(keywords.required("name").text()),
                   named_columns_of(keywords.required("sample")), columns, weights_of(keywords));
  for (const std::string& note : layout.notes) {
    from_messages("note").call({str_of(spelled(Message(note)))});
  }
  for (const std::string& warning : layout.warnings) {
    from_messages("warn").call({str_of(spelled(Message(warning)))});
  }
  const auto place = [&](Role role) {
    return layout.has(role) ? int_of(layout.columns[role]) : none();
  };
  return tuple_of({tuple_of({place(kUser), place(kItem), place(kRating), place(kTime)}),
                   int_of(static_cast<uint64_t>(layout.day_order)),
                   int_of(static_cast<uint64_t>(layout.named_kind))});
}

Object parse_times(const Keywords& keywords) {
  const auto order = static_cast<DayOrder>(keywords.get<uint32_t>("day_order"));
  std::vector<int64_t> times;
  std::vector<uint32_t> fractions;
  const auto add = [&](const std::optional<Time>& time) {
    if (!time) return false;
    times.push_back(time->whole);
    fractions.push_back(time->fraction);
    return true;
  };
  if (const Object numbers = keywords.find("numbers")) {
    const BorrowedArray array(numbers);
    std::ranges::all_of(array.as<double>(), add, time_of);
  } else {
    std::ranges::all_of(keywords.required("texts").elements(), add,
                        [&](const Object& text) { return parse_time(text.text(), order); });
  }
  return tuple_of({buffer_of(std::move(times)), buffer_of(std::move(fractions))});
}

Object split_data(const Keywords& keywords) {
  const Data data = data_of(keywords);
  SplitOptions options;
  keywords.read("by", options.by);
  keywords.read("fraction", options.fraction);
  keywords.read("count", options.count);
  keywords.read("seed", options.seed);
  keywords.read("at", options.at);
  const Split parts =
      Runner(keywords).run([&](const Context& context) { return split(data, options, context); });
  return tuple_of({handle_of(parts.train), handle_of(parts.test)});
}

Object rating_rows(const Keywords& keywords) {
  const Dataset data = held_by<Dataset>(keywords.required("handle"));
  const bool events = keywords.get<bool>("events");
  RatingRows rows = Runner(keywords).run(
      [&](const Context& context) { return events ? data.events(context) : data.rows(context); });
  return tuple_of({buffer_of(std::move(rows.users)), buffer_of(std::move(rows.items)),
                   buffer_of(std::move(rows.values)), buffer_of(std::move(rows.times)),
                   buffer_of(std::move(rows.time_fractions))});
}

}  // namespace tilemf::python
