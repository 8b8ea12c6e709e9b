#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tilemf::test {

// The path of a file in memory that holds `bytes` until the next call with this slot, 0 or 1.
const std::string& file_holding(std::span<const uint8_t> bytes, size_t slot = 0);

// Aborts, which libFuzzer counts as a finding, unless `rule` is empty.
void report_if_broken(std::string_view rule);

// Makes each later refusal a broken rule. Seeds are valid files, unlike what libFuzzer makes of
// them.
void expect_valid_inputs();

// Takes the message with which a reader refused its input.
void report_refusal(std::string_view message);

}  // namespace tilemf::test
