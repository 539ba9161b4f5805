#pragma once

#include <cstdint>
#include <string_view>

namespace twinrun {

/// Where a name stands. In a command, `token` is a credential. In a program's text or output it is
/// more often a piece of a sentence, and `key` that of a dictionary.
enum class Context : std::uint8_t { text, command };

/// Whether a value under that name is a credential, as in `--token …` and `password = "…"`.
bool is_secret(std::string_view name, std::string_view value, Context context);

/// Whether it could be a generated key, and is unlikely to be a word or a name.
bool looks_random(std::string_view value);

/// A regular expression for the parts of which every name of a secret has one, in any letter case.
constexpr std::string_view secret_stems = "pass|pwd|secret|token|key|credential|auth|cookie|sig";

}  // namespace twinrun
