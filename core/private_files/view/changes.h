#pragma once

// Changes to a view. Each returns 0 or a negated error number. The user's permissions hold as they
// do for the real files, so that a program fails, or falls back, where it would without twinrun.

#include "core/private_files/view/view.h"

namespace twinrun::files {

enum class Copy : std::uint8_t {
    without_contents,  ///< For a file that is about to be emptied, and for a folder by itself.
    whole              ///< With all that it holds.
};

/// Makes sure that the run's own layer has the entry, so that it can be changed there.
long copy_to_own_layer(const View& view, const Entry& entry, Copy copy);

/// Checks that the run may add or remove that name, and gives its own layer the folder for it.
long prepare_parent(const View& view, const Entry& entry);

/// Hides what the lower layers have at that path. Call `prepare_parent` first.
long hide_lower_layers(const View& view, const Entry& entry);

long remove_entry(const View& view, const Entry& entry, bool as_folder);

/// `flags` are those of renameat2.
long rename_entry(const View& view, const Entry& from, const Entry& to, unsigned flags);

/// Where a change to the entry is made: in the run's own layer, unless the entry is shared.
Path place_to_write(const View& view, const Entry& entry);

/// Says on the run's standard error that a change to that path cannot be made privately, and why.
/// Returns `error`.
long refuse(const View& view, std::string_view path, long error);

}  // namespace twinrun::files
