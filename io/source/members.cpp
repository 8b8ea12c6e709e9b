#include "io/source/members.h"

#include <algorithm>
#include <filesystem>
#include <span>

#include <fmt/format.h>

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

// Hidden files, what file managers leave behind, and the notes that come with a data set.
bool is_clutter(const std::string& path) {
  const std::string name = plain_name(path);
  return path.find("__MACOSX/") != std::string::npos || name.starts_with('.') ||
         name.starts_with("readme") || name.starts_with("licen") || name.ends_with(".md") ||
         is_one_of(name, "thumbs.db desktop.ini");
}

std::string list_some(std::span<const std::string> paths) {
  const size_t shown = std::min<size_t>(paths.size(), 6);
  return printable(fmt::format("{}{}", fmt::join(paths.first(shown), ", "),
                               shown < paths.size() ? " and more" : ""));
}

}  // namespace

std::string choose_member(const std::string& container, std::vector<std::string> paths,
                          const Wanted& wanted) {
  std::erase_if(paths, is_clutter);
  std::ranges::sort(paths);
  const auto unusual = [&](const std::string& path) {
    return std::ranges::count(wanted.names, plain_name(path)) == 0;
  };
  if (!std::ranges::all_of(paths, unusual)) std::erase_if(paths, unusual);
  if (paths.size() == 1) return paths.front();
  if (paths.empty()) {
    throw DataError("{}: it holds no table of {}, such as {}", container, wanted.contents,
                    fmt::join(wanted.names, " or "));
  }
  throw DataError("{}: the {} could be in any of {}; pass the file itself", container,
                  wanted.contents, list_some(paths));
}

std::string find_in_folder(const std::string& folder, const Wanted& wanted) {
  std::vector<std::string> paths;
  std::error_code failure;
  fs::recursive_directory_iterator walk(folder, failure);
  for (; !failure && walk != fs::end(walk); walk.increment(failure)) {
    const bool hidden = walk->path().filename().string().starts_with('.');
    if (hidden || walk.depth() > 0) walk.disable_recursion_pending();
    std::error_code dangling;
    if (walk->is_regular_file(dangling)) paths.push_back(walk->path().lexically_relative(folder));
  }
  if (failure) {
    throw IoError("{}: cannot list the folder: {}; pass the file itself", printable(folder),
                  failure.message());
  }
  return fs::path(folder) / choose_member(printable(folder), std::move(paths), wanted);
}

}  // namespace tilemf
