#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace twinrun {

/// Follows the file that a run prints to.
class RunOutput {
public:
    explicit RunOutput(const std::filesystem::path& file) : file_(file, std::ios::binary) {}

    /// Returns the lines that were completed since the last call. A progress bar that redraws its
    /// line gives only its last state.
    std::vector<std::string> new_lines(bool is_final);

    /// Enough for the end of a traceback.
    [[nodiscard]] const std::vector<std::string>& last_lines() const { return last_lines_; }

private:
    std::ifstream file_;
    std::string unfinished_;
    std::vector<std::string> last_lines_;
};

}  // namespace twinrun
