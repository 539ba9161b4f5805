#pragma once

#include <QPainter>
#include <QWidget>

#include "ui/colours.h"

namespace twinrun::ui {

/// A tinted strip with a bar of its colour at the left.
class Callout : public QWidget {
public:
    using QWidget::QWidget;

    void set_accent(const QColor& accent, float strength) {
        accent_ = accent;
        strength_ = strength;
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.fillRect(rect(),
                         colours::blend(accent_, palette().color(QPalette::Base), strength_));
        painter.fillRect(0, 0, 5, height(), accent_);
    }

private:
    QColor accent_ = colours::grey;
    float strength_ = 0;
};

}  // namespace twinrun::ui
