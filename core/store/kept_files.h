#pragma once

// Moves what runs A and B wrote from their workspace to the folders beside their session.

#include "core/pipeline/observer.h"

namespace twinrun {

/// The folder in a workspace for the private files of a run, if they are to be kept.
std::filesystem::path kept_layer_in(const std::filesystem::path& workspace, std::size_t run);

/// Call this before the runs start, with run A's schedule seed. Keeping their files then takes only
/// renames, and so works even if they fill the disk.
void prepare_to_keep_files(const std::filesystem::path& workspace, std::uint64_t schedule_seed);

/// Throws if the files of that session could not be kept, since something else has their name.
void require_room_for_files(const std::filesystem::path& session);

/// The folder with the files of that session's runs. Empty if it has none, or is no session.
std::filesystem::path folder_of_files(const std::filesystem::path& session);

/// Moves the runs' files from the workspace to the outcome's session, and adds them to its results.
/// Files that are there already get another name, unless they belong to a session that this one
/// `has_replaced`.
void keep_files(const std::filesystem::path& workspace, Outcome& outcome, bool has_replaced,
                const Observer& observer);

/// For runs that left no session. It replaces nothing. Returns the folder, or nothing if the runs
/// wrote no file.
std::filesystem::path keep_files_without_session(const std::filesystem::path& workspace,
                                                 const std::filesystem::path& output);

}  // namespace twinrun
