#pragma once

// From Okabe and Ito's palette, which colour-blind people can tell apart.

#include <QColor>
#include <QPalette>

namespace twinrun::ui::colours {

constexpr QColor blue{0x00, 0x72, 0xb2};
constexpr QColor sky_blue{0x56, 0xb4, 0xe9};
constexpr QColor orange{0xe6, 0x9f, 0x00};
constexpr QColor green{0x00, 0x9e, 0x73};
constexpr QColor purple{0xcc, 0x79, 0xa7};
constexpr QColor vermillion{0xd5, 0x5e, 0x00};
constexpr QColor grey{0x8a, 0x8f, 0x98};

/// Mixes `share` of `ink` into `ground`. The result is opaque, so all export formats agree on it.
inline QColor blend(const QColor& ink, const QColor& ground, float share) {
    const auto part = [share](float of_ink, float of_ground) {
        return of_ground + share * (of_ink - of_ground);
    };
    return QColor::fromRgbF(part(ink.redF(), ground.redF()), part(ink.greenF(), ground.greenF()),
                            part(ink.blueF(), ground.blueF()));
}

/// Makes a colour translucent. As a background, it then suits both the light and the dark theme.
inline QColor tint(QColor colour, float opacity) {
    colour.setAlphaF(opacity);
    return colour;
}

inline QColor quiet_text(const QPalette& palette) {
    return blend(palette.color(QPalette::Text), palette.color(QPalette::Base), 0.66F);
}

/// The grey that marks cells whose bits are equal in both runs.
inline QColor equal(const QPalette& palette) {
    const QColor& ground = palette.color(QPalette::Base);
    return blend(palette.color(QPalette::Text), ground, ground.lightness() > 127 ? 0.1F : 0.17F);
}

}  // namespace twinrun::ui::colours
