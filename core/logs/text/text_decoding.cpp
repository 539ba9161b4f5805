#include "core/logs/text/text_decoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "core/base/characters.h"
#include "core/base/error.h"

namespace twinrun {
namespace {

constexpr std::size_t sample_size = 4096;

/// Null for an encoding of one byte a unit.
const char* wide_encoding(std::string_view bytes) {
    using namespace std::string_view_literals;
    if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
        return "UTF-32";
    }
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        return "UTF-16";
    }
    // Without a mark, every other byte of a mostly English text is 0.
    bytes = bytes.substr(0, sample_size);
    std::size_t little = 0;
    std::size_t big = 0;
    for (std::size_t index = 0; index + 1 < bytes.size(); index += 2) {
        little += bytes[index] != 0 && bytes[index + 1] == 0 ? 1 : 0;
        big += bytes[index] == 0 && bytes[index + 1] != 0 ? 1 : 0;
    }
    if (3 * std::max(little, big) <= bytes.size()) {
        return nullptr;
    }
    return little > big ? "UTF-16LE" : "UTF-16BE";
}

/// What cannot be converted becomes a question mark.
std::string to_utf8(std::string& bytes, const char* encoding, const std::string& file) {
    iconv_t opened = iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        throw Error("This system cannot decode " + file + ", which is " + encoding +
                    ": save it as UTF-8.");
    }
    const std::unique_ptr<void, decltype(&iconv_close)> converter(opened, iconv_close);
    const std::size_t unit = std::string_view(encoding) == "UTF-32" ? 4 : 2;
    std::string text;
    std::string chunk(std::size_t{1} << 16, '\0');
    char* input = bytes.data();
    for (std::size_t left = bytes.size(); left >= unit;) {
        char* output = chunk.data();
        std::size_t room = chunk.size();
        const bool stuck =
            iconv(converter.get(), &input, &left, &output, &room) == static_cast<std::size_t>(-1) &&
            errno != E2BIG;
        text.append(chunk.data(), output);
        if (stuck && left >= unit) {
            text += '?';
            input += unit;
            left -= unit;
        }
    }
    return text;
}

void refuse_binary(std::string_view text, const std::string& file) {
    if (text.starts_with("\x1f\x8b")) {
        throw Error(file + " is compressed: unpack it with gunzip first.");
    }
    text = text.substr(0, sample_size);
    const auto controls =
        std::ranges::count_if(text, [](char byte) { return byte > 0 && byte < '\a'; });
    if (controls > 2 && controls * 100 > std::ssize(text)) {
        throw Error(file +
                    " is neither text nor a TensorBoard event file: export its numbers as CSV.");
    }
}

/// The length of the escape sequence that the text starts with.
std::size_t escape_length(std::string_view text) {
    const char kind = character_at(text, 1);
    std::size_t end = 2;
    if (kind == '[') {
        while (character_at(text, end) >= ' ' && character_at(text, end) < '@') {
            ++end;
        }
        return end + (character_at(text, end) >= '@' ? 1 : 0);
    }
    if (kind == ']') {  // A title or a link, up to a bell or the next escape.
        return std::min(text.find_first_of("\a\x1b\n", end), text.size());
    }
    if (kind == '(') {
        return 3;
    }
    return kind > ' ' ? 2 : 1;
}

struct Character {
    std::size_t length = 0;  ///< 0 if the bytes are no UTF-8.
    char32_t code = 0;
};

Character decode_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length < 2 || length > 4 || length > text.size()) {
        return {};
    }
    char32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80) {
            return {};
        }
        code = code << 6 | (byte & 0x3f);
    }
    constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
    const bool is_valid = code >= least.at(length) && code <= 0x10ffff && code >> 11 != 0x1b;
    return is_valid ? Character{length, code} : Character{};
}

/// 0 for a character that has no ASCII twin.
char ascii_twin(char32_t code) {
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

constexpr bool is_plain(char byte) {
    return byte >= ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/// In blocks and without a branch, so that the compiler can check many bytes at once.
std::size_t skip_plain(std::string_view text, std::size_t index) {
    constexpr std::size_t block = 32;
    for (; index + block <= text.size(); index += block) {
        unsigned char others = 0;
        for (const char byte : text.substr(index, block)) {
            others |= static_cast<unsigned char>(static_cast<signed char>(byte) < ' ') &
                      static_cast<unsigned char>(byte != '\n');
        }
        if (others != 0) {
            break;
        }
    }
    while (index < text.size() && static_cast<unsigned char>(text[index]) < 0x80 &&
           is_plain(text[index])) {
        ++index;
    }
    return index;
}

/// Takes what the text starts with, and returns what stands for it, which is never longer.
std::string_view take_special(std::string_view& text, char& storage) {
    std::size_t length = 1;
    std::string_view kept;
    if (text.front() == '\x1b') {
        length = std::min(escape_length(text), text.size());
    } else if (text.front() == '\b') {
        kept = "\r";  // Keras backs up over its whole line.
    } else if (static_cast<unsigned char>(text.front()) >= 0x80) {
        const Character character = decode_character(text);
        length = std::max<std::size_t>(character.length, 1);
        storage = ascii_twin(character.code);
        if (character.length == 0) {
            kept = text.front() == '\xa0' ? " " : "_";  // Of some code page, and part of a word.
        } else if (storage != 0) {
            kept = {&storage, 1};
        } else if (character.code != 0xfeff && character.code != 0x200b) {
            kept = text.substr(0, length);
        }
    }
    text.remove_prefix(length);
    return kept;
}

void clean_in_place(std::string& text) {
    std::string_view rest = text;
    std::size_t size = 0;
    const auto keep = [&](std::string_view part) {
        if (!part.empty() && part.data() != &text[size]) {
            std::char_traits<char>::move(&text[size], part.data(), part.size());
        }
        size += part.size();
    };
    while (!rest.empty()) {
        const std::size_t plain = skip_plain(rest, 0);
        keep(rest.substr(0, plain));
        rest.remove_prefix(plain);
        if (char storage = 0; !rest.empty()) {
            keep(take_special(rest, storage));
        }
    }
    text.resize(size);
}

}  // namespace

std::string decode_text(std::string bytes, const std::string& file) {
    if (const char* encoding = wide_encoding(bytes)) {
        bytes = to_utf8(bytes, encoding, file);
    }
    refuse_binary(bytes, file);
    clean_in_place(bytes);
    if (!has_text(bytes, "\n")) {
        std::ranges::replace(bytes, '\r', '\n');
    }
    return bytes;
}

}  // namespace twinrun
