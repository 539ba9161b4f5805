#include "core/logs/compare/series_pairing.h"

#include <array>
#include <unordered_map>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/logs/compare/series_traits.h"
#include "core/plan/run_setup.h"
#include "core/trace/series_name.h"

namespace twinrun {
namespace {

constexpr std::size_t none = std::string::npos;

/// Ways for two names to match, from strict to loose. "Train/Loss" has the words of "train_loss",
/// and the meaning of "loss".
enum class Likeness : std::uint8_t { spelling, words, meaning };
constexpr std::array likenesses{Likeness::spelling, Likeness::words, Likeness::meaning};

std::string key_of(const std::string& name, Likeness likeness) {
    if (likeness == Likeness::spelling) {
        return name;
    }
    std::string key;
    for (const std::string& word : words_of(name)) {
        if (likeness == Likeness::meaning && is_one_of(word, {"valid", "validation", "eval"})) {
            key += "val";
        } else if (likeness == Likeness::meaning && word == "accuracy") {
            key += "acc";
        } else if (likeness == Likeness::words || !names_training({word})) {
            key += word;
        }
    }
    if (likeness == Likeness::meaning && key == "learningrate") {
        return "lr";
    }
    return key.empty() ? name : key;
}

/// For each series of A, the index of the same series in B, or `none`.
using Twins = std::vector<std::size_t>;

Twins twins_by_name(const RunOverview& a, const RunOverview& b) {
    Twins twins(a.losses.size(), none);
    std::vector<bool> is_taken(b.losses.size());
    for (const Likeness likeness : likenesses) {
        std::unordered_map<std::string, std::size_t> free;
        for (std::size_t index = 0; index < b.losses.size(); ++index) {
            if (!is_taken[index]) {
                free.emplace(key_of(b.losses[index].name, likeness), index);
            }
        }
        for (std::size_t index = 0; index < twins.size(); ++index) {
            const auto found = free.find(key_of(a.losses[index].name, likeness));
            if (twins[index] == none && found != free.end()) {
                twins[index] = found->second;
                is_taken[found->second] = true;
                free.erase(found);
            }
        }
    }
    return twins;
}

std::size_t find_by_name(const RunOverview& run, const std::string& name) {
    for (const Likeness likeness : likenesses) {
        const auto found = std::ranges::find(run.losses, key_of(name, likeness), [&](auto& series) {
            return key_of(series.name, likeness);
        });
        if (found != run.losses.end()) {
            return found - run.losses.begin();
        }
    }
    return none;
}

std::size_t require_name(const RunOverview& run, const std::string& name, const std::string& side) {
    const std::size_t index = find_by_name(run, name);
    if (index != none) {
        return index;
    }
    constexpr std::size_t most_listed = 100;
    std::vector<std::string> names;
    for (std::size_t next = 0; next < std::min(run.losses.size(), most_listed); ++next) {
        names.push_back(run.losses[next].name);
    }
    const std::string file = RunSetup(run.info).file;
    throw Error("Run " + side + (file.empty() ? "" : " (" + file + ")") + " has no series named " +
                printable(name) + ": give --series one of " + join(names, ", ") +
                (run.losses.size() > most_listed ? " and so on" : "") +
                ", or pair two names as A_NAME=B_NAME.");
}

using IndexPair = std::pair<std::size_t, std::size_t>;

/// Finds the series that "NAME" or "A_NAME=B_NAME" stands for. A name may have an equals sign of
/// its own, as "recall@thr=0.5" does.
IndexPair resolve_choice(const RunOverview& a, const RunOverview& b, const std::string& choice) {
    const bool is_a_name =
        std::ranges::find(a.losses, choice, &ScalarSeries::name) != a.losses.end();
    std::size_t sign = is_a_name ? none : choice.find('=');
    for (std::size_t next = sign; next != none; next = choice.find('=', next + 1)) {
        sign = find_by_name(a, choice.substr(0, next)) != none ? next : sign;
    }
    const std::size_t in_a = require_name(a, choice.substr(0, sign), "A");
    return {in_a, require_name(b, sign == none ? choice : choice.substr(sign + 1), "B")};
}

/// Returns the index of each run's loss, or `none` for a run without one. The two are compared only
/// if `twins` links them afterwards, which it may do even though their names differ.
IndexPair pair_losses(const RunOverview& a, const RunOverview& b, Twins& twins) {
    const std::size_t in_a = find_loss(a).value_or(none);
    const std::size_t in_b = find_loss(b).value_or(none);
    const auto twin_of_b = in_b == none ? twins.end() : std::ranges::find(twins, in_b);
    const auto is_loss = [](const RunOverview& run, std::size_t index) {
        return index != none &&
               (run.info.kind == RunKind::recording || may_be_loss(run.losses[index]));
    };
    // A final "train_loss" is not the twin of a "train_loss" that is logged at each step.
    const bool is_twin_the_loss =
        in_a != none && twins[in_a] != none &&
        (in_b == none || 2 * b.losses[twins[in_a]].values.size() >= b.losses[in_b].values.size());
    if (is_twin_the_loss) {
        return {in_a, twins[in_a]};
    }
    if (is_loss(a, in_a) && is_loss(b, in_b)) {
        const std::size_t other = twin_of_b - twins.begin();
        if (twin_of_b != twins.end() &&
            2 * a.losses[other].values.size() >= a.losses[in_a].values.size()) {
            return {other, in_b};
        }
        std::ranges::replace(twins, in_b, none);
        twins[in_a] = in_b;
    } else if (twin_of_b != twins.end()) {
        return {twin_of_b - twins.begin(), in_b};
    }
    return {in_a, in_b};
}

bool is_set_aside(std::string_view name) {
    return has_text(name, repeat_suffix) || has_text(name, before_suffix);
}

/// If both series of a pair have a companion such as "#repeat", adds the companions as a pair too.
/// Their names need not match, as those of the two series need not.
void add_set_aside(const RunOverview& a, const RunOverview& b, std::vector<IndexPair>& pairs) {
    for (const auto& [in_a, in_b] : std::vector(pairs)) {
        const std::string& name = a.losses[in_a].name;
        for (std::size_t index = 0; index < a.losses.size(); ++index) {
            const std::string& other = a.losses[index].name;
            if (!other.starts_with(name + "#") || !is_set_aside(other)) {
                continue;
            }
            const auto twin = std::ranges::find(
                b.losses, b.losses[in_b].name + other.substr(name.size()), &ScalarSeries::name);
            const IndexPair pair(index, twin - b.losses.begin());
            if (twin != b.losses.end() && std::ranges::find(pairs, pair) == pairs.end()) {
                pairs.push_back(pair);
            }
        }
    }
}

/// Moves one series to the front. Returns a function that finds any series by its old index.
auto move_to_front(RunOverview& run, std::size_t index) {
    if (index != none) {
        const auto loss = run.losses.begin() + static_cast<std::ptrdiff_t>(index);
        std::rotate(run.losses.begin(), loss, loss + 1);
    }
    return [&run, index](std::size_t old) {
        const std::size_t shifted = index != none && old < index ? old + 1 : old;
        return &run.losses[old == index ? 0 : shifted];
    };
}

std::optional<LeftOut> reason_to_skip(const SeriesPair& pair, bool has_choice) {
    if (has_choice) {
        return LeftOut::not_chosen;
    }
    for (const ScalarSeries* series : {pair.a, pair.b}) {
        if (const auto reason = series == nullptr ? std::nullopt : reason_to_leave_out(*series)) {
            return reason;
        }
    }
    if (pair.a == nullptr) {
        return pair.b != nullptr && is_set_aside(pair.b->name) ? LeftOut::set_aside_in_b
                                                               : LeftOut::only_in_b;
    }
    if (pair.b == nullptr) {
        return is_set_aside(pair.a->name) ? LeftOut::set_aside_in_a : LeftOut::only_in_a;
    }
    return may_be_timing(*pair.a) ? std::optional(LeftOut::time) : std::nullopt;
}

}  // namespace

Pairing pair_series(RunOverview& a, RunOverview& b, std::span<const std::string> chosen) {
    Twins twins = twins_by_name(a, b);
    std::vector<IndexPair> required;  // These pairs are always compared, and the loss comes first.
    for (const std::string& choice : chosen) {
        const IndexPair pair = resolve_choice(a, b, choice);
        if (std::ranges::find(required, pair) == required.end()) {
            required.push_back(pair);
        }
    }
    const IndexPair loss = chosen.empty() ? pair_losses(a, b, twins) : required.front();
    if (chosen.empty() && loss.first != none && loss.second != none &&
        twins[loss.first] == loss.second) {
        required.push_back(loss);
    }
    add_set_aside(a, b, required);
    const auto series_a = move_to_front(a, loss.first);
    const auto series_b = move_to_front(b, loss.second);

    Pairing pairing{.has_loss = !required.empty()};
    std::vector<bool> done_a(a.losses.size());
    std::vector<bool> done_b(b.losses.size());
    const auto add = [&](std::size_t in_a, std::size_t in_b) -> SeriesPair& {
        SeriesPair& pair = pairing.pairs.emplace_back();
        if (in_a != none) {
            pair.a = series_a(in_a);
            done_a[in_a] = true;
        }
        if (in_b != none) {
            pair.b = series_b(in_b);
            done_b[in_b] = true;
        }
        return pair;
    };
    for (const auto& [in_a, in_b] : required) {
        add(in_a, in_b);
    }
    for (std::size_t index = 0; index < twins.size(); ++index) {
        if (!done_a[index]) {
            add(index, twins[index] != none && !done_b[twins[index]] ? twins[index] : none);
        }
    }
    for (std::size_t index = 0; index < done_b.size(); ++index) {
        if (!done_b[index]) {
            add(none, index);
        }
    }
    for (SeriesPair& pair : std::span(pairing.pairs).subspan(required.size())) {
        pair.left_out = reason_to_skip(pair, !chosen.empty());
    }
    std::ranges::stable_partition(pairing.pairs, std::logical_not(), &SeriesPair::left_out);
    return pairing;
}

}  // namespace twinrun
