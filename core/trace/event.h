#pragma once

// An event is something that the program did outside any op. It never counts as a difference, and
// serves to name the line behind one.

#include "core/base/enum_names.h"
#include "core/trace/hash.h"
#include "core/trace/layer_name.h"
#include "core/trace/site.h"

namespace twinrun {

/// Tells one process's random generators apart.
enum class GeneratorId : std::uint32_t {};

// python/twinrun/probe/events.py has the same list.
TWINRUN_ENUM(EventKind,
             // A generator got a seed, which is among its values, or took one from the system. Its
             // subject is "random" or "numpy.random", or else the line that made it. One of
             // PyTorch's has no subject, and goes by its id. In a worker the id is the worker's.
             // `given` is absent for a global generator.
             seeding,
             draw,     // A line's first draw in a step, outside ops. `given` is the state before.
             listing,  // `given` covers the names that a line has listed, and `result` their order.
             loader,   // The batches that follow come from a loader with these settings.
             batch,    // `given` covers the samples' indices. The site is the data set's.
             save, load,    // `result` covers the file.
             load_weights,  // The values are the keys that were "missing" or "unexpected".
             mode,          // A layer is called in another mode than before. The site has set it.
             autocast, recomputation, data_parallel,
             // A launch inside the next compiled graph. `given` and `result` cover its tensors.
             kernel,
             // These are reported at a step's end, and say how things stood during that step.
             optimizer, scheduler, scaler, counters, open_autocast,
             set_order,       // Only sessions of format 2 have this kind, and `counters`.
             input,           // A line's first reading of a clock or the like. `result` covers it.
             launch,          // The site started this process. The values are its parent's seeds.
             attributes,      // The plain state of "modules", "objects" or "variables".
             restore,         // The state of an optimizer, a generator or the like was loaded.
             saved_copy,      // The state of an object was saved that is not the one in training.
             not_restored,    // The optimizer that the site made was not loaded, and another was.
             unportable_op);  // A line's first call of an op that has no portable kernel.

constexpr bool describes_its_whole_step(EventKind kind) {
    return kind >= EventKind::optimizer && kind <= EventKind::set_order;
}

/// A number is kept as one, since each new text would stay in memory for good.
struct EventValue {
    TWINRUN_RECORD(EventValue);
    TWINRUN_FIELD(Symbol, name);
    TWINRUN_FIELD(Symbol, text);  ///< Empty for a number.
    TWINRUN_FIELD(double, number) = 0;
};

struct Sample {
    TWINRUN_RECORD(Sample);
    TWINRUN_FIELD(std::int64_t, index) = -1;  ///< In the data set, or -1 if it has no indices.
    TWINRUN_FIELD(Hash, hash) = Hash::absent;
};

struct Event {
    TWINRUN_RECORD(Event);
    TWINRUN_FIELD(EventKind, kind) = EventKind::seeding;
    /// What it happened to. A later event of the same kind and subject takes its place.
    TWINRUN_FIELD(Symbol, subject);
    TWINRUN_FIELD(Symbol, call);  ///< The function, class or kernel.
    TWINRUN_FIELD(Site, site, .storage = Storage::flat);
    TWINRUN_FIELD(std::uint32_t, ops_before) = 0;
    TWINRUN_FIELD(Rank, rank) = no_rank;
    TWINRUN_FIELD(GeneratorId, generator_id) {};
    TWINRUN_FIELD(Hash, given) = Hash::absent;
    TWINRUN_FIELD(Hash, result) = Hash::absent;
    TWINRUN_FIELD(std::vector<EventValue>, values);
    TWINRUN_FIELD(std::vector<Sample>, samples);
};

}  // namespace twinrun
