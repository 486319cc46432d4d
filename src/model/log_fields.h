#pragma once

#include "coretriage/model/log_facts.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<LogFacts> auto& log, auto& field) { field("quotes", log.quotes); }

}  // namespace coretriage
