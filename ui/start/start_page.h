#pragma once

#include <QScrollArea>
#include <filesystem>
#include <functional>

#include "ui/start/recent_sessions.h"

class QGridLayout;
class QPushButton;

namespace twinrun::ui {

class Table;

/// The first page: a card for each way to begin, and the recent sessions.
class StartPage final : public QScrollArea {
    Q_OBJECT

public:
    enum class Section : std::uint8_t { begin, experiments };

    explicit StartPage(QWidget* parent = nullptr);

    /// The card's object name is "card " followed by the title.
    void add_card(Section section, const QString& title, const QString& description,
                  const QString& verb, const std::function<void()>& on_click);

    void show_recent(const QList<RecentSession>& sessions);

signals:
    void session_chosen(const std::filesystem::path& path);
    void deletion_wanted(const QStringList& files);

private:
    std::array<QGridLayout*, 2> sections_;
    Table* recent_;
    QWidget* recent_heading_;
    QPushButton* delete_all_;
    QStringList own_sessions_;
};

}  // namespace twinrun::ui
