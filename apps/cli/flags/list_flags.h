// The flags of the commands that make lists of items.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/cli/flags/flags.h"
#include "core/model/model.h"
#include "core/ranking/top_list.h"
#include "io/file/table.h"

namespace tilemf {

struct ListFlags {
  std::optional<uint32_t> top;
  std::optional<uint32_t> min_ratings;

  void declare(Flags& flags, std::string top_help);
  // Throws UsageError.
  void validate() const;
  uint32_t length() const { return top.value_or(10); }
  // The items that lists may hold. Logs how many are left out.
  std::vector<uint32_t> candidates(const Model& model) const;
};

// Rows of ranked items, with a last column of titles if --titles is given.
class ListPrinter {
 public:
  void declare(Flags& flags);
  // Reads the titles. `items` must outlive this.
  void prepare(const IdList& items, const std::string& encoding);

  Table table(std::string_view owner_column, std::string_view item_column, bool json) const;
  void add(TableRows& rows, std::string_view owner, const Ranking& ranking) const;

 private:
  std::string path_;
  const IdList* items_ = nullptr;
  IdList titles_;  // by item row
};

// The row of an id that the user typed. Throws, with `remedy`, if the model does not have it.
uint32_t row_of(const IdList& ids, std::string_view id, std::string_view noun,
                const std::string& model_path, std::string_view remedy);

}  // namespace tilemf
