#pragma once

// Keeps credentials out of sessions, reports and messages. Each one is replaced by a mask such as
// "[secret-1]". Within a process, equal secrets get equal masks and different ones different masks,
// so that two runs still compare as they would.
//
// A secret that has been seen once, in this process's environment, in a command or under a name
// such as "password", is also masked wherever else it appears. Any thread may call these functions.

#include <map>
#include <string>
#include <vector>

namespace twinrun {

std::string mask_secrets(std::string_view text);

/// For a value that has a name, such as one in a checkpoint.
std::string mask_secrets_in_value(std::string_view name, std::string_view value);

std::vector<std::string> mask_secrets_in_command(std::vector<std::string> command);

/// Call this before reading what that command prints.
inline void learn_secrets_of(const std::vector<std::string>& command) {
    mask_secrets_in_command(command);
}

/// The masks in a text, each once, in the order in which they come.
std::vector<std::string> masks_in(std::string_view text);

/// For each mask, what it stands for.
using SecretValues = std::map<std::string, std::string>;

/// Throws if the command has a mask whose value is missing.
std::vector<std::string> unmask(std::vector<std::string> command, const SecretValues& values);

/// Writes "~" for the user's home folder, and for any path that looks like someone's.
std::string without_home(std::string text);

}  // namespace twinrun
