#include "core/process/run_output.h"

#include <utility>

namespace twinrun {

std::vector<std::string> RunOutput::new_lines(bool is_final) {
    constexpr std::size_t lines_kept = 10;
    std::vector<std::string> lines;
    file_.clear();
    for (std::string piece; std::getline(file_, piece) || !unfinished_.empty(); piece.clear()) {
        unfinished_ += piece;
        const std::size_t end = unfinished_.find_last_not_of('\r');
        unfinished_.erase(0, end == std::string::npos ? 0 : unfinished_.rfind('\r', end) + 1);
        if (file_.eof() && !is_final) {
            break;
        }
        std::erase(unfinished_, '\r');
        last_lines_.push_back(lines.emplace_back(std::exchange(unfinished_, {})));
        if (last_lines_.size() > lines_kept) {
            last_lines_.erase(last_lines_.begin());
        }
    }
    return lines;
}

}  // namespace twinrun
