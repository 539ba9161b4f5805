#include "core/logs/text/text_cleaning.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>

#include "core/base/characters.h"

namespace twinrun {
namespace {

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
    rapidjson::MemoryStream stream(text.data(), text.size());
    unsigned code = 0;
    const bool is_valid = rapidjson::UTF8<>::Decode(stream, &code);
    std::size_t length = is_valid ? stream.Tell() : 1;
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

}  // namespace

std::string to_utf8(std::string bytes) {
    // NOLINTNEXTLINE(readability-container-data-pointer): the analyser thinks data() may be null.
    rapidjson::MemoryStream source(&bytes[0], bytes.size());
    rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(source);
    if (input.GetType() == rapidjson::kUTF8) {
        return bytes;
    }
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    rapidjson::StringBuffer output;
    // The stream reads one unit ahead, so it still holds the last one when the source has ended.
    while (source.Tell() < bytes.size() || input.Peek() != 0) {
        if (!Transcoder::Transcode(input, output)) {
            output.Put('?');
        }
    }
    return {output.GetString(), output.GetSize()};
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
