#include "ui/review/people.h"

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QLineEdit>

namespace fvrt {

PeopleDialog::PeopleDialog(Session& session, QWidget* parent)
    : QDialog(parent), m_session(session), m_table(table("people", {tr("Name"), tr("Role")})) {
    setWindowTitle(tr("People"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* name = named(new QLineEdit, "personName", tr("Name"));
    name->setPlaceholderText(tr("Name"));
    auto* role = named(new QComboBox, "personRole", tr("Role"));
    role->addItems({Review::title(Role::Annotator), Review::title(Role::Senior)});
    QPushButton* save = button("savePerson", tr("Add"), "primary");
    QPushButton* close = button("closePeople", tr("Close"));
    save->setDefault(true);
    save->setEnabled(false);
    setLayout(column({paragraph(tr("Annotators label images and check each other's work. Seniors "
                                   "also give the final approval. Roles prevent mistakes; they are "
                                   "not passwords.")),
                      m_table, row({name, role, save}), row({Stretch(), close})},
                     16));
    resize(460, 380);
    name->setFocus();

    connect(name, &QLineEdit::textChanged, this, [=, this](const QString& text) {
        const bool known = !m_table->findItems(text.simplified(), Qt::MatchFixedString).isEmpty();
        save->setText(known ? tr("Set role") : tr("Add"));
        save->setEnabled(!text.trimmed().isEmpty());
    });
    connect(m_table, &QTreeWidget::itemClicked, this, [=](const QTreeWidgetItem* item) {
        name->setText(item->text(0));
        role->setCurrentText(item->text(1));
    });
    connect(save, &QPushButton::clicked, this, [=, this] {
        const Person person{name->text(), static_cast<Role>(role->currentIndex())};
        if (m_session.attempt([&] { m_session.project().setPerson(person); }))
            name->clear();
        name->setFocus();
    });
    connect(close, &QPushButton::clicked, this, &QDialog::accept);
    connect(&session.project(), &Project::peopleChanged, this, &PeopleDialog::list);
    list();
}

void PeopleDialog::list() {
    m_table->clear();
    for (const Person& person : m_session.project().people())
        addRow(m_table, {person.name, Review::title(person.role)});
}

PersonBox::PersonBox(Session& session) : m_session(session) {
    named(this, "person", tr("Working as"));
    setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(16);
    setFocusPolicy(Qt::TabFocus);
    connect(&session, &Session::personChanged, this, &PersonBox::list);
    connect(this, &QComboBox::activated, this, [this] {
        if (currentData().isValid())
            return m_session.setPerson(currentData().toString());
        list();
        (new PeopleDialog(m_session, this))->open();
    });
    list();
}

void PersonBox::list() {
    const Person current = m_session.person();
    std::vector<Person> people = m_session.project().people();
    if (std::ranges::find(people, current.name, &Person::name) == people.end())
        people.insert(people.begin(), current);
    clear();
    for (const Person& person : people)
        addItem(tr("%1 · %2").arg(person.name, Review::title(person.role)), person.name);
    addItem(icon("people"), tr("People…"));
    setCurrentIndex(findData(current.name));
}

} // namespace fvrt
