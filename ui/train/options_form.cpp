#include "ui/train/options_form.h"

#include "ui/common/widgets.h"

#include <QComboBox>
#include <QCoreApplication>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QToolButton>

#include <cmath>

namespace fvrt {
namespace {

QString translated(const char* text) {
    return QCoreApplication::translate("TrainOptions", text);
}

QLabel* captionLabel(const QString& text) {
    QLabel* caption = label(text, "muted");
    caption->setMinimumWidth(caption->fontMetrics().averageCharWidth() * 14);
    return caption;
}

} // namespace

QWidget* OptionsForm::makeField(const OptionSpec& spec, std::string TrainOptions::*field) {
    if (field == &TrainOptions::device) {
        connect(m_device, &DeviceBox::chosen, this, [this](const QString& device) {
            m_options.device = device.toStdString();
            Q_EMIT changed();
        });
        return m_device;
    }
    auto* box = new QComboBox;
    for (const std::string& choice : spec.choices)
        box->addItem(QString::fromStdString(choice));
    box->setMaxVisibleItems(box->count());
    box->setCurrentText(QString::fromStdString(m_options.*field));
    connect(box, &QComboBox::currentTextChanged, this, [this, field](const QString& text) {
        m_options.*field = text.toStdString();
        Q_EMIT changed();
    });
    return box;
}

template <typename Number>
QWidget* OptionsForm::makeField(const OptionSpec& spec, Number TrainOptions::*field) {
    auto* box = new QDoubleSpinBox;
    box->setDecimals(std::is_integral_v<Number> ? 0 : 1 - static_cast<int>(std::log10(spec.step)));
    box->setRange(0, spec.maximum);
    box->setSingleStep(spec.step);
    box->setValue(m_options.*field);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    if (spec.zeroMeans != nullptr)
        box->setSpecialValueText(translated(spec.zeroMeans));
    connect(box, &QDoubleSpinBox::valueChanged, this, [this, field](double value) {
        m_options.*field = static_cast<Number>(value);
        Q_EMIT changed();
    });
    return box;
}

OptionsForm::OptionsForm(const TrainOptions& initial)
    : m_options(initial), m_everyday(new QFormLayout) {
    auto* advanced = new QFormLayout;
    advanced->setContentsMargins({});
    for (const OptionSpec& spec : optionTable()) {
        QWidget* field =
            std::visit([&](auto member) { return makeField(spec, member); }, spec.field);
        named(field, spec.name, translated(spec.label))->setToolTip(translated(spec.help));
        (spec.advanced ? advanced : m_everyday)
            ->addRow(captionLabel(translated(spec.label)), field);
    }
    QWidget* more = wrapped(advanced);
    more->hide();
    auto* toggle = styled(named(new QToolButton, "moreOptions", tr("More options")), "flat");
    toggle->setText(tr("▸ More options"));
    connect(toggle, &QToolButton::clicked, more, [=] {
        toggle->setText(more->isHidden() ? tr("▾ Fewer options") : tr("▸ More options"));
        more->setVisible(more->isHidden());
    });
    setLayout(column({m_everyday, toggle, more}));
    connect(findChild<QComboBox*>("recipe"), &QComboBox::currentTextChanged, this,
            [this](const QString& recipe) {
                const TrainOptions defaults = defaultsOf(recipe.toStdString());
                findChild<QDoubleSpinBox*>("mosaic")->setValue(defaults.mosaic);
                findChild<QDoubleSpinBox*>("mixup")->setValue(defaults.mixup);
            });
}

void OptionsForm::setModel(const ModelSpec& model) {
    const bool preset = std::ranges::count(modelNames(), model.name) > 0;
    for (const auto& [field, value] : {std::pair{"model", preset ? model.name : m_options.model},
                                       {"backbone", preset ? "own" : model.backbone},
                                       {"encoder", preset ? "own" : model.encoder}})
        findChild<QComboBox*>(field)->setCurrentText(QString::fromStdString(value));
}

void OptionsForm::addField(const QString& caption, QWidget* field) {
    m_everyday->addRow(captionLabel(caption), field);
}

} // namespace fvrt
