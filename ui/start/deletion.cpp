#include "ui/start/deletion.h"

#include <QFileInfo>
#include <QMessageBox>
#include <QPushButton>

#include "ui/qt_text.h"

namespace twinrun::ui {

void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then) {
    constexpr qsizetype most_named = 8;
    qint64 bytes = 0;
    for (const QString& file : files) {
        bytes += QFileInfo(file).size();
    }
    auto* question = new QMessageBox(
        QMessageBox::Warning, QObject::tr("Delete for good?"),
        QObject::tr("This deletes %1 (%2), and cannot be undone:\n\n%3")
            .arg(to_qt(counted(files.size(), "session")), QLocale().formattedDataSize(bytes, 1),
                 files.mid(0, most_named).join('\n') + (files.size() > most_named ? "\n…" : "")),
        QMessageBox::Cancel, parent);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* const agree =
        question->addButton(QObject::tr("Delete"), QMessageBox::DestructiveRole);
    agree->setObjectName("agree");
    question->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(agree, &QPushButton::clicked, parent, [files, then] {
        QStringList failures;
        for (const QString& name : files) {
            if (QFile file(name); !file.remove()) {
                failures << QObject::tr("Cannot delete %1: %2.").arg(name, file.errorString());
            }
        }
        then(failures);
    });
    question->open();
}

}  // namespace twinrun::ui
