#include "core/secrets/secret_search.h"

#include <re2/re2.h>

#include <array>
#include <string>

#include "core/secrets/secret_names.h"

namespace twinrun {
namespace {

using Groups = std::array<std::string_view, 5>;

/// Calls `take` with each match and its groups. The next search begins after group `resumes_after`.
void for_each_match(std::string_view text, const RE2& pattern, int resumes_after,
                    const auto& take) {
    std::array<re2::StringPiece, std::tuple_size_v<Groups>> found;
    for (std::size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, found.data(),
                                           pattern.NumberOfCapturingGroups() + 1);) {
        Groups groups;
        std::ranges::transform(found, groups.begin(), [](re2::StringPiece group) {
            return std::string_view(group.data(), group.size());
        });
        take(groups);
        at = groups[resumes_after].data() + groups[resumes_after].size() - text.data();
    }
}

/// Matches bytes, since a program's output need not be valid UTF-8.
RE2 compiled(const std::string& pattern) {
    return {pattern, RE2::Latin1};
}

std::string secret_name() {
    return R"([\w.-]{0,40}(?i:)" + std::string(secret_stems) + R"()[\w.-]{0,40})";
}

/// Three groups: in double quotes, in single quotes, and bare. A line that was cut lacks the quote
/// at its end.
constexpr const char* any_value = R"re((?:[bfr]?"([^"\n]*)|[bfr]?'([^'\n]*)|([^\s"',;&)}]+)))re";

/// In `login(password=args.password)`, what follows the name is code and no password.
bool is_code(std::string_view bare) {
    static const RE2 pattern(
        R"([A-Za-z_][\w.]*[(\[].*|[a-z_]+([._][a-z_]+)+|=.*|(?i:str|bytes|bearer|basic|token|key|password|secret)\b.*)");
    return RE2::FullMatch(bare, pattern);
}

std::string_view value_in(const Groups& groups) {
    return groups[2].data() != nullptr ? groups[2] : groups[groups[3].data() != nullptr ? 3 : 4];
}

void find_named(std::string_view text, std::vector<std::string_view>& found) {
    // `--token VALUE`, and `HF_TOKEN=VALUE` as a shell has it.
    static const RE2 in_command = compiled(R"((?:^|[\s"'])(?:(--?)" + secret_name() +
                                           R"(['"]?[ =]|[A-Z][A-Z0-9_]*=)))" + any_value);
    for_each_match(text, in_command, 1, [&](const Groups& groups) {
        const std::string_view name = groups[1].substr(0, groups[1].size() - 1);
        if (!value_in(groups).starts_with("--") &&
            (groups[4].empty() || name.starts_with('-') || !is_code(groups[4])) &&
            is_secret(name, value_in(groups), Context::command)) {
            found.push_back(value_in(groups));
        }
    });

    // `name = "…"`, `name: str = "…"`, `"name": "…"`, `environ["NAME"] = "…"` and `?name=…`, and
    // the default in `add_argument("--name", default="…")`.
    static const RE2 assigned = compiled(
        "(" + secret_name() +
        R"()(?:["']?\]?[ \t]*(?::[ \w|\[\]]{1,20}=|==?|:)|["'],[^)\n]{0,80}?default ?=)[ \t]*)" +
        any_value);
    for_each_match(text, assigned, 1, [&](const Groups& groups) {
        if (is_secret(groups[1], value_in(groups), Context::text) &&
            (groups[4].empty() || !is_code(groups[4]))) {
            found.push_back(value_in(groups));
        }
    });

    // `getenv("NAME", "…")` and `["--name", "…"]`, but not a list of names such as ("user", "key").
    static const RE2 paired =
        compiled("[\"'](" + secret_name() + R"()["'], ?(?:default=)?["']([^"'\n-][^"'\n]*))");
    for_each_match(text, paired, 1, [&](const Groups& groups) {
        const bool is_variable = groups[1].front() < 'a';
        if (is_secret(groups[1], groups[2], is_variable ? Context::command : Context::text) &&
            (looks_random(groups[2]) || is_variable)) {
            found.push_back(groups[2]);
        }
    });
}

void find_shaped(std::string_view text, std::vector<std::string_view>& found) {
    // Hugging Face, OpenAI and Anthropic, GitHub, GitLab, Slack, W&B, PyPI, NVIDIA, Groq,
    // Replicate, Databricks, AWS and Google.
    static const RE2 prefixed = compiled(
        R"(\b(?:hf_[A-Za-z0-9]{8,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|wandb_v1_|pypi-|nvapi-|gsk_|r8_))"
        R"([\w-]{16,}|dapi[0-9a-f]{32}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}))");
    for_each_match(text, prefixed, 0, [&](const Groups& groups) {
        if (looks_random(groups[0])) {
            found.push_back(groups[0]);
        }
    });

    static const RE2 introduced =
        compiled(R"((?i:\b(?:bearer|basic|login))[ ("']+([\w.+/=~-]{8,}))");
    for_each_match(text, introduced, 0, [&](const Groups& groups) {
        if (looks_random(groups[1].substr(0, groups[1].find('.')))) {
            found.push_back(groups[1]);
        }
    });

    // A password in a URL, a token in place of its user, a JSON web token, and a private key.
    static const RE2 unmistakable = compiled(
        R"(://[^\s/:@"']*:([^\s/"'{$\[][^\s/"']*)@|://([\w-]{20,})@|\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|)"
        R"(PRIVATE KEY-----((?:[\w+/=\s]|\\n){16,}))");
    for_each_match(text, unmistakable, 0, [&](const Groups& groups) {
        std::copy_if(groups.begin() + 1, groups.end(), std::back_inserter(found),
                     [](std::string_view group) { return !group.empty(); });
    });
}

}  // namespace

std::vector<std::string_view> find_secrets(std::string_view text) {
    std::vector<std::string_view> found;
    find_named(text, found);
    find_shaped(text, found);
    return found;
}

}  // namespace twinrun
