#pragma once

#include "paddock/v1/glossary.pb.h"

namespace paddock {

// The tables of metrics, flags and causes, for the dashboard, reports and other clients.
v1::Glossary MakeGlossary();

}  // namespace paddock
