#include "core/trace/stored_source.h"

#include "core/base/text.h"

namespace twinrun {

void StoredSource::add(const Step& step) {
    for (const auto& [place, text] : step.source_lines) {
        source_places.push_back(place.text());
        source_texts.push_back(text.text());
    }
}

void StoredSource::add(const StoredSource& more) {
    source_places.insert(source_places.end(), more.source_places.begin(), more.source_places.end());
    source_texts.insert(source_texts.end(), more.source_texts.begin(), more.source_texts.end());
}

std::optional<Excerpt> StoredSource::around(const std::string& place, int lines_around) const {
    const std::string file = place.substr(0, place.rfind(':') + 1);
    const std::int64_t marked = parse_number<std::int32_t>(place.substr(file.size())).value_or(0);
    const auto text_of = [&](std::int64_t line) {
        const auto at = static_cast<std::size_t>(
            std::ranges::find(source_places, file + std::to_string(line)) - source_places.begin());
        return at < std::min(source_places.size(), source_texts.size()) ? &source_texts[at]
                                                                        : nullptr;
    };
    if (text_of(marked) == nullptr) {
        return std::nullopt;
    }
    Excerpt excerpt{marked, marked};
    while (excerpt.first > marked - lines_around && text_of(excerpt.first - 1) != nullptr) {
        --excerpt.first;
    }
    for (auto line = excerpt.first; line <= marked + lines_around && text_of(line) != nullptr;
         ++line) {
        excerpt.lines.push_back(join(split(*text_of(line), '\t'), "    "));
    }
    return excerpt;
}

}  // namespace twinrun
