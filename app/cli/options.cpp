#include "app/cli/options.h"

#include "app/cli/commands.h"
#include "dataset/core/devices.h"

namespace fvrt {

void declareOptions(Arguments& arguments, const QStringList& only) {
    for (const OptionSpec& spec : optionTable()) {
        const bool text = std::holds_alternative<std::string TrainOptions::*>(spec.field);
        if (only.isEmpty() || only.contains(spec.name))
            arguments.option(spec.name,
                             !text                      ? "N"
                             : spec.choices.size() == 2 ? toQt(spec.choices).join('|')
                                                        : "NAME",
                             QCoreApplication::translate("TrainOptions", spec.help) + '.');
    }
}

TrainOptions readOptions(const Arguments& arguments, const QStringList& only) {
    TrainOptions options = defaultsOf(
        only.isEmpty() || only.contains("recipe") ? arguments.text("recipe").toStdString() : "");
    for (const OptionSpec& spec : optionTable()) {
        if ((!only.isEmpty() && !only.contains(spec.name)) || !arguments.has(spec.name))
            continue;
        std::visit(
            [&](auto field) {
                if constexpr (std::is_same_v<decltype(field), std::string TrainOptions::*>)
                    options.*field = arguments.text(spec.name).toStdString();
                else
                    options.*field = arguments.number(spec.name, options.*field);
            },
            spec.field);
    }
    try {
        checkOptions(options);
    } catch (const std::invalid_argument& error) {
        throw UsageError("--" + messageOf(error));
    }
    return options;
}

void declareDevice(Arguments& arguments) {
    arguments.option("device", "NAME",
                     Cli::tr("auto (a GPU if there is one), cpu, or a GPU's number."));
    declareOptions(arguments, {"precision"});
}

QStringList deviceWords(const Arguments& arguments) {
    const TrainOptions options = readOptions(arguments, {"device", "precision"});
    if (namedGpus(options.device).size() > 1)
        throw UsageError(Cli::tr("Only training can use several GPUs."));
    return toQt({"--device", options.device, "--precision", options.precision});
}

} // namespace fvrt
