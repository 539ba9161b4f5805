#include "core/analysis/origins/generator_tracker.h"

namespace twinrun {

bool GeneratorTracker::is_in_step(const OpRecord& op, std::size_t run) const {
    return !streams_[run].contains({op.rank, op.generator_id});
}

void GeneratorTracker::add_extra_draw(const OpRecord& op, std::size_t run, const Suspect& suspect) {
    streams_[run][{op.rank, op.generator_id}].extra_draws = {suspect};
}

GeneratorTracker::Finding GeneratorTracker::add_draws(const OpPair& ops, bool results_differ) {
    const bool states_differ = ops.a->generator != ops.b->generator;
    if (states_differ && !results_differ) {
        return {};  // Equal by chance. The next draw will tell.
    }
    Finding finding{.is_news = states_differ};
    for (const std::size_t run : {0, 1}) {
        const OpRecord& op = run == 0 ? *ops.a : *ops.b;
        const Key key{op.rank, op.generator_id};
        const Stream& stream = streams_[run][key];
        finding.is_news &= !stream.has_parted;
        finding.extra_draws.insert(finding.extra_draws.end(), stream.extra_draws.begin(),
                                   stream.extra_draws.end());
        // Even from equal states, draws of different sizes leave the generators apart.
        if (results_differ) {
            streams_[run][key] = {.has_parted = true};
        } else {
            streams_[run].erase(key);
        }
    }
    return finding;
}

}  // namespace twinrun
