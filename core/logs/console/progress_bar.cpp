#include "core/logs/console/progress_bar.h"

#include "core/base/text.h"
#include "core/logs/console/number_tokens.h"

namespace twinrun {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Reads "10/391", "10/?" or "10it".
bool read_count(std::string_view token, ProgressBar& bar) {
    const std::size_t end = skip_digits(token, 0);
    const auto count = parse_number<std::uint32_t>(token.substr(0, end));
    if (!count || (character_at(token, end) != '/' && !is_letter(character_at(token, end)))) {
        return false;
    }
    bar.count = *count;
    bar.total = parse_number<std::uint32_t>(token.substr(end + 1)).value_or(0);
    return true;
}

/// Finds the bracket that opens tqdm's times, as in "[00:01<00:09, " or "[00:01, ".
std::size_t find_times(std::string_view line) {
    for (std::size_t open = line.find('['); open != npos; open = line.find('[', open + 1)) {
        const std::size_t end = skip_clock(line, open + 1);
        if (end > open + 1 && open > 1 && line[open - 1] == ' ' &&
            (character_at(line, end) == '<' || line.substr(end).starts_with(", "))) {
            return open;
        }
    }
    return npos;
}

std::size_t closing_bracket(std::string_view line, std::size_t open) {
    std::int64_t depth = 0;
    for (std::size_t index = open; index < line.size(); ++index) {
        depth += line[index] == '[' ? 1 : 0;
        if (line[index] == ']' && --depth == 0) {
            return index;
        }
    }
    return npos;
}

/// Reads "Epoch 1:  10%|#   | 5/50 [00:01<00:09, 4.5it/s, loss=0.3]"
std::optional<ProgressBar> find_tqdm(std::string_view line) {
    const std::size_t open = find_times(line);
    if (open == npos) {
        return std::nullopt;
    }
    const std::size_t count_begin = line.find_last_of(" |", open - 2) + 1;
    ProgressBar bar{.count_may_lag = true};
    const std::string_view head = line.substr(0, count_begin);
    const std::size_t percent = head.rfind('%');
    // A count such as "1.2M/9.9M" belongs to a download.
    if (!read_count(line.substr(count_begin, open - 1 - count_begin), bar) && percent == npos) {
        return std::nullopt;
    }
    bar.description = trimmed(
        percent == npos ? head : head.substr(0, head.find_last_not_of("0123456789%", percent) + 1));
    const std::size_t close = closing_bracket(line, open);
    if (close == npos) {
        return bar;  // Cut off by the terminal's width or the file's end, perhaps inside a number.
    }
    const std::string_view inside = line.substr(open, close - open);
    const std::size_t rate = inside.find(", ");
    if (const std::size_t values = rate == npos ? npos : inside.find(", ", rate + 1);
        values != npos) {
        bar.values = inside.substr(values + 2);
    }
    bar.printed_after = trimmed(line.substr(close + 1));
    return bar;
}

/// Reads "469/469 [======] - 3s 6ms/step - loss: 0.3", with another bar or with none.
std::optional<ProgressBar> find_keras(std::string_view line) {
    line = trimmed(line);
    if (character_at(line, skip_digits(line, 0)) != '/') {
        return std::nullopt;
    }
    const std::size_t space = std::min(line.find(' '), line.size());
    const std::string_view rest = line.substr(space);
    const bool has_bar = rest.starts_with(" [=") || rest.starts_with(" [.") ||
                         rest.starts_with(" [>") || rest.starts_with(" ##");
    const bool has_seconds =
        rest.starts_with(" - ") && character_at(rest, skip_digits(rest, 3)) == 's';
    ProgressBar bar;
    if ((!has_bar && !has_seconds) || !read_count(line.substr(0, space), bar)) {
        return std::nullopt;
    }
    for (std::size_t dash = rest.find(" - "); dash != npos; dash = rest.find(" - ", dash + 1)) {
        if (is_letter(character_at(rest, dash + 3)) && !rest.substr(dash + 3).starts_with("ETA")) {
            bar.values = rest.substr(dash + 3);
            break;
        }
    }
    return bar;
}

}  // namespace

std::optional<ProgressBar> find_progress_bar(std::string_view line) {
    const auto bar = find_tqdm(line);
    return bar ? bar : find_keras(line);
}

StepIndex BarSteps::step_of(const ProgressBar& bar) {
    if (bar.count < count_ || pass_has_ended_) {
        earlier_passes_ += std::max(step_, total_);
        step_ = 0;
        count_ = 0;
        pass_has_ended_ = false;
    }
    const std::string shown = std::string(bar.description).append(bar.values);
    if (bar.count != count_) {
        skips_counts_ = skips_counts_ || bar.count > count_ + 1;
        step_ = bar.count;
    } else if (bar.count_may_lag && !bar.values.empty() && (bar.total == 0 || step_ < bar.total) &&
               (shown != shown_ || skips_counts_ || step_ > count_ + 1)) {
        ++step_;  // `set_postfix` has drawn the next step's values beside the old count.
    }
    count_ = bar.count;
    total_ = bar.total;
    shown_ = shown;
    return earlier_passes_ + step_;
}

}  // namespace twinrun
