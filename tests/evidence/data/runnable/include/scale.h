#pragma once

constexpr float kScale = 1;
