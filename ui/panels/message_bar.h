#pragma once

#include "ui/panels/callout.h"

class QLabel;

namespace twinrun::ui {

/// Shows an error above the open page, which stays visible. Hidden while there is no error.
class MessageBar final : public Callout {
public:
    explicit MessageBar(QWidget* parent = nullptr);

    void show_error(const QString& message);

private:
    QLabel* text_;
};

}  // namespace twinrun::ui
