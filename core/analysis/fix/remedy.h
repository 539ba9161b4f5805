#pragma once

#include "core/analysis/finding.h"
#include "core/plan/probe_settings.h"
#include "core/trace/overview.h"

namespace twinrun {

TWINRUN_ENUM(EditKind, seed_global, seed, sort, deterministic_flag,
             constant,   // A clock or the like gives the same values in every run.
             in_order);  // Tasks run, or hand over their results, in the order of their starts.

/// A change to the program's code. The probe can make a run behave as if it had been made.
struct Edit {
    TWINRUN_RECORD(Edit);
    TWINRUN_FIELD(EditKind, kind) = EditKind::seed_global;
    TWINRUN_FIELD(std::string, subject);  ///< A global generator's module, or the line to change.
    TWINRUN_FIELD(std::string, call);
};

/// One thing to try: an op's kernel, some environment variables, an edit, or the portable kernels.
struct Remedy {
    TWINRUN_RECORD(Remedy);
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(Environment, variables);
    TWINRUN_FIELD(std::optional<Edit>, edit);
    TWINRUN_FIELD(bool, is_portable, .column = "portable") = false;

    [[nodiscard]] bool switches_kernels() const { return is_portable || !op.empty(); }

    /// Spelled as on a command line. Empty for an edit.
    [[nodiscard]] std::string text() const;
};

/// Remedies that are tried at once, since one op's result may depend on all of them.
using Remedies = std::vector<Remedy>;

/// The edit that removes what the lead names, if there is one.
std::optional<Edit> edit_for(const Evidence& lead);

/// What can be tried for that origin, without what trials have ruled out. The option that is most
/// likely to work comes first.
std::vector<Remedies> remedies_for(const Finding& origin, const std::vector<RunOverview>& runs);

/// Whether the probe makes that edit by giving an input the same values in every run.
bool steadies_an_input(const Edit& edit);

/// As python/twinrun/probe/variation.py looks it up.
std::string line_for_probe(const Edit& edit);

}  // namespace twinrun
