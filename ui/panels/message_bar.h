#pragma once

#include "ui/panels/callout.h"

class QLabel;

namespace twinrun::ui {

/// An error, shown above whatever is open and not in its place. Hidden while there is none.
class MessageBar final : public Callout {
public:
    explicit MessageBar(QWidget* parent = nullptr);

    void show_error(const QString& message);

private:
    QLabel* text_;
};

}  // namespace twinrun::ui
