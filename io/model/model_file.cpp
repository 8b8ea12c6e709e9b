#include "io/model/model_file.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include <tbb/parallel_for.h>

#include "core/families/family.h"
#include "core/memory_need.h"
#include "core/model/feedback.h"
#include "core/ratings/sparse_rows.h"
#include "io/file/common_sections.h"
#include "io/file/in_order.h"
#include "io/model/feature_sections.h"
#include "io/model/run_sections.h"
#include "io/model/version1.h"

namespace tilemf {
namespace {

void write_factors(ContainerWriter& file, const std::string& side, const Factors& factors,
                   uint32_t rank) {
  write_ids(file, side, factors.ids);
  file.add(side + ".counts", factors.counts);
  file.add(side + ".biases", factors.biases);
  if (factors.feature_map) write_feature_map(file, side, *factors.feature_map);
  file.begin(side + ".vectors");
  for (uint32_t row = 0; row < factors.rows(); ++row) {
    file.append(bytes_of(std::span(factors.row(row), rank)));
  }
}

// Calls visit(begin, end) for pieces of this many elements, on all threads.
template <class Visit>
void for_each_piece(size_t count, size_t element_bytes, const Visit& visit) {
  constexpr size_t kPieceBytes = size_t{2}
                                 << 20;  // a huge page, which one thread should touch first
  const size_t piece = kPieceBytes / element_bytes;
  tbb::parallel_for(size_t{0}, count, piece, [&](size_t begin) {
    throw_if_cancelled();
    visit(begin, std::min(count, begin + piece));
  });
}

// No number may be outside [least, most]. It does not stop early, which lets it be vector code.
template <class T>
std::span<const T> read_within(const Container& file, std::string_view name, uint64_t size, T least,
                               T most) {
  const auto values = file.array<T>(name, size);
  for_each_piece(values.size(), sizeof(T), [&, least, most](size_t begin, size_t end) {
    uint32_t within = 1;
    for (const T value : values.subspan(begin, end - begin)) {
      within &= uint32_t{value >= least} & uint32_t{value <= most};
    }
    file.require(within != 0, name);
  });
  return values;
}

std::span<const float> read_numbers(const Container& file, const std::string& name, uint64_t size,
                                    float least = -kMaxParameter, float most = kMaxParameter) {
  return read_within(file, name, size, least, most);
}

Factors read_factors(const Container& file, const std::string& side, uint32_t rank) {
  IdList ids = read_ids(file, side);
  const auto counts = file.array<uint32_t>(side + ".counts", ids.size());
  const auto biases = read_numbers(file, side + ".biases", ids.size());
  const auto vectors = read_numbers(file, side + ".vectors", uint64_t{ids.size()} * rank);

  Factors factors(std::move(ids), counts, rank);
  std::ranges::copy(biases, factors.biases.begin());
  for_each_piece(factors.rows(), factors.stride * sizeof(float), [&](size_t begin, size_t end) {
    for (auto row = static_cast<uint32_t>(begin); row < end; ++row) {
      std::ranges::copy(vectors.subspan(size_t{row} * rank, rank), factors.row(row));
    }
  });
  factors.feature_map = read_feature_map(file, side, rank);
  return factors;
}

template <class T>
void write_seen(ContainerWriter& file, std::string_view section, const SeenItems& seen) {
  struct Part {
    SparseRows<T> scratch;
    std::string bytes;
  };
  const auto gather = [&](size_t number, Part& part) {
    part.bytes.clear();
    seen.visit(number, part.scratch,
               [&](uint32_t /*user*/, std::span<const T> row) { part.bytes += bytes_of(row); });
  };
  file.begin(section);
  make_in_order<Part>(seen.parts(), gather, [&](const Part& part) { file.append(part.bytes); });
  check_mapped_file(seen.source());
}

void write_held_out(ContainerWriter& file, const SparseRows<uint32_t>& held_out) {
  std::vector<uint32_t> counts(held_out.rows());
  file.begin("rated.held_out");
  for (uint32_t user = 0; user < held_out.rows(); ++user) {
    file.append(bytes_of(held_out[user]));
    counts[user] = static_cast<uint32_t>(held_out[user].size());
  }
  file.add("user.held_out", counts);
}

// A view of a section with `counts` item rows for each user.
SparseRows<uint32_t> read_items_by_user(const Container& file, std::string_view section,
                                        std::span<const uint32_t> counts,
                                        const Factorization& model) {
  const auto items =
      read_within<uint32_t>(file, section, std::reduce(counts.begin(), counts.end(), uint64_t{0}),
                            0, model.items.rows() - 1);
  MappedFile::expect_lookups(bytes_of(items));
  return {counts, items};
}

uint64_t bytes_when_loaded(const Container& file, const Settings& settings) {
  const auto rows_of = [&](const std::string& side) {
    return static_cast<uint32_t>(file.array<uint32_t>(side + ".counts").size());
  };
  const uint64_t rows = uint64_t{rows_of("user")} + rows_of("item");
  constexpr uint64_t kBesidesFactors = 32;  // a row's bias, count, and bounds of id and seen items
  uint64_t bytes = factor_bytes(rows, settings.rank) + rows * kBesidesFactors +
                   file.text("user.id.text").size() + file.text("item.id.text").size();
  for (const ExtraShape& extra :
       family_of(settings.model).extra_shapes(settings, rows_of("item"))) {
    bytes += extra.size * sizeof(float);
  }
  return bytes;
}

}  // namespace

void save_model(const TrainedModel& trained, const std::string& path) {
  const Factorization& model = trained.model;
  const bool as_version1 = version1::can_hold(model.settings) &&
                           version1::can_hold(trained.history) && trained.held_out.rows() == 0 &&
                           model.stats.has_values && !model.users.feature_map &&
                           !model.items.feature_map;
  ContainerWriter file(kModelFile, as_version1 ? 1 : kModelFile.version, path);
  write_settings(file, model.settings);
  write_stats(file, model.stats);
  write_history(file, trained.history);
  write_factors(file, "user", model.users, model.settings.rank);
  write_factors(file, "item", model.items, model.settings.rank);
  for (const ExtraArray& extra : model.extras) file.add(extra.shape.name, extra.values);
  if (trained.held_out.rows() > 0) write_held_out(file, trained.held_out);
  if (keeps_values(model.settings)) write_seen<float>(file, "rated.values", trained.seen);
  write_seen<uint32_t>(file, "rated", trained.seen);
  file.publish();
}

TrainedModel open_model(const std::string& path, uint64_t memory) {
  const auto file = std::make_shared<const Container>(kModelFile, path, "rated");
  const Settings settings = read_settings(*file);
  const RatingStats stats = read_stats(*file);
  History history = read_history(*file, settings.epochs);
  require_memory_for("loading", path, bytes_when_loaded(*file, settings), memory);
  Factors users = read_factors(*file, "user", settings.rank);
  Factorization model(settings, stats, std::move(users),
                      read_factors(*file, "item", settings.rank));
  for (auto& [shape, values] : model.extras) {
    std::ranges::copy(
        read_numbers(*file, std::string(shape.name), shape.size, shape.least, shape.most),
        values.begin());
  }
  SparseRows<uint32_t> rated = read_items_by_user(*file, "rated", model.users.counts, model);
  SparseRows<float> values;
  if (keeps_values(model.settings)) {
    values = {model.users.counts, read_numbers(*file, "rated.values", rated.entries().size(),
                                               model.stats.min, model.stats.max)};
  }
  SeenItems seen(std::move(rated), file, std::move(values));
  SparseRows<uint32_t> held_out;
  if (file->has("user.held_out")) {
    held_out = read_items_by_user(
        *file, "rated.held_out", file->array<uint32_t>("user.held_out", model.users.rows()), model);
  }
  return {std::move(model), std::move(history), std::move(seen), std::move(held_out)};
}

}  // namespace tilemf
