#include "core/logs/console/rank_prefix.h"

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/steps/counters.h"

namespace twinrun {

std::optional<int> take_task_label(std::string_view& line) {
    const std::size_t begin = skip_spaces(line, 0);
    const std::size_t end = skip_digits(line, begin);
    if (end == begin || (line.substr(end, 2) != ": " && line.substr(end) != ":")) {
        return std::nullopt;
    }
    const auto task = parse_number<int>(line.substr(begin, end - begin));
    line.remove_prefix(task ? std::min(end + 2, line.size()) : 0);
    return task;
}

std::optional<int> take_role_label(std::string_view& line) {
    if (!line.starts_with('[')) {
        return std::nullopt;
    }
    const std::size_t begin = std::min(line.find_first_of("0123456789 :=]"), line.size());
    const std::size_t end = skip_digits(line, begin);
    const auto rank = parse_number<int>(line.substr(begin, end - begin));
    if (!rank || begin == 1 || line.substr(end, 2) != "]:" ||
        is_counter_name(line.substr(0, begin))) {
        return std::nullopt;
    }
    line.remove_prefix(end + 2);
    return rank;
}

std::string nested_rank(const std::string& outer, std::int64_t inner) {
    const std::string name = std::to_string(inner);
    return outer.empty() || outer == name ? name : outer + "." + name;
}

void TaskEvidence::add_line(std::string_view line, bool has_counter) {
    const std::optional<int> task = take_task_label(line);
    (task ? labelled_counters_ : other_counters_) += has_counter ? 1 : 0;
    if (task) {
        ++(*task > highest_ ? new_labels_ : repeated_labels_);
        highest_ = std::max(highest_, *task);
    }
}

bool TaskEvidence::shows_tasks() const {
    return labelled_counters_ > other_counters_
               ? repeated_labels_ >= new_labels_
               : other_counters_ == 0 &&
                     repeated_labels_ >= std::max<std::int64_t>(2 * new_labels_, 1);
}

}  // namespace twinrun
