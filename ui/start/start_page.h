#pragma once

#include <QScrollArea>
#include <filesystem>
#include <functional>

#include "ui/start/recent_sessions.h"

class QGridLayout;
class QHBoxLayout;
class QPushButton;

namespace twinrun::ui {

class Table;

/// The first page: a card for each question, the examples, and the recent sessions.
class StartPage final : public QScrollArea {
    Q_OBJECT

public:
    explicit StartPage(QWidget* parent = nullptr);

    // The object name of either is "card " followed by the title.
    void add_card(const QString& title, const QString& description, const QString& verb,
                  const std::function<void()>& on_click);
    /// A small button, with the description as its tooltip.
    void add_example(const QString& title, const QString& description,
                     const std::function<void()>& on_click);

    void show_recent(const QList<RecentSession>& sessions);

signals:
    void session_chosen(const std::filesystem::path& path);
    void deletion_wanted(const QStringList& files);

private:
    QGridLayout* cards_;
    QHBoxLayout* examples_;
    Table* recent_;
    QWidget* recent_heading_;
    QPushButton* delete_all_;
    QStringList own_sessions_;
};

}  // namespace twinrun::ui
