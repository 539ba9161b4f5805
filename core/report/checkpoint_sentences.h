#pragma once

#include "core/analysis/report.h"

namespace twinrun {

/// For a verdict of identical or diverged.
std::string checkpoint_headline(const Report& report, const CheckpointReport& files);

std::string checkpoint_detail(const CheckpointReport& files);

/// For the checkpoints that lie beside two logs, whose report has the headline.
std::string checkpoints_beside_logs(const CheckpointReport& files);

/// A line for each tensor, value or file that is not equal.
std::vector<std::string> differing_tensors(const CheckpointReport& files);

}  // namespace twinrun
