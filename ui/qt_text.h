#pragma once

// Names and messages come from files, and must never be taken for markup.

#include <QFile>
#include <QLabel>
#include <QStringList>
#include <algorithm>
#include <filesystem>
#include <string>

#include "core/base/text.h"

namespace twinrun::ui {

/// Converts text for display. Control characters are replaced, because SVG cannot hold them.
inline QString to_qt(const std::string& text) {
    return QString::fromStdString(printable(text));
}

inline std::filesystem::path to_path(const QString& name) {
    return QFile::encodeName(name).toStdString();
}

inline QString from_path(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

/// Qt guesses whether a tooltip is markup, so this makes it markup that shows the text as it is.
inline QString plain_tooltip(const QString& text) {
    return "<qt>" + text.toHtmlEscaped().replace('\n', "<br>") + "</qt>";
}

/// Whether the text has each of the search's words, in any letter case.
inline bool matches(const QString& text, const QStringList& words) {
    return std::ranges::all_of(
        words, [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

inline QLabel* make_plain_label(const QString& name, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setObjectName(name);
    label->setTextFormat(Qt::PlainText);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setWordWrap(true);
    label->setMinimumWidth(1);  // Without this, one long word would widen the window.
    return label;
}

}  // namespace twinrun::ui
