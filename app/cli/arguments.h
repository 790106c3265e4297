#pragma once

#include "dataset/error.h"
#include "dataset/formats/class_file.h"

#include <QCommandLineParser>

namespace fvrt {

enum class Exit { Done = 0, Failed = 1, WrongUsage = 2 };

class UsageError : public Error {
    using Error::Error;
};

/// One subcommand's arguments. It declares its options, calls parse(), then reads them.
/// Mistakes throw UsageError.
class Arguments {
    Q_DECLARE_TR_FUNCTIONS(Arguments)
public:
    /// Thrown by parse() after it has printed the help that was asked for.
    struct HelpShown {};

    Arguments(QStringList words, const QString& syntax, const QString& summary);

    void flag(const QString& name, const QString& help);
    void option(const QString& name, const QString& valueName, const QString& help);
    void subsetOption();
    void parse(qsizetype leastWords, qsizetype mostWords);

    QStringList words() const { return m_parser.positionalArguments(); }
    bool has(const QString& name) const { return m_parser.isSet(name); }
    bool json() const { return has("json"); }
    QString text(const QString& name) const { return m_parser.value(name); }
    QString required(const QString& name) const;
    double number(const QString& name, double fallback) const;
    int number(const QString& name, int fallback) const;
    /// Subset::None if it was not given.
    Subset subset() const;

private:
    QStringList m_words;
    QString m_syntax;
    QCommandLineParser m_parser;
};

} // namespace fvrt
