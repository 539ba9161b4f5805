#include "ui/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QStyle>
#include <QToolTip>

#include "ui/colours.h"

namespace twinrun::ui {
namespace {

QPalette palette_of(const QColor& window, const QColor& base, const QColor& ink) {
    QPalette palette(window, window);
    for (const auto role :
         {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, ink);
        palette.setColor(QPalette::Disabled, role, colours::blend(ink, window, 0.4F));
    }
    palette.setColor(QPalette::Base, base);
    palette.setColor(QPalette::ToolTipBase, base);
    palette.setColor(QPalette::AlternateBase, colours::blend(ink, base, 0.04F));
    palette.setColor(QPalette::Link, base.lightness() > 127 ? colours::blue : colours::sky_blue);
    palette.setColor(QPalette::Highlight, colours::blue);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

}  // namespace

void apply_theme(Theme theme) {
    static const QPalette of_the_desktop = QApplication::palette();
    static const QString desktop_style = QApplication::style()->name();
    QPalette palette = of_the_desktop;
    if (theme == Theme::light) {
        palette = palette_of({0xf1, 0xf2, 0xf4}, Qt::white, {0x16, 0x18, 0x1b});
    } else if (theme == Theme::dark) {
        palette = palette_of({0x2e, 0x31, 0x36}, {0x1c, 0x1e, 0x22}, {0xe8, 0xea, 0xed});
    }
    palette.setColor(QPalette::PlaceholderText, colours::quiet_text(palette));
    // A desktop's own style may ignore the palette.
    if (const QString style = theme == Theme::system ? desktop_style : "fusion";
        style != QApplication::style()->name()) {
        QApplication::setStyle(style);
    }
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

QColor accent_of(Tone tone) {
    return std::array{colours::grey, colours::green, colours::vermillion}.at(
        static_cast<std::size_t>(tone));
}

QPalette paper_palette() {
    return palette_of(Qt::white, Qt::white, Qt::black);
}

QFont figure_font(int pixels, QFont::Weight weight) {
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    return font;
}

QFont heading_font(double scale) {
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(QFont::DemiBold);
    return font;
}

QFont code_font() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::TypeWriter);
    font.setPointSizeF(QApplication::font().pointSizeF() * 0.95);
    return font;
}

}  // namespace twinrun::ui
