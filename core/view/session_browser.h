#pragma once

#include <filesystem>

#include "core/results/results.h"
#include "core/tensors/elements.h"
#include "core/tensors/tensor_difference.h"

namespace twinrun {

class SessionReader;

/// One layer's tensor in one step of both runs, ready to be looked at.
struct Inspection {
    StepIndex step = 0;
    LayerDetail layer;
    std::array<Layout, 2> layouts;  ///< Empty for a run that has no such layer.
    std::array<std::shared_ptr<const Tensor>, 2> tensors;  ///< Null where it is not stored.
    /// They come from running both again, and are not those of the session's runs in every bit.
    bool is_from_other_runs = false;
    std::optional<TensorDifference> difference;  ///< If both are stored, and alike.
    std::vector<std::int64_t> contested;  ///< The sorted indices of cells with several writers.
    /// If it is not stored here: the nearest step that has it.
    std::optional<StepIndex> stored_at;

    /// The one that gives the images their shape. Null if neither is stored.
    [[nodiscard]] const Tensor* shown() const {
        return (tensors[0] ? tensors[0] : tensors[1]).get();
    }

    /// Whether each run has a single number here, which words show better than pictures.
    [[nodiscard]] bool is_one_number() const {
        return difference && element_count(*tensors[0]) == 1;
    }
};

/// Reads what a person asks to see of a stored session. Nothing is compared again. The file stays
/// open, so it may be moved or replaced meanwhile. Steps are run A's.
class SessionBrowser {
public:
    /// Ranking the amplifiers reads a few whole steps, which a plain report does without.
    enum class Ranking : std::uint8_t { none, amplifiers };

    explicit SessionBrowser(const std::filesystem::path& path, Ranking ranking = Ranking::none);

    [[nodiscard]] const std::shared_ptr<const Results>& results() const { return results_; }

    /// The last step that has ops. The ops after the run's last step count as one more here.
    [[nodiscard]] StepIndex last_step() const { return last_step_; }

    /// At the finest level at which those steps fit in a few thousand rows.
    [[nodiscard]] DistanceGrid distances(StepRange steps) const;

    /// With no ops and no layers if neither run has that step.
    [[nodiscard]] StepDetail step(StepIndex step) const;

    [[nodiscard]] std::vector<Gain> gains(const StepDetail& detail) const;
    [[nodiscard]] Inspection inspect(const StepDetail& detail, std::size_t layer) const;

    /// Whether any tensor is stored in full.
    [[nodiscard]] bool has_tensors() const;

    /// Call this only if the session's explanation has inputs.
    [[nodiscard]] std::vector<Tensor> replayed_inputs() const;

private:
    [[nodiscard]] Amplifiers find_amplifiers() const;
    void take_kept_tensors(Inspection& inspection) const;
    [[nodiscard]] std::optional<StepIndex> nearest_stored_step(StepIndex step,
                                                               const LayerKey& key) const;

    std::shared_ptr<const SessionReader> reader_;
    std::shared_ptr<const Results> results_;
    std::vector<FindingId> harmless_;
    StepIndex last_step_ = 0;
};

/// The layer to look at first: at the finding if that is in this step, else the first that
/// differs, else the first. The finding may be null.
std::optional<std::size_t> telling_layer(const Finding* finding, const StepDetail& detail);

}  // namespace twinrun
