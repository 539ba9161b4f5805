#include "core/outputs/run_outputs.h"

#include <cmath>
#include <map>

#include "core/analysis/checkpoint_comparison.h"
#include "core/base/characters.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/logs/series_name.h"
#include "core/logs/text/text_cleaning.h"
#include "core/outputs/checkpoint_pair.h"
#include "core/outputs/written_files.h"
#include "core/plan/run_setup.h"
#include "core/secrets/secrets.h"
#include "core/tensors/checkpoints/checkpoint_file.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

/// Keeps the entries that both checkpoints have and, with `only_tensors`, no plain values.
void keep_common_entries(std::array<Step, 2>& entries, bool only_tensors) {
    std::map<std::string, int> uses;
    for (const Step& step : entries) {
        for (const LayerRecord& entry : step.layers) {
            ++uses[entry.key.name.text()];
        }
    }
    for (Step& step : entries) {
        std::erase_if(step.layers, [&](const LayerRecord& entry) {
            return uses[entry.key.name.text()] < 2 ||
                   (only_tensors && entry.key.role != Role::parameter);
        });
    }
}

/// The tensors under each top key, such as "model" or "ema", count as one vector. By itself, a
/// small tensor may be nothing but rounding.
void note_tensor_gaps(const Step& entries, const StepDistances& distances,
                      OutputComparison& result) {
    struct Group {
        double distance = 0;
        double norm = 0;
        const LayerDistance* furthest = nullptr;
    };
    std::unordered_map<LayerKey, const LayerRecord*> records;
    for (const LayerRecord& entry : entries.layers) {
        records[entry.key] = &entry;
    }
    std::map<std::pair<std::string, bool>, Group> groups;
    for (const LayerDistance& layer : distances.layers) {
        const LayerRecord& record = *records.at(layer.key);
        if (layer.key.role != Role::parameter || !std::isfinite(layer.distance.absolute)) {
            continue;  // Two versions may give one name to tensors of two shapes.
        }
        const std::string name = layer.key.name.text();
        const bool is_nested = std::ranges::count(name, '.') > 1;
        Group& group = groups[{is_nested ? name.substr(0, name.find('.')) : "",
                               record.dtype > DType::float64}];
        group.distance = std::hypot(group.distance, layer.distance.absolute);
        group.norm = std::hypot(group.norm, record.summary.norm);
        if (group.furthest == nullptr ||
            layer.distance.absolute > group.furthest->distance.absolute) {
            group.furthest = &layer;
        }
    }
    for (const auto& [key, group] : groups) {
        if (group.distance > 0) {
            // Among whole numbers, such as predictions, the square is the share that has changed.
            const double relative = group.distance / std::max(group.norm, group.distance);
            result.note_gap({group.furthest->key.name.text()},
                            key.second ? relative * relative : relative);
        }
    }
}

class OutputComparer {
public:
    OutputComparer(const OutputPair& outputs, const Results& compared, const Observer& observer)
        : observer_(&observer),
          have_one_setup_(compared.runs[0].info.command == compared.runs[1].info.command &&
                          compared.report && compared.report->environment_differences.empty() &&
                          compared.runs[0].steps == compared.runs[1].steps),
          resumes_(compared.shift_of(1) != 0),
          circumstances_(have_one_setup_) {
        const RunOverview& a = compared.runs[0];
        const RunOverview& b = compared.runs[1];
        rules_ = {.text = {.needs_the_same_lines = have_one_setup_,
                           .needs_the_same_order = !compared.recordings()->is_concurrent,
                           .allows_other_precision = !have_one_setup_,
                           .has_gaps_in_recurring_lines =
                               a.losses.size() == b.losses.size() && a.info.ranks == b.info.ranks},
                  .may_be_appended_to = outputs.b_saw_what_a_wrote};
        circumstances_.add_commands(join(a.info.command, " "), join(b.info.command, " "));
        for (const RunOutputs& run : outputs.runs) {
            if (run.process != 0) {
                circumstances_.add_word(std::to_string(run.process));
            }
        }
    }

    std::vector<OutputComparison> compare(OutputPair outputs) {
        auto& [a, b] = outputs.runs;
        std::vector<OutputComparison> all;
        if (!a.root.empty() && !b.root.empty()) {
            for (const WrittenFile& file : pair_written_files(
                     {a.root, b.root}, outputs.launch_folder, have_one_setup_, circumstances_)) {
                if (auto result = compare_file(file)) {
                    result->name = file.name;
                    all.push_back(std::move(*result));
                }
            }
        }
        // A resumed run prints only its own steps, and its running averages start anew.
        if (!resumes_) {
            TextRules rules = rules_.text;
            rules.needs_the_same_lines &= !a.is_cut && !b.is_cut;
            all.push_back(
                compare_texts(std::move(a.printed), std::move(b.printed), circumstances_, rules));
            all.back().name = printed_output;
        }
        return all;
    }

private:
    /// Empty for a file that says nothing about the runs.
    [[nodiscard]] std::optional<OutputComparison> compare_file(const WrittenFile& file) const {
        const auto& [a, b] = file.paths;
        const bool only_tensors = resumes_ || file.may_be_scratch;
        OutputComparison result;
        if (observer_->should_stop()) {
            throw Stopped();
        }
        if (a.empty() || b.empty()) {
            result.note({.only_in = a.empty() ? Side::b : Side::a});
            return have_one_setup_ && !only_tensors ? std::optional(result) : std::nullopt;
        }
        try {
            if (is_symlink(a) && is_symlink(b)) {
                if (!circumstances_.explain("", read_symlink(a), read_symlink(b))) {
                    result.note({"", read_symlink(a), read_symlink(b)});
                }
                return result;
            }
            if (is_other(symlink_status(a)) || have_equal_bytes(file.paths)) {
                return result;
            }
            if (is_checkpoint_file(a) && is_checkpoint_file(b)) {
                return compare_checkpoint(file.paths, only_tensors);
            }
            return only_tensors
                       ? std::nullopt
                       : std::optional(compare_plain_files(file.paths, circumstances_, rules_));
        } catch (const Stopped&) {
            throw;
        } catch (const std::exception&) {
            result.note({});  // What cannot be read is not equal.
            return result;
        }
    }

