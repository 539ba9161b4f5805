#pragma once

// Python reports an event's values as names, each with a number or a text. This is the only place
// that knows those names and texts. The rest of the analysis works with the types below.

#include <map>
#include <optional>

#include "core/trace/event.h"

namespace twinrun {

/// The value as a report shows it.
std::string text_of(const EventValue& value);

/// Null if the event has no such value.
const EventValue* find_value(const Event& event, std::string_view name);

/// PyTorch's generators draw in ops. A module's global generator is known only from events: that is
/// Python's, NumPy's, and PyTorch's in a loader's worker, where no ops are recorded. Any other
/// generator is an object that the program or a library has made.
enum class GeneratorOwner : std::uint8_t { torch, module, program };
GeneratorOwner owner_of_generator(std::string_view subject);

bool has_seed(const Event& seeding);

/// The call by which a library's generator would take a seed. Empty if none was found.
std::string way_to_seed(const Event& seeding);

/// Of a line's first reading of a clock or the like.
struct InputValues {
    explicit InputValues(const Event& input);

    std::string kind;  ///< The name of a Symptom.
    std::string shown;
};

bool sets_eval_mode(const Event* mode);
double loss_scale_of(const Event* scaler);

struct LoaderValues {
    explicit LoaderValues(const Event& loader);

    bool keeps_order;
    bool has_workers;
    bool shuffles;
};

/// Of one launch of a generated kernel.
struct LaunchValues {
    explicit LaunchValues(const Event& launch);

    bool adds_atomically;
    std::vector<std::string> fused_lines;
};

/// Whether a launch's value tells how its kernel was built, as its code and its tuning do.
bool describes_the_build(const EventValue& value);

/// Of one call of `load_state_dict`.
struct LoadValues {
    explicit LoadValues(const Event& load);

    std::vector<std::string> missing_keys;
    std::vector<std::string> unexpected_keys;
};

/// What one of an optimizer's settings does.
enum class SettingUse : std::uint8_t {
    learning_rate,
    update_rule,  ///< Such as the momentum.
    bookkeeping,  ///< It picks an implementation, or a scheduler keeps it there.
    unknown
};
SettingUse use_of(const EventValue& setting);

struct OptimizerValues {
    explicit OptimizerValues(const Event& optimizer);

    /// The learning rate and each setting of the update rule, with its value in every group.
    std::map<std::string, std::vector<const EventValue*>> rule;
    double largest_learning_rate = 0;
    std::optional<double> initial_learning_rate;  ///< A scheduler notes it.
    /// Its update is linear in the gradient. That holds for any class with SGD's settings.
    bool is_plain_sgd;
};

/// Whether the scheduler decides by the loss, as ReduceLROnPlateau does.
bool follows_the_loss(const Event& scheduler);

}  // namespace twinrun
