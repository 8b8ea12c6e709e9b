#pragma once

#include "apps/cli/flags/flags.h"
#include "tilemf/model.h"

namespace tilemf {

// The flags of the commands that make or judge lists of items.
struct ListFlags {
  std::optional<uint32_t> top;
  std::optional<uint32_t> min_ratings;

  void declare(Flags& flags, std::string top_help);
  ListOptions options() const { return {top.value_or(ListOptions().top), min_ratings}; }
};

// Logs how many of a model's items lists may hold, if that is not all.
void log_candidates(uint32_t candidates, uint32_t min_ratings, const Model& model);

// Prints ranked items as rows, with a last column of titles if --titles is given.
class ListPrinter {
 public:
  using MakeLists = std::function<Lists(std::span<const std::string_view> owners)>;
  struct Columns {
    std::string_view owner;
    std::string_view item;
  };

  void declare(Flags& flags);
  // Reads the titles. The model must outlive this.
  void prepare(const Model& model, const TextOptions& text);
  // Asks for the lists of a few owners at a time, so that memory does not follow their number.
  void print(std::span<const std::string_view> owners, uint32_t top, const MakeLists& make,
             const Columns& columns, bool json) const;

 private:
  std::string path_;
  const Model* model_ = nullptr;
  IdList titles_;  // by item row
};

}  // namespace tilemf
