#include "ui/start/start_page.h"

#include <QFileInfo>
#include <QGridLayout>
#include <QPainter>
#include <QPushButton>

#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/table.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

constexpr int cards_in_a_row = 3;
constexpr int path_role = Qt::UserRole;
constexpr int delete_column = 4;

/// A large button with a title, a few sentences and what a click does.
class Card final : public QAbstractButton {
public:
    Card(const QString& title, const QString& description, const QString& verb) {
        setAccessibleName(title);
        setAccessibleDescription(description);
        setAttribute(Qt::WA_Hover);
        setCursor(Qt::PointingHandCursor);
        setFocusPolicy(Qt::TabFocus);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Minimum);
        const auto add = [this](QBoxLayout* layout, const QString& text, QPalette::ColorRole role) {
            QLabel* label = make_plain_label({}, this);
            label->setText(text);
            label->setForegroundRole(role);
            label->setAttribute(Qt::WA_TransparentForMouseEvents);
            layout->addWidget(label);
            return label;
        };
        auto* layout = make_layout<QVBoxLayout>(this, {14, 10, 14, 12});
        auto* top = new QHBoxLayout;
        layout->addLayout(top);
        add(top, title, QPalette::Text)->setFont(heading_font(1.15));
        QLabel* const action = add(top, verb + " ›", QPalette::Text);
        action->setWordWrap(false);
        action->setMinimumWidth(0);
        top->setStretch(0, 1);
        add(layout, description, QPalette::PlaceholderText);
        layout->addStretch();
    }

    [[nodiscard]] QSize sizeHint() const override {
        return layout()->minimumSize();  // The real height follows from the text and the width.
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const bool is_hot = isEnabled() && (underMouse() || hasFocus());
        const QColor ground = palette().color(QPalette::Base);
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setBrush(colours::blend(colours::blue, ground, is_hot ? 0.07F : 0));
        painter.setPen(is_hot ? colours::blue
                              : colours::blend(palette().color(QPalette::Text), ground, 0.2F));
        painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    }
};

QLabel* make_heading(const QString& text, double scale) {
    auto* heading = new QLabel(text);
    heading->setFont(heading_font(scale));
    return heading;
}

QVariant recent_session_cell(const RecentSession& session, int column, int role) {
    const QLocale locale;
    switch (role) {
        case Qt::DisplayRole:
            return QStringList{QFileInfo(session.path).fileName(), session.headline,
                               locale.toString(session.written, QLocale::ShortFormat),
                               locale.formattedDataSize(session.bytes, 0),
                               session.bytes > 0 ? QObject::tr("Delete…") : ""}[column];
        case Qt::DecorationRole:
            return column == 1 ? accent_of(session.tone) : QVariant();
        case Qt::ToolTipRole:
            return column == 1 ? session.headline : session.path;
        case path_role:
            return session.path;
        default:
            return {};
    }
}

}  // namespace

StartPage::StartPage(QWidget* parent)
    : QScrollArea(parent),
      cards_(new QGridLayout),
      examples_(new QHBoxLayout),
      recent_(new Table(
          "recent",
          {{tr("Session"), 40}, {tr("Verdict")}, {tr("Written"), 26}, {tr("Size"), 11}, {"", 11}},
          this)),
      recent_heading_(make_heading(tr("Recent sessions"), 1.15)),
      delete_all_(new QPushButton(this)) {
    delete_all_->setObjectName("delete_all");
    delete_all_->setToolTip(
        tr("Deletes only the sessions that this window has saved in its own folder."));
    connect(delete_all_, &QPushButton::clicked, this,
            [this] { emit deletion_wanted(own_sessions_); });
    setObjectName("start_page");
    recent_->setTextElideMode(Qt::ElideRight);
    recent_->setIconSize({9, 9});
    recent_->setMinimumHeight(110);
    recent_->setSizeAdjustPolicy(QAbstractScrollArea::AdjustToContents);
    QSizePolicy keeps_its_room(QSizePolicy::Expanding, QSizePolicy::Expanding);
    keeps_its_room.setRetainSizeWhenHidden(true);
    recent_->setSizePolicy(keeps_its_room);
    recent_->viewport()->setCursor(Qt::PointingHandCursor);
    for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
        connect(recent_, signal, this, [this](const QModelIndex& index) {
            const QString file = index.data(path_role).toString();
            if (index.column() == delete_column && !index.data().toString().isEmpty()) {
                emit deletion_wanted({file});
            } else {
                emit session_chosen(to_path(file));
            }
        });
    }

    auto* hint =
        new QLabel(tr("Drop a session, two logs or two checkpoints on this window, or paste a text "
                      "with both runs."));
    hint->setForegroundRole(QPalette::PlaceholderText);
    auto* column = new QWidget;
    column->setMaximumWidth(fontMetrics().averageCharWidth() * 190);
    auto* layout = new QVBoxLayout(column);
    layout->setSpacing(8);
    layout->addWidget(make_heading(tr("What went wrong?"), 1.7));
    layout->addWidget(hint);
    layout->addLayout(cards_);
    layout->addSpacing(4);
    layout->addWidget(
        make_heading(tr("Or see a sample, or a classic case trained twice while you watch"), 1.15));
    layout->addLayout(examples_);
    examples_->addStretch();
    layout->addSpacing(4);
    auto* heading = new QHBoxLayout;
    heading->addWidget(recent_heading_, 1);
    heading->addWidget(delete_all_);
    layout->addLayout(heading);
    layout->addWidget(recent_, 1);
    for (int place = 0; place < cards_in_a_row; ++place) {
        cards_->setColumnStretch(place, 1);
    }

    auto* page = new QWidget;
    auto* centred = new QHBoxLayout(page);
    centred->addStretch();
    centred->addWidget(column, 1);
    centred->addStretch();
    setWidget(page);
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
}

void StartPage::add_card(const QString& title, const QString& description, const QString& verb,
                         const std::function<void()>& on_click) {
    auto* card = new Card(title, description, verb);
    card->setObjectName("card " + title);
    connect(card, &Card::clicked, this, on_click);
    cards_->addWidget(card, cards_->count() / cards_in_a_row, cards_->count() % cards_in_a_row);
}

void StartPage::add_example(const QString& title, const QString& description,
                            const std::function<void()>& on_click) {
    auto* button = new QPushButton(title);
    button->setObjectName("card " + title);
    button->setToolTip(plain_tooltip(description));
    connect(button, &QPushButton::clicked, this, on_click);
    examples_->insertWidget(examples_->count() - 1, button);
}

void StartPage::show_recent(const QList<RecentSession>& sessions) {
    recent_->show_rows(sessions.size(), [sessions](int row, int column, int role) {
        return recent_session_cell(sessions[row], column, role);
    });
    own_sessions_.clear();
    qint64 bytes = 0;
    for (const RecentSession& session : sessions) {
        if (session.is_windows_own) {
            own_sessions_ << session.path;
            bytes += session.bytes;
        }
    }
    delete_all_->setText(tr("Delete %1 (%2)…")
                             .arg(to_qt(counted(own_sessions_.size(), "saved session")),
                                  locale().formattedDataSize(bytes, 1)));
    delete_all_->setVisible(!own_sessions_.isEmpty());
    recent_->setVisible(!sessions.isEmpty());
    recent_heading_->setVisible(!sessions.isEmpty());
}

}  // namespace twinrun::ui
