#include "ui/dataset/classes_dialog.h"

#include "dataset/project/statistics.h"
#include "ui/annotate/class_picker.h"
#include "ui/common/task.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QLineEdit>

namespace fvrt {

void ClassesDialog::offer(Document& document, Thumbnails& crops, QWidget* parent) {
    document.leave();
    indexWithProgress(parent, document.project());
    (new ClassesDialog(document, crops, parent))->open();
}

ClassesDialog::ClassesDialog(Document& document, Thumbnails& crops, QWidget* parent)
    : QDialog(parent), m_document(document),
      m_table(table("classList", {tr("Class"), tr("Key"), tr("Boxes"), tr("Images")})),
      m_examples(new ClassExamples(document.project(), crops, 4)),
      m_target(named(new QComboBox, "classTarget", tr("New name"))),
      m_preview(named(paragraph({}, ""), "classPreview", tr("What will change"))),
      m_apply(button("applyClassChange", tr("Apply"), "primary")),
      m_undo(button("undoClassChange", {})) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Classes"));
    resize(780, 520);
    QPushButton* closing = button("closeClasses", tr("Close"));
    QHBoxLayout* halves = row({column({m_table, makeAdding()}), makeChanging()});
    halves->setStretch(0, 1);
    halves->setSpacing(18);
    setLayout(column({halves, row({m_undo, Stretch(), closing})}, 14));
    for (QPushButton* one : findChildren<QPushButton*>())
        one->setAutoDefault(false);

    connect(closing, &QPushButton::clicked, this, &QDialog::accept);
    connect(m_table, &QTreeWidget::currentItemChanged, this, [this] {
        m_examples->showClass(chosen());
        m_target->setEditText({});
        propose({});
    });
    connect(m_undo, &QPushButton::clicked, this, [this] {
        if (m_latest)
            apply(ClassChange(*m_latest), true);
    });
    list({});
}

QLayout* ClassesDialog::makeAdding() {
    auto* name = named(new QLineEdit, "newClass", tr("New class"));
    name->setPlaceholderText(tr("A new class"));
    QPushButton* add = button("addClass", tr("Add"));
    QPushButton* starter = button("starterClasses", tr("Add our list of 40 fruits and vegetables"));
    starter->setToolTip(
        tr("The list is the workbench's own: the FV40 paper does not print its classes."));
    const auto adding = [this, name] {
        if (const QString text = name->text().simplified(); !text.isEmpty())
            perform(text, [&](Bookkeeper& books) { addClasses(books, {text}); });
        name->clear();
    };
    connect(add, &QPushButton::clicked, this, adding);
    connect(name, &QLineEdit::returnPressed, this, adding);
    connect(starter, &QPushButton::clicked, this, [this] {
        QStringList names = starterClasses();
        names.removeIf([&](const QString& one) {
            return m_document.project().classes().contains(one, Qt::CaseInsensitive);
        });
        perform(chosen(), [&](Bookkeeper& books) { addClasses(books, names); });
    });
    return column({row({name, add}), starter});
}

QLayout* ClassesDialog::makeChanging() {
    m_target->setEditable(true);
    m_target->setInsertPolicy(QComboBox::NoInsert);
    m_target->setCompleter(nullptr);
    m_target->setFixedWidth(m_examples->width());
    m_preview->setFixedWidth(m_examples->width());
    QPushButton* remove = button("removeClass", tr("Remove with its boxes…"));
    const auto proposeTo = [this](const QString& to) {
        if (!chosen().isEmpty())
            propose(ClassChange::of(chosen(), to, m_document.project().classes()));
    };
    connect(m_target, &QComboBox::editTextChanged, this, [=, this](const QString& text) {
        text.trimmed().isEmpty() || text.trimmed() == chosen() ? propose({})
                                                               : proposeTo(text.trimmed());
    });
    connect(remove, &QPushButton::clicked, this, [=, this] {
        m_target->setEditText({});
        proposeTo({});
    });
    connect(m_apply, &QPushButton::clicked, this, [this] {
        if (m_proposed)
            apply(ClassChange(*m_proposed), false);
    });
    return column({m_examples, label(tr("Rename it, or merge it into"), "muted"), m_target, remove,
                   m_preview, m_apply, Stretch()});
}

QString ClassesDialog::chosen() const {
    return m_table->currentItem() != nullptr ? m_table->currentItem()->text(0) : QString();
}

void ClassesDialog::list(const QString& wanted) {
    Project& project = m_document.project();
    m_table->clear();
    m_target->clear();
    m_target->addItems(project.classes());
    for (const ClassCounts& counts : Statistics(project).classes) {
        const int place = m_document.session().placeOf(counts.name);
        addRow(m_table, {counts.name, numberKeyOf(place), counts.boxes, counts.images})
            ->setIcon(0, swatch(classColour(place)));
    }
    m_target->setCurrentIndex(-1);
    m_table->setCurrentItem(
        m_table->topLevelItem(std::max(0, static_cast<int>(project.classes().indexOf(wanted)))));
    propose({});
    project.now([&](Bookkeeper& books) { m_latest = ClassChange::latest(books); });
    m_undo->setVisible(m_latest.has_value());
    if (m_latest)
        m_undo->setText(tr("Undo: %1").arg(m_latest->title().replace('&', "&&")));
}

void ClassesDialog::propose(const std::optional<ClassChange>& change) {
    m_proposed = change;
    m_apply->setVisible(change.has_value());
    m_preview->clear();
    if (!change)
        return;
    const QTreeWidgetItem* item = m_table->currentItem();
    const QString effect = change->kind == ClassChange::Kind::Remove
                               ? tr("Boxes that will be deleted: %1, in %2 images.")
                               : tr("Boxes that will change class: %1, in %2 images.");
    m_preview->setText(change->title() + '\n' + effect.arg(item->text(2), item->text(3)) + '\n' +
                       tr("The other classes keep their numbers, and images their reviews. It can "
                          "be undone here."));
}

void ClassesDialog::apply(const ClassChange& change, bool undoing) {
    Session& session = m_document.session();
    const auto passOn = [&] {
        if (change.kind == ClassChange::Kind::Rename)
            session.passOnPlace(change.from, change.to);
    };
    passOn();
    perform(undoing ? change.from : change.to,
            [&, author = session.person().name](Bookkeeper& books) {
                undoing ? change.undo(books, author) : change.make(books, author);
            });
    if (m_document.project().classes().contains(change.from) != undoing)
        passOn(); // it was refused
    m_document.forgetSteps();
}

void ClassesDialog::perform(const QString& thenChosen, const Project::Job& job) {
    try {
        runOnProject(this, m_document.project(), tr("Changing the classes…"), job);
        list(thenChosen);
    } catch (const std::exception& error) {
        m_preview->setText(messageOf(error));
    }
}

} // namespace fvrt
