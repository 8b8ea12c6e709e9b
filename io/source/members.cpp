#include "io/source/members.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"
#include "core/printable.h"
#include "io/source/ascii.h"

namespace tilemf {
namespace {

namespace fs = std::filesystem;

// In lower case, and without the suffix of a compressor.
std::string plain_name(const std::string& path) {
  const fs::path name = lower_case(fs::path(path).filename().string());
  return is_one_of(name.extension().string(), ".gz .zst .xz .bz2") ? name.stem() : name;
}

// Hidden files, what file managers and Spark leave behind, and the notes that come with a data set.
bool is_clutter(const std::string& path) {
  const std::string name = plain_name(path);
  return path.find("__MACOSX/") != std::string::npos || name.starts_with('.') ||
         name.starts_with("readme") || name.starts_with("licen") || name.ends_with(".md") ||
         is_one_of(name, "thumbs.db desktop.ini _success");
}

std::string list_some(std::span<const std::string> paths) {
  const size_t shown = std::min<size_t>(paths.size(), 6);
  return printable(fmt::format("{}{}", fmt::join(paths.first(shown), ", "),
                               shown < paths.size() ? " and more" : ""));
}

// Keeps only the paths whose plain names pass the test, if there are any.
template <class Test>
bool narrow_to(std::vector<std::string>& paths, Test test) {
  const auto fails = [&](const std::string& path) { return !test(fs::path(plain_name(path))); };
  if (std::ranges::all_of(paths, fails)) return false;
  std::erase_if(paths, fails);
  return true;
}

// Adds the files down to `depth` levels below a folder. Folders below it that cannot be listed,
// such as lost+found, are passed over.
std::error_code list_files(const fs::path& folder, int depth, std::vector<fs::path>& files) {
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::end(entry);
       entry.increment(failure)) {
    std::error_code dangling;
    if (entry->is_regular_file(dangling)) {
      files.push_back(entry->path());
    } else if (depth > 0 && !entry->is_symlink(dangling) &&
               !entry->path().filename().string().starts_with('.')) {
      list_files(entry->path(), depth - 1, files);
    }
  }
  return failure;
}

}  // namespace

std::string choose_member(const std::string& container, std::vector<std::string> paths,
                          const Wanted& wanted) {
  std::erase_if(paths, is_clutter);
  std::ranges::sort(paths);
  const auto has_usual_name = [&](const fs::path& name) {
    return std::ranges::count(wanted.names, name.string()) > 0;
  };
  const auto has_usual_stem = [&](const fs::path& name) {
    return is_one_of(name.stem().string(), wanted.stems) &&
           is_one_of(name.extension().string(), ".csv .tsv .dat .txt");
  };
  if (!narrow_to(paths, has_usual_name)) narrow_to(paths, has_usual_stem);
  if (paths.size() == 1) return paths.front();
  if (paths.empty()) {
    throw DataError("{}: it holds no table of {}, such as {}", container, wanted.contents,
                    fmt::join(wanted.names, " or "));
  }
  if (narrow_to(paths, [](const fs::path& name) { return name.string().starts_with("part-"); })) {
    throw DataError(
        "{}: it holds a table in parts ({}), and only one file can be read; join them into one, "
        "with no header but the first",
        container, list_some(paths));
  }
  throw DataError("{}: the {} could be in any of {}; pass the file itself", container,
                  wanted.contents, list_some(paths));
}

std::string find_in_folder(const std::string& folder, const Wanted& wanted) {
  std::vector<fs::path> files;
  if (const std::error_code failure = list_files(folder, 1, files)) {
    throw IoError("{}: cannot list the folder: {}; pass the file itself", printable(folder),
                  failure.message());
  }
  std::vector<std::string> paths;
  paths.reserve(files.size());
  for (const fs::path& file : files) paths.push_back(file.lexically_relative(folder));
  return fs::path(folder) / choose_member(printable(folder), std::move(paths), wanted);
}

}  // namespace tilemf
