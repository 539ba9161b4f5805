#pragma once

// Masks the secrets in all of a record's texts. That is done to runs on their way into a session,
// and again to what is read from a session, which may be older than masking.

#include "core/results/results.h"

namespace twinrun {

RunInfo masked(RunInfo info);
RunEnd masked(RunEnd end);
void mask_secrets_in(Step& step);
void mask_secrets_in(RunOverview& run);
void mask_secrets_in(Results& results);

/// Whether the tensor is a checkpoint's string with a secret in it.
bool holds_secret(const LayerKey& key, Layout layout, const std::shared_ptr<const Tensor>& tensor);

/// Also leaves out what is nobody else's business: home folders, and the names in listed folders.
Results for_passing_on(Results results);

}  // namespace twinrun
