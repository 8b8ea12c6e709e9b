#pragma once

#include <string>
#include <string_view>

namespace tilemf {

// `text` as one word of a shell command, without control codes.
std::string shell_word(std::string_view text);

}  // namespace tilemf
