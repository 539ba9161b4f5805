#pragma once

// The labels that launchers put before each line, to say which process printed it.

#include <cstdint>
#include <optional>
#include <string>

namespace twinrun {

/// Removes the " 3: " of `srun --label` from the line, and returns its number.
std::optional<int> take_task_label(std::string_view& line);

/// Removes the "[default3]:" or "[rank3]:" of torchrun from the line, and returns its number.
std::optional<int> take_role_label(std::string_view& line);

/// Returns "1.3" for process 3 of task 1. `outer` is empty if there is only one launcher.
std::string nested_rank(const std::string& outer, std::int64_t inner);

/// Tells the labels of `srun` from step numbers, which may look the same.
class TaskEvidence {
public:
    void add_line(std::string_view line, bool has_counter);

    /// Task numbers repeat all the time. Step numbers repeat only in a new epoch or a second run,
    /// and have no other counter on their lines.
    [[nodiscard]] bool shows_tasks() const;

private:
    int highest_ = -1;
    std::int64_t new_labels_ = 0;
    std::int64_t repeated_labels_ = 0;
    std::int64_t labelled_counters_ = 0;
    std::int64_t other_counters_ = 0;
};

}  // namespace twinrun
