#include "core/outputs/checkpoint_pair.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/read_logs.h"
#include "core/tensors/checkpoints/checkpoint.h"
#include "core/tensors/checkpoints/tensor_records.h"
#include "core/tensors/elements.h"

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

/// Empty unless it is one number or a short text.
std::optional<std::string> text_of_value(const StoredTensor& stored) {
    constexpr std::uint64_t longest = 4096;
    const bool is_number =
        stored.shape.empty() &&
        (stored.type == "float64" || stored.type == "int64" || stored.type == "bool");
    if (stored.kind != StoredKind::value || stored.values.size() > longest ||
        (!is_number && stored.type != "text")) {
        return std::nullopt;
    }
    const auto tensor = read_in_full(stored);
    if (!is_number) {
        return std::string(reinterpret_cast<const char*>(tensor->bytes.data()),
                           tensor->bytes.size());
    }
    return stored.type == "float64"
               ? format_number(value_at(*tensor, 0))
               : std::to_string(static_cast<std::int64_t>(bits_at(*tensor, 0)));
}

/// A list of settings has numbers too, but no steps.
bool reads_as_a_log(const fs::path& file) try {
    return file_size(file) <= largest_log && read_logs(file).front().steps > 1;
} catch (const Error&) {
    return false;
}

bool differ_by_circumstance(const Namesakes& namesakes, const PathPair& paths,
                            const Circumstances& circumstances) {
    const auto& [a, b] = namesakes;
    if (a->kind == StoredKind::file && b->kind == StoredKind::file) {
        const PathPair files{paths[0] / a->name, paths[1] / b->name};
        return !have_equal_bytes(files) &&
               !compare_plain_files(files, circumstances, {.is_a_log = reads_as_a_log(files[0])})
                    .differs;
    }
    const auto in_a = text_of_value(*a);
    const auto in_b = text_of_value(*b);
    return in_a && in_b && *in_a != *in_b && circumstances.explain(a->name, *in_a, *in_b);
}

/// A name may hold a path or a date, as the keys of Lightning's `best_k_models` do.
std::vector<Namesakes> pair_despite_circumstances(Both& both, const Circumstances& circumstances) {
    std::vector<Namesakes> pairs;
    std::map<std::string, Namesakes> left;
    for (const auto& [name, namesakes] : by_name(both)) {
        const std::size_t run = namesakes[0] != nullptr ? 0 : 1;
        if (namesakes[1 - run] == nullptr) {
            Namesakes& alike = left[circumstances.without_names_and_moments(name)];
            if (alike[run] == nullptr) {
                alike[run] = namesakes[run];
                continue;
            }
        }
        pairs.push_back(namesakes);
    }
    for (const auto& [name, namesakes] : left) {
        pairs.push_back(namesakes);
    }
    return pairs;
}

void set_aside_circumstances(Both& both, const PathPair& paths,
                             const Circumstances& circumstances) {
    std::map<std::string, std::string> reasons;
    for (const Namesakes& namesakes : pair_despite_circumstances(both, circumstances)) {
        const auto& [a, b] = namesakes;
        const StoredTensor& either = a != nullptr ? *a : *b;
        if (either.kind == StoredKind::skipped &&
            (b == nullptr || b->kind == StoredKind::skipped)) {
            reasons[either.name] = either.type;
        } else if (a != nullptr && b != nullptr &&
                   differ_by_circumstance(namesakes, paths, circumstances)) {
            reasons[either.name] = "it differs only in where or when it was written";
        }
        if (a != nullptr && b != nullptr) {
            b->name = a->name;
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

std::array<Step, 2> read_checkpoint_pair(const PathPair& paths, Circumstances circumstances,
                                         const Observer& observer) {
    // A program saves the name of the folder that it writes to.
    const auto folder_of = [](const fs::path& path) {
        return is_directory(path) ? fs::absolute(path) : fs::absolute(path).parent_path();
    };
    circumstances.add_names(folder_of(paths[0]), folder_of(paths[1]));
    Both both{list_checkpoint(paths[0]), list_checkpoint(paths[1])};
    set_aside_circumstances(both, paths, circumstances);
    std::array<Step, 2> steps = hash_both(both, observer);
    keep_values(both, steps);
    return steps;
}

}  // namespace twinrun
