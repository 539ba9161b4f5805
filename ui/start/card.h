#pragma once

#include <QAbstractButton>

namespace twinrun::ui {

/// A large button with a title, a few sentences and what a click does.
class Card final : public QAbstractButton {
public:
    Card(const QString& title, const QString& description, const QString& verb);

    [[nodiscard]] QSize sizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

}  // namespace twinrun::ui
