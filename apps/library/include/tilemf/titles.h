#pragma once

#include "tilemf/model.h"

namespace tilemf {

// The titles of a model's items, both ways. It never changes, and any thread may use it.
class TILEMF_API Titles {
 public:
  // From MovieLens's movies.csv, movies.dat or u.item, a table like them, or a release's zip or
  // folder. Of the options, only the encoding and the escape count.
  Titles(Model model, const std::string& path, const TextOptions& options = {},
         const Context& context = {});

  // For a row of the model's item_ids(). It is empty where the table has none.
  std::string_view of(uint32_t item) const { return titles_[item]; }

  // The row of the item with this id, or else with this title, or else kUnknownRow. A title need
  // not have its case, its year, its other names in brackets, or its article.
  // Throws, listing the matches, if that leaves several.
  uint32_t find(std::string_view id_or_title) const;
  // The id of what find() finds. Throws, listing titles that hold the text, if there is nothing.
  std::string_view id_for(std::string_view id_or_title) const;
  // A warning, if this id is also the title of another item, as "300" may be.
  std::optional<Message> doubt_about(std::string_view id) const;

  // What to give Model::fold_in() for this file. A person's own export, with a header such as
  // "Name,Year,Rating" and no user column, becomes the ratings of one new user. Titles that fit no
  // item, or several of the same year, are left out with a warning. Any other file comes back
  // unread.
  Data ratings_in(const DataFile& file, const Context& context = {}) const;

  const std::vector<Message>& warnings() const { return warnings_; }

 private:
  std::vector<uint32_t> namesakes_of(std::string_view title) const;
  std::vector<uint32_t> items_called(std::string_view title, std::optional<int> year = {}) const;
  std::string list(std::vector<uint32_t> items) const;

  Model model_;
  std::string source_;
  IdList titles_;
  std::vector<std::optional<int>> years_;
  std::vector<Message> warnings_;
  struct TILEMF_INTERNAL Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace tilemf
