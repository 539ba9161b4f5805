#pragma once

// A launcher that was killed, or ran out of room, leaves its workspace with the journals in it.

#include "core/pipeline/observer.h"

namespace twinrun {

bool holds_whole_steps(const std::filesystem::path& folder);

/// Opens a session. First, each dead workspace of that path is made into a session that is marked
/// as interrupted and replaces no file; the observer is told of these, and of live ones. If there
/// was no file at that path, the latest of them is what is opened.
///
/// One whose owner is out of sight is only read, unless it is named itself.
///
/// Where such a session cannot be written, its journals stay, and it goes to `spare` or, if that is
/// empty, is opened without being saved.
Outcome open_or_recover(const std::filesystem::path& path, const std::filesystem::path& spare,
                        const Observer& observer);

/// Clears the dead workspaces in the folder of that output, which is about to be written, and in
/// the temporary folder. Steps and the files of runs A and B are saved, and replace nothing. With
/// no output, it clears only the temporary folder.
void clear_leftovers(const std::filesystem::path& output, const Observer& observer);

/// The dead workspaces in that folder that hold something to recover.
std::vector<std::filesystem::path> unrecovered_in(const std::filesystem::path& folder);

}  // namespace twinrun
