#pragma once

#include "app/cli/arguments.h"
#include "dataset/core/train_options.h"

// The rows of optionTable() as flags.
namespace fvrt {

/// Declares all of them, or `only` those named.
void declareOptions(Arguments& arguments, const QStringList& only = {});
TrainOptions readOptions(const Arguments& arguments, const QStringList& only = {});

/// --device and --precision, for commands that run a model on one device.
void declareDevice(Arguments& arguments);
/// Those two, checked, as the worker's arguments.
QStringList deviceWords(const Arguments& arguments);

} // namespace fvrt
