#pragma once

#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

namespace twinrun {

/// Follows the file that a run prints to, in memory that does not grow with it.
class RunOutput {
public:
    /// A longer line is passed on in pieces.
    static constexpr std::size_t longest_line = std::size_t{1} << 20;

    using TakeLine = std::function<void(const std::string&)>;

    explicit RunOutput(const std::filesystem::path& file) : file_(file, std::ios::binary) {}

    /// Passes on lines that were completed since the last call. Unless it `is_final`, the call
    /// returns soon, however much has been printed. A progress bar that redraws its line gives only
    /// its last state. Secrets are masked.
    void read(bool is_final, const TakeLine& take = [](const std::string&) {});

    /// Up to 500, each cut to 1,000 bytes.
    [[nodiscard]] std::vector<std::string> last_lines() const {
        return {last_lines_.begin(), last_lines_.end()};
    }

private:
    void add_to_line(std::string_view piece);
    void end_line(const TakeLine& take);

    std::ifstream file_;
    std::string line_;
    std::deque<std::string> last_lines_;
};

}  // namespace twinrun
