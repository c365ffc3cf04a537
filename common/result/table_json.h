// A TableInfo as the result file holds it, for the writer and the reader.

#pragma once

#include <nlohmann/json.hpp>

#include "rankbench/common/result/table_info.h"

namespace rankbench {

// NOLINTBEGIN: the library's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(TableInfo::Form, {{TableInfo::Form::kNumber, "number"},
                                               {TableInfo::Form::kTotal, "total"},
                                               {TableInfo::Form::kCount, "count"},
                                               {TableInfo::Form::kPercent, "percent"},
                                               {TableInfo::Form::kOfLimit, "of_limit"},
                                               {TableInfo::Form::kGain, "gain"},
                                               {TableInfo::Form::kSeconds, "seconds"},
                                               {TableInfo::Form::kMilliseconds, "milliseconds"},
                                               {TableInfo::Form::kBytes, "bytes"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NameAxis, name, variant)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Column, title, counter, form)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Workload, title, factors, unit, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Setting, parameter, title, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Phase, counter, activity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Fact, key, value, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Question, mode, subject, cause, on_host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo::Tunable, flag, parameter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo, variants, mode, baseline, columns, workloads, setting,
                                   legend, phases, source, facts, question, tunables, merit)
// NOLINTEND

}  // namespace rankbench
