#include "ui/annotate/hint_panel.h"

#include "ui/common/task.h"
#include "ui/common/widgets.h"

#include <QDialog>
#include <QDoubleSpinBox>
#include <QFormLayout>

namespace fvrt {

HintPanel::HintPanel(Document& document, Canvas& canvas, EditorActions& actions)
    : m_document(document), m_canvas(canvas) {
    named(styled(this, "card"), "hint", tr("Hint"));
    addActions(actions);
    QLabel* title = named(label({}, "heading"), "hintTitle", tr("Hint"));
    QLabel* count = label({}, "muted");
    QLabel* rule = paragraph();
    QPushButton* fix = button(actions["fixHint"], {});
    setLayout(column({row({title, Stretch(), count}), rule,
                      row({button(actions["nextHint"], tr("Show")), fix,
                           button(actions["dismissHint"], tr("Dismiss"))})},
                     10));
    hide();
    connect(&document, &Document::changed, this, [=, this] {
        const std::optional<Hint> hint = m_document.hint();
        setVisible(hint && m_document.editable());
        if (!hint)
            return;
        const Hints& all = m_document.image().hints;
        title->setText(hint->title());
        count->setText(
            tr("%L1 of %L2").arg(std::ranges::find(all, *hint) - all.begin() + 1).arg(all.size()));
        rule->setText(hint->rule());
        fix->setText(hint->fixTitle());
    });
}

void HintPanel::addActions(EditorActions& actions) {
    const auto any = [this] { return m_document.editable() && !m_document.image().hints.empty(); };
    actions.add("nextHint", tr("Show Next Hint"), Qt::Key_H, any, [this] { showNext(); });
    actions.add("fixHint", tr("Fix What the Hint Says"), Qt::Key_F, any, [this] {
        if (const std::optional<Hint> hint = m_document.hint())
            m_document.change(hint->title(), hint->fixed(m_document.image().boxes));
    });
    actions.add("dismissHint", tr("Dismiss Hint"), Qt::SHIFT | Qt::Key_F, any, [this] {
        if (const std::optional<Hint> hint = m_document.hint())
            m_document.dismiss(*hint);
    });
    actions.add("hintLimits", tr("Hint Thresholds…"), {}, {}, [this] { editLimits(); });
}

void HintPanel::showNext() {
    const Hints& all = m_document.image().hints;
    const auto own = std::ranges::find(all, m_document.selection().value(0), &Hint::box);
    const QString id = (own == all.end() || own + 1 == all.end() ? all.front() : *(own + 1)).box;
    m_document.showOnly({});
    m_document.setHidden({id}, false);
    m_document.select({id});
    if (const LabelBox* box = m_document.selectedBox())
        m_canvas.changeView([&](Viewport& view) { view.reveal(box->box); });
}

void HintPanel::editLimits() {
    HintLimits limits = m_document.project().overview().settings.hints;
    QDialog dialog(window());
    dialog.setWindowTitle(tr("Hint thresholds"));
    auto* form = new QFormLayout;
    for (const HintLimit& limit : hintLimits()) {
        auto* field = named(new QDoubleSpinBox, limit.key, limit.title);
        field->setDecimals(limit.most > 1 ? 0 : 2);
        field->setSingleStep(limit.most > 1 ? 1 : 0.05);
        field->setMaximum(limit.most);
        field->setSpecialValueText(tr("Off"));
        field->setValue(limits.*limit.value);
        connect(field, &QDoubleSpinBox::valueChanged, &dialog,
                [&limits, limit](double value) { limits.*limit.value = value; });
        form->addRow(limit.title, field);
    }
    QPushButton* cancel = button("cancelLimits", tr("Cancel"));
    QPushButton* save = button("saveLimits", tr("Save for the project"), "primary");
    save->setDefault(true);
    dialog.setLayout(column({form, row({Stretch(), cancel, save})}, 14));
    connect(cancel, &QPushButton::clicked, &dialog, &QDialog::reject);
    connect(save, &QPushButton::clicked, &dialog, &QDialog::accept);
    if (dialog.exec() != QDialog::Accepted)
        return;
    runOnProject(window(), m_document.project(), tr("Looking at the boxes…"),
                 [&](Bookkeeper& books) {
                     Settings settings = books.settings();
                     settings.hints = limits;
                     books.setSettings(settings);
                 });
}

} // namespace fvrt
