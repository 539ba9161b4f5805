#include "cli/size_option.h"

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>

#include "core/base/error.h"
#include "core/base/text.h"

namespace twinrun::cli {

std::uint64_t parse_budget(std::string_view text) {
    // CLI11's sizes are whole numbers, so it is asked only for the size of one unit.
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    std::string unit(text.substr(digits.size()));
    std::erase(unit, ' ');
    const bool is_decimal = unit.size() > 1;  // "1KB" is 1000 bytes, but "1K" is 1024.
    std::string unit_size = "1 " + (unit.empty() ? "MiB" : unit);
    try {
        CLI::AsSizeValue{is_decimal}(unit_size);
        const auto count = parse_number<double>(digits);
        if (const double bytes = count.value_or(0) * std::stod(unit_size);
            count && bytes <= 0x1p53) {
            return static_cast<std::uint64_t>(bytes);
        }
    } catch (const CLI::ValidationError&) {  // NOLINT(bugprone-empty-catch): reported below.
    }
    throw Error("'" + std::string(text) + "' is no budget; give a size such as 256MiB or 2GB.");
}

}  // namespace twinrun::cli
