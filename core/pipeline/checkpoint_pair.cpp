#include "core/pipeline/checkpoint_pair.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "core/base/characters.h"
#include "core/base/words.h"
#include "core/logs/compare/log_comparison.h"
#include "core/logs/read_logs.h"
#include "core/tensors/checkpoints/checkpoint.h"
#include "core/tensors/checkpoints/tensor_records.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t mebibyte = 1 << 20;
/// Of the tensors that are held in full, for both checkpoints together.
constexpr std::uint64_t most_kept_bytes = 256 * mebibyte;
constexpr std::uint64_t largest_log = 32 * mebibyte;

using Both = std::array<StoredTensors, 2>;
/// Null where a checkpoint lacks the name.
using Namesakes = std::array<StoredTensor*, 2>;

std::map<std::string, Namesakes> by_name(Both& both) {
    std::map<std::string, Namesakes> all;
    for (const std::size_t run : {0, 1}) {
        for (StoredTensor& tensor : both[run]) {
            all[tensor.name][run] = &tensor;
        }
    }
    return all;
}

bool have_equal_bits(const Namesakes& namesakes) {
    return to_layer(*namesakes[0], {}).operand == to_layer(*namesakes[1], {}).operand;
}

bool is_path(const StoredTensor* stored) {
    constexpr std::uint64_t longest_path = 4096;
    if (stored->type != "text" || stored->values.size() > longest_path) {
        return false;
    }
    const auto tensor = read_in_full(*stored);
    const std::string_view text(reinterpret_cast<const char*>(tensor->bytes.data()),
                                tensor->bytes.size());
    return text.starts_with('/') || (has_text(text, "/") && std::ranges::none_of(text, is_space));
}

/// A whole number, such as a count of time steps, is no reading of a clock.
bool is_clock_reading(const StoredTensor* stored) {
    if (stored->kind != StoredKind::value ||
        (stored->type != "float64" && stored->type != "text")) {
        return false;
    }
    const Words words = words_of(stored->name);
    return std::ranges::count(words, "elapsed") > 0 ||
           (!words.empty() && is_one_of(words.back(), {"date", "runtime", "time", "timestamp"}));
}

/// Empty unless both files read as a log of one run, and no number that counts differs.
std::optional<Report> equal_logs(const fs::path& a, const fs::path& b) {
    try {
        auto in_a = read_logs(a);
        auto in_b = read_logs(b);
        if (in_a.size() == 1 && in_b.size() == 1) {
            Report report = compare_logs(in_a.front(), in_b.front(), {}).report;
            return report.verdict == Verdict::identical ? std::optional(std::move(report))
                                                        : std::nullopt;
        }
    } catch (const Error&) {
        return std::nullopt;
    }
    return std::nullopt;
}

/// A configuration has numbers too, but it has neither steps nor times.
bool looks_like_log(const Report& report) {
    return report.steps_compared > 1 || std::ranges::count(report.logs()->series, LeftOut::time,
                                                           &SeriesComparison::left_out) > 0;
}

/// What the two are, if that is why they differ. Otherwise null.
const char* reason_to_set_aside(const Namesakes& namesakes, const std::array<fs::path, 2>& paths) {
    const auto is_small_file = [](const StoredTensor* stored) {
        return stored->kind == StoredKind::file && stored->values.size() <= largest_log;
    };
    if (std::ranges::all_of(namesakes, is_path)) {
        return have_equal_bits(namesakes) ? nullptr : "paths that differ";
    }
    if (std::ranges::all_of(namesakes, is_clock_reading)) {
        return have_equal_bits(namesakes) ? nullptr : "times that differ";
    }
    if (std::ranges::all_of(namesakes, is_small_file) && !have_equal_bits(namesakes)) {
        const auto logs = equal_logs(paths[0] / namesakes[0]->name, paths[1] / namesakes[1]->name);
        return logs && looks_like_log(*logs) ? "bit for bit; as a log, it is equal" : nullptr;
    }
    return nullptr;
}

