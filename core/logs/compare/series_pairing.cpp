#include "core/logs/compare/series_pairing.h"

#include <array>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/base/characters.h"
#include "core/base/collect.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/logs/compare/series_traits.h"
#include "core/logs/series_name.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

/// Ways for two names to match, from strict to loose. "Train/Loss" has the words of "train_loss",
/// and the meaning of "loss".
enum class Likeness : std::uint8_t { spelling, words, meaning };
constexpr std::array likenesses{Likeness::spelling, Likeness::words, Likeness::meaning};

using Pairs = std::vector<SeriesPair>;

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

/// Adds every series that is not yet in `pairs`, with the other run's series of that name, if any.
void pair_by_name(RunOverview& a, RunOverview& b, Pairs& pairs) {
    std::set<const ScalarSeries*> taken;
    for (const SeriesPair& pair : pairs) {
        taken.insert({pair.a, pair.b});
    }
    for (ScalarSeries& series : a.losses) {
        if (!taken.contains(&series)) {
            pairs.push_back({&series});
        }
    }
    for (const Likeness likeness : likenesses) {
        std::unordered_map<std::string, ScalarSeries*> free;
        for (ScalarSeries& series : b.losses) {
            if (!taken.contains(&series)) {
                free.emplace(key_of(series.name, likeness), &series);
            }
        }
        for (SeriesPair& pair : pairs) {
            if (pair.b == nullptr) {
                pair.b = std::exchange(free[key_of(pair.a->name, likeness)], nullptr);
                taken.insert(pair.b);
            }
        }
    }
    for (ScalarSeries& series : b.losses) {
        if (!taken.contains(&series)) {
            pairs.push_back({nullptr, &series});
        }
    }
}

ScalarSeries* find_by_name(RunOverview& run, const std::string& name,
                           Likeness loosest = Likeness::meaning) {
    for (const Likeness likeness : likenesses) {
        for (ScalarSeries& series : run.losses) {
            if (likeness <= loosest && key_of(series.name, likeness) == key_of(name, likeness)) {
                return &series;
            }
        }
    }
    return nullptr;
}

ScalarSeries* require_name(RunOverview& run, const std::string& name, const std::string& side) {
    if (ScalarSeries* series = find_by_name(run, name)) {
        return series;
    }
    const auto listed = std::span(run.losses).first(std::min(run.losses.size(), 100UL));
    const std::string file = RunSetup(run.info).file;
    throw Error("Run " + side + (file.empty() ? "" : " (" + file + ")") + " has no series named " +
                printable(name) + ": give --series one of " +
                join(collect(listed, &ScalarSeries::name), ", ") +
                (run.losses.size() > listed.size() ? " and so on" : "") +
                ", or pair two names as A_NAME=B_NAME.");
}

/// Finds the series that "NAME" or "A_NAME=B_NAME" stands for. A name may have an equals sign of
/// its own, as "recall@thr=0.5" does.
SeriesPair resolve_choice(RunOverview& a, RunOverview& b, const std::string& choice) {
    constexpr std::size_t none = std::string::npos;
    std::size_t sign =
        find_by_name(a, choice, Likeness::spelling) != nullptr ? none : choice.find('=');
    for (std::size_t next = sign; next != none; next = choice.find('=', next + 1)) {
        sign = find_by_name(a, choice.substr(0, next)) != nullptr ? next : sign;
    }
    return {require_name(a, choice.substr(0, sign), "A"),
            require_name(b, choice.substr(sign + 1), "B")};
}

/// Returns each run's loss. They are compared unless `left_out` is set, even if their names differ.
SeriesPair pair_losses(RunOverview& a, RunOverview& b) {
    const SeriesPair own{find_loss(a), find_loss(b)};
    const bool are_losses = may_be_loss(own.a, a) && may_be_loss(own.b, b);
    // An accuracy cannot stand in for a run's own loss, nor a final loss for that of each step.
    const auto may_stand_in = [&](const ScalarSeries* partner, const ScalarSeries* loss) {
        return loss == nullptr ||
               ((names_loss(words_of(partner->name)) || !names_loss(words_of(loss->name))) &&
                (!are_losses || 2 * partner->values.size() >= loss->values.size()));
    };
    Pairs pairs;
    pair_by_name(a, b, pairs);
    std::erase_if(pairs,
                  [](const SeriesPair& pair) { return pair.a == nullptr || pair.b == nullptr; });
    if (const auto pair = std::ranges::find(pairs, own.a, &SeriesPair::a);
        pair != pairs.end() && may_stand_in(pair->b, own.b)) {
        return *pair;
    }
    if (const auto pair = std::ranges::find(pairs, own.b, &SeriesPair::b);
        pair != pairs.end() && may_stand_in(pair->a, own.a)) {
        return *pair;
    }
    return {own.a, own.b, are_losses ? std::nullopt : std::optional(LeftOut::only_in_a)};
}

bool is_set_aside(std::string_view name) {
    return has_text(name, repeat_suffix) || has_text(name, before_suffix);
}

/// Adds a pair with its companions such as "#repeat", whose names need not match either.
void require(SeriesPair pair, RunOverview& a, RunOverview& b, Pairs& pairs) {
    const auto add = [&](ScalarSeries* in_a, ScalarSeries* in_b) {
        if (in_b != nullptr && std::ranges::none_of(pairs, [&](const SeriesPair& known) {
                return known.a == in_a && known.b == in_b;
            })) {
            pairs.push_back({in_a, in_b});
        }
    };
    add(pair.a, pair.b);
    for (ScalarSeries& other : a.losses) {
        if (other.name.starts_with(pair.a->name + "#") && is_set_aside(other.name)) {
            const std::string partner = pair.b->name + other.name.substr(pair.a->name.size());
            add(&other, find_by_name(b, partner, Likeness::spelling));
        }
    }
}

void move_to_front(RunOverview& run, ScalarSeries* series) {
    if (series != nullptr) {
        std::rotate(run.losses.data(), series, series + 1);
    }
}

std::optional<LeftOut> reason_to_skip(const SeriesPair& pair) {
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
    const SeriesPair loss =
        chosen.empty() ? pair_losses(a, b) : resolve_choice(a, b, chosen.front());
    move_to_front(a, loss.a);
    move_to_front(b, loss.b);
    Pairing pairing{.has_loss = !loss.left_out};
    if (pairing.has_loss) {
        require({a.losses.data(), b.losses.data()}, a, b, pairing.pairs);
    }
    for (const std::string& choice : chosen) {
        require(resolve_choice(a, b, choice), a, b, pairing.pairs);
    }
    const std::size_t required = pairing.pairs.size();
    pair_by_name(a, b, pairing.pairs);
    for (SeriesPair& pair : std::span(pairing.pairs).subspan(required)) {
        pair.left_out = chosen.empty() ? reason_to_skip(pair) : LeftOut::not_chosen;
    }
    std::ranges::stable_partition(pairing.pairs, std::logical_not(), &SeriesPair::left_out);
    return pairing;
}

}  // namespace twinrun
