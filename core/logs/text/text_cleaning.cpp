#include "core/logs/text/text_cleaning.h"

#include <boost/locale/utf.hpp>

#include <bit>
#include <cstring>
#include <iterator>

#include "core/base/characters.h"

namespace twinrun {
namespace {

namespace utf = boost::locale::utf;

/// The length of the terminal escape sequence that the text starts with.
std::size_t escape_length(std::string_view text) {
    const char kind = character_at(text, 1);
    std::size_t end = 2;
    if (kind == '[') {
        while (character_at(text, end) >= ' ' && character_at(text, end) < '@') {
            ++end;
        }
        return end + (character_at(text, end) >= '@' ? 1 : 0);
    }
    if (kind == ']') {  // A window title or a link runs up to a bell or the next escape.
        return std::min(text.find_first_of("\a\x1b\n", end), text.size());
    }
    if (kind == '(') {
        return 3;
    }
    return kind > ' ' ? 2 : 1;
}

/// Returns 0 if no ASCII character looks like this one.
char ascii_look_alike(char32_t code) {
    if (code == 0xa0 || code == 0x202f || code == 0x3000 || (code >= 0x2000 && code <= 0x200a)) {
        return ' ';
    }
    if (code == 0x2212 || (code >= 0x2010 && code <= 0x2015)) {
        return '-';
    }
    if (code == 0x2018 || code == 0x2019) {
        return '\'';
    }
    if (code >= 0xff01 && code <= 0xff5e) {  // Full-width forms.
        return static_cast<char>(code - 0xfee0);
    }
    if (code >= 0x2500 && code <= 0x259f) {  // Frames and progress bars.
        return code == 0x2502 || code == 0x2503 ? '|' : '#';
    }
    return 0;
}

constexpr bool needs_cleaning(char byte) {
    return static_cast<signed char>(byte) < ' ' && byte != '\n' && byte != '\t' && byte != '\r';
}

/// Returns the start of the text, up to the first byte that needs cleaning.
std::string_view plain_start(std::string_view text) {
    // Whole blocks are checked without a branch, so that the compiler can use vector instructions.
    constexpr std::size_t block = 32;
    std::string_view rest = text;
    for (; rest.size() >= block; rest.remove_prefix(block)) {
        unsigned char found = 0;
        for (const char byte : rest.substr(0, block)) {
            found |= static_cast<unsigned char>(static_cast<signed char>(byte) < ' ') &
                     static_cast<unsigned char>(byte != '\n');
        }
        if (found != 0) {
            break;
        }
    }
    return {text.begin(), std::ranges::find_if(rest, needs_cleaning)};
}

char* move_to(char* output, std::string_view text) {
    return std::char_traits<char>::move(output, text.data(), text.size()) + text.size();
}

/// Takes one character or escape sequence off `text`, and writes what replaces it to `output`.
/// That is never longer, so `output` may point into the same string. Returns the end of the output.
char* clean_character(std::string_view& text, char* output) {
    const auto* next = text.begin();
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    const bool is_valid = utf::is_valid_codepoint(code);
    std::size_t length = is_valid ? next - text.begin() : 1;
    if (!is_valid) {
        *output++ = text.front() == '\xa0' ? ' ' : '_';  // A0 is a space in Windows code pages.
    } else if (code == '\x1b') {
        length = std::min(escape_length(text), text.size());
    } else if (code == '\b') {
        *output++ = '\r';  // Keras uses backspaces to draw its whole line again.
    } else if (const char ascii = ascii_look_alike(code); ascii != 0) {
        *output++ = ascii;
    } else if (code >= ' ' && code != 0xfeff && code != 0x200b) {
        output = move_to(output, text.substr(0, length));
    }
    text.remove_prefix(length);
    return output;
}

/// `Unit` is char16_t for UTF-16, and char32_t for UTF-32. An invalid character becomes "?".
template <class Unit>
std::string transcoded(std::string bytes, std::endian order) {
    std::basic_string<Unit> units((bytes.size() + sizeof(Unit) - 1) / sizeof(Unit), 0);
    bytes.resize(units.size() * sizeof(Unit));  // The file may be cut off inside its last unit.
    for (auto unit = bytes.begin(); order != std::endian::native && unit != bytes.end();
         unit += sizeof(Unit)) {
        std::reverse(unit, unit + sizeof(Unit));
    }
    std::memcpy(units.data(), bytes.data(), bytes.size());
    bytes.clear();
    const auto end = units.end() - (units.ends_with(Unit{0}) ? 1 : 0);
    for (auto next = units.begin() + (units.starts_with(Unit{0xfeff}) ? 1 : 0); next != end;) {
        const utf::code_point code = utf::utf_traits<Unit>::decode(next, end);
        utf::utf_traits<char>::encode(utf::is_valid_codepoint(code) ? code : '?',
                                      std::back_inserter(bytes));
    }
    return bytes;
}

}  // namespace

std::string to_utf8(std::string bytes) {
    // Without a byte-order mark, a log starts with ASCII, whose zero bytes give the encoding away.
    std::string zeros = bytes.substr(0, 4);
    std::ranges::transform(zeros, zeros.begin(), [](char byte) { return byte == 0 ? '0' : 'x'; });
    const bool is_little = bytes.starts_with("\xff\xfe") || zeros == "x000" || zeros == "x0x0";
    const std::endian order = is_little ? std::endian::little : std::endian::big;
    if (zeros == "x000" || zeros == "000x" || (is_little && zeros == "xx00") ||
        (zeros == "00xx" && bytes.substr(2, 2) == "\xfe\xff")) {
        return transcoded<char32_t>(std::move(bytes), order);
    }
    if (is_little || zeros == "0x0x" || bytes.starts_with("\xfe\xff")) {
        return transcoded<char16_t>(std::move(bytes), order);
    }
    return bytes;
}

void clean_text(std::string& text) {
    char* output = text.data();
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view plain = plain_start(rest);
        output = move_to(output, plain);
        rest.remove_prefix(plain.size());
        output = rest.empty() ? output : clean_character(rest, output);
    }
    text.resize(output - text.data());
    if (!has_text(text, "\n")) {
        std::ranges::replace(text, '\r', '\n');
    }
}

}  // namespace twinrun
