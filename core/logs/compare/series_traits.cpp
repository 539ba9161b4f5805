#include "core/logs/compare/series_traits.h"

#include <tuple>

#include "core/base/characters.h"
#include "core/base/text.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

/// Removes a suffix that a reader added to the name, such as "#2".
std::string stem_of(const std::string& name) {
    return name.substr(0, name.find('#', 1));
}

bool has_part(const std::string& name, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return has_text(name, part); });
}

bool is_unlabelled(const Words& words) {
    return (words.size() == 2 && words.front() == "column") || words == Words{"value"};
}

bool names_rate(const std::string& name, const Words& words) {
    const std::string closed = lower_case(name) + ")";
    return has_part(closed, {"/s)", "/sec)", "/second)", "/s/", "/sec/", "/min)"}) ||
           has_part("_" + join(words, "_") + "_", {"_per_s_", "_per_sec_", "_per_second_"}) ||
           has_one_of(words, {"throughput", "speed", "fps", "ips", "wps", "ups", "tps", "sps",
                              "qps", "mfu", "tflops", "tgs"});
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
           has_part(lower, {"(s)", "(us)", "(µs)", "(ns)", "(h)", "(d)", "(day)", "(s/", "(us/"}) ||
           has_part(name, {"(m)"}) || lower.starts_with("s/") ||
           (words.size() > 1 && words.back() == "s" && words.front().starts_with("step"));
}

bool names_memory(const std::string& name, const Words& words) {
    return has_one_of(words, {"mem", "memory", "vram", "ram", "rss", "kb", "mb", "gb", "mib", "gib",
                              "allocated", "reserved"}) ||
           has_part(name, {"MiB", "GiB", "KiB", "(G)"});
}

/// "ms_ssim" is a metric, where "ssim_ms" and "timing/reward" say how long one took.
bool is_metric(const std::string& name, const Words& words) {
    return names_metric(words) && !name.ends_with("s)") && !has_part(name, {"/s/", "/sec"}) &&
           !name.ends_with("/s") && !words.back().ends_with("time") &&
           !has_one_of(words, {"timing", "timer", "took", "elapsed"}) &&
           !lower_case(name).starts_with("time/") &&
           !is_one_of(words.back(),
                      {"s", "ms", "sec", "secs", "second", "seconds", "duration", "latency",
                       "throughput", "mem", "memory", "mb", "gb", "mib", "gib"});
}

/// Whether the values look like seconds or milliseconds since 1970.
bool holds_clock_times(const ScalarSeries& series) {
    const double scale = series.values.front() > 1e12 ? 1e3 : 1;
    return series.values.front() > 1.2e9 * scale && series.values.back() < 4e9 * scale &&
           std::ranges::is_sorted(series.values);
}

bool is_constant(const ScalarSeries& series) {
    return std::ranges::adjacent_find(series.values, std::not_equal_to()) == series.values.end();
}

std::optional<LeftOut> reason_by_values(const ScalarSeries& series, const Words& words) {
    const bool is_whole = series.precision.dtype == DType::int64;
    if (!words.empty() && words.back() == "data" && words.size() <= 2 && !is_whole) {
        return LeftOut::time;  // The loading time in the meters of PyTorch's ImageNet example.
    }
    if (!is_unlabelled(words) || series.values.size() < 2) {
        return std::nullopt;
    }
    if (holds_clock_times(series)) {
        return LeftOut::time;
    }
    return is_whole && series.values.front() >= 100 && is_constant(series)
               ? std::optional(LeftOut::constant)
               : std::nullopt;
}

/// Counts the words, such as "box" or "epoch", that set a loss apart from the total loss of a step.
std::ptrdiff_t count_qualifiers(const Words& words) {
    return std::ranges::count_if(words, [](const std::string& word) {
        return !is_one_of(word, {"loss", "train", "training", "total", "step", "batch", "iter"});
    });
}

bool is_training_loss(const ScalarSeries& series) {
    const Words words = words_of(stem_of(series.name));
    return names_loss(words) && !names_evaluation(words) && !reason_to_leave_out(series);
}

std::optional<std::size_t> find_named_loss(const std::vector<ScalarSeries>& all) {
    std::vector<std::size_t> losses;
    std::size_t longest = 0;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (is_training_loss(all[index])) {
            losses.push_back(index);
            longest = std::max(longest, all[index].values.size());
        }
    }
    if (losses.empty()) {
        return std::nullopt;
    }
    return std::ranges::max(losses, {}, [&](std::size_t index) {
        const std::size_t size = all[index].values.size();
        return std::tuple(!may_be_timing(all[index]), 2 * size >= longest,
                          -count_qualifiers(words_of(all[index].name)), size);
    });
}

}  // namespace

std::optional<LeftOut> reason_to_leave_out(const ScalarSeries& series) {
    if (series.name.ends_with(missing_suffix)) {
        return LeftOut::missing_values;
    }
    const std::string name = stem_of(series.name);
    const Words words = words_of(name);
    if ((names_loss(words) && !name.ends_with("s)")) || is_metric(name, words)) {
        return std::nullopt;
    }
    if (has_one_of(words, {"eta", "remaining"})) {
        return LeftOut::time_left;
    }
    if (names_rate(name, words)) {
        return LeftOut::rate;
    }
    if (names_time(name, words)) {
        return LeftOut::time;
    }
    if (names_memory(name, words)) {
        return LeftOut::memory;
    }
    if (has_one_of(words, {"util", "utilization", "watts", "system", "gpu", "cpu"})) {
        return LeftOut::machine;
    }
    const std::string key = join(words, "");
    if (has_one_of(words, {"pid", "port", "job", "version", "thread", "process"}) ||
        is_one_of(key, {"vnum", "hpmetric", "lineno", "runid", "expid", "workerid"})) {
        return LeftOut::identifier;
    }
    if (is_one_of(key, {"epoch", "trainepoch", "step", "globalstep", "trainglobalstep",
                        "trainerglobalstep", "iter", "iteration"})) {
        return LeftOut::counter;
    }
    return reason_by_values(series, words);
}

std::optional<std::size_t> find_loss(const RunOverview& run) {
    if (run.info.kind == RunKind::recording && !run.losses.empty()) {
        return 0;
    }
    if (const auto named = find_named_loss(run.losses)) {
        return named;
    }
    const auto first = std::ranges::find_if(run.losses, [](const ScalarSeries& series) {
        return series.precision.dtype != DType::int64 && !is_learning_rate(series) &&
               !reason_to_leave_out(series);
    });
    return first == run.losses.end() ? std::nullopt
                                     : std::optional<std::size_t>(first - run.losses.begin());
}

bool may_be_loss(const ScalarSeries& series) {
    return is_training_loss(series) || is_unlabelled(words_of(series.name));
}

bool may_be_timing(const ScalarSeries& series) {
    const Words words = words_of(series.name);
    return has_one_of(words, {"cost"}) &&
           has_one_of(words, {"batch", "step", "iter", "forward", "backward", "load", "io"});
}

bool is_learning_rate(const ScalarSeries& series) {
    return has_one_of(words_of(series.name), {"lr", "learning"});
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
