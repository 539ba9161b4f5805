#include "core/base/text.h"

#include <array>

#include "core/base/collect.h"

namespace twinrun {

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string joined;
    for (const std::string& part : parts) {
        if (&part != parts.data()) {
            joined += separator;
        }
        joined += part;
    }
    return joined;
}

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts(1);
    for (const char character : text) {
        if (character == separator) {
            parts.emplace_back();
        } else {
            parts.back() += character;
        }
    }
    return parts;
}

std::string lower_case(std::string text) {
    for (char& character : text) {
        if (character >= 'A' && character <= 'Z') {
            character = static_cast<char>(character - 'A' + 'a');
        }
    }
    return text;
}

std::string counted(std::int64_t count, const std::string& noun) {
    return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
    std::string safe;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        const bool ends_c1_control = byte >= 0x80 && byte < 0xa0 && safe.ends_with('\xc2');
        if (ends_c1_control) {
            safe.back() = '?';
        } else {
            safe += (byte < 0x20 && byte != '\n') || byte == 0x7f ? '?' : character;
        }
    }
    return safe;
}

std::string quote_command(const std::vector<std::string>& command) {
    const auto quote = [](const std::string& word) {
        const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()*?[]{}#~!") ==
                                                   std::string::npos;
        return is_plain ? word : "'" + join(split(word, '\''), "'\\''") + "'";
    };
    return join(collect(command, quote), " ");
}

std::string format_number(double value) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

}  // namespace twinrun
