#include "core/process/run_output.h"

#include <array>

#include "core/secrets/secrets.h"
#include "core/trace/run.h"

namespace twinrun {

void RunOutput::read(bool is_final, const TakeLine& take) {
    constexpr int most_blocks_at_once = 256;
    std::array<char, std::size_t{1} << 16> block{};
    file_.clear();
    // `echo … > /dev/stdout` empties the file, and the run then writes it from its start.
    const auto position = file_.tellg();
    file_.seekg(file_.seekg(0, std::ios::end).tellg() < position ? std::streampos(0) : position);
    for (int blocks = 0; file_ && (is_final || blocks++ < most_blocks_at_once);) {
        std::string_view rest(block.data(), file_.read(block.data(), block.size()).gcount());
        while (!rest.empty()) {
            const std::size_t end = rest.find('\n');
            add_to_line(rest.substr(0, end));
            if (end != std::string_view::npos || line_.size() > longest_line) {
                end_line(take);
            }
            rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
        }
    }
    if (is_final && !line_.empty()) {
        end_line(take);
    }
}

void RunOutput::add_to_line(std::string_view piece) {
    line_ += piece;
    const std::size_t end = line_.find_last_not_of('\r');
    line_.erase(0, end == std::string::npos ? 0 : line_.rfind('\r', end) + 1);
}

void RunOutput::end_line(const TakeLine& take) {
    constexpr std::size_t bytes_kept = 1000;
    std::erase(line_, '\r');
    line_ = mask_secrets(line_);  // Before it is cut, or half of a secret could stay.
    take(line_);
    if (std::ssize(last_lines_) == RunEnd::lines_kept) {
        last_lines_.pop_front();
    }
    last_lines_.push_back(line_.substr(0, bytes_kept));
    line_.clear();
}

}  // namespace twinrun