void set_aside_circumstances(Both& both, const std::array<fs::path, 2>& paths) {
    std::map<std::string, std::string> reasons;
    for (const auto& [name, namesakes] : by_name(both)) {
        const std::size_t run = namesakes[0] != nullptr ? 0 : 1;
        if (namesakes[run]->kind == StoredKind::skipped &&
            (namesakes[1] == nullptr || namesakes[1]->kind == StoredKind::skipped)) {
            reasons[name] = namesakes[run]->type;
        } else if (namesakes[0] != nullptr && namesakes[1] != nullptr) {
            if (const char* const reason = reason_to_set_aside(namesakes, paths)) {
                reasons[name] = reason;
            }
        } else if (namesakes[run]->kind == StoredKind::file) {
            reasons[name] = "only " + run_label(run) + " has this file";
        }
    }
    for (StoredTensors& tensors : both) {
        std::erase_if(tensors,
                      [&](const StoredTensor& tensor) { return reasons.contains(tensor.name); });
        for (const auto& [name, reason] : reasons) {
            tensors.push_back({.name = name, .type = reason, .kind = StoredKind::unread});
        }
    }
}

std::array<Step, 2> hash_both(const Both& both, const Observer& observer) {
    std::uint64_t total = 1;
    for (const StoredTensors& tensors : both) {
        for (const StoredTensor& tensor : tensors) {
            total += tensor.values.size();
        }
    }
    std::atomic<std::uint64_t> done = 0;
    std::atomic<bool> is_abandoned = false;
    const auto hash_all = [&](const StoredTensors& tensors) {
        Step step;
        for (const StoredTensor& tensor : tensors) {
            const auto buffer = static_cast<BufferId>(step.layers.size() + 1);
            step.layers.push_back(to_layer(tensor, buffer, [&](std::size_t bytes) {
                if (done += bytes; is_abandoned) {
                    throw Stopped();
                }
            }));
        }
        return step;
    };
    std::array reading{std::async(std::launch::async, hash_all, std::cref(both[0])),
                       std::async(std::launch::async, hash_all, std::cref(both[1]))};
    std::array<Step, 2> steps;
    for (const std::size_t run : {0, 1}) {
        while (reading[run].wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
            observer.on_share_done(static_cast<double>(done) / static_cast<double>(total));
            is_abandoned = is_abandoned || observer.should_stop();
        }
        steps[run] = reading[run].get();
    }
    return steps;
}

std::vector<Namesakes> in_listed_order(Both& both) {
    const auto all_by_name = by_name(both);
    std::vector<Namesakes> all;
    for (const std::size_t run : {0, 1}) {
        for (const StoredTensor& tensor : both[run]) {
            if (const Namesakes& namesakes = all_by_name.at(tensor.name);
                run == 0 || namesakes[0] == nullptr) {
                all.push_back(namesakes);
            }
        }
    }
    return all;
}

/// A folder's other files are never kept, since a session may be passed on.
void keep_values(Both& both, std::array<Step, 2>& steps) {
    const auto layer_of = [&](const Namesakes& namesakes, std::size_t run) -> LayerRecord& {
        return steps[run].layers[namesakes[run] - both[run].data()];
    };
    const auto differ = [&](const Namesakes& namesakes) {
        return namesakes[0] == nullptr || namesakes[1] == nullptr ||
               layer_of(namesakes, 0).operand.hash != layer_of(namesakes, 1).operand.hash;
    };
    std::vector<Namesakes> wanted = in_listed_order(both);
    std::ranges::stable_partition(wanted, differ);

    std::uint64_t room = most_kept_bytes;
    for (const Namesakes& namesakes : wanted) {
        std::vector<std::size_t> runs;
        std::uint64_t size = 0;
        for (const std::size_t run : {0, 1}) {
            if (namesakes[run] != nullptr && namesakes[run]->kind < StoredKind::file) {
                runs.push_back(run);
                // Types such as uint16 are held in twice their size.
                size += namesakes[run]->values.size() *
                        (namesakes[run]->type.starts_with("uint") ? 2 : 1);
            }
        }
        if (size > room) {
            continue;
        }
        room -= size;
        for (const std::size_t run : runs) {
            layer_of(namesakes, run).tensor = run == 1 && !differ(namesakes)
                                                  ? layer_of(namesakes, 0).tensor
                                                  : read_in_full(*namesakes[run]);
        }
    }
}

}  // namespace

std::array<Step, 2> read_checkpoint_pair(const std::array<fs::path, 2>& paths,
                                         const Observer& observer) {
    Both both{list_checkpoint(paths[0]), list_checkpoint(paths[1])};
    set_aside_circumstances(both, paths);
    std::array<Step, 2> steps = hash_both(both, observer);
    keep_values(both, steps);
    return steps;
}

}  // namespace twinrun
