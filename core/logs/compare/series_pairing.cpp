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

/// If `pairs_first`, the first series of the two runs are twins whatever their names.
Twins twins_by_name(const RunOverview& a, const RunOverview& b, bool pairs_first) {
    Twins twins(a.losses.size(), none);
    std::vector<bool> is_taken(b.losses.size());
    if (pairs_first) {
        twins[0] = 0;
        is_taken[0] = true;
    }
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

struct Loss {
    const RunOverview* run;
    std::size_t own;   ///< The series that this run alone would give as its loss.
    std::size_t twin;  ///< Its series with the name of the other run's loss.

    [[nodiscard]] bool is_plausible() const {
        return own != none &&
               (run->info.kind == RunKind::recording || may_be_loss(run->losses[own]));
    }

    /// An accuracy cannot stand in for the loss of a run that has one.
    [[nodiscard]] bool twin_may_stand_in() const {
        const auto is_named = [&](std::size_t index) {
            return index != none && names_loss(words_of(run->losses[index].name));
        };
        return twin != none && (is_named(twin) || !is_named(own));
    }

    /// A "train_loss" of each epoch is not the twin of a "train_loss" of each step.
    [[nodiscard]] bool twin_is_as_good() const {
        return twin_may_stand_in() && (own == none || 2 * run->losses[twin].values.size() >=
                                                          run->losses[own].values.size());
    }
};

/// Returns the two series that are compared as the loss, whose names may differ.
std::optional<IndexPair> pair_losses(const RunOverview& a, const RunOverview& b) {
    const Twins twins = twins_by_name(a, b, false);
    const std::size_t own_a = find_loss(a).value_or(none);
    const std::size_t own_b = find_loss(b).value_or(none);
    const auto found = own_b == none ? twins.end() : std::ranges::find(twins, own_b);
    const Loss in_a{&a, own_a, found == twins.end() ? none : found - twins.begin()};
    const Loss in_b{&b, own_b, own_a == none ? none : twins[own_a]};
    const bool are_plausible = in_a.is_plausible() && in_b.is_plausible();
    if (are_plausible ? in_b.twin_is_as_good() : in_b.twin_may_stand_in()) {
        return IndexPair(own_a, in_b.twin);
    }
    if (are_plausible ? in_a.twin_is_as_good() : in_a.twin_may_stand_in()) {
        return IndexPair(in_a.twin, own_b);
    }
    return are_plausible ? std::optional(IndexPair(own_a, own_b)) : std::nullopt;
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

void move_to_front(RunOverview& run, std::size_t index) {
    if (index < run.losses.size()) {
        const auto loss = run.losses.begin() + static_cast<std::ptrdiff_t>(index);
        std::rotate(run.losses.begin(), loss, loss + 1);
    }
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
    const auto loss = chosen.empty() ? pair_losses(a, b) : resolve_choice(a, b, chosen.front());
    move_to_front(a, loss ? loss->first : find_loss(a).value_or(none));
    move_to_front(b, loss ? loss->second : find_loss(b).value_or(none));
    std::vector<IndexPair> required(loss ? 1 : 0);  // These pairs are always compared.
    for (const std::string& choice : chosen) {
        const IndexPair pair = resolve_choice(a, b, choice);
        if (std::ranges::find(required, pair) == required.end()) {
            required.push_back(pair);
        }
    }
    add_set_aside(a, b, required);

    Pairing pairing{.has_loss = loss.has_value()};
    const Twins twins = twins_by_name(a, b, chosen.empty() && loss);
    std::vector<bool> done_a(a.losses.size());
    std::vector<bool> done_b(b.losses.size());
    const auto take = [](RunOverview& run, std::vector<bool>& done, std::size_t index) {
        if (index != none) {
            done[index] = true;
        }
        return index == none ? nullptr : &run.losses[index];
    };
    const auto add = [&](std::size_t in_a, std::size_t in_b) {
        pairing.pairs.push_back({take(a, done_a, in_a), take(b, done_b, in_b)});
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
