#pragma once

// A lead is an event that stands behind an origin, and the way in which it does.

#include "core/trace/run.h"

namespace twinrun {

TWINRUN_ENUM(Reason,
             // A generator is in different states.
             never_seeded, no_seed, other_seed, seeded_in_one, extra_draw, drawn_apart,
             // A draw should not happen, or happens in another way.
             dropout_in_eval, left_in_training, recomputation, compiler_stream,
             // The data differs.
             listing_order, listing_contents, set_order, other_file, arrival_order, loader_settings,
             other_samples, sample_values,
             // The model runs in another way.
             other_mode, missed_keys, not_loaded, autocast_cache, autocast_settings,
             compiled_in_one, data_parallel_settings, rebuilt_buckets,
             // Inside a compiled graph.
             atomic_kernel, other_kernel, generated_kernel, before_kernel,
             // Training stands at another point.
             schedule, optimizer_settings, loss_scale, counters, swapped_state, lost_generator,
             lost_optimizer_state, lost_position, lost_otherwise);

struct ValueDifference {
    TWINRUN_RECORD(ValueDifference);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(std::string, a);
    TWINRUN_FIELD(std::string, b);
};

struct Lead {
    TWINRUN_RECORD(Lead);
    TWINRUN_FIELD(Reason, reason) = Reason::never_seeded;
    TWINRUN_FIELD(std::string, call);  ///< The function, class or kernel.
    /// A global generator's module, as in "numpy.random", or a sample's index.
    TWINRUN_FIELD(std::string, subject);
    TWINRUN_FIELD(std::string, line);    ///< The user's own. Empty if that is the op's.
    TWINRUN_FIELD(std::string, source);  ///< The library's line, if the user's only calls it.
    /// The first line that drew from the generator, or the lines that a kernel was fused from.
    TWINRUN_FIELD(std::vector<std::string>, other_lines);
    TWINRUN_FIELD(std::vector<std::string>, missing_keys);
    TWINRUN_FIELD(std::vector<std::string>, unexpected_keys);
    TWINRUN_FIELD(std::optional<Side>, run);  ///< The one in which it happened, if not both.
    TWINRUN_FIELD(std::vector<ValueDifference>, values);
};

}  // namespace twinrun