    [[nodiscard]] OutputComparison compare_checkpoint(const PathPair& paths,
                                                      bool only_tensors) const {
        auto entries =
            read_checkpoint_pair(paths, circumstances_, {.should_stop = observer_->should_stop});
        if (only_tensors || !have_one_setup_) {
            keep_common_entries(entries, only_tensors);
        }
        const auto [report, distances] = compare_checkpoints(entries[0].layers, entries[1].layers);
        OutputComparison result;
        for (const Finding& first : report.origins) {
            const Evidence& seen = first.evidence;
            const bool has_values = seen.a != seen.b;
            result.note(
                {first.module, has_values ? seen.a : "", has_values ? seen.b : "", seen.only_in});
        }
        note_tensor_gaps(entries[0], distances, result);
        return result;
    }

    const Observer* observer_;
    bool have_one_setup_;
    bool resumes_;
    Circumstances circumstances_;
    FileRules rules_;
};

/// Masks secrets, and then cuts long values down to the part around their first difference.
void make_fit_to_show(OutputPlace& place) {
    constexpr std::size_t longest = 160;
    const std::string key = place.where + " = ";  // Some secrets are known by their name.
    for (std::string* const value : {&place.a, &place.b}) {
        const std::string masked = mask_secrets(key + *value);
        *value = masked.starts_with(key) ? masked.substr(key.size()) : mask_secrets(*value);
    }
    place.where = mask_secrets(place.where);
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(place.a, place.b).in1 - place.a.begin());
    const std::size_t start =
        shared > longest / 2 && std::max(place.a.size(), place.b.size()) > longest
            ? shared - longest / 4
            : 0;
    for (std::string* const value : {&place.a, &place.b}) {
        *value = (start > 0 ? "…" : "") + value->substr(start, longest) +
                 (value->size() > start + longest ? "…" : "");
    }
}

std::vector<OutputComparison> fit_to_store(std::vector<OutputComparison> all) {
    constexpr std::size_t most_listed = 1000;
    std::ranges::stable_partition(all, &OutputComparison::differs);
    all.resize(std::min(all.size(), most_listed));
    for (OutputComparison& output : all) {
        output.name = mask_secrets(output.name);
        make_fit_to_show(output.first);
        if (output.largest_gap) {
            make_fit_to_show(output.largest_gap->place);
        }
    }
    return all;
}

/// Lines pair by their order, so both logs must have the loss at the same steps until one ends.
bool log_the_same_steps(const RunOverview& a, const RunOverview& b) {
    const auto repeats = [](const RunOverview& run) {
        return std::ranges::count(run.losses, run.losses.front().name + std::string(repeat_suffix),
                                  &ScalarSeries::name);
    };
    const std::vector<StepIndex>& of_a = a.losses.front().steps;
    const std::vector<StepIndex>& of_b = b.losses.front().steps;
    const auto [in_a, in_b] = std::ranges::mismatch(of_a, of_b);
    return (in_a == of_a.end() || in_b == of_b.end()) && repeats(a) == repeats(b);
}

}  // namespace

std::vector<OutputComparison> compare_outputs(OutputPair outputs, const Results& compared,
                                              const Observer& observer) {
    // Runs that end at different points have no last results in common. `--steps` may have ended
    // the whole run just before it saved, and let the resumed one finish.
    if (compared.shift_of(1) != 0 &&
        (compared.runs[0].steps != compared.runs[1].steps + compared.shift_of(1) ||
         (compared.report && compared.report->find(Limit::unpaired_tail) != nullptr))) {
        return {};
    }
    OutputComparer comparer(outputs, compared, observer);
    return fit_to_store(comparer.compare(std::move(outputs)));
}

std::vector<OutputComparison> compare_log_lines(const std::array<fs::path, 2>& files,
                                                const Results& compared) {
    const RunOverview& a = compared.runs[0];
    const RunOverview& b = compared.runs[1];
    const auto is_text = [](const fs::path& file) {
        return is_regular_file(file) &&
               !has_text(to_utf8(first_bytes(file, 4096)), std::string_view("\0", 1));
    };
    if (!std::ranges::all_of(files, is_text) ||
        RunSetup(a.info).format != RunSetup(b.info).format || compared.shift_of(1) != 0 ||
        !log_the_same_steps(a, b) || have_equal_bytes(files)) {
        return {};
    }
    OutputComparison result = compare_texts(
        read_log_bytes(files[0]), read_log_bytes(files[1]), Circumstances(true),
        {.needs_the_same_lines = false,
         .allows_other_precision = a.losses.front().precision != b.losses.front().precision});
    result.name = printed_output;
    return fit_to_store({std::move(result)});
}

}  // namespace twinrun
