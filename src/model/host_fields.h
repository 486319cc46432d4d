#pragma once

#include "coretriage/model/host_facts.h"
#include "model/fields.h"

namespace coretriage {

void describe(Is<ThreadFacts> auto& thread, auto& field) { field("name", thread.name); }

void describe(Is<HostFacts> auto& host, auto& field) {
  field("command", host.command);
  field("abort_message", host.abort_message);
  field("exception_type", host.exception_type);
  field("exception_message", host.exception_message);
  field("sender_pid", host.sender_pid);
}

}  // namespace coretriage
