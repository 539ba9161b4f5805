#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "core/analysis/report.h"
#include "core/trace/step_comparison.h"

namespace twinrun {

/// One occurrence of a finding. The finding is confirmed once its difference reaches the model.
struct Sighting {
    std::size_t origin;
    StepIndex step;
    std::uint64_t serial;  ///< Rises with each sighting, and so orders them in time.

    [[nodiscard]] FindingId id() const { return static_cast<FindingId>(origin + 1); }
};

using Sightings = std::vector<Sighting>;

/// Groups all draws from one generator since its states began to differ. Only the first of those
/// draws that matters is reported.
enum class Family : std::uint32_t {};

/// Keeps each distinct origin once, and whether it led to the divergence.
class FindingLedger {
public:
    using Revision = std::function<void(Finding&)>;

    /// `complete` is called if the origin is new.
    Sighting add(Finding origin, StepIndex step, const Revision& complete, Family family = {});

    /// Changes the origins of those sightings that are not yet confirmed.
    void revise(const Sightings& sightings, const Revision& revision);

    [[nodiscard]] bool has_confirmed(Family family) const;
    [[nodiscard]] const Finding& origin_of(const Sighting& sighting) const {
        return entries_[sighting.origin].origin;
    }

    void confirm(const Sightings& sightings);
    /// Confirms all origins but the quiet ones.
    void confirm_everything();

    /// Says that the origin is a kernel which gave two results.
    void note_kernel(const Sighting& sighting) { entries_[sighting.origin].is_a_kernel = true; }

    /// For kernels whose difference is probably memory that they left unwritten. Unless it is
    /// confirmed, such an origin is not listed at all.
    void keep_quiet(const Sightings& sightings);

    /// For recordings that cannot show all that became of a kernel's result.
    void confirm_kernels();

    /// For runs that were ended early, and may yet have used a draw unless it was overwritten.
    void confirm_surviving_draws();
    void note_overwritten(const Sightings& sightings);

    /// For differences that the program has read out. They are not harmless, confirmed or not.
    void note_read_out(const Sightings& sightings);

    /// Keeps each origin's earliest occurrence, and drops those that are already confirmed.
    void merge(Sightings& into, const Sightings& from) const;

    [[nodiscard]] std::vector<Finding> confirmed() const { return list(Standing::confirmed); }
    [[nodiscard]] std::vector<Finding> read_out() const { return list(Standing::read_out); }
    [[nodiscard]] std::vector<Finding> harmless() const { return list(Standing::harmless); }
    [[nodiscard]] std::vector<FindingId> harmless_ids() const;

private:
    enum class Standing : std::uint8_t { harmless, read_out, confirmed };

    struct Entry {
        Finding origin;
        std::uint64_t serial;
        Standing standing = Standing::harmless;
        Family family{};
        bool was_overwritten = false;
        bool is_a_kernel = false;
        bool is_quiet = false;
    };

    [[nodiscard]] bool is_settled(const Sighting& sighting) const;
    [[nodiscard]] std::vector<Finding> list(Standing standing) const;

    std::vector<Entry> entries_;
    std::map<std::tuple<Cause, std::optional<Phase>, Rank, std::string, std::string, std::string>,
             std::size_t>
        index_;
    std::uint64_t next_serial_ = 0;
};

}  // namespace twinrun
