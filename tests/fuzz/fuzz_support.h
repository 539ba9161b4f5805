#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "core/logs/log_table.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace twinrun::fuzz {

/// Each fuzzer defines this. It may throw an Error to refuse the input; other exceptions are bugs.
void read_input(std::string_view input);

/// Aborts unless the condition holds, so that the fuzzer keeps the input.
void require(bool holds, const char* what);

/// The path of a file in memory that holds these bytes until the next call.
std::filesystem::path as_file(std::string_view bytes);

/// Checks what `read_logs` promises of the table's runs, and that none diverges from itself.
void check_log(LogTable table);

/// Checks what `read_checkpoint` promises.
void check_checkpoint(std::string_view bytes);

}  // namespace twinrun::fuzz
