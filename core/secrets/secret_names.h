#pragma once

#include <cstdint>
#include <string_view>

namespace twinrun {

/// Where a name appears. In a command, `token` is a credential. In source code or output, `token`
/// is more often part of a sentence, and `key` a dictionary's key.
enum class Context : std::uint8_t { text, command };

/// Whether a value under that name is a credential, as in `--token …` and `password = "…"`.
bool is_secret(std::string_view name, std::string_view value, Context context);

/// Whether it could be a generated key, and is unlikely to be a word or a name.
bool looks_random(std::string_view value);

/// A regular expression. Every secret's name contains one of these, in any letter case.
constexpr std::string_view secret_stems = "pass|pwd|secret|token|key|credential|auth|cookie|sig";

}  // namespace twinrun
