#pragma once

#include "proto/base/csv_cell.h"  // IWYU pragma: export
