#pragma once

#include <QFont>
#include <QPalette>

#include "core/report/answer.h"

namespace twinrun::ui {

enum class Theme : std::uint8_t { system, light, dark };

/// Sets the application's palette. Widgets must take their colours from the palette and use no
/// style sheets, which would keep the previous theme's colours.
void apply_theme(Theme theme);

/// The colour that stands for an answer, in the banner and in the list of recent sessions.
QColor accent_of(Tone tone);

/// Black on white, for figures.
QPalette paper_palette();

/// The size is in pixels, so that a figure looks the same at any resolution.
QFont figure_font(int pixels, QFont::Weight weight = QFont::Normal);

QFont heading_font(double scale = 1);
QFont code_font();

}  // namespace twinrun::ui
