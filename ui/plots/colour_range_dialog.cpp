#include "ui/plots/colour_range_dialog.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <cmath>

#include "ui/model_map.h"

namespace twinrun::ui {

void ask_for_colour_range(QWidget* parent, ModelMap& map) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Colour range"));
    auto* low = new QLineEdit(QString::number(map.layers().range.low));
    auto* high = new QLineEdit(QString::number(map.layers().range.high));
    low->setObjectName("lowest_colour");
    high->setObjectName("highest_colour");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    const QPushButton* const fit =
        buttons->addButton(QObject::tr("Fit the Data"), QDialogButtonBox::ResetRole);
    auto* form = new QFormLayout(dialog);
    form->addRow(QObject::tr("From distance"), low);
    form->addRow(QObject::tr("To"), high);
    form->addRow(buttons);

    const auto typed = [=] {
        return DistanceRange{low->text().toDouble(), high->text().toDouble()};
    };
    for (const QLineEdit* field : {low, high}) {
        QObject::connect(field, &QLineEdit::textChanged, dialog, [=] {
            const auto [from, to] = typed();
            buttons->button(QDialogButtonBox::Ok)
                ->setEnabled(from > 0 && to > from && std::isfinite(to));
        });
    }
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=, &map] {
        map.choose_range(typed());
        dialog->accept();
    });
    QObject::connect(fit, &QPushButton::clicked, dialog, [=, &map] {
        map.choose_range({});
        dialog->accept();
    });
    dialog->open();
}

}  // namespace twinrun::ui
