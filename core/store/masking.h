#pragma once

// Masks the secrets in all of a record's texts. That is done to runs on their way into a session,
// and again to what is read from a session, which may be older than masking.

#include "core/report/inspection.h"
#include "core/report/results.h"

namespace twinrun {

RunInfo masked(RunInfo info);
RunEnd masked(RunEnd end);
void mask_secrets_in(Step& step);
void mask_secrets_in(RunOverview& run);
void mask_secrets_in(Results& results);

/// Drops a checkpoint's string if it holds a secret.
void mask_secrets_in(Inspection& inspection);

/// Also leaves out what is nobody else's business: home folders, and the names in listed folders.
Results for_passing_on(Results results);

}  // namespace twinrun
