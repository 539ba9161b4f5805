#pragma once

#include <QWidget>

class QLabel;
class QSpinBox;

namespace twinrun::ui {

class SessionView;

/// The step at the cursor, and what the plots show there.
class ReadOut final : public QWidget {
public:
    ReadOut(SessionView& view, QWidget* parent);

private:
    void show_step();

    SessionView* view_;
    QSpinBox* step_;
    QLabel* values_;
};

}  // namespace twinrun::ui
