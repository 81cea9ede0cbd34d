#pragma once

constexpr float kSign = -1;
