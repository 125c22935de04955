#pragma once

#include "engine/sources/http/small_request.h"
