#pragma once

#include "dataset/core/train_options.h"
#include "ui/train/device_box.h"

class QFormLayout;

namespace fvrt {

/// A field for each row of optionTable(), named as its flag is.
class OptionsForm : public QWidget {
    Q_OBJECT
public:
    explicit OptionsForm(const TrainOptions& initial);

    const TrainOptions& options() const { return m_options; }
    void setModel(const ModelSpec& model);
    const DeviceBox& device() const { return *m_device; }
    /// Adds a field of the caller's below the everyday options.
    void addField(const QString& caption, QWidget* field);

Q_SIGNALS:
    void changed();

private:
    QWidget* makeField(const OptionSpec& spec, std::string TrainOptions::*field);
    template <typename Number>
    QWidget* makeField(const OptionSpec& spec, Number TrainOptions::*field);

    TrainOptions m_options;
    QFormLayout* m_everyday;
    DeviceBox* m_device = new DeviceBox;
};

} // namespace fvrt
