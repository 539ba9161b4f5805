#include "core/logs/compare/series_traits.h"

#include <tuple>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/logs/series_name.h"

namespace twinrun {
namespace {

/// Removes what a reader added to the name, such as "rank 1/" or "#2".
std::string stem_of(const std::string& name) {
    return std::string(without_rank(name.substr(0, name.find('#', 1))));
}

bool is_unlabelled(const Words& words) {
    return (words.size() == 2 && words.front() == "column") || words == Words{"value"};
}

bool names_time(const std::string& name, const Words& words) {
    const std::string lower = lower_case(name);
    const bool tells_duration = words.size() > 1 && is_one_of(words.back(), {"in", "after"}) &&
                                has_one_of(words, {"finished", "done", "complete", "completed",
                                                   "trained", "loaded", "saved", "ran"});
    return tells_duration ||
           (has_one_of(words, {"cost"}) && has_one_of(words, {"reader", "data"})) ||
           has_one_of(words, {"timestamp", "ts",      "elapsed", "duration", "date",    "took",
                              "latency",   "dt",      "sec",     "secs",     "seconds", "ms",
                              "mins",      "minutes", "hours",   "days",     "wall",    "clock",
                              "times",     "timer",   "timing",  "created"}) ||
           std::ranges::any_of(words, [](const auto& word) { return word.ends_with("time"); }) ||
           contains_one_of(lower,
                           {"(s)", "(us)", "(µs)", "(ns)", "(h)", "(d)", "(day)", "(s/", "(us/"}) ||
           has_text(name, "(m)") || lower.starts_with("s/") ||
           (words.size() > 1 && words.back() == "s" && !names_metric(words));
}

/// A class may have any name, as in "AP-time" or "f1_TIME". Only a name such as "f1_time" is more
/// likely to say how long the metric took.
bool is_metric_of_class(const std::string& name, const Words& words) {
    const Words start(words.begin(), words.end() - 1);
    const bool is_one_phrase =
        name.ends_with("_" + words.back()) || name.ends_with(" " + words.back());
    return has_one_of(start, {"ap"}) || (names_class_metric(start) && !is_one_phrase);
}

/// "ms_ssim" is a metric, where "ssim_ms" and "timing/reward" say how long one took.
bool is_metric(const std::string& name, const Words& words) {
    if (!names_metric(words) || name.ends_with("s)") ||
        contains_one_of(name + "/", {"/s/", "/sec/"})) {
        return false;
    }
    return is_metric_of_class(name, words) ||
           (!words.back().ends_with("time") && !lower_case(name).starts_with("time/") &&
            !has_one_of(words, {"timing", "timer", "took", "elapsed"}) &&
            !is_one_of(words.back(),
                       {"s", "ms", "sec", "secs", "second", "seconds", "duration", "latency",
                        "throughput", "mem", "memory", "mb", "gb", "mib", "gib"}));
}

std::optional<LeftOut> reason_by_values(const ScalarSeries& series, const Words& words) {
    const bool is_whole = series.precision.dtype == DType::int64;
    if (!words.empty() && words.back() == "data" && words.size() <= 2 && !is_whole) {
        return LeftOut::time;  // The loading time in the meters of PyTorch's ImageNet example.
    }
    if (!is_unlabelled(words) || series.values.size() < 2 ||
        !std::ranges::is_sorted(series.values)) {
        return std::nullopt;
    }
    const double first = series.values.front();
    const double last = series.values.back();
    if (const double scale = first > 1e12 ? 1e3 : 1; first > 1.2e9 * scale && last < 4e9 * scale) {
        return LeftOut::time;  // Seconds or milliseconds since 1970.
    }
    return is_whole && first >= 100 && first == last ? std::optional(LeftOut::constant)
                                                     : std::nullopt;
}

/// Counts the words, such as "box" or "epoch", that set a loss apart from the total loss of a step.
std::ptrdiff_t count_qualifiers(const ScalarSeries& series) {
    return std::ranges::count_if(words_of(series.name), [](const std::string& word) {
        return !is_one_of(word, {"loss", "train", "training", "total", "step", "batch", "iter"});
    });
}

bool is_training_loss(const ScalarSeries& series) {
    return names_training_loss(words_of(stem_of(series.name))) && !reason_to_leave_out(series);
}

}  // namespace

bool names_rate(const std::string& name) {
    const Words words = words_of(name);
    return contains_one_of(lower_case(name) + ")",
                           {"/s)", "/sec)", "/second)", "/s/", "/sec/", "/min)"}) ||
           contains_one_of("_" + join(words, "_") + "_",
                           {"_per_s_", "_per_sec_", "_per_second_", "mfu_", "_hfu_", "flops_"}) ||
           has_one_of(words, {"throughput", "speed", "fps", "ips", "wps", "ups", "tps", "sps",
                              "qps", "tgs"});
}

std::optional<LeftOut> circumstance_named(const std::string& name) {
    const Words words = words_of(name);
    if ((names_loss(words) && !name.ends_with("s)")) || is_metric(name, words)) {
        return std::nullopt;
    }
    if (has_one_of(words, {"eta", "remaining"})) {
        return LeftOut::time_left;
    }
    if (names_rate(name)) {
        return LeftOut::rate;
    }
    if (names_time(name, words)) {
        return LeftOut::time;
    }
    if (has_one_of(words, {"mem", "memory", "vram", "ram", "rss", "kb", "mb", "gb", "mib", "gib",
                           "allocated", "reserved"}) ||
        contains_one_of(name, {"MiB", "GiB", "KiB", "(G)"})) {
        return LeftOut::memory;
    }
    if (has_one_of(words, {"util", "utilization", "watts", "system", "gpu", "cpu"})) {
        return LeftOut::machine;
    }
    if (has_one_of(words, {"pid", "port", "job", "version", "thread", "process"}) ||
        is_one_of(join(words, ""), {"vnum", "hpmetric", "lineno", "runid", "expid", "workerid"})) {
        return LeftOut::identifier;
    }
    return std::nullopt;
}

std::optional<LeftOut> reason_to_leave_out(const ScalarSeries& series) {
    const std::string name = stem_of(series.name);
    const Words words = words_of(name);
    if (const auto reason = circumstance_named(name);
        reason || series.name.ends_with(missing_suffix)) {
        return series.name.ends_with(missing_suffix) ? LeftOut::missing_values : reason;
    }
    if (is_one_of(join(words, ""), {"epoch", "trainepoch", "step", "globalstep", "trainglobalstep",
                                    "trainerglobalstep", "iter", "iteration"})) {
        return LeftOut::counter;
    }
    return names_loss(words) || names_metric(words) ? std::nullopt
                                                    : reason_by_values(series, words);
}

ScalarSeries* find_loss(RunOverview& run) {
    if (run.info.kind == RunKind::recording && !run.losses.empty()) {
        return run.losses.data();
    }
    StepIndex first_step = std::numeric_limits<StepIndex>::max();
    std::size_t longest = 0;
    for (const ScalarSeries& series : run.losses) {
        first_step = std::min(first_step, series.step_of(0));
        longest = std::max(longest, is_training_loss(series) ? series.values.size() : 0);
    }
    const auto score = [&](const ScalarSeries& series) {
        const bool is_named = is_training_loss(series);
        // A series that has no value after the first step is a setting, not a loss.
        const bool fits = (run.steps <= 1 || series.end_step() > first_step + 1) &&
                          (is_named || (series.precision.dtype != DType::int64 &&
                                        !is_learning_rate(series) && !reason_to_leave_out(series)));
        const std::size_t size = is_named ? series.values.size() : 0;
        return std::tuple(fits, series.values.size() > 1, is_named,
                          is_named && !may_be_timing(series), 2 * size >= longest,
                          is_named ? -count_qualifiers(series) : 0, size);
    };
    const auto best = std::ranges::max_element(run.losses, {}, score);
    return best != run.losses.end() && std::get<0>(score(*best)) ? &*best : nullptr;
}

bool may_be_loss(const ScalarSeries* series, const RunOverview& run) {
    return series != nullptr && (run.info.kind == RunKind::recording || is_training_loss(*series) ||
                                 is_unlabelled(words_of(without_rank(series->name))));
}

bool may_be_timing(const ScalarSeries& series) {
    const Words words = words_of(series.name);
    return has_one_of(words, {"cost"}) &&
           has_one_of(words, {"batch", "step", "iter", "forward", "backward", "load", "io"});
}

bool is_learning_rate(const ScalarSeries& series) {
    const Words words = words_of(series.name);
    return !names_loss(words) && (has_text(join(words, ""), "learningrate") ||
                                  (has_one_of(words, {"lr"}) && !names_metric(words)));
}

bool is_sample_index(const ScalarSeries& series) {
    const Words words = words_of(series.name);
    if (series.name.ends_with(text_suffix)) {
        return has_one_of(words, {"file", "filename", "path", "image", "img", "sample"});
    }
    return series.precision.dtype == DType::int64 &&
           has_one_of(words, {"index", "indices", "indexes", "idx", "sample", "id", "ids"}) &&
           !has_one_of(words, {"count", "num", "size", "gpu", "device"}) &&
           words != Words{"batch", "idx"};
}

}  // namespace twinrun
