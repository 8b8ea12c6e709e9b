#pragma once

#include "apps/cli/flags/flags.h"
#include "tilemf/model.h"

namespace tilemf {

// The flags that choose the items of lists.
class FilterFlags {
 public:
  void declare(Flags& flags);
  // Reads the files.
  ItemFilter filter(const Model& model, const std::string& encoding) const;
  // Logs how many of a model's items the lists could hold, if that is not all.
  void log_candidates(uint32_t candidates, uint32_t min_ratings, const Model& model) const;

 private:
  std::optional<uint32_t> min_ratings_;
  std::string items_;
  std::string exclude_;
};

// The ids in a file with one a line. A first line that is not among `known` may be a header.
std::vector<std::string> read_ids(const std::string& path, const std::string& encoding,
                                  const IdList& known);

}  // namespace tilemf
