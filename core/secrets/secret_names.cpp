#include "core/secrets/secret_names.h"

#include <re2/re2.h>

#include "core/base/text.h"
#include "core/base/words.h"

namespace twinrun {
namespace {

enum class Secrecy : std::uint8_t { none, if_random, certain };

/// As in "eos_token" and "loss_per_token".
bool is_about_language(std::string_view qualifier) {
    return is_one_of(
        qualifier, {"pad",     "eos",   "bos",   "unk",         "sep",         "cls",      "mask",
                    "special", "stop",  "start", "end",         "next",        "first",    "last",
                    "per",     "image", "class", "placeholder", "initializer", "instance", "max"});
}

bool is_about_access(std::string_view qualifier) {
    return is_one_of(
        qualifier, {"api", "access", "auth", "private", "bearer", "refresh", "hf", "hub", "github",
                    "wandb", "license", "account", "signing", "encryption", "client"});
}

bool is_in_capitals(std::string_view name) {
    return std::ranges::none_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

Secrecy secrecy_of(std::string_view name, Context context) {
    Words words = words_of(name.substr(0, name.find_last_not_of("_-0123456789") + 1));
    if (words.size() > 2 && has_phrase(words, {"access", "key", "id"})) {
        words.pop_back();
    }
    // Names such as "token_file" and "key_name" only say where a secret is kept.
    if (words.empty() || is_one_of(words.back(), {"file", "path", "dir", "name", "env", "id", "url",
                                                  "len", "length", "type"})) {
        return Secrecy::none;
    }
    const std::string& last = words.back();
    const std::string qualifier = words.size() > 1 ? words[words.size() - 2] : "";
    if (has_one_of(words, {"secret", "passphrase", "credential", "credentials"}) ||
        last.ends_with("password") || last.ends_with("passwd") || last.ends_with("secret") ||
        is_one_of(last, {"apikey", "authtoken", "authorization", "cookie"}) ||
        (is_one_of(last, {"pass", "pwd"}) && is_in_capitals(name) && !qualifier.empty())) {
        return Secrecy::certain;
    }
    if (last == "token" && is_about_language(qualifier)) {
        return Secrecy::none;
    }
    if (is_one_of(last, {"token", "key"})) {
        const bool is_plain_key = last == "key" && !qualifier.empty() && !is_in_capitals(name);
        return is_about_access(qualifier) || (context == Context::command && !is_plain_key)
                   ? Secrecy::certain
                   : Secrecy::if_random;
    }
    return is_one_of(last, {"auth", "pass", "sig", "signature"}) ||
                   (last == "pwd" && !is_in_capitals(name)) ||
                   (is_in_capitals(name) && has_one_of(words, {"token", "key", "password"}))
               ? Secrecy::if_random
               : Secrecy::none;
}

/// True for a flag, a count, a special token such as "<pad>", or a placeholder such as "$TOKEN".
bool holds_nothing(std::string_view value) {
    static const RE2 pattern(
        R"((?i)true|false|none|null|yes|no|on|off|-?\d{0,5}(\.\d*)?(e[-+]?\d+)?|\*+|<.*>|\[.*\]|\{.*\}|\$[{(]?[a-z_]\w*[})]?)");
    return RE2::FullMatch(value, pattern);
}

}  // namespace

bool is_secret(std::string_view name, std::string_view value, Context context) {
    const Secrecy secrecy = secrecy_of(name, context);
    return secrecy != Secrecy::none && !holds_nothing(value) &&
           (secrecy == Secrecy::certain || looks_random(value));
}

bool looks_random(std::string_view value) {
    static const RE2 one_word(R"([\w+=~!#%@-][\w+/=~!#%@-]{7,})");
    static const RE2 two_capitals("[A-Z].*[A-Z]");
    static const RE2 scattered_digits(R"(\d[a-z]+\d.*\d|[a-z]\d{4})");
    return RE2::FullMatch(value, one_word) &&
           (RE2::PartialMatch(value, two_capitals) || RE2::PartialMatch(value, scattered_digits));
}

}  // namespace twinrun
