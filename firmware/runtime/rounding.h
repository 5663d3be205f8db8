// The rounding modes that the built-in functions ask of runtime/math.c. It is C and OpenCL C.
#pragma once

enum Rounding { kToEven, kToZero, kUpwards, kDownwards, kTiesAway };
