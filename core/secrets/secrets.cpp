#include "core/secrets/secrets.h"

#include <re2/re2.h>

#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/plan/probe_settings.h"
#include "core/secrets/secret_names.h"
#include "core/secrets/secret_search.h"

namespace twinrun {
namespace {

class KnownSecrets {
public:
    KnownSecrets() {
        for (const auto& [name, value] : current_environment()) {
            learn_value(name, value);
        }
    }

    /// For an option or a variable. Returns whether the whole value is a secret.
    bool learn_value(std::string_view name, std::string_view value) {
        // A shorter one would be found inside ordinary words and numbers.
        constexpr std::size_t shortest_sought = 6;
        // As in GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json.
        const bool is_path = value.starts_with('/') && !looks_random(value.substr(1));
        const bool is_whole = !is_path && is_secret(name, value, Context::command);
        for (const std::string_view secret : is_whole ? std::vector{value} : find_secrets(value)) {
            // A run's output is masked line by line.
            for (const std::string& line : split(secret, '\n')) {
                if (line.size() >= shortest_sought) {
                    sought_.insert(line);
                }
            }
        }
        return is_whole;
    }

    std::string mask_of(std::string_view secret) {
        const auto number = numbers_.try_emplace(std::string(secret), numbers_.size() + 1).first;
        return "[secret-" + std::to_string(number->second) + "]";
    }

    std::string mask(std::string_view text) {
        std::vector<std::string_view> found = find_secrets(text);
        for (const std::string_view secret : found) {
            if (looks_random(secret) && sought_.size() < most_sought) {
                sought_.emplace(secret);
            }
        }
        for (const std::string& secret : sought_) {
            for (std::size_t at = text.find(secret); at != std::string_view::npos;
                 at = text.find(secret, at + secret.size())) {
                if (!is_part_of_a_mask(text, at, secret)) {
                    found.push_back(text.substr(at, secret.size()));
                }
            }
        }
        return with_masks(text, std::move(found));
    }

private:
    /// Each known secret costs a search of every text, and a program may print many random "keys".
    static constexpr std::size_t most_sought = 256;

    /// If a password is the word "secret", the masks themselves must not be masked again.
    static bool is_part_of_a_mask(std::string_view text, std::size_t at, std::string_view secret) {
        return at > 0 && secret == "secret" && text.substr(at - 1).starts_with("[secret-");
    }

    /// Parts that overlap get one mask.
    std::string with_masks(std::string_view text, std::vector<std::string_view> parts) {
        std::ranges::sort(parts, {}, &std::string_view::data);
        std::string masked;
        const char* done = text.data();
        for (auto part = parts.begin(); part != parts.end();) {
            const char* const begin = part->data();
            masked.append(done, begin);
            for (done = begin + 1; part != parts.end() && part->data() < done; ++part) {
                done = std::max(done, part->data() + part->size());
            }
            masked += mask_of({begin, done});
        }
        return masked.append(done, text.data() + text.size());
    }

    std::set<std::string, std::less<>> sought_;
    std::map<std::string, std::size_t> numbers_;
};

std::string with_known_secrets(const std::function<std::string(KnownSecrets&)>& use) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    static KnownSecrets known;
    return use(known);
}

}  // namespace

std::string mask_secrets(std::string_view text) {
    return with_known_secrets([&](KnownSecrets& known) { return known.mask(text); });
}

std::string mask_secrets_in_value(std::string_view name, std::string_view value) {
    return with_known_secrets([&](KnownSecrets& known) {
        return known.learn_value(name, value) ? known.mask_of(value) : known.mask(value);
    });
}

std::vector<std::string> mask_secrets_in_command(std::vector<std::string> command) {
    static const RE2 named(R"(([+~-]*[\w.-]+)=((?s).*))", RE2::Latin1);
    std::string option;  // The word before, if this one may be its value.
    for (std::string& word : command) {
        const bool is_option = word.starts_with("--");
        const std::string before = std::exchange(option, "");
        if (!is_option && is_secret(before, word, Context::command)) {
            word = mask_secrets_in_value(before, word);
        } else if (std::string name, value; RE2::FullMatch(word, named, &name, &value)) {
            word = name + "=" + mask_secrets_in_value(name, value);
        } else {
            option = word.starts_with('-') ? word : "";
            word = mask_secrets_in_value("", word);
        }
    }
    return command;
}

std::vector<std::string> masks_in(std::string_view text) {
    static const RE2 pattern(R"((\[secret-\d+\]))", RE2::Latin1);
    std::vector<std::string> masks;
    re2::StringPiece rest(text.data(), text.size());
    for (std::string mask; RE2::FindAndConsume(&rest, pattern, &mask);) {
        if (std::ranges::count(masks, mask) == 0) {
            masks.push_back(mask);
        }
    }
    return masks;
}

std::vector<std::string> unmask(std::vector<std::string> command, const SecretValues& values) {
    for (std::string& word : command) {
        for (const std::string& mask : masks_in(word)) {
            if (!values.contains(mask)) {
                throw Error("The command has " + mask + " in place of a secret; give that again.");
            }
            const std::string& value = values.at(mask);
            for (std::size_t at = word.find(mask); at != std::string::npos;
                 at = word.find(mask, at + value.size())) {
                word.replace(at, mask.size(), value);
            }
        }
    }
    return command;
}

std::string without_home(std::string text) {
    static const RE2 home = [] {
        std::string own = current_environment()["HOME"];
        own.erase(own.find_last_not_of('/') + 1);
        return RE2(
            R"((^|[^\w./~-]|\bfile://)(?:)" + (own.empty() ? "" : RE2::QuoteMeta(own) + "|") +
                R"(/root|(?:/[\w.-]+){0,2}?/(?:homes?\d*|Users)/[\w.@-]+)($|[^\w.@-]|\.$|\.\s))",
            RE2::Latin1);
    }();
    // Twice, since in "/root:/root" the colon ends one match and would have to begin the next.
    RE2::GlobalReplace(&text, home, R"(\1~\2)");
    RE2::GlobalReplace(&text, home, R"(\1~\2)");
    return text;
}

}  // namespace twinrun
